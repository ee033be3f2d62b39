//! Keeps an address that a model or a web page chose on the public internet.

use std::{
    env,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{Arc, LazyLock},
};

use bridle_process::proxy::{self, Proxies};
use reqwest::{
    ClientBuilder, Proxy,
    dns::{Addrs, Name, Resolve, Resolving},
};
use url::{Host, Url};

use super::relay;

/// The proxy for guarded addresses, and the URL of the relay before it. It has a variable of its own, as it must
/// open tunnels to IP addresses, which the proxy in `HTTPS_PROXY` may refuse.
static RELAY: LazyLock<Option<(Arc<Proxies>, String)>> = LazyLock::new(|| {
    let url = env::var("BRIDLE_PUBLIC_PROXY").ok()?;
    let proxies = Arc::new(Proxies::builder().all(url).no(env::var("NO_PROXY").unwrap_or_default()).build());
    let relay = relay::start(proxies.clone(), Arc::new(PublicResolver));
    Some((proxies, relay.inspect_err(|error| tracing::error!(%error, "can't use BRIDLE_PUBLIC_PROXY")).ok()?))
});

/// The special-purpose blocks, as network and prefix length.
const RESERVED_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([168, 63, 129, 16], 32), // Azure's host agent, which only looks public
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

pub(super) fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    !RESERVED_V4.iter().any(|(network, bits)| (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - bits) == 0)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64, which is how an IPv6-only cluster reaches IPv4 sites.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // Protocol assignments (Teredo among them), documentation, and 6to4.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x2002, ..] | [0x3fff, 0..=0xfff, ..] => false,
        // Only this block is global unicast. IPv4-mapped and IPv4-compatible addresses are outside it.
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

/// Checks what the URL itself shows. An IP literal never reaches the resolver, so it has to be caught here.
pub fn check_literal(url: &Url) -> Result<(), String> {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => IpAddr::V4(address),
        Some(Host::Ipv6(address)) => IpAddr::V6(address),
        Some(Host::Domain(_)) => return Ok(()),
        None => return Err("the address has no host".to_owned()),
    };
    if is_public(address) { Ok(()) } else { Err(format!("{address} is not a public address")) }
}

/// Keeps a client on public addresses, as far as names go: [`check_literal`] must see each URL too.
pub fn public_only(client: ClientBuilder) -> ClientBuilder {
    let client = client.no_proxy().dns_resolver(PublicResolver);
    let Some((proxies, relay)) = &*RELAY else { return client };
    client.proxy(Proxy::custom(move |url| proxy::choose(proxies, &url.as_str().parse().ok()?).map(|_| relay.clone())))
}

/// Gives the client the very addresses that were checked, so a name can't change between check and connection.
pub(super) struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await.into_iter().flatten();
            let addresses: Vec<SocketAddr> = found.collect();
            // One message for both cases, so that the tool can't be used to learn which internal names exist.
            if addresses.is_empty() || !addresses.iter().all(|address| is_public(address.ip())) {
                return Err(format!("{} does not resolve to a public address", name.as_str()).into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(host: &str) -> bool {
        check_literal(&Url::parse(&format!("http://{host}/")).unwrap()).is_ok()
    }

    #[test]
    fn reserved_addresses_are_refused_however_they_are_written() {
        let hosts = "0.0.0.0 0 10.1.2.3 100.127.255.255 127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 127.0.0.1. \
            ①②⑦.0.0.1 169.254.1.1 172.31.0.1 192.168.0.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 [::] [::1] \
            [::ffff:127.0.0.1] [::ffff:a00:1] [::10.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] \
            [2002:a00:1::] [2001::1] [2001:db8::1] [fc00::1] [fd12::1] [fe80::1] [fec0::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            assert!(!passes(host), "{host}");
        }
    }

    #[test]
    fn the_neighbours_of_reserved_blocks_are_public() {
        let hosts = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0 \
            223.255.255.255 [2001:200::1] [2a00::1] [64:ff9b::11.0.0.1]";
        for host in hosts.split_whitespace() {
            assert!(passes(host), "{host}");
        }
    }
}
