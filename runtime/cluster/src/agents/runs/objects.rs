//! Creates the WorkflowRuns and CodingTasks that callers of the HTTP API and steps ask for.

use async_trait::async_trait;
use bridle_crds::{CodingTask, CodingTaskSpec, WorkflowRun, WorkflowRunSpec, names, run_once::RunOnce};
use bridle_process::describe;
use bridle_server::{CreateError, RunObjects};
use bridle_tasks::TaskObjects;
use bridle_telemetry::Span;
use bridle_watch::Watched;
use kube::{Api, Client, Resource, ResourceExt, api::PostParams, core::PartialObjectMeta};
use serde::Serialize;

pub struct NewObjects {
    pub client: Client,
    pub namespace: String,
}

impl std::fmt::Debug for NewObjects {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("NewObjects").field(&self.namespace).finish()
    }
}

impl NewObjects {
    /// Gives the object that already has the name, if one does.
    async fn create_new<K: RunOnce + Watched + Serialize>(&self, mut object: K) -> Result<Option<K>, CreateError> {
        object.annotations_mut().extend(Span::current().traceparent().map(|it| (names::TRACEPARENT.to_owned(), it)));
        let api = Api::<K>::namespaced(self.client.clone(), &self.namespace);
        match api.create(&PostParams::default(), &object).await {
            Ok(_) => Ok(None),
            Err(kube::Error::Api(status)) if status.is_already_exists() => {
                api.get(&object.name_any()).await.map(Some).map_err(unavailable)
            }
            // An API server that has just started knows no roles yet, so a lack of rights may pass.
            Err(kube::Error::Api(status))
                if matches!(status.code, 400 | 403 | 413 | 422)
                    && !status.message.contains("cannot create resource") =>
            {
                Err(CreateError::Refused(status.message))
            }
            Err(error) => Err(unavailable(error)),
        }
    }
}

fn unavailable(error: kube::Error) -> CreateError {
    CreateError::Unavailable(describe(&error))
}

#[async_trait]
impl RunObjects for NewObjects {
    async fn create(&self, name: &str, spec: WorkflowRunSpec) -> Result<Option<WorkflowRunSpec>, CreateError> {
        Ok(self.create_new(WorkflowRun::new(name, spec)).await?.map(|earlier| earlier.spec))
    }
}

#[async_trait]
impl TaskObjects for NewObjects {
    async fn create(
        &self,
        name: &str,
        spec: CodingTaskSpec,
        run: Option<&str>,
    ) -> Result<Option<CodingTaskSpec>, CreateError> {
        let mut task = CodingTask::new(name, spec);
        if let Some(run) = run {
            let runs = Api::<PartialObjectMeta<WorkflowRun>>::namespaced(self.client.clone(), &self.namespace);
            task.owner_references_mut().extend(runs.get(run).await.map_err(unavailable)?.owner_ref(&()));
        }
        Ok(self.create_new(task).await?.map(|earlier| earlier.spec))
    }
}
