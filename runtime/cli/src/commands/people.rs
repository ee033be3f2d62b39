//! Who may use an Agent: its users, open invitations and API keys.

use anyhow::{Result, bail, ensure};
use axum::http::Method;
use bridle_protocol::identity::{
    Account, AccountChange, AccountList, InvitationList, IssuedInvitation, IssuedKey, KeyList, NewInvitation, NewKey,
    Role,
};
use clap::Subcommand;
use jiff::Timestamp;

use super::manage::Action;
use crate::{
    agent_client::{AgentClient, segment},
    output::{Format, note, table},
    terminal,
};

const PAGE: usize = 1000;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum RoleName {
    /// Asks, and reads their own threads
    Member,
    /// Also manages the Agent, and reads everyone's threads
    Owner,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Self {
        match name {
            RoleName::Member => Self::Member,
            RoleName::Owner => Self::Owner,
        }
    }
}

fn date(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}

// The argument's id is not `user`, or clap would take it for local mode's `--user` too.
#[derive(Default, Subcommand)]
pub enum Users {
    /// List the users [default]
    #[default]
    List,
    /// Change a user's role
    Role {
        /// The user's email address or id
        #[arg(id = "account", value_name = "USER")]
        user: String,
        /// The new role
        role: RoleName,
    },
    /// Sign a user out, and keep them out
    Disable {
        /// The user's email address or id
        #[arg(id = "account", value_name = "USER")]
        user: String,
    },
    /// Let a disabled or locked user in again
    Enable {
        /// The user's email address or id
        #[arg(id = "account", value_name = "USER")]
        user: String,
    },
    /// Delete a user, with their threads and memories
    Delete {
        /// The user's email address or id
        #[arg(id = "account", value_name = "USER")]
        user: String,
        /// Don't ask first
        #[arg(short, long)]
        yes: bool,
    },
}

impl Action for Users {
    async fn run(self, agent: &AgentClient<'_>, output: Format) -> Result<()> {
        let users = all_users(agent).await?;
        let (user, role, disabled) = match &self {
            Self::List => return output.print(&AccountList { users: users.clone() }, || view_users(&users)),
            Self::Delete { user, yes } => {
                let path = path_of(user, &users)?;
                let is_sure =
                    terminal::is_sure(*yes, &format!("Delete {user}, with their threads and memories?")).await;
                ensure!(is_sure, "nothing was deleted: confirm at a terminal, or pass --yes");
                return agent.delete(&path).await;
            }
            Self::Role { user, role } => (user, Some((*role).into()), None),
            Self::Disable { user } => (user, None, Some(true)),
            Self::Enable { user } => (user, None, Some(false)),
        };
        let changed: Account =
            agent.send(Method::PATCH, &path_of(user, &users)?, &AccountChange { role, disabled }).await?;
        output.print(&changed, || view_users(std::slice::from_ref(&changed)))
    }
}

async fn all_users(agent: &AgentClient<'_>) -> Result<Vec<Account>> {
    let mut all = Vec::<Account>::new();
    loop {
        let before = all.last().map(|last| format!("&before={}", last.id)).unwrap_or_default();
        let AccountList { users } = agent.get(&format!("users?limit={PAGE}{before}")).await?;
        let is_last = users.len() < PAGE;
        all.extend(users);
        if is_last {
            return Ok(all);
        }
    }
}

fn path_of(user: &str, users: &[Account]) -> Result<String> {
    match users.iter().filter(|it| it.id == user || it.email.eq_ignore_ascii_case(user)).collect::<Vec<_>>()[..] {
        [one] => Ok(format!("users/{}", segment(&one.id)?)),
        [] => bail!("the Agent has no user {user}"),
        _ => bail!("{user} has more than one account: give the id"),
    }
}

fn view_users(users: &[Account]) -> String {
    let row = |user: &Account| {
        let state = match user {
            Account { disabled: true, .. } => "Disabled",
            Account { locked_until: Some(_), .. } => "Locked",
            _ => "Active",
        };
        let (source, role) = (format!("{:?}", user.source), format!("{:?}", user.role));
        [user.id.clone(), user.email.clone(), user.verified.to_string(), source, role, state.to_owned()]
    };
    table(["ID", "EMAIL", "VERIFIED", "SOURCE", "ROLE", "STATE"], users.iter().map(row))
}

#[derive(Default, Subcommand)]
pub enum Invitations {
    /// List the open invitations [default]
    #[default]
    List,
    /// Print a link that makes an account, or sets a new password for one
    Create {
        /// The address that the account is for
        email: String,
        /// The role to give [default: the account's present role, or member]
        #[arg(long)]
        role: Option<RoleName>,
    },
    /// Withdraw an invitation
    Revoke {
        /// Its id, from the list
        id: String,
    },
}

impl Action for Invitations {
    async fn run(self, agent: &AgentClient<'_>, output: Format) -> Result<()> {
        match self {
            Self::List => {
                let list: InvitationList = agent.get("invitations").await?;
                let rows = list.invitations.iter();
                let rows =
                    rows.map(|it| [it.id.clone(), it.email.clone(), format!("{:?}", it.role), date(it.expires_at)]);
                output.print(&list, || table(["ID", "EMAIL", "ROLE", "EXPIRES"], rows))
            }
            Self::Create { email, role } => {
                let new = NewInvitation { email, role: role.map(Into::into) };
                let issued: IssuedInvitation = agent.send(Method::POST, "invitations", &new).await?;
                note(format_args!("This link works once, until {}:", date(issued.invitation.expires_at)));
                output.print(&issued, || issued.link.clone())
            }
            Self::Revoke { id } => agent.delete(&format!("invitations/{}", segment(&id)?)).await,
        }
    }
}

#[derive(Default, Subcommand)]
pub enum Keys {
    /// List the keys [default]
    #[default]
    List,
    /// Make a key, and print it
    Create {
        /// What the key is for
        name: String,
        /// The role that it acts in
        #[arg(long, default_value = "member")]
        role: RoleName,
        /// When it expires [default: never]
        #[arg(long, value_name = "DAYS")]
        expires_in: Option<u16>,
    },
    /// Revoke a key, at once
    Revoke {
        /// Its id, from the list
        id: String,
    },
}

impl Action for Keys {
    async fn run(self, agent: &AgentClient<'_>, output: Format) -> Result<()> {
        match self {
            Self::List => {
                let list: KeyList = agent.get("keys").await?;
                let rows = list.keys.iter().map(|key| {
                    let expiry = key.expires_at.map_or_else(|| "never".to_owned(), date);
                    [key.id.clone(), key.name.clone(), format!("{:?}", key.role), date(key.created_at), expiry]
                });
                output.print(&list, || table(["ID", "NAME", "ROLE", "CREATED", "EXPIRES"], rows))
            }
            Self::Create { name, role, expires_in } => {
                let new = NewKey { name, role: role.into(), expires_in_days: expires_in };
                let issued: IssuedKey = agent.send(Method::POST, "keys", &new).await?;
                note(format_args!("The key {} is shown only now:", issued.key.id));
                output.print(&issued, || issued.token.clone())
            }
            Self::Revoke { id } => agent.delete(&format!("keys/{}", segment(&id)?)).await,
        }
    }
}
