//! What is stored of a turn at each transition: enough to go on from there in another process.

use bridle_protocol::{
    User,
    agent::{Citation, Outcome},
    gate::{Models, Offer, RouteModel},
};
use serde::{Deserialize, Serialize};

use crate::{
    language::{citation::Passage, intent::Intent},
    model::ToolCall,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// What to do next.
    pub phase: Phase,
    pub user: User,
    pub chain: Option<Chain>,
    /// Whether the user wrote the message. Only then does the turn have their memories.
    pub in_person: bool,
    pub memory: bridle_memory::Recalled,
    /// The message rewritten to stand alone, if it needed that.
    pub question: Option<String>,
    pub intent: Intent,
    /// Those fetched for the question, and then those that the model searched for.
    pub passages: Vec<Passage>,
    /// How many of `passages` were fetched for the question.
    pub retrieved: usize,
    pub rounds: Vec<Round>,
    /// Digests of actions that were rejected or may have happened. The model can't ask for them again.
    pub barred: Vec<String>,
    /// Summaries of actions that may have happened, which the reply must own up to.
    pub unknown_outcomes: Vec<String>,
    /// The tools of calls that succeeded, and that were approved or can't safely be repeated.
    pub took_effect: Vec<String>,
    /// The gateway's id of the last call of the loop.
    pub request_id: Option<String>,
    pub gate: GateState,
    /// Whether the turn stopped to wait, as opposed to being interrupted.
    pub waiting: bool,
    pub interruptions: u32,
    /// The turn's first span.
    pub traceparent: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Gate,
    Recall,
    Route,
    Read,
    Think,
    Act,
    Release(Draft),
}

/// What the release gate has seen of a turn.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct GateState {
    /// For a turn that a calibration is made from, the pin that its calls carry.
    pub trial: Option<String>,
    /// The models that a calibrated turn has called, by [`Role`].
    pub called: [Vec<RouteModel>; 2],
    pub web: Vec<bridle_gate::evidence::Piece>,
    /// Why the evidence allows no answer.
    pub veto: Option<String>,
    pub warnings: Vec<String>,
    /// The answers that were held against the threshold.
    pub offers: Vec<Offer>,
    /// The first draft's score as feedback, and whether it was unsafe.
    pub quality: Option<(f64, bool)>,
    /// Whether the gate itself was out of order, which says nothing of the model or the question.
    pub was_unchecked: bool,
    /// Whether the model's own reply is what ended the turn.
    pub ended_by_model: bool,
    /// Set when the turn ends by abstaining.
    pub abstention: Option<Abstention>,
    /// How far recent confidence is from the calibration's, and how far it may be.
    pub drift: Option<(f64, f64)>,
}

/// Why a turn abstains, in a word that can be counted.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Abstention {
    #[default]
    NoAnswer,
    EvidenceRejected,
    Unsupported,
    LowConfidence,
    Uncalibrated,
    GateUnavailable,
}

impl Abstention {
    pub const ALL: [Self; 6] = [
        Self::NoAnswer,
        Self::EvidenceRejected,
        Self::Unsupported,
        Self::LowConfidence,
        Self::Uncalibrated,
        Self::GateUnavailable,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::NoAnswer => "NoAnswer",
            Self::EvidenceRejected => "EvidenceRejected",
            Self::Unsupported => "Unsupported",
            Self::LowConfidence => "LowConfidence",
            Self::Uncalibrated => "Uncalibrated",
            Self::GateUnavailable => "GateUnavailable",
        }
    }

    pub fn draft(self, reason: impl Into<String>) -> Draft {
        Draft { abstention: self, ..Draft::abstained(reason) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Chat,
    Judge,
}

impl GateState {
    pub fn models(&self) -> Models {
        let [chat, judge] = self.called.each_ref().map(|models| models.first().cloned());
        Models { chat, judge }
    }
}

/// Where a turn stands in a chain of Agents that call each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chain {
    /// The turn that the user started.
    pub root_id: String,
    pub depth: u32,
    /// The lowest limit of any call on the way here.
    pub max_depth: u32,
}

/// A reply before it is released.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Draft {
    pub outcome: Outcome,
    pub text: String,
    pub citations: Vec<Citation>,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
    /// Whether it has been through the release gate, and has its citations.
    pub is_checked: bool,
    /// It counts only if the outcome is `Abstained`.
    #[serde(default)]
    pub abstention: Abstention,
}

impl Draft {
    pub fn new(outcome: Outcome, text: impl Into<String>) -> Self {
        let (citations, confidence, reason, abstention) = Default::default();
        Self { outcome, text: text.into(), citations, confidence, reason, is_checked: false, abstention }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub fn refused(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Refused, "I can't help with that.").because(reason)
    }

    pub fn unclear(question: &str) -> Self {
        Self::new(Outcome::NeedsClarification, question).because("The request names no subject.")
    }

    pub fn abstained(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Abstained, "I don't know.").because(reason)
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Failed, "I couldn't finish this request.").because(reason)
    }
}

/// One thought, and the calls that it led to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Round {
    pub thought: String,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Call {
    pub proposal: ToolCall,
    pub state: CallState,
}

impl Call {
    pub fn observation(&self) -> &str {
        if let CallState::Done { observation, .. } = &self.state { observation } else { "" }
    }
}

/// ```text
/// Proposed ─▶ Asking ─▶ Started ─▶ Done       a call may skip Asking, or go to Done from anywhere
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum CallState {
    Proposed,
    Asking {
        occasion: String,
    },
    /// Stored before the call is made, so a call found in this state may have happened.
    Started(Started),
    Done {
        observation: String,
        #[serde(default)]
        failed: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Started {
    pub digest: String,
    pub summary: String,
    pub idempotent: bool,
    /// That of the approval that it runs under.
    pub occasion: Option<String>,
    /// For a call to another Agent, that Agent's turn. It keeps checkpoints of its own, so it can be taken up again.
    pub callee_turn: Option<String>,
}
