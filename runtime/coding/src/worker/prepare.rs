//! What comes before any model: the pinned commit, `setup`, the run on the base, and the context.

use bridle_code::{CodeIndex, Options};
use bridle_crds::sha256_hex;
use bridle_dossier::{Phase, Reason, Receipt, RunKind, Withheld};
use bridle_git::{GitError, Remote};
use bridle_safety::redact_secrets;
use bytes::Bytes;

use super::{PAUSES, Site, Stop, Worker, outage};
use crate::{
    copy::Base,
    gates::{self, environment, installed::Modules},
    policy::Policy,
};

const ENVIRONMENT: &str = "environment";
const MAX_WITHHELD_LISTED: usize = 500;

impl Worker {
    pub(super) async fn copy_repository(&mut self, policy: Policy) -> Result<Site, Stop> {
        let (spec, credentials) = (self.job.spec.repository.clone(), self.job.credentials.clone());
        let remote = if self.job.allow_local { Remote::new_or_local } else { Remote::new }(&spec.url, credentials)
            .map_err(unavailable)?;
        let commit = match self.state.dossier.commit.clone() {
            Some(commit) => {
                self.announce(self.state.dossier.phase, &format!("Resuming on commit {commit}")).await?;
                commit
            }
            None => {
                self.announce(Phase::Cloning, "Cloning the repository").await?;
                let commit = patiently(|| remote.resolve(spec.git_ref.as_deref())).await?;
                self.state.dossier.commit = Some(commit.clone());
                self.announce(Phase::Cloning, &format!("Pinned commit {commit}")).await?;
                commit
            }
        };
        let repository = patiently(|| remote.open(&commit)).await?;
        let base = Base::filter(repository.read(|_, _| true).await.map_err(unavailable)?);

        let dossier = &mut self.state.dossier;
        dossier.commit = Some(repository.commit().to_owned());
        dossier.digests.base_tree = Some(base.tree.digest());
        let withheld = base.withheld.iter().take(MAX_WITHHELD_LISTED);
        dossier.withheld =
            withheld.map(|(path, reason)| Withheld { path: path.clone(), reason: (*reason).into() }).collect();
        if base.withheld.len() > MAX_WITHHELD_LISTED {
            self.state.note(format!("{} files were left out of the copy, and not all are listed", base.withheld.len()));
        }
        if let Some(folder) = policy.folder.strip_suffix('/').filter(|folder| !base.tree.has_folder(folder)) {
            return Err(Stop::End(
                Reason::InvalidSpec,
                format!("spec.sandbox.workdir: the repository has no folder {folder}"),
            ));
        }
        Ok(Site { repository, base, policy, environment: Bytes::new() })
    }

    /// Installs the dependencies and runs the tests on the base, unless an earlier worker has.
    pub(super) async fn prove_environment(&mut self, site: &mut Site) -> Result<(), Stop> {
        site.environment = self.environment(site).await?;
        if self.state.on_base.is_none() {
            self.announce(Phase::Preparing, "Running the tests on the base commit").await?;
            let results = self.test(site, &site.base.tree, RunKind::Base).await?;
            if let Some(fault) = environment::find_fault(&results) {
                return Err(Stop::End(Reason::BrokenEnvironment, fault));
            }
            self.state.on_base = Some(results);
            self.save().await?;
        }
        Ok(())
    }

    async fn environment(&mut self, site: &Site) -> Result<Bytes, Stop> {
        if let Some(digest) = self.state.dossier.digests.environment.clone() {
            match self.ports.journal.load(ENVIRONMENT).await? {
                Some(saved) if sha256_hex(&saved) == digest => return Ok(Bytes::from(saved)),
                Some(_) => {
                    let why = "what setup installed doesn't match its digest";
                    return Err(Stop::End(Reason::ArtifactTampered, why.into()));
                }
                // It was too large to keep. Setup may install something else this time, so no earlier run counts.
                None => self.state.forget_environment(),
            }
        }
        let Some(request) = self.setup_request() else { return Ok(Bytes::new()) };
        self.announce(Phase::Preparing, "Running setup on the base commit").await?;
        let outcome = self.run_setup(site, request).await?;
        if let Some(command) = outcome.commands.iter().find(|command| !command.succeeded()) {
            let output = command.output();
            let last_words = output.lines().next_back().unwrap_or_default();
            return Err(Stop::End(
                Reason::BrokenEnvironment,
                format!("the setup command {}: {last_words}", gates::ending(command)),
            ));
        }
        for (paths, what) in [
            (&outcome.withheld, "credentials that setup left are not carried on"),
            (&outcome.modified, "setup's changes to the repository's own files are not carried on"),
        ] {
            if !paths.is_empty() {
                self.state.note(bridle_crds::shorten(&format!("{what}: {}", paths.join(", ")), 1000));
            }
        }
        let environment = outcome.snapshot.unwrap_or_default();
        self.refuse_installed_copy(site, environment.clone()).await?;
        self.ports.journal.save(ENVIRONMENT, environment.to_vec()).await?;
        self.state.dossier.digests.environment = Some(sha256_hex(&environment));
        self.save().await?;
        Ok(environment)
    }

    async fn refuse_installed_copy(&self, site: &Site, environment: Bytes) -> Result<(), Stop> {
        let modules = Modules::of(&site.base, &site.policy, &self.job.spec.sandbox.test);
        let why = match tokio::task::spawn_blocking(move || modules.find_copy(&environment)).await.map_err(outage)? {
            Ok(None) => return Ok(()),
            Ok(Some(path)) => format!(
                "setup installed a copy of {path}, which the tests would import in place of the changed one; install \
                 the project as editable (pip install -e .), or leave that file out of scope"
            ),
            Err(error) => format!("what setup installed can't be read: {error}"),
        };
        Err(Stop::End(Reason::BrokenEnvironment, why))
    }

    pub(super) async fn gather_context(&mut self, site: &Site) -> Result<(), Stop> {
        if self.state.context.is_some() {
            return Ok(());
        }
        self.announce(Phase::Analysing, "Finding the code that the issue is about").await?;
        let tree = site.base.tree.clone();
        let index = tokio::task::spawn_blocking(move || {
            let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
            tree.write_for_reading(folder.path()).map_err(|error| error.to_string())?;
            CodeIndex::build(folder.path()).map_err(|error| error.to_string())
        });
        let found = match index.await.map_err(outage)? {
            Ok(index) => {
                let located =
                    index.locate(&self.state.dossier.issue, &Options::default(), self.ports.models.as_ref()).await;
                let budget = self.job.spec.context_tokens as usize;
                located
                    .map(|located| (index.context(&located, budget), located.notes))
                    .map_err(|error| error.to_string())
            }
            Err(why) => Err(why),
        };
        let mut text = String::new();
        match found {
            Ok((context, notes)) => {
                notes.into_iter().for_each(|note| self.state.note(note));
                context.pieces.iter().for_each(|piece| self.state.screen(&piece.path, piece.start_line, &piece.text));
                text = redact_secrets(&context.render());
                let bridle_code::Receipt { budget, tokens, pieces, .. } = context.receipt;
                self.state.dossier.context = Some(Receipt { budget, tokens, pieces });
            }
            // The roles can still list, search and read.
            Err(why) => self.state.note(format!("the roles started with no code: {why}")),
        }
        self.state.context = Some(text);
        Ok(())
    }
}

async fn patiently<T, F: Future<Output = Result<T, GitError>>>(attempt: impl Fn() -> F) -> Result<T, Stop> {
    for pause in PAUSES {
        match attempt().await {
            Err(GitError::Unreachable(_)) => tokio::time::sleep(pause).await,
            result => return result.map_err(unavailable),
        }
    }
    attempt().await.map_err(unavailable)
}

fn unavailable(error: GitError) -> Stop {
    Stop::End(Reason::RepositoryUnavailable, error.to_string())
}
