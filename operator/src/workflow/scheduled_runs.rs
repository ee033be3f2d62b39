//! Creates, cancels and deletes WorkflowRuns as a Workflow's schedule calls for.

use bridle_crds::{
    LocalRef, Workflow, WorkflowRun, WorkflowRunSpec, WorkflowSpec,
    condition::{self, READY, STALLED},
    names, sha256_hex,
    workflow::{RunCommand, ScheduleSpec, WorkflowStatus},
};
use jiff::Timestamp;
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, Patch, PostParams},
    runtime::reflector::ObjectRef,
};
use serde_json::json;

use super::schedule::{self, Agenda, Earlier};
use crate::{
    context::Context,
    controller::{Triggers, fan_out, refs},
    error::{Error, Result, is_already_exists, is_not_found},
    revisions, status,
};

const MAX_NAME_PREFIX: usize = 200;

/// Triggers the Workflow of each scheduled run that changes.
pub fn owners(context: &Context) -> Triggers<Workflow> {
    let workflows = context.workflows.clone();
    fan_out(context.runs.changes(), move |change| match change.object() {
        Some(run) if run.labels().contains_key(names::SCHEDULED_BY) => {
            vec![ObjectRef::new(&run.spec.workflow_ref.name).within(&run.namespace().unwrap_or_default())]
        }
        Some(_) => Vec::new(),
        None => refs(&workflows.matching(|workflow| workflow.spec.schedule.is_some())),
    })
}

/// Does what is due, and only then moves the times in `status` on.
pub async fn keep(context: &Context, workflow: &Workflow, status: &mut WorkflowStatus, now: Timestamp) -> Result<()> {
    let (Some(id), Some(schedule)) = (status.id.clone(), in_service(context, workflow, status)) else {
        status.next_schedule_time.take_if(|next| workflow.spec.schedule.is_none() || *next <= now);
        return Ok(());
    };
    let name_for = |time| run_name(&workflow.name_any(), time);
    let earlier = earlier_runs(context, workflow, &id);
    let Agenda { start, skipped, cancel, delete, next } =
        schedule::decide(&schedule, status.next_schedule_time, &earlier, name_for, now);

    let api = Api::<WorkflowRun>::namespaced(context.client.clone(), &workflow.namespace().unwrap_or_default());
    let settle = |verb: &str, name: &str, error: Option<kube::Error>| match error {
        Some(error) if !(if verb == "create" { is_already_exists(&error) } else { is_not_found(&error) }) => {
            let error = Error::api("ScheduleFailed", format!("{verb} the WorkflowRun {name}"), &error);
            status::publish(context, workflow.object_ref(&()), status::event(true, error.category, &error.to_string()));
            Err(error)
        }
        _ => Ok(()),
    };
    if let Some(time) = start {
        let name = name_for(time);
        let command =
            json!({"metadata": {"annotations": {RunCommand::Cancel.annotation(): format!("replaced by {name}")}}});
        for old in cancel {
            settle("cancel", &old, api.patch(&old, &status::patch_params(), &Patch::Merge(&command)).await.err())?;
        }
        let run = build(workflow, &id, &name, schedule);
        settle("create", &name, api.create(&PostParams::default(), &run).await.err())?;
        status.last_schedule_time = Some(time);
    }
    if let Some((reason, note)) = skipped {
        status::publish(context, workflow.object_ref(&()), status::event(true, reason, &note));
    }
    status.next_schedule_time = next;
    for old in delete {
        settle("delete", &old, api.delete(&old, &DeleteParams::default()).await.err())?;
    }
    Ok(())
}

/// The schedule of the serving revision. Suspending or removing it works at once, even in an edit that doesn't serve.
fn in_service(context: &Context, workflow: &Workflow, status: &WorkflowStatus) -> Option<ScheduleSpec> {
    let suspend = workflow.spec.schedule.as_ref()?.suspend;
    let serving: WorkflowSpec = revisions::content(context, &workflow.namespace()?, status.serving_revision.as_ref()?)?;
    Some(ScheduleSpec { suspend, ..serving.schedule? })
}

fn earlier_runs(context: &Context, workflow: &Workflow, id: &str) -> Vec<Earlier> {
    let runs = context.runs.matching(|run| {
        run.metadata.namespace == workflow.metadata.namespace
            && run.labels().get(names::SCHEDULED_BY).is_some_and(|owner| owner == id)
            // Its record may be on its way from a backup, so it has not failed and must not be deleted.
            && run.status.iter().flat_map(|status| &status.conditions).all(|it| it.reason != "RecordMissing")
    });
    let describe = |run: &WorkflowRun| {
        let holds = |kind| run.status.as_ref().is_some_and(|status| condition::is_true(&status.conditions, kind));
        let has_ended = holds(READY) || holds(STALLED) && RunCommand::Retry.unhandled(run).is_none();
        Earlier {
            name: run.name_any(),
            created_at: run.creation_timestamp().map_or(Timestamp::MAX, |time| time.0),
            succeeded: has_ended.then(|| holds(READY)),
        }
    };
    runs.iter().map(|run| describe(run)).collect()
}

/// One time has one name, so the API server refuses a second run for it.
fn run_name(workflow: &str, time: Timestamp) -> String {
    let time = time.strftime("%Y%m%d-%H%M");
    match workflow.get(..MAX_NAME_PREFIX) {
        Some(prefix) => format!("{}-{}-{time}", prefix.trim_end_matches(['.', '-']), &sha256_hex(workflow)[..8]),
        None => format!("{workflow}-{time}"),
    }
}

fn build(workflow: &Workflow, id: &str, name: &str, schedule: ScheduleSpec) -> WorkflowRun {
    let workflow_ref = LocalRef { name: workflow.name_any() };
    let mut run = WorkflowRun::new(name, WorkflowRunSpec { workflow_ref, inputs: schedule.inputs, requested_by: None });
    run.labels_mut().insert(names::SCHEDULED_BY.to_owned(), id.to_owned());
    run.metadata.owner_references = workflow.owner_ref(&()).map(|owner| vec![owner]);
    run
}
