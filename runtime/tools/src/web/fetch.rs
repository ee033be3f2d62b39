//! Reads a page at an address that the model chose.

use bridle_crds::agent::tool::WebFetchTool;
use reqwest::{
    Client,
    header::{ACCEPT, LOCATION},
};
use url::Url;

use crate::{
    Action, BuildError, PlanError,
    observation::Failure,
    toolbox::blocking,
    transport::{self, Reply},
};

const MAX_REDIRECTS: usize = 5;

pub(crate) struct Fetcher {
    /// The prefixes that the spec allows. With none, any public address is allowed.
    allow: Vec<Url>,
    client: Client,
}

impl Fetcher {
    pub fn new(spec: &WebFetchTool, path: &str) -> Result<Self, BuildError> {
        let allow = spec.allow.iter().map(|prefix| Url::parse(prefix)).collect::<Result<Vec<_>, _>>();
        let allow = allow.map_err(|error| BuildError::invalid(format!("{path}.allow"), error))?;
        let client = match allow.is_empty() {
            true => bridle_egress::public_only(transport::client()),
            false => transport::client(),
        };
        Ok(Self { allow, client: client.build().map_err(|error| BuildError::unavailable(path, error))? })
    }

    pub fn plan(&self, url: &str) -> Result<Action, PlanError> {
        let mut url = Url::parse(url).map_err(|error| PlanError::InvalidArguments(format!("url: {error}")))?;
        url.set_fragment(None);
        self.check(&url).map_err(PlanError::Refused)?;
        Ok(Action::FetchPage { url: url.into() })
    }

    fn check(&self, url: &Url) -> Result<(), String> {
        if !matches!(url.scheme(), "http" | "https") {
            Err("only http and https addresses can be fetched".to_owned())
        } else if !url.username().is_empty() || url.password().is_some() {
            Err("an address can't hold credentials".to_owned())
        } else if self.allow.is_empty() {
            bridle_egress::check_literal(url)
        } else if self.allow.iter().any(|prefix| is_under(url, prefix)) {
            Ok(())
        } else {
            Err(format!("{url} is not under an allowed address"))
        }
    }

    pub async fn run(&self, url: &str) -> Result<String, Failure> {
        let refuse_redirect = |cause: String| Failure::Known(format!("a redirect was refused: {cause}"));
        let mut url = Url::parse(url).map_err(|error| Failure::Known(error.to_string()))?;
        for _ in 0..=MAX_REDIRECTS {
            let request = self.client.get(url.clone()).header(ACCEPT, "text/html, text/*;q=0.9, */*;q=0.1");
            let reply = transport::send(request).await?;
            let Some(location) = reply.headers.get(LOCATION).filter(|_| reply.status.is_redirection()) else {
                return blocking(move || page_text(&url, &reply)).await;
            };
            let location = String::from_utf8_lossy(location.as_bytes());
            url = url.join(&location).map_err(|error| refuse_redirect(error.to_string()))?;
            self.check(&url).map_err(refuse_redirect)?;
        }
        Err(refuse_redirect(format!("there were more than {MAX_REDIRECTS}")))
    }
}

fn is_under(url: &Url, prefix: &Url) -> bool {
    let folder = prefix.path().trim_end_matches('/');
    let Some(rest) = url.path().strip_prefix(folder).filter(|_| url.origin() == prefix.origin()) else {
        return false;
    };
    // Some servers decode an escaped slash, or drop ";x", before they resolve "..".
    let decoded = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
    (rest.is_empty() || rest.starts_with('/')) && !decoded.split(['/', '\\', ';']).any(|segment| segment == "..")
}

fn page_text(url: &Url, reply: &Reply) -> Result<String, String> {
    if !reply.status.is_success() {
        return Err(format!("{url} answered HTTP {}", reply.status));
    }
    let content_type = reply.content_type();
    let is_text = content_type.is_empty() || ["text/", "json", "xml"].iter().any(|kind| content_type.contains(kind));
    let text = is_text.then(|| reply.text()).flatten().ok_or_else(|| format!("{url} is not text ({content_type})"))?;
    let is_html = content_type.contains("html") || (content_type.is_empty() && text.trim_start().starts_with('<'));
    Ok(format!("{url}\n{}", if is_html { bridle_formats::html::to_text(&text)? } else { text }))
}
