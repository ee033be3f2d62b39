//! Makes a toolbox from an Agent's `tools`.

use std::sync::Arc;

use bridle_crds::{Inputs, agent::tool::ToolSpec, sandbox::NEEDS_CLUSTER};
use serde_json::Value;

use crate::{
    BuildError, Definition, Mode, Toolbox,
    a2a::RemoteAgent,
    calculator::MAX_EXPRESSION_BYTES,
    http::Endpoint,
    mcp, sandbox,
    schema::{Validator, one_string},
    secrets::Secrets,
    table::Lookup,
    toolbox::{Runner, Tool},
    web::{Fetcher, Searcher},
};

/// The longest tool name that every provider takes.
const MAX_NAME_CHARS: usize = 64;

/// A tool, before it is given its place in the toolbox.
pub(crate) struct Offer {
    /// One of `ToolSpec::members`.
    pub member: String,
    pub description: String,
    /// The schema of all arguments, bound ones included.
    pub schema: Value,
    pub runner: Runner,
}

impl Toolbox {
    /// Reads the tables and Secrets that `specs` name, and asks each MCP server for its tools.
    pub async fn build(specs: &[ToolSpec], inputs: &Inputs, mode: &Mode) -> Result<Self, BuildError> {
        let mut toolbox = Self::default();
        for (index, spec) in specs.iter().enumerate() {
            let path = format!("spec.tools[{index}]");
            if let Some(fault) = spec.check(&path).into_iter().next() {
                return Err(BuildError::invalid(fault.path, fault.message));
            }
            if spec.sandbox.is_some() && *mode != Mode::Cluster {
                return Err(BuildError::invalid(format!("{path}.sandbox"), NEEDS_CLUSTER));
            }
            let offers = match &spec.mcp {
                Some(server) => mcp::offers(server, &format!("{path}.mcp"), inputs, mode, &mut toolbox.secrets).await?,
                None => vec![offer(spec, &path, inputs, &mut toolbox.secrets)?],
            };
            for offer in offers {
                let name = offered_name(spec, &offer.member, specs);
                if toolbox.find(&name).is_some() {
                    return Err(BuildError::invalid(path, format!("two tools would be named {name:?}")));
                }
                toolbox.tools.push(tool(name, spec, offer).map_err(|message| BuildError::invalid(&path, message))?);
            }
        }
        Ok(toolbox)
    }
}

fn offer(spec: &ToolSpec, path: &str, inputs: &Inputs, secrets: &mut Secrets) -> Result<Offer, BuildError> {
    let (description, schema, runner) = match spec {
        ToolSpec { document_search: Some(search), .. } => (
            "Searches this agent's documents and returns the best passages.".to_owned(),
            one_string("query", "What to look for", 1000),
            Runner::DocumentSearch { limit: search.limit as usize },
        ),
        ToolSpec { agent: Some(agent), .. } => (
            format!("Asks the agent {} and returns its answer.", agent.name),
            one_string("message", "The whole request. The other agent doesn't see this conversation", 8000),
            Runner::Agent(agent.clone()),
        ),
        ToolSpec { calculator: Some(_), .. } => (
            "Does exact arithmetic: + - * / ^ mod, percentages, abs, round, floor, ceil, sqrt, min, max, sum, avg."
                .to_owned(),
            one_string("expression", "For example: round(19.99 * 3 * 1.19, 2)", MAX_EXPRESSION_BYTES),
            Runner::Calculator,
        ),
        ToolSpec { table: Some(table), .. } => {
            let lookup = Lookup::new(table, &format!("{path}.table"), inputs)?;
            (lookup.description(), lookup.schema(), Runner::Table(Arc::new(lookup)))
        }
        ToolSpec { web_search: Some(search), .. } => (
            "Searches the web and returns titles, addresses and extracts.".to_owned(),
            one_string("query", "What to search for", 400),
            Runner::WebSearch(Searcher::new(search, &format!("{path}.webSearch"), inputs, secrets)?),
        ),
        ToolSpec { web_fetch: Some(fetch), .. } => (
            match fetch.allow.as_slice() {
                [] => "Fetches a public web page and returns its text.".to_owned(),
                prefixes => format!("Fetches a web page under {} and returns its text.", prefixes.join(" or ")),
            },
            one_string("url", "The page's full address", 2048),
            Runner::WebFetch(Fetcher::new(fetch, &format!("{path}.webFetch"))?),
        ),
        ToolSpec { a2a: Some(agent), .. } => (
            "Asks an outside agent, and returns its answer.".to_owned(),
            one_string("message", "The whole request. The agent sees nothing else of this conversation.", 8000),
            Runner::A2a(RemoteAgent::new(agent, &format!("{path}.a2a"), inputs, secrets)?.into()),
        ),
        ToolSpec { http: Some(http), .. } => {
            let endpoint = Endpoint::new(http, &format!("{path}.http"), inputs, secrets)?;
            (
                "Sends an HTTP request and returns the reply.".to_owned(),
                endpoint.schema(),
                Runner::Http(endpoint.into()),
            )
        }
        ToolSpec { sandbox: Some(spec), .. } => {
            (sandbox::description(spec), sandbox::schema(), Runner::Sandbox(spec.clone()))
        }
        _ => return Err(BuildError::invalid(path, "says nothing of what kind of tool it is")),
    };
    Ok(Offer { member: spec.name.clone(), description, schema, runner })
}

fn tool(name: String, spec: &ToolSpec, offer: Offer) -> Result<Tool, String> {
    let Offer { member, description, schema, runner } = offer;
    let validator = Validator::new(&schema).map_err(|message| format!("{member}: {message}"))?;
    let parameters = match &runner {
        Runner::Mcp(remote) => remote.without_bound(schema),
        _ => schema,
    };
    let description = match &spec.description {
        Some(purpose) => format!("{purpose}\n{description}"),
        None => description,
    };
    Ok(Tool {
        definition: Definition { name, description, parameters, kind: runner.kind() },
        validator,
        approval: spec.approval_for(&member),
        timeout: spec.call_timeout(),
        runner,
    })
}

/// An MCP tool keeps its own name, unless another tool has it too.
fn offered_name(spec: &ToolSpec, member: &str, all: &[ToolSpec]) -> String {
    let is_shared = all.iter().flat_map(ToolSpec::members).filter(|other| *other == member).count() > 1;
    let name = if spec.mcp.is_some() && is_shared { format!("{}_{member}", spec.name) } else { member.to_owned() };
    name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).take(MAX_NAME_CHARS).collect()
}
