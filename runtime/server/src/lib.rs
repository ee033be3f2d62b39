//! Hosts a namespace's Agents, and serves their HTTP API. Both front ends, the cluster and local mode, build on it.
//!
//! ```text
//! AgentDefinition ─ Host::prepare ─▶ PreparedAgent ─ Host::serve ─▶ router ◀─ Access
//! ```
//!
//! - `host` is what a front end calls.
//! - `prepare` indexes knowledge, builds tools, and proves that the Agent can answer.
//! - `workflows` is the same for Workflows, whose runs `bridle-workflow` drives.
//! - `access` is how a front end says who a caller is, and `doors` finds an Agent with its own users.
//! - `targets` lets an evaluation try cases on Agents, Workflows and routes.
//! - `evaluations` runs suites in the background, for callers and as gates.
//! - `api` has the routes, and the one place where errors become HTTP replies.

mod access;
mod api;
mod doors;
mod evaluations;
mod host;
mod prepare;
mod run_objects;
mod targets;
mod workflows;

pub use access::{Access, AccessError, Resource};
pub use api::backup::{Backups, RestoreTarget, backup_routes};
pub use api::evaluation::evaluation_routes;
pub use api::model_route::model_route_routes;
pub use api::task::task_routes;
pub use api::workflow::{MAX_START_BYTES, graph_of, workflow_routes};
pub use api::{MAX_BODY_BYTES, MAX_MESSAGE_BYTES, OPEN, Route, Routers, Routes, Site, agent_routes};
pub use bridle_agent::Hold;
pub use bridle_protocol::User;
pub use bridle_tools::Mode;
pub use bridle_workflow::{NewRun, PreparedWorkflow, RunChange, RunChanges, RunError, Runs, WorkflowDefinition};
pub use evaluations::ConfigMaps;
pub use host::{Host, HostError, HostOptions};
pub use prepare::{AgentDefinition, PrepareError, PreparedAgent};
pub use run_objects::{CreateError, RunObjects, local_run_id};
