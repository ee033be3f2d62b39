//! Reads bodies and queries, within limits. Handlers call this only after the caller is authorized.

use std::time::Duration;

use axum::{body::Body, extract::Query, http::Uri};
use bridle_crds::shorten;
pub use bridle_protocol::agent::MAX_MESSAGE_BYTES;
use futures::StreamExt;
use serde::{Deserialize, de::DeserializeOwned};

use super::ApiError;

pub const MAX_BODY_BYTES: usize = 256 << 10;
/// Of an object in Kubernetes.
pub(super) const MAX_NAME_BYTES: usize = 253;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_FAULT_BYTES: usize = 300;
const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

/// Any content type is taken, so that `curl -d` works.
pub(super) async fn json<T: DeserializeOwned>(body: Body) -> Result<T, ApiError> {
    json_within(body, MAX_BODY_BYTES).await
}

pub(super) async fn json_within<T: DeserializeOwned>(body: Body, limit: usize) -> Result<T, ApiError> {
    let bytes = bytes(body, limit).await?;
    let invalid = |fault: String| ApiError::Invalid(format!("invalid body: {}", shorten(&fault, MAX_FAULT_BYTES)));
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let fields: serde_json::Map<_, _> = serde_json::from_slice(json).map_err(|error| invalid(error.to_string()))?;
    serde_path_to_error::deserialize(serde_json::Value::Object(fields)).map_err(|error| invalid(error.to_string()))
}

pub(super) async fn bytes(body: Body, limit: usize) -> Result<Vec<u8>, ApiError> {
    tokio::time::timeout(BODY_TIMEOUT, read(body, limit)).await.map_err(|_| ApiError::SlowBody)?
}

async fn read(body: Body, limit: usize) -> Result<Vec<u8>, ApiError> {
    let mut bytes = Vec::new();
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        bytes.extend_from_slice(&chunk.map_err(|error| ApiError::Invalid(format!("can't read the body: {error}")))?);
        if bytes.len() > limit {
            return Err(ApiError::TooLarge { what: "the body", limit });
        }
    }
    Ok(bytes)
}

pub(super) fn check_text(field: &'static str, text: &str) -> Result<(), ApiError> {
    if text.len() > MAX_MESSAGE_BYTES {
        Err(ApiError::TooLarge { what: field, limit: MAX_MESSAGE_BYTES })
    } else if text.trim().is_empty() {
        Err(ApiError::Invalid(format!("{field} is empty")))
    } else if text.contains('\0') {
        Err(ApiError::Invalid(format!("{field} has a NUL character")))
    } else {
        Ok(())
    }
}

pub(super) fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, ApiError> {
    Query::try_from_uri(uri).map(|Query(query)| query).map_err(|rejection| ApiError::Invalid(rejection.body_text()))
}

#[derive(Deserialize)]
pub(super) struct Page {
    #[serde(default = "default_page")]
    pub limit: u32,
    pub before: Option<String>,
}

fn default_page() -> u32 {
    DEFAULT_PAGE
}

pub(super) fn page(uri: &Uri) -> Result<Page, ApiError> {
    let page: Page = query(uri)?;
    if !(1..=MAX_PAGE).contains(&page.limit) {
        return Err(ApiError::Invalid(format!("limit must be from 1 to {MAX_PAGE}")));
    }
    Ok(page)
}
