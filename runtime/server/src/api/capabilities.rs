//! What the caller may use. It shows names only: no address, instruction or secret.

use axum::{Json, http::Uri};
use bridle_protocol::{
    chat::{AgentCapabilities, Capabilities},
    identity::Role,
};
use serde::Deserialize;

use super::{Api, ApiError, Route, caller::Caller, input};

#[derive(Deserialize)]
struct Only {
    agent: Option<String>,
}

pub(super) fn routes() -> Vec<Route<Api>> {
    let route = Route::get("/v1/capabilities", list, "invoke", "The Agents and Workflows that the caller may use");
    vec![route.query::<String>("agent").reply::<Capabilities>().at_hosts()]
}

async fn list(mut caller: Caller, uri: Uri) -> Result<Json<Capabilities>, ApiError> {
    let Only { agent } = input::query(&uri)?;
    if let Some(name) = agent.filter(|name| !name.is_empty()) {
        caller.entrance.agent_name = name;
    }
    let mut agents = std::collections::BTreeMap::new();
    for verb in Role::Owner.verbs() {
        for agent in caller.usable_agents(verb).await? {
            let shown = agents.entry(agent.name.clone()).or_insert_with(|| AgentCapabilities {
                name: agent.name.clone(),
                description: agent.spec.description.clone(),
                verbs: Vec::new(),
                tools: agent.spec.tools.iter().flat_map(|tool| tool.members()).map(|name| name.to_string()).collect(),
                knowledge: agent.spec.knowledge.iter().map(|source| source.name.clone()).collect(),
            });
            shown.verbs.push((*verb).to_owned());
        }
    }
    let (version, workflows) = (env!("CARGO_PKG_VERSION").to_owned(), caller.usable_workflows().await?);
    Ok(Json(Capabilities { version, agents: agents.into_values().collect(), workflows }))
}
