//! What a front end calls to put Agents in service and to carry approvals.

use std::sync::Arc;

use bridle_agent::{Engine, Gateway};
use bridle_extractive::Reader;
use bridle_identity::Realm;
use bridle_ingest::{KNOWLEDGE_CHANGES, Library, Services};
use bridle_process::Peer;
use bridle_protocol::approval::{ApprovalQueue, Ruling};
use bridle_sandboxes::Sandboxes;
use bridle_store::Store;
use bridle_tasks::{TaskObjects, Tasks};
use bridle_tools::Mode;
use bridle_workflow::{RunError, Runs};
use tokio::sync::broadcast;

use crate::{
    PreparedAgent,
    doors::{Door, Doors},
    evaluations::{Evaluations, WhichRevision},
};

#[derive(Clone, Debug)]
pub struct HostOptions {
    pub namespace: String,
    pub store: Store,
    pub gateway: Peer,
    pub models: Peer,
    pub mode: Mode,
    /// `None` in local mode.
    pub sandboxes: Option<Arc<dyn Sandboxes>>,
    /// `None` where there can be no CodingTasks, as in local mode.
    pub task_objects: Option<Arc<dyn TaskObjects>>,
}

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    #[error("can't make an HTTP client: {0}")]
    Client(String),
    #[error(transparent)]
    Engine(#[from] bridle_agent::Error),
    #[error(transparent)]
    Runs(#[from] RunError),
}

impl HostError {
    /// Whether a ruling names no request of the Agent's, or another action. Sending it again won't help.
    pub fn is_bad_ruling(&self) -> bool {
        use bridle_store::Error::{NoSuchRequest, WrongDigest};
        matches!(self, Self::Engine(bridle_agent::Error::Store(NoSuchRequest | WrongDigest)))
    }
}

/// Clones share everything.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub namespace: String,
    pub mode: Mode,
    pub store: Store,
    pub gateway: Gateway,
    pub reader: Reader,
    pub verifier: bridle_verify::Verifier,
    pub engine: Engine,
    pub doors: Doors,
    /// For all the names that no Agent has.
    pub vacant_realm: Arc<Realm>,
    pub evaluations: Evaluations,
    pub ingest: Arc<Services>,
    pub runs: Runs,
    pub tasks: Tasks,
}

impl Host {
    /// Turns that were interrupted go on as soon as their Agent is served, and runs go on at once.
    pub async fn start(
        HostOptions { namespace, store, gateway, models, mode, sandboxes, task_objects }: HostOptions,
    ) -> Result<Self, HostError> {
        let gateway = Gateway::new(gateway).map_err(|error| HostError::Client(bridle_process::describe(&error)))?;
        let ingest = Arc::new(Services {
            store: store.clone(),
            gateway: gateway.clone(),
            models: bridle_models_client::ModelsClient::new(models.clone()),
            mode: mode.clone(),
            web: Default::default(),
        });
        let verifier = bridle_verify::Verifier::new(bridle_models_client::ModelsClient::new(models.clone()));
        let reader = Reader::new(models);
        let engine = Engine::start(store.clone(), gateway.clone(), reader.clone(), sandboxes).await?;
        let tasks = Tasks::open(store.clone(), task_objects);
        let runs = Runs::open(store.clone(), gateway.clone(), engine.clone(), tasks.clone(), mode.clone()).await?;
        let host = Self(Arc::new(Parts {
            doors: Doors::default(),
            vacant_realm: Arc::new(Realm::vacant(store.clone())),
            evaluations: Evaluations::default(),
            ingest,
            namespace,
            mode,
            store,
            gateway,
            reader,
            verifier,
            engine,
            runs,
            tasks,
        }));
        if host.0.store.is_shared() {
            tokio::spawn(follow_knowledge(Arc::downgrade(&host.0), host.0.store.listen(KNOWLEDGE_CHANGES)));
        }
        Ok(host)
    }

    /// Takes the place of any Agent with the same id or name. Turns that are at work finish on the old one.
    pub fn serve(&self, prepared: PreparedAgent) {
        self.0.evaluations.revisions.set(&prepared.agent.id, WhichRevision::Serving, Some(prepared.clone()));
        self.0.doors.open(Door {
            agent: prepared.agent.clone(),
            realm: prepared.realm.clone(),
            library: prepared.library.clone(),
        });
        prepared.library.iter().for_each(Library::start);
        self.0.engine.serve(prepared.agent);
    }

    pub fn sandboxes(&self) -> Option<Arc<dyn Sandboxes>> {
        self.0.engine.sandboxes()
    }

    /// Stops serving an Agent. Its rows stay in the database.
    pub fn retire(&self, id: &str) {
        self.0.doors.close(id);
        self.0.evaluations.revisions.remove(id);
        self.0.engine.retire(id);
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn tasks(&self) -> &Tasks {
        &self.0.tasks
    }

    pub async fn approvals(&self, id: &str) -> Result<ApprovalQueue, HostError> {
        Ok(self.0.store.approval_queue(id).await.map_err(bridle_agent::Error::from)?)
    }

    /// What the served revision of the Agent with this id says of itself now.
    pub fn live(&self, id: &str) -> bridle_protocol::state::LiveState {
        self.0.engine.agent_with_id(id).map(|agent| agent.live.get()).unwrap_or_default()
    }

    /// The name of each Agent whose [`Self::live`] changes.
    pub fn live_changes(&self) -> broadcast::Receiver<String> {
        self.0.engine.live_changes()
    }

    /// The id of each Agent or run whose [`Self::approvals`] change.
    pub fn approval_changes(&self) -> bridle_store::News {
        self.0.store.approval_changes()
    }

    /// Returns once the ruling is stored. The turn goes on in the background.
    pub async fn rule(&self, id: &str, ruling: Ruling) -> Result<(), HostError> {
        Ok(self.0.engine.rule(id, ruling).await?)
    }

    /// Waits until no turn or step is at work. Before an exit, this spares actions in progress an unknown outcome.
    pub async fn drain(&self) {
        self.0.store.take_work(false);
        self.0.runs.drain().await;
        self.0.engine.drain().await;
    }
}

async fn follow_knowledge(host: std::sync::Weak<Parts>, mut changes: bridle_store::News) {
    while let (id, Some(host)) = (changes.recv().await, host.upgrade()) {
        let agents = id.map_or_else(|_| host.doors.agents(), |id| Vec::from_iter(host.engine.agent_with_id(&id)));
        agents.iter().filter_map(|agent| host.doors.named(&agent.name)?.library.clone()).for_each(Library::catch_up);
    }
}
