//! Turns labelled cases into a threshold with a guarantee on the share of wrong answers among those released.
//!
//! ```text
//! cases ─▶ the Agent's trials ─▶ bound ─▶ artifact (+ signature) ─▶ the gate, which watches for drift
//! ```
//!
//! | Module | Job |
//! | --- | --- |
//! | `bound` | finds the lowest threshold that the cases prove safe |
//! | `artifact`, `signature` | the calibration as it is stored, and the proof that nobody changed it |
//! | `drift` | compares live confidence with that of the cases |

mod artifact;
mod bound;
mod drift;
mod signature;

pub use artifact::{Artifact, Entry, FILE_NAME, Fault};
pub use bound::{Bound, DEFAULT_CONFIDENCE, Goal, Judged, NoBound, find_threshold, find_threshold_or_settle};
pub use drift::{Drift, Profile, Window};
pub use signature::{KeyError, PublicKey, SigningKey};
