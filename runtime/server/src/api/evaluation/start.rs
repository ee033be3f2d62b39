//! Finding suites, and starting and ending the evaluations that callers ask for.

use std::collections::{BTreeMap, BTreeSet};

use axum::{Json, body::Body, http::StatusCode};
use bridle_crds::{Files, shorten, suite::SuiteRef};
use bridle_eval::Suite;
use bridle_protocol::gateway::PIN_EVALUATED;
use serde_json::json;

use super::{Api, ApiError, Caller};
use crate::{
    Hold, PreparedAgent,
    api::input::{self, MAX_NAME_BYTES},
    evaluations::{
        Evaluation, EvaluationPhase, EvaluationRequest, Examinee, ListedSuite, Plan, Source, SuiteList, Trigger,
        WhichRevision,
    },
};

const MAX_REQUEST_BYTES: usize = 2 << 20;
const MAX_UNFINISHED: usize = 16;
const MAX_LISTED_SUITES: usize = 200;

pub(super) async fn suites(caller: Caller) -> Result<Json<SuiteList>, ApiError> {
    caller.authorize("get", None).await?;
    let Api { host, config_maps, .. } = &caller.api;
    let labelled = config_maps.suites().into_iter().map(|name| ((name, None), BTreeSet::new()));
    let mut users: BTreeMap<_, _> = labelled.collect();
    for PreparedAgent { agent, .. } in host.0.evaluations.revisions.all() {
        if let Some(SuiteRef { name, key }) = agent.spec.evaluation.clone().map(|evaluation| evaluation.suite_ref) {
            users.entry((name, key)).or_default().insert(agent.name.clone());
        }
    }
    let mut suites = Vec::new();
    for ((name, key), agents) in users.into_iter().take(MAX_LISTED_SUITES) {
        let files = config_maps.read(&name).await;
        let (suite, cases, error) =
            match files.and_then(|files| Suite::of_files(&files, key.as_deref()).map_err(|error| error.to_string())) {
                Ok(suite) => (suite.name, suite.cases.len(), None),
                Err(error) => (name.clone(), 0, Some(error)),
            };
        suites.push(ListedSuite { name, key, suite, cases, agents: agents.into_iter().collect(), error });
    }
    Ok(Json(SuiteList { suites }))
}

pub(super) async fn start(caller: Caller, body: Body) -> Result<(StatusCode, Json<Evaluation>), ApiError> {
    // The body names the Agent, so all that can be checked before it is read is that the token is someone's.
    let edits_callees = match caller.authorize("update", None).await {
        Err(ApiError::Lacks { .. }) => false,
        allowed => allowed.map(|_| true)?,
    };
    let request: EvaluationRequest = input::json_within(body, MAX_REQUEST_BYTES).await?;
    let user = caller.authorize("update", request.agent.as_deref()).await?;
    request.instructions.iter().try_for_each(|instructions| input::check_text("instructions", instructions))?;

    let Api { host, .. } = &caller.api;
    let (examinee, prepared) = find_examinee(&caller.api, &request)?;
    let (source, own_min_score) =
        find_suite(&caller.api, &request, prepared.as_ref()).await.map_err(ApiError::Invalid)?;
    let route =
        request.route.as_ref().or(prepared.as_ref().and_then(|it| Some(&it.agent.spec.model_ref.as_ref()?.name)));
    let hold = if request.candidate { Some(hold_to_candidate(&caller.api, route).await?) } else { None };
    let running = host.0.store.running_evaluations::<Evaluation>().await?;
    if running.iter().filter(|stored| stored.summary.trigger == Trigger::Request).count() >= MAX_UNFINISHED {
        return Err(ApiError::Crowded(format!("{MAX_UNFINISHED} evaluations are unfinished: wait, or cancel one")));
    }
    let EvaluationRequest { min_score, trials, instructions, .. } = request;
    let min_score = min_score.or(own_min_score);
    let plan = Plan {
        trigger: Trigger::Request,
        examinee,
        hold,
        user,
        edits_callees,
        source,
        min_score,
        trials,
        instructions,
    };
    Ok((StatusCode::CREATED, Json(host.begin_evaluation(plan, None).await?)))
}

fn find_examinee(api: &Api, request: &EvaluationRequest) -> Result<(Examinee, Option<PreparedAgent>), ApiError> {
    match (&request.agent, &request.route) {
        (Some(name), None) => {
            let which = if request.revision == WhichRevision::Latest { "prepared" } else { "serving" };
            let prepared = api.host.0.evaluations.revisions.named(name, request.revision);
            let prepared =
                prepared.ok_or_else(|| ApiError::NotFound(format!("{which} revision of an Agent: {name}")))?;
            Ok((Examinee::of(&prepared.agent), Some(prepared)))
        }
        (None, Some(_)) if request.revision == WhichRevision::Latest => {
            Err(ApiError::Invalid("revision is an Agent's: for a route, set candidate".to_owned()))
        }
        (None, Some(name)) if is_name(name) => Ok((Examinee::Route(name.clone()), None)),
        (None, Some(_)) => Err(ApiError::Invalid("route is not the name of a ModelRoute".to_owned())),
        _ => Err(ApiError::Invalid("set exactly one of agent and route".to_owned())),
    }
}

pub(super) fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}

async fn find_suite(
    api: &Api,
    request: &EvaluationRequest,
    agent: Option<&PreparedAgent>,
) -> Result<(Source, Option<f64>), String> {
    let source = match (&request.suite_ref, &request.files, &request.cases) {
        (Some(SuiteRef { name, key }), None, None) => {
            let files = api.config_maps.read(&shorten(name, MAX_NAME_BYTES)).await?;
            Source::in_config_map(name, &files, key.as_deref())
        }
        (None, Some(files), None) => {
            Source::read(&files.iter().map(|(name, text)| (name.clone(), text.clone().into_bytes())).collect(), None)
        }
        (None, None, Some(cases)) => {
            let lines: String = cases.iter().map(|case| format!("{}\n", json!(case))).collect();
            Source::read(&Files::from([("cases.jsonl".to_owned(), lines.into_bytes())]), None)
        }
        (None, None, None) => {
            let own = agent.map_or(Err("a route has no suite of its own".to_owned()), PreparedAgent::own_suite);
            return own.map_err(|why| format!("{why}; suiteRef, files or cases can name another"));
        }
        _ => Err("set at most one of suiteRef, files and cases".to_owned()),
    };
    source.map(|source| (source, None))
}

async fn hold_to_candidate(api: &Api, route: Option<&String>) -> Result<Hold, ApiError> {
    let route = route.ok_or_else(|| ApiError::Invalid("candidate needs a route, and the Agent has none".to_owned()))?;
    match api.host.0.gateway.models_of(route).await {
        Ok((_, Some(candidate))) => Ok(Hold { route: route.clone(), pin: format!("{PIN_EVALUATED}{candidate}") }),
        Ok((_, None)) => {
            Err(ApiError::Conflict(format!("ModelRoute {route} has no candidate: no rollout is in progress")))
        }
        Err(error @ bridle_agent::ModelError::NoSuchRoute(_)) => Err(ApiError::Invalid(error.to_string())),
        Err(error) => Err(ApiError::Unavailable(error.to_string())),
    }
}

/// A gate's evaluation is its verdict, which is not a caller's to end or remove.
async fn requested(caller: &Caller) -> Result<Evaluation, ApiError> {
    let evaluation = caller.evaluation("update", &caller.id).await?;
    match evaluation.trigger {
        Trigger::Request => Ok(evaluation),
        _ => Err(ApiError::Conflict(
            "it belongs to a gate: give the Agent or the route the command abort or retry".into(),
        )),
    }
}

pub(super) async fn cancel(caller: Caller) -> Result<Json<Evaluation>, ApiError> {
    caller.api.host.stop_evaluation(requested(&caller).await?, EvaluationPhase::Cancelled, "it was cancelled").await?;
    requested(&caller).await.map(Json)
}

pub(super) async fn delete(caller: Caller) -> Result<StatusCode, ApiError> {
    caller.api.host.0.store.delete_evaluation(&requested(&caller).await?.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
