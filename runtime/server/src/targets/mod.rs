//! An Agent, a Workflow and a route as targets of an evaluation. The runtime's own evaluations use them directly, and
//! `bridle eval` through `api::rehearsal`.

mod agent;
mod route;
mod workflow;

use bridle_agent::{Hold, ModelError, Stage};
use bridle_eval::{Attempt, Subject, TargetError};
use bridle_protocol::{User, agent::MAX_MESSAGE_BYTES, gateway::PIN_CANDIDATE, identity::Source};
use tokio::sync::{Semaphore, SemaphorePermit};

pub use self::{agent::AgentTarget, route::RouteTarget, workflow::WorkflowTarget};
use crate::Host;

const MAX_TRIALS_AT_ONCE: usize = 64;
const MAX_MESSAGES: usize = 64;

/// Trials wait for each other here, and take none of the places of users' turns.
async fn room() -> Result<SemaphorePermit<'static>, TargetError> {
    static ROOM: Semaphore = Semaphore::const_new(MAX_TRIALS_AT_ONCE);
    ROOM.acquire().await.map_err(|error| TargetError::Unavailable(error.to_string()))
}

/// An outage says nothing of the subject, so it must neither pass a case nor count as its answer.
fn check_outage(stage: &Stage) -> Result<(), TargetError> {
    stage.outage().map_or(Ok(()), |cause| Err(TargetError::Unavailable(cause.to_owned())))
}

fn check_messages(attempt: &Attempt, max_bytes: usize) -> Result<(), TargetError> {
    let is_sound = |message: &String| !message.trim().is_empty() && message.len() <= max_bytes;
    if attempt.messages.is_empty() || !attempt.inputs.is_empty() {
        Err(TargetError::Invalid("this target takes a question or turns, and no inputs".into()))
    } else if attempt.messages.len() > MAX_MESSAGES || !attempt.messages.iter().all(is_sound) {
        let limits = format!("at most {MAX_MESSAGES} messages, of 1 byte to {} KiB", max_bytes >> 10);
        Err(TargetError::Invalid(format!("a case has {limits}")))
    } else {
        Ok(())
    }
}

fn check_turns(attempt: &Attempt) -> Result<(), TargetError> {
    check_messages(attempt, MAX_MESSAGE_BYTES)
}

/// An evaluation must test the instructions and tools that will serve.
fn refuse_route_settings(attempt: &Attempt) -> Result<(), TargetError> {
    if attempt.instructions.is_some() || !attempt.tools.is_empty() {
        return Err(TargetError::Fatal("a suite's instructions and tools are for a route; take them out".into()));
    }
    Ok(())
}

/// Who has asked for an evaluation.
pub struct Examiner {
    pub user: User,
    /// Whether they could edit everything that the target can call.
    pub edits_callees: bool,
}

impl Examiner {
    /// The case's user, or else the examiner. Tools act for that user, so only someone who could edit all of those
    /// tools may name another.
    fn user_of(&self, attempt: &Attempt, calls_others: impl FnOnce() -> bool) -> Result<User, TargetError> {
        let Some(name) = attempt.user.as_ref().filter(|name| **name != self.user.name) else {
            return Ok(self.user.clone());
        };
        let user = User::new(name, Vec::new());
        if user.source() != Source::Kubernetes {
            Err(TargetError::Invalid("a case's user can't be one of an Agent's own".into()))
        } else if !self.edits_callees && calls_others() {
            let why = "a case names its user, whom the Agents and Workflows that are called would act for: that takes \
                       the verb update on all of the namespace's, which no gate has";
            Err(TargetError::Fatal(why.into()))
        } else {
            Ok(user)
        }
    }
}

impl Host {
    /// The digest of the model that a rehearsal's calls to `route` reach.
    async fn model_of(&self, route: &str, hold: Option<&Hold>, candidate: bool) -> Result<String, TargetError> {
        let held = hold.filter(|hold| hold.route == route);
        let candidate = held.map_or(candidate, |hold| hold.pin.starts_with(PIN_CANDIDATE));
        let (stable, rolling_out) = self.0.gateway.models_of(route).await.map_err(|error| match error {
            ModelError::NoSuchRoute(_) => TargetError::Fatal(error.to_string()),
            _ => TargetError::Unavailable(error.to_string()),
        })?;
        Ok(match rolling_out.filter(|_| candidate) {
            Some(model) => model + Subject::CANDIDATE,
            None => stable,
        })
    }
}
