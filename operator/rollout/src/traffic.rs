//! What a rollout's state asks of gateways and of people.

use bridle_crds::{
    ApprovalSpec,
    model_route::{
        RolloutSpec,
        rollout::{EvaluationStep, RolloutStep, StepKind},
        status::{CandidateTraffic, RolloutPhase, RolloutStatus, ShadowLimits, TrafficPlan},
    },
};

use crate::State;

/// The steps so far that sent requests to the candidate, each with its trial.
pub fn trials<'a>(
    spec: &'a RolloutSpec,
    rollout: &'a RolloutStatus,
) -> impl DoubleEndedIterator<Item = (&'a RolloutStep, u64)> {
    spec.steps.iter().zip(&rollout.steps).filter_map(|(step, status)| Some((step, status.trial?)))
}

pub fn min_samples(step: &RolloutStep) -> u64 {
    match step.kind() {
        Some(StepKind::Shadow(shadow)) => shadow.min_samples,
        Some(StepKind::Canary(canary)) => canary.min_samples,
        _ => 0,
    }
}

/// Whether the step leaves the stable model no requests to be compared with.
pub fn takes_all(step: &RolloutStep) -> bool {
    step.canary.as_ref().is_some_and(|canary| canary.weight == 100)
}

/// Whether the step at `index` must prove the candidate good, and not only find nothing wrong. Proof needs requests on
/// both models, so it falls to the last step that has them, and to the last such canary, as a shadow gets no feedback.
/// A later step at weight 100 needs its own only for what that one could not see: other namespaces, or feedback.
pub fn needs_proof(steps: &[RolloutStep], index: usize) -> bool {
    let last_compared = steps.iter().rposition(|step| step.measures() && !takes_all(step));
    let last_answered = steps.iter().rposition(|step| step.canary.is_some() && !takes_all(step));
    let is_last = !steps.iter().skip(index + 1).any(RolloutStep::measures);
    let is_covered = || {
        let (proven, own) =
            (&steps[last_compared?].canary.as_ref()?.namespaces, &steps[index].canary.as_ref()?.namespaces);
        Some(proven.is_empty() || !own.is_empty() && own.iter().all(|namespace| proven.contains(namespace)))
    };
    [last_compared, last_answered].contains(&Some(index)) || is_last && is_covered() != Some(true)
}

pub fn step_name(step: &RolloutStep) -> String {
    let wave = |namespaces: &[String]| match namespaces {
        [] => String::new(),
        [only] => format!(" in {only}"),
        several => format!(" in {} namespaces", several.len()),
    };
    match step.kind() {
        Some(StepKind::Evaluation(_)) => "evaluation".to_owned(),
        Some(StepKind::Shadow(shadow)) => format!("shadow {}%{}", shadow.percent, wave(&shadow.namespaces)),
        Some(StepKind::Canary(canary)) => format!("canary {}%{}", canary.weight, wave(&canary.namespaces)),
        Some(StepKind::Pause(pause)) => format!("pause {}", pause.duration),
        Some(StepKind::Approval(_)) => "approval".to_owned(),
        None => "empty".to_owned(),
    }
}

/// How gateways are to split requests. A step that waits leaves the traffic of the one before it.
pub fn plan(state: &State, spec: &RolloutSpec, candidate_revision: &str) -> TrafficPlan {
    let candidate = state.rollout.as_ref().filter(|rollout| rollout.phase.is_walking()).and_then(|rollout| {
        let (percent, namespaces, shadow) = match trials(spec, rollout).next_back()?.0.kind()? {
            StepKind::Shadow(shadow) => {
                let limits =
                    ShadowLimits { max_concurrent: shadow.max_concurrent, max_spend_per_day: shadow.max_spend_per_day };
                (shadow.percent, &shadow.namespaces, Some(limits))
            }
            StepKind::Canary(canary) => (canary.weight, &canary.namespaces, None),
            StepKind::Evaluation(_) | StepKind::Pause(_) | StepKind::Approval(_) => return None,
        };
        Some(CandidateTraffic {
            revision: candidate_revision.to_owned(),
            seed: rollout.attempt,
            percent,
            shadow,
            namespaces: namespaces.clone(),
            held_back: rollout.held_back.clone(),
        })
    });
    let evaluating = state.rollout.as_ref().filter(|rollout| rollout.phase.is_walking()).is_some_and(|rollout| {
        spec.steps.iter().skip(rollout.steps.len().saturating_sub(1)).any(|step| step.evaluation.is_some())
    });
    TrafficPlan { trial: state.trial, candidate, evaluating }
}

/// The index and the rules of the evaluation step that the rollout waits at.
pub fn awaited_evaluation<'a>(spec: &'a RolloutSpec, rollout: &RolloutStatus) -> Option<(usize, &'a EvaluationStep)> {
    let index = rollout.steps.len().checked_sub(1).filter(|_| rollout.phase.is_walking())?;
    Some((index, spec.steps.get(index)?.evaluation.as_ref()?))
}

/// The index and the rules of the approval step that the rollout waits at.
pub fn awaited_approval<'a>(spec: &'a RolloutSpec, rollout: &RolloutStatus) -> Option<(usize, &'a ApprovalSpec)> {
    let index = rollout.steps.len().checked_sub(1).filter(|_| rollout.phase == RolloutPhase::AwaitingApproval)?;
    Some((index, spec.steps.get(index)?.approval.as_ref()?))
}
