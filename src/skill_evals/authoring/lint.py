"""Everything that can be found wrong without a model."""

from skill_evals.agents.harness import catalog_line
from skill_evals.agents.providers import Agents
from skill_evals.core import limits
from skill_evals.core.errors import Problem, Problems
from skill_evals.core.suite import Suite
from skill_evals.core.text import plural, quoted, suggest
from skill_evals.files.tree import join
from skill_evals.grading.static_checks import always_passes, never_passes
from skill_evals.pipeline.plan import check_repository, check_versions, head_versions
from skill_evals.settings.values import Settings
from skill_evals.store.results import Results
from skill_evals.suites.fixtures import FIXTURE_FILES
from skill_evals.suites.prose_checks import is_about_a_deed
from skill_evals.suites.repository import Repository
from skill_evals.suites.skills import SKILL_FILE


def lint(repository: Repository, agents: Agents) -> list[Problem]:
    problems = Problems()
    if repository.suites or not repository.skills:
        check_repository(repository, problems)
    else:
        problems.extend(repository.problems)
    # The provider and its address often come from the workflow, so their absence here is no fault.
    for version in head_versions(repository, agents).values():
        if version.settings.provider and version.settings.model:
            found = Problems()
            check_versions(repository, [version], found)
            problems.extend(problem for problem in found if problem.line)
    _check_skills(repository, problems)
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
            problems.warn(
                skill.file, 1, "no suite tests this skill", f"run `skill-evals init {repository.label(skill)}`"
            )
    for skill in repository.skills:
        if skill.folder.startswith(".claude/skills/") and skill.folder.count("/") > 2:
            problems.warn(skill.file, 1, "Claude Code does not list a skill inside a group", "move it up")
    known = [skill.name for skill in repository.skills]
    for agent in repository.agents:
        for name in (name for name in agent.preloads if name not in known):
            fix = suggest(name, known) if known else "remove it from `skills:`"
            problems.warn(agent.file, 1, f"there is no skill {quoted(name)} for this agent to load", fix)
    listed, size = [skill for skill in repository.skills if skill.listed], 0
    for index, skill in enumerate(listed):
        if (size := size + len(catalog_line(skill))) > limits.CATALOG_CHARACTERS:
            message = (
                f"the catalog passes Copilot's reported budget of {limits.CATALOG_CHARACTERS:,} characters here, "
                f"so {len(listed) - index} of {len(listed)} skills may lose their description and stop firing"
            )
            problems.warn(skill.file, 1, message, "shorten the descriptions, or install fewer skills together")
            break


def _check_stray_suites(repository: Repository, problems: Problems) -> None:
    tree, suites = repository.tree, {suite.folder for suite in repository.suites}
    groups = [folder for name in tree.names("evals") if (folder := join("evals", name)) not in suites]
    folders = ["evals", *(join(group, name) for group in groups for name in tree.names(group))]
    folders += [join(skill.folder, "evals") for skill in repository.skills if skill.folder]
    for file in (join(folder, name) for folder in folders for name in FIXTURE_FILES if name in tree.names(folder)):
        problems.warn(file, 1, "this file is not read", "move it to evals/SKILL/ at the repository's root")


def _check_suite(suite: Suite, settings: Settings, problems: Problems) -> None:
    if suite.fixtures and suite.skill.listed and not any(fixture.must_not_fire for fixture in suite.fixtures):
        message = "no fixture checks that the skill stays silent, so it could fire on everything and pass"
        problems.warn(suite.file, 1, message, "add a must-not-fire case: a near miss with `triggered: false`")
    for fixture in suite.fixtures:
        name = quoted(fixture.name)
        if fixture.assertions and all(
            always_passes(each, fixture, suite.skill, settings) for each in fixture.assertions
        ):
            message = f"fixture {name} cannot fail: any answer meets its assertions"
            problems.warn(fixture.file, fixture.line, message, "assert something that only a good answer has")
        else:
            for assertion in fixture.assertions:
                if always_passes(assertion, fixture, suite.skill, settings):
                    message = f"this `{assertion.type}` assertion of {name} cannot fail"
                    problems.warn(fixture.file, assertion.line, message, "tighten it or remove it")
        if cause := never_passes(fixture, suite.skill, settings):
            problems.warn(fixture.file, fixture.line, f"fixture {name} cannot pass: {cause}", "correct its assertions")
    judged = [(fixture, each) for fixture in suite.fixtures for each in fixture.assertions if each.type == "judge"]
    if deeds := [(fixture.file, each.line) for fixture, each in judged if is_about_a_deed(str(each.value))]:
        message = f"{plural(len(deeds), 'check')} here on what the agent did, while the judge sees only its answer"
        problems.warn(*deeds[0], message, "describe the answer, or use `triggered` or `tool_called`")
    if drafts := [fixture for fixture in suite.fixtures if fixture.draft]:
        message = f"{plural(len(drafts), 'fixture')} still marked as drafts"
        problems.warn(drafts[0].file, drafts[0].line, message, "review each, then remove its `draft`")
