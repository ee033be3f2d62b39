//! The routes that make an Agent do something. All need the verb `invoke`.

use axum::{
    Json,
    body::Body,
    extract::State,
    response::{Response, sse::Event},
};
use bridle_knowledge::{Hit, MAX_HITS, Signals};
use bridle_protocol::{
    agent::{Answer, InvokeRequest, SearchHit, SearchReply, SearchRequest, Signal, StreamEvent},
    thread::Cancelled,
};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use tokio::sync::mpsc;

use super::{Api, ApiError, caller::Caller, input};

const DEFAULT_HITS: usize = 10;

async fn read_message(body: Body) -> Result<InvokeRequest, ApiError> {
    let mut request: InvokeRequest = input::json(body).await?;
    input::check_text("message", &request.message)?;
    // A script's unset variable starts a thread.
    request.thread_id.take_if(|id| id.is_empty());
    Ok(request)
}

pub(super) async fn invoke(State(api): State<Api>, caller: Caller, body: Body) -> Result<Json<Answer>, ApiError> {
    let (agent, user) = caller.authorize("invoke").await?;
    Ok(Json(api.host.0.engine.ask(agent, user, read_message(body).await?, None).await?))
}

pub(super) async fn stream(State(api): State<Api>, caller: Caller, body: Body) -> Result<Response, ApiError> {
    let (agent, user) = caller.authorize("invoke").await?;
    let (listener, events) = mpsc::unbounded_channel();
    follow(api.host.0.engine.ask(agent, user, read_message(body).await?, Some(listener)), events).await
}

/// A turn's events, and then its answer.
pub(super) async fn follow(
    answer: impl Future<Output = Result<Answer, bridle_agent::Error>> + Send + 'static,
    mut events: mpsc::UnboundedReceiver<StreamEvent>,
) -> Result<Response, ApiError> {
    let mut answer: BoxFuture<'static, _> = answer.boxed();
    // Until the turn has begun, a fault can still be an HTTP status.
    let start = match events.recv().await {
        Some(start) => start,
        None => {
            let ended = answer.await?;
            let start = StreamEvent::Start { thread_id: ended.thread_id.clone(), trace_id: ended.trace_id.clone() };
            answer = std::future::ready(Ok(ended)).boxed();
            start
        }
    };
    let progress = stream::iter([start]).chain(stream::poll_fn(move |context| events.poll_recv(context))).map(encode);
    let end = answer.map(|answer| match answer {
        Ok(answer) => encode(StreamEvent::Answer(answer)),
        Err(error) => Event::default().event("error").json_data(ApiError::from(error).body()),
    });
    Ok(bridle_interop::event_stream(progress.chain(end.into_stream())))
}

fn encode(event: StreamEvent) -> Result<Event, axum::Error> {
    Event::default().event(event.name()).json_data(event)
}

pub(super) async fn search(caller: Caller, body: Body) -> Result<Json<SearchReply>, ApiError> {
    let (agent, user) = caller.authorize("invoke").await?;
    caller.entrance.api.host.0.engine.meter().pace(&agent, &user).await.map_err(ApiError::Limited)?;
    let SearchRequest { query, limit, without } = input::json(body).await?;
    input::check_text("query", &query)?;
    let limit = limit.unwrap_or(DEFAULT_HITS);
    if !(1..=MAX_HITS).contains(&limit) {
        return Err(ApiError::Invalid(format!("limit must be from 1 to {MAX_HITS}")));
    }
    let [keywords, embeddings, graph, rerank] =
        [Signal::Keywords, Signal::Embeddings, Signal::Graph, Signal::Rerank].map(|signal| !without.contains(&signal));
    let hits = match &agent.knowledge {
        Some(knowledge) => knowledge.search_with(&query, limit, Signals { keywords, embeddings, graph, rerank }).await,
        None => Vec::new(),
    };
    let hit = |Hit { source, text, score, id, knowledge, heading, page, date, via, .. }| SearchHit {
        source,
        text,
        score,
        id,
        knowledge,
        heading,
        page,
        date,
        via,
    };
    Ok(Json(SearchReply { hits: hits.into_iter().map(hit).collect() }))
}

pub(super) async fn cancel(State(api): State<Api>, caller: Caller) -> Result<Json<Cancelled>, ApiError> {
    let (agent, user) = caller.authorize("invoke").await?;
    Ok(Json(Cancelled { cancelled: api.host.0.engine.cancel(&agent.id, &user.name, &caller.id).await? }))
}
