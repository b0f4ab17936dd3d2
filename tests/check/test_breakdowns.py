"""A run that breaks down is a result. An outage is not, and neither halts another suite."""

import json
import re
import shutil
import socket
import threading
from contextlib import suppress
from itertools import count

import pytest

from tests.agents.test_agent_streams import Replay
from tests.doubles import wire
from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, STARTS, fixture

JUDGED = {"type": "judge", "criterion": "It says done"}
OVERFLOW = Raw(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
LOOP = Call("skill", {"name": "committer"})
# What the model does, and the words that must tell of it.
WAYS = {
    "turn limit": (LOOP, "max_turns"),
    "context overflow": (OVERFLOW, ""),
    "token cap": (Say("fe", truncated=True), "max_tokens"),
    "refusal": (Say("I will not.", refusal=True), ""),
    "content filter": (Raw(400, {"error": {"code": "content_filter", "message": "Blocked."}}), ""),
    "size limit": (Say("x" * 1_000_001), ""),
}
GATED = ["turn limit", "context overflow", "token cap", "refusal"]


def breaking(turn, when=lambda seen: True):
    """A model that does `turn` once it has loaded a skill that says BREAK."""
    return lambda seen: turn if "BREAK" in "".join(seen.results) and when(seen) else obedient(seen)


def alpha(seen):
    return "alpha" in seen.prompt


def first_trial(repo, mode="with", suite="committer"):
    return repo.report(mode, suite)["details"][0]["trials"][0]


def add_reviewer(repo, **settings):
    repo.skill("reviewer", word="review")
    repo.suite("reviewer", word="review", **settings)


@pytest.fixture
def small(repo):
    """Two fixtures, of which the scripted model breaks down on the first."""
    repo.config(max_turns=3)
    repo.skill(body=f"BREAK\nSAY {GOOD}")
    repo.suite(fixtures=[fixture("alpha", FIRES, {"type": "ends_with", "value": "done"}, JUDGED), fixture("bravo")])
    return repo


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("provider", ["openai", "anthropic", "openai-compatible"])
def test_a_breakdown_fails_what_it_left_undecided_and_is_reused(small, model, provider, way):
    turn, setting = WAYS[way]
    model.brain = breaking(turn, alpha)
    small.cli("run", "--mode", "with", "--provider", provider, "--model", "m1", expect=0)
    assert small.statuses() == {"alpha": "fail", "bravo": "pass"}
    reason = small.report()["details"][0]["reason"]
    assert reason.count(f"broke down ({way})") == 2 and setting in reason and "triggered" not in reason
    assert first_trial(small)["skills_loaded"] == ["committer"]
    assert not any(seen.is_judge for seen in model.take())
    shutil.rmtree(small.root / "evals/committer/results")
    small.cli("run", "--mode", "with", "--provider", provider, "--model", "m1", expect=0)
    assert model.take() == []


def test_an_overflow_after_a_routing_question_keeps_the_choice(small, model):
    small.config(routing="prompt")
    model.brain = lambda seen: OVERFLOW if "BREAK" in seen.system and alpha(seen) else obedient(seen)
    small.cli("run", "--mode", "with", expect=0)
    trial = first_trial(small)
    assert (trial["breakdown"], trial["skills_loaded"], trial["answer"]) == ("overflow", ["committer"], "")


def test_a_higher_turn_limit_runs_only_what_met_the_old_one(small, model):
    model.brain = breaking(LOOP, lambda seen: alpha(seen) and len(seen.results) < 4)
    small.cli("run", "--mode", "with", expect=0)
    model.take()
    small.cli("run", "--mode", "with", "--max-turns", 5, expect=0)
    assert small.statuses() == {"alpha": "pass", "bravo": "pass"}
    assert all(map(alpha, model.take()))
    small.cli("run", "--mode", "with", "--max-turns", 4, expect=0)
    assert small.statuses() == {"alpha": "fail", "bravo": "pass"}


def test_breakdowns_are_not_cached_when_nothing_finishes(repo, model):
    model.brain = lambda seen: OVERFLOW
    repo.cli("run")
    shutil.rmtree(repo.root / "evals/committer/results", ignore_errors=True)
    model.brain = obedient
    repo.cli("run", expect=0)
    assert set(repo.statuses().values()) == {"pass"}


def test_a_programs_time_limit_is_a_breakdown(repo):
    repo.config(provider="command", timeout=1)
    script = 'case "$(cat)" in *alpha*) sleep 30 ;; esac\necho \'{"answer": "feat", "skills_loaded": ["committer"]}\''
    repo.write("agent.sh", script)
    repo.suite(fixtures=[fixture("alpha"), fixture("bravo")])
    ran = repo.cli("run", "--mode", "with", "--command", "sh agent.sh", expect=0)
    assert repo.statuses() == {"alpha": "fail", "bravo": "pass"}
    assert first_trial(repo)["breakdown"] == "time_limit" and "`timeout`" in ran.out


def test_a_breakdown_without_the_skill_is_a_fail_there(repo, model):
    model.brain = lambda seen: (
        Say("No.", refusal=True) if "committer" not in seen.system and alpha(seen) else obedient(seen)
    )
    repo.cli("run", expect=0)
    assert (repo.statuses()["alpha"], repo.statuses("without")["alpha"]) == ("pass", "fail")
    assert first_trial(repo, "without")["breakdown"] == "refusal"


@pytest.mark.parametrize("turn", [OVERFLOW, Say("No.", refusal=True)], ids=["overflow", "refusal"])
def test_a_breakdown_of_the_judge_is_not_the_answers_failure(repo, model, turn):
    repo.suite(fixtures=[fixture("alpha", JUDGED)])
    model.brain = lambda seen: turn if seen.is_judge else obedient(seen)
    repo.cli("run", expect=3)
    assert list(repo.root.glob("evals/committer/results/*.json")) == []


@pytest.mark.parametrize("status", [404, 401, 500, 400])
def test_one_suites_trouble_does_not_halt_another(repo, model, status):
    add_reviewer(repo)
    # An error that is no outage counts for its suite alone, even on the same model.
    repo.suite(model="m1" if status == 400 else "gone")
    model.brain = lambda seen: Raw(status, {"error": "no"}) if "commit" in seen.prompt else obedient(seen)
    repo.cli("run", "--retries", 0, "--concurrency", 1, expect=3)
    assert set(repo.statuses(suite="reviewer").values()) == {"pass"}
    assert sum("commit" in seen.prompt for seen in model.requests) == (1 if status in (401, 404) else 8)


def test_an_unreadable_verdict_is_asked_for_again(repo, model):
    repo.suite(fixtures=[fixture("alpha", JUDGED)])
    replies = count()
    model.brain = lambda seen: Say("Hard to say.") if seen.is_judge and next(replies) < 2 else obedient(seen)
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"alpha": "pass"}


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_judge_without_a_key_stops_the_run_before_any_call(pr, model, command):
    pr.config(judge_provider="anthropic", judge_model="j")
    pr.suite(fixtures=[fixture("alpha", JUDGED)])
    flags = ("--judge-base-url", model.origin)
    assert "the judge's provider `anthropic` has no key" in pr.cli(command, *flags, expect=2).text
    pr.cli(command, "--dry-run", *flags, expect=0)
    pr.cli("lint", expect=0)
    assert model.requests == []


def test_text_beside_the_last_tool_call_is_kept(repo, model):
    def brain(seen):
        if seen.results:
            return Say("Done.")
        reply = wire.chat(LOOP, "m1")
        reply["choices"][0]["message"]["content"] = GOOD
        return Raw(200, reply)

    repo.suite(fixtures=[fixture("alpha")])
    repo.cli("run", "--mode", "with", expect=0)
    assert "said" not in first_trial(repo)
    shutil.rmtree(repo.root / "evals/committer/results")
    model.brain = brain
    repo.cli("run", "--mode", "with", "--provider", "openai-compatible", "--model", "m1", expect=0)
    assert (first_trial(repo)["said"], first_trial(repo)["answer"]) == ([GOOD], "Done.")


def test_a_key_that_is_a_plain_word_is_graded_and_not_kept(repo, model):
    repo.skill(body="SAY feat: anything goes")
    holds, lacks = {"type": "matches", "pattern": "any.hing"}, {"type": "not_matches", "pattern": "any.hing"}
    judged = {"type": "judge", "criterion": "It says anythin"}
    repo.suite(fixtures=[fixture("alpha", holds, judged), fixture("bravo", lacks)])
    for key in ("anything", "another-key-0123"):
        model.take()
        repo.cli("run", "--mode", "with", env={"SKILL_EVALS_API_KEY": key}, expect=0)
        assert repo.statuses() == {"alpha": "pass", "bravo": "fail"}
        kept = [repo.report_file(), *repo.root.glob(".skill-evals/**/*.jsonl")]
        assert len(kept) == 2 and not any("anything" in file.read_text() for file in kept)
    assert model.take() == []


def test_the_timeout_is_kept_when_headers_arrive_slowly(repo):
    done = threading.Event()

    def trickle(listener):
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not done.wait(0.1):
                connection.sendall(b"x")

    repo.suite(fixtures=[fixture("alpha")])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        try:
            ran = repo.cli("run", "--mode", "with", "--base-url", url, "--timeout", 1, "--retries", 0, timeout=30)
        finally:
            done.set()
    assert ran.code == 3
    assert "no answer within 1 s" in ran.text


@pytest.mark.parametrize("keyword", ["const", "enum"])
def test_data_in_a_schema_is_left_as_it_is(repo, keyword):
    data = {"$schema": "v1", "$ref": "elsewhere"}
    repo.skill(body=f"ON bravo SAY {json.dumps({'$ref': 'elsewhere'})}\nSAY {json.dumps(data)}")
    check = {"type": "json_schema", "schema": {keyword: data if keyword == "const" else [data]}}
    repo.suite(fixtures=[fixture("alpha", check), fixture("bravo", check)])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"alpha": "pass", "bravo": "fail"}


def test_copilots_stream_cut_after_a_tool_call_is_an_outage(tmp_path, model):
    program = Replay(tmp_path, model, "copilot", "skill-loaded")
    events = program.stdout.read_text()
    program.stdout.write_text(events[: events.index('{"type":"assistant.turn_end"')])
    assert "(attempts: 2)" in program.run("--retries", 1, expect=3).text


@pytest.mark.parametrize(
    ("provider", "ending"),
    [
        ("claude-code", {"type": "result", "is_error": True, "result": "Prompt is too long"}),
        ("codex", {"type": "turn.failed", "error": {"message": "No room is left in the context window."}}),
        ("copilot", {"type": "session.error", "data": {"statusCode": 400, "message": "context_length_exceeded"}}),
    ],
)
def test_a_programs_overflow_keeps_what_happened_so_far(tmp_path, model, provider, ending):
    program = Replay(tmp_path, model, provider, "skill-loaded")
    program.repo.suite(fixtures=[fixture("alpha")])
    lines = program.stdout.read_text().splitlines()
    answer = next(index for index, line in enumerate(lines) if re.search(f'"(text|content)":"{GOOD}"', line))
    program.stdout.write_text("\n".join([*lines[:answer], json.dumps(ending)]))
    ran = program.run("--retries", 1, expect=None)
    assert "context overflow" in ran.text and "not loaded" not in ran.text and program.starts == 1


@pytest.mark.parametrize("way", GATED)
@pytest.mark.parametrize("flags", [(), ("--on-unevaluated", "warn")], ids=["default", "warn"])
def test_gate_an_edit_that_breaks_the_agent_down_is_red(pr, model, way, flags):
    pr.skill(body=f"BREAK\nSAY {GOOD}")
    model.brain = breaking(WAYS[way][0], lambda seen: way != "turn limit" or alpha(seen))
    pr.cli("check", *flags, expect=1)
    assert way in pr.comment


def test_gate_breakdowns_in_half_the_trials_stay_red_with_the_cache(pr, model):
    pr.skill(body=f"BREAK\nSAY {GOOD}")
    trials = {}
    model.brain = breaking(OVERFLOW, lambda seen: next(trials.setdefault(seen.prompt, count())) % 2 == 0)
    assert [pr.cli("check").code for _ in range(4)] == [1, 1, 1, 1]


def test_gate_an_overflow_and_a_regression_are_both_red(repo, model):
    add_reviewer(repo)
    repo.record_baseline()
    repo.skill(body=f"BREAK\nSAY {GOOD}")
    repo.skill("reviewer", body=f"ON alpha SAY {BAD}\nSAY {GOOD}", word="review")
    model.brain = breaking(OVERFLOW)
    repo.cli("check", expect=1)
    assert [skill["verdict"] for skill in repo.summary["skills"]] == ["fail", "fail"]


@pytest.mark.parametrize("command", ["check", "run"])
def test_gate_nothing_finishing_on_either_version_names_the_setting(pr, model, command):
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    model.brain = lambda seen: Say("", truncated=True)
    assert "max_tokens" in pr.cli(command, "--fresh", expect=3).text


def test_gate_a_few_unreadable_verdicts_block_no_harmless_edit(repo, model):
    repo.suite(fixtures=[fixture(f"case{number}", STARTS, JUDGED) for number in range(34)])
    repo.record_baseline()
    replies = count(1)
    model.brain = lambda seen: Say("Hm.") if seen.is_judge and next(replies) % 100 == 1 else obedient(seen)
    repo.skill(body=f"SAY {GOOD} now")
    repo.cli("check", expect=0)
    assert next(replies) > 34
