use serde_json::{Value, json};

use crate::failure::parse_reply;
use crate::stream::Flow;
use crate::transcript::Transcript;
use crate::usage::Meter;
use crate::{Failure, FailureKind, Reply, Request, signature};

/// Reads a stream's events, or a whole reply, which has the same shape as one event.
#[derive(Debug)]
pub(crate) struct Decoder {
    tool_calls: usize,
    /// Grows with each turn of a thread, which makes the ids that we give to calls unique within it.
    request_bytes: usize,
}

pub(crate) fn reply(body: &[u8], request: &Request, model: &str, meter: Meter) -> Result<Reply, Failure> {
    let mut transcript = Transcript::whole(model, meter);
    Decoder::new(request).event(body, &mut transcript)?;
    transcript.close(false);
    let has_answer = transcript.has_finish_reason || transcript.content_bytes > 0;
    transcript.reply().filter(|_| has_answer).ok_or_else(|| Failure::malformed("has no candidate"))
}

impl Decoder {
    pub fn new(request: &Request) -> Self {
        Self { tool_calls: 0, request_bytes: request.body().len() }
    }

    /// Gemini has no closing event: its stream just ends after a finish reason.
    pub fn event(&mut self, data: &[u8], transcript: &mut Transcript) -> Result<Flow, Failure> {
        let event = parse_reply(data)?;
        if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
            return Err(Failure::new(FailureKind::ContentFilter, format!("the provider blocked the prompt: {reason}")));
        }
        if transcript.content_bytes == 0 {
            transcript.heading.adopt(event["responseId"].as_str(), event["modelVersion"].as_str());
        }
        if event["usageMetadata"]["promptTokenCount"].is_u64() {
            transcript.reported_usage = usage(&event["usageMetadata"]);
        }
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"].as_array().into_iter().flatten() {
            self.part(part, transcript)?;
        }
        if let Some(reason) = candidate["finishReason"].as_str().filter(|_| !transcript.has_finish_reason) {
            transcript.finish(self.finish_reason(reason)?);
        }
        Ok(Flow::More)
    }

    fn part(&mut self, part: &Value, transcript: &mut Transcript) -> Result<(), Failure> {
        let field = if part["thought"] == true { "reasoning_content" } else { "content" };
        transcript.text(field, part["text"].as_str().unwrap_or_default());
        let Some(call) = part.get("functionCall") else { return Ok(()) };
        let name = call["name"].as_str().ok_or_else(|| Failure::malformed("has a tool call without a name"))?;
        let made_up = || format!("call_{}_{}", self.request_bytes, self.tool_calls);
        let mut id = call["id"].as_str().map_or_else(made_up, str::to_owned);
        if let Some(signature) = part["thoughtSignature"].as_str() {
            id = signature::attach(&id, signature);
        }
        let arguments = if call["args"].is_object() { call["args"].to_string() } else { "{}".to_owned() };
        transcript.tool_call(self.tool_calls, &id, name, &arguments);
        self.tool_calls += 1;
        Ok(())
    }

    fn finish_reason(&self, reason: &str) -> Result<&'static str, Failure> {
        match reason {
            // Gemini says STOP after tool calls too, often in a later event.
            "STOP" if self.tool_calls > 0 => Ok("tool_calls"),
            "STOP" => Ok("stop"),
            "MAX_TOKENS" => Ok("length"),
            "SAFETY"
            | "RECITATION"
            | "LANGUAGE"
            | "BLOCKLIST"
            | "PROHIBITED_CONTENT"
            | "SPII"
            | "IMAGE_SAFETY"
            | "IMAGE_PROHIBITED_CONTENT"
            | "IMAGE_RECITATION" => Ok("content_filter"),
            _ => Err(Failure::new(FailureKind::Unavailable, format!("the backend gave up on its reply: {reason}"))),
        }
    }
}

fn usage(metadata: &Value) -> Value {
    let count = |name: &str| metadata[name].as_u64().unwrap_or(0);
    json!({
        "prompt_tokens": count("promptTokenCount").saturating_add(count("toolUsePromptTokenCount")),
        // Thinking is charged as output, but counted apart.
        "completion_tokens": count("candidatesTokenCount").saturating_add(count("thoughtsTokenCount")),
        "prompt_tokens_details": {"cached_tokens": count("cachedContentTokenCount")},
        "completion_tokens_details": {"reasoning_tokens": count("thoughtsTokenCount")},
    })
}
