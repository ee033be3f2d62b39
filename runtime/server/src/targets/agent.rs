use std::sync::Arc;

use async_trait::async_trait;
use bridle_agent::{Agent, Hold, RehearsedTurn, Stage};
use bridle_eval::{Attempt, Subject, Target, TargetError, Trajectory, Turn};

use super::{Examiner, check_outage, check_turns, refuse_route_settings, room};
use crate::Host;

pub struct AgentTarget {
    host: Host,
    agent: Arc<Agent>,
    examiner: Examiner,
    hold: Option<Hold>,
    instructions: Option<String>,
}

impl AgentTarget {
    /// `agent` may be served, or only prepared.
    pub fn new(host: &Host, agent: Arc<Agent>, examiner: Examiner, hold: Option<Hold>) -> Self {
        Self { host: host.clone(), agent, examiner, hold, instructions: None }
    }

    /// Tries other instructions than the Agent's own.
    pub fn instructed(self, instructions: Option<String>) -> Self {
        Self { instructions, ..self }
    }

    pub(crate) async fn subject(&self, candidate: bool) -> Result<Subject, TargetError> {
        let configuration = self.host.0.engine.configuration(&self.agent).await;
        let configuration = configuration.map_err(|error| TargetError::Unavailable(error.to_string()))?;
        let mut subject =
            Subject { configuration, parts: self.agent.parts(), ..Subject::new("Agent", &self.agent.name) };
        let spec = &self.agent.spec;
        for route in spec.model_ref.iter().map(|route| route.name.as_str()).chain(spec.judge()) {
            let model = self.host.model_of(route, self.hold.as_ref(), candidate).await?;
            subject = subject.with(&format!("route {route}"), model);
        }
        Ok(subject.instructed(self.instructions.as_deref()))
    }
}

#[async_trait]
impl Target for AgentTarget {
    async fn describe(&self) -> Result<Subject, TargetError> {
        self.subject(false).await
    }

    async fn run(&self, attempt: &Attempt) -> Result<Trajectory, TargetError> {
        refuse_route_settings(attempt)?;
        check_turns(attempt)?;
        let instructions = attempt.agent_instructions.clone().or(self.instructions.clone());
        let stage = Stage::new(attempt.rehearsal.clone(), self.hold.clone(), instructions);
        let user = self.examiner.user_of(attempt, || !self.agent.spec.references().agents.is_empty())?;
        let _room = room().await?;
        let turns = self.host.0.engine.rehearse(&self.agent, &user, &stage, &attempt.messages).await;
        let turns = turns.map_err(|error| TargetError::Unavailable(error.to_string()))?;
        check_outage(&stage)?;
        let turn = |(RehearsedTurn { answer, steps, duration }, message): (RehearsedTurn, &String)| {
            Turn::of_agent(message.clone(), answer, &steps, duration.as_secs_f64() * 1e3)
        };
        Ok(Trajectory { turns: turns.into_iter().zip(&attempt.messages).map(turn).collect() })
    }
}
