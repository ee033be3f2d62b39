//! The routes that a task's worker calls, and the one on which the operator says that a worker is lost.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequestParts, Path, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bridle_crds::names;
use bridle_dossier::Dossier;
use bridle_process::bearer;
use bridle_protocol::task::{Assignment, LOST_WORKERS_PATH, WORKER_PATH, WorkerLost};
use bridle_server::Host;
use bridle_tasks::{Attempt, MAX_SAVED_BYTES, Report, TaskError, Tasks};
use kube::Client;

use super::{archives::Room, sandbox_runs};
use crate::{
    agents::sources::Sources,
    review::{ReviewError, TokenReviewer, refusal},
};

#[derive(Clone)]
pub(super) struct Api {
    pub host: Host,
    pub sources: Arc<Sources>,
    pub room: Arc<Room>,
    reviewer: TokenReviewer,
}

pub fn worker_router(client: Client, host: Host, sources: Arc<Sources>) -> Router {
    let reviewer = TokenReviewer::new(client, names::runtime_audience(&sources.namespace));
    let path = |rest: &str| format!("{WORKER_PATH}/{{id}}/{{number}}/{rest}");
    Router::new()
        .route(&path("begin"), post(begin))
        .route(&path("heartbeat"), post(heartbeat))
        .route(&path("report"), post(report))
        .route(&path("saved/{name}"), get(load).put(save))
        .route(&path("finish"), post(finish))
        .layer(DefaultBodyLimit::max(MAX_SAVED_BYTES))
        .route(&path("sandbox"), post(sandbox_runs::run))
        .with_state(Api { host, sources, room: Arc::new(Room::new()), reviewer })
}

pub fn lost_workers_router(tasks: Tasks) -> Router {
    let lose = async |State(tasks): State<Tasks>, Path(id): Path<String>, Json(lost): Json<WorkerLost>| {
        tasks.lose(&Attempt { id, number: lost.attempt }, &lost.cause).await.map_err(Refused)
    };
    Router::new().route(&format!("{LOST_WORKERS_PATH}/{{id}}"), post(lose)).with_state(tasks)
}

/// A worker that holds the token of the task and the attempt in the path. That attempt may be over.
pub(super) struct Worker {
    pub attempt: Attempt,
    pub tasks: Tasks,
}

impl FromRequestParts<Api> for Worker {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Response> {
        let path = Path::<Attempt>::from_request_parts(parts, api).await;
        let (Path(attempt), namespace) = (path.map_err(IntoResponse::into_response)?, &api.sources.namespace);
        let token = bearer(&parts.headers).ok_or_else(|| ReviewError::Rejected.into_response())?;
        let audience = names::worker_audience(namespace, &attempt.id, attempt.number);
        let caller = api.reviewer.review_for(token, &audience).await.map_err(IntoResponse::into_response)?;
        if caller.service_account() != Some((namespace, names::WORKER)) {
            return Err(refusal(StatusCode::FORBIDDEN, "forbidden", &format!("{} is no worker", caller.username)));
        }
        Ok(Self { attempt, tasks: api.host.tasks().clone() })
    }
}

pub(super) struct Refused(pub TaskError);

impl From<TaskError> for Refused {
    fn from(error: TaskError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let (status, code) = match &self.0 {
            TaskError::NoSuchTask | TaskError::Superseded => (StatusCode::GONE, "superseded"),
            TaskError::Invalid(_) | TaskError::NotYet(_) | TaskError::Tampered(_) => {
                (StatusCode::BAD_REQUEST, "invalid_request")
            }
            TaskError::Interrupted(_) | TaskError::Store(_) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        };
        refusal(status, code, &self.0.to_string())
    }
}

async fn begin(Worker { attempt, tasks }: Worker) -> Result<Json<Assignment>, Refused> {
    Ok(Json(tasks.begin(&attempt).await?))
}

async fn heartbeat(Worker { attempt, tasks }: Worker) -> Result<(), Refused> {
    Ok(tasks.heartbeat(&attempt).await.map(drop)?)
}

async fn report(Worker { attempt, tasks }: Worker, Json(report): Json<Report>) -> Result<(), Refused> {
    Ok(tasks.report(&attempt, report).await?)
}

async fn load(worker: Worker, Path((_, _, name)): Path<(String, u32, String)>) -> Result<Response, Refused> {
    Ok(match worker.tasks.load(&worker.attempt, &name).await? {
        Some(content) => content.into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

async fn save(worker: Worker, Path((_, _, name)): Path<(String, u32, String)>, content: Bytes) -> Result<(), Refused> {
    Ok(worker.tasks.save(&worker.attempt, &name, content.into()).await?)
}

async fn finish(Worker { attempt, tasks }: Worker, Json(dossier): Json<Dossier>) -> Result<(), Refused> {
    Ok(tasks.finish(&attempt, dossier).await?)
}
