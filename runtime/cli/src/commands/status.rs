use std::collections::BTreeMap;

use anyhow::Result;
use bridle_crds::{Agent, CodingTask, ModelRoute, Workflow, WorkflowRun};
use clap::Args;
use serde::Serialize;

use crate::{
    Global,
    cluster::Cluster,
    inventory::{self, Entry, State, is_forbidden},
    output::{counted, note, one_line, table},
    program,
};

/// Of each kind. Those that have ended are only counted.
const MAX_OPEN_RUNS: usize = 20;
const MAX_MESSAGE_CHARS: usize = 160;

#[derive(Args)]
pub struct Status {
    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Overview {
    /// Whether every Agent and Workflow is known to be Ready, and every route that could be listed.
    ready: bool,
    objects: Vec<Entry>,
    /// By kind, and then by phase.
    runs: BTreeMap<String, BTreeMap<String, usize>>,
    pending_approvals: u64,
    /// The kinds that this login may not list.
    forbidden: Vec<&'static str>,
}

impl Status {
    pub async fn run(self, global: &Global) -> Result<()> {
        let cluster = Cluster::connect(&global.cluster).await?;
        let (client, namespace) = (&cluster.client, (!self.all_namespaces).then_some(cluster.namespace.as_str()));
        let (agents, workflows, runs, tasks, routes) = tokio::join!(
            inventory::list::<Agent>(client, namespace),
            inventory::list::<Workflow>(client, namespace),
            inventory::list::<WorkflowRun>(client, namespace),
            inventory::list::<CodingTask>(client, namespace),
            inventory::list::<ModelRoute>(client, None),
        );
        let kinds = ["ModelRoutes", "Agents", "Workflows", "WorkflowRuns", "CodingTasks"];
        let mut overview = Overview { ready: true, ..Overview::default() };
        for (kind, listed) in kinds.into_iter().zip([routes, agents, workflows, runs, tasks]) {
            match listed {
                Ok(entries) if matches!(kind, "WorkflowRuns" | "CodingTasks") => overview.add_runs(entries),
                Ok(entries) => overview.add(entries),
                Err(error) if is_forbidden(&error) && overview.forbidden.len() + 1 < kinds.len() => {
                    overview.leave_out(kind);
                }
                Err(error) => return Err(cluster.explain(&format!("list {kind}"), error)),
            }
        }
        global.output.print(&overview, || overview.text(self.all_namespaces))?;
        overview.hint(namespace);
        Ok(())
    }
}

impl Overview {
    fn add(&mut self, entries: Vec<Entry>) {
        self.ready &= entries.iter().all(|entry| entry.state == State::Ready);
        self.pending_approvals += entries.iter().map(|entry| entry.pending_approvals).sum::<u64>();
        self.objects.extend(entries);
    }

    /// ModelRoutes are the cluster's, and most who use a namespace may not list them.
    fn leave_out(&mut self, kind: &'static str) {
        self.ready &= !matches!(kind, "Agents" | "Workflows");
        self.forbidden.push(kind);
    }

    fn add_runs(&mut self, mut entries: Vec<Entry>) {
        for entry in &entries {
            let phase = entry.phase.clone().unwrap_or_else(|| "Queued".to_owned());
            *self.runs.entry(entry.kind.clone()).or_default().entry(phase).or_default() += 1;
            self.pending_approvals += entry.pending_approvals;
        }
        entries.retain(|entry| !matches!(entry.phase.as_deref(), Some("Succeeded" | "Failed" | "Cancelled")));
        entries.sort_by_key(|entry| (entry.pending_approvals == 0, entry.created));
        self.objects.extend(entries.into_iter().take(MAX_OPEN_RUNS));
    }

    fn text(&self, with_namespaces: bool) -> String {
        let row = |entry: &Entry| {
            let home = entry.namespace.as_ref().filter(|_| with_namespaces).map(|namespace| format!("{namespace}/"));
            let state = entry.phase.clone().unwrap_or_else(|| format!("{:?}", entry.state));
            let name = format!("{}{}", home.unwrap_or_default(), entry.name);
            [entry.kind.clone(), name, state, entry.reason.clone(), one_line(&entry.message, MAX_MESSAGE_CHARS)]
        };
        let mut text = String::new();
        if !self.objects.is_empty() {
            text = table(["KIND", "NAME", "STATE", "REASON", "MESSAGE"], self.objects.iter().map(row)) + "\n";
        }
        for (kind, phases) in &self.runs {
            let counts: Vec<_> = phases.iter().map(|(phase, count)| format!("{count} {phase}")).collect();
            text += &format!("{kind}s: {}\n", counts.join(", "));
        }
        text
    }

    fn hint(&self, namespace: Option<&str>) {
        let (program, scope) = (program(), namespace.map_or("-A".to_owned(), |namespace| format!("-n {namespace}")));
        if !self.forbidden.is_empty() {
            note(format_args!("warning: you may not list {}, so they are left out", self.forbidden.join(", ")));
        } else if self.runs.is_empty() && self.objects.iter().all(|entry| entry.namespace.is_none()) {
            let place = namespace.map_or("any namespace".to_owned(), |namespace| format!("namespace {namespace}"));
            note(format_args!("There is no Agent or Workflow in {place}. To start one: {program} init"));
        }
        if self.pending_approvals > 0 {
            let requests = counted(self.pending_approvals as usize, "request");
            note(format_args!("{requests} for approval waiting: {program} approvals {scope}"));
        }
        if !self.ready {
            note(format_args!("Not everything is known to be Ready. To check the cluster itself: {program} doctor"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_whose_agents_cannot_be_listed_is_not_ready() {
        let mut overview = Overview { ready: true, ..Overview::default() };
        overview.leave_out("ModelRoutes");
        assert!(overview.ready);
        overview.leave_out("Agents");
        assert_eq!((overview.ready, overview.forbidden), (false, vec!["ModelRoutes", "Agents"]));
    }
}
