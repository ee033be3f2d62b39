//! Kubernetes itself, the CRDs, and Bridle's pods.

use bridle_crds::{Agent, names, pod};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{Pod, PodSpec},
};
use kube::{Api, Resource, ResourceExt, api::ListParams};

use super::{Finding, Visit};
use crate::{USUAL_INSTALL_NAMESPACE, output::counted};

pub const CHECK_LOGIN: &str = "Check the cluster and your login with: kubectl cluster-info";
pub const UPGRADE: &str = "Install or upgrade the chart: helm upgrade --install bridle charts/bridle";
/// The first with ValidatingAdmissionPolicy.
const OLDEST_MINOR: u32 = 30;
const KINDS: [&str; 6] = ["Agent", "CallerTicket", "CodingTask", "ModelRoute", "Workflow", "WorkflowRun"];

pub async fn version(visit: &Visit) -> Finding {
    let version = match visit.cluster.client.apiserver_version().await {
        Ok(version) => version,
        Err(error) => return visit.unreadable("cluster", "read the cluster's version", error),
    };
    // Some providers write "30+".
    if version.minor.trim_end_matches('+').parse().is_ok_and(|minor: u32| minor < OLDEST_MINOR) {
        let message = format!("Kubernetes {} has no admission policies", version.git_version);
        return Finding::failed("cluster", message, format!("Upgrade it to 1.{OLDEST_MINOR} or later."));
    }
    Finding::ok("cluster", format!("Kubernetes {}", version.git_version))
}

pub async fn kinds(visit: &Visit) -> Finding {
    let group = Agent::api_version(&());
    let served = match visit.cluster.client.list_api_group_resources(&group).await {
        Ok(listed) => listed.resources,
        Err(kube::Error::Api(status)) if status.code == 404 => {
            return Finding::failed("crds", format!("Bridle is not installed: the cluster has no {group}"), UPGRADE);
        }
        Err(error) => return visit.unreadable("crds", "list the cluster's kinds", error),
    };
    let missing: Vec<_> = KINDS.into_iter().filter(|kind| served.iter().all(|it| it.kind != *kind)).collect();
    if missing.is_empty() {
        return Finding::ok("crds", format!("{group} has all its kinds"));
    }
    Finding::failed("crds", format!("there is no CRD for {}", missing.join(", ")), UPGRADE)
}

pub struct Install {
    pub namespace: String,
    /// The operator's pod, whose image and placement the probe borrows.
    pub operator: Option<PodSpec>,
    /// Whether `namespace` is more than a guess, or the whole cluster was searched.
    is_certain: bool,
}

impl Install {
    pub async fn find(visit: &Visit) -> Self {
        let client = &visit.cluster.client;
        let labels = format!("{}=bridle,{} in (operator,gateway)", names::PART_OF, names::COMPONENT);
        let selector = ListParams::default().labels(&labels);
        let everywhere = Api::<Deployment>::all(client.clone()).list(&selector).await;
        let (is_certain, mut found) = (everywhere.is_ok(), everywhere.map(|it| it.items).unwrap_or_default());
        for namespace in [&visit.cluster.namespace, USUAL_INSTALL_NAMESPACE].into_iter().filter(|_| !is_certain) {
            found.extend(Api::namespaced(client.clone(), namespace).list(&selector).await.into_iter().flatten());
        }
        let operator = found.iter().find(|deployment| deployment.name_any() == names::OPERATOR);
        let namespace = operator.or(found.first()).and_then(ResourceExt::namespace);
        Self {
            is_certain: is_certain || namespace.is_some(),
            namespace: namespace.unwrap_or_else(|| USUAL_INSTALL_NAMESPACE.to_owned()),
            operator: operator.and_then(|deployment| deployment.spec.clone()?.template.spec),
        }
    }

    pub async fn check(&self, visit: &Visit) -> Vec<Finding> {
        let (operator, gateway, models, runtimes) = tokio::join!(
            self.deployment(visit, "operator"),
            self.deployment(visit, "gateway"),
            self.deployment(visit, "models"),
            runtimes(visit),
        );
        [operator, gateway, models].into_iter().chain(runtimes).collect()
    }

    async fn deployment(&self, visit: &Visit, component: &'static str) -> Finding {
        let (client, namespace, name) = (&visit.cluster.client, &self.namespace, format!("bridle-{component}"));
        let deployment = match Api::<Deployment>::namespaced(client.clone(), namespace).get_opt(&name).await {
            Ok(Some(deployment)) => deployment,
            Ok(None) if !self.is_certain => return Finding::skipped(component, "you may not look for its namespace"),
            Ok(None) if name == names::MODELS => return Finding::ok(component, "nothing needs the local models yet"),
            Ok(None) => return Finding::failed(component, format!("there is no Deployment {name}"), UPGRADE),
            Err(error) => return visit.unreadable(component, &format!("read Deployments in {namespace}"), error),
        };
        let wanted = deployment.spec.and_then(|spec| spec.replicas).unwrap_or(1);
        let status = deployment.status.unwrap_or_default();
        let ready = status.ready_replicas.unwrap_or_default();
        if wanted == 0 {
            let fix = format!("Upgrade the chart with {component}.replicas=1.");
            return Finding::failed(component, format!("the Deployment {name} is scaled to 0"), fix);
        }

        let selector = ListParams::default().labels(&format!("{}={component}", names::COMPONENT));
        let pods = Api::<Pod>::namespaced(client.clone(), namespace).list(&selector).await;
        let of_pod = pods.iter().flatten().filter(|it| !pod::is_ready(it)).find_map(describe_fault);
        let refused = status.conditions.into_iter().flatten().find(|condition| condition.type_ == "ReplicaFailure");
        let cause = of_pod.or(refused.and_then(|condition| condition.message));
        let count = format!("{ready} of {wanted} pods of {namespace}/{name} are ready");
        if ready >= wanted && cause.is_none() {
            return Finding::ok(component, count);
        }
        let message = cause.map_or(count.clone(), |cause| format!("{count}: {cause}"));
        let fix = format!(
            "Read its events and logs: kubectl describe pods -n {namespace} -l {}={component}",
            names::COMPONENT
        );
        if ready == 0 { Finding::failed(component, message, fix) } else { Finding::warning(component, message, fix) }
    }
}

async fn runtimes(visit: &Visit) -> Vec<Finding> {
    const CHECK: &str = "runtimes";
    let pods = match visit.labelled::<Pod>(&format!("{}=bridle,{}=runtime", names::PART_OF, names::COMPONENT)).await {
        Ok(pods) => pods,
        Err(error) => return vec![visit.unreadable(CHECK, "list pods", error)],
    };
    let staying = pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none());
    let faults = staying.filter(|it| !pod::is_ready(it)).map(|pod| {
        let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
        let fix = format!("Read its events and logs: kubectl describe pod -n {namespace} {name}");
        match describe_fault(pod) {
            Some(fault) => Finding::failed(CHECK, fault, fix),
            None => Finding::warning(CHECK, format!("{} is not ready yet", title(pod)), fix),
        }
    });
    Finding::ok(CHECK, format!("{} ready", counted(pods.len(), "pod"))).unless(faults.collect())
}

fn title(pod: &Pod) -> String {
    format!("the pod {}/{}", pod.namespace().unwrap_or_default(), pod.name_any())
}

pub fn describe_fault(pod: &Pod) -> Option<String> {
    pod::fault(pod).filter(|_| pod.metadata.deletion_timestamp.is_none()).map(|fault| format!("{} {fault}", title(pod)))
}
