"""Runs one trial of an agent program in a staged workspace with an empty home."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from skill_evals.agents.agent import Task
from skill_evals.agents.clis.confinement import Confinement, confining
from skill_evals.agents.clis.sessions import Exchange, joined
from skill_evals.agents.endings import with_files
from skill_evals.agents.mocking.host import hosting
from skill_evals.agents.processes import Finished, Processes, StoppedError
from skill_evals.agents.workspace import Workspace, open_workspace
from skill_evals.domain.errors import TrialError
from skill_evals.domain.spending import Usage
from skill_evals.domain.transcript import Tokens, Transcript
from skill_evals.models.access import Access
from skill_evals.models.chat import no_answer
from skill_evals.models.retrying import Retrier
from skill_evals.settings.providers import CA_VARIABLE, provider_of
from skill_evals.settings.values import Settings

DEFAULT_TIMEOUT = 600.0
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
NETWORK_VARIABLES = (*_PROXIES, *map(str.lower, _PROXIES), CA_VARIABLE, "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")


@dataclass(frozen=True)
class ProgramSetup:
    """What an adapter knows of the run: the settings, the key and the machine."""

    settings: Settings
    # The variable that the key came from, which tells an API key from a subscriber's token.
    key_variable: str
    root: Path
    environ: Mapping[str, str] = field(repr=False)
    processes: Processes
    may_install: bool
    access: Access = field(default_factory=Access)

    def current_key(self) -> str:
        return self.access.key.current()

    def network(self) -> dict[str, str]:
        """The variables that name proxies and certificates."""
        variables = self.inherited(*NETWORK_VARIABLES)
        if authority := variables.get(CA_VARIABLE):
            # The program starts in another folder, and Node reads a variable of its own.
            variables[CA_VARIABLE] = str(Path(authority).absolute())
            variables.setdefault("NODE_EXTRA_CA_CERTS", variables[CA_VARIABLE])
        return variables

    def inherited(self, *names: str) -> dict[str, str]:
        return {name: self.environ[name] for name in names if name in self.environ}


@dataclass(frozen=True)
class Launch:
    """How to start an agent program. `environ` is added to the workspace's."""

    argv: Sequence[str]
    environ: Mapping[str, str] = field(repr=False)
    stdin: str
    # What it writes outside the trial's folders.
    writable: Sequence[Path] = ()


class Adapter(Protocol):
    """What is particular to one agent program: how to start it, and how to read its output."""

    # Whether its silence can be a provider's empty reply, passed on as a success.
    relays_provider: bool

    def prepare(self, task: Task, workspace: Workspace, walls: Confinement) -> Launch:
        """Stages the skills where this agent looks, and says how to start it."""

    def resume(self, first: Launch, earlier: Sequence[Exchange], prompt: str, workspace: Workspace) -> Launch:
        """Says how to start it for a later turn of a conversation. `first` is what `prepare` gave."""

    def read(self, done: Finished, task: Task, workspace: Workspace) -> Transcript:
        """Turns the output of one turn into a transcript, or raises the error that it reports."""

    def usage(self, done: Finished, workspace: Workspace, before: Usage) -> Usage:
        """What one turn used, as far as the program says, even if it failed. The earlier turns used `before`."""


class Driver:
    """An agent that runs a program through its adapter, and tries again after an outage.

    A conversation then starts over, since the failed turn has left its traces in the session and the workspace.
    """

    def __init__(self, adapter: Adapter, setup: ProgramSetup, retrier: Retrier) -> None:
        self._adapter = adapter
        self._setup = setup
        self._retrier = retrier

    def run(self, task: Task) -> Transcript:
        return self._setup.access.call(self._retrier, lambda _: self._attempt(task))

    def probe(self, task: Task, expected: frozenset[str]) -> Transcript:
        """Run the whole trial. These programs report a load too late for stopping to save a request."""
        return self.run(task)

    def _attempt(self, task: Task) -> Transcript:
        setup = self._setup
        with open_workspace(task, setup.environ.get("PATH", ""), setup.processes) as workspace:
            with hosting(task.mocks, workspace) as host, self._walls(task, workspace) as walls:
                if walls.distrusts_workspace:
                    walls.confine_git()
                launch = self._adapter.prepare(task, workspace, walls)
                transcript = self._converse(task, launch, walls)
            if self._adapter.relays_provider and not transcript.cut_by:
                host.check_connected(setup.settings.provider)
            return with_files(host.completed(transcript), workspace)

    def _walls(self, task: Task, workspace: Workspace) -> AbstractContextManager[Confinement]:
        if provider_of(self._setup.settings).runs_own_script:
            return nullcontext(Confinement(task, workspace, None))
        return confining(task, workspace, self._setup.processes)

    def _converse(self, task: Task, first: Launch, walls: Confinement) -> Transcript:
        """Run the program once for each turn, until one breaks down."""
        workspace = walls.workspace
        exchanges: list[Exchange] = []
        spent = Usage()
        launch, turn = first, task
        for prompt in task.turns:
            if exchanges:
                launch = self._adapter.resume(first, exchanges, prompt, workspace)
                turn = replace(task, prompt=prompt, invocation=None)
                # The retrier has counted the first.
                self._retrier.meter.start_call()
            done = self._start(launch, walls)
            usage = self._adapter.usage(done, workspace, spent)
            spent = Usage(spent.tokens + usage.tokens, dollars=(spent.dollars or 0) + (usage.dollars or 0))
            transcript = self._read(done, usage, turn, workspace)
            exchanges.append(Exchange(prompt, done, transcript))
            if transcript.cut_by:
                break
        return joined([exchange.transcript for exchange in exchanges])

    def _start(self, launch: Launch, walls: Confinement) -> Finished:
        setup, workspace = self._setup, walls.workspace
        passed_on = setup.inherited(*setup.settings.pass_env) | setup.network()
        environ = {**passed_on, **workspace.environ, **launch.environ}
        argv = walls.program(launch.argv, environ, launch.writable)
        timeout = setup.settings.timeout or DEFAULT_TIMEOUT
        try:
            done = setup.processes.run(argv, workspace.root, environ, timeout, launch.stdin)
        except StoppedError as stopped:
            done = stopped.done
        # An error quotes only its end, and half a key is no longer recognised.
        return replace(done, stderr=setup.access.redact(done.stderr))

    def _read(self, done: Finished, usage: Usage, task: Task, workspace: Workspace) -> Transcript:
        """The transcript of one turn, whose usage is entered on the meter."""
        is_counted = usage.tokens != Tokens() or bool(usage.dollars)
        # Before anything is raised: a run that fails is billed for what it used.
        if is_counted:
            self._retrier.meter.record(usage)
        try:
            transcript = self._adapter.read(done, task, workspace)
        except (LookupError, TypeError, AttributeError) as error:
            provider = self._setup.settings.provider
            raise TrialError(f"the output of {provider} cannot be read ({error!r}); use its pinned version") from error
        is_silent = not (transcript.answer.strip() or transcript.tools or transcript.cut_by)
        if self._adapter.relays_provider and is_silent:
            raise no_answer()
        if not is_counted and not transcript.cut_by:
            # An answer with no counts was not free. Its cost is unknown.
            self._retrier.meter.record(usage)
        return replace(transcript, tokens=usage.tokens)
