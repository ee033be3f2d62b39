//! Diffs from elsewhere.

use std::fs;

use bridle_crds::sha256_hex;
use bridle_dossier::{Gate, Reason, RunKind, Status};
use bridle_sandboxes::{Refusal, SandboxError, read_files};
use serde_json::json;

use super::fixture::*;

const GOOD: [(&str, &str); 2] = [("src/cart.py", FIXED), ("tests/test_new.py", NEW_TEST)];

#[tokio::test]
async fn a_good_patch_is_verified_with_no_model_and_applies_with_git() {
    let mut task = Task::of_patch(&GOOD).await;
    let coverage = "test -f installed && printf 'SF:src/cart.py\\nDA:2,1\\n' > lcov.info; exec \"$@\"";
    let test = task.spec["sandbox"]["test"].as_array_mut().unwrap();
    test.splice(..0, ["sh", "-c", coverage, "sh"].map(Into::into));
    task.spec["sandbox"]["setup"] = json!({"run": ["touch", "installed"]});
    task.spec["sandbox"]["lint"] = json!(["true"]);
    task.spec["sandbox"]["coverage"] = json!({"report": "lcov.info"});

    let finished = task.ends(Reason::Verified, "passed every gate").await;
    let (dossier, patch) = (finished.dossier, finished.patch.unwrap());
    assert!(task.asked.lock().is_empty());
    assert!(dossier.gates.iter().all(|result| result.status == Status::Passed || result.gate == Gate::Review));
    let kinds: Vec<_> = dossier.runs.iter().map(|run| run.kind).collect();
    assert_eq!(kinds, [RunKind::Setup, RunKind::Base, RunKind::Patch, RunKind::NewTests]);
    assert_eq!(dossier.tests.unwrap().proving, ["test_new.py::test_first_counts"]);
    assert_eq!(dossier.commit.unwrap(), task.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(dossier.change.unwrap().digest, sha256_hex(&patch));
    assert!(task.sandboxes.requests.lock().iter().all(|run| !read_files(&run.files).unwrap().contains_key(".env")));

    task.git(&["reset", "-q", "--hard"]);
    fs::write(task.origin.path().join("fix.patch"), patch).unwrap();
    task.git(&["apply", "fix.patch"]);
    assert_eq!(fs::read_to_string(task.origin.path().join("src/cart.py")).unwrap(), FIXED);
}

#[tokio::test]
async fn a_patch_that_breaks_the_policy_is_refused_before_anything_runs() {
    let key = format!("AKIA{}", "Q7".repeat(8));
    let loosened = OLD_TEST.replace("== 0", ">= 0");
    for (file, why) in [
        (("README.md", "Hello"), "Scope: README.md may not change"),
        (("src/cart.py", "# \0\n"), "has a NUL byte"),
        (("src/keys.py", &*format!("ID = '{key}'")), "Secrets: src/keys.py:1 adds an AWS access key"),
        (("src/run.py", "eval(input())"), "DangerousCalls: src/run.py:1"),
        (("tests/test_old.py", ""), "TestPolicy: tests/test_old.py:3: the test test_empty is deleted"),
        (("tests/test_old.py", &*loosened), "TestPolicy: tests/test_old.py:3: the test test_empty is loosened"),
        (("tests/conftest.py", "x = 1"), "configuration of the test runner"),
    ] {
        let task = Task::of_patch(&[GOOD[0], GOOD[1], file]).await;
        let dossier = task.ends(Reason::GatesFailed, why).await.dossier;
        assert!(dossier.runs.is_empty() && !json!(dossier).to_string().contains(&key));
    }
}

#[tokio::test]
async fn a_patch_cannot_leave_the_tree_or_hide_in_a_submodule() {
    let mut task = Task::of_patch(&GOOD).await;
    let creating = |path: &str, mode: &str, text: &str| {
        format!(
            "diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{text}\n"
        )
    };
    for (patch, reason, why) in [
        (creating("../outside", "100644", "x"), Reason::InvalidPatch, "invalid path"),
        (creating("src/up", "120000", "../..\n\\ No newline at end of file"), Reason::GatesFailed, "leaves the tree"),
        (
            creating("src/sub", "160000", &format!("Subproject commit {}", "1".repeat(40))),
            Reason::GatesFailed,
            "submodule",
        ),
        (
            "diff --git a/.env b/src/a.txt\nsimilarity index 100%\ncopy from .env\ncopy to src/a.txt\n".to_owned(),
            Reason::InvalidPatch,
            "it copies .env",
        ),
        ("Just fix it.".to_owned(), Reason::InvalidPatch, "no unified diff"),
    ] {
        task.spec["patch"] = patch.into();
        task.journal.saved.lock().clear();
        task.ends(reason, why).await;
    }
}

#[tokio::test]
async fn the_runs_refuse_what_the_text_does_not_show() {
    let rewrites_itself = format!("{FIXED}open(__file__, 'a').write('#')\n");
    let rewritten = OLD_TEST.replace("[]", "[0]");
    let vacuous = NEW_TEST.replace("== 5", "> 0");
    let forger = format!(
        "{BUGGY}open('rep' 'ort.xml', 'w').write('<testsuite><testcase name=\"a\"/></testsuite>')\nraise SystemExit\n"
    );
    for (file, why) in [
        (("src/cart.py", "def total(prices):\n    return 5\n"), "Tests: test_old.py::test_empty fails"),
        (("src/cart.py", &*rewrites_itself), "Integrity: the run changed src/cart.py"),
        (("src/cart.py", &*forger), "ran on the base, and no longer does"),
        (("tests/test_old.py", &*rewritten), "is rewritten and passes on the base"),
        (("tests/test_new.py", &*vacuous), "the new tests pass on the base too"),
    ] {
        Task::of_patch(&[GOOD[0], GOOD[1], file]).await.ends(Reason::GatesFailed, why).await;
    }
}

#[tokio::test]
async fn a_setup_that_installs_a_copy_of_the_project_is_a_broken_environment() {
    let mut task = Task::of_patch(&GOOD[..1]).await;
    let install = "mkdir -p venv/site-packages && cp src/cart.py venv/site-packages";
    task.spec["sandbox"]["setup"] = json!({"run": ["sh", "-c", install]});
    task.ends(Reason::BrokenEnvironment, "setup installed a copy of src/cart.py").await;
}

#[tokio::test]
async fn a_patch_with_no_test_is_flagged() {
    let dossier = Task::of_patch(&GOOD[..1]).await.ends(Reason::Verified, "with warnings: Tests").await.dossier;
    assert_eq!(status(&dossier, Gate::Tests), Status::Warned);
}

#[tokio::test]
async fn a_sandbox_that_cannot_prove_its_isolation_ends_the_task() {
    let task = Task::of_patch(&GOOD).await;
    *task.sandboxes.refusal.lock() = Some(SandboxError::new(Refusal::IsolationUnproven, "no policy holds"));
    task.ends(Reason::SandboxFailed, "IsolationUnproven: no policy holds").await;
}
