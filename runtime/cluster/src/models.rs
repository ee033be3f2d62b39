//! `bridle-runtime models`: the local models, for every runtime in the cluster.

use std::path::PathBuf;

use anyhow::Context;
use bridle_crds::names;
use bridle_models::{Models, Weights};
use bridle_process::{Readiness, admin_router, listen_everywhere, serve, serve_with, shutdown_signal, tls::Acceptor};
use kube::Client;
use tokio_util::sync::CancellationToken;

use crate::{gateway::ENDPOINT_LAG, review::TokenReviewer};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of weights.
    #[arg(long)]
    dir: PathBuf,
    /// Never download: the folder must hold the weights already.
    #[arg(long)]
    offline: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let shutdown = shutdown_signal();
    let client = Client::try_default().await.context("can't reach the Kubernetes API")?;
    let defaults = Weights::from_env();
    let models = Models::on_demand(Weights { dir: args.dir, download: defaults.download && !args.offline, ..defaults });
    let reviewer = TokenReviewer::new(client, names::MODELS_AUDIENCE);
    let api = reviewer.guard(bridle_models::router(models), |caller| caller.service_account().is_some());

    // Ready while still loading, so that runtimes can reach it and put its progress or failure in their Agents' status.
    let readiness = Readiness::default();
    readiness.set(true);
    let closing = CancellationToken::new();
    let close = async {
        shutdown.cancelled().await;
        tokio::time::sleep(ENDPOINT_LAG).await;
        closing.cancel();
    };
    tokio::join!(
        close,
        serve_with(listen_everywhere(names::API_PORT).await?, Acceptor::of_pod()?, api, closing.clone()),
        serve(listen_everywhere(names::ADMIN_PORT).await?, admin_router(readiness), closing.clone()),
    );
    Ok(())
}
