//! Who may have the gateway pass spans on: only the accounts of pods that the chart or the operator has made.

use bridle_crds::names;
use bridle_watch::Cache;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, Subject};
use kube::{Api, Client};

use crate::review::Identity;

pub struct Senders {
    install_namespace: String,
    operator: String,
    /// The operator lists every runtime's account there, and no tenant can add to it.
    runtimes: Cache<ClusterRoleBinding>,
}

impl Senders {
    pub fn watch(client: &Client, install_namespace: &str, operator: &str) -> Self {
        Self {
            install_namespace: install_namespace.to_owned(),
            operator: operator.to_owned(),
            runtimes: Cache::start_one(Api::all(client.clone()), names::RUNTIME_REVIEW),
        }
    }

    pub async fn synced(&self) {
        self.runtimes.synced().await;
    }

    pub fn include(&self, caller: &Identity) -> bool {
        let Some((namespace, account)) = caller.service_account() else { return false };
        let is_installed =
            namespace == self.install_namespace && (account == self.operator || account == names::MODELS);
        let binding = self.runtimes.get(names::RUNTIME_REVIEW);
        let runtimes = binding.as_ref().and_then(|binding| binding.subjects.as_deref()).unwrap_or_default();
        is_installed || is_of_a_runtime(runtimes, namespace, account)
    }
}

/// Workers are found where a shared runtime is.
fn is_of_a_runtime(runtimes: &[Subject], namespace: &str, account: &str) -> bool {
    let runtime = if account == names::WORKER { names::SHARED_RUNTIME } else { account };
    runtimes.iter().any(|listed| listed.name == runtime && listed.namespace.as_deref() == Some(namespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_like_bridles_own_is_not_enough_to_send_spans() {
        let (name, namespace) = (names::SHARED_RUNTIME.to_owned(), Some("shop".to_owned()));
        let runtimes = [Subject { name, namespace, ..Subject::default() }];
        for account in [names::SHARED_RUNTIME, names::WORKER] {
            assert!(is_of_a_runtime(&runtimes, "shop", account));
            assert!(!is_of_a_runtime(&runtimes, "stranger", account));
        }
        assert!(!is_of_a_runtime(&runtimes, "shop", "bridle-other"));
    }
}
