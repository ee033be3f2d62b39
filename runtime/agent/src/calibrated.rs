//! An Agent's calibration: whether it is in force, what its conditions say, and the trials that make a new one.

use std::sync::Arc;

use bridle_calibration::{Artifact, Drift, Fault, Profile, PublicKey, Window};
use bridle_crds::{
    AgentSpec, Files, Inputs,
    agent::release::{CALIBRATED, CALIBRATION_FIELD, CalibratedRoute, DRIFTED, ReleaseSpec},
    digest_of,
};
use bridle_guard::Guard;
use bridle_models_client::ModelsError;
use bridle_protocol::{
    User,
    agent::Outcome,
    gate::{CalibrationState, Trial, TrialRequest},
    models::Model,
};
use bridle_verify::Verifier;
use parking_lot::Mutex;

use crate::{
    Agent, Engine, Error,
    turn::{Opening, Turn, new_id},
};

type Standing = Result<Arc<Artifact>, Fault>;

pub struct Calibration {
    config_map: String,
    files: Option<Arc<Files>>,
    key: Option<PublicKey>,
    /// The fingerprint at the last look, and what the ConfigMap amounted to with it.
    loaded: Mutex<Option<(String, Standing)>>,
    window: Mutex<Window>,
}

impl Calibration {
    /// `None` if the spec names none. The error is about `calibrationKey`.
    pub fn of(spec: &AgentSpec, inputs: &Inputs) -> Result<Option<Box<Self>>, bridle_calibration::KeyError> {
        let Some(ReleaseSpec { calibration_ref: Some(reference), calibration_key, .. }) = &spec.release else {
            return Ok(None);
        };
        Ok(Some(Box::new(Self {
            config_map: reference.name.clone(),
            files: inputs.config_maps.get(&reference.name).cloned(),
            key: calibration_key.as_deref().map(PublicKey::from_pem).transpose()?,
            loaded: Mutex::default(),
            window: Mutex::default(),
        })))
    }

    pub(crate) fn in_force(&self) -> Option<Arc<Artifact>> {
        self.loaded.lock().as_ref()?.1.clone().ok()
    }

    fn describe(&self, fault: &Fault) -> String {
        format!("{CALIBRATION_FIELD}: ConfigMap {} {fault}", self.config_map)
    }
}

impl Agent {
    fn max_error_rate(&self) -> Option<f64> {
        self.spec.release.as_ref()?.max_error_rate
    }

    pub(crate) fn report_calibration(&self, standing: Result<(), &Fault>) {
        let Some(calibration) = &self.calibration else { return };
        match standing {
            Ok(()) => {
                self.live.set(CALIBRATED, true, "InForce", format!("ConfigMap {} is in force.", calibration.config_map))
            }
            Err(fault) => {
                let cause = calibration.describe(fault);
                let message = format!("{cause}. The Agent abstains until the output of `bridle calibrate` is applied.");
                self.live.set(CALIBRATED, false, fault.reason(), message);
            }
        }
    }

    /// Returns the distance from the calibration's cases, and that at which drift begins.
    pub(crate) fn watch_drift(&self, confidence: Option<f64>, reference: &Profile) -> Option<(f64, f64)> {
        let mut window = self.calibration.as_ref().filter(|_| Guard::DriftWatch.is_on())?.window.lock();
        match window.observe(confidence, reference) {
            Some(Drift::Began { distance, questions }) => {
                let message = format!(
                    "Confidence on the last {questions} questions is {distance:.2} away from that on the calibration's \
                     cases, so its error rate may not hold. Calibrate again on recent questions."
                );
                self.live.set(DRIFTED, true, "ConfidenceShifted", message);
            }
            Some(Drift::Ended) => self.live.clear(DRIFTED),
            None => {}
        }
        window.measure(reference)
    }
}

fn routes_of(artifact: &Artifact) -> Vec<CalibratedRoute> {
    let mut routes = Vec::<CalibratedRoute>::new();
    for model in artifact.entries.iter().flat_map(|entry| entry.models.chat.iter().chain(&entry.models.judge)) {
        match routes.iter_mut().find(|known| known.route == model.route) {
            Some(known) if known.models.contains(&model.identity) => {}
            Some(known) => known.models.push(model.identity.clone()),
            None => routes.push(CalibratedRoute { route: model.route.clone(), models: vec![model.identity.clone()] }),
        }
    }
    routes
}

impl Engine {
    /// Everything that decides an answer's confidence, but for the chat models and the documents.
    pub(crate) async fn fingerprint(&self, agent: &Agent) -> Result<String, ModelsError> {
        let spec = &agent.spec;
        let (client, is_reader) = (self.0.reader.models(), spec.model_ref.is_none());
        let retrieval = (!spec.knowledge.is_empty()).then(|| spec.retrieval.clone().unwrap_or_default());
        let embeds = retrieval.as_ref().is_some_and(|it| it.embeds_locally());
        let reranks = retrieval.as_ref().is_some_and(|it| it.rerank);
        let mut models = Vec::new();
        for (model, is_used) in [
            (Model::Reader, is_reader),
            (Model::Rereader, is_reader),
            (Model::Examiner, is_reader),
            (Model::Reranker, reranks),
            (Model::Embedder, embeds),
        ] {
            models.push(if is_used { client.ready(model).await? } else { String::new() });
        }
        models.extend(agent.routed_embedder());
        if spec.needs_local_verifier() {
            client.ready(Model::Verifier).await?;
            models.extend(Verifier::new(client.clone()).fingerprint().await.ok());
        }
        let release = spec.release.clone().unwrap_or_default();
        let checks = (spec.grounding(), spec.evidence(), release.min_support, release.high_risk.unwrap_or_default());
        let remedies = (release.repair.unwrap_or_default(), release.deliberation);
        let drafting =
            (&spec.instructions, &spec.description, &spec.tools, spec.max_steps, spec.max_tokens, spec.tool_protocol);
        let routes = (&spec.model_ref, release.judge_ref);
        Ok(digest_of(&(bridle_gate::RULES_VERSION, models, retrieval, checks, remedies, drafting, routes)))
    }

    /// The calibration that the spec names, as it stands now. The local models can change under a served Agent.
    pub(crate) async fn calibration(&self, agent: &Agent) -> Result<Option<Standing>, ModelsError> {
        let Some(calibration) = &agent.calibration else { return Ok(None) };
        let fingerprint = if calibration.files.is_some() { self.fingerprint(agent).await? } else { String::new() };
        let mut loaded = calibration.loaded.lock();
        if let Some((_, standing)) = loaded.as_ref().filter(|(known, _)| *known == fingerprint) {
            return Ok(Some(standing.clone()));
        }
        let (files, key) = (calibration.files.as_deref(), calibration.key.as_ref());
        let standing = Artifact::load(files, &fingerprint, agent.max_error_rate(), key).map(|mut artifact| {
            artifact.entries.retain(|entry| agent.max_error_rate().is_none_or(|asked| entry.max_error_rate <= asked));
            Arc::new(artifact)
        });
        agent.report_calibration(standing.as_ref().map(drop));
        agent.live.change(|live| live.calibrated_for = standing.as_deref().map(routes_of).unwrap_or_default());
        Ok(Some(loaded.insert((fingerprint, standing)).1.clone()))
    }

    /// Sets the Agent's `Calibrated` condition before its first turn.
    pub async fn load_calibration(&self, agent: &Agent) -> Result<(), ModelsError> {
        let Some(Ok(artifact)) = self.calibration(agent).await? else { return Ok(()) };
        for CalibratedRoute { route, models } in routes_of(&artifact) {
            let served = self.0.gateway.identities(&route).await;
            if served.is_ok_and(|served| !served.iter().any(|model| models.contains(model))) {
                agent.report_calibration(Err(&Fault::OtherModel(route)));
            }
        }
        Ok(())
    }

    pub async fn calibration_state(&self, agent: &Agent) -> Result<CalibrationState, Error> {
        let release = agent.spec.release.clone().unwrap_or_default();
        let standing = self.calibration(agent).await?;
        let fault = standing.clone().and_then(Result::err).zip(agent.calibration.as_ref());
        let mut has_candidate = false;
        for route in [agent.route(), agent.spec.judge()].into_iter().flatten().collect::<Vec<_>>() {
            has_candidate |= self.0.gateway.has_candidate(route).await.unwrap_or_default();
        }
        Ok(CalibrationState {
            fingerprint: self.fingerprint(agent).await?,
            max_error_rate: release.max_error_rate,
            config_map: release.calibration_ref.map(|reference| reference.name),
            public_key: release.calibration_key,
            current: standing.and_then(Result::ok).and_then(|artifact| serde_json::to_value(&*artifact).ok()),
            problem: fault.map(|(fault, calibration)| calibration.describe(&fault)),
            has_candidate,
        })
    }

    /// Takes a turn with no threshold, and tells what the Agent would release at any.
    pub async fn trial(&self, agent: Arc<Agent>, user: User, request: TrialRequest) -> Result<Trial, Error> {
        let fingerprint = self.fingerprint(&agent).await?;
        let slot = self.0.slots.take(&user.name).ok_or(Error::Busy)?;
        self.0.meter.admit(&agent, &user).await?;
        let (engine, id) = (self.clone(), new_id());
        let task = self.0.tasks.spawn(async move {
            let (_slot, ticket) = (slot, engine.0.seats.ticket(&id));
            let driving = ticket.seat.driver.lock().await;
            let opening = Opening {
                id: id.clone(),
                thread_id: None,
                user,
                message: request.question,
                chain: None,
                in_person: false,
            };
            let turn = Turn::begin_trial(engine.clone(), agent, opening, request.candidate).await?;
            let stop = turn.drive(&ticket.seat.cancel, None).await?;
            drop(driving);
            if stop.answer.outcome == Outcome::AwaitingApproval {
                engine.cancel_turn(id.clone()).await?;
            }
            let is_failure = stop.answer.outcome == Outcome::Failed && !stop.gate.ended_by_model;
            let failure = stop.answer.reason.filter(|_| is_failure || stop.gate.was_unchecked);
            Ok(Trial { models: stop.gate.models(), offers: stop.gate.offers, failure, fingerprint, trace_id: id })
        });
        task.await?
    }
}
