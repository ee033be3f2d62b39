//! An Agent's status, as a function of the Agent, what was observed and the time.

use bridle_crds::{
    Agent, AgentStatus,
    agent::release::CALIBRATED,
    condition::{self, READY, RECONCILING, STALLED},
    names,
};
use bridle_process::tls::secured;
use bridle_protocol::state::{HostedState, LiveCondition, LiveState, RevisionState};
use jiff::Timestamp;
use kube::ResourceExt;

use crate::{
    approvals::{self, Policy, Subject},
    hosted::Observed,
};

const MAX_LIVE_CONDITIONS: usize = 8;

pub fn decide(agent: &Agent, observed: &Observed, policy: &Policy, now: Timestamp) -> AgentStatus {
    let generation = agent.metadata.generation;
    let old = agent.status.clone().unwrap_or_default();
    if observed.is_inconclusive(agent) {
        return old;
    }

    // Nothing that belonged to another id carries over.
    let mut status = if old.id == observed.id { old.clone() } else { AgentStatus::default() };
    let runtime = agent.runtime_name();
    let service = secured(names::service_url(&runtime, &agent.namespace().unwrap_or_default()));
    status.observed_generation = generation;
    status.id.clone_from(&observed.id);
    status.url = Some(format!("{service}/v1/agents/{}", agent.name_any()));
    status.runtime = Some(runtime);
    (status.latest_revision, status.serving_revision) = observed.revisions(agent);

    let mut blocked = condition::find(&status.conditions, approvals::BLOCKED).cloned();
    // While the runtime is away, what it last said stands.
    let is_own = |kind: &str| [READY, RECONCILING, STALLED, approvals::BLOCKED].contains(&kind);
    let mut live: Vec<_> = status.conditions.iter().filter(|old| !is_own(&old.type_)).cloned().collect();
    if let Some(state) = observed.reported() {
        if state.serving.is_some() {
            let reported = state.live.conditions.iter().filter(|(kind, _)| !is_own(kind)).take(MAX_LIVE_CONDITIONS);
            let build = |(kind, live): (&String, &LiveCondition)| {
                condition::build(kind, live.holds, &live.reason, &live.message, &old.conditions, generation, now)
            };
            live = reported.map(build).collect();
            if !calibration_may_return(&state.live) {
                status.calibrated_for.clone_from(&state.live.calibrated_for);
            }
        }
        show_knowledge(&mut status, state);
        let shown = approvals::show(&Subject::of(agent), &state.approvals.requests, &status.decisions, policy);
        blocked = shown.condition(&old.conditions, generation, now);
        (status.approvals, status.decisions) = (shown.approvals, shown.decisions);
        status.pending_approvals = Some(state.approvals.pending).filter(|pending| *pending > 0);
    }
    status.conditions = observed.health("is answering").conditions(&old.conditions, generation, now);
    status.conditions.extend(blocked.into_iter().chain(live));
    status
}

/// An Agent that would be Ready is not while its host can't be published.
pub fn show_unpublished(status: &mut AgentStatus, agent: &Agent, trouble: condition::Health, now: Timestamp) {
    if condition::is_true(&status.conditions, READY) {
        let old = agent.status.as_ref().map_or(&[][..], |old| &old.conditions);
        let own = trouble.conditions(old, agent.metadata.generation, now);
        status.conditions.retain(|other| own.iter().all(|own| own.type_ != other.type_));
        status.conditions.splice(0..0, own);
    }
}

/// Whether the calibration's ConfigMap is missing or damaged. Its routes then go on keeping the models that it was
/// for, as a revision that is let go can't be had back.
fn calibration_may_return(live: &LiveState) -> bool {
    live.conditions.get(CALIBRATED).is_some_and(|it| !it.holds && it.reason != "CalibrationStale")
}

fn show_knowledge(status: &mut AgentStatus, state: &HostedState) {
    match status.serving_revision.as_ref().and_then(|revision| state.revisions.get(revision)) {
        Some(RevisionState::Prepared { knowledge }) => {
            let live = state.live.knowledge.as_ref().filter(|_| state.serving == status.serving_revision);
            status.knowledge = live.or(knowledge.as_ref()).cloned();
        }
        _ if state.serving.is_none() => status.knowledge = None,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bridle_crds::condition::{Health, is_true};
    use serde_json::json;

    use super::*;
    use crate::links::RuntimeView;

    fn decide(agent: &Agent, observed: &Observed, now: Timestamp) -> AgentStatus {
        super::decide(agent, observed, &Policy::NotInForce(String::new()), now)
    }

    fn agent(generation: i64, status: Option<AgentStatus>) -> Agent {
        let metadata = json!({"name": "a", "namespace": "n", "generation": generation});
        serde_json::from_value(json!({"metadata": metadata, "spec": {}, "status": status})).unwrap()
    }

    fn observed(revision: &str, serving: Option<&str>, reported: Option<RevisionState>) -> Observed {
        let state = HostedState {
            id: "id".to_owned(),
            revisions: reported.map(|state| (revision.to_owned(), state)).into_iter().collect(),
            serving: serving.map(str::to_owned),
            ..HostedState::default()
        };
        Observed {
            id: Some("id".to_owned()),
            revision: Ok(revision.to_owned()),
            runtime: RuntimeView::Up(Some(Arc::new(state))),
            hold: None,
        }
    }

    fn prepared() -> Option<RevisionState> {
        Some(RevisionState::Prepared { knowledge: Default::default() })
    }

    fn serving_r1() -> AgentStatus {
        decide(&agent(1, None), &observed("r1", Some("r1"), prepared()), Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn a_revision_serves_once_prepared_and_is_ready_once_served() {
        let steps =
            [observed("r1", None, None), observed("r1", None, prepared()), observed("r1", Some("r1"), prepared())];
        let seen = steps.map(|observed| {
            let status = decide(&agent(1, None), &observed, Timestamp::UNIX_EPOCH);
            (status.serving_revision.is_some(), is_true(&status.conditions, READY))
        });
        assert_eq!(seen, [(false, false), (true, false), (true, true)]);
    }

    #[test]
    fn a_broken_edit_stalls_while_the_last_good_revision_serves() {
        let failed = RevisionState::Failed { reason: "BadTable".to_owned(), message: String::new(), terminal: true };
        let invalid =
            Observed { revision: Err(Health::stalled("InvalidSpec", "")), ..observed("r1", Some("r1"), prepared()) };
        for observed in [observed("r2", Some("r1"), Some(failed)), invalid] {
            let status = decide(&agent(2, Some(serving_r1())), &observed, Timestamp::UNIX_EPOCH);
            assert_eq!(status.serving_revision.as_deref(), Some("r1"));
            assert!(is_true(&status.conditions, STALLED) && status.observed_generation == Some(2));
        }
    }

    #[test]
    fn nothing_changes_at_rest_or_while_the_operator_reconnects() {
        let at_rest = observed("r1", Some("r1"), prepared());
        let reconnecting = Observed { runtime: RuntimeView::Unknown, ..observed("r1", None, None) };
        for observed in [at_rest, reconnecting] {
            assert_eq!(decide(&agent(1, Some(serving_r1())), &observed, Timestamp::MAX), serving_r1());
        }
    }

    #[test]
    fn an_agent_keeps_its_models_while_its_calibration_is_missing_but_not_once_it_is_stale() {
        let calibrated_for = serde_json::from_value(json!([{"route": "chat", "models": ["old"]}])).unwrap();
        let agent = agent(1, Some(AgentStatus { calibrated_for, ..serving_r1() }));
        let routes_after = |reason: Option<&str>| {
            let mut observed = observed("r1", Some("r1"), prepared());
            if let (RuntimeView::Up(Some(state)), Some(reason)) = (&mut observed.runtime, reason) {
                let condition = LiveCondition { holds: false, reason: reason.to_owned(), message: String::new() };
                Arc::make_mut(state).live.conditions.insert(CALIBRATED.to_owned(), condition);
            }
            decide(&agent, &observed, Timestamp::UNIX_EPOCH).calibrated_for.len()
        };
        assert_eq!([Some("CalibrationMissing"), Some("CalibrationStale"), None].map(routes_after), [1, 0, 0]);
    }

    #[test]
    fn the_state_of_a_deleted_namesake_does_not_make_an_agent_ready() {
        let observed = Observed { id: Some("new".to_owned()), ..observed("r1", Some("r1"), prepared()) };
        let status = decide(&agent(1, Some(serving_r1())), &observed, Timestamp::UNIX_EPOCH);
        assert!(!is_true(&status.conditions, READY) && status.serving_revision.is_none());
    }
}
