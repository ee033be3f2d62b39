//! Takes guarded requests through an HTTP proxy.
//!
//! A proxy that is given a name resolves it itself, past the guard. So a guarded client talks to this relay on
//! loopback, which checks the name and asks the real proxy for a tunnel to the very address that passed.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use bridle_process::proxy::{self, Proxies};
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use reqwest::dns::Resolve;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};

const MAX_HEAD_BYTES: u64 = 64 << 10;
const HEAD_TIME: Duration = Duration::from_secs(10);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Returns the relay's URL. `guard` sees every host, IP addresses too.
pub(super) fn start(proxies: Arc<Proxies>, guard: Arc<dyn Resolve>) -> io::Result<String> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);
    let listener = TcpListener::from_std(listener)?;
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((client, _)) => drop(tokio::spawn(relay(client, proxies.clone(), guard.clone()))),
                Err(_) => sleep(ACCEPT_PAUSE).await,
            }
        }
    });
    Ok(url)
}

async fn relay(client: TcpStream, proxies: Arc<Proxies>, guard: Arc<dyn Resolve>) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let head = timeout(HEAD_TIME, read_head(&mut client)).await??;
    let (method, rest) = head.split_once(' ').unwrap_or_default();
    let (target, rest) = rest.split_once(' ').unwrap_or_default();
    let is_tunnel = method == "CONNECT";
    let target = if is_tunnel { format!("https://{target}") } else { target.to_owned() };
    let target: Uri = target.parse().map_err(io::Error::other)?;
    let mut server = match connect(&target, &proxies, &*guard).await {
        Ok(server) => server,
        Err(error) => {
            tracing::warn!(host = target.host(), %error, "a page was not fetched through the proxy");
            return client.write_all(b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n").await;
        }
    };
    if is_tunnel {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        let path = target.path_and_query().map_or("/", |path| path.as_str());
        server.write_all(format!("{method} {path} {rest}").as_bytes()).await?;
    }
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn read_head(client: &mut BufReader<TcpStream>) -> io::Result<String> {
    let (mut limited, mut head) = (client.take(MAX_HEAD_BYTES), String::new());
    while !head.ends_with("\r\n\r\n") {
        if limited.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

async fn connect(target: &Uri, proxies: &Proxies, guard: &dyn Resolve) -> io::Result<TcpStream> {
    let proxy = proxies.intercept(target).ok_or_else(|| io::Error::other("there is no proxy for it"))?;
    let name = target.host().unwrap_or_default().trim_matches(['[', ']']).parse().map_err(io::Error::other)?;
    let port = target.port_u16().unwrap_or(if target.scheme_str() == Some("https") { 443 } else { 80 });
    let mut outcome = Err(io::Error::other("it has no address"));
    for address in guard.resolve(name).await.map_err(io::Error::other)? {
        let checked = format!("http://{}", SocketAddr::new(address.ip(), port)).parse().map_err(io::Error::other)?;
        outcome = proxy::tunnel(&proxy, HttpConnector::new(), checked).await;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

#[cfg(test)]
mod tests {
    use reqwest::dns::{Addrs, Name, Resolving};

    use super::{super::guard::PublicResolver, *};

    struct Documentation;

    impl Resolve for Documentation {
        fn resolve(&self, _: Name) -> Resolving {
            Box::pin(async { Ok(Box::new([SocketAddr::from(([192, 0, 2, 7], 0))].into_iter()) as Addrs) })
        }
    }

    /// A client of the relay, and the socket of the proxy behind it, which connects to nothing.
    async fn behind(guard: impl Resolve + 'static) -> (reqwest::Client, TcpListener) {
        let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxies = Proxies::builder().all(format!("http://{}", proxy.local_addr().unwrap())).build();
        let relay = reqwest::Proxy::all(start(Arc::new(proxies), Arc::new(guard)).unwrap()).unwrap();
        (bridle_process::http_client().tls_certs_only([]).proxy(relay).build().unwrap(), proxy)
    }

    #[tokio::test]
    async fn the_proxy_is_given_the_checked_address_and_the_site_its_own_name() {
        let (client, proxy) = behind(Documentation).await;
        let answer = async {
            let (mut socket, mut heads) = (BufReader::new(proxy.accept().await.unwrap().0), Vec::new());
            for reply in ["HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"] {
                heads.push(read_head(&mut socket).await.unwrap());
                socket.write_all(reply.as_bytes()).await.unwrap();
            }
            heads
        };
        let (page, heads) = tokio::join!(client.get("http://site.example/a?b").send(), answer);
        assert_eq!(page.unwrap().text().await.unwrap(), "ok");
        assert!(heads[0].starts_with("CONNECT 192.0.2.7:80 "), "{heads:?}");
        assert!(heads[1].starts_with("GET /a?b HTTP/1.1") && heads[1].contains("host: site.example"), "{heads:?}");
    }

    #[tokio::test]
    async fn a_private_address_never_reaches_the_proxy() {
        let (client, proxy) = behind(PublicResolver).await;
        let port = proxy.local_addr().unwrap().port();
        for host in ["localhost", "127.0.0.1"] {
            assert_eq!(client.get(format!("http://{host}:{port}/")).send().await.unwrap().status(), 502);
            assert!(client.get(format!("https://{host}:{port}/")).send().await.is_err());
        }
        assert!(proxy.into_std().unwrap().accept().is_err());
    }
}
