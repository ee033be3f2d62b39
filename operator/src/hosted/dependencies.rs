//! The objects that a spec names. The runtime checks its ConfigMaps, so the operator watches none.

use bridle_crds::{
    ModelRoute, Reference, References,
    condition::{self, Health},
    hosted::Hosted,
    model_route::status::SERVING,
    names, revision,
};
use bridle_watch::{Cache, Change, Watched};
use futures::Stream;
use kube::ResourceExt;

use crate::{
    context::Context,
    controller::{Triggers, changes_in, dependents_of, fan_out, refs},
    identity,
};

/// The first of the object's `references` that keeps it from working.
pub fn trouble<K: Hosted>(context: &Context, object: &K, references: &References) -> Option<Health> {
    let namespace = object.namespace().unwrap_or_default();
    let other_agent = |Reference { path, name }: &Reference| {
        let missing = |message| Some(Health::reconciling("AgentNotFound", format!("{path}: Agent {name} {message}")));
        match context.agents.get_in(&namespace, name) {
            None => missing("was not found"),
            Some(other) if other.runtime() != object.runtime() => {
                missing("is in another runtime: it and what uses it must both have isolation: Shared")
            }
            Some(_) => None,
        }
    };
    references.agents.iter().find_map(other_agent).or_else(|| trouble_in(context, &namespace, references))
}

/// The first of the Secrets and routes in `references` that `namespace` can't use.
pub fn trouble_in(context: &Context, namespace: &str, references: &References) -> Option<Health> {
    let secret = |Reference { path, name }: &Reference| {
        let message = format!("{path}: Secret {name} was not found, or is not labelled {}=true", names::USABLE);
        context
            .usable_secrets
            .get_in(namespace, name)
            .is_none()
            .then(|| Health::reconciling("SecretNotUsable", message))
    };
    let route =
        |reference: &Reference| route_trouble(reference, context.routes.get(&reference.name).as_deref(), namespace);
    references.all_secrets().find_map(secret).or_else(|| references.routes.iter().find_map(route))
}

fn route_trouble(Reference { path, name }: &Reference, route: Option<&ModelRoute>, namespace: &str) -> Option<Health> {
    let Some(route) = route else {
        return Some(Health::reconciling("ModelRouteNotFound", format!("{path}: ModelRoute {name} was not found")));
    };
    if !route.spec.allows(namespace) {
        let message = format!("{path}: ModelRoute {name} does not list {namespace} in spec.allowedNamespaces");
        return Some(Health::stalled("NamespaceNotAllowed", message));
    }
    // A route isn't Ready during a rollout or after a rollback, but it serves.
    let conditions = route.status.as_ref().map_or(&[][..], |status| &status.conditions);
    if condition::is_true(conditions, SERVING) {
        return None;
    }
    let cause = condition::find(conditions, SERVING).map_or("it has no status yet", |serving| &serving.message);
    Some(Health::reconciling("ModelRouteUnavailable", format!("{path}: ModelRoute {name} is not serving: {cause}")))
}

/// All that [`route_trouble`] reads. The rest of a route's status changes with its traffic.
fn route_aspect(route: &ModelRoute) -> (Option<i64>, Option<(String, String)>) {
    let serving = route.status.as_ref().and_then(|status| condition::find(&status.conditions, SERVING));
    (route.metadata.generation, serving.map(|serving| (serving.status.clone(), serving.message.clone())))
}

pub fn triggers<K: Hosted + Watched>(context: &Context, objects: &Cache<K>) -> Vec<Triggers<K>> {
    vec![
        users(&context.usable_secrets, objects, |all| all.all_secrets().cloned().collect()),
        users_of(changes_in(&context.routes, route_aspect), objects, |all| all.routes),
        users_of(changes_in(&context.agents, |_| ()), objects, |all| all.agents),
        dependents_of(
            changes_in(objects, |it| identity::annotated(it).map(str::to_owned)),
            objects,
            |object, other| {
                object.meta().namespace == other.meta().namespace
                    && identity::annotated(object).is_some_and(|id| identity::annotated(other) == Some(id))
            },
        ),
        deleted_revisions(context, objects),
    ]
}

/// Triggers each of `objects` that names an object that changed in `source`.
pub fn users<S: Watched, K: Hosted + Watched>(
    source: &Cache<S>,
    objects: &Cache<K>,
    of_kind: fn(References) -> Vec<Reference>,
) -> Triggers<K> {
    users_of(source.changes(), objects, of_kind)
}

fn users_of<S: Watched, K: Hosted + Watched>(
    changes: impl Stream<Item = Change<S>> + Send + 'static,
    objects: &Cache<K>,
    of_kind: fn(References) -> Vec<Reference>,
) -> Triggers<K> {
    dependents_of(changes, objects, move |object, used| {
        let used = used.meta();
        (used.namespace.is_none() || used.namespace == object.meta().namespace)
            && of_kind(K::references(object.spec())).iter().any(|to| Some(&to.name) == used.name.as_ref())
    })
}

fn deleted_revisions<K: Watched>(context: &Context, objects: &Cache<K>) -> Triggers<K> {
    let objects = objects.clone();
    fan_out(context.revisions.changes(), move |change| match change {
        Change::Deleted(gone) => {
            refs(&objects.matching(|object| identity::annotated(object) == revision::subject_id(&gone)))
        }
        Change::Relisted => refs(&objects.all()),
        Change::Applied(_) | Change::Unreadable(_) => Vec::new(),
    })
}
