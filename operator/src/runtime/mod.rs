//! The runtime controller: keeps each namespace's runtimes, and the models pod, as that namespace's objects need them.

mod apply;
pub mod children;
mod plan;
mod review_binding;

use std::{sync::Arc, time::SystemTime};

use bridle_crds::{WorkflowRun, condition::Health, names};
use bridle_watch::{Cache, Change, Watched};
use futures::{Stream, StreamExt};
use k8s_openapi::api::{core::v1::Namespace, rbac::v1::ClusterRoleBinding};
use kube::{
    Api, Resource, ResourceExt,
    runtime::{controller::Action, reflector::ObjectRef, watcher},
};

use self::{apply::Applier, plan::Plan};
use crate::{
    context::Context,
    controller::{self, Triggers, fan_out, refs},
    error::{Error, Result},
    links::RuntimeKey,
    pods, tls,
};

struct Runtimes {
    context: Arc<Context>,
    applier: Applier,
    /// The chart's binding for runtimes. It owns every child but the volumes, so an uninstall removes them.
    binding: Cache<ClusterRoleBinding>,
}

pub async fn run(context: Arc<Context>) {
    let client = &context.client;
    let namespaces = Cache::<Namespace>::start(Api::all(client.clone()), watcher::Config::default());
    let binding = Cache::start_one(Api::all(client.clone()), review_binding::NAME);
    let applier = Applier::start(&context).await;
    binding.synced().await;

    let install = context.settings.namespace.clone();
    let mut triggers = applier.triggers(&namespaces);
    let deleted = namespaces.changes();
    triggers.extend([
        homes_of(controller::changes_in(&context.agents, plan::aspect_of), &namespaces),
        homes_of(controller::changes_in(&context.workflows, plan::specs_of), &namespaces),
        homes(&context.tasks, &namespaces),
        homes_of(runs_that_matter(&context), &namespaces),
        homes(&context.pods, &namespaces),
        homes(&context.usable_secrets, &namespaces),
        controller::everything(binding.changes(), &namespaces),
        fan_out(controller::changes_in(&context.routes, |_| ()), move |_| vec![ObjectRef::new(&install)]),
        first_need_of_models(&context, &context.agents, |agent| agent.spec.needs_local_models()),
        first_need_of_models(&context, &context.tasks, |task| task.spec.model_ref.is_some()),
    ]);
    let runtimes = Arc::new(Runtimes { context: context.clone(), applier, binding: binding.clone() });
    let forget_deleted = deleted.for_each(async |change| {
        if let Change::Deleted(namespace) = change {
            runtimes.forget(&namespace.name_any());
        }
    });
    tokio::join!(
        controller::run("runtime", &namespaces, triggers, runtimes.clone(), reconcile),
        review_binding::run(context, binding),
        forget_deleted,
    );
}

/// Triggers the namespace of each object that changes.
fn homes<K: Watched>(objects: &Cache<K>, namespaces: &Cache<Namespace>) -> Triggers<Namespace> {
    homes_of(objects.changes(), namespaces)
}

fn homes_of<K: Watched>(
    changes: impl Stream<Item = Change<K>> + Send + 'static,
    namespaces: &Cache<Namespace>,
) -> Triggers<Namespace> {
    let namespaces = namespaces.clone();
    fan_out(changes, move |change| match change.object() {
        Some(object) => object.namespace().iter().map(|namespace| ObjectRef::new(namespace)).collect(),
        None => refs(&namespaces.all()),
    })
}

/// Runs change often, and matter here only when they are the first or the last thing in a namespace.
fn runs_that_matter(context: &Arc<Context>) -> impl Stream<Item = Change<WorkflowRun>> + use<> {
    let context = context.clone();
    let pod = names::runtime_pod(names::SHARED_RUNTIME);
    context.runs.changes().filter(move |change| {
        let is_hosted = |run: &WorkflowRun| {
            context.pods.get_in(&run.namespace().unwrap_or_default(), &pod).is_some_and(|pod| pods::is_ready(&pod))
        };
        std::future::ready(!matches!(change, Change::Applied(run) if is_hosted(run)))
    })
}

fn first_need_of_models<K: Watched>(
    context: &Arc<Context>,
    objects: &Cache<K>,
    needs: fn(&K) -> bool,
) -> Triggers<Namespace> {
    let context = context.clone();
    fan_out(objects.changes(), move |change| {
        let is_needed = change.object().is_none_or(|object| needs(object));
        let is_first = is_needed && pods::installed(&context, "models").is_empty();
        is_first.then(|| ObjectRef::new(&context.settings.namespace)).into_iter().collect()
    })
}

async fn reconcile(namespace: Arc<Namespace>, runtimes: Arc<Runtimes>) -> Result<Action> {
    let (context, name) = (&runtimes.context, namespace.name_any());
    if namespace.metadata.deletion_timestamp.is_some() {
        runtimes.forget(&name);
        return Ok(Action::await_change());
    }
    let plan = Plan::observe(context, &name, runtimes.applier.has_models(&name));
    let applied = runtimes.apply(&plan).await;

    context.links.retain(&name, |runtime| plan.runtimes.contains_key(runtime));
    let mut action =
        if context.certificates.is_some() { Action::requeue(tls::CHECK_EVERY) } else { Action::await_change() };
    for runtime in plan.runtimes.keys() {
        let key = RuntimeKey { namespace: name.clone(), name: runtime.clone() };
        let own = pods::of_runtime(context, &name, runtime);
        let trouble = match (&applied, pods::trouble("Runtime", &own)) {
            (_, None) => {
                context.links.follow(&key, &own.iter().filter_map(|pod| pods::to_follow(pod)).collect::<Vec<_>>());
                continue;
            }
            (Err(error), Some(_)) => Health::reconciling(error.category, error.to_string()),
            (Ok(()), Some(starting)) if own.is_empty() => {
                action = Action::requeue(pods::REFUSAL_POLL);
                runtimes.refusal(&key).await.unwrap_or(starting)
            }
            (Ok(()), Some(trouble)) => trouble,
        };
        context.links.mark_down(&key, trouble);
    }
    applied.map(|()| action)
}

impl Runtimes {
    async fn apply(&self, plan: &Plan) -> Result<()> {
        let owner = self.binding.get(review_binding::NAME).and_then(|binding| binding.owner_ref(&()));
        let children = match owner {
            Some(owner) => {
                let mut children = self.certificates(plan)?;
                children.extend(children::all(plan, &self.context.settings, &owner));
                // A sandbox that outlives the last runtime must not outlive its policy.
                let is_sandbox = |pod: &Arc<k8s_openapi::api::core::v1::Pod>| pods::component(pod) == Some("sandbox");
                if !plan.runtimes.is_empty() || self.context.pods.within(&plan.namespace).iter().any(is_sandbox) {
                    children.extend(crate::sandbox::policies(&plan.namespace, &self.context.settings.sandbox, &owner));
                }
                children
            }
            None if plan.runtimes.is_empty() => return Ok(()),
            None => {
                let cause = format!("the chart's ClusterRoleBinding {} is missing", review_binding::NAME);
                return Err(Error::new("ApplyFailed", "start a runtime", cause));
            }
        };
        self.applier.apply_and_prune(&plan.namespace, children).await
    }

    fn certificates(&self, plan: &Plan) -> Result<Vec<serde_json::Value>> {
        let Some(certificates) = &self.context.certificates else { return Ok(Vec::new()) };
        let mut services: Vec<_> = plan.runtimes.keys().map(String::as_str).collect();
        services.extend(plan.models.then_some(names::MODELS));
        services.extend((plan.namespace == self.context.settings.namespace).then_some(names::GATEWAY));
        certificates.children(&plan.namespace, &services, SystemTime::now())
    }

    async fn refusal(&self, runtime: &RuntimeKey) -> Option<Health> {
        let uid = self.applier.stateful_set_uid(&runtime.namespace, &runtime.name)?;
        pods::refusal(&self.context.client, "Runtime", &runtime.namespace, &uid).await
    }

    fn forget(&self, namespace: &str) {
        self.context.links.retain(namespace, |_| false);
        self.applier.forget(namespace);
    }
}
