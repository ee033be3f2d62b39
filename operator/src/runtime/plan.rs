use std::collections::{BTreeMap, BTreeSet};

use bridle_crds::{Agent, CodingTask, condition::READY, hosted::Hosted, names};
use kube::ResourceExt;

use crate::{
    agent::claims::{asked_host, served_host},
    coding_task::has_ended,
    context::Context,
    pods, revisions,
};

/// What one namespace needs.
#[derive(Debug, Default)]
pub struct Plan {
    pub namespace: String,
    /// The names of its runtimes, each with the Secrets that it may read.
    pub runtimes: BTreeMap<String, BTreeSet<String>>,
    /// The runtimes that have an Agent with a chat host.
    pub with_hosts: BTreeSet<String>,
    /// The runtimes that still have a pod on another database than the one that is now set.
    pub moving: BTreeSet<String>,
    pub models: bool,
    /// Whether it has CodingTasks, whose workers need an account.
    pub workers: bool,
}

impl Plan {
    /// Once started, the models pod stays: its weights are slow to fetch again.
    pub fn observe(context: &Context, namespace: &str, has_models: bool) -> Self {
        let mut plan = Self { namespace: namespace.to_owned(), ..Self::default() };
        let agents = context.agents.within(namespace);
        agents.iter().for_each(|agent| plan.host(context, &**agent));
        let with_hosts = agents.iter().filter(|agent| asked_host(agent).or(served_host(agent)).is_some());
        plan.with_hosts = with_hosts.map(|agent| agent.runtime_name()).collect();
        context.workflows.within(namespace).iter().for_each(|workflow| plan.host(context, &**workflow));
        context.tasks.within(namespace).iter().for_each(|task| plan.record(context, task));
        let has_runs =
            || context.runs.store().find(|run| run.metadata.namespace.as_deref() == Some(namespace)).is_some();
        if !plan.runtimes.contains_key(names::SHARED_RUNTIME) && has_runs() {
            plan.runtimes.insert(names::SHARED_RUNTIME.to_owned(), BTreeSet::new());
        }
        if namespace == context.settings.namespace {
            if needs_ledger(context) {
                plan.runtimes.entry(names::SHARED_RUNTIME.to_owned()).or_default();
            }
            plan.models = has_models
                || context.settings.models.always_on
                || context.agents.store().find(|agent| agent.spec.needs_local_models()).is_some()
                || context.tasks.store().find(|task| task.spec.model_ref.is_some()).is_some();
        }
        let database = context.settings.runtime_in(namespace).database.label();
        let is_moving = |name: &&String| {
            let pods = pods::of_runtime(context, namespace, name);
            pods.iter().any(|pod| pod.labels().get(pods::DATABASE_LABEL) != database.as_ref())
        };
        plan.moving = plan.runtimes.keys().filter(is_moving).cloned().collect();
        plan
    }

    /// The runtime reads only the Secrets of `setup`, and only until the task ends.
    fn record(&mut self, context: &Context, task: &CodingTask) {
        let variables = task.spec.sandbox.setup.iter().filter(|_| !has_ended(task)).flat_map(|setup| &setup.env_from);
        let named = variables.map(|variable| variable.secret_key_ref.name.clone());
        let usable = named.filter(|name| context.usable_secrets.get_in(&self.namespace, name).is_some());
        self.runtimes.entry(names::SHARED_RUNTIME.to_owned()).or_default().extend(usable);
        self.workers = true;
    }

    fn host<K: Hosted>(&mut self, context: &Context, object: &K) {
        let specs = [Some(object.spec()), still_serving(context, object).as_ref()].map(|spec| spec.map(K::references));
        let named = specs.into_iter().flatten().flat_map(|references| references.secrets).map(|secret| secret.name);
        let usable = named.filter(|name| context.usable_secrets.get_in(&self.namespace, name).is_some());
        self.runtimes.entry(object.runtime()).or_default().extend(usable);
    }
}

/// The specs of an object that a plan depends on. Only one that was edited can still be serving an earlier spec.
pub fn specs_of<K: Hosted>(object: &K) -> (Option<i64>, Option<String>) {
    let generation = object.meta().generation;
    let serving = object.placement().serving_revision.filter(|_| generation > Some(1) && !object.is(READY));
    (generation, serving.map(str::to_owned))
}

/// All that a plan depends on in an Agent.
pub fn aspect_of(agent: &Agent) -> ((Option<i64>, Option<String>), Option<String>) {
    (specs_of(agent), served_host(agent).map(str::to_owned))
}

/// Whether the install namespace needs a runtime, to store budgets, feedback and the audit log of rollouts.
pub fn needs_ledger(context: &Context) -> bool {
    !context.routes.store().is_empty()
}

/// The earlier spec that answers callers until the current one is Ready.
fn still_serving<K: Hosted>(context: &Context, object: &K) -> Option<K::Spec> {
    if object.is(READY) {
        return None;
    }
    revisions::content(context, &object.namespace()?, object.placement().serving_revision?)
}
