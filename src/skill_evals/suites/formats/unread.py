"""Other tools' suites that are only named as not read."""

from skill_evals.suites.formats import reading
from skill_evals.suites.formats.format import Document, Format


def _is_skillgrade(document: Document) -> bool:
    return any(
        isinstance(task.value, dict) and "instruction" in task.value
        for task in reading.items(document.keys.get("tasks"))
    )


SKILLGRADE = Format("skillgrade", ("eval.yaml", "eval.yml"), _is_skillgrade)
PROMPTFOO = Format(
    "promptfoo", ("promptfooconfig*.yaml", "promptfooconfig*.yml", "promptfooconfig*.json"), lambda _: True
)
