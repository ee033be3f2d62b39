use std::{io, time::Duration};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("the repository's URL {0}")]
    Url(&'static str),
    #[error("the repository's Secret {0}")]
    Credentials(String),
    #[error("the repository has no branch or tag {0:?}; a commit needs its full id")]
    NoSuchRef(String),
    #[error("the repository has no commit {0}")]
    NoSuchCommit(String),
    #[error("the repository is empty, or has no default branch: name a ref")]
    Empty,
    #[error("the repository can't be read; check its URL and its Secret: {0}")]
    Refused(String),
    #[error("the git server can't be reached: {0}")]
    Unreachable(String),
    #[error("the repository is too large: it has more than {0}")]
    TooLarge(String),
    #[error("git took longer than {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("the patch can't be applied: {0}")]
    Patch(String),
    #[error("git failed: {0}")]
    Failed(String),
    #[error("git can't be run: {0}")]
    Io(#[from] io::Error),
}

impl GitError {
    /// Git has one exit code for every fault of a server, so only its words tell them apart.
    pub(crate) fn of_server(self) -> Self {
        const OUTAGES: [&str; 12] = [
            "could not resolve",
            "failed to connect",
            "connection refused",
            "connection reset",
            "timed out",
            "too slow",
            "unreachable",
            "no route to host",
            "early eof",
            "empty reply",
            "returned error: 5",
            "returned error: 429",
        ];
        let Self::Failed(message) = self else { return self };
        let words = message.to_lowercase();
        if OUTAGES.iter().any(|sign| words.contains(sign)) {
            Self::Unreachable(message)
        } else if words.contains("terminal prompts disabled") {
            Self::Refused("the server asks for a username and a password".into())
        } else {
            Self::Refused(message)
        }
    }
}
