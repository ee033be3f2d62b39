//! Runs a worker's commands in a sandbox. The worker chooses only the files, and which of the task's commands to run.

use std::collections::BTreeMap;

use axum::{
    Json,
    extract::{Request as Upload, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bridle_crds::{References, coding_task::TaskSandbox};
use bridle_protocol::task::WORKER_HEARTBEAT;
use bridle_sandboxes::{Keep, Outcome, Owner, OwnerKind, Purpose, Refusal, Request, SandboxError};

use super::worker_api::{Api, Refused, Worker};

pub(super) async fn run(worker: Worker, State(api): State<Api>, upload: Upload) -> Result<Response, Refused> {
    let Worker { attempt, tasks } = worker;
    let owner = Owner { kind: OwnerKind::CodingTask, name: tasks.heartbeat(&attempt).await?.name };
    let sandbox = tasks.spec(&attempt.id).await?.sandbox;
    let superseded = async {
        loop {
            tokio::time::sleep(WORKER_HEARTBEAT).await;
            tasks.check(&attempt).await?;
        }
    };
    tokio::select! {
        outcome = carry_out(&api, owner, &sandbox, upload) => Ok(match outcome.and_then(|outcome| outcome.encode()) {
            Ok(outcome) => outcome.into_response(),
            Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, Json(error)).into_response(),
        }),
        over = superseded => over,
    }
}

async fn carry_out(api: &Api, owner: Owner, sandbox: &TaskSandbox, upload: Upload) -> Result<Outcome, SandboxError> {
    let (body, _room) = api.room.receive(upload).await?;
    let mut request = confine(Request::decode(body)?, owner, sandbox)?;
    if let Purpose::Setup { secret_env } = &mut request.purpose {
        *secret_env = secret_variables(api, sandbox).await.map_err(SandboxError::unavailable)?;
    }
    let sandboxes = api.host.sandboxes().ok_or_else(|| SandboxError::unavailable("this runtime has no sandboxes"))?;
    sandboxes.run(request).await
}

fn confine(request: Request, owner: Owner, sandbox: &TaskSandbox) -> Result<Request, SandboxError> {
    let refused = || SandboxError::new(Refusal::InvalidSandbox, "a worker may run only its task's own commands");
    if request.purpose == Purpose::Sealed {
        let is_own = request.commands.iter().all(|command| [&sandbox.test, &sandbox.lint].contains(&command));
        let spec = sandbox.spec.clone();
        return is_own.then_some(Request { owner, spec, keep: Keep::Nothing, ..request }).ok_or_else(refused);
    }
    let (setup, spec) = sandbox.setup.as_ref().zip(sandbox.for_setup()).ok_or_else(refused)?;
    if request.commands != std::slice::from_ref(&setup.run) {
        return Err(refused());
    }
    // Nothing is collected, as only the snapshot is cleared of credentials.
    Ok(Request { files: request.files, ..Request::new(owner, spec, request.commands) }.into_setup(BTreeMap::new()))
}

async fn secret_variables(api: &Api, sandbox: &TaskSandbox) -> Result<BTreeMap<String, String>, String> {
    let variables = sandbox.setup.as_ref().map_or(&[][..], |setup| &setup.env_from);
    let mut references = References::default();
    variables.iter().for_each(|it| references.secret("spec.sandbox.setup.envFrom", &it.secret_key_ref.name));
    let watches = api.sources.watch_secrets(&references);
    let inputs = api.sources.inputs(&references, &watches).await.map_err(|missing| missing.message)?;
    variables.iter().map(|it| Ok((it.name.clone(), inputs.secret(&it.secret_key_ref)?.to_owned()))).collect()
}

#[cfg(test)]
mod tests {
    use bridle_crds::sandbox::SandboxSpec;
    use serde_json::json;

    use super::*;

    fn confined(command: &str, is_setup: bool) -> Result<Request, SandboxError> {
        let sandbox = json!({"image": "python", "test": ["pytest"], "setup": {"run": ["pip"]}});
        let owner = |name: &str| Owner { kind: OwnerKind::CodingTask, name: name.to_owned() };
        let spec = SandboxSpec { image: "other".to_owned(), ..SandboxSpec::default() };
        let request = Request::new(owner("other"), spec, vec![vec![command.to_owned()]]);
        let request = if is_setup { request.into_setup(BTreeMap::new()) } else { request };
        confine(request, owner("own"), &serde_json::from_value(sandbox).unwrap())
    }

    #[test]
    fn a_worker_gets_its_own_tasks_sandbox_whatever_it_asks_for() {
        for request in [confined("pytest", false).unwrap(), confined("pip", true).unwrap()] {
            assert_eq!((&*request.owner.name, &*request.spec.image), ("own", "python"));
        }
    }

    #[test]
    fn only_the_setup_command_gets_the_network_and_no_other_command_runs() {
        assert!(confined("pytest", true).is_err() && confined("sh", false).is_err());
    }
}
