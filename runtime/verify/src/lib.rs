//! Scores how well evidence supports one claim. It reaches the entailment model through a client, and holds none.
//!
//! ```text
//! verifier ─▶ evidence ─▶ sentences, words
//!    ├─▶ premises ─▶ the models process
//!    ├─▶ checks ─▶ numbers, dates, names, negation
//!    └─▶ signals
//! ```
//!
//! - `evidence` splits texts into sentences and words once, for all claims.
//! - `premises` chooses what the model reads: the nearest sentences, and a wider extract.
//! - `checks` finds numbers, dates, names and negations that the evidence doesn't have.
//! - `signals` weighs the model's view and the shared wording into a score.
//! - `contradiction` tells whether two statements can both be true.
//! - `language` tells whether the model can read a text at all.

mod checks;
mod contradiction;
mod dates;
mod evidence;
mod language;
mod names;
mod negation;
mod numbers;
mod premises;
mod sentences;
mod signals;
mod terms;
mod verifier;
mod words;

pub use checks::{Check, Mismatch, exact_checks};
pub use contradiction::contradict;
pub use language::unknown_language;
pub use negation::has_negation;
pub use sentences::sentences;
pub use signals::{Signals, THRESHOLD, log_odds};
pub use terms::{is_listed, terms};
pub use verifier::{MAX_CLAIM_BYTES, MAX_EVIDENCE_BYTES, Source, Verdict, Verifier, VerifyError};
