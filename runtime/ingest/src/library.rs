//! The knowledge of one revision of an Agent: opening it, refreshing it, and saying how it stands.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bridle_crds::{
    AgentSpec, FieldError, Inputs,
    agent::{KnowledgeStatus, SourceStatus},
    shorten,
};
use bridle_knowledge::{Index, Knowledge, Signals};
use bridle_models_client::Model;
use bridle_process::Mode;
use bridle_store::Shelf;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use crate::{
    Error, Services,
    embedder::{Embedder, await_model, embedder_shelf, model_shelf},
    intake::Intake,
    search_models::Models,
    shelving::{Scope, Shelved},
    source::{Origin, Source},
};

const MAX_SKIPPED_LISTED: usize = 10;
const MAX_MESSAGE_BYTES: usize = 400;
/// How soon work that failed is tried again, unless the source's interval is shorter.
pub(crate) const RETRY: Duration = Duration::from_secs(30);
/// A source's pause doubles up to this, so that one broken page doesn't have a whole site fetched again and again.
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// The Agent that a library belongs to.
pub struct Owner {
    pub id: String,
    pub name: String,
    /// Called with the status whenever it may have changed.
    pub report: Box<dyn Fn(KnowledgeStatus) + Send + Sync>,
}

/// Its work in the background ends when it is dropped.
pub struct Library {
    pub(crate) services: Arc<Services>,
    pub(crate) agent_id: String,
    pub(crate) sources: Vec<Source>,
    pub(crate) embedder: Option<Arc<Embedder>>,
    pub(crate) knowledge: Arc<Knowledge>,
    pub(crate) shelved: tokio::sync::Mutex<Shelved>,
    /// Its lock keeps an older status from being reported after a newer one.
    report: tokio::sync::Mutex<Box<dyn Fn(KnowledgeStatus) + Send + Sync>>,
    /// Why the index can't be made again for the embedder's new model.
    reindex_failure: Mutex<Option<String>>,
    is_reindexing: AtomicBool,
    pub(crate) is_behind: AtomicBool,
    timers: Mutex<Option<JoinSet<()>>>,
}

impl Library {
    /// Returns once everything that can be read is indexed.
    pub async fn open(
        services: Arc<Services>,
        owner: Owner,
        spec: &AgentSpec,
        inputs: &Inputs,
    ) -> Result<Arc<Self>, Error> {
        let sources =
            spec.knowledge.iter().enumerate().map(|(at, source)| Source::new(at, source, inputs, &services.mode));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        // Replicas take turns, so that the second finds all that the first has embedded.
        let opening = format!("library/{}/{}", owner.id, bridle_crds::digest_of(&(&spec.knowledge, &spec.retrieval)));
        let _opening = services.store.lease(&opening).await?;
        let shelves = services.store.shelves(&owner.id).await?;
        let retrieval = spec.retrieval.clone().unwrap_or_default();
        let route = retrieval.embedding_ref.map(|route| route.name);
        let model = shelves.iter().find(|(shelf, _)| *shelf == embedder_shelf(route.as_deref()));
        let embedder = retrieval.embeddings.then(|| {
            let (services, agent_id, agent_name) = (services.clone(), owner.id.clone(), owner.name);
            let model = Mutex::new(model.map(|(_, model)| model.clone()));
            Arc::new(Embedder { services, agent_id, agent_name, route, routing: spec.routing.clone(), model })
        });
        // An index that is stored serves even while its embedder is down.
        if let (Some(embedder), None) = (&embedder, model) {
            embedder.check().await?;
        }
        if retrieval.rerank {
            await_model(&services, Model::Reranker).await?;
        }
        let (keywords, embeddings, graph, rerank) =
            (retrieval.keywords, retrieval.embeddings, retrieval.graph, retrieval.rerank);
        let library = Arc::new_cyclic(|library| {
            let models = Models { services: services.clone(), embedder: embedder.clone(), library: library.clone() };
            Self {
                knowledge: Arc::new(Knowledge::new(
                    Signals { keywords, embeddings, graph, rerank },
                    Some(Arc::new(models)),
                )),
                shelved: vec![Default::default(); sources.len()].into(),
                agent_id: owner.id,
                report: owner.report.into(),
                reindex_failure: Mutex::default(),
                is_reindexing: AtomicBool::default(),
                is_behind: AtomicBool::default(),
                timers: Mutex::default(),
                services,
                sources,
                embedder,
            }
        });
        for source in &library.sources {
            library.read_first(source, &shelves).await?;
        }
        if library.should_be_remote().await? {
            library.knowledge.replace(Index::remote(None));
        }
        library.shelve(Scope::All).await?;
        library.check_not_empty(spec).await?;
        library.tidy().await?;
        library.report().await?;
        Ok(library)
    }

    async fn read_first(&self, source: &Source, shelves: &[(String, String)]) -> Result<(), Error> {
        let in_cluster = self.services.mode == Mode::Cluster;
        if in_cluster && source.is_remote() && self.holds_documents(&source.shelf).await? {
            // A restart doesn't wait for a server.
            source.state.lock().is_overdue = true;
            return Ok(());
        }
        let cause = match self.read(source).await {
            Err(Error::Source(cause)) => cause,
            other => return other,
        };
        if !source.is_remote() {
            return Err(FieldError::new(&source.field, cause).into());
        }
        // The revision that reads this source from its former address goes on serving.
        for (former, _) in shelves {
            let has_moved = in_cluster && source.was_filed_under(former) && self.holds_documents(former).await?;
            if has_moved && !self.holds_documents(&source.shelf).await? {
                return Err(Error::Source(format!("{}: {cause}", source.field)));
            }
        }
        source.state.lock().failure = Some(cause);
        Ok(())
    }

    async fn holds_documents(&self, shelf: &str) -> Result<bool, Error> {
        Ok(self.services.store.shelf(&self.agent_id, shelf).totals().await?.documents > 0)
    }

    /// An Agent that has nothing to answer from, and can be given nothing, is not ready.
    async fn check_not_empty(&self, spec: &AgentSpec) -> Result<(), Error> {
        if self.knowledge.index().chunks() > 0 || self.sources.iter().any(|it| matches!(it.origin, Origin::Upload)) {
            return Ok(());
        }
        for source in &self.sources {
            if let Some(cause) = &source.state.lock().failure {
                return Err(Error::Source(format!("{}: {cause}", source.field)));
            }
        }
        if spec.model_ref.is_some() {
            return Ok(());
        }
        let causes = self.status().await?.skipped.iter().map(|skipped| format!("; {skipped}")).collect();
        Err(Error::NoDocuments { causes, may_come: self.sources.iter().any(Source::is_remote) })
    }

    pub fn knowledge(&self) -> Arc<Knowledge> {
        self.knowledge.clone()
    }

    /// Starts refreshing, for a revision that now serves. A source that needs no timer gets no task.
    pub fn start(self: &Arc<Self>) {
        if self.services.store.is_shared() {
            self.clone().catch_up();
        }
        self.timers.lock().get_or_insert_with(|| {
            let mut timers = JoinSet::new();
            for source in &self.sources {
                // The revision that served until now may have taken uploads.
                if matches!(source.origin, Origin::Upload) || source.interval.is_some() {
                    timers.spawn(keep_fresh(Arc::downgrade(self), source.position));
                }
            }
            timers
        });
    }

    /// Reads one source again, or all of them, and says how things then stand.
    pub async fn refresh(self: Arc<Self>, name: Option<&str>) -> Result<KnowledgeStatus, Error> {
        let only = name.map(|name| self.source(name)).transpose()?.map(|source| source.position);
        // A task of its own, so that a caller who leaves can't stop it between the database and the index.
        let work = async move {
            for source in self.sources.iter().filter(|source| only.is_none_or(|only| only == source.position)) {
                self.refresh_source(source).await;
            }
            self.status().await
        };
        tokio::spawn(work).await?
    }

    async fn refresh_source(&self, source: &Source) {
        let read = self.read(source).await;
        let failure = read.and(self.shelve(Scope::Source(source)).await).err().map(|error| error.to_string());
        let before = std::mem::replace(&mut source.state.lock().failure, failure.clone());
        if let Some(cause) = failure.filter(|cause| before.as_ref() != Some(cause)) {
            tracing::warn!(agent_id = self.agent_id, source = &*source.name, cause, "a source can't be refreshed");
        }
        if let Err(error) = self.tidy().await.and(self.report().await) {
            tracing::warn!(agent_id = self.agent_id, %error, "the status of the knowledge is not up to date");
        }
    }

    /// Stores what changed in a source.
    async fn read(&self, source: &Source) -> Result<(), Error> {
        if matches!(source.origin, Origin::Upload) {
            return Ok(());
        }
        let (_turn, lease) = self.take_turn(source).await?;
        let known = self.version(&source.shelf).await?;
        let mut intake = Intake::begin(self, &lease, source, None).await?;
        let listed = source.origin.list(&mut intake, known.as_deref(), &self.services.web).await;
        intake.finish(listed.as_ref().is_ok_and(|listing| listing.is_whole)).await?;
        let listing = listed?;
        if let Some(version) = listing.version.filter(|version| known.as_ref() != Some(version)) {
            lease.shelf(&self.agent_id, &source.shelf).set_version(&version).await?;
            lease.tell_others(crate::KNOWLEDGE_CHANGES, &self.agent_id);
        }
        listing.trouble.map_or(Ok(()), |cause| Err(Error::Source(cause)))
    }

    async fn version(&self, name: &str) -> Result<Option<String>, Error> {
        let shelves = self.services.store.shelves(&self.agent_id).await?.into_iter();
        Ok(shelves.filter(|(shelf, version)| shelf == name && !version.is_empty()).map(|(_, version)| version).next())
    }

    pub(crate) async fn set_version(&self, shelf: &str, version: &str) -> Result<(), Error> {
        if self.version(shelf).await?.as_deref() != Some(version) {
            self.services.store.shelf(&self.agent_id, shelf).set_version(version).await?;
        }
        Ok(())
    }

    async fn tidy(&self) -> Result<(), Error> {
        let embedder = self.embedder.as_ref().map(|embedder| embedder_shelf(embedder.route.as_deref()));
        let model = self.knowledge.index().model().map(model_shelf);
        // Uploads exist nowhere else, so they stay until someone deletes them.
        let shelves = self.services.store.shelves(&self.agent_id).await?;
        let uploads = shelves.iter().map(|(shelf, _)| shelf).filter(|shelf| Source::is_upload_shelf(shelf));
        let in_use = self.sources.iter().map(|source| &source.shelf).chain(&embedder).chain(&model).chain(uploads);
        let in_use: Vec<&str> = in_use.map(String::as_str).collect();
        Ok(self.services.store.tidy_shelves(&self.agent_id, &in_use, Timestamp::now()).await?)
    }

    pub(crate) async fn report(&self) -> Result<(), Error> {
        let report = self.report.lock().await;
        let status = self.status().await?;
        report(status);
        Ok(())
    }

    pub async fn status(&self) -> Result<KnowledgeStatus, Error> {
        let index = self.knowledge.index();
        let (chunks, embedder) = (index.chunks() as u32, index.model().map(|model| shorten(model, MAX_MESSAGE_BYTES)));
        let mut status = KnowledgeStatus { chunks, embedder, ..KnowledgeStatus::default() };
        for source in &self.sources {
            let totals = self.shelf(source).totals().await?;
            if totals.faults > 0 {
                let faults = self.shelf(source).faults(MAX_SKIPPED_LISTED - status.skipped.len()).await?;
                status
                    .skipped
                    .extend(faults.iter().map(|(path, why)| shorten(&format!("{path}: {why}"), MAX_MESSAGE_BYTES)));
            }
            let commit =
                if matches!(source.origin, Origin::Git(_)) { self.version(&source.shelf).await? } else { None };
            let failure = source.state.lock().failure.clone().or_else(|| self.reindex_failure.lock().clone());
            status.documents += totals.documents as u32;
            status.sources.push(SourceStatus {
                name: source.name.to_string(),
                documents: totals.documents as u32,
                skipped: totals.faults as u32,
                commit,
                error: failure.map(|cause| shorten(&cause, MAX_MESSAGE_BYTES)),
            });
        }
        Ok(status)
    }

    pub(crate) fn source(&self, name: &str) -> Result<&Source, Error> {
        let found = self.sources.iter().find(|source| &*source.name == name);
        found.ok_or_else(|| Error::NotFound(format!("knowledge source: {}", shorten(name, MAX_MESSAGE_BYTES))))
    }

    pub(crate) fn shelf<'a>(&'a self, source: &'a Source) -> Shelf<'a> {
        self.services.store.shelf(&self.agent_id, &source.shelf)
    }

    /// Makes the index again for the model that now answers.
    pub(crate) fn reindex(self: Arc<Self>) {
        if self.is_reindexing.swap(true, Ordering::AcqRel) {
            return;
        }
        tokio::spawn(async move {
            let failure = self.shelve(Scope::Model).await.err().map(|error| error.to_string());
            let has_failed = failure.is_some();
            *self.reindex_failure.lock() = failure;
            if self.report().await.is_err() || has_failed {
                tokio::time::sleep(RETRY).await;
            }
            self.is_reindexing.store(false, Ordering::Release);
        });
    }
}

async fn keep_fresh(library: Weak<Library>, position: usize) {
    let (mut is_due, mut next_retry) = (false, RETRY);
    while let Some(held) = library.upgrade() {
        let source = &held.sources[position];
        let has_failed = source.state.lock().failure.is_some();
        let is_own_job = has_failed || held.services.store.is_mine(&held.lease_name(source));
        if is_due && is_own_job || source.interval.is_none() || std::mem::take(&mut source.state.lock().is_overdue) {
            // Boxed, so that a sleeping timer doesn't carry the space for it.
            Box::pin(held.refresh_source(source)).await;
        }
        let retry = source.state.lock().failure.is_some().then_some(next_retry);
        next_retry = retry.map_or(RETRY, |pause| (pause * 2).min(LONGEST_RETRY));
        let Some(pause) = source.interval.into_iter().chain(retry).min() else { return };
        drop(held);
        tokio::time::sleep(pause).await;
        is_due = true;
    }
}
