//! The memory that workers' sandbox requests share. Each is held whole, and must not crowd out the namespace's Agents.

use axum::{body::Bytes, extract::Request, http::header::CONTENT_LENGTH};
use bridle_sandboxes::{MAX_TRANSFER_BYTES, Refusal, SandboxError};
use futures::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

/// In bytes: room for the largest request, or for many smaller ones.
pub(super) struct Room(Semaphore);

impl Room {
    pub fn new() -> Self {
        Self(Semaphore::new(MAX_TRANSFER_BYTES))
    }

    /// Reads the body once there is room for it. The room is taken until the permit is dropped.
    pub async fn receive(&self, request: Request) -> Result<(Bytes, SemaphorePermit<'_>), SandboxError> {
        let length = request.headers().get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<u32>().ok());
        let length = length.filter(|length| *length as usize <= MAX_TRANSFER_BYTES).ok_or_else(|| {
            let message = format!("a request must state its length, of at most {} MiB", MAX_TRANSFER_BYTES >> 20);
            SandboxError::new(Refusal::InvalidSandbox, message)
        })?;
        let permit = self.0.acquire_many(length).await.map_err(SandboxError::unavailable)?;
        let (mut body, mut chunks) = (Vec::with_capacity(length as usize), request.into_body().into_data_stream());
        while let Some(chunk) = chunks.next().await {
            body.extend_from_slice(&chunk.map_err(SandboxError::unavailable)?);
            if body.len() > length as usize {
                return Err(SandboxError::new(Refusal::InvalidSandbox, "a request is longer than it states"));
            }
        }
        Ok((body.into(), permit))
    }
}

#[cfg(test)]
mod tests {
    use axum::body::Body;
    use futures::FutureExt;

    use super::*;

    fn stating(length: usize) -> Request {
        Request::builder().header(CONTENT_LENGTH, length).body(Body::from("tree")).unwrap()
    }

    #[tokio::test]
    async fn a_request_is_not_read_until_there_is_room_for_it() {
        let room = Room(Semaphore::new(6));
        let first = room.receive(stating(4)).await.unwrap();
        let mut second = Box::pin(room.receive(stating(4)));
        assert!(second.as_mut().now_or_never().is_none());
        drop(first);
        assert_eq!(second.await.unwrap().0, "tree");
    }

    #[tokio::test]
    async fn a_request_that_is_too_long_or_hides_its_length_is_refused() {
        for request in [stating(MAX_TRANSFER_BYTES + 1), stating(3), Request::new(Body::from("tree"))] {
            assert_eq!(Room::new().receive(request).await.unwrap_err().kind, Refusal::InvalidSandbox);
        }
    }
}
