//! Who is calling, about which Workflow, run or task. Permission is checked first, so a stranger can't learn which exist.

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::request::Parts,
};
use bridle_protocol::{User, run::RunSummary};

use super::{Api, ApiError};
use crate::{AccessError, PreparedWorkflow, Resource, RunError, Runs, api::input::MAX_NAME_BYTES};

/// A caller whose permission is not yet checked.
pub(in crate::api) struct Caller {
    pub api: Api,
    token: String,
    /// The Workflow, run or task in the path. Empty if there is none.
    pub name: String,
    /// The id of the approval request, or the name of the step, in the path.
    pub id: String,
}

impl FromRequestParts<Api> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let token = bridle_process::bearer(&parts.headers).filter(|token| !bridle_identity::is_own_token(token));
        let token = token.ok_or(ApiError::Unauthenticated)?.to_owned();
        let path = RawPathParams::from_request_parts(parts, api).await;
        let path = path.map_err(|rejection| ApiError::Invalid(rejection.body_text()))?;
        let part = |wanted| path.iter().find(|(key, _)| *key == wanted).map_or("", |(_, value)| value).to_owned();
        let (name, id) = (part("name"), part("id"));
        if name.len() > MAX_NAME_BYTES {
            return Err(ApiError::Invalid(format!("a name has at most {MAX_NAME_BYTES} characters")));
        }
        Ok(Self { api: api.clone(), token, name, id })
    }
}

impl Caller {
    pub fn runs(&self) -> &Runs {
        self.api.host.runs()
    }

    pub async fn authorize(&self, verb: &'static str, resource: Resource, name: &str) -> Result<User, ApiError> {
        self.api.access.admit(&self.token, verb, resource, name).await.map_err(|error| match error {
            AccessError::Unauthenticated => ApiError::Unauthenticated,
            AccessError::Forbidden if name.is_empty() => ApiError::Lacks { verb, on: resource.plural().to_owned() },
            AccessError::Forbidden => ApiError::Lacks { verb, on: format!("the {resource:?} {name}") },
            AccessError::Unavailable(_) => ApiError::Unavailable(error.to_string()),
        })
    }

    pub async fn workflow(&self, verb: &'static str) -> Result<(PreparedWorkflow, User), ApiError> {
        let user = self.authorize(verb, Resource::Workflow, &self.name).await?;
        let host = &self.api.host;
        let missing = || ApiError::NotFound(format!("Workflow ready in namespace {}: {}", host.0.namespace, self.name));
        Ok((host.workflow(&self.name).ok_or_else(missing)?, user))
    }

    /// The id of the run in the path.
    pub async fn run(&self, verb: &'static str) -> Result<String, ApiError> {
        self.authorize(verb, Resource::WorkflowRun, &self.name).await?;
        Ok(self.runs().find(&self.name).await?)
    }

    /// The verb `get` reads anyone's run, and `invoke` on its Workflow the caller's own.
    pub async fn readable_run(&self) -> Result<String, ApiError> {
        match self.run("get").await {
            Err(denied @ ApiError::Lacks { .. }) => self.own_run().await?.ok_or(denied),
            other => other,
        }
    }

    async fn own_run(&self) -> Result<Option<String>, ApiError> {
        let RunSummary { id, workflow, requested_by, .. } = match self.runs().find(&self.name).await {
            Err(RunError::NoSuchRun) => return Ok(None),
            id => self.runs().summary(&id?).await?,
        };
        match self.authorize("invoke", Resource::Workflow, &workflow).await {
            Err(ApiError::Lacks { .. }) => Ok(None),
            user => Ok((requested_by == Some(user?.name)).then_some(id)),
        }
    }
}
