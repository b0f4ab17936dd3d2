"""Files of evals that are only named as not read."""

from skill_evals.domain.errors import InputError
from skill_evals.files.nodes import entries_of
from skill_evals.importers import reading
from skill_evals.importers.cases import Cases
from skill_evals.importers.format import Document, Format


def _is_skillgrade(document: Document) -> bool:
    return any("instruction" in entries_of(task) for task in reading.items(document.keys.get("tasks")))


SKILLGRADE = Format("skillgrade", ("eval.yaml", "eval.yml"), _is_skillgrade)
PROMPTFOO = Format(
    "promptfoo", ("promptfooconfig*.yaml", "promptfooconfig*.yml", "promptfooconfig*.json"), lambda _: True
)


def unparsable(error: InputError) -> Format:
    """The format of a file that could not be parsed. Reading it gives that error."""

    def read(_document: Document, _cases: Cases) -> None:
        raise error

    return Format("unknown", (), lambda _: False, read)
