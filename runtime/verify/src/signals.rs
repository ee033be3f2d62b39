//! Weighs what is known about a claim into one score. `python -m evals.claims DATA --fit` fits the weights anew.

use serde::{Deserialize, Serialize};

use crate::evidence::{Claim, Evidence};

/// The least score of a supported claim.
pub const THRESHOLD: f64 = 0.5;
/// Raise it with any change to how claims are scored, so that calibrations go stale.
pub(crate) const RULES_VERSION: u32 = 2;

const BIAS: f64 = -0.9;
const WEIGHTS: Signals = Signals { entailment: 0.26, found: 0.64, missing: -0.29, mismatch: -1.38 };
/// The share of the better of the model's two views. Either premise can lack what the other has, or mislead.
const BETTER_VIEW: f64 = 0.75;
/// The model doubts long claims more, which their found words make up for. Past this many, length earns nothing.
const MAX_FOUND: usize = 12;

/// The inputs of the score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Signals {
    /// The model's log odds that the evidence entails the claim.
    pub entailment: f64,
    /// The log of one more than the number of the claim's content words that the wider extract has.
    pub found: f64,
    /// The same, of those that it lacks.
    pub missing: f64,
    /// 1 if an exact check failed, or 0.
    pub mismatch: f64,
}

impl Signals {
    /// `views` are the model's chances of entailment.
    pub(crate) fn new(
        claim: &Claim,
        evidence: &Evidence,
        extract: &[usize],
        views: [f32; 2],
        has_failed: bool,
    ) -> Self {
        let terms = claim.terms();
        let found = terms.iter().filter(|term| extract.iter().any(|&at| evidence.sentences[at].has(term))).count();
        let [near, wide] = views.map(log_odds);
        Self {
            entailment: BETTER_VIEW * near.max(wide) + (1.0 - BETTER_VIEW) * near.min(wide),
            found: (found.min(MAX_FOUND) as f64).ln_1p(),
            missing: ((terms.len() - found) as f64).ln_1p(),
            mismatch: f64::from(has_failed),
        }
    }

    pub(crate) fn score(&self) -> f64 {
        let sum = BIAS
            + WEIGHTS.entailment * self.entailment
            + WEIGHTS.found * self.found
            + WEIGHTS.missing * self.missing
            + WEIGHTS.mismatch * self.mismatch;
        let ceiling = if self.mismatch > 0.0 { THRESHOLD } else { 1.0 };
        ceiling / (1.0 + (-sum).exp())
    }
}

/// Kept finite for a chance of 0 or 1.
pub fn log_odds(chance: f32) -> f64 {
    let chance = f64::from(chance).clamp(1e-4, 1.0 - 1e-4);
    (chance / (1.0 - chance)).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(views: [f32; 2], has_failed: bool) -> f64 {
        let text: String = (0..50).map(|number| format!("item {number} ")).collect();
        Signals::new(&Claim::new(&text), &Evidence::new(vec![text]), &[0], views, has_failed).score()
    }

    #[test]
    fn neither_shared_words_nor_the_model_outweigh_everything() {
        assert!(score([1.0, 1.0], false) > 0.9);
        assert!(score([0.02, 0.02], false) < THRESHOLD);
        assert!(score([1.0, 1.0], true) < THRESHOLD);
    }
}
