//! The ModelRoute controller: turns a spec into revisions, and walks a changed primary through its rollout.
//!
//! ```text
//! observe   lineage (the specs that status names), admit (the live spec), gateways (their reports, summed in
//!           `memory`), commands, approval, suites (asked of the runtimes)
//! decide    bridle_rollout, then `decide` for the status and `health` for its conditions; `pins` for the
//!           revisions that calibrated Agents stay on
//! apply     revisions, status, Events; `ledger` then takes the audit log from status, and `series` the figures
//! ```
//!
//! The status is the whole state of a rollout, so each decision is one write. `record` checks that nobody else
//! has edited it.

mod admit;
mod approval;
mod commands;
mod decide;
mod gateways;
mod health;
mod ledger;
mod lineage;
mod memory;
mod pins;
mod record;
mod series;
mod shelf;
mod suites;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use bridle_crds::{
    Condition, ModelRoute,
    condition::{self, Health},
    model_route::{
        ModelRouteStatus,
        status::{OBJECTIVES_MET, RolloutPhase, RolloutStatus},
    },
    revision,
};
use futures::channel::mpsc;
use jiff::Timestamp;
use kube::{
    Resource, ResourceExt,
    runtime::{controller::Action, reflector::ObjectRef},
};

use self::{
    decide::{Decision, Observed, decide},
    gateways::Gateways,
    ledger::Ledger,
    lineage::Lineage,
    memory::Memories,
    record::Record,
    suites::Examiner,
};
use crate::{
    approvals::Policy,
    context::Context,
    controller::{self, dependents, everything, fan_out},
    error::Result,
    identity, pods, revisions, status,
};

/// For what only the clock or an unwatched Secret can change.
const TICK: Duration = Duration::from_secs(1);

struct Controller {
    context: Arc<Context>,
    gateways: Gateways,
    ledger: Ledger,
    memories: Memories,
    examiner: Examiner,
}

pub async fn run(context: Arc<Context>) {
    let (routes, (wake, woken)) = (&context.routes, mpsc::unbounded::<String>());
    let triggers = vec![
        fan_out(woken, |name| vec![ObjectRef::new(&name)]),
        everything(context.approval_policy.changes(), routes),
        dependents(&context.pods, routes, |_, pod| pods::component(pod) == Some(gateways::COMPONENT)),
        dependents(&context.agents, routes, pins::is_pinned),
        dependents(&context.revisions, routes, |route, changed| {
            identity::annotated(route) == revision::subject_id(changed)
        }),
    ];
    let controller = Arc::new(Controller {
        context: context.clone(),
        gateways: Gateways::default(),
        ledger: Ledger::default(),
        memories: Memories::default(),
        examiner: Examiner::new(context.clone(), wake.clone()),
    });
    tokio::join!(
        controller::run("model_route", routes, triggers, controller.clone(), reconcile),
        controller.gateways.follow(&context, &wake),
        controller.ledger.follow(&context, &wake),
        controller.memories.forget_deleted(routes),
        controller.examiner.forget_deleted(),
        revisions::collect_garbage(context.clone(), routes.clone()),
        status::stall_unreadable(context.clone(), routes.clone()),
    );
}

async fn reconcile(route: Arc<ModelRoute>, controller: Arc<Controller>) -> Result<Action> {
    if route.metadata.deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let context = &controller.context;
    let mut route = Arc::unwrap_or_clone(route);
    let memory = controller.memories.of(&route);
    let mut memory = memory.lock().await;
    let known_id = lineage::known_id(context, &route);
    let id = identity::stamp(&context.client, &mut route, known_id.as_deref()).await?;
    let policy = context.approval_policy.current();
    memory.record.verify(context, &mut route, &policy);
    if let Err(fault) = identity::check(&route, &id, &context.routes) {
        return halt(context, &mut memory.record, &route, &Health::stalled("InvalidId", fault.to_string())).await;
    }
    let lineage = match Lineage::read(context, &route, &id, &memory.specs).await? {
        Ok(lineage) => lineage,
        Err(trouble) => return halt(context, &mut memory.record, &route, &trouble).await,
    };
    let objection = admit::objection(context, &route.spec, lineage.as_ref()).await?;
    let lineage = match (lineage, &objection) {
        (Some(lineage), _) => lineage,
        (None, None) => Lineage::first(&route.spec),
        (None, Some(objection)) => return halt(context, &mut memory.record, &route, objection).await,
    };

    let now = Timestamp::now();
    let fleet = controller.gateways.fleet(context, &route.name_any());
    let samples = memory.gather(context, &route, &fleet);
    let observed = Observed {
        commands: commands::unhandled(context, &route).await?,
        request: approval::settle(context, &route, &lineage.latest, route_rollout(&route), &policy, now).await?,
        suites: controller.examiner.results(&route, &lineage.latest, &fleet),
        usage: controller.ledger.usage(&route.name_any()),
        logged: controller.ledger.logged(&route.name_any()),
        subject: lineage::subject(context, &route, &id),
        lineage,
        objection,
        fleet,
        samples,
    };
    let mut decision = decide(&route, &observed, now);
    let asked = approval::show(context, &route, &observed, &mut decision, &policy, now).await?;
    pins::update(context, &route, &mut decision);
    decide::fit(&mut decision.status);

    memory.specs = decision.revisions.iter().map(|(revision, spec)| (revision.name_any(), spec.clone())).collect();
    apply(&controller, &mut memory.record, &route, &id, &decision).await?;
    if let Some((request, id)) = asked.as_ref().and_then(|request| Some((request, request.id.as_ref()?))) {
        crate::approvals::announce(context, &route, request, id);
    }
    let is_live = is_live(&decision.status);
    memory.record.save(context, &route).await?;
    memory.checkpoint(context, &route, is_live).await?;
    let awaits_guard = route.spec.rollout.is_some() && matches!(policy, Policy::Settling(_));
    Ok(if is_live || awaits_guard { Action::requeue(TICK) } else { retry(observed.objection.as_ref()) })
}

async fn apply(
    controller: &Controller,
    record: &mut Record,
    route: &ModelRoute,
    id: &str,
    decision: &Decision,
) -> Result<()> {
    let (context, Decision { status, revisions, events, .. }) = (&controller.context, decision);
    for (revision, _) in revisions {
        revisions::ensure(context, revision).await?;
    }
    record.write(context, route, status).await?;
    for event in events {
        let event = status::event(event.is_warning, event.action, &event.message);
        status::publish(context, route.object_ref(&()), event);
    }
    let old = route.status.clone().unwrap_or_default();
    if let (None, Some(missed)) = (missed_objective(&old), missed_objective(status)) {
        status::publish(context, route.object_ref(&()), status::event(true, &missed.reason, &missed.message));
    }
    if (&old.serving_revision, &old.traffic) != (&status.serving_revision, &status.traffic) {
        controller.gateways.hurry();
    }
    lineage::mark_stable(context, status).await?;
    // Only a write proves that `route` is current, and so that nothing newer is pruned.
    if lineage::names(&old) != lineage::names(status) {
        revisions::prune(context, &context.settings.namespace, id, &lineage::names(status)).await?;
    }
    Ok(())
}

/// Says why nothing can be decided, and leaves what is being served as it is.
async fn halt(context: &Context, record: &mut Record, route: &ModelRoute, trouble: &Health) -> Result<Action> {
    let status = decide::halted(route, trouble, Timestamp::now());
    record.write(context, route, &status).await?;
    Ok(retry(Some(trouble)))
}

fn retry(objection: Option<&Health>) -> Action {
    match objection {
        Some(objection) if objection.reason == admit::SECRET_NOT_FOUND => Action::requeue(TICK),
        _ => Action::await_change(),
    }
}

fn route_rollout(route: &ModelRoute) -> Option<&RolloutStatus> {
    route.status.as_ref()?.rollout.as_ref()
}

fn missed_objective(status: &ModelRouteStatus) -> Option<&Condition> {
    condition::find(&status.conditions, OBJECTIVES_MET).filter(|met| met.status == "False")
}

/// Whether a decision is still to come.
fn is_live(status: &ModelRouteStatus) -> bool {
    status.rollout.as_ref().is_some_and(|rollout| rollout.phase.is_walking() || rollout.phase == RolloutPhase::Baking)
}
