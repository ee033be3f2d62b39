//! Checks that what a spec names is there, and that the spec may use it.

use bridle_crds::{AgentSpec, ModelRouteSpec, Reference, References, WorkflowSpec, names};

use crate::{Declared, Document, Manifests, Problem, Target, did_you_mean, field};

pub(crate) fn check(manifests: &Manifests, target: Target) -> Vec<Problem> {
    let mut checker = Checker { manifests, target, problems: Vec::new() };
    manifests.agents.iter().for_each(|agent| checker.agent(agent));
    manifests.routes.iter().for_each(|route| checker.route(route));
    manifests.workflows.iter().for_each(|workflow| checker.workflow(workflow));
    for Declared { spec, document } in &manifests.runs {
        let reference = Reference { path: "spec.workflowRef.name".to_owned(), name: spec.workflow_ref.name.clone() };
        checker.find(document, &reference, "Workflow", Some(manifests.namespace_of(document)));
    }
    for Declared { spec, document } in &manifests.tasks {
        let mut references = References::default();
        spec.references("spec", &mut references);
        checker.all(document, &references);
    }
    checker.problems
}

struct Checker<'a> {
    manifests: &'a Manifests,
    target: Target,
    problems: Vec<Problem>,
}

impl<'a> Checker<'a> {
    fn workflow(&mut self, Declared { spec, document }: &'a Declared<WorkflowSpec>) {
        let mut references = spec.references();
        if self.target == Target::Rehearsal {
            references.agents.clear();
            references.routes.clear();
        }
        let earlier = self.problems.len();
        self.all(document, &references);
        for problem in &mut self.problems[earlier..] {
            if let Some(step) = problem.field.as_ref().and_then(|path| spec.step_at(path)) {
                problem.message = step.error("", &problem.message).message;
            }
        }
    }

    fn all(&mut self, document: &'a Document, references: &References) {
        let namespace = self.manifests.namespace_of(document);
        for reference in &references.config_maps {
            let found = self.find(document, reference, "ConfigMap", Some(namespace));
            if found.is_none() && references.is_optional(reference) {
                let missing = self.problems.pop();
                self.problems.extend(missing.map(Problem::into_warning));
            }
            // A table names its key beside its ConfigMap.
            let key_path = field::child(field::ancestors(&reference.path).nth(1).unwrap_or_default(), "key");
            self.key(document, &key_path, "ConfigMap", Some(namespace), &reference.name);
        }
        for reference in references.all_secrets() {
            let secret = self.secret(document, reference, Some(namespace));
            if secret.is_some_and(|secret| !secret.is_labelled(names::USABLE)) {
                let message = format!("Secret {} needs the label {}: \"true\"", reference.name, names::USABLE);
                self.problems.push(document.error(&reference.path, message));
            }
        }
        for reference in &references.agents {
            self.find(document, reference, "Agent", Some(namespace));
        }
        for reference in &references.routes {
            self.find(document, reference, "ModelRoute", None);
            self.route_allows(document, reference, namespace);
        }
        for reference in &references.workflows {
            self.find(document, reference, "Workflow", Some(namespace));
        }
    }

    fn agent(&mut self, Declared { spec, document }: &'a Declared<AgentSpec>) {
        self.all(document, &spec.references());
        if self.target == Target::Local {
            for (index, source) in spec.knowledge.iter().enumerate() {
                let Some(folder) = source.path.as_ref().map(|path| document.folder.join(path)) else { continue };
                if let Err(error) = folder.metadata() {
                    let message = format!("cannot read {}: {error}; it is relative to this file", folder.display());
                    self.problems.push(document.error(&format!("spec.knowledge[{index}].path"), message));
                }
            }
        }
    }

    fn route(&mut self, Declared { spec, document }: &Declared<ModelRouteSpec>) {
        for (path, backend) in spec.backends() {
            if let Some(key) = &backend.api_key_ref {
                self.secret(document, &Reference { path: format!("{path}.apiKeyRef"), name: key.name.clone() }, None);
            }
        }
        // Local mode has no rollouts, so it misses nothing.
        for (path, suite) in spec.suites().filter(|_| !self.target.is_local()).collect::<Vec<_>>() {
            self.key(document, &format!("{path}.key"), "ConfigMap", None, &suite.name);
            self.find(
                document,
                &Reference { path: format!("{path}.name"), name: suite.name.clone() },
                "ConfigMap",
                None,
            );
        }
        if let Some(semantic) = spec.cache.as_ref().and_then(|cache| cache.semantic.as_ref()) {
            let reference =
                Reference { path: "spec.cache.semantic.routeRef".to_owned(), name: semantic.route_ref.name.clone() };
            self.find(document, &reference, "ModelRoute", None);
        }
    }

    fn route_allows(&mut self, agent: &Document, reference: &Reference, namespace: &str) {
        let route = self.manifests.routes.iter().find(|route| route.document.name() == reference.name);
        if route.is_none_or(|route| route.spec.allows(namespace)) {
            return;
        }
        let message = format!("ModelRoute {} does not have {namespace} among its allowedNamespaces", reference.name);
        self.problems.push(match agent.namespace() {
            Some(_) => agent.error(&reference.path, message),
            None => self.unless_local(agent.error(&reference.path, format!("{message}; -n sets the namespace"))),
        });
    }

    fn secret(&mut self, from: &Document, reference: &Reference, namespace: Option<&str>) -> Option<&'a Document> {
        self.key(from, &field::child(&reference.path, "key"), "Secret", namespace, &reference.name);
        self.find(from, reference, "Secret", namespace)
    }

    fn key(&mut self, from: &Document, key_path: &str, kind: &str, namespace: Option<&str>, name: &str) {
        let Some(key) = field::get(&from.value, key_path).and_then(|key| key.as_str()) else { return };
        if let Some(data) = self.manifests.data(kind, namespace, name).filter(|data| !data.spec.contains_key(key)) {
            let hint = did_you_mean(key, data.spec.keys().map(String::as_str));
            self.problems.push(from.error(key_path, format!("{kind} {name} has no key {key}{hint}")));
        }
    }

    fn find(&mut self, from: &Document, to: &Reference, kind: &str, namespace: Option<&str>) -> Option<&'a Document> {
        let manifests = self.manifests;
        let all = |namespace| manifests.documents.iter().filter(move |it| manifests.is_of(it, kind, namespace));
        if let Some(found) = all(namespace).find(|document| document.name() == to.name) {
            return Some(found);
        }
        let hint = match all(None).find(|document| document.name() == to.name) {
            Some(other) => format!("; the one at {} is in another namespace", other.position()),
            None => did_you_mean(&to.name, all(namespace).map(|document| document.name())),
        };
        let consequence = if self.target.is_local() { "" } else { ", so it must be in the cluster" };
        let message = format!("{kind} {} is not among the files{consequence}{hint}", to.name);
        self.problems.push(self.unless_local(from.error(&to.path, message)));
        None
    }

    /// For what the files alone can't settle, as a cluster may have more.
    fn unless_local(&self, problem: Problem) -> Problem {
        if self.target.is_local() { problem } else { problem.into_warning() }
    }
}
