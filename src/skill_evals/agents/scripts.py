"""Runs a fixture's `setup` and `script` checks in one trial's workspace."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.agents.processes import Finished, Processes, StoppedError
from skill_evals.domain import limits
from skill_evals.domain.errors import TrialError
from skill_evals.domain.scripts import ANSWER_VARIABLE, SUITE_VARIABLE, TRANSCRIPT_VARIABLE, Script
from skill_evals.domain.text import ending, quoted
from skill_evals.domain.transcript import Finding, Transcript

# The shell's exit codes for a program that cannot be executed, and for one that is not found.
_CANNOT_START = (126, 127)


class ScriptRunner:
    """The scripts of one trial. They share a home that is not the agent's, which may hold its key.

    Their home and their files lie in the trial's folder only while one of them runs, and the agent does not run then.
    """

    def __init__(self, task: Task, processes: Processes, root: Path, aside: Path, environ: Mapping[str, str]) -> None:
        """`aside` is a folder that the agent can neither read nor write."""
        self._plan = task.scripts
        self._is_confined = task.rights.scripts != "open"
        self._processes = processes
        self._root = root
        self._stored_home = aside / "script-home"
        self._stored_home.mkdir(mode=0o700)
        # A name that the agent cannot guess, and so cannot take.
        self._home = root.with_name(f"home-{os.urandom(8).hex()}")
        self._environ = {**environ, "HOME": str(self._home)}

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
        # The copy lasts only as long as its script, so that the agent can neither read nor change what checks it.
        with tempfile.TemporaryDirectory(dir=self._root.parent, ignore_cleanup_errors=True) as folder:
            suite, transcript_file = Path(folder, "suite"), Path(folder, "transcript.json")
            _write_files(script, suite)
            environ = {**self._environ, SUITE_VARIABLE: str(suite)}
            if transcript:
                transcript_file.write_text(json.dumps(_for_scripts(transcript)), encoding="utf-8")
                environ[TRANSCRIPT_VARIABLE] = str(transcript_file)
                answer_file = Path(folder, "answer.txt")
                answer_file.write_text(transcript.answer, encoding="utf-8", errors="replace")
                environ[ANSWER_VARIABLE] = str(answer_file)
            # One stream, so that errors stand where they happened. The agent may have removed its workspace.
            argv = ["/bin/sh", "-c", f"exec 2>&1; cd {self._root.name} || exit 1; {script.run}"]
            with self._at_home():
                done = self._start(argv, environ)
        # These folders are new in each trial, and would make every report differ.
        output = (done.stdout + done.stderr).replace(str(suite), f"${SUITE_VARIABLE}").replace(f"{self._root}/", "")
        return replace(done, stdout=output.strip(), stderr="")

    @contextmanager
    def _at_home(self) -> Iterator[None]:
        # An earlier script may have removed its home.
        with suppress(OSError):
            self._stored_home.rename(self._home)
        try:
            yield
        finally:
            with suppress(OSError):
                self._home.rename(self._stored_home)

    def _start(self, argv: list[str], environ: Mapping[str, str]) -> Finished:
        with ExitStack() as stack:
            if self._is_confined:
                cell = stack.enter_context(self._processes.cell(self._root.parent, environ["PATH"]))
                installed = self._processes.installed
                argv = cell.command(argv, installed.folders if installed else ())
            try:
                return self._processes.run(argv, self._root.parent, environ, self._plan.seconds)
            except StoppedError as stopped:
                return stopped.done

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
