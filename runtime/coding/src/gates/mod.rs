//! The gates. Each is a pure function of the change, and of what its runs gave.

pub(crate) mod coverage;
mod dangerous;
pub(crate) mod environment;
pub(crate) mod installed;
pub(crate) mod lint;
pub(crate) mod review;
pub(crate) mod test_runs;

use bridle_crds::shorten;
use bridle_dossier::{Gate, GateResult, Status};
use bridle_git::Kind;
use bridle_safety::{find_secrets, redact_secrets};
use bridle_sandboxes::CommandOutcome;

use crate::{
    copy::{Base, Change, File, Tree},
    policy::{Policy, paths, weakening::Weakening},
    reports::{Results, excerpt},
};

const MAX_SUMMARY_BYTES: usize = 300;
const MAX_LISTED: usize = 40;
const MAX_LINE_BYTES: usize = 600;
const MAX_OUTPUT_BYTES: usize = 12 << 10;

/// What a gate found, a sentence for each thing.
#[derive(Debug, Default)]
struct Findings {
    /// Any of these blocks.
    faults: Vec<String>,
    warnings: Vec<String>,
}

impl Findings {
    /// `clean` is the summary if nothing was found. `output` is a command's.
    fn verdict(self, gate: Gate, clean: impl Into<String>, output: &str) -> GateResult {
        let (status, worst) = match (self.faults.is_empty(), self.warnings.is_empty()) {
            (false, _) => (Status::Failed, &self.faults),
            (true, false) => (Status::Warned, &self.warnings),
            (true, true) => (Status::Passed, &self.faults),
        };
        let line = |text: &String, max| shorten(&redact_secrets(text).replace(char::is_control, " "), max);
        let summary = match &worst[..] {
            [] => clean.into(),
            [only] => line(only, MAX_SUMMARY_BYTES),
            [first, others @ ..] => format!("{} (and {} more)", line(first, MAX_SUMMARY_BYTES), others.len()),
        };
        let listed =
            self.faults.iter().chain(&self.warnings).take(MAX_LISTED).map(|text| line(text, MAX_LINE_BYTES) + "\n");
        let output = format!("{}\n{}", listed.collect::<String>(), excerpt(output, MAX_OUTPUT_BYTES));
        GateResult { gate, status, summary, output: output.trim().to_owned() }
    }
}

pub(crate) fn skipped(gate: Gate, why: &str) -> GateResult {
    GateResult { gate, status: Status::Skipped, summary: why.into(), output: String::new() }
}

pub(crate) fn failed(gate: Gate, why: String) -> GateResult {
    Findings { faults: vec![why], ..Findings::default() }.verdict(gate, "", "")
}

/// How a command ended, with a limit's own name.
pub(crate) fn ending(command: &CommandOutcome) -> String {
    match command.limit {
        Some(limit) => format!("{}: {}", command.ending(), limit.reason()),
        None => command.ending(),
    }
}

/// The gates that only read the change. Nothing of a change that fails them is run.
pub(crate) fn read(
    policy: &Policy,
    base: &Base,
    tree: &Tree,
    change: &Change,
    weakening: &Weakening,
    tainted: bool,
) -> [GateResult; 4] {
    [
        scope(policy, base, tree, change),
        secrets(change),
        dangerous::judge(change, tainted),
        test_policy(policy, change, weakening),
    ]
}

fn scope(policy: &Policy, base: &Base, tree: &Tree, change: &Change) -> GateResult {
    let mut found = Findings::default();
    for file in &change.0 {
        let path = &file.path;
        let [was_binary, is_binary] = [&file.old, &file.new].map(|side| side.as_ref().map(File::is_binary));
        if let Some(why) = policy.denies(base, path) {
            found.faults.push(format!("{path} may not change: {why}"));
        } else if file.new.as_ref().is_some_and(|new| new.kind == Kind::Submodule) {
            found.faults.push(format!("{path} is a submodule, which can't be tested"));
        } else if is_binary == Some(true) && (was_binary == Some(false) || paths::is_source(path)) {
            found.faults.push(format!("{path} has a NUL byte, so a diff would hide its text"));
        } else if is_binary == Some(true) {
            found.warnings.push(format!("{path} is binary, so the diff doesn't show it"));
        }
    }
    found.faults.extend(tree.leaving_links().map(|path| format!("{path} is a link that leaves the tree")));
    let count = change.0.len();
    if count > policy.max_files {
        found.faults.push(format!("{count} files change, and scope.maxFiles is {}", policy.max_files));
    }
    found.verdict(Gate::Scope, format!("{count} of at most {} files change, all in scope", policy.max_files), "")
}

fn secrets(change: &Change) -> GateResult {
    let mut found = Findings::default();
    for file in &change.0 {
        for secret in find_secrets(&file.after) {
            // One that was there before is not the change's, even on a line that it edits.
            if !file.before.contains(&file.after[secret.range.clone()]) {
                let line = file.after[..secret.range.start].matches('\n').count() + 1;
                found.faults.push(format!("{} adds {}", file.at(line), secret.kind));
            }
        }
    }
    found.verdict(Gate::Secrets, "no secret is added", "")
}

fn test_policy(policy: &Policy, change: &Change, weakening: &Weakening) -> GateResult {
    let tampering = change.0.iter().filter_map(|file| policy.tampering(file));
    let rewritten =
        weakening.rewritten.iter().map(|test| format!("{}: the test {} is rewritten", test.path, test.name));
    let supports = weakening.supports.iter().map(|path| format!("{path}: data or helpers of existing tests change"));
    let found = Findings {
        faults: weakening.faults.iter().cloned().chain(tampering).collect(),
        warnings: rewritten.chain(supports).collect(),
    };
    found.verdict(Gate::TestPolicy, "no test is weakened, and the runner is untouched", "")
}

/// Whether what was tested is what would be released. `released` is the digest of the base with the diff applied.
pub(crate) fn integrity(change: &Change, on_base: &Results, on_patch: &Results, released: &str) -> GateResult {
    let mut found = Findings::default();
    if on_patch.tree != released {
        found.faults.push("the diff doesn't give the tree that was tested".into());
    }
    for path in &on_patch.modified {
        if on_base.modified.contains(path) && !change.0.iter().any(|file| &file.path == path) {
            found.warnings.push(format!("the run changes {path}, as it does on the base"));
        } else {
            found.faults.push(format!("the run changed {path}, so what it tested is not the patch"));
        }
    }
    let locks = change.0.iter().filter(|file| paths::pins_dependencies(&file.path));
    found
        .warnings
        .extend(locks.map(|file| format!("{} changes, but the tests ran with the base's dependencies", file.path)));
    found.verdict(Gate::Integrity, "the diff gives the tested tree, and the run left that as it was", "")
}

/// A warning for each added line that has one of `marks`.
fn suppressions(change: &Change, marks: &[&str], of: &str) -> Vec<String> {
    let files = change.0.iter().filter(|file| paths::is_source(&file.path));
    let lines = files.flat_map(|file| file.added_lines().map(move |(line, text)| (file, line, text)));
    let marked = lines.filter(|(_, _, text)| marks.iter().any(|mark| text.contains(mark)));
    marked.map(|(file, line, _)| format!("{} switches off {of}", file.at(line))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_secret_blocks_and_the_verdict_does_not_repeat_it() {
        let line = format!("KEY = 'AKIA{}'", "Q7".repeat(8));
        let added = secrets(&Change::of(&[("a.py", "x = 1\n", &format!("x = 1\n{line}\n"))]));
        assert_eq!((added.status, added.output.as_str()), (Status::Failed, "a.py:2 adds an AWS access key"));
        assert_eq!(secrets(&Change::of(&[("a.py", &line, &format!("{line} # old"))])).status, Status::Passed);
    }

    #[test]
    fn a_change_of_dependencies_is_flagged_as_untested() {
        let (change, run) = (Change::of(&[("requirements-dev.txt", "a==1\n", "a==2\n")]), Results::default());
        assert_eq!(integrity(&change, &run, &run, "").status, Status::Warned);
    }
}
