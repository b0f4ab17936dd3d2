"""What `init` prints and writes."""

import json
import shlex
from pathlib import Path

from skill_evals.init.command import WorkflowInputs
from skill_evals.render.templating import load_template
from skill_evals.settings.providers import provider_of
from skill_evals.settings.reading import CONFIG_FILES
from skill_evals.settings.values import Settings


def render_workflow(settings: Settings, inputs: WorkflowInputs) -> str:
    """The workflow that `init` writes for these settings."""
    command = json.dumps(shlex.join(settings.command), ensure_ascii=False) if settings.command else ""
    template = load_template(Path(__file__).with_name("workflow.yml.j2"))
    return template.render(provider=provider_of(settings), command=command, inputs=inputs)


def steps_after_init(suite: str, *, has_provider: bool) -> str:
    first = "" if has_provider else f"write {CONFIG_FILES[0]} with `provider:` and `model:`, "
    return (
        f"Next: {first}review the fixtures (one at least must check the answer, or only routing is tested), "
        f"run `skill-evals run {shlex.quote(suite)}`, and commit it all."
    )
