//! Bridle's Kubernetes API types, and the checks that need no cluster.
//!
//! ```text
//! Agent ──modelRef──▶ ModelRoute          kinds that people write
//!   │                    │
//!   ▼                    ▼
//! ControllerRevision (see `revision`)     what the operator lets runtimes and gateways serve
//!
//! WorkflowRun ──workflowRef──▶ Workflow   a graph of steps, and one run of it
//! CodingTask ───modelRef─────▶ ModelRoute an issue on a repository, ending in a patch
//!
//! CallerTicket                            how the CLI proves who it is to a runtime
//! ```
//!
//! The other modules are the parts that kinds share. `generate` turns the types into CRD YAML and reference pages.

pub mod admission;
pub mod agent;
mod approval;
pub mod coding_task;
pub mod condition;
mod digest;
mod duration;
mod field_error;
pub mod generate;
pub mod hosted;
pub mod model_route;
pub mod names;
pub mod pod;
mod reference;
pub mod revision;
pub mod run_once;
pub mod sandbox;
mod schema;
pub mod suite;
pub mod ticket;
pub mod workflow;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;

pub use agent::{Agent, AgentSpec, AgentStatus};
pub use approval::{
    Approval, ApprovalSpec, ApprovalState, Decider, Decision, Decisions, Notify, RecordedDecision, Verdict,
};
pub use coding_task::{CodingTask, CodingTaskSpec};
pub use condition::Condition;
pub use digest::{digest_of, sha256_hex};
pub use duration::Duration;
pub use field_error::FieldError;
pub use model_route::{ModelRoute, ModelRouteSpec};
pub use reference::{Files, Inputs, LocalRef, Reference, References, SecretKeyRef};
pub use ticket::CallerTicket;
pub use workflow::{Workflow, WorkflowRun, WorkflowRunSpec, WorkflowSpec};

/// The definition of every kind.
pub fn definitions() -> Vec<CustomResourceDefinition> {
    vec![Agent::crd(), ModelRoute::crd(), Workflow::crd(), WorkflowRun::crd(), CodingTask::crd(), CallerTicket::crd()]
}

/// Cuts `text` to at most `max` bytes, for the bounded strings of a status.
pub fn shorten(text: &str, max: usize) -> String {
    const MARK: &str = "…";
    if text.len() <= max {
        return text.to_owned();
    }
    format!("{}{MARK}", &text[..text.floor_char_boundary(max.saturating_sub(MARK.len()))])
}
