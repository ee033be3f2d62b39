//! Labels hold only names from the configuration and from authentication, never what a caller typed.

use std::{
    collections::HashMap,
    sync::{LazyLock, OnceLock},
};

use bridle_ledger::Spend;
use bridle_protocol::rollout::OTHER_NAMESPACES;
use bridle_telemetry::metrics::{self, CounterVec, HistogramVec, IntCounterVec};
use http::StatusCode;
use parking_lot::RwLock;
use prometheus::{
    Counter, IntCounter,
    core::{Collector, MetricVec, MetricVecBuilder},
};

/// Namespaces come and go, and a series stays for as long as its route does.
const MAX_NAMESPACES: usize = 1000;

static REQUESTS: LazyLock<IntCounterVec> =
    LazyLock::new(|| counter("requests_total", "Requests for a route, by status.", &["route", "namespace", "code"]));
pub(crate) static CALLS: LazyLock<IntCounterVec> =
    LazyLock::new(|| counter("backend_calls_total", "Calls to backends, by outcome.", &["route", "model", "outcome"]));
pub(crate) static CACHE: LazyLock<IntCounterVec> =
    LazyLock::new(|| counter("cache_lookups_total", "Cache lookups: exact, semantic or miss.", &["route", "result"]));
pub(crate) static SHADOWS: LazyLock<IntCounterVec> =
    LazyLock::new(|| counter("shadow_calls_total", "Shadow calls sent, or stopped by a cap.", &["route", "result"]));
static TOKENS: LazyLock<IntCounterVec> =
    LazyLock::new(|| counter("tokens_total", "Prompt and completion tokens.", &["route", "namespace", "kind"]));

static COST: LazyLock<CounterVec> = LazyLock::new(|| {
    metrics::float_counter("bridle_gateway_cost_total", "Cost, in the currency of prices.", &["route", "namespace"])
});

pub(crate) static CALL_SECONDS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let buckets: Vec<_> = (0..16).map(|power| 0.01 * f64::from(1 << power)).collect();
    let help = "Time to the end of a backend's reply.";
    metrics::histogram("bridle_gateway_backend_call_seconds", help, &["route", "model"], &buckets)
});

/// One route's series, by namespace.
pub(crate) struct Tallies {
    route: String,
    by_namespace: RwLock<HashMap<String, Tally>>,
}

/// The series that every good request adds to. Each is looked up once.
#[derive(Default)]
struct Tally {
    answered: OnceLock<IntCounter>,
    tokens: OnceLock<[IntCounter; 2]>,
    cost: OnceLock<Counter>,
}

impl Tallies {
    pub fn new(route: &str) -> Self {
        Self { route: route.to_owned(), by_namespace: RwLock::default() }
    }

    pub fn count_request(&self, namespace: &str, status: StatusCode) {
        self.with(namespace, |namespace, tally| {
            let series = || REQUESTS.with_label_values(&[self.route.as_str(), namespace, status.as_str()]);
            if status == StatusCode::OK { tally.answered.get_or_init(series).inc() } else { series().inc() }
        });
    }

    pub fn count_spend(&self, namespace: &str, spend: &Spend) {
        let route = self.route.as_str();
        self.with(namespace, |namespace, tally| {
            let series = |kind| TOKENS.with_label_values(&[route, namespace, kind]);
            let [prompt, completion] = tally.tokens.get_or_init(|| ["prompt", "completion"].map(series));
            prompt.inc_by(spend.prompt_tokens);
            completion.inc_by(spend.completion_tokens);
            if spend.cost > 0.0 {
                tally.cost.get_or_init(|| COST.with_label_values(&[route, namespace])).inc_by(spend.cost);
            }
        });
    }

    /// Gives `count` the label that stands for `namespace`, and its tally.
    fn with(&self, namespace: &str, count: impl FnOnce(&str, &Tally)) {
        if let Some(tally) = self.by_namespace.read().get(namespace) {
            return count(namespace, tally);
        }
        let mut all = self.by_namespace.write();
        let label = if all.len() < MAX_NAMESPACES { namespace } else { OTHER_NAMESPACES };
        count(label, all.entry(label.to_owned()).or_default());
    }
}

/// Removes every series of a route that has been deleted.
pub(crate) fn forget_route(route: &str) {
    for metric in [&REQUESTS, &CALLS, &CACHE, &SHADOWS, &TOKENS] {
        remove_series(LazyLock::force(metric), route);
    }
    remove_series(LazyLock::force(&COST), route);
    remove_series(LazyLock::force(&CALL_SECONDS), route);
}

fn remove_series<B: MetricVecBuilder>(metric: &MetricVec<B>, route: &str) {
    let families = metric.collect();
    for series in families.iter().flat_map(|family| family.get_metric()) {
        let labels: HashMap<_, _> = series.get_label().iter().map(|label| (label.name(), label.value())).collect();
        if labels.get("route") == Some(&route) {
            // It fails only for a series that is already gone.
            let _ = metric.remove(&labels);
        }
    }
}

fn counter(name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
    metrics::counter(&format!("bridle_gateway_{name}"), help, labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series_of(route: &str) -> usize {
        let (families, is_named) =
            (prometheus::gather(), |label: &prometheus::proto::LabelPair| label.value() == route);
        let all = families.iter().flat_map(|family| family.get_metric());
        all.filter(|series| series.get_label().iter().any(is_named)).count()
    }

    #[test]
    fn endless_namespaces_share_one_series() {
        let tallies = Tallies::new("crowded");
        (0..MAX_NAMESPACES + 5).for_each(|number| tallies.count_request(&format!("team-{number}"), StatusCode::OK));
        assert_eq!(series_of("crowded"), MAX_NAMESPACES + 1);
        assert_eq!(REQUESTS.with_label_values(&["crowded", OTHER_NAMESPACES, "200"]).get(), 5);
    }

    #[test]
    fn a_deleted_route_leaves_no_series() {
        for tallies in ["deleted-route", "kept-route"].map(Tallies::new) {
            tallies.count_request("shop", StatusCode::BAD_GATEWAY);
            tallies.count_spend("shop", &Spend { cost: 1.0, ..Spend::default() });
        }
        forget_route("deleted-route");
        assert_eq!([series_of("deleted-route"), series_of("kept-route")], [0, 4]);
    }
}
