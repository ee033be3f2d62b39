//! Starts, wakes and cancels turns. Each runs in a task of its own, so it goes on when its client leaves.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use bridle_crds::{RecordedDecision, Verdict};
use bridle_extractive::Reader;
use bridle_protocol::{
    User,
    agent::{Answer, InvokeRequest, StreamEvent},
    approval::Ruling,
    chat::DecisionRequest,
};
use bridle_sandboxes::Sandboxes;
use bridle_store::Store;
use bridle_telemetry::carry;
use jiff::Timestamp;
use tokio::sync::{broadcast, mpsc};
use tokio_util::task::TaskTracker;

use crate::{
    Agent, Gateway,
    admission::{Seats, Slots, Ticket},
    directory::Directory,
    language::decision,
    turn::{Opening, Resumed, Turn, new_id},
};

const EXPIRY_PERIOD: Duration = Duration::from_millis(500);
/// How often to wake a turn while the database fails.
const WAKE_PAUSES: [Duration; 4] =
    [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(10), Duration::from_secs(60)];

/// Takes a turn's events as they happen, all but the answer. The size of a turn bounds them.
pub type Listener = mpsc::UnboundedSender<StreamEvent>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("too many turns are running")]
    Busy,
    #[error(transparent)]
    Limited(#[from] crate::Limited),
    #[error("nothing with these digests waits for your decision: it has been decided, or has expired")]
    NothingToDecide,
    #[error("the turn's Agent is not being served")]
    NotServed,
    #[error(transparent)]
    Models(#[from] bridle_models_client::ModelsError),
    #[error(transparent)]
    Store(#[from] bridle_store::Error),
    #[error("the turn's task ended early: {0}")]
    Task(#[from] tokio::task::JoinError),
}

#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Services>);

pub(crate) struct Services {
    pub store: Store,
    pub gateway: Gateway,
    pub reader: Reader,
    sandboxes: Option<Arc<dyn Sandboxes>>,
    pub sandbox_lines: crate::turn::sandbox::Lines,
    pub directory: Directory,
    pub canaries: crate::canary::Canaries,
    pub slots: Slots,
    pub seats: Seats,
    pub meter: Arc<crate::Meter>,
    pub tasks: TaskTracker,
    live_changes: broadcast::Sender<String>,
}

impl Engine {
    /// Each unfinished turn in `store` goes on as soon as its Agent is served, here or on another replica.
    pub async fn start(
        store: Store,
        gateway: Gateway,
        reader: Reader,
        sandboxes: Option<Arc<dyn Sandboxes>>,
    ) -> Result<Self, Error> {
        crate::metrics::announce();
        let directory = Directory::default();
        if !store.is_shared() {
            for (agent_id, turn_id) in store.unheld_turns().await? {
                directory.get_or_defer(&agent_id, &turn_id);
            }
        }
        let (slots, seats, tasks, sandbox_lines) = Default::default();
        let live_changes = broadcast::Sender::new(1024);
        let meter = crate::Meter::start(store.clone()).await?;
        let services = Arc::new(Services {
            sandboxes,
            sandbox_lines,
            meter,
            store,
            gateway,
            reader,
            directory,
            canaries: Default::default(),
            slots,
            seats,
            tasks,
            live_changes,
        });
        crate::replicas::join(Arc::downgrade(&services), &services.store);
        tokio::spawn(expire_requests(Arc::downgrade(&services)));
        tokio::spawn(crate::upkeep::review_threads(Arc::downgrade(&services)));
        tokio::spawn(crate::upkeep::keep_schedules(Arc::downgrade(&services)));
        Ok(Self(services))
    }

    pub fn serve(&self, agent: Arc<Agent>) {
        self.0.directory.insert(agent).into_iter().for_each(|turn_id| self.wake(turn_id));
    }

    /// `None` in local mode.
    pub fn sandboxes(&self) -> Option<Arc<dyn Sandboxes>> {
        self.0.sandboxes.clone()
    }

    pub fn retire(&self, id: &str) {
        self.0.directory.remove(id);
        self.end_canary(id);
    }

    pub fn agent(&self, name: &str) -> Option<Arc<Agent>> {
        self.0.directory.named(name)
    }

    pub fn agent_with_id(&self, id: &str) -> Option<Arc<Agent>> {
        self.0.directory.with_id(id)
    }

    /// An empty live state for a revision of the Agent `name`, whose changes go to [`Self::live_changes`].
    pub fn new_live(&self, name: &str) -> crate::Live {
        crate::Live::new(name, self.0.live_changes.clone())
    }

    pub fn live_changes(&self) -> broadcast::Receiver<String> {
        self.0.live_changes.subscribe()
    }

    /// Takes a message at once. Dropping the future does not stop the turn.
    pub fn ask(
        &self,
        agent: Arc<Agent>,
        user: User,
        request: InvokeRequest,
        listener: Option<Listener>,
    ) -> impl Future<Output = Result<Answer, Error>> + Send + use<> {
        let engine = self.clone();
        let task = self.0.slots.take(&user.name).ok_or(Error::Busy).map(|slot| {
            self.0.tasks.spawn(carry(async move {
                let _slot = slot;
                engine.take_message(agent, user, request, listener).await
            }))
        });
        async move { task?.await? }
    }

    /// Applies the user's decision to the actions that they were shown, and goes on with the turn that asked.
    pub fn decide_shown(
        &self,
        agent: Arc<Agent>,
        user: User,
        thread_id: String,
        DecisionRequest { verdict, digests, reason }: DecisionRequest,
        listener: Option<Listener>,
    ) -> impl Future<Output = Result<Answer, Error>> + Send + use<> {
        let engine = self.clone();
        let task = self.0.tasks.spawn(carry(async move {
            let decided = engine.decide(&agent, &user, &thread_id, (verdict, reason), Some(&digests)).await?;
            let turn_id = decided.ok_or(Error::NothingToDecide)?;
            engine.resume(&engine.0.seats.ticket(&turn_id), &turn_id, listener).await
        }));
        async move { task.await? }
    }

    pub fn meter(&self) -> &crate::Meter {
        &self.0.meter
    }

    /// Stores a ruling, and then wakes the turn if that settled its request.
    pub async fn rule(&self, agent_id: &str, ruling: Ruling) -> Result<(), Error> {
        let (engine, agent_id) = (self.clone(), agent_id.to_owned());
        // In a task, so that a caller that gives up can't come between the two.
        let task = self.0.tasks.spawn(async move {
            engine.0.store.rule(&agent_id, &ruling).await?.into_iter().for_each(|turn_id| engine.wake(turn_id));
            Ok(())
        });
        task.await?
    }

    /// Ends the unfinished turns of a user's thread, and returns their ids.
    pub async fn cancel(&self, agent_id: &str, owner: &str, thread_id: &str) -> Result<Vec<String>, Error> {
        let open = self.0.store.open_turns(agent_id, owner, thread_id).await?;
        let ids: Vec<_> = open.into_iter().map(|(id, _)| id).collect();
        let end = |id: &String| {
            let (engine, id, ticket) = (self.clone(), id.clone(), self.0.seats.ticket(id));
            ticket.seat.cancel.cancel();
            self.0.tasks.spawn(async move { engine.resume(&ticket, &id, None).await })
        };
        for task in ids.iter().map(end).collect::<Vec<_>>() {
            task.await??;
        }
        Ok(ids)
    }

    /// Waits until no turn is at work. Those that wait for approval don't count.
    pub async fn drain(&self) {
        self.0.tasks.close();
        self.0.tasks.wait().await;
        self.0.meter.save().await;
    }

    async fn take_message(
        &self,
        agent: Arc<Agent>,
        user: User,
        InvokeRequest { message, thread_id }: InvokeRequest,
        listener: Option<Listener>,
    ) -> Result<Answer, Error> {
        if let Some((thread_id, decision)) = thread_id.as_deref().zip(decision::parse(&message))
            && let Some(turn_id) = self.decide(&agent, &user, thread_id, decision, None).await?
        {
            return self.resume(&self.0.seats.ticket(&turn_id), &turn_id, listener).await;
        }
        self.0.meter.admit(&agent, &user).await?;
        let id = new_id();
        let ticket = self.0.seats.ticket(&id);
        let _driving = ticket.seat.driver.lock().await;
        let turn =
            Turn::begin(self.clone(), agent, Opening { id, thread_id, user, message, chain: None, in_person: true })
                .await?;
        Ok(turn.with_listener(listener).drive(&ticket.seat.cancel, None).await?.answer)
    }

    /// Applies the owner's decision to what the thread last asked them about, and returns that turn.
    async fn decide(
        &self,
        agent: &Agent,
        user: &User,
        thread_id: &str,
        (verdict, reason): (Verdict, Option<String>),
        only: Option<&[String]>,
    ) -> Result<Option<String>, Error> {
        let decision = RecordedDecision { user: user.name.clone(), verdict, reason, at: Timestamp::now() };
        for (turn_id, reply) in self.0.store.open_turns(&agent.id, &user.name, thread_id).await? {
            let shown = reply.iter().flat_map(|reply| &reply.approvals).filter(|awaited| awaited.by_requester);
            let shown = shown.filter(|awaited| only.is_none_or(|only| only.contains(&awaited.digest)));
            let digests: Vec<_> = shown.map(|awaited| awaited.digest.as_str()).collect();
            if !digests.is_empty() {
                return Ok(self.0.store.decide_as_requester(&turn_id, &digests, &decision).await?.then_some(turn_id));
            }
        }
        Ok(None)
    }

    pub(crate) fn wake(&self, turn_id: String) {
        let engine = self.clone();
        self.0.tasks.spawn(async move {
            for pause in WAKE_PAUSES {
                tokio::time::sleep(pause).await;
                match engine.resume(&engine.0.seats.ticket(&turn_id), &turn_id, None).await {
                    Ok(_) | Err(Error::NotServed) => return,
                    Err(error) => tracing::error!(turn = turn_id, %error, "can't resume a turn"),
                }
            }
        });
    }

    /// Drives a turn from its checkpoint, once whoever drives it now has stopped.
    pub(crate) async fn resume(
        &self,
        ticket: &Ticket,
        turn_id: &str,
        listener: Option<Listener>,
    ) -> Result<Answer, Error> {
        let _driving = ticket.seat.driver.lock().await;
        let lease = self.lease_turn(ticket, turn_id).await?;
        let stored = self.0.store.turn(turn_id).await?.ok_or(bridle_store::Error::TurnEnded)?;
        let agent = self.0.directory.get_or_defer(&stored.agent_id, turn_id).ok_or(Error::NotServed)?;
        let answer = match Turn::resume(self.clone(), &lease, agent, stored).await? {
            Resumed::Ended(ended) => ended.answer,
            Resumed::Open(turn) => turn.with_listener(listener).drive(&ticket.seat.cancel, None).await?.answer,
        };
        self.0.store.tell_all(crate::replicas::STOPS, turn_id);
        Ok(answer)
    }
}

async fn expire_requests(services: Weak<Services>) {
    while let Some(engine) = services.upgrade().map(Engine) {
        match engine.0.store.expire(Timestamp::now()).await {
            Ok(turns) => turns.into_iter().for_each(|turn_id| engine.wake(turn_id)),
            Err(error) if error.is_closed() => {}
            Err(error) => tracing::error!(%error, "can't expire approval requests"),
        }
        drop(engine);
        tokio::time::sleep(EXPIRY_PERIOD).await;
    }
}
