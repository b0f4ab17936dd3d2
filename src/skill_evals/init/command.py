"""The use case `init`: a first suite, config and workflow. It overwrites nothing."""

import json
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import ceil
from pathlib import Path
from typing import IO

from skill_evals.domain.errors import HaltError, Problems, TrialError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Tokens
from skill_evals.drafts.asking import drafting_settings
from skill_evals.engine.caller import Caller
from skill_evals.engine.project import Project
from skill_evals.files.tree import join
from skill_evals.fixtures.file import FIXTURE_FILES
from skill_evals.init.drafting import drafted, drafting_task, starter
from skill_evals.init.from_conversation import add_draft
from skill_evals.init.subjects import find_subject, name_and_heading
from skill_evals.models.prices import Prices
from skill_evals.render.templating import load_template
from skill_evals.settings.provider_checks import check_settings
from skill_evals.settings.providers import judge_settings, provider_of, with_defaults
from skill_evals.settings.reading import CONFIG_FILES
from skill_evals.settings.values import Settings
from skill_evals.suites.workflows import WORKFLOWS

_SETTINGS_TO_SAVE = ("provider", "model", "routing", "skills_dirs")
# The cap, for each so many fixtures. A fresh run takes about five calls for one.
_MAX_COST = 5
_MAX_CALLS = 2000
_FIXTURES_UNDER_A_CAP = 250
_FIXTURES_OF_A_NEW_SUITE = 10


@dataclass(frozen=True, kw_only=True)
class WorkflowInputs:
    """The inputs that say where the first workflow's key goes and what it may spend. An empty one is left out."""

    provider: str = ""
    model: str = ""
    max_cost: float | None = None
    max_calls: int | None = None


def workflow_inputs(project: Project) -> WorkflowInputs:
    """The provider, and a cap that has room for the weekly run. An input would beat the config's own cap."""
    inputs = _pinned(project)
    config = project.head.config.values
    if "max_cost" in config or "max_calls" in config:
        return inputs
    fixtures = sum(len(suite.fixtures) for suite in project.head.suites)
    fixtures += _FIXTURES_OF_A_NEW_SUITE * len(project.head.untested)
    size = max(ceil(fixtures / _FIXTURES_UNDER_A_CAP), 1)
    if _every_model_has_a_price(project):
        return replace(inputs, max_cost=_MAX_COST * size)
    return replace(inputs, max_calls=_MAX_CALLS * size)


def _pinned(project: Project) -> WorkflowInputs:
    """The provider, unless a suite has another, which the input would overrule."""
    settings, head = project.settings, project.head
    if any(head.settings(suite).provider != settings.provider for suite in head.suites):
        return WorkflowInputs()
    # The config's model counts only for the config's provider.
    if head.config.values.get("provider") not in (None, settings.provider):
        return WorkflowInputs(provider=settings.provider, model=settings.model)
    return WorkflowInputs(provider=settings.provider)


def _every_model_has_a_price(project: Project) -> bool:
    prices = project.prices()
    for suite in (None, *project.head.suites):
        settings = with_defaults(project.head.settings(suite))
        for each in (settings, judge_settings(settings)):
            if not has_price(each, prices):
                return False
    return True


def has_price(settings: Settings, prices: Prices) -> bool:
    """Whether a cap in dollars can be kept. A person reports no tokens, and a script need not."""
    provider = provider_of(settings)
    if not settings.provider or provider.asks_a_person or provider.runs_own_script:
        return False
    return prices.cost(settings.provider, settings.model, Tokens(1, 1), settings.base_url) is not None


def subjects_to_start(project: Project, names: Sequence[str]) -> list[Subject]:
    """The named subjects, or else every skill that has no suite. Raises what is wrong with them or the settings."""
    subjects = [find_subject(project, name) for name in names] or project.head.untested
    problems = Problems()
    problems.extend(problem for problem in project.head.problems if problem.file in CONFIG_FILES)
    if "provider" in project.given:
        check_settings(project.settings, "command line", problems)
    problems.raise_errors()
    return list(dict.fromkeys(subjects))


def existing_suite(project: Project, subject: Subject) -> str:
    """The file of a suite that the subject has, or that stands where its first would go, or ""."""
    folder = join("evals", name_and_heading(project, subject)[0])
    existing = [suite.file for suite in project.head.suites_of(subject)]
    existing += [join(folder, file) for file in FIXTURE_FILES if file in project.tree.names(folder)]
    return next(iter(existing), "")


def start_suites(
    project: Project, subjects: Sequence[Subject], workflow: str, *, draft: bool, log: IO[bytes] | None = None
) -> list[str]:
    """Writes the subjects' suites, the config and the workflow, if they are missing. Returns the suites' names.

    The conversation in `log` is added to the suite as a draft.
    """
    # One connection for all drafts, so that the caps count them together.
    connect = cache(lambda: project.connect(attended=True)[1].caller)
    names = []
    for subject in subjects:
        name, heading = name_and_heading(project, subject)
        folder = join("evals", name)
        if log:
            name = add_draft(project, subject, name, heading, log)
        elif existing := existing_suite(project, subject):
            kept = Code.INSTRUCTION_SUITE_KEPT if subject.kind == "instructions" else Code.SUITE_KEPT
            project.host.console.tell(Fact.of(kept, file=existing))
        else:
            project.writer.require_writable(project.root / folder)
            text = ""
            if draft and project.settings.provider:
                text = _draft(project, subject, connect, is_alone=len(subjects) == 1)
            _create(project, join(folder, FIXTURE_FILES[0]), heading + (text or starter(subject)))
        names.append(name)
    _create_config(project)
    _create_workflow(project, workflow)
    return names


def _draft(project: Project, skill: Subject, connect: Callable[[], Caller], *, is_alone: bool) -> str:
    """The text of a suite that the model drafted, or "" after saying why there is none."""
    tell, problems = project.host.console.tell, Problems()
    check_settings(project.settings, CONFIG_FILES[0], problems)
    if errors := [problem for problem in problems if problem.severity == "error"]:
        tell(Fact.of(Code.NO_DRAFTS, cause=errors[0].message))
        return ""
    settings = drafting_settings(project.settings)
    tell(Fact.of(Code.DRAFTING, provider=settings.provider))
    caller = connect()
    try:
        reply = caller.answer(with_defaults(settings), drafting_task(skill))
    except (TrialError, HaltError) as error:
        # Bare starters for all the rest would keep the next `init` from drafting them.
        if isinstance(error, HaltError) and not is_alone:
            raise
        tell(Fact.of(Code.NO_DRAFTS, cause=error))
        return ""
    text = drafted(skill, reply.answer)
    if not text:
        tell(Fact.of(Code.DRAFTS_UNUSABLE))
    return text


def _create_config(project: Project) -> None:
    values = {name: project.given[name] for name in _SETTINGS_TO_SAVE if name in project.given}
    if values and not project.tree.kind(CONFIG_FILES[1]):
        lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items()]
        _create(project, CONFIG_FILES[0], "".join(lines))


def _create_workflow(project: Project, text: str) -> None:
    for name in project.tree.names(WORKFLOWS):
        file = join(WORKFLOWS, name)
        if project.tree.kind(file) == "file" and b"/skill-evals@" in project.tree.read(file):
            project.host.console.tell(Fact.of(Code.WORKFLOW_KEPT, file=file))
            return
    file = join(WORKFLOWS, "skill-evals.yml")
    if _create(project, file, text):
        project.host.console.tell(Fact.of(Code.WORKFLOW_NEEDS_ACCOUNT, file=file))


def _create(project: Project, file: str, text: str) -> bool:
    """Writes the file unless it exists, and returns whether it did."""
    if os.path.lexists(project.root / file):
        project.host.console.tell(Fact.of(Code.FILE_KEPT, file=file))
        return False
    project.writer.write(project.root / file, text)
    project.host.console.tell(Fact.of(Code.FILE_WRITTEN, file=file))
    return True


def render_workflow(settings: Settings, inputs: WorkflowInputs) -> str:
    """The workflow that `init` writes for these settings."""
    command = json.dumps(shlex.join(settings.command), ensure_ascii=False) if settings.command else ""
    template = load_template(Path(__file__).with_name("workflow.yml.j2"))
    return template.render(provider=provider_of(settings), command=command, inputs=inputs)


def steps_after_init(suites: Sequence[str], *, has_provider: bool) -> str:
    first = "" if has_provider else f"write {CONFIG_FILES[0]} with `provider:` and `model:`, "
    arguments = f"{shlex.quote(suites[0])} --accept" if len(suites) == 1 else "--accept"
    return (
        f"Next: {first}review the fixtures (one at least must check the answer, or only routing is tested), "
        f"run `skill-evals run {arguments}`, and commit it all."
    )
