//! A run's events, replayed from a cursor and then live, as server-sent events or over a WebSocket.

use std::time::Duration;

use axum::{
    extract::{
        WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket, close_code, rejection::WebSocketUpgradeRejection},
    },
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response, sse::Event},
};
use futures::{StreamExt, stream::BoxStream};
use serde::Deserialize;

use super::{ApiError, caller::Caller};
use crate::api::input;

const PING_INTERVAL: Duration = Duration::from_secs(15);
const CLOSE_WAIT: Duration = Duration::from_secs(5);
/// A client has nothing to say but pings and its goodbye.
const MAX_CLIENT_MESSAGE_BYTES: usize = 1024;

type Events = BoxStream<'static, Result<Notice, ApiError>>;

/// An event of a run or a task.
pub(in crate::api) struct Notice {
    pub cursor: u64,
    pub name: &'static str,
    pub body: serde_json::Value,
}

#[derive(Deserialize)]
struct Cursor {
    #[serde(default)]
    after: u64,
}

pub(super) async fn follow(
    caller: Caller,
    headers: HeaderMap,
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    let id = caller.readable_run().await?;
    let (after, is_resumed) = cursor(&headers, &uri)?;
    if is_resumed && !wants_socket(&headers) {
        let run = caller.runs().detail(&id).await?;
        if run.summary.phase.is_finished() && after >= run.cursor {
            // The one status at which an EventSource stops reconnecting without an error.
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
    }
    let notices = caller.runs().events(&id, after).await?.map(|event| {
        let event = event?;
        Ok(Notice { cursor: event.cursor, name: event.change.name(), body: serde_json::json!(event) })
    });
    stream(notices.boxed(), &headers, upgrade)
}

/// Where to go on from, and whether the client is reconnecting.
pub(in crate::api) fn cursor(headers: &HeaderMap, uri: &Uri) -> Result<(u64, bool), ApiError> {
    let Cursor { after } = input::query(uri)?;
    // A client that reconnects keeps its URL, so the header is the later of the two.
    let resumed = last_event_id(headers)?;
    Ok((resumed.unwrap_or(after), resumed.is_some()))
}

pub(in crate::api) fn wants_socket(headers: &HeaderMap) -> bool {
    headers.get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

pub(in crate::api) fn stream(
    events: Events,
    headers: &HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    if wants_socket(headers) {
        let upgrade = upgrade.map_err(|fault| ApiError::Invalid(fault.body_text()))?;
        let upgrade = upgrade.max_message_size(MAX_CLIENT_MESSAGE_BYTES).max_frame_size(MAX_CLIENT_MESSAGE_BYTES);
        return Ok(upgrade.on_upgrade(|socket| relay(events, socket)));
    }
    let events = events.map(|event| match event {
        Ok(Notice { cursor, name, body }) => Event::default().id(cursor.to_string()).event(name).json_data(body),
        Err(error) => Event::default().event("error").json_data(error.body()),
    });
    Ok(bridle_interop::event_stream(events))
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<u64>, ApiError> {
    let Some(given) = headers.get("last-event-id").filter(|given| !given.is_empty()) else { return Ok(None) };
    let cursor = given.to_str().ok().and_then(|text| text.parse().ok());
    cursor.map(Some).ok_or_else(|| ApiError::Invalid("Last-Event-ID must be the cursor of an event".into()))
}

async fn relay(mut events: Events, mut socket: WebSocket) {
    let mut pings = tokio::time::interval_at(tokio::time::Instant::now() + PING_INTERVAL, PING_INTERVAL);
    let (code, reason) = loop {
        let message = tokio::select! {
            event = events.next() => match event {
                Some(Ok(event)) => Message::text(event.body.to_string()),
                Some(Err(error)) => break (close_code::ERROR, bridle_crds::shorten(&error.to_string(), 120)),
                None => break (close_code::NORMAL, "the run has finished".to_owned()),
            },
            _ = pings.tick() => Message::Ping(Default::default()),
            heard = socket.recv() => match heard {
                Some(Ok(_)) => continue,
                Some(Err(_)) | None => return,
            },
        };
        if socket.send(message).await.is_err() {
            return;
        }
    };
    if socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await.is_ok() {
        // Closing the connection before the client answers could cost it the last events.
        let _ = tokio::time::timeout(CLOSE_WAIT, socket.take_while(|heard| std::future::ready(heard.is_ok())).count())
            .await;
    }
}
