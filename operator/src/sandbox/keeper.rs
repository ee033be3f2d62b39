//! Sees one sandbox from the queue to its end, and tells its runtime of each change.

use std::{sync::Arc, time::Duration};

use bridle_crds::names;
use bridle_protocol::sandbox::{PLACEMENTS_PATH, PlacedPod, Placement, PodEnd, Refusal, SandboxWish};
use bridle_watch::Cache;
use k8s_openapi::api::{batch::v1::Job, core::v1::Pod, networking::v1::NetworkPolicy};
use kube::{
    Api, ResourceExt,
    api::{ListParams, PostParams},
};
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

use super::{SandboxKey, is_finished, isolation, job, progress};
use crate::{context::Context, error::is_already_exists, pods};

/// Nothing that we watch changes when a pod is refused or a tenant's policy is added.
const POLL: Duration = Duration::from_secs(1);

pub struct Keeper {
    pub context: Arc<Context>,
    pub jobs: Cache<Job>,
    pub key: SandboxKey,
    pub wish: Arc<SandboxWish>,
    /// The sandbox's user, once it is admitted. It is also marked as changed when the Job or the pod changes.
    pub user: watch::Receiver<Option<u32>>,
}

#[derive(Default)]
struct Memory {
    created: Option<Instant>,
    has_seen_job: bool,
    /// The pod whose volumes have been checked.
    checked_pod: Option<String>,
}

impl Keeper {
    pub async fn run(mut self) {
        let (mut memory, mut told) = (Memory::default(), None);
        let wish = bridle_protocol::state::Kind::Sandbox.named(&self.key.id);
        let path = format!("{PLACEMENTS_PATH}/{}", self.key.id);
        loop {
            let user = *self.user.borrow_and_update();
            let (Ok(placement) | Err(placement)) = self.advance(user, &mut memory).await;
            if told.as_ref() != Some(&placement) {
                match self.context.links.post_about(&self.key.runtime, &wish, &path, &placement).await {
                    Ok(()) if matches!(placement, Placement::Refused { .. } | Placement::Ended { .. }) => return,
                    Ok(()) => told = Some(placement),
                    Err(error) => tracing::warn!(job = self.key.job(), %error, "can't tell a runtime of its sandbox"),
                }
            }
            if let Ok(Err(_)) = timeout(POLL, self.user.changed()).await {
                return;
            }
        }
    }

    /// Returns an error for a pod that the runtime can't use, yet or any more.
    async fn advance(&self, user: Option<u32>, memory: &mut Memory) -> Result<Placement, Placement> {
        let (namespace, name) = (&self.key.runtime.namespace, self.key.job());
        let Some(job) = self.jobs.get_in(namespace, &name) else {
            if memory.has_seen_job {
                return Err(Placement::Ended { cause: PodEnd::Other, message: "its Job was deleted".to_owned() });
            }
            if memory.created.is_none() {
                self.check_wish().map_err(|message| refused(Refusal::InvalidSandbox, message))?;
                self.create(user.ok_or(Placement::Queued)?).await?;
                memory.created = Some(Instant::now());
            }
            return Err(waiting_for_pod());
        };
        memory.has_seen_job = true;
        let job_uid = job.uid().unwrap_or_default();
        let owned = self.context.pods.matching(|pod| pod.owner_references().iter().any(|owner| owner.uid == job_uid));
        let Some(pod) = owned.first() else {
            return Err(match memory.created {
                _ if is_finished(&job) => {
                    Placement::Ended { cause: PodEnd::Other, message: "its pod is gone".to_owned() }
                }
                Some(created) if created.elapsed() < POLL => waiting_for_pod(),
                _ => self.why_no_pod(&job_uid).await,
            });
        };
        let (address, uid) = (progress::address(pod)?, pod.uid().unwrap_or_default());
        if memory.checked_pod.as_ref() != Some(&uid) {
            self.check_volumes(pod).await?;
            memory.checked_pod = Some(uid.clone());
        }
        let chart = &self.context.settings.sandbox;
        let policies_checked = job::needs_proof(&self.wish, chart);
        if policies_checked {
            self.check_policies(pod).await?;
        }
        let runtime_class_name = job::runtime_class(&self.wish, chart).map(str::to_owned);
        let image_id = progress::image_id(pod);
        Ok(Placement::Placed(PlacedPod { job: name, uid, address, runtime_class_name, image_id, policies_checked }))
    }

    fn check_wish(&self) -> Result<(), String> {
        job::check(&self.key, &self.wish, &self.context.settings.sandbox)?;
        match &self.wish.spec.image_pull_secret {
            Some(secret) if self.context.usable_secrets.get_in(&self.key.runtime.namespace, &secret.name).is_none() => {
                Err(format!(
                    "sandbox.imagePullSecret: there is no Secret {} labelled {}: \"true\"",
                    secret.name,
                    names::USABLE
                ))
            }
            _ => Ok(()),
        }
    }

    async fn create(&self, user: u32) -> Result<(), Placement> {
        let job = serde_json::from_value(job::build(&self.key, &self.wish, user, &self.context.settings));
        let job: Job = job.map_err(|error| refused(Refusal::InvalidSandbox, error.to_string()))?;
        match self.api().create(&PostParams::default(), &job).await {
            Err(error) if is_already_exists(&error) => Ok(()),
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 422) => {
                Err(turned_down(&status.message))
            }
            Err(error) => Err(Placement::Starting { message: format!("its Job can't be created: {error}") }),
            Ok(_) => Ok(()),
        }
    }

    async fn why_no_pod(&self, job_uid: &str) -> Placement {
        let refusal = pods::refusal(&self.context.client, "Sandbox", &self.key.runtime.namespace, job_uid).await;
        refusal.map_or_else(waiting_for_pod, |health| turned_down(&health.message))
    }

    /// The cache of pods has no specs.
    async fn check_volumes(&self, pod: &Pod) -> Result<(), Placement> {
        let by_name = ListParams::default().fields(&format!("metadata.name={}", pod.name_any()));
        let found = self.api::<Pod>().list(&by_name).await.map_err(unchecked)?;
        let admitted = found.items.first().ok_or_else(waiting_for_pod)?;
        isolation::check_volumes(admitted).map_err(|message| refused(Refusal::IsolationUnproven, message))
    }

    async fn check_policies(&self, pod: &Pod) -> Result<(), Placement> {
        let policies = self.api::<NetworkPolicy>().list(&ListParams::default()).await.map_err(unchecked)?;
        let checked = isolation::check_policies(pod, self.wish.setup, &policies.items);
        checked.map_err(|message| refused(Refusal::IsolationUnproven, message))
    }

    fn api<K: kube::Resource<DynamicType = (), Scope = kube::core::NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.context.client.clone(), &self.key.runtime.namespace)
    }
}

fn refused(reason: Refusal, message: String) -> Placement {
    Placement::Refused { reason, message }
}

fn waiting_for_pod() -> Placement {
    Placement::Starting { message: "its Job has no pod yet".to_owned() }
}

fn unchecked(error: kube::Error) -> Placement {
    refused(Refusal::SandboxUnavailable, format!("the operator can't check the sandbox's isolation: {error}"))
}

/// A quota frees up, and an API server that has just started knows no roles yet. What an admission policy says stays.
fn turned_down(cause: &str) -> Placement {
    let message = format!("the cluster refuses the sandbox: {cause}");
    if ["exceeded quota", "cannot create resource"].iter().any(|passing| cause.contains(passing)) {
        Placement::Starting { message }
    } else {
        refused(Refusal::InvalidSandbox, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sandbox_waits_for_the_api_server_to_load_its_roles_and_not_for_an_admission_policy() {
        let no_roles = r#"jobs.batch is forbidden: User "operator" cannot create resource "jobs" in API group "batch""#;
        assert!(matches!(turned_down(no_roles), Placement::Starting { .. }));
        assert!(matches!(turned_down("ValidatingAdmissionPolicy 'images' denied request"), Placement::Refused { .. }));
    }
}
