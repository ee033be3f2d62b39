//! Lists, streams, reports and comparisons.

use axum::{
    Json,
    http::{Uri, header},
    response::{IntoResponse, Response, sse::Event},
};
use bridle_eval::{Comparison, Report, compare};
use futures::StreamExt;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ApiError, Caller, start::is_name};
use crate::{
    api::input::{self, query},
    evaluations::{Evaluation, EvaluationEvent, EvaluationList, EvaluationPhase, Examinee},
};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "ReportFormat")]
pub(super) enum Format {
    #[default]
    Json,
    Html,
    Markdown,
    Junit,
}

pub(super) async fn list(caller: Caller, uri: Uri) -> Result<Json<EvaluationList>, ApiError> {
    #[derive(Deserialize)]
    struct Filter {
        agent: Option<String>,
        route: Option<String>,
    }
    let Filter { agent, route } = query(&uri)?;
    let route = route.filter(|name| !name.is_empty());
    let agent = agent.filter(|name| !name.is_empty());
    caller.authorize("get", agent.as_deref()).await?;
    let (host, page) = (&caller.api.host.0, input::page(&uri)?);
    if page.before.as_ref().is_some_and(|id| uuid::Uuid::try_parse(id).is_err()) {
        return Err(ApiError::Invalid("before must be the id of an evaluation".to_owned()));
    }
    let owner = match (agent, route) {
        (Some(name), None) => match host.evaluations.revisions.newest(&name) {
            Some(prepared) => Some(prepared.agent.id.clone()),
            None => return Err(ApiError::NotFound(format!("Agent ready in namespace {}: {name}", host.namespace))),
        },
        (None, Some(name)) if is_name(&name) => Some(Examinee::Route(name).owner()),
        (None, None) => None,
        _ => return Err(ApiError::Invalid("name at most one Agent or one route".to_owned())),
    };
    let stored = host.store.evaluations(owner.as_deref(), page.before.as_deref(), page.limit).await?;
    Ok(Json(EvaluationList { evaluations: stored.into_iter().map(Evaluation::from).collect() }))
}

pub(super) async fn one(caller: Caller) -> Result<Json<Evaluation>, ApiError> {
    caller.evaluation("get", &caller.id).await.map(Json)
}

pub(super) async fn events(caller: Caller) -> Result<Response, ApiError> {
    let id = caller.evaluation("get", &caller.id).await?.id;
    let events = caller.api.host.follow_evaluation(id).map(|event| match event {
        Ok(event @ EvaluationEvent::Case { .. }) => Event::default().event("case").json_data(event),
        Ok(event @ EvaluationEvent::End { .. }) => Event::default().event("end").json_data(event),
        Err(error) => Event::default().event("error").json_data(ApiError::from(error).body()),
    });
    Ok(bridle_interop::event_stream(events))
}

async fn report_of(caller: &Caller, id: &str) -> Result<Report, ApiError> {
    let evaluation = caller.evaluation("get", id).await?;
    caller.api.host.0.store.evaluation_report(id).await?.ok_or_else(|| {
        ApiError::Conflict(match evaluation.phase {
            EvaluationPhase::Running => format!("evaluation {id} is still running"),
            _ => format!("evaluation {id} has no report: {}", evaluation.message.unwrap_or_default()),
        })
    })
}

pub(super) async fn report(caller: Caller, uri: Uri) -> Result<Response, ApiError> {
    #[derive(Deserialize)]
    struct Wanted {
        #[serde(default)]
        format: Format,
    }
    let report = report_of(&caller, &caller.id).await?;
    let (media_type, render): (_, fn(&Report) -> String) = match query::<Wanted>(&uri)?.format {
        Format::Json => return Ok(Json(report).into_response()),
        Format::Html => ("text/html; charset=utf-8", bridle_eval_report::html),
        Format::Markdown => ("text/markdown; charset=utf-8", bridle_eval_report::markdown),
        Format::Junit => ("application/xml", bridle_eval_report::junit),
    };
    let text = tokio::task::spawn_blocking(move || render(&report)).await.map_err(|_| ApiError::Internal)?;
    let policy = (header::CONTENT_SECURITY_POLICY, bridle_eval_report::CONTENT_SECURITY_POLICY);
    Ok(([(header::CONTENT_TYPE, media_type), policy], text).into_response())
}

pub(super) async fn comparison(caller: Caller, uri: Uri) -> Result<Json<Comparison>, ApiError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Against {
        baseline: String,
        max_drop: Option<f64>,
    }
    let report = report_of(&caller, &caller.id).await?;
    let Against { baseline, max_drop } = query(&uri)?;
    if max_drop.is_some_and(|drop| !(0.0..=1.0).contains(&drop)) {
        return Err(ApiError::Invalid("maxDrop must be from 0 to 1".to_owned()));
    }
    let baseline = report_of(&caller, &baseline).await?;
    let compared = tokio::task::spawn_blocking(move || compare(&report, &baseline, max_drop)).await;
    compared.map_err(|_| ApiError::Internal)?.map(Json).map_err(|error| ApiError::Conflict(error.to_string()))
}
