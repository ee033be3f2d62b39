//! The machine that takes a turn from one checkpoint to the next. Each phase is a method in a file of its own.

mod act;
mod approval;
mod delegate;
mod deliberate;
mod evidence;
mod gate;
mod ground;
mod read;
mod rehearsal;
mod release;
mod remember;
pub(crate) mod route;
pub(crate) mod sandbox;
mod spans;
pub(crate) mod state;
mod step;
mod think;
mod threshold;

use std::{sync::Arc, time::Duration};

use bridle_guard::Guard;
use bridle_protocol::{
    User,
    agent::{Answer, AwaitedApproval, StreamEvent},
    trace::{Step, Tokens},
};
use bridle_store::{Effect, Error, Exchange, NewTurn, Progress, Result, Store, StoredTurn, turn_lease};
use tokio_util::sync::CancellationToken;

pub(crate) use self::act::OUTCOME_UNKNOWN;
use self::{
    state::{Chain, Checkpoint, Draft, GateState, Phase},
    step::Stopwatch,
};
use crate::{Agent, Engine, Listener, metrics};

/// A turn that keeps being interrupted may be the cause, so it is not resumed for ever.
const MAX_INTERRUPTIONS: u32 = 3;
pub(crate) const CANCELLED: &str = "The turn was cancelled.";
const MAX_RECALLED_TURNS: u32 = 100;

pub(crate) struct Turn {
    engine: Engine,
    /// Writes under the lease of the turn that the user started.
    store: Store,
    agent: Arc<Agent>,
    id: String,
    thread_id: String,
    message: String,
    state: Checkpoint,
    steps: Vec<Step>,
    /// What the next checkpoint commits with.
    effects: Vec<Effect>,
    /// Read from the thread when first needed.
    history: Option<Arc<[Exchange]>>,
    listener: Option<Listener>,
    /// Absent for a user's turn.
    rehearsing: Option<Box<rehearsal::Rehearsing>>,
}

pub(crate) struct Opening {
    pub id: String,
    /// Absent to start a thread.
    pub thread_id: Option<String>,
    pub user: User,
    pub message: String,
    /// Present when another Agent asks.
    pub chain: Option<Chain>,
    /// Whether the user wrote the message, and not a workflow or another Agent.
    pub in_person: bool,
}

pub(crate) enum Resumed {
    Open(Box<Turn>),
    Ended(Box<Stop>),
}

/// How a turn ended or came to wait, and what it has spent.
pub(crate) struct Stop {
    pub answer: Answer,
    pub tokens: Tokens,
    pub cost: Option<f64>,
    pub gate: GateState,
    pub steps: Vec<Step>,
}

impl Stop {
    fn new(answer: Answer, steps: Vec<Step>) -> Self {
        let cost = steps.iter().filter_map(|step| step.cost).reduce(|sum, cost| sum + cost);
        Self { answer, tokens: spent(&steps), cost, gate: GateState::default(), steps }
    }
}

/// What a phase leads to.
enum Next {
    Enter(Phase),
    Wait(Vec<AwaitedApproval>),
    End(Draft),
}

/// Why the machine stopped.
enum Pause {
    Wait(Vec<AwaitedApproval>),
    End(Draft),
}

pub(crate) fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

fn spent(steps: &[Step]) -> Tokens {
    steps.iter().filter_map(|step| step.tokens).sum()
}

impl Turn {
    fn open(engine: Engine, agent: Arc<Agent>, opening: Opening) -> Self {
        let Opening { id, thread_id, user, message, chain, in_person } = opening;
        let opens_thread = thread_id.is_none();
        Self {
            store: engine.0.store.clone(),
            engine,
            agent,
            id,
            thread_id: thread_id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            message,
            history: (opens_thread || chain.is_some()).then(Arc::default),
            state: Checkpoint { user, chain, in_person, ..Checkpoint::default() },
            steps: Vec::new(),
            effects: Vec::new(),
            listener: None,
            rehearsing: None,
        }
    }

    pub async fn begin(engine: Engine, agent: Arc<Agent>, opening: Opening) -> Result<Self> {
        let lease = engine.0.store.unrecorded_lease(&turn_lease(&opening.id));
        Self::begin_under(engine, &lease, agent, opening).await
    }

    async fn begin_under(engine: Engine, lease: &Store, agent: Arc<Agent>, opening: Opening) -> Result<Self> {
        let opens_thread = opening.thread_id.is_none();
        let mut turn = Self { store: lease.clone(), ..Self::open(engine, agent, opening) };
        turn.agent = turn.engine.0.canaries.for_thread(turn.agent, &turn.thread_id);
        Self::put_on_record(turn, opens_thread).await
    }

    async fn put_on_record(turn: Self, opens_thread: bool) -> Result<Self> {
        let row = NewTurn {
            id: &turn.id,
            agent_id: &turn.agent.id,
            thread_id: &turn.thread_id,
            opens_thread,
            root_id: turn.root_id(),
            owner: if Guard::ThreadOwner.is_on() { &turn.state.user.name } else { "" },
            revision: &turn.agent.revision,
            message: &turn.message,
            checkpoint: &serde_json::to_string(&turn.state)?,
        };
        turn.store.begin_turn(row).await?;
        Ok(turn)
    }

    pub async fn resume(engine: Engine, lease: &Store, agent: Arc<Agent>, stored: StoredTurn) -> Result<Resumed> {
        let agent = engine.0.canaries.for_turn(agent, &stored.revision);
        let StoredTurn { id, thread_id, message, reply, steps, checkpoint, .. } = stored;
        let Some(checkpoint) = checkpoint else {
            return Ok(Resumed::Ended(Box::new(Stop::new(reply.ok_or(Error::TurnEnded)?, steps))));
        };
        let mut state: Checkpoint = serde_json::from_str(&checkpoint).unwrap_or_else(|error| Checkpoint {
            phase: Phase::Release(Draft::failed(format!("The turn's checkpoint can't be read: {error}."))),
            ..Checkpoint::default()
        });
        let interrupted = !state.waiting;
        state.interruptions += u32::from(interrupted);
        if state.interruptions > MAX_INTERRUPTIONS {
            state.phase = Phase::Release(Draft::failed("The turn was interrupted too often."));
        }
        let history = state.chain.is_some().then(Arc::default);
        let (effects, listener, rehearsing) = Default::default();
        let store = lease.clone();
        let mut turn =
            Self { engine, store, agent, id, thread_id, message, state, steps, effects, history, listener, rehearsing };
        if interrupted {
            turn.save(None).await?;
        }
        Ok(Resumed::Open(Box::new(turn)))
    }

    pub fn with_listener(self, listener: Option<Listener>) -> Self {
        let turn = Self { listener, ..self };
        turn.tell(StreamEvent::Start { thread_id: turn.thread_id.clone(), trace_id: turn.id.clone() });
        turn
    }

    /// Runs until the turn ends or must wait, for no longer than the Agent's timeout or the caller's `patience`.
    pub async fn drive(mut self, cancel: &CancellationToken, patience: Option<Duration>) -> Result<Stop> {
        self.open_span().around(self.work(cancel, patience)).await
    }

    async fn work(mut self, cancel: &CancellationToken, patience: Option<Duration>) -> Result<Stop> {
        let (watch, earlier_steps) = (Stopwatch::start(), self.steps.len());
        let timeout = Duration::from(self.agent.spec.timeout).min(patience.unwrap_or(Duration::MAX));
        let pause = tokio::select! {
            biased;
            () = cancel.cancelled() => Pause::End(Draft::failed(CANCELLED)),
            () = tokio::time::sleep(timeout) => {
                Pause::End(Draft::failed(format!("The turn reached its timeout of {timeout:?}.")))
            }
            pause = self.run() => match pause {
                Ok(pause) => pause,
                // The turn stays open, and goes on from whichever checkpoint was committed, as after a crash.
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => Pause::End(self.explain(&error)),
            },
        };
        let answer = match pause {
            Pause::Wait(approvals) => self.wait(approvals).await?,
            Pause::End(draft) => self.finish(draft).await?,
        };
        if self.is_real() {
            metrics::count_turn(answer.outcome, self.state.gate.abstention, watch.seconds());
        }
        self.close_span(&answer, &self.steps[earlier_steps..]);
        Ok(Stop { gate: self.state.gate, ..Stop::new(answer, self.steps) })
    }

    async fn run(&mut self) -> Result<Pause> {
        self.state.waiting = false;
        loop {
            let may_act = matches!(self.state.phase, Phase::Act);
            match self.advance().await? {
                Next::Enter(phase) => self.state.phase = phase,
                Next::Wait(approvals) => return Ok(Pause::Wait(approvals)),
                Next::End(draft) => return Ok(Pause::End(draft)),
            }
            if may_act || !self.effects.is_empty() {
                self.save(None).await?;
            } else if self.is_real() {
                let checkpoint = &serde_json::to_string(&self.state)?;
                let progress = Progress { turn_id: &self.id, checkpoint, steps: &self.steps, reply: None };
                self.store.note_progress(progress).await?;
            }
        }
    }

    async fn advance(&mut self) -> Result<Next> {
        if let Phase::Think = self.state.phase
            && self.is_real()
            && let Err(limit) = self.engine.0.meter.check_budget(&self.agent, &self.state.user)
        {
            return Ok(Next::End(Draft::failed(format!("The turn stopped, as {limit}."))));
        }
        match &self.state.phase {
            Phase::Gate => self.gate().await,
            Phase::Recall => self.recall().await,
            Phase::Route => self.route().await,
            Phase::Read => Ok(self.read().await),
            Phase::Think => self.think().await,
            Phase::Act => self.act().await,
            Phase::Release(draft) => self.release(draft.clone()).await,
        }
    }

    fn explain(&self, error: &Error) -> Draft {
        if let Error::TooManyPending { .. } = error {
            return Draft::refused(format!("No more approvals can be requested now: {error}."));
        }
        tracing::error!(agent = self.agent.name, turn = self.id, %error, "can't store a turn");
        Draft::failed("The runtime could not store the turn.")
    }

    async fn save(&mut self, reply: Option<&Answer>) -> Result<()> {
        if !self.is_real() {
            return Ok(());
        }
        let checkpoint = serde_json::to_string(&self.state)?;
        let progress = Progress { turn_id: &self.id, checkpoint: &checkpoint, steps: &self.steps, reply };
        self.store.save_turn(progress, &std::mem::take(&mut self.effects)).await
    }

    async fn history(&mut self) -> Result<Arc<[Exchange]>> {
        if self.history.is_none() {
            self.history =
                Some(self.engine.0.store.history(&self.thread_id, &self.id, MAX_RECALLED_TURNS).await?.into());
        }
        Ok(self.history.clone().unwrap_or_default())
    }

    fn root_id(&self) -> &str {
        self.state.chain.as_ref().map_or(&self.id, |chain| &chain.root_id)
    }

    fn question(&self) -> &str {
        self.state.question.as_deref().unwrap_or(&self.message)
    }

    fn record(&mut self, step: Step) {
        spans::finished(&step);
        if self.is_real() {
            metrics::count_step(&step);
            self.engine.0.meter.charge_step(&self.agent, &self.state.user, &step);
        }
        if self.listener.is_some() {
            self.tell(StreamEvent::Step(self.as_progress(&step)));
        }
        self.steps.push(step);
    }

    fn tell(&self, event: StreamEvent) {
        if let Some(listener) = &self.listener {
            // A listener that has left changes nothing.
            let _ = listener.send(event);
        }
    }
}
