//! Where an Agent's documents come from, how they are searched, and what came of reading them.

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::tool::{SecretValue, check_headers, check_url};
use crate::{Duration, FieldError, LocalRef, References};

/// The condition that is true while a source can't be read, or the embedder can't keep up with it.
pub const KNOWLEDGE_STALE: &str = "KnowledgeStale";

const DEFAULT_INTERVAL: Duration = Duration::from_secs(3600);
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

/// A set of documents. Set exactly one of the fields that say where they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new(
        "[has(self.configMap), has(self.git), has(self.url), has(self.upload), has(self.path)].exists_one(given, given)"
    ).message("set exactly one of configMap, git, url, upload and path"),
    validation = Rule::new("!has(self.interval) || !(has(self.configMap) || has(self.upload))")
        .message("a ConfigMap or an upload takes effect at once, and has no interval").field_path(".interval"),
)]
pub struct KnowledgeSource {
    /// The source's name, unique within the Agent.
    #[schemars(length(min = 1, max = 63), regex(pattern = r"^[a-zA-Z0-9][-_.a-zA-Z0-9]*$"))]
    pub name: String,
    /// A ConfigMap in the Agent's namespace. Each key is a document, and edits take effect at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<LocalRef>,
    /// Files in a git repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<GitSource>,
    /// Pages and files on the web.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<UrlSource>,
    /// Files that `bridle ingest` uploads. They are kept in the runtime's database, under this source's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<UploadSource>,
    /// A folder of documents, relative to the manifest. Local mode only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub path: Option<String>,
    /// How often `git`, `url` or `path` is read again: 1s or more. The default is 1h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Duration>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitSource {
    /// The repository's address, over HTTPS, HTTP, SSH or git's own protocol.
    #[schemars(length(min = 1, max = 2048))]
    pub url: String,
    /// A branch, a tag or a full commit id. The default is the repository's default branch.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub git_ref: Option<String>,
    /// Globs of the files to read, such as `docs/**/*.md`, or folders. The default is every file that isn't hidden.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), inner(length(min = 1, max = 255)))]
    pub paths: Vec<String>,
    /// A Secret with `username` and `password`, `bearerToken`, or `identity` and `known_hosts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.sitemap) || (has(self.pages) && size(self.pages) > 0)")
    .message("set pages or sitemap"))]
pub struct UrlSource {
    /// Addresses to read, each one a document.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100), inner(length(max = 2048)))]
    pub pages: Vec<String>,
    /// The address of a sitemap or a sitemap index. The pages that it lists on its own host are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2048))]
    pub sitemap: Option<String>,
    /// Headers whose values are in Secrets. They go only to the hosts of `pages` and `sitemap`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8))]
    pub headers_from: Vec<SecretValue>,
    /// Lets the hosts of `pages` and `sitemap` have private addresses. Any other host must still be public.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_private: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UploadSource {}

/// The signals that rank passages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("self.keywords || self.embeddings").message("search needs keywords or embeddings"),
    validation = Rule::new("self.embeddings || !has(self.embeddingRef)")
        .message("is unused while embeddings is false").field_path(".embeddingRef"),
)]
pub struct RetrievalSpec {
    /// Rank by the words that a passage shares with the query.
    #[serde(default = "on")]
    pub keywords: bool,
    /// Rank by meaning.
    #[serde(default = "on")]
    pub embeddings: bool,
    /// The ModelRoute that makes the embeddings. The default is the local model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedding_ref: Option<LocalRef>,
    /// Follow names from one document to another, for questions that take two to answer.
    #[serde(default = "on")]
    pub graph: bool,
    /// Have the local reranker read the best passages and order them again. It adds about a second to a search.
    #[serde(default)]
    pub rerank: bool,
}

fn on() -> bool {
    true
}

impl Default for RetrievalSpec {
    fn default() -> Self {
        Self { keywords: true, embeddings: true, embedding_ref: None, graph: true, rerank: false }
    }
}

impl RetrievalSpec {
    pub fn embeds_locally(&self) -> bool {
        self.embeddings && self.embedding_ref.is_none()
    }
}

impl KnowledgeSource {
    /// How often the source is read again, unless it tells of its own changes.
    pub fn refresh_interval(&self) -> Option<std::time::Duration> {
        (self.config_map.is_none() && self.upload.is_none()).then(|| self.interval.unwrap_or(DEFAULT_INTERVAL).0)
    }

    /// `path` is this source's, such as `spec.knowledge[0]`.
    pub(super) fn check(&self, path: &str) -> Vec<FieldError> {
        let mut errors = Vec::new();
        if self.interval.is_some_and(|interval| interval < SHORTEST_INTERVAL) {
            errors.push(FieldError::new(format!("{path}.interval"), format!("must be at least {SHORTEST_INTERVAL}")));
        }
        // It would be copied into a revision, which is no place for a secret.
        if self.git.as_ref().is_some_and(|git| Url::parse(git.url.trim()).is_ok_and(|url| url.password().is_some())) {
            errors.push(FieldError::new(format!("{path}.git.url"), "must hold no password: use secretRef"));
        }
        if let Some(web) = &self.url {
            let pages = web.pages.iter().enumerate().map(|(index, page)| (format!("pages[{index}]"), page));
            for (field, address) in pages.chain(web.sitemap.iter().map(|sitemap| ("sitemap".to_owned(), sitemap))) {
                errors.extend(check_url(address).err().map(|why| FieldError::new(format!("{path}.url.{field}"), why)));
            }
            check_headers(&Default::default(), &web.headers_from, &format!("{path}.url"), &mut errors);
        }
        errors
    }

    pub(super) fn references(&self, path: &str, references: &mut References) {
        if let Some(config_map) = &self.config_map {
            references.config_map(format!("{path}.configMap"), &config_map.name);
        }
        if let Some(secret) = self.git.as_ref().and_then(|git| git.secret_ref.as_ref()) {
            references.secret(format!("{path}.git.secretRef"), &secret.name);
        }
        for (index, header) in self.url.iter().flat_map(|web| &web.headers_from).enumerate() {
            references.secret(format!("{path}.url.headersFrom[{index}].secretKeyRef"), &header.secret_key_ref.name);
        }
    }
}

/// What the Agent has indexed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KnowledgeStatus {
    /// How many documents are indexed.
    pub documents: u32,
    /// How many passages they were cut into.
    pub chunks: u32,
    /// The model whose embeddings are in the index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub embedder: Option<String>,
    /// The first files that could not be read, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
    /// How each source stands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceStatus {
    /// The source's name.
    pub name: String,
    /// How many of its documents are indexed.
    pub documents: u32,
    /// How many of its files could not be read.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skipped: u32,
    /// The commit that a git source was last read at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Why the source could not be brought up to date. Its last good documents are still searched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl KnowledgeStatus {
    /// Each source that could not be brought up to date, with the cause.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.sources.iter().filter_map(|source| Some(format!("{}: {}", source.name, source.error.as_ref()?)))
    }
}
