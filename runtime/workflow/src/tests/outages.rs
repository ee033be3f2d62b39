//! Failures of PostgreSQL, placed at one write by a trigger or a constraint.

use bridle_protocol::agent::Outcome;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::*;

const LOST_CONNECTION: &str = "PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60)";
const FULL_DISK: &str = "RAISE disk_full";

/// Has the next change to an action's record end in `failure`. A sequence counts, as it is not rolled back.
async fn fail_once(namespace: &str, failure: &str) {
    let schema = bridle_store::schema_name(namespace, "runtime");
    let trap = format!(
        "CREATE SEQUENCE {schema}.tries;
         CREATE FUNCTION {schema}.fail_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             IF nextval('{schema}.tries') = 1 THEN {failure}; END IF;
             RETURN NEW;
         END $$;
         CREATE TRIGGER fail_once BEFORE UPDATE OF execution ON {schema}.approvals
             FOR EACH ROW EXECUTE FUNCTION {schema}.fail_once()"
    );
    execute(trap).await;
}

async fn execute(sql: String) {
    let mut db = PgConnection::connect(bridle_test_postgres::url()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut db).await.unwrap();
}

/// On PostgreSQL, with a model that refunds a hat. It comes with its namespace.
fn refunding_world() -> (World, String) {
    let namespace = bridle_test_postgres::new_namespace();
    let world = World { namespace: Some(namespace.clone()), ..World::new() };
    let call = json!({"id": "1", "function": {"name": "refund", "arguments": r#"{"item": "hat"}"#}});
    world.script.lock().replies.push_back(json!({"tool_calls": [call]}));
    world.say(&["The hat is refunded."]);
    (world, namespace)
}

/// `asker` is the Agent or the run whose request `step` waits for.
fn acts_once_in_spite_of(failure: &str, step: Value, asker: &str) {
    let (world, namespace) = refunding_world();
    world.live(async |process| {
        fail_once(&namespace, failure).await;
        process.serve_agent(world.tools()).await;
        process.start(json!({"steps": [step], "tools": world.tools()})).await;
        process.reaches("r", RunPhase::Waiting).await;
        process.decide(asker, Verdict::Approve).await;
        process.reaches("r", RunPhase::Succeeded).await;
    });
    assert_eq!(world.calls(), ["hat"], "{failure}");
}

#[test]
fn an_approved_turn_outlasts_a_failure_of_the_database_and_acts_once() {
    for failure in [LOST_CONNECTION, FULL_DISK] {
        let step = json!({"name": "ask", "agent": {"name": "clerk", "message": "Refund my hat."}});
        acts_once_in_spite_of(failure, step, "clerk");
    }
}

#[test]
fn an_approved_step_outlasts_a_failure_of_the_database_and_acts_once() {
    for failure in [LOST_CONNECTION, FULL_DISK] {
        acts_once_in_spite_of(failure, json!({"name": "pay", "tool": tool("refund", "hat")}), "r");
    }
}

#[test]
fn a_turn_that_is_woken_only_to_wait_on_is_never_on_record_as_at_work() {
    let (world, namespace) = refunding_world();
    world.live(async |process| {
        process.serve_agent(world.tools()).await;
        let (agents, ada) = (&process.agents, User::new("ada", Vec::new()));
        let ask = || agents.ask_once(agents.agent("clerk").unwrap(), ada.clone(), "1".into(), "Refund my hat.".into());
        assert_eq!(ask().await.unwrap().outcome, Outcome::AwaitingApproval);

        let schema = bridle_store::schema_name(&namespace, "runtime");
        execute(format!(r#"ALTER TABLE {schema}.turns ADD CHECK (checkpoint LIKE '%"waiting":true%')"#)).await;
        assert_eq!(ask().await.unwrap().outcome, Outcome::AwaitingApproval);
    });
}
