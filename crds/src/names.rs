//! The labels, annotations, audiences and ports that Bridle's processes agree on.

pub const GROUP: &str = "bridle.dev";

/// Annotation, and label on revisions: an object's identity in the database. Unlike a UID, it survives a restore.
pub const ID: &str = "bridle.dev/id";
/// Label that lets namespaced objects use a Secret, when it is `"true"`.
pub const USABLE: &str = "bridle.dev/usable";
/// Label on a revision: the kind that it is a revision of.
pub const KIND: &str = "bridle.dev/kind";
/// Label on a scheduled run: the id of the Workflow whose schedule created it.
pub const SCHEDULED_BY: &str = "bridle.dev/scheduled-by";
/// Annotation on a run or a task: the W3C `traceparent` that its spans go below.
pub const TRACEPARENT: &str = "bridle.dev/traceparent";

pub const PART_OF: &str = "app.kubernetes.io/part-of";
pub const COMPONENT: &str = "app.kubernetes.io/component";
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// The operator's field manager, and its value for [`MANAGED_BY`].
pub const OPERATOR: &str = "bridle-operator";
pub const GATEWAY: &str = "bridle-gateway";
pub const MODELS: &str = "bridle-models";
/// The runtime that a namespace's objects share.
pub const SHARED_RUNTIME: &str = "bridle-runtime";
/// The account of a namespace's coding workers. It has no role.
pub const WORKER: &str = "bridle-worker";

/// The admission policy, and its binding, that guards `status.decisions`.
pub const APPROVAL_POLICY: &str = "bridle-approvals";
/// The admission policy, and its binding, that guards CallerTickets.
pub const TICKET_POLICY: &str = "bridle-caller-tickets";
/// The admission policy, and its binding, that guards the `spec.requestedBy` of runs and tasks.
pub const REQUESTER_POLICY: &str = "bridle-run-requesters";

/// The ClusterRoleBinding in which the operator lists every runtime's account.
pub const RUNTIME_REVIEW: &str = "bridle-runtime-review";

pub const API_PORT: u16 = 8080;
/// Where an Ingress sends chat hosts. A runtime serves nothing else there.
pub const CHAT_PORT: u16 = 8081;
pub const ADMIN_PORT: u16 = 9090;
/// Where the gateway takes other pods' spans, when the backend needs a key.
pub const TRACES_PORT: u16 = 4318;

pub const GATEWAY_AUDIENCE: &str = "bridle.dev/gateway";
pub const MODELS_AUDIENCE: &str = "bridle.dev/models";
pub const TRACES_AUDIENCE: &str = "bridle.dev/traces";

/// Each namespace has an audience of its own, so that one tenant can't replay a token to another's runtime.
pub fn runtime_audience(namespace: &str) -> String {
    format!("bridle.dev/runtime/{namespace}")
}

/// A worker's token is good only for its own task and attempt.
pub fn worker_audience(namespace: &str, task_id: &str, attempt: u32) -> String {
    format!("bridle.dev/worker/{namespace}/{task_id}/{attempt}")
}

/// The runtime of the Agent with this name, if its isolation is `Dedicated`.
pub fn dedicated_runtime(agent: &str) -> String {
    // A StatefulSet's name may have 52 characters and a Service's no dots, so the hash keeps cut names apart.
    const MAX_READABLE: usize = 30;
    let readable = agent[..agent.floor_char_boundary(MAX_READABLE)].replace('.', "-");
    format!("bridle-agent-{}-{}", readable.trim_end_matches('-'), &crate::sha256_hex(agent)[..8])
}

/// The pod behind the runtime that `status.runtime` names.
pub fn runtime_pod(runtime: &str) -> String {
    format!("{runtime}-0")
}

/// The address of one of Bridle's Services.
pub fn service_url(name: &str, namespace: &str) -> String {
    format!("http://{name}.{namespace}.svc:{API_PORT}")
}

pub fn service_account_user(namespace: &str, name: &str) -> String {
    format!("system:serviceaccount:{namespace}:{name}")
}
