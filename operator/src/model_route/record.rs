//! The operator's own copy of a route's status.
//!
//! The status is the state of a rollout, and only the approval policy keeps people from editing it. So it is believed
//! only while that policy has stood unchanged since the last write. After a gap, this copy takes its place.

use bridle_crds::{ModelRoute, model_route::ModelRouteStatus};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::shelf::Shelf;
use crate::{approvals::Policy, context::Context, error::Result, status};

const SHELF: Shelf = Shelf { prefix: "bridle-status", key: "status.json" };

#[derive(Default)]
pub struct Record {
    is_loaded: bool,
    own: Option<Written>,
    /// The lasting part of what the ConfigMap holds.
    saved: Option<Box<Written>>,
    /// The status that the API server has, whoever wrote it.
    stored: Option<Box<ModelRouteStatus>>,
    /// The stamp of the policy that guards what is written next.
    guard: Option<String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Written {
    status: ModelRouteStatus,
    guard: Option<String>,
}

impl Record {
    /// Gives `route` a status that can be believed.
    pub fn verify(&mut self, context: &Context, route: &mut ModelRoute, policy: &Policy) {
        if !self.is_loaded {
            self.own = SHELF.read(context, route);
            self.saved = self.own.as_ref().map(Written::lasting);
            self.is_loaded = true;
        }
        let last_guard = self.own.as_ref().and_then(|own| own.guard.as_ref());
        self.guard = match policy {
            Policy::InForce(stamp) => Some(stamp.0.clone()),
            // It is new only to this process.
            Policy::Settling(stamp) if last_guard == Some(&stamp.0) => Some(stamp.0.clone()),
            Policy::Settling(_) | Policy::NotInForce(_) => None,
        };
        self.stored = route.status.clone().map(Box::new);
        if let Some(own) = self.own.as_ref().filter(|own| own.guard.is_none() || own.guard != self.guard) {
            route.status = Some(ModelRouteStatus { decisions: Default::default(), ..own.status.clone() });
        }
    }

    /// Replaces whatever status the route had at [`verify`](Self::verify).
    pub async fn write(&mut self, context: &Context, route: &ModelRoute, status: &ModelRouteStatus) -> Result<()> {
        let stored = self.stored.take();
        status::write(context, route, stored.as_deref(), status).await?;
        self.own = Some(Written { status: status.clone(), guard: self.guard.clone() });
        Ok(())
    }

    /// Keeps the copy for the next operator, if the route has or had a rollout to protect.
    pub async fn save(&mut self, context: &Context, route: &ModelRoute) -> Result<()> {
        let Some(own) = self.own.as_ref().filter(|_| route.spec.rollout.is_some() || self.saved.is_some()) else {
            return Ok(());
        };
        let lasting = Some(own.lasting());
        if lasting != self.saved {
            SHELF.write(context, route, json!(own).to_string()).await?;
            self.saved = lasting;
        }
        Ok(())
    }
}

impl Written {
    /// Without the figures, which change with every request and are worked out again.
    fn lasting(&self) -> Box<Self> {
        let mut lasting = Box::new(self.clone());
        lasting.status.usage = None;
        lasting.status.backends.clear();
        if let Some(rollout) = &mut lasting.status.rollout {
            rollout.analysis = None;
            rollout.evaluation = None;
            rollout.message.clear();
        }
        lasting
    }
}
