"""Everything that can be found wrong without a model."""

from skill_evals.agents.harness import catalog_line
from skill_evals.agents.providers import Agents
from skill_evals.changes.comparison import versions_of
from skill_evals.core import limits
from skill_evals.core.errors import Problem, Problems
from skill_evals.core.suite import Fixture, Skill, Suite
from skill_evals.core.text import plural, quoted, suggest
from skill_evals.files.tree import join
from skill_evals.grading.static_checks import always_passes, never_passes
from skill_evals.pipeline.validation import check_repository, check_versions
from skill_evals.settings.values import Settings
from skill_evals.store.results import Results
from skill_evals.suites.fixtures import FIXTURE_FILES
from skill_evals.suites.prose_checks import is_about_a_deed
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE


def lint(repository: Repository, agents: Agents) -> list[Problem]:
    """Every problem of a repository, with the errors first."""
    problems = Problems()
    if repository.suites or not repository.skills:
        check_repository(repository, problems)
    else:
        problems.extend(repository.problems)
    # The provider and its address often come from the workflow, so their absence here is no fault.
    for version in versions_of(repository, agents).values():
        if version.settings.provider and version.settings.model:
            found = Problems()
            check_versions(repository, [version], found)
            problems.extend(problem for problem in found if problem.line)
    _check_skills(repository, problems)
    _check_preloads(repository, problems)
    _check_catalog_size(repository, problems)
    with problems.collect():
        _check_stray_suites(repository, problems)
    for suite in repository.suites:
        _check_suite(suite, repository.settings(suite), problems)
        for profile in ("", *repository.config.profiles):
            Results(repository.tree, suite, profile).check(problems)
    return sorted(problems, key=lambda problem: (problem.severity, problem.file, problem.line))


def _check_skills(repository: Repository, problems: Problems) -> None:
    for folder in repository.disabled:
        message = "agents still load a skill in a `_disabled-*` folder; skill-evals leaves it out"
        problems.warn(join(folder, SKILL_FILE), 1, message, "delete it, or move it out of the skills folder")
    if not any(problem.severity == "error" for problem in repository.problems):
        for skill in repository.untested:
            fix = f"run `skill-evals init {repository.label(skill)}`"
            problems.warn(skill.file, 1, "no suite tests this skill", fix)
    for skill in repository.skills:
        if skill.folder.startswith(".claude/skills/") and skill.folder.count("/") > 2:
            problems.warn(skill.file, 1, "Claude Code does not list a skill inside a group", "move it up")


def _check_preloads(repository: Repository, problems: Problems) -> None:
    known = [skill.name for skill in repository.skills]
    for agent in repository.agents:
        for name in agent.preloads:
            if name in known:
                continue
            fix = suggest(name, known) if known else "remove it from `skills:`"
            problems.warn(agent.file, 1, f"there is no skill {quoted(name)} for this agent to load", fix)


def _check_catalog_size(repository: Repository, problems: Problems) -> None:
    listed = [skill for skill in repository.skills if skill.listed]
    size = 0
    for index, skill in enumerate(listed):
        size += len(catalog_line(skill))
        if size > limits.CATALOG_CHARACTERS:
            message = (
                f"the catalog passes Copilot's reported budget of {limits.CATALOG_CHARACTERS:,} characters here, "
                f"so {len(listed) - index} of {len(listed)} skills may lose their description and stop firing"
            )
            problems.warn(skill.file, 1, message, "shorten the descriptions, or install fewer skills together")
            break


def _check_stray_suites(repository: Repository, problems: Problems) -> None:
    """Warn of a `fixtures.yml` that is one folder too high or too deep, or beside its skill."""
    tree = repository.tree
    suite_folders = {suite.folder for suite in repository.suites}
    folders = ["evals"]
    for name in tree.names("evals"):
        group = join("evals", name)
        if group not in suite_folders:
            folders += [join(group, inner) for inner in tree.names(group)]
    folders += [join(skill.folder, "evals") for skill in repository.skills if skill.folder]
    fix = "move it to evals/SKILL/ at the repository's root"
    for folder in folders:
        for name in FIXTURE_FILES:
            if name in tree.names(folder):
                problems.warn(join(folder, name), 1, "this file is not read", fix)


def _check_suite(suite: Suite, settings: Settings, problems: Problems) -> None:
    if suite.fixtures and suite.skill.listed and not any(fixture.must_not_fire for fixture in suite.fixtures):
        message = "no fixture checks that the skill stays silent, so it could fire on everything and pass"
        problems.warn(suite.file, 1, message, "add a must-not-fire case: a near miss with `triggered: false`")
    for fixture in suite.fixtures:
        _check_fixture(fixture, suite.skill, settings, problems)
    _check_criteria(suite, problems)
    if drafts := [fixture for fixture in suite.fixtures if fixture.draft]:
        message = f"{plural(len(drafts), 'fixture')} still marked as drafts"
        problems.warn(drafts[0].file, drafts[0].line, message, "review each, then remove its `draft`")


def _check_fixture(fixture: Fixture, skill: Skill, settings: Settings, problems: Problems) -> None:
    name = quoted(fixture.name)
    idle = [each for each in fixture.assertions if always_passes(each, fixture, skill, settings)]
    if idle and len(idle) == len(fixture.assertions):
        message = f"fixture {name} cannot fail: any answer meets its assertions"
        problems.warn(fixture.file, fixture.line, message, "assert something that only a good answer has")
    else:
        for assertion in idle:
            message = f"this `{assertion.type}` assertion of {name} cannot fail"
            problems.warn(fixture.file, assertion.line, message, "tighten it or remove it")
    if cause := never_passes(fixture, skill, settings):
        problems.warn(fixture.file, fixture.line, f"fixture {name} cannot pass: {cause}", "correct its assertions")


def _check_criteria(suite: Suite, problems: Problems) -> None:
    """Warn, once for the suite, of criteria about what the agent did."""
    places = []
    for fixture in suite.fixtures:
        for assertion in fixture.assertions:
            if assertion.type == "judge" and is_about_a_deed(str(assertion.value)):
                places.append((fixture.file, assertion.line))
    if places:
        file, line = places[0]
        message = f"{plural(len(places), 'check')} here on what the agent did, while the judge sees only its answer"
        problems.warn(file, line, message, "describe the answer, or use `triggered` or `tool_called`")
