//! Against real git, and a server of the tests' own.

use std::{collections::BTreeMap, fs, os::unix::fs::symlink, path::Path, process::Command, time::Duration};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
    response::IntoResponse,
};
use base64::prelude::*;
use tempfile::TempDir;

use super::*;

fn git(folder: &Path, arguments: &[&str]) -> String {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").args(identity).args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn commit(folder: &Path, files: &[(&str, &str)]) -> String {
    for (path, text) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
    }
    git(folder, &["add", "-A"]);
    git(folder, &["commit", "-qm", "Change"]);
    git(folder, &["rev-parse", "HEAD"]).trim().to_owned()
}

fn origin() -> (TempDir, Remote, String) {
    let folder = tempfile::tempdir().unwrap();
    git(folder.path(), &["init", "-qb", "main"]);
    let files = [("src/a.txt", "one\ntwo\nthree\n"), ("dos.txt", "one\r\ntwo\r\n"), ("old name.txt", "kept\n")];
    let id = commit(folder.path(), &files);
    let remote = Remote::new_or_local(folder.path().to_str().unwrap(), Credentials::default()).unwrap();
    (folder, remote, id)
}

fn secret(pairs: &[(&str, &str)]) -> Credentials {
    Credentials::from_secret(&BTreeMap::from_iter(
        pairs.iter().map(|(key, value)| (key.to_string(), value.as_bytes().into())),
    ))
}

fn write(path: &str, text: &str) -> Edit {
    Edit::Write(Entry { path: path.into(), kind: Kind::File, content: text.into() })
}

async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

#[tokio::test]
async fn a_pinned_commit_is_read_after_its_branch_has_moved() {
    let (folder, remote, first) = origin();
    git(folder.path(), &["tag", "-am", "First", "v1"]);
    symlink("src/a.txt", folder.path().join("link")).unwrap();
    let second = commit(folder.path(), &[("src/a.txt", "changed\n")]);

    for (name, id) in [(None, &second), (Some("main"), &second), (Some("v1"), &first), (Some(&first), &first)] {
        assert_eq!(&remote.resolve(name).await.unwrap(), id);
    }
    assert!(matches!(remote.resolve(Some("ma*")).await, Err(GitError::NoSuchRef(_))));
    assert!(matches!(remote.open(&"1".repeat(40)).await, Err(GitError::NoSuchCommit(_))));
    let old = remote.fetch(&first, |path, _| path.starts_with("src/")).await.unwrap();
    assert_eq!(old.entries.into_iter().map(Edit::Write).collect::<Vec<_>>(), [write("src/a.txt", "one\ntwo\nthree\n")]);
    let new = remote.fetch(&second, |path, _| path == "link").await.unwrap();
    assert_eq!((new.entries[0].kind, &new.entries[0].content[..]), (Kind::Link, &b"src/a.txt"[..]));
}

#[tokio::test]
async fn folders_large_repositories_and_silent_servers_are_refused() {
    let (folder, remote, _) = origin();
    assert!(Remote::new(&format!("file://{}", folder.path().display()), Credentials::default()).is_err());
    let id = commit(folder.path(), &[("large", &"x".repeat(2 << 20))]);
    for limits in [Limits { max_bytes: 1 << 20, ..Limits::default() }, Limits { max_files: 2, ..Limits::default() }] {
        let fetched = remote.clone().with_limits(limits).fetch(&id, |_, _| true).await;
        assert!(matches!(fetched, Err(GitError::TooLarge(_))));
    }
    let silent = serve(Router::new().fallback(std::future::pending::<()>)).await;
    let limits = Limits { timeout: Duration::from_millis(300), ..Limits::default() };
    let error =
        Remote::new(&silent, Credentials::default()).unwrap().with_limits(limits).resolve(None).await.unwrap_err();
    assert!(matches!(error, GitError::TimedOut(_)));
}

#[tokio::test]
async fn a_server_gets_the_password_or_the_token_and_no_message_shows_them() {
    let (folder, _, id) = origin();
    git(folder.path(), &["update-server-info"]);
    let root = folder.path().join(".git");
    let url = serve(Router::new().fallback(async move |uri: Uri, headers: HeaderMap| {
        let given = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
        if given.contains("echoed") {
            (StatusCode::FORBIDDEN, format!("bad token: {given}")).into_response()
        } else if given == "Bearer t\"k" || given == format!("Basic {}", BASE64_STANDARD.encode("me:p@ss/w")) {
            fs::read(root.join(&uri.path()[1..])).map_err(|_| StatusCode::NOT_FOUND).into_response()
        } else {
            (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response()
        }
    }))
    .await;

    for good in [secret(&[("username", "me"), ("password", "p@ss/w\n")]), secret(&[("bearerToken", "t\"k")])] {
        let remote = Remote::new(&url, good).unwrap();
        assert_eq!(remote.fetch(&id, |_, _| true).await.unwrap().entries.len(), 3);
    }
    for bad in [Credentials::default(), secret(&[("password", "wrong")]), secret(&[("bearerToken", "echoed")])] {
        let remote = Remote::new(&url, bad).unwrap();
        let error = remote.resolve(None).await.unwrap_err();
        assert!(matches!(error, GitError::Refused(_)), "{error}");
        assert!(!format!("{error} {remote:?}").contains("echoed"));
    }
    let unverified = Remote::new("git@git.example.com:a.git", secret(&[("identity", "key")]));
    assert!(unverified.unwrap_err().to_string().contains("known_hosts"));
}

#[tokio::test]
async fn a_patch_applies_however_it_was_saved() {
    let (_folder, remote, id) = origin();
    let repository = remote.open(&id).await.unwrap();
    let plain = "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n";
    for patch in [
        plain.to_owned(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n").trim_end()),
        format!("From 0 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Count\n\n---\n{plain}-- \n2.47\n"),
        format!("```diff\n{plain}```"),
        plain.replace("a/src/a.txt", "src/a.txt\t2024-01-01 00:00:00").replace("b/src", "src"),
        format!("diff --git src/a.txt src/a.txt\n{}", plain.replace(" a/", " ").replace(" b/", " ")),
    ] {
        assert_eq!(repository.apply(patch.as_bytes()).await.expect(&patch), [write("src/a.txt", "one\n2\nthree\n")]);
    }
    let dos = "--- a/dos.txt\n+++ b/dos.txt\n@@ -1,2 +1,2 @@\n one\r\n-two\r\n+2\r\n";
    for patch in [dos.to_owned(), dos.replace('\r', "")] {
        assert_eq!(repository.apply(patch.as_bytes()).await.unwrap(), [write("dos.txt", "one\r\n2\r\n")]);
    }
}

#[tokio::test]
async fn a_bad_patch_is_refused_with_its_cause() {
    let (_folder, remote, id) = origin();
    let repository = remote.open(&id).await.unwrap();
    let creating = |path: &str| format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n");
    for (patch, cause) in [
        ("Please fix it.".to_owned(), "no unified diff"),
        ("--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,2 +1,2 @@\n one\n-four\n+4\n".to_owned(), "src/a.txt:1"),
        ("--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,3 +1,3 @@\n one\n-two\n".to_owned(), "corrupt patch"),
        (creating("../outside"), "invalid path"),
        (creating(".git/hooks/pre-commit"), "invalid path"),
        ("GIT binary patch\nliteral 99999999999\n".to_owned(), "larger than"),
    ] {
        let error = repository.apply(patch.as_bytes()).await.expect_err(&patch).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_diff_of_edits_applies_with_git_and_reads_back_the_same() {
    let (folder, remote, id) = origin();
    let repository = remote.open(&id).await.unwrap();
    let edits = [
        Edit::Delete("old name.txt".into()),
        write("caf\u{e9} \"new\".txt", "kept\n"),
        write("dos.txt", "one\r\nno newline"),
        write("image.bin", "\0\u{1}"),
        Edit::Write(Entry { path: "src/a.txt".into(), kind: Kind::Executable, content: "one\n".into() }),
    ];
    let patch = repository.diff(&edits).await.unwrap();
    assert_eq!(repository.apply(&patch).await.unwrap(), edits);
    fs::write(folder.path().join("change.patch"), patch).unwrap();
    git(folder.path(), &["apply", "change.patch"]);
    assert_eq!(fs::read_to_string(folder.path().join("dos.txt")).unwrap(), "one\r\nno newline");
    assert!(repository.diff(&[]).await.unwrap().is_empty());
}
