//! The tools that an Agent may call. Nothing that isn't listed here is offered to its model.

mod a2a;
mod builtin;
mod http;
mod mcp;
mod template;
mod web;

use std::collections::BTreeMap;

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::http::{check_headers, check_url};
pub use self::{
    a2a::A2aTool,
    builtin::{AgentTool, CalculatorTool, DateOrder, DecimalMark, DocumentSearchTool, TableTool},
    http::{BodyFormat, HttpMethod, HttpTool},
    mcp::McpTool,
    template::{Template, TemplatePart, UserField},
    web::{SearchProvider, WebFetchTool, WebSearchTool},
};
use crate::{ApprovalSpec, Duration, FieldError, References, SecretKeyRef, sandbox::SandboxSpec};

const MAX_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);

/// One tool. Set exactly one of the fields that give its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new(
    "[has(self.documentSearch), has(self.calculator), has(self.table), has(self.webSearch), has(self.webFetch), \
     has(self.http), has(self.mcp), has(self.agent), has(self.a2a), has(self.sandbox)].exists_one(given, given)"
).message("set exactly one of documentSearch, calculator, table, webSearch, webFetch, http, mcp, agent, a2a and sandbox"))]
pub struct ToolSpec {
    /// The name that the model calls it by. The tools of an MCP server keep their own names.
    #[schemars(length(min = 1, max = 48), regex(pattern = r"^[A-Za-z][A-Za-z0-9_-]*$"))]
    pub name: String,
    /// Tells the model what the tool is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub description: Option<String>,
    /// Searches the Agent's own knowledge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document_search: Option<DocumentSearchTool>,
    /// Does exact arithmetic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calculator: Option<CalculatorTool>,
    /// Looks up rows in a CSV or JSON table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<TableTool>,
    /// Searches the web.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub web_search: Option<WebSearchTool>,
    /// Reads a web page that the model chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub web_fetch: Option<WebFetchTool>,
    /// Sends an HTTP request made from a template.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub http: Option<HttpTool>,
    /// Calls tools of an MCP server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp: Option<McpTool>,
    /// Asks another Agent in this namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentTool>,
    /// Asks an outside agent that speaks A2A.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub a2a: Option<A2aTool>,
    /// Runs shell commands and Python, and writes and deletes files, in a sealed Job. Files last as long as the thread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Box<SandboxSpec>>,
    /// How long one call may take, up to 10m. The default is 30s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Makes calls wait for a person. Web search, page fetch, HTTP methods other than GET, MCP tools, A2A agents and
    /// the sandbox wait even without it, unless it says `required: false`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalSpec>,
}

/// A named value that is read from a Secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretValue {
    /// The name of the header or environment variable.
    #[schemars(length(min = 1, max = 128))]
    pub name: String,
    /// Where its value is.
    pub secret_key_ref: SecretKeyRef,
}

impl ToolSpec {
    /// The faults that the schema and its CEL rules can't see. `path` is this tool's, such as `spec.tools[0]`.
    pub fn check(&self, path: &str) -> Vec<FieldError> {
        let mut errors = Vec::new();
        if let Some(table) = &self.table {
            check_user_templates(&table.bind, &format!("{path}.table.bind"), &mut errors);
        }
        if let Some(search) = &self.web_search {
            search.check(&format!("{path}.webSearch"), &mut errors);
        }
        if let Some(fetch) = &self.web_fetch {
            fetch.check(&format!("{path}.webFetch"), &mut errors);
        }
        if let Some(http) = &self.http {
            http.check(&format!("{path}.http"), &mut errors);
        }
        if let Some(mcp) = &self.mcp {
            mcp.check(&format!("{path}.mcp"), &mut errors);
        }
        if let Some(agent) = &self.a2a {
            agent.check(&format!("{path}.a2a"), &mut errors);
        }
        if let Some(sandbox) = &self.sandbox {
            errors.extend(sandbox.check(&format!("{path}.sandbox")));
            if self.timeout.is_some() {
                errors.push(FieldError::new(format!("{path}.timeout"), "a sandbox's time limit is sandbox.timeout"));
            }
        }
        if self.call_timeout().is_zero() || self.call_timeout() > MAX_TIMEOUT {
            errors.push(FieldError::new(format!("{path}.timeout"), "must be more than zero and at most 10m"));
        }
        // A misspelt name here would leave the tool that was meant without its approval.
        for (index, name) in self.approval.iter().flat_map(|approval| approval.tools.iter().enumerate()) {
            if !self.members().contains(name) {
                errors.push(FieldError::new(
                    format!("{path}.approval.tools[{index}]"),
                    format!("{name:?} is not one of this entry's tools: {}", self.members().join(", ")),
                ));
            }
        }
        errors
    }

    /// Adds the ConfigMaps and Secrets that this tool reads.
    pub fn references(&self, path: &str, into: &mut References) {
        if let Some(table) = &self.table {
            into.config_map(format!("{path}.table.configMap"), &table.config_map.name);
        }
        if let Some(key) = self.web_search.as_ref().and_then(|search| search.api_key_secret_ref.as_ref()) {
            into.secret(format!("{path}.webSearch.apiKeySecretRef"), &key.name);
        }
        if let Some(sandbox) = &self.sandbox {
            sandbox.references(&format!("{path}.sandbox"), into);
        }
        let http = self.http.iter().map(|http| ("http.headersFrom", &http.headers_from));
        let mcp =
            self.mcp.iter().flat_map(|mcp| [("mcp.headersFrom", &mcp.headers_from), ("mcp.envFrom", &mcp.env_from)]);
        let a2a = self.a2a.iter().map(|agent| ("a2a.headersFrom", &agent.headers_from));
        for (field, values) in http.chain(mcp).chain(a2a) {
            for (index, value) in values.iter().enumerate() {
                into.secret(format!("{path}.{field}[{index}].secretKeyRef"), &value.secret_key_ref.name);
            }
        }
    }

    /// The field, relative to this tool, that works in local mode alone.
    pub fn local_only_field(&self) -> Option<&'static str> {
        self.mcp.as_ref().filter(|mcp| !mcp.command.is_empty()).map(|_| "mcp.command")
    }

    /// How long one call may take.
    pub fn call_timeout(&self) -> std::time::Duration {
        self.timeout.map_or(std::time::Duration::from_secs(30), Into::into)
    }

    /// The tools that this entry stands for: the allowed ones of an MCP server, or else itself.
    pub fn members(&self) -> &[String] {
        self.mcp.as_ref().map_or(std::slice::from_ref(&self.name), |mcp| &mcp.allow)
    }

    /// The approval that a call to `member` waits for, if any.
    pub fn approval_for(&self, member: &str) -> Option<ApprovalSpec> {
        let Some(approval) = &self.approval else {
            return self.is_risky().then(ApprovalSpec::default);
        };
        let listed = approval.tools.is_empty() || approval.tools.iter().any(|name| name == member);
        match (approval.required, listed) {
            (true, true) => Some(approval.clone()),
            // Opting out for some tools leaves the others waiting.
            (false, false) => Some(ApprovalSpec { required: true, ..approval.clone() }),
            _ => None,
        }
    }

    /// Whether a call can change something, or carry what the model has seen to a third party.
    fn is_risky(&self) -> bool {
        self.web_search.is_some()
            || self.web_fetch.is_some()
            || self.mcp.is_some()
            || self.a2a.is_some()
            || self.sandbox.is_some()
            || self.http.as_ref().is_some_and(|http| http.method != HttpMethod::Get)
    }
}

/// Checks templates that may name the user but no argument.
fn check_user_templates(templates: &BTreeMap<String, Template>, path: &str, errors: &mut Vec<FieldError>) {
    for (name, template) in templates {
        if let Err(message) = template.check(&[]) {
            errors.push(FieldError::new(format!("{path}.{name}"), message));
        }
    }
}

#[cfg(test)]
mod tests;
