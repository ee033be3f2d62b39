//! The task that takes one evaluation from its stored results to its end.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use bridle_crds::shorten;
use bridle_eval::{CaseResult, Report, Runner, Suite, Target};
use futures::TryStreamExt;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{Evaluation, EvaluationPhase as Phase, Examinee, Plan};
use crate::{
    Host,
    targets::{AgentTarget, Examiner, RouteTarget},
};

/// How soon a change that another replica has made is seen.
pub(super) const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// How long the revision of an unfinished evaluation may take to be prepared here, before it counts as gone.
const PATIENCE: Duration = Duration::from_secs(600);
const MAX_FAILED_CASES: usize = 20;
const MAX_MESSAGE_BYTES: usize = 1000;
const REVISION_GONE: &str = "its revision has been replaced or removed";

#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error("{0}")]
    Errored(String),
    #[error("{REVISION_GONE}")]
    Cancelled,
    #[error(transparent)]
    Store(#[from] bridle_store::Error),
}

impl From<bridle_eval::Error> for Stop {
    fn from(error: bridle_eval::Error) -> Self {
        Self::Errored(error.to_string())
    }
}

/// When each running evaluation was first seen with no revision here. To take one up then would cancel it.
#[derive(Default)]
struct Unprepared(HashMap<String, Instant>);

impl Unprepared {
    /// Takes the id of each running evaluation, and whether its revision is prepared.
    fn due<'a>(&mut self, running: impl Iterator<Item = (&'a str, bool)>, now: Instant) -> Vec<&'a str> {
        let earlier = std::mem::take(&mut self.0);
        let mut has_waited_enough = |id: &str| {
            let since = earlier.get(id).copied().unwrap_or(now);
            self.0.insert(id.to_owned(), since);
            now - since >= PATIENCE
        };
        running.filter(|(id, is_prepared)| *is_prepared || has_waited_enough(id)).map(|(id, _)| id).collect()
    }
}

impl Host {
    /// Goes on with the evaluations that a process left unfinished.
    pub async fn keep_evaluating(self) -> Infallible {
        super::metrics::announce();
        let mut unprepared = Unprepared::default();
        loop {
            match self.0.store.running_evaluations::<Evaluation>().await {
                Ok(running) => {
                    let has_revision = |id: &str, name: &String| self.0.evaluations.revisions.exact(id, name).is_some();
                    let running = running.iter().map(|it| {
                        let revision = it.summary.revision.as_ref();
                        (it.summary.id.as_str(), revision.is_none_or(|name| has_revision(&it.agent_id, name)))
                    });
                    unprepared.due(running, Instant::now()).into_iter().for_each(|id| self.take_up_evaluation(id));
                }
                Err(error) => tracing::warn!(%error, "can't look for unfinished evaluations"),
            }
            sleep(LOOK_AGAIN).await;
        }
    }

    pub(super) fn take_up_evaluation(&self, id: &str) {
        if !self.0.evaluations.at_work.lock().insert(id.to_owned()) {
            return;
        }
        let (host, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            if let Err(error) = host.work_on(&id).await {
                tracing::warn!(evaluation = id, %error, "an evaluation was interrupted, and will go on");
            }
            host.0.evaluations.at_work.lock().remove(&id);
        });
    }

    async fn work_on(&self, id: &str) -> bridle_store::Result<()> {
        let Some(store) = self.0.store.try_lease(&format!("evaluation/{id}")).await? else { return Ok(()) };
        let (Some(evaluation), Some(plan)) = (self.running(id).await?, store.evaluation_plan::<Plan>(id).await?) else {
            return Ok(());
        };
        let ended = tokio::select! {
            ended = self.sit(&store, evaluation, &plan) => ended,
            stop = self.until_unwanted(id, &plan) => Err(stop),
        };
        let (phase, why) = match ended {
            Ok(()) => return Ok(()),
            Err(Stop::Store(error)) => return Err(error),
            Err(stop @ Stop::Cancelled) => (Phase::Cancelled, stop.to_string()),
            Err(Stop::Errored(why)) => (Phase::Errored, shorten(&why, MAX_MESSAGE_BYTES)),
        };
        match self.running(id).await? {
            Some(evaluation) => self.stop_evaluation(evaluation, phase, &why).await,
            None => Ok(()),
        }
    }

    async fn running(&self, id: &str) -> bridle_store::Result<Option<Evaluation>> {
        let evaluation = self.0.store.evaluation(id).await?.map(Evaluation::from);
        Ok(evaluation.filter(|evaluation| evaluation.phase == Phase::Running))
    }

    async fn until_unwanted(&self, id: &str, plan: &Plan) -> Stop {
        loop {
            sleep(LOOK_AGAIN).await;
            let is_gone = matches!(
                &plan.examinee,
                Examinee::Agent { id, revision, .. } if self.0.evaluations.revisions.exact(id, revision).is_none()
            );
            if is_gone || matches!(self.running(id).await, Ok(None)) {
                return Stop::Cancelled;
            }
        }
    }

    async fn sit(&self, store: &bridle_store::Store, evaluation: Evaluation, plan: &Plan) -> Result<(), Stop> {
        let _slot = self.0.evaluations.slots[plan.trigger as usize].acquire().await;
        let (id, suite) = (evaluation.id.as_str(), plan.suite().map_err(Stop::Errored)?);
        let target = self.target_of(plan).ok_or(Stop::Cancelled)?;
        let judge = suite.judge.as_ref().map(|route| RouteTarget::new(self, route, None));
        let earlier: Vec<CaseResult> = store.sound_evaluation_results(id).await?;
        let (taken_over, mut results) = (earlier.len(), Vec::new());
        let judge = judge.as_ref().map(|judge| judge as &dyn Target);
        let runner = Runner::new(&suite, &*target).judged_by(judge).resuming(earlier);
        let (subject, mut trials) = (runner.subject().await?, runner.stream());
        while let Some(result) = trials.try_next().await? {
            if results.len() >= taken_over {
                store.add_evaluation_result(id, &result, result.is_error()).await?;
                self.0.evaluations.changes.send_replace(());
            }
            results.push(result);
        }
        let report = Report::new(&suite, subject, results, evaluation.started_at);
        let ended = conclude(evaluation.clone(), &suite, &report);
        store.end_evaluation(id, &ended, Some(&report), ended.may_go_on()).await?;
        super::metrics::count(&ended);
        self.0.evaluations.changes.send_replace(());
        tracing::info!(evaluation = id, suite = ended.suite, phase = ?ended.phase, score = report.score, "an evaluation ended");
        Ok(())
    }

    fn target_of(
        &self,
        Plan { examinee, hold, user, edits_callees, instructions, .. }: &Plan,
    ) -> Option<Box<dyn Target>> {
        Some(match examinee {
            Examinee::Agent { id, revision, .. } => {
                let agent = self.0.evaluations.revisions.exact(id, revision)?.agent;
                let examiner = Examiner { user: user.clone(), edits_callees: *edits_callees };
                Box::new(AgentTarget::new(self, agent, examiner, hold.clone()).instructed(instructions.clone()))
            }
            Examinee::Route(name) => Box::new(RouteTarget::new(self, name, hold.clone())),
        })
    }
}

fn conclude(evaluation: Evaluation, suite: &Suite, report: &Report) -> Evaluation {
    let first_error = report.results.iter().find(|result| result.is_error());
    let (phase, message) = match first_error {
        _ if report.passed => (Phase::Passed, None),
        Some(first) if passes_but_for_errors(suite, report) => {
            let (errors, cause) = (report.summary.errors, first.faults().join("; "));
            (
                Phase::Errored,
                Some(format!("{errors} of {} trials could not be run or graded: {cause}", evaluation.total)),
            )
        }
        _ => {
            let first = report.results.iter().find(|result| !result.passed);
            let example = first.map(|first| format!("in case {}, {}", first.id, first.faults().join(", ")));
            (Phase::Failed, Some(report.faults.iter().cloned().chain(example).collect::<Vec<_>>().join("; ")))
        }
    };
    let failed = report.cases().filter(|trials| trials.iter().any(|trial| !trial.passed));
    Evaluation {
        phase,
        message: message.map(|message| shorten(&message, MAX_MESSAGE_BYTES)),
        done: report.results.len() as u32,
        score: Some(report.score),
        failed_cases: failed.take(MAX_FAILED_CASES).map(|trials| trials[0].id.clone()).collect(),
        finished_at: Some(Timestamp::now()),
        ..evaluation
    }
}

/// An outage says nothing about a candidate, so it must neither pass it nor fail it.
fn passes_but_for_errors(suite: &Suite, report: &Report) -> bool {
    let at_best = |result: &CaseResult| CaseResult {
        id: result.id.clone(),
        trial: result.trial,
        passed: result.passed || result.is_error(),
        ..CaseResult::default()
    };
    Report::new(suite, report.subject.clone(), report.results.iter().map(at_best).collect(), report.started_at).passed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_evaluation_waits_for_its_revision_however_long_the_replica_has_run() {
        let (mut unprepared, start) = (Unprepared::default(), Instant::now());
        assert_eq!(unprepared.due([("old", false), ("ready", true)].into_iter(), start), ["ready"]);
        assert_eq!(unprepared.due([("old", false), ("new", false)].into_iter(), start + PATIENCE), ["old"]);
    }
}
