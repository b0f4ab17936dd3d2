"""Wires one repository to the pipeline."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path

from skill_evals.agents.providers import Agents
from skill_evals.domain.errors import Problems, WriteError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import SkillResult
from skill_evals.engine.base_commit import Base, BaseFinder
from skill_evals.engine.caller import Caller
from skill_evals.engine.event import Event
from skill_evals.engine.loop import Engine
from skill_evals.engine.machine import Machine
from skill_evals.engine.ready.key_guard import check_key_destinations
from skill_evals.files.git import Git
from skill_evals.files.trees import CommitTree, FolderTree
from skill_evals.files.writing import Writer
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.models.meter import Meter
from skill_evals.models.prices import Prices
from skill_evals.redaction.redactor import secrets_among
from skill_evals.settings.reading import Config, parse_setting, read_config, read_variables
from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import DEFAULT_SKILLS_DIRS, Settings
from skill_evals.store.cache import Cache
from skill_evals.suites.loading import RepositoryLoader
from skill_evals.suites.repository import Repository

# The settings as typed, by name. None is one that was not given.
Flags = Mapping[str, str | bool | None]


def find_root(start: Path) -> Path:
    """The nearest folder with suites, so that commands work from inside a skill too; else git's root."""
    folders = [start, *start.parents]
    top = next((folder for folder in folders if (folder / ".git").exists()), start)
    for folder in folders[: folders.index(top)]:
        if _holds_suites(folder) and not (folder / "SKILL.md").exists() and not _is_tested_from(top, folder):
            return folder
    return top


def _is_tested_from(top: Path, folder: Path) -> bool:
    """Whether a package leaves the suites of its `.agents/skills` to the repository around it."""
    if (folder / "evals").is_dir():
        return False
    return any((top / "evals" / skill.name).is_dir() for skill in folder.glob(".agents/skills/*"))


def _holds_suites(folder: Path) -> bool:
    """Many projects have an `evals/` for other purposes, so the name alone shows nothing."""
    if (folder / ".agents").is_dir():
        return True
    if not (folder / "evals").is_dir():
        return False
    signs = ["evals/config.yml", "evals/*/fixtures.y*ml", "evals/*/evals.json"]
    signs += [f"{skills}/*/SKILL.md" for skills in DEFAULT_SKILLS_DIRS]
    return any(any(folder.glob(sign)) for sign in signs)


class Project:
    """A repository with the flags of one command. `origin` words where a flag's value came from, for messages."""

    def __init__(
        self,
        host: Machine,
        flags: Flags,
        root: Path | None = None,
        environ: Mapping[str, str] | None = None,
        origin: str = "--{}",
        *,
        installs_agents: bool = False,
    ) -> None:
        self.host = host
        self.environ = host.environ if environ is None else environ
        self.root = root or find_root(Path.cwd())
        self._start = root or Path.cwd()
        self.git = Git(self.root, self.environ)
        host.processes.keep_out(self._checkout or self.root)
        self.writer = Writer(self.root)
        self._installs_agents = installs_agents
        # The action finds these in its comment.
        self.kept_reds: tuple[SkillResult, ...] = ()
        self._problems = Problems()
        self.given = read_variables(self.environ, self._problems)
        for name, value in flags.items():
            if value is not None:
                self.given |= parse_setting(name, str(value), origin.format(SETTINGS[name].flag), 0, self._problems)
        if self.environ.get("GITHUB_EVENT_NAME") == "schedule":
            # Only new answers can show that the model has drifted.
            self.given.setdefault("fresh", True)
        self.loader = RepositoryLoader(ASSERTION_TYPES, self.given)

    @property
    def _checkout(self) -> Path | None:
        return next((each for each in (self.root, *self.root.parents) if (each / ".git").exists()), None)

    @property
    def event(self) -> Event:
        return self.host.event

    @cached_property
    def tree(self) -> FolderTree:
        # In the action the checkout's folder is always `workspace`.
        at_top = (self.root / ".git").exists()
        name = self.environ.get("GITHUB_REPOSITORY", "").rpartition("/")[2] if at_top else ""
        return FolderTree(self.root, self.git, name)

    @cached_property
    def _config(self) -> Config:
        """The loader reports its problems, so they are dropped here."""
        return read_config(self.tree, Problems())

    @cached_property
    def settings(self) -> Settings:
        """The run's own, which are needed even when a suite cannot be read."""
        return self._config.resolve(self.given)

    def prices(self, base: Base | None = None) -> Prices:
        """The config's prices over the library's. The base's beat the head's, or a change could move its own cap."""
        at_head = self._config.prices
        if base is None:
            return Prices(at_head)
        at_base = base.repository.config.prices
        if self.settings.max_cost is None:
            return Prices({**at_head, **at_base})
        # Under a cap, the change may price only a model that would otherwise have no price.
        return Prices(at_base, fallbacks=at_head)

    @cached_property
    def head(self) -> Repository:
        repository = self.loader.load(self.tree)
        if any(self._problems):
            self._problems.extend(repository.problems)
            self.check_flags()
        return repository

    @cached_property
    def prefix(self) -> str:
        """The way from the top of the checkout to the root, with a `/` after it."""
        return "" if (self.root / ".git").exists() else self.git.ask("rev-parse", "--show-prefix")

    @property
    def top(self) -> Path:
        """The top of the checkout."""
        return (self.root, *self.root.parents)[self.prefix.count("/")]

    def check_flags(self) -> None:
        self._problems.raise_errors()

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.host.console.tell(Fact.of(Code.WARNING, text=warning))

    @contextmanager
    def warning_of_failed_writes(self) -> Iterator[None]:
        """For writes whose failure must not cost the verdict."""
        try:
            yield
        except WriteError as error:
            self.warn(map(str, error.problems))

    def base_tree(self, ref: str = "", token: str = "") -> CommitTree | None:
        token = token or self.environ.get("GITHUB_TOKEN", "")
        tree = BaseFinder(self.git, self.event, self.environ, token, self.host.processes).find(ref, self.tree.name)
        if tree:
            self.host.cleanup.callback(tree.close)
        return tree

    def folder(self, setting: str) -> Path:
        """A flag's path starts from where the command was typed; a file's, from the repository's root."""
        start = self._start if setting in self.given else self.root
        return Path(os.path.normpath(start / getattr(self.settings, setting)))

    def from_root(self, names: Iterable[str]) -> tuple[str, ...]:
        """Skills as they were named, but with a path such as `.` or `../x` starting from the root."""
        return tuple(map(self._from_root, dict.fromkeys(names)))

    def _from_root(self, name: str) -> str:
        path = Path(os.path.normpath(self._start / name))
        if name.startswith((".", "/")) and self.root in path.parents and os.path.lexists(path):
            return path.relative_to(self.root).as_posix()
        return name

    def connect(self, base: Base | None = None, *, attended: bool = False) -> tuple[Agents, Engine]:
        """The agents and the engine of one run, with a new count of calls. A gate passes its `base`.

        Only an `attended` run may wait for a person.
        """
        self.host.redact.add(secrets_among(self.settings.pass_env, self.environ))
        meter = Meter(self.settings.max_calls, self.settings.max_cost, self.prices(base))
        agents = Agents(
            self.root,
            self.environ,
            meter,
            self.host.processes,
            self.host.clock,
            installs=self._installs_agents,
            redact=self.host.redact,
            person=self.host.person if attended else None,
            exposed_event=self.event.name if self.event.exposes_secrets_to_fork else "",
        )
        if trusted := base or self._base_of_pull_request():
            check_key_destinations(self.head, trusted, agents)
        caller = Caller(agents, meter, self.host.redact)
        week = date.fromisoformat(self.host.today).toordinal() // 7
        return agents, Engine(caller, self._cache, self.settings.concurrency, self.host.console, week, self.kept_reds)

    def _base_of_pull_request(self) -> Base | None:
        """On a pull request, the files are as untrusted for `run` and `coverage` as for the gate."""
        if self.event.pull_request and (tree := self.base_tree()):
            return Base(self.loader.load(tree), tree.commit)
        return None

    @cached_property
    def _cache(self) -> Cache | None:
        folder = self.folder("cache_dir")
        if self._is_committed(folder):
            self.host.console.tell(Fact.of(Code.CACHE_COMMITTED, folder=self.settings.cache_dir))
            return None
        return Cache(folder, self.writer, lambda warning: self.warn([warning]))

    def _is_committed(self, folder: Path) -> bool:
        """A change could commit answers of its own making, or a link or submodule that leads to some."""
        top = self._checkout
        if top is None or not folder.is_relative_to(top) or not os.path.lexists(folder):
            return False
        steps = [each for each in (folder, *folder.parents) if each.is_relative_to(top) and each != top]
        if any(step.is_symlink() or (step != self.root and (step / ".git").exists()) for step in steps):
            return True
        return any(not path.endswith(".gitignore") for path in self.git.ask("ls-files", "--", str(folder)).splitlines())
