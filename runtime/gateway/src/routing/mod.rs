//! A configuration, compiled for lookups. It never changes once built.

mod route;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use bridle_crds::shorten;
use bridle_ledger::Ledger;
use http::StatusCode;

pub(crate) use self::route::{Candidate, Route};
use crate::{
    ApiKey, Config, Refusals,
    auth::{TokenDigest, token_digest},
    backend::{Builder, Connector, Monitors},
    error::ApiError,
    metrics,
};

#[derive(Default)]
pub(crate) struct Table {
    routes: BTreeMap<String, Arc<Route>>,
    /// The routes that have a tier: the lowest first, and within a tier the cheapest.
    tiered: Vec<Arc<Route>>,
    api_keys: HashMap<TokenDigest, ApiKey>,
    refusals: HashMap<String, Result<Refusals, String>>,
    monitors: Monitors,
}

impl Table {
    pub fn build(config: Config, old: &Self, ledger: &Ledger, connector: &Connector) -> Self {
        let (mut routes, mut monitors) = (BTreeMap::new(), Monitors::new());
        for route in config.routes {
            let mut backends = Builder {
                route: &route.name,
                breaker: route.stable.spec.circuit_breaker.unwrap_or_default(),
                budget: route.stable.spec.budget,
                secrets: &config.secrets,
                ledger,
                connector,
                old_monitors: &old.monitors,
                monitors: &mut monitors,
            };
            let built = Route::build(&route, &mut backends, old.routes.get(&route.name).map(Arc::as_ref));
            routes.insert(route.name, Arc::new(built));
        }
        old.routes.keys().filter(|name| !routes.contains_key(*name)).for_each(|name| metrics::forget_route(name));
        let mut tiered: Vec<_> = routes.values().filter(|route| route.spec.tier.is_some()).cloned().collect();
        let price = |route: &Route| route.spec.primary.price.unwrap_or_default().cost(1, 1);
        tiered.sort_by(|a, b| a.spec.tier.cmp(&b.spec.tier).then(price(a).total_cmp(&price(b))));
        Self { routes, tiered, api_keys: index_keys(config.api_keys), refusals: config.refusals, monitors }
    }

    pub fn routes(&self) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.values()
    }

    pub fn route_for(&self, name: &str, namespace: &str) -> Result<&Arc<Route>, ApiError> {
        let Some(route) = self.routes.get(name) else {
            let message =
                format!("no ModelRoute named {:?} is serving; GET /v1/models lists yours", shorten(name, 253));
            return Err(ApiError::new(StatusCode::NOT_FOUND, "model_not_found", message));
        };
        if !route.spec.allows(namespace) {
            let message = format!("namespace {namespace} is not in spec.allowedNamespaces of ModelRoute {name}");
            return Err(ApiError::forbidden("namespace_not_allowed", message));
        }
        Ok(route)
    }

    pub fn routes_from_tier(&self, tier: u32, namespace: &str) -> Vec<&Arc<Route>> {
        self.tiered.iter().filter(|route| route.spec.tier >= Some(tier) && route.spec.allows(namespace)).collect()
    }

    pub fn api_key(&self, token: &str) -> Option<&ApiKey> {
        if self.api_keys.is_empty() { None } else { self.api_keys.get(&token_digest(token)) }
    }

    pub fn refusals(&self, namespace: &str) -> Result<Refusals, ApiError> {
        let refusals = self.refusals.get(namespace).cloned().unwrap_or(Ok(Refusals::default()));
        refusals.map_err(|error| ApiError::forbidden("invalid_refusal", format!("namespace {namespace}: {error}")))
    }
}

/// A key that two namespaces claim is of use to neither.
fn index_keys(keys: Vec<ApiKey>) -> HashMap<TokenDigest, ApiKey> {
    let mut index: HashMap<_, _> = keys.iter().map(|key| (key.digest, key.clone())).collect();
    for key in &keys {
        if index.get(&key.digest).is_some_and(|other| other.namespace != key.namespace) {
            tracing::warn!(secret = &*key.name, "an API key is ignored, as another namespace's Secret has it too");
            index.remove(&key.digest);
        }
    }
    index
}
