//! Where a fine-tuned model came from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{FieldError, schema::any_object};

const DIGEST_PATTERN: &str = "^sha256:[0-9a-f]{64}$";
const MAX_SETTINGS_BYTES: usize = 2048;

/// The record of the training run that made a model. It is shown as it is given: nothing checks it against the provider.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Lineage {
    /// The training data's digest, as `sha256:HEX`.
    #[schemars(length(max = 71), regex(pattern = DIGEST_PATTERN))]
    pub data_digest: String,
    /// The model that training started from.
    #[schemars(length(min = 1, max = 256))]
    pub base_model: String,
    /// The recipe's settings: strings, numbers, booleans and lists of those, in at most 2 KiB.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub settings: BTreeMap<String, Value>,
    /// The adapter's digest, as `sha256:HEX`.
    #[schemars(length(max = 71), regex(pattern = DIGEST_PATTERN))]
    pub adapter_digest: String,
    /// The adapted model's score on the holdout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holdout_score: Option<f64>,
    /// What `holdoutScore` measures, such as `loss`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 64))]
    pub holdout_metric: Option<String>,
    /// The holdout's digest, as `sha256:HEX`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 71), regex(pattern = DIGEST_PATTERN))]
    pub holdout_digest: Option<String>,
}

/// The record of one of a route's backends.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct LineageStatus {
    /// `primary`, `candidate`, or a fallback such as `fallbacks[0]`.
    pub role: String,
    /// Its provider and model.
    pub model: String,
    #[serde(flatten)]
    pub record: Lineage,
}

impl Lineage {
    /// What the schema can't check in the record at `path`.
    pub(super) fn check(&self, path: &str) -> Option<FieldError> {
        let is_scalar = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
        let is_plain =
            |value: &Value| is_scalar(value) || value.as_array().is_some_and(|all| all.iter().all(is_scalar));
        if let Some((name, _)) = self.settings.iter().find(|(_, value)| !is_plain(value)) {
            let path = format!("{path}.settings.{}", crate::shorten(name, 64));
            return Some(FieldError::new(path, "must be a string, a number, a boolean or a list of those"));
        }
        let is_too_long = serde_json::to_vec(&self.settings).is_ok_and(|json| json.len() > MAX_SETTINGS_BYTES);
        is_too_long.then(|| FieldError::new(format!("{path}.settings"), "must be at most 2 KiB as JSON"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fault(settings: Value) -> Option<String> {
        let record = Lineage { settings: serde_json::from_value(settings).unwrap(), ..Lineage::default() };
        record.check("lineage").map(|fault| fault.path)
    }

    #[test]
    fn settings_are_flat_and_small() {
        assert_eq!(fault(json!({"rank": 8, "quantised": false, "modules": ["q_proj", "v_proj"]})), None);
        assert_eq!(fault(json!({"optimizer": {"name": "adamw"}})).unwrap(), "lineage.settings.optimizer");
        assert_eq!(fault(json!({"notes": "x".repeat(3000)})).unwrap(), "lineage.settings");
    }
}
