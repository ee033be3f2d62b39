use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bridle_crds::Inputs;
use bridle_process::{Peer, Token};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::*;

/// A site, and a gateway with an embedding model.
#[derive(Default)]
struct Outside {
    /// A body that starts with `>` redirects to the rest, and `!` is a failure.
    pages: HashMap<String, String>,
    /// The path of each request for a page, and whether it had credentials.
    requests: Vec<(String, bool)>,
    model: &'static str,
    is_down: bool,
    embedded: Vec<String>,
}

type Shared = Arc<Mutex<Outside>>;

async fn embed(State(outside): State<Shared>, Json(request): Json<Value>) -> Response {
    let mut outside = outside.lock();
    if outside.is_down {
        return StatusCode::BAD_GATEWAY.into_response();
    }
    let texts: Vec<String> = serde_json::from_value(request["input"].clone()).unwrap();
    let is_about_leave = |text: &String| text.contains("leave") || text.contains("holiday");
    let vector = |text| json!({"embedding": if is_about_leave(text) { [1, 0] } else { [0, 1] }});
    let reply = json!({"data": texts.iter().map(vector).collect::<Vec<_>>()});
    outside.embedded.extend(texts);
    ([("x-bridle-model", outside.model)], Json(reply)).into_response()
}

async fn page(State(outside): State<Shared>, uri: Uri, headers: HeaderMap) -> Response {
    let mut outside = outside.lock();
    outside.requests.push((uri.path().into(), headers.contains_key("x-key")));
    match outside.pages.get(uri.path()).map(|body| body.split_at(1)) {
        None => StatusCode::NOT_FOUND.into_response(),
        Some(("!", _)) => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Some((">", target)) => (StatusCode::FOUND, [("location", target.to_owned())]).into_response(),
        Some((start, rest)) => format!("{start}{rest}").into_response(),
    }
}

struct Rig {
    outside: Shared,
    url: String,
    services: Arc<Services>,
    _data: tempfile::TempDir,
}

async fn listen(outside: &Shared) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let routes = get(async || Json(json!({"data": [{"id": "embed"}, {"id": "other"}]})));
    let router = Router::new().route("/v1/models", routes).route("/v1/embeddings", post(embed)).fallback(page);
    tokio::spawn(axum::serve(listener, router.with_state(outside.clone())).into_future());
    url
}

impl Rig {
    async fn start() -> Self {
        Self::on(async |folder| Store::open(folder).await.unwrap()).await
    }

    async fn on(open: impl AsyncFn(&std::path::Path) -> Store) -> Self {
        let outside = Arc::new(Mutex::new(Outside { model: "one", ..Outside::default() }));
        let (url, data) = (listen(&outside).await, tempfile::tempdir().unwrap());
        let peer = Peer { url: url.clone(), token: Token::Fixed("token".into()) };
        let services = Services {
            store: open(data.path()).await,
            gateway: Gateway::new(peer.clone()).unwrap(),
            models: ModelsClient::new(peer),
            mode: Mode::Cluster,
            web: WebClients::default(),
        };
        Self { outside, url, services: Arc::new(services), _data: data }
    }

    /// `files` are those of the ConfigMap `docs`.
    async fn open(&self, source: Value, route: &str, files: &[(&str, &str)]) -> Result<Arc<Library>, Error> {
        let spec = json!({"knowledge": [source], "retrieval": {"embeddingRef": {"name": route}}});
        let data = |files: &[(&str, &str)]| Arc::new(files.iter().map(|(k, v)| ((*k).into(), (*v).into())).collect());
        let inputs = Inputs {
            config_maps: [("docs".into(), data(files))].into(),
            secrets: [("site".into(), data(&[("key", "sesame")]))].into(),
        };
        let owner = Owner { id: "id".into(), name: "agent".into(), report: Box::new(drop) };
        Library::open(self.services.clone(), owner, &serde_json::from_value(spec).unwrap(), &inputs).await
    }

    async fn open_files(&self, files: &[(&str, &str)]) -> Arc<Library> {
        self.open(json!({"name": "docs", "configMap": {"name": "docs"}}), "embed", files).await.unwrap()
    }

    fn embedded(&self) -> Vec<String> {
        std::mem::take(&mut self.outside.lock().embedded)
    }

    fn publish(&self, pages: &[(&str, &str)]) {
        self.outside
            .lock()
            .pages
            .extend(pages.iter().map(|(path, body)| ((*path).into(), body.replace('@', &self.url))));
    }

    fn site(&self, sitemap: &str) -> Value {
        json!({"name": "site", "url": {"sitemap": format!("{}{sitemap}", self.url), "allowPrivate": true}})
    }
}

async fn found(library: &Library, query: &str) -> Vec<String> {
    library.knowledge().search(query, 10).await.into_iter().map(|hit| hit.text).collect()
}

const LEAVE: &str = "Staff get 25 days of leave.";
const HOTELS: &str = "Hotels are refunded.";

#[tokio::test]
async fn only_new_text_is_embedded_and_a_stored_index_opens_while_the_embedder_is_down() {
    let rig = Rig::start().await;
    let first = rig.open_files(&[("a.md", LEAVE), ("b.md", HOTELS)]).await;
    assert_eq!(rig.embedded().len(), 2);
    let edited = [("moved.md", LEAVE), ("b.md", HOTELS), ("c.md", "Lunch is free.")];
    let second = rig.open_files(&edited).await;
    assert_eq!(rig.embedded(), ["Lunch is free."]);
    assert_eq!(found(&second, "holiday").await, [LEAVE]);

    rig.outside.lock().is_down = true;
    let restarted = rig.open_files(&edited).await;
    let id = async |library: &Library| library.knowledge().search("hotel", 1).await.remove(0).id;
    assert_eq!(id(&restarted).await, id(&first).await);
}

#[tokio::test]
async fn a_bad_file_is_named_and_keeps_its_last_good_version_and_the_rest_are_read() {
    let rig = Rig::start().await;
    rig.open_files(&[("a.md", LEAVE), ("b.md", "Old news.")]).await;
    let library = rig.open_files(&[("a.md", "\0\0"), ("b.md", " "), ("c.md", HOTELS)]).await;
    let status = library.status().await.unwrap();
    assert!(status.skipped[0].starts_with("a.md: it is binary") && status.skipped[0].ends_with("still searched"));
    assert_eq!((status.skipped[1].as_str(), status.documents), ("b.md: it is empty", 2));
    assert_eq!(found(&library, "leave").await, [LEAVE]);
}

#[tokio::test]
async fn an_upload_replaces_its_namesake_only_once_it_is_read_and_embedded() {
    let rig = Rig::start().await;
    let source = json!({"name": "up", "upload": {}});
    let library = rig.open(source.clone(), "embed", &[]).await.unwrap();
    let put = async |path: &str, text: &str| library.clone().put("up".into(), path.into(), text.into()).await;
    put("hr/a.md", LEAVE).await.unwrap();
    assert!(matches!(put("hr/a.md", "\0").await, Err(Error::Refused(why)) if why.contains("binary")));
    assert!(matches!(put("../a.md", LEAVE).await, Err(Error::Refused(_))));
    rig.outside.lock().is_down = true;
    assert!(matches!(put("hr/a.md", "No leave.").await, Err(Error::Embedder(_))));
    assert_eq!(found(&rig.open(source, "embed", &[]).await.unwrap(), "leave").await, [LEAVE]);

    library.clone().delete("up".into(), "hr/a.md".into()).await.unwrap();
    assert_eq!(found(&library, "leave").await, [""; 0]);
    rig.outside.lock().is_down = false;
    rig.embedded();
    put("hr/a.md", LEAVE).await.unwrap();
    assert_eq!(rig.embedded(), [LEAVE], "a deleted file leaves no embedding behind");
}

#[tokio::test]
async fn another_model_behind_the_route_is_noticed_and_keywords_serve_until_the_index_is_made_again() {
    let rig = Rig::start().await;
    let library = rig.open_files(&[("a.md", LEAVE), ("b.md", HOTELS)]).await;
    rig.outside.lock().model = "two";
    assert_eq!(found(&library, "hotel holiday").await, [HOTELS]);
    let deadline = Instant::now() + Duration::from_secs(60);
    while library.status().await.unwrap().embedder.as_deref() != Some("embed/two/2") {
        assert!(Instant::now() < deadline, "the index was never made again");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    assert_eq!(found(&library, "holiday").await, [LEAVE]);
}

#[tokio::test]
async fn what_no_revision_uses_is_kept_for_a_week() {
    let rig = Rig::start().await;
    let open =
        async |route| rig.open(json!({"name": "docs", "configMap": {"name": "docs"}}), route, &[("a.md", LEAVE)]).await;
    for route in ["embed", "other", "embed"] {
        open(route).await.unwrap();
    }
    assert_eq!(rig.embedded().len(), 2);
    let store = &rig.services.store;
    for days in [0, 8] {
        store.tidy_shelves("id", &[], Timestamp::now() + SignedDuration::from_hours(24 * days)).await.unwrap();
    }
    assert_eq!(store.shelves("id").await.unwrap(), []);
}

#[tokio::test]
async fn a_site_that_is_down_or_lists_nothing_keeps_its_pages_and_one_that_drops_a_page_loses_it() {
    let rig = Rig::start().await;
    let index = "<sitemapindex><sitemap><loc>@/pages.txt</loc></sitemap></sitemapindex>";
    rig.publish(&[
        ("/map", index),
        ("/pages.txt", "@/a\n@/b\nhttp://elsewhere.invalid/c"),
        ("/a", LEAVE),
        ("/b", HOTELS),
    ]);
    let status = rig.open(rig.site("/map"), "embed", &[]).await.unwrap().status().await.unwrap();
    assert!(status.documents == 2 && status.skipped[0].contains("sitemap's host"), "{status:?}");

    rig.publish(&[("/pages.txt", "!")]);
    let restarted = rig.open(rig.site("/map"), "embed", &[]).await.unwrap();
    let status = restarted.clone().refresh(None).await.unwrap();
    assert!(status.documents == 2 && status.failures().any(|it| it.contains("503")), "{status:?}");
    let moved = rig.open(rig.site("/typo"), "embed", &[]).await.err().unwrap();
    assert!(!moved.is_terminal() && moved.with_field().starts_with("spec.knowledge[0].url: "), "{moved}");

    rig.publish(&[("/pages.txt", "<urlset></urlset>")]);
    let status = restarted.clone().refresh(None).await.unwrap();
    assert!(status.documents == 2 && status.failures().any(|it| it.contains("lists no page")), "{status:?}");

    rig.publish(&[("/pages.txt", "@/a"), ("/a", "!")]);
    assert_eq!(restarted.clone().refresh(None).await.unwrap().documents, 1);
    assert_eq!(found(&restarted, "leave or hotels").await, [LEAVE]);
    rig.publish(&[("/a", "No leave.")]);
    assert_eq!(restarted.clone().refresh(None).await.unwrap().failures().count(), 0);
    assert_eq!(found(&restarted, "leave").await, ["No leave."]);
}

#[tokio::test]
async fn private_hosts_need_to_be_named_and_allowed_and_credentials_never_cross_to_another() {
    let rig = Rig::start().await;
    let (named, stranger) = (listen(&rig.outside).await, listen(&rig.outside).await);
    let (to_named, to_stranger) = (format!(">{named}/there"), format!(">{stranger}/hidden"));
    rig.publish(&[("/a", ">/b"), ("/b", &to_named), ("/there", ">@/back"), ("/back", LEAVE), ("/c", &to_stranger)]);
    let source = |allow_private: bool, url: &str| {
        let headers = json!([{"name": "X-Key", "secretKeyRef": {"name": "site", "key": "key"}}]);
        let pages = [format!("{url}/a"), format!("{url}/c"), format!("{named}/own")];
        json!({"name": "site", "url": {"pages": pages, "headersFrom": headers, "allowPrivate": allow_private}})
    };
    for url in [rig.url.clone(), rig.url.replace("127.0.0.1", "localhost")] {
        let refused = rig.open(source(false, &url), "embed", &[]).await.err().unwrap();
        assert!(refused.to_string().contains("allowPrivate"), "{refused}");
    }
    assert_eq!(rig.outside.lock().requests, []);

    let library = rig.open(source(true, &rig.url), "embed", &[]).await.unwrap();
    assert_eq!(found(&library, "leave").await, [LEAVE]);
    let mut requests = rig.outside.lock().requests.clone();
    requests.sort();
    let expected = [("/a", true), ("/b", true), ("/back", false), ("/c", true), ("/own", true), ("/there", false)];
    assert_eq!(requests, expected.map(|(path, has_key)| (path.to_owned(), has_key)));
}

#[tokio::test]
async fn a_large_library_finds_the_same_in_pgvector_as_in_memory_and_follows_a_new_model() {
    let texts: Vec<_> =
        (0..400).map(|room| (format!("{room}.md"), format!("Meeting room {room} has a window."))).collect();
    let endless = (0..100).map(|part| bridle_crds::digest_of(&part)).collect::<String>() + ".md";
    let files: Vec<_> =
        texts.iter().map(|(path, text)| (&**path, &**text)).chain([("leave.md", LEAVE), (&endless, HOTELS)]).collect();
    let mut results = Vec::new();
    for (database, has_pgvector) in [("/postgres", true), ("/template1", false)] {
        let url = bridle_test_postgres::url().strip_suffix("/postgres").unwrap().to_owned() + database;
        let rig = Rig::on(async |_| Store::connect(&url, "large", "runtime").await.unwrap()).await;
        let library = rig.open_files(&files).await;
        assert_eq!(library.knowledge().index().is_remote(), has_pgvector);
        assert_eq!(library.status().await.unwrap().skipped.len(), 1, "a path that is too long stops no other");
        assert_eq!(found(&library, "holiday").await, [LEAVE]);
        let best = library.knowledge().search("room 377", 1).await.remove(0);
        results.push((best.source, best.similarity));

        rig.outside.lock().model = "two";
        while found(&library, "holiday").await != [LEAVE] {}
        assert_eq!(library.knowledge().index().model(), Some("embed/two/2"));
        rig.services.store.purge_agent("id").await.unwrap();
    }
    assert_eq!((&*results[0].0, results[0].1), ("377.md", results[1].1));
}
