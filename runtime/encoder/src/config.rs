//! The fields of a model's `config.json` that shape it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Family {
    #[serde(rename = "bert")]
    Bert,
    #[serde(rename = "roberta", alias = "xlm-roberta")]
    Roberta,
    #[serde(rename = "deberta-v2")]
    Deberta,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Config {
    pub(crate) model_type: Family,
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) type_vocab_size: usize,
    pub(crate) layer_norm_eps: f32,
    #[serde(default)]
    pad_token_id: usize,
    hidden_act: String,
    position_embedding_type: Option<String>,
    #[serde(default)]
    id2label: BTreeMap<usize, String>,
    #[serde(default)]
    pub(crate) position_buckets: i64,
    #[serde(default)]
    pub(crate) max_relative_positions: i64,
    #[serde(default)]
    share_att_key: bool,
    position_biased_input: Option<bool>,
    conv_kernel_size: Option<usize>,
    /// A list, or one text with bars between.
    #[serde(default)]
    pos_att_type: serde_json::Value,
    pooler_hidden_act: Option<String>,
}

impl Config {
    /// Refuses a model that would load but give other outputs than it was trained to.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let config: Self = serde_json::from_slice(json).map_err(|error| format!("config.json: {error}"))?;
        let is_v3 = config.share_att_key
            && ["c2p", "p2c"].iter().all(|term| config.pos_att_type.to_string().contains(term))
            && config.pooler_hidden_act.as_ref().is_none_or(|activation| activation == "gelu")
            && config.position_buckets >= 4
            && config.position_biased_input == Some(false)
            && config.conv_kernel_size.unwrap_or(0) == 0;
        let sizes = [config.hidden_size, config.intermediate_size, config.num_hidden_layers, config.max_tokens()];
        let fault = if config.hidden_act != "gelu" {
            "hidden_act must be gelu"
        } else if config.position_embedding_type.as_ref().is_some_and(|kind| kind != "absolute") {
            "position_embedding_type must be absolute"
        } else if config.model_type == Family::Deberta && !is_v3 {
            "of the DeBERTa models, only version 3 is supported"
        } else if sizes.contains(&0) || config.hidden_size.checked_rem(config.num_attention_heads) != Some(0) {
            "its sizes don't fit together"
        } else {
            return Ok(config);
        };
        Err(format!("config.json: {fault}").into())
    }

    /// The longest input. Some models take more, but attention's memory grows with the square of it.
    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position()).min(512)
    }

    /// Which of a classifier's outputs has this label.
    pub fn label(&self, name: &str) -> Option<usize> {
        self.id2label.iter().find(|(_, label)| label.eq_ignore_ascii_case(name)).map(|(&output, _)| output)
    }

    pub fn outputs(&self) -> usize {
        if self.id2label.is_empty() { 2 } else { self.id2label.len() }
    }

    pub(crate) fn first_position(&self) -> usize {
        if self.model_type == Family::Roberta { self.pad_token_id + 1 } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_that_we_would_run_wrongly_is_refused_by_its_field() {
        let bert = r#"{"model_type": "bert", "hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2,
            "num_hidden_layers": 1, "max_position_embeddings": 9, "type_vocab_size": 2, "layer_norm_eps": 0,
            "hidden_act": "gelu"}"#;
        assert_eq!(Config::parse(bert.as_bytes()).unwrap().max_tokens(), 9);
        for (from, to, words) in [
            ("bert", "mpnet", "mpnet"),
            ("bert", "deberta-v2", "version 3"),
            ("gelu", "relu", "hidden_act"),
            ("heads\": 2", "heads\": 0", "sizes"),
        ] {
            let error = Config::parse(bert.replace(from, to).as_bytes()).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
