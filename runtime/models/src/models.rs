//! The models behind one handle. It checks requests, and runs them off the async threads.

use std::sync::Arc;

use bridle_protocol::models::{
    EmbedReply, EmbedRequest, EntailReply, EntailRequest, MAX_BATCH, MAX_PASSAGE_BYTES, MAX_QUESTION_BYTES, Model,
    ModelStatus, ReadReply, ReadRequest, RerankReply, RerankRequest,
};
use tokio::sync::watch;

use crate::queue::{MAX_PENDING, Priority, Queue};
use crate::reader::Reader;
use crate::slot::{NotLoaded, Slot};
use crate::tasks::{Embedder, LongHypothesis, Reranker, Task, Verifier};
use crate::weights::Weights;

/// A batch is full at this many tokens: enough to keep the cores busy, and few enough that others soon get a turn.
const BATCH_TOKENS: usize = 400;

#[derive(Clone)]
pub struct Models(Arc<Shared>);

struct Shared {
    embedder: Slot<Embedder>,
    reranker: Slot<Reranker>,
    reader: Slot<Reader>,
    verifier: Slot<Verifier>,
    rereader: Slot<Reader>,
    examiner: Slot<Verifier>,
    queue: Queue,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    NotLoaded(#[from] NotLoaded),
    #[error("{0}")]
    TooLong(String),
    #[error("{MAX_PENDING} requests are already waiting for the models")]
    Busy,
    #[error("the model failed: {0}")]
    Model(bridle_encoder::Error),
}

impl From<bridle_encoder::Error> for RunError {
    fn from(error: bridle_encoder::Error) -> Self {
        if error.is::<LongHypothesis>() { Self::TooLong(error.to_string()) } else { Self::Model(error) }
    }
}

impl From<tokio::task::JoinError> for RunError {
    fn from(panic: tokio::task::JoinError) -> Self {
        Self::Model(panic.into())
    }
}

impl Models {
    /// Nothing is read or downloaded until someone asks for a model or its status.
    pub fn on_demand(weights: Weights) -> Self {
        let unpacking = Arc::default();
        Self(Arc::new(Shared {
            embedder: Slot::new(Model::Embedder, weights.clone(), Arc::clone(&unpacking)),
            reranker: Slot::new(Model::Reranker, weights.clone(), Arc::clone(&unpacking)),
            reader: Slot::new(Model::Reader, weights.clone(), Arc::clone(&unpacking)),
            verifier: Slot::new(Model::Verifier, weights.clone(), Arc::clone(&unpacking)),
            rereader: Slot::new(Model::Rereader, weights.clone(), Arc::clone(&unpacking)),
            examiner: Slot::new(Model::Examiner, weights, unpacking),
            queue: Queue::new(std::thread::available_parallelism().map_or(1, usize::from)),
        }))
    }

    pub fn status(&self, model: Model) -> ModelStatus {
        self.watch(model).borrow().clone()
    }

    /// Waits until the model has loaded, or an attempt has failed.
    pub async fn ready(&self, model: Model) -> Result<(), NotLoaded> {
        let mut changes = self.watch(model);
        let settled =
            changes.wait_for(|status| matches!(status, ModelStatus::Ready { .. } | ModelStatus::Failed { .. }));
        match settled.await.map_or(ModelStatus::Loading, |status| status.clone()) {
            ModelStatus::Ready { .. } => Ok(()),
            status => Err(NotLoaded(status)),
        }
    }

    pub(crate) async fn embed(self, request: EmbedRequest, priority: Priority) -> Result<EmbedReply, RunError> {
        within("a text", &request.texts, MAX_PASSAGE_BYTES)?;
        let (vectors, fingerprint) = self.run(&self.0.embedder, request.texts, priority).await?;
        Ok(EmbedReply { vectors, fingerprint })
    }

    pub(crate) async fn rerank(self, request: RerankRequest, priority: Priority) -> Result<RerankReply, RunError> {
        within("the query", [&request.query], MAX_QUESTION_BYTES)?;
        within("a passage", &request.passages, MAX_PASSAGE_BYTES)?;
        let pairs = request.passages.into_iter().map(|passage| (request.query.clone(), passage)).collect();
        Ok(RerankReply { scores: self.run(&self.0.reranker, pairs, priority).await?.0 })
    }

    pub(crate) async fn entail(self, request: EntailRequest, priority: Priority) -> Result<EntailReply, RunError> {
        self.entail_with(&self.0.verifier, request, priority).await
    }

    pub(crate) async fn examine(self, request: EntailRequest, priority: Priority) -> Result<EntailReply, RunError> {
        self.entail_with(&self.0.examiner, request, priority).await
    }

    pub(crate) async fn read(self, request: ReadRequest, priority: Priority) -> Result<ReadReply, RunError> {
        self.read_with(&self.0.reader, request, priority).await
    }

    pub(crate) async fn reread(self, request: ReadRequest, priority: Priority) -> Result<ReadReply, RunError> {
        self.read_with(&self.0.rereader, request, priority).await
    }

    async fn entail_with(
        &self,
        slot: &Slot<Verifier>,
        request: EntailRequest,
        priority: Priority,
    ) -> Result<EntailReply, RunError> {
        within("a premise", request.pairs.iter().map(|pair| &pair.premise), MAX_PASSAGE_BYTES)?;
        within("a hypothesis", request.pairs.iter().map(|pair| &pair.hypothesis), MAX_QUESTION_BYTES)?;
        Ok(EntailReply { inferences: self.run(slot, request.pairs, priority).await?.0 })
    }

    async fn read_with(
        &self,
        slot: &Slot<Reader>,
        request: ReadRequest,
        priority: Priority,
    ) -> Result<ReadReply, RunError> {
        within("the question", [&request.question], MAX_QUESTION_BYTES)?;
        within("the passage", [&request.passage], MAX_PASSAGE_BYTES)?;
        let ticket = self.0.queue.admit(priority).ok_or(RunError::Busy)?;
        let reader = slot.get().await?;
        Ok(ReadReply { span: ticket.take_turn(move || reader.model.read(&request.question, &request.passage)).await?? })
    }

    /// Returns the model's fingerprint too.
    async fn run<T: Task>(
        &self,
        slot: &Slot<T>,
        inputs: Vec<T::Input>,
        priority: Priority,
    ) -> Result<(Vec<T::Output>, String), RunError> {
        let ticket = self.0.queue.admit(priority).ok_or(RunError::Busy)?;
        let loaded = slot.get().await?;
        let (mut inputs, mut outputs) = (inputs.into_iter(), Vec::new());
        while inputs.len() > 0 {
            let loaded = loaded.clone();
            let (batch, rest) = ticket.take_turn(move || (run_batch(&loaded.model, &mut inputs), inputs)).await?;
            outputs.extend(batch?);
            inputs = rest;
        }
        Ok((outputs, loaded.fingerprint.clone()))
    }

    fn watch(&self, model: Model) -> watch::Receiver<ModelStatus> {
        match model {
            Model::Embedder => self.0.embedder.watch(),
            Model::Reranker => self.0.reranker.watch(),
            Model::Reader => self.0.reader.watch(),
            Model::Verifier => self.0.verifier.watch(),
            Model::Rereader => self.0.rereader.watch(),
            Model::Examiner => self.0.examiner.watch(),
        }
    }
}

fn run_batch<T: Task>(task: &T, inputs: &mut impl Iterator<Item = T::Input>) -> bridle_encoder::Result<Vec<T::Output>> {
    let (mut batch, mut tokens) = (Vec::new(), 0);
    while tokens < BATCH_TOKENS
        && let Some(input) = inputs.next()
    {
        let sequence = task.encode(&input)?;
        tokens += sequence.tokens();
        batch.push(sequence);
    }
    task.run(&batch)
}

fn within<'a>(what: &str, texts: impl IntoIterator<Item = &'a String>, bytes: usize) -> Result<(), RunError> {
    for (number, text) in texts.into_iter().enumerate() {
        if number == MAX_BATCH {
            return Err(RunError::TooLong(format!("a request holds at most {MAX_BATCH} inputs")));
        }
        if text.len() > bytes {
            return Err(RunError::TooLong(format!("{what} is longer than {bytes} bytes")));
        }
    }
    Ok(())
}
