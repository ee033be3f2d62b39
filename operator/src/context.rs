use std::time::Duration;

use anyhow::Context as _;
use bridle_crds::{Agent, CodingTask, ModelRoute, Workflow, WorkflowRun, names};
use bridle_watch::Cache;
use k8s_openapi::api::{
    apps::v1::ControllerRevision,
    core::v1::{ConfigMap, Pod, Secret},
    networking::v1::Ingress,
};
use kube::{Api, Client, core::PartialObjectMeta, runtime::watcher::Config};

use crate::{
    Settings,
    agent::{claims::Claims, publish},
    approvals::PolicyWatch,
    links::Links,
    pods, revisions,
    status::Recorders,
    tls::Certificates,
    tokens::Tokens,
};

/// What the controllers share: one watch of each kind that more than one of them reads, and the clients.
pub struct Context {
    pub client: Client,
    pub settings: Settings,
    pub recorders: Recorders,
    /// For Bridle's own pods. It follows no redirects and uses no proxy.
    pub http: reqwest::Client,
    /// For webhooks. It follows no redirects.
    pub webhooks: reqwest::Client,
    pub tokens: Tokens,
    /// `None` while TLS is off.
    pub certificates: Option<Certificates>,
    pub links: Links,
    pub approval_policy: PolicyWatch,
    pub agents: Cache<Agent>,
    pub hosts: Claims,
    /// Those for chat hosts.
    pub ingresses: Cache<Ingress>,
    pub routes: Cache<ModelRoute>,
    /// The ConfigMaps that hold the state of rollouts.
    pub shelves: Cache<ConfigMap>,
    pub workflows: Cache<Workflow>,
    /// Without their inputs.
    pub runs: Cache<WorkflowRun>,
    /// Without their issues and patches.
    pub tasks: Cache<CodingTask>,
    /// The revisions of every kind. Only [`revisions::content`] can read their specs.
    pub revisions: Cache<ControllerRevision>,
    /// Bridle's pods, without their specs.
    pub pods: Cache<Pod>,
    /// The names of the Secrets that namespaced objects may use.
    pub usable_secrets: Cache<PartialObjectMeta<Secret>>,
}

impl Context {
    /// Starts the watches and waits until each has listed.
    pub async fn start(client: Client, settings: Settings, pod: &str) -> anyhow::Result<Self> {
        let builder = || bridle_process::http_client().redirect(reqwest::redirect::Policy::none());
        let certificates = Certificates::start(&client, &settings).await?;
        let mut http = builder().no_proxy().tls_certs_only([]).connect_timeout(Duration::from_secs(2));
        if let Some(certificates) = &certificates {
            http = certificates.trusted_by(http)?;
        }
        let http = http.build().context("can't build an HTTP client")?;
        let labelled = |selector: &str| Config::default().labels(selector);
        let tokens = Tokens::new(client.clone(), &settings.namespace);
        let context = Self {
            recorders: Recorders::new(client.clone(), pod),
            links: Links::new(http.clone(), tokens.clone()),
            approval_policy: PolicyWatch::start(client.clone()),
            agents: settings.watch(&client, Config::default(), |_| {}),
            hosts: Claims::default(),
            ingresses: settings.watch(
                &client,
                labelled(&format!("{}=bridle,{}={}", names::PART_OF, names::COMPONENT, publish::COMPONENT)),
                |_| {},
            ),
            routes: Cache::start(Api::all(client.clone()), Config::default()),
            shelves: Cache::start(
                Api::namespaced(client.clone(), &settings.namespace),
                labelled(&format!("{}={}", names::MANAGED_BY, names::OPERATOR)),
            ),
            workflows: settings.watch(&client, Config::default(), |_| {}),
            runs: settings.watch(&client, Config::default(), |run: &mut WorkflowRun| run.spec.inputs.clear()),
            tasks: settings.watch(&client, Config::default(), CodingTask::trim),
            revisions: settings.watch(&client, labelled(names::KIND), revisions::trim),
            pods: settings.watch(&client, labelled(&format!("{}=bridle", names::PART_OF)), pods::trim),
            usable_secrets: settings.watch(&client, labelled(&format!("{}=true", names::USABLE)), |_| {}),
            certificates,
            webhooks: builder().build().context("can't build an HTTP client")?,
            http,
            tokens,
            client,
            settings,
        };
        tokio::join!(
            context.approval_policy.synced(),
            context.agents.synced(),
            context.ingresses.synced(),
            context.routes.synced(),
            context.shelves.synced(),
            context.workflows.synced(),
            context.runs.synced(),
            context.tasks.synced(),
            context.revisions.synced(),
            context.pods.synced(),
            context.usable_secrets.synced(),
        );
        Ok(context)
    }
}
