//! `bridle eval`. The cases are graded here, and each trial is a request to the runtime.
//!
//! - `suite` reads what is to be run, `subjects` says on what, and `task`, `hidden` and `locate` are targets.
//! - `plan` runs the suite once, or for each variant or ablation. `progress` shows and keeps results as they come.

mod hidden;
mod locate;
mod plan;
mod progress;
mod reports;
mod subjects;
mod suite;
mod task;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use bridle_crds::Duration;
use bridle_eval::{MAX_CONCURRENCY, MAX_TRIALS, Part};
use clap::Args;

use self::{plan::Plan, progress::Progress, reports::ReportFile, subjects::Subjects};
use crate::{
    Global,
    output::note,
    source::{Source, agent_name},
};

#[derive(Args)]
pub struct Eval {
    /// A suite in YAML, a folder with a suite.yaml, or a workflow of agentic-runtime-platform that has a rubric
    #[arg(required_unless_present = "cases")]
    suite: Option<PathBuf>,
    /// Cases as JSON lines or CSV, in place of the suite's; - reads standard input; may be repeated
    #[arg(long, value_name = "FILE")]
    cases: Vec<PathBuf>,
    /// The Agent to evaluate; several meet in an arena
    #[arg(long, value_name = "NAME", value_parser = agent_name)]
    agent: Vec<String>,
    /// The Workflow to evaluate; several meet in an arena
    #[arg(long, value_name = "NAME|FILE")]
    workflow: Vec<String>,
    /// The ModelRoute to evaluate, or to do a suite's CodingTasks; several meet in an arena
    #[arg(long, value_name = "NAME")]
    route: Vec<String>,
    /// Use the models that routes are rolling out
    #[arg(long)]
    candidate: bool,
    /// Run only the cases of this category; may be repeated
    #[arg(long, value_name = "NAME")]
    category: Vec<String>,
    /// Run only the case with this id; may be repeated
    #[arg(long, value_name = "ID")]
    case: Vec<String>,
    /// Fail if a smaller share of trials passes [default: the suite's]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_score: Option<f64>,
    /// Fail if the cases do worse than in this JSON report, by more than chance
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Fail instead if the score is more than this below the baseline's, by chance or not
    #[arg(long, value_name = "SHARE", value_parser = share, requires = "baseline")]
    max_drop: Option<f64>,
    /// How often to try each case [default: the suite's, or 1]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_TRIALS)))]
    trials: Option<u32>,
    /// How many trials to run at once [default: the suite's, or 4]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u8).range(1..=MAX_CONCURRENCY as i64))]
    concurrency: Option<u8>,
    /// The longest that one trial may take [default: the suite's, or the target's own limit]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Duration>,
    /// The ModelRoute that judges [default: the suite's]
    #[arg(long, value_name = "ROUTE")]
    judge: Option<String>,
    /// Evaluate the judge, on cases that have a reply and a verdict
    #[arg(long, conflicts_with_all = ["agent", "workflow", "route", "ablate", "resume", "candidate"])]
    measure_judge: bool,
    /// Run again with each of these parts switched off, or with each that is in use
    #[arg(long, value_name = "PART,...", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    ablate: Option<Vec<Part>>,
    /// Add each result to this file as it comes, and take over those that it has
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Write a report: .json, .xml for JUnit, .md or .html; may be repeated
    #[arg(long, value_name = "FILE")]
    report: Vec<ReportFile>,
    /// Leave out progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    source: Source,
}

fn share(text: &str) -> Result<f64, String> {
    let value =
        text.strip_suffix('%').map_or_else(|| text.parse(), |it| it.parse().map(|percent: f64| percent / 100.0));
    value.ok().filter(|value| (0.0..=1.0).contains(value)).ok_or_else(|| "must be from 0 to 1, such as 0.9".into())
}

impl Eval {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let mut suite = suite::load(&self)?;
        let baseline = self.baseline.as_deref().map(|path| reports::read_baseline(path, &suite)).transpose()?;
        self.report.iter().try_for_each(ReportFile::check)?;
        let progress = Progress::open(self.resume.as_deref(), self.quiet)?;
        suite.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));

        let subjects = Subjects::reach(&self, &mut suite, global).await?;
        let work = async { Plan::new(&self, &suite, &subjects, &progress)?.run().await };
        let ended = bridle_process::shutdown_signal().run_until_cancelled(work).await;
        subjects.leave().await;
        let mut report = ended.with_context(|| match &self.resume {
            Some(_) => "interrupted; the same command goes on from here",
            None => "interrupted; with --resume FILE, an evaluation can go on where it stopped",
        })??;

        if let Some(baseline) = baseline {
            report.hold_to(bridle_eval::compare(&report, &baseline, self.max_drop)?);
        }
        // A file that can't be written must not cost the other forms.
        let written: Vec<_> = self.report.iter().map(|file| file.write(&report)).collect();
        global.output.print(&report, || bridle_eval_report::terminal(&report))?;
        written.into_iter().collect::<Result<()>>()?;
        Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
