"""The `init` command."""

import json

import pytest
import yaml

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, FIRES, SILENT, STARTS, fixture

FILE = "evals/committer/fixtures.yml"
PROVIDER = ("--provider", "openai", "--model", "m1")


def test_init_with_no_provider_writes_a_suite_that_runs_and_overwrites_nothing(empty, model):
    empty.skill()
    empty.cli("init", "committer", expect=0)
    assert model.requests == [] and "skill-evals@v1" in empty.read(".github/workflows/skill-evals.yml")
    empty.cli("run", *PROVIDER, expect=0)
    assert empty.statuses() == {"fires": "pass", "stays-silent": "pass"}
    mine = {path: empty.read(path) + "# mine\n" for path in (FILE, ".github/workflows/skill-evals.yml")}
    mine["evals/config.yml"] = "trials: 2\n"
    for path, text in mine.items():
        empty.write(path, text)
    empty.cli("init", "committer", *PROVIDER, expect=0)
    assert {path: empty.read(path) for path in mine} == mine and model.take()[-1].tools


def test_from_init_to_a_red_check(empty, model):
    junk = [{"type": "matches", "pattern": "("}, {"type": "nope"}, "text"]
    drafts = [{"name": "Same: name", "prompt": f"commit {n}: 'é'\nno", "assertions": [STARTS, *junk]} for n in range(5)]
    drafts.append({"name": "near", "prompt": "branch", "should_trigger": False})
    reply = f'Here:\n```json\n{json.dumps(drafts)[:-1]}, {{"name": "cut'
    model.brain = lambda seen: Say(reply) if seen.prompt.startswith("Draft") else obedient(seen)
    empty.skill()
    empty.cli("init", "committer", *PROVIDER, expect=0)
    written = yaml.safe_load(empty.read(FILE))["fixtures"]
    assert [each["assertions"] for each in written] == [[FIRES, STARTS]] * 5 + [[SILENT]]
    assert all(each["draft"] for each in written)
    empty.record_baseline()
    empty.skill(body=f"SAY {BAD}")
    empty.cli("check", expect=1)
    assert "still marked `draft`" in empty.comment


def drafted_from(repo, model, drafts):
    model.brain = lambda seen: Say("\n".join(map(json.dumps, drafts)))
    repo.skill()
    repo.cli("init", "committer", *PROVIDER, expect=0)
    return yaml.safe_load(repo.read(FILE))["fixtures"]


def test_a_renamed_draft_replaces_no_other(empty, model):
    drafts = [{"name": name, "prompt": f"commit {n}"} for n, name in enumerate(["plain-3", "plain", "plain"])]
    written = drafted_from(empty, model, drafts)
    assert [each["name"] for each in written] == ["plain-3", "plain", "plain-2", "stays-silent"]


def test_a_drafted_check_of_a_turn_that_never_comes_is_left_out(empty, model):
    late = {"type": "contains", "value": "done", "turn": 2}
    written = drafted_from(empty, model, [{"name": "plain", "prompt": "commit it", "assertions": [STARTS, late]}])
    empty.cli("lint", expect=0)
    assert written[0]["assertions"] == [FIRES, STARTS]


@pytest.mark.parametrize("trouble", ["nonsense", "no key"])
def test_init_falls_back_to_the_starter_and_says_why(empty, trouble):
    empty.skill()
    env = {"SKILL_EVALS_API_KEY": None} if trouble == "no key" else {}
    assert "no drafts" in empty.cli("init", "committer", *PROVIDER, env=env, expect=0).err
    empty.cli("run", expect=0)


@pytest.mark.parametrize(
    ("subject", "suite"),
    [(".github/agents/committer.agent.md", "committer-agent"), ("skills/committer", "skills-committer")],
)
def test_init_tells_subjects_of_one_name_apart_and_their_first_check_passes(repo, subject, suite):
    repo.write(".github/agents/committer.agent.md", "---\ndescription: Commits.\n---\nSAY hello")
    repo.skill(folder="skills", body="SAY another")
    repo.suite(skill=".agents/skills/committer")
    repo.cli("init", subject, "--no-draft", expect=0)
    repo.cli("run", suite, "--accept", expect=0)
    repo.cli("check", suite, expect=0)
    assert "is this skill's suite" in repo.cli("init", subject, expect=0).err


def test_init_says_to_replace_the_account_only_in_a_workflow_that_it_wrote(repo):
    assert "replace `org`" in repo.cli("init", "committer", expect=0).err
    assert "Replace `org`" in repo.read(".github/workflows/skill-evals.yml")
    assert "`org`" not in repo.cli("init", "committer", expect=0).err


def test_init_suggests_a_name(repo):
    assert "did you mean `committer`" in repo.cli("init", "comitter", expect=2).err


def gate_inputs(repo):
    steps = yaml.safe_load(repo.read(".github/workflows/skill-evals.yml"))["jobs"]["skill-evals"]["steps"]
    (gate,) = [step for step in steps if "/skill-evals@" in step["uses"]]
    return {name: value for name, value in gate["with"].items() if name != "api-key"}


PRICED = {"prices": {"m1": {"input": 1, "output": 2}}}


@pytest.mark.parametrize(
    ("config", "limits"),
    [
        ({}, {"max-calls": 2000}),
        (PRICED, {"max-cost": 5}),
        ({**PRICED, "judge_model": "unlisted"}, {"max-calls": 2000}),
        ({"max_calls": 50}, {}),
    ],
)
def test_the_workflow_has_limits_that_work_at_once_and_leave_the_configs_alone(repo, config, limits):
    repo.config(**config)
    repo.cli("init", "committer", expect=0)
    assert gate_inputs(repo) == {"provider": "openai", **limits}
    repo.cli("check", *(f"--{name}={value}" for name, value in limits.items()), expect=0)


def test_the_cap_has_room_for_a_fresh_run_of_a_large_repository(repo):
    repo.suite(fixtures=[fixture(f"case-{number}") for number in range(600)])
    repo.cli("init", "committer", expect=0)
    assert gate_inputs(repo)["max-calls"] == 6000


def test_the_workflow_does_not_overrule_a_suites_own_provider(repo):
    repo.suite(provider="anthropic", model="m2")
    repo.cli("init", "committer", expect=0)
    assert "provider" not in gate_inputs(repo)


def test_a_provider_that_is_not_the_configs_is_pinned_with_its_model(repo):
    repo.cli("init", "committer", "--provider", "anthropic", "--model", "m2", expect=0)
    assert gate_inputs(repo) == {"provider": "anthropic", "model": "m2", "max-calls": 2000}


def test_a_new_config_bounds_no_routing_and_its_first_pull_request_loosens_nothing(empty):
    empty.skill()
    empty.start_branch()
    empty.cli("init", "committer", "--no-draft", *PROVIDER, expect=0)
    assert yaml.safe_load(empty.read("evals/config.yml")) == {"provider": "openai", "model": "m1"}
    assert gate_inputs(empty) == {"provider": "openai", "max-calls": 2000}
    workflow = empty.read(".github/workflows/skill-evals.yml")
    assert all(part in workflow for part in ("schedule:", "cache/restore@", "cache/save@", "upload-artifact@"))
    empty.cli("check", expect=0)
    assert empty.summary["loosened"] == []
