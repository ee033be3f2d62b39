"""The docs' examples work: their YAML, commands, paths and links. CONTRIBUTING.md says how to label a YAML block."""

import json
import re
import shlex
from itertools import pairwise

import jsonschema
import pytest
import yaml

from harness import REPOSITORY, manifests, manual
from harness.commands import bridle_binary, run

PAGES = manual.pages()
YAML = [block for page in PAGES for block in page.blocks if block.language in ("yaml", "yml")]
COMMANDS = [(page.name, words) for page in PAGES for words in page.commands()]
SPANS = [(page.name, span) for page in PAGES for span in page.spans()]

CHARTS = {"values": "bridle", "client-values": "bridle-client"}
# What a fragment is laid over: the least that each kind needs.
SPECS = {
    "Agent": {"modelRef": {"name": "chat"}, "knowledge": manifests.knowledge("documents")},
    "ModelRoute": {"allowedNamespaces": ["*"], "primary": {"provider": "OpenAI", "model": "any"}},
    "Workflow": {"steps": [{"name": "any", "compute": {"value": 1}}]},
    "CodingTask": {
        "repository": {"url": "https://git.example.com/any.git"},
        "issue": "Any.",
        "modelRef": {"name": "chat"},
        "sandbox": {"image": "any", "test": ["true"]},
    },
}
SUITE = {"judge": "chat", "cases": [{"question": "Why?", "answers": []}]}


def merged(base, fragment):
    if isinstance(base, dict) and isinstance(fragment, dict):
        return base | {key: merged(base.get(key), value) for key, value in fragment.items()}
    return fragment


def objects_of(block):
    """A block's objects. A fragment is put where its label says."""
    if not block.label:
        items = list(yaml.safe_load_all(block.text))
        assert all("apiVersion" in item for item in items), f"{block.where} is no whole object, so it needs a label"
        return items
    kind, *path = block.label.split(".")
    fragment = yaml.safe_load(block.text)
    for key in reversed(path):
        fragment = {key: fragment}
    if kind == "suite":
        [table] = [it.text for it in manual.read(REPOSITORY / "docs" / "evaluations.md").blocks if it.language == "csv"]
        files = {"suite.yaml": json.dumps(merged(SUITE, fragment)), "questions.csv": table}
        return [merged(manifests.config_map("any", files), {"metadata": {"labels": {"bridle.dev/suite": "true"}}})]
    assert kind in SPECS, f"{block.where} has the unknown label {block.label}"
    base = {"apiVersion": manifests.API_VERSION, "kind": kind, "metadata": {"name": "any"}, "spec": SPECS[kind]}
    if kind == "Workflow":
        inputs = {name: {"type": "any"} for name in re.findall(r"inputs\.(\w+)", block.text)}
        base = merged(base, {"spec": {"inputs": inputs}})
    return [merged(base, fragment)]


def closed(schema):
    """The schema, refusing the unknown fields that the API server would drop."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False, **inner} if "properties" in schema else inner


def render(chart, *options, values=""):
    helm = (REPOSITORY / "e2e" / "cluster", "tool", "helm", "template", "acme", REPOSITORY / "charts" / chart)
    return run(*helm, "--values", "-", *options, stdin=values).stdout


def test_every_manifest_and_every_fragment_of_one_validates(bridle, tmp_path):
    written, names = 0, set()
    for block in (block for block in YAML if block.label not in CHARTS):
        items = objects_of(block)
        for item in items:
            written += 1
            if (item["kind"], item["metadata"]["name"]) in names:
                item["metadata"] = item["metadata"] | {"name": f"example-{written}"}
            names.add((item["kind"], item["metadata"]["name"]))
            if "status" in item:
                [crd] = manifests.read(REPOSITORY / "manifests" / "crds" / f"{item['kind'].lower()}s.yaml")
                schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]
                jsonschema.validate(item.pop("status"), closed(schema))
        manifests.write(tmp_path / f"{block.where.replace('/', '-')}.yaml", *items)
    report = json.loads(bridle("validate", "-f", ".", "-o", "json", check=False).stdout)
    errors = [json.dumps(problem) for problem in report["problems"] if problem["severity"] == "Error"]
    assert report["valid"], "\n".join(errors)
    assert report["checked"] == written > 40


@pytest.mark.parametrize("block", [block for block in YAML if block.label in CHARTS], ids=lambda block: block.where)
def test_every_block_of_values_renders_its_chart(bridle, block):
    rendered = render(CHARTS[block.label], values=block.text)
    if block.label == "values":
        assert "name: bridle-operator" in rendered
    else:
        assert "0 errors" in bridle("validate", "-f", "-", stdin=rendered).stdout


def test_every_value_that_a_helm_command_sets_is_one_of_the_charts():
    settings = [
        value for _, words in COMMANDS for flag, value in pairwise(words) if (words[0], flag) == ("helm", "--set")
    ]
    assert len(settings) > 5
    assert "name: bridle-operator" in render("bridle", "--set", ",".join(settings))


def test_the_cli_takes_every_command_line(tmp_path):
    """Each runs with no files, cluster or hub, so it soon fails; but only wrong arguments exit with 2."""
    lines = {tuple(words): page for page, words in COMMANDS if words[0] == "bridle"}
    # Within a sentence a command may be incomplete, so `--help` ends the parsing after its last word.
    lines |= {(*shlex.split(span), "--help"): page for page, span in SPANS if span.startswith("bridle ")}
    nothing = {name: str(tmp_path / name) for name in ("KUBECONFIG", "XDG_DATA_HOME", "BRIDLE_MODELS_DIR")}
    refused = []
    for number, (words, page) in enumerate(lines.items()):
        folder = tmp_path / str(number)
        folder.mkdir()
        done = run(bridle_binary(), *words[1:], cwd=folder, env=nothing | {"HF_HUB_OFFLINE": "1"}, check=False)
        ends_with_an_option = words[-1] == "--help" and "a value is required" in done.stderr
        if done.returncode not in (0, 1) and not ends_with_an_option:
            refused.append(f"{page}: {shlex.join(words)}: {done.stderr.splitlines()[:2]}")
    assert not refused, "\n".join(refused)
    assert len(lines) > 100


def test_every_make_target_path_and_python_module_exists():
    targets = re.findall(r"^([a-z][\w-]*):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)
    in_repository = re.compile(r"(\.ci|charts|crds|docs|e2e|evals|manifests|operator|packaging|runtime)/[\w./-]*")
    mentions = COMMANDS + [(page, span.split()) for page, span in SPANS if not re.match("GET|POST|PUT|DELETE", span)]
    missing = []
    for page, words in mentions:
        paths = [word for word in words if in_repository.fullmatch(word)]
        paths += [word.replace(".", "/") + ".py" for word in words if re.fullmatch(r"evals(\.\w+)+", word)]
        missing += [(page, path) for path in paths if not exists(path)]
        if words[:1] == ["make"]:
            missing += [(page, f"make {word}") for word in words[1:] if "=" not in word and word not in targets]
    assert not missing, str(missing)
    assert len(mentions) > 1000


def exists(path):
    return (REPOSITORY / path).exists() or (REPOSITORY / path.replace(".py", "/__main__.py")).exists()


def test_every_relative_link_leads_to_a_file_and_a_heading():
    broken, reached = [], set()
    for page in PAGES:
        for link in (link for link in page.links() if "://" not in link):
            path, _, anchor = link.partition("#")
            target = (page.path.parent / path).resolve() if path else page.path
            reached.add(target)
            if not target.exists() or (anchor and anchor not in manual.read(target).anchors()):
                broken.append((page.name, link))
    assert not broken, str(broken)
    assert [page.name for page in PAGES if page.path.parent.name == "docs" and page.path not in reached] == []


def test_the_quick_starts_local_commands_print_what_it_says(tmp_path, monkeypatch):
    """In its console blocks, `…` stands for any text. Both streams count, as at a terminal."""
    blocks = [it for it in manual.read(REPOSITORY / "docs" / "quick-start.md").blocks if it.language == "console"]
    entries = [entry for block in blocks for entry in manual.transcript(block)]
    monkeypatch.setenv("PATH", str(bridle_binary().parent), prepend=":")
    isolated = {"KUBECONFIG": str(tmp_path / "no-kubeconfig"), "XDG_DATA_HOME": str(tmp_path / "data-home")}
    for command, shown in entries:
        printed = run("sh", "-c", f"{command} 2>&1", cwd=tmp_path, env=isolated).stdout
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
        assert re.search(pattern, " ".join(printed.split())), f"$ {command}\n{printed}"
    assert len(entries) > 3
