//! Chat completions, where the model `agent/NAME` is an Agent.

mod conversation;

use axum::{
    Json,
    response::{IntoResponse, Response, sse::Event},
};
use bridle_protocol::{
    agent::{Answer, Outcome},
    gateway::AGENT_MODEL_PREFIX,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::conversation::Message;
use crate::{Error, Visit, event_stream, text, visit::Started};

/// OpenAI's request. Sampling settings and system messages have no effect, as they are the Agent's owner's to set.
#[derive(Deserialize, JsonSchema)]
pub struct ChatCompletionRequest {
    /// `agent/NAME`.
    model: String,
    messages: Vec<Message>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
    /// The thread to continue. Without it, the thread is told from the earlier messages.
    thread_id: Option<String>,
    n: Option<u32>,
    tools: Option<Vec<Value>>,
    response_format: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
struct StreamOptions {
    include_usage: Option<bool>,
}

impl ChatCompletionRequest {
    pub fn agent(&self) -> Option<&str> {
        self.model.strip_prefix(AGENT_MODEL_PREFIX)
    }

    fn check(&self) -> Result<(), Error> {
        let faults = [
            (self.n.is_some_and(|n| n != 1), "n must be 1"),
            (
                self.tools.as_ref().is_some_and(|tools| !tools.is_empty()),
                "an Agent calls its own tools, and takes none",
            ),
            (self.response_format.as_ref().is_some_and(|it| it["type"] != "text"), "response_format must be text"),
        ];
        faults
            .into_iter()
            .find(|(is_fault, _)| *is_fault)
            .map_or(Ok(()), |(_, fault)| Err(Error::Invalid(fault.into())))
    }
}

pub fn model(agent: &str) -> Value {
    json!({"id": format!("{AGENT_MODEL_PREFIX}{agent}"), "object": "model", "created": 0, "owned_by": "bridle"})
}

pub async fn complete(visit: Visit, request: ChatCompletionRequest) -> Result<Response, Error> {
    request.check()?;
    let (message, thread_id) = conversation::place(&visit, &request.messages, request.thread_id).await?;
    let Started { trace_id, answer, .. } = visit.start(message, thread_id).await?;
    let head = json!({"id": format!("chatcmpl-{trace_id}"), "created": jiff::Timestamp::now().as_second(), "model": request.model});
    let with = move |object: &str, fields: Value| {
        let mut body = head.clone();
        body["object"] = object.into();
        fields.as_object().into_iter().flatten().for_each(|(name, value)| body[name] = value.clone());
        body
    };
    if request.stream != Some(true) {
        let answer = answer.await?;
        let message = json!({"role": "assistant", "content": text::whole(&answer)});
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason(&answer)});
        let fields = json!({"choices": [choice], "usage": usage(&visit, &trace_id).await, "bridle": answer});
        return Ok(Json(with("chat.completion", fields)).into_response());
    }

    let wants_usage = request.stream_options.is_some_and(|options| options.include_usage == Some(true));
    let chunk = move |fields: Value| Event::default().json_data(with("chat.completion.chunk", fields));
    let choices = |delta: Value, finish: Option<&str>| json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
    let events = async_stream::stream! {
        yield chunk(json!({"choices": choices(json!({"role": "assistant", "content": ""}), None)}));
        match answer.await {
            Ok(answer) => {
                yield chunk(json!({"choices": choices(json!({"content": text::whole(&answer)}), None)}));
                yield chunk(json!({"choices": choices(json!({}), Some(finish_reason(&answer))), "bridle": answer}));
                if wants_usage {
                    yield chunk(json!({"choices": [], "usage": usage(&visit, &trace_id).await}));
                }
                yield Ok(Event::default().data("[DONE]"));
            }
            Err(error) => yield Event::default().json_data(json!({"error": {"message": error.public()}})),
        }
    };
    Ok(event_stream(events))
}

/// A failed turn is no HTTP error, since the SDKs would send it again, and it may have had effects.
fn finish_reason(answer: &Answer) -> &'static str {
    if answer.outcome == Outcome::Refused { "content_filter" } else { "stop" }
}

async fn usage(visit: &Visit, trace_id: &str) -> Option<Value> {
    let tokens = visit.own_trace(trace_id).await.ok()??.tokens;
    Some(json!({"prompt_tokens": tokens.input, "completion_tokens": tokens.output, "total_tokens": tokens.total()}))
}
