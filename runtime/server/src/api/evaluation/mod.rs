//! Evaluations. A report shows answers that no gate has released, so reading takes `get`, and starting `update`.

mod read;
mod start;

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use bridle_eval::{Comparison, Report};
use bridle_identity::is_own_token;
use bridle_protocol::User;

use super::{ApiError, EVENTS, Route, Routes, input::MAX_NAME_BYTES};
use crate::{
    Access, AccessError, Host, Resource,
    evaluations::{self, ConfigMaps, Evaluation, EvaluationEvent, EvaluationList, EvaluationRequest, SuiteList},
};

#[derive(Clone)]
struct Api {
    host: Host,
    access: Arc<dyn Access>,
    config_maps: Arc<dyn ConfigMaps>,
}

pub fn evaluation_routes(host: Host, access: Arc<dyn Access>, config_maps: Arc<dyn ConfigMaps>) -> Routes {
    let routes = [
        Route::get("/v1/suites", start::suites, "get", "List the namespace's suites").reply::<SuiteList>(),
        Route::post("/v1/evaluations", start::start, "update", "Start an evaluation")
            .body::<EvaluationRequest>()
            .status(201)
            .reply::<Evaluation>(),
        Route::get("/v1/evaluations", read::list, "get", "List evaluations, newest first")
            .paged()
            .query::<String>("before")
            .query::<String>("agent")
            .query::<String>("route")
            .reply::<EvaluationList>(),
        Route::get("/v1/evaluations/{id}", read::one, "get", "Read how an evaluation stands").reply::<Evaluation>(),
        Route::get("/v1/evaluations/{id}/events", read::events, "get", "Follow an evaluation's cases")
            .reply_as::<EvaluationEvent>(EVENTS),
        Route::get("/v1/evaluations/{id}/report", read::report, "get", "Read an evaluation's report")
            .query::<read::Format>("format")
            .reply::<Report>()
            .reply_as::<String>("text/html")
            .reply_as::<String>("text/markdown")
            .reply_as::<String>("application/xml"),
        Route::get("/v1/evaluations/{id}/comparison", read::comparison, "get", "Compare a report with a baseline's")
            .query::<String>("baseline")
            .query::<f64>("maxDrop")
            .reply::<Comparison>(),
        Route::post("/v1/evaluations/{id}/cancel", start::cancel, "update", "Cancel an evaluation")
            .reply::<Evaluation>(),
        Route::delete("/v1/evaluations/{id}", start::delete, "update", "Delete an evaluation and its report")
            .status(204),
    ];
    Routes::new(Api { host, access, config_maps }, routes)
}

/// A caller whose permission is not yet checked. An Agent's own users have none here.
struct Caller {
    api: Api,
    token: String,
    /// From the path.
    id: String,
}

impl FromRequestParts<Api> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let token = bridle_process::bearer(&parts.headers).filter(|token| !is_own_token(token));
        let token = token.ok_or(ApiError::Unauthenticated)?.to_owned();
        let id = Path::<String>::from_request_parts(parts, api).await.map(|Path(id)| id).unwrap_or_default();
        Ok(Self { api: api.clone(), token, id })
    }
}

impl Caller {
    /// With no `agent`, the verb must be held on all.
    async fn authorize(&self, verb: &'static str, agent: Option<&str>) -> Result<User, ApiError> {
        if agent.is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            return Err(ApiError::Invalid(format!("an Agent's name has at most {MAX_NAME_BYTES} characters")));
        }
        match self.api.access.admit(&self.token, verb, Resource::Agent, agent.unwrap_or_default()).await {
            Ok(user) => Ok(user),
            Err(AccessError::Forbidden) => Err(match agent {
                Some(agent) => ApiError::Forbidden { verb, agent: agent.to_owned() },
                None => ApiError::Lacks { verb, on: "all Agents of the namespace".to_owned() },
            }),
            Err(AccessError::Unauthenticated) => Err(ApiError::Unauthenticated),
            Err(error @ AccessError::Unavailable(_)) => Err(ApiError::Unavailable(error.to_string())),
        }
    }

    /// A permission on one Agent doesn't reach the evaluations of a deleted one with its name.
    async fn evaluation(&self, verb: &'static str, id: &str) -> Result<Evaluation, ApiError> {
        let host = &self.api.host.0;
        let stored =
            if uuid::Uuid::try_parse(id).is_ok() { host.store.evaluation::<Evaluation>(id).await? } else { None };
        let agent = stored.as_ref().and_then(|stored| {
            let current = host.evaluations.revisions.newest(stored.summary.agent.as_ref()?)?.agent;
            (current.id == stored.agent_id).then(|| current.name.clone())
        });
        match self.authorize(verb, agent.as_deref()).await {
            Err(ApiError::Forbidden { .. }) => Err(ApiError::Lacks { verb, on: "the evaluation's Agent".to_owned() }),
            Err(error) => Err(error),
            Ok(_) => stored.map(Into::into).ok_or_else(|| ApiError::NotFound("evaluation".to_owned())),
        }
    }
}

impl From<evaluations::Error> for ApiError {
    fn from(error: evaluations::Error) -> Self {
        match error {
            evaluations::Error::Invalid(fault) => Self::Invalid(fault),
            evaluations::Error::Store(error) => error.into(),
        }
    }
}
