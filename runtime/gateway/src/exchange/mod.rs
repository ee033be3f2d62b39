//! One request's way through a route.

mod cache;
mod chain;
mod cohort;
mod pin;
mod relay;
mod semantic;
mod settlement;
mod shadow;

use std::sync::Arc;

use axum::body::Body;
use bridle_ledger::{Limits, Reservation, Spend};
use bridle_protocol::rollout::Arm;
use bridle_providers::{Operation, Request, replay};
use bytes::Bytes;
use http::{HeaderValue, StatusCode};

pub(crate) use self::pin::Pin;
use self::{
    cache::{Hit, Slot},
    cohort::Cohort,
    relay::Relay,
    settlement::Settlement,
    shadow::Shadow,
};
use crate::{
    Gateway, Refusals,
    backend::{Backend, Opening},
    error::ApiError,
    metrics,
    routing::{Route, Table},
};

const MAX_TIER_ROUTES: usize = 3;
const MAX_LOGGED_BYTES: usize = 16 << 10;
/// A rough size of a token, to charge for the prompt of a call that ends with no reply.
const BYTES_PER_TOKEN: u64 = 4;

/// Who asks, and on what terms.
pub(crate) struct Terms {
    pub namespace: Arc<str>,
    pub agent: Option<Arc<str>>,
    pub thread: Option<HeaderValue>,
    pub refusals: Refusals,
    pub pin: Option<Pin>,
    pub reads_cache: bool,
    pub writes_cache: bool,
}

pub(crate) struct Answer {
    pub content: Content,
    pub route: Arc<Route>,
    pub backend: Arc<Backend>,
    /// The arm that feedback on this answer counts for.
    pub arm: Option<Arm>,
    pub cached: Option<Hit>,
}

pub(crate) enum Content {
    Json { body: Bytes, cost: f64 },
    Events(Body),
}

pub(crate) struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub table: &'a Table,
    pub terms: &'a Terms,
}

impl Exchange<'_> {
    pub async fn run(&self, request: Request) -> Result<Answer, ApiError> {
        if request.model().starts_with("tier:") {
            return Box::pin(self.on_tier(request)).await;
        }
        self.on_route(self.table.route_for(request.model(), &self.terms.namespace)?, request).await
    }

    async fn on_tier(&self, request: Request) -> Result<Answer, ApiError> {
        let tier = request.model().strip_prefix("tier:").and_then(|tier| tier.parse().ok());
        let tier = tier.ok_or_else(|| ApiError::invalid("model: a tier is written as tier:2"))?;
        if request.operation() == Operation::Embeddings {
            return Err(ApiError::invalid("model: embeddings need a route's name, as models' vectors don't mix"));
        }
        let namespace = &self.terms.namespace;
        let message = format!("namespace {namespace} may use no ModelRoute of tier {tier} or higher");
        let mut error = ApiError::new(StatusCode::NOT_FOUND, "model_not_found", message);
        let routes = self.table.routes_from_tier(tier, namespace).into_iter();
        let usable = |route: &&Arc<Route>| Cohort::choose(route, self.terms, Operation::Chat).is_ok();
        for route in routes.filter(usable).take(MAX_TIER_ROUTES) {
            match self.on_route(route, request.clone()).await {
                Err(failed) if failed.status.is_server_error() => error = failed,
                outcome => return outcome,
            }
        }
        Err(error)
    }

    async fn on_route(&self, route: &Arc<Route>, request: Request) -> Result<Answer, ApiError> {
        let outcome = self.answer(route, request).await;
        let status = outcome.as_ref().map_or_else(|error| error.status, |_| StatusCode::OK);
        route.history.tallies.count_request(&self.terms.namespace, status);
        outcome
    }

    async fn answer(&self, route: &Arc<Route>, request: Request) -> Result<Answer, ApiError> {
        let cohort = Cohort::choose(route, self.terms, request.operation())?;
        if route.spec.log_prompts {
            let body = String::from_utf8_lossy(&request.body()[..request.body().len().min(MAX_LOGGED_BYTES)]);
            tracing::info!(route = route.name, namespace = &*self.terms.namespace, ?body, "prompt");
        }
        let budget = route.spec.budget.map(|budget| budget.per_namespace_per_day);

        let mut slot = Slot::of(route, &cohort, self.terms, &request);
        if let Some(slot) = slot.as_ref().filter(|_| self.terms.reads_cache)
            && let Some(content) = replayed(Box::pin(self.gateway.0.ledger.cache_get(&slot.key)).await, &request)
        {
            return Ok(from_cache(route, slot, Hit::Exact, content, self.admit(route, None, 0.0).await?));
        }

        let max_cost = || cohort.backends().map(|backend| backend.max_cost(&request)).fold(0.0, f64::max);
        let mut reservation = self.admit(route, budget, budget.map_or(0.0, |_| max_cost())).await?;
        if let Some(slot) = &mut slot {
            if route.spec.cache.as_ref().is_some_and(|cache| cache.semantic.is_some())
                && let Some(content) = replayed(self.similar_answer(route, slot, &request).await, &request)
            {
                return Ok(from_cache(route, slot, Hit::Semantic, content, reservation));
            }
            metrics::CACHE.with_label_values(&[route.name.as_str(), "miss"]).inc();
        }

        let shadow = cohort.shadowed.then(|| Shadow::new(self.gateway, route, &self.terms.namespace, &request));
        let prompt_tokens = request.body().len() as u64 / BYTES_PER_TOKEN;
        let cost = route.spec.primary.price.unwrap_or_default().cost(prompt_tokens, 0);
        reservation.note(Spend { prompt_tokens, cost, ..Spend::default() });
        let opened = match self.call_backends(route, &cohort, &request, slot.is_some() || shadow.is_some()).await {
            Ok(opened) => opened,
            Err(error) => {
                // A provider bills a call that timed out all the same.
                if error.status != StatusCode::GATEWAY_TIMEOUT {
                    reservation.release();
                }
                if let Some(shadow) = shadow.filter(|_| error.status != StatusCode::BAD_REQUEST) {
                    shadow.launch(None);
                }
                return Err(error);
            }
        };

        let (backend, arm) = (opened.call.backend.clone(), opened.arm);
        let settlement = Settlement {
            gateway: self.gateway.clone(),
            route: route.clone(),
            namespace: self.terms.namespace.clone(),
            // A fallback's answer must not pass for the primary's.
            slot: slot.filter(|slot| self.terms.writes_cache && Arc::ptr_eq(&slot.backend, &backend)),
            call: opened.call,
            reservation,
            arm,
            shadow,
        };
        let content = match opened.opening {
            Opening::Whole(reply) => {
                settlement.succeed(reply.usage, reply.filtered, Some(&reply.body));
                Content::Json { cost: reply.usage.cost, body: reply.body }
            }
            Opening::Stream(stream) => Content::Events(Body::new(Relay::new(stream, settlement))),
        };
        Ok(Answer { content, route: route.clone(), backend, arm, cached: None })
    }

    async fn admit(&self, route: &Route, daily_budget: Option<f64>, max_cost: f64) -> Result<Reservation, ApiError> {
        let requests_per_minute = route.spec.rate_limit.map(|limit| limit.requests_per_minute);
        let limits = Limits { requests_per_minute, daily_budget };
        let agent = self.terms.agent.as_deref().unwrap_or_default();
        Ok(self.gateway.0.ledger.admit(&route.name, &self.terms.namespace, agent, limits, max_cost).await?)
    }
}

/// A cached completion, in the form that `request` asks for.
fn replayed(cached: Option<Bytes>, request: &Request) -> Option<Content> {
    if request.stream() {
        replay(&cached?, request.wants_usage()).map(|events| Content::Events(events.into()))
    } else {
        Some(Content::Json { body: cached?, cost: 0.0 })
    }
}

fn from_cache(route: &Arc<Route>, slot: &Slot, hit: Hit, content: Content, reservation: Reservation) -> Answer {
    reservation.settle(Spend { cached: true, ..Spend::default() });
    metrics::CACHE.with_label_values(&[route.name.as_str(), hit.as_str()]).inc();
    Answer { content, route: route.clone(), backend: slot.backend.clone(), arm: None, cached: Some(hit) }
}
