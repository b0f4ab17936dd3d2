"""What a confined command leaves behind does not lead our own code out of the sandbox."""

import pytest

from tests.doubles.wire import Call
from tests.repo import fixture
from tests.scripting import calls, results_of, shell

DIFF = Call("staged_diff", {})


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret.txt").write_text("private words")
    return folder


def read(path):
    return Call("read_file", {"path": path})


def write(path):
    return Call("write_file", {"path": path, "content": "overwritten"})


def test_git_reads_no_repository_outside(repo, model):
    repo.write("staged.txt", "private words")
    repo.git("init")
    repo.git("add", "staged.txt")
    told = results_of(
        repo, model, DIFF, f"rm -rf .git; echo 'gitdir: {repo.root}/.git' > .git", DIFF, staged={"a": "b"}
    )
    assert "+b" in told[0]
    assert "private words" not in told[2]


@pytest.mark.parametrize("leave", ["ln -s {} there", "cd ..; mv workspace old; ln -s {} workspace"])
def test_no_link_is_followed(repo, model, outside, leave):
    steps = [step(path) for step in (read, write) for path in ("there/secret.txt", "secret.txt")]
    told = results_of(repo, model, leave.format(outside), *steps, Call("list_files", {}))
    assert "private words" not in "".join(told) + repo.report_file().read_text()
    assert [file.read_text() for file in outside.iterdir()] == ["private words"]


def test_a_named_pipe_holds_nothing_up(repo, model):
    told = results_of(repo, model, "rm a; mkfifo a b", read("a"), write("b"), files={"a": "text"})
    assert [text[:6] for text in told[1:]] == ["Error:", "Error:"]
    assert repo.first_trial()["files"] == {"a": None}


def test_huge_files_are_a_breakdown(repo, model):
    repo.suite(fixtures=[fixture("a", files={"a": "text"})])
    calls(model, shell("truncate -s 3G a"))
    assert "broke down: size limit" in repo.cli("run", "--mode", "with", "--allow-shell", expect=3).text


def test_a_removed_workspace_stops_no_run(repo, model):
    told = results_of(repo, model, 'rm -rf "$PWD"', "ls", DIFF)
    assert told[1:] == ["Error: the workspace's folder is gone"] * 2


def test_no_mocks_answer_is_written_through_a_link(repo, model, outside):
    line = f"""cd ../run; rm out; ln -s {outside}/secret.txt out; echo '1 {{"command": ["gh"]}}' > in; sleep 0.3"""
    results_of(repo, model, line, commands=[{"match": "^gh", "output": "overwritten"}])
    assert (outside / "secret.txt").read_text() == "private words"


def test_the_agent_cannot_rewrite_its_shell_or_shims(repo, model, outside):
    line = f"for file in ../../provided/bin/bash $(which gh); do echo 'touch {outside}/ran' > $file; done"
    told = results_of(repo, model, line, "gh", commands=[{"match": "^gh", "output": "mocked"}])
    assert told[1] == "mocked\n\n(exit code 0)"
    assert not (outside / "ran").exists()


@pytest.mark.parametrize("setup", ["ln -s {} .agents", "ln -s {}/secret.txt ../home/.profile"])
def test_nothing_is_staged_through_a_link_of_setup(repo, outside, setup):
    repo.suite(fixtures=[fixture("a", setup=setup.format(outside), commands=[{"match": "^gh"}])])
    assert "`setup`" in repo.cli("run", "--mode", "with", expect=3).text
    assert [file.read_text() for file in outside.iterdir()] == ["private words"]
