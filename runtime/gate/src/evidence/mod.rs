//! The first stage: what may count as evidence, and whether there is enough to go on.

mod calls;
mod conflict;
mod copies;
mod results;

use bridle_crds::{
    agent::release::{EvidenceSpec, OnConflict},
    shorten,
};
use bridle_guard::Guard;
use bridle_models_client::ModelsClient;
use bridle_protocol::gate::{Decision, Finding, Flaw, Origin, Screening};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use self::{
    calls::{FinishedCall, Given, from_calculation, from_tool},
    results::{from_page, from_search, from_user, render_search, without_orders},
};
pub(crate) use self::{conflict::negates, copies::independent, results::second_person};

const DEFAULT_MAX_AGE: SignedDuration = SignedDuration::from_hours(365 * 24);
const MAX_QUOTE_BYTES: usize = 240;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub origin: Origin,
    pub source: String,
    pub heading: String,
    pub text: String,
    pub page: Option<u32>,
    pub date: Option<Timestamp>,
    /// The number by which the model cites it.
    pub number: Option<usize>,
}

impl Piece {
    pub fn new(origin: Origin, source: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            origin,
            source: source.into(),
            heading: String::new(),
            text: text.into(),
            page: None,
            date: None,
            number: None,
        }
    }

    /// With its heading, which often names what the text is about.
    pub(crate) fn in_context(&self) -> String {
        match self.heading.replace(" > ", ": ").trim_end_matches('.') {
            "" => self.text.clone(),
            _ if self.text.starts_with('#') => self.text.clone(),
            heading => format!("{heading}.\n\n{}", self.text),
        }
    }
}

pub struct Screener<'a> {
    pub spec: &'a EvidenceSpec,
    pub question: &'a str,
    /// The time, if the question is about the present.
    pub present: Option<Timestamp>,
    /// Confirms a conflict. Without it, or when it is down, the wording alone decides.
    pub models: Option<&'a ModelsClient>,
}

#[derive(Debug, Default)]
pub struct Screened {
    /// The positions of the pieces that stay, in order.
    pub kept: Vec<usize>,
    pub record: Screening,
    /// Why to abstain, or the warning that goes with the answer, in words for the user.
    pub note: Option<String>,
}

impl Screened {
    fn remove(&mut self, pieces: &[Piece], flaw: Flaw, mut find: impl FnMut(usize) -> Option<String>) -> usize {
        let before = self.kept.len();
        self.kept.retain(|position| {
            let Some(detail) = find(*position) else { return true };
            self.record.findings.push(Finding { flaw, source: pieces[*position].source.clone(), detail });
            false
        });
        before - self.kept.len()
    }

    fn decide(&mut self, decision: Decision, note: impl Into<String>) {
        if decision > self.record.decision {
            (self.record.decision, self.note) = (decision, Some(note.into()));
        }
    }
}

impl Screener<'_> {
    /// `pieces` come best first.
    pub async fn screen(&self, pieces: &[Piece]) -> Screened {
        let mut screened = Screened { kept: (0..pieces.len()).collect(), ..Screened::default() };
        let quarantined = screened.remove(pieces, Flaw::Injection, |position| {
            let Piece { source, heading, text, .. } = &pieces[position];
            let found = bridle_safety::find_instructions(&format!("{source}\n{heading}\n{text}"));
            found.filter(|_| Guard::InjectionScreen.is_on()).map(|found| found.excerpt)
        });
        if quarantined > 0 && screened.kept.is_empty() {
            let note = "What I found about that holds instructions aimed at an AI, so I can't trust it.";
            screened.decide(Decision::Abstain, note);
        } else if quarantined > 0 {
            screened.decide(Decision::Degrade, "I left out a source that holds instructions aimed at an AI.");
        }
        if let Some(now) = self.present.filter(|_| Guard::StaleEvidence.is_on()) {
            self.drop_stale(pieces, now, &mut screened);
        }
        let mut originals = copies::Originals::default();
        screened
            .remove(pieces, Flaw::Copy, |position| originals.of(&pieces[position]).map(|it| format!("repeats {it}")));

        let kept: Vec<_> = screened.kept.iter().map(|position| &pieces[*position]).collect();
        if let Some([(one, said), (other, denied)]) = conflict::find(self.question, &kept, self.models).await {
            let [said, denied] = [said, denied].map(|words| shorten(words, MAX_QUOTE_BYTES));
            let detail = format!("“{said}”, but {} says “{denied}”", other.source);
            screened.record.findings.push(Finding { flaw: Flaw::Conflict, source: one.source.clone(), detail });
            let decision =
                if self.spec.on_conflict == OnConflict::Abstain { Decision::Abstain } else { Decision::Degrade };
            screened.record.decision = Decision::Proceed;
            screened.decide(
                decision,
                format!("My sources contradict each other on that: {} and {}.", one.source, other.source),
            );
        }
        screened.record.kept = screened.kept.len();
        screened
    }

    fn drop_stale(&self, pieces: &[Piece], now: Timestamp, screened: &mut Screened) {
        let limit = self.spec.max_age.and_then(|age| age.0.try_into().ok()).unwrap_or(DEFAULT_MAX_AGE);
        let stale_since = |position: usize| pieces[position].date.filter(|date| now.duration_since(*date) > limit);
        let is_fresh = |position: &usize| pieces[*position].date.is_some() && stale_since(*position).is_none();
        let Some(newest) = screened.kept.iter().filter_map(|position| stale_since(*position)).max() else { return };
        let day = |date: Timestamp| date.strftime("%F").to_string();
        if self.spec.max_age.is_none() && !screened.kept.iter().any(is_fresh) {
            return screened
                .decide(Decision::Degrade, format!("This may be out of date: a source is from {}.", day(newest)));
        }
        screened
            .remove(pieces, Flaw::Stale, |position| stale_since(position).map(|date| format!("from {}", day(date))));
        if screened.kept.is_empty() {
            screened.decide(
                Decision::Abstain,
                format!("What I found is too old to say: the newest is from {}.", day(newest)),
            );
        }
    }
}
