//! All that follows from the way a reply ends: the charge, the breaker, samples, the cache and the shadow call.

use std::sync::Arc;

use bridle_ledger::{Reservation, Spend};
use bridle_protocol::rollout::{Arm, Samples};
use bridle_providers::Usage;
use bytes::Bytes;

use super::{cache::Slot, shadow::Shadow};
use crate::{
    Gateway,
    backend::{Miss, OpenCall},
    routing::Route,
};

pub(super) struct Settlement {
    pub gateway: Gateway,
    pub route: Arc<Route>,
    pub namespace: Arc<str>,
    pub reservation: Reservation,
    pub call: OpenCall,
    pub arm: Option<Arm>,
    pub slot: Option<Slot>,
    pub shadow: Option<Shadow>,
}

impl Settlement {
    /// `filtered` says that the provider's safety filter cut the reply.
    pub fn succeed(self, usage: Usage, filtered: bool, completion: Option<&Bytes>) {
        charge(self.reservation, &self.route, &self.namespace, usage);
        self.call.trace_reply(usage, completion);
        let cost = self.call.backend.spec.price.map(|_| usage.cost);
        let latency = self.call.succeed();
        self.route.sample(&self.namespace, self.arm, |samples| {
            samples.record_success(latency, cost);
            if filtered {
                samples.record_safety(true);
            }
        });
        if let Some((slot, completion)) = self.slot.zip(completion).filter(|_| !filtered) {
            slot.store(&self.gateway.0.ledger, completion.clone());
        }
        if let Some(shadow) = self.shadow {
            shadow.launch(completion.cloned());
        }
    }

    /// The stream broke after content was sent.
    pub fn fail(self, usage: Usage, miss: &Miss) {
        charge(self.reservation, &self.route, &self.namespace, usage);
        self.call.trace_reply(usage, None);
        self.call.fail(miss);
        self.route.sample(&self.namespace, self.arm, Samples::record_error);
        if let Some(shadow) = self.shadow {
            shadow.launch(None);
        }
    }

    /// The caller left or stalled in mid-stream, which says nothing about the backend.
    pub fn abandon(self, usage: Usage) {
        self.call.trace_reply(usage, None);
        charge(self.reservation, &self.route, &self.namespace, usage);
    }
}

pub(super) fn charge(reservation: Reservation, route: &Route, namespace: &str, usage: Usage) {
    let Usage { prompt_tokens, completion_tokens, cost, .. } = usage;
    let spend = Spend { prompt_tokens, completion_tokens, cost, cached: false };
    route.history.tallies.count_spend(namespace, &spend);
    reservation.settle(spend);
}
