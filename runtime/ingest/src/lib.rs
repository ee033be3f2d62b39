//! Keeps an Agent's index in step with its sources. The database stands between them, so that neither a restart nor
//! a source that is down loses anything.
//!
//! ```text
//! source ─▶ intake ─▶ database ─▶ shelving ─▶ Knowledge
//!              └─▶ embedder ◀────────┘
//! ```
//!
//! - `source` lists the files of a ConfigMap, a folder, a repository or a site.
//! - `intake` reads, chunks and embeds those that changed, and stores them.
//! - `shelving` brings the index up to what is stored.
//! - `remote` leaves the embeddings of a large library to pgvector.
//! - `replicas` has one replica read a source, and all of them index it.
//! - `library` is one revision's knowledge, with its timer and its status, and `uploads` the part that people fill.

mod embedder;
mod error;
mod intake;
mod library;
mod remote;
mod replicas;
mod search_models;
mod shelving;
mod source;
mod uploads;

use bridle_chat::Gateway;
use bridle_models_client::ModelsClient;
use bridle_process::Mode;
use bridle_store::Store;

pub use self::{
    error::Error,
    library::{Library, Owner},
    replicas::KNOWLEDGE_CHANGES,
    source::{Listed, WebClients, list_folder},
};

/// What all the Agents of a runtime share.
pub struct Services {
    pub store: Store,
    pub gateway: Gateway,
    pub models: ModelsClient,
    pub mode: Mode,
    pub web: WebClients,
}

#[cfg(test)]
mod tests;
