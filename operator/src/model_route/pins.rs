//! The revisions that calibrated Agents stay on. A calibration belongs to a model, so a route that moves on keeps the
//! revision of that model for as long as an Agent needs it.

use std::collections::BTreeMap;

use bridle_crds::{
    Agent, ModelRoute, ModelRouteSpec,
    model_route::{
        ModelRouteStatus,
        status::{MAX_PINNED, MAX_PINNED_AGENTS, PinnedRevision, RolloutPhase},
    },
};
use kube::ResourceExt;

use super::{
    decide::{Decision, model_name},
    lineage::model_digest,
};
use crate::{context::Context, revisions};

/// An Agent, as `namespace/name`, and the digests of the route's models that it is calibrated for.
pub type Calibrated = (String, Vec<String>);

pub fn models_of<'a>(agent: &'a Agent, route: &str) -> Vec<&'a String> {
    let routes = agent.status.iter().flat_map(|status| &status.calibrated_for);
    routes.filter(|calibrated| calibrated.route == route).flat_map(|calibrated| &calibrated.models).collect()
}

pub fn is_pinned(route: &ModelRoute, agent: &Agent) -> bool {
    let has_pins = route.status.as_ref().is_some_and(|status| !status.pinned.is_empty());
    has_pins || !models_of(agent, &route.name_any()).is_empty()
}

pub fn update(context: &Context, route: &ModelRoute, decision: &mut Decision) {
    let name = route.name_any();
    let agents = context.agents.matching(|agent| !models_of(agent, &name).is_empty());
    let mut agents: Vec<Calibrated> = (agents.iter())
        .map(|agent| {
            let models = models_of(agent, &name).into_iter().cloned().collect();
            (format!("{}/{}", agent.namespace().unwrap_or_default(), agent.name_any()), models)
        })
        .collect();
    agents.sort();

    let spec_of = |name: &String| {
        let decided = decision.revisions.iter().find(|(revision, _)| revision.name_any() == *name);
        let stored = || revisions::content(context, &context.settings.namespace, name);
        Some((name.clone(), decided.map(|(_, spec)| spec.clone()).or_else(stored)?))
    };
    let (new, old) = (&decision.status, route.status.clone().unwrap_or_default());
    let served = [&new.serving_revision, &new.previous_revision].into_iter().flatten();
    let served = served.chain(old.pinned.iter().map(|pinned| &pinned.revision)).chain(&old.serving_revision);
    let served: Vec<_> = served.filter(|_| !agents.is_empty()).filter_map(spec_of).collect();
    decision.status.pinned = pinned(&decision.status, &served, &agents);
}

/// `served` holds the revisions that have served, the current one first.
fn pinned(
    status: &ModelRouteStatus,
    served: &[(String, ModelRouteSpec)],
    agents: &[Calibrated],
) -> Vec<PinnedRevision> {
    let candidate_in = |is_phase: fn(RolloutPhase) -> bool| {
        status.rollout.as_ref().filter(|rollout| is_phase(rollout.phase)).map(|rollout| &rollout.candidate)
    };
    let coming = candidate_in(RolloutPhase::is_walking);
    let rolled_back = candidate_in(|phase| phase == RolloutPhase::RolledBack);
    let digests: Vec<_> = served.iter().map(|(_, spec)| model_digest(&spec.primary)).collect();

    let mut stayers = BTreeMap::<usize, Vec<&String>>::new();
    for (agent, models) in agents {
        match digests.iter().position(|digest| models.contains(digest) && Some(digest) != rolled_back) {
            Some(0) if coming.is_none_or(|candidate| models.contains(candidate)) => {}
            Some(position) => stayers.entry(position).or_default().push(agent),
            None => {}
        }
    }
    let describe = |(position, agents): (usize, Vec<&String>)| PinnedRevision {
        revision: served[position].0.clone(),
        model: model_name(&served[position].1.primary),
        agent_count: agents.len() as u32,
        agents: agents.into_iter().take(MAX_PINNED_AGENTS).cloned().collect(),
    };
    stayers.into_iter().take(MAX_PINNED).map(describe).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec(model: &str) -> ModelRouteSpec {
        let spec = json!({"allowedNamespaces": ["*"], "primary": {"provider": "OpenAI", "model": model}});
        serde_json::from_value(spec).unwrap()
    }

    /// Where an Agent that is calibrated for `models` stays, while the rollout of `new` is in `phase`.
    fn stays_on(phase: &str, served: &[&str], models: &[&str]) -> Vec<String> {
        let digest = |model: &str| model_digest(&spec(model).primary);
        let rollout = json!({
            "phase": phase, "reason": "", "message": "", "model": "", "candidate": digest("new"), "rules": "",
            "attempt": 1, "baselineTrial": 0, "startedAt": "2026-01-01T00:00:00Z",
        });
        let status = serde_json::from_value(json!({"rollout": rollout})).unwrap();
        let served: Vec<_> = served.iter().map(|model| (format!("r-{model}"), spec(model))).collect();
        let agent = ("shop/support".to_owned(), models.iter().map(|model| digest(model)).collect());
        pinned(&status, &served, &[agent]).into_iter().map(|pinned| pinned.revision).collect()
    }

    #[test]
    fn an_agent_stays_on_its_model_until_it_is_calibrated_for_the_new_one() {
        assert_eq!(stays_on("Progressing", &["old"], &["old"]), ["r-old"]);
        assert_eq!(stays_on("Promoted", &["new", "between", "old"], &["old"]), ["r-old"]);
        assert!(stays_on("Progressing", &["old"], &["old", "new"]).is_empty());
        assert!(stays_on("Promoted", &["new", "old"], &["old", "new"]).is_empty());
    }

    #[test]
    fn a_model_that_was_rolled_back_is_kept_for_nobody() {
        assert!(stays_on("RolledBack", &["old", "new"], &["new"]).is_empty());
        assert!(stays_on("RolledBack", &["old", "new"], &["old"]).is_empty());
    }
}
