//! What the operator keeps of a route between reconciles. Gateways can report their own samples again, but not those
//! of a replica that has gone, so during a rollout the evidence is also saved in a ConfigMap.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use bridle_crds::{ModelRoute, ModelRouteSpec};
use bridle_rollout::{Evidence, Observed};
use bridle_watch::Cache;
use futures::StreamExt;
use kube::ResourceExt;
use serde_json::json;

use super::{gateways::Fleet, is_live, record::Record, shelf::Shelf};
use crate::{context::Context, error::Result};

const SHELF: Shelf = Shelf { prefix: "bridle-rollout", key: "evidence.json" };
const SAVE_INTERVAL: Duration = Duration::from_secs(10);
/// A ConfigMap holds 1 MiB.
const MAX_SAVED_BYTES: usize = 1_000_000;

type Shared = Arc<tokio::sync::Mutex<Memory>>;

/// By the route's UID.
#[derive(Default)]
pub struct Memories(parking_lot::Mutex<HashMap<String, Shared>>);

#[derive(Default)]
pub struct Memory {
    /// The contents of the route's revisions, by name.
    pub specs: Vec<(String, ModelRouteSpec)>,
    pub record: Record,
    evidence: Evidence,
    is_loaded: bool,
    /// What the ConfigMap holds, if there is one.
    saved: Option<Evidence>,
    save_after: Option<Instant>,
}

impl Memories {
    pub fn of(&self, route: &ModelRoute) -> Shared {
        self.0.lock().entry(route.uid().unwrap_or_default()).or_default().clone()
    }

    pub async fn forget_deleted(&self, routes: &Cache<ModelRoute>) {
        let mut changes = routes.changes();
        while changes.next().await.is_some() {
            if self.0.lock().len() > routes.store().len() {
                let live: HashSet<_> = routes.all().iter().filter_map(|route| route.uid()).collect();
                self.0.lock().retain(|uid, _| live.contains(uid));
            }
        }
    }
}

impl Memory {
    /// The samples of the trials that still matter, over all replicas past and present.
    pub fn gather(&mut self, context: &Context, route: &ModelRoute, fleet: &Fleet) -> Observed {
        let status = route.status.clone().unwrap_or_default();
        if !self.is_loaded && is_live(&status) {
            self.saved = SHELF.read(context, route);
            self.evidence = self.saved.clone().unwrap_or_default();
        }
        self.is_loaded = true;
        for replica in &fleet.replicas {
            if let Some((process, state)) = &replica.report {
                self.evidence.absorb(&replica.pod_uid, process, state.samples.clone());
            }
        }
        if self.evidence.retire(|pod| fleet.replicas.iter().all(|replica| replica.pod_uid != pod)) > 0 {
            self.save_after = None;
        }
        let trial = status.traffic.map_or(u64::MAX, |traffic| traffic.trial);
        let walking = status.rollout.filter(|rollout| rollout.phase.is_walking());
        self.evidence.observe(walking.map_or(trial, |rollout| rollout.baseline_trial), trial)
    }

    pub async fn checkpoint(&mut self, context: &Context, route: &ModelRoute, is_needed: bool) -> Result<()> {
        if !is_needed {
            return self.discard(context, route).await;
        }
        if self.save_after.is_some_and(|after| Instant::now() < after) || self.saved.as_ref() == Some(&self.evidence) {
            return Ok(());
        }
        self.save_after = Some(Instant::now() + SAVE_INTERVAL);
        let text = json!(self.evidence).to_string();
        if text.len() > MAX_SAVED_BYTES {
            tracing::warn!(bytes = text.len(), "the evidence is too large to save, and stays in memory only");
            return Ok(());
        }
        SHELF.write(context, route, text).await?;
        self.saved = Some(self.evidence.clone());
        Ok(())
    }

    async fn discard(&mut self, context: &Context, route: &ModelRoute) -> Result<()> {
        if self.saved.take().is_none() {
            return Ok(());
        }
        SHELF.delete(context, route).await
    }
}
