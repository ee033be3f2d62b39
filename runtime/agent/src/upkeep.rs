//! The work on memory that no turn waits for: reading finished threads, consolidating facts, and expiry.

use std::{collections::HashMap, sync::Weak, time::Duration};

use bridle_chat::{ChatRequest, message::message};
use bridle_memory::{Memory, Model};
use bridle_protocol::{
    User,
    identity::Source,
    memory::{Consolidation, Erased},
    trace::Tokens,
};
use bridle_store::{Lessons, Person, Review, Store};
use futures::StreamExt;
use jiff::Timestamp;
use serde_json::Value;

use crate::{Agent, Engine, Error, engine::Services};

const REVIEW_PERIOD: Duration = Duration::from_secs(2);
const SCHEDULE_PERIOD: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(600);
const MODEL_PATIENCE: Duration = Duration::from_secs(180);
/// Whose spend the upkeep counts as, unless the public caused it.
const PAYER: &str = "bridle:upkeep";
/// The lease under which one replica reads the threads that are due.
const REVIEWS: &str = "memory-reviews";
/// How many model calls the upkeep of one kind makes at a time.
const CONCURRENCY: usize = 4;

/// An Agent's route, under its budget and its limits on where prompts may go.
struct OwnModel<'a> {
    engine: &'a Engine,
    agent: &'a Agent,
    route: &'a str,
    thread_id: &'a str,
    payer: &'a User,
}

impl Model for OwnModel<'_> {
    async fn ask(&self, rules: &str, data: &Value, max_tokens: usize) -> bridle_memory::Result<String> {
        let Self { engine, agent, route, thread_id, payer } = *self;
        let failed = |cause: &dyn std::fmt::Display| bridle_memory::Error::Model(cause.to_string());
        engine.meter().check_budget(agent, payer).map_err(|limit| failed(&limit))?;
        // What is written to memory lasts, so a model on trial has no part in it.
        let caller = agent.caller(thread_id, true);
        let messages = [message("system", rules), message("user", &data.to_string())];
        let request = ChatRequest { model: route, messages: &messages, tools: &[], max_tokens };
        let reply = tokio::time::timeout(MODEL_PATIENCE, engine.0.gateway.chat(caller, &request, None)).await;
        let reply = reply.map_err(|late| failed(&late))?.map_err(|error| failed(&error))?;
        let tokens = reply.tokens.map_or(max_tokens as u64, Tokens::total);
        engine.meter().charge(agent, payer, tokens, reply.cost.unwrap_or_default());
        Ok(reply.text)
    }
}

impl Engine {
    pub fn memory<'a>(&'a self, agent: &'a Agent) -> Memory<'a> {
        Memory { store: &self.0.store, agent_id: &agent.id, spec: agent.spec.memory.as_ref() }
    }

    pub async fn consolidate(&self, agent: &Agent) -> bridle_memory::Result<Consolidation> {
        self.consolidate_in(&self.0.store, agent).await
    }

    async fn consolidate_in(&self, store: &Store, agent: &Agent) -> bridle_memory::Result<Consolidation> {
        let payer = User::new(PAYER, Vec::new());
        let model = self.model_of(agent, &agent.id, &payer).ok_or(bridle_memory::Error::Off("spec.modelRef"))?;
        Memory { store, ..self.memory(agent) }.consolidate(&model).await
    }

    /// The Agent's model, for work outside any turn that `payer` asks for.
    pub fn own_model<'a>(&'a self, agent: &'a Agent, payer: &'a User) -> Option<impl Model + 'a> {
        self.model_of(agent, &agent.id, payer)
    }

    /// Ends the user's open turns, and deletes all that the Agent holds of them.
    pub async fn erase_user(&self, agent: &Agent, user: &str, actor: &str) -> Result<Erased, Error> {
        let person = Person { agent_id: &agent.id, name: user };
        for thread_id in self.0.store.open_threads(person).await? {
            self.cancel(&agent.id, user, &thread_id).await?;
        }
        Ok(self.0.store.erase_user(person, actor).await?)
    }

    fn model_of<'a>(&'a self, agent: &'a Agent, thread_id: &'a str, payer: &'a User) -> Option<OwnModel<'a>> {
        Some(OwnModel { engine: self, agent, route: agent.route()?, thread_id, payer })
    }

    /// Reading the thread of a visitor or an uninvited account comes out of their allowance, like its turns.
    async fn payer_of(&self, review: &Review) -> bridle_store::Result<User> {
        let is_public = match User::parse_name(&review.owner) {
            (Source::Visitor, _) => true,
            (Source::Account, id) => self.0.store.account(&review.agent_id, id).await?.is_some_and(|it| !it.invited),
            _ => false,
        };
        let (name, groups) =
            if is_public { (review.owner.as_str(), vec![User::PUBLIC.to_owned()]) } else { (PAYER, Vec::new()) };
        Ok(User::new(name, groups))
    }

    async fn review_due(&self) -> bridle_store::Result<()> {
        let store = &self.0.store;
        let due = async || store.due_reviews(Timestamp::now(), 8 * CONCURRENCY as u32).await;
        if !store.is_mine(REVIEWS) || due().await?.is_empty() {
            return Ok(());
        }
        let Some(lease) = &store.try_lease(REVIEWS).await? else { return Ok(()) };
        let review = |review| async { report("can't learn from a thread", self.review(lease, review).await) };
        // Read again, as the last holder may have done some.
        futures::stream::iter(due().await?).for_each_concurrent(CONCURRENCY, review).await;
        Ok(())
    }

    async fn review(&self, store: &Store, review: Review) -> bridle_memory::Result<()> {
        let payer = self.payer_of(&review).await?;
        let outcome = match self.agent_with_id(&review.agent_id) {
            Some(agent) => match self.model_of(&agent, &review.thread_id, &payer) {
                Some(model) => Memory { store, ..self.memory(&agent) }.review(&review, &model).await,
                None => store.finish_review(&review, Lessons::default()).await.map_err(Into::into),
            },
            None => Ok(()),
        };
        // This finds the review only if it is still to be done.
        store.postpone_review(&review, Timestamp::now() + RETRY_PAUSE).await?;
        outcome
    }

    async fn keep_schedule(&self, agent: &Agent) -> bridle_memory::Result<()> {
        let is_due = async || self.memory(agent).consolidation_is_due(Timestamp::now()).await;
        if self.0.store.is_mine(&agent.id)
            && is_due().await?
            && let Some(lease) = self.0.store.try_lease(&format!("consolidation/{}", agent.id)).await?
            && is_due().await?
        {
            let Consolidation { message, .. } = self.consolidate_in(&lease, agent).await?;
            tracing::info!(agent = agent.name, "consolidated the facts: {message}");
        }
        Ok(())
    }
}

pub(crate) async fn review_threads(services: Weak<Services>) {
    loop {
        tokio::time::sleep(REVIEW_PERIOD).await;
        let Some(engine) = services.upgrade().map(Engine) else { return };
        report("can't list finished threads", engine.review_due().await);
    }
}

pub(crate) async fn keep_schedules(services: Weak<Services>) {
    let mut retentions = HashMap::new();
    loop {
        tokio::time::sleep(SCHEDULE_PERIOD).await;
        let Some(engine) = services.upgrade().map(Engine) else { return };
        let (store, agents) = (&engine.0.store, engine.0.directory.all());
        let applied = std::mem::take(&mut retentions);
        for agent in &agents {
            let Some(spec) = agent.spec.memory.as_ref().and_then(|memory| memory.per_user.as_ref()) else { continue };
            let is_applied = applied.get(&agent.id) == Some(&spec.retention);
            if is_applied || store.set_retention(&agent.id, spec.retention.into()).await.is_ok() {
                retentions.insert(agent.id.clone(), spec.retention);
            }
        }
        report("can't expire memories", store.expire_memories(Timestamp::now()).await);
        let keep = |agent: std::sync::Arc<Agent>| {
            let engine = &engine;
            async move { report("can't consolidate facts", engine.keep_schedule(&agent).await) }
        };
        futures::stream::iter(agents).for_each_concurrent(CONCURRENCY, keep).await;
    }
}

fn report(what: &str, outcome: Result<(), impl std::fmt::Display>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "{what}");
    }
}
