//! The review of turns that went wrong. Items are other people's words, so every route takes `get`, and those that
//! change something take `update` too.

use std::sync::Arc;

use axum::{Json, body::Body, extract::State, http::Uri};
use bridle_agent::Agent;
use bridle_protocol::User;
use bridle_review::{
    CaseList, DecisionRequest, Error, Item, ItemList, Queue, Reviews,
    dataset::{MAX_PROMPTS, Prompts, PromptsRequest},
    proposal::Proposal,
};
use serde::Deserialize;

use super::{Api, ApiError, Route, caller::Caller, input};

type Reply<T> = Result<Json<T>, ApiError>;

pub(super) fn routes() -> Vec<Route<Api>> {
    const DECISION: &str = "review/items/{id}/decision";
    vec![
        Route::get("review", queue, "get", "The turns that wait for review, in clusters").paged().reply::<Queue>(),
        Route::get("review/items", items, "get", "List the items in one state")
            .query::<bridle_review::State>("state")
            .paged()
            .query::<String>("before")
            .reply::<ItemList>(),
        Route::get("review/items/{id}", item, "get", "Read an item").reply::<Item>(),
        Route::put(DECISION, decide, "update", "Accept, correct or dismiss an item")
            .body::<DecisionRequest>()
            .reply::<Item>(),
        Route::delete(DECISION, reopen, "update", "Take a decision back").reply::<Item>(),
        Route::get("review/cases", cases, "get", "The cases made by review").reply::<CaseList>(),
        Route::post("review/prompts", prompts, "update", "The system messages for training examples")
            .body::<PromptsRequest>()
            .reply::<Prompts>(),
        Route::post("review/proposal", propose, "update", "Have the model draft instructions, which nothing applies")
            .reply::<Proposal>(),
    ]
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(fault) => Self::Invalid(fault),
            Error::NoSuchItem => Self::NotFound("item to review".into()),
            Error::Model(fault) => Self::Unavailable(fault),
            Error::Store(error) => error.into(),
        }
    }
}

fn reviews<'a>(api: &'a Api, agent: &'a Agent) -> Reviews<'a> {
    Reviews { store: &api.host.0.store, agent_id: &agent.id, was_cancelled: bridle_agent::was_cancelled }
}

async fn reviewer(caller: &Caller) -> Result<(Arc<Agent>, User), ApiError> {
    caller.authorize("update").await?;
    caller.authorize("get").await
}

async fn queue(State(api): State<Api>, caller: Caller, uri: Uri) -> Reply<Queue> {
    let (agent, _) = caller.authorize("get").await?;
    Ok(Json(reviews(&api, &agent).queue(api.host.0.reader.models(), input::page(&uri)?.limit).await?))
}

#[derive(Deserialize)]
struct Filter {
    state: Option<bridle_review::State>,
}

async fn items(State(api): State<Api>, caller: Caller, uri: Uri) -> Reply<ItemList> {
    let (agent, _) = caller.authorize("get").await?;
    let filter: Filter = input::query(&uri)?;
    let (state, page) = (filter.state.unwrap_or(bridle_review::State::Pending), input::page(&uri)?);
    Ok(Json(ItemList { items: reviews(&api, &agent).items(state, page.before.as_deref(), page.limit).await? }))
}

async fn item(State(api): State<Api>, caller: Caller) -> Reply<Item> {
    let (agent, _) = caller.authorize("get").await?;
    Ok(Json(reviews(&api, &agent).item(&caller.id).await?))
}

async fn decide(State(api): State<Api>, caller: Caller, body: Body) -> Reply<Item> {
    let (agent, user) = reviewer(&caller).await?;
    let request: DecisionRequest = input::json(body).await?;
    Ok(Json(reviews(&api, &agent).decide(&caller.id, &request, &user.name).await?))
}

async fn reopen(State(api): State<Api>, caller: Caller) -> Reply<Item> {
    let (agent, _) = reviewer(&caller).await?;
    Ok(Json(reviews(&api, &agent).reopen(&caller.id).await?))
}

async fn cases(State(api): State<Api>, caller: Caller) -> Reply<CaseList> {
    let (agent, _) = caller.authorize("get").await?;
    Ok(Json(reviews(&api, &agent).cases().await?))
}

async fn prompts(State(api): State<Api>, caller: Caller, body: Body) -> Reply<Prompts> {
    let (agent, _) = reviewer(&caller).await?;
    let PromptsRequest { questions } = input::json(body).await?;
    if questions.len() > MAX_PROMPTS {
        return Err(ApiError::Invalid(format!("questions has more than {MAX_PROMPTS} entries")));
    }
    let mut system = Vec::new();
    for question in &questions {
        input::check_text("a question", question)?;
        system.push(api.host.0.engine.system_message(&agent, question).await?);
    }
    Ok(Json(Prompts { system, tools: agent.tool_definitions().to_vec() }))
}

async fn propose(State(api): State<Api>, caller: Caller) -> Reply<Proposal> {
    let (agent, user) = reviewer(&caller).await?;
    let no_model =
        || ApiError::Conflict("this Agent has no spec.modelRef, and the reader takes no instructions".into());
    let model = api.host.0.engine.own_model(&agent, &user).ok_or_else(no_model)?;
    Ok(Json(reviews(&api, &agent).propose(agent.spec.instructions.as_deref(), &model).await?))
}
