"""What a skill needs in order to work, and its trials do not give it."""

from skill_evals.domain.errors import Problems
from skill_evals.domain.suite import Skill, Suite
from skill_evals.domain.text import quoted
from skill_evals.settings.providers import provider_of
from skill_evals.settings.values import Settings

_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".ps1")


def check_script_in_reach(suite: Suite, settings: Settings, problems: Problems) -> None:
    """Warns where the agent is told to run a script and has no shell. The checks may well pass without it."""
    lacks_shell = any(fixture.in_delta and not fixture.mocks.commands for fixture in suite.fixtures)
    if lacks_shell and (script := _script_out_of_reach(suite.skill, settings)):
        message = f"the skill names its script {quoted(script)}, and the agent has no shell to run it"
        fix = "mock the script under `commands` in the fixtures that need it, or pass `--allow-shell`"
        problems.warn(suite.skill.file, 1, message, fix)


def _script_out_of_reach(skill: Skill, settings: Settings) -> str:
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
