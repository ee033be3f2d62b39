//! What went wrong at a backend, whose fault it is, and how it reads in OpenAI's format.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

/// A backend that asks for a longer pause is tried again after this long all the same.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);
const MAX_MESSAGE_CHARS: usize = 500;

const TOO_LONG: [&str; 7] = [
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "too large for model",
    "exceeds the maximum number of tokens",
];
const FILTERED: [&str; 3] = ["content_filter", "content_policy", "flagged"];
/// Anthropic and Gemini report these faults of the account with status 400.
const BAD_ACCOUNT: [&str; 3] = ["api key not valid", "api key expired", "your credit balance is too low"];
/// Faults of the request that OpenRouter (404), Gemini (403) and llama.cpp (500) report as though they were their own.
const CALLERS_FAULT: [&str; 5] = [
    "no endpoints found that",
    "no allowed providers",
    "you do not have permission to access the file",
    "cachedcontent not found",
    "image input is not supported",
];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum FailureKind {
    /// The backend found the request invalid.
    BadRequest,
    /// The prompt doesn't fit the model.
    ContextLength,
    /// The provider's safety filter refused the prompt.
    ContentFilter,
    /// The key, the account, the URL or the model's name is wrong.
    Misconfigured,
    RateLimited,
    /// The backend is down or overloaded, or broke off.
    Unavailable,
    /// The reply is not in the provider's format.
    Malformed,
}

#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// One bounded line, without the backend's key.
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    pub(crate) fn malformed(problem: &str) -> Self {
        Self::new(FailureKind::Malformed, format!("the backend's reply {problem}"))
    }

    /// Whether it counts against the backend's health. A caller's own mistakes must not.
    pub fn is_backend_fault(&self) -> bool {
        !matches!(self.kind, FailureKind::BadRequest | FailureKind::ContextLength | FailureKind::ContentFilter)
    }

    /// Whether the same request to the same backend may yet succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self.kind, FailureKind::RateLimited | FailureKind::Unavailable | FailureKind::Malformed)
    }

    /// The status for the caller. A backend's 401 is not the caller's, so it becomes 502.
    pub fn status(&self) -> StatusCode {
        match self.kind {
            FailureKind::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            _ if self.is_backend_fault() => StatusCode::BAD_GATEWAY,
            _ => StatusCode::BAD_REQUEST,
        }
    }

    pub fn code(&self) -> &'static str {
        match self.kind {
            FailureKind::BadRequest => "invalid_request",
            FailureKind::ContextLength => "context_length_exceeded",
            FailureKind::ContentFilter => "content_filter",
            FailureKind::Misconfigured => "backend_misconfigured",
            FailureKind::RateLimited => "backend_rate_limited",
            FailureKind::Unavailable => "backend_unavailable",
            FailureKind::Malformed => "backend_malformed_reply",
        }
    }

    pub(crate) fn from_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let retry_after = retry_after_header(headers).or_else(|| retry_delay(error));
        Self { retry_after, ..Self::classify(status.as_u16(), error) }
    }

    /// An error that came inside a reply with status 200.
    pub(crate) fn in_band(error: &Value) -> Self {
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = code.filter(|code| (400..600).contains(code)).unwrap_or(match error["type"].as_str() {
            Some("invalid_request_error") => 400,
            Some("authentication_error") => 401,
            Some("rate_limit_error") => 429,
            _ => 500,
        });
        Self::classify(status, error)
    }

    fn classify(status: u16, error: &Value) -> Self {
        let detail = match [&error["message"], &error["detail"]].into_iter().find(|part| !part.is_null()) {
            Some(Value::String(text)) => text.clone(),
            Some(structured) => structured.to_string(),
            None => error.as_str().unwrap_or_default().to_owned(),
        };
        let clues = format!("{} {detail}", error["code"]).to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| clues.contains(phrase));
        // Only at the start: a message can quote the caller, who must not be able to make a backend look broken.
        let account_is_bad = BAD_ACCOUNT.iter().any(|phrase| detail.to_lowercase().starts_with(phrase));
        let kind = match status {
            400 if account_is_bad => FailureKind::Misconfigured,
            400 | 413 | 422 if mentions(&TOO_LONG) => FailureKind::ContextLength,
            400 | 403 if mentions(&FILTERED) => FailureKind::ContentFilter,
            403 | 404 | 500 if mentions(&CALLERS_FAULT) => FailureKind::BadRequest,
            429 => FailureKind::RateLimited,
            300..=399 | 401..=405 | 407 | 410 => FailureKind::Misconfigured,
            408 | 409 | 424 | 425 | 498 | 499 => FailureKind::Unavailable,
            400..=499 => FailureKind::BadRequest,
            _ => FailureKind::Unavailable,
        };
        let message = match status {
            // Providers quote parts of the key in this message.
            401 => "the backend refused its key (HTTP 401)".to_owned(),
            _ if detail.is_empty() => format!("the backend failed with HTTP {status}"),
            _ => format!("the backend failed with HTTP {status}: {detail}"),
        };
        Self::new(kind, message)
    }

    /// Makes the backend's words safe to show to a caller, in status and in logs.
    pub(crate) fn sanitised(mut self, key: Option<&str>) -> Self {
        if let Some(key) = key {
            self.message = self.message.replace(key, "[key]");
        }
        let printable = self.message.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        self.message = printable.take(MAX_MESSAGE_CHARS).collect();
        self
    }
}

/// The JSON of a reply or an event, unless it reports an error.
pub(crate) fn parse_reply(json: &[u8]) -> Result<Value, Failure> {
    let json: Value = serde_json::from_slice(json).map_err(|_| Failure::malformed("is not JSON"))?;
    match json.get("error") {
        Some(error) if !error.is_null() => Err(Failure::in_band(error)),
        _ => Ok(json),
    }
}

/// An error body in OpenAI's format.
pub fn error_body(kind: &str, code: &str, message: &str) -> Bytes {
    json!({"error": {"message": message, "type": kind, "param": null, "code": code}}).to_string().into()
}

fn retry_after_header(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let until_date = |text| {
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default().as_secs_f64())
    };
    let milliseconds = header("retry-after-ms").and_then(|text| text.parse::<f64>().ok());
    let seconds = || header("retry-after").and_then(|text| text.parse().ok().or_else(|| until_date(text)));
    capped(milliseconds.map(|milliseconds| milliseconds / 1000.0).or_else(seconds)?)
}

/// Google gives the pause in the error's details.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    capped(delay.strip_suffix('s')?.parse().ok()?)
}

fn capped(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(MAX_RETRY_AFTER.as_secs_f64())))
}
