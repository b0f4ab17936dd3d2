"""Runs a fixture's `setup` and `script` checks in one trial's workspace."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from skill_evals.agents.processes import Finished, Processes, StoppedError
from skill_evals.domain import limits
from skill_evals.domain.errors import TrialError
from skill_evals.domain.scripts import ANSWER_VARIABLE, SUITE_VARIABLE, TRANSCRIPT_VARIABLE, Script, ScriptPlan
from skill_evals.domain.text import ending, quoted
from skill_evals.domain.transcript import Finding, Transcript

# The shell's exit codes for a program that cannot be executed, and for one that is not found.
_CANNOT_START = (126, 127)


class ScriptRunner:
    """The scripts of one trial. They share a home that is not the agent's, which may hold its key."""

    def __init__(
        self, plan: ScriptPlan, processes: Processes, root: Path, home: Path, environ: Mapping[str, str]
    ) -> None:
        self._plan = plan
        self._processes = processes
        self._root = root
        self._home = home
        self._environ = {**environ, "HOME": str(home)}

    def set_up(self, setup: Script) -> None:
        """Raises TrialError unless it succeeds, since the agent is not to blame for a workspace that is not ready."""
        done = self._run(setup, None)
        if done.code != 0:
            raise TrialError(f"`setup` {quoted(setup.run)} failed: {_excerpt(self._account_of(done))}")

    def checked(self, transcript: Transcript) -> Transcript:
        """The transcript with the result of each `script` check. Raises TrialError for one that cannot start."""
        findings = dict(transcript.findings)
        stopped_after = 0.0
        for key, script in self._plan.checks.items():
            done = self._run(script, transcript)
            if done.code in _CANNOT_START:
                raise TrialError(f"the script {quoted(script.run)} cannot start: {_excerpt(self._account_of(done))}")
            if done.stopped_by == "time_limit":
                stopped_after = self._plan.seconds
            findings[key] = Finding(done.code == 0, self._account_of(done))
        return replace(transcript, findings=findings, script_stopped_after=stopped_after)

    def _run(self, script: Script, transcript: Transcript | None) -> Finished:
        self._home.mkdir(exist_ok=True)
        # The copy lasts only as long as its script, so that the agent can neither read nor change what checks it.
        with tempfile.TemporaryDirectory(dir=self._home.parent, ignore_cleanup_errors=True) as folder:
            suite, transcript_file = Path(folder, "suite"), Path(folder, "transcript.json")
            _write_files(script, suite)
            environ = {**self._environ, SUITE_VARIABLE: str(suite)}
            if transcript:
                transcript_file.write_text(json.dumps(_for_scripts(transcript)), encoding="utf-8")
                environ[TRANSCRIPT_VARIABLE] = str(transcript_file)
                answer_file = Path(folder, "answer.txt")
                answer_file.write_text(transcript.answer, encoding="utf-8", errors="replace")
                environ[ANSWER_VARIABLE] = str(answer_file)
            # One stream, so that errors stand where they happened.
            argv = ["/bin/sh", "-c", f"exec 2>&1; {script.run}"]
            try:
                done = self._processes.run(argv, self._root, environ, self._plan.seconds)
            except StoppedError as stopped:
                done = stopped.done
        # These folders are new in each trial, and would make every report differ.
        output = (done.stdout + done.stderr).replace(str(suite), f"${SUITE_VARIABLE}").replace(f"{self._root}/", "")
        return replace(done, stdout=output.strip(), stderr="")

    def _account_of(self, done: Finished) -> str:
        """A script's output, and after it what stopped the script."""
        if done.stopped_by == "time_limit":
            return f"{done.stdout}\n(stopped at the time limit of {self._plan.seconds:g} s; raise `timeout`)".strip()
        if done.stopped_by:
            return f"its output is past the limit of {limits.RESPONSE_BYTES // limits.MIB} MiB"
        if done.code != 0 and not done.stdout:
            return f"exit code {done.code}, with no output"
        return done.stdout


def _excerpt(output: str) -> str:
    return ending(output, limits.SCRIPT_OUTPUT_CHARACTERS)


def _write_files(script: Script, folder: Path) -> None:
    folder.mkdir()
    for path, data in script.files.contents.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o755)


def _for_scripts(transcript: Transcript) -> dict[str, object]:
    """What `$SKILL_EVALS_TRANSCRIPT` holds. Unlike a report, it has every key even where that is empty."""
    return {
        "answer": transcript.answer.strip(),
        "earlier_answers": transcript.earlier_answers,
        "skills_loaded": transcript.skills_loaded,
        "tools": [asdict(use) for use in transcript.tools],
        "files": dict(transcript.files),
    }
