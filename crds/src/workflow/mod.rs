//! The Workflow and WorkflowRun kinds. Expressions and the shape of the graph are checked by `bridle-plan`.

mod action;
mod coding_task;
mod command;
mod input;
mod run;
mod sandbox;
mod schedule;
pub mod status;
mod step;
mod timetable;

use std::collections::{BTreeMap, BTreeSet};

use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::{
    action::{AgentProtocol, AgentStep, ApprovalStep, ModelStep, ToolStep, VoteStep, WorkflowStep},
    command::{MAX_TOKEN_BYTES, RunCommand},
    input::{InputSpec, InputType},
    run::{WorkflowRun, WorkflowRunSpec},
    sandbox::SandboxStep,
    schedule::{ConcurrencyPolicy, ScheduleSpec},
    status::{RunPhase, StepPhase, WorkflowRunStatus, WorkflowStatus},
    step::{LoopSpec, OnSetback, Requirement, RetrySpec, StepKind, StepSpec},
    timetable::Timetable,
};
use crate::{
    Duration, FieldError, References,
    agent::ToolSpec,
    schema::{any_object, any_value},
};

pub const MAX_STEPS: usize = 2000;
const MAX_TIMEOUT: Duration = Duration::from_secs(2160 * 3600);

/// The inputs that a run takes, its steps, and the outputs that it gives. Strings may hold CEL inside `${...}`.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "bridle.dev",
    version = "v1alpha1",
    kind = "Workflow",
    namespaced,
    status = "WorkflowStatus",
    shortname = "bwf",
    category = "bridle",
    doc = "A graph of steps that run inside the namespace's runtime.",
    printcolumn = r#"{"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name": "Steps", "type": "integer", "jsonPath": ".status.steps"}"#,
    printcolumn = r#"{"name": "Schedule", "type": "string", "jsonPath": ".spec.schedule.cron"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Next", "type": "string", "priority": 1, "jsonPath": ".status.nextScheduleTime"}"#,
    printcolumn = r#"{"name": "Message", "type": "string", "priority": 1, "jsonPath": ".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowSpec {
    /// What the Workflow is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub description: Option<String>,
    /// The inputs, by name. Expressions read them as `inputs.NAME`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub inputs: BTreeMap<String, InputSpec>,
    /// The tools that `tool` steps may call, declared as an Agent's are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub tools: Vec<ToolSpec>,
    /// The steps, in any order. Each runs after those in its `dependsOn` and those that its expressions read.
    #[schemars(
        length(min = 1, max = MAX_STEPS),
        extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"])
    )]
    pub steps: Vec<StepSpec>,
    /// The run's outputs, by name. One that is null fails the run, unless `optionalOutputs` lists it.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub outputs: Map<String, Value>,
    /// The outputs that may be null.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256), inner(length(min = 1, max = 253)))]
    pub optional_outputs: Vec<String>,
    /// How many steps of one run, or items of a `forEach`, work at once.
    #[serde(default = "default_parallelism")]
    #[schemars(range(min = 1, max = 256))]
    pub parallelism: u32,
    /// The longest that a run may take from its start, waits for approval included. The default is no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Starts runs at set times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<ScheduleSpec>,
}

pub fn default_parallelism() -> u32 {
    16
}

/// Text that may hold CEL inside `${...}`. Text that is one expression and nothing else has that expression's type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Text(#[schemars(length(max = 65536))] pub String);

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

fn check_timeout(path: &str, timeout: Option<Duration>) -> Option<FieldError> {
    let out_of_range = timeout.is_some_and(|timeout| timeout.0.is_zero() || timeout > MAX_TIMEOUT);
    out_of_range.then(|| FieldError::new(format!("{path}.timeout"), "must be more than zero and at most 2160h"))
}

impl WorkflowSpec {
    /// What the schema can't check, expressions and the graph apart. `Plan::compile` includes these checks.
    pub fn check(&self) -> Vec<FieldError> {
        let mut errors = Vec::from_iter(check_timeout("spec", self.timeout));
        if self.steps.is_empty() || self.steps.len() > MAX_STEPS {
            errors.push(FieldError::new("spec.steps", format!("must have from 1 to {MAX_STEPS} steps")));
        }
        if !(1..=256).contains(&self.parallelism) {
            errors.push(FieldError::new("spec.parallelism", "must be between 1 and 256"));
        }
        errors.extend(self.schedule.iter().flat_map(ScheduleSpec::check));
        for (name, input) in &self.inputs {
            errors.extend(input.check(name, &self.inputs));
        }
        for (index, tool) in self.tools.iter().enumerate() {
            errors.extend(check_tool(&format!("spec.tools[{index}]"), tool));
        }
        let mut names = BTreeSet::new();
        for (index, step) in self.steps.iter().enumerate() {
            let path = format!("spec.steps[{index}]");
            let mut found = step.check(&path, &self.tools);
            if !names.insert(&step.name) {
                found.push(FieldError::new(format!("{path}.name"), "another step has this name"));
            }
            errors.extend(found.into_iter().map(|error| step.error(error.path, &error.message)));
        }
        for (index, name) in self.optional_outputs.iter().enumerate() {
            if !self.outputs.contains_key(name) {
                let path = format!("spec.optionalOutputs[{index}]");
                errors.push(FieldError::new(path, format!("there is no output {name:?}")));
            }
        }
        errors
    }

    /// The fields that work only in local mode, as they would reach into a runtime's pod.
    pub fn check_for_cluster(&self) -> Vec<FieldError> {
        let tools = self.tools.iter().enumerate();
        let fields =
            tools.filter_map(|(index, tool)| Some(format!("spec.tools[{index}].{}", tool.local_only_field()?)));
        fields.map(|path| FieldError::new(path, "works only in local mode")).collect()
    }

    /// The steps that need a sandbox. They are refused before any other step has had its effect.
    pub fn check_for_local_mode(&self) -> Vec<FieldError> {
        let refusals = self.steps.iter().enumerate().filter_map(|(index, step)| {
            let kind = step.kind().filter(|kind| matches!(kind, StepKind::Sandbox | StepKind::CodingTask))?;
            Some(step.error(format!("spec.steps[{index}].{}", kind.as_str()), crate::sandbox::NEEDS_CLUSTER))
        });
        refusals.collect()
    }

    pub fn references(&self) -> References {
        let mut references = References::default();
        for (index, tool) in self.tools.iter().enumerate() {
            let path = format!("spec.tools[{index}]");
            tool.references(&path, &mut references);
            if let Some(approval) = &tool.approval {
                approval.references(&format!("{path}.approval"), &mut references);
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
            step.references(&format!("spec.steps[{index}]"), &mut references);
        }
        references
    }

    /// The step that a path such as `spec.steps[2].agent` lies in, so that a message can name it.
    pub fn step_at(&self, path: &str) -> Option<&StepSpec> {
        let (index, _) = path.strip_prefix("spec.steps[")?.split_once(']')?;
        self.steps.get(index.parse::<usize>().ok()?)
    }
}

fn check_tool(path: &str, tool: &ToolSpec) -> Vec<FieldError> {
    let mut errors = tool.check(path);
    for (field, given) in [("documentSearch", tool.document_search.is_some()), ("agent", tool.agent.is_some())] {
        if given {
            errors.push(FieldError::new(format!("{path}.{field}"), "is for Agents: use an agent step"));
        }
    }
    if tool.sandbox.is_some() {
        errors.push(FieldError::new(format!("{path}.sandbox"), "is for Agents: use a sandbox step"));
    }
    if tool.approval.as_ref().is_some_and(|approval| approval.by == crate::Decider::Requester) {
        errors.push(FieldError::new(
            format!("{path}.approval.by"),
            "a run has no thread in which its requester could decide",
        ));
    }
    errors
}
