//! A suite: its cases, what they share, and how they are run.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::Read,
    path::Path,
    time::Duration,
};

use bridle_crds::{Files, digest_of};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Case, Error, Expectations, MAX_FILE_BYTES, Rubric, RubricRef, TargetRef, ToolDefinition,
    grade::Graders,
    lenient,
    read::{MAX_CASES, case_from, read_cases},
    rubric::is_share,
    yaml,
};

pub const SUITE_VERSION: u32 = 1;
/// The key of a ConfigMap that holds a suite, unless another is named.
pub const SUITE_FILE: &str = "suite.yaml";
pub const MAX_TRIALS: u32 = 100;
pub const MAX_CONCURRENCY: usize = 64;
const MAX_RESULTS: usize = 100_000;

/// Gives the bytes of a file beside the suite, or says why it can't.
pub type Lookup<'a> = dyn Fn(&str) -> Result<Vec<u8>, String> + 'a;

#[derive(Clone, Debug, PartialEq)]
pub struct Suite {
    pub name: String,
    pub description: Option<String>,
    pub target: Option<TargetRef>,
    pub min_score: Option<f64>,
    pub trials: u32,
    pub concurrency: usize,
    /// For one trial. Without it, the target's own limits hold.
    pub timeout: Option<Duration>,
    /// The ModelRoute that judges.
    pub judge: Option<String>,
    /// A route's system prompt.
    pub instructions: Option<String>,
    /// The tools that a route is offered.
    pub tools: Vec<ToolDefinition>,
    pub live_tools: Vec<String>,
    /// Each has an id, and what the suite expects of all.
    pub cases: Vec<Case>,
    pub warnings: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct Written {
    version: Option<u32>,
    name: Option<String>,
    description: Option<String>,
    target: Option<TargetRef>,
    min_score: Option<f64>,
    trials: Option<u32>,
    concurrency: Option<usize>,
    timeout: Option<bridle_crds::Duration>,
    judge: Option<String>,
    instructions: Option<String>,
    tools: Vec<ToolDefinition>,
    #[serde(deserialize_with = "lenient::texts")]
    live_tools: Vec<String>,
    user: Option<String>,
    tool_results: BTreeMap<String, Value>,
    expect: Expectations,
    #[serde(deserialize_with = "lenient::texts")]
    case_files: Vec<String>,
    cases: Vec<Value>,
}

fn is_yaml(file: &str) -> bool {
    [".yaml", ".yml"].iter().any(|ending| file.to_lowercase().ends_with(ending))
}

/// At most as much of a file as a suite may have, and a byte more.
pub fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

impl Suite {
    /// `file` is a suite in YAML, or a file of cases.
    pub fn parse(file: &str, lookup: &Lookup<'_>) -> Result<Self, Error> {
        Self::parse_with(file, None, lookup)
    }

    /// With `cases` in place of the suite's own.
    pub fn parse_with(file: &str, cases: Option<Vec<Case>>, lookup: &Lookup<'_>) -> Result<Self, Error> {
        let written = match is_yaml(file) {
            true => lookup(file).and_then(|bytes| yaml::parse(&bytes)).and_then(|value| match value {
                Value::Array(cases) => Ok(Written { cases, ..Written::default() }),
                suite => lenient::from_value(suite),
            }),
            false => Ok(Written { case_files: vec![file.to_owned()], ..Written::default() }),
        };
        let name = Path::new(file).file_stem().map_or(file.into(), |stem| stem.to_string_lossy());
        let suite = written.and_then(|written| Self::assemble(&name, written, cases, lookup));
        suite.map_err(|fault| Error::Invalid(if fault.starts_with(file) { fault } else { format!("{file}: {fault}") }))
    }

    /// `path` is a file, or a folder with a `suite.yaml`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_with(path, None)
    }

    pub fn open_with(path: &Path, cases: Option<Vec<Case>>) -> Result<Self, Error> {
        let path = if path.is_dir() { path.join(SUITE_FILE) } else { path.to_owned() };
        let (file, folder) = (path.to_string_lossy(), path.parent().unwrap_or(Path::new("")));
        let lookup = |name: &str| {
            let path = if name == file { path.clone() } else { folder.join(name) };
            read_file(&path).map_err(|error| format!("cannot read it: {error}"))
        };
        Self::parse_with(&file, cases, &lookup)
    }

    /// The suite in a ConfigMap's keys: in `key`, or else in `suite.yaml`, or else in its only one.
    pub fn of_files(files: &Files, key: Option<&str>) -> Result<Self, Error> {
        let only = files.keys().next().filter(|_| files.len() == 1).map(String::as_str);
        let lookup = |name: &str| files.get(name).cloned().ok_or_else(|| "there is no such key".to_owned());
        Self::parse(key.or(only).unwrap_or(SUITE_FILE), &lookup)
    }

    pub fn of_cases(name: &str, cases: Vec<Case>) -> Result<Self, Error> {
        let lookup = |_: &str| Err("only a suite's file can name another".to_owned());
        Self::assemble(name, Written::default(), Some(cases), &lookup).map_err(Error::Invalid)
    }

    fn assemble(name: &str, written: Written, given: Option<Vec<Case>>, lookup: &Lookup<'_>) -> Result<Self, String> {
        if written.version.is_some_and(|version| version != SUITE_VERSION) {
            return Err(format!("version: this release of Bridle reads version {SUITE_VERSION}"));
        }
        let mut warnings = Vec::new();
        let mut cases = match given {
            Some(cases) => cases,
            None => gather(written.cases, &written.case_files, lookup, &mut warnings)?,
        };
        let (mut rubrics, mut copied) = (HashMap::new(), Copied(0));
        let shared_bytes = json!([written.expect, written.tool_results, written.user]).to_string().len();
        copied.add(shared_bytes.saturating_mul(cases.len()))?;
        for case in &mut cases {
            case.expect.inherit(&written.expect);
            case.turns.iter_mut().for_each(|turn| turn.expect.inherit_options(&written.expect));
            case.user = case.user.take().or(written.user.clone());
            let own_results = std::mem::take(&mut case.tool_results);
            case.tool_results = written.tool_results.clone().into_iter().chain(own_results).collect();
            for expect in case.turns.iter_mut().map(|turn| &mut turn.expect).chain([&mut case.expect]) {
                let Some(RubricRef::File(file)) = &expect.rubric else { continue };
                if !rubrics.contains_key(file) {
                    let rubric = lookup(file).and_then(|bytes| lenient::from_value(yaml::parse(&bytes)?));
                    let rubric: Rubric = rubric.map_err(|fault| format!("{file}: {fault}"))?;
                    rubrics.insert(file.clone(), (json!(rubric).to_string().len(), rubric));
                }
                let (bytes, rubric) = &rubrics[file];
                copied.add(*bytes)?;
                expect.rubric = Some(RubricRef::Inline(rubric.clone()));
            }
        }
        name_cases(&mut cases)?;
        let suite = Self {
            name: written.name.unwrap_or_else(|| name.to_owned()),
            description: written.description,
            target: written.target,
            min_score: written.min_score,
            trials: written.trials.unwrap_or(1),
            concurrency: written.concurrency.unwrap_or(4),
            timeout: written.timeout.map(Into::into),
            judge: written.judge,
            instructions: written.instructions,
            tools: written.tools,
            live_tools: written.live_tools,
            cases,
            warnings,
        };
        Graders::of(&suite).map(|_| suite)
    }

    /// The limits, which hold for a suite that was changed after it was read too.
    pub fn check(&self) -> Result<(), String> {
        Err(match self.cases.len() {
            0 => "it has no cases".into(),
            count if count > MAX_CASES => format!("it has {count} cases, and the most is {MAX_CASES}"),
            _ if !(1..=MAX_TRIALS).contains(&self.trials) => format!("trials: must be from 1 to {MAX_TRIALS}"),
            _ if self.size() > MAX_RESULTS => format!("cases times trials must be at most {MAX_RESULTS}"),
            _ if !(1..=MAX_CONCURRENCY).contains(&self.concurrency) => {
                format!("concurrency: must be from 1 to {MAX_CONCURRENCY}")
            }
            _ if !self.min_score.is_none_or(is_share) => "minScore: must be from 0 to 1".into(),
            _ if self.timeout == Some(Duration::ZERO) => "timeout: must be above 0".into(),
            _ => return Ok(()),
        })
    }

    /// How many results a whole evaluation has.
    pub fn size(&self) -> usize {
        self.cases.len() * self.trials as usize
    }

    pub fn needs_judge(&self) -> bool {
        self.cases.iter().any(Case::needs_judge)
    }

    /// Of all that can change whether it passes.
    pub fn digest(&self) -> String {
        let critical: Vec<_> = self.cases.iter().filter(|case| case.critical).map(|case| &case.id).collect();
        digest_of(&(self.data_digest(), self.settings_digest(), self.min_score, self.trials, critical))
    }

    /// Of the cases, in any order and whatever file they came in.
    pub fn data_digest(&self) -> String {
        digest_of(&self.cases.iter().map(|case| (&case.id, case.digest())).collect::<BTreeMap<_, _>>())
    }

    /// Of the settings that can change a result.
    pub fn settings_digest(&self) -> String {
        let task = self.target.as_ref().filter(|target| matches!(target, TargetRef::CodingTask(_)));
        digest_of(&(task, &self.judge, &self.instructions, &self.tools, &self.live_tools, self.timeout))
    }
}

/// The bytes that cases get copies of. A small file could otherwise fill the memory.
struct Copied(usize);

impl Copied {
    fn add(&mut self, bytes: usize) -> Result<(), String> {
        self.0 = self.0.saturating_add(bytes);
        if self.0 > MAX_FILE_BYTES {
            let shared = "what its cases share (expect, toolResults and rubrics' files)";
            return Err(format!("{shared} is over {} MiB when counted for each case", MAX_FILE_BYTES >> 20));
        }
        Ok(())
    }
}

fn gather(
    inline: Vec<Value>,
    files: &[String],
    lookup: &Lookup<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    for (position, fields) in inline.into_iter().enumerate() {
        let case = case_from(fields, &mut |name| Err(format!("a case has no field {name}")));
        cases.push(case.map_err(|fault| format!("cases[{position}]: {fault}"))?);
    }
    let mut named = HashSet::new();
    for file in files {
        if !named.insert(file) {
            return Err(format!("caseFiles: {file} is named twice"));
        }
        let read = lookup(file).and_then(|bytes| read_cases(&bytes).map_err(|error| error.to_string()));
        let read = read.map_err(|fault| format!("{file}: {fault}"))?;
        warnings.extend(read.warnings.iter().map(|warning| format!("{file}: {warning}")));
        cases.extend(read.cases);
        if cases.len() > MAX_CASES {
            return Err(format!("it has more than {MAX_CASES} cases, which is the most"));
        }
    }
    Ok(cases)
}

/// A made id depends only on what is asked, so it outlasts a change of order or of expectations.
fn name_cases(cases: &mut [Case]) -> Result<(), String> {
    let mut given = HashSet::new();
    if let Some(twice) = cases.iter().find(|case| !case.id.is_empty() && !given.insert(case.id.clone())) {
        return Err(format!("two cases have the id {}", twice.id));
    }
    let mut counts = HashMap::new();
    for case in cases.iter_mut().filter(|case| case.id.is_empty()) {
        let stem = format!("case-{}", &digest_of(&(case.messages(), &case.inputs))[..10]);
        let count = counts.entry(stem.clone()).or_insert(0_usize);
        // A case that was copied from a report has such an id of its own.
        while case.id.is_empty() || given.contains(&case.id) {
            *count += 1;
            case.id = if *count == 1 { stem.clone() } else { format!("{stem}-{count}") };
        }
    }
    Ok(())
}
