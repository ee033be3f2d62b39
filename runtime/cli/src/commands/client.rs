//! For a client who leaves: all that is stored of an Agent, exported or deleted.

use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, ensure};
use axum::{body::Body, http::Method};
use bridle_protocol::chat::{PurgeRequest, Purged};
use clap::Args;
use futures::StreamExt;
use serde_json::json;

use crate::{
    Global,
    agent_client::AgentClient,
    output::table,
    source::{Source, agent_name},
};

const LAST_LINE: &[u8] = b"\n{\"end\":true}\n";

#[derive(Args)]
pub struct Export {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// The file to write, as JSON lines. It must not exist yet
    file: PathBuf,
    #[command(flatten)]
    source: Source,
}

impl Export {
    pub async fn run(self, global: &Global) -> Result<()> {
        ensure!(!self.file.exists(), "{} exists already", self.file.display());
        let bytes = self.source.with_agent(&self.agent, global, async |agent| self.download(agent).await).await?;
        let file = self.file.display().to_string();
        global.output.print(&json!({"file": file, "bytes": bytes}), || format!("Wrote {bytes} bytes to {file}"))
    }

    /// The file appears only once it is whole, as a purge may come next.
    async fn download(&self, agent: &AgentClient<'_>) -> Result<usize> {
        let cannot_write = || format!("cannot write {}", self.file.display());
        let folder = self.file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut file = tempfile::NamedTempFile::new_in(folder.unwrap_or(".".as_ref())).with_context(cannot_write)?;
        let mut chunks = agent.call(Method::GET, "export", Body::empty()).await?.into_data_stream();
        let (mut bytes, mut tail) = (0, Vec::new());
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.context("the export broke off")?;
            file.write_all(&chunk).with_context(cannot_write)?;
            bytes += chunk.len();
            tail.extend_from_slice(&chunk);
            tail.drain(..tail.len().saturating_sub(LAST_LINE.len()));
        }
        ensure!(tail == LAST_LINE, "the export broke off; the runtime's log has the cause");
        file.as_file().sync_all().with_context(cannot_write)?;
        file.persist_noclobber(&self.file).with_context(cannot_write)?;
        Ok(bytes)
    }
}

#[derive(Args)]
pub struct Purge {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// Its name again, as this can't be undone
    #[arg(long, value_name = "AGENT", value_parser = agent_name)]
    confirm: String,
    #[command(flatten)]
    source: Source,
}

impl Purge {
    pub async fn run(self, global: &Global) -> Result<()> {
        let request = PurgeRequest { confirm: self.confirm };
        let purge = async |agent: &AgentClient<'_>| agent.send(Method::POST, "purge", &request).await;
        let purged: Purged = self.source.with_agent(&self.agent, global, purge).await?;
        let rows = purged.rows.iter().map(|(name, count)| [name.clone(), count.to_string()]);
        global.output.print(&purged, || table(["TABLE", "DELETED"], rows))
    }
}
