"""The `judge` assertion: a model answers yes or no to each written criterion, in one request for an answer."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from skill_evals.agents.agent import Task
from skill_evals.core.checks import Finding, Observation
from skill_evals.core.errors import BreakdownError, TrialError
from skill_evals.core.suite import Assertion, Fixture
from skill_evals.core.text import digest, quoted
from skill_evals.core.transcript import Judgement, Transcript
from skill_evals.grading import judge_prompts as prompts
from skill_evals.grading.judge_replies import read_all, read_one

Ask = Callable[[Task], Transcript]
_ATTEMPTS_AT_ONE = 4
_UNREADABLE_LISTS_IN_A_ROW = 3


def judge(assertion: Assertion, seen: Observation) -> Finding:
    if seen.transcript.cut_by:
        return Finding(passed=None)
    judgement = seen.judge(str(assertion.value), seen.fixture, seen.transcript)
    return Finding(judgement.passed, f"the judge says {quoted(judgement.reason, 400)}")


class ListFailures:
    """The judges of a run that keep failing to write a list of verdicts, by their identities."""

    def __init__(self) -> None:
        self._in_a_row: Counter[str] = Counter()
        self._lock = threading.Lock()

    def keeps_failing(self, identity: str) -> bool:
        return self._in_a_row[identity] >= _UNREADABLE_LISTS_IN_A_ROW

    def failed(self, identity: str) -> None:
        with self._lock:
            self._in_a_row[identity] += 1

    def succeeded(self, identity: str) -> None:
        with self._lock:
            self._in_a_row[identity] = 0


class RememberingJudge:
    """The judge of one answer. It asks a model only what `known` does not hold. `used` is what to store.

    `as_written` gives a transcript as it was before a key that is a plain word was cut from it.
    """

    def __init__(
        self,
        identity: str,
        known: Mapping[str, Judgement],
        ask: Ask | None = None,
        as_written: Callable[[Transcript], Transcript] = lambda transcript: transcript,
        list_failures: ListFailures | None = None,
    ) -> None:
        self.used: dict[str, Judgement] = {}
        self._identity = identity
        self._ask = ask
        self._known = known
        self._as_written = as_written
        self._list_failures = list_failures or ListFailures()
        # The keys that were asked for in a list, each with the error that the request ended in, if any.
        self._listed: dict[str, TrialError | None] = {}

    def __call__(self, criterion: str, fixture: Fixture, transcript: Transcript) -> Judgement:
        key = self._key(criterion, fixture, transcript)
        if key not in self._known and self._ask is None:
            # A report from before the judge saw tool calls must keep its verdicts where no judge can be asked.
            key = self._key(criterion, fixture, replace(transcript, tools=()))
        if key in self._known:
            self.used[key] = self._known[key]
            return self.used[key]
        if self._ask is None:
            raise TrialError("no verdict of the judge is on record")
        written = self._as_written(transcript)
        is_new = key not in self.used and key not in self._listed
        if is_new and not self._list_failures.keeps_failing(self._identity):
            self._ask_together(self._ask, self._lacking(criterion, fixture, transcript), fixture, written)
        if error := self._listed.get(key):
            raise error
        if key not in self.used:
            self.used[key] = _one_verdict(self._ask, criterion, fixture, written)
        return self.used[key]

    def _key(self, criterion: str, fixture: Fixture, transcript: Transcript) -> str:
        return digest(self._identity, prompts.about_one(criterion, prompts.evidence(fixture, transcript)))

    def _lacking(self, criterion: str, fixture: Fixture, transcript: Transcript) -> dict[str, str]:
        """This criterion and the fixture's others that have no verdict yet, by their keys."""
        others = [str(assertion.value) for assertion in fixture.assertions if assertion.type == "judge"]
        criteria = {self._key(each, fixture, transcript): each for each in [criterion, *others]}
        return {key: each for key, each in criteria.items() if key not in self._known and key not in self.used}

    def _ask_together(self, ask: Ask, criteria: Mapping[str, str], fixture: Fixture, written: Transcript) -> None:
        """Adds a verdict for each criterion to `used`, or none."""
        self._listed |= dict.fromkeys(criteria)
        try:
            judgements = _all_verdicts(ask, list(criteria.values()), fixture, written)
        except TrialError as error:
            # One criterion can cause a refusal or an overflow. An outage would meet each of them again.
            if len(criteria) == 1 or not isinstance(error, BreakdownError):
                self._listed |= dict.fromkeys(criteria, error)
            return
        if judgements is None:
            self._list_failures.failed(self._identity)
            return
        self.used |= zip(criteria, judgements, strict=True)
        if len(criteria) > 1:
            self._list_failures.succeeded(self._identity)


def _all_verdicts(ask: Ask, criteria: Sequence[str], fixture: Fixture, written: Transcript) -> list[Judgement] | None:
    """A verdict for each criterion, or None after two replies that cannot be read."""
    question = prompts.about_all(criteria, prompts.evidence(fixture, written))
    for prompt in (question, question + prompts.NUMBERED_REMINDER):
        reply = ask(Task(prompt, plain=True, reply_schema=prompts.VERDICTS_SCHEMA))
        if judgements := read_all(reply, written, len(criteria)):
            return judgements
    return None


def _one_verdict(ask: Ask, criterion: str, fixture: Fixture, written: Transcript) -> Judgement:
    """The first verdict that can be read, of a few attempts."""
    question = prompts.about_one(criterion, prompts.evidence(fixture, written))
    for prompt in [question] + [question + prompts.ONE_REMINDER] * (_ATTEMPTS_AT_ONE - 1):
        reply = ask(Task(prompt, plain=True))
        if judgement := read_one(reply, written):
            return judgement
    shown = quoted(reply.answer.strip())
    raise TrialError(f"the judge's verdict cannot be read: {shown} (attempts: {_ATTEMPTS_AT_ONE})")
