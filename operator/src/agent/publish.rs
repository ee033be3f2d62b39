//! The Ingress or HTTPRoute of an Agent's chat host. It follows the revision that is served, not the spec.

use bridle_crds::{
    Agent, AgentSpec,
    agent::{ChatSpec, chat::GatewayRef},
    names::{self, CHAT_PORT},
    sha256_hex,
};
use k8s_openapi::api::networking::v1::Ingress;
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::claims::served_host;
use crate::{
    context::Context,
    error::{self, Error, Result, is_not_found},
    hosted::Observed,
    revisions,
    settings::ChatSettings,
};

/// The value of the label [`names::COMPONENT`] on these objects.
pub const COMPONENT: &str = "chat";
const FAILED: &str = "HostNotPublished";
const INGRESS: [&str; 3] = ["networking.k8s.io", "Ingress", "ingresses"];
const HTTP_ROUTE: [&str; 3] = ["gateway.networking.k8s.io", "HTTPRoute", "httproutes"];
const MAX_READABLE: usize = 200;

/// The name of the Service, and of the policy, for a runtime's chat port.
pub fn chat_service(runtime: &str) -> String {
    format!("{runtime}-chat")
}

pub fn object_name(agent: &Agent) -> String {
    match agent.name_any() {
        name if name.len() <= MAX_READABLE => format!("bridle-chat-{name}"),
        name => format!("bridle-chat-{}", sha256_hex(name)),
    }
}

/// Returns the host for the status, and whether it could be published. What is no longer wanted is removed first, and a
/// failure of that is the outer error: the status must go on holding the old host.
pub async fn reconcile(context: &Context, agent: &Agent, observed: &Observed) -> Result<(Option<String>, Result<()>)> {
    let (namespace, name) = (agent.namespace().unwrap_or_default(), object_name(agent));
    let serving = observed.revisions(agent).1;
    let chat = match &serving {
        None => None,
        Some(serving) if observed.revision.as_ref() == Ok(serving) => agent.spec.chat.clone(),
        Some(serving) => match revisions::content::<AgentSpec>(context, &namespace, serving) {
            Some(spec) => spec.chat,
            None => return Ok((served_host(agent).map(str::to_owned), Ok(()))),
        },
    };
    let wanted = chat.as_ref().and_then(|chat| build(agent, chat, &context.settings.runtime_in(&namespace).chat));
    let is_wanted = |[_, kind, _]: [&str; 3]| wanted.as_ref().is_some_and(|wanted| wanted["kind"] == kind);
    let api = |[group, kind, plural]: [&str; 3]| {
        let resource = ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, "v1", kind), plural);
        Api::<DynamicObject>::namespaced_with(context.client.clone(), &namespace, &resource)
    };

    // HTTPRoutes are not watched, as a cluster may lack the kind.
    let is_new_revision = agent.status.as_ref().is_none_or(|status| status.serving_revision != serving);
    let existing = context.ingresses.get_in(&namespace, &name);
    let may_exist = [existing.is_some(), served_host(agent).is_some() && is_new_revision];
    for (kind, _) in [INGRESS, HTTP_ROUTE].into_iter().zip(may_exist).filter(|(kind, may)| *may && !is_wanted(*kind)) {
        error::delete(&api(kind), &name, FAILED, kind[1]).await?;
    }

    let Some(object) = &wanted else { return Ok((None, Ok(()))) };
    if is_wanted(INGRESS) && existing.is_some_and(|existing| is_applied(object, &existing)) {
        return Ok((chat.and_then(|chat| chat.host), Ok(())));
    }
    let kind = if is_wanted(INGRESS) { INGRESS } else { HTTP_ROUTE };
    let applied = api(kind).patch(&name, &PatchParams::apply(names::OPERATOR).force(), &Patch::Apply(object)).await;
    let action = format!("apply the {} {name}", kind[1]);
    let applied = applied.map(drop).map_err(|error| match error {
        error if is_not_found(&error) => {
            Error::new(FAILED, action, "the cluster has no Gateway API for spec.chat.httpRoute")
        }
        error => Error::api(FAILED, action, &error),
    });
    Ok((chat.and_then(|chat| chat.host), applied))
}

/// Whether applying `wanted` would change nothing. What others have added counts as a difference, which costs a call.
fn is_applied(wanted: &Value, existing: &Ingress) -> bool {
    Ingress::deserialize(wanted).is_ok_and(|wanted| {
        wanted.spec == existing.spec
            && wanted.annotations() == existing.annotations()
            && wanted.labels() == existing.labels()
            && wanted.owner_references() == existing.owner_references()
    })
}

fn build(agent: &Agent, chat: &ChatSpec, settings: &ChatSettings) -> Option<Value> {
    let (host, service) = (chat.host.as_ref()?, chat_service(&agent.runtime_name()));
    let mut object = match &chat.http_route {
        Some(gateway) => http_route(host, &service, gateway),
        None => ingress(host, &service, &object_name(agent), chat, settings),
    };
    let metadata = &mut object["metadata"];
    metadata["name"] = object_name(agent).into();
    metadata["labels"] =
        json!({names::PART_OF: "bridle", names::COMPONENT: COMPONENT, names::MANAGED_BY: names::OPERATOR});
    metadata["ownerReferences"] = json!(Vec::from_iter(agent.owner_ref(&())));
    Some(object)
}

fn http_route(host: &str, service: &str, GatewayRef { gateway, namespace, section_name }: &GatewayRef) -> Value {
    let parent = [("name", Some(gateway)), ("namespace", namespace.as_ref()), ("sectionName", section_name.as_ref())];
    let parent: Value = parent.into_iter().filter_map(|(field, value)| Some((field, value?.as_str()))).collect();
    json!({
        "apiVersion": "gateway.networking.k8s.io/v1",
        "kind": "HTTPRoute",
        "spec": {
            "parentRefs": [parent],
            "hostnames": [host],
            // Some gateways cut a request off after 15 s, which a turn can outlast.
            "rules": [{"backendRefs": [{"name": service, "port": CHAT_PORT}], "timeouts": {"request": "1h"}}],
        },
    })
}

/// Annotations can run code in an ingress controller, so an Agent sets none of its own choosing.
fn ingress(host: &str, service: &str, name: &str, chat: &ChatSpec, settings: &ChatSettings) -> Value {
    let backend = json!({"service": {"name": service, "port": {"number": CHAT_PORT}}});
    let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend}]);
    let (mut spec, mut annotations) =
        (json!({"rules": [{"host": host, "http": {"paths": paths}}]}), json!(settings.annotations));
    let class = chat.ingress.as_ref().and_then(|ingress| ingress.class_name.as_ref());
    if let Some(class) = class.or(Some(&settings.ingress_class_name)).filter(|class| !class.is_empty()) {
        spec["ingressClassName"] = json!(class);
    }
    if let Some(tls) = &chat.tls {
        let issuers =
            [("cert-manager.io/issuer", &tls.issuer), ("cert-manager.io/cluster-issuer", &tls.cluster_issuer)];
        let issuer = issuers.into_iter().find_map(|(annotation, issuer)| Some((annotation, issuer.as_ref()?)));
        spec["tls"] = json!([{"hosts": [host]}]);
        if let Some(secret) = tls.secret_name.clone().or(issuer.map(|_| format!("{name}-tls"))) {
            spec["tls"][0]["secretName"] = secret.into();
        }
        if let Some((annotation, issuer)) = issuer {
            annotations[annotation] = json!(issuer);
        }
    }
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"annotations": annotations}, "spec": spec})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(chat: Value) -> Value {
        let agent = json!({"metadata": {"name": "help", "uid": "1"}, "spec": {"chat": chat}});
        let agent: Agent = serde_json::from_value(agent).unwrap();
        let settings = ChatSettings { ingress_class_name: "edge".to_owned(), ..ChatSettings::default() };
        build(&agent, agent.spec.chat.as_ref().unwrap(), &settings).unwrap()
    }

    #[test]
    fn an_issuer_gets_a_secret_to_fill() {
        let ingress = built(json!({"host": "a.test", "tls": {"clusterIssuer": "acme"}}));
        assert_eq!(ingress["metadata"]["annotations"], json!({"cert-manager.io/cluster-issuer": "acme"}));
        assert_eq!(ingress["spec"]["tls"], json!([{"hosts": ["a.test"], "secretName": "bridle-chat-help-tls"}]));
        assert_eq!(ingress["spec"]["ingressClassName"], "edge");
    }

    #[test]
    fn an_ingress_is_applied_again_only_if_it_differs() {
        let (plain, secured) = (json!({"host": "a.test"}), json!({"host": "a.test", "tls": {"secretName": "s"}}));
        let existing: Ingress = serde_json::from_value(built(secured.clone())).unwrap();
        assert_eq!([secured, plain].map(|chat| is_applied(&built(chat), &existing)), [true, false]);
    }

    #[test]
    fn a_route_names_its_gateway_and_leads_to_the_chat_port_only() {
        let route = built(json!({"host": "a.test", "httpRoute": {"gateway": "edge", "sectionName": "https"}}));
        assert_eq!(route["spec"]["parentRefs"], json!([{"name": "edge", "sectionName": "https"}]));
        assert_eq!(route["spec"]["rules"][0]["backendRefs"], json!([{"name": "bridle-runtime-chat", "port": 8081}]));
    }
}
