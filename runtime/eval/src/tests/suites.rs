use super::*;

#[test]
fn a_suite_gathers_its_files_and_gives_each_case_what_all_share() {
    let files = [
        (
            "suite.yaml",
            "\u{feff}target: {agent: desk}\r\ncaseFiles: more.csv\r\ntoolResults: {pay: paid, find: found}\r\n\
             expect: {excludes: secret, rubric: tone.yaml}\r\n\
             cases: [{question: Who, excludes: Bob, toolResults: {pay: declined}}]\r\n",
        ),
        ("more.csv", "question;answers\nWhen;1066\n"),
        ("tone.yaml", "criteria: [{name: kind, definition: Kind, scale: {1: Rude, 5: Warm}}]"),
    ];
    let suite = Suite::of_files(&files.map(|(name, text)| (name.to_owned(), text.into())).into(), None).unwrap();
    assert_eq!((suite.cases.len(), suite.needs_judge()), (2, true));
    assert_eq!(suite.cases[0].expect.excludes, ["Bob", "secret"]);
    assert_eq!(serde_json::json!(suite.cases[0].tool_results), serde_json::json!({"pay": "declined", "find": "found"}));
}

#[test]
fn the_fingerprint_of_the_data_follows_what_is_asked_and_expected_but_not_the_order() {
    let digest = |cases: &str| parse(&format!("cases: [{cases}]")).unwrap().data_digest();
    let (who, when) = ("{question: Who, answers: Ada}", "{question: When, answers: 1066}");
    assert_eq!(digest(&format!("{who}, {when}")), digest(&format!("{when}, {who}")));
    assert_ne!(digest(who), digest(&who.replace("Ada", "Bob")));
}

#[test]
fn a_fault_is_named_before_anything_runs() {
    let case = |fields: &str| format!("cases: [{{question: Who, {fields}}}]");
    for (yaml, words) in [
        (String::new(), "it is empty"),
        ("cases: []".into(), "no cases"),
        ("version: 2".into(), "reads version 1"),
        ("minScor: 1".into(), "unknown field `minScor`"),
        ("cases:\n  - a: [".into(), "line 2"),
        ("[".repeat(200) + &"]".repeat(200), "too complex"),
        (format!("trials: 0\n{}", case("answers: a")), "trials: must be"),
        (format!("minScore: 90\n{}", case("answers: a")), "minScore: must be"),
        (case("source: a.md"), "it expects nothing"),
        (case("forbidenTools: a"), "cases[0]: a case has no field forbidenTools"),
        (case("checks: anser == 'a'"), "did you mean answer?"),
        (case("schema: {type: 7}"), "schema:"),
        (case("schema: {$ref: 'file:///schema.json'}"), "schema:"),
        (case("rubric: {criteria: [{name: a}]}"), "needs a check, or a definition"),
        (
            "cases: [{id: a, question: b, answers: c}, {id: a, question: d, answers: e}]".into(),
            "two cases have the id a",
        ),
    ] {
        let error = parse(&yaml).unwrap_err().to_string();
        assert!(error.starts_with("suite.yaml: ") && error.contains(words), "{error}");
    }
}

#[test]
fn small_files_cannot_make_a_huge_suite() {
    let (long, rows) = ("x".repeat(200_000), (0..400).map(|n| format!("{n},{n}\n")).collect::<String>());
    let rubric = format!("criteria: [{{name: kind, definition: {long}}}]");
    for (suite, words) in [
        (format!("caseFiles: a.csv\ntoolResults: {{find: {long}}}"), "is over 64 MiB"),
        ("caseFiles: a.csv\nexpect: {rubric: tone.yaml}".into(), "is over 64 MiB"),
        ("caseFiles: [a.csv, a.csv]".into(), "a.csv is named twice"),
    ] {
        let files =
            [("suite.yaml", suite), ("a.csv", format!("question,answer\n{rows}")), ("tone.yaml", rubric.clone())];
        let read = Suite::of_files(&files.map(|(name, text)| (name.to_owned(), text.into())).into(), None);
        let error = read.map(drop).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_made_id_is_never_one_that_another_case_was_given() {
    let unnamed = crate::Case::asking("How long?", vec!["25 days".into()]);
    let named = crate::Suite::of_cases("first", vec![unnamed.clone()]).unwrap().cases.remove(0);
    let both = crate::Suite::of_cases("both", vec![unnamed, named.clone()]).unwrap();
    assert_eq!([&both.cases[0].id, &both.cases[1].id], [&format!("{}-2", named.id), &named.id]);
}
