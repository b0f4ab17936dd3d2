"""The `judge` assertion: a model answers yes or no to each written criterion, in one request for an answer."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from skill_evals.agents.agent import Task
from skill_evals.domain.assertion_types import Observation
from skill_evals.domain.errors import BreakdownError, TrialError
from skill_evals.domain.labels import Label, label_key
from skill_evals.domain.suite import Assertion, Fixture
from skill_evals.domain.text import one_line, quoted
from skill_evals.domain.transcript import Finding, Transcript
from skill_evals.grading import judge_prompts as prompts
from skill_evals.grading.judge_replies import read_all, read_one
from skill_evals.grading.turns import until_turn

Ask = Callable[[Task], Transcript]
_ATTEMPTS_AT_ONE = 4
_UNREADABLE_LISTS_IN_A_ROW = 3
# In tokens. A lower count comes from a server that does not count, or not what it has cached.
_SMALLEST_CONTEXT = 2000


class NoVerdictError(TrialError):
    """A stored answer has no result for a check, and none can be had now."""


class EvidenceLostError(NoVerdictError):
    """The stored copy of an answer lacks text that a check would look at, so only a new answer can decide it."""

    def __init__(self) -> None:
        super().__init__("the stored answer was redacted or shortened, so this check needs a new one")


def judge(assertion: Assertion, seen: Observation) -> Finding:
    if seen.transcript.cut_by:
        return Finding(passed=None)
    judgement = seen.judge(assertion, seen.fixture, seen.transcript)
    if judgement.labelled:
        return judgement
    return Finding(judgement.passed, f"the judge says {quoted(judgement.reason, 400)}")


def _label_of(fixture: Fixture, criterion: str, evidence: str) -> Label | None:
    return fixture.labels.get(label_key(criterion, evidence)) if fixture.labels else None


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
    """The judge of one answer. It asks a model only what no label says and `known` does not hold.

    `used` is what to store: the model's own verdicts, even one that a label overrules.
    `original` is the answer before secrets were removed from it. The model reads that, and `redact` cleans its reasons.
    """

    def __init__(
        self,
        identity: str,
        known: Mapping[str, Finding],
        ask: Ask | None = None,
        *,
        original: Transcript | None = None,
        redact: Callable[[str], str] = str,
        list_failures: ListFailures | None = None,
    ) -> None:
        self.used: dict[str, Finding] = {}
        self._identity = identity
        self._ask = ask
        self._known = {key: found for key, found in known.items() if not prompts.is_placeholder(found.reason)}
        self._original = original
        self._redact = redact
        self._list_failures = list_failures or ListFailures()
        # The keys that were asked for in a list, each with the error that the request ended in, if any.
        self._listed: dict[str, TrialError | None] = {}

    def __call__(self, check: Assertion, fixture: Fixture, transcript: Transcript) -> Finding:
        criterion = str(check.value)
        evidence = prompts.evidence(check, fixture, transcript)
        key = self._key(criterion, evidence)
        # A verdict that is stored beside a shortened call was given on that, by an earlier release.
        if self._original is None and prompts.shows_a_cut_call(check, fixture, transcript):
            raise EvidenceLostError
        if key in self._known:
            self.used[key] = self._known[key]
        if label := _label_of(fixture, criterion, evidence):
            verdict = "meets" if label.meets else "does not meet"
            return Finding(label.meets, f"a label in {label.file} says that this answer {verdict} it", labelled=True)
        if key in self._known:
            return self.used[key]
        if self._original is None and transcript.redacted:
            raise EvidenceLostError
        if self._ask is None:
            raise NoVerdictError("no verdict of the judge is on record")
        written = until_turn(self._original, len(fixture.turns)) if self._original else transcript
        asking = Asking(self._ask, prompts.evidence(check, fixture, written), written, self._redact)
        is_new = key not in self.used and key not in self._listed
        if is_new and not self._list_failures.keeps_failing(self._identity):
            self._ask_together(asking, self._lacking(check, evidence, fixture, transcript))
        if error := self._listed.get(key):
            raise error
        if key not in self.used:
            self.used[key] = asking.one_verdict(criterion)
        return self.used[key]

    def _key(self, criterion: str, evidence: str) -> str:
        return prompts.verdict_key(self._identity, criterion, evidence)

    def _lacking(self, check: Assertion, evidence: str, fixture: Fixture, transcript: Transcript) -> dict[str, str]:
        """This criterion and the others with the same evidence that have no verdict yet, by their keys."""
        judged = [check, *(each for each in fixture.assertions if each.type == "judge")]
        alike = [str(each.value) for each in judged if prompts.evidence(each, fixture, transcript) == evidence]
        criteria = {self._key(each, evidence): each for each in alike if not _label_of(fixture, each, evidence)}
        return {key: each for key, each in criteria.items() if key not in self._known and key not in self.used}

    def _ask_together(self, asking: "Asking", criteria: Mapping[str, str]) -> None:
        """Adds a verdict for each criterion to `used`, or none."""
        self._listed |= dict.fromkeys(criteria)
        try:
            judgements = asking.all_verdicts(list(criteria.values()))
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


@dataclass(frozen=True)
class Asking:
    """The requests to a judge about one piece of evidence, which was made from `written`."""

    ask: Ask
    evidence: str
    written: Transcript
    redact: Callable[[str], str]

    def all_verdicts(self, criteria: Sequence[str]) -> list[Finding] | None:
        """A verdict for each criterion, or None after two replies that cannot be read."""
        question = prompts.about_all(criteria, self.evidence)
        for prompt in (question, question + prompts.NUMBERED_REMINDER):
            reply = self._reply(Task(prompt, plain=True, reply_schema=prompts.VERDICTS_SCHEMA))
            if judgements := read_all(reply, self.written, len(criteria)):
                return list(map(self._as_kept, judgements))
        return None

    def one_verdict(self, criterion: str) -> Finding:
        """The first verdict that can be read, of a few attempts."""
        question = prompts.about_one(criterion, self.evidence)
        for prompt in [question] + [question + prompts.ONE_REMINDER] * (_ATTEMPTS_AT_ONE - 1):
            reply = self._reply(Task(prompt, plain=True))
            if judgement := read_one(reply, self.written):
                return self._as_kept(judgement)
        shown = quoted(self.redact(reply.answer.strip()))
        raise TrialError(f"the judge's verdict cannot be read: {shown} (attempts: {_ATTEMPTS_AT_ONE})")

    def _reply(self, task: Task) -> Transcript:
        try:
            reply = self.ask(task)
        except BreakdownError as error:
            if error.breakdown != "overflow":
                raise
            raise self._too_long(str(error)) from error
        # A server such as Ollama drops what does not fit and says nothing. Every word takes at least one token.
        if _SMALLEST_CONTEXT <= reply.tokens.input < len(task.prompt.split()):
            raise self._too_long(f"its server read only {reply.tokens.input:,} tokens")
        return reply

    def _too_long(self, cause: str) -> BreakdownError:
        size = f"{len(self.evidence):,} characters"
        message = f"the evidence, of {size}, does not fit the judge ({cause}). Use a `judge_model` with more context"
        return BreakdownError("overflow", message)

    def _as_kept(self, judgement: Finding) -> Finding:
        return replace(judgement, reason=one_line(self.redact(judgement.reason), 1000))
