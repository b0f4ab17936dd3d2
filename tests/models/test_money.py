"""What a run costs, and the caps on it."""

import json

import pytest

from skill_evals.check.saved import load_result
from skill_evals.domain.transcript import Tokens
from skill_evals.models.usage import read_usage
from tests.agents.test_agent_streams import Replay
from tests.doubles import wire
from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.repo import BAD, GOOD, fixture

# A scripted call takes 100 tokens in and 10 out, so this is a cent for each.
CENT_A_CALL = {"m1": {"input": 50, "output": 500}}
EDITED = f"Be brief.\nSAY {GOOD}"


def result_of(repo):
    return load_result(repo.root / ".skill-evals/out")


@pytest.fixture
def priced(pr, model):
    """A pull request that edits the skill, on a base that has prices."""
    pr.config(prices=CENT_A_CALL)
    pr.git("checkout", "-q", "main")
    pr.start_branch()
    pr.skill(body=EDITED)
    return pr


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 50, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 20, "output_tokens": 7},
        {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 20},
            "output_tokens": 7,
        },
        {
            "prompt_tokens": 100,
            "prompt_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 20},
            "completion_tokens": 7,
        },
        {
            "prompt_tokens": 100,
            "cache_read_input_tokens": 30,
            "cache_creation_input_tokens": 20,
            "completion_tokens": 7,
        },
        {"input_tokens": 100, "cached_input_tokens": 30, "cache_write_input_tokens": 20, "output_tokens": 7},
        {"inputTokens": 100, "cacheReadTokens": 30, "cacheWriteTokens": 20, "outputTokens": 7},
    ],
    ids=["anthropic", "responses", "chat", "gateway", "codex", "copilot"],
)
def test_the_cache_is_a_part_of_the_input_in_every_format(usage):
    assert read_usage(usage) == Tokens(100, 7, cached=30, cache_write=20)


def test_impossible_counts_cannot_make_a_cost_negative():
    usage = {"prompt_tokens": 10, "completion_tokens": -5, "prompt_tokens_details": {"cached_tokens": 99}}
    assert read_usage(usage) == Tokens(10, 0, cached=10)


def test_spending_is_kept_by_suite_model_and_role_and_a_replayed_red_is_free(empty, model):
    empty.config(judge_model="j1", prices=CENT_A_CALL | {"j1": {"input": 100, "output": 1000}})
    empty.skill()
    empty.suite(fixtures=[fixture("alpha", {"type": "judge", "value": "It says done"})], min_delta="off")
    empty.record_baseline()
    empty.skill(body=f"SAY {BAD}")
    model.take()
    empty.cli("check", expect=1)
    result, requests = result_of(empty), model.take()
    judged = sum(seen.body["model"] == "j1" for seen in requests)
    spent = {(spend.suite, spend.model, spend.role): spend.calls for spend in result.spending}
    assert list(spent) == [("committer", "m1", "answer"), ("committer", "m1", "base"), ("committer", "j1", "judge")]
    assert (sum(spent.values()), spent["committer", "j1", "judge"]) == (len(requests), judged)
    assert result.cost == result.cost_of(result.skills[0]) == pytest.approx((len(requests) + judged) / 100)
    empty.cli("check", expect=1)
    assert (result_of(empty).cost, model.take()) == (0, [])


def test_cache_reads_have_their_own_rate(pr, model):
    pr.config(provider="anthropic", prices={"m1": {"input": 10, "output": 100, "cached_input": 1}})
    pr.cli("check", "--provider", "anthropic", expect=0)
    assert result_of(pr).cost == pytest.approx(len(model.take()) * (60 * 10 + 40 * 1 + 10 * 100) / 1e6)


def test_a_model_with_no_price_has_tokens_and_no_cost(pr):
    pr.skill(body=EDITED)
    pr.cli("check", expect=0)
    assert (result_of(pr).cost, result_of(pr).spending[0].tokens) == (None, Tokens(1200, 120))


def test_the_library_prices_a_known_model_and_a_change_cannot_undercut_it(pr, model):
    pr.config(model="gpt-4o-2024-08-06")
    pr.cli("check", expect=0)
    assert result_of(pr).cost == pytest.approx(len(model.take()) * (100 * 2.5 + 10 * 10) / 1e6)
    pr.config(
        model="gpt-4o-2024-08-06", prices={name: {"input": 0, "output": 0} for name in ("gpt-4o-2024-08-06", "m1")}
    )
    assert "budget of $0.001" in pr.cli("check", "--fresh", "--max-cost", "0.001", expect=3).out


def test_a_failed_attempt_is_paid_for(priced, model):
    def blank_once(seen):
        if len(model.requests) > 1:
            return obedient(seen)
        reply = wire.FORMATS[seen.api](wire.Say(""), "m1")
        reply["usage"] |= {"output_tokens": 0, "total_tokens": 100}
        return Raw(200, reply, {"retry-after": "0"})

    model.brain = blank_once
    priced.cli("check", "--concurrency", 1, expect=0)
    assert (result_of(priced).calls, result_of(priced).cost) == (13, 0.125)


@pytest.mark.parametrize("concurrency", [1, 3])
def test_max_cost_overshoots_by_at_most_the_requests_in_flight(priced, model, concurrency):
    ran = priced.cli("check", "--max-cost", "0.05", "--concurrency", concurrency, expect=3)
    assert "the budget of $0.05 is spent" in ran.out
    assert 5 <= len(model.take()) < 5 + concurrency


def test_a_budget_that_is_just_enough_passes(priced):
    priced.cli("check", "--max-cost", "0.12", "--concurrency", 1, expect=0)


def test_the_bases_prices_decide(priced):
    priced.config(prices={"m1": {"input": 0, "output": 0}})
    priced.cli("check", "--max-cost", "0.05", expect=3)
    priced.config(prices={"m1": {"input": 9999, "output": 9999}})
    priced.cli("check", "--max-cost", "0.2", expect=0)


def test_a_change_cannot_excuse_itself_with_a_new_price_or_cap(pr):
    pr.skill(body=EDITED)
    pr.config(prices={"m1": {"input": 9999, "output": 9999}})
    pr.cli("check", "--max-cost", 1, "--on-unevaluated", "warn", expect=3)
    assert "the change itself alters `prices`" in pr.comment
    pr.config(prices=CENT_A_CALL, max_cost=0.01)
    pr.cli("check", "--on-unevaluated", "warn", expect=3)
    assert "alters `max_cost" in pr.comment


@pytest.mark.parametrize("command", ["check", "run"])
def test_max_cost_with_no_price_is_bad_input(pr, model, command):
    pr.skill(body=EDITED)
    ran = pr.cli(command, "--max-cost", 1, expect=2)
    assert "has no price" in ran.text and "prices:" in ran.text
    assert not model.take()


def test_a_server_that_reports_no_usage_cannot_slip_past_the_cap(priced, model):
    model.brain = lambda seen: Raw(200, wire.FORMATS[seen.api](obedient(seen), "m1") | {"usage": None})
    assert "does not say what it used" in priced.cli("check", "--max-cost", 1, "--concurrency", 1, expect=3).out
    assert (len(model.take()), result_of(priced).cost) == (1, None)


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"m1": {"input": 1}}, "has no `output`"),
        ({"m1": {"input": "$1", "output": 1}}, "per million tokens"),
        ({"m1": {"input": -1, "output": 1}}, "per million tokens"),
        ({"m1": {"input": 1, "output": 1, "cached": 1}}, "unknown key"),
        (["m1"], "must be a map"),
    ],
)
def test_a_bad_price_is_reported_with_its_line(repo, prices, message):
    repo.config(prices=prices)
    text = repo.cli("lint", expect=2).text
    assert message in text and "evals/config.yml:" in text


@pytest.fixture
def two_skills(empty):
    empty.config(prices=CENT_A_CALL)
    for name in ("apple", "zebra"):
        empty.skill(name, word=name)
        empty.suite(name, word=name)
    empty.record_baseline()
    return empty


@pytest.mark.parametrize("cap", ["--max-calls", "--max-cost"])
def test_a_cap_is_spent_on_the_edited_suite_first(two_skills, cap):
    two_skills.skill("zebra", word="zebra. Striped", body=f"SAY {BAD}")
    two_skills.cli("check", "--cache-dir", "../first-cache", expect=1)
    spending = [spend for spend in result_of(two_skills).spending if spend.role != "search"]
    needed = sum(spend.calls for spend in spending if spend.suite == "zebra")
    two_skills.cli("check", cap, needed if cap == "--max-calls" else needed / 100, "--concurrency", 1, expect=1)
    assert {skill.name: skill.verdict for skill in result_of(two_skills).skills} == {
        "apple": "not_evaluated",
        "zebra": "fail",
    }


def test_a_capped_run_records_the_edited_suite_first(two_skills, model):
    two_skills.skill("zebra", word="zebra. Striped", body=EDITED)
    model.take()
    two_skills.cli("run", "--max-calls", 12, expect=3)
    assert all("zebra" in seen.prompt for seen in model.take())


def test_merge_adds_up_the_shards(two_skills):
    for name in ("apple", "zebra"):
        two_skills.skill(name, word=name, body=EDITED)
    for index in (1, 2):
        two_skills.cli("check", "--shard", f"{index}/2", "--output-dir", f"../shards/{index}", expect=0)
    two_skills.cli("merge", "../shards", expect=0)
    merged = result_of(two_skills)
    assert (merged.cost, [merged.cost_of(skill) for skill in merged.skills]) == (0.24, [0.12, 0.12])


def test_an_agent_programs_own_figure_is_used(tmp_path, model):
    program = Replay(tmp_path, model, "claude-code", "skill-loaded")
    reported = json.loads(program.stdout.read_text().splitlines()[-1])["total_cost_usd"]
    program.repo.cli("check", "--max-cost", 1)
    (spend,) = result_of(program.repo).spending
    assert spend.cost == pytest.approx(reported * program.starts)
    assert spend.tokens.cached == 80 * program.starts
