//! Creates and removes ControllerRevisions.
//!
//! They have no owner reference, as a restore from backup would break it. So the operator removes them itself.

use std::{collections::HashSet, sync::Arc, time::Duration};

use bridle_crds::{names, revision};
use bridle_watch::{Cache, Change, Watched};
use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{api::apps::v1::ControllerRevision, apimachinery::pkg::runtime::RawExtension};
use kube::{
    Api, ResourceExt,
    api::{ObjectMeta, Patch, PostParams},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, interval_at};

use crate::{
    context::Context,
    error::{self, Error, Result, is_already_exists},
    status::patch_params,
};

/// Annotation on a revision that serves, for a restore to find it by.
pub const STABLE: &str = "bridle.dev/stable";
/// How long a revision waits for its object, which a restore may bring back later.
const ORPHAN_GRACE: SignedDuration = SignedDuration::from_hours(1);
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);

/// Keeps the content as JSON text, which takes a tenth of the room of its tree. [`content`] reads it.
pub fn trim(revision: &mut ControllerRevision) {
    if let Some(RawExtension(data)) = &mut revision.data {
        let mut text = data.to_string();
        text.shrink_to_fit();
        *data = Value::String(text);
    }
}

/// The spec that a cached revision holds.
pub fn content<T: DeserializeOwned>(context: &Context, namespace: &str, name: &str) -> Option<T> {
    trimmed_content(&*context.revisions.get_in(namespace, name)?)
}

fn trimmed_content<T: DeserializeOwned>(revision: &ControllerRevision) -> Option<T> {
    serde_json::from_str(revision.data.as_ref()?.0.as_str()?).ok()
}

pub async fn ensure(context: &Context, revision: &ControllerRevision) -> Result<()> {
    let (namespace, name) = (revision.namespace().unwrap_or_default(), revision.name_any());
    if context.revisions.get_in(&namespace, &name).is_some() {
        return Ok(());
    }
    match api(context, &namespace).create(&PostParams::default(), revision).await {
        Err(error) if !is_already_exists(&error) => {
            Err(Error::api("RevisionFailed", format!("create the ControllerRevision {name}"), &error))
        }
        _ => Ok(()),
    }
}

pub async fn mark_stable(context: &Context, namespace: &str, name: &str, mark: &str) -> Result<()> {
    let patch = Patch::Merge(json!({"metadata": {"annotations": {STABLE: mark}}}));
    let patched = api(context, namespace).patch(name, &patch_params(), &patch).await;
    patched
        .map(drop)
        .map_err(|error| Error::api("RevisionFailed", format!("mark the ControllerRevision {name}"), &error))
}

/// The revisions in `namespace` of the object with this id.
pub fn of(context: &Context, namespace: &str, id: &str) -> Vec<Arc<ControllerRevision>> {
    context.revisions.matching(|revision| {
        revision.metadata.namespace.as_deref() == Some(namespace) && revision::subject_id(revision) == Some(id)
    })
}

/// Deletes the object's revisions, but for those in `keep`.
pub async fn prune(context: &Context, namespace: &str, id: &str, keep: &[&str]) -> Result<()> {
    for revision in of(context, namespace, id) {
        if !keep.contains(&revision.name_any().as_str()) {
            delete(context, &revision).await?;
        }
    }
    Ok(())
}

/// Removes a deleted object's revisions at once, and now and then those of objects deleted while we were away.
pub async fn collect_garbage<K: Watched>(context: Arc<Context>, objects: Cache<K>) {
    let mut changes = objects.changes();
    let mut sweeps = interval_at(Instant::now(), SWEEP_INTERVAL);
    loop {
        let orphans = tokio::select! {
            Some(change) = changes.next() => match change {
                Change::Deleted(object) => {
                    let (namespace, id) = key(&context, object.meta());
                    orphans(&context, &objects, of(&context, &namespace, &id))
                }
                _ => continue,
            },
            _ = sweeps.tick() => {
                let before = Timestamp::now() - ORPHAN_GRACE;
                let old = context.revisions.matching(|old| old.creation_timestamp().is_some_and(|at| at.0 < before));
                orphans(&context, &objects, old)
            }
        };
        for orphan in orphans {
            if let Err(error) = delete(&context, &orphan).await {
                tracing::warn!(%error, "an orphaned revision stays until the next sweep");
            }
        }
    }
}

fn orphans<K: Watched>(
    context: &Context,
    objects: &Cache<K>,
    mut candidates: Vec<Arc<ControllerRevision>>,
) -> Vec<Arc<ControllerRevision>> {
    let mut live: HashSet<_> = objects.all().iter().map(|object| key(context, object.meta())).collect();
    // One that can't be read needs its revisions again once it is mended.
    live.extend(objects.unreadable().iter().map(|invalid| key(context, &invalid.metadata)));
    candidates.retain(|candidate| {
        let id = revision::subject_id(candidate).unwrap_or_default().to_owned();
        candidate.labels().get(names::KIND).is_some_and(|kind| *kind == K::kind(&()))
            && !live.contains(&(candidate.namespace().unwrap_or_default(), id))
    });
    candidates
}

/// Where an object's revisions are, and their id.
fn key(context: &Context, object: &ObjectMeta) -> (String, String) {
    let id = object.annotations.as_ref().and_then(|all| all.get(names::ID)).or(object.uid.as_ref());
    (object.namespace.as_ref().unwrap_or(&context.settings.namespace).clone(), id.cloned().unwrap_or_default())
}

async fn delete(context: &Context, revision: &ControllerRevision) -> Result<()> {
    let api = api(context, &revision.namespace().unwrap_or_default());
    error::delete(&api, &revision.name_any(), "RevisionFailed", "ControllerRevision").await
}

fn api(context: &Context, namespace: &str) -> Api<ControllerRevision> {
    Api::namespaced(context.client.clone(), namespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trimmed_revision_gives_back_its_content() {
        let subject = revision::Subject { kind: "Agent", name: "a", id: "1", namespace: "n" };
        let spec = json!({"instructions": "Say \"no\".", "release": {"maxErrorRate": 0.1}});
        let mut revision = revision::build(subject, 1, &spec);
        trim(&mut revision);
        assert_eq!(trimmed_content::<Value>(&revision), Some(spec));
    }
}
