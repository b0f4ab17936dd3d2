"""What `compare` and `init` print and write."""

import json
import shlex
from collections.abc import Iterator

from skill_evals.authoring.compare import Comparison
from skill_evals.authoring.init import WorkflowInputs
from skill_evals.core.result import Delta
from skill_evals.core.text import one_line, plural
from skill_evals.reports.escaping import defuse
from skill_evals.reports.templating import TEMPLATES, load_template
from skill_evals.reports.wording import points
from skill_evals.settings.providers import provider_of
from skill_evals.settings.reading import CONFIG_FILES
from skill_evals.settings.values import Settings
from skill_evals.store.report import Detail, Report


def compare_lines(old: Report, new: Report, found: Comparison) -> Iterator[str]:
    if found.across_modes:
        yield _delta_line(found.delta)
        return
    yield f"Passed {old.score} before and {new.score} now."
    yield from (_detail_line("regressed", detail, detail.reason) for detail in found.regressed)
    yield from (_detail_line("fixed", detail) for detail in found.fixed)
    yield from (_detail_line("added", detail) for detail in found.added)
    yield from (_detail_line("removed", detail) for detail in found.removed)
    yield from (_detail_line("error", detail, detail.reason) for detail in found.errors)
    if found.total_fell:
        yield "Regression: fewer fixtures pass."
    else:
        yield f"{plural(len(found.regressed), 'regression')}."


def _delta_line(delta: Delta | None) -> str:
    if delta is None:
        return "The reports have no graded fixture in common, so they give no delta."
    passed = f"Passed {delta.with_skill} with the skill and {delta.without_skill} without"
    return f"{passed}: a delta of {points(delta.value)} points."


def _detail_line(kind: str, detail: Detail, reason: str = "") -> str:
    line = f"{kind}: {detail.fixture}"
    if detail.model_judged:
        line += " (model-judged)"
    if reason:
        line += f": {reason}"
    return defuse(one_line(line, 500))


def render_workflow(settings: Settings, inputs: WorkflowInputs) -> str:
    """The workflow that `init` writes for these settings."""
    command = json.dumps(shlex.join(settings.command), ensure_ascii=False) if settings.command else ""
    template = load_template(TEMPLATES / "workflow.yml.j2")
    return template.render(provider=provider_of(settings), command=command, inputs=inputs)


def steps_after_init(suite: str, *, has_provider: bool) -> str:
    first = "" if has_provider else f"write {CONFIG_FILES[0]} with `provider:` and `model:`, "
    return (
        f"Next: {first}review the fixtures (one at least must check the answer, or only routing is tested), "
        f"run `skill-evals run {shlex.quote(suite)}`, and commit it all."
    )
