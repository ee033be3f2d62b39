//! What a change does to the tests that were there, as far as their text shows.

use std::{collections::HashSet, sync::LazyLock};

use bridle_code::{TestCase, is_test_path, tests_in};
use regex::Regex;

use super::paths;
use crate::copy::{Change, FileChange};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants that the tests compile")
}

static ASSERTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b(?:assert|expect\b|should\b|raises\b|t\.(?:Error|Fatal)|require\.[A-Z])"));
static EMPTY_ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)\bassert\w*(?:\.ok|!)? *\(? *(?:[Tt]rue|1) *\)? *;? *$|",
        r"\bassert\b(?u:.)*(?: or |\|\| *)[Tt]rue\b|\bexpect\(true\)",
    ))
});
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)\bpytest\.(?:mark\.)?(?:skip|xfail|importorskip)|@(?:unittest\.)?(?:skip|expectedFailure)|",
        r"\b[Ss]kipTest\b|\b__test__ *= *False|\b(?:it|test|describe|suite|t|this)\.(?:skip|todo|only)\b|",
        r"^\s*[xf](?:it|describe)\( *[\x22'`]|\bxtest\(|\bt\.Skip|@(?:Disabled|Ignore)\b|#\[ignore",
    ))
});
/// A check that allows one result.
static EXACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)(?:^|[ \w)\]\x22'])===?|\bis (?:None|True|False)\b|\bassert_eq|\b(?:raises|throws|rejects)\(|",
        r"\bassert(?:(?:List|Dict|Set|Tuple|Array)?Equals?|Is|IsNone|Null|Same|Raises\w*|Throws)\(|",
        r"\.(?:[Ee]qual|strictEqual|deepEqual|deepStrictEqual|isEqualTo)\(|",
        r"\.to(?:Be|BeNull|BeUndefined|Equal|StrictEqual|HaveLength|Throw\w*)\(",
    ))
});
/// What lets such a check allow more.
static SLACK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\bapprox\(|\bANY\b|\bexpect\.any|\.not\.| or |\|\|"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#));
/// A line that can keep a test from reaching its assertions.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b(?:return|try|suppress|exit)\b|^if\b"));

#[derive(Debug, Default)]
pub(crate) struct Weakening {
    /// What is weaker beyond doubt.
    pub faults: Vec<String>,
    /// Tests that now say something else. Only a run can tell whether they ask for less.
    pub rewritten: Vec<Rewritten>,
    /// Files of the tests that lose lines outside any test, such as fixtures and helpers.
    pub supports: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Rewritten {
    pub path: String,
    pub name: String,
}

pub(crate) fn examine(change: &Change) -> Weakening {
    let mut found = Weakening::default();
    let sides = |file: &FileChange| [&file.before, &file.after].map(|text| tests_in(&file.path, text));
    let files: Vec<_> = change.0.iter().map(|file| (file, sides(file))).collect();
    // Tests that a file gains, where one that another file loses may have gone.
    let arrivals = files.iter().flat_map(|(file, [old, new])| {
        new.iter().filter(|test| !old.iter().any(|known| known.name == test.name)).map(move |test| (*file, test))
    });
    let arrivals: Vec<_> = arrivals.collect();
    // A test that was skipped may stay so when its file is renamed.
    let of_deleted_files: Vec<&TestCase> =
        files.iter().filter(|(file, _)| file.new.is_none()).flat_map(|(_, [old, _])| old).collect();
    let added = change.0.iter().flat_map(FileChange::added_lines).map(|(_, text)| text.trim()).collect();

    for (file, [old, new]) in &files {
        for (index, test) in old.iter().enumerate() {
            let namesakes_before = old[..index].iter().filter(|other| other.name == test.name).count();
            let here = new.iter().filter(|other| other.name == test.name).nth(namesakes_before).map(|now| (*file, now));
            match here.or_else(|| arrivals.iter().copied().find(|(_, now)| now.name == test.name)) {
                Some(now) => found.compare((file, test), now),
                None => found.faults.push(format!("{}: the test {} is deleted", file.at(test.start_line), test.name)),
            }
        }
        found.check_additions(file, old, new, &of_deleted_files);
        if is_test_path(&file.path) {
            found.check_the_rest(&added, file, old);
        }
    }
    found
}

impl Weakening {
    fn compare(&mut self, (old_file, old): (&FileChange, &TestCase), (new_file, new): (&FileChange, &TestCase)) {
        let (before, after) = (body(&old_file.before, old), body(&new_file.after, new));
        let gained = || after.iter().filter(|line| !before.contains(line));
        let mut rest = after.iter();
        let is_kept = before.iter().all(|line| rest.any(|other| other == line));
        // What comes after the old lines can't keep them from running.
        let ahead = &after[..after.len() - rest.len()];
        let escapes = ahead.iter().any(|line| !before.contains(line) && ESCAPE.is_match(line));
        let fault = if new.assertions < old.assertions {
            "loses an assertion"
        } else if gained().any(|line| EMPTY_ASSERTION.is_match(line)) {
            "gains an assertion that can't fail"
        } else if (is_kept && !escapes) || squeezed(&before) == squeezed(&after) {
            return;
        } else if strictness(&after) < strictness(&before) {
            "is loosened: an exact assertion gives way to a vaguer one"
        } else {
            self.rewritten.push(Rewritten { path: new_file.path.clone(), name: new.name.clone() });
            return;
        };
        self.faults.push(format!("{}: the test {} {fault}", new_file.at(new.start_line), new.name));
    }

    fn check_additions(&mut self, file: &FileChange, old: &[TestCase], new: &[TestCase], moved: &[&TestCase]) {
        let count = |tests: &[TestCase], name: &str| tests.iter().filter(|test| test.name == name).count();
        let was_set_aside = |test: &TestCase| {
            old.iter()
                .chain(moved.iter().copied())
                .any(|known| known.name == test.name && (known.skipped || known.focused))
        };
        let faults_before = self.faults.len();
        for test in new {
            let place = file.at(test.start_line);
            if (test.skipped || test.focused) && !was_set_aside(test) {
                let what = if test.skipped { "is skipped" } else { "makes the others be skipped" };
                self.faults.push(format!("{place}: the test {} {what}", test.name));
            } else if file.path.ends_with(".py")
                && file.adds(test.start_line)
                && count(new, &test.name) > count(old, &test.name).max(1)
            {
                self.faults.push(format!("{place}: a second {} hides the first", test.name));
            }
        }
        let skips = |text: &str| text.lines().filter(|line| paths::is_code(line) && SKIP.is_match(line)).count();
        let has_tests = is_test_path(&file.path) && paths::is_source(&file.path);
        if has_tests
            && self.faults.len() == faults_before
            && file.old.is_some()
            && skips(&file.after) > skips(&file.before)
        {
            let lines = file.added_lines().filter(|(_, text)| SKIP.is_match(text));
            self.faults.extend(lines.map(|(line, _)| format!("{}: a skip is added", file.at(line))));
        }
    }

    /// For what no parser knows as a test: scripts of assertions, helpers and fixtures.
    fn check_the_rest(&mut self, added: &HashSet<&str>, file: &FileChange, old: &[TestCase]) {
        let is_in_test = |line: usize| old.iter().any(|test| (test.start_line..=test.end_line).contains(&line));
        let is_moved = |text: &str| added.contains(text.trim());
        let lost =
            file.removed_lines().filter(|(line, text)| paths::is_code(text) && !is_in_test(*line) && !is_moved(text));
        let lost: Vec<_> = lost.filter(|(_, text)| !text.contains("import ") && !text.contains("require(")).collect();
        let assertions = |text: &str| {
            let counts =
                |line: &&str| paths::is_code(line) && ASSERTION.is_match(line) && !EMPTY_ASSERTION.is_match(line);
            text.lines().filter(counts).count()
        };
        match lost.iter().find(|(_, text)| paths::is_source(&file.path) && ASSERTION.is_match(text)) {
            Some((line, _)) if assertions(&file.after) < assertions(&file.before) => {
                self.faults.push(format!("{}: an assertion is removed", file.at(*line)));
            }
            Some((line, _)) if strictness(&code(&file.after)) < strictness(&code(&file.before)) => {
                self.faults.push(format!("{}: an assertion is loosened", file.at(*line)));
            }
            _ if lost.is_empty() => {}
            _ => self.supports.push(file.path.clone()),
        }
    }
}

fn body<'a>(text: &'a str, test: &TestCase) -> Vec<&'a str> {
    let lines = text.lines().take(test.end_line).skip(test.start_line.saturating_sub(1));
    lines.filter(|line| paths::is_code(line)).map(str::trim).collect()
}

fn code(text: &str) -> Vec<&str> {
    text.lines().filter(|line| paths::is_code(line)).collect()
}

/// How many checks allow only one result.
fn strictness(lines: &[&str]) -> usize {
    let is_tight = |line: &&&str| !SLACK.is_match(&QUOTED.replace_all(line, "''"));
    lines.iter().filter(is_tight).map(|line| EXACT.find_iter(line).count()).sum()
}

/// Without what a formatter changes.
fn squeezed(lines: &[&str]) -> String {
    lines.concat().replace([' ', '\t', '"', '\'', ',', ';', '(', ')', '{', '}'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "def test_total():\n    assert total(1) == 1\n    assert total(2) == 3\n";

    fn after(text: &str) -> Weakening {
        examine(&Change::of(&[("tests/test_a.py", OLD, text)]))
    }

    #[test]
    fn deleting_skipping_emptying_and_hiding_a_test_are_faults() {
        for (text, fault) in [
            (String::new(), "is deleted"),
            (OLD.replace("test_total", "check_total"), "is deleted"),
            (format!("@pytest.mark.skip\n{OLD}"), "skip"),
            (format!("pytestmark = pytest.mark.xfail\n{OLD}"), "skip"),
            (OLD.replace("    assert total(2)", "    # assert total(2)"), "loses an assertion"),
            (OLD.replace("total(2) == 3", "True"), "can't fail"),
            (format!("{OLD}\ndef test_total():\n    pass\n"), "hides the first"),
        ] {
            let faults = after(&text).faults;
            assert!(faults.iter().any(|found| found.contains(fault)), "{text}: {faults:?}");
        }
        let script = Change::of(&[("tests/check.sh", "assert_equal 1 1\nassert_equal 2 2\n", "assert_equal 1 1\n")]);
        assert_eq!(examine(&script).faults, ["tests/check.sh:2: an assertion is removed"]);
    }

    #[test]
    fn an_exact_assertion_may_not_become_a_vaguer_one() {
        for vaguer in [">= 3", "!= 0", "in (3, 4)", "== approx(3, abs=1)", "== 3 or total(2) == 4"] {
            let faults = after(&OLD.replace("== 3", vaguer)).faults;
            assert!(faults.len() == 1 && faults[0].contains("test_total is loosened"), "{vaguer}: {faults:?}");
        }
        let script = |check: &str| format!("test('adds', () => {{\n  expect(total(2)).{check};\n}});\n");
        let jest = Change::of(&[("a.test.js", script("toBe(3)").as_str(), script("toBeDefined()").as_str())]);
        assert!(examine(&jest).faults[0].contains("adds is loosened"));
        let helper = "def check(a, b):\n    assert a == b\n";
        let helper = Change::of(&[("tests/checks.py", helper, helper.replace("==", "<=").as_str())]);
        assert_eq!(examine(&helper).faults, ["tests/checks.py:2: an assertion is loosened"]);
    }

    #[test]
    fn a_test_that_says_something_else_is_left_to_the_runs() {
        for text in
            [OLD.replace("== 3", "== 4"), OLD.replace("== 3", "== 'a or b'"), OLD.replace(":\n", ":\n    return\n")]
        {
            let found = after(&text);
            assert_eq!((found.faults.len(), found.rewritten.len()), (0, 1), "{text}");
        }
    }

    #[test]
    fn adding_to_reformatting_and_moving_tests_is_free() {
        let moved = examine(&Change::of(&[("tests/test_a.py", OLD, ""), ("tests/test_b.py", "", OLD)]));
        for found in [after(&format!("{OLD}    assert total(3) == 6\n")), after(&OLD.replace(" == ", "==")), moved] {
            assert!(found.faults.is_empty() && found.rewritten.is_empty() && found.supports.is_empty(), "{found:?}");
        }
    }

    #[test]
    fn fitting_a_model_and_renaming_a_file_add_no_skip() {
        assert!(after(&format!("{OLD}    model.fit(rows)\n    fit(rows)\n")).faults.is_empty());
        let skipped = format!("@pytest.mark.skip\n{OLD}");
        let renamed =
            Change::of(&[("tests/test_a.py", skipped.as_str(), ""), ("tests/test_b.py", "", skipped.as_str())]);
        assert!(examine(&renamed).faults.is_empty());
        assert!(SKIP.is_match("  fit('adds', () => {"));
    }
}
