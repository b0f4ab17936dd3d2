"""What `lint` finds in skills and custom agents."""

import re

from skill_evals.agents.harness import catalog_line
from skill_evals.domain import limits
from skill_evals.domain.errors import Problems
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import quoted, suggest
from skill_evals.files.tree import join
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE

_COMPATIBILITY_CHARACTERS = 500


def check_loading(repository: Repository, problems: Problems) -> None:
    """Warn where a real agent would load other skills than the author means it to."""
    for folder in repository.disabled:
        message = "agents still load a skill in a `_disabled-*` folder; skill-evals leaves it out"
        problems.warn(join(folder, SKILL_FILE), 1, message, "delete it, or move it out of the skills folder")
    for skill in repository.skills:
        if skill.folder.startswith(".claude/skills/") and skill.folder.count("/") > 2:
            problems.warn(skill.file, 1, "Claude Code does not list a skill inside a group", "move it up")
    for skill in repository.all_skills:
        _check_name(skill, problems)
        _check_compatibility(skill, problems)
        _check_paths(skill, problems)
        _check_invoked(skill, repository, problems)
    _check_preloads(repository, problems)
    for catalog in repository.catalogs:
        _check_catalog_size(catalog, problems)


def check_untested(repository: Repository, problems: Problems) -> None:
    # A skill whose suite cannot be read looks untested too.
    if not any(problem.severity == "error" for problem in repository.problems):
        for skill in repository.untested:
            fix = f"run `skill-evals init {repository.label(skill)}`"
            problems.warn(skill.file, 1, "no suite tests this skill", fix)


def _check_name(skill: Subject, problems: Problems) -> None:
    """Warn of a name that the specification refuses, or that Copilot drops though the specification allows it."""
    name = skill.name
    faults = {
        "has capitals": name != name.lower(),
        "starts or ends with a hyphen": name != name.strip("-"),
        "has two hyphens in a row": "--" in name,
        "has characters other than letters, digits and hyphens": bool(re.search(r"[^\w-]|_", name)),
        "is not ASCII": not name.isascii(),
    }
    if found := [fault for fault, holds in faults.items() if holds]:
        message = f"agents may drop this skill, since its name {quoted(name)} {' and '.join(found)}"
        fix = "name the skill and its folder with a-z, 0-9 and single hyphens between them"
        problems.warn(skill.file, _line_of(skill, "name"), message, fix)


def _check_compatibility(skill: Subject, problems: Problems) -> None:
    value = skill.front_matter.get("compatibility")
    if isinstance(value, list | dict) or len(str(value)) > _COMPATIBILITY_CHARACTERS:
        message = f"the specification allows only a text of {_COMPATIBILITY_CHARACTERS} characters in `compatibility`"
        problems.warn(skill.file, _line_of(skill, "compatibility"), message, "write it as one short sentence")


def _check_paths(skill: Subject, problems: Problems) -> None:
    if not skill.front_matter.get("paths"):
        return
    line = _line_of(skill, "paths")
    message = "with `paths:`, Claude Code offers this skill only once the agent works on a matching file"
    problems.warn(
        skill.file, line, message, "give each fixture a matching file under `files`, and name it in the prompt"
    )


def _check_invoked(skill: Subject, repository: Repository, problems: Problems) -> None:
    if skill.listed:
        return
    fixtures = [fixture for suite in repository.suites if suite.skill is skill for fixture in suite.fixtures]
    prompts = [fixture.prompt for fixture in fixtures if not fixture.must_not_fire]
    if prompts and all(invocation_of(skill, prompt) for prompt in prompts):
        return
    message = "`disable-model-invocation` keeps this skill out of the catalog, so it loads only by name"
    fix = f"start each of its prompts with `/{skill.name}`"
    problems.warn(skill.file, _line_of(skill, "disable-model-invocation"), message, fix)


def _line_of(skill: Subject, key: str) -> int:
    found = re.search(rf"^{key}:", skill.text, re.MULTILINE)
    return skill.text.count("\n", 0, found.start()) + 1 if found else 1


def _check_preloads(repository: Repository, problems: Problems) -> None:
    known = [skill.name for skill in repository.shared_catalog]
    for agent in repository.agents:
        for name in agent.preloads:
            if name in known:
                continue
            fix = suggest(name, known) if known else "remove it from `skills:`"
            problems.warn(agent.file, 1, f"there is no skill {quoted(name)} for this agent to load", fix)


def _check_catalog_size(catalog: tuple[Subject, ...], problems: Problems) -> None:
    listed = [skill for skill in catalog if skill.listed]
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
