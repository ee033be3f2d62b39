//! `bridle-runtime agents`: serves the revisions that the operator has named in the status of each Agent and
//! Workflow, and carries out WorkflowRuns and keeps CodingTasks' records.
//!
//! ```text
//! revisions, ConfigMaps, Secrets ─▶ sources ─┐
//! Agents, Workflows ─────────────────────────┴▶ keeper (one for each) ─┬▶ Host ◀─ access ◀─ callers
//! WorkflowRuns, CodingTasks ──────────────────▶ runs ──────────────────┴▶ board ─▶ operator_api ─▶ the operator
//! ```

mod access;
mod board;
mod guard;
mod keeper;
mod operator_api;
mod runs;
mod sandbox;
mod sources;
mod tasks;
mod tickets;

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Context;
use bridle_crds::{Agent, Workflow, names};
use bridle_process::{
    Peer, Readiness, Token, admin_router, listen_everywhere, serve, serve_with, shutdown_signal,
    tls::{Acceptor, secured},
};
use bridle_server::{Backups, Host, HostOptions, Mode, Routers};
use bridle_store::{Retention, Standing, Store};
use bridle_watch::Cache;
use kube::{Api, Client, runtime::watcher::Config};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::{
    access::Rbac,
    board::Board,
    keeper::Keepers,
    runs::{NewObjects, RunKeeper, WorkflowRuns},
    sources::Sources,
    tasks::CodingTasks,
};
use crate::{ledger, review::TokenReviewer};

/// How long one slow Agent can keep the others from getting traffic after a restart.
const START_PATIENCE: Duration = Duration::from_secs(15);
/// How long turns at work get to finish. It is shorter than the pod's grace period.
const DRAIN_TIME: Duration = Duration::from_secs(20);

/// How long the Service may go on sending callers to a replica that is leaving.
const ROUTING_LAG: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// This runtime's name. It serves the Agents whose `status.runtime` it is and, if it is the shared one, Workflows.
    #[arg(long)]
    name: String,
    #[arg(long)]
    namespace: String,
    /// Where the operator, the gateway and the models are.
    #[arg(long)]
    install_namespace: String,
    /// The folder of a SQLite database.
    #[arg(long, required_unless_present = "database_url")]
    data: Option<PathBuf>,
    /// The PostgreSQL database that this runtime's replicas share. It is used if there is no folder.
    #[arg(long, env = "BRIDLE_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The folder that holds the tokens `gateway` and `models`.
    #[arg(long)]
    tokens: PathBuf,
    /// How long data is kept, as in `traces=30d,runs=90d`.
    #[arg(long)]
    retention: Option<Retention>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (shutdown, readiness) = (shutdown_signal(), Readiness::default());
    let admin = listen_everywhere(names::ADMIN_PORT).await?;
    tokio::spawn(serve(admin, admin_router(readiness.clone()), CancellationToken::new()));

    let client = Client::try_default().await.context("can't reach the Kubernetes API")?;
    let store = match (&args.data, &args.database_url) {
        (Some(folder), _) => Store::open(folder).await,
        (None, url) => Store::connect(url.as_deref().unwrap_or_default(), &args.namespace, &args.name).await,
    };
    let store = store.context("can't open the database")?;
    store.export_metrics();
    tokio::spawn(store.clone().keep_retention(args.retention.unwrap_or_default()));
    let restored = CancellationToken::new();
    let served = tokio::select! {
        served = Box::pin(host_all(args, client, store.clone(), shutdown, restored.clone(), readiness)) => served,
        // Nothing is drained, as all that is at work belongs to the former data.
        () = restored.cancelled() => Ok(()),
        expelled = store.expelled() => return Err(expelled.into()),
    };
    // The process ends either way, and the others need not wait for this one's leases to expire.
    store.leave().await;
    served
}

async fn host_all(
    args: Args,
    client: Client,
    store: Store,
    shutdown: CancellationToken,
    restored: CancellationToken,
    readiness: Readiness,
) -> anyhow::Result<()> {
    let peer = |service, token| Peer {
        url: secured(names::service_url(service, &args.install_namespace)),
        token: Token::File(args.tokens.join(token)),
    };
    let sandboxes = sandbox::Jobs::new();
    let is_shared = args.name == names::SHARED_RUNTIME;
    let objects = Arc::new(NewObjects { client: client.clone(), namespace: args.namespace.clone() });
    let host = Host::start(HostOptions {
        task_objects: is_shared.then(|| objects.clone() as _),
        sandboxes: Some(sandboxes.clone()),
        namespace: args.namespace.clone(),
        store: store.clone(),
        gateway: peer(names::GATEWAY, "gateway"),
        models: peer(names::MODELS, "models"),
        mode: Mode::Cluster,
    })
    .await?;

    let board = Board::start(host.clone());
    sandboxes.post_on(board.clone());
    let sources = Arc::new(Sources::watch(&client, &args.namespace));
    let agents = Cache::<Agent>::start(Api::namespaced(client.clone(), &args.namespace), Config::default());
    let workflows = is_shared
        .then(|| Cache::<Workflow>::start(Api::namespaced(client.clone(), &args.namespace), Config::default()));
    let start = async {
        let runs = match &workflows {
            Some(workflows) => Some(run_keepers(&client, &args.namespace, workflows, &host, &board).await),
            None => None,
        };
        tokio::join!(sources.synced(), agents.synced());
        // Tasks of their own, so that they go on when patience runs out.
        let name = || args.name.clone();
        let mut first_tries =
            vec![tokio::spawn(Keepers::start(agents, name(), sources.clone(), host.clone(), board.clone()))];
        first_tries.extend(
            workflows
                .map(|all| tokio::spawn(Keepers::start(all, name(), sources.clone(), host.clone(), board.clone()))),
        );
        let _ = timeout(START_PATIENCE, futures::future::join_all(first_tries)).await;
        runs.map(|(runs, tasks)| [tokio::spawn(runs.keep()), tokio::spawn(tasks.keep())]);
    };
    if shutdown.run_until_cancelled(start).await.is_none() {
        return Ok(());
    }

    let reviewer = TokenReviewer::new(client.clone(), names::runtime_audience(&args.namespace));
    let only = |accounts: &[&str]| {
        let users: Vec<_> =
            accounts.iter().map(|name| names::service_account_user(&args.install_namespace, name)).collect();
        move |caller: &crate::review::Identity| users.contains(&caller.username)
    };
    let access = Arc::new(Rbac::new(client.clone(), &args.namespace, reviewer.clone().accepting_api_tokens()));
    let for_operator =
        operator_api::router(host.clone(), board, sources.clone(), shutdown.clone()).merge(sandboxes.router());
    let mut api = bridle_server::agent_routes(host.clone(), access.clone())
        .merge(bridle_server::evaluation_routes(host.clone(), access.clone(), sources.clone()))
        .internal(reviewer.clone().guard(for_operator, only(&[names::OPERATOR])));
    if is_shared {
        api = api.merge(bridle_server::workflow_routes(host.clone(), access.clone(), Some(objects)));
        api = api.merge(bridle_server::task_routes(host.clone(), access.clone()));
        api = api.internal(tasks::worker_router(client.clone(), host.clone(), sources));
        let lost_workers = tasks::lost_workers_router(host.tasks().clone());
        api = api.internal(reviewer.clone().guard(lost_workers, only(&[names::OPERATOR])));
    }
    let has_ledger = is_shared && args.namespace == args.install_namespace;
    let backups = Backups { runtime: args.name.clone(), has_ledger, restart: restored };
    api = api.merge(bridle_server::backup_routes(host.clone(), access.clone(), backups));
    if has_ledger {
        api = api.merge(bridle_server::model_route_routes(host.clone(), access));
        api = api.internal(reviewer.guard(ledger::router(store.clone()), only(&[names::OPERATOR, names::GATEWAY])));
    }

    let Routers { api, chat } = host.routers(api);
    let (listener, for_hosts) = (listen_everywhere(names::API_PORT).await?, listen_everywhere(names::CHAT_PORT).await?);
    tokio::spawn(host.clone().keep_evaluating());
    store.take_work(true);
    tokio::spawn(ready_while_in_touch(store.standing(), readiness));
    tracing::info!("serving");
    let drain = async {
        shutdown.cancelled().await;
        timeout(DRAIN_TIME, host.drain()).await
    };
    let closing = CancellationToken::new();
    let close = async {
        shutdown.cancelled().await;
        if store.is_shared() {
            tokio::time::sleep(ROUTING_LAG).await;
        }
        closing.cancel();
    };
    let answer = serve_with(listener, Acceptor::of_pod()?, api, closing.clone());
    let _ = tokio::join!(answer, serve(for_hosts, chat, closing.clone()), close, drain);
    // Turns that began while the port was still open.
    let _ = timeout(ROUTING_LAG, host.drain()).await;
    Ok(())
}

/// A replica that can't reach its database gets no traffic.
async fn ready_while_in_touch(mut standing: tokio::sync::watch::Receiver<Standing>, readiness: Readiness) {
    loop {
        readiness.set(*standing.borrow_and_update() == Standing::InTouch);
        if standing.changed().await.is_err() {
            return;
        }
    }
}

async fn run_keepers(
    client: &Client,
    namespace: &str,
    workflows: &Cache<Workflow>,
    host: &Host,
    board: &Board,
) -> (RunKeeper<WorkflowRuns>, RunKeeper<CodingTasks>) {
    let runs = WorkflowRuns {
        client: client.clone(),
        namespace: namespace.to_owned(),
        host: host.clone(),
        board: board.clone(),
        workflows: workflows.clone(),
    };
    let tasks = CodingTasks { client: client.clone(), tasks: host.tasks().clone() };
    let (runs, tasks, ()) = tokio::join!(
        RunKeeper::new(runs, client, namespace, host, board),
        RunKeeper::new(tasks, client, namespace, host, board),
        workflows.synced(),
    );
    (runs, tasks)
}
