//! Weighs a step's samples, over all namespaces and in each: is there harm, and is there enough to go on?

use std::{borrow::Cow, cmp::Reverse, collections::BTreeSet};

use bridle_crds::model_route::{
    RolloutSpec,
    rollout::RolloutStep,
    status::{Analysis, MAX_NAMESPACE_RESULTS, NamespaceResult, RolloutPhase, RolloutStatus, Signal, SignalVerdict},
};
use bridle_protocol::rollout::{Arms, OTHER_NAMESPACES, TrialSamples};

use crate::{
    Observed,
    burn::burn,
    confidence::Level,
    objectives,
    signals::{Comparison, SIGNALS, has_samples, is_reported, rounded},
    traffic,
};

/// The chance that the sequential tests of one attempt, all together, fail a candidate that is within tolerance.
pub const ATTEMPT_RISK: f64 = 0.05;
/// The same for each window of recent requests. There is no end to these, so it is far smaller.
pub const RECENT_RISK: f64 = 1e-4;
pub const SUSPICION_RISK: f64 = 0.1;
/// A namespace is a user of the route if it calls during the attempt, and has made this many calls in all.
const MIN_TENANT_REQUESTS: u64 = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Harm {
        reason: &'static str,
        message: String,
    },
    /// One namespace among several reports harm. That is not for it to decide.
    Objection {
        namespace: String,
        message: String,
    },
}

/// The samples of one step that sent requests to the candidate.
pub struct Case<'a> {
    spec: &'a RolloutSpec,
    rollout: &'a RolloutStatus,
    observed: &'a Observed,
    step: &'a RolloutStep,
    trial: u64,
    samples: Cow<'a, TrialSamples>,
    /// Over all namespaces but the one that is held back.
    total: Arms,
    risk: f64,
    is_recent: bool,
}

impl<'a> Case<'a> {
    /// One for each such step so far, the latest first. Earlier steps stay open because feedback comes late.
    pub fn all(
        spec: &'a RolloutSpec,
        rollout: &'a RolloutStatus,
        observed: &'a Observed,
    ) -> impl Iterator<Item = Self> {
        let risk = ATTEMPT_RISK / spec.steps.iter().filter(|step| step.measures()).count().max(1) as f64;
        traffic::trials(spec, rollout).rev().map(move |(step, trial)| {
            let samples = observed.trials.0.get(&trial).map(Cow::Borrowed).unwrap_or_default();
            Self::new(spec, rollout, observed, (step, trial), samples, risk)
        })
    }

    /// The same step, judged by its latest requests only.
    pub fn recent(&self) -> Option<Self> {
        let samples = Cow::Borrowed(self.observed.recent(self.trial)?);
        let case = Self::new(self.spec, self.rollout, self.observed, (self.step, self.trial), samples, RECENT_RISK);
        Some(Self { is_recent: true, ..case })
    }

    fn new(
        spec: &'a RolloutSpec,
        rollout: &'a RolloutStatus,
        observed: &'a Observed,
        (step, trial): (&'a RolloutStep, u64),
        mut samples: Cow<'a, TrialSamples>,
        risk: f64,
    ) -> Self {
        if traffic::takes_all(step) {
            // The stable model gets no requests in this step, so its earlier ones stand in.
            for (name, arms) in &mut samples.to_mut().0 {
                let earlier = observed.trials.0.range(rollout.baseline_trial.min(trial)..trial);
                earlier.filter_map(|(_, samples)| samples.0.get(name)).for_each(|old| arms.stable.merge(&old.stable));
            }
        }
        let total = total_without(&samples, &[rollout.held_back.as_deref()]);
        Self { spec, rollout, observed, step, trial, samples, total, risk, is_recent: false }
    }

    pub fn candidate_requests(&self) -> u64 {
        self.total.candidate.requests
    }

    /// The namespaces to judge apart from the total. A sole namespace is the total.
    fn namespaces(&self) -> impl Iterator<Item = (&str, &Arms)> {
        let namespaces = self.samples.0.iter().map(|(name, arms)| (name.as_str(), arms));
        namespaces.filter(|(name, _)| self.samples.0.len() > 1 && Some(*name) != self.rollout.held_back.as_deref())
    }

    /// The total gets half of the risk, and the namespaces share the rest.
    fn harm_level(&self, namespace: Option<&str>) -> Level {
        let shares = match (self.samples.0.len(), namespace) {
            (0 | 1, _) => 1,
            (_, None) => 2,
            (namespaces, Some(_)) => 2 * namespaces,
        };
        Level::Always(self.risk / (shares * SIGNALS.len()) as f64)
    }

    fn suspicion_level(&self) -> Level {
        Level::Once(SUSPICION_RISK / self.samples.0.len().max(1) as f64)
    }

    fn compare<'b>(&self, signal: Signal, arms: &'b Arms) -> Comparison<'b> {
        Comparison::new(signal, arms, &self.spec.tolerate)
    }

    /// Nobody sees a shadow reply, so nobody can report on it.
    fn applies(&self, signal: Signal) -> bool {
        !is_reported(signal) || self.step.shadow.is_none()
    }

    fn measured<'b>(&'b self, arms: &'b Arms) -> impl Iterator<Item = Comparison<'b>> {
        let measured = SIGNALS.into_iter().filter(|signal| self.applies(*signal) && has_samples(*signal, arms));
        measured.map(|signal| self.compare(signal, arms))
    }

    /// Whether promotion needs the signal. If this step's namespaces reported it in an earlier step, it is only late.
    fn is_expected(&self, signal: Signal) -> bool {
        let reported_before = || {
            let mut earlier = self.attempt_samples().filter(|(name, _)| self.samples.0.contains_key(*name));
            is_reported(signal) && earlier.any(|(_, arms)| has_samples(signal, arms))
        };
        self.applies(signal) && (has_samples(signal, &self.total) || reported_before())
    }

    fn attempt_samples(&self) -> impl Iterator<Item = (&String, &Arms)> {
        self.observed.trials.0.range(self.rollout.attempt..).flat_map(|(_, samples)| &samples.0)
    }

    /// A wave of one namespace has no others to go on with, and the route's owner chose it as the judge.
    fn has_several_tenants(&self) -> bool {
        if self.step.canary.as_ref().is_some_and(|canary| canary.namespaces.len() == 1) {
            return false;
        }
        let requests = |name: &String| -> u64 {
            let arms = self.observed.trials.0.values().filter_map(|samples| samples.0.get(name));
            arms.map(|arms| arms.stable.requests + arms.candidate.requests).sum()
        };
        let active: BTreeSet<_> = self.attempt_samples().map(|(name, _)| name).collect();
        active.into_iter().filter(|name| requests(name) >= MIN_TENANT_REQUESTS).count() > 1
    }

    pub fn finding(&self) -> Option<Finding> {
        let groups =
            std::iter::once((None, &self.total)).chain(self.namespaces().map(|(name, arms)| (Some(name), arms)));
        let mut objections = Vec::new();
        for (namespace, arms) in groups {
            let place =
                |message: &str| namespace.map_or(String::new(), |name| format!("in namespace {name}, ")) + message;
            if let Some((reason, message)) = burn(arms, &self.spec.tolerate, self.samples.0.len()) {
                return Some(Finding::Harm { reason, message: place(&message) });
            }
            let level = self.harm_level(namespace);
            for comparison in self.measured(arms).filter(|comparison| comparison.is_beyond(level)) {
                let (reason, message) = (reason(comparison.signal), place(&comparison.describe(level)));
                if !is_reported(comparison.signal) || namespace.is_none() && self.is_common(comparison.signal) {
                    return Some(Finding::Harm { reason, message });
                }
                let sole = self.samples.0.keys().next().filter(|_| self.samples.0.len() == 1);
                objections.extend(namespace.or(sole.map(String::as_str)).map(|name| (name, reason, message)));
            }
        }
        self.missed_objective().or_else(|| self.weigh(objections))
    }

    /// Whether harm that shows in the total still shows without any one namespace's feedback.
    fn is_common(&self, signal: Signal) -> bool {
        let shows_without = |name: &String| {
            let rest = total_without(&self.samples, &[Some(name), self.rollout.held_back.as_deref()]);
            self.compare(signal, &rest).is_beyond(self.harm_level(None))
        };
        !self.has_several_tenants() || self.samples.0.keys().all(shows_without)
    }

    fn weigh(&self, objections: Vec<(&str, &'static str, String)>) -> Option<Finding> {
        let (namespace, reason, message) = objections.first().cloned()?;
        let second = objections.iter().map(|(name, ..)| *name).find(|name| *name != namespace);
        Some(match self.rollout.held_back.as_deref().or(second) {
            Some(other) => Finding::Harm { reason, message: format!("{message}; namespace {other} reports harm too") },
            None if namespace == OTHER_NAMESPACES => Finding::Harm { reason, message },
            None => Finding::Objection { namespace: namespace.to_owned(), message },
        })
    }

    fn missed_objective(&self) -> Option<Finding> {
        let level = if self.is_recent { objectives::PROVEN_LATELY } else { objectives::PROVEN };
        let message = objectives::missed(self.spec.objectives.as_ref()?, &self.total.candidate, level)?;
        Some(Finding::Harm { reason: "ObjectiveMissed", message })
    }

    /// What keeps the step from passing. Any step must look good, and with `proof` it must be shown to be.
    pub fn obstacle(&self, proof: bool) -> Option<String> {
        let needed = traffic::min_samples(self.step);
        if self.candidate_requests() < needed {
            return Some(format!("the candidate has had {} of {needed} requests", self.candidate_requests()));
        }
        if let Some(comparison) = self.measured(&self.total).find(Comparison::looks_beyond) {
            return Some(format!("{:?} looks beyond tolerance, which may be chance", comparison.signal));
        }
        for (name, arms) in self.namespaces() {
            if let Some(suspect) = self.measured(arms).find(|comparison| comparison.is_beyond(self.suspicion_level())) {
                return Some(format!("in namespace {name}, {:?} looks beyond tolerance", suspect.signal));
            }
        }
        let objectives = self.spec.objectives.as_ref();
        if let Some(missed) =
            objectives.and_then(|o| objectives::missed(o, &self.total.candidate, objectives::APPARENT))
        {
            return Some(missed);
        }
        let is_open =
            |signal: &Signal| proof && self.is_expected(*signal) && !self.compare(*signal, &self.total).is_within();
        let open: Vec<_> = SIGNALS.into_iter().filter(is_open).map(|signal| format!("{signal:?}")).collect();
        let stable = match self.total.stable.requests {
            earlier if traffic::takes_all(self.step) => {
                format!("; at weight 100 the stable model has only its {earlier} earlier requests")
            }
            _ => String::new(),
        };
        (!open.is_empty())
            .then(|| format!("too few samples to show that these are within tolerance: {}{stable}", open.join(", ")))
    }

    fn analysis(&self) -> Analysis {
        let signals = SIGNALS.map(|signal| match self.compare(signal, &self.total) {
            comparison if self.is_expected(signal) => comparison.result(self.harm_level(None), self.suspicion_level()),
            comparison => comparison.unmeasured(),
        });
        let result = |(name, arms): (&String, &Arms)| {
            let (harm, suspicion) = (self.harm_level(Some(name)), self.suspicion_level());
            let signals = self.measured(arms).map(|comparison| comparison.result(harm, suspicion)).collect();
            NamespaceResult { name: name.clone(), candidate_requests: arms.candidate.requests, signals }
        };
        let mut namespaces: Vec<_> = self.samples.0.iter().map(result).collect();
        namespaces.sort_by_key(|result| {
            let worst = result.signals.iter().map(|signal| signal.verdict).max();
            Reverse((worst.max(Some(SignalVerdict::Inconclusive)), result.candidate_requests))
        });
        namespaces.truncate(MAX_NAMESPACE_RESULTS);
        Analysis {
            stable_requests: self.total.stable.requests,
            candidate_requests: self.candidate_requests(),
            agreement: self.total.candidate.agreement.mean().map(rounded),
            signals: signals.into(),
            namespaces,
        }
    }
}

/// The figures and intervals that rolled the candidate back, or else those of the latest step that sent it requests.
pub fn analyse(spec: &RolloutSpec, rollout: &RolloutStatus, observed: &Observed) -> Option<Analysis> {
    let cases = || Case::all(spec, rollout, observed);
    let suspects = cases().filter(|_| rollout.phase == RolloutPhase::RolledBack).flat_map(|case| {
        let recent = case.recent();
        std::iter::once(case).chain(recent)
    });
    let mut deciding = suspects.filter(|case| matches!(case.finding(), Some(Finding::Harm { .. })));
    deciding.next().or_else(|| cases().next()).map(|case| case.analysis())
}

fn total_without(samples: &TrialSamples, left_out: &[Option<&str>]) -> Arms {
    let mut total = Arms::default();
    samples.0.iter().filter(|(name, _)| !left_out.contains(&Some(name))).for_each(|(_, arms)| total.merge(arms));
    total
}

fn reason(signal: Signal) -> &'static str {
    match signal {
        Signal::Errors => "ErrorRateIncreased",
        Signal::Latency => "LatencyIncreased",
        Signal::Cost => "CostIncreased",
        Signal::Safety => "SafetyViolationsIncreased",
        Signal::Quality => "QualityDropped",
    }
}
