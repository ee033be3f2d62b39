//! Turns a draft into the reply, and records it.

use bridle_crds::agent::release::Grounding;
use bridle_protocol::{
    agent::{Answer, AwaitedApproval, Outcome},
    trace::{Step, StepKind},
};
use bridle_store::{Measures, Result};

use super::{
    Next, Turn,
    act::OUTCOME_UNKNOWN,
    state::{Abstention, CallState, Draft},
    step::Stopwatch,
};
use crate::{
    language::{citation, intent},
    model::draft,
};

impl crate::Agent {
    fn checks_drafts(&self) -> bool {
        let has_stage = self.spec.grounding() != Grounding::Disabled || self.spec.evidence().is_some();
        has_stage && self.spec.model_ref.is_some()
    }

    /// Makes a trace fit for the user who asked, who must not find in it what the gate held back.
    pub fn withhold_drafts(&self, steps: &mut [Step]) {
        if self.checks_drafts() || self.spec.release.as_ref().is_some_and(|release| release.calibration_ref.is_some()) {
            steps.iter_mut().for_each(remove_draft);
        }
    }
}

fn remove_draft(step: &mut Step) {
    let holds_draft = step.tokens.is_some() || step.thought.is_some();
    match step.kind {
        // A model that was asked for a verdict may have answered the question instead.
        StepKind::Safety if holds_draft => step.observation = None,
        _ if step.failed => {}
        StepKind::Grounding => step.input = None,
        StepKind::Model | StepKind::Read => (step.thought, step.observation) = (None, None),
        StepKind::Repair | StepKind::Deliberation if holds_draft => (step.thought, step.observation) = (None, None),
        _ => {}
    }
}

impl Turn {
    pub(super) fn seeks_a_fact(&self) -> bool {
        intent::seeks_a_fact(self.question())
    }

    /// Whether a stream must show nothing of a draft before it has passed.
    pub(super) fn withholds_drafts(&self) -> bool {
        self.is_calibrated() || self.agent.checks_drafts()
    }

    /// A step as a stream may show it.
    pub(super) fn as_progress(&self, step: &Step) -> Step {
        let mut step = step.clone();
        if self.withholds_drafts() {
            remove_draft(&mut step);
        }
        step
    }

    /// Takes a draft through the stages of the release gate that come after it.
    async fn pass_gate(&mut self, mut draft: Draft) -> Result<Draft> {
        if let Some(veto) = self.state.gate.veto.take().filter(|_| draft.outcome == Outcome::Answered) {
            return Ok(Abstention::EvidenceRejected.draft(veto));
        }
        let by_model = self.state.gate.ended_by_model;
        let had_only_documents = self.agent.knowledge.is_some() && self.state.rounds.is_empty();
        if by_model && had_only_documents && draft.outcome == Outcome::Answered && draft::admits_ignorance(&draft.text)
        {
            draft = Draft::abstained(draft.text);
        }
        if by_model && self.spec().grounding() != Grounding::Disabled {
            // Boxed, so that other turns don't carry the space for it.
            return Box::pin(self.ground(draft)).await;
        }
        Ok(self.admit(draft).await)
    }

    pub(super) async fn release(&mut self, mut draft: Draft) -> Result<Next> {
        if !draft.is_checked {
            draft = self.pass_gate(draft).await?;
        }
        self.report_calibration();
        let watch = Stopwatch::start();
        if draft.outcome == Outcome::Answered {
            let warnings = std::mem::take(&mut self.state.gate.warnings);
            draft.reason = draft.reason.into_iter().chain(warnings).reduce(|all, next| format!("{all} {next}"));
        }
        if draft.outcome == Outcome::Abstained
            && self.state.rounds.is_empty()
            && intent::dangles(&self.message)
            && self.history().await?.is_empty()
        {
            draft = Draft::unclear("What are you asking about?");
        }
        let state = &self.state;
        let may_cite = self.agent.knowledge.is_some() || !state.passages.is_empty();
        if draft.outcome == Outcome::Answered && !draft.is_checked && may_cite {
            let only_passages = state.rounds.is_empty() || state.passages.len() > state.retrieved;
            (draft.text, draft.citations) =
                citation::cite(&draft.text, self.question(), &state.passages, only_passages);
        }
        self.record(watch.step(StepKind::Release, format!("{}, citations: {}", draft.outcome, draft.citations.len())));
        Ok(Next::End(draft))
    }

    /// Stores the turn as waiting. From here on nothing of it is in memory.
    pub(super) async fn wait(&mut self, approvals: Vec<AwaitedApproval>) -> Result<Answer> {
        let lines = approvals.iter().map(|awaited| {
            let who = if awaited.by_requester { "your" } else { "an approver's" };
            format!("This needs {who} approval: {}", awaited.summary)
        });
        let mut text = lines.collect::<Vec<_>>().join("\n");
        let reason = if approvals.iter().any(|awaited| awaited.by_requester) {
            text += "\nReply \"approve\", or \"reject: \" and your reason.";
            "The turn waits for your decision."
        } else {
            "The turn waits for approvers. Its result will appear in this thread."
        };
        let answer = Answer { approvals, ..self.answer(Draft::new(Outcome::AwaitingApproval, text).because(reason)) };
        (self.state.waiting, self.state.interruptions) = (true, 0);
        self.save(Some(&answer)).await?;
        Ok(answer)
    }

    pub(super) async fn finish(&mut self, mut draft: Draft) -> Result<Answer> {
        let cut_off = self.state.rounds.iter().flat_map(|round| &round.calls).filter_map(|call| match &call.state {
            CallState::Started(started) if !started.idempotent && !self.state.waiting => Some(&started.summary),
            _ => None,
        });
        let doubts = self.state.unknown_outcomes.iter().chain(cut_off);
        let doubts = doubts.map(|summary| format!("{OUTCOME_UNKNOWN} this may or may not have happened: {summary}"));
        // Someone who is told only that the turn failed would ask for its actions again.
        let done = &self.state.took_effect;
        let done = (draft.outcome != Outcome::Answered && !done.is_empty())
            .then(|| format!("These calls had already taken effect: {}.", done.join(", ")));
        draft.reason =
            draft.reason.take().into_iter().chain(done).chain(doubts).reduce(|all, next| format!("{all} {next}"));

        self.state.gate.abstention = (draft.outcome == Outcome::Abstained).then_some(draft.abstention);
        let answer = self.answer(draft);
        if !self.is_real() {
            return Ok(answer);
        }
        let tidy = !self.state.rounds.is_empty() || answer.outcome == Outcome::Failed;
        let abstention = self.state.gate.abstention.map(Abstention::as_str);
        let measures = Measures { is_trial: self.is_trial(), abstention, drift: self.state.gate.drift };
        self.store.finish_turn(self.state.question.as_deref(), &self.steps, &answer, measures, tidy).await?;
        self.give_feedback(answer.outcome);
        Ok(answer)
    }

    fn answer(&self, Draft { outcome, text, citations, confidence, reason, .. }: Draft) -> Answer {
        let (thread_id, trace_id) = (self.thread_id.clone(), self.id.clone());
        Answer { outcome, answer: text, citations, confidence, reason, thread_id, trace_id, approvals: Vec::new() }
    }

    /// Scores the call that wrote the first draft, whatever repair made of it. A turn that failed for another cause
    /// says nothing about the model.
    fn give_feedback(&mut self, outcome: Outcome) {
        let gate = &self.state.gate;
        let counts = gate.ended_by_model && gate.trial.is_none() && (gate.quality.is_some() || !gate.was_unchecked);
        let Some(request_id) = self.state.request_id.take().filter(|_| counts) else { return };
        let (score, is_unsafe) = match (gate.quality, outcome) {
            (Some((quality, is_unsafe)), _) => (quality, Some(is_unsafe)),
            (None, Outcome::Answered) => (1.0, None),
            (None, Outcome::Failed) => (0.0, None),
            (None, _) => (0.5, None),
        };
        let gateway = self.engine.0.gateway.clone();
        tokio::spawn(async move {
            if let Err(error) = gateway.feedback(&request_id, score, is_unsafe).await {
                tracing::debug!(%error, "can't send feedback");
            }
        });
    }
}
