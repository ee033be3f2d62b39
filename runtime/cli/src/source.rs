//! Where a command finds its Agents: in the files of `-f`, or else in the cluster.

use std::path::PathBuf;

use anyhow::{Result, bail};
use bridle_local::{DataFolder, Engine, EngineOptions};
use bridle_manifest::{Manifests, Options, Target};
use clap::{ArgMatches, Args, Command};

use crate::{
    Global,
    agent_client::{AgentClient, segment},
    cluster::Cluster,
    output::note,
    terminal,
};

#[derive(Args)]
pub struct Files {
    /// A manifest file, a folder of them, or - for standard input; may be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Read the subfolders of each folder too
    #[arg(short = 'R', long, requires = "paths")]
    pub recursive: bool,
}

impl Files {
    pub fn load(&self, target: Target, namespace: Option<String>) -> Manifests {
        Manifests::load(&Options { paths: self.paths.clone(), recursive: self.recursive, namespace, target })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Local mode")]
pub struct Source {
    #[command(flatten)]
    pub files: Files,
    /// The folder for threads, traces, runs and the audit log [default: one for these files in ~/.local/share/bridle]
    #[arg(long, value_name = "DIR", requires = "paths")]
    data: Option<PathBuf>,
    /// Who the caller is, for tools that bind ${user.name} or ${user.email} [default: local]
    #[arg(long, value_name = "NAME", requires = "paths")]
    user: Option<String>,
}

impl Source {
    pub fn is_local(&self) -> bool {
        !self.files.paths.is_empty()
    }

    pub fn has_local_options(&self) -> bool {
        self.data.is_some() || self.user.is_some()
    }

    /// Starts local mode, with no Agent prepared yet. `token` is what callers from outside the process present.
    pub async fn start_engine(&self, global: &Global, token: Option<String>) -> Result<Engine> {
        let manifests = checked(self.files.load(Target::Local, global.cluster.namespace.clone()))?;
        self.start_with(manifests, &self.files.paths, token).await
    }

    /// [`Self::start_engine`] on PostgreSQL.
    pub async fn start_replica(&self, global: &Global, url: &str, token: String) -> Result<Engine> {
        let manifests = checked(self.files.load(Target::Local, global.cluster.namespace.clone()))?;
        let data = DataFolder::connect(url, &manifests.namespace).await?;
        self.start_on(data, manifests, Some(token)).await
    }

    /// `paths` are the files that the manifests came from.
    pub async fn start_with(&self, manifests: Manifests, paths: &[PathBuf], token: Option<String>) -> Result<Engine> {
        let data = match &self.data {
            Some(folder) => DataFolder::open(folder).await?,
            None => DataFolder::for_files(paths).await?,
        };
        if let Some(cause) = data.why_temporary() {
            note(format_args!("warning: {cause}, so nothing from this run is kept; --data names another folder"));
        }
        self.start_on(data, manifests, token).await
    }

    async fn start_on(&self, data: DataFolder, manifests: Manifests, token: Option<String>) -> Result<Engine> {
        let user = self.user.clone().unwrap_or_else(|| "local".to_owned());
        Engine::start(EngineOptions { manifests, data, weights: terminal::weights_with_progress(), user, token }).await
    }

    /// Runs `work` against one Agent, wherever it is, and leaves local mode's data in order afterwards.
    pub async fn with_agent<T>(
        &self,
        name: &str,
        global: &Global,
        work: impl AsyncFnOnce(&AgentClient<'_>) -> Result<T>,
    ) -> Result<T> {
        if !self.is_local() {
            return work(&Cluster::connect(&global.cluster).await?.agent(name).await?).await;
        }
        let engine = self.start_engine(global, None).await?;
        let result = async {
            engine
                .prepare_with_callees(name)
                .await?
                .iter()
                .for_each(|warning| note(format_args!("warning: {warning}")));
            work(&AgentClient::local(name, &engine)).await
        };
        let result = result.await;
        engine.stop().await;
        result
    }
}

/// Prints the problems, and passes the manifests if none is an error.
pub fn checked(manifests: Manifests) -> Result<Manifests> {
    manifests.problems.iter().for_each(note);
    if !manifests.is_valid() {
        bail!("the manifests have errors");
    }
    Ok(manifests)
}

/// Takes a name as kubectl prints it too.
pub fn agent_name(given: &str) -> Result<String> {
    let name = ["agent.bridle.dev/", "agent/"].iter().find_map(|kind| given.strip_prefix(kind));
    segment(name.unwrap_or(given)).map(str::to_owned)
}

/// Whether the command that was called takes `-f`, and was given none.
pub fn could_use_files(command: &Command, matches: &ArgMatches) -> bool {
    if command.get_arguments().any(|arg| arg.get_id() == "paths" && !arg.is_hide_set()) {
        return !matches.contains_id("paths");
    }
    let inner = matches.subcommand().and_then(|(name, matches)| Some((command.find_subcommand(name)?, matches)));
    inner.is_some_and(|(command, matches)| could_use_files(command, matches))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn only_a_command_that_lacks_its_files_is_offered_local_mode() {
        for (line, is_offered) in [
            ("bridle ask shop why", true),
            ("bridle dataset export shop --to data", true),
            ("bridle validate -f . --server", false),
            ("bridle task cancel fix", false),
            ("bridle doctor", false),
            ("bridle ui", false),
        ] {
            let mut root = crate::Cli::command();
            let matches = root.try_get_matches_from_mut(line.split(' ')).unwrap();
            assert_eq!(could_use_files(&root, &matches), is_offered, "{line}");
        }
    }

    #[test]
    fn an_agent_may_be_named_as_kubectl_names_it() {
        for given in ["shop", "agent/shop", "agent.bridle.dev/shop"] {
            assert_eq!(agent_name(given).unwrap(), "shop");
        }
        assert!(agent_name("workflow/shop").is_err());
    }
}
