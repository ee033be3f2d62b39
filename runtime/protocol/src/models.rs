//! The API of the models process, which runs small encoder models on CPU.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `GET` this plus `/MODEL` for a [`ModelStatus`], with 200 when it is `Ready` and 503 otherwise. It starts the load.
pub const STATUS_PATH: &str = "/v1/status";
/// Marks a request that nobody is waiting for, whatever its value. Others go first.
pub const BULK_HEADER: &str = "bridle-bulk";

/// Of a question, a query or a hypothesis.
pub const MAX_QUESTION_BYTES: usize = 2048;
/// Of a passage, a premise or a text to embed.
pub const MAX_PASSAGE_BYTES: usize = 8192;
/// Texts, passages or pairs in one request.
pub const MAX_BATCH: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    Embedder,
    Reranker,
    Reader,
    Verifier,
    /// A larger reader, whose agreement makes an answer surer.
    Rereader,
    /// An entailment model that also knows a contradiction.
    Examiner,
}

impl Model {
    pub const ALL: [Self; 6] =
        [Self::Embedder, Self::Reranker, Self::Reader, Self::Verifier, Self::Rereader, Self::Examiner];

    /// Where to `POST` its work: an [`EmbedRequest`] or a [`RerankRequest`], a [`ReadRequest`] for either reader, and
    /// an [`EntailRequest`] for the verifier or the examiner.
    pub fn path(self) -> &'static str {
        match self {
            Self::Embedder => "/v1/embed",
            Self::Reranker => "/v1/rerank",
            Self::Reader => "/v1/read",
            Self::Verifier => "/v1/entail",
            Self::Rereader => "/v1/reread",
            Self::Examiner => "/v1/examine",
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Embedder => "embedder",
            Self::Reranker => "reranker",
            Self::Reader => "reader",
            Self::Verifier => "verifier",
            Self::Rereader => "rereader",
            Self::Examiner => "examiner",
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbedRequest {
    /// The model reads the start of a text that is too long for it.
    pub texts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EmbedReply {
    /// One of unit length for each text.
    pub vectors: Vec<Vec<f32>>,
    /// Vectors can be compared only if this is the same.
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RerankRequest {
    pub query: String,
    pub passages: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RerankReply {
    /// For each passage, the log odds that it answers the query.
    pub scores: Vec<f32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntailRequest {
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub premise: String,
    pub hypothesis: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EntailReply {
    pub inferences: Vec<Inference>,
}

/// How likely it is that a premise entails a hypothesis, and that it contradicts it. The rest is neutral.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Inference {
    pub entailment: f32,
    /// Zero from a model that has no such label.
    pub contradiction: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadRequest {
    pub question: String,
    pub passage: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadReply {
    /// The likeliest answer, however unlikely. Absent when the passage has no words.
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// Byte offsets into the passage.
    pub start: usize,
    pub end: usize,
    /// The log of how much likelier the model finds this span than there being no answer.
    pub margin: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state")]
pub enum ModelStatus {
    Downloading(Progress),
    Loading,
    Ready {
        /// A digest of the model's files.
        fingerprint: String,
    },
    /// The last attempt failed. The process goes on trying.
    Failed {
        cause: String,
    },
}

/// How far the download of one file is, in bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub model: String,
    pub file: String,
    pub done: u64,
    pub total: u64,
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Steps of ten, so that a condition that quotes this seldom changes.
        let percent = self.done.saturating_mul(10) / self.total.max(1) * 10;
        write!(formatter, "downloading {} of {} ({percent}%)", self.file, self.model)
    }
}

impl fmt::Display for ModelStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Downloading(progress) => progress.fmt(formatter),
            Self::Loading => formatter.write_str("loading the weights"),
            Self::Ready { .. } => formatter.write_str("ready"),
            Self::Failed { cause } => formatter.write_str(cause),
        }
    }
}
