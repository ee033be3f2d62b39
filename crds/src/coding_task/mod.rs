//! The CodingTask kind: an issue on a repository, ending in a verified patch that waits for approval.

mod repository;
mod sandbox;
mod status;

use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    repository::Repository,
    sandbox::{Coverage, SecretVariable, Setup, TaskSandbox},
    status::{CodingTaskStatus, GateStatus, GateVerdict, MAX_GATES_LISTED, PatchStatus},
};
use crate::{ApprovalSpec, Duration, FieldError, LocalRef, Notify, References};

pub const MAX_ISSUE_BYTES: usize = 65_536;
pub const MAX_PATCH_BYTES: usize = 524_288;

const ONE_SOURCE: &str = "set exactly one of modelRef and patch";
const NEEDS_ISSUE: &str = "a model needs an issue to work on";
const NO_ROLES: &str = "a patch is verified with no model";
const NEEDS_REQUESTER: &str = "approval.forbidSelfApproval needs it";

/// The repository, what to change in it, and how a change is proven. It can't be changed.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "bridle.dev",
    version = "v1alpha1",
    kind = "CodingTask",
    namespaced,
    status = "CodingTaskStatus",
    shortname = "bct",
    category = "bridle",
    doc = "An issue on a repository, ending in a patch that is proven in a sandbox and released on approval.",
    printcolumn = r#"{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name": "Files", "type": "integer", "jsonPath": ".status.patch.files"}"#,
    printcolumn = r#"{"name": "Repairs", "type": "integer", "jsonPath": ".status.repairs"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Attempt", "type": "integer", "priority": 1, "jsonPath": ".status.attempt"}"#,
    printcolumn = r#"{"name": "Repository", "type": "string", "priority": 1, "jsonPath": ".spec.repository.url"}"#,
    printcolumn = r#"{"name": "Message", "type": "string", "priority": 1, "jsonPath": ".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("self == oldSelf").message("a task's spec is immutable: create another task"),
    validation = Rule::new("has(self.modelRef) != has(self.patch)").message(ONE_SOURCE),
    validation = Rule::new("!has(self.modelRef) || has(self.issue)").message(NEEDS_ISSUE).field_path(".issue"),
    validation = Rule::new("!has(self.patch) || !has(self.roles)").message(NO_ROLES).field_path(".roles"),
    validation = Rule::new("duration(self.timeout) >= duration('1s') && duration(self.timeout) <= duration('24h')")
        .message("must be between 1s and 24h").field_path(".timeout"),
    validation = Rule::new("!self.approval.forbidSelfApproval || has(self.requestedBy)")
        .message(NEEDS_REQUESTER).field_path(".requestedBy"),
)]
pub struct CodingTaskSpec {
    /// The git repository. Bridle only reads it.
    pub repository: Repository,
    /// What is wrong or wanted, as in a bug report. Names, paths and stack traces help to find the code.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(min = 1, max = MAX_ISSUE_BYTES))]
    pub issue: String,
    /// The ModelRoute that writes the patch. Set this or `patch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_ref: Option<LocalRef>,
    /// Other models for some of the roles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roles: Option<Roles>,
    /// A unified diff that was made elsewhere. It goes through the same gates, with no model.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = MAX_PATCH_BYTES))]
    pub patch: Option<String>,
    /// What a patch may touch.
    #[serde(default)]
    pub scope: Scope,
    /// Where and how the repository's tests run.
    pub sandbox: TaskSandbox,
    /// How many times a patch that fails a gate goes back to the model.
    #[serde(default = "default_max_repairs")]
    #[schemars(range(max = 10))]
    pub max_repairs: u32,
    /// The most tokens that all roles together may use, prompts included.
    #[serde(default = "default_max_tokens")]
    #[schemars(range(min = 1, max = 100_000_000))]
    pub max_tokens: u32,
    /// The most rounds of tool calls that a role gets each time it works.
    #[serde(default = "default_max_steps")]
    #[schemars(range(min = 1, max = 500))]
    pub max_steps: u32,
    /// The most tokens of the repository's code that a role is given to start with.
    #[serde(default = "default_context_tokens")]
    #[schemars(range(min = 256, max = 200_000))]
    pub context_tokens: u32,
    /// The longest that the work may take, from 1s to 24h. The waits for a worker and for approval don't count.
    #[serde(default = "default_timeout")]
    pub timeout: Duration,
    /// The most workers. One that is lost is replaced by another, which goes on from the last checkpoint.
    #[serde(default = "default_max_attempts")]
    #[schemars(range(min = 1, max = 10))]
    pub max_attempts: u32,
    /// Who has to agree before the patch can be downloaded.
    #[serde(default)]
    pub approval: TaskApproval,
    /// The username of whoever asked for the task, checked at admission. `forbidSelfApproval` needs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 512))]
    pub requested_by: Option<String>,
}

fn default_max_repairs() -> u32 {
    2
}

fn default_max_tokens() -> u32 {
    1_000_000
}

fn default_max_steps() -> u32 {
    30
}

fn default_context_tokens() -> u32 {
    6000
}

fn default_timeout() -> Duration {
    Duration::from_secs(3600)
}

fn default_max_attempts() -> u32 {
    3
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Roles {
    /// Reads the issue and the code, and plans the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub analyst: Option<RoleSpec>,
    /// Edits the code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub implementer: Option<RoleSpec>,
    /// Writes tests, and can edit nothing else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_author: Option<RoleSpec>,
    /// Judges the patch, and sees nothing of the others' conversations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<RoleSpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoleSpec {
    /// The ModelRoute for this role, in place of `spec.modelRef`.
    pub model_ref: LocalRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Analyst,
    Implementer,
    TestAuthor,
    Reviewer,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Analyst, Self::Implementer, Self::TestAuthor, Self::Reviewer];

    /// Its field in `spec.roles`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Analyst => "analyst",
            Self::Implementer => "implementer",
            Self::TestAuthor => "testAuthor",
            Self::Reviewer => "reviewer",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    /// Globs, from the repository's root, of the files that may change. The default is all files. CI and credential
    /// files never may.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(min = 1, max = 256)))]
    pub paths: Vec<String>,
    /// Globs of files that may not change, even though `paths` has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(min = 1, max = 256)))]
    pub exclude: Vec<String>,
    /// The most files that may change.
    #[serde(default = "default_max_files")]
    #[schemars(range(min = 1, max = 1000))]
    pub max_files: u32,
}

fn default_max_files() -> u32 {
    20
}

impl Default for Scope {
    fn default() -> Self {
        Self { paths: Vec::new(), exclude: Vec::new(), max_files: default_max_files() }
    }
}

// Unlike an `ApprovalSpec` it can't be switched off: no manifest releases a patch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("duration(self.timeout) >= duration('1s') && duration(self.timeout) <= duration('720h')")
        .message("must be between 1s and 720h").field_path(".timeout"),
)]
pub struct TaskApproval {
    /// How many different people must approve. One rejection is enough to reject.
    #[serde(default = "default_quorum")]
    #[schemars(range(min = 1, max = 5))]
    pub quorum: u8,
    /// How long the request waits. If nobody decides in time, the task fails.
    #[serde(default = "default_wait")]
    pub timeout: Duration,
    /// Don't count the approval of `requestedBy`.
    #[serde(default)]
    pub forbid_self_approval: bool,
    /// A webhook to call when the request starts to wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notify: Option<Notify>,
}

fn default_quorum() -> u8 {
    ApprovalSpec::default().quorum
}

fn default_wait() -> Duration {
    ApprovalSpec::default().timeout
}

impl Default for TaskApproval {
    fn default() -> Self {
        let ApprovalSpec { quorum, timeout, forbid_self_approval, notify, .. } = ApprovalSpec::default();
        Self { quorum, timeout, forbid_self_approval, notify }
    }
}

impl TaskApproval {
    /// These settings, as the approval mechanism that all kinds share takes them.
    pub fn policy(&self) -> ApprovalSpec {
        let Self { quorum, timeout, forbid_self_approval, notify } = self.clone();
        ApprovalSpec { quorum, timeout, forbid_self_approval, notify, ..ApprovalSpec::default() }
    }
}

impl CodingTask {
    pub fn references(&self) -> References {
        let mut references = References::default();
        self.spec.references("spec", &mut references);
        references
    }

    /// Drops the long texts, for a cache whose user reads neither.
    pub fn trim(&mut self) {
        self.spec.issue = String::new();
        self.spec.patch = None;
    }
}

impl CodingTaskSpec {
    /// The name of the role's ModelRoute. A task with `patch` has none.
    pub fn route(&self, role: Role) -> Option<&str> {
        self.own_route(role).or(self.model_ref.as_ref()).map(|route| route.name.as_str())
    }

    fn own_route(&self, role: Role) -> Option<&LocalRef> {
        let roles = self.roles.as_ref()?;
        let spec = match role {
            Role::Analyst => &roles.analyst,
            Role::Implementer => &roles.implementer,
            Role::TestAuthor => &roles.test_author,
            Role::Reviewer => &roles.reviewer,
        };
        spec.as_ref().map(|spec| &spec.model_ref)
    }

    /// What the schema can't check. It repeats the CEL rules, which a Workflow's `codingTask` step goes without.
    pub fn check(&self, path: &str) -> Vec<FieldError> {
        let within = |duration: Duration, hours: u64| {
            (Duration::from_secs(1)..=Duration::from_secs(hours * 3600)).contains(&duration)
        };
        let faults = [
            (self.model_ref.is_some() == self.patch.is_some(), "", ONE_SOURCE),
            (self.model_ref.is_some() && self.issue.trim().is_empty(), ".issue", NEEDS_ISSUE),
            (self.patch.is_some() && self.roles.is_some(), ".roles", NO_ROLES),
            (!within(self.timeout, 24), ".timeout", "must be between 1s and 24h"),
            (!within(self.approval.timeout, 720), ".approval.timeout", "must be between 1s and 720h"),
        ];
        let faults = faults.into_iter().filter(|(found, ..)| *found);
        let mut errors: Vec<_> = faults.map(|(_, field, why)| FieldError::new(format!("{path}{field}"), why)).collect();
        errors.extend(self.repository.check(&format!("{path}.repository")));
        for (field, globs) in [("paths", &self.scope.paths), ("exclude", &self.scope.exclude)] {
            for (index, glob) in globs.iter().enumerate() {
                errors.extend(check_relative(format!("{path}.scope.{field}[{index}]"), glob));
            }
        }
        errors.extend(self.sandbox.check(&format!("{path}.sandbox")));
        errors
    }

    pub fn references(&self, path: &str, into: &mut References) {
        if let Some(secret) = &self.repository.secret_ref {
            into.pod_secret(format!("{path}.repository.secretRef"), &secret.name);
        }
        if let Some(route) = &self.model_ref {
            into.route(format!("{path}.modelRef"), &route.name);
        }
        for (role, route) in Role::ALL.into_iter().filter_map(|role| Some((role, self.own_route(role)?))) {
            into.route(format!("{path}.roles.{}.modelRef", role.as_str()), &route.name);
        }
        for (index, variable) in self.sandbox.setup.iter().flat_map(|setup| &setup.env_from).enumerate() {
            into.secret(format!("{path}.sandbox.setup.envFrom[{index}].secretKeyRef"), &variable.secret_key_ref.name);
        }
        self.sandbox.spec.references(&format!("{path}.sandbox"), into);
        self.approval.policy().references(&format!("{path}.approval"), into);
    }
}

fn check_relative(field: String, path: &str) -> Option<FieldError> {
    let leaves = path.starts_with('/') || path.split('/').any(|part| part == "..") || path.contains(char::is_control);
    leaves.then(|| FieldError::new(field, "must be a relative path that stays inside the repository"))
}
