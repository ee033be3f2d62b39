//! What keeps a Workflow's spec from working: faults in it, and the objects that it names.

use std::{collections::HashMap, sync::Arc};

use bridle_crds::{
    FieldError, Reference, Workflow,
    condition::{self, Health, READY},
    hosted::{Hosted, Placement},
    workflow::WorkflowSpec,
};
use bridle_plan::Plan;
use bridle_watch::{Cache, Change};
use futures::StreamExt;
use kube::ResourceExt;
use parking_lot::Mutex;

use crate::{
    context::Context,
    controller::{Triggers, dependents},
    error::{Error, Result},
    hosted::dependencies,
};

/// The faults of a spec or, if it calls other Workflows, the plan to check those calls with.
type Compiled = Result<Option<Arc<Plan>>, String>;

/// Compiling a large spec takes seconds, so it is done once for each generation.
#[derive(Default)]
pub struct Checks(Mutex<HashMap<String, (Option<i64>, Compiled)>>);

impl Checks {
    pub async fn trouble(&self, context: &Context, workflow: &Arc<Workflow>) -> Result<Option<Health>> {
        let namespace = workflow.namespace().unwrap_or_default();
        let faults = match self.compiled(workflow).await? {
            Ok(Some(plan)) => {
                let all = context.workflows.within(&namespace);
                let spec_of =
                    |name: &str| Some(&all.iter().find(|other| other.metadata.name.as_deref() == Some(name))?.spec);
                FieldError::join(&plan.check_calls(spec_of))
            }
            Ok(None) => String::new(),
            Err(faults) => faults,
        };
        if !faults.is_empty() {
            return Ok(Some(Health::stalled("InvalidSpec", faults)));
        }

        let references = workflow.spec.references();
        let agent = |to: &Reference| {
            unserved("Agent", to, context.agents.get_in(&namespace, &to.name).as_deref().map(Hosted::placement))
        };
        let callee = |to: &Reference| {
            unserved("Workflow", to, context.workflows.get_in(&namespace, &to.name).as_deref().map(Hosted::placement))
        };
        let trouble = dependencies::trouble(context, &**workflow, &references)
            .or_else(|| references.agents.iter().find_map(agent))
            .or_else(|| references.workflows.iter().find_map(callee));
        Ok(trouble.map(|trouble| naming_step(&workflow.spec, trouble)))
    }

    async fn compiled(&self, workflow: &Arc<Workflow>) -> Result<Compiled> {
        let (uid, generation) = (workflow.uid().unwrap_or_default(), workflow.metadata.generation);
        if let Some((_, compiled)) = self.0.lock().get(&uid).filter(|(known, _)| *known == generation) {
            return Ok(compiled.clone());
        }
        let workflow = workflow.clone();
        let compiled = tokio::task::spawn_blocking(move || compile(&workflow.spec)).await;
        let compiled = compiled.map_err(|error| Error::new("CompileFailed", "compile the spec", error.to_string()))?;
        self.0.lock().insert(uid, (generation, compiled.clone()));
        Ok(compiled)
    }

    pub async fn forget_deleted(&self, workflows: &Cache<Workflow>) {
        let mut changes = workflows.changes();
        while let Some(change) = changes.next().await {
            match change {
                Change::Deleted(gone) => drop(self.0.lock().remove(&gone.uid().unwrap_or_default())),
                Change::Relisted => self.0.lock().clear(),
                Change::Applied(_) | Change::Unreadable(_) => {}
            }
        }
    }
}

/// An edit can close or open a circle of calls far from a caller, so every caller in the namespace is looked at.
pub fn callers(workflows: &Cache<Workflow>) -> Triggers<Workflow> {
    dependents(workflows, workflows, |caller, changed| {
        caller.metadata.namespace == changed.metadata.namespace
            && caller.spec.steps.iter().any(|step| step.workflow.is_some())
    })
}

fn compile(spec: &WorkflowSpec) -> Compiled {
    let plan = Plan::compile(spec).map_err(|faults| FieldError::join(&faults))?;
    match &spec.check_for_cluster()[..] {
        [] => Ok(spec.steps.iter().any(|step| step.workflow.is_some()).then(|| Arc::new(plan))),
        faults => Err(FieldError::join(faults)),
    }
}

/// A step fails if what it calls isn't in service, so a Workflow waits for that.
fn unserved(kind: &str, Reference { path, name }: &Reference, found: Option<Placement<'_>>) -> Option<Health> {
    let Some(placement) = found else {
        return Some(Health::reconciling(format!("{kind}NotFound"), format!("{path}: {kind} {name} was not found")));
    };
    let cause = condition::find(placement.conditions, READY).map_or("it has no status yet", |ready| &ready.message);
    let message = format!("{path}: {kind} {name} is not serving yet: {cause}");
    placement.serving_revision.is_none().then(|| Health::reconciling(format!("{kind}NotReady"), message))
}

/// Puts the step's name in a message that starts with a path into a step.
fn naming_step(spec: &WorkflowSpec, trouble: Health) -> Health {
    let named = trouble.message.split_once(": ").and_then(|(path, rest)| Some(spec.step_at(path)?.error(path, rest)));
    Health { message: named.map_or(trouble.message, |error| error.to_string()), ..trouble }
}
