"""Fixtures with `turns`, on the built-in loop and with a person."""

import json
import re

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import FIRES, GOOD, SILENT, STARTS

QUESTION = "Which branch?"
TURNS = ["commit this", "to main"]
ASKS = {"type": "ends_with", "value": "?", "turn": 1}
ROUTINGS = pytest.mark.parametrize("routing", ["tools", "prompt"])


def converse(repo, *assertions, turns=TURNS, **settings):
    repo.skill(body=f"ON this SAY {QUESTION}\nSAY {GOOD}")
    repo.suite(fixtures=[{"name": "ships", "turns": turns, "assertions": list(assertions)}], **settings)


def run(repo, *flags, expect=0, **more):
    return repo.cli("run", "--mode", "with", *flags, expect=expect, **more)


def failed(repo, expect=0):
    """The failed checks that `run` shows, each without its reason."""
    return re.findall(r"(?m)^    ((?:\w+_\w+|triggered|contains|judge) .*?): ", run(repo, expect=expect).out)


@ROUTINGS
@pytest.mark.parametrize("provider", ["openai", "anthropic", "openai-compatible"])
def test_each_turn_is_sent_with_all_that_came_before(repo, model, routing, provider):
    converse(repo, FIRES, ASKS, STARTS, routing=routing)
    run(repo, "--provider", provider, "--model", "m1")
    assert repo.statuses() == {"ships": "pass"}
    assert (repo.first_trial()["earlier_answers"], repo.first_trial()["answer"]) == ([QUESTION], GOOD)
    last = model.take()[-1]
    assert last.user_texts == TURNS
    assert QUESTION in json.dumps([turn for turn in last.turns if turn.get("role") == "assistant"])
    run(repo, "--provider", provider, "--model", "m1")
    assert model.requests == []


@ROUTINGS
def test_a_later_turn_can_load_the_skill(repo, routing):
    checks = [{**SILENT, "turn": 1}, FIRES, STARTS]
    converse(repo, *checks, turns=["hello", "commit it"], routing=routing)
    shown = repo.cli("run", "committer", "--fixture", "ships", expect=0).out
    assert "With the skill: pass" in shown and "committer (at turn 2)" in shown
    assert "Without the skill: fail" in shown
    assert "contradicts" not in repo.cli("lint").text


def test_a_fixture_that_only_demands_silence_at_an_early_turn_is_a_near_miss(repo):
    converse(repo, {**SILENT, "turn": 1}, turns=["hello", "goodbye"])
    assert "The skill loaded in" not in run(repo).out
    assert "stays silent" not in repo.cli("lint").text


def test_lint_warns_of_a_call_by_name_in_a_later_turn(repo):
    converse(repo, STARTS, turns=["hello", "/committer now"])
    assert "only the first turn can invoke it" in repo.cli("lint").text


def test_checks_on_tools_see_the_calls_of_their_turn(repo):
    loads = {"type": "tool_called", "value": "skill"}
    converse(repo, loads, {**loads, "turn": 1}, {**loads, "turn": 2}, {**SILENT, "turn": 2})
    assert failed(repo) == ['tool_called "skill" at turn 2', "triggered false at turn 2"]


def test_the_judge_of_an_early_turn_sees_nothing_later(repo, model):
    converse(repo, {"type": "judge", "value": "It names a branch", "turn": 1}, {"type": "judge", "value": "It is done"})
    assert failed(repo) == []
    early, late = [seen for seen in model.requests if seen.is_judge]
    assert (early.criteria, late.criteria) == (["It names a branch"], ["It is done"])
    assert "to main" not in early.prompt and GOOD not in early.prompt and "to main" in late.prompt


@ROUTINGS
@pytest.mark.parametrize("ending", [Say("feat: cut", truncated=True), Say("No.", refusal=True)])
def test_a_breakdown_ends_the_conversation_and_spares_earlier_turns(repo, model, routing, ending):
    converse(repo, ASKS, STARTS, turns=[*TURNS, "thanks"], routing=routing)
    model.brain = lambda seen: ending if seen.prompt == "to main" else obedient(seen)
    assert failed(repo, expect=3) == ['starts_with "feat"']
    assert not any("thanks" in seen.text for seen in model.requests)


def test_max_turns_counts_for_each_message(repo, model):
    converse(repo, STARTS, turns=[*TURNS, "thanks"], max_turns=2)
    run(repo)
    assert repo.statuses() == {"ships": "pass"} and len(model.take()) == 4
    run(repo)
    assert model.requests == []
    model.brain = lambda seen: Call("skill", {"name": "committer"}) if seen.prompt == "to main" else obedient(seen)
    assert "max_turns" in run(repo, "--fresh", expect=3).text


@ROUTINGS
def test_a_routing_check_sees_a_skill_that_takes_a_later_turn(repo, model, routing):
    converse(repo, FIRES, STARTS, routing=routing, min_delta="off")
    repo.record_baseline()
    repo.skill("brancher", body="ON main SAY stolen", word="main")

    def loads_at_any_turn(seen):
        if seen.prompt == "to main" and "brancher" in seen.system and len(seen.results) == 1:
            return Call("skill", {"name": "brancher"})
        return obedient(seen)

    model.brain = loads_at_any_turn
    repo.cli("check", expect=1)


@pytest.mark.parametrize("edited", ["committer", "bystander"])
def test_a_stored_answer_does_not_stand_once_its_skill_loads_at_another_turn(repo, model, edited):
    converse(repo, {**FIRES, "turn": 1}, turns=["commit this", "commit now"], min_delta="off")
    repo.record_baseline()
    repo.skill(edited, body=f"ON this SAY {QUESTION}\nSAY {GOOD}", word="now")
    model.brain = lambda seen: Say("Hm.") if "for now" in seen.system and "this" in seen.prompt else late(seen)

    def late(seen):
        return Say(GOOD) if seen.results else Call("skill", {"name": "committer"})

    assert "triggered true at turn 1" in repo.cli("check", expect=1).text


def test_a_regression_is_shown_at_the_turn_that_went_wrong(repo):
    converse(repo, ASKS, STARTS, turns=["commit this", "to <b>main</b>"], min_delta="off")
    repo.record_baseline()
    repo.skill(body=f"ON this SAY Pushed.\nSAY {GOOD}")
    shown = repo.cli("check", expect=1).out
    assert f"before at turn 1: {QUESTION}" in shown and "answer at turn 1: Pushed." in shown
    comment, page = repo.read(".skill-evals/out/comment.md"), repo.read(".skill-evals/out/report.html")
    assert "Turns: `commit this`, then `to <b>main</b>`" in comment
    assert f"Before at turn 1: `{QUESTION}`\n- After at turn 1: `Pushed.`" in comment
    assert "Turn 2: to &lt;b&gt;main" in page and "Pushed." in page and GOOD in page


def test_an_edited_later_turn_is_listed_and_runs_again(repo, model):
    converse(repo, STARTS, min_delta="off")
    repo.record_baseline()
    converse(repo, STARTS, turns=["commit this", "to next"], min_delta="off")
    assert "prompt" in repo.cli("check", expect=0).out
    assert model.requests[-1].prompt == "to next"


@pytest.mark.parametrize(
    ("routing", "expected"), [("tools", [[0], [0, 2], [0, 2, 4], [0, 4, 6]]), ("prompt", [[0], [0, 2], [2]])]
)
def test_each_request_reads_the_one_before_from_the_cache(repo, model, routing, expected):
    converse(repo, STARTS, turns=[*TURNS, "thanks"], routing=routing)
    run(repo, "--provider", "anthropic", "--model", "m1")
    answers = [seen for seen in model.requests if not seen.prompt.endswith("fits?")]
    marks = [[at for at, turn in enumerate(seen.turns) if "cache_control" in json.dumps(turn)] for seen in answers]
    assert marks == expected


@ROUTINGS
def test_the_estimate_counts_every_turn(repo, model, routing):
    def expected_calls(*flags):
        return json.loads(run(repo, "--dry-run", "--format", "json", *flags).out)["calls"]["expected"]

    converse(repo, STARTS, turns=[*TURNS, "thanks"], routing=routing)
    assumed = expected_calls()
    run(repo)
    assert assumed == len(model.requests)
    # With a pass on record, the estimate adds the chance of repeats.
    assert assumed <= expected_calls("--fresh") <= assumed + 1


def test_a_person_sends_each_turn_in_one_chat(repo):
    repo.write("evals/config.yml", {"provider": "manual"})
    converse(repo, {**SILENT, "turn": 1}, FIRES, ASKS, STARTS, turns=[*TURNS, "thanks"])
    shown = run(repo, input=f"{QUESTION}\n/done\nn\nFine.\n/done\ny\n{GOOD}\n/done\n").out
    assert repo.statuses() == {"ships": "pass"}
    assert [shown.count(words) for words in ("Open a new chat", "In the same chat", "Did the chat load")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("said", "check", "message"),
    [
        ("turns: [a]\n  prompt: b", "contains, value: x", "both `prompt` and `turns`"),
        ("turns: []", "contains, value: x", "`turns` is empty"),
        ("turns: 5", "contains, value: x", "max_turns"),
        ("turns: hello", "contains, value: x", "must be a list"),
        ("turns: [a, '']", "contains, value: x", "turn 2 is empty"),
        ("turns: [{role: user, content: a}]", "contains, value: x", "with no role"),
        (f"turns: {['a'] * 21}", "contains, value: x", "limit of 20 turns"),
        ("turns: [a, b]", "contains, value: x, turn: 3", "ends with turn 2"),
        ("prompt: a", "contains, value: x, turn: 2", "ends with turn 1"),
        ("turns: [a, b]", "contains, value: x, turn: 0", "whole number from 1"),
        ("turns: [a, b]", "contains, value: x, turn: last", "leave it out for the last"),
        ("turns: [a, b]", "file_exists, path: x, turn: 1", "remove `turn`"),
        ("turns: [a, b]", "script, run: x, turn: 1", "remove `turn`"),
    ],
)
def test_a_mistake_is_refused_with_its_line_before_any_call(repo, model, said, check, message):
    repo.write("evals/committer/fixtures.yml", f"- name: a\n  {said}\n  assertions:\n    - {{type: {check}}}\n")
    refusal = repo.cli("run", expect=2).text
    assert message in refusal and re.search(r"fixtures\.yml:[24]", refusal) and model.requests == []
