//! The local reader's way through the gate. Its answers are quotations, so they need no grounding or repair.

use std::ops::Range;

use bridle_crds::agent::release::Grounding;
use bridle_extractive::{Care, PASSAGES, Quote, ReaderError, Reading};
use bridle_knowledge::{Hit, Knowledge};
use bridle_protocol::{
    agent::{Citation, Outcome},
    gate::{ClaimRecord, Ground, Origin},
    trace::{Step, StepKind},
};

use super::{
    Next, Turn,
    evidence::piece,
    route::passage,
    state::{Abstention, Draft, Phase},
    step::Stopwatch,
};

/// Enough that screening leaves some to read.
const SPARE_PASSAGES: usize = 2;

impl Turn {
    /// Has the local reader quote an answer.
    pub(super) async fn read(&mut self) -> Next {
        let Some(knowledge) = self.agent.knowledge.clone() else {
            return Next::End(Draft::failed("The Agent has neither a model nor knowledge."));
        };
        let deliberation = self.spec().release.as_ref().and_then(|release| release.deliberation);
        let further = deliberation.map_or(0, |budget| budget.candidates as usize);
        let hits = knowledge.search_with(self.question(), PASSAGES + SPARE_PASSAGES + further, self.signals()).await;
        let hits = self.screen(hits, |hit| piece(&passage(hit.clone()))).await;
        if let Some(veto) = self.state.gate.veto.take() {
            return Next::Enter(Phase::Release(Abstention::EvidenceRejected.draft(veto)));
        }
        self.check_language(&hits);

        let watch = Stopwatch::start();
        let reading = self.first_reading(&knowledge, &hits).await;
        let mut draft = self.take_reading(watch, StepKind::Read, reading).await;
        if let Some(budget) = deliberation.filter(|_| self.may_try_again(&draft) && hits.len() > PASSAGES) {
            let watch = Stopwatch::start();
            let work = self.further_reading(&hits, PASSAGES..PASSAGES + further);
            let late = Reading::Abstained { reason: "the time ran out".into(), confidence: 0.0 };
            let reading = tokio::time::timeout(budget.timeout.into(), work).await.unwrap_or(Ok(late));
            let second = self.take_reading(watch, StepKind::Deliberation, reading).await;
            draft = if second.outcome == Outcome::Abstained { draft } else { second };
        }
        Next::Enter(Phase::Release(Draft { is_checked: true, ..draft }))
    }

    fn check_language(&self, hits: &[Hit]) {
        let Some(best) = hits.first().filter(|_| self.is_real()) else { return };
        let problem =
            |language| format!("Some documents are in {language}, which the local reader doesn't know. Set modelRef.");
        self.agent.live.note_language(bridle_verify::unknown_language(&best.text).map(problem));
    }

    fn care(&self) -> Care {
        if self.is_calibrated() { Care::Thorough } else { Care::Quick }
    }

    /// A rewrite by rules can be too clumsy for the reader. Then the message is read as it was written, and its answer
    /// counts if it comes from the passage that best fits the rewrite.
    async fn first_reading(&self, knowledge: &Knowledge, hits: &[Hit]) -> Result<Reading, ReaderError> {
        let reader = &self.engine.0.reader;
        let reading = reader.read(self.question(), hits, 0..PASSAGES, self.care()).await?;
        if matches!(reading, Reading::Quoted(_)) {
            return Ok(reading);
        } else if let Some(remembered) = self.read_memory().await? {
            return Ok(remembered);
        } else if self.question() == self.message {
            return Ok(reading);
        }
        let found = knowledge.search_with(&self.message, PASSAGES, self.signals()).await;
        let Some(position) = found.iter().position(|hit| hits.first().is_some_and(|best| best.id == hit.id)) else {
            return Ok(reading);
        };
        let as_written = reader.read(&self.message, &found, position..position + 1, self.care()).await?;
        Ok(if matches!(as_written, Reading::Quoted(_)) { as_written } else { reading })
    }

    /// Each further passage is a candidate. Those that answer must agree.
    async fn further_reading(&self, hits: &[Hit], positions: Range<usize>) -> Result<Reading, ReaderError> {
        let mut quotes = Vec::new();
        for position in positions {
            let reading = self.engine.0.reader.read(self.question(), hits, position..position + 1, self.care()).await?;
            quotes.extend(if let Reading::Quoted(quote) = reading { Some(quote) } else { None });
        }
        quotes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let agrees =
            |best: &Quote| quotes.iter().all(|it| it.answer.contains(&best.words) || best.answer.contains(&it.words));
        let none = || Reading::Abstained { reason: "the further passages agree on no answer".into(), confidence: 0.0 };
        Ok(quotes.first().filter(|best| agrees(best)).cloned().map_or_else(none, Reading::Quoted))
    }

    async fn take_reading(&mut self, watch: Stopwatch, kind: StepKind, reading: Result<Reading, ReaderError>) -> Draft {
        let (step, draft) = match &reading {
            Ok(Reading::Quoted(Quote { answer, words, source, page, quote, confidence, signals })) => {
                let thought = Some(format!("“{words}”: {}", serde_json::json!(signals)));
                let citations = vec![Citation { source: source.clone(), quote: quote.clone(), page: *page }];
                (
                    Step { thought, ..watch.step(kind, format!("{source}: {quote}")) },
                    Draft { citations, confidence: Some(*confidence), ..Draft::new(Outcome::Answered, answer) },
                )
            }
            Ok(Reading::Abstained { reason, confidence }) => {
                (watch.step(kind, reason), Draft { confidence: Some(*confidence), ..Draft::abstained(reason) })
            }
            Err(error) => (watch.failed_step(kind, error), Draft::failed(format!("The reader failed: {error}"))),
        };
        self.record(Step { input: Some(self.question().into()), ..step });
        if let Ok(Reading::Quoted(Quote { answer, source, quote, .. })) = reading
            && self.spec().grounding() != Grounding::Disabled
        {
            let evidence = vec![Ground { origin: Origin::Document, source, quote }];
            let claim =
                ClaimRecord { claim: answer, supported: true, score: 1.0, needed: 1.0, evidence, faults: Vec::new() };
            let step = Stopwatch::start().step(StepKind::Grounding, "the answer is a quotation");
            self.record(Step { input: serde_json::to_value([claim]).ok(), ..step });
        }
        self.admit(draft).await
    }
}
