//! An Agent as an A2A 1.0 agent, over JSON-RPC.

mod task;

use std::time::Duration;

use a2a::{
    A2AError, CancelTaskRequest, GetTaskRequest, JsonRpcId, JsonRpcRequest, JsonRpcResponse, ListTasksRequest,
    ListTasksResponse, PartContent, SendMessageRequest, SendMessageResponse, StreamResponse, SubscribeToTaskRequest,
    Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent, methods,
};
use axum::{
    Json,
    response::{IntoResponse, Response, sse::Event},
};
use bridle_protocol::trace::Trace;
use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Error, Visit, event_stream, visit::Started};

const LISTED_TURNS: u32 = 1000;
const POLL_PERIOD: Duration = Duration::from_millis(500);
/// After this a subscription ends with the task as it is, and the client subscribes again.
const POLLS: u32 = 1200;

type Result<T> = std::result::Result<T, A2AError>;

impl From<Error> for A2AError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(fault) => Self::invalid_params(fault),
            Error::Engine(bridle_agent::Error::Store(bridle_store::Error::NoSuchThread)) => {
                Self::invalid_params("there is no such context: leave contextId out to start one")
            }
            error => Self::internal(error.public()),
        }
    }
}

/// `endpoint` is the address of [`serve`].
pub fn card(visit: &Visit, endpoint: &str) -> Value {
    let (name, description) = (&visit.agent.name, visit.description());
    json!({
        "name": name,
        "description": description,
        "version": visit.agent.revision,
        "supportedInterfaces": [{"url": endpoint, "protocolBinding": "JSONRPC", "protocolVersion": a2a::VERSION}],
        "capabilities": {"streaming": true, "pushNotifications": false},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "ask", "name": name, "description": description, "tags": ["answers"]}],
        "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
        "securityRequirements": [{"schemes": {"bearer": {"list": []}}}],
    })
}

pub async fn serve(visit: Visit, body: &[u8]) -> Response {
    let request = serde_json::from_slice::<JsonRpcRequest>(body).map_err(|error| match error.is_data() {
        true => A2AError::invalid_request(error.to_string()),
        false => A2AError::parse_error(error.to_string()),
    });
    let id = request.as_ref().map_or(JsonRpcId::Null, |request| request.id.clone());
    let outcome = async { dispatch(visit, request?).await }.await;
    outcome.unwrap_or_else(|error| Json(envelope::<()>(&id, Err(error))).into_response())
}

async fn dispatch(visit: Visit, JsonRpcRequest { id, method, params, .. }: JsonRpcRequest) -> Result<Response> {
    let result = match method.as_str() {
        methods::SEND_MESSAGE => json!(SendMessageResponse::Task(send(&visit, parse(params)?).await?)),
        methods::SEND_STREAMING_MESSAGE => {
            let Started { trace_id, thread_id, answer } = start(&visit, parse(params)?).await?;
            let last = async { Ok(task::answered(&answer.await?)) };
            return Ok(follow(id, task::working(&trace_id, &thread_id), last.boxed()));
        }
        methods::SUBSCRIBE_TO_TASK => {
            let now = task::stored(&find(&visit, &parse::<SubscribeToTaskRequest>(params)?.id).await?, None);
            if now.status.state.is_terminal() {
                return Err(A2AError::unsupported_operation("the task has ended"));
            }
            return Ok(follow(id, now.clone(), next_stop(visit, now).boxed()));
        }
        methods::GET_TASK => {
            let GetTaskRequest { id, history_length, .. } = parse(params)?;
            json!(task::stored(&find(&visit, &id).await?, history_length))
        }
        methods::CANCEL_TASK => json!(cancel(&visit, parse(params)?).await?),
        methods::LIST_TASKS => json!(list(&visit, parse(params)?).await?),
        methods::GET_EXTENDED_AGENT_CARD => return Err(A2AError::extended_card_not_configured()),
        push if methods::is_valid(push) => return Err(A2AError::push_notification_not_supported()),
        old if old.contains('/') => return Err(A2AError::version_not_supported("0.3")),
        unknown => return Err(A2AError::method_not_found(unknown)),
    };
    Ok(Json(envelope(&id, Ok(result))).into_response())
}

fn parse<T: DeserializeOwned>(params: Option<Value>) -> Result<T> {
    serde_json::from_value(params.unwrap_or_else(|| json!({})))
        .map_err(|error| A2AError::invalid_params(error.to_string()))
}

fn envelope<T: Serialize>(id: &JsonRpcId, outcome: Result<T>) -> JsonRpcResponse {
    match outcome {
        Ok(result) => JsonRpcResponse::success(id.clone(), json!(result)),
        Err(error) => JsonRpcResponse::error(id.clone(), error.to_jsonrpc_error()),
    }
}

async fn find(visit: &Visit, id: &str) -> Result<Trace> {
    visit.own_trace(id).await?.ok_or_else(|| A2AError::task_not_found(id))
}

async fn start(
    visit: &Visit,
    SendMessageRequest { message, configuration, .. }: SendMessageRequest,
) -> Result<Started> {
    if configuration.is_some_and(|configuration| configuration.task_push_notification_config.is_some()) {
        return Err(A2AError::push_notification_not_supported());
    }
    let texts = message.parts.into_iter().map(|part| match part.content {
        PartContent::Text(text) => Ok(text),
        PartContent::Data(data) => Ok(data.to_string()),
        PartContent::Raw(_) | PartContent::Url(_) => Err(A2AError::content_type_not_supported()),
    });
    let text = texts.collect::<Result<Vec<_>>>()?.join("\n");
    let mut thread_id = message.context_id;
    if let Some(task_id) = message.task_id.filter(|id| !id.is_empty()) {
        let Task { status, context_id, .. } = task::stored(&find(visit, &task_id).await?, None);
        if status.state.is_terminal() {
            return Err(A2AError::unsupported_operation("the task has ended: send only its contextId"));
        }
        if thread_id.is_some_and(|given| !given.is_empty() && given != context_id) {
            return Err(A2AError::invalid_params("the task belongs to another context"));
        }
        thread_id = Some(context_id);
    }
    Ok(visit.start(text, thread_id).await?)
}

async fn send(visit: &Visit, request: SendMessageRequest) -> Result<Task> {
    let waits =
        request.configuration.as_ref().is_none_or(|configuration| configuration.return_immediately != Some(true));
    let Started { trace_id, thread_id, answer } = start(visit, request).await?;
    Ok(if waits { task::answered(&answer.await?) } else { task::working(&trace_id, &thread_id) })
}

/// Streams the task as it is, and then what it has become.
fn follow(id: JsonRpcId, first: Task, last: BoxFuture<'static, Result<Task>>) -> Response {
    let updates = |last: Result<Task>| match last {
        Err(error) => vec![Err(error)],
        Ok(Task { id: task_id, context_id, status, artifacts, metadata, .. }) => {
            let artifacts = artifacts.into_iter().flatten().map(|artifact| {
                let (task_id, context_id, last_chunk) = (task_id.clone(), context_id.clone(), Some(true));
                let event =
                    TaskArtifactUpdateEvent { task_id, context_id, artifact, append: None, last_chunk, metadata: None };
                Ok(StreamResponse::ArtifactUpdate(event))
            });
            let mut events: Vec<_> = artifacts.collect();
            events.push(Ok(StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
                task_id,
                context_id,
                status,
                metadata,
            })));
            events
        }
    };
    let events =
        stream::iter([Ok(StreamResponse::Task(first))]).chain(last.map(updates).map(stream::iter).flatten_stream());
    let events = events.map(move |event| Event::default().json_data(envelope(&id, event)));
    event_stream(events)
}

async fn next_stop(visit: Visit, mut now: Task) -> Result<Task> {
    let before = now.status.clone();
    for _ in 0..POLLS {
        if now.status != before && now.status.state != TaskState::Working {
            break;
        }
        tokio::time::sleep(POLL_PERIOD).await;
        now = task::stored(&find(&visit, &now.id).await?, None);
    }
    Ok(now)
}

async fn cancel(visit: &Visit, CancelTaskRequest { id, .. }: CancelTaskRequest) -> Result<Task> {
    let thread_id = find(visit, &id).await?.thread_id;
    let open = visit.store.open_turns(&visit.agent.id, &visit.user.name, &thread_id).await.map_err(Error::from)?;
    if open.iter().all(|(open, _)| *open != id) {
        return Err(A2AError::task_not_cancelable(&id));
    }
    visit.engine.cancel_turn(id.clone()).await.map_err(Error::from)?;
    Ok(task::stored(&find(visit, &id).await?, None))
}

async fn list(visit: &Visit, request: ListTasksRequest) -> Result<ListTasksResponse> {
    let page_size = request.page_size.filter(|size| *size > 0).unwrap_or(50).min(100);
    let mut turns =
        visit.store.traces(&visit.agent.id, Some(&visit.user.name), LISTED_TURNS).await.map_err(Error::from)?;
    let after = request.status_timestamp_after.map(|after| after.timestamp_micros());
    turns.retain(|turn| {
        request.context_id.as_ref().is_none_or(|context| context.is_empty() || *context == turn.thread_id)
    });
    turns.retain(|turn| after.is_none_or(|after| turn.started_at.as_microsecond() >= after));
    let wanted = request.status.filter(|state| *state != TaskState::Unspecified);
    let (mut tasks, mut total_size, mut next_page_token) = (Vec::<Task>::new(), 0, String::new());
    for turn in turns {
        let is_before = request.page_token.as_ref().is_some_and(|token| !token.is_empty() && turn.trace_id >= *token);
        let has_room = !is_before && tasks.len() < page_size as usize;
        let trace = if has_room || wanted.is_some() { visit.own_trace(&turn.trace_id).await? } else { None };
        let task = trace.map(|trace| task::stored(&trace, request.history_length));
        if wanted.is_some() && task.as_ref().map(|task| &task.status.state) != wanted.as_ref() {
            continue;
        }
        total_size += 1;
        if has_room {
            let keeps_artifacts = request.include_artifacts == Some(true);
            tasks.extend(task.map(|task| Task { artifacts: task.artifacts.filter(|_| keeps_artifacts), ..task }));
        } else if !is_before {
            next_page_token = tasks.last().map(|last| last.id.clone()).unwrap_or_default();
        }
    }
    Ok(ListTasksResponse { tasks, next_page_token, page_size, total_size })
}
