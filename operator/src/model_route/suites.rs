//! Asks the runtimes how the suites of an `evaluation` step stand. It runs beside the reconciles, so that a slow
//! runtime never delays an `abort`. The runtimes keep the results, so a new operator only asks again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use bridle_crds::{
    Agent, AgentSpec, ModelRoute, ModelRouteSpec,
    model_route::{Provider, rollout::EvaluationStep},
    suite::{SuiteResult, SuiteVerdict},
};
use bridle_protocol::proof::{CHECKS_PATH, CandidateCheck, MAX_SUBJECTS, Subject};
use bridle_rollout::{Suites, awaited_evaluation};
use futures::{StreamExt, channel::mpsc::UnboundedSender, stream};
use kube::ResourceExt;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{gateways::Fleet, pins};
use crate::{context::Context, hosted, links::RuntimeKey, revisions};

const INTERVAL: Duration = Duration::from_millis(500);
const CONCURRENT_CALLS: usize = 16;
const ROUTE: &str = "route";

pub struct Examiner {
    context: Arc<Context>,
    wake: UnboundedSender<String>,
    /// By route.
    sittings: Mutex<HashMap<String, Sitting>>,
}

struct Sitting {
    question: Question,
    results: watch::Receiver<Option<Suites>>,
    _task: AbortOnDropHandle<()>,
}

/// One step of one attempt.
#[derive(Clone, PartialEq)]
struct Question {
    route: String,
    candidate: String,
    provider: Provider,
    attempt: u64,
    index: usize,
    step: EvaluationStep,
}

impl Examiner {
    pub fn new(context: Arc<Context>, wake: UnboundedSender<String>) -> Self {
        Self { context, wake, sittings: Mutex::default() }
    }

    /// The latest results, if the route waits at an evaluation step. The first call for a step starts the asking.
    pub fn results(&self, route: &ModelRoute, spec: &ModelRouteSpec, fleet: &Fleet) -> Option<Suites> {
        let (name, mut sittings) = (route.name_any(), self.sittings.lock());
        let question = Question::of(route, spec);
        if let Some(sitting) = sittings.get(&name).filter(|sitting| Some(&sitting.question) == question.as_ref()) {
            return sitting.results.borrow().clone();
        }
        sittings.remove(&name);
        let question = question.filter(|question| knows_attempt(fleet, question.attempt))?;
        let (sender, results) = watch::channel(None);
        let task = tokio::spawn(question.clone().keep_asking(self.context.clone(), sender, self.wake.clone()));
        sittings.insert(name, Sitting { question, results, _task: AbortOnDropHandle::new(task) });
        None
    }

    pub async fn forget_deleted(&self) {
        let mut changes = self.context.routes.changes();
        while changes.next().await.is_some() {
            self.sittings.lock().retain(|name, _| self.context.routes.get(name).is_some());
        }
    }
}

/// A replica that has yet to load the candidate would refuse the suites' calls.
fn knows_attempt(fleet: &Fleet, attempt: u64) -> bool {
    let mut ready = fleet.replicas.iter().filter(|replica| replica.is_ready).peekable();
    ready.peek().is_some() && ready.all(|it| it.report.as_ref().is_some_and(|(_, state)| state.trial >= attempt))
}

impl Question {
    fn of(route: &ModelRoute, spec: &ModelRouteSpec) -> Option<Self> {
        let rollout = route.status.as_ref()?.rollout.as_ref()?;
        let (index, step) = awaited_evaluation(spec.rollout.as_ref()?, rollout)?;
        let (candidate, attempt, provider) = (rollout.candidate.clone(), rollout.attempt, spec.primary.provider);
        Some(Self { route: route.name_any(), candidate, provider, attempt, index, step: step.clone() })
    }

    async fn keep_asking(
        self,
        context: Arc<Context>,
        sender: watch::Sender<Option<Suites>>,
        wake: UnboundedSender<String>,
    ) {
        loop {
            let suites = Some(Suites { attempt: self.attempt, step: self.index, results: self.ask(&context).await });
            if sender.send_replace(suites.clone()) != suites {
                // The receiver goes only when the operator stops.
                let _ = wake.unbounded_send(self.route.clone());
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn ask(&self, context: &Context) -> Vec<SuiteResult> {
        let mut results = Vec::new();
        let mut by_runtime = HashMap::<RuntimeKey, Vec<(String, Subject)>>::new();
        if let Some(suite_ref) = self.step.suite_ref.clone() {
            let subject = (ROUTE.to_owned(), Subject::Route { suite_ref, min_score: self.step.min_score });
            by_runtime.insert(RuntimeKey::shared(context.settings.namespace.clone()), vec![subject]);
        }
        for Served { agent, spec } in self.agents(context) {
            let subject = format!("{}/{}", agent.namespace().unwrap_or_default(), agent.name_any());
            match self.exemption(&agent, spec.as_ref()) {
                Some(why) => results.push(SuiteResult { subject, ..SuiteResult::new(SuiteVerdict::Skipped, why) }),
                None => {
                    let id = agent.status.as_ref().and_then(|status| status.id.clone()).unwrap_or_default();
                    by_runtime.entry(hosted::runtime_of(&*agent)).or_default().push((subject, Subject::Agent { id }));
                }
            }
        }
        let mut calls = Vec::new();
        for (runtime, subjects) in &by_runtime {
            calls.extend(subjects.chunks(MAX_SUBJECTS).map(|subjects| self.call(context, runtime, subjects)));
        }
        results.extend(stream::iter(calls).buffer_unordered(CONCURRENT_CALLS).concat().await);
        results.sort_by(|a, b| (a.subject != ROUTE, &a.subject).cmp(&(b.subject != ROUTE, &b.subject)));
        results
    }

    async fn call(&self, context: &Context, runtime: &RuntimeKey, subjects: &[(String, Subject)]) -> Vec<SuiteResult> {
        let (names, subjects): (Vec<_>, _) = subjects.iter().cloned().unzip();
        let (route, candidate) = (self.route.clone(), self.candidate.clone());
        let check = CandidateCheck { route, candidate, attempt: self.attempt, subjects };
        let (mut answers, why) = match context.links.ask::<Vec<SuiteResult>>(runtime, CHECKS_PATH, &check).await {
            Ok(answers) => (answers.into_iter(), "its runtime gave no answer".to_owned()),
            Err(error) => (Default::default(), error.to_string()),
        };
        let result = |subject| {
            let answer = answers.next().unwrap_or_else(|| SuiteResult::new(SuiteVerdict::Blocked, &why));
            SuiteResult { subject, ..answer.bounded() }
        };
        names.into_iter().map(result).collect()
    }

    /// The Agents whose serving revision names a suite, and calls the route or an Agent that does.
    fn agents(&self, context: &Context) -> Vec<Served> {
        let Some(route) = context.routes.get(&self.route).filter(|_| self.step.agents) else { return Vec::new() };
        let mut by_namespace = BTreeMap::<String, Vec<Served>>::new();
        for agent in context.agents.all() {
            let namespace = agent.namespace().unwrap_or_default();
            let serving = agent.status.as_ref().and_then(|status| status.serving_revision.as_ref());
            if let Some(serving) = serving.filter(|_| takes_part(&route.spec, &self.step, &namespace)) {
                let spec = revisions::content(context, &namespace, serving);
                by_namespace.entry(namespace).or_default().push(Served { agent, spec });
            }
        }
        by_namespace.into_values().flat_map(|served| with_suites_on(&self.route, served)).collect()
    }

    /// Why the candidate would not answer for the Agent, even once promoted.
    fn exemption(&self, agent: &Agent, spec: Option<&AgentSpec>) -> Option<String> {
        let calibrated = pins::models_of(agent, &self.route);
        if spec.and_then(|spec| spec.routing.as_ref()).is_some_and(|it| it.refuse_providers.contains(&self.provider)) {
            Some(format!("the Agent refuses the provider {}", self.provider))
        } else if !calibrated.is_empty() && !calibrated.contains(&&self.candidate) {
            Some("the Agent stays on the model that it is calibrated for".to_owned())
        } else {
            None
        }
    }
}

fn takes_part(route: &ModelRouteSpec, step: &EvaluationStep, namespace: &str) -> bool {
    route.allows(namespace) && step.except_namespaces.iter().all(|excepted| excepted != namespace)
}

struct Served {
    agent: Arc<Agent>,
    /// That of its serving revision. If this can't be read, the Agent's own spec stands in.
    spec: Option<AgentSpec>,
}

impl Served {
    fn spec(&self) -> &AgentSpec {
        self.spec.as_ref().unwrap_or(&self.agent.spec)
    }
}

fn with_suites_on(route: &str, mut served: Vec<Served>) -> Vec<Served> {
    let mut users = BTreeSet::new();
    loop {
        let uses = |one: &&Served| {
            let references = one.spec().references();
            // Embeddings never reach a candidate.
            references.routes.iter().any(|to| to.name == route && !to.path.ends_with("embeddingRef"))
                || references.agents.iter().any(|to| users.contains(&to.name))
        };
        let found: BTreeSet<_> = served.iter().filter(uses).map(|one| one.agent.name_any()).collect();
        if found == users {
            served.retain(|one| one.spec().evaluation.is_some() && users.contains(&one.agent.name_any()));
            return served;
        }
        users = found;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn agent(name: &str, mut spec: Value, status: Value) -> Arc<Agent> {
        if name != "bare" {
            spec["evaluation"] = json!({"suiteRef": {"name": "suite"}});
        }
        Arc::new(serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec, "status": status})).unwrap())
    }

    #[test]
    fn an_agent_counts_if_it_has_a_suite_and_its_answers_depend_on_the_route() {
        let calls =
            |name: &str| json!({"modelRef": {"name": "other"}, "tools": [{"name": "ask", "agent": {"name": name}}]});
        let specs = [
            ("caller", calls("bare")),
            ("bare", json!({"modelRef": {"name": "chat"}})),
            ("judged", json!({"release": {"judgeRef": {"name": "chat"}}})),
            ("embedded", json!({"retrieval": {"embeddingRef": {"name": "chat"}}})),
            ("circular", calls("circular")),
        ];
        let served = specs.map(|(name, spec)| Served { agent: agent(name, spec, Value::Null), spec: None });
        let names: Vec<_> = with_suites_on("chat", served.into()).iter().map(|one| one.agent.name_any()).collect();
        assert_eq!(names, ["caller", "judged"]);
    }

    #[test]
    fn a_namespace_takes_part_if_the_route_allows_it_and_the_step_does_not_except_it() {
        let route = json!({"allowedNamespaces": ["shop", "lab"], "primary": {"provider": "OpenAI", "model": "m"}});
        let route = serde_json::from_value(route).unwrap();
        let step = serde_json::from_value(json!({"exceptNamespaces": ["lab"]})).unwrap();
        assert_eq!(["shop", "lab", "other"].map(|name| takes_part(&route, &step, name)), [true, false, false]);
    }

    #[test]
    fn an_agent_that_the_candidate_would_not_serve_is_exempt() {
        let step = serde_json::from_value(json!({})).unwrap();
        let (route, candidate) = ("chat".to_owned(), "new".to_owned());
        let question = Question { route, candidate, provider: Provider::Groq, attempt: 1, index: 0, step };
        let is_exempt = |spec: Value, models: Value| {
            let agent = agent("a", spec, json!({"calibratedFor": [{"route": "chat", "models": models}]}));
            question.exemption(&agent, Some(&agent.spec)).is_some()
        };
        assert!(is_exempt(json!({}), json!(["old"])));
        assert!(is_exempt(json!({"routing": {"refuseProviders": ["Groq"]}}), json!([])));
        assert!(!is_exempt(json!({}), json!(["old", "new"])));
        assert!(!is_exempt(json!({"routing": {"refuseCanary": true}}), json!([])));
    }
}
