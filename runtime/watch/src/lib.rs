//! Watched copies of Kubernetes objects that say when they change.
//!
//! One [`Cache`] can feed any number of controllers. An object that can't be read is set aside, so that it never
//! stops the others from being seen.

mod across;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    pin::pin,
    sync::Arc,
    time::Duration,
};

use futures::{
    Stream, StreamExt,
    channel::mpsc::{self, UnboundedSender},
};
use kube::{
    Api, Client, Resource, ResourceExt,
    core::{DeserializeGuard, NamespaceResourceScope, error_boundary::InvalidObject},
    runtime::{
        reflector::{ObjectRef, Store, store::Writer},
        watcher::{self, Event},
    },
};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio_util::task::AbortOnDropHandle;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(3);
/// A page is held whole, with its `managedFields`, which take ten times the room of what is kept.
const PAGE_SIZE: u32 = 100;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A kind that can be cached.
pub trait Watched: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static {}

impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static> Watched for K {}

/// What happened to a cache. The cache already shows it.
#[derive(Clone, Debug)]
pub enum Change<K> {
    Applied(Arc<K>),
    Deleted(Arc<K>),
    /// The object exists, but doesn't fit our type. The cache keeps the last version that did, until it next lists.
    Unreadable(Arc<InvalidObject>),
    /// Everything was listed again, so anything may have changed or gone.
    Relisted,
}

impl<K> Change<K> {
    pub fn object(&self) -> Option<&Arc<K>> {
        match self {
            Self::Applied(object) | Self::Deleted(object) => Some(object),
            Self::Unreadable(_) | Self::Relisted => None,
        }
    }
}

type Subscribers<K> = Arc<Mutex<Vec<UnboundedSender<Change<K>>>>>;
/// By namespace and name.
type SetAside = Arc<Mutex<BTreeMap<(Option<String>, String), Arc<InvalidObject>>>>;

/// The objects that a watch selects. The watch ends when the last clone is dropped.
#[derive(Clone)]
pub struct Cache<K: Watched> {
    store: Store<K>,
    subscribers: Subscribers<K>,
    set_aside: SetAside,
    _watch: Arc<AbortOnDropHandle<()>>,
}

impl<K: Watched> Cache<K> {
    pub fn start(api: Api<DeserializeGuard<K>>, config: watcher::Config) -> Self {
        Self::start_trimmed(api, config, |_| {})
    }

    /// Watches one object. RBAC can grant this by `resourceNames`.
    pub fn start_one(api: Api<DeserializeGuard<K>>, name: &str) -> Self {
        Self::start(api, watcher::Config::default().fields(&format!("metadata.name={name}")))
    }

    /// `trim` drops the fields that nobody reads, to save memory.
    pub fn start_trimmed(api: Api<DeserializeGuard<K>>, config: watcher::Config, trim: fn(&mut K)) -> Self {
        Self::from_events(watcher::watcher(api, config.page_size(PAGE_SIZE)), trim)
    }

    /// [`Self::start_trimmed`] with a watch in each of `namespaces`, so that no right is needed in any other.
    pub fn start_across(
        client: &Client,
        namespaces: &BTreeSet<String>,
        config: &watcher::Config,
        trim: fn(&mut K),
    ) -> Self
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        let config = config.clone().page_size(PAGE_SIZE);
        let watch =
            |namespace: &str| watcher::watcher(Api::namespaced(client.clone(), namespace), config.clone()).boxed();
        let sources = namespaces.iter().map(|namespace| (namespace.clone(), watch(namespace))).collect();
        Self::fed_by(trim, |feed| feed.run_across(sources))
    }

    fn from_events(
        events: impl Stream<Item = watcher::Result<Event<DeserializeGuard<K>>>> + Send + 'static,
        trim: fn(&mut K),
    ) -> Self {
        Self::fed_by(trim, |feed| feed.run(events))
    }

    fn fed_by<F: Future<Output = ()> + Send + 'static>(trim: fn(&mut K), run: impl FnOnce(Feed<K>) -> F) -> Self {
        let feed = Feed {
            writer: Writer::default(),
            subscribers: Subscribers::default(),
            set_aside: SetAside::default(),
            trim,
        };
        let (store, subscribers, set_aside) =
            (feed.writer.as_reader(), feed.subscribers.clone(), feed.set_aside.clone());
        Self { store, subscribers, set_aside, _watch: Arc::new(AbortOnDropHandle::new(tokio::spawn(run(feed)))) }
    }

    /// Waits for the first complete list.
    pub async fn synced(&self) {
        // The writer lives as long as `self`, so this can't fail.
        let _ = self.store.wait_until_ready().await;
    }

    /// A cluster-scoped object, by name.
    pub fn get(&self, name: &str) -> Option<Arc<K>> {
        self.store.get(&ObjectRef::new(name))
    }

    pub fn get_in(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        self.store.get(&ObjectRef::new(name).within(namespace))
    }

    pub fn all(&self) -> Vec<Arc<K>> {
        self.store.state()
    }

    pub fn matching(&self, predicate: impl Fn(&K) -> bool) -> Vec<Arc<K>> {
        self.store.state_filter(predicate)
    }

    pub fn within(&self, namespace: &str) -> Vec<Arc<K>> {
        self.matching(|object| object.meta().namespace.as_deref() == Some(namespace))
    }

    /// The objects that exist, but whose current version doesn't fit our type.
    pub fn unreadable(&self) -> Vec<Arc<InvalidObject>> {
        self.set_aside.lock().values().cloned().collect()
    }

    pub fn store(&self) -> Store<K> {
        self.store.clone()
    }

    /// Every change from now on. None is dropped, so keep reading.
    pub fn changes(&self) -> impl Stream<Item = Change<K>> + Send + Sync + Unpin + use<K> {
        let (sender, receiver) = mpsc::unbounded();
        self.subscribers.lock().push(sender);
        receiver
    }
}

struct Feed<K: Watched> {
    writer: Writer<K>,
    subscribers: Subscribers<K>,
    set_aside: SetAside,
    trim: fn(&mut K),
}

impl<K: Watched> Feed<K> {
    async fn run(mut self, events: impl Stream<Item = watcher::Result<Event<DeserializeGuard<K>>>>) {
        let mut events = pin!(events);
        let mut delay = FIRST_RETRY;
        while let Some(event) = events.next().await {
            match event {
                // Each try at a list begins with `Init`, so it is no sign of recovery.
                Ok(Event::Init) => {
                    self.set_aside.lock().clear();
                    self.writer.apply_watcher_event(&Event::Init);
                }
                Ok(event) => {
                    delay = FIRST_RETRY;
                    self.take(event);
                }
                Err(error) => {
                    tracing::warn!(kind = %K::kind(&()), %error, "a watch failed and will be retried");
                    tokio::time::sleep(delay).await;
                    delay = (delay * 2).min(LONGEST_RETRY);
                }
            }
        }
    }

    fn take(&mut self, event: Event<DeserializeGuard<K>>) {
        match event {
            Event::Init => {}
            Event::InitApply(guard) => {
                if let Some(object) = self.read(guard) {
                    self.writer.apply_watcher_event(&Event::InitApply(object));
                }
            }
            Event::InitDone => {
                self.writer.apply_watcher_event(&Event::InitDone);
                self.publish(&Change::Relisted);
            }
            Event::Apply(guard) => {
                if let Some(object) = self.read(guard) {
                    let key = ObjectRef::from_obj(&object);
                    self.writer.apply_watcher_event(&Event::Apply(object));
                    if let Some(stored) = self.writer.as_reader().get(&key) {
                        self.publish(&Change::Applied(stored));
                    }
                }
            }
            Event::Delete(guard) => {
                self.set_aside.lock().remove(&(guard.namespace(), guard.name_any()));
                let mut key = ObjectRef::new(&guard.name_any());
                key.namespace = guard.namespace();
                if let Some(last) = self.writer.as_reader().get(&key) {
                    self.writer.apply_watcher_event(&Event::Delete(K::clone(&last)));
                    self.publish(&Change::Deleted(last));
                }
            }
        }
    }

    fn read(&self, guard: DeserializeGuard<K>) -> Option<K> {
        let key = (guard.namespace(), guard.name_any());
        match guard.0 {
            Ok(mut object) => {
                self.set_aside.lock().remove(&key);
                let metadata = object.meta_mut();
                metadata.managed_fields = None;
                if let Some(annotations) = &mut metadata.annotations {
                    annotations.remove(LAST_APPLIED);
                }
                (self.trim)(&mut object);
                Some(object)
            }
            Err(invalid) => {
                let (namespace, name) = (&invalid.metadata.namespace, &invalid.metadata.name);
                tracing::warn!(kind = %K::kind(&()), namespace, name, error = invalid.error, "an object can't be read");
                let invalid = Arc::new(invalid);
                self.set_aside.lock().insert(key, invalid.clone());
                self.publish(&Change::Unreadable(invalid));
                None
            }
        }
    }

    fn publish(&self, change: &Change<K>) {
        self.subscribers.lock().retain(|subscriber| subscriber.unbounded_send(change.clone()).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use futures::stream;
    use k8s_openapi::{api::core::v1::ConfigMap, serde_json};

    use super::*;

    fn object(name: &str, data: serde_json::Value) -> DeserializeGuard<ConfigMap> {
        serde_json::from_value(serde_json::json!({"metadata": {"name": name, "namespace": "a"}, "data": data})).unwrap()
    }

    #[tokio::test]
    async fn an_unreadable_object_is_reported_and_hides_no_other() {
        let events = [
            Event::Init,
            Event::InitApply(object("bad", 5.into())),
            Event::InitApply(object("good", serde_json::json!({}))),
            Event::InitDone,
            Event::Apply(object("new", serde_json::json!({}))),
            Event::Delete(object("good", 5.into())),
        ];
        let cache = Cache::from_events(stream::iter(events.map(Ok)).chain(stream::pending()), |_| {});
        let changes: Vec<_> = cache.changes().take(4).collect().await;
        assert!(matches!(
            changes[..],
            [Change::Unreadable(_), Change::Relisted, Change::Applied(_), Change::Deleted(_)]
        ));
        assert_eq!(cache.within("a").iter().map(|object| object.name_any()).collect::<Vec<_>>(), ["new"]);
    }

    #[tokio::test]
    async fn an_unreadable_object_is_known_until_it_is_mended_or_deleted() {
        let listed = ["bad", "mended", "deleted"].map(|name| Event::InitApply(object(name, 5.into())));
        let later = [Event::Apply(object("mended", serde_json::json!({}))), Event::Delete(object("deleted", 5.into()))];
        let events = [Event::Init].into_iter().chain(listed).chain(later).chain([Event::InitDone]);
        let cache = Cache::from_events(stream::iter(events.map(Ok)).chain(stream::pending()), |_| {});
        cache.synced().await;
        let names: Vec<_> = cache.unreadable().iter().filter_map(|it| it.metadata.name.clone()).collect();
        assert_eq!(names, ["bad"]);
    }
}
