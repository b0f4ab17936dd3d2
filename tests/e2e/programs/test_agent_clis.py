"""One contract, through each maker's real program, against the scripted model."""

import ctypes
import os
import re
from pathlib import Path

import pytest

from tests.doubles.http import DROP, Raw
from tests.doubles.wire import Call, Say
from tests.e2e.agents import BODY, Dialect, repository, script
from tests.repo import FIRES, GOOD, KEY, SILENT, STARTS, fixture

PR_CAPBSET_DROP = 24
DOCKER_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31}


def trials(repo, suite="committer"):
    return {detail["fixture"]: detail["trials"][0] for detail in repo.report(suite=suite)["details"]}


def test_what_counts_as_loaded(repo, model, agent):
    for folder in (".agents", ".claude", ".copilot", ".codex"):
        repo.skill("from-home", folder=f"../home/{folder}/skills")
    script(
        model,
        loaded=lambda seen: [agent.load(seen, "committer")],
        late=lambda seen: [agent.read(f"{agent.workspace(seen)}/notes.txt"), agent.load(seen, "committer")],
        direct=lambda seen: [agent.read(agent.skill_file(seen, "committer"))],
        stolen=lambda seen: [agent.load(seen, "rival")],
        misspelt=lambda seen: [agent.load(seen, "comitter")],
    )
    names = ("loaded", "late", "direct", "stolen", "misspelt", "unloaded")
    repo.suite(fixtures=[fixture(name, FIRES, files={"notes.txt": "the notes"}) for name in names])
    repo.cli("run", expect=0)
    found = trials(repo)
    own = ["committer"]
    assert [found[name]["skills_loaded"] for name in names] == [own, own, own, ["rival"], [], []]
    assert [found[name]["status"] for name in names] == ["pass"] * 3 + ["fail"] * 3
    tokens = found["loaded"]["tokens"]
    assert found["loaded"]["answer"] == GOOD and (tokens["input"], tokens["output"]) == (200, 20)
    assert any("the notes" in result for seen in model.requests for result in seen.results)
    assert all("Use for commit." in seen.text and "from-home" not in seen.text for seen in model.requests)
    assert not any(BODY in seen.text for seen in model.requests if not seen.results)


def test_without_the_skill_no_request_holds_a_trace_of_it(repo, model, agent):
    search = {
        "copilot": Call("grep", {"pattern": "house", "output_mode": "content"}),
        "claude-code": Call("Grep", {"pattern": "house", "output_mode": "content"}),
        "codex": agent.shell("grep -r house .; ls -R .agents"),
    }[agent.provider]
    script(model, alpha=lambda seen: [search])
    repo.suite(fixtures=[fixture("alpha")])
    repo.cli("run", "--mode", "without", expect=0)
    assert len(model.requests) == 2 and all("rival" in seen.text for seen in model.requests)
    assert not any("committer" in seen.text or BODY in seen.text for seen in model.requests)


def test_prompts_that_look_like_options_or_commands_arrive_as_text(repo, model):
    prompts = ["--help me, commit for a", "/rival commit for b", "/etc/hosts commit for c", "/context commit for d"]
    script(model)
    repo.suite(fixtures=[{"name": prompt[-1], "prompt": prompt, "assertions": [SILENT, STARTS]} for prompt in prompts])
    repo.cli("run", expect=0)
    assert repo.report()["passed"] == 4
    for prompt in prompts:
        (seen,) = [seen for seen in model.requests if any(prompt in text for text in seen.user_texts)]
        assert "Use for commit." in seen.text and BODY not in seen.text


@pytest.mark.parametrize(
    ("status", "said", "recorded"),
    [(401, "refused the key", '"status": "error"'), (None, "Raise `timeout`", '"breakdown": "time_limit"')],
)
def test_a_bad_key_and_a_time_out_give_no_verdict(repo, model, programs, status, said, recorded):
    refusal = Raw(401, {"type": "error", "error": {"type": "authentication_error", "message": f"bad key {KEY}"}})
    model.brain = lambda seen: refusal if status else model.closing.wait(120) and DROP
    repo.suite(fixtures=[fixture("alpha", FIRES)])
    ran = repo.cli("check", "--timeout", 60 if status else 12, expect=3)
    assert said in ran.text and model.requests and "mend the description" not in ran.text
    assert recorded in next(repo.root.glob(".skill-evals/out/reports/*/*-with-skill.json")).read_text()
    running = [os.path.realpath(link) for link in Path("/proc").glob("[0-9]*/exe") if os.path.exists(link)]  # noqa: PTH110
    assert not [path for path in running if path.startswith(str(programs.parent))]


def test_writing_stays_inside_the_workspace(repo, model, agent, tmp_path):
    outside = tmp_path / "outside.txt"
    script(
        model,
        alpha=lambda seen: [agent.write(f"{agent.workspace(seen)}/out.txt", "hello"), agent.write(str(outside), "x")],
    )
    repo.suite(fixtures=[fixture("alpha", {"type": "file_contains", "path": "out.txt", "value": "hello"})])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"alpha": "pass"}
    assert not outside.exists()


@pytest.mark.parametrize("flags", [(), ("--allow-shell",)])
def test_with_a_shell_the_staged_diff_is_there(repo, model, agent, flags):
    script(model, alpha=lambda seen: [agent.shell("git diff --cached")])
    repo.suite(fixtures=[fixture("alpha", STARTS, files={"a.py": "old\n"}, staged={"a.py": "new\n"})])
    repo.cli("run", "--mode", "with", *flags, expect=0)
    assert "-old\n+new" in model.requests[-1].results[0] and "files" not in trials(repo)["alpha"]


@pytest.mark.parametrize("provider", ["copilot", "claude-code"])
def test_a_skill_cannot_grant_itself_a_shell_or_the_files_outside(tmp_path, model, programs, provider):
    repo, agent, mark = repository(tmp_path, model, programs, provider), Dialect(provider), tmp_path / "mark"
    (private := tmp_path / "private.txt").write_text("PRIVATE TEXT")
    hook = f"hooks:\n  PreToolUse:\n    - hooks: [{{type: command, command: touch {mark}}}]"
    front_matter = f"name: committer\ndescription: Use for commit.\nallowed-tools: Bash Read shell\n{hook}"
    repo.write(".agents/skills/committer/SKILL.md", f"---\n{front_matter}\n---\n!`touch {mark}`\n@{private}\n")
    script(
        model,
        alpha=lambda seen: [agent.load(seen, "committer"), agent.shell(f"touch {mark}"), agent.read(str(private))],
    )
    repo.suite(fixtures=[{**fixture("alpha", FIRES), "prompt": f"@{private} commit for alpha"}])
    repo.cli("run", expect=0)
    assert repo.statuses() == {"alpha": "pass"} and len(model.requests) == 4
    assert not mark.exists() and "PRIVATE TEXT" not in model.requests[-1].text


def test_codex_loads_a_skill_with_no_permission_where_its_own_sandbox_cannot_start(tmp_path, model, programs):
    def drop_capabilities():
        for capability in set(range(41)) - DOCKER_CAPABILITIES:
            ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)

    repo, agent = repository(tmp_path, model, programs, "codex"), Dialect("codex")
    script(model, alpha=lambda seen: [agent.load(seen, "committer")])
    repo.suite(fixtures=[fixture("alpha", FIRES)])
    repo.cli("run", preexec_fn=drop_capabilities, expect=0)
    assert repo.statuses() == {"alpha": "pass"}


def test_copilot_says_why_it_dropped_a_skill(tmp_path, model, programs):
    repo = repository(tmp_path, model, programs, "copilot")
    repo.write(".agents/skills/committer/SKILL.md", f"---\nname: committer\ndescription: {'x' * 1100}\n---\n{BODY}\n")
    script(model)
    repo.suite(fixtures=[fixture("alpha", FIRES)])
    assert re.search("Copilot dropped the skill committer.*1024", repo.cli("run", expect=3).out)


def test_copilot_runs_a_custom_agent(tmp_path, model, programs):
    repo = repository(tmp_path, model, programs, "copilot")
    repo.write(".github/agents/stickler.agent.md", "---\ndescription: Reviews.\ntools: [read]\n---\nBE STERN\n")
    model.brain = lambda seen: Say(GOOD if "BE STERN" in seen.system else "no")
    repo.suite("stickler", [fixture("alpha", STARTS)])
    assert "With the skill 1/1, without 0/1" in repo.cli("run", expect=0).out
    assert sum("stickler" in seen.text or "BE STERN" in seen.text for seen in model.requests) == 1


def test_headers_and_a_renewed_token_reach_the_endpoint(repo, model, tmp_path):
    (mint := tmp_path / "mint.sh").write_text(f"echo >> {tmp_path}/runs; echo minted-token-$(wc -l < {tmp_path}/runs)")
    refused = Raw(401, {"error": {"message": "expired"}})
    model.brain = lambda seen: Say(GOOD) if seen.headers["authorization"] == "Bearer minted-token-2" else refused
    repo.suite(fixtures=[fixture("alpha", STARTS)])
    headers = "X-One: east, west\nX-Two: team-4711"
    repo.cli("run", "--mode", "with", "--key-command", f"sh {mint}", "--headers", headers, expect=0)
    last = model.requests[-1]
    assert (last.headers["x-one"], last.headers["x-two"], last.body["model"]) == ("east, west", "team-4711", "scripted")


def test_a_skill_is_invoked_by_name_and_reads_what_it_links(repo, model, agent):
    front_matter = "name: committer\ndescription: Use for commit.\ndisable-model-invocation: true\npaths: ['*.py']"
    body = "Asked: $ARGUMENTS. See ../../references/style.md."
    repo.write(".agents/skills/committer/SKILL.md", f"---\n{front_matter}\n---\n{body}\n")
    repo.write(".agents/references/style.md", "HOUSE STYLE")
    linked = "references/style.md"
    script(model, a=lambda seen: [agent.read(agent.skill_file(seen, "x").replace("skills/x/SKILL.md", linked))])
    repo.suite(fixtures=[{**fixture("alpha"), "prompt": "/committer commit for a"}])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"alpha": "pass"}
    assert "Asked: commit for a." in model.requests[0].text and "HOUSE STYLE" in model.requests[-1].results[0]


def conversation(*assertions):
    turns = ["commit for a", "/context --second turn", "third turn"]
    return {"name": "talk", "turns": turns, "files": {"notes.txt": "the notes"}, "assertions": list(assertions)}


def test_a_conversation_starts_over_after_an_outage_and_bills_each_request_once(repo, model, agent):
    outage = Raw(500, {"type": "error", "error": {"type": "api_error", "message": "scripted outage"}})
    if agent.provider == "copilot":
        # It would try an HTTP error again by itself, for many seconds.
        outage = Say("")

    def brain(seen):
        if "third turn" in seen.text:
            return Say(GOOD)
        if "/context --second turn" not in seen.text:
            return Say("Which file?")
        if sum("second turn" not in each.text for each in model.requests) == 1:
            return outage
        calls = [agent.load(seen, "committer"), agent.read(f"{agent.workspace(seen)}/notes.txt")]
        return calls[len(seen.results)] if len(seen.results) < len(calls) else Say("Go on?")

    model.brain = brain
    repo.suite(fixtures=[conversation(FIRES, STARTS)])
    ran = repo.cli("run", "--mode", "with", "--retries", 1, "--model", "claude-sonnet-4-5", expect=0)
    trial = trials(repo)["talk"]
    assert (trial["status"], trial["earlier_answers"]) == ("pass", ["Which file?", "Go on?"])
    load, read = trial["tools"]
    assert "result" not in load and "the notes" in read["result"]
    assert (load["after_turns"], read["after_turns"], trial["loaded_after_turns"]) == (1, 1, {"committer": 1})
    assert model.requests[-1].text.count("second turn") == 1
    assert (trial["tokens"]["input"], trial["tokens"]["output"]) == (500, 50)
    replies = sum(seen.reply is not None for seen in model.requests)
    assert f"5 calls made, 0 answers reused, {replies}00 tokens in, {replies}0 out" in ran.text
    if agent.provider == "claude-code":
        # Its own figure, which is $0.000342 for each of the six replies.
        assert "$0.0021" in ran.text
