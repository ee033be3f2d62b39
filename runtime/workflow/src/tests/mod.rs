//! Whole runs, on a real database, against a server that plays the gateway, a shop and an outside agent.

mod commands;
mod durability;
mod outages;
mod steps;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{get, post},
};
use bridle_agent::{Agent, AgentParts, Engine, Gateway};
use bridle_crds::{AgentSpec, ApprovalState, Inputs, RecordedDecision, Verdict};
use bridle_process::{Peer, Token};
use bridle_protocol::{
    User,
    approval::{ApprovalRequest, Ruling},
    run::{RunDetail, RunPhase, StepPhase},
};
use bridle_store::Store;
use bridle_tools::{Mode, Toolbox};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::{NewRun, RunError, Runs, WorkflowDefinition};

#[derive(Default)]
struct Script {
    /// The model's next messages.
    replies: VecDeque<Value>,
    prompts: Vec<Value>,
    /// The last part of each path that was called.
    calls: Vec<String>,
    failing: Vec<&'static str>,
    hanging: Vec<&'static str>,
}

type Shared = Arc<Mutex<Script>>;

struct World {
    url: String,
    script: Shared,
    data: tempfile::TempDir,
    /// Set to use PostgreSQL instead.
    namespace: Option<String>,
    _server: Runtime,
}

async fn complete(State(script): State<Shared>, Json(request): Json<Value>) -> Json<Value> {
    let mut script = script.lock();
    script.prompts.push(request);
    Json(json!({"choices": [{"message": script.replies.pop_front(), "finish_reason": "stop"}]}))
}

async fn shop(State(script): State<Shared>, Path(item): Path<String>) -> (StatusCode, Json<Value>) {
    script.lock().calls.push(item.clone());
    while script.lock().hanging.contains(&item.as_str()) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    let fails = script.lock().failing.contains(&item.as_str());
    (if fails { StatusCode::CONFLICT } else { StatusCode::OK }, Json(json!({"answer": item})))
}

impl World {
    fn new() -> Self {
        let (script, server) = (Shared::default(), Builder::new_multi_thread().worker_threads(1).enable_all().build());
        let server = server.unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router =
            Router::new().route("/v1/chat/completions", post(complete)).route("/shop/{item}", get(shop).post(shop));
        server.spawn(axum::serve(listener, router.with_state(script.clone())).into_future());
        Self { url, script, data: tempfile::tempdir().unwrap(), namespace: None, _server: server }
    }

    /// Runs `life` in a runtime that then stops dead, as in a crash.
    fn live<T>(&self, life: impl AsyncFnOnce(&Process) -> T) -> T {
        Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap().block_on(async {
            let store = match &self.namespace {
                Some(namespace) => Store::connect(bridle_test_postgres::url(), namespace, "runtime").await.unwrap(),
                None => Store::open(self.data.path()).await.unwrap(),
            };
            let peer = Peer { url: self.url.clone(), token: Token::Fixed("runtime".into()) };
            let gateway = Gateway::new(peer.clone()).unwrap();
            let agents = Engine::start(store.clone(), gateway.clone(), bridle_extractive::Reader::new(peer), None);
            let agents = agents.await.unwrap();
            let runs = Runs::open(
                store.clone(),
                gateway,
                agents.clone(),
                bridle_tasks::Tasks::open(store.clone(), None),
                Mode::Cluster,
            )
            .await
            .unwrap();
            life(&Process { store, agents, runs }).await
        })
    }

    /// `look` is a GET, `buy` a POST that needs no approval, and `refund` one that does.
    fn tools(&self) -> Value {
        let http = |method: &str| {
            let parameters =
                json!({"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]});
            json!({"method": method, "url": format!("{}/shop/${{args.item}}", self.url), "parameters": parameters})
        };
        json!([
            {"name": "look", "http": http("GET")},
            {"name": "buy", "http": http("POST"), "approval": {"required": false}},
            {"name": "refund", "http": http("POST")},
        ])
    }

    fn say(&self, texts: &[&str]) {
        self.script.lock().replies.extend(texts.iter().map(|text| json!({"content": text})));
    }

    fn calls(&self) -> Vec<String> {
        self.script.lock().calls.clone()
    }

    async fn called(&self, item: &str) {
        until(async || self.calls().iter().any(|call| call == item).then_some(())).await;
    }
}

fn tool(name: &str, item: &str) -> Value {
    json!({"name": name, "arguments": {"item": item}})
}

async fn until<T>(check: impl AsyncFn() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = check().await {
            return found;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the condition never held");
}

struct Process {
    store: Store,
    agents: Engine,
    runs: Runs,
}

impl Process {
    async fn serve(&self, name: &str, spec: Value) {
        let (id, name, spec) = (name.to_owned(), name.to_owned(), serde_json::from_value(spec).unwrap());
        let definition = WorkflowDefinition { id, name, revision: "1".into(), spec, inputs: Inputs::default() };
        self.runs.serve(self.runs.prepare(definition).await.unwrap());
    }

    async fn serve_agent(&self, tools: Value) {
        let spec: AgentSpec = serde_json::from_value(json!({"modelRef": {"name": "chat"}, "tools": tools})).unwrap();
        let toolbox = Toolbox::build(&spec.tools, &Inputs::default(), &Mode::Cluster).await.unwrap();
        let [id, name, revision] = ["clerk"; 3].map(String::from);
        let parts = AgentParts {
            id,
            name,
            revision,
            spec,
            knowledge: None,
            toolbox,
            context_window: None,
            live: self.agents.new_live("agent"),
            calibration: None,
        };
        self.agents.serve(Arc::new(Agent::new(parts)));
    }

    fn new_run(id: &str) -> NewRun {
        let (id, name, requested_by) = (id.to_owned(), id.to_owned(), Some(User::new("ada", Vec::new())));
        NewRun { id, name, workflow: "main".into(), inputs: Default::default(), requested_by, no_llm: false }
    }

    /// Starts the run `r` of the Workflow `main`.
    async fn start(&self, spec: Value) {
        self.serve("main", spec).await;
        self.runs.start(Self::new_run("r")).await.unwrap();
    }

    /// Waits until the run `id` waits or has finished, and expects that to be in `phase`.
    async fn reaches(&self, id: &str, phase: RunPhase) -> RunDetail {
        let is_there = |run: &RunDetail| run.summary.phase == phase || run.summary.phase.is_finished();
        let run = until(async || Some(self.runs.detail(id).await.unwrap()).filter(is_there)).await;
        assert_eq!(run.summary.phase, phase, "{run:#?}");
        run
    }

    async fn pending(&self, owner: &str) -> ApprovalRequest {
        let queue = async || self.store.approval_queue(owner).await.unwrap().requests;
        until(async || queue().await.into_iter().find(|request| request.state == ApprovalState::Pending)).await
    }

    async fn decide(&self, owner: &str, verdict: Verdict) {
        let ApprovalRequest { occasion, digest, .. } = self.pending(owner).await;
        let state = if verdict == Verdict::Approve { ApprovalState::Approved } else { ApprovalState::Rejected };
        let decisions =
            vec![RecordedDecision { user: "bob".into(), verdict, reason: None, at: jiff::Timestamp::now() }];
        self.agents.rule(owner, Ruling { id: occasion.clone(), occasion, digest, decisions, state }).await.unwrap();
    }
}

fn why<'a>(run: &'a RunDetail, step: &str) -> (StepPhase, &'a str) {
    let step = &run.steps[step].summary;
    (step.phase, step.reason.as_deref().unwrap_or_default())
}
