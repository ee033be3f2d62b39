//! Asks Agents and runs suites from a Rust program, in its own process or on a cluster.
//!
//! [`Bridle`] is where Agents are, an [`Agent`] gives [`Answer`]s, and evaluating one on a [`Suite`] gives a [`Report`].
//! To evaluate anything else, implement [`Target`] and give it to a [`Runner`]. Only what this crate exports is kept
//! compatible; the workspace's other crates are not. A release may add fields to its structs and variants to its enums.
//!
//! ```no_run
#![doc = include_str!("../examples/ask_and_evaluate.rs")]
//! ```
#![warn(missing_docs)]

mod agent;
mod bridle;
mod error;

pub use bridle_eval::{
    Attempt, Case, CaseResult, Comparison, Error as SuiteError, Report, Runner, Subject, Suite, Target, TargetError,
    Trajectory, Turn, compare,
};
pub use bridle_protocol::agent::{Answer, Citation, Outcome};

pub use self::{
    agent::Agent,
    bridle::{Bridle, init},
    error::{Error, Result},
};

/// A [`Report`] as text. For JSON, serialise it.
pub mod render {
    pub use bridle_eval_report::{html, junit, markdown, terminal};
}
