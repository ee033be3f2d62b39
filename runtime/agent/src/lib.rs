//! An Agent's turn, as a state machine that is checkpointed at each transition.
//!
//! ```text
//! Gate ─▶ Recall ─▶ Route ─┬─▶ Read ──────────┬─▶ Release ─▶ recorded
//!                          └─▶ Think ◀─▶ Act ─┘
//!                                         └─ waits for approval, holding nothing but its row
//! ```
//!
//! | Module | Job |
//! | --- | --- |
//! | `engine` | starts, wakes and cancels turns, and takes rulings |
//! | `replicas` | the lease of a turn, and taking over those that have no driver |
//! | `errand` | turns that a workflow step asks for |
//! | `directory`, `admission` | which Agents are served, and which turns may run now |
//! | `rehearsal` | turns for an evaluation, which leave nothing behind |
//! | `canary` | a second revision that takes a share of an Agent's threads |
//! | `upkeep` | the work on memory that no turn waits for |
//! | `meter` | what each user has used, against the Agent's limits |
//! | `calibrated`, `live` | an Agent's calibration and trials, and the conditions that it reports |
//! | `turn` | the machine: its checkpoint, and one file for each phase |
//! | `model` | the gateway's client, prompts, and the two tool protocols |
//! | `language` | rules over plain text: intents, follow-ups, citations, decisions |

mod admission;
mod agent;
mod calibrated;
mod canary;
mod directory;
mod engine;
mod errand;
mod language;
mod live;
mod meter;
mod metrics;
mod model;
mod rehearsal;
mod replicas;
mod turn;
mod upkeep;

pub use admission::{MAX_TURNS, MAX_TURNS_PER_USER};
pub use agent::{Agent, AgentParts};
pub use calibrated::Calibration;
pub use engine::{Engine, Error, Listener};
pub use errand::{outcome_is_unknown, was_cancelled};
pub use language::decision::is_decision;
pub use live::Live;
pub use meter::{Limited, Meter, first_of_month};
pub use model::{Completion, Gateway, ModelError};
pub use rehearsal::{Hold, RehearsedTurn, Stage, Treatment, outcome_of_text};
