use anyhow::Result;
use axum::http::Method;
use bridle_protocol::memory::{self, Consent, Erased, MemoryList, NewMemory, UserExport};
use clap::Subcommand;

use super::manage::Action;
use crate::{
    agent_client::{AgentClient, segment},
    output::{Format, table},
    terminal,
};

#[derive(Default, Subcommand)]
pub enum Memory {
    /// List what the Agent remembers about you [default]
    #[default]
    List,
    /// Have it remember something about you
    Add {
        /// What to remember
        text: String,
    },
    /// Have it forget one memory
    Forget {
        /// Its id, from the list
        id: String,
    },
    /// Let it learn from your conversations
    Allow,
    /// Stop it learning from your conversations
    Disallow,
    /// Print a user's memories, audit trail and traces as JSON
    Export {
        /// Another user than you, which takes the verbs update and get
        #[arg(long)]
        user: Option<String>,
    },
    /// Delete a user's memories, threads and traces for good
    Erase {
        /// Another user than you, which takes the verb update
        #[arg(long)]
        user: Option<String>,
        /// Don't ask first
        #[arg(short, long)]
        yes: bool,
    },
}

impl Action for Memory {
    async fn run(self, agent: &AgentClient<'_>, output: Format) -> Result<()> {
        let show = |list: MemoryList| output.print(&list, || view(&list));
        let consent = async |learn| agent.send(Method::PUT, "memory/consent", &Consent { learn }).await;
        match self {
            Self::List => show(agent.get("memory").await?),
            Self::Allow => show(consent(true).await?),
            Self::Disallow => show(consent(false).await?),
            Self::Forget { id } => agent.delete(&format!("memory/{}", segment(&id)?)).await,
            Self::Add { text } => {
                let new = NewMemory { text, ..NewMemory::default() };
                let kept: memory::Memory = agent.send(Method::POST, "memory", &new).await?;
                if let Some(reason) = &kept.reason {
                    anyhow::bail!("it was quarantined, as {reason}");
                }
                output.print(&kept, || format!("{}  {}", kept.id, kept.text))
            }
            Self::Export { user } => Format::Json.print(&export(agent, user.as_deref()).await?, String::new),
            Self::Erase { user, yes } => {
                let question = format!("Erase all that {} holds of {}?", agent.name, user.as_deref().unwrap_or("you"));
                let is_sure = terminal::is_sure(yes, &question).await;
                anyhow::ensure!(is_sure, "nothing was erased: confirm at a terminal, or pass --yes");
                let erased: Erased = agent.send(Method::DELETE, &personal_data(user.as_deref(), None), &()).await?;
                if let Some(user) = user.filter(|_| erased == Erased::default()) {
                    anyhow::bail!(
                        "{user} has no memories or threads here. The Agent's own users go by names such as \
                         bridle:account:ID, not by address"
                    );
                }
                output.print(&erased, || format!("Erased. Memories: {}, threads: {}", erased.memories, erased.threads))
            }
        }
    }
}

fn personal_data(user: Option<&str>, after: Option<&str>) -> String {
    let pairs = [("user", user), ("after", after)].into_iter().filter_map(|(name, value)| Some((name, value?)));
    format!("personal-data?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}

async fn export(agent: &AgentClient<'_>, user: Option<&str>) -> Result<UserExport> {
    let mut whole: UserExport = agent.get(&personal_data(user, None)).await?;
    while let Some(after) = whole.next.take() {
        let page: UserExport = agent.get(&personal_data(user, Some(&after))).await?;
        whole.traces.extend(page.traces);
        whole.next = page.next;
    }
    Ok(whole)
}

fn view(list: &MemoryList) -> String {
    let row =
        |it: &memory::Memory| [it.id.clone(), format!("{:?}", it.kind), format!("{:?}", it.state), it.text.clone()];
    let memories = table(["ID", "KIND", "STATE", "MEMORY"], list.memories.iter().map(row));
    let learning = if list.consented_at.is_some() { "learns" } else { "does not learn" };
    format!("{}\n\nThe Agent {learning} from your conversations.", memories.trim_end())
}
