//! `bridle review` and `bridle dataset`: from the turns that went wrong to cases, instructions and training data.

pub mod dataset;
mod dialogue;
mod diff;
mod propose;
mod view;

use anyhow::{Context, Result, ensure};
use axum::http::Method;
use bridle_review::{CaseList, DecisionRequest, Item, ItemList, Queue, State, Verdict};
use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use crate::{
    Global,
    agent_client::{AgentClient, segment},
    output::{self, Format, note},
    source::{Source, agent_name},
    terminal,
};

const DEFAULT_LIMIT: u32 = 200;
const PAGE: usize = 500;

#[derive(Args)]
#[command(mut_args = |argument| if argument.is_positional() { argument } else { argument.global(true) })]
pub struct Review {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    #[command(flatten)]
    source: Source,
    /// With none, it goes through the queue at a terminal, and lists it elsewhere
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the pending items in their clusters, or those that are decided
    List {
        /// Which items to list
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        state: Listed,
        /// How many of the newest
        #[arg(long, default_value_t = DEFAULT_LIMIT, value_parser = clap::value_parser!(u32).range(1..=1000))]
        limit: u32,
    },
    /// Show an item
    Show {
        /// Its id, from the list
        id: String,
    },
    /// The Agent was right to answer or to abstain as it did: make a case of that
    Accept {
        /// The items' ids, from the list
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        labels: Labels,
    },
    /// Make a case of what the Agent should have done
    Correct {
        /// The items' ids, from the list
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// The right reply
        #[arg(long, value_name = "TEXT", required_unless_present = "abstain", allow_hyphen_values = true)]
        answer: Option<String>,
        /// It should not have answered
        #[arg(long, conflicts_with = "answer")]
        abstain: bool,
        #[command(flatten)]
        labels: Labels,
    },
    /// There is nothing to learn from these
    Dismiss {
        /// The items' ids, from the list
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Take decisions back
    Reopen {
        /// The items' ids, from the list
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Print the cases as JSON lines, for `bridle eval` and `bridle calibrate`
    Cases,
    /// Print better instructions as a diff, scored beside the current ones, and apply nothing
    Propose(propose::Propose),
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Listed {
    #[default]
    Pending,
    Accepted,
    Corrected,
    Dismissed,
}

#[derive(Args)]
struct Labels {
    /// Words that any right answer contains; repeat it for alternatives [default: the whole reply]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    expect: Vec<String>,
    /// A question to use instead, as when it holds a name or doesn't stand alone
    #[arg(long, value_name = "TEXT")]
    question: Option<String>,
    /// The document that a right answer cites
    #[arg(long, value_name = "PATH")]
    source: Option<String>,
    /// For reports [default: the item's cause]
    #[arg(long, value_name = "NAME")]
    category: Option<String>,
}

impl Labels {
    fn request(self, verdict: Verdict) -> DecisionRequest {
        let Self { expect, question, source, category } = self;
        DecisionRequest { verdict, expect, question, source, category, answer: None, abstain: false }
    }
}

impl Review {
    pub async fn run(self, global: &Global) -> Result<()> {
        let (name, output) = (self.agent.as_str(), global.output);
        let work = async |agent: &AgentClient<'_>| match self.action {
            None if terminal::is_present() && output == Format::Text => {
                dialogue::go_through(agent, queue(agent, DEFAULT_LIMIT).await?).await
            }
            None => list(agent, Listed::Pending, DEFAULT_LIMIT, output).await,
            Some(Action::List { state, limit }) => list(agent, state, limit, output).await,
            Some(Action::Show { id }) => {
                let item = read(agent, &id).await?;
                output.print(&item, || view::item(&item))
            }
            Some(Action::Accept { ids, labels }) => {
                decide_all(agent, &ids, Some(labels.request(Verdict::Accept)), output).await
            }
            Some(Action::Correct { ids, answer, abstain, labels }) => {
                let request = DecisionRequest { answer, abstain, ..labels.request(Verdict::Correct) };
                decide_all(agent, &ids, Some(request), output).await
            }
            Some(Action::Dismiss { ids }) => decide_all(agent, &ids, Some(DecisionRequest::default()), output).await,
            Some(Action::Reopen { ids }) => decide_all(agent, &ids, None, output).await,
            Some(Action::Cases) => {
                let list: CaseList = agent.get("review/cases").await?;
                ensure!(!list.cases.is_empty(), NO_CASES);
                if output == Format::Json {
                    return output.print(&list, String::new);
                }
                output::exact(&json_lines(&list.cases)?)
            }
            Some(Action::Propose(propose)) => propose.run(agent, &self.source, global).await,
        };
        self.source.with_agent(name, global, work).await
    }
}

const NO_CASES: &str = "nothing has been accepted or corrected yet; `bridle review` does that";

fn json_lines(rows: &[impl Serialize]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut bytes, row)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

async fn queue(agent: &AgentClient<'_>, limit: u32) -> Result<Queue> {
    let queue: Queue = agent.get(&format!("review?limit={limit}")).await?;
    queue.warning.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    Ok(queue)
}

async fn list(agent: &AgentClient<'_>, state: Listed, limit: u32, output: Format) -> Result<()> {
    let state = match state {
        Listed::Pending => {
            let queue = queue(agent, limit).await?;
            return output.print(&queue, || view::queue(&queue));
        }
        Listed::Accepted => State::Accepted,
        Listed::Corrected => State::Corrected,
        Listed::Dismissed => State::Dismissed,
    };
    let list: ItemList = agent.get(&format!("review/items?state={}&limit={limit}", state.as_str())).await?;
    output.print(&list, || view::decided(&list.items))
}

async fn read(agent: &AgentClient<'_>, id: &str) -> Result<Item> {
    agent.get(&format!("review/items/{}", segment(id)?)).await
}

/// Every item that has a case.
async fn reviewed(agent: &AgentClient<'_>) -> Result<Vec<Item>> {
    let mut all = Vec::new();
    for state in [State::Accepted, State::Corrected] {
        let first = format!("review/items?state={}&limit={PAGE}", state.as_str());
        let mut next = Some(first.clone());
        while let Some(path) = next {
            let ItemList { items } = agent.get(&path).await?;
            next = items.last().filter(|_| items.len() == PAGE).map(|last| format!("{first}&before={}", last.id));
            all.extend(items);
        }
    }
    Ok(all)
}

/// With no request, it takes the decision back.
async fn decide(agent: &AgentClient<'_>, id: &str, request: Option<&DecisionRequest>) -> Result<Item> {
    let method = if request.is_some() { Method::PUT } else { Method::DELETE };
    agent.send(method, &format!("review/items/{}/decision", segment(id)?), &request).await
}

async fn decide_all(
    agent: &AgentClient<'_>,
    ids: &[String],
    request: Option<DecisionRequest>,
    output: Format,
) -> Result<()> {
    let mut list = ItemList { items: Vec::new() };
    for id in ids {
        let stopped = || match list.items.len() {
            0 => format!("item {id}"),
            done => format!("after {}, item {id}", output::counted(done, "decision")),
        };
        let item = decide(agent, id, request.as_ref()).await.with_context(stopped)?;
        list.items.push(item);
    }
    output.print(&list, || view::decided(&list.items))
}
