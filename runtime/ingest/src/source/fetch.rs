//! Gets one address. A page or a redirect can name any other, so each step is checked.

use std::{sync::OnceLock, time::Duration};

use bridle_documents::{MAX_FILE_BYTES, too_large};
use bridle_egress::{check_literal, public_only};
use bridle_process::{describe, http_client};
use jiff::Timestamp;
use reqwest::{
    Client, Response, StatusCode,
    header::{CONTENT_TYPE, ETAG, HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, LOCATION},
    redirect::Policy,
};
use url::{Origin, Url};

use crate::intake::File;

const MAX_REDIRECTS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(60);
const PRIVATE_HINT: &str = "; allowPrivate lets the hosts of pages and sitemap be private";

/// Built at first use, as that is slow.
#[derive(Default)]
pub struct WebClients {
    public: OnceLock<Result<Client, String>>,
    any: OnceLock<Result<Client, String>>,
}

impl WebClients {
    fn get(&self, may_be_private: bool) -> Result<&Client, Miss> {
        let build = || {
            let client = http_client().redirect(Policy::none()).timeout(TIMEOUT);
            let client = if may_be_private { client } else { public_only(client) };
            client.build().map_err(|error| describe(&error))
        };
        let client = if may_be_private { &self.any } else { &self.public };
        client.get_or_init(build).as_ref().map_err(|cause| Miss::Down(cause.clone()))
    }
}

/// What the spec's author vouched for.
pub(super) struct Trust {
    pub origins: Vec<Origin>,
    pub headers: HeaderMap,
    pub allow_private: bool,
}

/// Why an address gave no file.
#[derive(Debug, thiserror::Error)]
pub(super) enum Miss {
    /// The server says that there is no such thing.
    #[error("{0}")]
    Gone(String),
    /// Something is wrong with this address alone.
    #[error("{0}")]
    Unusable(String),
    #[error("{0}")]
    Down(String),
}

/// `None` if it is still what `validator` came with.
pub(super) async fn fetch(
    clients: &WebClients,
    trust: &Trust,
    start: &Url,
    validator: Option<&str>,
) -> Result<Option<File>, Miss> {
    let (mut url, mut has_left) = (start.clone(), false);
    for _ in 0..=MAX_REDIRECTS {
        let is_trusted = trust.origins.contains(&url.origin());
        has_left |= url.origin() != start.origin();
        let may_be_private = is_trusted && trust.allow_private;
        if !matches!(url.scheme(), "http" | "https") || !url.username().is_empty() || url.password().is_some() {
            return Err(Miss::Unusable("it leads to an address that isn't plain HTTP or HTTPS".into()));
        }
        if !may_be_private {
            check_literal(&url).map_err(|cause| Miss::Down(cause + PRIVATE_HINT))?;
        }
        let mut request = clients.get(may_be_private)?.get(url.clone());
        if is_trusted && !has_left {
            request = request.headers(trust.headers.clone());
        }
        if let Some(validator) = validator {
            request =
                request.header(if validator.ends_with('"') { IF_NONE_MATCH } else { IF_MODIFIED_SINCE }, validator);
        }
        let response = request.send().await.map_err(broken)?;
        let status = response.status();
        let answered = format!("the server answered {status}");
        match (status, response.headers().get(LOCATION)) {
            (StatusCode::NOT_MODIFIED, _) if validator.is_some() => return Ok(None),
            (_, Some(location)) if status.is_redirection() => {
                let next = url.join(&String::from_utf8_lossy(location.as_bytes()));
                url = next.map_err(|error| Miss::Unusable(format!("it redirects to no address: {error}")))?;
            }
            _ if status.is_success() => return read(start, response).await.map(Some),
            (StatusCode::NOT_FOUND | StatusCode::GONE, _) => return Err(Miss::Gone(answered)),
            _ => return Err(Miss::Down(answered)),
        }
    }
    Err(Miss::Unusable(format!("it redirects more than {MAX_REDIRECTS} times")))
}

async fn read(start: &Url, mut response: Response) -> Result<File, Miss> {
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let modified = header(LAST_MODIFIED);
    let mut file = File {
        path: start.to_string(),
        name: Some(response.url().path().to_owned()),
        media_type: header(CONTENT_TYPE).map(|media_type| media_type.to_ascii_lowercase()),
        date: modified.as_ref().and_then(|date| Timestamp::try_from(httpdate::parse_http_date(date).ok()?).ok()),
        validator: header(ETAG).filter(|tag| tag.ends_with('"')).or(modified),
        bytes: Vec::new(),
    };
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        file.bytes.extend_from_slice(&chunk);
        if file.bytes.len() > MAX_FILE_BYTES {
            return Err(Miss::Unusable(too_large()));
        }
    }
    Ok(file)
}

fn broken(error: reqwest::Error) -> Miss {
    let cause = describe(&error.without_url());
    let hint = if cause.contains("public address") { PRIVATE_HINT } else { "" };
    Miss::Down(cause + hint)
}
