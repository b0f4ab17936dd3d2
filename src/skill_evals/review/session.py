"""The use case `review`: offers questions one by one, and saves each label as it is given."""

import json
from dataclasses import dataclass

from skill_evals.domain.labels import Label
from skill_evals.engine.appending import append_entries, require_appendable
from skill_evals.engine.project import Project
from skill_evals.files.yaml_reader import REFUSED_IN_QUOTES
from skill_evals.fixtures.labels import labels_file, labels_in_use
from skill_evals.review.order import Queue
from skill_evals.review.questions import Question, questions_of
from skill_evals.review.suites import Chosen

_HEADING = "# People's verdicts on answers. `skill-evals review` adds to them, and you may edit them.\n"
# The names in `labels.yml` of the keys that the judge knows by others.
_WRITTEN_AS = {"request": "prompt", "tool_calls_of_the_assistant_in_order": "tool_calls"}


@dataclass
class SuiteReview:
    """One suite under review. `added` counts the labels of this session."""

    name: str
    file: str
    queue: Queue
    has_answers: bool
    added: int = 0


class Session:
    """The suites under review. It raises InputError at once if their labels could not be saved."""

    def __init__(self, project: Project, chosen: Chosen) -> None:
        self._project = project
        self.suites: list[SuiteReview] = []
        for version in chosen.versions:
            suite = version.suite
            questions = questions_of(version, project.tree, chosen.engine)
            queue = Queue(questions, labels_in_use(suite))
            review = SuiteReview(suite.name, labels_file(project.tree, suite), queue, has_answers=bool(questions))
            if queue:
                require_appendable(project, review.file, _HEADING, "labels")
            self.suites.append(review)

    def next_suite(self) -> SuiteReview | None:
        """Of the suites with a question left, the one that has had the fewest."""
        return min((suite for suite in self.suites if suite.queue), key=lambda suite: suite.queue.asked, default=None)

    def label(self, suite: SuiteReview, question: Question, *, meets: bool) -> None:
        entry = {"criterion": question.criterion, **_as_written(json.loads(question.evidence)), "meets": meets}
        savable = {key: _savable(value) for key, value in entry.items()}
        append_entries(self._project, suite.file, "labels", [savable], _HEADING)
        suite.queue.add(Label(criterion=question.criterion, evidence=question.evidence, meets=meets))
        suite.added += 1


def _as_written(evidence: dict[str, object]) -> dict[str, object]:
    """The evidence under the keys of `labels.yml`."""
    written = {_WRITTEN_AS.get(key, key): value for key, value in evidence.items()}
    if isinstance(earlier := written.get("earlier_turns"), list):
        written["earlier_turns"] = [_as_written(turn) for turn in earlier]
    return written


def _savable(value: object) -> object:
    """The value without the control characters that our YAML reader takes for mistakes. A label's key ignores them."""
    if isinstance(value, dict):
        return {_savable(key): _savable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_savable(each) for each in value]
    return REFUSED_IN_QUOTES.sub("\ufffd", value) if isinstance(value, str) else value
