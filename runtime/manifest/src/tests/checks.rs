use super::*;

const ROUTE: &str = "\
apiVersion: bridle.dev/v1alpha1
kind: ModelRoute
metadata: {name: chat}
spec:
  allowedNamespaces: [default]
  primary: {provider: OpenAI, model: m, apiKeyRef: {name: keys, key: token}}
";

const SECRET: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: keys, labels: {bridle.dev/usable: 'true'}}
data: {token: b2xk, other: b3RoZXI=}
stringData: {token: new}
";

const AGENT_WITH_TOOL: &str = "\
apiVersion: bridle.dev/v1alpha1
kind: Agent
metadata: {name: shop}
spec:
  modelRef: {name: chat}
  tools:
    - name: orders
      mcp:
        url: http://orders.shop.svc/mcp
        allow: [get_order]
        headersFrom: [{name: Authorization, secretKeyRef: {name: keys, key: token}}]
";

fn shop() -> String {
    [AGENT_WITH_TOOL, ROUTE, SECRET].join("---\n")
}

#[test]
fn every_schema_compiles() {
    assert!(crate::kinds::all().iter().all(|kind| kind.schema.is_ok()));
}

#[test]
fn defaults_are_applied_and_nulls_and_status_dropped() {
    let manifests = load(format!("{HANDBOOK}  maxSteps:\n  instructions: ~\nstatus: {{conditions: 1}}\n"));
    assert_problems(&manifests, &[]);
    assert_eq!(manifests.agents[0].spec.max_steps, 8);
}

#[test]
fn every_fault_is_reported_with_its_line_and_field() {
    let faults =
        "    - configmap: {name: x}\n  instructons: hi\n  maxSteps: 0\n  isolation: shared\n  description: no\n";
    assert_problems(
        &load(format!("{HANDBOOK}{faults}")),
        &[
            "17: error: Agent/handbook: spec.knowledge[1].configmap: unknown field; did you mean \"configMap\"?",
            "17: error: Agent/handbook: spec.knowledge[1].name: is required",
            "18: error: Agent/handbook: spec.instructons: unknown field; did you mean \"instructions\"?",
            "19: error: Agent/handbook: spec.maxSteps: the value is less than the minimum of 1",
            "20: error: Agent/handbook: spec.isolation: must be one of Shared, Dedicated; did you mean \"Shared\"?",
            "21: error: Agent/handbook: spec.description: must be a string, not a boolean; put it in quotes",
        ],
    );
}

#[test]
fn cel_rules_and_list_keys_are_enforced() {
    assert_problems(
        &load(format!("{HANDBOOK}    - name: handbook\n  timeout: 2h\n")),
        &[
            "17: error: Agent/handbook: spec.knowledge[1]: duplicate entry: name \"handbook\"",
            "17: error: Agent/handbook: spec.knowledge[1]: set exactly one of",
            "18: error: Agent/handbook: spec.timeout: must be between 1s and 1h",
        ],
    );
}

#[test]
fn the_operators_checks_run_too() {
    let manifests = load(shop().replace("  primary", "  timeout: 5s\n  firstTokenTimeout: 6s\n  primary"));
    assert_problems(&manifests, &["19: error: ModelRoute/chat: spec.firstTokenTimeout: must not be longer"]);
}

#[test]
fn a_near_miss_of_a_known_kind_is_not_passed_over() {
    for (from, to, problem) in [
        (
            "kind: Agent",
            "kind: Assistant",
            "10: error: Assistant/handbook: kind: this version of Bridle has no such kind",
        ),
        ("kind: Agent", "kind: agent", "10: error: agent/handbook: kind: must be written Agent"),
        ("kind: Agent", "kind: Agents", "10: error: Agents/handbook: kind: must be written Agent"),
        ("v1alpha1", "v1", "9: error: Agent/handbook: apiVersion: must be bridle.dev/v1alpha1"),
        ("bridle.dev", "bridle.io", "9: error: Agent/handbook: apiVersion: must be bridle.dev/v1alpha1"),
    ] {
        assert_problems(&load(HANDBOOK.replace(from, to)), &[problem]);
    }
}

#[test]
fn metadata_follows_the_api_servers_rules() {
    for (metadata, field) in [
        ("{}", "metadata.name: is required"),
        ("{name: a_b}", "metadata.name: must be"),
        ("{name: a, namespace: a.b}", "metadata.namespace: must be"),
        ("{name: a, lables: {}}", "metadata.lables: unknown field; did you mean \"labels\"?"),
        ("{name: a, labels: {bridle.dev/usable: true}}", "usable: must be a string, not a boolean; put it in quotes"),
        ("{name: a, labels: {team: two words}}", "metadata.labels.team: the value must be"),
        ("{name: a, annotations: {a/b/c: x}}", "metadata.annotations.a/b/c: after an optional"),
    ] {
        let found = problems(&load(format!("apiVersion: v1\nkind: Secret\nmetadata: {metadata}")));
        assert!(found.len() == 1 && found[0].starts_with("3: ") && found[0].contains(field), "{metadata}: {found:?}");
    }
}

#[test]
fn string_data_overrides_data() {
    let manifests = load_for(Target::Local, shop());
    assert_problems(&manifests, &[]);
    for inputs in [manifests.inputs(&manifests.agents[0]), manifests.route_inputs(&manifests.routes[0])] {
        assert_eq!(
            (&*inputs.secrets["keys"]["token"], &*inputs.secrets["keys"]["other"]),
            (&b"new"[..], &b"other"[..])
        );
    }
}

#[test]
fn faults_in_data_are_named_without_showing_values() {
    for (kind, body, problem) in [
        ("Secret", "data: {key: hunter2!}", "data.key: is not base64; plain text belongs under stringData"),
        ("Secret", "stringData: {key: [hunter2]}", "stringData.key: must be a string, not a list"),
        ("ConfigMap", "data: {my notes.md: x}", "data.my notes.md: a key must be"),
        ("ConfigMap", "data: {a: x}\nbinaryData: {a: eA==}", "data.a: the same key is also under binaryData"),
        ("ConfigMap", &format!("data: {{a: {}}}", "x".repeat((1 << 20) + 1)), "data: must be at most 1 MiB"),
    ] {
        let found = problems(&load(format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\n{body}")));
        assert!(found.len() == 1 && found[0].contains(problem) && !found[0].contains("hunter2"), "{found:?}");
    }
}

#[test]
fn an_agent_gets_only_secrets_labelled_usable() {
    let manifests = load(shop().replace("'true'", "'false'"));
    let field = "spec.tools[0].mcp.headersFrom[0].secretKeyRef";
    assert_problems(&manifests, &[&format!("11: error: Agent/shop: {field}: Secret keys needs the label")]);
    assert!(manifests.inputs(&manifests.agents[0]).secrets.is_empty());
    assert!(!manifests.route_inputs(&manifests.routes[0]).secrets.is_empty());
}

#[test]
fn a_missing_key_is_an_error() {
    let manifests = load([ROUTE.replace("token", "tokn"), SECRET.to_owned()].join("---\n"));
    let problem = "6: error: ModelRoute/chat: spec.primary.apiKeyRef.key: Secret keys has no key tokn; did you mean";
    assert_problems(&manifests, &[problem]);
}

#[test]
fn a_missing_reference_warns_unless_it_is_for_local_mode() {
    let typo = HANDBOOK.replace("{name: handbook}", "{name: handbok}");
    let missing = "Agent/handbook: spec.knowledge[0].configMap: ConfigMap handbok is not among the files";
    assert_problems(&load(&typo), &[&format!("16: warning: {missing}, so it must be in the cluster")]);
    assert_problems(&load_for(Target::Local, &typo), &[&format!("16: error: {missing}; did you mean \"handbook\"?")]);
}

#[test]
fn references_stay_within_a_namespace() {
    let manifests = load_for(Target::Local, HANDBOOK.replacen("metadata:", "metadata:\n  namespace: other", 1));
    assert!(problems(&manifests)[0].ends_with("is in another namespace"));
    assert!(manifests.inputs(&manifests.agents[0]).config_maps.is_empty());
}

#[test]
fn a_route_must_allow_the_agents_namespace() {
    let manifests = load(shop().replace("{name: shop}", "{name: shop, namespace: sales}"));
    assert_problems(&manifests, &["5: error: Agent/shop: spec.modelRef: ModelRoute chat does not have sales among"]);
}

#[test]
fn a_folder_of_knowledge_is_for_local_mode() {
    let agent = HANDBOOK.replace("configMap: {name: handbook}", "path: .");
    let problem = "Agent/handbook: spec.knowledge[0].path";
    assert_problems(&load_for(Target::Local, &agent), &[]);
    assert_problems(&load_for(Target::Either, &agent), &[&format!("16: warning: {problem}: works only in local")]);
    assert_problems(&load_for(Target::Cluster, &agent), &[&format!("16: error: {problem}: works only in local")]);
    let absent = agent.replace("path: .", "path: absent");
    assert_problems(&load_for(Target::Local, absent), &[&format!("16: error: {problem}: cannot read")]);
}

#[test]
fn a_namespace_that_no_cluster_could_have_is_refused() {
    let manifests = Manifests::load(&Options { namespace: Some("My Shop".into()), ..Options::default() });
    assert_problems(&manifests, &["error: must be at most 63 lower-case letters"]);
}
