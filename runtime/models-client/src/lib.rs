//! Calls the models process. It holds no model code, so any crate can link it.
//!
//! Calls take any number of texts and send them in batches. A call waits while its model loads from disk, but fails
//! while it downloads: [`ModelsClient::ready`] waits for that.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bridle_process::{Peer, describe, peer_client};
use bridle_protocol::agent::ErrorBody;
use bridle_protocol::models::{
    BULK_HEADER, EmbedRequest, EntailReply, EntailRequest, MAX_BATCH, MAX_PASSAGE_BYTES, MAX_QUESTION_BYTES, ReadReply,
    ReadRequest, RerankReply, RerankRequest, STATUS_PATH,
};
pub use bridle_protocol::models::{EmbedReply, Inference, Model, ModelStatus, Pair, Span};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;

const STATUS_TIMEOUT: Duration = Duration::from_secs(10);
/// Includes the time in the models' queue.
const WORK_TIMEOUT: Duration = Duration::from_secs(300);
const LOADING_POLL: Duration = Duration::from_millis(100);
const BUSY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, thiserror::Error)]
pub enum ModelsError {
    #[error("the local {model} is not ready: {status}")]
    NotReady { model: Model, status: ModelStatus },
    #[error("could not reach the local {model}: {cause}")]
    Unreachable { model: Model, cause: String },
    #[error("the local {model} refused the request with status {status}: {message}")]
    Refused { model: Model, status: u16, message: String },
    #[error("the local embedder was replaced while it was at work")]
    Replaced,
}

impl ModelsError {
    /// Whether waiting is all that it takes.
    pub fn is_loading(&self) -> bool {
        matches!(self, Self::NotReady { status: ModelStatus::Loading | ModelStatus::Downloading(_), .. })
    }
}

/// Clones share their connections.
#[derive(Debug, Clone)]
pub struct ModelsClient {
    peer: Arc<Peer>,
    bulk: bool,
    /// Built at first use, as that is slow and a runtime may never need a model.
    http: Arc<OnceLock<Result<reqwest::Client, String>>>,
}

impl ModelsClient {
    pub fn new(peer: Peer) -> Self {
        Self { peer: Arc::new(peer), bulk: false, http: Arc::default() }
    }

    /// A client for work that nobody is waiting for, such as indexing. It yields to other calls, and waits when the
    /// queue is full.
    pub fn bulk(&self) -> Self {
        Self { bulk: true, ..self.clone() }
    }

    /// Starts loading the model, and returns its fingerprint if it has loaded.
    pub async fn check(&self, model: Model) -> Result<String, ModelsError> {
        let request = self.request(model, Method::GET, &format!("{STATUS_PATH}/{model}"))?;
        let response = request.timeout(STATUS_TIMEOUT).send().await.map_err(|error| broken(model, &error))?;
        let status = if response.status() == StatusCode::SERVICE_UNAVAILABLE {
            let unexplained = |_| ModelsError::Refused { model, status: 503, message: "it is unavailable".into() };
            response.json().await.map_err(unexplained)?
        } else {
            parse(model, response).await?
        };
        match status {
            ModelStatus::Ready { fingerprint } => Ok(fingerprint),
            status => Err(ModelsError::NotReady { model, status }),
        }
    }

    /// Like [`ModelsClient::check`], but waits for as long as the weights are downloading or loading.
    pub async fn ready(&self, model: Model) -> Result<String, ModelsError> {
        loop {
            match self.check(model).await {
                Err(error) if error.is_loading() => tokio::time::sleep(LOADING_POLL).await,
                result => return result,
            }
        }
    }

    /// A unit vector for each text, from as much of its start as the model can read.
    pub async fn embed(&self, texts: &[impl AsRef<str>]) -> Result<EmbedReply, ModelsError> {
        let mut all: Option<EmbedReply> = None;
        for batch in texts.chunks(MAX_BATCH) {
            let request = EmbedRequest { texts: passages(batch) };
            let reply: EmbedReply = self.post(Model::Embedder, &request).await?;
            match &mut all {
                Some(all) if all.fingerprint != reply.fingerprint => return Err(ModelsError::Replaced),
                Some(all) => all.vectors.extend(reply.vectors),
                None => all = Some(reply),
            }
        }
        match all {
            Some(all) => Ok(all),
            None => Ok(EmbedReply { vectors: Vec::new(), fingerprint: self.ready(Model::Embedder).await? }),
        }
    }

    /// For each passage, the log odds that it answers the query. The ends of long texts are not read.
    pub async fn rerank(&self, query: &str, texts: &[impl AsRef<str>]) -> Result<Vec<f32>, ModelsError> {
        let mut scores = Vec::with_capacity(texts.len());
        for batch in texts.chunks(MAX_BATCH) {
            let request = RerankRequest { query: start(query, MAX_QUESTION_BYTES), passages: passages(batch) };
            scores.extend(self.post::<RerankReply>(Model::Reranker, &request).await?.scores);
        }
        Ok(scores)
    }

    /// The end of a long premise is not read. A hypothesis that can't be read whole is refused.
    pub async fn entail(&self, pairs: &[Pair]) -> Result<Vec<Inference>, ModelsError> {
        self.entail_with(Model::Verifier, pairs).await
    }

    /// As [`ModelsClient::entail`], by the examiner.
    pub async fn examine(&self, pairs: &[Pair]) -> Result<Vec<Inference>, ModelsError> {
        self.entail_with(Model::Examiner, pairs).await
    }

    async fn entail_with(&self, model: Model, pairs: &[Pair]) -> Result<Vec<Inference>, ModelsError> {
        let mut inferences = Vec::with_capacity(pairs.len());
        for batch in pairs.chunks(MAX_BATCH) {
            let fitted = |pair: &Pair| Pair {
                premise: start(&pair.premise, MAX_PASSAGE_BYTES),
                hypothesis: pair.hypothesis.clone(),
            };
            let request = EntailRequest { pairs: batch.iter().map(fitted).collect() };
            inferences.extend(self.post::<EntailReply>(model, &request).await?.inferences);
        }
        Ok(inferences)
    }

    /// The likeliest answer in the passage, however unlikely.
    pub async fn read(&self, question: &str, passage: &str) -> Result<Option<Span>, ModelsError> {
        self.read_with(Model::Reader, question, passage).await
    }

    /// As [`ModelsClient::read`], by the rereader.
    pub async fn reread(&self, question: &str, passage: &str) -> Result<Option<Span>, ModelsError> {
        self.read_with(Model::Rereader, question, passage).await
    }

    async fn read_with(&self, model: Model, question: &str, passage: &str) -> Result<Option<Span>, ModelsError> {
        let request = ReadRequest { question: question.into(), passage: start(passage, MAX_PASSAGE_BYTES) };
        Ok(self.post::<ReadReply>(model, &request).await?.span)
    }

    async fn post<T: DeserializeOwned>(&self, model: Model, body: &impl Serialize) -> Result<T, ModelsError> {
        loop {
            let request = self.request(model, Method::POST, model.path())?.timeout(WORK_TIMEOUT).json(body);
            let request = request.headers(bridle_telemetry::headers());
            let request = if self.bulk { request.header(BULK_HEADER, "true") } else { request };
            let response = request.send().await.map_err(|error| broken(model, &error))?;
            match response.status() {
                StatusCode::TOO_MANY_REQUESTS if self.bulk => tokio::time::sleep(BUSY_PAUSE).await,
                StatusCode::SERVICE_UNAVAILABLE => {
                    self.check(model).await?;
                    return parse(model, response).await;
                }
                _ => return parse(model, response).await,
            }
        }
    }

    fn request(&self, model: Model, method: Method, path: &str) -> Result<RequestBuilder, ModelsError> {
        let unreachable = |cause| ModelsError::Unreachable { model, cause };
        let http = self.http.get_or_init(|| peer_client().build().map_err(|error| describe(&error)));
        let token = self.peer.token.get().map_err(|error| unreachable(error.to_string()))?;
        Ok(http.clone().map_err(unreachable)?.request(method, format!("{}{path}", self.peer.url)).bearer_auth(token))
    }
}

fn start(text: &str, bytes: usize) -> String {
    text[..text.floor_char_boundary(bytes)].into()
}

fn passages(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().map(|text| start(text.as_ref(), MAX_PASSAGE_BYTES)).collect()
}

async fn parse<T: DeserializeOwned>(model: Model, response: Response) -> Result<T, ModelsError> {
    let status = response.status();
    if status.is_success() {
        return response.json().await.map_err(|error| broken(model, &error));
    }
    let explained = response.json::<ErrorBody>().await.map(|body| body.error.message);
    let message = explained.unwrap_or_else(|_| status.canonical_reason().unwrap_or("no reason given").into());
    Err(ModelsError::Refused { model, status: status.as_u16(), message })
}

fn broken(model: Model, error: &reqwest::Error) -> ModelsError {
    ModelsError::Unreachable { model, cause: describe(error) }
}
