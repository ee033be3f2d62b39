//! Who is calling, about which Agent. Permission is checked first, so a stranger can't learn which Agents exist.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use bridle_agent::Agent;
use bridle_identity::{Realm, agent_of_token, is_own_token};
use bridle_protocol::User;
use futures::{StreamExt, TryStreamExt, stream};

use super::{Api, ApiError, Site, input::MAX_NAME_BYTES};
use crate::{AccessError, Resource, doors::Door};

/// Above this, a list shows only what a permission on all Agents gives.
const MAX_CHECKED_ONE_BY_ONE: usize = 100;
const CONCURRENT_CHECKS: usize = 8;

/// The Agent that a request is about, before any credential is looked at.
pub(super) struct Entrance {
    pub api: Api,
    pub site: Site,
    /// From the path or the host. Empty if neither names one.
    pub agent_name: String,
    /// The rest of the path's parameters.
    pub path: HashMap<String, String>,
}

impl FromRequestParts<Api> for Entrance {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let Ok(site) = Site::from_request_parts(parts, api).await;
        let path = Path::<HashMap<String, String>>::from_request_parts(parts, api).await;
        let Path(mut path) = path.map_err(|rejection| ApiError::Invalid(rejection.body_text()))?;
        let agent_name = path.remove("agent").or_else(|| site.agent().map(str::to_owned)).unwrap_or_default();
        let entrance = Self { api: api.clone(), site, agent_name, path };
        entrance.check_reach(&entrance.agent_name)?;
        Ok(entrance)
    }
}

impl Entrance {
    pub fn door(&self) -> Option<Arc<Door>> {
        self.api.host.0.doors.named(&self.agent_name)
    }

    /// An Agent that isn't there behaves like one that has no users.
    pub fn realm(&self) -> Arc<Realm> {
        self.door().map_or_else(|| self.api.host.0.vacant_realm.clone(), |door| door.realm.clone())
    }

    fn check_reach(&self, name: &str) -> Result<(), ApiError> {
        if name.len() > MAX_NAME_BYTES {
            Err(ApiError::Invalid(format!("an Agent's name has at most {MAX_NAME_BYTES} characters")))
        } else if self.site.agent().is_some_and(|own| own != name) {
            Err(ApiError::NotFound("Agent at this host".into()))
        } else {
            Ok(())
        }
    }
}

/// A caller whose permission is not yet checked.
pub(super) struct Caller {
    pub entrance: Entrance,
    pub token: String,
    /// The id of the thread, trace or other record in the path.
    pub id: String,
}

impl FromRequestParts<Api> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let mut entrance = Entrance::from_request_parts(parts, api).await?;
        let token = bridle_process::bearer(&parts.headers).ok_or(ApiError::Unauthenticated)?.to_owned();
        Ok(Self { id: entrance.path.remove("id").unwrap_or_default(), entrance, token })
    }
}

impl Caller {
    pub async fn authorize(&self, verb: &'static str) -> Result<(Arc<Agent>, User), ApiError> {
        self.authorize_on(&self.entrance.agent_name, verb).await
    }

    /// For a route that names its Agent elsewhere than in the path.
    pub async fn authorize_on(&self, name: &str, verb: &'static str) -> Result<(Arc<Agent>, User), ApiError> {
        self.entrance.check_reach(name)?;
        let host = &self.entrance.api.host.0;
        if let Some(door) = host.doors.named(name) {
            match door.realm.authenticate(&self.token).await? {
                Some(principal) if !door.realm.allows_request(&principal.user) => {
                    return Err(ApiError::Crowded("visitors are making too many requests; try again shortly".into()));
                }
                Some(principal) if principal.holds(verb) => return Ok((door.agent.clone(), principal.user)),
                Some(_) => return Err(ApiError::Forbidden { verb, agent: name.to_owned() }),
                None if self.entrance.site.agent().is_some() && !is_own_token(&self.token) => {
                    door.realm.allow_outside_check()?;
                }
                None => {}
            }
        }
        let user = self.ask_front_end(verb, Resource::Agent, name).await?;
        let missing = || ApiError::NotFound(format!("Agent ready in namespace {}: {name}", host.namespace));
        Ok((host.engine.agent(name).ok_or_else(missing)?, user))
    }

    /// The verb `get` reads everyone's records, and `invoke` only those of the owner that this returns.
    pub async fn authorize_reading(&self) -> Result<(Arc<Agent>, Option<String>), ApiError> {
        match self.authorize("get").await {
            Err(denied @ ApiError::Forbidden { .. }) => match self.authorize("invoke").await {
                Err(ApiError::Forbidden { .. }) => Err(denied),
                invoker => invoker.map(|(agent, user)| (agent, Some(user.name))),
            },
            reader => reader.map(|(agent, _)| (agent, None)),
        }
    }

    /// The Agents on which the caller holds `verb`, by name.
    pub async fn usable_agents(&self, verb: &'static str) -> Result<Vec<Arc<Agent>>, ApiError> {
        let host = &self.entrance.api.host.0;
        let names = if !self.entrance.agent_name.is_empty() {
            vec![self.entrance.agent_name.clone()]
        } else if is_own_token(&self.token) {
            let own = agent_of_token(&host.store, &self.token).await?.and_then(|id| host.engine.agent_with_id(&id));
            vec![own.ok_or(ApiError::Unauthenticated)?.name.clone()]
        } else {
            let all = host.doors.agents();
            match permitted(self.ask_front_end(verb, Resource::Agent, "").await)? {
                Some(_) => return Ok(all),
                None if all.len() > MAX_CHECKED_ONE_BY_ONE => Vec::new(),
                None => all.iter().map(|agent| agent.name.clone()).collect(),
            }
        };
        let check = |name: String| async move { permitted(self.authorize_on(&name, verb).await) };
        let checked: Vec<_> = stream::iter(names).map(check).buffered(CONCURRENT_CHECKS).try_collect().await?;
        Ok(checked.into_iter().flatten().map(|(agent, _)| agent).collect())
    }

    /// The names of the Workflows that the caller may run. A chat host and an Agent's own users have none.
    pub async fn usable_workflows(&self) -> Result<Vec<String>, ApiError> {
        if !self.entrance.agent_name.is_empty() || is_own_token(&self.token) {
            return Ok(Vec::new());
        }
        let all: Vec<_> = self.entrance.api.host.workflows().iter().map(|it| it.name().to_owned()).collect();
        let may_run = async |name: &str| permitted(self.ask_front_end("invoke", Resource::Workflow, name).await);
        if all.is_empty() || may_run("").await?.is_some() {
            return Ok(all);
        }
        let mut usable = Vec::new();
        for name in all.into_iter().take(MAX_CHECKED_ONE_BY_ONE) {
            if may_run(&name).await?.is_some() {
                usable.push(name);
            }
        }
        Ok(usable)
    }

    pub async fn ask_front_end(&self, verb: &'static str, resource: Resource, name: &str) -> Result<User, ApiError> {
        if is_own_token(&self.token) {
            return Err(ApiError::Unauthenticated);
        }
        match self.entrance.api.access.admit(&self.token, verb, resource, name).await {
            Ok(user) => Ok(user),
            Err(AccessError::Forbidden) => Err(ApiError::Forbidden { verb, agent: name.to_owned() }),
            Err(AccessError::Unauthenticated) => Err(ApiError::Unauthenticated),
            Err(error @ AccessError::Unavailable(_)) => Err(ApiError::Unavailable(error.to_string())),
        }
    }
}

/// `None` for what the caller may not use.
pub(super) fn permitted<T>(outcome: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match outcome {
        Err(ApiError::Forbidden { .. } | ApiError::NotFound(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}
