use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Timeout, timeout},
};
use tokio_rustls::{Accept, server::TlsStream};

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// An accepted socket. A TLS handshake happens at its first use, so that a slow caller holds up no other.
pub struct Connection(State);

enum State {
    Plain(TcpStream),
    Greeting(Pin<Box<Timeout<Accept<TcpStream>>>>),
    Secure(Box<TlsStream<TcpStream>>),
    Failed,
}

trait Socket: AsyncRead + AsyncWrite + Unpin {}

impl<S: AsyncRead + AsyncWrite + Unpin> Socket for S {}

impl Connection {
    pub(crate) fn plain(stream: TcpStream) -> Self {
        Self(State::Plain(stream))
    }

    pub(crate) fn secure(handshake: Accept<TcpStream>) -> Self {
        Self(State::Greeting(Box::pin(timeout(HANDSHAKE_TIME, handshake))))
    }

    /// Before the handshake there is nothing to flush, and closing must not wait for a caller that says nothing.
    fn is_greeted(&self) -> bool {
        matches!(self.0, State::Plain(_) | State::Secure(_))
    }

    fn socket(&mut self, context: &mut Context<'_>) -> Poll<io::Result<Pin<&mut dyn Socket>>> {
        if let State::Greeting(handshake) = &mut self.0 {
            let greeted = ready!(handshake.as_mut().poll(context));
            self.0 = State::Failed;
            self.0 = State::Secure(Box::new(greeted.map_err(io::Error::from).flatten()?));
        }
        let socket: &mut dyn Socket = match &mut self.0 {
            State::Plain(stream) => stream,
            State::Secure(stream) => &mut **stream,
            State::Greeting(_) | State::Failed => return Poll::Ready(Err(io::ErrorKind::NotConnected.into())),
        };
        Poll::Ready(Ok(Pin::new(socket)))
    }
}

impl AsyncRead for Connection {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        ready!(self.get_mut().socket(context))?.poll_read(context, into)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        ready!(self.get_mut().socket(context))?.poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        ready!(self.get_mut().socket(context))?.poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.is_greeted() {
            return Poll::Ready(Ok(()));
        }
        ready!(self.get_mut().socket(context))?.poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.is_greeted() {
            return Poll::Ready(Ok(()));
        }
        ready!(self.get_mut().socket(context))?.poll_shutdown(context)
    }
}
