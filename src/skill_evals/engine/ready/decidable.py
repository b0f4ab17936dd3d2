"""The one rule for what a run can decide. A check that it cannot decide is taken out before any call, and named."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from skill_evals.agents.providers import Agents
from skill_evals.domain.errors import InputError
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.suite import Assertion, Fixture, Subject, Suite
from skill_evals.engine.ready.needs import Lack, Setup
from skill_evals.files.tree import FileTree
from skill_evals.grading.grade import check_name
from skill_evals.grading.static_checks import settled_checks
from skill_evals.settings.providers import with_defaults
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.suites.repository import Repository


def decidable(
    repository: Repository,
    agents: Agents | None = None,
    base: Repository | None = None,
    replays: Callable[[Settings], bool] = lambda _settings: False,
) -> Repository:
    """The repository with only the checks that can be decided in its fixtures, and the others in `not_evaluated`.

    `replays` says of a suite's settings whether recorded results stand in for its calls and scripts.
    `agents` would run the trials. Without them, this machine is taken to lack nothing.
    """
    listed_at_base = {skill.file for skill in base.all_skills if skill.listed} if base else set()
    suites = []
    for suite in repository.suites:
        settings = with_defaults(repository.settings(suite))
        if not suite.skill.listed:
            by_name = replace(suite, fixtures=tuple(_as_a_user_would_ask(each, suite.skill) for each in suite.fixtures))
            # A change that hides a skill must record the new prompts, which is how its author says that it is meant.
            if suite.skill.file not in listed_at_base or _is_recorded(by_name, repository.tree, settings):
                suite = by_name
        acts = settings.allow_shell or any(fixture.acts for fixture in suite.fixtures)
        is_replayed = acts and replays(settings)
        setup = Setup(suite.skill, repository.skills_around(suite.skill), settings, is_replayed, agents)
        suites.append(_decidable_suite(suite, setup))
    return replace(repository, suites=tuple(suites))


def _as_a_user_would_ask(fixture: Fixture, skill: Subject) -> Fixture:
    """Other tools hand the agent the skill, so their cases do not name one that loads only when it is named."""
    if not fixture.imported or not fixture.in_delta or invocation_of(skill, fixture.prompt):
        return fixture
    by_name = f"/{skill.name} {fixture.prompt}"
    return replace(fixture, prompt=by_name) if invocation_of(skill, by_name) else fixture


def _is_recorded(suite: Suite, tree: FileTree, settings: Settings) -> bool:
    reports = Baseline(Results(tree, suite, settings.profile), settings, {})
    with suppress(InputError):
        return any(reports.detail(fixture) for fixture in suite.fixtures if fixture.imported and fixture.in_delta)
    return False


def _decidable_suite(suite: Suite, setup: Setup) -> Suite:
    not_evaluated = list(suite.not_evaluated)
    with_unread_checks = {check.fixture for check in suite.unaccepted}
    fixtures = []
    for fixture in suite.fixtures:
        if lack := setup.lack_for_fixture(fixture):
            not_evaluated.append(_entry(fixture, None, lack))
            continue
        lacks = _lacks(fixture, setup)
        own = [_entry(fixture, check, lacks[check.key]) for check in fixture.assertions if check.key in lacks]
        not_evaluated += own
        is_partial = fixture.name in with_unread_checks or any(not entry.known_failure for entry in own)
        if not (own or is_partial):
            fixtures.append(fixture)
        elif checks := tuple(check for check in fixture.assertions if check.key not in lacks):
            fixtures.append(replace(fixture, assertions=checks, is_partial=is_partial))
    return replace(suite, fixtures=tuple(fixtures), not_evaluated=tuple(dict.fromkeys(not_evaluated)))


def _lacks(fixture: Fixture, setup: Setup) -> dict[str, Lack]:
    """Why a check cannot be decided, by the key of each such check."""
    lacks = {key: Lack(cause, "correct the check, or remove it") for key, cause in settled_checks(fixture).items()}
    for check in fixture.assertions:
        if lack := setup.lack_for_check(check, fixture):
            lacks[check.key] = lack
    return lacks


def _entry(fixture: Fixture, check: Assertion | None, lack: Lack) -> NotEvaluated:
    """The entry for one check, or with None for the whole fixture."""
    whole = NotEvaluated(fixture.name, "", lack.cause, lack.fix, fixture.file, fixture.line, fixture.known_failure)
    if check is None:
        return whole
    why = check.known_failure or fixture.known_failure
    return replace(whole, check=check_name(check), line=check.line or fixture.line, known_failure=why)
