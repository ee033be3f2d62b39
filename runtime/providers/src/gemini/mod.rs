//! Google's Gemini API.

mod embeddings;
mod reply;
mod request;

pub(crate) use embeddings::{embeddings_reply, embeddings_request};
pub(crate) use reply::{Decoder, reply};
pub(crate) use request::request;
