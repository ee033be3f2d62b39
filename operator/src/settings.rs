//! What the chart tells the operator about the pods that it creates.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::Context;
use bridle_crds::sandbox::Limits;
use bridle_watch::{Cache, Watched};
use k8s_openapi::{
    api::{
        core::v1::{EnvVar, LocalObjectReference, Pod, PodSecurityContext, ResourceRequirements, Toleration},
        networking::v1::{NetworkPolicyEgressRule, NetworkPolicyPeer},
    },
    apimachinery::pkg::api::resource::Quantity,
};
use kube::{Api, Client, Resource, core::NamespaceResourceScope, runtime::watcher};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// The install namespace.
    pub namespace: String,
    /// The operator's own image, so that whatever rewrites that one, as kustomize does, holds for every pod.
    #[serde(skip)]
    pub image: String,
    #[serde(skip)]
    pub image_pull_policy: Option<String>,
    pub image_pull_secrets: Vec<LocalObjectReference>,
    pub pod_security_context: PodSecurityContext,
    pub log_level: String,
    pub runtime: RuntimeSettings,
    /// Complete settings for the namespaces that differ from `runtime`.
    pub namespaces: BTreeMap<String, RuntimeSettings>,
    pub models: ModelsSettings,
    pub sandbox: SandboxSettings,
    pub worker: WorkerSettings,
    pub tracing: TracingSettings,
    /// Who may read metrics. Empty for anyone.
    pub metrics_allow_from: Vec<NetworkPolicyPeer>,
    /// With the install namespace. Empty for all.
    pub watch_namespaces: BTreeSet<String>,
    /// In PEM, beside the image's own.
    pub trusted_cas: String,
    /// What tells every pod of the proxy, those CAs and TLS.
    pub network_env: Vec<EnvVar>,
    pub tls: TlsSettings,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TlsSettings {
    pub enabled: bool,
    /// Empty for a CA that the operator makes.
    pub ca_secret_name: String,
}

/// The specs of a workload's HorizontalPodAutoscaler and PodDisruptionBudget, without their targets.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Scaling {
    pub autoscaler: Option<Value>,
    pub budget: Option<Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct TracingSettings {
    /// For every pod. It holds no key.
    pub env: Vec<EnvVar>,
    /// Whether its endpoint is the gateway's relay, which takes a token.
    pub relayed: bool,
}

/// Helm leaves out a value that is set to null, as `resources` may be.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodSettings {
    pub resources: ResourceRequirements,
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Toleration>,
    pub env: Vec<EnvVar>,
    /// Empty for the operator's own.
    pub image: String,
    /// Empty for those of every pod.
    pub pull_secrets: Vec<LocalObjectReference>,
    pub affinity: Map<String, Value>,
    pub priority_class_name: String,
    /// One with no `labelSelector` gets the workload's.
    pub topology_spread_constraints: Vec<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RuntimeSettings {
    #[serde(flatten)]
    pub pod: PodSettings,
    pub replicas: u16,
    pub scaling: Scaling,
    pub database: DatabaseSettings,
    pub storage: StorageSettings,
    /// How long each kind of data is kept. The runtime checks it.
    #[serde(default)]
    pub retention: BTreeMap<String, String>,
    /// Who may reach a runtime, beside its own namespace and Bridle's pods.
    pub allow_from: Vec<NetworkPolicyPeer>,
    pub chat: ChatSettings,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatSettings {
    /// The domains that hosts must be in. Empty for any.
    pub domains: Vec<String>,
    /// Empty for the cluster's default.
    pub ingress_class_name: String,
    /// For every Ingress.
    pub annotations: BTreeMap<String, String>,
    /// Who may reach the chat port. Empty for anyone.
    pub allow_from: Vec<NetworkPolicyPeer>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DatabaseSettings {
    /// A Secret in the runtime's namespace. Empty for SQLite.
    pub secret_name: String,
    /// The key that holds the URL.
    pub secret_key: String,
}

impl DatabaseSettings {
    /// What tells the pods that use one database from those that use another. `None` for SQLite.
    pub fn label(&self) -> Option<String> {
        let digest = bridle_crds::digest_of(&[&self.secret_name, &self.secret_key]);
        (!self.secret_name.is_empty()).then(|| digest[..16].to_owned())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageSettings {
    pub size: Quantity,
    /// Empty for the cluster's default.
    pub class_name: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelsSettings {
    #[serde(flatten)]
    pub pod: PodSettings,
    pub replicas: u16,
    pub scaling: Scaling,
    /// A claim that holds the weights. Empty to download them.
    pub existing_claim: String,
    /// Whether to start the pod before any object needs it.
    #[serde(default)]
    pub always_on: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkerSettings {
    #[serde(flatten)]
    pub pod: PodSettings,
    pub max_running: usize,
    pub max_running_per_namespace: usize,
    /// Room for the clone and its working copy.
    pub disk: Quantity,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SandboxSettings {
    pub max_concurrent: usize,
    pub max_per_namespace: usize,
    pub max_limits: Limits,
    /// Only `cpu` and `memory` count.
    pub requests: Limits,
    /// Empty to leave it to each spec.
    pub runtime_class_name: String,
    pub users: UserRange,
    pub setup: SetupSettings,
    /// The image of the init container. Empty for the operator's own.
    pub runner_image: String,
    /// Empty for those of every pod.
    pub pull_secrets: Vec<LocalObjectReference>,
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct UserRange {
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetupSettings {
    pub egress: Vec<NetworkPolicyEgressRule>,
    /// Whether a setup may run with no proof that `egress` is all that it can reach.
    pub allow_unenforced: bool,
}

impl Settings {
    /// Reads the chart's file, and the image of the operator's `pod`.
    pub async fn load(path: &Path, client: Client, pod: &str) -> anyhow::Result<Self> {
        let settings = Self::read(path)?;
        let own = Api::<Pod>::namespaced(client, &settings.namespace).get(pod).await;
        let containers =
            own.with_context(|| format!("can't read the operator's pod {pod}"))?.spec.unwrap_or_default().containers;
        let container = containers.into_iter().find(|container| container.name == "operator");
        let container = container.with_context(|| format!("the pod {pod} has no container named operator"))?;
        Ok(Self {
            image: container.image.unwrap_or_default(),
            image_pull_policy: container.image_pull_policy,
            ..settings
        })
    }

    fn read(path: &Path) -> anyhow::Result<Self> {
        let json = fs::read(path).with_context(|| format!("can't read {}", path.display()))?;
        let settings = serde_json::from_slice(&json).map_err(anyhow::Error::from).and_then(Self::checked);
        settings.with_context(|| format!("the settings in {} are not valid", path.display()))
    }

    /// The chart refuses the same, but `install.yaml` can be edited.
    fn checked(self) -> anyhow::Result<Self> {
        let overrides = self.namespaces.iter().map(|(name, runtime)| (format!("namespaces.{name}"), runtime));
        for (path, runtime) in overrides.chain([("runtime".to_owned(), &self.runtime)]) {
            anyhow::ensure!(
                runtime.replicas == 1 || runtime.replicas > 1 && runtime.database.label().is_some(),
                "{path}.replicas is {}, but SQLite serves exactly one: more need {path}.database.secretName",
                runtime.replicas
            );
            anyhow::ensure!(
                runtime.scaling.autoscaler.is_none() || runtime.database.label().is_some(),
                "{path}.autoscaling needs {path}.database.secretName, as SQLite serves exactly one replica"
            );
        }
        Ok(self)
    }

    /// A kind's objects in every namespace that is watched.
    pub(crate) fn watch<K>(&self, client: &Client, config: watcher::Config, trim: fn(&mut K)) -> Cache<K>
    where
        K: Watched + Resource<Scope = NamespaceResourceScope>,
    {
        if self.watch_namespaces.is_empty() {
            Cache::start_trimmed(Api::all(client.clone()), config, trim)
        } else {
            Cache::start_across(client, &self.watch_namespaces, &config, trim)
        }
    }

    pub(crate) fn image_or<'a>(&'a self, own: &'a str) -> &'a str {
        if own.is_empty() { &self.image } else { own }
    }

    pub(crate) fn pull_secrets_or<'a>(&'a self, own: &'a [LocalObjectReference]) -> &'a [LocalObjectReference] {
        if own.is_empty() { &self.image_pull_secrets } else { own }
    }

    pub(crate) fn runtime_in(&self, namespace: &str) -> &RuntimeSettings {
        self.namespaces.get(namespace).unwrap_or(&self.runtime)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_may_go_without_resources_and_a_quantity_may_be_a_number() {
        let worker = |mut values: Value| {
            (values["maxRunning"], values["maxRunningPerNamespace"]) = (json!(1), json!(1));
            values["disk"] = json!("1Gi");
            serde_json::from_value::<WorkerSettings>(values).unwrap().pod.resources
        };
        assert_eq!(worker(json!({})), ResourceRequirements::default());
        assert_eq!(worker(json!({"resources": {"limits": {"cpu": 2}}})).limits.unwrap()["cpu"].0, "2");
    }
}
