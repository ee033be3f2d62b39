//! `bridle-runtime gateway`: serves the revisions that the operator has named in each ModelRoute's status.

mod callers;
mod relay;
mod sources;

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Context;
use bridle_crds::names;
use bridle_gateway::{Gateway, Options};
use bridle_ledger::{Journal, Ledger, RemoteJournal};
use bridle_otlp::Exporter;
use bridle_process::{
    Peer, Readiness, Token, admin_router, listen_everywhere, serve, serve_with, shutdown_signal, tls::Acceptor,
};
use kube::Client;

use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use self::{callers::ServiceAccounts, relay::Senders, sources::Sources};
use crate::review::TokenReviewer;

/// How long Services may go on sending new connections to a pod that is being deleted.
pub(crate) const ENDPOINT_LAG: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Args {
    /// The install namespace, which holds provider keys, API keys and revisions.
    #[arg(long)]
    namespace: String,

    /// The operator's ServiceAccount in that namespace. Only it may read a replica's state.
    #[arg(long, default_value = names::OPERATOR)]
    operator_account: String,

    /// The runtime that stores usage and feedback.
    #[arg(long)]
    ledger_url: String,

    /// A token for that runtime's audience.
    #[arg(long)]
    ledger_token_file: PathBuf,

    /// Shares limits, budgets, breakers and the cache between replicas.
    #[arg(long, env = "BRIDLE_REDIS_URL", hide_env_values = true)]
    redis_url: Option<String>,

    /// Passes on the spans of Bridle's other pods, so that they need no key for the backend.
    #[arg(long)]
    relay_traces: bool,
}

pub async fn run(args: Args, traces: Option<&Exporter>) -> anyhow::Result<()> {
    let (signal, readiness) = (shutdown_signal(), Readiness::default());
    let admin =
        serve(listen_everywhere(names::ADMIN_PORT).await?, admin_router(readiness.clone()), CancellationToken::new());
    let _admin = AbortOnDropHandle::new(tokio::spawn(admin));

    let client = Client::try_default().await.context("can't reach the Kubernetes API")?;
    let (ledger, tls) = (open_ledger(&args)?, Acceptor::of_pod()?);
    let mut sources = Sources::watch(&client, &args.namespace);
    let start = async { tokio::join!(callers::signing_key(&client), sources.synced()).0 };
    let Some(signing_key) = signal.run_until_cancelled(start).await else { return Ok(()) };

    if let Some(traces) = traces.filter(|_| args.relay_traces) {
        let reviewer = TokenReviewer::new(client.clone(), names::TRACES_AUDIENCE);
        let senders = Arc::new(Senders::watch(&client, &args.namespace, &args.operator_account));
        let (listener, tls, relay) = (listen_everywhere(names::TRACES_PORT).await?, tls.clone(), traces.relay());
        tokio::spawn(async move {
            senders.synced().await;
            let relay = reviewer.guard(relay, move |caller| senders.include(caller));
            serve_with(listener, tls, relay, CancellationToken::new()).await;
        });
    }
    let authenticator = Arc::new(ServiceAccounts::new(client, &args.namespace, &args.operator_account));
    let gateway = Gateway::new(Options { authenticator, ledger: ledger.clone(), signing_key });
    sources.load_into(&gateway);
    let _following = AbortOnDropHandle::new(tokio::spawn(sources.follow(gateway.clone())));

    let listener = listen_everywhere(names::API_PORT).await?;
    let (closing, drained) = (CancellationToken::new(), CancellationToken::new());
    readiness.set(true);
    tracing::info!("serving");
    let close = async {
        signal.cancelled().await;
        readiness.set(false);
        tokio::time::sleep(ENDPOINT_LAG).await;
        closing.cancel();
    };
    let answer = async {
        gateway.serve_with(listener, tls, None, closing.clone()).await;
        drained.cancel();
    };
    tokio::join!(close, answer, ledger.run(drained.cancelled()));
    Ok(())
}

fn open_ledger(args: &Args) -> anyhow::Result<Ledger> {
    let url = args.ledger_url.trim_end_matches('/').to_owned();
    let journal = RemoteJournal::new(Peer { url, token: Token::File(args.ledger_token_file.clone()) })?;
    let journal: Arc<dyn Journal> = Arc::new(journal);
    let redis_url = args.redis_url.as_deref().map(str::trim).filter(|url| !url.is_empty()).map(str::to_owned);
    let options = bridle_ledger::Options { redis_url, journal: Some(journal), ..Default::default() };
    Ledger::new(options).context("BRIDLE_REDIS_URL can't be used")
}
