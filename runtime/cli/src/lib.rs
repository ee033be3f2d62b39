//! The `bridle` command.
//!
//! ```text
//! commands ─┬─▶ link ─────────┬─▶ source           -f: the engine of bridle-local, in this process
//! workflow  │                 └─▶ cluster::tunnel  otherwise: a CallerTicket and a port-forward
//!           ├─▶ cluster                            the API server, with the user's own login
//!           └─▶ view, output, terminal             what people read, and what they are asked
//! ```
//!
//! `link` and `cluster` are in `bridle-client`, which the console shares.

mod backup;
mod commands;
mod doctor;
mod eval;
#[cfg(test)]
mod help_tests;
mod init;
mod inventory;
mod output;
mod review;
mod rollout;
mod source;
mod task;
mod terminal;
mod view;
mod workflow;

use std::{env, io, path::Path, process::ExitCode};

use anyhow::Result;
use bridle_client::{agent_client, cluster, link, program};
use bridle_crds::Verdict;
use bridle_otlp::Exporter;
use bridle_telemetry::Span;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    cluster::ClusterArgs,
    commands::{approvals, ask, completions, decide, manage::Manage, models, people, serve, trace, validate},
    output::Format,
};

const USUAL_INSTALL_NAMESPACE: &str = "bridle-system";
const FIRST_STEPS: &str = "First steps:
  bridle init my-agent    write a project that answers with no cluster or key
  bridle doctor           check a cluster
  bridle help COMMAND     explain a command";

/// Run AI agents on Kubernetes, or from manifests on this machine with -f.
#[derive(Parser)]
#[command(name = "bridle", version, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// How to print results
    #[arg(short, long, global = true, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Write a starter project, which answers with no key
    Init(init::Init),
    /// Check manifests as the API server and the operator would
    Validate(validate::Validate),
    /// Ask an Agent a question
    Ask(ask::Ask),
    /// Serve Agents over HTTP: those in -f with their gateway, or else the cluster's
    Serve(serve::Serve),
    /// Open the console in a browser, with your own rights in the cluster
    Ui(commands::ui::Ui),
    /// Upload documents to an Agent's knowledge, list them, or delete them
    Ingest(commands::ingest::Ingest),
    /// Show what an Agent did in a turn
    Trace(trace::ShowTrace),
    /// Score an Agent, a Workflow, a route or a coding model on a suite of cases
    Eval(Box<eval::Eval>),
    /// Find the threshold that keeps an Agent's error rate, and print it as a ConfigMap
    Calibrate(commands::calibrate::Calibrate),
    /// Go through an Agent's failed, abstained and thumbed-down turns, and make cases of them
    Review(review::Review),
    /// Make training data from an Agent's reviewed cases
    #[command(subcommand)]
    Dataset(review::dataset::Dataset),
    /// List or change the facts that an Agent has in every turn
    Facts(Manage<commands::facts::Facts>),
    /// List or change what an Agent remembers about you, or export or erase a user's data
    Memory(Manage<commands::memory::Memory>),
    /// List, change or delete an Agent's users
    Users(Manage<people::Users>),
    /// Invite someone to an Agent, or list or withdraw invitations
    Invitations(Manage<people::Invitations>),
    /// Make, list or revoke an Agent's API keys
    Keys(Manage<people::Keys>),
    /// Write all that is stored of an Agent to a file
    Export(commands::client::Export),
    /// Delete all that is stored of an Agent
    Purge(commands::client::Purge),
    /// Write a namespace, a cluster or local mode's data to a file, while it runs
    Backup(backup::Backup),
    /// Bring a backup back, on SQLite or PostgreSQL
    Restore(backup::Restore),
    /// Run a Workflow, and follow it to its end
    Run(workflow::Run),
    /// List Workflows
    List(workflow::List),
    /// List runs, or show, follow, cancel or retry one
    Runs(workflow::Runs),
    /// Draw a Workflow's steps, as text, Mermaid or DOT
    Graph(workflow::DrawGraph),
    /// Run one input from the files and on the cluster, and fail if the results differ
    Compare(workflow::Compare),
    /// Create or follow a CodingTask, and read its dossier or its patch
    Task(task::Task),
    /// List the requests that wait for approval, show one in full, or read the audit log
    Approvals(approvals::Approvals),
    /// Approve a request, as yourself
    Approve(decide::Decide),
    /// Reject a request, as yourself
    Reject(decide::Decide),
    /// Turn a workflow file of agentic-runtime-platform into a Workflow
    Convert(commands::convert::Convert),
    /// Follow or steer the rollout of a ModelRoute
    #[command(subcommand)]
    Rollout(rollout::Rollout),
    /// Find the files of a repository that an issue is about
    Locate(commands::locate::Locate),
    /// Manage the weights of the local models
    #[command(subcommand)]
    Models(models::Models),
    /// Show how the routes, Agents, Workflows, runs and tasks of a namespace are doing
    Status(commands::status::Status),
    /// Check that the cluster has what Bridle relies on, and say how to fix what it lacks
    Doctor(doctor::Doctor),
    /// Print a script that completes commands in a shell
    Completions(completions::Completions),
}

pub fn main() -> ExitCode {
    bridle_documents::serve_if_child();
    let mut words = env::args_os();
    if words.next().is_some_and(|path| Path::new(&path).ends_with(completions::FOR_KUBECTL)) {
        let words: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
        let printed = output::exact(completions::for_kubectl(Cli::command(), &words).as_bytes());
        return if printed.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let mut root = Cli::command().bin_name(program());
    let matches = root.get_matches_mut();
    if source::could_use_files(&root, &matches) {
        bridle_client::offer_without_cluster(", or work from manifests with -f PATH");
    }
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let result = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run_traced(cli));
        // Indexing or loading weights may still be under way, and nobody needs them now.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        let reader_left = error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe);
        if !reader_left {
            output::note(format_args!("error: {}", bridle_process::describe(error.as_ref())));
        }
        ExitCode::FAILURE
    })
}

/// `TRACEPARENT` is how a script or a CI job puts a command into its own trace.
async fn run_traced(cli: Cli) -> Result<ExitCode> {
    let traces = Exporter::start("bridle").inspect_err(|error| output::note(format_args!("warning: {error}")));
    let result = Span::remote(env::var("TRACEPARENT").ok().as_deref()).around(Box::pin(run(cli))).await;
    if let Ok(Some(traces)) = traces
        && let Err(cause) = traces.finish().await
    {
        output::note(format_args!("warning: cannot send traces: {cause}"));
    }
    result
}

async fn run(Cli { command, global }: Cli) -> Result<ExitCode> {
    bridle_process::install_tls();
    if matches!(command, Command::Serve(_)) || env::var_os("BRIDLE_LOG").is_some() {
        bridle_process::init_logging();
    }
    // The console shows in its pages what these would say at each request.
    if !matches!(command, Command::Ui(_)) {
        bridle_client::send_notes_to(output::note);
    }
    match command {
        Command::Init(command) => command.run(&global)?,
        Command::Status(command) => command.run(&global).await?,
        Command::Doctor(command) => return command.run(&global).await,
        Command::Completions(command) => command.run(Cli::command())?,
        Command::Validate(command) => return command.run(&global).await,
        Command::Ask(command) => return command.run(&global).await,
        Command::Ui(command) => command.run(&global).await?,
        Command::Serve(command) => command.run(&global).await?,
        Command::Eval(command) => return command.run(&global).await,
        Command::Calibrate(command) => return command.run(&global).await,
        Command::Ingest(command) => return command.run(&global).await,
        Command::Trace(command) => command.run(&global).await?,
        Command::Review(command) => command.run(&global).await?,
        Command::Dataset(command) => command.run(&global).await?,
        Command::Facts(command) => command.run(&global).await?,
        Command::Memory(command) => command.run(&global).await?,
        Command::Users(command) => command.run(&global).await?,
        Command::Invitations(command) => command.run(&global).await?,
        Command::Keys(command) => command.run(&global).await?,
        Command::Export(command) => command.run(&global).await?,
        Command::Purge(command) => command.run(&global).await?,
        Command::Backup(command) => command.run(&global).await?,
        Command::Restore(command) => command.run(&global).await?,
        Command::Run(command) => return command.run(&global).await,
        Command::List(command) => command.run(&global).await?,
        Command::Runs(command) => return command.run(&global).await,
        Command::Graph(command) => command.run(&global).await?,
        Command::Compare(command) => return command.run(&global).await,
        Command::Task(command) => return command.run(&global).await,
        Command::Approvals(command) => command.run(&global).await?,
        Command::Approve(command) => command.run(Verdict::Approve, &global).await?,
        Command::Reject(command) => command.run(Verdict::Reject, &global).await?,
        Command::Convert(command) => command.run(&global)?,
        Command::Rollout(command) => return command.run(&global).await,
        Command::Locate(command) => command.run(&global).await?,
        Command::Models(command) => command.run(&global).await?,
    }
    Ok(ExitCode::SUCCESS)
}
