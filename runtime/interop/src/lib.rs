//! An Agent as an OpenAI model, an MCP server and an A2A agent.
//!
//! Each module translates one protocol to a [`Visit`], so every turn meets the same limits, gate and approvals.

pub mod a2a;
mod events;
pub mod mcp;
pub mod openai;
mod text;
mod visit;

pub use events::event_stream;
pub use visit::{Error, Visit};
