//! What a revision of an Agent says of itself while it serves. In a cluster it becomes part of the Agent's status.

use std::sync::Arc;

use bridle_crds::agent::release::UNKNOWN_LANGUAGE;
use bridle_protocol::state::{LiveCondition, LiveState};
use parking_lot::Mutex;
use tokio::sync::broadcast;

/// So many English texts in a row end `UnknownLanguage`. With one, mixed traffic would write the status at each turn.
const ENGLISH_IN_A_ROW: u32 = 20;

/// Clones share the state.
#[derive(Clone, Debug)]
pub struct Live(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    agent: String,
    state: Mutex<LiveState>,
    /// How many more English texts end `UnknownLanguage`.
    english_awaited: Mutex<u32>,
    changes: broadcast::Sender<String>,
}

impl Live {
    pub(crate) fn new(agent: &str, changes: broadcast::Sender<String>) -> Self {
        Self(Arc::new(Shared {
            agent: agent.to_owned(),
            state: Mutex::default(),
            english_awaited: Mutex::default(),
            changes,
        }))
    }

    pub fn get(&self) -> LiveState {
        self.0.state.lock().clone()
    }

    /// Each real change is a write to the Agent's status, so it must not follow every request.
    pub fn change(&self, change: impl FnOnce(&mut LiveState)) {
        let mut state = self.0.state.lock();
        let before = state.clone();
        change(&mut state);
        if *state != before {
            // Nobody listens in local mode.
            let _ = self.0.changes.send(self.0.agent.clone());
        }
    }

    pub fn set(&self, kind: &str, holds: bool, reason: &str, message: impl Into<String>) {
        let condition = LiveCondition { holds, reason: reason.to_owned(), message: message.into() };
        self.change(|state| {
            if state.conditions.insert(kind.to_owned(), condition.clone()).as_ref() != Some(&condition) {
                let (agent, message) = (&self.0.agent, &condition.message);
                tracing::info!(agent, condition = kind, holds, reason, message, "a condition changed");
            }
        });
    }

    /// Counts a text that a local model was given. `problem` says why it can't read it.
    pub(crate) fn note_language(&self, problem: Option<String>) {
        let mut awaited = self.0.english_awaited.lock();
        let was_raised = *awaited > 0;
        *awaited = if problem.is_some() { ENGLISH_IN_A_ROW } else { awaited.saturating_sub(1) };
        match problem {
            Some(message) if !was_raised => self.set(UNKNOWN_LANGUAGE, true, "NotEnglish", message),
            None if was_raised && *awaited == 0 => self.clear(UNKNOWN_LANGUAGE),
            _ => {}
        }
    }

    pub fn clear(&self, kind: &str) {
        if self.0.state.lock().conditions.contains_key(kind) {
            self.change(|state| drop(state.conditions.remove(kind)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_language_is_reported_once_and_ends_after_a_run_of_english() {
        let (sender, changes) = broadcast::channel(8);
        let live = Live::new("a", sender);
        for language in ["German", "French"] {
            live.note_language(Some(language.into()));
            (1..ENGLISH_IN_A_ROW).for_each(|_| live.note_language(None));
        }
        assert_eq!((changes.len(), live.get().conditions.len()), (1, 1));
        live.note_language(None);
        assert!(live.get().conditions.is_empty());
    }
}
