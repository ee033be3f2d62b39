//! The gateway's port, which other routes may share.

use std::convert::Infallible;

use axum::{Router, body::Body};
use bridle_process::{MAX_CONNECTIONS, serve_requests, tls::Acceptor};
use futures::future::BoxFuture;
use http::{Request, Response, StatusCode};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{Endpoint, beside::pass_on};
use crate::{Gateway, error::ApiError};

impl Gateway {
    /// Serves until `shutdown`, then lets open requests finish for a bounded time. A stream that is cut after that is
    /// charged as it is dropped. Paths that are not the gateway's go to `others`.
    pub async fn serve(&self, listener: TcpListener, others: Option<Router>, shutdown: CancellationToken) {
        self.serve_with(listener, Acceptor::default(), others, shutdown).await;
    }

    /// [`Self::serve`], for a port that may have TLS.
    ///
    /// The future is boxed so that the way of a request is compiled in this crate, for speed. An `async fn` is compiled
    /// in the crate that polls it, and those are built for size.
    #[inline(never)]
    pub fn serve_with(
        &self,
        listener: TcpListener,
        tls: Acceptor,
        others: Option<Router>,
        shutdown: CancellationToken,
    ) -> BoxFuture<'static, ()> {
        // A stream takes two sockets, and the usual soft limit is 1024.
        if let Err(error) = rlimit::increase_nofile_limit(3 * MAX_CONNECTIONS as u64) {
            tracing::warn!(%error, "can't raise the limit on open files");
        }
        let gateway = self.clone();
        let answer = move |request| handle(gateway.clone(), others.clone(), request);
        Box::pin(serve_requests(listener, tls, shutdown, answer))
    }
}

async fn handle(
    gateway: Gateway,
    others: Option<Router>,
    request: Request<Body>,
) -> Result<Response<Body>, Infallible> {
    let outcome = match (Endpoint::at(request.uri().path()), others) {
        (Some(endpoint), None) => gateway.respond(endpoint, request).await,
        (Some(endpoint), Some(others)) => gateway.respond_beside(others, endpoint, request).await,
        (None, Some(others)) => Ok(pass_on(others, request).await),
        (None, None) => {
            let message =
                "the gateway serves /v1/chat/completions, /v1/embeddings, /v1/models, /v1/feedback and /v1/usage";
            Err(ApiError::new(StatusCode::NOT_FOUND, "not_found", message))
        }
    };
    Ok(outcome.unwrap_or_else(ApiError::into_response))
}
