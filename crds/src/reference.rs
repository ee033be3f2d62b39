//! How a spec names other objects, and the contents of those that it names.

use std::{collections::BTreeMap, fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const OBJECT_NAME: &str = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$";

/// Names another object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LocalRef {
    /// The object's name.
    #[schemars(length(min = 1, max = 253), regex(pattern = OBJECT_NAME))]
    pub name: String,
}

/// Names one key of a Secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253), regex(pattern = OBJECT_NAME))]
    pub name: String,
    /// The key within the Secret.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub key: String,
}

/// One mention of another object in a spec.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The field that mentions it, such as `spec.knowledge[0].configMap`.
    pub path: String,
    pub name: String,
}

/// Every object that a spec names, by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct References {
    pub config_maps: Vec<Reference>,
    /// The Secrets that the runtime reads.
    pub secrets: Vec<Reference>,
    /// Those that go only to workers and sandboxes, so the runtime gets no right to them.
    pub pod_secrets: Vec<Reference>,
    pub routes: Vec<Reference>,
    pub agents: Vec<Reference>,
    pub workflows: Vec<Reference>,
    /// The fields whose objects the spec can serve without.
    optional: Vec<&'static str>,
}

impl References {
    pub fn config_map(&mut self, path: impl Into<String>, name: impl Into<String>) {
        self.config_maps.push(Reference { path: path.into(), name: name.into() });
    }

    pub fn optional_config_map(&mut self, path: &'static str, name: impl Into<String>) {
        self.config_map(path, name);
        self.optional.push(path);
    }

    pub fn is_optional(&self, reference: &Reference) -> bool {
        self.optional.contains(&reference.path.as_str())
    }

    pub fn secret(&mut self, path: impl Into<String>, name: impl Into<String>) {
        self.secrets.push(Reference { path: path.into(), name: name.into() });
    }

    pub fn pod_secret(&mut self, path: impl Into<String>, name: impl Into<String>) {
        self.pod_secrets.push(Reference { path: path.into(), name: name.into() });
    }

    pub fn all_secrets(&self) -> impl Iterator<Item = &Reference> {
        self.secrets.iter().chain(&self.pod_secrets)
    }

    pub fn route(&mut self, path: impl Into<String>, name: impl Into<String>) {
        self.routes.push(Reference { path: path.into(), name: name.into() });
    }

    pub fn agent(&mut self, path: impl Into<String>, name: impl Into<String>) {
        self.agents.push(Reference { path: path.into(), name: name.into() });
    }

    pub fn workflow(&mut self, path: impl Into<String>, name: impl Into<String>) {
        self.workflows.push(Reference { path: path.into(), name: name.into() });
    }
}

/// The keys and values of one ConfigMap or Secret.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The contents of the ConfigMaps and Secrets that a spec names, whether they came from a cluster or from files.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Inputs {
    pub config_maps: BTreeMap<String, Arc<Files>>,
    pub secrets: BTreeMap<String, Arc<Files>>,
}

impl Inputs {
    /// The error is a message for the spec's author.
    pub fn config_map(&self, name: &str) -> Result<&Files, String> {
        self.config_maps.get(name).map(AsRef::as_ref).ok_or_else(|| format!("ConfigMap {name} was not found"))
    }

    pub fn config_map_key(&self, name: &str, key: &str) -> Result<&[u8], String> {
        let value = self.config_map(name)?.get(key);
        value.map(Vec::as_slice).ok_or_else(|| format!("ConfigMap {name} has no key {key}"))
    }

    /// A Secret's value, without the line break that `echo` and editors leave at its end.
    pub fn secret(&self, SecretKeyRef { name, key }: &SecretKeyRef) -> Result<&str, String> {
        let secret = self.secrets.get(name).ok_or_else(|| format!("Secret {name} was not found"))?;
        let value = secret.get(key).ok_or_else(|| format!("Secret {name} has no key {key}"))?;
        str::from_utf8(value).map(str::trim).map_err(|_| format!("key {key} of Secret {name} is not text"))
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inputs")
            .field("config_maps", &self.config_maps.keys())
            .field("secrets", &self.secrets.keys())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use crate::{AgentSpec, WorkflowSpec};

    #[test]
    fn the_runtime_reads_no_secret_that_only_a_pod_needs() {
        let sandbox = json!({"image": "busybox", "imagePullSecret": {"name": "pull"}});
        let repository = json!({"url": "https://example.com/a.git", "secretRef": {"name": "git"}});
        let task =
            json!({"repository": repository, "issue": "It fails.", "sandbox": {"image": "busybox", "test": ["true"]}});
        let workflow = json!({"steps": [{"name": "fix", "codingTask": task}]});
        let agent = json!({"tools": [{"name": "shell", "sandbox": sandbox}]});
        for (references, name) in [
            (from_value::<WorkflowSpec>(workflow).unwrap().references(), "git"),
            (from_value::<AgentSpec>(agent).unwrap().references(), "pull"),
        ] {
            assert!(references.secrets.is_empty());
            assert_eq!(references.all_secrets().map(|secret| secret.name.as_str()).collect::<Vec<_>>(), [name]);
        }
    }

    #[test]
    fn a_password_belongs_in_a_secret_and_not_in_a_sources_url() {
        let agent = json!({"knowledge": [{"name": "docs", "git": {"url": "https://me:secret@example.com/a.git"}}]});
        assert_eq!(from_value::<AgentSpec>(agent).unwrap().check()[0].path, "spec.knowledge[0].git.url");
    }
}
