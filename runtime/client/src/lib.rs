//! Reaches a cluster and its runtimes with a person's own login. The CLI and the console share it.
//!
//! ```text
//! agent_client ─▶ link ─┬─▶ the engine of bridle-local, in this process
//!                       └─▶ cluster::tunnel  a CallerTicket and a port-forward
//! cluster                   the API server: objects, requests for approval, commands
//! transport                 a link as the way of an evaluation to its target
//! ```

pub mod agent_client;
pub mod cluster;
pub mod link;
pub mod transport;

use std::{fmt::Display, path::Path, sync::OnceLock};

static LISTENER: OnceLock<fn(String)> = OnceLock::new();

/// Says where warnings and progress go. Without it, they go nowhere.
pub fn send_notes_to(listener: fn(String)) {
    LISTENER.get_or_init(|| listener);
}

fn note(text: impl Display) {
    LISTENER.get().into_iter().for_each(|listener| listener(text.to_string()));
}

static ALTERNATIVE: OnceLock<&str> = OnceLock::new();

/// Says what the user can do with no cluster, as the end of the sentence that tells them how to get one.
pub fn offer_without_cluster(alternative: &'static str) {
    ALTERNATIVE.get_or_init(|| alternative);
}

fn alternative() -> &'static str {
    ALTERNATIVE.get().copied().unwrap_or_default()
}

/// How the user calls this program. kubectl runs a plugin under the name `kubectl-bridle`.
pub fn program() -> &'static str {
    let is_plugin = std::env::args_os().next().is_some_and(|path| Path::new(&path).ends_with("kubectl-bridle"));
    if is_plugin { "kubectl bridle" } else { "bridle" }
}
