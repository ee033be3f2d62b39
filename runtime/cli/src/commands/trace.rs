use anyhow::{Context, Result};
use bridle_protocol::trace::{Trace, TraceList};
use clap::Args;

use crate::{
    Global,
    agent_client::segment,
    source::{Source, agent_name},
    view,
};

#[derive(Args)]
pub struct ShowTrace {
    /// The Agent's name
    #[arg(value_parser = agent_name)]
    agent: String,
    /// The trace's id, as `ask` printed it [default: the latest]
    id: Option<String>,
    /// List the latest turns instead
    #[arg(long, conflicts_with = "id")]
    list: bool,
    /// How many turns to list
    #[arg(long, default_value_t = 20, requires = "list")]
    limit: u32,
    #[command(flatten)]
    source: Source,
}

impl ShowTrace {
    pub async fn run(self, global: &Global) -> Result<()> {
        let name = self.agent.as_str();
        let show = self.source.with_agent(name, global, async |agent| {
            if self.list {
                let list: TraceList = agent.get(&format!("traces?limit={}", self.limit)).await?;
                return global.output.print(&list, || view::trace_list(&list));
            }
            let id = match &self.id {
                Some(id) => id.clone(),
                None => {
                    let latest = agent.get::<TraceList>("traces?limit=1").await?.traces.pop();
                    latest.with_context(|| format!("Agent {name} has no turn that you may see"))?.trace_id
                }
            };
            let trace: Trace = agent.get(&format!("traces/{}", segment(&id)?)).await?;
            global.output.print(&trace, || view::trace(&trace))
        });
        show.await
    }
}
