//! What every Bridle process does alike.
//!
//! - `start`: logs, TLS and the shutdown signal.
//! - `mode`: whether it is on a cluster.
//! - `accept`: a port's connections, their limits, and draining them.
//! - `listen`: serving a router, and the health and metrics routes.
//! - `peer`: calling another process with a token.
//! - `tls` and `connection`: TLS between processes.
//! - `proxy`: tunnels through an HTTP proxy.

mod accept;
mod connection;
mod listen;
mod mode;
mod peer;
pub mod proxy;
mod start;
pub mod tls;

pub use accept::{MAX_CONNECTIONS, serve_requests};
pub use connection::Connection;
pub use listen::{Readiness, admin_router, bearer, listen_everywhere, serve, serve_with};
pub use mode::Mode;
pub use peer::{Peer, Token, describe, http_client, peer_client};
pub use start::{init_logging, install_tls, shutdown_signal};
