//! PostgreSQL fails just as an approved action is to go on record as started.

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
    let mut db = PgConnection::connect(bridle_test_postgres::url()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(trap)).execute(&mut db).await.unwrap();
}

/// `asker` is the Agent or the run whose request `step` waits for.
fn acts_once_in_spite_of(failure: &str, step: Value, asker: &str) {
    let namespace = bridle_test_postgres::new_namespace();
    let world = World { namespace: Some(namespace.clone()), ..World::new() };
    let call = json!({"id": "1", "function": {"name": "refund", "arguments": r#"{"item": "hat"}"#}});
    world.script.lock().replies.push_back(json!({"tool_calls": [call]}));
    world.say(&["The hat is refunded."]);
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
