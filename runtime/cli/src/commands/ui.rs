//! `ui`: the console, for the cluster of the kubeconfig.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use axum::{response::Redirect, routing::get};
use bridle_ui::{Backend, Console, Options};
use clap::Args;
use serde_json::json;
use tempfile::NamedTempFile;

use super::listen::{self, Token};
use crate::{Global, USUAL_INSTALL_NAMESPACE, cluster::Cluster, output::note, terminal};

const USUAL_ADDRESS: &str = "127.0.0.1:8090";

#[derive(Args)]
#[command(
    after_help = "The console acts with your own rights. For manifests on this machine, use: bridle serve -f PATH"
)]
pub struct Ui {
    /// The loopback address to listen on [default: 127.0.0.1:8090, or a free port if that is taken]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Where Bridle is installed
    #[arg(long, value_name = "NAMESPACE", default_value = USUAL_INSTALL_NAMESPACE)]
    install_namespace: String,
}

impl Ui {
    pub async fn run(self, global: &Global) -> Result<()> {
        let token = Token::from_env()?;
        let address = self.listen.as_deref().unwrap_or(USUAL_ADDRESS);
        let addresses = listen::resolve(address).await?;
        ensure!(
            listen::is_private(&addresses),
            "the console acts under your own login, so --listen must be a loopback address"
        );
        let cluster = Cluster::connect(&global.cluster).await?;
        let user = cluster.identity().await?.username;
        let listener = match listen::bind(address, &addresses).await {
            Err(_) if self.listen.is_none() => listen::bind(address, &listen::resolve("127.0.0.1:0").await?).await?,
            bound => bound?,
        };
        let (url, server) = (format!("http://{}", listener.local_addr()?), cluster.server.clone());
        let console = Console::new(Options {
            backend: Backend::Cluster(cluster),
            token: token.value.clone(),
            is_private: true,
            install_namespace: self.install_namespace,
        });
        let shutdown = bridle_process::shutdown_signal();
        let link = token.console_link(&url);
        note(format_args!("The console acts as {user} at {server}. Ctrl-C stops it."));
        global.output.print(&json!({"url": url, "token": token.made(), "console": link}), || link.clone())?;
        let _opened = (!self.no_open && terminal::is_present()).then(|| {
            let link = format!("{url}{}#token={}", bridle_ui::PATH, console.single_use_token());
            let opened = page_leading_to(&link).and_then(|page| open::that_detached(page.path()).map(|()| page));
            opened.inspect_err(|_| note("No browser could be started, so open the link yourself."))
        });
        let router = console.router().route("/", get(async || Redirect::temporary(bridle_ui::PATH)));
        bridle_process::serve(listener, router, shutdown).await;
        Ok(())
    }
}

/// Every user of the machine can read a browser's arguments, and only this one can read the file.
fn page_leading_to(link: &str) -> io::Result<NamedTempFile> {
    let mut page = tempfile::Builder::new().prefix("bridle-console-").suffix(".html").tempfile()?;
    write!(page, r#"<!doctype html><title>Bridle</title><meta http-equiv="refresh" content="0;url={link}">"#)?;
    Ok(page)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_link_reaches_the_browser_in_a_file_that_no_other_user_can_read() {
        let page = page_leading_to("http://127.0.0.1:8090/console/#token=once").unwrap();
        assert!(std::fs::read_to_string(page.path()).unwrap().contains("#token=once"));
        assert_eq!(page.as_file().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}
