//! One revision of an Agent, ready to answer.

use std::sync::Arc;

use bridle_crds::{AgentSpec, agent::ToolProtocol};
use bridle_knowledge::Knowledge;
use bridle_tools::Toolbox;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::model::{Caller, traits::Traits};

pub struct AgentParts {
    /// What its rows in the database are keyed by.
    pub id: String,
    pub name: String,
    pub revision: String,
    pub spec: AgentSpec,
    /// Absent when the spec has no knowledge.
    pub knowledge: Option<Arc<Knowledge>>,
    pub toolbox: Toolbox,
    /// That of its model, if the gateway knows it.
    pub context_window: Option<usize>,
    pub live: crate::Live,
    pub calibration: Option<Box<crate::Calibration>>,
}

pub struct Agent {
    pub id: String,
    pub name: String,
    pub revision: String,
    pub spec: AgentSpec,
    pub knowledge: Option<Arc<Knowledge>>,
    pub live: crate::Live,
    pub(crate) calibration: Option<Box<crate::Calibration>>,
    pub(crate) toolbox: Toolbox,
    /// The toolbox's definitions, in OpenAI's form.
    pub(crate) tools: Vec<Value>,
    pub(crate) traits: Mutex<Traits>,
}

impl Agent {
    pub fn new(parts: AgentParts) -> Self {
        let AgentParts { id, name, revision, spec, knowledge, toolbox, context_window, live, calibration } = parts;
        let tools = toolbox.definitions().map(|tool| {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
            json!({"type": "function", "function": function})
        });
        let tools = tools.collect();
        Self {
            id,
            name,
            revision,
            spec,
            knowledge,
            live,
            calibration,
            toolbox,
            tools,
            traits: Mutex::new(Traits::new(context_window)),
        }
    }

    pub(crate) fn route(&self) -> Option<&str> {
        self.spec.model_ref.as_ref().map(|route| route.name.as_str())
    }

    pub(crate) fn caller<'a>(&'a self, thread_id: &'a str, high_risk: bool) -> Caller<'a> {
        Caller { agent: &self.name, thread_id, routing: self.spec.routing.as_ref(), high_risk }
    }

    /// Whether a model with these traits is offered the tools in plain text.
    pub(crate) fn uses_text_protocol(&self, known: Traits) -> bool {
        !self.tools.is_empty()
            && match self.spec.tool_protocol {
                ToolProtocol::Auto => !known.takes_native_tools,
                chosen => chosen == ToolProtocol::Text,
            }
    }

    /// The model behind `embeddingRef` that made the index.
    pub(crate) fn routed_embedder(&self) -> Option<String> {
        self.spec.retrieval.as_ref()?.embedding_ref.as_ref()?;
        self.knowledge.as_ref()?.index().model().map(str::to_owned)
    }

    /// Whether its model can propose an action that needs a person's approval.
    pub(crate) fn is_high_risk(&self) -> bool {
        self.spec.tools.iter().any(|tool| tool.members().iter().any(|member| tool.approval_for(member).is_some()))
    }
}

#[cfg(test)]
mod tests {
    use bridle_knowledge::{Index, Signals};

    use super::*;

    #[test]
    fn the_embedder_in_a_fingerprint_follows_the_model_behind_the_route() {
        let knowledge = Arc::new(Knowledge::new(Signals::ALL, None));
        let agent = Agent::new(AgentParts {
            id: "id".into(),
            name: "a".into(),
            revision: "1".into(),
            spec: serde_json::from_value(json!({"retrieval": {"embeddingRef": {"name": "embed"}}})).unwrap(),
            knowledge: Some(knowledge.clone()),
            toolbox: Toolbox::default(),
            context_window: None,
            live: crate::Live::new("a", tokio::sync::broadcast::Sender::new(1)),
            calibration: None,
        });
        for model in ["embed/one/2", "embed/two/2"] {
            knowledge.replace(Index::new(Some(model.into())));
            assert_eq!(agent.routed_embedder().as_deref(), Some(model));
        }
    }
}
