use bridle_crds::model_route::{
    command::Command,
    status::{RolloutPhase::*, SignalVerdict},
};

use super::{
    models::{Model, USUAL},
    world::{World, spec},
};

const POOR: Model = Model { quality: Some(0.2), ..USUAL };

fn after(rounds: usize, tenants: &[(&str, u64, Model)]) -> World {
    let mut world = World::new(spec("steps: [{canary: {weight: 50}}]"), 1);
    for _ in 0..rounds {
        for (namespace, requests, candidate) in tenants {
            world.send_to(namespace, *requests, USUAL, *candidate);
        }
    }
    world
}

#[test]
fn errors_in_one_small_namespace_are_not_lost_in_the_average() {
    let world = after(30, &[("small", 10, Model { error_rate: 0.7, ..USUAL }), ("large", 2000, USUAL)]);
    assert_eq!(world.phase(), RolledBack);
    assert!(world.rollout().message.starts_with("in namespace small,"), "{}", world.rollout().message);
}

#[test]
fn one_tenants_bad_feedback_holds_back_only_that_tenant_and_leaves_the_decision_to_a_person() {
    let mut world = after(30, &[("quiet", 1000, USUAL), ("loud", 5000, POOR)]);
    assert_eq!(world.standing(), (Inconclusive, "NamespaceHeldBack", "old"));
    let traffic = world.traffic().unwrap();
    assert!(traffic.includes("quiet") && !traffic.includes("loud"));
    let worst = world.analysis().namespaces.remove(0);
    assert_eq!((worst.name.as_str(), worst.signals.last().unwrap().verdict), ("loud", SignalVerdict::Beyond));
    world.order(Command::Promote);
    assert_eq!(world.standing(), (Promoted, "Forced", "new"));
}

#[test]
fn one_tenants_flood_of_praise_does_not_promote_a_model_that_fails_another() {
    let world = after(10, &[("quiet", 16, POOR), ("loud", 10_000, Model { quality: Some(1.0), ..USUAL })]);
    assert_eq!((world.state.stable.as_str(), world.rollout().held_back.as_deref()), ("old", Some("quiet")));
}

#[test]
fn two_tenants_that_report_harm_roll_it_back() {
    let world = after(10, &[("good", 500, USUAL), ("one", 100, POOR), ("two", 100, POOR)]);
    assert_eq!(world.standing(), (RolledBack, "QualityDropped", "old"));
}

#[test]
fn many_small_tenants_decide_together() {
    let names: Vec<_> = (0..30).map(|index| format!("team-{index}")).collect();
    let tenants: Vec<_> = names.iter().map(|name| (name.as_str(), 10, POOR)).collect();
    let world = after(1, &tenants);
    assert_eq!((world.standing(), &world.rollout().held_back), ((RolledBack, "QualityDropped", "old"), &None));
}

#[test]
fn bad_feedback_from_a_wave_of_one_namespace_rolls_it_back() {
    let mut world = World::new(spec("steps: [{shadow: {}}, {canary: {weight: 50, namespaces: [dev]}}]"), 1);
    for _ in 0..30 {
        world.send_to("shop", 100, USUAL, USUAL);
        world.send_to("dev", 100, USUAL, POOR);
    }
    assert_eq!(world.standing(), (RolledBack, "QualityDropped", "old"));
}

#[test]
fn waves_move_namespace_by_namespace() {
    let mut world = World::new(spec("steps: [{canary: {weight: 50, namespaces: [dev]}}, {canary: {weight: 50}}]"), 1);
    world.send_to("shop", 2000, USUAL, USUAL);
    assert!(!world.traffic().unwrap().includes("shop"));
    world.send_to("dev", 4000, USUAL, USUAL);
    assert!(world.traffic().unwrap().includes("shop"));
}
