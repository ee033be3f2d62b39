//! One cache that is fed by a watch in each of several namespaces.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use kube::{
    core::DeserializeGuard,
    runtime::watcher::{self, Event},
};

use crate::{Change, FIRST_RETRY, Feed, LONGEST_RETRY, Watched};

/// A namespace, and its watch.
pub(crate) type Source<K> = (String, BoxStream<'static, watcher::Result<Event<DeserializeGuard<K>>>>);

impl<K: Watched> Feed<K> {
    pub(crate) async fn run_across(mut self, sources: Vec<Source<K>>) {
        let mut awaited: HashSet<_> = sources.iter().map(|(namespace, _)| namespace.clone()).collect();
        let mut lists = HashMap::<String, Vec<K>>::new();
        let mut events = stream::select_all(sources.into_iter().map(paced));
        while let Some((namespace, event)) = events.next().await {
            match event {
                Ok(Event::Init) => {
                    self.set_aside.lock().retain(|(home, _), _| home.as_ref() != Some(&namespace));
                    lists.remove(&namespace);
                }
                Ok(Event::InitApply(guard)) => lists.entry(namespace).or_default().extend(self.read(guard)),
                Ok(Event::InitDone) => {
                    awaited.remove(&namespace);
                    self.replace(&namespace, lists.remove(&namespace).unwrap_or_default(), awaited.is_empty());
                }
                Ok(event) => self.take(event),
                Err(error) => {
                    tracing::warn!(kind = %K::kind(&()), namespace, %error, "a watch failed and will be retried");
                    // A namespace that was deleted took our rights with it, and must not hold up the others.
                    if is_forbidden(&error) && awaited.remove(&namespace) {
                        self.replace(&namespace, Vec::new(), awaited.is_empty());
                    }
                }
            }
        }
    }

    fn replace(&mut self, namespace: &str, listed: Vec<K>, is_complete: bool) {
        let others = self.writer.as_reader().state_filter(|it| it.meta().namespace.as_deref() != Some(namespace));
        if !is_complete {
            return listed.into_iter().for_each(|object| self.writer.apply_watcher_event(&Event::Apply(object)));
        }
        self.writer.apply_watcher_event(&Event::Init);
        for object in others.iter().map(|object| K::clone(object)).chain(listed) {
            self.writer.apply_watcher_event(&Event::InitApply(object));
        }
        self.writer.apply_watcher_event(&Event::InitDone);
        self.publish(&Change::Relisted);
    }
}

/// Waits after a failure, without holding up the other namespaces.
fn paced<K: Watched>(source: Source<K>) -> BoxStream<'static, (String, watcher::Result<Event<DeserializeGuard<K>>>)> {
    let next = async |((namespace, mut events), has_failed, delay): (Source<K>, bool, Duration)| {
        if has_failed {
            tokio::time::sleep(delay).await;
        }
        let event = events.next().await?;
        let delay = match &event {
            Err(error) if is_forbidden(error) => LONGEST_RETRY,
            Err(_) => (delay * 2).clamp(FIRST_RETRY, LONGEST_RETRY),
            // Each try at a list begins with `Init`, so it is no sign of recovery.
            Ok(Event::Init) => delay,
            Ok(_) => Duration::ZERO,
        };
        let has_failed = event.is_err();
        Some(((namespace.clone(), event), ((namespace, events), has_failed, delay)))
    };
    stream::unfold((source, false, Duration::ZERO), next).boxed()
}

fn is_forbidden(error: &watcher::Error) -> bool {
    matches!(error, watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.is_forbidden())
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, channel::mpsc};
    use k8s_openapi::{
        api::core::v1::ConfigMap,
        serde_json::{from_value, json},
    };
    use kube::ResourceExt;

    use super::*;
    use crate::Cache;

    fn list(namespace: &str, name: &str) -> [watcher::Result<Event<DeserializeGuard<ConfigMap>>>; 3] {
        let object = from_value(json!({"metadata": {"namespace": namespace, "name": name}})).unwrap();
        [Event::Init, Event::InitApply(object), Event::InitDone].map(Ok)
    }

    #[tokio::test]
    async fn each_namespace_is_listed_apart_and_a_forbidden_one_holds_up_no_other() {
        let (to_b, b) = mpsc::unbounded();
        let status = from_value(json!({"status": "Failure", "reason": "Forbidden", "code": 403})).unwrap();
        let refused = Err(watcher::Error::InitialListFailed(kube::Error::Api(status)));
        let sources = [("a", stream::iter(list("a", "one")).boxed()), ("b", b.boxed())];
        let sources = sources.into_iter().chain([("gone", stream::iter([refused]).boxed())]);
        let sources: Vec<_> = sources.map(|(namespace, events)| (namespace.to_owned(), events)).collect();
        let cache = Cache::fed_by(|_| {}, |feed| feed.run_across(sources));
        let mut changes = cache.changes();
        tokio::task::yield_now().await;
        assert!(cache.synced().now_or_never().is_none());

        for name in ["two", "zwei"] {
            list("b", name).into_iter().for_each(|event| to_b.unbounded_send(event).unwrap());
            assert!(matches!(changes.next().await, Some(Change::Relisted)));
            cache.synced().await;
            let mut names: Vec<_> = cache.all().iter().map(|object| object.name_any()).collect();
            names.sort();
            assert_eq!(names, ["one", name]);
        }
    }
}
