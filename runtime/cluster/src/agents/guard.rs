//! Whether an admission policy checked an object when it was created.

use bridle_crds::{admission, names::REQUESTER_POLICY, run_once::RunOnce};
use bridle_protocol::{User, identity::Source};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding};
use kube::{Api, Client, api::ObjectMeta};
use tokio::sync::OnceCell;

/// API servers start to enforce a policy about a second after it is stored.
const ENFORCEMENT_LAG: SignedDuration = SignedDuration::from_secs(2);

/// A policy that is in force.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    /// The last change to the policy or its binding.
    pub since: Timestamp,
}

impl Guard {
    /// The inner error says why the policy is not in force.
    pub async fn read(client: &Client, name: &str) -> kube::Result<Result<Self, String>> {
        let policies = Api::<ValidatingAdmissionPolicy>::all(client.clone());
        let bindings = Api::<ValidatingAdmissionPolicyBinding>::all(client.clone());
        let (policy, binding) = tokio::try_join!(policies.get_opt(name), bindings.get_opt(name))?;
        let in_force = admission::in_force(name, policy.as_ref(), binding.as_ref());
        let parts = [policy.map(|policy| policy.metadata), binding.map(|binding| binding.metadata)];
        let since = parts.iter().flatten().filter_map(last_change).max().unwrap_or(Timestamp::MAX);
        Ok(in_force.map(|_| Self { since }))
    }

    /// An object from before the policy's last change may have been made while nothing checked it.
    pub fn checked(self, object: &ObjectMeta) -> bool {
        object
            .creation_timestamp
            .as_ref()
            .is_some_and(|created| self.since.duration_until(created.0) >= ENFORCEMENT_LAG)
    }
}

/// Checks the requesters of some new objects, with one look at the policy.
#[derive(Default)]
pub struct Requesters(OnceCell<Option<Guard>>);

impl Requesters {
    /// A name that admission didn't check is no name, so whatever depends on it fails closed.
    pub async fn checked(&self, client: &Client, object: &impl RunOnce) -> kube::Result<Option<String>> {
        // A cluster's provider could give out the name of one of an Agent's own users.
        let Some(name) = object.requested_by().filter(|name| User::parse_name(name).0 == Source::Kubernetes) else {
            return Ok(None);
        };
        let read = || async { Guard::read(client, REQUESTER_POLICY).await.map(Result::ok) };
        Ok(self.0.get_or_try_init(read).await?.filter(|guard| guard.checked(object.meta())).map(|_| name.clone()))
    }
}

fn last_change(metadata: &ObjectMeta) -> Option<Timestamp> {
    let edits = metadata.managed_fields.iter().flatten().filter(|entry| entry.subresource.is_none());
    edits.filter_map(|entry| entry.time.as_ref()).chain(&metadata.creation_timestamp).map(|time| time.0).max()
}
