//! HTTP requests from a template.

use std::collections::{BTreeMap, BTreeSet};

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{SecretValue, Template};
use crate::{FieldError, schema::any_object};

const MAX_JSON_BYTES: usize = 16 * 1024;
/// Headers that decide where a request goes or where it ends.
const RESERVED_HEADERS: [&str; 5] = ["connection", "content-length", "host", "transfer-encoding", "upgrade"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpTool {
    /// Any method but GET waits for approval by default.
    #[serde(default)]
    pub method: HttpMethod,
    /// The address. Its path and query may use `${args.NAME}` and `${user.name}`, `${user.email}` or
    /// `${user.groups}`; its host may not.
    pub url: Template,
    /// The JSON Schema of the arguments that the model gives: an object with `properties` and `required`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub parameters: Option<Map<String, Value>>,
    /// Query parameters. One that uses an argument which the model left out isn't sent.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32))]
    pub query: BTreeMap<String, Template>,
    /// Headers, with the same placeholders.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32))]
    pub headers: BTreeMap<String, Template>,
    /// Headers whose values are in Secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8))]
    pub headers_from: Vec<SecretValue>,
    /// The body, with placeholders in its strings. A string that is one placeholder takes the argument's type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub body: Option<Map<String, Value>>,
    /// How the body is encoded.
    #[serde(default)]
    pub body_format: BodyFormat,
    /// Says that sending the request twice does no harm, so it may be repeated after a crash. A GET always may.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub idempotent: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum HttpMethod {
    #[default]
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum BodyFormat {
    #[default]
    #[serde(rename = "JSON")]
    Json,
    Form,
}

impl HttpTool {
    pub(super) fn check(&self, path: &str, errors: &mut Vec<FieldError>) {
        check_headers(&self.headers, &self.headers_from, path, errors);
        let mut report = |field: &str, checked: Result<(), String>| {
            errors.extend(checked.err().map(|message| FieldError::new(format!("{path}.{field}"), message)));
        };
        for (field, object) in [("parameters", &self.parameters), ("body", &self.body)] {
            if serde_json::to_vec(object).is_ok_and(|json| json.len() > MAX_JSON_BYTES) {
                return report(field, Err("is over 16 KiB".to_owned()));
            }
        }
        if self.parameter("type").is_some_and(|kind| kind != "object") {
            report("parameters.type", Err("must be object".to_owned()));
        }
        if self.body.is_some() && self.method == HttpMethod::Get {
            report("body", Err("a GET has no body: set method".to_owned()));
        }

        let properties = self.parameter("properties").and_then(Value::as_object);
        let declared: Vec<&str> = properties.into_iter().flat_map(Map::keys).map(String::as_str).collect();
        let required = self.parameter("required").and_then(Value::as_array);
        let required: Vec<&str> = required.into_iter().flatten().filter_map(Value::as_str).collect();
        report("url", self.url.check(&declared).and_then(|()| self.check_address(&required)));
        for (field, templates) in [("query", &self.query), ("headers", &self.headers)] {
            for (name, template) in templates {
                report(&format!("{field}.{name}"), template.check(&declared));
            }
        }
        for (name, value) in self.body.iter().flatten() {
            report(&format!("body.{name}"), check_strings(value, &declared));
        }
    }

    fn parameter(&self, keyword: &str) -> Option<&Value> {
        self.parameters.as_ref()?.get(keyword)
    }

    fn check_address(&self, required: &[&str]) -> Result<(), String> {
        let url = &self.url.0;
        if let Some((fixed, _)) = url.split_once("${")
            && !fixed.split_once("://").is_some_and(|(_, rest)| rest.trim_start_matches('/').contains(['/', '?']))
        {
            return Err("may have placeholders only after the host and port".to_owned());
        }
        check_url(url)?;
        self.url.check(required).map_err(|_| "may use only arguments that parameters.required lists".to_owned())
    }
}

fn check_strings(value: &Value, declared: &[&str]) -> Result<(), String> {
    match value {
        Value::String(text) => Template::from(text.as_str()).check(declared),
        Value::Array(items) => items.iter().try_for_each(|item| check_strings(item, declared)),
        Value::Object(fields) => fields.values().try_for_each(|field| check_strings(field, declared)),
        _ => Ok(()),
    }
}

pub(crate) fn check_url(text: &str) -> Result<(), String> {
    let url = url::Url::parse(text).map_err(|error| format!("is not a URL: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("must start with http:// or https://".to_owned());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold credentials, which approvers and traces would show: use a Secret".to_owned());
    }
    if url.fragment().is_some() {
        return Err("must not have a #fragment".to_owned());
    }
    Ok(())
}

pub(crate) fn check_headers(
    headers: &BTreeMap<String, Template>,
    secret_headers: &[SecretValue],
    path: &str,
    errors: &mut Vec<FieldError>,
) {
    let plain = headers.keys().map(|name| (format!("{path}.headers.{name}"), name));
    let secret =
        secret_headers.iter().enumerate().map(|(i, header)| (format!("{path}.headersFrom[{i}].name"), &header.name));
    let mut seen = BTreeSet::new();
    for (field, name) in plain.chain(secret) {
        let name = name.to_ascii_lowercase();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
            errors.push(FieldError::new(field, "is not a header name"));
        } else if RESERVED_HEADERS.contains(&name.as_str()) {
            errors.push(FieldError::new(field, "is a header that the HTTP client sets itself"));
        } else if !seen.insert(name) {
            errors.push(FieldError::new(field, "is set twice"));
        }
    }
}
