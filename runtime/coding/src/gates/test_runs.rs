//! Compares three runs: the base, the base with only the change's tests, and the whole change.

use std::{collections::HashSet, sync::LazyLock};

use bridle_code::{is_test_path, tests_in};
use bridle_dossier::{Gate, GateResult, TestComparison};
use regex::Regex;

use super::{Findings, ending};
use crate::{
    copy::{Change, Edits, File},
    policy::weakening::Rewritten,
    reports::{
        Results,
        junit::{Cases, Verdict},
    },
};

const MAX_LISTED: usize = 200;
const PASS_ON_BASE: &str = "the new tests pass on the base too, so they prove nothing";
const NO_PROOF: &str = "no test fails on the base and passes with the change";

static RAN_NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    let signs = concat!(
        r"(?m)no tests ran|^Ran 0 tests|^(#|ℹ) (tests|pass) 0$|No tests (found|to run)|^\s*0 passing|",
        r"^=* ?\d+ skipped in |\[no test files\]|^running 0 tests",
    );
    Regex::new(signs).expect("the pattern is valid")
});

/// One module of a project may have no tests while another has.
static RAN_SOME: LazyLock<Regex> = LazyLock::new(|| {
    let signs = r#"(?m)\b[1-9]\d* pass(ed|ing)|Tests run: [1-9]|^Ran [1-9]|^(#|ℹ) pass [1-9]|^ok  \t|"Action":"pass""#;
    Regex::new(signs).expect("the pattern is valid")
});
/// Not `mod tests;` or an import for tests, after which the code goes on.
static RUST_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\n#\[cfg\(test\)\]\s*(#\[.*\]\s*)*(pub\S* )?mod \w+\s*\{").expect("the pattern is valid")
});

pub(crate) struct Runs<'a> {
    pub base: &'a Results,
    /// `None` if the change has no tests, or fails anyway.
    pub new_tests: Option<&'a Results>,
    pub patch: &'a Results,
}

pub(crate) struct Judgement {
    pub result: GateResult,
    pub comparison: Option<TestComparison>,
    /// Whether nothing is wrong but that no test shows the change to be needed.
    pub lacks_proof: bool,
}

/// The part of a change that is tests.
pub(crate) fn tests_of(change: &Change) -> Edits {
    let module = |text: &str| RUST_TESTS.find_iter(text).last().map(|found| found.start());
    let part = change.0.iter().filter_map(|file| {
        if is_test_path(&file.path) {
            return Some((file.path.clone(), file.new.clone()));
        }
        // Rust keeps unit tests at the end of the file that they test.
        let tests = &file.after[module(&file.after).filter(|_| file.path.ends_with(".rs") && file.old.is_some())?..];
        let (code, old_tests) = file.before.split_at(module(&file.before).unwrap_or(file.before.len()));
        (tests != old_tests).then(|| (file.path.clone(), Some(File::plain(format!("{code}{tests}")))))
    });
    part.collect()
}

/// The new unit tests of new Rust files. Without its file such a test doesn't exist, so it can't pass on the base.
fn in_new_modules(change: &Change) -> HashSet<String> {
    let names = |path: &str, text: &str| -> Vec<String> {
        let tests = tests_in(path, text);
        tests.iter().filter_map(|test| test.name.rsplit(['.', ':']).next()).map(str::to_owned).collect()
    };
    let rust = || change.0.iter().filter(|file| file.path.ends_with(".rs"));
    let known: HashSet<String> = rust().flat_map(|file| names(&file.path, &file.before)).collect();
    let modules = rust().filter(|file| file.old.is_none() && !is_test_path(&file.path));
    modules.flat_map(|file| names(&file.path, &file.after)).filter(|name| !known.contains(name)).collect()
}

/// Whether the change fails, whatever its tests do on the base.
pub(crate) fn regresses(base: &Results, patch: &Results) -> bool {
    !regressions(base, patch, &mut TestComparison::default()).faults.is_empty()
}

/// `needs_proof`: whether a change with no new test fails, where otherwise it is only flagged.
pub(crate) fn judge(runs: &Runs<'_>, change: &Change, rewritten: &[Rewritten], needs_proof: bool) -> Judgement {
    let mut comparison = TestComparison::default();
    let mut found = regressions(runs.base, runs.patch, &mut comparison);
    let (mut lacks_proof, mut clean) = (false, String::new());
    if found.faults.is_empty() {
        let (before, unbuilt) = (runs.new_tests.unwrap_or(runs.base), in_new_modules(change));
        let (is_proven, has_new_tests) = match cases(runs.patch) {
            Some(now) => {
                find_proof(runs.base, before, now, &unbuilt, &mut comparison);
                clean = format!("{} pass, of which {} fail on the base", comparison.passed, comparison.proving.len());
                (!comparison.proving.is_empty(), !comparison.passing_on_base.is_empty())
            }
            None => {
                clean = "the tests fail or can't be built on the base, and pass with the change".into();
                let had: usize = change.0.iter().map(|file| tests_in(&file.path, &file.before).len()).sum();
                let has: usize = change.0.iter().map(|file| tests_in(&file.path, &file.after).len()).sum();
                (!before.test.succeeded() || !unbuilt.is_empty(), has > had)
            }
        };
        // With no report, the exit code on the base may be a new test's doing.
        let is_masked = |name: &str| has_new_tests && runs.patch.cases.is_none() && !is_said_to_fail(before, name);
        for Rewritten { path, name } in rewritten {
            let doubt = match fails(before, name) {
                false => "passes on the base",
                true if is_masked(name) => "without sandbox.testReport nothing shows that it fails on the base",
                true => continue,
            };
            found.faults.push(format!("{path}: the test {name} is rewritten and {doubt}, so it may ask for less"));
        }
        lacks_proof = found.faults.is_empty() && !is_proven && (has_new_tests || needs_proof);
        match (is_proven, has_new_tests) {
            (true, _) => found
                .warnings
                .extend(comparison.passing_on_base.iter().map(|id| format!("{id} is new, and passes on the base too"))),
            (false, true) => found.faults.push(PASS_ON_BASE.into()),
            (false, false) if needs_proof => found.faults.push(NO_PROOF.into()),
            (false, false) => found.warnings.insert(0, NO_PROOF.into()),
        }
    }
    let TestComparison { proving, passing_on_base, failing, already_failing, newly_skipped, missing, .. } =
        &mut comparison;
    for list in [proving, passing_on_base, failing, already_failing, newly_skipped, missing] {
        list.truncate(MAX_LISTED);
    }
    let result = found.verdict(Gate::Tests, clean, &runs.patch.test.output());
    Judgement { result, comparison: cases(runs.patch).map(|_| comparison), lacks_proof }
}

fn cases(results: &Results) -> Option<&Cases> {
    results.cases.as_ref()?.as_ref().ok()
}

fn regressions(base: &Results, patch: &Results, comparison: &mut TestComparison) -> Findings {
    let mut found = Findings::default();
    let test = &patch.test;
    let ended = format!("the test command {}", ending(test));
    match (&patch.cases, cases(base)) {
        _ if test.limit.is_some() => found.faults.push(ended),
        (Some(Err(why)), _) => found.faults.push(format!("{why}; {ended}")),
        (Some(Ok(now)), Some(before)) => {
            compare(before, now, comparison, &mut found);
            let has_failures = now.values().any(|case| case.verdict == Verdict::Failed);
            if !test.succeeded() && !has_failures && comparison.passed > 0 {
                found.faults.push(format!("{ended}, though its report shows no failure"));
            } else if test.denied_socket {
                let list = if found.faults.is_empty() { &mut found.warnings } else { &mut found.faults };
                list.insert(0, ended);
            }
        }
        _ if !test.succeeded() => found.faults.push(ended),
        _ if RAN_NOTHING.is_match(&test.output()) && !RAN_SOME.is_match(&test.output()) => {
            found.faults.push("no tests ran".into())
        }
        _ => {}
    }
    found
}

fn compare(before: &Cases, now: &Cases, comparison: &mut TestComparison, found: &mut Findings) {
    (comparison.on_base, comparison.on_patch) = (before.len(), now.len());
    for (id, case) in now {
        match (case.verdict, before.get(id).map(|case| case.verdict)) {
            (Verdict::Passed, _) => comparison.passed += 1,
            (Verdict::Skipped, Some(Verdict::Skipped)) => {}
            (Verdict::Skipped, _) => {
                comparison.newly_skipped.push(id.clone());
                found.faults.push(format!("{id} is newly skipped"));
            }
            (Verdict::Failed, Some(Verdict::Failed)) => {
                comparison.already_failing.push(id.clone());
                found.warnings.push(format!("{id} fails, as it already did on the base: {}", case.message));
            }
            (Verdict::Failed, _) => {
                comparison.failing.push(id.clone());
                found.faults.push(format!("{id} fails: {}", case.message));
            }
        }
    }
    // A moved test has another id. A file that couldn't be loaded gives way to its tests.
    let arrivals: HashSet<&str> = now.keys().filter(|id| !before.contains_key(*id)).map(|id| last_part(id)).collect();
    let is_gone = |id: &String| !now.contains_key(id) && !arrivals.contains(last_part(id));
    comparison
        .missing
        .extend(before.iter().filter(|(id, case)| !case.is_file && is_gone(id)).map(|(id, _)| id.clone()));
    found.faults.extend(comparison.missing.iter().map(|id| format!("{id} ran on the base, and no longer does")));
    if comparison.passed == 0 && comparison.failing.is_empty() {
        found.faults.push(if now.is_empty() { "no tests ran" } else { "no test passes" }.into());
    }
}

/// `before` is the run of the change's tests on the base.
fn find_proof(
    base: &Results,
    before: &Results,
    now: &Cases,
    unbuilt: &HashSet<String>,
    comparison: &mut TestComparison,
) {
    let earlier = cases(before);
    let left = cases(base).into_iter().flat_map(|cases| cases.keys()).filter(|id| !now.contains_key(*id));
    let moved: HashSet<&str> = left.map(|id| last_part(id)).collect();
    // A test that needs what the change adds doesn't compile or load on the base, and so isn't in its report.
    let did_not_load = !before.test.succeeded()
        && earlier.is_none_or(|cases| {
            cases.values().any(|case| case.is_file && case.verdict == Verdict::Failed)
                || cases.values().all(|case| case.verdict != Verdict::Failed)
        });
    for (id, _) in now.iter().filter(|(_, case)| case.verdict == Verdict::Passed) {
        let on_base = cases(base).and_then(|cases| cases.get(id)).map(|case| case.verdict);
        match (earlier.and_then(|cases| cases.get(id)).map(|case| case.verdict), on_base) {
            (Some(Verdict::Failed), _) => comparison.proving.push(id.clone()),
            (None, None | Some(Verdict::Failed)) if did_not_load => comparison.proving.push(id.clone()),
            (None, None) if unbuilt.contains(last_part(id)) => comparison.proving.push(id.clone()),
            (_, None) if !moved.contains(last_part(id)) => comparison.passing_on_base.push(id.clone()),
            _ => {}
        }
    }
}

/// Whether the test that the source calls `name` fails in a run, or can't run at all.
fn fails(run: &Results, name: &str) -> bool {
    let named = cases(run).into_iter().flatten().filter(|(id, _)| names(id, name));
    let verdicts: Vec<_> = named.map(|(_, case)| case.verdict).collect();
    if verdicts.is_empty() { !run.test.succeeded() } else { verdicts.contains(&Verdict::Failed) }
}

fn is_said_to_fail(run: &Results, name: &str) -> bool {
    let is_failure = |line: &str| ["FAIL", "ERROR", "not ok", "✖", "✕", "●"].iter().any(|sign| line.contains(sign));
    run.test.output().lines().any(|line| is_failure(line) && names(line, name))
}

/// Whether `text` has the last part of a test's name, and not within a longer one.
fn names(text: &str, name: &str) -> bool {
    let name = name.rsplit(['.', ':', '>']).map(str::trim).find(|part| !part.is_empty()).unwrap_or(name);
    let is_apart = |rest: Option<char>| rest.is_none_or(|next| !next.is_alphanumeric() && next != '_');
    text.match_indices(name)
        .any(|(at, _)| is_apart(text[..at].chars().next_back()) && is_apart(text[at + name.len()..].chars().next()))
}

fn last_part(id: &str) -> &str {
    id.rsplit("::").next().unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use bridle_dossier::Status::{self, Failed, Passed, Warned};
    use bridle_sandboxes::CommandOutcome;

    use super::*;
    use crate::reports::junit::Case;

    /// A test's name is followed by `!` if it fails and `?` if it is skipped. `file!` is a file that can't be loaded.
    fn run(tests: &str) -> Results {
        let case = |test: &str| {
            let verdict =
                [('!', Verdict::Failed), ('?', Verdict::Skipped)].into_iter().find(|(mark, _)| test.ends_with(*mark));
            let case = Case {
                verdict: verdict.map_or(Verdict::Passed, |it| it.1),
                is_file: test == "file!",
                ..Case::default()
            };
            (test.trim_end_matches(['!', '?']).to_owned(), case)
        };
        let test = CommandOutcome { exit_code: tests.contains('!').into(), ..CommandOutcome::default() };
        Results { test, cases: Some(Ok(tests.split_whitespace().map(case).collect())), ..Results::default() }
    }

    fn verdict([base, new_tests, patch]: [&Results; 3], rewritten: &[Rewritten]) -> (Status, String) {
        let result = judge(&Runs { base, new_tests: Some(new_tests), patch }, &Change::of(&[]), rewritten, true).result;
        (result.status, result.summary)
    }

    #[test]
    fn a_change_passes_only_with_proof_and_no_regression() {
        for (base, new_tests, patch, status, summary) in [
            ("a", "a b!", "a b", Passed, "2 pass, of which 1 fail on the base"),
            ("a b!", "a b!", "a b", Passed, "of which 1"),
            ("a", "file!", "a b", Passed, "of which 1"),
            ("file!", "file!", "a", Passed, "of which 1"),
            ("a x!", "a x! b!", "a x! b", Warned, "x fails, as it already did"),
            ("a", "a b! c", "a b c", Warned, "c is new, and passes on the base"),
            ("a", "a b", "a b", Failed, PASS_ON_BASE),
            ("a x!", "a x! b", "a x! b", Failed, PASS_ON_BASE),
            ("a", "a", "a", Failed, NO_PROOF),
            ("old::a", "new::a b!", "new::a b", Passed, "of which 1"),
            ("a", "a b!", "a! b", Failed, "a fails"),
            ("a", "a b!", "a? b", Failed, "a is newly skipped"),
            ("a x!", "a x! b!", "a b", Failed, "x ran on the base, and no longer does"),
            ("", "", "", Failed, "no tests ran"),
        ] {
            let found = verdict([&run(base), &run(new_tests), &run(patch)], &[]);
            assert!(found.0 == status && found.1.contains(summary), "{base} / {new_tests} / {patch}: {found:?}");
        }
    }

    #[test]
    fn a_report_that_the_exit_code_contradicts_is_not_believed() {
        let mut forged = run("a b");
        forged.test.exit_code = 1;
        assert!(verdict([&run("a"), &run("a b!"), &forged], &[]).1.contains("its report shows no failure"));
    }

    #[test]
    fn with_no_report_the_exit_codes_decide() {
        let run = |exit_code, stdout: &str| {
            let test = CommandOutcome { exit_code, stdout: stdout.into(), ..CommandOutcome::default() };
            Results { test, ..Results::default() }
        };
        let (passes, fails) = (run(0, "OK"), run(1, "FAILED"));
        assert_eq!(verdict([&passes, &fails, &passes], &[]).0, Passed);
        assert_eq!(verdict([&passes, &passes, &passes], &[]).1, NO_PROOF);
        assert_eq!(verdict([&fails, &fails, &fails], &[]).0, Failed);
        assert_eq!(verdict([&passes, &fails, &run(0, "Ran 0 tests")], &[]).1, "no tests ran");
        for modules in ["No tests to run.\nTests run: 4, Failures: 0", "?   \ta\t[no test files]\nok  \tb\t0.1s"] {
            assert_eq!(verdict([&passes, &fails, &run(0, modules)], &[]).0, Passed);
        }
    }

    #[test]
    fn a_rewritten_test_must_fail_on_the_base() {
        let rewritten = [Rewritten { path: "test_a.py".into(), name: "Cart.a".into() }];
        assert_eq!(verdict([&run("a"), &run("a! ab!"), &run("a ab")], &rewritten).0, Passed);
        assert_eq!(verdict([&run("a"), &run("a ab!"), &run("a ab")], &rewritten).0, Failed);
    }

    #[test]
    fn with_no_report_a_new_tests_failure_does_not_vouch_for_a_rewritten_one() {
        let run = |exit_code, stdout: &str| {
            let test = CommandOutcome { exit_code, stdout: stdout.into(), ..CommandOutcome::default() };
            Results { test, ..Results::default() }
        };
        let change = Change::of(&[("test_b.py", "", "def test_new():\n    assert total() == 1\n")]);
        let (passes, rewritten) = (run(0, "OK"), [Rewritten { path: "test_a.py".into(), name: "test_old".into() }]);
        for (output, status) in [("FAILED test_b.py::test_new", Failed), ("FAILED test_a.py::test_old", Passed)] {
            let on_base = run(1, output);
            let runs = Runs { base: &passes, new_tests: Some(&on_base), patch: &passes };
            assert_eq!(judge(&runs, &change, &rewritten, true).result.status, status, "{output}");
        }
    }

    #[test]
    fn rusts_unit_tests_are_tried_on_the_old_code() {
        let change = Change::of(&[("src/a.rs", "fn old() {}\n", "fn new() {}\n#[cfg(test)]\nmod tests {}\n")]);
        assert_eq!(tests_of(&change)["src/a.rs"], Some(File::plain("fn old() {}\n\n#[cfg(test)]\nmod tests {}\n")));
    }

    #[test]
    fn code_after_a_declared_test_module_is_no_test() {
        let [before, after] =
            ["old", "new"].map(|name| format!("mod a;\n#[cfg(test)]\nmod tests;\nfn {name}() {{}}\n"));
        assert!(tests_of(&Change::of(&[("src/lib.rs", before.as_str(), after.as_str())])).is_empty());
    }

    #[test]
    fn the_tests_of_a_new_rust_module_are_proof() {
        let module = "pub fn levy() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {}\n}\n";
        let (base, patch) = (run("a"), run("a tax::tests::adds"));
        let runs = Runs { base: &base, new_tests: None, patch: &patch };
        assert_eq!(judge(&runs, &Change::of(&[("src/tax.rs", "", module)]), &[], true).result.status, Passed);
    }
}
