//! The reply of every route that streams server-sent events.

use axum::response::{
    IntoResponse, Response, Sse,
    sse::{Event, KeepAlive},
};
use futures::Stream;

/// It is kept alive while idle, and asks a proxy not to hold events back.
pub fn event_stream(events: impl Stream<Item = Result<Event, axum::Error>> + Send + 'static) -> Response {
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}
