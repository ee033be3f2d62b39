//! Web search and page fetch.

mod fetch;
mod search;

pub(crate) use fetch::Fetcher;
pub(crate) use search::Searcher;

#[cfg(test)]
mod tests;
