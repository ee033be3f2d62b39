//! Finds the cluster and the login by kubectl's rules.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use kube::{
    Config,
    config::{KubeConfigOptions, Kubeconfig},
};

#[derive(Args)]
pub struct ClusterArgs {
    /// The namespace [default: the context's]
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// A user to impersonate, if your login may
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, global = true, value_name = "GROUP", requires = "as_user")]
    as_group: Vec<String>,
}

impl ClusterArgs {
    pub fn of(context: Option<&str>, namespace: Option<&str>) -> Self {
        let [context, namespace] = [context, namespace].map(|name| name.map(str::to_owned));
        Self { namespace, context, kubeconfig: None, as_user: None, as_group: Vec::new() }
    }

    pub(super) async fn config(&self) -> Result<Config> {
        let mut config = self.load().await?;
        if self.as_user.is_some() {
            config.auth_info.impersonate = self.as_user.clone();
            config.auth_info.impersonate_groups = Some(self.as_group.clone());
        }
        Ok(config)
    }

    async fn load(&self) -> Result<Config> {
        let listed = env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let mut files: Vec<_> = match (&self.kubeconfig, &listed) {
            (Some(file), _) => vec![file.clone()],
            (None, Some(list)) => env::split_paths(list).collect(),
            (None, None) => env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
        };
        files.retain(|file| self.kubeconfig.is_some() || file.is_file());
        if files.is_empty() {
            // A pod's own account must not stand in for a login that someone asked for.
            let in_pod = (listed.is_none() && self.context.is_none()).then(Config::incluster).and_then(Result::ok);
            return in_pod.with_context(|| format!("there is no kubeconfig: set KUBECONFIG{}", crate::alternative()));
        }
        let merge = |merged: Kubeconfig, file| merged.merge(Kubeconfig::read_from(file)?);
        let kubeconfig = files.iter().try_fold(Kubeconfig::default(), merge)?;
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(kubeconfig, &options).await.context("cannot use the kubeconfig")
    }
}
