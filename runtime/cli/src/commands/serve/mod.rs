mod cluster_front;

use std::sync::Arc;

use anyhow::{Result, ensure};
use bridle_crds::Decision;
use bridle_protocol::audit::ApprovalDetail;
use bridle_ui::{Backend, Console, Options};
use clap::Args;
use jiff::Timestamp;
use serde_json::json;
use tokio::net::TcpListener;

use super::listen::{self, TOKEN_VARIABLE, Token};
use crate::{Global, USUAL_INSTALL_NAMESPACE, cluster::Cluster, output::note, source::Source, terminal};

#[derive(Args)]
#[command(after_help = "Callers present BRIDLE_TOKEN as a bearer token. Without it, one is made and printed.")]
pub struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Keep the data in PostgreSQL, as one of any number of replicas that serve these files
    #[arg(long, value_name = "URL", env = "BRIDLE_DATABASE_URL", hide_env_values = true)]
    #[arg(requires = "paths", conflicts_with = "data")]
    database_url: Option<String>,
    /// Delete old traces, artifacts, threads, runs or spend, as in traces=30d,runs=90d [default: keep all]
    #[arg(long, value_name = "KIND=DAYS,...", requires = "paths")]
    retention: Option<bridle_store::Retention>,
    #[command(flatten)]
    source: Source,
}

impl Serve {
    pub async fn run(self, global: &Global) -> Result<()> {
        let token = Token::from_env()?;
        let announce = |listener: &TcpListener| {
            let url = format!("http://{}", listener.local_addr()?);
            let link = token.console_link(&url);
            global.output.print(&json!({"url": url, "token": token.made(), "console": link}), || match token.made() {
                Some(token) => format!("Listening on {url}\n{TOKEN_VARIABLE}={token}\nConsole: {link}"),
                None => format!("Listening on {url}\nConsole: {link}"),
            })
        };

        let addresses = listen::resolve(&self.listen).await?;
        let is_private = listen::is_private(&addresses);
        let console = |backend| {
            let install_namespace = USUAL_INSTALL_NAMESPACE.to_owned();
            Console::new(Options { backend, token: token.value.clone(), is_private, install_namespace })
        };
        if !self.source.is_local() {
            ensure!(is_private, "without -f, callers act under your own login, so --listen must be a loopback address");
            let cluster = Cluster::connect(&global.cluster).await?;
            let router = cluster_front::router(cluster.clone(), &token.value).await?;
            let router = router.merge(console(Backend::Cluster(cluster)).router());
            let listener = listen::bind(&self.listen, &addresses).await?;
            announce(&listener)?;
            bridle_process::serve(listener, router, bridle_process::shutdown_signal()).await;
            return Ok(());
        }

        let listener = listen::bind(&self.listen, &addresses).await?;
        let engine = Arc::new(match &self.database_url {
            Some(url) => self.source.start_replica(global, url, token.value.clone()).await?,
            None => self.source.start_engine(global, Some(token.value.clone())).await?,
        });
        engine.keep_retention(self.retention.unwrap_or_default());
        let console = console(Backend::Local(engine.clone()));
        let shutdown = bridle_process::shutdown_signal();
        if !is_private {
            note("warning: this address is open to the network, and the token travels unencrypted");
        }
        announce(&listener)?;
        let decide = async |asker, request| decide(&console, asker, request).await;
        let result = engine.serve(listener, console.router(), decide, shutdown).await;
        engine.stop().await;
        result
    }
}

/// With no terminal, a request is left to the console for as long as someone has that open.
async fn decide(console: &Console, asker: String, request: ApprovalDetail) -> Decision {
    if !terminal::is_present() {
        let time_left = Timestamp::now().duration_until(request.expires_at).try_into().unwrap_or_default();
        let _ = tokio::time::timeout(time_left, console.until_unattended()).await;
    }
    terminal::decide_locally(asker, request).await
}
