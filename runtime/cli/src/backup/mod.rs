//! `bridle backup` and `bridle restore`.
//!
//! ```text
//! objects ─┐            ┌─▶ objects    in a cluster, with their ids
//! runtimes ┴─▶ FILE ─▶ unpacked ─▶ runtimes, or local mode's database
//! ```

mod objects;
mod restore;
mod runtimes;
mod unpacked;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bridle_local::DataPlace;
use bridle_manifest::Target;
use bridle_store::backup::{Record, Writer};
use clap::Args;
use serde_json::json;

pub use self::restore::Restore;
use crate::{
    Global,
    cluster::Cluster,
    output::counted,
    source::{Files, checked},
};

#[derive(Args)]
#[command(next_help_heading = "Local mode")]
struct Local {
    #[command(flatten)]
    files: Files,
    /// The data folder [default: the one for the files of -f]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The PostgreSQL database of `bridle serve`, for the namespace of -f or -n
    #[arg(long, value_name = "URL", conflicts_with = "data")]
    database_url: Option<String>,
}

impl Local {
    /// `None` for the cluster.
    fn place(&self, global: &Global) -> Result<Option<DataPlace>> {
        let (namespace, has_files) = (global.cluster.namespace.clone(), !self.files.paths.is_empty());
        Ok(match (&self.data, self.database_url.clone()) {
            (Some(folder), _) => Some(DataPlace::Folder(folder.clone())),
            (None, Some(url)) if has_files => Some(DataPlace::Database {
                url,
                namespace: checked(self.files.load(Target::Local, namespace))?.namespace,
            }),
            (None, Some(url)) => {
                let namespace = namespace.context("a database's URL needs -f or -n, to tell whose data is meant")?;
                Some(DataPlace::Database { url, namespace })
            }
            (None, None) if has_files => Some(DataPlace::for_files(&self.files.paths)?),
            (None, None) => None,
        })
    }
}

#[derive(Args)]
pub struct Backup {
    /// The file to write. It must not exist yet
    file: PathBuf,
    /// Take every namespace and the ModelRoutes, as a new cluster needs
    #[arg(short = 'A', long, conflicts_with_all = ["paths", "data", "database_url"])]
    all_namespaces: bool,
    #[command(flatten)]
    local: Local,
}

impl Backup {
    pub async fn run(self, global: &Global) -> Result<()> {
        let name = self.file.display().to_string();
        ensure!(!self.file.exists(), "{name} exists already");
        let cannot_write = || format!("cannot write {name}");
        // Only its owner can read it, and it gets its name once it is whole.
        let folder = self.file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let file = tempfile::NamedTempFile::new_in(folder.unwrap_or(Path::new("."))).with_context(cannot_write)?;
        let mut writer = Writer::start(tokio::fs::File::from_std(file.reopen().with_context(cannot_write)?)).await?;
        let (runtimes, objects) = match self.local.place(global)? {
            Some(place) => place.back_up(&mut writer).await.map(|()| (1, 0))?,
            None => self.read_cluster(&Cluster::connect(&global.cluster).await?, &mut writer).await?,
        };
        writer.finish().await?;
        file.as_file().sync_all().with_context(cannot_write)?;
        let bytes = file.persist_noclobber(&self.file).with_context(cannot_write)?.metadata()?.len();
        global.output.print(&json!({"file": name, "bytes": bytes, "runtimes": runtimes, "objects": objects}), || {
            format!("Wrote {} to {name} ({bytes} bytes)", tally(runtimes, objects))
        })
    }

    async fn read_cluster(&self, cluster: &Cluster, writer: &mut Writer<tokio::fs::File>) -> Result<(usize, usize)> {
        let within = (!self.all_namespaces).then_some(cluster.namespace.as_str());
        let runtimes = runtimes::all(cluster, within).await?;
        for runtime in &runtimes {
            runtime.back_up(writer).await.with_context(|| format!("cannot back up {runtime}"))?;
        }
        // Objects come second, as a run whose record has no object would be cancelled.
        let objects = objects::read(cluster, within).await?;
        let hint = "-n picks another namespace, and -A takes all";
        ensure!(!objects.is_empty(), "{} has no Bridle objects; {hint}", within.unwrap_or("the cluster"));
        for object in &objects {
            writer.write(&Record::Object(json!(object))).await?;
        }
        Ok((runtimes.len(), objects.len()))
    }
}

fn tally(runtimes: usize, objects: usize) -> String {
    let data = format!("the data of {}", counted(runtimes, "runtime"));
    if objects == 0 { data } else { format!("{} and {data}", counted(objects, "object")) }
}
