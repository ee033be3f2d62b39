//! Turns the API server's errors into what went wrong and what to do about it.

use axum::http::StatusCode;

use super::Cluster;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ClusterError {
    /// What the API server answered, if it did.
    pub status: Option<StatusCode>,
    pub(super) message: String,
}

/// A 404 for a kind that exists names the object. One for an unknown kind doesn't.
pub fn is_missing_object(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status)
        if status.code == 404 && status.details.as_ref().is_some_and(|details| !details.name.is_empty()))
}

impl Cluster {
    /// `action` completes "cannot ...".
    pub fn explain(&self, action: &str, error: kube::Error) -> anyhow::Error {
        let server = &self.server;
        let cause = match &error {
            kube::Error::Api(status) => match status.code {
                401 => format!("{server} does not accept your login. Log in again, or pick another --context."),
                403 if status.message.contains("cannot ") => format!("{}\n{}", status.message, self.role_hint()),
                404 if !is_missing_object(&error) => format!(
                    "Bridle is not installed in the cluster at {server}\nInstall its Helm chart or pick another \
                     --context{}.",
                    crate::alternative()
                ),
                _ => status.message.clone(),
            },
            kube::Error::Service(_) | kube::Error::HyperError(_) => format!(
                "no answer from {server}: {}\nCheck the cluster and your login with: kubectl cluster-info",
                bridle_process::describe(&error)
            ),
            _ => bridle_process::describe(&error),
        };
        let status = match &error {
            kube::Error::Api(status) => StatusCode::from_u16(status.code).ok(),
            _ => None,
        };
        ClusterError { status, message: format!("cannot {action}: {cause}") }.into()
    }

    pub fn role_hint(&self) -> String {
        format!(
            "Asking takes the role bridle-invoker, and approving takes bridle-approver. An admin grants one with:\n  \
             kubectl create rolebinding NAME -n {} --clusterrole=ROLE --user=USER",
            self.namespace
        )
    }
}
