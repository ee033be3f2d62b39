//! The tools that an Agent may call.
//!
//! ```text
//! ToolSpec ─ Toolbox::build ─▶ Definition ─▶ the model ─ Toolbox::plan ─▶ PlannedCall ─ Toolbox::run ─▶ Observation
//! ```
//!
//! Planning has no effects. It gives exactly what would happen, which is what a person approves.
//!
//! | Module | Job |
//! | --- | --- |
//! | `toolbox`, `build` | the allowlist: makes tools from specs, plans calls and runs them |
//! | `call`, `observation`, `error` | what goes in and comes out |
//! | `schema`, `binding`, `secrets` | the three sources of a call's values: the model, the user, Secrets |
//! | `calculator`, `table`, `web`, `http`, `mcp`, `a2a`, `sandbox` | one kind of tool each |
//! | `outside` | an agent at a URL, which a workflow step asks |
//! | `transport` | the HTTP client that they share |

mod a2a;
mod binding;
mod build;
mod calculator;
mod call;
mod error;
mod http;
mod mcp;
mod observation;
mod outside;
mod sandbox;
mod schema;
mod secrets;
mod table;
mod toolbox;
mod transport;
mod web;

#[cfg(test)]
mod testing;

pub use bridle_process::Mode;
pub use bridle_protocol::User;
pub use calculator::{CalculatorError, arithmetic_in, calculate};
pub use call::{Action, HttpRequest, McpCall, PlannedCall, one_line};
pub use error::{BuildError, PlanError};
pub use observation::Observation;
pub use outside::OutsideAgent;
pub use sandbox::SandboxCall;
pub use table::TableQuery;
pub use toolbox::{Definition, Kind, Toolbox};
