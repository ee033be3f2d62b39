//! The share of the changed lines that the tests ran.

use std::collections::BTreeMap;

use bridle_code::is_test_path;
use bridle_dossier::{Gate, GateResult};

use super::{Findings, failed, suppressions};
use crate::{copy::Change, policy::paths, reports::coverage::Lines};

const SUPPRESSIONS: [&str; 5] =
    ["pragma: no cover", "istanbul ignore", "c8 ignore", "coverage ignore", "coverage disable"];

/// `mount` is where the tree was in the sandbox, and `folder` is where in it the commands ran.
pub(crate) fn judge(
    change: &Change,
    report: &Result<Lines, String>,
    mount: &str,
    folder: &str,
    min_percent: u32,
) -> GateResult {
    let report = match report {
        Ok(report) => report,
        Err(why) => return failed(Gate::Coverage, why.clone()),
    };
    let mut found = Findings { warnings: suppressions(change, &SUPPRESSIONS, "coverage"), ..Findings::default() };
    let (mut total, mut missed) = (0, Vec::new());
    for file in change.0.iter().filter(|file| paths::is_source(&file.path) && !is_test_path(&file.path)) {
        let lines = lines_of(report, &file.path, mount, folder);
        // A file that the tests never load is absent, unlike one of a language that the report doesn't measure.
        let is_measured = report.keys().any(|path| paths::extension(path) == paths::extension(&file.path));
        let counted_before = total;
        for (line, text) in file.added_lines() {
            let ran = match lines {
                Some(lines) => lines.get(&line).copied(),
                None => (is_measured && paths::is_code(text)).then_some(false),
            };
            total += usize::from(ran.is_some());
            missed.extend((ran == Some(false)).then(|| file.at(line)));
        }
        if total == counted_before && file.added_lines().any(|(_, text)| paths::is_code(text)) {
            found.warnings.push(format!("the report measures none of the changed lines of {}", file.path));
        }
    }
    let ran = total - missed.len();
    let summary = match total {
        0 => "the change adds no code to cover".to_owned(),
        _ => format!("the tests run {ran} of {total} changed lines"),
    };
    if ran * 100 < total * min_percent as usize {
        found.faults.push(format!("{summary}, and sandbox.coverage.minPercent is {min_percent}"));
    }
    let output: String = missed.iter().map(|place| format!("{place} is not run\n")).collect();
    found.verdict(Gate::Coverage, summary, &output)
}

fn lines_of<'a>(report: &'a Lines, path: &str, mount: &str, folder: &str) -> Option<&'a BTreeMap<usize, bool>> {
    let local = path.strip_prefix(folder).unwrap_or(path);
    let exact = [format!("{mount}/{path}"), local.to_owned(), path.to_owned()].iter().find_map(|name| report.get(name));
    // Go names a file by its module, and Java by its package.
    let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with('/'));
    let is_elsewhere = |name: &str| name.starts_with(&format!("{mount}/"));
    let alike =
        report.iter().filter(|(name, _)| !is_elsewhere(name) && (ends_with(name, local) || ends_with(path, name)));
    exact.or_else(|| alike.min_by_key(|(name, _)| name.len().abs_diff(local.len())).map(|(_, lines)| lines))
}

#[cfg(test)]
mod tests {
    use bridle_dossier::Status;

    use super::*;

    #[test]
    fn changed_lines_count_wherever_the_report_starts_its_paths() {
        let change = Change::of(&[("api/src/a.py", "a\n", "a\nb\n# c\nd\n"), ("api/tests/test_a.py", "", "t\n")]);
        for name in ["/work/api/src/a.py", "src/a.py", "example.com/shop/src/a.py", "a.py"] {
            let report = Ok(Lines::from([(name.into(), [(1, false), (2, true), (4, false)].into())]));
            let [enough, short] = [50, 51].map(|percent| judge(&change, &report, "/work", "api/", percent));
            assert_eq!(
                (enough.status, enough.summary.as_str()),
                (Status::Passed, "the tests run 1 of 2 changed lines")
            );
            assert!(short.status == Status::Failed && short.output.contains("api/src/a.py:4 is not run"));
        }
    }

    #[test]
    fn code_that_the_report_does_not_measure_is_flagged_and_a_deletion_is_not() {
        let report = Ok(Lines::from([("a.py".into(), [(1, true)].into())]));
        for (file, status, summary) in [
            (("b.ts", "", "run()\n"), Status::Warned, "the report measures none of the changed lines of b.ts"),
            (("a.py", "a\n", "a\nb\n"), Status::Warned, "the report measures none of the changed lines of a.py"),
            (("a.py", "a\nb\n", "a\n"), Status::Passed, "the change adds no code to cover"),
        ] {
            let result = judge(&Change::of(&[file]), &report, "/work", "", 80);
            assert_eq!((result.status, result.summary.as_str()), (status, summary));
        }
    }

    #[test]
    fn a_file_that_the_tests_never_load_is_not_covered() {
        let report = Ok(Lines::from([("/work/other/new.py".into(), [(1, true)].into())]));
        assert_eq!(judge(&Change::of(&[("new.py", "", "a\n")]), &report, "/work", "", 80).status, Status::Failed);
    }
}
