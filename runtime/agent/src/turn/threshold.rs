//! The gate's fourth stage: which models a calibrated Agent may call, and how sure its answer must be.

use std::sync::Arc;

use bridle_calibration::{Artifact, Entry, Fault};
use bridle_crds::agent::release::VERIFIER_UNAVAILABLE;
use bridle_protocol::{
    agent::Outcome,
    gate::{Offer, RouteModel},
    gateway::{PIN_CANDIDATE, PIN_STABLE},
    rehearsal::Part,
    trace::StepKind,
};
use bridle_store::{Result, Store, turn_lease};

use super::{
    Opening, Turn,
    state::{Abstention, Draft, Role},
    step::Stopwatch,
};
use crate::{Agent, Engine, Gateway, language::citation, model::Reply};

const NOT_SURE: &str = "I found a possible answer, but I am not sure enough of it to give it.";

impl Turn {
    /// A calibration is of one revision, so no canary takes this turn.
    pub async fn begin_trial(engine: Engine, agent: Arc<Agent>, opening: Opening, candidate: bool) -> Result<Self> {
        let lease = engine.0.store.unrecorded_lease(&turn_lease(&opening.id));
        let mut turn = Self { store: Store::clone(&lease), ..Self::open(engine, agent, opening) };
        turn.state.gate.trial = Some(if candidate { PIN_CANDIDATE } else { PIN_STABLE }.to_owned());
        Self::put_on_record(turn, true).await
    }

    pub(super) fn is_trial(&self) -> bool {
        self.state.gate.trial.is_some()
    }

    pub(super) fn is_calibrated(&self) -> bool {
        self.is_trial() || self.agent.calibration.is_some()
    }

    /// The entries for the models that have been called so far.
    fn entries<'a>(&self, artifact: &'a Artifact) -> impl Iterator<Item = &'a Entry> {
        let fits = |(identity, used): (Option<&str>, &Vec<RouteModel>)| {
            used.is_empty() || used.iter().any(|model| Some(model.identity.as_str()) == identity)
        };
        artifact
            .entries
            .iter()
            .filter(move |entry| entry.identities().into_iter().zip(&self.state.gate.called).all(fits))
    }

    /// The gateway, held to the models that the calibration was made for.
    pub(super) fn gateway_for(&self, role: Role) -> Gateway {
        let calibrated = self.agent.calibration.as_ref().and_then(|it| it.in_force()).and_then(|artifact| {
            let models: Vec<_> =
                self.entries(&artifact).filter_map(|entry| entry.identities()[role as usize]).collect();
            (!models.is_empty()).then(|| models.join(","))
        });
        let route = [self.agent.route(), self.agent.spec.judge()][role as usize];
        if let Some((stage, staged)) = self.stage().zip(self.staged_gateway(route)) {
            // The Agent may have stayed on an earlier model than the stable one, and a rehearsal must meet the same.
            let stays = calibrated.is_some() && !stage.chooses_model(route.unwrap_or_default());
            return if stays { staged.pinned(calibrated) } else { staged };
        }
        let gateway = self.engine.0.gateway.pinned(self.state.gate.trial.clone().or(calibrated));
        // Any cached answer may be that of a similar question, which no case measures.
        if self.is_calibrated() { gateway.uncached() } else { gateway }
    }

    pub(super) fn note_model(&mut self, role: Role, route: &str, reply: &Reply) {
        let [identity, revision, model] =
            [&reply.identity, &reply.revision, &reply.model].map(|it| it.clone().unwrap_or_default());
        if self.is_calibrated() && self.state.gate.called[role as usize].iter().all(|known| known.identity != identity)
        {
            self.state.gate.called[role as usize].push(RouteModel {
                route: route.to_owned(),
                revision,
                model,
                identity,
            });
        }
    }

    pub(super) fn uncalibrated(&mut self, fault: &Fault) -> Draft {
        if self.is_real() {
            self.agent.report_calibration(Err(fault));
        }
        self.state.gate.was_unchecked = true;
        self.record(Stopwatch::start().failed_step(StepKind::Calibration, format!("the calibration {fault}")));
        let state = match fault {
            Fault::Missing | Fault::Empty => "is missing",
            Fault::Altered(_) | Fault::NotSigned => "can't be trusted",
            _ => "is out of date",
        };
        Abstention::Uncalibrated
            .draft(format!("I can't answer now: the calibration that keeps my error rate low {state}."))
    }

    /// The least confidence of an answer, or else the abstention of an Agent whose calibration is not in force.
    pub(super) async fn threshold(&mut self) -> Result<Option<f64>, Draft> {
        if self.is_trial() {
            // Nothing reaches it, so that the turn shows all that it could offer.
            return Ok(Some(f64::INFINITY));
        } else if self.skips(Part::Calibration) {
            return Ok(None);
        }
        let artifact = match self.engine.calibration(&self.agent).await {
            Ok(None) => return Ok(None),
            Ok(Some(Ok(artifact))) => artifact,
            Ok(Some(Err(fault))) => return Err(self.uncalibrated(&fault)),
            Err(error) => return Err(self.unchecked(StepKind::Calibration, &error.to_string())),
        };
        match self.entries(&artifact).map(|entry| entry.bound.threshold).reduce(f64::max) {
            Some(threshold) => Ok(Some(threshold)),
            None => Err(self.uncalibrated(&Fault::OtherModel(self.agent.route().unwrap_or_default().to_owned()))),
        }
    }

    /// Holds an answer that has passed the other stages against the threshold.
    pub(super) async fn admit(&mut self, draft: Draft) -> Draft {
        if draft.outcome != Outcome::Answered {
            return draft;
        }
        let watch = Stopwatch::start();
        let threshold = match self.threshold().await {
            Ok(Some(threshold)) => threshold,
            Ok(None) => return draft,
            Err(abstention) => return abstention,
        };
        // An answer that claims nothing, or that nothing has scored, is released at any threshold.
        let confidence = draft.confidence.unwrap_or(1.0);
        let answer = citation::cite(&draft.text, "", &[], false).0;
        self.state.gate.offers.push(Offer { answer, confidence });
        let decision = match threshold {
            _ if self.is_trial() => "offered to a calibration".to_owned(),
            _ if confidence >= threshold => format!("reaches the threshold of {threshold}"),
            _ => format!("is below the threshold of {threshold}"),
        };
        self.record(watch.step(StepKind::Calibration, format!("confidence {confidence} {decision}")));
        if confidence >= threshold {
            draft
        } else {
            Draft { confidence: draft.confidence, ..Abstention::LowConfidence.draft(NOT_SURE) }
        }
    }

    /// Tells the Agent's conditions how a live question went.
    pub(super) fn report_calibration(&mut self) {
        let artifact = self.agent.calibration.as_ref().and_then(|calibration| calibration.in_force());
        let Some(artifact) = artifact.filter(|_| self.is_real() && !self.is_trial() && !self.state.gate.was_unchecked)
        else {
            return;
        };
        if self.agent.route().is_none() {
            // The reader tests no draft, so nothing else ends this condition.
            self.agent.live.clear(VERIFIER_UNAVAILABLE);
        }
        if self.agent.route().is_none() || !self.state.gate.called[Role::Chat as usize].is_empty() {
            self.agent.report_calibration(Ok(()));
        }
        let entry = self.entries(&artifact).next().filter(|_| self.seeks_a_fact());
        let confidence = self.state.gate.offers.first().map(|offer| offer.confidence);
        self.state.gate.drift = entry.and_then(|entry| self.agent.watch_drift(confidence, &entry.profile));
    }
}
