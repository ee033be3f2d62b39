use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Withheld {
    pub path: String,
    pub reason: String,
}

/// Where the code that the roles started with came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub budget: usize,
    pub tokens: usize,
    pub pieces: Vec<Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    pub symbol: Option<String>,
    pub tokens: usize,
    /// Of the piece's text: UTF-8, with LF line endings.
    pub sha256: String,
    pub reason: String,
    /// What each signal of the search gave the file.
    pub signals: BTreeMap<String, f32>,
}

/// What the policy said to a role's write, or to a read that it denied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub role: String,
    pub tool: String,
    pub path: String,
    pub allowed: bool,
    pub reason: Option<String>,
    /// Whether it came after a taint.
    pub tainted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taint {
    /// A path, or the name of some other text.
    pub source: String,
    pub line: usize,
    pub excerpt: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The SHA-256 of the diff.
    pub digest: String,
    pub bytes: usize,
    pub added: usize,
    pub removed: usize,
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub status: FileStatus,
    pub added: usize,
    pub removed: usize,
    /// Of its new content.
    pub sha256: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
}

/// One sandbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub kind: RunKind,
    /// The digest of the files that it was given.
    pub tree: String,
    pub commands: Vec<CommandRecord>,
    pub job: String,
    pub image: String,
    /// What was proven of its isolation.
    pub isolation: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunKind {
    Setup,
    Base,
    /// The base, with only the patch's tests.
    NewTests,
    Patch,
    /// A role's `run_tests`.
    Trial,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandRecord {
    pub command: Vec<String>,
    pub ending: String,
    pub millis: u64,
    /// The end of what it printed, if it failed in `setup` or on the base. The gates have the rest.
    pub output: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub tokens: u64,
    /// Of work, over all workers.
    pub seconds: f64,
    pub workers: u32,
    pub roles: BTreeMap<String, RoleUsage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RoleUsage {
    pub route: String,
    pub models: BTreeSet<String>,
    pub calls: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Option<f64>,
}

/// SHA-256, in hex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Digests {
    pub spec: Option<String>,
    pub base_tree: Option<String>,
    /// Of what `setup` installed.
    pub environment: Option<String>,
    pub tested_tree: Option<String>,
    /// Of the base with the diff applied.
    pub released_tree: Option<String>,
}
