use serde_json::{Value, json};

use crate::failure::parse_reply;
use crate::stream::Flow;
use crate::transcript::Transcript;
use crate::usage::Meter;
use crate::{Failure, Reply};

const MAX_TOOL_CALLS: usize = 1024;
const USAGE_FIELDS: [&str; 4] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

#[derive(Debug, Default)]
pub(crate) struct Decoder {
    tool_calls: Vec<ToolCall>,
    /// The latest value of each of [`USAGE_FIELDS`]. Events report different ones.
    usage: [u64; 4],
}

#[derive(Debug)]
struct ToolCall {
    block: Option<u64>,
    has_arguments: bool,
}

pub(crate) fn reply(body: &[u8], model: &str, meter: Meter) -> Result<Reply, Failure> {
    let message = parse_reply(body)?;
    let not_a_message = || Failure::malformed("is not a message in Anthropic's format");
    let blocks = message["content"].as_array().ok_or_else(not_a_message)?;
    let (mut decoder, mut transcript) = (Decoder::default(), Transcript::whole(model, meter));
    decoder.start(&message, &mut transcript);
    for block in blocks {
        decoder.block(None, block, &block["input"].to_string(), &mut transcript)?;
    }
    transcript.finish(decoder.finish_reason(&message["stop_reason"]));
    transcript.close(false);
    transcript.reply().ok_or_else(not_a_message)
}

impl Decoder {
    pub fn event(&mut self, data: &str, transcript: &mut Transcript) -> Result<Flow, Failure> {
        let event = parse_reply(data.as_bytes())?;
        let (block, delta) = (event["index"].as_u64(), &event["delta"]);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => self.start(&event["message"], transcript),
            "content_block_start" => self.block(block, &event["content_block"], "", transcript)?,
            "content_block_delta" => {
                text(delta, transcript);
                self.arguments(block, delta["partial_json"].as_str().unwrap_or_default(), transcript);
            }
            // A call without arguments streams none, but callers parse them as JSON.
            "content_block_stop" if self.tool_calls.iter().any(|call| call.block == block && !call.has_arguments) => {
                self.arguments(block, "{}", transcript);
            }
            "message_delta" => {
                self.merge_usage(&event["usage"], transcript);
                if delta["stop_reason"].is_string() {
                    transcript.finish(self.finish_reason(&delta["stop_reason"]));
                }
            }
            "message_stop" => return Ok(Flow::End),
            // Anthropic adds kinds of event without notice.
            _ => {}
        }
        Ok(Flow::More)
    }

    fn start(&mut self, message: &Value, transcript: &mut Transcript) {
        transcript.heading.adopt(message["id"].as_str(), message["model"].as_str());
        self.merge_usage(&message["usage"], transcript);
    }

    fn block(
        &mut self,
        position: Option<u64>,
        block: &Value,
        arguments: &str,
        transcript: &mut Transcript,
    ) -> Result<(), Failure> {
        if block["type"] != "tool_use" {
            text(block, transcript);
            return Ok(());
        }
        let (Some(id), Some(name)) = (block["id"].as_str(), block["name"].as_str()) else {
            return Err(Failure::malformed("has a tool call without an id or a name"));
        };
        if self.tool_calls.len() == MAX_TOOL_CALLS {
            return Err(Failure::malformed(&format!("has more than {MAX_TOOL_CALLS} tool calls")));
        }
        transcript.tool_call(self.tool_calls.len(), id, name, arguments);
        self.tool_calls.push(ToolCall { block: position, has_arguments: false });
        Ok(())
    }

    fn arguments(&mut self, block: Option<u64>, arguments: &str, transcript: &mut Transcript) {
        if !arguments.is_empty()
            && let Some(index) = self.tool_calls.iter().rposition(|call| call.block == block)
        {
            self.tool_calls[index].has_arguments = true;
            transcript.tool_arguments(index, arguments);
        }
    }

    fn merge_usage(&mut self, usage: &Value, transcript: &mut Transcript) {
        for (count, name) in self.usage.iter_mut().zip(USAGE_FIELDS) {
            // Counts are cumulative, so a zero in a later event means that it has nothing to add.
            *count = usage[name].as_u64().filter(|&reported| reported > 0).unwrap_or(*count);
        }
        // OpenAI's prompt count includes cached tokens, and Anthropic's leaves them out.
        let [uncached, written, read, output] = self.usage;
        transcript.reported_usage = json!({
            "prompt_tokens": uncached.saturating_add(written).saturating_add(read),
            "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": read},
        });
    }

    fn finish_reason(&self, stop_reason: &Value) -> &'static str {
        match stop_reason.as_str() {
            Some("max_tokens" | "model_context_window_exceeded") => "length",
            Some("refusal") => "content_filter",
            _ if !self.tool_calls.is_empty() => "tool_calls",
            _ => "stop",
        }
    }
}

/// Takes the text or thinking of a block, or of a delta to one.
fn text(block: &Value, transcript: &mut Transcript) {
    transcript.text("reasoning_content", block["thinking"].as_str().unwrap_or_default());
    transcript.text("content", block["text"].as_str().unwrap_or_default());
}
