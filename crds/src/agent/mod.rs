//! The Agent kind.

pub mod chat;
pub mod evaluation;
mod knowledge;
mod memory;
pub mod release;
mod status;
pub mod tool;

use kube::{CustomResource, KubeSchema, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    chat::ChatSpec,
    evaluation::EvaluationSpec,
    knowledge::{
        GitSource, KNOWLEDGE_STALE, KnowledgeSource, KnowledgeStatus, RetrievalSpec, SourceStatus, UploadSource,
        UrlSource,
    },
    memory::{FactsSpec, MemorySpec, PerUserSpec},
    release::ReleaseSpec,
    status::AgentStatus,
    tool::ToolSpec,
};
use crate::{Duration, FieldError, LocalRef, References, model_route::backend::Provider, names};

/// What the Agent knows, what it may do, and the model that it uses.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "bridle.dev",
    version = "v1alpha1",
    kind = "Agent",
    namespaced,
    status = "AgentStatus",
    shortname = "bag",
    category = "bridle",
    doc = "An assistant that answers from its documents and tools.",
    printcolumn = r#"{"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name": "Model", "type": "string", "jsonPath": ".spec.modelRef.name"}"#,
    printcolumn = r#"{"name": "Documents", "type": "integer", "jsonPath": ".status.knowledge.documents"}"#,
    printcolumn = r#"{"name": "Approvals", "type": "integer", "jsonPath": ".status.pendingApprovals"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Evaluation", "type": "string", "priority": 1, "jsonPath": ".status.evaluation.phase"}"#,
    printcolumn = r#"{"name": "Message", "type": "string", "priority": 1, "jsonPath": ".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("has(self.modelRef) || (has(self.knowledge) && size(self.knowledge) > 0)")
        .message("an Agent needs knowledge to quote from, or a modelRef").field_path(".knowledge"),
    validation = Rule::new("has(self.modelRef) || !has(self.tools) || size(self.tools) == 0")
        .message("only a model can call tools: set modelRef").field_path(".tools"),
    validation = Rule::new("has(self.modelRef) || !has(self.safety) || !has(self.safety.scope)")
        .message("only a model can judge scope: set modelRef").field_path(".safety.scope"),
    validation = Rule::new(
        "(has(self.knowledge) && size(self.knowledge) > 0) || !has(self.tools) || self.tools.all(t, !has(t.documentSearch))"
    ).message("documentSearch needs knowledge to search").field_path(".tools"),
    validation = Rule::new("has(self.modelRef) || !has(self.release) || !has(self.release.judgeRef)")
        .message("the reader only quotes, so there are no claims to judge: set modelRef").field_path(".release.judgeRef"),
    validation = Rule::new("duration(self.timeout) >= duration('1s') && duration(self.timeout) <= duration('1h')")
        .message("must be between 1s and 1h").field_path(".timeout"),
)]
pub struct AgentSpec {
    /// What the Agent is for. Its model sees this, as does an Agent that uses it as a tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub description: Option<String>,
    /// How the model should behave. The local reader only quotes, and takes no instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 32768))]
    pub instructions: Option<String>,
    /// The ModelRoute that writes the answers. Without one, the local reader quotes the documents or abstains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_ref: Option<LocalRef>,
    /// `Shared` uses the namespace's runtime. `Dedicated` gives the Agent its own pod, account and volume.
    #[serde(default)]
    #[x_kube(validation = Rule::new("self == oldSelf").message("isolation is immutable"))]
    pub isolation: Isolation,
    /// The most model calls in one turn's loop.
    #[serde(default = "default_max_steps")]
    #[schemars(range(min = 1, max = 64))]
    pub max_steps: u32,
    /// The most tokens, in and out, that one turn may use.
    #[serde(default = "default_max_tokens")]
    #[schemars(range(min = 1, max = 10_000_000))]
    pub max_tokens: u32,
    /// The longest that one turn may work. Time spent waiting for approval doesn't count.
    #[serde(default = "default_timeout")]
    pub timeout: Duration,
    /// How the model calls tools: `Native` tool calling, a `Text` protocol for models without it, or `Auto`, which
    /// turns to text when the backend refuses native calls.
    #[serde(default)]
    pub tool_protocol: ToolProtocol,
    /// The documents that the Agent answers from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub knowledge: Vec<KnowledgeSource>,
    /// How the documents are searched. The default fuses keywords and local embeddings, and follows the graph.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retrieval: Option<RetrievalSpec>,
    /// The tools that the model may call. It can call no others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub tools: Vec<ToolSpec>,
    /// Checks on each request, beside the built-in rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safety: Option<SafetySpec>,
    /// What an answer must pass before it is released.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<ReleaseSpec>,
    /// A suite that a changed spec must pass before it serves, and a canary after that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<EvaluationSpec>,
    /// Where the gateway must not send this Agent's prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routing: Option<RoutingSpec>,
    /// What the Agent remembers from one thread to the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<MemorySpec>,
    /// The chat page: its address, its looks, who may use it, and how much.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat: Option<ChatSpec>,
}

fn default_max_steps() -> u32 {
    8
}

fn default_max_tokens() -> u32 {
    100_000
}

fn default_timeout() -> Duration {
    Duration::from_secs(120)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Isolation {
    #[default]
    Shared,
    Dedicated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ToolProtocol {
    #[default]
    Auto,
    Native,
    Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SafetySpec {
    /// What the Agent is willing to help with, in plain words. Its model refuses other requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub scope: Option<String>,
    /// A ModelRoute that judges whether each request is safe. While it is unavailable, requests are refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moderation_ref: Option<LocalRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoutingSpec {
    /// Never copy this Agent's requests to a model that is being rolled out.
    #[serde(default)]
    pub refuse_shadow: bool,
    /// Never let a model that is being rolled out answer for this Agent.
    #[serde(default)]
    pub refuse_canary: bool,
    /// Providers that must not see this Agent's requests, even as fallbacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub refuse_providers: Vec<Provider>,
}

impl AgentSpec {
    /// What the schema can't check, wherever the Agent runs.
    pub fn check(&self) -> Vec<FieldError> {
        let tools = self.tools.iter().enumerate().flat_map(|(index, tool)| tool.check(&format!("spec.tools[{index}]")));
        let tools = tools.chain(self.chat.iter().flat_map(ChatSpec::check));
        let tools = tools.chain(self.memory.iter().flat_map(|memory| memory.check(self.model_ref.is_some())));
        let tools = tools.chain(self.check_release());
        let sources = self.knowledge.iter().enumerate();
        sources.flat_map(|(index, source)| source.check(&format!("spec.knowledge[{index}]"))).chain(tools).collect()
    }

    /// The fields that work only in local mode, as they would reach into a runtime's pod.
    pub fn check_for_cluster(&self) -> Vec<FieldError> {
        let folders = self.knowledge.iter().enumerate().filter(|(_, source)| source.path.is_some());
        let folders = folders.map(|(index, _)| format!("spec.knowledge[{index}].path"));
        let programs = self.tools.iter().enumerate();
        let programs =
            programs.filter_map(|(index, tool)| Some(format!("spec.tools[{index}].{}", tool.local_only_field()?)));
        folders.chain(programs).map(|path| FieldError::new(path, "works only in local mode")).collect()
    }

    pub fn references(&self) -> References {
        let mut references = References::default();
        self.chat.iter().for_each(|chat| chat.references(&mut references));
        if let Some(route) = &self.model_ref {
            references.route("spec.modelRef", &route.name);
        }
        if let Some(route) = self.safety.as_ref().and_then(|safety| safety.moderation_ref.as_ref()) {
            references.route("spec.safety.moderationRef", &route.name);
        }
        for (index, source) in self.knowledge.iter().enumerate() {
            source.references(&format!("spec.knowledge[{index}]"), &mut references);
        }
        if let Some(route) = self.retrieval.as_ref().and_then(|retrieval| retrieval.embedding_ref.as_ref()) {
            references.route("spec.retrieval.embeddingRef", &route.name);
        }
        if let Some(release) = &self.release {
            release.references(&mut references);
        }
        if let Some(evaluation) = &self.evaluation {
            // A revision that has passed goes on serving without its suite.
            references.optional_config_map(evaluation::SUITE_FIELD, &evaluation.suite_ref.name);
        }
        for (index, tool) in self.tools.iter().enumerate() {
            let path = format!("spec.tools[{index}]");
            tool.references(&path, &mut references);
            if let Some(agent) = &tool.agent {
                references.agent(format!("{path}.agent"), &agent.name);
            }
            if let Some(approval) = &tool.approval {
                approval.references(&format!("{path}.approval"), &mut references);
            }
        }
        references
    }

    /// Whether a turn calls any of the local models.
    pub fn needs_local_models(&self) -> bool {
        let retrieval = self.retrieval.clone().unwrap_or_default();
        let for_search = !self.knowledge.is_empty() && (retrieval.embeds_locally() || retrieval.rerank);
        for_search || self.needs_local_verifier() || self.model_ref.is_none()
    }
}

impl Agent {
    /// The name of the runtime that serves this Agent, and of that runtime's objects.
    pub fn runtime_name(&self) -> String {
        match self.spec.isolation {
            Isolation::Shared => names::SHARED_RUNTIME.to_owned(),
            Isolation::Dedicated => names::dedicated_runtime(&self.name_any()),
        }
    }
}
