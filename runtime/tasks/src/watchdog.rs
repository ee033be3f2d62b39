//! Acts on decisions, and on workers that fall silent, as one does whose node is cut off.

use std::{sync::Weak, time::Duration};

use bridle_crds::workflow::RunPhase;
use bridle_protocol::task::WORKER_HEARTBEAT;
use tokio::sync::broadcast::error::RecvError;

use crate::{Attempt, Result, Services, TaskError, Tasks};

pub(crate) const MAX_SILENCE: Duration = Duration::from_secs(90);

pub(crate) async fn watch(services: Weak<Services>, mut rulings: bridle_store::News) {
    let mut ticks = tokio::time::interval(WORKER_HEARTBEAT);
    // Whether something may have happened unseen: before this process started, or while the database failed.
    let mut is_behind = true;
    loop {
        let ruled = tokio::select! {
            ruled = rulings.recv() => Some(ruled),
            _ = ticks.tick() => None,
        };
        let Some(tasks) = services.upgrade().map(Tasks) else { return };
        let result = match ruled {
            Some(Ok(id)) if id.starts_with("task:") => tasks.settle(&id).await,
            Some(Ok(_)) => Ok(()),
            Some(Err(RecvError::Lagged(_))) => tasks.catch_up().await,
            Some(Err(RecvError::Closed)) => return,
            None if std::mem::take(&mut is_behind) => tasks.catch_up().await,
            None => tasks.replace_silent(MAX_SILENCE).await,
        };
        if let Err(error) = result
            && !matches!(error, TaskError::NoSuchTask)
        {
            tracing::warn!(%error, "can't go on with a task, and will try again");
            is_behind = true;
        }
    }
}

impl Tasks {
    /// A task that fails, or is deleted meanwhile, holds up no other.
    async fn catch_up(&self) -> Result<()> {
        let mut outcome = Ok(());
        for task in self.0.store.unfinished_tasks().await?.into_iter().map(|stored| stored.summary) {
            let caught_up = match task.phase {
                RunPhase::Waiting => self.settle(&task.id).await,
                RunPhase::Running => self.hold(&task.id).await.map(|record| self.expect_heartbeats(&record.task)),
                _ => Ok(()),
            };
            if !matches!(caught_up, Err(TaskError::NoSuchTask)) {
                outcome = outcome.and(caught_up);
            }
        }
        outcome
    }

    pub(crate) async fn replace_silent(&self, patience: Duration) -> Result<()> {
        let silent: Vec<_> = (self.0.heard.lock().iter())
            .filter(|(_, (_, heard))| heard.elapsed() >= patience)
            .map(|(id, (number, _))| Attempt { id: id.clone(), number: *number })
            .collect();
        for attempt in silent {
            self.lose(&attempt, &format!("It was silent for {} s.", patience.as_secs())).await?;
            // Another replica may have ended that attempt long ago.
            self.0.heard.lock().retain(|id, (number, _)| (id, *number) != (&attempt.id, attempt.number));
        }
        Ok(())
    }
}
