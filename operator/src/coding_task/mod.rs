//! The CodingTask controller: gives each task that is on record a worker Job, when there is room.
//!
//! The runtime counts attempts and handles commands. Status and approvals go as they do for a run.
//!
//! ```text
//! record ─▶ bridle.dev/id ─▶ Secrets and routes ─▶ queue ─▶ Job of attempt N ─┬─▶ the worker ends the work
//!                                                     ▲                        └─▶ the Job ends first: lost
//!                                                     └──────────── attempt N + 1 ◀──┘
//! ```

mod job;
mod queue;
mod summary;
mod workers;

use std::sync::Arc;

use bridle_crds::{CodingTask, Reference, References};
use bridle_protocol::state::RunProgress;
use bridle_watch::{Cache, Watched};
use kube::{
    ResourceExt,
    runtime::{controller::Action, reflector::ObjectRef},
};

use self::workers::Workers;
use crate::{
    context::Context,
    controller::{self, Triggers, dependents, fan_out, refs},
    error::Result,
    identity, pods,
    run::{follow, reported, triggers, view},
    status,
};

pub async fn run(context: Arc<Context>) {
    let workers = Arc::new(Workers::start(context.clone()).await);
    let (tasks, waiting) = (&context.tasks, workers.clone());
    let mut triggers = triggers(&context, tasks);
    triggers.extend([
        fan_out(tasks.changes(), move |_| refs(&waiting.next_in_line())),
        served_by(&workers.jobs, tasks),
        served_by(&context.pods, tasks),
        users(&context.usable_secrets, tasks, |all| all.all_secrets().cloned().collect()),
        users(&context.routes, tasks, |all| all.routes),
    ]);
    tokio::join!(
        controller::run("codingtask", tasks, triggers, workers, reconcile),
        status::stall_unreadable(context.clone(), tasks.clone()),
    );
}

async fn reconcile(task: Arc<CodingTask>, workers: Arc<Workers>) -> Result<Action> {
    let context = &workers.context;
    let view = view(context, &*task);
    let tended = match reported(&*task, &view).map(|state| &state.progress) {
        _ if task.metadata.deletion_timestamp.is_some() => workers.dismiss(&task).await.map(|()| None),
        // Without the annotation, a restore could not tell that the task has started.
        Some(RunProgress::Recorded(record)) if record.needs_worker() && identity::annotated(&*task).is_none() => {
            Ok(Some(summary::starting()))
        }
        Some(RunProgress::Recorded(record)) if record.needs_worker() => workers.provide(&task, record).await,
        None if !has_ended(&task) => Ok(None),
        _ => workers.dismiss(&task).await.map(|()| None),
    };
    let delay = tended.as_ref().map_or_else(|error| Some(summary::held_up(error)), Clone::clone);
    let is_starting = delay.as_ref().is_some_and(|delay| delay.reason.starts_with("Worker"));
    let action = follow(context, Arc::unwrap_or_clone(task), &view, delay).await?;
    tended.map(|_| if is_starting { Action::requeue(pods::REFUSAL_POLL) } else { action })
}

pub fn has_ended(task: &CodingTask) -> bool {
    task.status.as_ref().and_then(|status| status.phase).is_some_and(|phase| phase.is_finished())
}

/// Triggers the task of each worker's Job or pod that changes.
fn served_by<K: Watched>(source: &Cache<K>, tasks: &Cache<CodingTask>) -> Triggers<CodingTask> {
    let tasks = tasks.clone();
    fan_out(source.changes(), move |change| match change.object() {
        Some(child) => {
            let task = child.annotations().get(job::TASK).zip(child.namespace());
            task.map(|(name, namespace)| ObjectRef::new(name).within(&namespace)).into_iter().collect()
        }
        None => refs(&tasks.matching(|task| !has_ended(task))),
    })
}

/// Triggers each unfinished task that names an object that changed in `source`.
fn users<S: Watched>(
    source: &Cache<S>,
    tasks: &Cache<CodingTask>,
    of_kind: fn(References) -> Vec<Reference>,
) -> Triggers<CodingTask> {
    dependents(source, tasks, move |task, used| {
        !has_ended(task) && of_kind(task.references()).iter().any(|to| Some(&to.name) == used.meta().name.as_ref())
    })
}
