//! One trial of one case, for `bridle eval`. A rehearsal can switch guards off and name its user, so it is for those who
//! could edit the object anyway, and never for an Agent's own users.

use axum::{Json, body::Body, http::Uri};
use bridle_eval::{Attempt, Subject, Target, TargetError, Trajectory};
use serde::Deserialize;

use super::{
    ApiError, Route, input,
    workflow::{Api, Reply, caller::Caller},
};
use crate::{
    Resource,
    targets::{AgentTarget, Examiner, RouteTarget, WorkflowTarget},
};

const MAX_ATTEMPT_BYTES: usize = 2 << 20;

pub(super) fn routes() -> Vec<Route<Api>> {
    let described = |route: Route<Api>| route.query::<bool>("candidate").reply::<Subject>();
    let tried = |route: Route<Api>| route.body::<Attempt>().reply::<Trajectory>();
    let [agents, workflows, routes] =
        ["/v1/agents/{name}/rehearsals", "/v1/workflows/{name}/rehearsals", "/v1/modelroutes/{name}/rehearsals"];
    vec![
        described(Route::get(agents, describe_agent, "update", "Describe an Agent for an evaluation's report")),
        tried(Route::post(agents, try_agent, "update", "Try a case on an Agent, storing nothing")),
        described(Route::get(workflows, describe_workflow, "update", "Describe a Workflow for an evaluation's report")),
        tried(Route::post(workflows, try_workflow, "update", "Try a case on a Workflow, storing nothing")),
        described(Route::get(routes, describe_route, "create", "Describe a route for an evaluation's report")),
        tried(Route::post(routes, try_route, "create", "Try a case on a route")),
    ]
}

impl From<TargetError> for ApiError {
    /// The inverse of [`TargetError::of_status`].
    fn from(error: TargetError) -> Self {
        match error {
            TargetError::Unavailable(cause) => Self::Unavailable(cause),
            TargetError::Invalid(fault) => Self::Invalid(fault),
            TargetError::Fatal(fault) => Self::Conflict(fault),
        }
    }
}

fn wants_candidate(uri: &Uri) -> Result<bool, ApiError> {
    #[derive(Deserialize)]
    struct Which {
        #[serde(default)]
        candidate: bool,
    }
    Ok(input::query::<Which>(uri)?.candidate)
}

async fn agent(caller: &Caller) -> Result<AgentTarget, ApiError> {
    let (user, host) = (caller.authorize("update", Resource::Agent, &caller.name).await?, &caller.api.host);
    let missing = || ApiError::NotFound(format!("Agent ready in namespace {}: {}", host.0.namespace, caller.name));
    let examiner = Examiner { user, edits_callees: edits_all(caller, Resource::Agent).await? };
    Ok(AgentTarget::new(host, host.0.engine.agent(&caller.name).ok_or_else(missing)?, examiner, None))
}

async fn workflow(caller: &Caller) -> Result<WorkflowTarget, ApiError> {
    let (workflow, user) = caller.workflow("update").await?;
    let edits_callees = edits_all(caller, Resource::Agent).await? && edits_all(caller, Resource::Workflow).await?;
    Ok(WorkflowTarget::new(&caller.api.host, workflow, Examiner { user, edits_callees }))
}

async fn edits_all(caller: &Caller, kind: Resource) -> Result<bool, ApiError> {
    match caller.authorize("update", kind, "").await {
        Err(ApiError::Lacks { .. }) => Ok(false),
        allowed => allowed.map(|_| true),
    }
}

/// Whoever may create an Agent here can already send anything to the routes that this namespace is offered.
async fn route(caller: &Caller) -> Result<RouteTarget, ApiError> {
    caller.authorize("create", Resource::Agent, "").await?;
    Ok(RouteTarget::new(&caller.api.host, &caller.name, None))
}

async fn try_on(target: impl Target, body: Body) -> Reply<Trajectory> {
    Ok(Json(target.run(&input::json_within(body, MAX_ATTEMPT_BYTES).await?).await?))
}

async fn describe_agent(caller: Caller, uri: Uri) -> Reply<Subject> {
    Ok(Json(agent(&caller).await?.subject(wants_candidate(&uri)?).await?))
}

async fn describe_workflow(caller: Caller, uri: Uri) -> Reply<Subject> {
    Ok(Json(workflow(&caller).await?.subject(wants_candidate(&uri)?).await?))
}

async fn describe_route(caller: Caller, uri: Uri) -> Reply<Subject> {
    Ok(Json(route(&caller).await?.subject(wants_candidate(&uri)?).await?))
}

async fn try_agent(caller: Caller, body: Body) -> Reply<Trajectory> {
    try_on(agent(&caller).await?, body).await
}

async fn try_workflow(caller: Caller, body: Body) -> Reply<Trajectory> {
    try_on(workflow(&caller).await?, body).await
}

async fn try_route(caller: Caller, body: Body) -> Reply<Trajectory> {
    try_on(route(&caller).await?, body).await
}
