//! Accepts connections within limits, and drains them at shutdown. Every port of a Bridle process is served by this.

use std::{convert::Infallible, time::Duration};

use axum::{body::Body, extract::Request, response::Response};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::TcpListener,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::tls::Acceptor;

/// On one port. Further ones wait to be accepted.
pub const MAX_CONNECTIONS: usize = 20_000;
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Longer than most clients keep an idle connection, so that they close it and no request meets a closing one.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long open requests get to finish. It leaves time for last writes within a pod's default grace period.
const DRAIN_TIME: Duration = Duration::from_secs(20);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Answers with `handle` until `shutdown`. Requests that are still open after the time to drain are dropped.
pub async fn serve_requests<H, R>(listener: TcpListener, tls: Acceptor, shutdown: CancellationToken, handle: H)
where
    H: Fn(Request) -> R + Clone + Send + 'static,
    R: Future<Output = Result<Response, Infallible>> + Send + 'static,
{
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_header_size(MAX_HEADER_BYTES);
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => accepted,
            Some(_) = connections.join_next() => continue,
            () = shutdown.cancelled() => break,
        };
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "can't accept a connection");
                sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        // Without this, each small write of a stream can wait 40 ms for an acknowledgement.
        let _ = stream.set_nodelay(true);
        let handle = handle.clone();
        let service = service_fn(move |request: Request<Incoming>| handle(request.map(Body::new)));
        let connection = http.serve_connection(TokioIo::new(tls.accept(stream)), service).with_upgrades();
        // Boxed, or the task would hold room for it twice.
        let mut connection = Box::pin(connection);
        // A token of its own, so that connections don't contend for the parent's lock at each poll.
        let shutdown = shutdown.child_token();
        connections.spawn(async move {
            tokio::select! {
                biased;
                ended = connection.as_mut() => return ended,
                () = shutdown.cancelled() => connection.as_mut().graceful_shutdown(),
            }
            connection.await
        });
    }
    drop(listener);
    let _ = timeout(DRAIN_TIME, async { while connections.join_next().await.is_some() {} }).await;
    connections.shutdown().await;
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpStream,
        sync::Notify,
    };

    use super::*;

    #[tokio::test]
    async fn shutdown_closes_a_silent_connection_and_lets_an_open_request_finish() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, shutdown) = (listener.local_addr().unwrap(), CancellationToken::new());
        let (asked, may_answer) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
        let signals = (asked.clone(), may_answer.clone());
        let handle = move |_: Request| {
            let (asked, may_answer) = signals.clone();
            async move {
                asked.notify_one();
                may_answer.notified().await;
                Ok(Response::new(Body::from("done")))
            }
        };
        let server = tokio::spawn(serve_requests(listener, Acceptor::default(), shutdown.clone(), handle));
        let mut silent = TcpStream::connect(address).await.unwrap();
        let mut busy = TcpStream::connect(address).await.unwrap();
        busy.write_all(b"GET / HTTP/1.1\r\nhost: bridle\r\n\r\n").await.unwrap();
        asked.notified().await;

        shutdown.cancel();
        assert_eq!(silent.read(&mut [0]).await.unwrap_or_default(), 0);
        may_answer.notify_one();
        let mut reply = String::new();
        busy.read_to_string(&mut reply).await.unwrap();
        assert!(reply.starts_with("HTTP/1.1 200") && reply.ends_with("done"), "{reply}");
        server.await.unwrap();
    }
}
