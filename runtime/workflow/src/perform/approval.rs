//! Asking for approval, for an `approval` step or a tool's call, through the queue that Agents use too.

use bridle_approval::{new_request, not_approved};
use bridle_crds::{
    ApprovalSpec, ApprovalState, digest_of,
    workflow::{ApprovalStep, OnSetback},
};
use bridle_protocol::approval::ApprovalRequest;
use bridle_store::{Effect, RunWrite, StoredRequest};
use bridle_tools::one_line;
use serde_json::{Value, json};

use super::Attempt;
use crate::schedule::{Fault, Outcome, Wait};

impl Attempt {
    pub(super) async fn gate(&self, spec: &ApprovalStep, summary: String) -> Result<Outcome, Fault> {
        let line = one_line(&summary);
        let action = json!({
            "kind": "WorkflowStep",
            "run": self.run.row.name,
            "workflow": self.workflow.name,
            "revision": self.workflow.revision,
            "step": self.spec().name,
            "summary": summary,
        });
        let request = self.request(line, action, spec.policy()).await?.request;
        let decided_by: Vec<_> = request.decisions.iter().map(|decision| &decision.user).collect();
        let reason = request.decisions.iter().rev().find_map(|decision| decision.reason.as_ref());
        let outputs = |approved: bool| json!({"approved": approved, "decidedBy": decided_by, "reason": reason});
        match request.state {
            ApprovalState::Approved => Ok(Outcome::done(outputs(true))),
            _ => self.without_approval(&request, spec.on_reject, outputs(false)),
        }
    }

    /// This attempt's request, which is made the first time.
    pub(super) async fn request(
        &self,
        summary: String,
        action: Value,
        rules: ApprovalSpec,
    ) -> Result<StoredRequest, Fault> {
        let (store, run_id, path) = (self.run.store(), &self.run.row.id, self.path());
        if let Some(stored) = store.run_request(run_id, &path).await? {
            return Ok(stored);
        }
        let requested_by = self.run.request.requested_by.as_ref().map(|user| user.name.clone());
        if rules.forbid_self_approval && requested_by.is_none() {
            let why = "forbidSelfApproval needs to know who asked: set the run's spec.requestedBy";
            return Err(Fault::lasting("RequesterUnknown", why));
        }
        let stored = StoredRequest {
            agent_id: run_id.clone(),
            turn_id: path,
            root_id: run_id.clone(),
            request: new_request(summary, digest_of(&action), rules, requested_by),
            action,
            execution: None,
        };
        store.write_run(run_id, vec![RunWrite::Approval(Effect::Request(Box::new(stored.clone())))]).await?;
        Ok(stored)
    }

    /// What a request that is not approved leads to. `outputs` are for a step that goes on without approval.
    pub(super) fn without_approval(
        &self,
        request: &ApprovalRequest,
        on_reject: OnSetback,
        outputs: Value,
    ) -> Result<Outcome, Fault> {
        match (request.state, on_reject) {
            (ApprovalState::Pending, _) => {
                Ok(Outcome::Waits(Wait { blockers: vec![self.path()], until: None, message: request.summary.clone() }))
            }
            (ApprovalState::Rejected | ApprovalState::Expired, OnSetback::Continue) => {
                Ok(Outcome::Done { result: outputs, note: Some(not_approved(request)) })
            }
            (state, _) => Err(Fault::lasting(&format!("Approval{state:?}"), not_approved(request))),
        }
    }
}
