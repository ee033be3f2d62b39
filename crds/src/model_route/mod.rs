//! ModelRoute: a model name that callers use, its backends, and how a change is rolled out.

pub mod backend;
pub mod command;
pub mod lineage;
pub mod policy;
pub mod rollout;
pub mod status;

use kube::{CustomResource, KubeSchema};
use serde::{Deserialize, Serialize};

pub use self::{
    backend::{Backend, Price, Provider},
    lineage::Lineage,
    policy::{Budget, CacheSpec, CircuitBreaker, RateLimit, Retries, SemanticCache},
    rollout::RolloutSpec,
    status::ModelRouteStatus,
};
use crate::{Duration, FieldError, suite::SuiteRef};

const MAX_NAMESPACES: usize = 256;
const MAX_FALLBACKS: usize = 8;
const MAX_TIER: u32 = 9;
const MAX_TIMEOUT_SECONDS: u64 = 3600;
const DEFAULT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(120);

/// A model name that callers use, its backends, and how a change is rolled out.
#[derive(Clone, CustomResource, Debug, Default, Deserialize, KubeSchema, PartialEq, Serialize)]
#[kube(
    group = "bridle.dev",
    version = "v1alpha1",
    kind = "ModelRoute",
    category = "bridle",
    shortname = "bmr",
    status = "ModelRouteStatus",
    derive = "PartialEq",
    doc = "A model name that callers use, its backends, and how a change is rolled out.",
    printcolumn = r#"{"name":"Provider","type":"string","jsonPath":".spec.primary.provider"}"#,
    printcolumn = r#"{"name":"Model","type":"string","jsonPath":".spec.primary.model"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Rollout","type":"string","jsonPath":".status.rollout.phase"}"#,
    printcolumn = r#"{"name":"Tier","type":"integer","priority":1,"jsonPath":".spec.tier"}"#,
    printcolumn = r#"{"name":"Serving","type":"string","priority":1,"jsonPath":".status.servingRevision"}"#,
    printcolumn = r#"{"name":"Status","type":"string","priority":1,"jsonPath":".status.conditions[?(@.type==\"Ready\")].message"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ModelRouteSpec {
    /// The namespaces that may spend on this route: names, prefixes such as `team-*`, or `*` for all.
    #[schemars(
        length(min = 1, max = MAX_NAMESPACES),
        inner(length(min = 1, max = 63), regex(pattern = r"^(\*|[a-z0-9][-a-z0-9]*\*?)$"))
    )]
    pub allowed_namespaces: Vec<String>,

    /// How capable the model is, from 1 up. A chat request for the model `tier:N` goes to the lowest tier from N up,
    /// and within a tier to the cheapest route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = MAX_TIER))]
    pub tier: Option<u32>,

    /// The backend that answers. A change to it walks the steps of `rollout`.
    pub primary: Backend,

    /// Backends to try, in order, when the primary fails. Embeddings go only to those with the primary's model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_FALLBACKS))]
    pub fallbacks: Vec<Backend>,

    /// The longest that one call to a backend may take, to the end of its reply. Defaults to 2m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,

    /// The longest wait for the first content of a streamed reply, after which the next backend is tried. Defaults to
    /// `timeout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_token_timeout: Option<Duration>,

    /// How a failed call is repeated. Without it, the backends are tried once more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<Retries>,

    /// When a failing backend is left alone. Without it, 5 failures in a row give it 30s of rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub circuit_breaker: Option<CircuitBreaker>,

    /// How often each namespace may call. Without it, there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate_limit: Option<RateLimit>,

    /// How much each namespace may spend. Without it, there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,

    /// Answers a repeated request from memory. Without it, nothing is cached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<CacheSpec>,

    /// Writes the first 16 KiB of each request's body to the gateway's log.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub log_prompts: bool,

    /// How a change to `primary` earns its traffic. Without it, a change serves at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout: Option<RolloutSpec>,
}

impl ModelRouteSpec {
    pub fn allows(&self, namespace: &str) -> bool {
        self.allowed_namespaces.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => namespace.starts_with(prefix),
            None => pattern == namespace,
        })
    }

    pub fn call_timeout(&self) -> std::time::Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, Into::into)
    }

    /// The primary and then the fallbacks, each with its path in the manifest.
    pub fn backends(&self) -> impl Iterator<Item = (String, &Backend)> {
        let fallbacks = self.fallbacks.iter().enumerate();
        let fallbacks = fallbacks.map(|(index, backend)| (format!("spec.fallbacks[{index}]"), backend));
        std::iter::once(("spec.primary".to_owned(), &self.primary)).chain(fallbacks)
    }

    /// The suites that the rollout's steps name, each with its path in the manifest.
    pub fn suites(&self) -> impl Iterator<Item = (String, &SuiteRef)> {
        self.rollout.iter().flat_map(|rollout| &rollout.steps).enumerate().filter_map(|(index, step)| {
            let suite = step.evaluation.as_ref()?.suite_ref.as_ref()?;
            Some((format!("spec.rollout.steps[{index}].evaluation.suiteRef"), suite))
        })
    }

    /// Everything wrong with the spec that shows without looking at other objects.
    pub fn check(&self) -> Vec<FieldError> {
        let mut errors = Vec::new();
        if !(1..=MAX_NAMESPACES).contains(&self.allowed_namespaces.len()) {
            errors.push(FieldError::new("spec.allowedNamespaces", "must list 1 to 256 namespaces, or \"*\" for all"));
        }
        for (index, _) in self.allowed_namespaces.iter().enumerate().filter(|(_, entry)| !is_namespace_pattern(entry)) {
            let message = "must be a namespace's name, a prefix such as team-*, or *";
            errors.push(FieldError::new(format!("spec.allowedNamespaces[{index}]"), message));
        }
        if self.tier.is_some_and(|tier| !(1..=MAX_TIER).contains(&tier)) {
            errors.push(FieldError::new("spec.tier", "must be between 1 and 9"));
        }
        if self.fallbacks.len() > MAX_FALLBACKS {
            errors.push(FieldError::new("spec.fallbacks", "must have at most 8 backends"));
        }
        errors.extend(self.backends().flat_map(|(path, backend)| backend.check(&path)));

        errors.extend(policy::check_duration("spec.timeout", self.timeout, MAX_TIMEOUT_SECONDS));
        errors.extend(policy::check_duration("spec.firstTokenTimeout", self.first_token_timeout, MAX_TIMEOUT_SECONDS));
        if self.first_token_timeout.is_some_and(|first| self.call_timeout() < first.0) {
            errors.push(FieldError::new("spec.firstTokenTimeout", "must not be longer than timeout"));
        }
        errors.extend(self.retries.iter().flat_map(Retries::check));
        errors.extend(self.circuit_breaker.iter().flat_map(CircuitBreaker::check));
        errors.extend(self.rate_limit.iter().flat_map(RateLimit::check));
        errors.extend(self.budget.iter().flat_map(Budget::check));
        errors.extend(self.cache.iter().flat_map(CacheSpec::check));
        if self.budget.is_some() && self.backends().all(|(_, backend)| backend.price.is_none()) {
            errors.push(FieldError::new("spec.budget", "limits nothing until a backend has a price"));
        }
        let objectives = self.rollout.as_ref().and_then(|rollout| rollout.objectives.as_ref());
        if objectives.is_some_and(|objectives| objectives.cost_per_request.is_some()) && self.primary.price.is_none() {
            let message = "limits nothing until primary has a price";
            errors.push(FieldError::new("spec.rollout.objectives.costPerRequest", message));
        }
        errors.extend(self.rollout.iter().flat_map(|rollout| rollout.check("spec.rollout")));
        errors
    }
}

fn is_namespace_pattern(pattern: &str) -> bool {
    let name = pattern.strip_suffix('*').unwrap_or(pattern);
    (1..=63).contains(&pattern.len())
        && !name.starts_with('-')
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn spec(fields: Value) -> ModelRouteSpec {
        let primary = json!({"provider": "OpenAI", "model": "m", "price": {"inputPerMillion": 1}});
        let mut spec = json!({"allowedNamespaces": ["*"], "primary": primary});
        spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        serde_json::from_value(spec).unwrap()
    }

    #[test]
    fn an_objective_for_cost_needs_a_price() {
        let mut route = spec(json!({"rollout": {"objectives": {"costPerRequest": 0.01}}}));
        assert!(route.check().is_empty());
        route.primary.price = None;
        assert_eq!(route.check()[0].path, "spec.rollout.objectives.costPerRequest");
    }

    #[test]
    fn namespaces_match_by_name_or_prefix() {
        let listed = spec(json!({"allowedNamespaces": ["shop", "team-*"]}));
        assert!(listed.allows("shop") && listed.allows("team-a"));
        assert!(!listed.allows("shop-2") && !listed.allows("team") && !listed.allows(""));
        assert!(spec(json!({})).allows("anything"));
    }

    #[test]
    fn each_mistake_names_its_field() {
        assert!(spec(json!({"cache": {"ttl": "15m"}, "budget": {"perNamespacePerDay": 50}})).check().is_empty());
        let semantic = json!({"routeRef": {"name": "embed"}, "threshold": 0.1});
        for (fields, field) in [
            (json!({"allowedNamespaces": []}), "spec.allowedNamespaces"),
            (json!({"allowedNamespaces": ["a", "*-prod"]}), "spec.allowedNamespaces[1]"),
            (json!({"tier": 0}), "spec.tier"),
            (json!({"fallbacks": [{"provider": "Groq"}]}), "spec.fallbacks[0].model"),
            (json!({"timeout": "2h"}), "spec.timeout"),
            (json!({"timeout": "5s", "firstTokenTimeout": "6s"}), "spec.firstTokenTimeout"),
            (json!({"retries": {"attempts": 6}}), "spec.retries.attempts"),
            (json!({"circuitBreaker": {"failures": 0}}), "spec.circuitBreaker.failures"),
            (json!({"rateLimit": {"requestsPerMinute": 0}}), "spec.rateLimit.requestsPerMinute"),
            (json!({"budget": {"perNamespacePerDay": -1}}), "spec.budget.perNamespacePerDay"),
            (
                json!({"budget": {"perNamespacePerDay": 1}, "primary": {"provider": "Groq", "model": "m"}}),
                "spec.budget",
            ),
            (json!({"cache": {"ttl": "1m", "semantic": semantic}}), "spec.cache.semantic.threshold"),
        ] {
            let errors = spec(fields.clone()).check();
            assert_eq!(errors.len(), 1, "{fields}: {errors:?}");
            assert!(errors[0].to_string().starts_with(field), "{fields}: {errors:?}");
        }
    }
}
