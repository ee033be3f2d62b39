//! Keeps the runtimes' accounts listed in the one ClusterRoleBinding that lets them check callers.
//!
//! The chart creates it, so the operator needs no right to create or change any other.

use std::{collections::BTreeSet, sync::Arc};

use bridle_crds::names;
use bridle_watch::Cache;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, Subject};
use kube::{ResourceExt, api::Patch, runtime::controller::Action};
use serde_json::json;

use super::{children::account_subject, plan::needs_ledger, runs_that_matter};
use crate::{
    context::Context,
    controller,
    error::{Error, Result},
    status::{dynamic_api, patch_params},
};

pub const NAME: &str = names::RUNTIME_REVIEW;

pub async fn run(context: Arc<Context>, binding: Cache<ClusterRoleBinding>) {
    let triggers = vec![
        controller::everything(controller::changes_in(&context.agents, |_| ()), &binding),
        controller::everything(controller::changes_in(&context.workflows, |_| ()), &binding),
        controller::everything(runs_that_matter(&context), &binding),
        controller::everything(context.tasks.changes(), &binding),
        controller::everything(controller::changes_in(&context.routes, |_| ()), &binding),
    ];
    controller::run("review-binding", &binding, triggers, context, reconcile).await;
}

async fn reconcile(binding: Arc<ClusterRoleBinding>, context: Arc<Context>) -> Result<Action> {
    let agents = context.agents.all();
    let mut accounts: BTreeSet<_> =
        agents.iter().filter_map(|agent| Some((agent.namespace()?, agent.runtime_name()))).collect();
    let (workflows, runs, tasks) = (context.workflows.all(), context.runs.all(), context.tasks.all());
    let homes = workflows.iter().map(|workflow| &workflow.metadata).chain(runs.iter().map(|run| &run.metadata));
    let homes = homes.chain(tasks.iter().map(|task| &task.metadata));
    let mut shared: BTreeSet<_> = homes.filter_map(|object| object.namespace.as_ref()).collect();
    shared.extend(needs_ledger(&context).then_some(&context.settings.namespace));
    accounts.extend(shared.into_iter().map(|namespace| (namespace.clone(), names::SHARED_RUNTIME.to_owned())));
    let subjects: Vec<Subject> = accounts.iter().map(|(namespace, name)| account_subject(namespace, name)).collect();
    if binding.subjects.as_deref().unwrap_or_default() != subjects {
        dynamic_api::<ClusterRoleBinding>(&context.client, None)
            .patch(NAME, &patch_params(), &Patch::Merge(json!({"subjects": subjects})))
            .await
            .map_err(|error| Error::api("ApplyFailed", format!("update the ClusterRoleBinding {NAME}"), &error))?;
    }
    Ok(Action::await_change())
}
