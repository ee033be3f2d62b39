//! The objects of a set of files, typed and checked.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bridle_crds::{
    AgentSpec, CodingTaskSpec, FieldError, Files, Inputs, ModelRouteSpec, Reference, References, WorkflowRunSpec,
    WorkflowSpec, names,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::kinds::{self, Kind};
use crate::{Document, Problem, data, document, field, files, metadata, references, suites, unapplied, workflows};

const DEFAULT_NAMESPACE: &str = "default";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Files, folders, and `-` for standard input.
    pub paths: Vec<PathBuf>,
    pub recursive: bool,
    /// For objects that name none. The default is the one that Agents and Workflows agree on, or else `default`.
    pub namespace: Option<String>,
    pub target: Target,
}

/// Where the manifests are meant to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// What would fail in only one of the two places is a warning.
    #[default]
    Either,
    /// Fields that work only in local mode are errors.
    Cluster,
    /// Whatever a spec names must be among the files.
    Local,
    /// Local mode with no model asked, so a Workflow's Agents and routes may be missing.
    Rehearsal,
}

impl Target {
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Local | Self::Rehearsal)
    }
}

/// An object's spec, with defaults applied, and where it came from.
#[derive(Clone, Debug)]
pub struct Declared<Spec> {
    pub spec: Spec,
    pub document: Arc<Document>,
}

#[derive(Default)]
pub struct Manifests {
    /// The namespace of objects that name none.
    pub namespace: String,
    /// Every object of a kind that is checked, valid or not.
    pub documents: Vec<Arc<Document>>,
    /// How many objects were of other kinds.
    pub passed_over: usize,
    pub agents: Vec<Declared<AgentSpec>>,
    pub routes: Vec<Declared<ModelRouteSpec>>,
    pub workflows: Vec<Declared<WorkflowSpec>>,
    pub runs: Vec<Declared<WorkflowRunSpec>>,
    pub tasks: Vec<Declared<CodingTaskSpec>>,
    /// In the order of files and lines.
    pub problems: Vec<Problem>,
    /// The ConfigMaps and Secrets.
    data: Vec<Declared<Arc<Files>>>,
}

impl Manifests {
    pub fn load(options: &Options) -> Self {
        let mut problems = Vec::new();
        let mut documents = Vec::new();
        for path in files::list(&options.paths, options.recursive, &mut problems) {
            if let Some(file) = files::read(&path, &mut problems) {
                documents.extend(document::parse(&file, crate::yaml::Dialect::Kubectl, &mut problems));
            }
        }
        if documents.is_empty() && !options.paths.is_empty() && !problems.iter().any(Problem::is_error) {
            let paths: Vec<_> = options.paths.iter().map(|path| path.to_string_lossy()).collect();
            problems.push(Problem::in_file(&paths.join(", "), None, "there are no objects in it"));
        }

        if options.namespace.as_deref().is_some_and(|namespace| !metadata::is_namespace(namespace)) {
            problems.push(Problem::in_file("--namespace", None, metadata::NAMESPACE_RULE));
        }
        let mut manifests = Self::of_documents(documents, problems, options.namespace.clone(), options.target);
        manifests.check_together(options.target);
        manifests
    }

    /// The objects in an editor, each checked by itself: what they name is elsewhere. Other kinds are errors.
    pub fn of_text(text: &str, namespace: String, target: Target) -> Self {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let (file, mut problems) =
            (files::ManifestFile { name: "text".to_owned(), folder: PathBuf::new(), text }, Vec::new());
        let documents = document::parse(&file, crate::yaml::Dialect::Kubectl, &mut problems);
        let mut manifests = Self::of_documents(documents, problems, Some(namespace), target);
        if manifests.is_valid() && (manifests.documents.is_empty() || manifests.passed_over > 0) {
            manifests.problems.push(Problem::in_file(&file.name, None, "expected only objects of Bridle's kinds"));
        }
        manifests.problems.sort_by_key(|problem| problem.line);
        manifests
    }

    fn of_documents(
        documents: Vec<Document>,
        problems: Vec<Problem>,
        namespace: Option<String>,
        target: Target,
    ) -> Self {
        let kinds = kinds::all();
        let mut manifests = Self { problems, ..Self::default() };
        let mut known = Vec::new();
        for document in documents {
            match kinds::find(&kinds, &document) {
                Ok(Some(kind)) => known.push((kind, Arc::new(document))),
                Ok(None) => manifests.passed_over += 1,
                Err(problem) => manifests.problems.push(problem),
            }
        }
        manifests.namespace = namespace.unwrap_or_else(|| namespace_of_agents(&known));
        for (kind, document) in manifests.last_of_each_name(known) {
            manifests.add(kind, document, target);
        }
        manifests
    }

    /// Adds an object that was made from `file`, with the same checks as the others had.
    pub fn include(&mut self, file: &Path, object: Value, target: Target) {
        let document = Arc::new(Document::made_from(file, object));
        let is_namesake = |other: &Arc<Document>| (other.kind(), other.name()) == (document.kind(), document.name());
        if let Some(other) = self.documents.iter().find(|other| is_namesake(other)) {
            return self.problems.push(document.error("", format!("{} has the same name", other.position())));
        }
        match kinds::find(&kinds::all(), &document) {
            Ok(Some(kind)) => self.add(kind, document, target),
            Ok(None) => self.passed_over += 1,
            Err(problem) => self.problems.push(problem),
        }
        self.check_together(target);
    }

    fn check_together(&mut self, target: Target) {
        let mut found = references::check(self, target);
        found.extend(workflows::check(self));
        found.extend(suites::check(self));
        if target.is_local() {
            found.extend(unapplied::warnings(self));
        }
        found.retain(|problem| !self.problems.contains(problem));
        self.problems.extend(found);
        self.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self.problems.dedup();
    }

    pub fn is_valid(&self) -> bool {
        !self.problems.iter().any(Problem::is_error)
    }

    pub fn namespace_of<'a>(&'a self, document: &'a Document) -> &'a str {
        document.namespace().unwrap_or(&self.namespace)
    }

    /// The ConfigMaps and Secrets that an Agent names and may use.
    pub fn inputs(&self, agent: &Declared<AgentSpec>) -> Inputs {
        self.named_data(&agent.document, agent.spec.references())
    }

    pub fn workflow_inputs(&self, workflow: &Declared<WorkflowSpec>) -> Inputs {
        self.named_data(&workflow.document, workflow.spec.references())
    }

    pub fn workflow(&self, namespace: &str, name: &str) -> Option<&Declared<WorkflowSpec>> {
        self.workflows.iter().find(|it| it.document.name() == name && self.namespace_of(&it.document) == namespace)
    }

    fn named_data(&self, document: &Document, references: References) -> Inputs {
        let namespace = Some(self.namespace_of(document));
        let collect = |kind: &str, references: Vec<Reference>| {
            (references.into_iter())
                .filter_map(|reference| self.data(kind, namespace, &reference.name))
                .filter(|found| kind != "Secret" || found.document.is_labelled(names::USABLE))
                .map(|found| (found.document.name().to_owned(), found.spec.clone()))
                .collect()
        };
        Inputs {
            config_maps: collect("ConfigMap", references.config_maps),
            secrets: collect("Secret", references.secrets),
        }
    }

    /// The Secrets that hold a route's keys. Files don't say where Bridle is installed, so any namespace counts.
    pub fn route_inputs(&self, route: &Declared<ModelRouteSpec>) -> Inputs {
        let secrets = (route.spec.backends())
            .filter_map(|(_, backend)| self.data("Secret", None, &backend.api_key_ref.as_ref()?.name))
            .map(|found| (found.document.name().to_owned(), found.spec.clone()));
        Inputs { secrets: secrets.collect(), ..Inputs::default() }
    }

    /// The Secrets whose `label` is `"true"`.
    pub fn secrets_labelled(&self, label: &str) -> impl Iterator<Item = &Declared<Arc<Files>>> {
        self.data.iter().filter(move |data| data.document.kind() == "Secret" && data.document.is_labelled(label))
    }

    /// Those of every namespace.
    pub fn config_maps(&self) -> impl Iterator<Item = &Declared<Arc<Files>>> {
        self.data.iter().filter(|data| data.document.kind() == "ConfigMap")
    }

    pub(crate) fn data(&self, kind: &str, namespace: Option<&str>, name: &str) -> Option<&Declared<Arc<Files>>> {
        self.data.iter().rfind(|data| data.document.name() == name && self.is_of(&data.document, kind, namespace))
    }

    pub(crate) fn is_of(&self, document: &Document, kind: &str, namespace: Option<&str>) -> bool {
        document.kind() == kind && namespace.is_none_or(|namespace| self.namespace_of(document) == namespace)
    }

    /// As with `kubectl apply`, a later object replaces an earlier one of the same name.
    fn last_of_each_name<'k>(&mut self, all: Vec<(&'k Kind, Arc<Document>)>) -> Vec<(&'k Kind, Arc<Document>)> {
        let mut kept: Vec<(&Kind, Arc<Document>)> = Vec::new();
        let mut positions: HashMap<[String; 3], usize> = HashMap::new();
        for (kind, document) in all {
            let namespace = if kind.is_namespaced { self.namespace_of(&document) } else { "" };
            let key = [document.kind(), namespace, document.name()].map(str::to_owned);
            let position = *positions.entry(key).or_insert(kept.len());
            if position == kept.len() || document.name().is_empty() {
                kept.push((kind, document));
                continue;
            }
            let (_, earlier) = std::mem::replace(&mut kept[position], (kind, document.clone()));
            self.admit(kind, &earlier);
            let message = format!("replaces the one at {}", earlier.position());
            self.problems.push(document.error("metadata.name", message).into_warning());
        }
        kept
    }

    fn admit(&mut self, kind: &Kind, document: &Document) -> Option<Value> {
        match &*kind.schema {
            Ok(schema) => schema.admit(document, &mut self.problems),
            Err(cause) => {
                self.problems.push(document.error("", format!("its schema could not be compiled: {cause}")));
                None
            }
        }
    }

    fn add(&mut self, kind: &Kind, document: Arc<Document>, target: Target) {
        self.documents.push(document.clone());
        let earlier_problems = self.problems.len();
        let Some(object) = self.admit(kind, &document) else { return };
        let refused: Vec<_> = self.problems[earlier_problems..].iter().filter_map(|it| it.field.clone()).collect();
        // The operator's checks repeat some of the schema's, and once is enough.
        let report = |errors: Vec<FieldError>| -> Vec<Problem> {
            let errors = errors.into_iter().filter(|error| !refused.contains(&error.path));
            errors.map(|error| document.error(&error.path, error.message)).collect()
        };
        match document.kind() {
            "ConfigMap" | "Secret" => {
                let spec = Arc::new(data::contents(&document, &mut self.problems));
                self.data.push(Declared { spec, document });
            }
            "Agent" => match typed_spec::<AgentSpec>(&object) {
                Ok(spec) => {
                    self.problems.extend(report(spec.check()));
                    self.problems.extend(local_only(report(spec.check_for_cluster()), target));
                    self.agents.push(Declared { spec, document });
                }
                Err(error) => self.problems.extend(report(vec![error])),
            },
            "ModelRoute" => match typed_spec::<ModelRouteSpec>(&object) {
                Ok(spec) => {
                    self.problems.extend(report(spec.check()));
                    self.routes.push(Declared { spec, document });
                }
                Err(error) => self.problems.extend(report(vec![error])),
            },
            "Workflow" => match typed_spec::<WorkflowSpec>(&object) {
                Ok(spec) => {
                    self.problems.extend(report(bridle_plan::Plan::compile(&spec).err().unwrap_or_default()));
                    self.problems.extend(local_only(report(spec.check_for_cluster()), target));
                    self.workflows.push(Declared { spec, document });
                }
                Err(error) => self.problems.extend(report(vec![error])),
            },
            "CodingTask" => match typed_spec::<CodingTaskSpec>(&object) {
                Ok(spec) if target.is_local() => {
                    let message = format!("a CodingTask {}", bridle_crds::sandbox::NEEDS_CLUSTER);
                    self.problems.push(document.error("kind", message));
                    self.problems.extend(report(spec.check("spec")));
                }
                Ok(spec) => {
                    self.problems.extend(report(spec.check("spec")));
                    self.tasks.push(Declared { spec, document });
                }
                Err(error) => self.problems.extend(report(vec![error])),
            },
            "WorkflowRun" => match typed_spec::<WorkflowRunSpec>(&object) {
                Ok(spec) => self.runs.push(Declared { spec, document }),
                Err(error) => self.problems.extend(report(vec![error])),
            },
            _ => {}
        }
    }
}

fn local_only(problems: Vec<Problem>, target: Target) -> Vec<Problem> {
    match target {
        Target::Cluster => problems,
        Target::Either => problems.into_iter().map(Problem::into_warning).collect(),
        Target::Local | Target::Rehearsal => Vec::new(),
    }
}

fn typed_spec<Spec: DeserializeOwned>(object: &Value) -> Result<Spec, FieldError> {
    serde_path_to_error::deserialize(&object["spec"]).map_err(|error| {
        let path = field::child("spec", &error.path().to_string());
        FieldError::new(path.trim_end_matches('.'), error.inner().to_string())
    })
}

fn namespace_of_agents(documents: &[(&Kind, Arc<Document>)]) -> String {
    let agents = documents.iter().map(|(_, document)| document).filter(|it| matches!(it.kind(), "Agent" | "Workflow"));
    let named: BTreeSet<_> = agents.filter_map(|agent| agent.namespace()).collect();
    named.first().filter(|_| named.len() == 1).unwrap_or(&DEFAULT_NAMESPACE).to_string()
}
