//! The API server's rules for `metadata`, which no CRD's schema spells out.

use serde_json::{Value, json};

use crate::{Document, Problem, field};

const MAX_ANNOTATION_KIB: usize = 256;
pub(crate) const NAMESPACE_RULE: &str =
    "must be at most 63 lower-case letters, digits or '-', and start and end with a letter or digit";

pub(crate) fn schema() -> Value {
    let text = json!({"type": "string"});
    let texts = json!({"type": "object", "additionalProperties": text});
    let set_by_server = json!({"x-kubernetes-preserve-unknown-fields": true});
    json!({"type": "object", "required": ["name"], "properties": {
        "name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
        "finalizers": {"type": "array", "items": text},
        "ownerReferences": {"type": "array", "items": set_by_server},
        "creationTimestamp": set_by_server, "deletionGracePeriodSeconds": set_by_server,
        "deletionTimestamp": set_by_server, "generation": set_by_server, "managedFields": set_by_server,
        "resourceVersion": set_by_server, "selfLink": set_by_server, "uid": set_by_server,
    }})
}

pub(crate) fn check(document: &Document, problems: &mut Vec<Problem>) {
    let metadata = &document.value["metadata"];
    let mut require = |holds: bool, field: &str, message: &str| {
        if !holds {
            problems.push(document.error(field, message));
        }
    };
    require(
        metadata["name"].as_str().is_none_or(is_subdomain),
        "metadata.name",
        "must be at most 253 lower-case letters, digits, '-' or '.', and start and end with a letter or digit",
    );
    require(document.namespace().is_none_or(is_namespace), "metadata.namespace", NAMESPACE_RULE);

    const WORD: &str = "at most 63 letters, digits, '-', '_' or '.', and start and end with a letter or digit";
    let bad_key = format!("after an optional DNS name and '/', the key must be {WORD}");
    let entries = |name: &str| metadata[name].as_object().into_iter().flatten();
    for (key, value) in entries("labels") {
        let path = field::child("metadata.labels", key);
        require(is_qualified_name(key), &path, &bad_key);
        let is_valid = value.as_str().is_none_or(|value| value.is_empty() || is_word(value));
        require(is_valid, &path, &format!("the value must be {WORD}"));
    }
    for (key, _) in entries("annotations") {
        require(is_qualified_name(&key.to_lowercase()), &field::child("metadata.annotations", key), &bad_key);
    }
    let bytes: usize = entries("annotations").map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    let too_large = format!("must be at most {MAX_ANNOTATION_KIB} KiB in all");
    require(bytes <= MAX_ANNOTATION_KIB << 10, "metadata.annotations", &too_large);
}

fn has_alphanumeric_ends(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.ends_with(|c: char| c.is_ascii_alphanumeric())
}

fn is_dns_label(text: &str) -> bool {
    has_alphanumeric_ends(text) && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

pub(crate) fn is_namespace(text: &str) -> bool {
    text.len() <= 63 && is_dns_label(text)
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

fn is_word(text: &str) -> bool {
    text.len() <= 63 && has_alphanumeric_ends(text) && text.chars().all(is_key_character)
}

pub(crate) fn is_key_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

fn is_qualified_name(key: &str) -> bool {
    key.split_once('/').map_or_else(|| is_word(key), |(prefix, name)| is_subdomain(prefix) && is_word(name))
}
