//! Writes a status only when it changed, and publishes the Events that the change calls for.

use std::sync::Arc;

use bridle_crds::{
    Approval, ApprovalState, Condition,
    condition::{self, Health, READY, STALLED},
    names, shorten,
};
use bridle_watch::{Cache, Change, Watched};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, Patch, PatchParams},
    runtime::events::{Event, EventType, Recorder, Reporter},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    context::Context,
    error::{Error, Result, is_not_found},
};

const MAX_EVENT_NOTE: usize = 1000;
const EVENTS_PER_RECORDER: usize = 256;

/// A recorder keeps a copy of each Event, to count repeats, so a new one takes its place before that adds up.
pub struct Recorders {
    client: Client,
    reporter: Reporter,
    /// With the number of Events that it has been given.
    current: Mutex<Option<(Recorder, usize)>>,
}

impl Recorders {
    pub fn new(client: Client, pod: &str) -> Self {
        let reporter = Reporter { controller: names::OPERATOR.to_owned(), instance: Some(pod.to_owned()) };
        Self { client, reporter, current: Mutex::default() }
    }

    fn for_one_event(&self) -> Recorder {
        let mut current = self.current.lock();
        current.take_if(|(_, given)| *given >= EVENTS_PER_RECORDER);
        let (recorder, given) =
            current.get_or_insert_with(|| (Recorder::new(self.client.clone(), self.reporter.clone()), 0));
        *given += 1;
        recorder.clone()
    }
}

/// The part of a status that every kind has.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shared {
    conditions: Vec<Condition>,
    approvals: Vec<Approval>,
}

/// Replaces `old` with `new`. It fails as stale if `object` has changed since it was read, so that a decision made
/// meanwhile is never overwritten.
pub async fn write<K: Watched, S: Serialize>(context: &Context, object: &K, old: Option<&S>, new: &S) -> Result<()> {
    let (old, new) = (json!(old), json!(new));
    if old == new {
        return Ok(());
    }
    let patch = json!({"metadata": {"resourceVersion": object.resource_version()}, "status": merge_patch(&old, &new)});
    let api = dynamic_api::<K>(&context.client, object.meta().namespace.as_deref());
    match api.patch_status(&object.name_any(), &patch_params(), &Patch::Merge(patch)).await {
        Ok(_) => {}
        Err(error) if is_not_found(&error) => return Ok(()),
        Err(error) => return Err(Error::api("StatusWriteFailed", "write the status", &error)),
    }
    let [old, new] = [old, new].map(|status| Shared::deserialize(status).unwrap_or_default());
    for event in events(&old, &new) {
        publish(context, object.object_ref(&()), event);
    }
    Ok(())
}

/// Publishes in the background. An Event is a courtesy, and must not hold up or fail a reconcile.
pub fn publish(context: &Context, mut object: ObjectReference, event: Event) {
    let recorder = context.recorders.for_one_event();
    object.resource_version = None;
    // That of a cluster-wide object goes to `default`, where the operator may have no rights.
    let watched = &context.settings.watch_namespaces;
    if !watched.is_empty() && !watched.contains("default") {
        object.namespace.get_or_insert_with(|| context.settings.namespace.clone());
    }
    tokio::spawn(async move {
        if let Err(error) = recorder.publish(&event, &object).await {
            tracing::debug!(%error, "an Event was not published");
        }
    });
}

pub fn event(is_warning: bool, reason: &str, note: &str) -> Event {
    Event {
        type_: if is_warning { EventType::Warning } else { EventType::Normal },
        reason: reason.to_owned(),
        note: Some(shorten(note, MAX_EVENT_NOTE)),
        // The recorder folds Events with one reason and action into a series that keeps only the first note.
        action: format!("{reason}-{}", &bridle_crds::sha256_hex(note)[..8]),
        secondary: None,
    }
}

/// Stalls the objects of a kind that pass the API server's schema but don't fit this operator's types.
pub async fn stall_unreadable<K: Watched>(context: Arc<Context>, cache: Cache<K>) {
    let later = cache.changes();
    let mut changes =
        stream::iter(cache.unreadable().into_iter().map(Change::Unreadable).collect::<Vec<_>>()).chain(later);
    while let Some(change) = changes.next().await {
        let Change::Unreadable(invalid) = change else { continue };
        let metadata = &invalid.metadata;
        // The creation time keeps the patch the same, so that writing it doesn't lead to another write.
        let since = metadata.creation_timestamp.as_ref().map_or(Timestamp::UNIX_EPOCH, |time| time.0);
        let health = Health::stalled("Unreadable", format!("The operator can't read this object: {}", invalid.error));
        let conditions = health.conditions(&[], metadata.generation, since);
        let patch = json!({"status": {"observedGeneration": metadata.generation, "conditions": conditions}});
        let api = dynamic_api::<K>(&context.client, metadata.namespace.as_deref());
        let name = metadata.name.as_deref().unwrap_or_default();
        if let Err(error) = api.patch_status(name, &patch_params(), &Patch::Merge(patch)).await {
            tracing::warn!(name, %error, "can't stall an unreadable object");
        }
    }
}

/// One untyped client serves every kind, and reads the reply even when the object doesn't fit its type.
pub fn dynamic_api<K: Watched>(client: &Client, namespace: Option<&str>) -> Api<DynamicObject> {
    let resource = ApiResource::erase::<K>(&());
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(names::OPERATOR.to_owned()), ..PatchParams::default() }
}

/// The JSON merge patch from `old` to `new`. Unlike server-side apply, it can remove what approvers wrote.
fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), merge_patch(old.get(key).unwrap_or(&Value::Null), value)));
    Value::Object(removed.chain(changed).collect::<Map<_, _>>())
}

fn events(old: &Shared, new: &Shared) -> Vec<Event> {
    let approvals = new.approvals.iter().filter(|approval| {
        !old.approvals.iter().any(|before| before.id == approval.id && before.state == approval.state)
    });
    let blocked = condition::find(&new.conditions, crate::approvals::BLOCKED)
        .filter(|blocked| !condition::is_true(&old.conditions, &blocked.type_))
        .map(|blocked| event(true, &blocked.type_, &blocked.message));
    readiness_event(old, new).into_iter().chain(blocked).chain(approvals.map(approval_event)).collect()
}

fn readiness_event(old: &Shared, new: &Shared) -> Option<Event> {
    let ready = condition::find(&new.conditions, READY)?;
    let before = condition::find(&old.conditions, READY);
    let unchanged = before.is_some_and(|before| (&before.status, &before.reason) == (&ready.status, &ready.reason));
    if unchanged || ready.reason == crate::pods::PROGRESSING {
        return None;
    }
    let is_trouble = ["NotFound", "Failed", "Unavailable", "NotUsable"].iter().any(|end| ready.reason.ends_with(end));
    Some(event(is_trouble || condition::is_true(&new.conditions, STALLED), &ready.reason, &ready.message))
}

fn approval_event(approval: &Approval) -> Event {
    let (is_warning, reason) = match approval.state {
        ApprovalState::Pending => (false, "ApprovalRequested"),
        ApprovalState::Approved => (false, "Approved"),
        ApprovalState::Rejected => (true, "Rejected"),
        ApprovalState::Expired => (true, "ApprovalExpired"),
        ApprovalState::Cancelled => (false, "ApprovalCancelled"),
    };
    let deciders: Vec<_> = approval.decided_by.iter().map(|decision| decision.user.as_str()).collect();
    let by = if deciders.is_empty() { String::new() } else { format!(", decided by {}", deciders.join(", ")) };
    event(is_warning, reason, &format!("Request {}{by}: {}", approval.id, approval.summary))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(health: &Health) -> Shared {
        Shared { conditions: health.conditions(&[], Some(1), Timestamp::UNIX_EPOCH), approvals: Vec::new() }
    }

    #[test]
    fn a_patch_holds_only_what_changed_and_removes_what_is_gone() {
        let old = json!({"same": 1, "list": [1], "decisions": {"a": {"ann": 1}, "b": {"bob": 1}}});
        let new = json!({"same": 1, "list": [2], "decisions": {"b": {"bob": 1}}, "added": {"x": 1}});
        assert_eq!(merge_patch(&old, &new), json!({"list": [2], "decisions": {"a": null}, "added": {"x": 1}}));
    }

    #[test]
    fn a_new_reason_is_an_event_but_a_new_message_is_not() {
        let missing = with(&Health::reconciling("SecretNotFound", "a"));
        assert!(events(&missing, &with(&Health::reconciling("SecretNotFound", "b"))).is_empty());
        assert_eq!(events(&Shared::default(), &missing)[0].type_, EventType::Warning);
        assert_eq!(events(&missing, &with(&Health::ready("Serving", "")))[0].type_, EventType::Normal);
    }
}
