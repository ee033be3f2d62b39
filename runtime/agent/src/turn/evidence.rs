//! The gate's first stage: screens passages and results before a model sees them, and gathers what a claim may rest on.

use bridle_crds::agent::release::Grounding;
use bridle_gate::evidence::{self, FinishedCall, Given, Piece, Screened, Screener};
use bridle_protocol::{
    agent::Outcome,
    gate::{Decision, Flaw, Origin, Screening},
    trace::{Step, StepKind},
};
use bridle_store::Exchange;
use bridle_tools::{Definition, Kind, Observation};
use jiff::Timestamp;

use super::{
    Turn,
    state::{Call, CallState},
    step::Stopwatch,
};
use crate::language::{citation::Passage, intent::Intent};

/// How far back in the thread a claim may rest.
const EARLIER_TURNS: usize = 10;

pub(super) fn piece(Passage { source, heading, text, page, date, .. }: &Passage) -> Piece {
    Piece { heading: heading.clone(), page: *page, date: *date, ..Piece::new(Origin::Document, source, text) }
}

impl Turn {
    /// The `items` whose evidence passes. If the stage decides to abstain, the turn is told so by its `veto`.
    pub(super) async fn screen<T>(&mut self, items: Vec<T>, piece_of: impl Fn(&T) -> Piece) -> Vec<T> {
        let Some(spec) = self.spec().evidence().filter(|_| !items.is_empty()) else { return items };
        let watch = Stopwatch::start();
        let screener = Screener {
            spec: &spec,
            question: self.question(),
            present: (self.state.intent == Intent::Current).then(Timestamp::now),
            models: self.agent.spec.needs_local_models().then(|| self.engine.0.reader.models()),
        };
        let pieces: Vec<_> = items.iter().map(piece_of).collect();
        let Screened { kept, mut record, note } = screener.screen(&pieces).await;
        let has_conflict = record.findings.iter().any(|finding| finding.flaw == Flaw::Conflict);
        if record.decision == Decision::Abstain && !has_conflict && !self.agent.tools.is_empty() {
            // A tool may yet bring better evidence.
            record.decision = Decision::Degrade;
        }
        self.conclude(watch, &record, note);
        items.into_iter().enumerate().filter(|(position, _)| kept.contains(position)).map(|(_, item)| item).collect()
    }

    fn conclude(&mut self, watch: Stopwatch, record: &Screening, note: Option<String>) {
        let found = record.findings.iter().map(|finding| format!("; {:?}: {}", finding.flaw, finding.source));
        let summary = format!("{:?}, kept: {}{}", record.decision, record.kept, found.collect::<String>());
        self.record(Step { input: serde_json::to_value(record).ok(), ..watch.step(StepKind::Evidence, summary) });
        let gate = &mut self.state.gate;
        match note {
            Some(note) if record.decision == Decision::Abstain => gate.veto = Some(note),
            Some(note) if !gate.warnings.contains(&note) => gate.warnings.push(note),
            _ => {}
        }
    }

    fn definition(&self, tool: &str) -> Option<&Definition> {
        self.agent.toolbox.definitions().find(|definition| definition.name == tool)
    }

    /// A tool's result as the model may see it.
    pub(super) async fn screen_result(&mut self, position: usize, mut observation: Observation) -> Observation {
        let (screens, tool) = (self.spec().evidence().is_some(), self.call(position).proposal.name.clone());
        if !screens && self.spec().grounding() == Grounding::Disabled {
            return observation;
        }
        let kind = self.definition(&tool).filter(|_| !observation.failed).map(|definition| definition.kind);
        if kind == Some(Kind::WebSearch) {
            let found = evidence::from_search(&observation.text);
            let (count, kept) = (found.len(), self.screen(found, Piece::clone).await);
            if kept.len() < count {
                observation.text = evidence::render_search(kept.iter());
            }
            self.state.gate.web.extend(kept);
            return observation;
        }
        if screens {
            let watch = Stopwatch::start();
            let (text, findings) = evidence::without_orders(&tool, &observation.text);
            if !findings.is_empty() {
                let note = "I left out part of a tool's result, as it holds instructions aimed at an AI.";
                self.conclude(watch, &Screening { decision: Decision::Degrade, kept: 1, findings }, Some(note.into()));
            }
            observation.text = text;
        }
        if kind == Some(Kind::WebFetch) {
            self.state.gate.web.push(evidence::from_page(&observation.text, &self.message));
        }
        observation
    }

    /// All that a claim of this turn may rest on.
    pub(super) fn gather(&self, history: &[Exchange]) -> Vec<Piece> {
        let (state, spec) = (&self.state, self.spec());
        let shown = state.passages.iter().zip(1..).filter(|(passage, _)| passage.shown);
        let mut pieces: Vec<_> =
            shown.map(|(passage, number)| Piece { number: Some(number), ..piece(passage) }).collect();
        let after_passages = pieces.len();
        pieces.extend(state.gate.web.iter().cloned());

        let owners = |source: &str, text: &String| Piece::new(Origin::Owner, source, text);
        pieces.extend(spec.instructions.iter().chain(&spec.description).map(|text| owners("instructions", text)));
        pieces.extend(state.memory.facts.iter().map(|fact| owners("facts", fact)));
        if state.intent == Intent::Current {
            pieces.push(owners("calendar", &Timestamp::now().strftime("Today is %A, %B %-d, %Y (%F).").to_string()));
        }

        let earlier = &history[history.len().saturating_sub(EARLIER_TURNS)..];
        // An earlier answer may have gone out unchecked, so only what it quoted counts.
        let answers = earlier.iter().map(|exchange| &exchange.reply).filter(|reply| reply.outcome == Outcome::Answered);
        for citation in answers.flat_map(|reply| &reply.citations) {
            if !pieces.iter().any(|known| known.text.contains(&citation.quote)) {
                pieces.push(Piece {
                    page: citation.page,
                    ..Piece::new(Origin::Document, &citation.source, &citation.quote)
                });
            }
        }
        let said =
            earlier.iter().map(|exchange| &exchange.message).chain([&self.message]).chain(&state.memory.personal);
        if !state.rounds.is_empty() {
            let mut given = Given::default();
            pieces.iter().for_each(|piece| given.add(&piece.text));
            said.clone().for_each(|message| given.add(message));
            pieces.splice(after_passages..after_passages, self.results(given));
        }
        pieces.extend(said.filter_map(|message| evidence::from_user(message)));
        pieces
    }

    /// The evidence of the turn's tool calls. Their arguments may come from what is `given`, or from an earlier result.
    fn results(&self, mut given: Given) -> Vec<Piece> {
        let mut results = Vec::new();
        for call in self.state.rounds.iter().flat_map(|round| &round.calls) {
            if let Some(piece) = self.result_of(call, &given) {
                given.add(&piece.text);
                results.push(piece);
            }
        }
        results
    }

    fn result_of(&self, call: &Call, given: &Given) -> Option<Piece> {
        let CallState::Done { observation: result, failed } = &call.state else { return None };
        let Definition { name: tool, parameters: schema, kind, .. } = self.definition(&call.proposal.name)?;
        let arguments = &serde_json::from_str(&call.proposal.arguments).unwrap_or_default();
        let call = FinishedCall { tool, schema, arguments, result, failed: *failed };
        match kind {
            Kind::DocumentSearch | Kind::WebSearch | Kind::WebFetch => None,
            Kind::Calculator if !failed => evidence::from_calculation(&call, self.question(), given),
            // What the model asked another Agent proves nothing.
            Kind::Agent if !failed => Some(Piece::new(Origin::Tool, tool, result)),
            _ => Some(evidence::from_tool(&call, given)),
        }
    }
}
