//! Runs, tasks, people, memory, knowledge and the ledger: each kind of query gives the same on both databases.

use bridle_protocol::{
    agent::Outcome,
    chat::Rating,
    identity::{AccountChange, Invitation, Key, Role},
    ledger::{Journal, UsageQuery, UsageReport, UsageRow},
    memory::Fact,
    run::RunPhase,
    task::TaskSummary,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::turns::{apply, reply, request, turn, with_turn};
use crate::*;

on_both!(
    text_comes_back_as_it_was_stored_and_sorts_by_its_bytes,
    a_run_is_opened_once_and_forgotten_with_all_that_lies_below_it,
    an_account_is_locked_out_invited_again_and_signed_in,
    a_task_takes_one_write_for_each_version_and_wakes_the_run_that_waits,
    an_export_has_what_a_purge_deletes,
    erasing_a_user_takes_their_threads_and_the_words_of_their_requests,
    usage_and_spend_add_up_beyond_32_bits,
);

pub(crate) fn opening(name: &str) -> RunWrite {
    let (workflow, digest, request) = ("flow".into(), "digest".into(), "{}".into());
    RunWrite::Open { name: name.into(), workflow, digest, definition: "{}".into(), at: Timestamp::now(), request }
}

pub(crate) fn step(path: &str, position: u64) -> RunWrite {
    RunWrite::Append { path: path.into(), position, events: "[]".into() }
}

pub(super) fn fact(text: &str) -> Fact {
    Fact { id: text.into(), text: text.into(), author: None, thread_id: None, updated_at: Timestamp::UNIX_EPOCH }
}

async fn text_comes_back_as_it_was_stored_and_sorts_by_its_bytes(store: Store) {
    let paths = ["\0", "\0\u{1}", "\u{1}", "\u{1}\u{2}", "B", "_", "a", "a-b", "a/b", "é"].map(String::from);
    let document = |path: &String| {
        let (path, id, heading, text, digest) = (path.clone(), path.clone(), path.clone(), path.clone(), path.clone());
        let row = DocumentRow { path: path.clone(), chunks: 1, text_bytes: 1 << 40, ..DocumentRow::default() };
        DocumentWrite::Replace(row, vec![ChunkRow { path, id, heading, page: None, text, digest }])
    };
    let shelf = store.shelf("agent", "docs");
    shelf.write(&paths.iter().rev().map(document).collect::<Vec<_>>()).await.unwrap();
    let texts: Vec<_> = shelf.chunks(&paths).await.unwrap().into_iter().map(|chunk| chunk.text).collect();
    assert_eq!(texts, paths);
    assert_eq!(shelf.totals().await.unwrap().text_bytes, 10 << 40);
    assert_eq!(shelf.documents(Some("b")).await.unwrap(), []);

    let vectors = store.shelf("agent", "model");
    vectors.put_vectors(&[("\0", vec![0, 1]), ("a", vec![2])]).await.unwrap();
    let gone = shelf.write(&[DocumentWrite::Remove("a".into())]).await.unwrap();
    store.release_vectors("agent", &gone).await.unwrap();
    assert_eq!(vectors.vectors(&paths).await.unwrap(), [("\0".to_owned(), vec![0, 1])]);
}

async fn a_run_is_opened_once_and_forgotten_with_all_that_lies_below_it(store: Store) {
    for id in ["r", "r-2"] {
        let asked = RunWrite::Turn { path: format!("{id}/Ask/0"), turn_id: id.into() };
        store.write_run(id, vec![opening(id), step(id, 1), step(&format!("{id}/Call"), 1), asked]).await.unwrap();
    }
    assert!(matches!(store.write_run("r", vec![opening("r")]).await, Err(Error::RunExists)));
    assert!(store.write_run("r", vec![step("r", 2), step("r", 1)]).await.is_err());
    assert_eq!(store.run_journal("r", 1, 10).await.unwrap().len(), 1);
    store.await_task("r", "r/Fix/0", "task").await.unwrap();
    assert_eq!(store.run_blockers("r").await.unwrap(), ["r".to_owned(), "task".to_owned()].into());

    store.write_run("r-2", vec![RunWrite::Stand { finished: true, summary: None }]).await.unwrap();
    assert_eq!(store.unheld_runs().await.unwrap(), ["r"]);
    assert_eq!(store.runs(None, 1).await.unwrap()[0].id, "r-2");
    store.write_run("r", vec![RunWrite::Forget]).await.unwrap();
    assert_eq!(store.run_journal("r/Call", 1, 10).await.unwrap(), []);
    assert_eq!(store.run_journal("r-2/Call", 1, 10).await.unwrap().len(), 1);
    assert_eq!(store.run_definition("digest").await.unwrap(), "{}");
}

async fn a_task_takes_one_write_for_each_version_and_wakes_the_run_that_waits(store: Store) {
    let summary = TaskSummary { id: "task:1".into(), name: "fix".into(), ..TaskSummary::default() };
    let sandbox = json!({"image": "python", "test": ["pytest"]});
    let spec = json!({"repository": {"url": "https://example.com/a.git"}, "issue": "It fails.", "sandbox": sandbox});
    store.open_task(&summary, &serde_json::from_value(spec).unwrap()).await.unwrap();
    store.write_run("r", vec![opening("r")]).await.unwrap();
    store.await_task("r", "r/fix/0", "fix").await.unwrap();
    assert_eq!(store.unfinished_tasks().await.unwrap().len(), 1);

    let ended = StoredTask { summary: TaskSummary { phase: RunPhase::Failed, ..summary }, version: 0 };
    let mut woken = store.approval_changes();
    for is_written in [true, false] {
        let (event, artifacts) = (Some(("Failed".into(), "\0".into())), vec![("patch".into(), Some(vec![0, 255]))]);
        let write = TaskWrite { event, artifacts, ..TaskWrite::default() };
        assert_eq!(store.write_task(&ended, write).await.unwrap(), is_written);
    }
    assert_eq!(woken.recv().await.unwrap(), "r");
    assert_eq!(store.task_events("task:1", 0, 10).await.unwrap()[0].message, "\0");
    assert_eq!(store.task_artifact("task:1", "patch").await.unwrap().unwrap(), [0, 255]);
    assert_eq!(store.abandon_tasks("r", "r/fix").await.unwrap(), ["fix"]);
    store.forget_task("task:1").await.unwrap();
    assert_eq!(store.task_artifact("task:1", "patch").await.unwrap(), None);
}

async fn an_account_is_locked_out_invited_again_and_signed_in(store: Store) {
    let (agent_id, email, role, now) = ("agent", "ada@example.com", Role::Member, Timestamp::now());
    let new = NewAccount { agent_id, email, password_hash: Some("old"), role, verified: false, invited: false };
    assert!(store.add_account("1", new).await.unwrap().is_some());
    assert!(store.add_account("2", new).await.unwrap().is_none());
    for tries in 0..=MAX_TRIES {
        assert_eq!(store.try_password(agent_id, email, now).await.unwrap().is_some(), tries < MAX_TRIES);
    }

    let expires_at = now + SignedDuration::from_hours(1);
    let invitation = Invitation { id: "3".into(), email: email.into(), role, created_by: "bob".into(), expires_at };
    let invited = StoredInvitation { invitation, token_hash: "link".into(), vouched: true, accepted: false };
    store.add_invitation(agent_id, &invited).await.unwrap();
    assert!(store.accept_invitation(agent_id, &invited, false, "new", Some("1")).await.unwrap().unwrap().verified);
    let sign_in = NewSignIn { token_hash: "token", agent_id, account_id: "1", claims: None, expires_at };
    assert!(!store.add_sign_in(sign_in, Some("old")).await.unwrap());
    assert!(store.add_sign_in(sign_in, Some("new")).await.unwrap());
    assert_eq!(store.agent_of_token("token").await.unwrap().as_deref(), Some(agent_id));
    assert_eq!(store.accounts(agent_id, None, 10).await.unwrap().len(), 1);

    store.change_account(agent_id, "1", &AccountChange { role: None, disabled: Some(true) }).await.unwrap();
    assert_eq!(store.signed_in(agent_id, "token").await.unwrap(), None);
    let (id, name, created_by) = ("4".into(), "ci".into(), "bob".into());
    store
        .add_key(agent_id, &Key { id, name, role, created_by, created_at: now, expires_at: None }, "key")
        .await
        .unwrap();
    assert_eq!(store.valid_key(agent_id, "key").await.unwrap().unwrap().name, "ci");
}

async fn an_export_has_what_a_purge_deletes(store: Store) {
    let store = with_turn(store).await;
    let key = FilesKey { thread_id: "thread".into(), agent_id: "agent".into(), tool: "shell".into() };
    store.keep_thread_files(&key, b"\0").await.unwrap();
    store.add_fact("agent", fact("ours"), 1).await.unwrap();
    store.add_fact("other", fact("theirs"), 1).await.unwrap();
    store.rate_turn("1", Some(Rating::Up)).await.unwrap();
    assert_eq!(store.conversations("agent", None, 10).await.unwrap()[0].up, 1);

    let ((sender, mut receiver), mut rows) = (tokio::sync::mpsc::channel(10), Vec::new());
    store.export_agent("agent", &sender).await.unwrap();
    receiver.recv_many(&mut rows, 10).await;
    let tables: Vec<_> = rows.iter().map(|row| &row["table"]).collect();
    assert_eq!(tables, ["facts", "thread_files", "threads", "turns"]);
    assert_eq!((&rows[1]["row"]["archive"]["base64"], &rows[3]["row"]["rating"]), (&"AA==".into(), &1.into()));
    assert_eq!(store.purge_agent("agent").await.unwrap().rows.values().sum::<u64>(), 4);
    assert_eq!(store.facts("other").await.unwrap().0.len(), 1);
}

async fn erasing_a_user_takes_their_threads_and_the_words_of_their_requests(store: Store) {
    let (store, ada) = (with_turn(store).await, Person { agent_id: "agent", name: "ada" });
    apply(&store, "", request("a", "ada", 1)).await.unwrap();
    store.finish_turn(None, &[], &reply("1", Outcome::Answered), Default::default(), true).await.unwrap();
    store.set_consent(ada, true).await.unwrap();
    store.schedule_review("1", Timestamp::UNIX_EPOCH).await.unwrap();
    let review = &store.due_reviews(Timestamp::now(), 10).await.unwrap()[0];
    assert_eq!(store.unread_turns(review).await.unwrap().len(), 1);
    store.finish_review(review, Lessons { proposed: vec![fact("said")], memories: vec![] }).await.unwrap();
    store.begin_turn(NewTurn { thread_id: "bob's", ..turn("2", true, "bob") }).await.unwrap();

    assert_eq!(store.erase_user(ada, "ada").await.unwrap().threads, 1);
    assert_eq!(store.facts("agent").await.unwrap(), (vec![], vec![]));
    assert_eq!(store.traces("agent", None, 10).await.unwrap().len(), 1);
    assert!(store.audit("agent", None, 10).await.unwrap().iter().all(|entry| entry.summary == "(erased)"));
    assert_eq!(store.memory_audit(ada).await.unwrap().len(), 1);
}

async fn usage_and_spend_add_up_beyond_32_bits(store: Store) {
    let day = jiff::civil::date(2030, 1, 2);
    for writer in ["one", "two", "two"] {
        let (route, namespace, agent) = ("chat".into(), "shop".into(), "agent".into());
        let [requests, cached_requests, prompt_tokens, completion_tokens, cost_nanos] = [1 << 40; 5];
        let row = UsageRow {
            day,
            route,
            namespace,
            agent,
            requests,
            cached_requests,
            prompt_tokens,
            completion_tokens,
            cost_nanos,
        };
        let others = store.report_usage(&UsageReport { writer: writer.into(), today: day, rows: vec![row] }).await;
        assert_eq!(others.unwrap().len(), usize::from(writer == "two"));
    }
    let usage = store.read_usage(&UsageQuery { day: Some(day), namespace: None }).await.unwrap();
    assert_eq!(usage[0].cost_nanos, 2 << 40);

    let who = Spender { agent_id: "agent".into(), day: day.to_string(), spender: "ada".into() };
    let more = [(who, Tally { tokens: 1 << 40, ..Tally::default() })];
    store.add_spend(&more).await.unwrap();
    let tab = store.open_tab("agent", "ada", "2030-01-01", "2030-01-02").await.unwrap();
    assert_eq!(tab.used, more);
    tab.close(&more).await.unwrap();
    assert_eq!(store.heaviest_users("agent", "2030-01-01", 1).await.unwrap()[0].1.tokens, 2 << 40);
    for allowed in [true, true, false] {
        assert_eq!(store.pace("agent", "sign-ups", 2, Timestamp::UNIX_EPOCH).await.unwrap(), allowed);
    }
}
