"""Files as people type them, and mistakes with their cause."""

import json
import shutil
import unicodedata

import pytest

from tests.doubles.wire import Say
from tests.repo import GOOD

FILE = "evals/committer/fixtures.yml"
CLEAN = """\
fixtures:
  - name: été
    prompt: commit “d’été”
    assertions:
      - type: not_contains
        value: déjà
      - type: max_length
        value: 72
"""
SKILL = f"---\nname: committer\ndescription: Use for commit.\n---\nÉcris.\nSAY {GOOD}\n"


def one(assertion):
    return f"fixtures:\n  - name: a\n    prompt: commit\n    assertions:\n      - {assertion}\n"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: text.replace("not_contains", "Not-Contains").replace("72", '"72"').encode(),
        lambda text: text.removeprefix("fixtures:\n").encode(),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-no-mark", "windows-1252", "decomposed", "spellings", "bare list"],
)
def test_a_file_as_people_save_it_changes_nothing(repo, model, save):
    files = {
        FILE: CLEAN,
        ".agents/skills/committer/SKILL.md": SKILL,
        "evals/config.yml": "provider: openai\nmodel: m1\n",
    }
    for path, text in files.items():
        repo.write(path, text)
    repo.cli("run", expect=0)
    clean = repo.report()
    for path, text in files.items():
        repo.write(path, save(text))
    shutil.rmtree(repo.root / "evals/committer/results")
    repo.cli("run", "--fresh", expect=0)
    assert repo.report() == clean and clean["passed"] == 1


@pytest.mark.parametrize("typed", ["no", "1.10", "007", "2026-01-01", "null", "0x1F", "1e3", "12:30"])
def test_a_value_stays_the_text_that_was_typed(repo, model, typed):
    repo.write(FILE, one(f"type: equals\n        value: {typed}").replace("name: a", f"name: {typed}"))
    model.brain = lambda seen: Say(typed)
    repo.cli("run", expect=0)
    assert repo.statuses() == {typed: "pass"}


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (CLEAN + "        value: 80\n", 9, 'duplicate key "value", first used on line 8'),
        (CLEAN + CLEAN.removeprefix("fixtures:\n"), 9, "duplicate fixture name"),
        (CLEAN.replace("prompt", "promt"), 3, "did you mean `prompt`?"),
        (CLEAN.replace("max_length", "max_lenght"), 7, "did you mean `max_length`?"),
        (CLEAN.replace("    prompt", "\tprompt"), 3, "tab"),
        (CLEAN.replace("    prompt", "\xa0\xa0\xa0\xa0prompt"), 3, "non-breaking"),
        (one('{type: matches, pattern: "^feat\\("}'), 5, '"\\(" is not a valid escape'),
        (one('{type: matches, pattern: "\\bfeat"}'), 5, '"\\b" inside double quotes'),
        (one("{type: matches, pattern: 'feat('}"), 5, "not a valid regular expression"),
        (one("type: contains\n        value: #12"), 6, "quote it if it begins with `#`"),
        (one("type: contains\n        value: [x]"), 6, "single quotes"),
        (one("type: starts_with\n        value: feat: x"), 6, "quote text that holds `: `"),
        (one("{type: max_length, value: many}"), 5, "whole number"),
        (one("{type: triggered, value: maybe}"), 5, "`true` or `false`"),
        (one("{type: contains}"), 5, "has no `value`"),
        (one("contains: x"), 5, "write `type: contains`"),
        (one("{type: json_schema, schema: {type: objet}}"), 5, "invalid JSON Schema"),
        (one("{type: json_schema, schema: {$ref: 'other.json'}}"), 5, "outside the schema"),
        ("".join(f"+{line}\n" for line in CLEAN.splitlines()), 1, "pasted from a diff"),
        (CLEAN + "+      - type: contains\n+        value: x\n", 9, "pasted from a diff"),
        (CLEAN + "<<<<<<< HEAD\n", 9, "merge-conflict markers"),
        (CLEAN + "---\n" + CLEAN, 10, "second YAML document"),
        ("min_delta: 30\n" + CLEAN, 1, "write `0.3`, `30%` or `off`"),
        ("base_url: http://127.0.0.1:1\n" + CLEAN, 1, "never read from the repository"),
        (f"```yaml\n{CLEAN}```\n", 1, "Markdown fence"),
        (CLEAN.replace("name: ", "name:\xa0"), 2, "non-breaking"),
        (CLEAN.replace("déjà", "closes #12"), 6, "as a comment"),
        ("fixtures: []\n", 1, "no fixture"),
        ("", 1, "no fixture"),
        ("fixtures:\n  - name: a\n    prompt: b\n", 2, "no assertions"),
        (CLEAN.encode("utf-16") + b"#", 9, "save it as UTF-8"),
        (CLEAN.replace("commit “d’été”", "commit to #main"), 3, "as a comment"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_mistake_is_named_with_its_line_before_any_call(repo, model, text, line, said):
    repo.write(FILE, text)
    err = repo.cli("check", expect=2).err
    assert said in err and f"{FILE}:{line}: error" in err and "fix: " in err and model.requests == []


def test_every_problem_is_listed_at_once(repo):
    repo.write(FILE, one("{type: nope}") + "  - name: b\n    promt: x\n")
    repo.config(trials="many")
    err = repo.cli("run", "--concurrency", 0, expect=2).err
    assert all(place in err for place in (f"{FILE}:5:", f"{FILE}:7:", "config.yml:3:", "--concurrency:"))


@pytest.mark.parametrize(
    "setting",
    [
        {"base_url": "x"},
        {"command": "x"},
        {"trust_recorded": True},
        {"allow_shell": True},
        {"allow-write": True},
        {"api_key": "x"},
        {"judge_base_url": "x"},
        {"pass_env": "X"},
        {"profiles": {"a": {"base_url": "x"}}},
        {"output_dir": "../x"},
        {"cache_dir": "/x"},
        {"skills_dirs": ["../x"]},
    ],
    ids=str,
)
def test_the_repository_cannot_redirect_a_key_choose_a_program_or_vouch_for_itself(repo, model, setting):
    repo.config(**setting)
    assert "evals/config.yml:" in repo.cli("check", expect=2).err and model.requests == []


def test_nothing_evaluated_is_never_a_pass(repo):
    skills = repo.root / ".agents/skills"
    (skills / "committer").rename(skills / "_disabled-committer")
    assert "No renaming is needed" in repo.cli("check", expect=2).err
    shutil.rmtree(skills)
    assert "is missing" in repo.cli("check", expect=2).err
    repo.skill()
    assert "did you mean `committer`" in repo.cli("check", "comitter", expect=2).err
    (repo.root / FILE).rename(repo.root / "evals/committer/fixture.yml")
    assert "name it fixtures.yml" in repo.cli("check", expect=2).err
    shutil.rmtree(repo.root / "evals/committer")
    assert "skill-evals init committer" in repo.cli("check", expect=2).err


def test_with_no_provider_the_error_lists_them_and_the_line_to_add(repo):
    (repo.root / "evals/config.yml").unlink()
    err = repo.cli("run", expect=2).err
    assert "`provider: anthropic`" in err and "openai-compatible, local, copilot" in err


def test_an_unknown_base_is_refused(pr):
    assert "no commit" in pr.cli("check", "--base", "nowhere", expect=2).err


@pytest.mark.parametrize(("keys", "said"), [({"format": 2}, "upgrade"), ({"date": "01/02/2026"}, "YYYY-MM-DD")])
def test_a_report_that_could_be_misread_is_refused(repo, keys, said):
    repo.write("evals/committer/results/with-skill.json", json.dumps({"total": 6, "passed": 6, **keys}))
    assert said in repo.cli("check", expect=2).err


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("{type: not_contains, value: “sorry”}", "write `'sorry'`"),
        ("{type: not_contains, value: „sorry“}", "write `'sorry'`"),
        ("{type: not_matches, pattern: ‘sorry’}", "write `'sorry'`"),
        ("{type: not_matches, pattern: /sorry/i}", "write `'(?i)sorry'`"),
        ("{type: not_matches, pattern: '/sorry|regret/'}", "write `'sorry|regret'`"),
        ("{type: matches, pattern: '/^feat/gm'}", "write `'(?m)^feat'`"),
        ("{type: not_contains, value: /sorry/i}", "looks like a pattern"),
        ("type: contains\n        value: post it to #general", 'as a comment: "#general"'),
        ("{type: json_schema, schema: {items: {requried: [a]}}}", "did you mean `required`"),
        ("{type: json_schema, schema: {properties: {a: {format: email}}}}", 'keyword "format" checks nothing'),
        ("{type: script, run: 'python $SKILL_EVALS_SUITE/gone.py'}", 'the script names "gone.py"'),
    ],
)
def test_a_check_that_would_look_for_something_else_is_refused_with_its_spelling(repo, typed, said):
    repo.write(FILE, one(typed))
    assert said in repo.cli("run", "--allow-scripts", expect=2).err


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        ("{type: not_matches, pattern: '(?i)sorry'}", "fail"),
        ("{type: contains, value: '“Sorry”'}", "pass"),
        ("{type: not_matches, pattern: '[/]tmp/'}", "fail"),
        ("{type: matches, pattern: /tmp/}", "pass"),
        ("{type: not_matches, pattern: /usr/bin/su}", "pass"),
    ],
)
def test_the_spellings_that_the_errors_show_mean_what_they_say(repo, typed, status):
    repo.skill(body="SAY “Sorry” in /tmp/a")
    repo.write(FILE, one(typed))
    repo.cli("run", "--mode", "with")
    assert repo.statuses() == {"a": status}
