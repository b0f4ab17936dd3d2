"""What a skill needs in order to work, and its trials do not give it."""

import re
from fnmatch import fnmatchcase

from skill_evals.core.errors import Problems
from skill_evals.core.invocation import invocation_of
from skill_evals.core.suite import Fixture, Skill, Suite
from skill_evals.core.text import quoted
from skill_evals.settings.providers import provider_of
from skill_evals.settings.values import Settings

_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".ps1")


def script_out_of_reach(skill: Skill, settings: Settings) -> str:
    """A script of the skill that its instructions name, where the agent has no shell to run it. Otherwise ""."""
    can_have_shell = settings.routing != "prompt" or not provider_of(settings).builtin_loop
    if (settings.allow_shell and can_have_shell) or provider_of(settings).always_runs_commands:
        return ""
    files = {**skill.files, **{place: linked.file for place, linked in skill.links.files.items()}}
    for place, file in files.items():
        is_script = file.executable or place.endswith(_SCRIPT_SUFFIXES)
        if is_script and place.lstrip("./") in skill.body:
            return place
    return ""


def check_needs(suite: Suite, problems: Problems) -> None:
    """Warns of links that the agent cannot follow, and of fixtures that `paths` would keep the skill from."""
    skill = suite.skill
    for link in skill.links.refused:
        message = f"the agent is not given {quoted(link.path)}, since {link.why}"
        problems.warn(link.file, link.line, message, "copy what the skill needs into its folder, or remove the link")
    patterns = skill.front_matter.get("paths")
    if isinstance(patterns, str):
        patterns = re.split(r",(?![^{]*\})", patterns)
    if not patterns or not isinstance(patterns, list):
        return
    globs = [str(pattern).strip() for pattern in patterns]
    for fixture in suite.fixtures:
        if not (fixture.must_not_fire or invocation_of(skill, fixture.prompt) or has_match(fixture, globs)):
            message = "Claude Code lists a skill with `paths` only after it reads a matching file"
            fix = f"give fixtures such as {quoted(fixture.name)} a matching file in `files`, and name it in the prompt"
            problems.warn(fixture.file, fixture.line, message, fix)
            return


def has_match(fixture: Fixture, globs: list[str]) -> bool:
    """Errs towards a match, since it only decides a warning."""
    loose = [re.sub(r"\*\*/|\{[^}]*\}", "*", glob) for glob in globs]
    return any(fnmatchcase(path, f"*{glob}*") for path in (*fixture.files, *fixture.staged) for glob in loose)
