//! The release gate's settings, and the conditions that it reports.

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AgentSpec;
use crate::{Duration, FieldError, LocalRef, References};

/// Condition: the calibration is in force. While it is `False` the Agent abstains.
pub const CALIBRATED: &str = "Calibrated";
/// Condition: live confidence no longer looks like that of the calibration's cases.
pub const DRIFTED: &str = "Drifted";
/// Condition: the Agent has met a language that the local models don't know.
pub const UNKNOWN_LANGUAGE: &str = "UnknownLanguage";
/// Condition: the last draft could not be checked, so it was not released.
pub const VERIFIER_UNAVAILABLE: &str = "VerifierUnavailable";

pub const CALIBRATION_FIELD: &str = "spec.release.calibrationRef";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("!has(self.maxErrorRate) || has(self.calibrationRef)")
        .message("maxErrorRate needs calibrationRef, the ConfigMap that `bridle calibrate` prints")
        .field_path(".calibrationRef"),
    validation = Rule::new("!has(self.calibrationKey) || has(self.calibrationRef)")
        .message("calibrationKey needs calibrationRef").field_path(".calibrationRef"),
    validation = Rule::new("!has(self.maxErrorRate) || (self.maxErrorRate > 0.0 && self.maxErrorRate < 1.0)")
        .message("must be above 0 and below 1").field_path(".maxErrorRate"),
)]
pub struct ReleaseSpec {
    /// `Required` releases only claims that the evidence supports. `Advisory` checks them and warns. The default is
    /// `Required` for an Agent with knowledge, and `Disabled` otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grounding: Option<Grounding>,
    /// A ModelRoute that judges the claims in place of the local entailment model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge_ref: Option<LocalRef>,
    /// The least score, from 0 to 1, of a supported claim. The default is 0.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.01, max = 1))]
    pub min_support: Option<f64>,
    /// Claims that need more support.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub high_risk: Option<HighRiskSpec>,
    /// What is done to the evidence before a model sees it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<EvidenceSpec>,
    /// What is done about unsupported claims.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<RepairSpec>,
    /// The largest share of wrong answers among those released. The default is the rate that the calibration was
    /// made for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_error_rate: Option<f64>,
    /// The ConfigMap that `bridle calibrate` prints. While it is missing, altered or stale, the Agent abstains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_ref: Option<LocalRef>,
    /// An Ed25519 public key, as PEM. With it, only a calibration that was signed with its private key counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 512))]
    pub calibration_key: Option<String>,
    /// Tries more candidates for an answer that is uncertain but recoverable. Without it, there is one draft.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliberation: Option<DeliberationSpec>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Grounding {
    Required,
    Advisory,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct HighRiskSpec {
    /// Words and phrases that make a claim high-risk, beside the built-in ones about health, safety, law and investing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(min = 1, max = 64)))]
    pub terms: Vec<String>,
    /// The least score of a high-risk claim.
    #[schemars(range(min = 0.01, max = 1))]
    pub min_support: f64,
}

impl Default for HighRiskSpec {
    fn default() -> Self {
        Self { terms: Vec::new(), min_support: 0.8 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct EvidenceSpec {
    /// Whether the stage runs. Without `evidence`, it runs unless grounding is `Disabled`.
    pub enabled: bool,
    /// How many independent sites must support a claim that rests on the web alone.
    #[schemars(range(min = 1, max = 5))]
    pub min_web_sources: u32,
    /// For a question about the present, dated evidence that is older than this is dropped. Without it, evidence over
    /// a year old gives way only to newer evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age: Option<Duration>,
    /// When sources contradict each other on the question: `Abstain`, or `Degrade`, which answers with a warning.
    pub on_conflict: OnConflict,
}

impl Default for EvidenceSpec {
    fn default() -> Self {
        Self { enabled: true, min_web_sources: 2, max_age: None, on_conflict: OnConflict::Abstain }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnConflict {
    Abstain,
    Degrade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RepairSpec {
    /// How often the model may rewrite a draft that has unsupported claims.
    #[schemars(range(min = 0, max = 3))]
    pub rewrites: u32,
    /// Whether claims that are still unsupported are cut out, so that the rest can be released.
    pub remove: bool,
}

impl Default for RepairSpec {
    fn default() -> Self {
        Self { rewrites: 1, remove: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DeliberationSpec {
    /// The most further candidates, each of which is one call.
    #[schemars(range(min = 2, max = 8))]
    pub candidates: u32,
    /// The most tokens, in and out, that the candidates may use together.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_tokens: u32,
    /// The longest that writing and checking the candidates may take.
    pub timeout: Duration,
}

impl Default for DeliberationSpec {
    fn default() -> Self {
        Self { candidates: 3, max_tokens: 8000, timeout: Duration::from_secs(30) }
    }
}

/// The models of one route that an Agent's calibration was made for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CalibratedRoute {
    /// The ModelRoute's name.
    pub route: String,
    /// A digest of each model, as in the route's `status.rollout.candidate`.
    #[schemars(length(max = 8))]
    pub models: Vec<String>,
}

impl ReleaseSpec {
    pub(super) fn references(&self, references: &mut References) {
        if let Some(route) = &self.judge_ref {
            references.route("spec.release.judgeRef", &route.name);
        }
        if let Some(config_map) = &self.calibration_ref {
            references.optional_config_map(CALIBRATION_FIELD, &config_map.name);
        }
    }
}

impl AgentSpec {
    pub fn grounding(&self) -> Grounding {
        let default = if self.knowledge.is_empty() { Grounding::Disabled } else { Grounding::Required };
        self.release.as_ref().and_then(|release| release.grounding).unwrap_or(default)
    }

    /// Without knowledge, grounding is off by default, and its settings would make an Agent look guarded.
    pub(super) fn check_release(&self) -> Option<FieldError> {
        let is_unguarded = self.model_ref.is_some() && self.knowledge.is_empty();
        let release = self.release.as_ref().filter(|release| is_unguarded && release.grounding.is_none())?;
        let settings = [
            ("judgeRef", release.judge_ref.is_some()),
            ("minSupport", release.min_support.is_some()),
            ("highRisk", release.high_risk.is_some()),
            ("repair", release.repair.is_some()),
            ("deliberation", release.deliberation.is_some()),
        ];
        let (field, _) = settings.into_iter().find(|(_, is_set)| *is_set)?;
        let message = "needs grounding, which is off for an Agent with no knowledge: set release.grounding";
        Some(FieldError::new(format!("spec.release.{field}"), message))
    }

    /// The settings of the evidence stage, if it runs.
    pub fn evidence(&self) -> Option<EvidenceSpec> {
        match self.release.as_ref().and_then(|release| release.evidence.clone()) {
            Some(evidence) => evidence.enabled.then_some(evidence),
            None => (self.grounding() != Grounding::Disabled).then(EvidenceSpec::default),
        }
    }

    pub fn judge(&self) -> Option<&str> {
        self.release.as_ref()?.judge_ref.as_ref().map(|route| route.name.as_str())
    }

    /// Whether the local entailment model checks its drafts. The reader's answers are quotations, and need no check.
    pub fn needs_local_verifier(&self) -> bool {
        self.model_ref.is_some() && self.grounding() != Grounding::Disabled && self.judge().is_none()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn settings_of_grounding_are_refused_while_it_is_off_by_default() {
        let faults = |release| {
            let spec = json!({"modelRef": {"name": "chat"}, "release": release});
            serde_json::from_value::<AgentSpec>(spec).unwrap().check()
        };
        assert_eq!(faults(json!({"minSupport": 0.9}))[0].path, "spec.release.minSupport");
        assert!(faults(json!({"minSupport": 0.9, "grounding": "Required"})).is_empty());
    }
}
