//! The specs that a route's status names, and how they are found again when a restore has lost the status.

use bridle_crds::{
    ModelRoute, ModelRouteSpec,
    condition::Health,
    digest_of,
    model_route::{Backend, ModelRouteStatus, status::RolloutPhase},
    revision,
};
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::ControllerRevision;
use kube::{Api, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    context::Context,
    error::{Error, Result},
    revisions,
};

#[derive(Clone, Debug)]
pub struct Lineage {
    pub stable: ModelRouteSpec,
    /// The last spec that was taken on.
    pub latest: ModelRouteSpec,
    pub previous: Option<ModelRouteSpec>,
    pub serving_since: Option<Timestamp>,
    /// The model that had been rolled back when the stable revision was last marked.
    pub rolled_back: Option<String>,
}

/// What of a status can't be worked out again. It is kept in [`revisions::STABLE`].
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Mark {
    /// The revision with the highest is the stable one.
    trial: u64,
    serving_since: Timestamp,
    previous: Option<String>,
    rolled_back: Option<String>,
}

/// Whose revisions to build.
#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    pub id: String,
    pub namespace: String,
    pub generation: i64,
}

impl Subject {
    pub fn revision(&self, spec: &ModelRouteSpec) -> ControllerRevision {
        let Self { name, id, namespace, generation } = self;
        revision::build(revision::Subject { kind: "ModelRoute", name, id, namespace }, *generation, spec)
    }
}

pub fn subject(context: &Context, route: &ModelRoute, id: &str) -> Subject {
    let (namespace, generation) = (context.settings.namespace.clone(), route.metadata.generation.unwrap_or_default());
    Subject { name: route.name_any(), id: id.to_owned(), namespace, generation }
}

/// Equal for two backends that need no rollout between them.
pub fn model_digest(backend: &Backend) -> String {
    digest_of(&backend.identity())[..16].to_owned()
}

pub fn names(status: &ModelRouteStatus) -> Vec<&str> {
    let named = [&status.serving_revision, &status.latest_revision, &status.previous_revision].into_iter().flatten();
    named.chain(status.pinned.iter().map(|pinned| &pinned.revision)).map(String::as_str).collect()
}

/// The id that the route had when its serving revision was written.
pub fn known_id(context: &Context, route: &ModelRoute) -> Option<String> {
    let serving = route.status.as_ref()?.serving_revision.as_ref()?;
    revision::subject_id(&*context.revisions.get_in(&context.settings.namespace, serving)?).map(str::to_owned)
}

impl Lineage {
    pub fn first(spec: &ModelRouteSpec) -> Self {
        Self { stable: spec.clone(), latest: spec.clone(), previous: None, serving_since: None, rolled_back: None }
    }

    /// `None` for a route that has never had a revision. `remembered` covers revisions that were deleted under us.
    pub async fn read(
        context: &Context,
        route: &ModelRoute,
        id: &str,
        remembered: &[(String, ModelRouteSpec)],
    ) -> Result<Result<Option<Self>, Health>> {
        let status = route.status.clone().unwrap_or_default();
        let finder = Finder { context, route, id, remembered };
        let Some(serving) = &status.serving_revision else { return finder.restored().await.map(Ok) };
        let Some(stable) = finder.spec(Some(serving)).await? else {
            let message = format!(
                "The ControllerRevision {serving}, which holds the stable model, is gone. Restore it, put back the spec \
                 that it held, or delete the ModelRoute and apply it again."
            );
            return Ok(Err(Health::stalled("RevisionLost", message)));
        };
        let mark =
            context.revisions.get_in(&context.settings.namespace, serving).and_then(|revision| mark_of(&revision));
        Ok(Ok(Some(Self {
            latest: finder.spec(status.latest_revision.as_ref()).await?.unwrap_or_else(|| stable.clone()),
            previous: finder.spec(status.previous_revision.as_ref()).await?,
            serving_since: status.serving_since,
            rolled_back: mark.and_then(|mark| mark.rolled_back),
            stable,
        })))
    }
}

struct Finder<'a> {
    context: &'a Context,
    route: &'a ModelRoute,
    id: &'a str,
    remembered: &'a [(String, ModelRouteSpec)],
}

impl Finder<'_> {
    async fn spec(&self, name: Option<&String>) -> Result<Option<ModelRouteSpec>> {
        let Some(name) = name else { return Ok(None) };
        if let Some((_, spec)) = self.remembered.iter().find(|(known, _)| known == name) {
            return Ok(Some(spec.clone()));
        }
        if subject(self.context, self.route, self.id).revision(&self.route.spec).name_any() == *name {
            return Ok(Some(self.route.spec.clone()));
        }
        if let Some(spec) = revisions::content(self.context, &self.context.settings.namespace, name) {
            return Ok(Some(spec));
        }
        let found = api(self.context).get_opt(name).await;
        let found = found
            .map_err(|error| Error::api("RevisionFailed", format!("read the ControllerRevision {name}"), &error))?;
        found.as_ref().map(content).transpose()
    }

    async fn restored(&self) -> Result<Option<Lineage>> {
        // Not from the cache: a restore makes the route just after its revisions, and without them its spec would serve.
        let own = kube::api::ListParams::default().labels(&format!("{}={}", bridle_crds::names::ID, self.id));
        let all = api(self.context).list(&own).await;
        let all = all.map_err(|error| Error::api("RevisionFailed", "list the route's ControllerRevisions", &error))?;
        let marked = all.iter().filter_map(|revision| Some((mark_of(revision)?, revision)));
        let Some((mark, revision)) = marked.max_by_key(|(mark, revision)| (mark.trial, revision.revision)) else {
            return Ok(None);
        };
        Ok(Some(Lineage {
            previous: self.spec(mark.previous.as_ref()).await?,
            serving_since: Some(mark.serving_since),
            rolled_back: mark.rolled_back,
            ..Lineage::first(&content(revision)?)
        }))
    }
}

fn content(revision: &ControllerRevision) -> Result<ModelRouteSpec> {
    revision::content(revision).map_err(|error| Error::new("RevisionFailed", "read a revision", error.to_string()))
}

fn mark_of(revision: &ControllerRevision) -> Option<Mark> {
    serde_json::from_str(revision.annotations().get(revisions::STABLE)?).ok()
}

/// Notes on the serving revision what a restore will need.
pub async fn mark_stable(context: &Context, status: &ModelRouteStatus) -> Result<()> {
    let (Some(name), Some(serving_since), Some(traffic)) =
        (&status.serving_revision, status.serving_since, &status.traffic)
    else {
        return Ok(());
    };
    let old = context.revisions.get_in(&context.settings.namespace, name).and_then(|revision| mark_of(&revision));
    let rolled_back = match &status.rollout {
        Some(rollout) => (rollout.phase == RolloutPhase::RolledBack).then(|| rollout.candidate.clone()),
        // A restored spec may still be waiting for its key.
        None => old.as_ref().and_then(|old| old.rolled_back.clone()),
    };
    let mark = Mark { trial: traffic.trial, serving_since, previous: status.previous_revision.clone(), rolled_back };
    if old.is_some_and(|old| old == mark || old.trial > mark.trial) {
        return Ok(());
    }
    revisions::mark_stable(context, &context.settings.namespace, name, &json!(mark).to_string()).await
}

fn api(context: &Context) -> Api<ControllerRevision> {
    Api::namespaced(context.client.clone(), &context.settings.namespace)
}
