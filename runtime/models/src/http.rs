//! The routes of the models process. Whoever serves them adds authentication.

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use bridle_protocol::agent::{ErrorBody, ErrorDetail};
use bridle_protocol::models::{
    BULK_HEADER, MAX_BATCH, MAX_PASSAGE_BYTES, MAX_QUESTION_BYTES, Model, ModelStatus, STATUS_PATH,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Models, Priority, RunError};

/// Enough for the longest request with every character escaped.
const MAX_BODY_BYTES: usize = 7 * MAX_BATCH * (MAX_PASSAGE_BYTES + MAX_QUESTION_BYTES);

pub fn router(models: Models) -> Router {
    Router::new()
        .route(&format!("{STATUS_PATH}/{{model}}"), get(status))
        .merge(work(Model::Embedder, Models::embed))
        .merge(work(Model::Reranker, Models::rerank))
        .merge(work(Model::Verifier, Models::entail))
        .merge(work(Model::Reader, Models::read))
        .merge(work(Model::Rereader, Models::reread))
        .merge(work(Model::Examiner, Models::examine))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(models)
}

async fn status(State(models): State<Models>, Path(model): Path<Model>) -> (StatusCode, Json<ModelStatus>) {
    let status = models.status(model);
    let is_ready = matches!(status, ModelStatus::Ready { .. });
    (if is_ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(status))
}

fn work<Request, Reply, Running>(model: Model, run: fn(Models, Request, Priority) -> Running) -> Router<Models>
where
    Request: DeserializeOwned + Send + 'static,
    Reply: Serialize + 'static,
    Running: Future<Output = Result<Reply, RunError>> + Send + 'static,
{
    let handler =
        post(move |State(models), headers: HeaderMap, request: Result<Json<Request>, JsonRejection>| async move {
            let priority = if headers.contains_key(BULK_HEADER) { Priority::Bulk } else { Priority::Interactive };
            match request {
                Ok(Json(request)) => run(models, request, priority).await.map(Json).into_response(),
                Err(rejection) => error(rejection.status(), "invalid_request", rejection.body_text()),
            }
        });
    let observed = axum::middleware::from_fn_with_state(model, crate::observe::request);
    Router::new().route(model.path(), handler.route_layer(observed))
}

impl IntoResponse for RunError {
    fn into_response(self) -> Response {
        let (status, code) = match self {
            Self::NotLoaded(_) => (StatusCode::SERVICE_UNAVAILABLE, "not_loaded"),
            Self::TooLong(_) => (StatusCode::PAYLOAD_TOO_LARGE, "too_long"),
            Self::Busy => (StatusCode::TOO_MANY_REQUESTS, "busy"),
            Self::Model(_) => (StatusCode::INTERNAL_SERVER_ERROR, "model_failed"),
        };
        error(status, code, self.to_string())
    }
}

fn error(status: StatusCode, code: &str, message: String) -> Response {
    (status, Json(ErrorBody { error: ErrorDetail { code: code.into(), message } })).into_response()
}
