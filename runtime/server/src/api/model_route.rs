//! The routes under `/v1/modelroutes`, which only the runtime that holds the ledger serves.

use std::{collections::BTreeMap, sync::Arc};

use axum::{Json, http::Uri};
use bridle_protocol::{
    ledger::{LogQuery, MAX_BATCH, RolloutEvent, UsageRow},
    rollout_sample::RolloutSample,
};
use jiff::{Timestamp, ToSpan, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ApiError, Route, Routes,
    input::query,
    workflow::{Api, Reply, caller::Caller},
};
use crate::{Access, Host, Resource};

const DEFAULT_DAYS: u16 = 30;
const MAX_DAYS: u16 = 366;

pub fn model_route_routes(host: Host, access: Arc<dyn Access>) -> Routes {
    let routes = [
        Route::get("/v1/modelroutes/{name}/audit", audit, "get", "Read the audit log of a route's rollouts")
            .reply::<Vec<RolloutEvent>>(),
        Route::get("/v1/modelroutes/{name}/samples", samples, "get", "Read a rollout's figures over time")
            .query::<Timestamp>("startedAt")
            .reply::<RolloutSamples>(),
        Route::get("/v1/modelroutes/{name}/usage", usage, "get", "Read a route's usage by day")
            .query::<u16>("days")
            .reply::<RouteUsage>(),
    ];
    Routes::new(Api { host, access, objects: None }, routes)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Which {
    started_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Period {
    days: Option<u16>,
}

#[derive(JsonSchema, Serialize)]
struct RolloutSamples {
    samples: Vec<RolloutSample>,
}

#[derive(JsonSchema, Serialize)]
struct RouteUsage {
    /// By day in UTC. A day with no request is left out.
    days: BTreeMap<String, RouteUse>,
    /// Over the whole period. Only for those who may update the route, as it names other tenants.
    #[serde(skip_serializing_if = "Option::is_none")]
    callers: Option<Vec<CallerUse>>,
}

#[derive(JsonSchema, Serialize)]
struct CallerUse {
    namespace: String,
    /// Empty for callers that are no Agent.
    agent: String,
    #[serde(flatten)]
    used: RouteUse,
}

#[derive(Default, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
struct RouteUse {
    requests: u64,
    cached_requests: u64,
    prompt_tokens: u64,
    completion_tokens: u64,
    cost: f64,
}

impl RouteUse {
    fn add(&mut self, row: &UsageRow) {
        self.requests += row.requests;
        self.cached_requests += row.cached_requests;
        self.prompt_tokens += row.prompt_tokens;
        self.completion_tokens += row.completion_tokens;
        self.cost += row.cost_nanos as f64 / 1e9;
    }
}

async fn audit(caller: Caller) -> Reply<Vec<RolloutEvent>> {
    caller.authorize("get", Resource::ModelRoute, &caller.name).await?;
    let query = LogQuery { route: caller.name, limit: Some(MAX_BATCH as u32) };
    Ok(Json(caller.api.host.0.store.rollout_events(&query).await?))
}

async fn samples(caller: Caller, uri: Uri) -> Reply<RolloutSamples> {
    caller.authorize("get", Resource::ModelRoute, &caller.name).await?;
    let Which { started_at } = query(&uri)?;
    Ok(Json(RolloutSamples { samples: caller.api.host.0.store.rollout_samples(&caller.name, started_at).await? }))
}

async fn usage(caller: Caller, uri: Uri) -> Reply<RouteUsage> {
    caller.authorize("get", Resource::ModelRoute, &caller.name).await?;
    let count = query::<Period>(&uri)?.days.unwrap_or(DEFAULT_DAYS);
    if !(1..=MAX_DAYS).contains(&count) {
        return Err(ApiError::Invalid(format!("days must be from 1 to {MAX_DAYS}")));
    }
    let since = TimeZone::UTC.to_datetime(Timestamp::now()).date().saturating_sub(i32::from(count - 1).days());
    let (mut days, mut callers) = (BTreeMap::<_, RouteUse>::new(), BTreeMap::<_, RouteUse>::new());
    for row in caller.api.host.0.store.route_usage(&caller.name, since).await? {
        days.entry(row.day.to_string()).or_default().add(&row);
        callers.entry((row.namespace.clone(), row.agent.clone())).or_default().add(&row);
    }
    let callers = callers.into_iter().map(|((namespace, agent), used)| CallerUse { namespace, agent, used });
    let callers = match caller.authorize("update", Resource::ModelRoute, &caller.name).await {
        Err(ApiError::Lacks { .. }) => None,
        allowed => allowed.map(|_| Some(callers.collect()))?,
    };
    Ok(Json(RouteUsage { days, callers }))
}
