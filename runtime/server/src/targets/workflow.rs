use std::time::Instant;

use async_trait::async_trait;
use bridle_agent::Stage;
use bridle_eval::{Attempt, Step, Subject, Target, TargetError, Trajectory, Turn};
use bridle_protocol::{
    agent::Outcome,
    run::{RunPhase, StepDetail},
};
use bridle_workflow::RehearsedRun;

use super::{Examiner, check_outage, refuse_route_settings, room};
use crate::{Host, PreparedWorkflow, RunError};

pub struct WorkflowTarget {
    host: Host,
    workflow: PreparedWorkflow,
    examiner: Examiner,
}

impl WorkflowTarget {
    /// `workflow` must be served.
    pub fn new(host: &Host, workflow: PreparedWorkflow, examiner: Examiner) -> Self {
        Self { host: host.clone(), workflow, examiner }
    }

    pub(crate) async fn subject(&self, candidate: bool) -> Result<Subject, TargetError> {
        let mut subject = Subject::new("Workflow", self.workflow.name()).with("revision", self.workflow.revision());
        let references = self.workflow.plan().spec().references();
        for route in references.routes {
            let model = self.host.model_of(&route.name, None, candidate).await?;
            subject = subject.with(&format!("route {}", route.name), model);
        }
        for agent in references.agents.iter().filter_map(|agent| self.host.0.engine.agent(&agent.name)) {
            subject.parts.extend(agent.parts());
            subject = subject.with(&format!("agent {}", agent.name), &agent.revision);
        }
        subject.parts.sort();
        subject.parts.dedup();
        Ok(subject)
    }
}

fn step(StepDetail { summary, outputs, .. }: StepDetail) -> Step {
    let span = summary.started_at.zip(summary.finished_at);
    Step {
        name: summary.name,
        phase: summary.phase,
        detail: summary.message.or(summary.reason).unwrap_or_default(),
        outputs,
        duration_ms: span.map_or(0.0, |(start, end)| end.duration_since(start).as_millis_f64()),
    }
}

#[async_trait]
impl Target for WorkflowTarget {
    async fn describe(&self) -> Result<Subject, TargetError> {
        self.subject(false).await
    }

    async fn run(&self, attempt: &Attempt) -> Result<Trajectory, TargetError> {
        refuse_route_settings(attempt)?;
        let mut inputs = attempt.inputs.clone();
        match &attempt.messages[..] {
            [] => {}
            [question] => drop(inputs.entry("question").or_insert(question.as_str().into())),
            _ => return Err(TargetError::Invalid("a Workflow takes inputs, and no turns".into())),
        }
        let user = self.examiner.user_of(attempt, || {
            let references = self.workflow.spec().references();
            !(references.agents.is_empty() && references.workflows.is_empty())
        })?;
        let stage = Stage::new(attempt.rehearsal.clone(), None, None);
        let (_room, started) = (room().await?, Instant::now());
        let rehearsed = self.host.runs().rehearse(self.workflow.name(), &inputs, user, stage.clone()).await;
        let RehearsedRun { detail, calls } = rehearsed.map_err(|error| match error {
            RunError::InvalidInputs(_) => TargetError::Invalid(error.to_string()),
            _ => TargetError::Unavailable(error.to_string()),
        })?;
        check_outage(&stage)?;
        let (outcome, outputs) = match detail.summary.phase {
            RunPhase::Succeeded => (Outcome::Answered, detail.outputs.into()),
            phase if phase.is_finished() => (Outcome::Failed, serde_json::Value::Null),
            _ => return Err(TargetError::Unavailable("the runtime is stopping".into())),
        };
        let cause = detail.summary.reason.into_iter().chain(detail.summary.message).collect::<Vec<_>>().join(": ");
        let mut steps: Vec<_> = detail.steps.into_values().collect();
        steps.sort_by_key(|step| (step.summary.started_at.is_none(), step.summary.started_at));
        let turn = Turn {
            message: attempt.messages.concat(),
            outcome,
            reason: Some(cause).filter(|_| outcome == Outcome::Failed),
            steps: steps.into_iter().map(step).collect(),
            outputs,
            duration_ms: started.elapsed().as_secs_f64() * 1e3,
            ..Turn::of_steps(&calls)
        };
        Ok(turn.into())
    }
}
