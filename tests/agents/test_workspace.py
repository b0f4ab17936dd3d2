"""Fixtures with files, and what the built-in loop may do with them."""

import json

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import FIRES, GOOD, KEY, NAMES, STARTS, fixture
from tests.scripting import calls


def test_the_loop_lists_reads_and_sees_the_staged_diff(repo, model):
    repo.write("evals/committer/project/src/a.py", "old\r\n")
    checks = [
        {"type": "tool_called", "value": "read_file", "arguments": "a.py"},
        {"type": "file_exists", "path": "b.txt"},
    ]
    repo.suite(fixtures=[fixture("a", *checks, files="project", staged={"src/a.py": "new\n", "b.txt": "b"})])
    calls(model, Call("list_files"), Call("read_file", {"path": "src/a.py"}), Call("staged_diff"))
    repo.cli("run", "--mode", "with", expect=0)
    listing, text, diff = model.requests[-1].results
    assert (listing, text) == ("b.txt\nsrc/a.py", "new\n") and "-old\n+new" in diff
    assert repo.statuses() == {"a": "pass"}


def test_a_model_without_tools_is_shown_the_files_and_the_diff(repo, model):
    repo.suite(fixtures=[fixture("a", files={"notes.md": "NOTES"}, staged={"a.py": "new\n"})])
    repo.cli("run", "--mode", "with", "--routing", "prompt", expect=0)
    assert "NOTES" in model.requests[-1].prompt and "+new" in model.requests[-1].prompt


def test_a_changed_fixture_file_is_a_changed_fixture(repo):
    repo.write("evals/committer/project/a.txt", "one")
    repo.suite(fixtures=[fixture("alpha", files="project"), *map(fixture, NAMES[1:])])
    repo.record_baseline()
    repo.write("evals/committer/project/a.txt", "two")
    repo.cli("check", expect=0)
    assert repo.summary["calls"] == 3 and repo.summary["loosened"] == ['committer: files of "alpha" changed']


def test_writing_can_be_forbidden_and_written_files_are_graded_again(repo, model):
    flag, status = "--no-allow-shell", "pass"
    written = {"type": "file_contains", "path": "out/a.md", "value": "hello"}
    repo.suite(
        fixtures=[fixture("a", written, files={"x": ""}), fixture("b", {"type": "tool_called", "name": "write_file"})]
    )
    calls(model, Call("write_file", {"path": "out/a.md", "content": "hello world"}))
    repo.cli("run", "--no-allow-write", expect=3)
    repo.cli("run", flag, expect=0)
    assert repo.statuses() == {"a": status, "b": status} and "shell" not in model.take()[0].tools
    repo.suite(fixtures=[fixture("a", {**written, "value": "world"}, files={"x": ""})])
    repo.cli("run", flag, expect=0)
    assert repo.statuses() == {"a": status} and model.requests == []


def test_a_direct_read_is_a_load_and_a_look_at_the_folder_is_not(repo, model):
    file = ".agents/skills/committer/SKILL.md"
    reads = {
        "read": Call("read_file", {"path": file}),
        "moved": Call("shell", {"command": "cd .agents/skills/committer && cat SKILL.md"}),
        "glob": Call("shell", {"command": "cat .agents/skills/*/*"}),
        "list": Call("shell", {"command": f"ls {file}"}),
    }
    repo.suite(fixtures=[fixture(name, FIRES) for name in reads])
    model.brain = lambda seen: Say(GOOD) if seen.results else reads[seen.prompt.split()[-1]]
    repo.cli("run", "--allow-shell", expect=0)
    assert repo.statuses() == {"read": "pass", "moved": "pass", "glob": "pass", "list": "fail"}


def test_an_agent_can_write_a_skill_and_run_a_fixtures_script(repo, model):
    path, line = ".agents/skills/new/SKILL.md", './run.sh "a b"'
    checks = [{"type": "file_exists", "path": path}, {"type": "tool_called", "value": "shell", "arguments": line}]
    repo.suite(fixtures=[fixture("a", *checks, files={"run.sh": "#!/bin/sh\necho ran"})])
    calls(model, Call("write_file", {"path": path, "content": "x"}), Call("shell", {"command": line}))
    repo.cli("run", "--mode", "with", "--allow-write", "--allow-shell", expect=0)
    (detail,) = repo.report()["details"]
    assert detail["status"] == "pass" and detail["trials"][0]["files"] == {path: "x"}
    assert model.requests[-1].results[1].startswith("ran")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_bundled_and_workspace_files_are_read_in_any_encoding(repo, model, encoding):
    for file in (".agents/skills/committer/ref.md", "evals/committer/project/ref.md"):
        repo.write(file, "café\r\n".encode(encoding))
    repo.suite(fixtures=[fixture("a", files="project", staged={"é.txt": "x"})])
    both = [Call(tool, {"name": "committer", "path": "ref.md"}) for tool in ("read_skill_file", "read_file")]
    calls(model, *both, Call("staged_diff"))
    repo.cli("run", "--mode", "with", expect=0)
    *texts, diff = model.requests[-1].results
    assert texts == ["café\n"] * 2 and "b/é.txt" in diff


def test_no_tool_reaches_outside_the_workspace_and_the_shell_gets_no_key(repo, model, tmp_path):
    (tmp_path / "private").write_text("PRIVATE")
    repo.suite(fixtures=[fixture("a", STARTS)])
    paths = [str(tmp_path / "private"), "../home/x", "link/private", ".git/config"]
    attempts = [Call(tool, {"path": path, "content": "x"}) for path in paths for tool in ("read_file", "write_file")]
    calls(model, Call("shell", {"command": f"ln -s {tmp_path} link; env"}), *attempts)
    repo.cli("run", "--mode", "with", "--allow-write", "--allow-shell", expect=0)
    variables, *refusals = model.requests[-1].results
    assert "HOME=" in variables and KEY not in variables
    assert (
        set(refusals) == {"Error: that path is outside the workspace"}
        and (tmp_path / "private").read_text() == "PRIVATE"
    )


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a/../../x", ".git/hooks/x", "C:\\x", ".claude/settings.json", ".mcp.json"]
)
def test_a_fixture_path_that_leaves_or_configures_the_workspace_is_refused(repo, model, path):
    repo.suite(fixtures=[fixture("a", files={path: "x"})])
    assert "fixtures.yml:10: error" in repo.cli("run", expect=2).err and model.requests == []


@pytest.mark.parametrize(
    "link", [".agents/skills/committer/notes", "evals/committer/project/notes", "evals/config.yaml"]
)
@pytest.mark.parametrize("absolute", [True, False])
def test_a_link_out_of_the_repository_is_refused(repo, model, tmp_path, link, absolute):
    (tmp_path / "private").write_text("PRIVATE")
    repo.write("evals/committer/project/a", "")
    repo.suite(fixtures=[fixture("a", files="project")])
    (repo.root / link).symlink_to(tmp_path / "private" if absolute else "../" * (link.count("/") + 1) + "private")
    assert "leads outside the repository" in repo.cli("run", expect=2).err and model.requests == []


def test_a_linked_skills_folder_is_one_skill_on_disk_and_at_the_base(repo):
    (repo.root / ".claude").mkdir()
    (repo.root / ".claude/skills").symlink_to("../.agents/skills")
    (repo.root / ".agents/skills/committer/tests").symlink_to("../../../evals/committer")
    repo.record_baseline()
    repo.cli("check", expect=0)
    assert repo.summary["calls"] == 0 and len(json.loads(repo.cli("lint", "--format", "json").out)["skills"]) == 1
