//! The files of a repository that a source's globs choose.

use bridle_crds::{FieldError, Inputs, agent::GitSource};
use bridle_documents::{MAX_FILE_BYTES, too_large};
use bridle_git::{Credentials, GitError, Kind, Remote};
use bridle_process::Mode;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::Timestamp;

use super::Listing;
use crate::{
    Error,
    intake::{File, Intake},
};

pub(crate) struct Repository {
    remote: Remote,
    reference: Option<String>,
    paths: GlobSet,
}

impl Repository {
    pub fn new(spec: &GitSource, field: &str, inputs: &Inputs, mode: &Mode) -> Result<Self, Error> {
        let credentials = match &spec.secret_ref {
            None => Credentials::default(),
            Some(secret) => Credentials::from_secret(inputs.secrets.get(&secret.name).ok_or_else(|| {
                Error::Reference(FieldError::new(
                    format!("{field}.secretRef"),
                    format!("Secret {} was not found", secret.name),
                ))
            })?),
        };
        let remote = match mode {
            Mode::Cluster => Remote::new(&spec.url, credentials),
            Mode::Local { .. } => Remote::new_or_local(&spec.url, credentials),
        };
        let remote = remote.map_err(|error| FieldError::new(field, error.to_string()))?;
        let paths = globs(&spec.paths).map_err(|error| FieldError::new(format!("{field}.paths"), error.to_string()))?;
        Ok(Self { remote, reference: spec.git_ref.clone(), paths })
    }

    fn wants(&self, path: &str) -> bool {
        if self.paths.is_empty() {
            !path.split('/').any(|name| name.starts_with('.'))
        } else {
            self.paths.is_match(path)
        }
    }

    pub async fn read(&self, intake: &mut Intake<'_>, known: Option<&str>) -> Result<Listing, Error> {
        let unavailable = |error: GitError| Error::Source(error.to_string());
        let commit = self.remote.resolve(self.reference.as_deref()).await.map_err(unavailable)?;
        if known == Some(&commit) {
            return Ok(Listing { is_whole: false, ..Listing::WHOLE });
        }
        let keep = |path: &str, size: u64| {
            let (is_wanted, fits) = (self.wants(path), size <= MAX_FILE_BYTES as u64);
            if is_wanted && !fits {
                intake.miss(path, &too_large());
            }
            is_wanted && fits
        };
        let snapshot = self.remote.fetch(&commit, keep).await.map_err(unavailable)?;
        let date = Timestamp::from_second(snapshot.committed_at).ok();
        for entry in snapshot.entries {
            match entry.kind {
                Kind::Link => intake.exclude(&entry.path, "it is a link"),
                Kind::Submodule => intake.exclude(&entry.path, "it is a submodule, which needs a source of its own"),
                _ => intake.take(File { path: entry.path, bytes: entry.content, date, ..File::default() }).await?,
            }
        }
        for path in snapshot.skipped.iter().filter(|path| self.wants(path)) {
            intake.exclude(path, "its name can't be used");
        }
        Ok(Listing { version: Some(commit), ..Listing::WHOLE })
    }
}

/// A pattern that names a folder takes everything below it.
fn globs(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let below = (!pattern.contains('*')).then(|| format!("{pattern}/**"));
        for glob in below.as_deref().into_iter().chain([pattern]) {
            set.add(GlobBuilder::new(glob).literal_separator(true).build()?);
        }
    }
    set.build()
}
