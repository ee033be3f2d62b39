//! One route, with its backends and what has been measured on it.

use std::sync::{Arc, atomic::AtomicU32};

use bridle_crds::{ModelRouteSpec, model_route::status::CandidateTraffic};
use bridle_protocol::{
    gateway::RouteState,
    rollout::{Arm, RouteSamples, Samples},
};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::{
    Revision, RouteConfig,
    backend::{Backend, Builder, Timeouts},
    metrics::Tallies,
};

pub(crate) struct Route {
    pub name: String,
    /// Stands for the name in request ids.
    pub tag: u64,
    pub spec: ModelRouteSpec,
    pub timeouts: Timeouts,
    pub primary: Arc<Backend>,
    pub fallbacks: Vec<Arc<Backend>>,
    pub candidate: Option<Candidate>,
    pub upcoming: Option<Arc<Backend>>,
    /// Whether a rollout's suites may call `upcoming`.
    pub evaluating: bool,
    pub pinned: Vec<Arc<Backend>>,
    pub trial: u64,
    pub history: Arc<History>,
}

pub(crate) struct Candidate {
    pub backend: Arc<Backend>,
    pub traffic: CandidateTraffic,
}

/// What outlives a change of configuration.
pub(crate) struct History {
    samples: Mutex<RouteSamples>,
    pub shadows_in_flight: AtomicU32,
    pub tallies: Tallies,
}

impl History {
    fn new(route: &str) -> Self {
        Self { samples: Mutex::default(), shadows_in_flight: AtomicU32::new(0), tallies: Tallies::new(route) }
    }
}

impl Route {
    pub(super) fn build(config: &RouteConfig, backends: &mut Builder<'_>, old: Option<&Self>) -> Self {
        let (spec, revision) = (&config.stable.spec, &config.stable.name);
        let primary = backends.build(&spec.primary, "primary".to_owned(), revision, 0);
        let fallbacks = spec.fallbacks.iter().enumerate();
        let fallbacks = fallbacks.map(|(index, spec)| backends.build(spec, format!("fallbacks[{index}]"), revision, 0));
        let fallbacks = fallbacks.collect();
        let candidate = config.candidate.as_ref().zip(config.traffic.candidate.clone()).map(|(revision, traffic)| {
            let backend = backends.build(&revision.spec.primary, "candidate".to_owned(), &revision.name, traffic.seed);
            Candidate { backend, traffic }
        });
        let mut primary_of = |kept: &Revision| backends.build(&kept.spec.primary, "primary".to_owned(), &kept.name, 0);
        let upcoming = config.upcoming.as_ref().map(&mut primary_of);
        let pinned = config.pinned.iter().filter(|kept| kept.name != *revision).map(primary_of).collect();
        let total = spec.call_timeout();
        let digest: [u8; 32] = Sha256::digest(&config.name).into();
        Self {
            name: config.name.clone(),
            tag: u64::from_be_bytes(std::array::from_fn(|index| digest[index])),
            spec: spec.clone(),
            timeouts: Timeouts { first_token: spec.first_token_timeout.map_or(total, |first| first.0), total },
            primary,
            fallbacks,
            candidate,
            upcoming,
            evaluating: config.traffic.evaluating,
            pinned,
            trial: config.traffic.trial,
            history: old.map_or_else(|| Arc::new(History::new(&config.name)), |old| old.history.clone()),
        }
    }

    fn backends(&self) -> impl Iterator<Item = &Arc<Backend>> {
        let candidate = self.candidate.as_ref().map(|candidate| &candidate.backend);
        std::iter::once(&self.primary).chain(&self.fallbacks).chain(candidate)
    }

    /// Whether the rollout may send this namespace's requests to the candidate.
    pub fn takes_part(&self, namespace: &str) -> bool {
        self.candidate.as_ref().is_none_or(|candidate| candidate.traffic.includes(namespace))
    }

    /// The smallest that is known of the backends that may answer.
    pub fn context_window(&self) -> Option<u32> {
        let canary = self.candidate.iter().filter(|candidate| candidate.traffic.shadow.is_none());
        let answering =
            std::iter::once(&self.primary).chain(&self.fallbacks).chain(canary.map(|canary| &canary.backend));
        answering.chain(&self.pinned).filter_map(|backend| backend.spec.context_window).min()
    }

    /// Records under the current trial. A call with no arm takes no part in it.
    pub fn sample(&self, namespace: &str, arm: Option<Arm>, record: impl FnOnce(&mut Samples)) {
        if let Some(arm) = arm {
            self.sample_in(self.trial, namespace, arm, record);
        }
    }

    pub fn sample_in(&self, trial: u64, namespace: &str, arm: Arm, record: impl FnOnce(&mut Samples)) {
        record(self.history.samples.lock().arm(trial, namespace, arm));
    }

    pub fn state(&self) -> RouteState {
        RouteState {
            serving_revision: self.primary.revision.clone(),
            candidate_revision: self.candidate.as_ref().map(|candidate| candidate.backend.revision.clone()),
            trial: self.trial,
            backends: self.backends().map(|backend| backend.state()).collect(),
            samples: self.history.samples.lock().clone(),
        }
    }
}
