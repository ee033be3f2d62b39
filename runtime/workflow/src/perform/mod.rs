//! One attempt at a step that does I/O.
//!
//! An attempt is performed again after each wait and each crash. So it first looks for what it has already put on
//! record under its path: an approval request, a turn, or a sub-workflow's journal.

mod agent;
mod approval;
mod call;
mod coding_task;
mod model;
mod placeholder;
mod rehearsal;
mod sandbox;
mod tool;

use std::{sync::Arc, time::Duration};

use bridle_crds::{Inputs, workflow::StepSpec};
use bridle_plan::Action;
use bridle_protocol::User;
use bridle_store::RunWrite;
use bridle_telemetry::Span;
use futures::{FutureExt, future::BoxFuture};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tokio::{sync::watch, time::Instant};
use tokio_util::task::TaskTracker;

use crate::{
    RunError,
    definition::{Kit, Workflow},
    journal::Run,
    schedule::{Fault, Outcome, Wait},
};

/// How long a step waits for its Agent or its Workflow to be served, as after a restart runs resume first.
const PATIENCE: Duration = Duration::from_secs(300);
/// For a model or an outside agent, which have no limit of their own.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// The reason of a fault that fails nothing: the attempt waits for [`OUTAGE_PAUSE`], and is then performed again.
const OUTAGE: &str = "DatabaseOutage";
const OUTAGE_PAUSE: SignedDuration = SignedDuration::from_secs(2);

pub(crate) struct Attempt {
    pub run: Arc<Run>,
    pub workflow: Arc<Workflow>,
    pub step: usize,
    pub unit_path: String,
    pub number: u32,
    /// Whether it was at work when a driver stopped.
    pub was_interrupted: bool,
    pub depth: usize,
    pub pokes: watch::Receiver<u64>,
    pub tasks: TaskTracker,
    pub deadline: Option<Instant>,
}

pub(crate) struct Report {
    pub outcome: Outcome,
    /// What commits with the outcome, or not at all.
    pub write: Option<RunWrite>,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, write: None }
    }
}

impl From<Fault> for Report {
    fn from(fault: Fault) -> Self {
        if fault.reason != OUTAGE {
            return Outcome::Failed(fault).into();
        }
        let until = Some(Timestamp::now() + OUTAGE_PAUSE);
        Outcome::Waits(Wait { blockers: Vec::new(), until, message: fault.message }).into()
    }
}

impl From<RunError> for Fault {
    fn from(error: RunError) -> Self {
        tracing::error!(%error, "can't keep the record of a step");
        match error {
            RunError::Store(error) if error.is_outage() => Self::passing(OUTAGE, "the runtime's database is failing"),
            _ => Self::lasting("RuntimeFailed", "the runtime could not store the step"),
        }
    }
}

impl From<bridle_store::Error> for Fault {
    fn from(error: bridle_store::Error) -> Self {
        match error {
            bridle_store::Error::TooManyPending { .. } => Self::passing("TooManyPending", error),
            bridle_store::Error::TurnErased => Self::lasting("AgentFailed", error),
            error => RunError::from(error).into(),
        }
    }
}

impl Attempt {
    /// Boxed, as a sub-workflow performs steps in its turn.
    pub fn perform(mut self, action: Action) -> BoxFuture<'static, Report> {
        self.start_clock();
        let span = Span::internal(format_args!("step {}", self.spec().name));
        span.set("bridle.step.kind", self.workflow.plan.steps()[self.step].kind.as_str())
            .set("bridle.step.attempt", u64::from(self.number));
        async move {
            let report = span.around(self.dispatch(action)).await.unwrap_or_else(Report::from);
            match &report.outcome {
                Outcome::Done { result, .. } => span.content("bridle.step.output", || result.to_string()),
                Outcome::Waits(_) => span.set("bridle.step.waits", true),
                Outcome::Failed(fault) => span.fail(&fault.reason).content("error.message", || fault.message.clone()),
            };
            report
        }
        .boxed()
    }

    fn start_clock(&mut self) {
        self.deadline = self.timeout().map(|timeout| Instant::now() + timeout);
    }

    async fn dispatch(&mut self, action: Action) -> Result<Report, Fault> {
        if let Some(rehearsing) = self.run.rehearsing.get()
            && let Some(outcome) = self.rehearse(rehearsing, &action).await?
        {
            return Ok(outcome.into());
        }
        let plan = self.workflow.plan.clone();
        let outcome = match (action, &plan.spec().steps[self.step]) {
            (Action::Agent { message }, StepSpec { agent: Some(spec), .. }) => self.ask(spec, message).await?,
            (Action::Model { instructions, prompt }, StepSpec { model: Some(spec), .. }) => {
                self.in_time(self.prompt(spec, instructions, prompt)).await??
            }
            (Action::Tool { arguments }, StepSpec { tool: Some(spec), .. }) => {
                return self.use_tool(spec, Value::Object(arguments)).await;
            }
            (Action::CodingTask(spec), _) => self.commission(*spec).await?,
            (Action::Sandbox(step), _) => self.use_sandbox(*step).await?,
            (Action::Approval { summary }, StepSpec { approval: Some(spec), .. }) => self.gate(spec, summary).await?,
            (Action::Workflow { inputs }, StepSpec { workflow: Some(spec), .. }) => self.call(spec, inputs).await?,
            _ => unreachable!("an action is of its step's kind, and the driver works out the other kinds itself"),
        };
        Ok(outcome.into())
    }

    fn spec(&self) -> &StepSpec {
        &self.workflow.plan.spec().steps[self.step]
    }

    fn path(&self) -> String {
        format!("{}/#{}", self.unit_path, self.number)
    }

    fn timeout(&self) -> Option<Duration> {
        let spec = self.spec();
        let is_unbounded = spec.model.is_some() || spec.agent.as_ref().is_some_and(|agent| agent.url.is_some());
        spec.timeout.map(Duration::from).or(is_unbounded.then_some(DEFAULT_TIMEOUT))
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Fault> {
        let Some(deadline) = self.deadline else { return Ok(work.await) };
        tokio::time::timeout_at(deadline, work).await.map_err(|_| {
            Fault::passing("TimedOut", format!("it reached its timeout of {:?}", self.timeout().unwrap_or_default()))
        })
    }

    async fn once_served<T>(&self, what: String, served: impl Future<Output = T>) -> Result<T, Fault> {
        let in_time = self.in_time(tokio::time::timeout(PATIENCE, served)).await.ok().and_then(Result::ok);
        in_time.ok_or_else(|| Fault::passing("NotServed", format!("the {what} is not being served")))
    }

    /// Whom Agents and tools act for. A run that nobody is known to have asked for is nobody but itself.
    fn user(&self) -> User {
        let itself = || User::new(format!("bridle:workflow:{}", self.run.pinned.root.name), Vec::new());
        // An Agent's own users start no runs, so such a name is an impostor's.
        let requester = self
            .run
            .request
            .requested_by
            .clone()
            .filter(|user| user.source() == bridle_protocol::identity::Source::Kubernetes);
        requester.unwrap_or_else(itself)
    }

    /// The tools of the pinned revision. Secrets are never stored, so their values are those of the served one.
    async fn kit(&self) -> Result<Arc<Kit>, Fault> {
        let (services, Workflow { id, name, digest, plan, .. }) = (&self.run.runs.0, &*self.workflow);
        let mut served = services.catalog.named(name);
        if let Some(current) = served.as_ref().filter(|served| served.workflow.digest == *digest) {
            return Ok(current.kit.clone());
        }
        let mut kits = self.in_time(self.run.kits.lock()).await?;
        if let Some(kit) = kits.get(digest) {
            return Ok(kit.clone());
        }
        let references = plan.spec().references();
        if served.is_none() && !(references.secrets.is_empty() && references.config_maps.is_empty()) {
            served = Some(self.once_served(format!("Workflow {name}"), services.catalog.wait_for(name)).await?);
        }
        let none = Inputs::default();
        let inputs = served.as_ref().filter(|served| served.id() == id).map_or(&none, |served| &served.inputs);
        let built = self.in_time(Kit::build(plan.spec(), inputs, &services.mode)).await?;
        let kit = Arc::new(built.map_err(|error| Fault::passing(error.reason(), &error))?);
        kits.insert(digest.clone(), kit.clone());
        Ok(kit)
    }
}
