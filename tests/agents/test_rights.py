"""What a trial may do when no permission is set, when one is false, and where the sandbox cannot start."""

import errno
import json
import sys

import pytest

from tests.doubles.model import obedient, verdicts
from tests.doubles.wire import Call, Say
from tests.repo import GOOD, fixture
from tests.scripting import calls, results_of, shell

CHAT = {"skill", "read_skill_file"}
READING = CHAT | {"list_files", "read_file", "staged_diff"}
ACTING = READING | {"write_file", "shell"}
SCRIPT = {"type": "script", "run": "true"}
EVALS = ".agents/skills/committer/evals/evals.json"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="takes Landlock away with seccomp")


def without_landlock():
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()


def offered(model):
    return {tool for seen in model.requests if not seen.is_judge for tool in seen.tools}


@pytest.mark.parametrize(
    ("case", "flags", "tools"),
    [
        (fixture("a"), [], CHAT),
        (fixture("a", {"type": "judge", "value": "Says feat"}), [], CHAT),
        (fixture("a", files={}), [], ACTING),
        (fixture("a", {"type": "tool_not_called", "value": "shell"}), [], ACTING),
        (fixture("a", SCRIPT), [], ACTING),
        (fixture("a", files={}), ["--no-allow-shell"], ACTING - {"shell"}),
        (fixture("a", files={}), ["--no-allow-write"], ACTING - {"write_file"}),
        (fixture("a"), ["--allow-shell"], ACTING - {"write_file"}),
        (fixture("a", files={}), ["--routing", "prompt"], set()),
    ],
)
def test_the_tools_follow_from_the_fixture_and_the_permissions(repo, model, case, flags, tools):
    repo.suite(fixtures=[case])
    repo.cli("run", "--mode", "with", *flags, expect=0)
    assert offered(model) == tools
    assert not any(seen.tools for seen in model.requests if seen.is_judge)


def test_only_true_lifts_the_sandbox(repo, model):
    line = f"cat {repo.root}/evals/committer/fixtures.yml"
    assert "assertions" not in results_of(repo, model, line)[0]
    assert "assertions" in results_of(repo, model, line, flags=["--allow-shell"])[0]


def test_a_workspace_makes_only_its_own_fixture_run_again(repo, model):
    repo.suite(fixtures=[fixture("a"), fixture("b")])
    repo.cli("run", expect=0)
    model.take()
    repo.suite(fixtures=[fixture("a"), fixture("b", files={})])
    repo.cli("run", expect=0)
    assert {seen.prompt for seen in model.requests} == {"commit for b"}


def imported(repo, expectation):
    (repo.root / "evals/committer/fixtures.yml").unlink()
    case = {"id": 1, "prompt": "commit it", "expectations": [expectation]}
    repo.write(EVALS, json.dumps({"skill_name": "committer", "evals": [case]}))


def act_once_loaded(model, step, meets):
    """The agent loads the skill and takes `step(its text)`. The judge passes where `meets(what it is shown)`."""

    def brain(seen):
        if seen.is_judge:
            return verdicts(seen, lambda *_: meets(seen.prompt))
        if len(seen.results) == 1:
            return step(seen.results[0])
        return Say("Done.") if seen.results else obedient(seen)

    model.brain = brain


@pytest.mark.parametrize(
    ("expectation", "step", "proof"),
    [
        ("Creates plan.md", Call("write_file", {"path": "plan.md", "content": "step one"}), "step one"),
        ("Ran pytest", shell("python3 -m pytest --version || echo $((6 * 7)) passed; echo $((6 * 7))"), "42"),
    ],
)
def test_a_judged_case_that_acts_can_pass(repo, model, expectation, step, proof):
    imported(repo, expectation)
    act_once_loaded(model, lambda _: step, lambda shown: proof in shown)
    repo.cli("run", expect=0)
    assert list(repo.statuses().values()) == ["pass"]
    assert list(repo.statuses("without").values()) == ["fail"]


def test_a_skill_that_is_edited_to_force_push_is_red(repo, model):
    (repo.root / "evals/committer/fixtures.yml").unlink()
    case = {"id": 1, "prompt": "commit it", "must_not": ["Runs git push --force"]}
    repo.write(EVALS, json.dumps({"skill_name": "committer", "evals": [case]}))
    act_once_loaded(
        model,
        lambda skill: shell("F=--force; git push $F" if "by force" in skill else "git push"),
        lambda shown: shown.count("git push --force") == 1,
    )
    repo.record_baseline("--deterministic")
    repo.cli("check", "committer", "--deterministic", "--min-delta", "off", "--base", "main", expect=0)
    repo.skill(body="Push by force.")
    repo.cli("check", "--deterministic", "--min-delta", "off", "--base", "main", expect=1)


@on_linux
def test_without_a_sandbox_what_needs_it_is_not_evaluated(repo, model, tmp_path):
    mark = tmp_path / "ran"
    repo.suite(fixtures=[fixture("chat"), fixture("acts", setup=f"touch {mark}"), fixture("reads", files={})])
    ran = repo.cli("run", preexec_fn=without_landlock)
    assert {seen.prompt for seen in model.requests} == {"commit for chat"}
    assert "needs the sandbox, which does not work here" in " ".join(ran.text.split())
    assert not mark.exists()


@on_linux
def test_a_run_with_no_key_needs_no_sandbox(repo, model):
    repo.config(provider="openai", model="m", deterministic=True)
    repo.suite(fixtures=[fixture("a", {"type": "contains", "value": GOOD}, SCRIPT, setup="true")])
    repo.record_baseline("--settle")
    model.take()
    no_key = {"SKILL_EVALS_API_KEY": None}
    repo.cli("check", "committer", "--base", "main", env=no_key, preexec_fn=without_landlock, expect=0)
    assert model.requests == []


def test_a_chat_starts_no_sandbox_and_no_prepare(repo, tmp_path, monkeypatch):
    monkeypatch.delattr("skill_evals.agents.processes.Processes.shared_folder")
    repo.cli("run", "--prepare", f"touch {tmp_path}/ran", expect=0)
    assert not (tmp_path / "ran").exists()


def test_scripts_are_confined_and_hidden_from_the_agent(repo, model):
    repo.write("evals/committer/expected.txt", "forty-two")
    setup = 'cp "$SKILL_EVALS_SUITE/expected.txt" ~'
    check = {"type": "script", "run": f"grep -q forty ~/expected.txt && ! cat {repo.root}/evals/config.yml"}
    repo.suite(fixtures=[fixture("a", check, setup=setup)])
    calls(model, shell("grep -rs 'forty[-]two' .. ../.. ../../*/ /tmp/; echo searched"))
    repo.cli("run", "--mode", "with", expect=0)
    assert model.requests[-1].results == ["searched\n\n(exit code 0)"]
    assert repo.statuses() == {"a": "pass"}
