//! A route as its controller would run it.

use bridle_crds::{
    ApprovalState,
    model_route::{
        RolloutSpec,
        command::Command,
        status::{Analysis, CandidateTraffic, RolloutPhase, RolloutStatus},
    },
};
use bridle_protocol::rollout::{Arm, Moments, RouteSamples, Samples};
use jiff::{SignedDuration, Timestamp};

use super::models::{Dice, Model, USUAL};
use crate::{Event, Evidence, Input, Order, Ruling, State, Suites, analyse, awaited_approval, decide, plan};

pub const EXAMPLE: &str = "
steps:
  - shadow: {percent: 100, minSamples: 50}
  - canary: {weight: 10, minSamples: 100}
  - approval: {}
  - canary: {weight: 50, minSamples: 200}
tolerate: {errorRateIncrease: 0.02, qualityDrop: 0.03, latencyRatio: 1.25, costRatio: 1.25}
";

pub fn spec(yaml: &str) -> RolloutSpec {
    serde_saphyr::from_str(yaml).unwrap()
}

pub struct World {
    pub spec: RolloutSpec,
    pub rules: &'static str,
    pub wanted: &'static str,
    pub has_served: bool,
    pub state: State,
    pub events: Vec<Event>,
    pub evidence: Evidence,
    pub gateway: RouteSamples,
    pub suites: Option<Suites>,
    pub dice: Dice,
    now: Timestamp,
}

impl World {
    /// The route serves `old`, and its spec has just been changed to `new`.
    pub fn new(spec: RolloutSpec, seed: u64) -> Self {
        let now = Timestamp::from_second(1_800_000_000).unwrap();
        let mut world = Self {
            spec,
            rules: "first",
            wanted: "new",
            has_served: true,
            state: State::new("old".to_owned(), now),
            events: Vec::new(),
            evidence: Evidence::default(),
            gateway: RouteSamples::default(),
            suites: None,
            dice: Dice(seed),
            now,
        };
        world.tick();
        world
    }

    pub fn decide(&mut self, orders: &[Order], ruling: Option<&Ruling>) -> Vec<Option<String>> {
        self.evidence.absorb("pod", "process", self.gateway.clone());
        let observed = self.evidence.observe(self.state.oldest_trial(), self.state.trial);
        let Self { spec, rules, wanted, has_served, now, .. } = &*self;
        let input = Input {
            spec,
            rules,
            wanted,
            model: wanted,
            has_served: *has_served,
            orders,
            ruling,
            suites: self.suites.as_ref(),
            observed: &observed,
            now: *now,
        };
        let outcome = decide(self.state.clone(), input);
        self.state = outcome.state;
        // As in the operator, the figures of a rollback come from the samples that decided it.
        let fallen = self.state.rollout.as_mut().filter(|rollout| rollout.phase == RolloutPhase::RolledBack);
        if let Some(rollout) = fallen.filter(|rollout| rollout.analysis.is_none()) {
            rollout.analysis = analyse(&self.spec, rollout, &observed);
        }
        self.events.extend(outcome.events);
        outcome.refusals
    }

    pub fn tick(&mut self) {
        self.decide(&[], None);
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
        self.tick();
    }

    pub fn edit(&mut self, wanted: &'static str) {
        self.wanted = wanted;
        self.tick();
    }

    /// Returns the refusal.
    pub fn order(&mut self, command: Command) -> Option<String> {
        self.decide(&[Order { command, actor: Some("ada".to_owned()) }], None).remove(0)
    }

    /// The ruling on the request that is pending now.
    pub fn ruling(&self, state: ApprovalState) -> Option<Ruling> {
        let rollout = self.state.rollout.as_ref()?;
        let (step, _) = awaited_approval(&self.spec, rollout)?;
        Some(Ruling {
            attempt: rollout.attempt,
            step,
            state,
            deciders: Some("grace".to_owned()),
            summary: String::new(),
        })
    }

    pub fn rule(&mut self, state: ApprovalState) {
        let ruling = self.ruling(state).unwrap();
        self.decide(&[], Some(&ruling));
    }

    /// Splits requests as the plan says, and returns how many the candidate got.
    pub fn route(&mut self, namespace: &str, requests: u64, serve: impl Fn(Arm, u64, &mut Dice, &mut Samples)) -> u64 {
        let (trial, traffic) = (self.state.trial, self.traffic());
        if traffic.as_ref().is_some_and(|traffic| !traffic.includes(namespace)) {
            return 0;
        }
        let is_shadow = traffic.as_ref().is_some_and(|traffic| traffic.shadow.is_some());
        let share = traffic.map_or(0, |traffic| requests * u64::from(traffic.percent) / 100);
        let rest = if is_shadow { requests } else { requests - share };
        serve(Arm::Stable, rest, &mut self.dice, self.gateway.arm(trial, namespace, Arm::Stable));
        let candidate = self.gateway.arm(trial, namespace, Arm::Candidate);
        serve(Arm::Candidate, share, &mut self.dice, candidate);
        if is_shadow {
            (candidate.quality, candidate.safety_reports, candidate.safety_violations) = (Moments::default(), 0, 0);
        }
        share
    }

    pub fn send_to(&mut self, namespace: &str, requests: u64, stable: Model, candidate: Model) {
        self.route(namespace, requests, |arm, requests, dice, into| {
            if arm == Arm::Stable { stable } else { candidate }.serve(requests, dice, into);
        });
        self.tick();
    }

    pub fn send(&mut self, requests: u64, candidate: Model) {
        self.send_to("shop", requests, USUAL, candidate);
    }

    /// Sends requests for as long as the rollout measures.
    pub fn run(&mut self, candidate: Model) {
        for _ in 0..200 {
            if self.phase() == RolloutPhase::Progressing {
                self.send(500, candidate);
            }
        }
    }

    pub fn traffic(&self) -> Option<CandidateTraffic> {
        plan(&self.state, &self.spec, "").candidate
    }

    pub fn analysis(&mut self) -> Analysis {
        let observed = self.evidence.observe(self.state.oldest_trial(), self.state.trial);
        analyse(&self.spec, self.rollout(), &observed).unwrap()
    }

    pub fn rollout(&self) -> &RolloutStatus {
        self.state.rollout.as_ref().unwrap()
    }

    pub fn phase(&self) -> RolloutPhase {
        self.rollout().phase
    }

    pub fn standing(&self) -> (RolloutPhase, &str, &str) {
        (self.phase(), &self.rollout().reason, &self.state.stable)
    }

    pub fn count(&self, action: &str) -> usize {
        self.events.iter().filter(|event| event.action == action).count()
    }
}
