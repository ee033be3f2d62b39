//! What turns, workflow steps and coding tasks share about approvals: making a request, and wording its outcome.

use bridle_crds::{ApprovalSpec, ApprovalState, RecordedDecision, Verdict};
use bridle_protocol::approval::ApprovalRequest;
use jiff::Timestamp;

/// A request that starts to wait now.
pub fn new_request(
    summary: String,
    digest: String,
    rules: ApprovalSpec,
    requested_by: Option<String>,
) -> ApprovalRequest {
    let now = Timestamp::now();
    ApprovalRequest {
        occasion: uuid::Uuid::new_v4().to_string(),
        summary,
        digest,
        requested_by,
        requested_at: now,
        expires_at: now.checked_add(std::time::Duration::from(rules.timeout)).unwrap_or(now),
        rules,
        state: ApprovalState::Pending,
        id: None,
        decisions: Vec::new(),
    }
}

/// Who or what kept a settled request from being approved, and why.
pub fn not_approved(request: &ApprovalRequest) -> String {
    format!("{}{}", ruling(request), reasons(&request.decisions))
}

pub fn ruling(request: &ApprovalRequest) -> String {
    match request.state {
        ApprovalState::Pending => "Nobody has decided yet.".to_owned(),
        ApprovalState::Approved => format!("Approved by {}.", names(&request.decisions, Verdict::Approve)),
        ApprovalState::Rejected => format!("Rejected by {}.", names(&request.decisions, Verdict::Reject)),
        ApprovalState::Expired => "Rejected, as nobody decided in time.".to_owned(),
        ApprovalState::Cancelled => "The request was cancelled.".to_owned(),
    }
}

fn names(decisions: &[RecordedDecision], verdict: Verdict) -> String {
    let users = decisions.iter().filter(|decision| decision.verdict == verdict).map(|decision| decision.user.as_str());
    users.collect::<Vec<_>>().join(", ")
}

/// The reasons for a rejection. A requester's has not been through the gate, so the rules check it here.
fn reasons(decisions: &[RecordedDecision]) -> String {
    let rejections = decisions.iter().filter(|decision| decision.verdict == Verdict::Reject);
    let given = rejections.filter_map(|decision| decision.reason.as_deref());
    given.filter(|reason| bridle_safety::check(reason).is_none()).map(|reason| format!(" Reason: {reason}")).collect()
}
