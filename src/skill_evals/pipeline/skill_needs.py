"""What a skill needs in order to work, and its trials do not give it."""

from skill_evals.core.suite import Skill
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
