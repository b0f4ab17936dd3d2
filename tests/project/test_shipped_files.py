"""What we ship beside the code agrees with it."""

import dataclasses
import json
import re
import shutil
import tomllib
from functools import cache

import pytest
import yaml
from jsonschema import Draft202012Validator

from scripts.generate import generated_files
from skill_evals.domain import limits
from skill_evals.domain.errors import InputError
from skill_evals.files.trees import FolderTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.settings import table as settings
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.values import Settings
from skill_evals.store.report_reader import parse_report
from skill_evals.suites.loading import RepositoryLoader
from tests.repo import FIRES, ROOT, STARTS, fixture

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def first_column(page):
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    return {name for row in rows for name in re.findall("`(.*?)`", row)}


def anchors(page):
    """The names by which GitHub links to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@cache
def validator(name):
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def fits(name, data):
    return validator(name).is_valid(data)


def test_generated_files_are_up_to_date():
    assert [path for path, text in generated_files().items() if (ROOT / path).read_text() != text] == [], (
        "make generated"
    )


def test_the_action_the_settings_and_the_docs_agree():
    assert set(settings.SETTINGS) == {field.name for field in dataclasses.fields(Settings)}
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= first_column("reference.md")
    assert list(PROVIDERS) == settings.SETTINGS["provider"].type.schema["enum"]
    assert set(PROVIDERS) <= first_column("providers.md")
    assert set(ASSERTION_TYPES) <= first_column("fixtures.md")
    stated = (ROOT / "docs/reference.md").read_text()
    assert all(f"{limit:,}" in stated for limit in (limits.FIXTURES, limits.YAML_NODES, limits.ANSWER_CHARACTERS))


def test_links_between_the_docs_lead_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def test_the_examples_reports_still_describe_its_skills(empty):
    for part in (".agents", "evals"):
        shutil.copytree(ROOT / part, empty.root / part)
    empty.cli("check", "--max-calls", 0, expect=0)
    assert {skill["name"]: skill["delta"] for skill in empty.summary["skills"]}["writing-commit-message"] >= 0.7
    for suite in ROOT.glob("evals/*/fixtures.yml"):
        data = yaml.safe_load(suite.read_text())
        skill = (ROOT / f".agents/skills/{data.get('skill', suite.parent.name)}/SKILL.md").read_text()
        prompts = [prompt for each in data["fixtures"] for prompt in each.get("turns") or [each["prompt"]]]
        assert fits("fixtures", data) and not any(prompt in skill for prompt in prompts)
    assert all(fits("report", json.loads(file.read_text())) for file in ROOT.glob("evals/*/results/*.json"))


def assertions():
    """For each type: every spelling, every option whether it has it or not, and each key left out."""
    values = {"text": "x", "pattern": "x", "path": "x", "count": 1, "boolean": True, "schema": {"type": "object"}}
    values["steps"] = ["x", "y"]
    for name, kind in ASSERTION_TYPES.items():
        whole = {"type": name, **{key.spellings[0]: values[key.kind] for key in kind.keys}}
        for extra in (
            {},
            {"scope": "first_line"},
            {"scope": "x"},
            {"ignore_case": True},
            {"multiline": True},
            {"turn": 1},
            {"turn": 0},
            {"x": 1},
        ):
            yield whole | extra
        for key in kind.keys:
            rest = {other: value for other, value in whole.items() if other != key.spellings[0]}
            yield from (rest, rest | {key.spellings[0]: []})
            for spelling in key.spellings[1:]:
                yield from (rest | {spelling: values[key.kind]}, whole | {spelling: values[key.kind]})


def setting_samples():
    by_type = {"integer": [1, -1, "x"], "number": [1, -1, "x"], "boolean": [True, "x"], "string": ["x", {"a": "b"}]}
    for name, setting in settings.SETTINGS.items():
        schema = setting.type.schema
        values = by_type.get(str(schema.get("type"))) or [*schema.get("enum", ["30%"]), {"a": "b"}]
        yield from ({name: value} for value in values)
    yield from ({"min_delta": value} for value in (0.3, "off", 30, "130%", "much"))


def test_the_schemas_accept_exactly_what_the_loaders_do(repo):
    def loads(path, data):
        repo.write(path, json.loads(json.dumps(data)))
        problems = RepositoryLoader(ASSERTION_TYPES, {}).load(FolderTree(repo.root)).problems
        return not any(problem.file == path for problem in problems)

    plain = fixture("a", FIRES, STARTS)
    extras = [
        {"known_failure": "why"},
        {"known_failure": True},
        {"files": {"a": "b"}},
        {"staged": ["a"]},
        {"draft": True},
        {"x": 1},
    ]
    suites = [[fixture("a", assertion)] for assertion in assertions()] + [[plain | extra] for extra in extras]
    suites += [[{key: value for key, value in plain.items() if key != missing}] for missing in plain]
    unprompted = {key: value for key, value in plain.items() if key != "prompt"}
    suites += [[unprompted | {"turns": turns}] for turns in (["a", "b"], [], "a", [{"a": "b"}], ["a"] * 21)]
    suites += [[plain | {"turns": ["a"]}]]
    suites += [{"fixtures": [plain], **sample} for sample in setting_samples()]
    configs = [*setting_samples(), *({"profiles": {"a": sample}} for sample in setting_samples())]
    for name, path, samples in (
        ("fixtures", "evals/committer/fixtures.yml", suites),
        ("config", "evals/config.yml", configs),
    ):
        assert {fits(name, each) for each in samples} == {True, False}
        assert [each for each in samples if fits(name, each) != loads(path, each)] == []


@pytest.mark.parametrize(
    ("report", "valid"),
    [
        ({"total": 2, "passed": 1}, True),
        ({"details": [{"fixture": "a", "status": "pass", "trials": [{"status": "pass", "answer": "x"}]}]}, True),
        ({"total": 2}, False),
        ({"run": "both", "total": 2, "passed": 1}, False),
        ({"details": [{"fixture": "a"}]}, False),
        ({"details": [{"fixture": "a", "status": "pass", "trials": [{"status": "pass", "answer": []}]}]}, False),
    ],
)
def test_the_report_schema_agrees_with_the_reader(report, valid):
    assert fits("report", report) == valid
    if valid:
        assert parse_report(json.dumps(report).encode(), "with-skill.json").passed == 1
    else:
        with pytest.raises(InputError):
            parse_report(json.dumps(report).encode(), "with-skill.json")


def test_the_pre_commit_hook_lints(repo):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    repo.write("evals/committer/fixtures.yml", "fixtures: [")
    assert all(re.search(hook["files"], path) for path in ("evals/committer/fixtures.yml", "skills/a/SKILL.md"))
    repo.cli(*hook["entry"].split()[1:], expect=2)


def test_the_image_pins_every_dependency():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    assert {re.match(r"[\w-]+", requirement)[0] for requirement in wanted} <= set(pinned)
