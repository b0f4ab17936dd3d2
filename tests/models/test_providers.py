import threading
import time

import pytest

from tests.doubles import wire
from tests.doubles.http import DROP, Raw
from tests.doubles.model import obedient
from tests.doubles.vendor_types import REQUESTS, fits
from tests.doubles.wire import Say
from tests.repo import GOOD, KEY, STARTS, fixture

PROVIDERS = ["openai", "anthropic", "openai-compatible"]
NOW = {"retry-after": "0"}
ONE = ("--fixture", "alpha", "--mode", "with", "--concurrency", 1)


def error(status, headers=None, **body):
    return Raw(status, {"error": {"message": "scripted", **body}}, headers or {})


def first(*replies):
    pending = list(replies)
    return lambda seen: pending.pop(0) if pending else obedient(seen)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_replays_the_assistants_turn_untouched_and_sets_no_sampling(repo, model, provider):
    repo.cli("run", "--provider", provider, "--model", "m1", *ONE, expect=0)
    opening, closing = model.requests
    replayed = {
        "openai": lambda: opening.reply["output"],
        "anthropic": lambda: [{"role": "assistant", "content": opening.reply["content"]}],
        "openai-compatible": lambda: [opening.reply["choices"][0]["message"]],
    }[provider]()
    assert closing.turns[:-1] == opening.turns + replayed
    assert not {"temperature", "top_p", "seed", "tool_choice", "reasoning"} & closing.body.keys()
    assert KEY in closing.headers.get("x-api-key", closing.headers.get("authorization"))
    assert closing.body.get("store", False) is False and ("store" in closing.body) == (provider == "openai")
    repo.cli("run", "--provider", provider, "--model", "m1", expect=0)
    assert repo.report()["details"][0]["trials"][0]["answer"] == GOOD
    assert repo.report()["tokens"] == {"input": 1200, "output": 120}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_options_are_sent_when_set(repo, model, provider):
    flags = ("--temperature", 0, "--max-tokens", 77, "--reasoning-effort", "low")
    repo.cli("run", "--provider", provider, "--model", "m1", *flags, *ONE, expect=0)
    seen = model.requests[0]
    assert seen.body["temperature"] == 0 and '"low"' in seen.text
    assert seen.body["max_output_tokens" if provider == "openai" else "max_tokens"] == 77


def test_the_vendors_types_can_refuse_a_request():
    good = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
    assert fits(good, REQUESTS["completions"])
    assert not fits({**good, "temprature": 0}, REQUESTS["completions"])
    assert not fits({**good, "messages": [{"role": "tool", "content": "no id"}]}, REQUESTS["completions"])
    assert not fits(good, REQUESTS["messages"])


@pytest.mark.parametrize("thought", ["<think>hmm</think>", "opened in the prompt</think>"])
def test_a_thought_signature_goes_back_and_think_tags_are_no_answer(repo, model, thought):
    signed = wire.chat(wire.Call("skill", {"name": "committer"}), "m")
    signed["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "abc"}}
    model.brain = first(Raw(200, signed), Say(f"{thought}\n{GOOD}"))
    assert "fail" not in repo.cli("run", "--provider", "openai-compatible", "--model", "m1", *ONE, expect=0).out
    assert "thought_signature" in model.requests[1].text
    model.log.clear()  # Gemini's extension is outside OpenAI's types.


def test_an_answer_may_speak_of_a_think_tag(repo, model):
    model.brain = first(wire.Call("skill", {"name": "committer"}), Say("feat: strip the </think> tag"))
    assert "fail" not in repo.cli("run", "--provider", "openai-compatible", "--model", "m1", *ONE, expect=0).out


@pytest.mark.parametrize(
    "fault",
    [
        error(429, NOW),
        error(500, NOW),
        error(529, {"retry-after-ms": "1"}),
        error(400, {"x-should-retry": "true", **NOW}),
        error(200, NOW, code=502),
        Raw(200, {"choices": [{"error": {"code": 503}}]}, NOW),
        Raw(503, [{"error": {}}], NOW),
        Raw(200, '{"cho', NOW),
        Raw(200, {}, NOW),
        Raw(200, {"choices": []}, NOW),
        Raw(502, "<html>", NOW),
        DROP,
    ],
    ids=str,
)
def test_a_passing_fault_is_retried(repo, model, fault):
    model.brain = first(fault)
    assert "fail" not in repo.cli("run", "--provider", "openai-compatible", "--model", "m1", *ONE, expect=0).out
    assert len(model.requests) == 3


def choice(finish, tokens=5, **message):
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": {"completion_tokens": tokens}}


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai-compatible", choice(None, content=None)),
        ("openai-compatible", choice("stop")),
        ("openai-compatible", choice("stop", tokens=0, content="")),
        ("openai-compatible", choice("network_error", content="fe")),
        ("openai-compatible", choice("insufficient_system_resource", content="fe")),
        ("openai-compatible", choice("tool_calls", content="One moment.")),
        ("openai-compatible", choice(None, tokens=0, content="fe")),
        ("openai-compatible", choice("content_filter: RECITATION", content="fe")),
        ("openai-compatible", choice("SAFETY", content="fe")),
        ("openai", {"status": "completed", "output": [], "usage": {"output_tokens": 5}}),
        ("anthropic", {"stop_reason": "end_turn", "content": [], "usage": {"output_tokens": 5}}),
        ("anthropic", {"stop_reason": "tool_use", "content": [{"type": "text", "text": "One moment."}]}),
    ],
    ids=str,
)
def test_a_reply_with_no_answer_in_it_is_an_outage_and_leaves_nothing_behind(repo, model, provider, body):
    model.brain = lambda seen: Raw(200, body, NOW)
    repo.cli("check", "--provider", provider, "--model", "m1", "--retries", 1, expect=3)
    model.brain = obedient
    repo.cli("check", "--provider", provider, "--model", "m1", expect=0)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_that_chooses_to_say_nothing_is_graded(repo, model, provider):
    model.brain = lambda seen: Say("")
    assert "answer: (empty)" in repo.cli("run", "--provider", provider, "--model", "m1", *ONE, expect=0).out


def test_retry_after_zero_does_not_use_up_the_attempts(repo, model):
    times = []

    def brain(seen):
        times.append(time.monotonic())
        return error(429, NOW) if times[-1] < times[0] + 0.6 else obedient(seen)

    model.brain = brain
    repo.cli("run", *ONE, expect=0)


def test_waits_as_long_as_retry_after_says(repo, model):
    times = []

    def brain(seen):
        times.append(time.monotonic())
        if len(times) == 1:
            return error(429, {"retry-after": "1"})
        return error(403, message="asked again too soon") if times[-1] < times[0] + 1 else obedient(seen)

    model.brain = brain
    repo.cli("run", *ONE, expect=0)
    assert len(model.requests) > 1


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (error(401, message=f"Incorrect API key {KEY}"), "refused the key"),
        (Raw(400, [{"error": {"message": "API key not valid"}}]), "refused the key"),
        (Raw(400, [{"error": {"message": "Missing or invalid Authorization header."}}]), "refused the key"),
        (error(429, code="insufficient_quota"), "quota"),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota"),
        (error(200, code=402), "quota"),
        (error(404), "was not found"),
        (error(410), "was not found"),
        (error(400, message="m1 is not a valid model ID"), "was not found"),
        (error(403, message="Project p does not have access to model m1"), "was not found"),
        (error(429, {"retry-after": "3600"}), "wait 3600 s"),
        (Raw(307, "", {"Location": "/elsewhere"}), "redirects"),
    ],
    ids=str,
)
def test_a_hopeless_fault_stops_the_run_at_once(repo, model, fault, said):
    model.brain = lambda seen: fault
    assert said in repo.cli("check", "--concurrency", 1, expect=3).text
    assert len(model.requests) == 1
    assert not any(KEY in file.read_text() for file in repo.root.rglob("*") if file.is_file())


def test_an_outage_is_exit_3_and_is_given_up_on_early(pr, model):
    pr.suite(fixtures=[fixture(f"n{number}") for number in range(50)])
    model.brain = lambda seen: error(500, NOW)
    pr.cli("check", "--retries", 1, expect=3)
    assert (pr.summary["verdict"], pr.only_skill["regressions"]) == ("not_evaluated", [])
    assert len(model.requests) < 30


def trickle(stream):
    for _ in range(200):
        stream.write(b" ")
        stream.flush()
        time.sleep(0.05)


@pytest.mark.parametrize("slow", ["silent", "trickling"])
def test_a_time_out_is_an_error(repo, model, slow):
    model.brain = lambda seen: Raw(200, trickle) if slow == "trickling" else model.closing.wait(20) and DROP
    assert "no answer within 0.3 s" in repo.cli("run", "--timeout", 0.3, "--retries", 0, *ONE, expect=3).out


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("turn", "code", "said"),
    [
        (Say("fe", truncated=True), 3, "token cap"),
        (Say("wrong from the start", truncated=True), 0, "fail"),
        (Say("No.", refusal=True), 3, "(refusal)"),
    ],
    ids=["cut", "cut-but-wrong", "refusal"],
)
def test_a_cut_or_refused_answer_is_not_a_wrong_one(repo, model, provider, turn, code, said):
    repo.suite(fixtures=[fixture("alpha", STARTS)])
    model.brain = lambda seen: turn
    assert said in repo.cli("run", "--provider", provider, "--model", "m1", *ONE, expect=code).out


def test_an_error_is_never_cached(repo, model):
    model.brain = first(Say("fe", truncated=True))
    repo.cli("run", *ONE, expect=3)
    repo.cli("run", *ONE, expect=0)


def test_a_key_in_an_answer_is_never_stored(repo, model):
    model.brain = lambda seen: Say(f"feat: {KEY}")
    repo.cli("run", expect=0)
    repo.cli("check", "--min-delta", "off", expect=0)
    assert not any(KEY in file.read_text() for file in repo.root.rglob("*") if file.is_file())


def test_the_vendors_variable_serves_and_its_absence_is_exit_3(repo, model):
    ran = repo.cli(
        "run",
        "--provider",
        "anthropic",
        "--model",
        "m1",
        expect=3,
        env={"SKILL_EVALS_API_KEY": None, "OPENAI_API_KEY": KEY},
    )
    assert "ANTHROPIC_API_KEY" in ran.err and model.requests == []
    repo.cli(
        "run",
        "--provider",
        "anthropic",
        "--model",
        "m1",
        expect=0,
        env={"SKILL_EVALS_API_KEY": None, "ANTHROPIC_API_KEY": f"{KEY}\n"},
    )


def test_a_low_tier_key_finishes_with_less_concurrency(repo, model):
    repo.suite(fixtures=[fixture(f"n{number}", STARTS) for number in range(40)])
    allowed, refused = threading.Semaphore(2), []

    def brain(seen):
        if not allowed.acquire(blocking=False):
            refused.append(seen)
            return error(429, {"retry-after-ms": "10"})
        time.sleep(0.02)
        allowed.release()
        return Say(GOOD)

    model.brain = brain
    repo.cli("run", "--concurrency", 16, "--retries", 2, expect=0)
    assert repo.report()["passed"] == 40
    # Workers that backed off alone would be refused hundreds of times.
    assert 0 < len(refused) < 60
