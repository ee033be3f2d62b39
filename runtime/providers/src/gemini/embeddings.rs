use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::chat::strings;
use crate::endpoint::gemini_model;
use crate::failure::parse_reply;
use crate::usage::{Meter, Tokens};
use crate::{Failure, Reply, Request, RequestError};

const MAX_INPUTS: usize = 100;

pub(crate) fn embeddings_request(request: &Request, model: &str) -> Result<Bytes, RequestError> {
    let inputs = strings(request, "input")?;
    if !(1..=MAX_INPUTS).contains(&inputs.len()) {
        return Err(RequestError::new(
            "input",
            format!("must have 1 to {MAX_INPUTS} texts with this route's provider"),
        ));
    }
    let mut settings = json!({"model": format!("models/{}", gemini_model(model))});
    for (name, _) in request.content_fields() {
        let theirs = match name {
            "input" | "encoding_format" | "user" => continue,
            "dimensions" => "outputDimensionality",
            unknown => unknown,
        };
        if let Some(value) = request.typed::<Value>(name, "JSON")? {
            settings[theirs] = value;
        }
    }
    // Each text gets a copy of the settings.
    if settings.to_string().len() > 4096 {
        return Err(RequestError::new("body", "must have under 4096 bytes beside input with this route's provider"));
    }
    let requests = inputs.into_iter().map(|text| {
        let mut one = settings.clone();
        one["content"] = json!({"parts": [{"text": text}]});
        one
    });
    Ok(json!({"requests": requests.collect::<Vec<_>>()}).to_string().into())
}

pub(crate) fn embeddings_reply(body: &[u8], request: &Request, model: &str, meter: Meter) -> Result<Reply, Failure> {
    #[derive(Deserialize)]
    struct Embedding {
        values: Vec<f64>,
    }
    let reply = parse_reply(body)?;
    let embeddings = Vec::<Embedding>::deserialize(&reply["embeddings"]).ok().filter(|all| !all.is_empty());
    let embeddings = embeddings.ok_or_else(|| Failure::malformed("has no embeddings"))?;
    // OpenAI's own clients ask for base64 unless told otherwise.
    let as_base64 = request.field("encoding_format") == Some(r#""base64""#);
    let data = embeddings.into_iter().enumerate().map(|(index, Embedding { values })| {
        let packed = || values.iter().flat_map(|value| (*value as f32).to_le_bytes()).collect::<Vec<_>>();
        let embedding = if as_base64 { json!(STANDARD.encode(packed())) } else { json!(values) };
        json!({"object": "embedding", "index": index, "embedding": embedding})
    });
    let prompt_tokens = reply["usageMetadata"]["promptTokenCount"].as_u64();
    let usage = meter.usage(Tokens { prompt_tokens, ..Tokens::default() }, 0, true);
    let body = json!({
        "object": "list",
        "model": model,
        "data": data.collect::<Vec<_>>(),
        "usage": {"prompt_tokens": usage.prompt_tokens, "total_tokens": usage.prompt_tokens},
    });
    Ok(Reply { body: body.to_string().into(), usage, filtered: false })
}
