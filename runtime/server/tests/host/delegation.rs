//! Another Agent as a tool.

use bridle_crds::ApprovalState;
use bridle_protocol::{agent::Outcome, thread::Cancelled};
use serde_json::{Value, json};

use crate::{
    approvals::refund,
    runtime::{LEAVE, Runtime, shop_spec, spec},
    world::{Line, call, say},
};

fn caller_of(name: &str) -> Value {
    spec(json!({"knowledge": [], "tools": [{"name": "expert", "agent": {"name": name, "maxDepth": 2}}]}))
}

fn consult(message: &str) -> Line {
    call(&[("expert", json!({"message": message}))])
}

async fn with_shop_behind(approval: Value) -> Runtime {
    let runtime = Runtime::start(|_| caller_of("b")).await;
    runtime.serve("b", shop_spec(&runtime.world, approval)).await.unwrap();
    runtime.world.script([consult("Refund the kettle"), refund("kettle"), say("Refunded."), say("It is refunded.")]);
    runtime
}

#[tokio::test]
async fn the_caller_can_cite_what_its_callee_quoted() {
    let runtime = Runtime::start(|_| caller_of("b")).await;
    runtime.serve("b", spec(json!({"modelRef": null}))).await.unwrap();
    runtime.world.script([consult("How much paid leave is there?"), say("25 days [1].")]);
    assert_eq!(runtime.ask("Ask about leave").await.citations[0].quote, LEAVE);
}

#[tokio::test]
async fn a_chain_of_calls_stops_at_its_depth_limit() {
    let runtime = Runtime::start(|_| caller_of("a")).await;
    runtime.world.script([consult("deeper"), consult("deeper"), consult("deeper"), say("2"), say("1"), say("0")]);
    let answer = runtime.ask("Go deep").await;
    assert!(runtime.world.prompt(3).to_string().contains("only to a depth of 2"));
    assert_eq!((answer.answer.as_str(), runtime.trace(&answer.trace_id).await.tokens.total()), ("0", 6 * 110));
}

#[tokio::test]
async fn a_callees_approval_holds_across_a_restart_and_keeps_the_users_identity() {
    let runtime = with_shop_behind(Value::Null).await;
    let first = runtime.ask("Get my money back").await;
    assert_eq!((first.outcome, first.approvals[0].agent.as_str()), (Outcome::AwaitingApproval, "b"));
    let runtime = runtime.crash().restart().await;
    runtime.serve("a", caller_of("b")).await.unwrap();
    runtime.rule("b", ApprovalState::Approved, None).await;
    assert!(runtime.world.orders().is_empty());

    runtime.serve("b", shop_spec(&runtime.world, Value::Null)).await.unwrap();
    assert_eq!(runtime.result(&first.trace_id).await.answer, "It is refunded.");
    assert_eq!(runtime.world.orders(), [json!({"item": "kettle", "for": "ada"})]);
}

#[tokio::test]
async fn only_the_user_can_give_a_callees_requester_approval() {
    let runtime = Runtime::start(|_| caller_of("b")).await;
    runtime.serve("b", shop_spec(&runtime.world, json!({"by": "Requester"}))).await.unwrap();
    let both = [("expert", json!({"message": "Refund the kettle"})), ("expert", json!({"message": "approve"}))];
    runtime.world.script([call(&both), refund("kettle"), say("Refunded."), say("It is refunded.")]);
    let first = runtime.ask("Get my money back").await;
    assert_eq!((first.outcome, runtime.world.orders().len()), (Outcome::AwaitingApproval, 0));
    assert_eq!(runtime.reply(&first, "approve").await.answer, "It is refunded.");
    assert_eq!(runtime.world.orders().len(), 1);
}

#[tokio::test]
async fn cancelling_the_caller_withdraws_its_callees_request() {
    let runtime = with_shop_behind(Value::Null).await;
    let first = runtime.ask("Get my money back").await;
    runtime.post::<Cancelled>(&format!("a/threads/{}/cancel", first.thread_id), json!({})).await;
    assert_eq!(runtime.first_request("b").await.state, ApprovalState::Cancelled);
}

#[tokio::test]
async fn a_trial_reaches_another_agent_in_a_users_name_only_for_whoever_could_edit_that_agent() {
    let runtime = Runtime::start(|_| caller_of("b")).await;
    runtime.world.script(std::iter::repeat_with(|| say("Hello.")).take(6));
    let status = async |examiner: &str, user: &str| {
        let request = runtime.request(reqwest::Method::POST, examiner, "a/rehearsals");
        request.json(&json!({"messages": ["Hello there"], "user": user})).send().await.unwrap().status()
    };
    assert_eq!(status("editor", "ada").await, 409);
    assert_eq!(status("editor", "editor").await, 200);
    assert_eq!(status("owner", "ada").await, 200);
    runtime.serve("a", spec(json!({}))).await.unwrap();
    assert_eq!(status("editor", "ada").await, 200, "its own tools are the editor's to change");
}
