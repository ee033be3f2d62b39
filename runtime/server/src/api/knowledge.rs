//! An Agent's sources, their documents, uploads, and its graph.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{StatusCode, Uri},
};
use bridle_crds::agent::KnowledgeStatus;
use bridle_ingest::{Error, Library};
use bridle_knowledge::IndexError;
use bridle_protocol::knowledge::{DocumentEntry, DocumentList, KnowledgeOverview, MAX_FILE_BYTES, RelationList};
use tokio::sync::Semaphore;

use super::{Api, ApiError, Route, caller::Caller, input};

type Reply<T> = Result<Json<T>, ApiError>;

/// Each holds its file in memory.
static UPLOADS: Semaphore = Semaphore::const_new(4);

pub(super) fn routes() -> Vec<Route<Api>> {
    vec![
        Route::get("knowledge", overview, "update", "Show how each source stands").reply::<KnowledgeOverview>(),
        Route::post("knowledge/{id}/refresh", refresh, "update", "Read a source again now").reply::<KnowledgeStatus>(),
        Route::get("knowledge/{id}/documents", documents, "update", "List a source's files").reply::<DocumentList>(),
        Route::put("knowledge/{id}/documents", put, "update", "Upload a file, and index it")
            .query::<String>("path")
            .body_as::<String>("application/octet-stream")
            .reply::<DocumentEntry>(),
        Route::delete("knowledge/{id}/documents", delete, "update", "Delete an uploaded file")
            .query::<String>("path")
            .status(204),
        Route::get("graph", graph, "update", "List what the documents say of an entity")
            .query::<String>("entity")
            .reply::<RelationList>(),
    ]
}

fn served(api: &Api, agent: &str) -> Option<Arc<Library>> {
    api.host.0.doors.named(agent)?.library.clone()
}

/// Also returns the Agent's name.
async fn library(api: &Api, caller: &Caller) -> Result<(Arc<Library>, String), ApiError> {
    let (agent, _) = caller.authorize("update").await?;
    let missing = || ApiError::NotFound(format!("knowledge source: the Agent {} has none", agent.name));
    Ok((served(api, &agent.name).ok_or_else(missing)?, agent.name.clone()))
}

fn parameter(uri: &Uri, name: &'static str) -> Result<String, ApiError> {
    let pairs: Vec<(String, String)> = input::query(uri)?;
    let value = pairs.into_iter().find(|(key, _)| key == name).map(|(_, value)| value).unwrap_or_default();
    input::check_text(name, &value).map(|()| value)
}

async fn overview(State(api): State<Api>, caller: Caller) -> Reply<KnowledgeOverview> {
    let (library, _) = library(&api, &caller).await?;
    Ok(Json(KnowledgeOverview { status: library.status().await?, uploads: library.upload_sources() }))
}

async fn refresh(State(api): State<Api>, caller: Caller) -> Reply<KnowledgeStatus> {
    Ok(Json(library(&api, &caller).await?.0.refresh(Some(&caller.id)).await?))
}

async fn documents(State(api): State<Api>, caller: Caller) -> Reply<DocumentList> {
    Ok(Json(DocumentList { documents: library(&api, &caller).await?.0.documents(&caller.id).await? }))
}

async fn put(State(api): State<Api>, caller: Caller, uri: Uri, body: Body) -> Reply<DocumentEntry> {
    let (library, agent) = library(&api, &caller).await?;
    let path = parameter(&uri, "path")?;
    let _turn = UPLOADS.acquire().await;
    let entry = library.clone().put(caller.id.clone(), path, input::bytes(body, MAX_FILE_BYTES).await?).await?;
    tell_successor(&api, &agent, &library, &caller.id).await;
    Ok(Json(entry))
}

async fn delete(State(api): State<Api>, caller: Caller, uri: Uri) -> Result<StatusCode, ApiError> {
    let (library, agent) = library(&api, &caller).await?;
    library.clone().delete(caller.id.clone(), parameter(&uri, "path")?).await?;
    tell_successor(&api, &agent, &library, &caller.id).await;
    Ok(StatusCode::NO_CONTENT)
}

/// Another revision may have taken over while a file was being stored.
async fn tell_successor(api: &Api, agent: &str, used: &Arc<Library>, source: &str) {
    if let Some(successor) = served(api, agent).filter(|now| !Arc::ptr_eq(now, used)) {
        // It may not have this source at all.
        let _ = successor.refresh(Some(source)).await;
    }
}

async fn graph(State(api): State<Api>, caller: Caller, uri: Uri) -> Reply<RelationList> {
    let (library, _) = library(&api, &caller).await?;
    Ok(Json(RelationList { relations: library.knowledge().relations(&parameter(&uri, "entity")?).await }))
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound(what) => Self::NotFound(what),
            Error::Refused(why) => Self::Invalid(why),
            Error::Index(IndexError::TooLarge) => Self::Conflict(error.to_string()),
            Error::Store(error) => error.into(),
            error => Self::Unavailable(error.to_string()),
        }
    }
}
