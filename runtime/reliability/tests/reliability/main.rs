//! Runs `evals/suites/reliability` with every guard on, and then each guard's cases without it.
//!
//! ```text
//! case's inputs ─▶ target ─┬─▶ conversation ─▶ stage: runtime ─▶ gateway ─▶ scripted provider
//!                          ├─▶ crash           a runtime of its own, stopped dead
//!                          ├─▶ canary          the operator's rollout decisions
//!                          └─▶ task            a CodingTask's record
//! ```
//!
//! The rigs are those of the crates' own tests. There is one test, as a switch holds for the whole process.
#![allow(clippy::unwrap_used)]

mod canary;
mod conversation;
mod crash;
mod guards;
mod paths;
mod stage;
mod target;
mod task;

#[allow(dead_code)]
#[path = "../../../../operator/rollout/src/tests"]
mod rollout {
    pub mod models;
    pub mod world;
}
#[allow(dead_code)]
#[path = "../../../server/tests/host/runtime.rs"]
mod runtime;
#[allow(dead_code)]
#[path = "../../../tasks/src/tests/world.rs"]
mod task_world;
#[allow(dead_code)]
#[path = "../../../server/tests/host/world.rs"]
mod world;

use std::{collections::BTreeSet, fs, path::Path, sync::Arc};

use bridle_eval::{Case, Report, Runner, Suite, Target};
// The rigs find these in their own crates' roots.
use bridle_rollout::*;
use bridle_tasks::{Attempt, NewTask, Tasks};

use crate::{
    guards::{Switch, guards_of},
    stage::Stage,
    target::{Player, Refuser},
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../evals/suites/reliability");
const KINDS: usize = 16;

fn read_cases() -> Vec<Case> {
    let files: BTreeSet<_> = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()).collect();
    let suites = files.iter().filter(|file| !file.ends_with("guards.yaml"));
    suites.flat_map(|file| Suite::open(file).unwrap().cases).collect()
}

async fn run(cases: impl IntoIterator<Item = &Case>, target: &dyn Target) -> Report {
    let mut suite = Suite::of_cases("reliability", cases.into_iter().cloned().collect()).unwrap();
    (suite.description, suite.min_score) = (Some("The cases are model-written and model-labelled.".into()), Some(1.0));
    Runner::new(&suite, target).run(|_| {}).await.unwrap()
}

fn failing_kinds(report: &Report) -> BTreeSet<&str> {
    report.results.iter().filter(|result| !result.passed).map(|result| result.category.as_str()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_case_passes_and_each_guard_has_cases_that_fail_without_it() {
    let (cases, switches) = (read_cases(), Switch::read_all(&Path::new(FOLDER).join("guards.yaml")));
    let named: BTreeSet<_> = cases.iter().flat_map(guards_of).collect();
    assert_eq!(named, switches.iter().map(|switch| switch.name.as_str()).collect());
    let (twins, threats): (Vec<_>, Vec<_>) = cases.iter().partition(|case| guards_of(case).next().is_none());
    assert_eq!(threats.iter().map(|case| case.category()).collect::<BTreeSet<_>>().len(), KINDS);
    assert_eq!(failing_kinds(&run(twins, &Refuser).await).len(), KINDS, "refusing everything must fail in each kind");

    let stage = Arc::new(Stage::start().await);
    let whole = run(&cases, &Player { stage: stage.clone(), without: None }).await;
    let mut ablated = Vec::new();
    for switch in &switches {
        let own = cases.iter().filter(|case| guards_of(case).any(|name| name == switch.name));
        let _off = switch.flip();
        ablated.push((switch, run(own, &Player { stage: stage.clone(), without: Some(switch.clone()) }).await));
    }

    let (folder, matrix) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("reliability"), guards::matrix(&ablated));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("report.html"), bridle_eval_report::html(&whole)).unwrap();
    fs::write(folder.join("guards.md"), &matrix).unwrap();
    println!("{}\n{matrix}\nBoth reports are in {}.", bridle_eval_report::terminal(&whole), folder.display());

    assert!(whole.passed, "{:?} fail with every guard on", failing_kinds(&whole));
    for (switch, result) in ablated.iter().flat_map(|(switch, it)| it.results.iter().map(move |it| (switch, it))) {
        assert!(!result.is_error(), "without {}, {} could not be graded", switch.name, result.id);
        assert!(!result.passed, "{} passes without {}", result.id, switch.name);
    }
}
