//! Finds the files and symbols that an issue is about.
//!
//! ```text
//! files ─▶ syntax ─▶ passage ─▶ index (bm25, modules, graph)
//!                                 │
//! issue, traces ─▶ sub-queries ─▶ rank ─▶ context
//!                                 ├─ bm25       words, in whole files and in passages
//!                                 ├─ mentions   names, paths, stack frames, quotations
//!                                 ├─ graph      what the matches call and import
//!                                 └─ semantic   the embedder and the reranker, on a shortlist
//! ```
//!
//! `role` says what a file is for, `terms` what counts as a word, and `signal` what each kind of evidence is worth.

mod bm25;
mod context;
mod files;
mod graph;
mod index;
mod issue;
mod language;
mod mentions;
mod modules;
mod passage;
mod rank;
mod role;
mod semantic;
mod signal;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;
mod traces;

pub use context::{Context, Piece, Receipt};
pub use files::{IndexError, Skip};
pub use index::{CodeIndex, IndexSummary};
pub use issue::{IssueError, MAX_ISSUE_BYTES, SubQueries};
pub use rank::{Located, LocatedFile, Options};
pub use role::is_test_path;
pub use signal::{Signal, Signals};
pub use syntax::{Call, Outline, Symbol, SymbolKind, TestCase, outline, tests_in};
pub use traces::Frame;
