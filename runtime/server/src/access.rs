use bridle_protocol::{User, identity::Source};

/// A kind that permissions are given on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Agent,
    Workflow,
    WorkflowRun,
    CodingTask,
    /// The one that belongs to no namespace.
    ModelRoute,
}

impl Resource {
    /// Its name in an RBAC rule.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Agent => "agents",
            Self::Workflow => "workflows",
            Self::WorkflowRun => "workflowruns",
            Self::CodingTask => "codingtasks",
            Self::ModelRoute => "modelroutes",
        }
    }
}

/// Decides who a token belongs to, and whether they may use an object.
#[async_trait::async_trait]
pub trait Access: Send + Sync {
    /// `verb` is one of RBAC's, such as `invoke` or `get`. An empty `name` asks about all objects of the kind. The
    /// object may not exist, and the answer must not depend on that.
    async fn authorize(&self, token: &str, verb: &str, resource: Resource, name: &str) -> Result<User, AccessError>;
}

impl dyn Access {
    /// What routes ask. A cluster's provider could give out any name, even that of one of an Agent's own users.
    pub(crate) async fn admit(
        &self,
        token: &str,
        verb: &str,
        resource: Resource,
        name: &str,
    ) -> Result<User, AccessError> {
        let user = self.authorize(token, verb, resource, name).await?;
        if user.source() == Source::Kubernetes { Ok(user) } else { Err(AccessError::Forbidden) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AccessError {
    #[error("send a valid token as Authorization: Bearer TOKEN")]
    Unauthenticated,
    #[error("the caller lacks the permission")]
    Forbidden,
    #[error("the caller can't be checked now: {0}")]
    Unavailable(String),
}
