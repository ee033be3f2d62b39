//! What one evaluation runs. It is stored, so that another process can go on with it.

use std::{collections::BTreeMap, sync::Arc};

use bridle_agent::{Agent, Hold};
use bridle_crds::{AgentSpec, Files, Inputs, digest_of, sha256_hex};
use bridle_eval::Suite;
use bridle_protocol::User;
use serde::{Deserialize, Serialize};

use super::Trigger;

/// Whom a gate's rehearsals are for.
const GATE_USER: &str = "bridle:evaluation";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub trigger: Trigger,
    pub examinee: Examinee,
    pub hold: Option<Hold>,
    pub user: User,
    /// Whether `user` could edit every Agent when they asked.
    #[serde(default)]
    pub edits_callees: bool,
    pub source: Source,
    pub min_score: Option<f64>,
    pub trials: Option<u32>,
    pub instructions: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Examinee {
    Agent { id: String, name: String, revision: String },
    Route(String),
}

impl Examinee {
    pub fn of(agent: &Agent) -> Self {
        Self::Agent { id: agent.id.clone(), name: agent.name.clone(), revision: agent.revision.clone() }
    }

    /// What its evaluations are stored under.
    pub fn owner(&self) -> String {
        match self {
            Self::Agent { id, .. } => id.clone(),
            Self::Route(name) => format!("route/{name}"),
        }
    }
}

/// A suite's files, as text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Source {
    files: BTreeMap<String, String>,
    key: Option<String>,
}

impl Source {
    /// The error says what is wrong with the suite.
    pub fn read(files: &Files, key: Option<&str>) -> Result<Self, String> {
        Suite::of_files(files, key).map_err(|error| error.to_string())?;
        // A file that is no text is one that the suite doesn't read. It stays, as their number can choose the key.
        let text = |bytes: &[u8]| bridle_text::decode(bytes).unwrap_or_default();
        let files = files.iter().map(|(name, bytes)| (name.clone(), text(bytes))).collect();
        Ok(Self { files, key: key.map(str::to_owned) })
    }

    pub fn in_config_map(name: &str, files: &Files, key: Option<&str>) -> Result<Self, String> {
        Self::read(files, key).map_err(|fault| format!("ConfigMap {name}: {fault}"))
    }
}

impl Plan {
    pub fn for_gate(trigger: Trigger, examinee: Examinee, source: Source, min_score: Option<f64>) -> Self {
        let user = User::new(GATE_USER, Vec::new());
        Self {
            trigger,
            examinee,
            hold: None,
            user,
            edits_callees: false,
            source,
            min_score,
            trials: None,
            instructions: None,
        }
    }

    pub fn suite(&self) -> Result<Suite, String> {
        let files = self.source.files.iter().map(|(name, text)| (name.clone(), text.clone().into_bytes())).collect();
        let mut suite = Suite::of_files(&files, self.source.key.as_deref()).map_err(|error| error.to_string())?;
        suite.min_score = self.min_score.or(suite.min_score).or(Some(1.0));
        suite.trials = self.trials.unwrap_or(suite.trials);
        if let Examinee::Route(_) = self.examinee {
            suite.instructions = self.instructions.clone().or(suite.instructions);
        }
        suite.check().map(|()| suite)
    }
}

/// The suite that a revision names, as it was when the revision was prepared.
#[derive(Debug)]
pub(crate) struct OwnSuite {
    files: Option<Arc<Files>>,
    /// Of every ConfigMap that the revision reads, so that mending any of them brings a new verdict.
    pub digest: String,
}

impl OwnSuite {
    pub fn of(spec: &AgentSpec, inputs: &Inputs) -> Option<Arc<Self>> {
        let files = inputs.config_maps.get(&spec.evaluation.as_ref()?.suite_ref.name).cloned();
        let digests: Vec<_> = inputs.config_maps.iter().map(|(name, files)| (name, digest_of_files(files))).collect();
        Some(Arc::new(Self { files, digest: digest_of(&digests) }))
    }
}

pub(crate) fn digest_of_files(files: &Files) -> String {
    digest_of(&files.iter().map(|(name, bytes)| (name, sha256_hex(bytes))).collect::<Vec<_>>())
}

impl crate::PreparedAgent {
    /// Its own suite, and the score that its spec asks for.
    pub(crate) fn own_suite(&self) -> Result<(Source, Option<f64>), String> {
        let Some((spec, suite)) = self.agent.spec.evaluation.as_ref().zip(self.suite.as_ref()) else {
            return Err(format!("revision {} names no suite", self.agent.revision));
        };
        let name = &spec.suite_ref.name;
        let files = suite.files.as_ref().ok_or_else(|| format!("ConfigMap {name} was not found"))?;
        Ok((Source::in_config_map(name, files, spec.suite_ref.key.as_deref())?, spec.min_score))
    }
}
