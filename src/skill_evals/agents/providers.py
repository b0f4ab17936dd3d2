"""Builds the agent that a run's settings describe."""

import threading
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from skill_evals.agents import harness
from skill_evals.agents.agent import Agent, Task
from skill_evals.agents.credentials import Credential, Credentials
from skill_evals.agents.endings import with_files
from skill_evals.agents.manual import Person
from skill_evals.agents.preparation import Preparation
from skill_evals.agents.processes import Processes, file_named
from skill_evals.agents.workspace import open_workspace
from skill_evals.domain import limits
from skill_evals.domain.errors import HaltError, MissingKeyError
from skill_evals.domain.text import content_digest, digest, is_binary
from skill_evals.domain.transcript import Responder, Transcript
from skill_evals.models.chat import ChatModel
from skill_evals.models.extras import Extras
from skill_evals.models.meter import Meter
from skill_evals.models.retrying import Retrier
from skill_evals.models.throttle import Throttle
from skill_evals.models.warming import Prefixes, WarmingModel
from skill_evals.redaction.redactor import Redactor
from skill_evals.settings.model_options import MODEL_OPTIONS
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.values import Settings

if TYPE_CHECKING:
    import requests

_SERVER_HASH_LENGTH = 12


class Agents:
    """Builds each agent once. Those on one endpoint share its connections and its back-off."""

    def __init__(
        self,
        root: Path,
        environ: Mapping[str, str],
        meter: Meter,
        processes: Processes,
        clock: Callable[[], float],
        *,
        installs: bool,
        redact: Redactor,
        person: Person | None = None,
        exposed_event: str = "",
    ) -> None:
        """`exposed_event` names the event of a job that holds secrets and reads a fork's files."""
        self.exposed_event = exposed_event
        self.preparation = Preparation(root, environ, processes, redact)
        self._root = root
        self._environ = environ
        self._path = environ.get("PATH", "")
        self._meter = meter
        self._processes = processes
        self._clock = clock
        self._installs = installs
        self._credentials = Credentials(root, environ, processes, redact)
        self._person = person
        self._agents: dict[tuple[Settings, Credential], Agent] = {}
        self._unbuildable: dict[Settings, HaltError] = {}
        self._throttles: dict[str, Throttle] = {}
        self._extras: dict[tuple[str, str, str], Extras] = {}
        self._prefixes: dict[tuple[str, str, str], Prefixes] = {}
        self._versions: dict[str, str] = {}
        self._session: requests.Session | None = None
        self._lock = threading.Lock()

    def why_no_sandbox(self) -> str:
        """Why commands cannot be confined here, or "". The first call runs the sandbox's self-test."""
        return self._processes.sandbox(self._path).why_unavailable()

    def identity(self, settings: Settings) -> str:
        """A digest of all that shapes an answer but the task and the responder, which a fork could not know."""
        provider = PROVIDERS[settings.provider]
        program = []
        if provider.runs_own_script:
            program = [self._argument(word) for word in settings.command]
        loop = harness.DIGEST if provider.builtin_loop else ""
        # What a fixture may do inside the sandbox is in the fingerprints of its own answers.
        permissions = (bool(settings.allow_write), bool(settings.allow_shell))
        return digest(settings.provider, settings.model, _model_options(settings), loop, program, permissions)

    def responder(self, settings: Settings, judging: Settings | None = None) -> Responder:
        """The server and the program's version that would answer, as far as this run can know them."""
        provider = PROVIDERS[settings.provider]
        if provider.asks_a_person or provider.embedded_model:
            return Responder()
        try:
            variable = self.credential(settings, judging).variable
        except HaltError:
            if not settings.base_url:
                # The address may be withheld along with the key.
                return Responder()
            variable = ""
        server = _server(variable if variable in provider.cloud_switches else _url(settings))
        return Responder(server, "" if provider.builtin_loop else self._version(settings.provider))

    def _version(self, provider: str) -> str:
        # Imported here, since the installer loads the HTTP library.
        from skill_evals.agents.clis.version import program_version

        if provider not in self._versions:
            self._versions[provider] = program_version(
                provider, self._path, self._processes, may_install=self._installs
            )
        return self._versions[provider]

    def _argument(self, word: str) -> str:
        """What a word of the command counts as. A script counts by its text, so an edit makes its answers stale."""
        if not (file := file_named(word, self._root)):
            return word
        with file.open("rb") as opened:
            data = opened.read(limits.FILE_BYTES)
        # An interpreter differs from machine to machine, and is not the agent.
        return file.name if is_binary(data) else content_digest(data)

    def credential(self, settings: Settings, judging: Settings | None = None) -> Credential:
        """The key for these settings. `judging` holds the settings under test when `settings` are their judge's."""
        if PROVIDERS[settings.provider].asks_a_person:
            if self._person is None:
                raise MissingKeyError("provider `manual` needs a person, and only `run` and `init` wait for one")
            return Credential()
        return self._credentials.find(settings, judging)

    def get(self, settings: Settings, judging: Settings | None = None) -> Agent:
        credential = self.credential(settings, judging)
        with self._lock:
            # Or each trial that waited here would try a failed download again.
            if settings in self._unbuildable:
                raise self._unbuildable[settings]
            if (settings, credential) not in self._agents:
                try:
                    self._agents[settings, credential] = self._build(settings, credential)
                except HaltError as error:
                    self._unbuildable[settings] = error
                    raise
            return self._agents[settings, credential]

    def with_script_results(self, task: Task, transcript: Transcript) -> Transcript:
        """Runs the `script` checks of an agent that needed no workspace. Giving it one would change its request."""
        if transcript.cut_by or task.scripts.checks.keys() <= transcript.findings.keys():
            return transcript
        with open_workspace(task, self._path, self._processes) as workspace:
            return with_files(transcript, workspace)

    def _build(self, settings: Settings, credential: Credential) -> Agent:
        if PROVIDERS[settings.provider].asks_a_person:
            agent: Agent = _implementation(settings)(self._person, self._processes, self._path)
            return agent
        if not PROVIDERS[settings.provider].builtin_loop:
            return self._build_driver(settings, credential)
        # Imported here, as the driver is, so that a run loads only the agent that it calls.
        from skill_evals.agents.builtin import BuiltinAgent

        model = self._build_model(settings, credential)
        return BuiltinAgent(model, settings, self._processes, self._path)

    def _build_driver(self, settings: Settings, credential: Credential) -> Agent:
        from skill_evals.agents.clis.driver import Driver, ProgramSetup

        setup = ProgramSetup(
            settings=settings,
            key_variable=credential.variable,
            root=self._root,
            environ=self._environ,
            processes=self._processes,
            may_install=self._installs,
            access=self._credentials.access(settings, credential),
        )
        adapter = _implementation(settings)(setup)
        return Driver(adapter, setup, self._retrier(settings))

    def _build_model(self, settings: Settings, credential: Credential) -> ChatModel:
        model_class: Callable[..., ChatModel] = _implementation(settings)
        if PROVIDERS[settings.provider].embedded_model:
            return model_class(settings, self._root, self._meter)
        # Imported here, so that a run that calls nothing does not load the HTTP library.
        from skill_evals.models.endpoint import Endpoint, open_session

        if self._session is None:
            self._session = open_session(settings.concurrency, self._environ)
        retrier = self._retrier(settings)
        served = (settings.provider, _url(settings), settings.model)
        extras = self._extras.setdefault(served, Extras())
        access = self._credentials.access(settings, credential)
        endpoint = Endpoint(_url(settings), settings, self._session, retrier, self._clock, extras, access)
        prefixes = self._prefixes.setdefault(served, Prefixes(self._meter, self._clock))
        return WarmingModel(model_class(endpoint, settings), prefixes)

    def _retrier(self, settings: Settings) -> Retrier:
        service = _url(settings) or settings.provider
        if service not in self._throttles:
            self._throttles[service] = Throttle(settings.concurrency, self._meter, self._clock)
        return Retrier(self._throttles[service], self._meter, settings.retries)


def _implementation(settings: Settings) -> Any:
    """The class that the provider's row names."""
    module, _, name = PROVIDERS[settings.provider].implementation.rpartition(".")
    return getattr(import_module(f"skill_evals.{module}"), name)


def _url(settings: Settings) -> str:
    return settings.base_url or PROVIDERS[settings.provider].default_url


def _server(address: str) -> str:
    """A hash of the address. It leaves out a login and a query, which may hold a key, and the optional `/v1`."""
    url = urlsplit(address)
    host = url.netloc.rpartition("@")[2].lower()
    return digest(host, url.path.rstrip("/").removesuffix("/v1"))[:_SERVER_HASH_LENGTH]


def _model_options(settings: Settings) -> dict[str, object]:
    """The options that are set and that the provider heeds."""
    options = {}
    for option in MODEL_OPTIONS:
        value = getattr(settings, option.name)
        # Routing by tools is what an unset `routing` means.
        is_set = value not in (None, "", "tools")
        if is_set and option.name not in PROVIDERS[settings.provider].unsupported:
            options[option.name] = value
    return options
