"""Fixtures with files, permissions, custom agents and the `command` provider."""

import json
import shlex
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, KEY, NAMES, STARTS, fixture


def calls(model, *steps):
    model.brain = lambda seen: steps[len(seen.results)] if len(seen.results) < len(steps) else Say(GOOD)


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
    assert repo.statuses() == {"a": "pass"} and not {"write_file", "shell"} & set(model.requests[0].tools)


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


@pytest.mark.parametrize(("flag", "status"), [("--no-allow-write", "fail"), ("--allow-write", "pass")])
def test_writing_is_an_opt_in_and_written_files_are_graded_again(repo, model, flag, status):
    written = {"type": "file_contains", "path": "out/a.md", "value": "hello"}
    repo.suite(
        fixtures=[fixture("a", written, files={"x": ""}), fixture("b", {"type": "tool_called", "name": "write_file"})]
    )
    calls(model, Call("write_file", {"path": "out/a.md", "content": "hello world"}))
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


def test_a_custom_agent_goes_through_the_same_gate(repo, model):
    agent = "---\ndescription: Reviews.\ntools: read, search\n---\n{}\nSAY " + GOOD
    repo.write(".github/agents/reviewer.agent.md", agent.format(""))
    repo.suite("reviewer", [fixture(name, STARTS, word="review") for name in NAMES])
    repo.record_baseline()
    assert (repo.report(suite="reviewer")["passed"], repo.report("without", "reviewer")["passed"]) == (6, 0)
    repo.write(".github/agents/reviewer.agent.md", agent.format(f"ON alpha SAY {BAD}"))
    repo.cli("check", expect=1)
    assert (repo.only_skill["name"], repo.only_skill["regressions"]) == ("reviewer", ["alpha"])
    assert "cannot run a custom agent" in repo.cli("check", "--provider", "codex", expect=2).err


def test_a_skill_that_a_custom_agent_preloads_is_part_of_it(repo):
    repo.write(".github/agents/reviewer.agent.md", "---\ndescription: Reviews.\nskills: [helper, gone]\n---\nReview.")
    repo.skill("helper", word="nothing")
    repo.suite("reviewer", [fixture(name, STARTS, word="review") for name in NAMES])
    repo.record_baseline()
    repo.skill("helper", word="nothing", body=f"ON alpha SAY {BAD}\nSAY {GOOD}")
    repo.cli("check", expect=1)
    assert repo.only_skill["delta"] == pytest.approx(5 / 6) and "took" not in repo.comment
    assert 'no skill "gone"' in repo.cli("lint", expect=0).out


def command(repo, source):
    repo.config(provider="command")
    repo.write("agent.py", f"import json, os, pathlib, subprocess, sys, time\nprompt = sys.stdin.read()\n{source}\n")
    return "--command", f"{shlex.quote(sys.executable)} agent.py 'a b; $HOME'"


def test_a_command_gets_the_prompt_a_staged_workspace_and_few_variables(repo):
    flags = command(
        repo,
        'skills = [path.name for path in pathlib.Path(".agents/skills").glob("*")]\n'
        'env = os.environ\nseen = [prompt, sys.argv[1], os.listdir(env["HOME"]), env.get("OTHER"), env["MY_TOKEN"]]\n'
        'print(json.dumps({"answer": ("feat " if skills else "") + json.dumps(seen), "skills_loaded": skills}))',
    )
    repo.cli("run", *flags, "--pass-env", "MY_TOKEN", env={"OTHER": "x", "MY_TOKEN": "a-long-secret"}, expect=0)
    assert (repo.report()["passed"], repo.report("without")["passed"]) == (6, 0)
    assert (
        repo.report()["details"][0]["trials"][0]["answer"] == 'feat ["commit for alpha", "a b; $HOME", [], null, "***"]'
    )


def test_plain_output_is_the_answer_but_cannot_show_a_trigger(repo):
    flags = command(repo, "print('feat: plain')")
    assert "skills_loaded" in repo.cli("run", *flags, expect=3).out
    repo.suite(fixtures=[fixture("a", {"type": "tool_called", "value": "search"})])
    assert "tools_called" in repo.cli("run", *flags, expect=3).out
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", *flags, expect=0)
    assert repo.statuses() == {"a": "pass"}
    repo.cli("run", *command(repo, "print('edited agent')"), expect=0)
    assert repo.statuses() == {"a": "fail"}


def test_a_change_that_breaks_the_commands_script_is_red(repo):
    works = "print('feat' if list(pathlib.Path('.agents/skills').glob('*')) else 'no')"
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.record_baseline(*command(repo, works))
    repo.cli("check", *command(repo, "print('no')"), expect=1)
    assert repo.only_skill["regressions"] == ["a"]


def test_a_commands_failure_is_an_error(repo):
    assert "exit code 1: boom" in repo.cli("run", *command(repo, "print('feat'); sys.exit('boom')"), expect=3).text


def test_a_key_in_a_programs_error_is_hidden_before_that_is_shortened(repo):
    flags = command(repo, "sys.exit(os.environ['SKILL_EVALS_API_KEY'] + '.' * 580)")
    assert KEY[-15:] not in repo.cli("check", *flags, expect=3).text + repo.read(".skill-evals/out/result.json")


@pytest.mark.parametrize("how", ["time-out", "interrupt"])
def test_the_whole_process_group_is_killed(repo, tmp_path, how):
    mark = tmp_path / "pid"
    flags = command(
        repo, f"child = subprocess.Popen(['sleep', '60'])\nopen({str(mark)!r}, 'w').write(str(child.pid))\nchild.wait()"
    )
    repo.suite(fixtures=[fixture("a", FIRES)])
    (scratch := tmp_path / "scratch").mkdir()
    process = repo.start("run", *flags, "--timeout", 3 if how == "time-out" else 60, env={"TMPDIR": str(scratch)})
    while process.poll() is None and not (mark.exists() and mark.read_text()):
        time.sleep(0.05)
    if how == "interrupt":
        process.send_signal(signal.SIGTERM)
    process.communicate(timeout=20)
    assert process.returncode == (3 if how == "time-out" else 130) and list(scratch.iterdir()) == []
    status = Path(f"/proc/{mark.read_text()}/stat")
    assert not status.exists() or " Z " in status.read_text()


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("copilot", "COPILOT_GITHUB_TOKEN"), ("claude-code", "CLAUDE_CODE_OAUTH_TOKEN"), ("codex", "CODEX_API_KEY")],
)
def test_a_missing_credential_or_program_is_a_clear_error(repo, tmp_path, provider, variable):
    # An empty PATH, so that no agent of this machine can be found.
    env = {"SKILL_EVALS_API_KEY": None, "SKILL_EVALS_BASE_URL": None, "PATH": str(tmp_path / "none")}
    assert variable in repo.cli("run", "--provider", provider, env=env, expect=3).err
    assert "npm install -g" in repo.cli("run", "--provider", provider, env={**env, variable: KEY}, expect=3).err


def test_in_the_action_copilot_gets_the_workflows_token_and_no_other_input(job, pr, tmp_path):
    (tmp_path / "bin").mkdir()
    (double := tmp_path / "bin/copilot").write_text(
        f"#!/bin/sh\nenv > {tmp_path}/seen\necho No authentication found >&2\nexit 1\n"
    )
    double.chmod(0o755)
    options = {"provider": "copilot", "api_key": "", "base_url": "", "concurrency": 1}
    ran = job.pull_request(
        expect=3, env={"PATH": f"{double.parent}:{pr.env['PATH']}", "ACTIONS_RUNTIME_TOKEN": "x"}, **options
    )
    seen = (tmp_path / "seen").read_text()
    assert "COPILOT_GITHUB_TOKEN=ghs_" in seen and "INPUT_" not in seen and "ACTIONS_" not in seen
    assert "copilot-requests: write" in ran.out and f"GH_HOST=127.0.0.1:{job.github.server_port}" in seen
