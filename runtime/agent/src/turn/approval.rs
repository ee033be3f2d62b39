//! A turn's side of an approval: asking, and acting on what the database says was decided.

use bridle_approval::{new_request, not_approved, ruling};
use bridle_crds::{ApprovalSpec, ApprovalState, Decider, shorten};
use bridle_protocol::{
    agent::AwaitedApproval,
    approval::ApprovalRequest,
    audit::Execution,
    identity::Source,
    trace::{Step, StepKind},
};
use bridle_store::{Effect, Result, StoredRequest};
use bridle_tools::{Action, Observation, PlannedCall, one_line};
use serde_json::{Value, json};

use super::{Turn, act::Move, state::CallState, step::Stopwatch};

const MAX_AUDITED_REASON_BYTES: usize = 500;

impl Turn {
    pub(super) fn request_approval(&mut self, position: usize, planned: &PlannedCall, rules: ApprovalSpec) -> Move {
        // Anyone can be a visitor, so their word is no approval of anything with an effect.
        if rules.by == Decider::Requester
            && self.state.user.source() == Source::Visitor
            && !matches!(planned.action, Action::SearchWeb { .. })
        {
            self.state.barred.push(planned.digest());
            return Move::End(Observation::failed("Not run. Only a user who has signed in can approve this."));
        }
        let request = new_request(planned.summary(), planned.digest(), rules, Some(self.state.user.name.clone()));
        let action = json!(planned.action);
        let awaited = self.awaited(position, &request, &action);
        self.call(position).state = CallState::Asking { occasion: request.occasion.clone() };
        self.record_approval(position, format!("Requested: {}", awaited.summary));
        self.effects.push(Effect::Request(Box::new(StoredRequest {
            agent_id: self.agent.id.clone(),
            turn_id: self.id.clone(),
            root_id: self.root_id().to_owned(),
            request,
            action,
            execution: None,
        })));
        Move::Wait(awaited)
    }

    pub(super) async fn follow_request(&mut self, position: usize, occasion: &str) -> Result<Move> {
        let StoredRequest { request, action, .. } = self.engine.0.store.request(occasion).await?;
        if request.state == ApprovalState::Pending {
            return Ok(Move::Wait(self.awaited(position, &request, &action)));
        }
        self.record_approval(position, ruling(&request));
        if request.state != ApprovalState::Approved {
            let observation = Observation::failed(format!("Not run. {}", not_approved(&request)));
            self.state.barred.push(request.digest);
            return Ok(Move::End(observation));
        }
        Ok(match self.plan(position) {
            Ok(planned)
                if planned.digest() == request.digest && suffices(&request.rules, planned.approval.as_ref()) =>
            {
                self.start(position, planned, Some(occasion))
            }
            _ => {
                let reason =
                    "The tool has changed since approval was asked for, so the approval doesn't cover this call.";
                self.note_execution(Some(occasion), Execution::NotRun, Some(reason));
                Move::End(Observation::failed(format!("Not run. {reason}")))
            }
        })
    }

    /// Has the next checkpoint record what became of a call, if it ran under an approval.
    pub(super) fn note_execution(&mut self, occasion: Option<&str>, execution: Execution, reason: Option<&str>) {
        let reason = reason.map(|reason| shorten(reason, MAX_AUDITED_REASON_BYTES));
        self.effects.extend(occasion.map(|occasion| Effect::Execution {
            occasion: occasion.to_owned(),
            execution,
            reason,
        }));
    }

    fn record_approval(&mut self, position: usize, observation: String) {
        let tool = Some(self.call(position).proposal.name.clone());
        self.record(Step { tool, ..Stopwatch::start().step(StepKind::Approval, observation) });
    }

    /// Anyone can be a visitor or register. They learn a tool's address only to approve a call that has effects.
    fn awaited(&mut self, position: usize, request: &ApprovalRequest, action: &Value) -> AwaitedApproval {
        let by_requester = request.rules.by == Decider::Requester;
        let is_public = self.state.user.is_public();
        let (summary, action) = if is_public && !by_requester {
            (one_line(&format!("Use the tool {}", self.call(position).proposal.name)), None)
        } else if is_public && action["kind"] == "SearchWeb" {
            let query = &action["query"];
            (one_line(&format!("Search the web for {query}")), Some(json!({"kind": "SearchWeb", "query": query})))
        } else {
            (request.summary.clone(), by_requester.then(|| action.clone()))
        };
        AwaitedApproval {
            agent: self.agent.name.clone(),
            summary,
            digest: request.digest.clone(),
            by_requester,
            action,
            expires_at: request.expires_at,
        }
    }
}

/// Whether an approval given under the rules `asked` meets those that the tool has `now`.
fn suffices(asked: &ApprovalSpec, now: Option<&ApprovalSpec>) -> bool {
    now.is_none_or(|now| {
        asked.by == now.by && asked.quorum >= now.quorum && asked.forbid_self_approval >= now.forbid_self_approval
    })
}
