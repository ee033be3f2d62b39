//! Gathers second opinions on an answer: from the other passages, the rereader and the examiner.

use std::ops::Range;

use bridle_knowledge::Hit;
use bridle_models_client::{ModelsClient, Pair};
use bridle_verify::log_odds;

use crate::ReaderError;
use crate::confidence::{Confirmation, Signals};
use crate::passage::Found;
use crate::statement::statement;

/// What the reader found in one passage.
pub(crate) struct Candidate<'a> {
    pub hit: &'a Hit,
    pub prose: &'a str,
    /// Of the answer's words, in `prose`.
    pub span: Range<usize>,
    pub found: Found<'a, 'a>,
    pub signals: Signals,
}

impl Candidate<'_> {
    fn agrees_with(&self, other: &Self) -> bool {
        has_words(self.found.sentence, other.found.words) || has_words(other.found.words, self.found.words)
    }
}

fn has_words(text: &str, words: &str) -> bool {
    let spaced = |text: &str| {
        let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
    };
    spaced(text).contains(&spaced(words))
}

pub(crate) async fn confirm(
    client: &ModelsClient,
    question: &str,
    candidate: &Candidate<'_>,
    all: &[Candidate<'_>],
) -> Result<Confirmation, ReaderError> {
    let Candidate { hit, prose, span, found, .. } = candidate;
    let premise = format!("{}. {}", hit.heading, found.in_context).trim_start_matches(". ").to_owned();
    let pairs = [Pair { premise, hypothesis: statement(question, found.words) }];
    let (reread, inferences) = tokio::try_join!(client.reread(question, prose), client.examine(&pairs))?;
    let reread = reread.map_or(0.0, |again| {
        let is_same = again.start < span.end && span.start < again.end;
        if is_same { again.margin } else { again.margin.min(0.0) }
    });

    let others = all.iter().filter(|other| other.hit.id != hit.id);
    let (seconds, rivals): (Vec<_>, Vec<_>) = others.partition(|other| candidate.agrees_with(other));
    Ok(Confirmation {
        reread,
        entailment: log_odds(inferences.first().map_or(0.0, |inference| inference.entailment)) as f32,
        contradiction: log_odds(inferences.first().map_or(1.0, |inference| inference.contradiction)) as f32,
        rival: rivals.iter().map(|rival| rival.signals.strength_as_rival()).fold(0.0, f32::max),
        is_seconded: seconds.iter().any(|second| second.signals.margin > 0.0),
        is_negative: bridle_verify::has_negation(question),
    })
}
