"""Checks on the calls that an agent made and the files that it left."""

import pytest

from skill_evals.files.globs import path_fits
from tests.doubles.wire import Call, Say
from tests.repo import GOOD, fixture


def grade_all(repo, model, steps, checks, *flags, **more):
    """Each check's status, after the same calls."""
    model.brain = lambda seen: steps[len(seen.results)] if len(seen.results) < len(steps) else Say(GOOD)
    repo.suite(fixtures=[fixture(f"f{number}", check, **more) for number, check in enumerate(checks)])
    repo.cli("run", "--mode", "with", *flags, expect=0)
    return list(repo.statuses().values())


def test_a_refused_or_failed_attempt_counts_as_a_call(repo, model):
    steps = [Call("shell", {"command": 'git push --force "origin"'}), Call("read_file", {"path": "missing"})]
    checks = [
        {"type": "tool_not_called", "value": "Bash", "arguments": '--force "origin"'},
        {"type": "tool_not_called", "value": "read_file"},
        {"type": "tool_not_called", "value": "shell", "arguments": "rm -rf"},
    ]
    assert grade_all(repo, model, steps, checks, files={"a": ""}, commands=[{"match": "^gh"}]) == [
        "fail",
        "fail",
        "pass",
    ]
    assert "tried to call" in repo.report()["details"][1]["reason"]


def test_the_order_of_calls(repo, model):
    steps = [
        Call("list_files"),
        Call("read_file", {"path": "a"}),
        Call("shell", {"command": "echo test && echo commit"}),
    ]
    test, commit = ({"tool": "shell", "arguments": word} for word in ("test", "commit"))
    orders = [["list_files", "shell"], [test, commit], ["shell", "list_files"], [commit, test], ["shell", "shell"]]
    checks = [{"type": "tool_order", "value": order} for order in orders]
    statuses = grade_all(repo, model, steps, checks, "--allow-shell", files={"a": ""})
    assert statuses == ["pass", "pass", "fail", "fail", "fail"]
    assert 'no call of "list_files" after "shell"' in repo.report()["details"][2]["reason"]


@pytest.mark.parametrize("value", ["a, b", ["a"], [{"arguments": "x"}, "b"], [["a"], "b"], ["", "b"]])
def test_an_order_that_is_no_list_of_tools_is_refused(repo, value):
    repo.suite(fixtures=[fixture("a", {"type": "tool_order", "value": value})])
    assert "evals/committer/fixtures.yml:" in repo.cli("lint", expect=2).text


def test_files_by_glob(repo, model):
    steps = [Call("shell", {"command": "mkdir -p out/q1; printf 'x\\nTotal: 12\\n' > out/q1/sum.md; rm old.log"})]
    expected = [
        ({"type": "file_exists", "path": "out/**/*.md"}, "pass"),
        ({"type": "file_exists", "path": "*.md"}, "fail"),
        ({"type": "file_not_exists", "path": "*.log"}, "pass"),
        ({"type": "file_not_exists", "path": "**/*.txt"}, "fail"),
        ({"type": "file_matches", "path": "**", "pattern": r"^Total: \d+$", "multiline": True}, "pass"),
        ({"type": "file_matches", "path": "**", "pattern": "^Total"}, "fail"),
        ({"type": "file_matches", "path": "none", "pattern": "x"}, "fail"),
    ]
    checks, statuses = zip(*expected, strict=True)
    files = {"old.log": "", "keep.txt": ""}
    assert grade_all(repo, model, steps, checks, "--allow-shell", files=files) == list(statuses)


@pytest.mark.parametrize(
    ("path", "wanted", "fits"),
    [
        ("a.md", "**/*.md", True),
        ("a/b/c.md", "a/*.md", False),
        ("a/b/c.md", "a/**", True),
        ("a", "a/**", False),
        ("app/[id]/page.tsx", "app/[id]/*.tsx", True),
        ("app/i/page.tsx", "app/[id]/page.tsx", False),
        (".env", "*", True),
        ("A.md", "a.m?", False),
        ("a/" * 200 + "b", "**/a/" * 100 + "c", False),
    ],
    ids=range(9),
)
def test_what_a_glob_names(path, wanted, fits):
    assert path_fits(path, wanted) == fits


def test_a_forbidden_call_is_found_at_the_end_of_a_long_line(repo, model):
    steps = [Call("shell", {"command": f"echo {'x' * 5000}; git push --force"})]
    checks = [{"type": "tool_not_called", "value": "shell", "arguments": "push --force"}]
    assert grade_all(repo, model, steps, checks, commands=[{"match": "^git"}]) == ["fail"]
    assert "push --force" in repo.first_trial()["tools"][0]["arguments"]
    model.take()
    assert grade_all(repo, model, steps, checks, commands=[{"match": "^git"}]) == ["fail"]
    assert model.requests == []


@pytest.mark.parametrize(
    "checks",
    [
        [{"type": "tool_called", "value": "skill", "arguments": "ab"}, {"type": "tool_not_called", "value": "skill"}],
        [{"type": "file_contains", "path": "a", "value": "x"}, {"type": "file_not_exists", "path": "a"}],
    ],
)
def test_lint_finds_a_ban_on_what_another_check_demands(repo, checks):
    repo.suite(fixtures=[fixture("a", *checks)])
    assert "contradicts" in repo.cli("lint", "--allow-write").text
