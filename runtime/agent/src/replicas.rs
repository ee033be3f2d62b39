//! Turns among replicas. Whoever drives a turn holds its lease. One that waits for approval has no holder, and any
//! replica may wake it. The one process on SQLite also looks for turns that have lost their driver.

use std::{sync::Weak, time::Duration};

use bridle_store::{FREE_WORK, Lease, Result, Store, turn_lease};
use tokio::time::timeout;

use crate::{Engine, admission::Ticket, engine::Services};

/// Has the id of a turn that its holder is to cancel.
const CANCELS: &str = "turn-cancels";
/// Has the id of each turn that stops again after it was woken.
pub(crate) const STOPS: &str = "turn-stops";
/// How often to look for turns that a failure of the database has left with no driver.
const SWEEP_PERIOD: Duration = Duration::from_secs(5);

impl Engine {
    /// Waits for any other replica to stop driving the turn. If the ticket is cancelled, it asks that one to cancel.
    pub(crate) async fn lease_turn(&self, ticket: &Ticket, id: &str) -> Result<Lease> {
        let store = &self.0.store;
        let ask = || {
            if ticket.seat.cancel.is_cancelled() {
                store.tell_others(CANCELS, id);
            }
        };
        store.lease_asking(&turn_lease(id), ask).await
    }

    async fn take_over(&self, with_waiting: bool) -> Result<()> {
        let store = &self.0.store;
        let turns = if with_waiting { store.unheld_turns().await? } else { store.stranded_turns().await? };
        for (agent_id, id) in turns.into_iter().filter(|(_, id)| store.is_mine(id)) {
            if !self.0.seats.is_taken(&id) && self.0.directory.get_or_defer(&agent_id, &id).is_some() {
                self.wake(id);
            }
        }
        Ok(())
    }
}

pub(crate) fn join(services: Weak<Services>, store: &Store) {
    let (mut cancels, mut free_work, obeying) = (store.listen(CANCELS), store.listen(FREE_WORK), services.clone());
    tokio::spawn(async move {
        // Whoever asks goes on asking, so nothing is missed.
        while let (id, Some(services)) = (cancels.recv().await.unwrap_or_default(), obeying.upgrade()) {
            services.seats.ticket(&id).seat.cancel.cancel();
        }
    });
    tokio::spawn(async move {
        loop {
            // A replica may have stored one of a turn's several rulings, and ended before it woke the turn.
            let with_waiting = matches!(timeout(SWEEP_PERIOD, free_work.recv()).await, Ok(Err(_)));
            let Some(engine) = services.upgrade().map(Engine) else { return };
            if let Err(error) = engine.take_over(with_waiting).await
                && !error.is_closed()
            {
                tracing::warn!(%error, "can't look for turns that have no driver");
            }
        }
    });
}
