//! Turns, threads and their requests for approval.

use bridle_crds::{ApprovalSpec, ApprovalState, RecordedDecision, Verdict};
use bridle_protocol::{
    agent::{Answer, Outcome},
    approval::{ApprovalRequest, MAX_PENDING_LISTED, Ruling},
    audit::{AuditEvent, Execution},
};
use jiff::{SignedDuration, Timestamp};

use crate::*;

on_both!(
    a_thread_is_only_its_owners_and_its_agents,
    history_is_oldest_first_without_failed_refused_or_running_turns,
    an_action_starts_only_when_approved_and_only_once,
    the_audit_log_has_each_decision_once_and_a_settled_request_is_final,
    an_overdue_request_cannot_be_approved_and_expires,
    a_flood_is_capped_for_its_user_and_hides_no_older_request,
    ending_a_turn_closes_its_requests_and_takes_no_more_writes,
    a_turn_is_stranded_unless_it_waits_for_approval,
    a_step_neither_waits_for_a_deleted_turn_nor_takes_it_for_one_that_has_not_begun,
);

pub(crate) async fn with_turn(store: Store) -> Store {
    store.begin_turn(turn("1", true, "ada")).await.unwrap();
    store
}

pub(super) fn turn<'a>(id: &'a str, opens_thread: bool, owner: &'a str) -> NewTurn<'a> {
    let (agent_id, thread_id, revision, checkpoint) = ("agent", "thread", "r1", "start");
    NewTurn { id, agent_id, thread_id, opens_thread, root_id: id, owner, revision, message: id, checkpoint }
}

pub(super) fn reply(turn_id: &str, outcome: Outcome) -> Answer {
    Answer {
        outcome,
        answer: String::new(),
        citations: vec![],
        confidence: None,
        reason: None,
        thread_id: "thread".into(),
        trace_id: turn_id.into(),
        approvals: vec![],
    }
}

pub(crate) async fn apply(store: &Store, checkpoint: &str, effect: Effect) -> Result<()> {
    store.save_turn(Progress { turn_id: "1", checkpoint, steps: &[], reply: None }, &[effect]).await
}

pub(crate) fn request(occasion: &str, user: &str, lifetime_hours: i64) -> Effect {
    let request = ApprovalRequest {
        occasion: occasion.into(),
        summary: "refund".into(),
        digest: "digest".into(),
        rules: ApprovalSpec::default(),
        requested_by: Some(user.into()),
        requested_at: Timestamp::now(),
        expires_at: Timestamp::now() + SignedDuration::from_hours(lifetime_hours),
        state: ApprovalState::Pending,
        id: None,
        decisions: vec![],
    };
    let (agent_id, turn_id, root_id) = ("agent".into(), "1".into(), "1".into());
    Effect::Request(Box::new(StoredRequest { agent_id, turn_id, root_id, request, action: 1.into(), execution: None }))
}

fn start(occasion: &str) -> Effect {
    Effect::Execution { occasion: occasion.into(), execution: Execution::Started, reason: None }
}

fn ruling(occasion: &str, id: &str, approvers: &[&str], state: ApprovalState) -> Ruling {
    let approval = |user: &&str| RecordedDecision {
        user: (*user).into(),
        verdict: Verdict::Approve,
        reason: None,
        at: Timestamp::UNIX_EPOCH,
    };
    let decisions = approvers.iter().map(approval).collect();
    Ruling { occasion: occasion.into(), digest: "digest".into(), id: id.into(), decisions, state }
}

async fn events(store: &Store) -> Vec<AuditEvent> {
    store.audit("agent", None, 100).await.unwrap().iter().rev().map(|entry| entry.event).collect()
}

async fn a_thread_is_only_its_owners_and_its_agents(store: Store) {
    let store = with_turn(store).await;
    assert!(matches!(store.begin_turn(turn("2", false, "bob")).await, Err(Error::NoSuchThread)));
    let elsewhere = NewTurn { agent_id: "other", ..turn("2", false, "ada") };
    assert!(matches!(store.begin_turn(elsewhere).await, Err(Error::NoSuchThread)));
    assert!(matches!(store.thread("agent", "bob", "thread", 10).await, Err(Error::NoSuchThread)));
    assert_eq!(store.trace("other", "1").await.unwrap(), None);
    assert_eq!(store.threads("agent", "ada", 10).await.unwrap().len(), 1);
}

async fn history_is_oldest_first_without_failed_refused_or_running_turns(store: Store) {
    let store = with_turn(store).await;
    let ends = [Outcome::Answered, Outcome::Failed, Outcome::Refused, Outcome::Abstained];
    for (id, outcome) in ["2", "3", "4", "5"].into_iter().zip(ends) {
        store.begin_turn(turn(id, false, "ada")).await.unwrap();
        store.finish_turn(None, &[], &reply(id, outcome), Default::default(), false).await.unwrap();
    }
    let history = store.history("thread", "6", 10).await.unwrap();
    assert_eq!(history.iter().map(|exchange| &exchange.message).collect::<Vec<_>>(), ["2", "5"]);
    assert_eq!(store.history("thread", "6", 1).await.unwrap()[0].message, "5");
}

async fn an_action_starts_only_when_approved_and_only_once(store: Store) {
    let store = with_turn(store).await;
    apply(&store, "asked", request("a", "ada", 1)).await.unwrap();
    assert!(matches!(apply(&store, "early", start("a")).await, Err(Error::NotApproved)));
    assert_eq!(store.turn("1").await.unwrap().unwrap().checkpoint.unwrap(), "asked");

    let approved = ruling("a", "id", &["bob"], ApprovalState::Approved);
    let forged = Ruling { digest: "other".into(), ..approved.clone() };
    assert!(matches!(store.rule("agent", &forged).await, Err(Error::WrongDigest)));
    assert!(matches!(store.rule("other", &approved).await, Err(Error::NoSuchRequest)));
    assert_eq!(store.rule("agent", &approved).await.unwrap().as_deref(), Some("1"));
    apply(&store, "started", start("a")).await.unwrap();
    assert!(matches!(apply(&store, "again", start("a")).await, Err(Error::NotApproved)));
}

async fn the_audit_log_has_each_decision_once_and_a_settled_request_is_final(store: Store) {
    use AuditEvent::*;
    let store = with_turn(store).await;
    apply(&store, "", request("a", "ada", 1)).await.unwrap();
    for next in [
        ruling("a", "first", &["bob"], ApprovalState::Pending),
        ruling("a", "first", &["bob"], ApprovalState::Pending),
        ruling("a", "second", &[], ApprovalState::Pending),
        ruling("a", "second", &["bob", "eve"], ApprovalState::Approved),
        ruling("a", "second", &[], ApprovalState::Rejected),
    ] {
        store.rule("agent", &next).await.unwrap();
    }
    assert_eq!(events(&store).await, [Requested, Asked, ApprovalGiven, Asked, ApprovalGiven, ApprovalGiven, Approved]);
    assert_eq!(store.approval_detail("agent", "second").await.unwrap().state, ApprovalState::Approved);
    let newest = store.audit("agent", None, 1).await.unwrap();
    assert_eq!(store.audit("agent", Some(&newest[0].id), 100).await.unwrap().len(), 6);
}

async fn an_overdue_request_cannot_be_approved_and_expires(store: Store) {
    let store = with_turn(store).await;
    apply(&store, "", request("late", "ada", -1)).await.unwrap();
    apply(&store, "", request("fresh", "ada", 1)).await.unwrap();
    assert_eq!(store.rule("agent", &ruling("late", "id", &["bob"], ApprovalState::Approved)).await.unwrap(), None);
    assert_eq!(store.expire(Timestamp::now()).await.unwrap(), ["1"]);
    assert_eq!(store.request("late").await.unwrap().request.state, ApprovalState::Expired);
    assert!(store.request("fresh").await.unwrap().is_pending());
}

async fn a_flood_is_capped_for_its_user_and_hides_no_older_request(store: Store) {
    let store = with_turn(store).await;
    apply(&store, "", request("oldest", "bob", 1)).await.unwrap();
    for number in 0..MAX_PENDING_PER_USER {
        apply(&store, "", request(&number.to_string(), "ada", 1)).await.unwrap();
    }
    assert!(matches!(apply(&store, "", request("over", "ada", 1)).await, Err(Error::TooManyPending { .. })));
    apply(&store, "", request("other", "bob", 1)).await.unwrap();
    let queue = store.approval_queue("agent").await.unwrap();
    assert_eq!((queue.requests.len(), i64::from(queue.pending)), (MAX_PENDING_LISTED, MAX_PENDING_PER_USER + 2));
    assert_eq!(queue.requests[0].occasion, "oldest");
}

async fn ending_a_turn_closes_its_requests_and_takes_no_more_writes(store: Store) {
    let store = with_turn(store).await;
    for occasion in ["pending", "approved", "running"] {
        apply(&store, "", request(occasion, "ada", 1)).await.unwrap();
    }
    for occasion in ["approved", "running"] {
        store.rule("agent", &ruling(occasion, occasion, &["bob"], ApprovalState::Approved)).await.unwrap();
    }
    apply(&store, "", start("running")).await.unwrap();
    store.finish_turn(None, &[], &reply("1", Outcome::Failed), Default::default(), true).await.unwrap();

    assert_eq!(store.request("pending").await.unwrap().request.state, ApprovalState::Cancelled);
    assert_eq!(store.request("approved").await.unwrap().execution, Some(Execution::NotRun));
    assert_eq!(store.request("running").await.unwrap().execution, Some(Execution::OutcomeUnknown));
    assert!(matches!(apply(&store, "", request("more", "ada", 1)).await, Err(Error::TurnEnded)));
}

async fn a_turn_is_stranded_unless_it_waits_for_approval(store: Store) {
    let store = with_turn(store).await;
    assert_eq!(store.stranded_turns().await.unwrap(), [("agent".to_owned(), "1".to_owned())]);
    apply(&store, "waits", request("refund", "ada", 1)).await.unwrap();
    assert_eq!(store.stranded_turns().await.unwrap(), []);
}

async fn a_step_neither_waits_for_a_deleted_turn_nor_takes_it_for_one_that_has_not_begun(store: Store) {
    let (store, path) = (with_turn(store).await, "run/ask/0/#1");
    let asked = RunWrite::Turn { path: path.into(), turn_id: "1".into() };
    store.write_run("run", vec![super::records::opening("run"), asked]).await.unwrap();
    assert!(store.run_blockers("run").await.unwrap().contains("1"));

    let mut woken = store.approval_changes();
    store.delete_thread("agent", "ada", "thread").await.unwrap();
    assert_eq!(woken.recv().await.unwrap(), "run");
    assert!(!store.run_blockers("run").await.unwrap().contains("1"));
    assert!(matches!(store.run_turn(path).await, Err(Error::TurnErased)));
}
