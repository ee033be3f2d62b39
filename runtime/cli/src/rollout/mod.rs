//! `rollout`: following a ModelRoute's rollout, and giving it commands.

mod history;
mod view;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::Result;
use bridle_crds::{
    ModelRoute, condition,
    model_route::{command::Command, status::RolloutPhase},
};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{Global, USUAL_INSTALL_NAMESPACE, agent_client::segment, cluster::Cluster};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// While only the figures change, `--watch` prints no more often than this.
const REPRINT_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Subcommand)]
pub enum Rollout {
    /// Show the step, the samples, the intervals and the reason for each decision. Fails after a rollback
    Status {
        #[command(flatten)]
        route: Route,
        /// Keep showing it until the rollout ends
        #[arg(short, long)]
        watch: bool,
    },
    /// Roll the candidate back now
    Abort(Route),
    /// Start a rollout that was rolled back again, from its first step
    Retry(Route),
    /// Bring back the model that served before the last promotion
    Undo(Route),
    /// Skip the remaining shadow, canary and pause steps. Evaluation and approval steps still wait
    Promote(Route),
    /// List the audit log: each step, decision and command, with who gave it
    History {
        #[command(flatten)]
        route: Route,
        /// Where Bridle is installed
        #[arg(long, value_name = "NAMESPACE", default_value = USUAL_INSTALL_NAMESPACE)]
        install_namespace: String,
    },
}

#[derive(Args)]
pub struct Route {
    /// The ModelRoute's name
    #[arg(value_name = "ROUTE", value_parser = route_name)]
    name: String,
}

/// Takes kubectl's KIND/NAME too.
fn route_name(text: &str) -> Result<String> {
    let name = text.split_once('/').filter(|(kind, _)| kind.to_lowercase().starts_with("modelroute") || *kind == "bmr");
    Ok(segment(name.map_or(text, |(_, name)| name))?.to_owned())
}

impl Rollout {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let cluster = Cluster::connect(&global.cluster).await?;
        let (route, command) = match self {
            Self::Status { route, watch } => return route.show(&cluster, watch, global).await,
            Self::History { route, install_namespace } => {
                return history::show(&cluster, &route.name, &install_namespace, global)
                    .await
                    .map(|()| ExitCode::SUCCESS);
            }
            Self::Abort(route) => (route, Command::Abort),
            Self::Retry(route) => (route, Command::Retry),
            Self::Undo(route) => (route, Command::Undo),
            Self::Promote(route) => (route, Command::Promote),
        };
        print(&cluster.steer(&route.name, command).await?, global)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Route {
    async fn show(&self, cluster: &Cluster, watch: bool, global: &Global) -> Result<ExitCode> {
        let mut shown: Option<(ModelRoute, Instant)> = None;
        loop {
            let route = cluster.route(&self.name).await?;
            let ending = ending(&route);
            let is_news = shown.as_ref().is_none_or(|(last, at)| {
                milestone(last) != milestone(&route)
                    || (last.status != route.status && at.elapsed() >= REPRINT_INTERVAL)
            });
            if is_news || ending.is_some() {
                print(&route, global)?;
                shown = Some((route, Instant::now()));
            }
            if ending.is_some() || !watch {
                return Ok(ending.unwrap_or(ExitCode::SUCCESS));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

fn print(route: &ModelRoute, global: &Global) -> Result<()> {
    let status = route.status.clone().unwrap_or_default();
    let value = json!({
        "route": route.metadata.name, "servingModel": status.serving_model, "rollout": status.rollout,
        "approvals": status.approvals, "conditions": status.conditions,
    });
    global.output.print(&value, || view::status(route.metadata.name.as_deref().unwrap_or_default(), &status))
}

fn milestone(route: &ModelRoute) -> Option<(u64, usize, RolloutPhase)> {
    let rollout = route.status.as_ref()?.rollout.as_ref()?;
    Some((rollout.attempt, rollout.steps.len(), rollout.phase))
}

/// How to exit, once nothing more will happen to the spec as it is now.
fn ending(route: &ModelRoute) -> Option<ExitCode> {
    let status = route.status.as_ref().filter(|status| status.observed_generation == route.metadata.generation)?;
    if condition::is_true(&status.conditions, condition::STALLED) {
        return Some(ExitCode::FAILURE);
    }
    let is_baking = status.rollout.as_ref().is_some_and(|rollout| rollout.phase == RolloutPhase::Baking);
    (condition::is_true(&status.conditions, condition::READY) && !is_baking).then_some(ExitCode::SUCCESS)
}
