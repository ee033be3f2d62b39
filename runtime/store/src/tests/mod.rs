//! Each test that takes a [`Store`] runs on both databases. Those of `replicas` need PostgreSQL.

/// Makes two tests of each function.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {$(
            #[tokio::test]
            async fn $test() {
                let dir = tempfile::tempdir().unwrap();
                super::$test(crate::Store::open(dir.path()).await.unwrap()).await;
            }
        )*}

        mod postgres {$(
            #[tokio::test]
            async fn $test() {
                super::$test(crate::tests::replica_of(&bridle_test_postgres::new_namespace()).await).await;
            }
        )*}
    };
}
pub(crate) use on_both;

pub(crate) mod records;
mod replicas;
mod retention;
mod review_queue;
mod trends;
pub(crate) mod turns;

use crate::{Error, Store};

pub(crate) async fn replica_of(namespace: &str) -> Store {
    Store::connect(bridle_test_postgres::url(), namespace, "runtime").await.unwrap()
}

#[tokio::test]
async fn a_folder_serves_one_process_and_keeps_its_turns() {
    let dir = tempfile::tempdir().unwrap();
    let store = turns::with_turn(Store::open(dir.path()).await.unwrap()).await;
    assert!(matches!(Store::open(dir.path()).await, Err(Error::InUse(_))));
    store.close().await;
    let reopened = Store::open(dir.path()).await.unwrap();
    assert_eq!(reopened.unheld_turns().await.unwrap(), [("agent".to_owned(), "1".to_owned())]);
}

#[tokio::test]
async fn the_next_writer_syncs_again_even_if_a_transaction_was_dropped() {
    const FULL: i64 = 2;
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).await.unwrap();
    drop(store.writer.clone().unsynced().begin().await.unwrap());
    let setting = crate::sql::query_scalar::<i64>("PRAGMA synchronous").fetch_one(&store.writer).await;
    assert_eq!(setting.unwrap(), FULL);
}

#[tokio::test]
async fn a_bad_url_is_refused_without_showing_its_password() {
    let wrong_password = bridle_test_postgres::url().replace("bridle:", "bridle:hunter2");
    for url in ["mysql://ada:hunter2@127.0.0.1/db", "postgres://ada:hunter2@127.0.0.1:port/db", &wrong_password] {
        let error = Store::connect(url, "shop", "runtime").await.unwrap_err();
        assert!(matches!(error, Error::Url(_) | Error::Connect { .. }), "{error}");
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_database_that_a_later_release_has_migrated_is_refused() {
    let (dir, namespace) = (tempfile::tempdir().unwrap(), bridle_test_postgres::new_namespace());
    for store in [Store::open(dir.path()).await.unwrap(), replica_of(&namespace).await] {
        let later = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) \
                     SELECT 9999, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
        crate::sql::query(later).execute(&store.writer).await.unwrap();
        store.close().await;
    }
    let on_postgres = Store::connect(bridle_test_postgres::url(), &namespace, "runtime").await;
    for refused in [Store::open(dir.path()).await, on_postgres] {
        assert!(matches!(refused, Err(Error::LaterSchema(9999))), "{refused:?}");
    }
}

#[tokio::test]
async fn a_full_database_is_an_outage_and_a_write_that_is_wrong_is_not() {
    let dir = tempfile::tempdir().unwrap();
    let store = turns::with_turn(Store::open(dir.path()).await.unwrap()).await;
    assert!(!store.begin_turn(turns::turn("1", true, "ada")).await.unwrap_err().is_outage());

    crate::sql::query("PRAGMA max_page_count = 1").execute(&store.writer).await.unwrap();
    let full = store.shelf("agent", "model").put_vectors(&[("digest", vec![0; 1 << 20])]).await.unwrap_err();
    assert!(full.is_outage(), "{full}");
}
