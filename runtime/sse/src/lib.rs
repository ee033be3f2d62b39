//! Server-sent events, with no I/O.
//!
//! - [`Parser`] turns bytes, cut anywhere, into [`Event`]s, and bounds what it holds.
//! - [`write_event`] and [`encode`] write them.

mod parser;
mod writer;

pub use parser::{Error, Event, Parser};
pub use writer::{encode, write_event};
