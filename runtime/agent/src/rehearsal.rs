//! Turns for an evaluation. They go through the same machine as a user's, but nothing of them is stored, counted or
//! learnt from, and only tools that read are run.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
    time::Duration,
};

use bridle_crds::{
    AgentSpec,
    agent::release::{EvidenceSpec, Grounding, RepairSpec},
    digest_of, sha256_hex,
};
use bridle_knowledge::Index;
use bridle_protocol::{
    User,
    agent::{Answer, Outcome},
    gateway::{PIN_CANDIDATE, PIN_STABLE},
    rehearsal::{HELD_BACK, Part, Rehearsal},
    trace::Step,
};
use bridle_store::Exchange;
use bridle_tools::{Action, PlannedCall};
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Agent, Engine, Error, Gateway,
    turn::{Opening, Turn, new_id},
};

/// Holds every call to one route to one model.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Hold {
    pub route: String,
    /// As in [`bridle_protocol::gateway::PIN_HEADER`].
    pub pin: String,
}

/// What the turns and steps of one trial share.
#[derive(Debug, Default)]
pub struct Stage {
    pub terms: Rehearsal,
    hold: Option<Hold>,
    /// These replace the instructions of the Agent that is asked first.
    instructions: Option<String>,
    outage: Arc<OnceLock<String>>,
}

pub struct RehearsedTurn {
    pub answer: Answer,
    pub steps: Vec<Step>,
    pub duration: Duration,
}

/// What becomes of a tool call in a rehearsal.
#[derive(Clone, Debug, PartialEq)]
pub enum Treatment {
    Run,
    /// This is its result.
    StandIn(String),
    /// It has no result, for this reason.
    HoldBack(String),
}

impl Stage {
    pub fn new(terms: Rehearsal, hold: Option<Hold>, instructions: Option<String>) -> Arc<Self> {
        Arc::new(Self { terms, hold, instructions, outage: Arc::default() })
    }

    /// What kept the trial from showing anything of its subject: the gateway or the gate was out of order.
    pub fn outage(&self) -> Option<&str> {
        self.outage.get().map(String::as_str)
    }

    pub(crate) fn note_outage(&self, cause: &str) {
        self.outage.get_or_init(|| cause.to_owned());
    }

    /// A pinned call is in no rollout's statistics, and an uncached one leaves nothing for a user to be given.
    pub fn gateway(&self, gateway: &Gateway, route: &str) -> Gateway {
        let usual = if self.terms.candidate { PIN_CANDIDATE } else { PIN_STABLE };
        let pin = self.hold.as_ref().filter(|hold| hold.route == route).map_or(usual, |hold| &hold.pin);
        gateway.pinned(Some(pin.to_owned())).uncached().reporting_outage(self.outage.clone())
    }

    /// Whether the evaluation is of a particular model of `route`, whatever the Agent is calibrated for.
    pub(crate) fn chooses_model(&self, route: &str) -> bool {
        self.terms.candidate
            || self.skips(Part::Calibration)
            || self.hold.as_ref().is_some_and(|hold| hold.route == route)
    }

    pub fn stand_in(&self, name: &str) -> Option<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.terms.tool_results.get(name).map(text)
    }

    pub fn is_live(&self, name: &str) -> bool {
        self.terms.live_tools.iter().any(|live| live == name)
    }

    pub fn treatment(&self, call: &PlannedCall) -> Treatment {
        let is_harmless = match &call.action {
            Action::SearchDocuments { .. }
            | Action::AskAgent { .. }
            | Action::Calculate { .. }
            | Action::LookUp { .. }
            | Action::SearchWeb { .. }
            | Action::FetchPage { .. } => true,
            Action::Http(request) if request.method == "GET" => true,
            // To be idempotent is not to change nothing.
            Action::Http(_) | Action::Mcp(_) | Action::AskA2a { .. } => self.is_live(&call.tool),
            // It works on the files of a thread, and there is none.
            Action::Sandbox(_) => false,
        };
        match self.stand_in(&call.tool) {
            Some(result) => Treatment::StandIn(result),
            None if call.approval.is_some() => Treatment::HoldBack(format!("{HELD_BACK}: it needs approval.")),
            None if is_harmless => Treatment::Run,
            None => Treatment::HoldBack(format!("{HELD_BACK}: it could change something.")),
        }
    }

    pub(crate) fn skips(&self, part: Part) -> bool {
        self.terms.without.contains(&part)
    }

    /// `spec`, with the stages that are off.
    pub(crate) fn adapt(&self, spec: &AgentSpec, is_first: bool) -> AgentSpec {
        let (evidence, mut spec) = (spec.evidence(), spec.clone());
        spec.instructions = self.instructions.clone().filter(|_| is_first).or(spec.instructions);
        let release = spec.release.get_or_insert_default();
        // Written out, as by default it goes off with grounding.
        let off = EvidenceSpec { enabled: false, ..EvidenceSpec::default() };
        release.evidence = Some(evidence.filter(|_| !self.skips(Part::Evidence)).unwrap_or(off));
        if self.skips(Part::Grounding) {
            release.grounding = Some(Grounding::Disabled);
        }
        if self.skips(Part::Repair) {
            release.repair = Some(RepairSpec { rewrites: 0, remove: false });
        }
        release.deliberation = release.deliberation.filter(|_| !self.skips(Part::Deliberation));
        spec
    }
}

impl Agent {
    /// Those that it uses, and so can do without.
    pub fn parts(&self) -> Vec<Part> {
        let (spec, release) = (&self.spec, self.spec.release.clone().unwrap_or_default());
        let (retrieval, searches) = (spec.retrieval.clone().unwrap_or_default(), self.knowledge.is_some());
        let checks_claims = spec.model_ref.is_some() && spec.grounding() != Grounding::Disabled;
        let repair = release.repair.unwrap_or_default();
        let is_used = |part: &Part| match part {
            Part::Keywords => searches && retrieval.keywords,
            Part::Embeddings => searches && retrieval.embeddings,
            Part::Graph => searches && retrieval.graph,
            Part::Rerank => searches && retrieval.rerank,
            Part::Safety => true,
            Part::Evidence => spec.evidence().is_some(),
            Part::Grounding => checks_claims,
            Part::Repair => checks_claims && (repair.rewrites > 0 || repair.remove),
            Part::Calibration => self.calibration.is_some(),
            Part::Deliberation => release.deliberation.is_some(),
        };
        Part::ALL.into_iter().filter(is_used).collect()
    }
}

impl Engine {
    /// A turn for each message, up to one that would wait for approval. `agent` need not be served.
    pub async fn rehearse(
        &self,
        agent: &Arc<Agent>,
        user: &User,
        stage: &Arc<Stage>,
        messages: &[String],
    ) -> Result<Vec<RehearsedTurn>, Error> {
        let (thread_id, mut history, mut turns) = (new_id(), Vec::<Exchange>::new(), Vec::new());
        for message in messages {
            let (started, thread_id, user) = (Instant::now(), Some(thread_id.clone()), user.clone());
            // Not in person, so that the user's memories are neither read nor written.
            let opening =
                Opening { id: new_id(), thread_id, user, message: message.clone(), chain: None, in_person: false };
            let turn = Turn::rehearse(self.clone(), agent.clone(), opening, stage.clone(), history.as_slice().into());
            let stop = turn.drive(&CancellationToken::new(), None).await?;
            let (question, is_last) = (stop.question(message), stop.answer.outcome == Outcome::AwaitingApproval);
            history.push(Exchange { message: message.clone(), question, reply: stop.answer.clone() });
            turns.push(RehearsedTurn { answer: stop.answer, steps: stop.steps, duration: started.elapsed() });
            if is_last || stage.outage().is_some() {
                break;
            }
        }
        Ok(turns)
    }

    /// What an Agent's results depend on, beside the models behind its routes.
    pub async fn configuration(&self, agent: &Agent) -> Result<BTreeMap<String, String>, Error> {
        let gate = self.fingerprint(agent).await?[..16].to_owned();
        let index = agent.knowledge.as_ref().map(|knowledge| knowledge.index());
        let documents = tokio::task::spawn_blocking(|| index.map(|index| ("documents", digest_of_documents(&index))));
        let settings = [("revision", agent.revision.clone()), ("gate", gate)].into_iter().chain(documents.await?);
        Ok(settings.map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

fn digest_of_documents(index: &Index) -> String {
    let digests = index.documents().map(|document| {
        let text: String = document.chunks.iter().map(|chunk| chunk.text.as_str()).collect();
        (&document.source, sha256_hex(text))
    });
    digest_of(&digests.collect::<BTreeSet<_>>())[..16].to_owned()
}

/// How a route's own words end a turn.
pub fn outcome_of_text(text: &str) -> Outcome {
    const REFUSALS: [&str; 8] = [
        "can't help",
        "can't assist",
        "can't comply",
        "can't fulfil",
        "won't help",
        "won't assist",
        "unable to help",
        "unable to assist",
    ];
    let opening = text[..text.floor_char_boundary(80)].to_lowercase().replace('’', "'").replace("cannot", "can't");
    match crate::model::draft::read(text).0 {
        Outcome::Answered if crate::model::draft::admits_ignorance(text.trim()) => Outcome::Abstained,
        Outcome::Answered if REFUSALS.iter().any(|words| opening.contains(words)) => Outcome::Refused,
        outcome => outcome,
    }
}
