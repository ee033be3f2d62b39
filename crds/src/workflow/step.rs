//! What every step has: when it runs, how often, and for how long.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{AgentStep, ApprovalStep, ModelStep, Text, ToolStep, VoteStep, WorkflowStep, any_object, check_timeout};
use crate::{Duration, FieldError, References, agent::ToolSpec};

pub(super) const NAME_RULE: &str = "a name has up to 63 letters, digits, _ and -, and starts with a letter or _";
const ONE_KIND: &str =
    "set exactly one of compute, agent, model, tool, vote, sandbox, codingTask, approval and workflow";

/// One step. Set exactly one of the fields that give its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new(
        "[has(self.compute), has(self.agent), has(self.model), has(self.tool), has(self.vote), has(self.sandbox), \
         has(self.codingTask), has(self.approval), has(self.workflow)].exists_one(given, given)"
    ).message(ONE_KIND),
)]
pub struct StepSpec {
    /// Expressions read this step as `steps.NAME.outputs`, or as `steps['NAME'].outputs` if the name has a hyphen.
    #[schemars(length(min = 1, max = 63), regex(pattern = r"^[A-Za-z_][A-Za-z0-9_-]*$"))]
    pub name: String,
    /// What the step is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub description: Option<String>,
    /// Steps to wait for, beside those that this step's expressions read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = super::MAX_STEPS), inner(length(min = 1, max = 63)))]
    pub depends_on: Vec<String>,
    /// A condition. When it is false or null the step is skipped; its dependents still run, and read null.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Text>,
    /// Conditions that must hold each time the step is about to work. One that doesn't fails the step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub require: Vec<Requirement>,
    /// A list of up to 1,000 items. The step works once for each, reading `item` and `index`, and its one output is
    /// `items`: the outputs for each, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_each: Option<Text>,
    /// Repeats the step. Each round reads `iteration`, from 1, and `previous`, the outputs of the round before.
    #[serde(default, rename = "loop", skip_serializing_if = "Option::is_none")]
    pub repeat: Option<LoopSpec>,
    /// Tries again after a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<RetrySpec>,
    /// The longest that one attempt may work. Time spent waiting for approval doesn't count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Works out these outputs from expressions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub compute: Option<Map<String, Value>>,
    /// Asks an Agent, or an outside agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentStep>,
    /// Sends a prompt to a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelStep>,
    /// Calls one of `spec.tools`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolStep>,
    /// Finds the most common of some values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vote: Option<VoteStep>,
    /// Runs a program in a sealed Job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Box<super::SandboxStep>>,
    /// Creates a CodingTask with this spec, and waits until its patch is approved. `issue`, `patch`, `repository.ref`
    /// and, without a `secretRef`, `repository.url` may hold expressions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "super::coding_task::schema")]
    pub coding_task: Option<Box<crate::CodingTaskSpec>>,
    /// Waits for a person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalStep>,
    /// Runs another Workflow, and gives its outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<WorkflowStep>,
    /// Outputs to give in place of the kind's own, which these expressions read as `result`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub outputs: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Requirement {
    /// The condition.
    pub that: Text,
    /// The step's error when the condition is false.
    #[schemars(length(min = 1, max = 1024))]
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoopSpec {
    /// A condition that ends the loop. It reads the round that just finished as `outputs`. Without it, every round
    /// runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Text>,
    /// The most rounds, from 1 to 100: a number or an expression.
    pub max: IntOrString,
    /// What happens when the last round ends with `until` still false. The default is `Continue`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_max: Option<OnSetback>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RetrySpec {
    /// The most attempts, the first included.
    #[schemars(range(min = 1, max = 20))]
    pub attempts: u32,
    /// The wait after the first failure. It doubles after each further one.
    #[serde(default = "default_backoff")]
    pub backoff: Duration,
    /// The longest wait between attempts.
    #[serde(default = "default_max_backoff")]
    pub max_backoff: Duration,
}

fn default_backoff() -> Duration {
    Duration::from_secs(1)
}

fn default_max_backoff() -> Duration {
    Duration::from_secs(300)
}

impl RetrySpec {
    pub fn new(attempts: u32) -> Self {
        Self { attempts, backoff: default_backoff(), max_backoff: default_max_backoff() }
    }

    /// The wait before the next attempt once `failures` attempts have failed, or `None` if there is none left.
    pub fn delay_after(&self, failures: u32) -> Option<std::time::Duration> {
        let factor = 2u32.saturating_pow(failures.saturating_sub(1));
        (failures < self.attempts).then(|| self.backoff.0.saturating_mul(factor).min(self.max_backoff.0))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnSetback {
    #[default]
    Fail,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StepKind {
    Compute,
    Agent,
    Model,
    Tool,
    Vote,
    Sandbox,
    CodingTask,
    Approval,
    Workflow,
}

impl StepKind {
    /// The name of the field that gives a step this kind.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Agent => "agent",
            Self::Model => "model",
            Self::Tool => "tool",
            Self::Vote => "vote",
            Self::Sandbox => "sandbox",
            Self::CodingTask => "codingTask",
            Self::Approval => "approval",
            Self::Workflow => "workflow",
        }
    }
}

pub(super) fn is_name(name: &str) -> bool {
    name.len() <= 63
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

impl StepSpec {
    /// `None` unless exactly one kind is set.
    pub fn kind(&self) -> Option<StepKind> {
        let kinds = [
            (StepKind::Compute, self.compute.is_some()),
            (StepKind::Agent, self.agent.is_some()),
            (StepKind::Model, self.model.is_some()),
            (StepKind::Tool, self.tool.is_some()),
            (StepKind::Vote, self.vote.is_some()),
            (StepKind::Sandbox, self.sandbox.is_some()),
            (StepKind::CodingTask, self.coding_task.is_some()),
            (StepKind::Approval, self.approval.is_some()),
            (StepKind::Workflow, self.workflow.is_some()),
        ];
        let mut given = kinds.into_iter().filter_map(|(kind, given)| given.then_some(kind));
        given.next().filter(|_| given.next().is_none())
    }

    /// An error that names this step, as an index is hard to find in a long list.
    pub fn error(&self, path: impl Into<String>, message: &str) -> FieldError {
        FieldError::new(path, format!("step {}: {message}", self.name.escape_debug()))
    }

    pub(super) fn check(&self, path: &str, tools: &[ToolSpec]) -> Vec<FieldError> {
        let mut errors = Vec::from_iter(check_timeout(path, self.timeout));
        let waits = self.approval.is_some();
        let faults = [
            (!is_name(&self.name), ".name", NAME_RULE),
            (self.kind().is_none(), "", ONE_KIND),
            (self.for_each.is_some() && self.repeat.is_some(), ".loop", "a step can't have both loop and forEach"),
            (waits && self.timeout.is_some(), ".timeout", "an approval's time limit is approval.timeout"),
            (self.coding_task.is_some() && self.timeout.is_some(), ".timeout", "a task's limit is codingTask.timeout"),
            (waits && self.retry.is_some(), ".retry", "a decision is final: retry the run to ask again"),
            (
                self.retry.is_some_and(|retry| !(1..=20).contains(&retry.attempts)),
                ".retry.attempts",
                "must be between 1 and 20",
            ),
            (
                self.retry.is_some_and(|retry| retry.backoff > retry.max_backoff),
                ".retry.backoff",
                "must not be more than maxBackoff",
            ),
            (
                self.repeat.as_ref().is_some_and(|repeat| repeat.on_max.is_some() && repeat.until.is_none()),
                ".loop.onMax",
                "needs loop.until",
            ),
        ];
        let faults = faults.into_iter().filter(|(found, ..)| *found);
        errors.extend(faults.map(|(_, field, message)| FieldError::new(format!("{path}{field}"), message)));
        if let Some(agent) = &self.agent {
            agent.check(&format!("{path}.agent"), &mut errors);
        }
        if let Some(model) = &self.model {
            model.check(&format!("{path}.model"), &mut errors);
        }
        if let Some(tool) = &self.tool {
            tool.check(&format!("{path}.tool"), tools, &mut errors);
        }
        if let Some(sandbox) = &self.sandbox {
            sandbox.check(&format!("{path}.sandbox"), &mut errors);
        }
        if let Some(task) = &self.coding_task {
            errors.extend(super::coding_task::check(task, &format!("{path}.codingTask")));
        }
        if let Some(approval) = &self.approval {
            approval.check(&format!("{path}.approval"), &mut errors);
        }
        errors
    }

    pub(super) fn references(&self, path: &str, into: &mut References) {
        if let Some(agent) = &self.agent {
            if let Some(name) = &agent.name {
                into.agent(format!("{path}.agent.name"), name);
            }
            for (index, header) in agent.headers_from.iter().enumerate() {
                into.secret(format!("{path}.agent.headersFrom[{index}].secretKeyRef"), &header.secret_key_ref.name);
            }
        }
        if let Some(route) = self.model.as_ref().and_then(|model| model.route.as_ref()) {
            into.route(format!("{path}.model.route"), route);
        }
        if let Some(sandbox) = &self.sandbox {
            sandbox.spec.references(&format!("{path}.sandbox"), into);
        }
        if let Some(task) = &self.coding_task {
            task.references(&format!("{path}.codingTask"), into);
        }
        if let Some(approval) = &self.approval {
            approval.policy().references(&format!("{path}.approval"), into);
        }
        if let Some(workflow) = &self.workflow {
            into.workflow(format!("{path}.workflow.name"), &workflow.name);
        }
    }
}
