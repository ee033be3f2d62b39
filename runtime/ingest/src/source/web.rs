//! The pages that a source names, and those that its sitemap lists.

use std::collections::BTreeMap;

use bridle_crds::{FieldError, Inputs, agent::UrlSource, shorten};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::{
    Listing,
    fetch::{Miss, Trust, WebClients, fetch},
    sitemap,
};
use crate::{
    Error,
    intake::{File, Intake},
};

const MAX_PAGES: usize = 10_000;
const MAX_SITEMAPS: usize = 100;
const MAX_ADDRESS_BYTES: usize = 2048;
const PAGES_AT_ONCE: usize = 4;
/// After this many failures in a row, the site is taken to be down.
const MAX_FAILURES_IN_A_ROW: usize = 20;

type Pages = BTreeMap<Url, Option<Timestamp>>;

pub(crate) struct Site {
    pages: Vec<Url>,
    sitemap: Option<Url>,
    trust: Trust,
}

impl Site {
    pub fn new(spec: &UrlSource, field: &str, inputs: &Inputs) -> Result<Self, Error> {
        let parse = |address: &String| Url::parse(address).map_err(|error| FieldError::new(field, error.to_string()));
        let pages = spec.pages.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let sitemap = spec.sitemap.as_ref().map(parse).transpose()?;
        let mut headers = HeaderMap::new();
        for (index, header) in spec.headers_from.iter().enumerate() {
            let fault = |why: String| FieldError::new(format!("{field}.headersFrom[{index}]"), why);
            let secret = inputs.secret(&header.secret_key_ref).map_err(|why| Error::Reference(fault(why)))?;
            let value = HeaderValue::from_str(secret);
            let mut value =
                value.map_err(|_| fault("the Secret's value has characters that a header can't hold".into()))?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(&header.name).map_err(|error| fault(error.to_string()))?, value);
        }
        let origins = pages.iter().chain(&sitemap).map(Url::origin).collect();
        Ok(Self { pages, sitemap, trust: Trust { origins, headers, allow_private: spec.allow_private } })
    }

    pub async fn read(&self, intake: &mut Intake<'_>, clients: &WebClients) -> Result<Listing, Error> {
        let mut pages: Pages = self.pages.iter().map(|page| (page.clone(), None)).collect();
        let mut listing = Listing::WHOLE;
        if let Some(sitemap) = &self.sitemap
            && let Err(cause) = self.add_listed(sitemap, &mut pages, intake, clients).await
        {
            listing = Listing { is_whole: false, trouble: Some(cause), ..listing };
        }
        let pages = pages.into_iter().map(|(url, date)| (intake.validator(url.as_str()).map(str::to_owned), url, date));
        let fetches: Vec<_> = pages
            .map(|(validator, url, date)| async move {
                (fetch(clients, &self.trust, &url, validator.as_deref()).await, url, date)
            })
            .collect();
        // A whole batch arrives before any of it is read, so that no request times out while the embedder works.
        let mut batches =
            stream::iter(fetches).chunks(PAGES_AT_ONCE).then(futures::future::join_all).flat_map(stream::iter).boxed();
        let mut failures_in_a_row = 0;
        while let Some((fetched, url, date)) = batches.next().await {
            failures_in_a_row = if matches!(fetched, Err(Miss::Down(_))) { failures_in_a_row + 1 } else { 0 };
            match fetched {
                Ok(Some(file)) => intake.take(File { date: date.or(file.date), ..file }).await?,
                Ok(None) => intake.keep(url.as_str()),
                Err(Miss::Gone(reason)) => intake.exclude(url.as_str(), &reason),
                Err(Miss::Unusable(reason)) => intake.miss(url.as_str(), &reason),
                Err(Miss::Down(reason)) => {
                    intake.miss(url.as_str(), &reason);
                    listing.trouble.get_or_insert(format!("{url}: {reason}"));
                }
            }
            if failures_in_a_row == MAX_FAILURES_IN_A_ROW {
                return Ok(Listing { is_whole: false, ..listing });
            }
        }
        Ok(listing)
    }

    async fn add_listed(
        &self,
        root: &Url,
        pages: &mut Pages,
        intake: &mut Intake<'_>,
        clients: &WebClients,
    ) -> Result<(), String> {
        let (mut sitemaps, mut next, mut has_page) = (vec![root.clone()], 0, false);
        let site = |url: &Url| url.host_str().map(|host| host.trim_start_matches("www.").to_owned());
        while let Some(url) = sitemaps.get(next).cloned() {
            next += 1;
            let named = |cause: String| format!("the sitemap {url}: {cause}");
            let file = fetch(clients, &self.trust, &url, None).await.map_err(|miss| named(miss.to_string()))?;
            let parsed = tokio::task::spawn_blocking(|| sitemap::parse(file.unwrap_or_default().bytes)).await;
            let sitemap = parsed.unwrap_or_else(|error| Err(error.to_string())).map_err(named)?;
            if sitemap.entries.len() > MAX_PAGES {
                return Err(named(format!("it lists more than {MAX_PAGES} pages")));
            }
            for (address, date) in sitemap.entries {
                let listed =
                    url.join(&address).ok().filter(|it| site(it) == site(root) && address.len() <= MAX_ADDRESS_BYTES);
                let Some(mut listed) = listed else {
                    intake.exclude(&shorten(&address, MAX_ADDRESS_BYTES), "it is not an address on the sitemap's host");
                    continue;
                };
                listed.set_fragment(None);
                if !sitemap.is_index {
                    pages.insert(listed, date);
                    has_page = true;
                } else if !sitemaps.contains(&listed) {
                    sitemaps.push(listed);
                }
                if pages.len() > MAX_PAGES || sitemaps.len() > MAX_SITEMAPS {
                    return Err(named(format!("the site has more than {MAX_PAGES} pages or {MAX_SITEMAPS} sitemaps")));
                }
            }
        }
        // A generator that broke is likelier than a site with no pages.
        if has_page { Ok(()) } else { Err(format!("the sitemap {root}: it lists no page on its own host")) }
    }
}
