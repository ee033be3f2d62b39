//! The form `bridle THINGS AGENT [ACTION]`, whose options may come before or after the action.

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::{
    Global,
    agent_client::AgentClient,
    output::Format,
    source::{Source, agent_name},
};

#[derive(Args)]
#[command(mut_args = |argument| if argument.is_positional() { argument } else { argument.global(true) })]
pub struct Manage<A: Subcommand> {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    #[command(flatten)]
    source: Source,
    #[command(subcommand)]
    action: Option<A>,
}

pub trait Action: Subcommand + Default {
    async fn run(self, agent: &AgentClient<'_>, output: Format) -> Result<()>;
}

impl<A: Action> Manage<A> {
    pub async fn run(self, global: &Global) -> Result<()> {
        let action = self.action.unwrap_or_default();
        self.source.with_agent(&self.agent, global, async |agent| action.run(agent, global.output).await).await
    }
}
