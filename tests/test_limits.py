"""Input and answers past a limit."""

import resource

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import fixture

FILE = "evals/committer/fixtures.yml"


def one(assertion):
    return f"fixtures:\n  - name: a\n    prompt: commit\n    assertions:\n      - {assertion}\n"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
PAST_A_LIMIT = {
    "file size": (FILE, lambda: "#" * (9 << 20)),
    "fixture count": (FILE, lambda: "- {}\n" * 10_001),
    "YAML nesting": (FILE, lambda: "[" * 500_000),
    "JSON nesting": (".agents/skills/committer/evals/evals.json", lambda: "[" * 500_000),
    "report nesting": ("evals/committer/results/with-skill.json", lambda: '{"a":' * 500_000),
    "aliases": (FILE, lambda: BOMB),
    "long aliases": (FILE, lambda: f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 1000}]\n"),
    "pattern size": (FILE, lambda: one("{type: matches, pattern: '((a{9999}){9999}){9999}'}")),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(repo, limit):
    path, make = PAST_A_LIMIT[limit]
    repo.write(path, make())
    assert "limit of" in repo.cli("run", expect=2, preexec_fn=capped).err


@pytest.mark.parametrize(
    ("turn", "breakdown"),
    [
        (lambda: Say("x" * 1_100_000), "size limit"),
        (lambda: Say("x" * 17_000_000), "size limit"),
        (lambda: Call("skill", {"name": "committer"}), "turn limit"),
    ],
    ids=["answer size", "reply size", "tool turns"],
)
def test_a_model_past_a_limit_breaks_down(repo, model, turn, breakdown):
    model.brain = lambda seen: turn()
    repo.suite(fixtures=[fixture("a", {"type": "contains", "value": "feat"})])
    assert breakdown in repo.cli("run", "--mode", "with", expect=3, preexec_fn=capped).out
