//! The tools' half of the loop: plans a round's calls, and runs in parallel those that need no one's word.

use bridle_guard::Guard;
use bridle_protocol::{
    agent::AwaitedApproval,
    audit::Execution,
    trace::{Step, StepKind},
};
use bridle_store::Result;
use bridle_telemetry::Span;
use bridle_tools::{Action, Observation, PlannedCall};
use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;
use tokio::task::JoinSet;

use super::{
    Next, Stop, Turn, new_id,
    route::passage,
    spans,
    state::{Call, CallState, Phase, Started},
    step::Stopwatch,
};
use crate::language::citation::Passage;

/// Opens a note that an action may or may not have happened.
pub(crate) const OUTCOME_UNKNOWN: &str = "OutcomeUnknown:";

/// What to do about one call now.
pub(super) enum Move {
    Run(Box<PlannedCall>),
    Wait(AwaitedApproval),
    /// It ends without running.
    End(Observation),
}

/// What running a call gives.
pub(super) enum Fruit {
    Observed(Observation),
    Found(Vec<Passage>),
    Delegated(Box<Stop>),
}

impl Turn {
    pub(super) async fn act(&mut self) -> Result<Next> {
        let mut awaited = Vec::new();
        let mut jobs = Vec::new();
        for position in 0..self.state.rounds.last().map_or(0, |round| round.calls.len()) {
            let watch = Stopwatch::start();
            let next = match self.call(position).state.clone() {
                CallState::Proposed => self.consider(position),
                CallState::Asking { occasion } => self.follow_request(position, &occasion).await?,
                CallState::Started(started) => self.take_up(position, &started),
                CallState::Done { .. } => continue,
            };
            match next {
                Move::Run(planned) => {
                    let span = Span::tool(&planned.tool, Some(&self.call(position).proposal.id), &planned.arguments);
                    jobs.push((position, spans::tool_call(span, self.job(position, *planned))));
                }
                Move::Wait(approval) => awaited.push(approval),
                Move::End(observation) => self.complete(position, watch.step(StepKind::Tool, ""), observation),
            }
        }
        // Nothing runs until it is on record as started. A turn that was woken only to wait on stays on record as
        // waiting, so that a restart doesn't count as an interruption.
        if !jobs.is_empty() || !self.effects.is_empty() {
            self.save(None).await?;
        }

        // Tasks, as a callee's turn must keep going while this one waits for the database.
        let mut running = JoinSet::new();
        for (position, job) in jobs {
            let watch = Stopwatch::start();
            let job = std::panic::AssertUnwindSafe(job).catch_unwind();
            running.spawn(async move { (position, job.await, watch.step(StepKind::Tool, "")) });
        }
        while let Some(Ok((position, fruit, step))) = running.join_next().await {
            match fruit.unwrap_or_else(|_| Ok(Fruit::Observed(unknown("the tool crashed"))))? {
                Fruit::Observed(observation) => {
                    let observation = self.screen_result(position, observation).await;
                    self.complete(position, step, observation);
                }
                Fruit::Found(passages) => {
                    let passages = self.screen(passages, super::evidence::piece).await;
                    let observation = self.number(passages);
                    self.complete(position, step, observation);
                }
                Fruit::Delegated(stop) if !stop.answer.approvals.is_empty() => awaited.extend(stop.answer.approvals),
                Fruit::Delegated(stop) => self.take_callee_reply(position, step, *stop),
            }
            if !running.is_empty() {
                self.save(None).await?;
            }
        }
        Ok(if awaited.is_empty() { Next::Enter(Phase::Think) } else { Next::Wait(awaited) })
    }

    pub(super) fn call(&mut self, position: usize) -> &mut Call {
        let round = self.state.rounds.last_mut().expect("a turn acts only after a round has been proposed");
        &mut round.calls[position]
    }

    /// Plans a call against the Agent as it is served now.
    pub(super) fn plan(&mut self, position: usize) -> Result<PlannedCall, String> {
        let proposal = self.call(position).proposal.clone();
        let arguments = match proposal.arguments.trim() {
            "" => Value::Null,
            text => serde_json::from_str(text).map_err(|error| format!("the arguments are not JSON: {error}"))?,
        };
        self.agent.toolbox.plan(&proposal.name, &arguments, &self.state.user).map_err(|error| error.to_string())
    }

    fn consider(&mut self, position: usize) -> Move {
        let planned = match self.plan(position) {
            Ok(planned) => planned,
            Err(fault) => return Move::End(Observation::failed(fault)),
        };
        if self.state.barred.contains(&planned.digest()) {
            return Move::End(Observation::failed("Not run: this call was already made or turned down in this turn."));
        }
        if let Err(fault) = self.check_depth(&planned.action) {
            return Move::End(Observation::failed(fault));
        }
        if let Some(stage) = self.stage().cloned() {
            return self.consider_on(&stage, position, planned);
        }
        match planned.approval.clone() {
            Some(_) if self.is_trial() => Move::End(Observation::failed("Not run: nobody is here to approve it.")),
            Some(rules) => self.request_approval(position, &planned, rules),
            None => self.start(position, planned, None),
        }
    }

    pub(super) fn start(&mut self, position: usize, planned: PlannedCall, occasion: Option<&str>) -> Move {
        self.note_execution(occasion, Execution::Started, None);
        self.call(position).state = CallState::Started(Started {
            digest: planned.digest(),
            summary: planned.summary(),
            idempotent: planned.idempotent,
            occasion: occasion.map(str::to_owned),
            callee_turn: matches!(planned.action, Action::AskAgent { .. }).then(new_id),
        });
        Move::Run(Box::new(planned))
    }

    /// Goes on with a call that was started before a wait or a crash, if doing so can repeat no effect.
    fn take_up(&mut self, position: usize, started: &Started) -> Move {
        match self.plan(position) {
            Ok(planned) if !Guard::NoRepeat.is_on() => Move::Run(Box::new(planned)),
            Ok(planned)
                if planned.digest() == started.digest && (planned.idempotent || started.callee_turn.is_some()) =>
            {
                Move::Run(Box::new(planned))
            }
            _ => Move::End(unknown("the call was interrupted")),
        }
    }

    fn job(&mut self, position: usize, planned: PlannedCall) -> BoxFuture<'static, Result<Fruit>> {
        if let Some(result) = self.stand_in(&planned.tool) {
            return async move { Ok(Fruit::Observed(Observation::ok(result))) }.boxed();
        }
        let (agent, signals) = (self.agent.clone(), self.signals());
        match &planned.action {
            Action::AskAgent { .. } => self.delegate(position, &planned),
            Action::Sandbox(call) => self.use_sandbox(&planned.tool, (**call).clone()),
            Action::SearchDocuments { query, limit } => {
                let (query, limit) = (query.clone(), *limit);
                async move {
                    let Some(knowledge) = &agent.knowledge else { return Ok(Fruit::Found(Vec::new())) };
                    Ok(Fruit::Found(
                        knowledge.search_with(&query, limit, signals).await.into_iter().map(passage).collect(),
                    ))
                }
                .boxed()
            }
            _ => async move { Ok(Fruit::Observed(agent.toolbox.run(&planned).await)) }.boxed(),
        }
    }

    /// Adds passages to the turn's list, and writes them out under their numbers.
    pub(super) fn number(&mut self, passages: Vec<Passage>) -> Observation {
        let mut numbered = Vec::new();
        for found in passages {
            let all = &mut self.state.passages;
            let index = all.iter().position(|known| known.source == found.source && known.text == found.text);
            let index = index.unwrap_or_else(|| {
                all.push(found);
                all.len() - 1
            });
            all[index].shown = true;
            numbered.push(all[index].render(index + 1));
        }
        Observation::ok(if numbered.is_empty() { "No passage matches.".to_owned() } else { numbered.join("\n\n") })
    }

    pub(super) fn complete(&mut self, position: usize, step: Step, observation: Observation) {
        let Observation { mut text, failed, outcome_unknown } = observation;
        if outcome_unknown {
            text = format!("{OUTCOME_UNKNOWN} {text}");
        }
        let call = self.call(position);
        let before = std::mem::replace(&mut call.state, CallState::Done { observation: text.clone(), failed });
        let (tool, arguments) = (call.proposal.name.clone(), &call.proposal.arguments);
        let input = serde_json::from_str(arguments).unwrap_or_else(|_| arguments.as_str().into());
        let has_started = matches!(before, CallState::Started(_));
        if let CallState::Started(started) = before {
            let execution = match (outcome_unknown, failed) {
                (true, _) => Execution::OutcomeUnknown,
                (false, true) => Execution::Failed,
                (false, false) => Execution::Succeeded,
            };
            self.note_execution(started.occasion.as_deref(), execution, failed.then_some(&text));
            if !failed && started.callee_turn.is_none() && (started.occasion.is_some() || !started.idempotent) {
                self.state.took_effect.push(tool.clone());
            }
            if outcome_unknown {
                self.state.barred.push(started.digest);
                self.state.unknown_outcomes.push(started.summary);
            }
        }
        let step = Step { tool: Some(tool), input: Some(input), observation: Some(text), failed, ..step };
        if !has_started {
            spans::describe(&step);
        }
        self.record(step);
    }
}

fn unknown(cause: &str) -> Observation {
    let text = format!("The call may or may not have taken effect, so don't repeat it: {cause}");
    Observation { outcome_unknown: true, ..Observation::failed(text) }
}
