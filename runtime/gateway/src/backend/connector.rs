//! Opens sockets to backends, with TLS where the address asks for it, and through the environment's proxy.

use std::{
    sync::{Arc, OnceLock},
    task::{Context, Poll},
    time::Duration,
};

use bridle_process::proxy::{self, Proxies};
use futures::future::BoxFuture;
use http::{Uri, uri::Scheme};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::{client::legacy::connect::HttpConnector, rt::TokioIo};
use rustls::{ClientConfig, RootCertStore, crypto::CryptoProvider};
use tokio::net::TcpStream;
use tower::{BoxError, Service, ServiceExt};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Keeps NAT devices from dropping a connection while a model thinks.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);

pub(super) type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;

#[derive(Clone)]
pub(crate) struct Connector {
    dialer: Dialer,
    /// Made for the first https backend, as reading the trust store takes time and memory.
    secure: Arc<OnceLock<HttpsConnector<Dialer>>>,
}

impl Connector {
    pub fn new() -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(TCP_KEEPALIVE));
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        Self { dialer: Dialer { tcp, proxies: Arc::new(Proxies::from_env()) }, secure: Arc::default() }
    }

    pub(super) async fn connect(&self, address: Uri) -> Result<Socket, BoxError> {
        if address.scheme() == Some(&Scheme::HTTP) {
            return self.dialer.clone().oneshot(address).await.map(MaybeHttpsStream::Http);
        }
        let secure = self.secure.get_or_init(|| {
            let builder = HttpsConnectorBuilder::new().with_tls_config(tls_config()).https_only();
            builder.enable_http1().wrap_connector(self.dialer.clone())
        });
        secure.clone().oneshot(address).await
    }
}

#[derive(Clone)]
struct Dialer {
    tcp: HttpConnector,
    proxies: Arc<Proxies>,
}

impl Service<Uri> for Dialer {
    type Response = TokioIo<TcpStream>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, address: Uri) -> Self::Future {
        let (tcp, chosen) = (self.tcp.clone(), proxy::choose(&self.proxies, &address));
        Box::pin(async move {
            Ok(match chosen {
                Some(chosen) => TokioIo::new(proxy::tunnel(&chosen, tcp, address).await?),
                None => tcp.oneshot(address).await?,
            })
        })
    }
}

fn tls_config() -> ClientConfig {
    bridle_process::install_tls();
    let builder = CryptoProvider::get_default().cloned().map(ClientConfig::builder_with_provider);
    let builder = builder.and_then(|builder| builder.with_safe_default_protocol_versions().ok());
    let builder = builder.expect("the provider that was just installed has the default TLS versions");
    let trusting = builder.clone().with_native_roots().unwrap_or_else(|error| {
        tracing::warn!(%error, "no CA certificates, so https backends will fail; SSL_CERT_FILE can name some");
        builder.with_root_certificates(RootCertStore::empty())
    });
    trusting.with_no_client_auth()
}
