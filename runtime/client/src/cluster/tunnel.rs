//! HTTP to a runtime's pod, through the API server. The runtime sees a ticket's secret, never the user's login.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use axum::{
    body::Body,
    http::{HeaderValue, Request, Response, StatusCode, header},
};
use bridle_crds::{CallerTicket, names, ticket};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api,
    api::{Portforwarder, PostParams},
    client::UpgradeConnectionError,
};
use tokio::sync::Mutex;
use tokio_util::either::Either;

use super::{Cluster, ClusterError};

/// As many as the chart's roles name.
const REACHABLE_REPLICAS: usize = 3;
/// How long the kubelet gets to say why a forward closed.
const CAUSE_WAIT: Duration = Duration::from_secs(1);

/// The current ticket's `Authorization` header, and when to replace it.
type Ticket = Mutex<Option<(HeaderValue, Timestamp)>>;

/// By namespace.
#[derive(Default)]
pub struct Tickets(parking_lot::Mutex<HashMap<String, Arc<Ticket>>>);

#[derive(Clone)]
pub struct Tunnel {
    pub cluster: Box<Cluster>,
    runtime: String,
}

impl Tunnel {
    pub fn new(cluster: Cluster, runtime: &str) -> Self {
        Self { cluster: Box::new(cluster), runtime: runtime.to_owned() }
    }

    /// Each request has a forward of its own, so a pod that was replaced leaves nothing stale behind.
    pub async fn send(&self, mut request: Request<Body>) -> Result<Response<Body>> {
        let (authorization, tls, forward) =
            tokio::join!(self.cluster.authorization(), self.cluster.runtime_tls(), self.forward());
        request.headers_mut().insert(header::AUTHORIZATION, authorization?);
        request.headers_mut().insert(header::HOST, HeaderValue::from_static("localhost"));

        let (pod, mut forward) = forward?;
        let stream = forward.take_stream(names::API_PORT).context("the port-forward has no stream")?;
        let cause = forward.take_error(names::API_PORT).context("the port-forward has no error channel")?;
        let stream = match tls? {
            Some(tls) => {
                let host = format!("{}.{}.svc", self.runtime, self.cluster.namespace).try_into()?;
                let secured = tls.connect(host, stream).await;
                Either::Left(secured.with_context(|| format!("no TLS with pod {pod}\n{}", self.pod_hint(&pod)))?)
            }
            None => Either::Right(stream),
        };
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(async move {
            // A failure reaches the caller through the response or its body.
            let _ = connection.await;
            forward.abort();
        });
        match sender.send_request(request).await {
            Ok(response) => Ok(response.map(Body::new)),
            Err(error) => {
                let cause = tokio::time::timeout(CAUSE_WAIT, cause).await.ok().flatten();
                bail!(
                    "pod {pod} did not answer: {}\n{}",
                    cause.unwrap_or_else(|| error.to_string()),
                    self.pod_hint(&pod)
                )
            }
        }
    }

    /// Whether the runtime has a pod that the user may reach.
    pub(super) async fn is_open(&self) -> bool {
        self.forward().await.map(|(_, forward)| forward.abort()).is_ok()
    }

    /// To the first pod, or while that is not running, to another replica.
    async fn forward(&self) -> Result<(String, Portforwarder)> {
        let pods = Api::<Pod>::namespaced(self.cluster.client.clone(), &self.cluster.namespace);
        let to = async |pod: String| pods.portforward(&pod, &[names::API_PORT]).await.map(|forward| (pod, forward));
        let first = names::runtime_pod(&self.runtime);
        let mut outcome = to(first.clone()).await;
        for replica in 1..REACHABLE_REPLICAS {
            if let Err(kube::Error::UpgradeConnection(_)) = outcome {
                outcome = to(format!("{}-{replica}", self.runtime)).await.or(outcome);
            }
        }
        outcome.map_err(|error| self.explain(&first, error))
    }

    fn explain(&self, pod: &str, error: kube::Error) -> anyhow::Error {
        let cluster = &self.cluster;
        match error {
            kube::Error::UpgradeConnection(UpgradeConnectionError::ProtocolSwitch(StatusCode::FORBIDDEN)) => {
                let message = format!("you may not port-forward to pod {pod}\n{}", cluster.role_hint());
                ClusterError { status: Some(StatusCode::FORBIDDEN), message }.into()
            }
            kube::Error::UpgradeConnection(UpgradeConnectionError::ProtocolSwitch(status)) => {
                anyhow!("pod {pod} is not running: a port-forward got {status}\n{}", self.pod_hint(pod))
            }
            other => cluster.explain(&format!("port-forward to pod {pod}"), other),
        }
    }

    fn pod_hint(&self, pod: &str) -> String {
        format!("Try again in a moment, or see why with: kubectl describe pod {} -n {}", pod, self.cluster.namespace)
    }
}

impl Cluster {
    /// Creates a ticket for this namespace when there is none with half its life left.
    pub async fn authorization(&self) -> Result<HeaderValue> {
        let kept = self.tickets.0.lock().entry(self.namespace.clone()).or_default().clone();
        let mut current = kept.lock().await;
        if let Some((header, _)) = current.as_ref().filter(|(_, renew_at)| Timestamp::now() < *renew_at) {
            return Ok(header.clone());
        }
        let renew_at = Timestamp::now() + ticket::LIFETIME / 2;
        let (ticket, token) = CallerTicket::issue(rand::random(), self.identity().await?);
        let tickets = Api::<CallerTicket>::namespaced(self.client.clone(), &self.namespace);
        let created = tickets.create(&PostParams::default(), &ticket).await;
        created.map_err(|error| self.explain("create the CallerTicket that tells the runtime who you are", error))?;

        let mut header = HeaderValue::try_from(format!("Bearer {token}"))?;
        header.set_sensitive(true);
        *current = Some((header.clone(), renew_at));
        Ok(header)
    }
}
