//! Which verb on which resource opens each route of Workflows and runs.

use std::sync::Arc;

use bridle_crds::Inputs;
use bridle_process::{Peer, Token};
use bridle_server::{Access, AccessError, Host, HostOptions, Mode, Resource, User, WorkflowDefinition};
use bridle_store::Store;
use reqwest::{Method, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;

/// A token is `USER VERB RESOURCE/NAME`, with `+` for the spaces, and allows just that.
struct OneRule;

#[async_trait::async_trait]
impl Access for OneRule {
    async fn authorize(&self, token: &str, verb: &str, resource: Resource, name: &str) -> Result<User, AccessError> {
        let user = token.strip_suffix(&format!("+{verb}+{}/{name}", resource.plural()));
        user.map(|user| User::new(user, Vec::new())).ok_or(AccessError::Forbidden)
    }
}

struct Api {
    url: String,
    _dir: tempfile::TempDir,
}

impl Api {
    /// Serves one Workflow, named `w`.
    async fn start() -> Self {
        let (dir, listener) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let unused = Peer { url: url.clone(), token: Token::Fixed(String::new()) };
        let (namespace, store) = ("test".into(), Store::open(dir.path()).await.unwrap());
        let options = HostOptions {
            task_objects: None,
            sandboxes: None,
            namespace,
            store,
            gateway: unused.clone(),
            models: unused,
            mode: Mode::Cluster,
        };
        let host = Host::start(options).await.unwrap();
        let spec = serde_json::from_value(json!({"steps": [{"name": "only", "compute": {}}]})).unwrap();
        let (id, name, revision) = ("w".into(), "w".into(), "r1".into());
        let definition = WorkflowDefinition { id, name, revision, spec, inputs: Inputs::default() };
        host.serve_workflow(host.prepare_workflow(definition).await.unwrap());
        let router = host.routers(bridle_server::workflow_routes(host.clone(), Arc::new(OneRule), None)).api;
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, _dir: dir }
    }

    async fn send(&self, token: &str, method: Method, path: &str) -> Response {
        let http = bridle_process::http_client().no_proxy().build().unwrap();
        let request = http.request(method, format!("{}/v1/{path}", self.url)).bearer_auth(token.replace(' ', "+"));
        request.header("idempotency-key", "shared").body("{}").send().await.unwrap()
    }

    async fn run_of(&self, user: &str) -> String {
        let reply = self.send(&format!("{user} invoke workflows/w"), Method::POST, "workflows/w/runs").await;
        assert_eq!(reply.status(), 201);
        reply.json::<Value>().await.unwrap()["name"].as_str().unwrap().to_owned()
    }
}

#[tokio::test]
async fn each_route_opens_to_one_rule_and_no_other() {
    let api = Api::start().await;
    let run = api.run_of("ada").await;
    let routes = [
        ("list workflows/", Method::GET, &["workflows"][..]),
        ("get workflows/w", Method::GET, &["workflows/w", "workflows/w/graph"]),
        ("invoke workflows/w", Method::POST, &["workflows/w/runs"]),
        ("list workflowruns/", Method::GET, &["runs", "workflows/w/runs"]),
        ("get workflowruns/RUN", Method::GET, &["runs/RUN", "runs/RUN/graph", "runs/RUN/events"]),
        ("get workflowruns/RUN", Method::GET, &["runs/RUN/approvals", "runs/RUN/approvals/id", "runs/RUN/audit"]),
        ("patch workflowruns/RUN", Method::POST, &["runs/RUN/cancel", "runs/RUN/retry"]),
    ];
    for (held, ..) in &routes {
        for (needed, method, paths) in &routes {
            for path in *paths {
                let token = format!("bob {}", held.replace("RUN", &run));
                let status = api.send(&token, method.clone(), &path.replace("RUN", &run)).await.status();
                assert_eq!(status == 403, held != needed, "{held} on {method} {path} gave {status}");
            }
        }
    }
}

#[tokio::test]
async fn an_invoker_reads_only_their_own_runs_and_has_keys_of_their_own() {
    let api = Api::start().await;
    let (hers, his) = (api.run_of("ada").await, api.run_of("bob").await);
    assert_ne!(hers, his);
    for (path, status) in [
        (format!("runs/{hers}"), 200),
        (format!("runs/{hers}/events"), 200),
        (format!("runs/{hers}/audit"), 403),
        (format!("runs/{his}"), 403),
        ("runs/missing".to_owned(), 403),
    ] {
        assert_eq!(api.send("ada invoke workflows/w", Method::GET, &path).await.status(), status, "{path}");
    }
}

#[tokio::test]
async fn nobody_starts_a_run_under_the_name_of_an_agents_own_user() {
    let reply = Api::start().await.send("bridle:account:1 invoke workflows/w", Method::POST, "workflows/w/runs").await;
    assert_eq!(reply.status(), 403);
}
