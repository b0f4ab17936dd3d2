"""The graders of `claude plugin eval` keep their meaning at the edges. The end-to-end tests ask the real tool."""

import re

import pytest

from tests.doubles.wire import Call, Say
from tests.importers.test_other_tools import install

NEVER = {"min": 0, "max": 0}


def regex(pattern, **more):
    return {"type": "regex", "pattern": pattern, **more}


def in_file(path, pattern, **more):
    return regex(pattern, target={"source": "file", "path": path}, **more)


def call(tool, input_match):
    return {"tool": tool, "input_match": input_match} if input_match else {"tool": tool}


def used(tool, input_match=None, **more):
    return {"type": "tool_used", **call(tool, input_match), **more}


def order(before, after):
    return {"type": "tool_order", "before": before, "after": after}


def exists(path, **more):
    return {"type": "file_exists", "path": path, **more}


def named(graders):
    return [{"name": f"grader-{number}", **grader} for number, grader in enumerate(graders)]


def passes_on_the_page(repo):
    """Whether each named grader passed with the skill."""
    rows = re.findall(r'>(grader-\d+)</td><td class="arm (pass|fail)"', repo.read(".skill-evals/out/report.html"))
    return {name: status == "pass" for name, status in rows}


def write_case(repo, graders, **execution):
    case = {"execution": {"prompt": "Write the notes", **execution}, "context": {"add_dirs": ["data"]}}
    given = {"evals/summary/data/old.txt": "old", "evals/summary/data/kept.txt": "kept"}
    install(repo, {"evals/summary/case.yaml": case | {"graders": named(graders)}, **given})


SESSION = [
    Call("read_file", {"path": "missing.txt"}),
    Call("write_file", {"path": "out/a.md", "content": "one\ntwo\n"}),
    Call("write_file", {"path": "data/old.txt", "content": "new"}),
    Say("用SQL查 café ٣\nsaid said 😀"),
]


@pytest.mark.parametrize(
    "expected",
    [
        pytest.param(
            [(used("Read", **NEVER), False), (used("Read", "missing"), True), (order("Read", "Write"), True)],
            id="every attempt counts",
        ),
        pytest.param(
            [
                (used("Write", r'^\{"file_path":"out/a\.md",'), True),
                (used("Write", r"one\\ntwo"), True),
                (used("Write", r"one\ntwo"), False),
                (used("Write", "^out"), False),
                (order("Read", call("Write", "^out")), False),
            ],
            id="input_match sees the JSON",
        ),
        pytest.param(
            [(order("Write", "Write"), False), (order(call("Write", "out"), call("Write", "old")), True)],
            id="the first calls set the order",
        ),
        pytest.param(
            [
                (exists("**.md"), True),
                (exists("out"), False),
                (exists("data/*.txt"), False),
                (exists("data/old.txt", exists=False), True),
                (exists("data/kept.txt", exists=False), True),
                (in_file("data/kept.txt", "kept"), True),
            ],
            id="file_exists sees only new files",
        ),
        pytest.param(
            [
                (in_file("out/a.md", "two$"), False),
                (in_file("out/a.md", "one$", flags="m"), True),
                (regex(r"\bSQL\b"), True),
                (regex(r"caf\w"), False),
                (regex(r"caf[\W_]", flags="i"), True),
                (regex(r"[\d.]", flags="i"), False),
                (regex(r"SQL[^]*(?<word>said) \k<word>"), True),
                (regex(r"\u{1F600}", flags="u"), True),
                (regex(r"\uD83D\uDE00\Z"), False),
                (regex("SQL", flags="y"), False),
            ],
            id="patterns are JavaScript's",
        ),
    ],
)
def test_verdicts(empty, model, expected):
    write_case(empty, [grader for grader, _ in expected])
    model.brain = lambda seen: SESSION[len(seen.results)]
    empty.cli("run")
    assert passes_on_the_page(empty) == {f"grader-{number}": passes for number, (_, passes) in enumerate(expected)}


@pytest.mark.parametrize(
    ("grader", "execution", "said"),
    [
        (regex("a", target={"source": "file", "path": "a", "lines": 3}), {}, '"lines" is not read'),
        (regex("a", target={"source": "url", "path": "a"}), {}, 'the source "url"'),
        (order({"tool": "Read", "min": 2}, "Write"), {}, '"min" is not read'),
        (regex("(?i)a"), {}, "JavaScript has no such group"),
        (used("Skill", max=1), {}, "counting the calls of `Skill`"),
        (exists("./a.md"), {}, "its own tool finds no file"),
        (regex("a"), {"env": {"EVAL_MODE": "strict"}}, "environment variables of its own"),
        (regex("a"), {"effort": "low"}, '"effort" is not read'),
    ],
)
def test_what_is_not_understood_is_not_evaluated(empty, grader, execution, said):
    write_case(empty, [grader, regex("b")], **execution)
    lines = empty.cli("run", "--dry-run").text.splitlines()
    assert any("Not evaluated" in line and said in line for line in lines), lines
