//! The runtime under test. It has an executor of its own, so that a test can stop it dead.

use std::{collections::BTreeMap, sync::Arc};

use bridle_crds::{ApprovalState, Inputs, RecordedDecision, Verdict};
use bridle_process::{Peer, Token};
use bridle_protocol::{
    agent::{Answer, Outcome, StreamEvent},
    approval::{ApprovalRequest, Ruling},
    audit::{AuditEvent, AuditLog},
    trace::{Step, StepKind, Trace},
};
use bridle_server::{Access, AccessError, AgentDefinition, Host, HostOptions, Mode, PrepareError, User};
use bridle_store::Store;
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::oneshot};

use crate::world::{World, until};

pub const LEAVE: &str = "Full-time staff get 25 days of paid leave a year.";
pub const HOTELS: &str = "Hotel stays are refunded up to 140 euros a night.";

/// A token is its user's name.
struct Roles;

#[async_trait::async_trait]
impl Access for Roles {
    async fn authorize(
        &self,
        token: &str,
        verb: &str,
        _: bridle_server::Resource,
        name: &str,
    ) -> Result<User, AccessError> {
        match (token, verb) {
            ("editor", "update") if name == "a" => Ok(User::new(token, Vec::new())),
            ("ada" | "bob", "invoke") | ("auditor", "get") | ("owner", _) => Ok(User::new(token, Vec::new())),
            ("ada" | "bob" | "auditor" | "editor" | "stranger", _) => Err(AccessError::Forbidden),
            _ => Err(AccessError::Unauthenticated),
        }
    }
}

/// A spec with a model and the handbook, and `more`.
pub fn spec(more: Value) -> Value {
    let mut spec =
        json!({"modelRef": {"name": "chat"}, "knowledge": [{"name": "docs", "configMap": {"name": "docs"}}]});
    spec["retrieval"] = json!({"embeddings": false});
    // Scripted replies say whatever a test needs. The gate has tests of its own.
    spec["release"] = json!({"grounding": "Disabled"});
    spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    spec
}

/// A spec with a tool, `refund`, that posts to the shop.
pub fn shop_spec(world: &World, approval: Value) -> Value {
    let http = json!({
        "method": "POST",
        "url": format!("{}/shop", world.url),
        "parameters": {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]},
        "body": {"item": "${args.item}", "for": "${user.name}"},
    });
    spec(json!({"tools": [{"name": "refund", "http": http, "approval": approval}]}))
}

pub fn ruling(request: &ApprovalRequest, state: ApprovalState, reason: Option<&str>) -> Ruling {
    let verdict = if state == ApprovalState::Rejected { Verdict::Reject } else { Verdict::Approve };
    let decision =
        RecordedDecision { user: "carol".into(), verdict, reason: reason.map(Into::into), at: jiff::Timestamp::now() };
    let (occasion, digest) = (request.occasion.clone(), request.digest.clone());
    Ruling { occasion, digest, id: "public".into(), decisions: vec![decision], state }
}

pub struct Runtime {
    pub host: Host,
    pub world: World,
    url: String,
    http: reqwest::Client,
    dir: tempfile::TempDir,
    stop: oneshot::Sender<()>,
    thread: std::thread::JoinHandle<()>,
    executor: tokio::runtime::Handle,
}

/// What is left of a runtime that crashed.
pub struct Remains {
    pub world: World,
    pub dir: tempfile::TempDir,
}

impl Remains {
    pub async fn restart(self) -> Runtime {
        let Self { world, dir } = self;
        let (stop, stopped) = oneshot::channel();
        let (started, parts) = oneshot::channel();
        let peer = Peer { url: world.url.clone(), token: Token::Fixed("runtime".into()) };
        let path = dir.path().to_owned();
        let run = async move {
            let store = Store::open(path).await.unwrap();
            let (namespace, mode) = ("test".into(), Mode::Cluster);
            let host = Host::start(HostOptions {
                task_objects: None,
                sandboxes: None,
                namespace,
                store,
                gateway: peer.clone(),
                models: peer,
                mode,
            })
            .await
            .unwrap();
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}/v1/agents", listener.local_addr().unwrap());
            let routers = host.routers(bridle_server::agent_routes(host.clone(), Arc::new(Roles)));
            tokio::spawn(axum::serve(listener, routers.api).into_future());
            assert!(started.send((host, url, tokio::runtime::Handle::current())).is_ok());
            let _ = stopped.await;
        };
        let executor = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let thread = std::thread::spawn(move || executor().block_on(run));
        let (host, url, executor) = parts.await.unwrap();
        let http = bridle_process::http_client().no_proxy().build().unwrap();
        Runtime { host, world, url, http, dir, stop, thread, executor }
    }
}

impl Runtime {
    /// Serves one Agent, named `a`.
    pub async fn start(spec: impl FnOnce(&World) -> Value) -> Self {
        let runtime = Remains { world: World::start().await, dir: tempfile::tempdir().unwrap() }.restart().await;
        runtime.serve("a", spec(&runtime.world)).await.unwrap();
        runtime
    }

    /// Drops every task where it stands.
    pub fn crash(self) -> Remains {
        let Self { host, world, dir, stop, thread, executor, .. } = self;
        let _inside = executor.enter();
        drop((host, stop));
        thread.join().unwrap();
        Remains { world, dir }
    }

    /// The Agent's id is its name.
    pub async fn serve(&self, name: &str, spec: Value) -> Result<(), PrepareError> {
        let files = [
            ("leave.md", format!("# Leave\n{LEAVE} Up to 5 unused days carry over.\n").into_bytes()),
            ("travel.md", format!("# Travel\n{HOTELS}\n").into_bytes()),
        ];
        let files = Arc::new(files.map(|(key, text)| (key.to_owned(), text)).into());
        let inputs = Inputs { config_maps: BTreeMap::from([("docs".into(), files)]), ..Inputs::default() };
        let spec = serde_json::from_value(spec).unwrap();
        let definition = AgentDefinition { id: name.into(), name: name.into(), revision: "r1".into(), spec, inputs };
        let host = self.host.clone();
        self.executor.spawn(async move { host.prepare(definition).await.map(|agent| host.serve(agent)) }).await.unwrap()
    }

    pub fn request(&self, method: Method, user: &str, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/{path}", self.url)).bearer_auth(user)
    }

    pub async fn get<T: DeserializeOwned>(&self, user: &str, path: &str) -> T {
        self.request(Method::GET, user, path).send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: Value) -> T {
        let response = self.request(Method::POST, "ada", path).json(&body).send().await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn ask(&self, message: &str) -> Answer {
        self.post("a/invoke", json!({"message": message})).await
    }

    pub async fn reply(&self, to: &Answer, message: &str) -> Answer {
        self.post("a/invoke", json!({"message": message, "threadId": to.thread_id})).await
    }

    pub async fn stream(&self, message: &str) -> Vec<StreamEvent> {
        let response = self.request(Method::POST, "ada", "a/stream").json(&json!({"message": message})).send().await;
        let mut parser = bridle_sse::Parser::new(1 << 20);
        parser.push(&response.unwrap().bytes().await.unwrap());
        std::iter::from_fn(|| parser.next_event().unwrap().map(|event| serde_json::from_str(event.data).unwrap()))
            .collect()
    }

    /// Starts a turn and leaves. Returns its thread's id and its trace's.
    pub async fn ask_and_leave(&self, message: &str) -> (String, String) {
        let response = self.request(Method::POST, "ada", "a/stream").json(&json!({"message": message})).send().await;
        let mut parser = bridle_sse::Parser::new(1 << 20);
        parser.push(&response.unwrap().chunk().await.unwrap().unwrap());
        match serde_json::from_str(parser.next_event().unwrap().unwrap().data).unwrap() {
            StreamEvent::Start { thread_id, trace_id } => (thread_id, trace_id),
            other => panic!("the stream began with {other:?}"),
        }
    }

    pub async fn trace(&self, id: &str) -> Trace {
        self.get("ada", &format!("a/traces/{id}")).await
    }

    pub async fn steps(&self, answer: &Answer, kind: StepKind) -> Vec<Step> {
        self.trace(&answer.trace_id).await.steps.into_iter().filter(|step| step.kind == kind).collect()
    }

    /// Waits for a turn's last reply.
    pub async fn result(&self, trace_id: &str) -> Answer {
        until(async || self.trace(trace_id).await.reply.filter(|reply| reply.outcome != Outcome::AwaitingApproval))
            .await
    }

    /// The first request in an Agent's queue.
    pub async fn first_request(&self, agent: &str) -> ApprovalRequest {
        self.host.approvals(agent).await.unwrap().requests.remove(0)
    }

    pub async fn rule(&self, agent: &'static str, state: ApprovalState, reason: Option<&str>) {
        let (host, ruling) = (self.host.clone(), ruling(&self.first_request(agent).await, state, reason));
        self.executor.spawn(async move { host.rule(agent, ruling).await }).await.unwrap().unwrap();
    }

    /// Oldest first.
    pub async fn audit(&self) -> Vec<AuditEvent> {
        self.get::<AuditLog>("auditor", "a/audit").await.entries.iter().rev().map(|entry| entry.event).collect()
    }
}
