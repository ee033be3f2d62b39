//! Where documents come from.

mod fetch;
mod folder;
mod git;
mod sitemap;
mod web;

use std::{path::PathBuf, sync::Arc, time::Duration};

use bridle_crds::{FieldError, Files, Inputs, agent::KnowledgeSource, digest_of};
use bridle_process::Mode;
use parking_lot::Mutex;

pub use self::{
    fetch::WebClients,
    folder::{Listed, list_folder},
};
use crate::{
    Error,
    intake::{File, Intake},
};

const UPLOAD: &str = "upload";

pub(crate) struct Source {
    pub position: usize,
    pub name: Arc<str>,
    /// Such as `spec.knowledge[1].git`.
    pub field: String,
    /// It follows from the name and the address, so revisions that read different things keep them apart.
    pub shelf: String,
    pub origin: Origin,
    pub interval: Option<Duration>,
    /// Held by whoever writes to the shelf.
    pub turn: tokio::sync::Mutex<()>,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub failure: Option<String>,
    /// Whether only its stored documents have been loaded.
    pub is_overdue: bool,
}

pub(crate) enum Origin {
    ConfigMap(Arc<Files>),
    Folder(PathBuf),
    Git(Box<git::Repository>),
    Web(Box<web::Site>),
    Upload,
}

/// What came of going through a source.
pub(crate) struct Listing {
    /// Whether a file that wasn't mentioned is gone.
    pub is_whole: bool,
    pub version: Option<String>,
    /// Why some files are not up to date.
    pub trouble: Option<String>,
}

impl Listing {
    const WHOLE: Self = Self { is_whole: true, version: None, trouble: None };
}

impl Source {
    pub fn new(position: usize, spec: &KnowledgeSource, inputs: &Inputs, mode: &Mode) -> Result<Self, Error> {
        let field = |kind: &str| format!("spec.knowledge[{position}].{kind}");
        let (kind, address, origin) = match (spec, mode) {
            (KnowledgeSource { config_map: Some(map), .. }, _) => {
                inputs
                    .config_map(&map.name)
                    .map_err(|why| Error::Reference(FieldError::new(field("configMap"), why)))?;
                ("configMap", digest_of(map), Origin::ConfigMap(inputs.config_maps[&map.name].clone()))
            }
            (KnowledgeSource { git: Some(git), .. }, _) => {
                let repository = git::Repository::new(git, &field("git"), inputs, mode)?;
                ("git", digest_of(&(&git.url, &git.git_ref, &git.paths)), Origin::Git(repository.into()))
            }
            (KnowledgeSource { url: Some(web), .. }, _) => {
                let site = web::Site::new(web, &field("url"), inputs)?;
                ("url", digest_of(&(&web.pages, &web.sitemap)), Origin::Web(site.into()))
            }
            (KnowledgeSource { upload: Some(_), .. }, _) => (UPLOAD, String::new(), Origin::Upload),
            (KnowledgeSource { path: Some(path), .. }, Mode::Local { base_dir }) => {
                ("path", digest_of(path), Origin::Folder(base_dir.join(path)))
            }
            _ => return Err(FieldError::new(field("path"), "works only in local mode").into()),
        };
        Ok(Self {
            position,
            name: spec.name.as_str().into(),
            field: field(kind),
            shelf: format!("{}/{kind}{}", spec.name, &address[..address.len().min(16)]),
            origin,
            interval: spec.refresh_interval(),
            turn: Default::default(),
            state: Mutex::default(),
        })
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.origin, Origin::Git(_) | Origin::Web(_))
    }

    pub fn was_filed_under(&self, shelf: &str) -> bool {
        shelf.split_once('/').is_some_and(|(name, _)| name == &*self.name)
    }

    pub fn is_upload_shelf(shelf: &str) -> bool {
        shelf.split_once('/').is_some_and(|(_, address)| address == UPLOAD)
    }
}

impl Origin {
    /// Hands each file to `intake`. `known` is the version that was last read whole.
    pub async fn list(&self, intake: &mut Intake<'_>, known: Option<&str>, web: &WebClients) -> Result<Listing, Error> {
        match self {
            Self::ConfigMap(files) => {
                for (key, bytes) in files.iter() {
                    intake.take(File { path: key.clone(), bytes: bytes.clone(), ..File::default() }).await?;
                }
                Ok(Listing::WHOLE)
            }
            Self::Folder(path) => folder::read(path, intake).await,
            Self::Git(repository) => repository.read(intake, known).await,
            Self::Web(site) => site.read(intake, web).await,
            Self::Upload => Ok(Listing { is_whole: false, ..Listing::WHOLE }),
        }
    }
}
