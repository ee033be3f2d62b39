use std::{
    cell::{Cell, OnceCell},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use bridle_crds::{Decision, Verdict};
use bridle_protocol::{
    agent::{Answer, AwaitedApproval, InvokeRequest, Outcome, StreamEvent},
    trace::{Step, Trace},
};
use clap::Args;
use indicatif::ProgressBar;
use jiff::Timestamp;

use crate::{
    Global,
    agent_client::{AgentClient, segment},
    cluster::requests::check_digest,
    output::{Format, note, one_line},
    program,
    source::{Source, agent_name},
    terminal, view,
};

const LOCAL_POLL: Duration = Duration::from_millis(50);
const CLUSTER_POLL: Duration = Duration::from_secs(1);
/// How many polls in a row may fail, as they do while a runtime restarts.
const MAX_FAILED_POLLS: u32 = 120;

#[derive(Args)]
pub struct Ask {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// What to ask; put -- before one that starts with a dash
    #[arg(required = true)]
    question: Vec<String>,
    /// Continue this thread
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// If approvers have to decide, wait for them and print the final answer
    #[arg(long)]
    wait: bool,
    /// Leave out progress and hints
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    source: Source,
}

impl Ask {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let name = self.agent.as_str();
        let answer = self.source.with_agent(name, global, async |agent| {
            let turn = Turn {
                ask: &self,
                agent,
                thread: OnceCell::new(),
                started_at: Timestamp::now(),
                steps_shown: Cell::new(0),
            };
            let interrupted = bridle_process::shutdown_signal();
            match interrupted.run_until_cancelled(turn.answer()).await {
                Some(answer) => answer,
                None => turn.cancel().await,
            }
        });
        let answer = answer.await?;
        global.output.print(&answer, || view::answer(&answer))?;
        if !self.quiet && global.output == Format::Text {
            note(format_args!("\n{}", next_steps(name, &answer)));
        }
        Ok(if answer.outcome == Outcome::Failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn next_steps(agent: &str, Answer { thread_id, trace_id, approvals, .. }: &Answer) -> String {
    let program = program();
    let mut text = format!("thread {thread_id}, trace {trace_id}");
    if approvals.iter().any(|approval| approval.by_requester) {
        text += &format!("\nDecide with: {program} ask {agent} --thread {thread_id} approve (or 'reject: reason')");
    }
    if approvals.iter().any(|approval| !approval.by_requester) {
        text += &format!("\nApprovers find it with: {program} approvals");
        text += &format!("\nThe result will be in: {program} trace {agent} {trace_id}");
    }
    text
}

struct Turn<'a> {
    ask: &'a Ask,
    agent: &'a AgentClient<'a>,
    /// Known once the runtime has taken the message.
    thread: OnceCell<String>,
    started_at: Timestamp,
    steps_shown: Cell<usize>,
}

impl Turn<'_> {
    async fn answer(&self) -> Result<Answer> {
        let mut answer = self.send(self.ask.question.join(" "), self.ask.thread.clone()).await?;
        while answer.outcome == Outcome::AwaitingApproval {
            let mine: Vec<_> = answer.approvals.iter().filter(|approval| approval.by_requester).collect();
            match self.agent.engine() {
                None if !mine.is_empty() && !terminal::is_present() => break,
                _ if !mine.is_empty() => {
                    if let Some(decision) = self.requesters_decision(&mine).await? {
                        answer = self.send(decision, Some(answer.thread_id.clone())).await?;
                        continue;
                    }
                }
                Some(engine) => engine.decide_approvals(self.started_at, terminal::decide_locally).await?,
                None if self.ask.wait => note(view::answer(&answer)),
                None => break,
            }
            answer = self.next_reply(&answer).await?;
        }
        Ok(answer)
    }

    fn show(&self, step: &Step) {
        self.steps_shown.update(|count| count + 1);
        if !self.ask.quiet {
            note(view::progress(step));
        }
    }

    async fn send(&self, message: String, thread_id: Option<String>) -> Result<Answer> {
        const DRAFT_CHARS_SHOWN: usize = 60;
        let spinner = if self.ask.quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        spinner.enable_steady_tick(Duration::from_millis(100));
        let mut events = self.agent.stream(&InvokeRequest { message, thread_id }).await?;
        let (mut draft, mut trace) = (String::new(), None);
        loop {
            let event = events.next().await.map_err(|error| match &trace {
                Some(id) => error.context(format!("lost the turn, which `{} trace` can show as {id}", program())),
                None => error,
            });
            match event? {
                StreamEvent::Start { thread_id, trace_id } => {
                    self.thread.get_or_init(|| thread_id);
                    trace = Some(trace_id);
                }
                StreamEvent::Step(step) => spinner.suspend(|| self.show(&step)),
                StreamEvent::Delta { text } => draft += &text,
                StreamEvent::Reset => draft.clear(),
                StreamEvent::Answer(answer) => return Ok(answer),
            }
            draft.drain(..draft.char_indices().nth_back(DRAFT_CHARS_SHOWN).map_or(0, |(start, _)| start));
            spinner.set_message(one_line(&draft, usize::MAX));
        }
    }

    /// The message that decides a thread's requests, or `None` if they have expired. It decides them all at once.
    async fn requesters_decision(&self, requests: &[&AwaitedApproval]) -> Result<Option<String>> {
        let mut shown = String::new();
        for request in requests {
            let action = request.action.as_ref().context("the runtime did not say what is to be approved")?;
            check_digest(action, &request.digest)?;
            shown += &view::question(&request.agent, &request.summary, action);
        }
        let expires_at = requests.iter().map(|request| request.expires_at).min().unwrap_or_default();
        let message = match terminal::decide(&shown, expires_at).await {
            Decision { verdict: Verdict::Approve, .. } => "approve".to_owned(),
            Decision { reason, .. } => format!("reject: {}", reason.as_deref().unwrap_or("no reason was given")),
        };
        Ok((Timestamp::now() < expires_at).then_some(message))
    }

    /// Waits until the turn has something else to say than `waiting`.
    async fn next_reply(&self, waiting: &Answer) -> Result<Answer> {
        let path = format!("traces/{}", segment(&waiting.trace_id)?);
        let mut failures = 0;
        loop {
            match self.agent.get::<Trace>(&path).await {
                Ok(Trace { steps, reply, .. }) => {
                    steps.iter().skip(self.steps_shown.get()).for_each(|step| self.show(step));
                    if let Some(reply) = reply.filter(|reply| reply != waiting) {
                        return Ok(reply);
                    }
                    failures = 0;
                }
                Err(error) if failures == MAX_FAILED_POLLS => return Err(error),
                Err(_) => failures += 1,
            }
            tokio::time::sleep(if self.agent.engine().is_some() { LOCAL_POLL } else { CLUSTER_POLL }).await;
        }
    }

    /// A local turn would otherwise resume in the next command. One in a cluster is left to finish.
    async fn cancel(&self) -> Result<Answer> {
        match self.thread.get() {
            Some(thread) if self.agent.engine().is_some() => {
                self.agent.cancel(thread).await.context("interrupted, but the turn could not be cancelled")?;
                bail!("interrupted, and the turn is cancelled")
            }
            Some(thread) => bail!("interrupted; the turn goes on in thread {thread}"),
            None => bail!("interrupted"),
        }
    }
}
