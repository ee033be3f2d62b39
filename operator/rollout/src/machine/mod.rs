//! The state machine: follow the spec, obey commands, guard against harm, and then walk the steps.

mod commands;
mod steps;

use bridle_crds::{
    ApprovalState,
    model_route::{
        RolloutSpec,
        command::Command,
        status::{MAX_MESSAGE, MAX_STEP_MESSAGE, RolloutPhase, RolloutStatus},
    },
    shorten,
};
use jiff::Timestamp;

use crate::{Observed, Suites};

/// All that a rollout remembers. Models are named by a digest of what decides their answers.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub stable: String,
    /// What served before `stable`, while that can be brought back.
    pub previous: Option<String>,
    pub trial: u64,
    pub rollout: Option<RolloutStatus>,
}

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub spec: &'a RolloutSpec,
    /// A digest of `spec`.
    pub rules: &'a str,
    /// The model that the spec asks for.
    pub wanted: &'a str,
    /// Its name, for people.
    pub model: &'a str,
    /// Whether the stable model has ever answered. One that hasn't is replaced without a rollout.
    pub has_served: bool,
    pub orders: &'a [Order],
    pub ruling: Option<&'a Ruling>,
    pub suites: Option<&'a Suites>,
    pub observed: &'a Observed,
    pub now: Timestamp,
}

/// A command that has not been handled yet.
#[derive(Clone, Debug)]
pub struct Order {
    pub command: Command,
    pub actor: Option<String>,
}

/// What became of the request for approval at one step of one attempt.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub attempt: u64,
    pub step: usize,
    pub state: ApprovalState,
    pub deciders: Option<String>,
    /// Who decided what, and why.
    pub summary: String,
}

/// Something to tell people, and to put in the audit log.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub action: &'static str,
    pub message: String,
    pub is_warning: bool,
    pub actor: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub state: State,
    pub events: Vec<Event>,
    /// For each order, why it changed nothing.
    pub refusals: Vec<Option<String>>,
}

pub fn decide(state: State, input: Input<'_>) -> Outcome {
    let mut machine = Machine { state, input, events: Vec::new() };
    machine.follow_spec();
    let refusals = input.orders.iter().map(|order| machine.obey(order).err()).collect();
    machine.guard();
    machine.walk();
    machine.bake();
    Outcome { state: machine.state, events: machine.events, refusals }
}

impl State {
    pub fn new(stable: String, now: Timestamp) -> Self {
        let mut state = Self { stable, previous: None, trial: 0, rollout: None };
        state.next_trial(now);
        state
    }

    /// Remembers, after the status was lost, that the wanted model had been rolled back.
    pub fn recall_rollback(self, input: Input<'_>) -> Self {
        let mut machine = Machine { state: self, input, events: Vec::new() };
        machine.open_attempt();
        machine.finish(RolloutPhase::RolledBack, "Restored", "it was rolled back before the route was restored");
        machine.state
    }

    /// The oldest trial whose samples still matter.
    pub fn oldest_trial(&self) -> u64 {
        self.walking().map_or(self.trial, |rollout| rollout.baseline_trial)
    }

    fn walking(&self) -> Option<&RolloutStatus> {
        self.rollout.as_ref().filter(|rollout| rollout.phase.is_walking())
    }

    fn phase(&self) -> Option<RolloutPhase> {
        self.rollout.as_ref().map(|rollout| rollout.phase)
    }

    /// Trials are numbered by the clock, so that a route that lost its status repeats none that a gateway still holds.
    fn next_trial(&mut self, now: Timestamp) -> u64 {
        self.trial = (self.trial + 1).max(now.as_millisecond().unsigned_abs());
        self.trial
    }
}

struct Machine<'a> {
    state: State,
    input: Input<'a>,
    events: Vec<Event>,
}

impl Machine<'_> {
    fn follow_spec(&mut self) {
        let Input { wanted, now, .. } = self.input;
        let phase = self.state.phase();
        if wanted == self.state.stable {
            if phase.is_some_and(|phase| phase.is_walking() || phase == RolloutPhase::RolledBack) {
                self.cancel();
            }
        } else if !self.input.has_served {
            self.state = State { stable: wanted.to_owned(), previous: None, rollout: None, trial: self.state.trial };
            self.state.next_trial(now);
        } else if phase == Some(RolloutPhase::Baking) && self.state.previous.as_deref() == Some(wanted) {
            self.restore_previous();
            self.cancel();
        } else if !self.state.rollout.as_ref().is_some_and(|rollout| self.is_about_spec(rollout)) {
            self.start();
        }
    }

    fn is_about_spec(&self, rollout: &RolloutStatus) -> bool {
        rollout.candidate == self.input.wanted
            && (rollout.phase == RolloutPhase::RolledBack
                || rollout.phase.is_walking() && rollout.rules == self.input.rules)
    }

    fn start(&mut self) {
        let again = match self.state.phase() {
            Some(phase) if phase.is_walking() => "the spec changed, so starting over: ",
            Some(RolloutPhase::Baking) => "the spec changed, so the bake ends early: ",
            _ => "",
        };
        self.open_attempt();
        let (model, steps) = (self.input.model, self.input.spec.steps.len());
        self.tell("RolloutStarted", format!("{again}rolling out {model} in {steps} steps"));
    }

    fn open_attempt(&mut self) {
        let baseline_trial = self.state.oldest_trial();
        self.state.rollout = Some(RolloutStatus {
            phase: RolloutPhase::Progressing,
            reason: "Started".to_owned(),
            message: String::new(),
            model: self.input.model.to_owned(),
            candidate: self.input.wanted.to_owned(),
            rules: self.input.rules.to_owned(),
            attempt: self.state.next_trial(self.input.now),
            baseline_trial,
            started_at: self.input.now,
            finished_at: None,
            forced: false,
            steps: Vec::new(),
            held_back: None,
            analysis: None,
            evaluation: None,
        });
    }

    fn cancel(&mut self) {
        let message = "the spec names the stable model again";
        self.finish(RolloutPhase::Cancelled, "Reverted", message);
        self.tell("RolloutCancelled", message.to_owned());
    }

    fn roll_back(&mut self, reason: &str, message: &str) {
        self.finish(RolloutPhase::RolledBack, reason, message);
        self.warn("RolledBack", format!("{} was rolled back ({reason}): {message}", self.input.model));
    }

    fn restore_previous(&mut self) {
        if let Some(previous) = self.state.previous.take() {
            self.state.stable = previous;
        }
    }

    /// Ends the candidate's share of the traffic.
    fn finish(&mut self, phase: RolloutPhase, reason: &str, message: &str) {
        self.end_step(message);
        self.show(phase, reason, message);
        self.state.next_trial(self.input.now);
        if let Some(rollout) = &mut self.state.rollout {
            rollout.finished_at = Some(self.input.now);
        }
    }

    fn end_step(&mut self, result: &str) {
        if let Some(step) = self.state.rollout.as_mut().and_then(|rollout| rollout.steps.last_mut()) {
            step.result.get_or_insert_with(|| shorten(result, MAX_STEP_MESSAGE));
        }
    }

    fn show(&mut self, phase: RolloutPhase, reason: &str, message: &str) {
        if let Some(rollout) = &mut self.state.rollout {
            rollout.phase = phase;
            reason.clone_into(&mut rollout.reason);
            rollout.message = shorten(message, MAX_MESSAGE);
        }
    }

    fn tell(&mut self, action: &'static str, message: String) {
        self.events.push(Event { action, message, is_warning: false, actor: None });
    }

    fn warn(&mut self, action: &'static str, message: String) {
        self.events.push(Event { action, message, is_warning: true, actor: None });
    }
}
