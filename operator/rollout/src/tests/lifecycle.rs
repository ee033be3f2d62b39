use bridle_crds::{
    ApprovalState,
    model_route::{
        command::Command,
        status::{RolloutPhase::*, SignalVerdict},
    },
};
use bridle_protocol::rollout::RouteSamples;

use super::{
    models::{Model, USUAL},
    world::{EXAMPLE, World, spec},
};
use crate::{Evidence, missed_lately, traffic::needs_proof};

const BROKEN: Model = Model { error_rate: 1.0, ..USUAL };
const CANARY: &str = "steps: [{canary: {weight: 50}}]";
const BAKED: &str = "{objectives: {errorRate: 0.05, p95Latency: 3s, costPerRequest: 0.002}, bake: 5m}";

fn world(yaml: &str) -> World {
    World::new(spec(yaml), 1)
}

fn awaiting_approval() -> World {
    let mut world = world(EXAMPLE);
    world.run(USUAL);
    assert_eq!(world.phase(), AwaitingApproval);
    world
}

#[test]
fn a_good_model_walks_every_step() {
    let mut world = awaiting_approval();
    assert_eq!(world.traffic().unwrap().percent, 10);
    world.rule(ApprovalState::Approved);
    assert_eq!(world.traffic().unwrap().percent, 50);
    world.run(USUAL);
    assert_eq!(world.standing(), (Promoted, "WithinTolerance", "new"));
    assert_eq!((world.traffic(), world.count("StepPassed")), (None, 4));
}

#[test]
fn each_signal_can_roll_a_candidate_back() {
    let watched = Model { violation_rate: Some(0.001), ..USUAL };
    for (candidate, reason) in [
        (BROKEN, "ErrorBurn"),
        (Model { median_seconds: 8.0, ..watched }, "LatencyBurn"),
        (Model { error_rate: 0.05, ..watched }, "ErrorRateIncreased"),
        (Model { median_seconds: 2.0, ..watched }, "LatencyIncreased"),
        (Model { median_cost: 0.002, ..watched }, "CostIncreased"),
        (Model { quality: Some(0.6), ..watched }, "QualityDropped"),
        (Model { violation_rate: Some(0.1), ..watched }, "SafetyViolationsIncreased"),
    ] {
        let mut world = world(CANARY);
        (0..60).for_each(|_| world.send_to("shop", 500, watched, candidate));
        assert_eq!(world.standing(), (RolledBack, reason, "old"), "{}", world.rollout().message);
        assert_eq!((world.traffic(), world.count("RolloutStarted")), (None, 1), "it is not tried again");
    }
}

#[test]
fn an_outage_of_both_models_is_not_blamed_on_the_candidate() {
    let mut world = world(CANARY);
    let shaky = Model { error_rate: 0.6, ..USUAL };
    (0..50).for_each(|_| world.send_to("shop", 20, shaky, shaky));
    assert_eq!(world.phase(), Progressing);
}

#[test]
fn no_traffic_is_inconclusive_until_some_comes() {
    let mut world = world(CANARY);
    world.wait(301);
    world.wait(86_400);
    assert_eq!(world.standing(), (Inconclusive, "TooLittleEvidence", "old"));
    assert_eq!(world.count("Inconclusive"), 1);
    world.send(40_000, USUAL);
    assert_eq!(world.phase(), Promoted);
}

#[test]
fn the_least_number_of_samples_is_not_yet_proof() {
    let mut world = world(CANARY);
    world.send(400, Model { error_rate: 0.0, quality: Some(0.92), median_seconds: 0.7, ..USUAL });
    assert!(world.rollout().message.contains("too few samples"), "{}", world.rollout().message);
}

#[test]
fn a_signal_that_nobody_reports_is_unmeasured_and_does_not_block() {
    let mut world = world(CANARY);
    let unscored = Model { quality: None, ..USUAL };
    world.send_to("shop", 100, unscored, unscored);
    let unmeasured = world.analysis().signals.into_iter().map(|signal| signal.verdict == SignalVerdict::Unmeasured);
    assert!(unmeasured.eq([false, false, false, true, true]));
    world.send_to("shop", 20_000, unscored, unscored);
    assert_eq!(world.phase(), Promoted);
}

#[test]
fn feedback_that_came_in_an_earlier_step_is_waited_for() {
    let mut world = awaiting_approval();
    world.rule(ApprovalState::Approved);
    let unscored = Model { quality: None, ..USUAL };
    world.send_to("shop", 20_000, unscored, unscored);
    assert!(world.rollout().message.ends_with("tolerance: Quality"), "{}", world.rollout().message);
}

#[test]
fn a_canary_that_goes_bad_after_a_long_wait_for_approval_is_out_at_once() {
    for (bad, requests) in [(BROKEN, 400), (Model { quality: Some(0.3), ..USUAL }, 3000)] {
        let mut world = awaiting_approval();
        (0..100).for_each(|_| world.send(1000, USUAL));
        assert_eq!(world.phase(), AwaitingApproval);
        (0..requests / 100).for_each(|_| world.send(100, bad));
        assert_eq!(world.phase(), RolledBack);
        let signals = &world.rollout().analysis.as_ref().unwrap().signals;
        assert!(signals.iter().any(|signal| signal.verdict == SignalVerdict::Beyond), "{signals:?}");
    }
}

#[test]
fn a_rejected_or_expired_approval_rolls_back() {
    for (state, reason) in [(ApprovalState::Rejected, "ApprovalRejected"), (ApprovalState::Expired, "ApprovalExpired")]
    {
        let mut world = awaiting_approval();
        world.rule(state);
        assert_eq!(world.standing(), (RolledBack, reason, "old"));
    }
}

#[test]
fn an_approval_is_good_for_one_step_of_one_attempt() {
    let mut world = world("steps: [{approval: {}}, {approval: {}}]");
    let first = world.ruling(ApprovalState::Approved);
    world.decide(&[], first.as_ref());
    assert_eq!((world.phase(), world.rollout().steps.len()), (AwaitingApproval, 2));
    world.wanted = "other";
    world.decide(&[], first.as_ref());
    assert_eq!((world.phase(), world.rollout().steps.len()), (AwaitingApproval, 1));
}

#[test]
fn a_pause_lasts_its_duration() {
    let mut world = world("steps: [{pause: {duration: 1m}}]");
    world.wait(59);
    assert_eq!(world.phase(), Paused);
    world.wait(1);
    assert_eq!(world.standing(), (Promoted, "Unmeasured", "new"));
}

#[test]
fn a_further_edit_starts_over_and_a_revert_ends_the_rollout() {
    let mut world = awaiting_approval();
    world.edit("newer");
    assert_eq!((world.rollout().steps.len(), world.analysis().candidate_requests), (1, 0));
    world.run(USUAL);
    world.rules = "edited";
    world.tick();
    assert_eq!(world.rollout().steps.len(), 1);
    world.edit("old");
    assert_eq!((world.standing(), world.traffic()), ((Cancelled, "Reverted", "old"), None));
}

#[test]
fn a_model_that_never_answered_is_replaced_without_a_rollout() {
    let mut world = world(EXAMPLE);
    world.has_served = false;
    world.tick();
    assert_eq!((world.state.stable.as_str(), &world.state.rollout), ("new", &None));
}

#[test]
fn promote_skips_every_step_but_approvals() {
    let mut world = world(EXAMPLE);
    assert_eq!(world.order(Command::Promote), None);
    assert_eq!(world.phase(), AwaitingApproval);
    assert!(world.traffic().unwrap().shadow.is_some(), "the skipped canary gets no traffic");
    world.order(Command::Promote);
    assert_eq!(world.phase(), AwaitingApproval);
    world.rule(ApprovalState::Approved);
    assert_eq!(world.standing(), (Promoted, "Forced", "new"));
    let ordered = world.events.iter().find(|event| event.action == "PromoteOrdered").unwrap();
    assert_eq!(ordered.actor.as_deref(), Some("ada"));
}

#[test]
fn abort_retry_and_undo_apply_only_where_they_make_sense() {
    let mut world = world(CANARY);
    assert!(world.order(Command::Retry).is_some() && world.order(Command::Undo).is_some());
    world.order(Command::Abort);
    assert_eq!(world.standing(), (RolledBack, "Aborted", "old"));
    world.order(Command::Retry);
    world.run(USUAL);
    assert!(world.order(Command::Abort).is_some() && world.order(Command::Promote).is_some());
    world.order(Command::Undo);
    assert_eq!(world.standing(), (RolledBack, "Undone", "old"));
    assert!(world.order(Command::Undo).is_some());
}

#[test]
fn a_missed_objective_rolls_back_only_while_baking() {
    let slow = Model { median_seconds: 3.0, ..USUAL };
    for bad in [Model { error_rate: 0.2, ..USUAL }, slow, Model { median_cost: 0.004, ..USUAL }] {
        let mut baking = world(BAKED);
        baking.send_to("shop", 2000, USUAL, USUAL);
        assert_eq!(baking.standing(), (Baking, "Unmeasured", "new"));
        baking.send_to("shop", 300, bad, bad);
        assert_eq!(baking.standing(), (RolledBack, "ObjectiveMissed", "old"));

        let mut baked = world(BAKED);
        baked.wait(300);
        let mut is_missed_after = |model| {
            baked.send_to("shop", 300, model, model);
            let observed = baked.evidence.observe(0, baked.state.trial);
            missed_lately(baked.spec.objectives.as_ref().unwrap(), &observed, baked.state.trial).is_some()
        };
        assert_eq!([USUAL, bad, USUAL].map(&mut is_missed_after), [false, true, false]);
        assert_eq!(baked.standing(), (Promoted, "Baked", "new"));
    }
}

#[test]
fn reverting_the_spec_while_baking_restores_the_old_model_at_once() {
    let mut world = world("{steps: [{approval: {}}], objectives: {errorRate: 0.05}}");
    world.rule(ApprovalState::Approved);
    world.edit("old");
    assert_eq!(world.standing(), (Cancelled, "Reverted", "old"));
}

#[test]
fn a_step_with_all_the_traffic_is_compared_with_the_stable_model_before_it() {
    let steps = "steps: [{canary: {weight: 10}}, {canary: {weight: 100}}]";
    for (candidate, phase) in [(USUAL, Promoted), (Model { median_seconds: 2.0, ..USUAL }, RolledBack)] {
        let mut world = world(steps);
        while world.traffic().unwrap().percent == 10 {
            world.send(5000, USUAL);
        }
        world.run(candidate);
        assert_eq!(world.phase(), phase);
    }
}

#[test]
fn proof_is_gathered_before_the_stable_model_loses_all_its_traffic() {
    for (candidate, phase) in [(USUAL, Promoted), (Model { error_rate: 0.06, ..USUAL }, RolledBack)] {
        let mut world =
            world("steps: [{canary: {weight: 50, minSamples: 20}}, {canary: {weight: 100, minSamples: 20}}]");
        world
            .send(60, Model { error_rate: 0.0, quality: Some(1.0), median_seconds: 0.4, median_cost: 0.0005, ..USUAL });
        assert_eq!(world.traffic().unwrap().percent, 50);
        world.run(candidate);
        assert_eq!(world.phase(), phase, "{}", world.rollout().message);
    }
}

#[test]
fn a_step_with_all_the_traffic_needs_proof_of_what_no_earlier_step_saw() {
    for (steps, expected) in [
        ("[{shadow: {}}, {canary: {weight: 9}}, {canary: {weight: 100}}]", vec![false, true, false]),
        ("[{shadow: {}}, {canary: {weight: 100}}]", vec![true, true]),
        ("[{canary: {weight: 9}}, {shadow: {}}]", vec![true, true]),
        ("[{canary: {weight: 9, namespaces: [dev]}}, {canary: {weight: 100}}]", vec![true, true]),
        ("[{canary: {weight: 100, namespaces: [dev]}}, {canary: {weight: 100}}]", vec![false, true]),
    ] {
        let steps = spec(&format!("steps: {steps}")).steps;
        assert_eq!((0..steps.len()).map(|index| needs_proof(&steps, index)).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn samples_outlive_replicas_and_the_operator_and_count_once() {
    let mut world = world(CANARY);
    world.send(40, USUAL);
    let (report, trial) = (world.gateway.clone(), world.state.trial);
    let mut evidence = Evidence::default();
    evidence.absorb("a", "first", report.clone());
    evidence.absorb("a", "first", report.clone());
    evidence.absorb("b", "first", report.clone());
    let mut evidence: Evidence = serde_json::from_str(&serde_json::to_string(&evidence).unwrap()).unwrap();
    evidence.absorb("a", "second", RouteSamples::default());
    evidence.absorb("a", "second", report);
    evidence.retire(|pod| pod == "b");
    assert_eq!(evidence.observe(0, trial).trials.0[&trial].total().candidate.requests, 60);
}
