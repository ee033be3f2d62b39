//! Uploads files to an Agent's knowledge, lists them, and deletes them.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::http::{Method, StatusCode};
use bridle_crds::sha256_hex;
use bridle_protocol::knowledge::{DocumentEntry, DocumentList, KnowledgeOverview, MAX_FILE_BYTES};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::{
    Global,
    agent_client::{AgentClient, segment},
    link::{Refusal, json},
    output::{counted, note, one_line, table},
    source::{Source, agent_name},
};

const MAX_NAME_CHARS: usize = 200;

#[derive(Args)]
pub struct Ingest {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// Files, stored under their names, and folders, whose files are stored under their paths within them
    #[arg(id = "files", value_name = "PATH", required_unless_present_any = ["list", "delete"])]
    files: Vec<PathBuf>,
    /// The knowledge source [default: the Agent's only upload source]
    #[arg(long = "source", value_name = "NAME")]
    knowledge: Option<String>,
    /// Also delete the source's documents that are not among these files
    #[arg(long, requires = "files")]
    prune: bool,
    /// List the source's documents instead
    #[arg(long, conflicts_with_all = ["files", "delete"])]
    list: bool,
    /// Delete these documents instead, named as --list shows them
    #[arg(long, value_name = "DOCUMENT", num_args = 1.., conflicts_with = "files")]
    delete: Vec<String>,
    #[command(flatten)]
    source: Source,
}

#[derive(Default, Serialize)]
struct Report {
    uploaded: Vec<String>,
    unchanged: Vec<String>,
    deleted: Vec<String>,
    /// The reason for each file that was not taken.
    failed: BTreeMap<String, String>,
}

impl Ingest {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let name = self.agent.as_str();
        let (files, left_out) = gather(&self.files)?;
        let work = self.source.with_agent(name, global, async |agent| {
            let route = format!("knowledge/{}/documents", segment(&self.knowledge_source(agent).await?)?);
            let stored: DocumentList = agent.get(&route).await?;
            if self.list {
                return global.output.print(&stored, || listing(&stored)).map(|()| ExitCode::SUCCESS);
            }
            let mut report = upload(agent, &route, &files, &stored.documents).await?;
            let is_gone =
                |path: &str| !files.contains_key(path) && !left_out.iter().any(|it| Path::new(path).starts_with(it));
            let others = stored.documents.iter().map(|it| &it.path).filter(|path| self.prune && is_gone(path.as_str()));
            for path in self.delete.iter().chain(others) {
                agent.delete(&address(&route, path)).await?;
                report.deleted.push(path.clone());
            }
            global.output.print(&report, || summary(&report))?;
            Ok(if report.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        });
        work.await
    }

    async fn knowledge_source(&self, agent: &AgentClient<'_>) -> Result<String> {
        if let Some(name) = &self.knowledge {
            return Ok(name.clone());
        }
        match &agent.get::<KnowledgeOverview>("knowledge").await?.uploads[..] {
            [only] => Ok(only.clone()),
            [] => {
                bail!("Agent {} takes no uploads: add `{{name: uploads, upload: {{}}}}` to spec.knowledge", agent.name)
            }
            several => bail!("choose a source with --source: {}", several.join(", ")),
        }
    }
}

/// Each file by the path that it will be stored under, and the paths that were left out. Those are still there, as a
/// folder that can't be read is, so they are not pruned.
fn gather(paths: &[PathBuf]) -> Result<(BTreeMap<String, PathBuf>, Vec<String>)> {
    let mut files = BTreeMap::new();
    let mut left_out = Vec::new();
    for path in paths {
        let found = if path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
            let listed = bridle_ingest::list_folder(path).map_err(|cause| anyhow!(cause))?;
            listed.skipped.iter().for_each(|(name, why)| note(format_args!("left out {name}: {why}")));
            left_out.extend(listed.skipped.into_iter().map(|(name, _)| name));
            listed.files
        } else {
            vec![(path.file_name().unwrap_or_default().to_string_lossy().into_owned(), path.clone())]
        };
        for (name, place) in found {
            if let Some(other) = files.insert(name.clone(), place.clone()).filter(|other| *other != place) {
                bail!(
                    "{} and {} would both be {name}; name the folder that holds both",
                    other.display(),
                    place.display()
                );
            }
        }
    }
    ensure!(paths.is_empty() || !files.is_empty(), "there is no file to upload");
    Ok((files, left_out))
}

async fn upload(
    agent: &AgentClient<'_>,
    route: &str,
    files: &BTreeMap<String, PathBuf>,
    stored: &[DocumentEntry],
) -> Result<Report> {
    let digests: HashMap<&str, &str> = stored.iter().map(|it| (it.path.as_str(), it.digest.as_str())).collect();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {eta} {wide_msg}");
    let bar = ProgressBar::new(files.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let mut report = Report::default();
    for ((path, place), number) in files.iter().zip(1..) {
        let shown = one_line(path, MAX_NAME_CHARS);
        bar.set_message(shown.clone());
        let tell = |outcome: &str| bar.suspend(|| note(format_args!("[{number}/{}] {shown}: {outcome}", files.len())));
        let outcome = match read(place) {
            Ok(bytes) if digests.get(path.as_str()) == Some(&sha256_hex(&bytes).as_str()) => Ok(None),
            Ok(bytes) => {
                send(agent, &address(route, path), bytes).await.with_context(|| interrupted(&report))?.map(Some)
            }
            Err(reason) => Err(reason),
        };
        match outcome {
            Ok(None) => report.unchanged.push(path.clone()),
            Ok(Some(DocumentEntry { chunks, skipped, .. })) => {
                let passages = counted(chunks as usize, "passage");
                match skipped {
                    Some(gap) => tell(&format!("{passages}, but {gap}")),
                    None if !io::stderr().is_terminal() => tell(&passages),
                    None => {}
                }
                report.uploaded.push(path.clone());
            }
            Err(reason) => {
                let reason = reason.strip_prefix(&format!("{path}: ")).unwrap_or(&reason);
                tell(reason);
                report.failed.insert(path.clone(), reason.to_owned());
            }
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok(report)
}

fn interrupted(report: &Report) -> String {
    format!("stopped after {}; the same command goes on from there", counted(report.uploaded.len(), "upload"))
}

fn read(place: &Path) -> Result<Vec<u8>, String> {
    match place.metadata() {
        Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".into()),
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES as u64 => {
            Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
        }
        _ => fs::read(place).map_err(|error| format!("it could not be read: {error}")),
    }
}

/// The inner error is about this file alone.
async fn send(agent: &AgentClient<'_>, address: &str, bytes: Vec<u8>) -> Result<Result<DocumentEntry, String>> {
    match agent.call(Method::PUT, address, bytes.into()).await {
        Ok(reply) => Ok(Ok(json(reply).await?)),
        Err(error) if error.downcast_ref().is_some_and(|it: &Refusal| it.status == StatusCode::BAD_REQUEST) => {
            Ok(Err(error.to_string()))
        }
        Err(error) => Err(error),
    }
}

fn address(route: &str, path: &str) -> String {
    format!("{route}?path={}", url::form_urlencoded::byte_serialize(path.as_bytes()).collect::<String>())
}

fn summary(Report { uploaded, unchanged, deleted, failed }: &Report) -> String {
    let counts = [
        (uploaded.len(), "uploaded"),
        (unchanged.len(), "unchanged"),
        (deleted.len(), "deleted"),
        (failed.len(), "failed"),
    ];
    let told = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    told.collect::<Vec<_>>().join(", ")
}

fn listing(list: &DocumentList) -> String {
    let row = |it: &DocumentEntry| {
        let date = it.date.map(|date| date.strftime("%F").to_string()).unwrap_or_default();
        [it.path.clone(), it.chunks.to_string(), date, it.skipped.clone().unwrap_or_default()]
    };
    table(["DOCUMENT", "PASSAGES", "DATE", "PROBLEM"], list.documents.iter().map(row))
}
