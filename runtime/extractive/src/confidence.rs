//! How sure an answer is. The reading model alone is often sure of an answer to a question that the passage only
//! resembles, so a calibrated Agent weighs the other passages' answers, and has two more models look at it.

use serde::{Deserialize, Serialize};

/// How much of the reader's margin a passage loses as its search score falls from the best one's to nothing.
/// Given enough loosely related text, the model finds a plausible answer to almost anything.
const RELEVANCE_WEIGHT: f32 = 20.0;
/// The same for an answer that casts doubt on another.
const RIVAL_RELEVANCE_WEIGHT: f32 = 10.0;
/// The least score of an answer that is given.
pub(crate) const THRESHOLD: f32 = 1.0;
/// The rise in score that multiplies the odds behind an unconfirmed confidence by e.
const SCORE_SCALE: f32 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signals {
    /// The log of how much likelier the reading model finds the answer than there being none.
    pub margin: f32,
    /// Whether the search put the passage first, which may be for its meaning alone.
    pub is_first: bool,
    /// How far the passage's keyword score is below the best one's, from 0 to 1.
    pub distance: f32,
    /// How far it is above every other passage's, from 0 to 1. A vague question fits many passages.
    pub lead: f32,
    /// How many meaningful words the question has.
    pub terms: usize,
    #[serde(flatten)]
    pub confirmation: Option<Confirmation>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Confirmation {
    /// The rereader's margin, which is at most 0 if it chose other words.
    pub reread: f32,
    /// The log odds that the quote, with what comes before it, entails the statement that the answer makes.
    pub entailment: f32,
    /// The log odds that it contradicts that statement.
    pub contradiction: f32,
    /// How strong the best different answer from another passage is.
    pub rival: f32,
    /// Whether another passage gives the same answer.
    pub is_seconded: bool,
    /// Whether the question has a negation, which reading models tend to overlook.
    pub is_negative: bool,
}

impl Signals {
    pub(crate) fn handicap(&self) -> f32 {
        if self.is_first { 0.0 } else { RELEVANCE_WEIGHT * self.distance }
    }

    pub(crate) fn score(&self) -> f32 {
        self.margin - self.handicap()
    }

    pub(crate) fn strength_as_rival(&self) -> f32 {
        self.margin - RIVAL_RELEVANCE_WEIGHT * self.distance
    }

    /// From 0 to 1. The weights come from a logistic regression on whether answers to SQuAD's questions were right.
    pub(crate) fn confidence(&self) -> f64 {
        let log_odds = match self.confirmation {
            None => (self.score() - THRESHOLD) / SCORE_SCALE,
            Some(Confirmation { reread, entailment, contradiction, rival, is_seconded, is_negative }) => {
                let models = 0.076 * self.margin + 0.14 * reread + 0.146 * entailment - 0.098 * contradiction;
                let search = 1.15 * self.lead - 2.48 * self.distance;
                let others = 1.41 * f32::from(is_seconded) - 0.106 * rival;
                let question = 0.86 * (self.terms.clamp(1, 12) as f32).ln() - 1.5 * f32::from(is_negative);
                models + search + others + question - 3.13
            }
        };
        (1000.0 / (1.0 + f64::from(-log_odds).exp())).round() / 1000.0
    }
}
