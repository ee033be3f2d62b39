//! The release gate's rules. A turn calls them in this order, and makes the model calls that they need.
//!
//! ```text
//! evidence ─▶ (the model drafts) ─▶ claims ─▶ grounding ─▶ repair ─▶ (the calibrated threshold) ─▶ consensus
//! ```
//!
//! | Module | Job |
//! | --- | --- |
//! | `evidence` | says what counts of a tool call, quarantines injected instructions, merges copies, drops what is stale, and finds conflicts |
//! | `claims`, `courtesy` | cuts a draft into sentences, and tells those that claim something |
//! | `grounding`, `scorer`, `risk` | tests each claim, with the local model or a judge, against the score that it needs |
//! | `report` | a tested draft, and its text with citations that hold |
//! | `repair` | asks for a rewrite, or cuts unsupported claims out |
//! | `consensus` | finds the answer that several grounded candidates agree on |
//! | `terms` | the words that texts are compared by |

mod claims;
mod consensus;
mod courtesy;
pub mod evidence;
mod grounding;
pub mod repair;
mod report;
mod risk;
mod scorer;
mod terms;
#[cfg(test)]
mod tests;

pub use consensus::{consensus, is_recoverable};
pub use grounding::Checker;
pub use report::Report;
pub use scorer::{Scorer, Support, judge};

/// Part of a calibration's fingerprint. Raise it with any change that moves an answer's confidence.
pub const RULES_VERSION: u32 = 2;
