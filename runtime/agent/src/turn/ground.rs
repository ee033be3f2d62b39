//! The gate's second and third stages, for a chat model's draft: tests its claims, and repairs it.

use async_trait::async_trait;
use bridle_calibration::Fault;
use bridle_crds::agent::release::{Grounding, VERIFIER_UNAVAILABLE};
use bridle_gate::{Checker, Report, Scorer, Support, judge, repair};
use bridle_guard::Guard;
use bridle_protocol::{
    agent::Outcome,
    gate::Origin,
    trace::{Step, StepKind},
};
use bridle_store::Result;
use bridle_verify::Verifier;
use parking_lot::Mutex;

use super::{
    Turn,
    state::{Abstention, Draft, Role},
    step::Stopwatch,
    think::{BRIEF_REPLY_TOKENS, with_usage},
};
use crate::{
    Agent, Gateway, ModelError,
    model::{ChatRequest, Reply, prompt},
};

const LEFT_OUT: &str = "I left out what my sources don't support.";
const NOTHING_FOUND: &str = "I found nothing about that in the documents.";

/// Tests the drafts of one turn.
pub(super) struct Bench<'a> {
    checker: Checker<'a>,
    judge: Option<&'a Judge<'a>>,
}

struct Judge<'a> {
    agent: &'a Agent,
    route: &'a str,
    gateway: Gateway,
    thread_id: String,
    is_trial: bool,
    /// Its calls, until the turn records them.
    calls: Mutex<Vec<(Step, Result<Reply, ModelError>)>>,
}

#[async_trait]
impl Scorer for Judge<'_> {
    async fn score(&self, claim: &str, evidence: &[&str]) -> Result<Support, String> {
        let watch = Stopwatch::start();
        let messages =
            [prompt::message("system", judge::RULES), prompt::message("user", &judge::question(claim, evidence))];
        let request =
            ChatRequest { model: self.route, messages: &messages, tools: &[], max_tokens: BRIEF_REPLY_TOKENS };
        // A model that is still on trial must not judge.
        let caller = self.agent.caller(&self.thread_id, !self.is_trial);
        let reply = self.gateway.chat(caller, &request, None).await.map(|reply| with_usage(reply, &request));
        let support =
            reply.as_ref().map_err(ToString::to_string).and_then(|reply| judge::read(&reply.text, claim, evidence));
        let step = match &reply {
            Ok(reply) => watch.model_step(StepKind::Grounding, "the judge scored a claim", reply),
            Err(error) => watch.failed_step(StepKind::Grounding, error),
        };
        self.calls.lock().push((step, reply));
        support
    }
}

/// A draft that has passed, or the abstention that takes its place.
pub(super) fn released(report: &Report) -> Draft {
    if !report.is_grounded() {
        return Abstention::Unsupported.draft(report.objection());
    }
    let (text, citations) = report.cited();
    Draft { citations, confidence: report.confidence(), is_checked: true, ..Draft::new(Outcome::Answered, text) }
}

impl Turn {
    /// Takes the model's draft through the stages that are on.
    pub(super) async fn ground(&mut self, draft: Draft) -> Result<Draft> {
        let (agent, history) = (self.agent.clone(), self.history().await?);
        let (pieces, question) = (self.gather(&history), self.question().to_owned());
        let verifier = Verifier::new(self.engine.0.reader.models().clone());
        let judge = agent.spec.judge().map(|route| Judge {
            agent: &agent,
            route,
            gateway: self.gateway_for(Role::Judge).uncached(),
            thread_id: self.thread_id.clone(),
            is_trial: self.is_trial(),
            calls: Mutex::default(),
        });
        let scorer = judge.as_ref().map_or(&verifier as &dyn Scorer, |judge| judge);
        let mut bench = Bench { checker: Checker::new(scorer, &agent.spec, &pieces, &question), judge: judge.as_ref() };
        let is_required = self.spec().grounding() == Grounding::Required;
        if draft.outcome != Outcome::Answered {
            return Ok(if is_required { without_claims(draft, &bench.checker) } else { draft });
        }

        let first = match self.test(&mut bench, &draft.text).await {
            Ok(first) => first,
            Err(abstention) if is_required && Guard::FailClosed.is_on() => return Ok(abstention),
            Err(_) => {
                return Ok(self
                    .admit(Draft { confidence: Some(0.0), ..draft.because("This answer could not be checked.") })
                    .await);
            }
        };
        if first.unknown_language.is_none() {
            self.state.gate.quality = Some((first.quality(), first.is_unsafe()));
        }
        if !is_required && !first.is_grounded() {
            self.state.gate.warnings.push(format!("Only {} by my sources.", first.summary()));
            return Ok(self.admit(Draft { confidence: first.confidence(), ..draft }).await);
        }
        let has_sources = pieces.iter().any(|piece| !matches!(piece.origin, Origin::Owner | Origin::User));
        let is_recoverable = first.unknown_language.is_none() && bridle_gate::is_recoverable(&question, &pieces);
        let report = match self.repair(&mut bench, first, &draft.text, is_recoverable).await? {
            Ok(report) => report,
            Err(abstention) => return Ok(abstention),
        };
        let outcome = match released(&report) {
            _ if !report.is_grounded() && !has_sources && agent.knowledge.is_some() => Draft::abstained(NOTHING_FOUND),
            answer if report.is_grounded() => self.admit(Draft { reason: draft.reason, ..answer }).await,
            abstention => abstention,
        };
        if is_recoverable && self.may_try_again(&outcome) {
            self.state.gate.warnings.retain(|warning| warning != LEFT_OUT);
            return Ok(self.deliberate(&mut bench, report).await?.unwrap_or(outcome));
        }
        Ok(outcome)
    }

    /// Whether the draft was only too weak, as opposed to the gate being out of order.
    pub(super) fn may_try_again(&self, draft: &Draft) -> bool {
        draft.outcome == Outcome::Abstained && !self.state.gate.was_unchecked
    }

    /// The error is the abstention of a turn whose draft can't be tested.
    pub(super) async fn test(&mut self, bench: &mut Bench<'_>, text: &str) -> Result<Report, Draft> {
        let watch = Stopwatch::start();
        let report = bench.checker.check(text).await;
        if let Some(route) = self.record_judge(bench) {
            return Err(self.uncalibrated(&Fault::OtherModel(route)));
        }
        let report = report.map_err(|cause| self.unchecked(StepKind::Grounding, &cause))?;
        if report.claims() > 0 && self.is_real() {
            self.agent.live.clear(VERIFIER_UNAVAILABLE);
            self.agent.live.note_language(report.unknown_language.map(|language| {
                format!(
                    "A draft was in {language}, which the local entailment model doesn't know, so only sentences that \
                     it copies from the evidence pass. Set spec.release.judgeRef."
                )
            }));
        }
        let input = serde_json::to_value(report.records()).ok();
        self.record(Step { input, ..watch.step(StepKind::Grounding, report.summary()) });
        Ok(report)
    }

    /// Returns the judge's route if that serves no model that the Agent is calibrated for.
    pub(super) fn record_judge(&mut self, bench: &Bench<'_>) -> Option<String> {
        let judge = bench.judge?;
        let mut is_stale = false;
        for (step, reply) in std::mem::take(&mut *judge.calls.lock()) {
            self.record(step);
            match reply {
                Ok(reply) => self.note_model(Role::Judge, judge.route, &reply),
                Err(error) => is_stale |= matches!(error, ModelError::PinNotServed(_)),
            }
        }
        is_stale.then(|| judge.route.to_owned())
    }

    pub(super) fn unchecked(&mut self, kind: StepKind, cause: &str) -> Draft {
        self.state.gate.was_unchecked = true;
        if let Some(stage) = self.stage() {
            stage.note_outage(&format!("a draft could not be checked: {cause}"));
            return Abstention::GateUnavailable.draft(cause);
        }
        self.agent.live.set(
            VERIFIER_UNAVAILABLE,
            true,
            "CheckFailed",
            format!("A draft could not be checked: {cause}"),
        );
        self.record(Stopwatch::start().failed_step(kind, cause));
        Abstention::GateUnavailable
            .draft("I can't check my answer against my sources just now, so I won't give it. Please try again later.")
    }

    /// The report of the best that rewriting and removal make of a draft.
    async fn repair(
        &mut self,
        bench: &mut Bench<'_>,
        first: Report,
        text: &str,
        may_rewrite: bool,
    ) -> Result<Result<Report, Draft>> {
        let spec = self.spec().release.as_ref().and_then(|release| release.repair).unwrap_or_default();
        let (mut reports, mut text) = (vec![first], text.to_owned());
        for _ in 0..if may_rewrite { spec.rewrites } else { 0 } {
            let Some(report) = reports.last().filter(|report| !report.is_grounded()) else { break };
            let follow_up = [prompt::message("assistant", &text), prompt::message("user", &repair::request(report))];
            let Some(rewritten) = self.draft_again(StepKind::Repair, &follow_up, usize::MAX).await? else { break };
            match self.test(bench, &rewritten).await {
                // A rewrite that has dropped every claim has given up.
                Ok(report) if report.claims() == 0 => break,
                Ok(report) => reports.push(report),
                Err(abstention) => return Ok(Err(abstention)),
            }
            text = rewritten;
        }
        let last = reports.swap_remove(reports.len() - 1);
        if last.is_grounded() || !spec.remove {
            return Ok(Ok(last));
        }
        let watch = Stopwatch::start();
        let rest =
            std::iter::once(&last).chain(reports.iter().rev()).find_map(|it| repair::remove(it, self.question()));
        let decision = rest
            .as_ref()
            .map_or("without its unsupported claims the draft is no answer", |_| "removed the unsupported claims");
        self.record(watch.step(StepKind::Repair, decision));
        let Some(rest) = rest else { return Ok(Ok(last)) };
        self.state.gate.warnings.push(LEFT_OUT.into());
        Ok(self.test(bench, &rest).await)
    }
}

/// A model's question, or its reason to abstain, reaches the user untested. So it may claim nothing.
fn without_claims(draft: Draft, checker: &Checker<'_>) -> Draft {
    let harmless = |text: &str, fallback: &str| {
        Some(checker.without_claims(text)).filter(|rest| !rest.is_empty()).unwrap_or_else(|| fallback.to_owned())
    };
    match (draft.outcome, &draft.reason) {
        (Outcome::NeedsClarification, _) => {
            Draft { text: harmless(&draft.text, "Could you say more about what you need?"), ..draft }
        }
        (Outcome::Abstained, Some(why)) => Draft::abstained(harmless(why, "I found no answer to that in my sources.")),
        _ => draft,
    }
}
