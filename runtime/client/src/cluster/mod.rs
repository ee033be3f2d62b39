//! The API server, reached as kubectl reaches it.

mod failure;
mod kubeconfig;
mod manifests;
pub mod requests;
mod rollouts;
mod tasks;
mod tls;
mod tunnel;
mod workflows;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bridle_crds::{Agent, condition, names, ticket::CallerTicketSpec};
use bridle_manifest::did_you_mean;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, PostParams},
};

pub use self::{
    failure::{ClusterError, is_missing_object},
    kubeconfig::ClusterArgs,
    manifests::refusals,
    tunnel::Tunnel,
};
use crate::{
    agent_client::{AgentClient, segment},
    note,
};

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no Agent {name} in namespace {namespace}{hint}\n\
     -n picks another namespace, and this lists them all: kubectl get agents.bridle.dev -A"
)]
pub struct NoSuchAgent {
    name: String,
    namespace: String,
    hint: String,
}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    pub namespace: String,
    pub server: String,
    tickets: Arc<tunnel::Tickets>,
}

impl Cluster {
    pub async fn connect(args: &ClusterArgs) -> Result<Self> {
        let config = args.config().await?;
        let namespace = segment(args.namespace.as_ref().unwrap_or(&config.default_namespace))?.to_owned();
        let server = config.cluster_url.to_string();
        let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone());
        let client = Client::try_from(config).with_context(|| match plugin {
            Some(plugin) => format!("cannot log in with the kubeconfig's plugin `{plugin}`"),
            None => "cannot log in as the kubeconfig's user".to_owned(),
        })?;
        Ok(Self { client, namespace, server, tickets: Arc::default() })
    }

    /// Who the API server takes this login for.
    pub async fn identity(&self) -> Result<CallerTicketSpec> {
        let reviews = Api::<SelfSubjectReview>::all(self.client.clone());
        let review = reviews.create(&PostParams::default(), &SelfSubjectReview::default()).await;
        let review = review.map_err(|error| self.explain("find out who you are", error))?;
        let user = review.status.and_then(|status| status.user_info).unwrap_or_default();
        Ok(CallerTicketSpec {
            username: user.username.context("the API server did not say who you are")?,
            groups: user.groups.unwrap_or_default(),
            extra: user.extra.unwrap_or_default(),
        })
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self.clone() }
    }

    pub async fn agent(&self, name: &str) -> Result<AgentClient<'static>> {
        Ok(AgentClient::tunnelled(name, self.tunnel_to(name).await?))
    }

    /// A way to the runtime that serves an Agent, or the reason why none does.
    pub async fn tunnel_to(&self, name: &str) -> Result<Tunnel> {
        let Some(agent) = self.read_agent(segment(name)?).await? else { return Ok(self.find_runtime(name).await) };
        let status = agent.status.unwrap_or_default();
        let Some(ready) = condition::find(&status.conditions, condition::READY) else {
            bail!(
                "Agent {name} has no status yet. If that lasts, check the operator:\n  \
                 kubectl get pods -A -l app.kubernetes.io/part-of=bridle"
            );
        };
        let why = format!("Agent {name} is not Ready ({}): {}", ready.reason, ready.message);
        let (Some(runtime), Some(_)) = (&status.runtime, &status.serving_revision) else {
            let namespace = &self.namespace;
            if condition::is_true(&status.conditions, condition::STALLED) {
                bail!("{why}\nIt stays so until that is fixed: kubectl describe agent {name} -n {namespace}");
            }
            bail!("{why}\nTo wait for it: kubectl wait --for=condition=Ready agent/{name} -n {namespace}");
        };
        if ready.status != "True" {
            note(format_args!("warning: {why}\nTrying the last revision that worked."));
        }
        Ok(Tunnel::new(self.clone(), segment(runtime)?))
    }

    /// For a mere caller, who may not read the Agent. A runtime of its own has a name that follows from the Agent's.
    async fn find_runtime(&self, agent: &str) -> Tunnel {
        let own = Tunnel::new(self.clone(), &names::dedicated_runtime(agent));
        if own.is_open().await { own } else { Tunnel::new(self.clone(), names::SHARED_RUNTIME) }
    }

    /// `None` if the user may not.
    async fn read_agent(&self, name: &str) -> Result<Option<Agent>> {
        let agents = Api::<Agent>::namespaced(self.client.clone(), &self.namespace);
        match agents.get(name).await {
            Ok(agent) => Ok(Some(agent)),
            Err(kube::Error::Api(status)) if status.is_forbidden() => Ok(None),
            Err(error) if failure::is_missing_object(&error) => {
                let listed = agents.list_metadata(&ListParams::default().limit(500)).await;
                let names: Vec<_> = listed.iter().flatten().map(ResourceExt::name_any).collect();
                let hint = did_you_mean(name, names.iter().map(String::as_str));
                bail!(NoSuchAgent { name: name.to_owned(), namespace: self.namespace.clone(), hint })
            }
            Err(error) => Err(self.explain(&format!("read Agent {name}"), error)),
        }
    }
}
