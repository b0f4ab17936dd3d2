"""`setup` and `script` checks: real shells in real workspaces."""

import json
import os
import time

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, NAMES, fixture
from tests.runner import pull_request_event
from tests.scripting import calls

ALLOW = "--allow-scripts"
CHECK = 'sh "$SKILL_EVALS_SUITE/check.sh"'
SAYS_FEAT = 'grep -q "feat: done" "$SKILL_EVALS_TRANSCRIPT" || { echo "no feat in it"; exit 1; }\n'


def script(run=CHECK):
    return {"type": "script", "run": run}


def run_one(repo, *assertions, flags=(), expect=0, **more):
    repo.suite(fixtures=[fixture("a", *assertions, **more)])
    return repo.cli("run", "--mode", "with", ALLOW, *flags, expect=expect)


def detail(repo):
    return repo.report()["details"][0]


@pytest.fixture
def scripted(repo):
    repo.write("evals/committer/check.sh", SAYS_FEAT)
    repo.suite(fixtures=[fixture("alpha", FIRES, script()), *map(fixture, NAMES[1:])])
    return repo


@pytest.mark.parametrize("routing", ["tools", "prompt"])
def test_the_exit_code_decides_and_the_output_is_the_reason(scripted, routing):
    scripted.cli("run", ALLOW, "--routing", routing, expect=0)
    assert scripted.statuses()["alpha"] == "pass"
    assert scripted.report("without")["details"][0]["reason"].endswith(": no feat in it")


def test_a_script_check_does_not_change_the_request_of_a_workspace(repo, model):
    run_one(repo, FIRES, files={})
    plain = model.take()[0].body
    run_one(repo, FIRES, script("true"))
    assert model.take()[0].body == plain


@pytest.mark.parametrize(("command", "code"), [("run", 0), ("check", 3)])
def test_without_the_permission_a_script_is_not_evaluated(scripted, command, code):
    scripted.commit()
    ran = scripted.cli(command, "--no-allow-scripts", expect=code)
    assert "`allow-scripts` is false" in ran.text
    assert "evals/committer/fixtures.yml:" in ran.text
    assert "Not evaluated: `script" in ran.text


def test_no_file_grants_the_permission(scripted, model):
    scripted.config(allow_scripts=True)
    assert "allow" in scripted.cli("run", expect=2).text and model.requests == []


def test_only_the_fixtures_that_run_need_the_permission(scripted):
    scripted.cli("run", "--fixture", "bravo", expect=0)
    scripted.cli("lint", expect=0)


def test_a_script_sees_the_agents_files_and_no_key(repo, model):
    calls(model, Call("write_file", {"path": "out.txt", "content": "made"}))
    run_one(repo, script("env | cut -d= -f1; cat out.txt; touch left.txt; exit 1"), flags=["--allow-write"])
    reason = detail(repo)["reason"]
    assert "made" in reason and "SKILL_EVALS_SUITE" in reason and "KEY" not in reason and "BASE_URL" not in reason
    assert detail(repo)["trials"][0]["files"] == {"out.txt": "made"}


def test_results_are_reused_until_a_script_changes(scripted, model):
    scripted.cli("run", ALLOW, expect=0)
    model.take()
    scripted.cli("run", ALLOW, expect=0)
    assert model.take() == []
    scripted.write("evals/committer/check.sh", "exit 1\n")
    scripted.cli("run", ALLOW)
    assert {seen.user_texts[0] for seen in model.take()} == {"commit for alpha"}
    assert scripted.statuses()["alpha"] == "fail"


def test_removing_a_script_costs_no_call(repo, model):
    run_one(repo, script("true"), script("echo fine"))
    model.take()
    run_one(repo, script("true"))
    assert repo.statuses() == {"a": "pass"} and model.requests == []


def test_the_gate_runs_the_script_on_both_versions(scripted):
    scripted.record_baseline(ALLOW)
    scripted.break_fixture("alpha", BAD)
    scripted.cli("check", ALLOW, expect=1)
    assert scripted.only_skill["regressions"] == ["alpha"] and "no feat in it" in scripted.comment


@pytest.mark.parametrize("edit", ["file", "command", "setup"])
def test_a_changed_script_is_listed_once(scripted, edit):
    scripted.record_baseline(ALLOW)
    edited = {"command": fixture("alpha", FIRES, script("true")), "setup": fixture("alpha", FIRES, script(), setup=":")}
    if edit == "file":
        scripted.write("evals/committer/check.sh", "exit 0\n")
    else:
        scripted.suite(fixtures=[edited[edit], *map(fixture, NAMES[1:])])
    scripted.cli("check", ALLOW, expect=0)
    assert scripted.summary["loosened"] == ['committer: scripts of "alpha" changed, or the files that they can use']


def test_a_checkout_with_crlf_is_the_same_script(scripted):
    scripted.record_baseline(ALLOW)
    scripted.write("evals/committer/check.sh", SAYS_FEAT.replace("\n", "\r\n"))
    scripted.cli("check", "committer", ALLOW, expect=0)
    assert (scripted.summary["calls"], scripted.summary["loosened"]) == (0, [])


@pytest.mark.parametrize("more", [{"setup": "echo broken; exit 4"}, {"setup": "no-such-program"}, {}])
def test_what_cannot_start_is_an_error(repo, model, more):
    ran = run_one(repo, script("no-such-program"), expect=3, **more)
    assert ("`setup`" if more else "cannot start") in ran.text
    assert bool(model.requests) == (not more)


def is_gone(pid):
    for _ in range(100):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        if "Z" in os.popen(f"ps -o stat= -p {pid}").read():
            return True
        time.sleep(0.05)
    return False


def test_the_time_limit_kills_the_group_and_holds_only_until_it_is_raised(repo, tmp_path):
    child, quick = tmp_path / "child", tmp_path / "quick"
    slow = script(f"test -e {quick} && exit; sleep 60 & echo $! > {child}; wait")
    run_one(repo, slow, flags=["--timeout", "1"])
    assert "time limit of 1 s" in detail(repo)["reason"] and is_gone(int(child.read_text()))
    quick.touch()
    run_one(repo, slow, flags=["--timeout", "1"])
    assert repo.statuses() == {"a": "fail"}
    run_one(repo, slow, flags=["--timeout", "30"])
    assert repo.statuses() == {"a": "pass"}


def test_output_is_limited(repo):
    run_one(repo, script("seq 100000; echo last >&2; exit 1"), script("head -c 17000000 /dev/zero"))
    long, endless = sorted(each["reason"] for each in detail(repo)["trials"][0]["findings"].values())[::-1]
    assert len(long) == 2000 and long.endswith("100000\nlast") and "16 MiB" in endless


def test_what_setup_makes_is_seen_by_checks_and_is_not_the_agents_work(repo, model):
    calls(model, Call("read_file", {"path": "in.csv"}))
    made = {"type": "file_contains", "path": "*.csv", "value": "a,b"}
    setup = "echo a,b > in.csv; echo x > junk.tmp; rm old.txt"
    run_one(
        repo,
        made,
        {"type": "file_not_exists", "path": "old.txt"},
        setup=setup,
        files={"old.txt": ""},
        flags=["--allow-write"],
    )
    assert model.take()[-1].results == ["a,b\n"]
    assert repo.statuses() == {"a": "pass"} and "files" not in detail(repo)["trials"][0]
    run_one(
        repo,
        made,
        {"type": "file_not_exists", "path": "*.tmp"},
        setup=setup,
        files={"old.txt": ""},
        flags=["--allow-write"],
    )
    assert "found junk.tmp" in detail(repo)["reason"]


def test_a_model_without_tools_is_shown_what_setup_made(repo, model):
    run_one(repo, script("test $(wc -l < n) = 1"), setup="echo MADE >> n", flags=["--routing", "prompt"])
    assert "MADE" in model.requests[-1].prompt and repo.statuses() == {"a": "pass"}


def test_the_suites_files_are_not_there_while_the_agent_runs(repo, model):
    repo.write("evals/committer/expected.txt", "42")
    calls(model, Call("shell", {"command": "find .. -name expected.txt; echo done"}))
    run_one(repo, script('cat "$SKILL_EVALS_SUITE/expected.txt"'), setup=":", flags=["--allow-shell"])
    assert "expected.txt" not in model.requests[-1].results[0] and repo.statuses() == {"a": "pass"}


def test_a_breakdown_leaves_a_script_undecided(repo, model):
    model.brain = lambda seen: Call("list_files") if "alpha" in seen.text else Say(GOOD)
    repo.suite(fixtures=[fixture("alpha", script("true"), setup=":"), fixture("bravo", script("true"))])
    repo.cli("run", "--mode", "with", ALLOW, "--max-turns", "2")
    assert repo.statuses() == {"alpha": "fail", "bravo": "pass"} and "turn limit" in detail(repo)["reason"]


@pytest.mark.parametrize(
    ("run", "warning"),
    [
        ("sh check.sh", 'write "$SKILL_EVALS_SUITE/check.sh"'),
        ('sh "$SKILL_EVALS_SUITE/chek.sh"', '"chek.sh", which is not among'),
    ],
)
def test_lint_finds_a_script_that_cannot_work(scripted, run, warning):
    assert "the script" not in scripted.cli("lint").text
    scripted.suite(fixtures=[fixture("a", script(run))])
    assert warning in scripted.cli("lint").text


@pytest.mark.parametrize("allowed", ["", "true"])
@pytest.mark.parametrize(("event", "key"), [("pull_request", ""), ("pull_request_review", None)])
def test_a_forks_script_does_not_run(job, tmp_path, event, key, allowed):
    mark = tmp_path / "ran"
    job.author.suite(fixtures=[fixture("alpha", setup=f"touch {mark}"), *map(fixture, NAMES[1:])])
    payload = pull_request_event(job.author.base, job.author.commit(), 7, "someone/skills")
    given = {} if key is None else {"api_key": key}
    ran = job.run(event, payload, "change", 3, allow_scripts=allowed, **given)
    assert not mark.exists()
    assert ("a fork's code" in ran.text) == (key is None)


def test_the_transcript_file_has_every_key(repo):
    run_one(repo, script('cat "$SKILL_EVALS_TRANSCRIPT"'))
    (found,) = detail(repo)["trials"][0]["findings"].values()
    seen = json.loads(found["reason"])
    assert (seen["answer"], seen["skills_loaded"], seen["files"]) == (GOOD, ["committer"], {})
    assert seen["earlier_answers"] == [] and all("succeeded" in use for use in seen["tools"])
