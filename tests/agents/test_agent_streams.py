"""What the pinned agent programs really printed, replayed through the CLI. tests/e2e/record_streams.py records it."""

import json
import re
import shutil

import pytest

from tests.e2e.agents import PROGRAMS, repository
from tests.e2e.record_streams import FIXTURE, MAX_TURNS, STREAMS
from tests.repo import FIRES, GOOD, fixture

STAND_IN = """\
#!/bin/sh
case "$1" in exec-server | skill | --version) exit 0 ;; esac
cat > /dev/null
echo started >> "{starts}"
[ -f "{recording}/usage.json" ] && cp "{recording}/usage.json" "$HOME"
cat "{recording}/stdout.jsonl"
exit "$(cat "{recording}/exit-code")"
"""
READING_TOOL = {"copilot": "view", "claude-code": "Read", "codex": "exec_command"}

each_program = pytest.mark.parametrize("provider", PROGRAMS)


class Replay:
    """A repository whose agent program is a stand-in that prints a copy of one recording."""

    def __init__(self, folder, model, provider, name):
        recording = shutil.copytree(STREAMS / provider / name, folder / "recording")
        self.stdout, self._starts = recording / "stdout.jsonl", folder / "starts"
        program = folder / "bin" / PROGRAMS[provider].command
        program.parent.mkdir()
        program.write_text(STAND_IN.format(recording=recording, starts=self._starts))
        program.chmod(0o755)
        self.repo = repository(folder, model, program.parent, provider)
        self.repo.own_process = False
        # Not confined, since the stand-in keeps its files outside the trial.
        self.repo.env["SKILL_EVALS_ALLOW_SHELL"] = "true"
        self.repo.suite(fixtures=[FIXTURE])

    def run(self, *flags, mode="with", expect=0):
        return self.repo.cli("run", "--mode", mode, "--max-turns", MAX_TURNS, *flags, expect=expect)

    @property
    def trial(self):
        return self.repo.report()["details"][0]["trials"][0]

    @property
    def starts(self):
        return len(self._starts.read_text().splitlines())


@pytest.fixture
def replay(tmp_path, model):
    return lambda provider, name: Replay(tmp_path, model, provider, name)


@each_program
def test_a_loaded_skill_the_last_answer_and_the_tokens_are_read(replay, provider):
    program = replay(provider, "skill-loaded")
    program.run()
    trial = program.trial
    assert (trial["status"], trial["skills_loaded"], trial["answer"]) == ("pass", ["committer"], GOOD)
    cached = {"cached": 80} if provider == "claude-code" else {}
    assert trial["tokens"] == {"input": 200, "output": 20, **cached}


@each_program
def test_a_load_that_failed_is_no_trigger(replay, provider):
    program = replay(provider, "skill-misspelt")
    program.run()
    assert (program.trial["status"], program.trial["skills_loaded"]) == ("fail", [])
    assert [tool["succeeded"] for tool in program.trial["tools"]] == [False]


@each_program
def test_tools_are_listed_in_order_and_reading_a_skills_file_loads_it(replay, provider):
    program, reading = replay(provider, "tools-used"), READING_TOOL[provider]
    used, unused = (
        {"type": "tool_called", "value": reading},
        {"type": "tool_called", "value": reading, "arguments": "deploy"},
    )
    program.repo.suite(fixtures=[fixture("alpha", used), fixture("bravo", unused)])
    program.run()
    assert program.repo.statuses() == {"alpha": "pass", "bravo": "fail"}
    first, second = program.trial["tools"]
    assert first["name"] == second["name"] == reading
    assert "notes.txt" in first["arguments"] and "rival/SKILL.md" in second["arguments"]
    assert program.trial["skills_loaded"] == ["rival"]
    assert "the notes" in first["result"] and "result" not in second


@pytest.mark.parametrize(("provider", "succeeded"), [("copilot", False), ("claude-code", False), ("codex", True)])
def test_a_call_that_never_ended_is_still_listed(replay, provider, succeeded):
    """Codex alone leaves a command running in the background."""
    program = replay(provider, "tools-used")
    lines = program.stdout.read_text().splitlines()
    program.stdout.write_text("\n".join(line for line in lines if "the notes" not in line))
    program.run()
    (unfinished,) = [tool for tool in program.trial["tools"] if "notes.txt" in tool["arguments"]]
    assert unfinished.get("succeeded", True) is succeeded and "result" not in unfinished


@each_program
def test_a_conversation_is_an_error_where_no_session_is_named(replay, provider):
    program = replay(provider, "skill-loaded")
    program.stdout.write_text(re.sub('"(session_id|sessionId|thread_id)"', '"other"', program.stdout.read_text()))
    program.repo.suite(fixtures=[{"name": "talk", "turns": ["commit", "yes"], "assertions": FIXTURE["assertions"]}])
    assert "named no session to resume" in program.run(expect=3).text
    assert program.starts == 1


@each_program
def test_a_refused_key_stops_the_run_at_once(replay, provider):
    program = replay(provider, "key-refused")
    assert "refused the key" in program.run("--retries", 1, expect=3).text
    assert program.starts == 1


@each_program
def test_an_outage_is_tried_again_and_never_graded(replay, provider):
    program = replay(provider, "server-down")
    assert "(attempts: 2)" in program.run("--retries", 1, expect=3).text
    assert program.starts == 2 and list(program.repo.root.glob("evals/committer/results/*.json")) == []


def test_the_turn_limit_of_claude_code_is_named_and_not_tried_again(replay):
    program = replay("claude-code", "turn-limit")
    assert "(turn limit) before this was decided; raise `max_turns`" in program.run("--retries", 1, expect=3).text
    assert program.starts == 1


@pytest.mark.parametrize("provider", ["copilot", "claude-code"])
def test_a_catalog_that_holds_the_skill_spoils_a_trial_without_it(replay, provider):
    program = replay(provider, "skill-loaded")
    program.repo.suite(fixtures=[fixture("alpha")])
    ran = program.run(mode="without", expect=3)
    assert "lists a skill named committer even without ours" in ran.text


@pytest.mark.parametrize("provider", ["copilot", "claude-code"])
def test_a_catalog_that_lacks_the_skill_spoils_a_trial_with_it(replay, provider):
    program = replay(provider, "skill-loaded")
    program.repo.skill("unlisted")
    program.repo.suite("unlisted", [FIXTURE])
    assert "dropped the skill unlisted from its catalog" in program.run("unlisted", expect=3).text


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize(("answer", "passed"), [("never said", 0), (GOOD, 1)])
def test_a_change_that_repairs_a_dropped_skill_takes_few_calls(replay, deterministic, answer, passed):
    program = replay("claude-code", "skill-loaded")
    repo = program.repo
    fixtures = [fixture("alpha", FIRES, {"type": "contains", "value": answer})]
    repo.suite(fixtures=fixtures, min_delta="off", deterministic=deterministic)
    # The stand-in lists the skill only in the mode with it, and only once it is repaired.
    stand_in = program.stdout.parent.parent / "bin/claude"
    dropping = f'grep -qs SAY .claude/skills/committer/SKILL.md || exec sed s/committer/other/g "{program.stdout}"\n'
    stand_in.write_text(stand_in.read_text().replace('cat "', f'{dropping}cat "'))
    repo.skill(body="Broken.")
    repo.start_branch()
    repo.skill()
    repo.cli("check", "--max-calls", 40, expect=0)
    assert repo.gate_report()["passed"] == passed
    assert program.starts <= 12


@each_program
def test_a_program_that_dies_before_the_answer_is_never_graded(replay, provider):
    program = replay(provider, "skill-loaded")
    program.stdout.write_text(program.stdout.read_text().partition(GOOD)[0])
    program.stdout.with_name("exit-code").write_text("137")
    assert "exit code 137" in program.run(expect=3).text


@each_program
def test_lines_that_are_no_events_are_passed_over(replay, provider):
    program = replay(provider, "skill-loaded")
    unknown = json.dumps({"type": "from.a.later.version"})
    program.stdout.write_text(f"A new version is out.\n[]\n{unknown}\n{program.stdout.read_text()}")
    program.run()
    assert (program.trial["status"], program.trial["answer"]) == ("pass", GOOD)
