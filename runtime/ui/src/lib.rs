//! The console's server. It holds no rights and no data of its own: each request is made again as its user.
//!
//! ```text
//! browser ─▶ guard ─┬─▶ pages                          the web app, from runtime/console/web/console
//!  (host,    token) ├─▶ watch, objects, approvals ─┐
//!                   ├─▶ manifests, session ────────┼─▶ bridle-client ─▶ API server, runtimes
//!                   └─▶ runtimes ──────────────────┘   or bridle-local's engine
//! ```

mod approvals;
mod failure;
mod guard;
mod manifests;
mod objects;
mod pages;
mod runtimes;
mod session;
mod watch;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware,
    response::Redirect,
    routing::{any, get, post},
};
use bridle_client::cluster::Cluster;
use bridle_local::Engine;

use crate::{failure::Failure, guard::Keys};

/// Where the console is on its server.
pub const PATH: &str = "/console/";
/// As much as the API server takes for one object.
const MAX_BODY_BYTES: usize = 3 << 20;
/// Long enough for a page to be reloaded.
const ABSENCE: Duration = Duration::from_secs(10);

pub enum Backend {
    Cluster(Cluster),
    Local(Arc<Engine>),
}

pub struct Options {
    pub backend: Backend,
    /// What a user presents to sign in.
    pub token: String,
    /// Whether the server listens only on loopback, so that a request for any other host is an attack.
    pub is_private: bool,
    /// Where Bridle is installed. Local mode has one namespace, and ignores it.
    pub install_namespace: String,
}

/// Clones share everything.
#[derive(Clone)]
pub struct Console(Arc<Parts>);

struct Parts {
    backend: Backend,
    keys: Keys,
    is_private: bool,
    install_namespace: String,
    /// How many watches are open.
    audience: tokio::sync::watch::Sender<usize>,
}

impl Console {
    pub fn new(Options { backend, token, is_private, install_namespace }: Options) -> Self {
        let audience = tokio::sync::watch::Sender::new(0);
        Self(Arc::new(Parts { backend, keys: Keys::new(token), is_private, install_namespace, audience }))
    }

    /// A token that signs in once, for a link that is handed to a browser through a file.
    pub fn single_use_token(&self) -> String {
        self.0.keys.issue_single_use()
    }

    /// Returns at once if no browser has the console open, and otherwise when the last has left.
    pub async fn until_unattended(&self) {
        let mut audience = self.0.audience.subscribe();
        while *audience.borrow() > 0 {
            // The sender lives as long as `self`, so neither wait can fail.
            let _ = audience.wait_for(|count| *count == 0).await;
            let _ = tokio::time::timeout(ABSENCE, audience.wait_for(|count| *count > 0)).await;
        }
    }

    pub fn router(&self) -> Router {
        let object = |rest: &str| format!("/console/api/objects/{{kind}}/{{namespace}}/{{name}}/{rest}");
        Router::new()
            .route("/console/api/session", get(session::read))
            .route("/console/api/access", get(session::access))
            .route("/console/api/watch/{kind}", get(watch::open))
            .route(&object("events"), get(objects::events))
            .route(&object("commands/{item}"), post(objects::command))
            .route(&object("approvals/{item}"), get(approvals::read).post(approvals::decide))
            .route("/console/api/manifests/check", post(manifests::check))
            .route("/console/api/manifests/apply", post(manifests::apply))
            .route("/console/api/runtimes/{namespace}/v1/{*rest}", any(runtimes::forward))
            .route("/console/api/{*rest}", any(async || Failure::not_found("there is no such route")))
            .route_layer(middleware::from_fn_with_state(self.clone(), guard::require_token))
            .route("/console/api/sign-in", post(session::sign_in))
            .route("/console", get(async || Redirect::temporary(PATH)))
            .route(PATH, get(pages::serve))
            .route("/console/{*rest}", get(pages::serve))
            .route_layer(middleware::from_fn_with_state(self.clone(), guard::keep_other_sites_out))
            .route_layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .with_state(self.clone())
    }
}
