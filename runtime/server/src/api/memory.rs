//! The Agent's facts, each user's memories, and the export and erasure of a user's data.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{StatusCode, Uri},
};
use bridle_agent::Agent;
use bridle_protocol::{
    User,
    memory::{Consent, Consolidation, Erased, Fact, FactList, FactText, Memory, MemoryList, NewMemory, UserExport},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Api, ApiError, Route, caller::Caller, input};

type Reply<T> = Result<Json<T>, ApiError>;

pub(super) fn routes() -> Vec<Route<Api>> {
    vec![
        Route::get("facts", facts, "get", "List the facts, accepted and proposed").reply::<FactList>(),
        Route::post("facts", add_fact, "update", "Add a fact").body::<FactText>().reply::<Fact>(),
        Route::put("facts/{id}", edit_fact, "update", "Rewrite a fact, or a proposal and accept it")
            .body::<FactText>()
            .reply::<Fact>(),
        Route::delete("facts/{id}", delete_fact, "update", "Delete a fact or a proposal").status(204),
        Route::post("facts/{id}/accept", accept_fact, "update", "Accept a proposal").reply::<Fact>(),
        Route::post("facts/consolidate", consolidate, "update", "Merge the facts now").reply::<Consolidation>(),
        Route::post("facts/restore", restore, "update", "Undo the last consolidation").reply::<FactList>(),
        Route::get("memory", memories, "invoke", "List one's own memories").reply::<OwnMemories>(),
        Route::post("memory", remember, "invoke", "Have something remembered").body::<NewMemory>().reply::<Memory>(),
        Route::delete("memory/{id}", forget, "invoke", "Have a memory forgotten").status(204),
        Route::put("memory/consent", consent, "invoke", "Let the Agent learn from one's conversations, or stop it")
            .body::<Consent>()
            .reply::<MemoryList>(),
        Route::get("personal-data", export, "invoke", "Export one's own data, or with `update` that of `user`")
            .query::<String>("user")
            .query::<String>("after")
            .reply::<UserExport>(),
        Route::delete("personal-data", erase, "invoke", "Erase one's own data, or with `update` that of `user`")
            .query::<String>("user")
            .reply::<Erased>(),
    ]
}

async fn facts(State(api): State<Api>, caller: Caller) -> Reply<FactList> {
    let (agent, _) = caller.authorize("get").await?;
    Ok(Json(api.host.0.engine.memory(&agent).facts().await?))
}

async fn add_fact(State(api): State<Api>, caller: Caller, body: Body) -> Reply<Fact> {
    let (agent, user) = caller.authorize("update").await?;
    let FactText { text } = input::json(body).await?;
    Ok(Json(api.host.0.engine.memory(&agent).add_fact(&text, &user.name).await?))
}

async fn edit_fact(State(api): State<Api>, caller: Caller, body: Body) -> Reply<Fact> {
    let (agent, user) = caller.authorize("update").await?;
    let FactText { text } = input::json(body).await?;
    Ok(Json(api.host.0.engine.memory(&agent).accept_fact(&caller.id, Some(&text), &user.name).await?))
}

async fn accept_fact(State(api): State<Api>, caller: Caller) -> Reply<Fact> {
    let (agent, user) = caller.authorize("update").await?;
    Ok(Json(api.host.0.engine.memory(&agent).accept_fact(&caller.id, None, &user.name).await?))
}

async fn delete_fact(State(api): State<Api>, caller: Caller) -> Result<StatusCode, ApiError> {
    let (agent, _) = caller.authorize("update").await?;
    api.host.0.engine.memory(&agent).delete_fact(&caller.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn consolidate(State(api): State<Api>, caller: Caller) -> Reply<Consolidation> {
    let (agent, _) = caller.authorize("update").await?;
    Ok(Json(api.host.0.engine.consolidate(&agent).await?))
}

async fn restore(State(api): State<Api>, caller: Caller) -> Reply<FactList> {
    let (agent, _) = caller.authorize("update").await?;
    Ok(Json(api.host.0.engine.memory(&agent).restore_facts().await?))
}

#[derive(Serialize, JsonSchema)]
struct OwnMemories {
    /// Whether the Agent has `memory.perUser`. Without it, what it kept earlier can still be listed and forgotten.
    enabled: bool,
    #[serde(flatten)]
    list: MemoryList,
}

async fn memories(State(api): State<Api>, caller: Caller) -> Reply<OwnMemories> {
    let (agent, user) = caller.authorize("invoke").await?;
    let enabled = agent.spec.memory.as_ref().is_some_and(|memory| memory.per_user.is_some());
    Ok(Json(OwnMemories { enabled, list: api.host.0.engine.memory(&agent).memories(&user.name).await? }))
}

/// Anyone can become a new visitor, so what one stores counts as the message that would have done the same.
async fn count_if_public(api: &Api, agent: &Agent, user: &User) -> Result<(), ApiError> {
    if user.is_public() {
        api.host.0.engine.meter().admit(agent, user).await.map_err(ApiError::Limited)
    } else {
        Ok(())
    }
}

async fn remember(State(api): State<Api>, caller: Caller, body: Body) -> Reply<Memory> {
    let (agent, user) = caller.authorize("invoke").await?;
    count_if_public(&api, &agent, &user).await?;
    Ok(Json(api.host.0.engine.memory(&agent).remember(&user.name, input::json(body).await?).await?))
}

async fn forget(State(api): State<Api>, caller: Caller) -> Result<StatusCode, ApiError> {
    let (agent, user) = caller.authorize("invoke").await?;
    api.host.0.engine.memory(&agent).forget(&user.name, &caller.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn consent(State(api): State<Api>, caller: Caller, body: Body) -> Reply<MemoryList> {
    let (agent, user) = caller.authorize("invoke").await?;
    let (memory, Consent { learn }) = (api.host.0.engine.memory(&agent), input::json(body).await?);
    if learn {
        count_if_public(&api, &agent, &user).await?;
    }
    memory.set_consent(&user.name, learn).await?;
    Ok(Json(memory.memories(&user.name).await?))
}

#[derive(Deserialize)]
struct Subject {
    user: Option<String>,
    after: Option<String>,
}

impl Subject {
    /// Also gives the verb that the request takes.
    fn of(uri: &Uri) -> Result<(Self, &'static str), ApiError> {
        let subject: Self = input::query(uri)?;
        let verb = if subject.user.is_some() { "update" } else { "invoke" };
        Ok((subject, verb))
    }
}

async fn export(State(api): State<Api>, caller: Caller, uri: Uri) -> Reply<UserExport> {
    let (subject, verb) = Subject::of(&uri)?;
    let (agent, actor) = caller.authorize(verb).await?;
    if subject.user.is_some() {
        // It has their conversations.
        caller.authorize("get").await?;
    }
    let user = subject.user.as_ref().unwrap_or(&actor.name);
    let mut export = api.host.0.engine.memory(&agent).export(user, subject.after.as_deref(), &actor.name).await?;
    if subject.user.is_none() {
        export.traces.iter_mut().for_each(|trace| agent.withhold_drafts(&mut trace.steps));
    }
    Ok(Json(export))
}

async fn erase(State(api): State<Api>, caller: Caller, uri: Uri) -> Reply<Erased> {
    let (subject, verb) = Subject::of(&uri)?;
    let (agent, actor) = caller.authorize(verb).await?;
    Ok(Json(api.host.0.engine.erase_user(&agent, subject.user.as_ref().unwrap_or(&actor.name), &actor.name).await?))
}
