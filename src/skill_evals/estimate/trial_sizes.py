"""How many calls and tokens one trial is likely to take, from the recorded answers or else by assumption."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from skill_evals.agents import harness
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.labels import Label
from skill_evals.domain.suite import WITH, Fixture, Mode
from skill_evals.domain.text import estimate_tokens
from skill_evals.domain.transcript import Tokens, Transcript
from skill_evals.engine.plan import PlannedSuite
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.values import Settings

ASSUMED_ANSWER_TOKENS = 600
# Our own prompt and tools, and the least that an agent program sends over a run.
_LOOP_TOKENS, PROGRAM_TOKENS = 200, 30_000
_TOOL_CALL_TOKENS = 20
_JUDGE_PROMPT_TOKENS, _VERDICT_TOKENS = 170, 40
_SHORTEST_CACHED_PREFIX = 1024


@dataclass(frozen=True)
class Size:
    """Some calls, and the tokens of each."""

    calls: float
    each: Tokens


class TrialSizes:
    """The sizes of one suite's answers, routing checks and requests to the judge."""

    def __init__(self, plan: PlannedSuite) -> None:
        self._plan = plan
        self._settings = plan.head.settings
        self._is_program = not PROVIDERS[self._settings.provider].builtin_loop
        # Fixtures with no token counts on record.
        self.assumed: set[str] = set()

    def answer(self, fixture: Fixture, mode: Mode, *, of_base: bool = False) -> Size:
        recorded = self._recorded(fixture, mode)
        calls = self._calls(fixture, mode, recorded)
        if PROVIDERS[self._settings.provider].asks_a_person:
            return Size(calls, Tokens())
        counted = [transcript.tokens for transcript in recorded if transcript.tokens.input]
        if not counted:
            self.assumed.add(fixture.name)
            return Size(calls, self._assumed_tokens(fixture, mode, calls))
        sent = fmean(tokens.input for tokens in counted)
        if mode == WITH and self._plan.base and not (of_base or fixture.must_not_fire):
            sent += estimate_tokens(self._plan.suite.skill.body) - estimate_tokens(self._plan.base.suite.skill.body)
        cached, written = fmean(each.cached for each in counted), fmean(each.cache_write for each in counted)
        output = fmean(tokens.output for tokens in counted)
        parts = (max(sent, cached + written), output, cached, written)
        return Size(calls, Tokens(*(round(part / calls) for part in parts)))

    def routing_check(self, fixture: Fixture, mode: Mode) -> Size:
        """It stops once the skill loads. With none to load, on a program or in a conversation, it is a whole answer."""
        loads_none = fixture.must_not_fire or mode != WITH
        if self._is_program or fixture.follow_ups or (loads_none and self._settings.routing != "prompt"):
            return self.answer(fixture, mode)
        sent = self._prefix + estimate_tokens(fixture.prompt)
        return Size(1, Tokens(sent, _TOOL_CALL_TOKENS, self._cached_prefix))

    def judging(self, fixture: Fixture, mode: Mode, keys: frozenset[str]) -> Size:
        # The criteria of each turn go in a request of their own.
        requests = len({fixture.turn_of(each) for each in fixture.assertions if each.key in keys}) or 1
        judge = PROVIDERS[self._plan.head.judge.provider]
        if judge.asks_a_person:
            return Size(requests, Tokens())
        criteria = [str(assertion.value) for assertion in fixture.assertions if assertion.key in keys]
        answer: float = self._answer_tokens * len(fixture.turns)
        if recorded := self._recorded(fixture, mode):
            answer = fmean(map(_judged_tokens, recorded))
        sent = _JUDGE_PROMPT_TOKENS + estimate_tokens("".join(fixture.turns) + " ".join(criteria)) + round(answer)
        if not judge.builtin_loop:
            sent += PROGRAM_TOKENS
        return Size(requests, Tokens(sent, _VERDICT_TOKENS * len(criteria) // requests))

    def scoring(self, labels: Sequence[Label], judge: Settings) -> Size:
        """One question to a judge about each labelled answer."""
        answers = {label.evidence: label.criterion for label in labels}
        sent = _JUDGE_PROMPT_TOKENS + round(fmean(estimate_tokens(text + asked) for text, asked in answers.items()))
        if not PROVIDERS[judge.provider].builtin_loop:
            sent += PROGRAM_TOKENS
        return Size(len(answers), Tokens(sent, _VERDICT_TOKENS * len(labels) // len(answers)))

    def _recorded(self, fixture: Fixture, mode: Mode) -> list[Transcript]:
        return [sample.transcript for sample in self._plan.baseline.recorded(fixture, mode)]

    def _calls(self, fixture: Fixture, mode: Mode, recorded: Sequence[Transcript]) -> float:
        turns = len(fixture.turns)
        if self._is_program:
            return turns
        is_invoked = mode == WITH and invocation_of(self._plan.suite.skill, fixture.prompt) is not None
        if self._settings.routing == "prompt":
            return turns + self._routing_questions(fixture, mode, is_invoked=is_invoked)
        if recorded and fixture.follow_ups:
            return fmean(len(each.earlier_answers) + 1 + len(each.tools) for each in recorded)
        if recorded:
            return fmean(transcript.turns or 1 + len(transcript.tools) for transcript in recorded)

        calls = turns
        loads_by_a_tool = mode == WITH and not fixture.must_not_fire and self._plan.suite.skill.listed
        if loads_by_a_tool and not is_invoked:
            calls += 1
        if fixture.files or fixture.staged:
            calls += 1
        return calls

    def _routing_questions(self, fixture: Fixture, mode: Mode, *, is_invoked: bool) -> int:
        """Each turn is routed while the catalog has a skill that has not loaded."""
        subject = self._plan.suite.skill
        listed = [skill for skill in self._plan.head.conditions[mode].skills if skill.listed]
        questions = 0
        if listed and not is_invoked:
            questions += 1
        if any(skill is not subject or fixture.must_not_fire for skill in listed):
            questions += len(fixture.follow_ups)
        return questions

    def _assumed_tokens(self, fixture: Fixture, mode: Mode, calls: float) -> Tokens:
        once = sum(len(data) for data in fixture.files.values()) // 4
        if mode == WITH and not fixture.must_not_fire:
            once += estimate_tokens(self._plan.suite.skill.body)
        # Each turn sends all that came before it again, which is half of the other turns on average.
        turns = len(fixture.turns)
        later = sum(map(estimate_tokens, fixture.follow_ups)) + (turns - 1) * self._answer_tokens
        sent = self._prefix + estimate_tokens(fixture.prompt) + round(later / 2 + once * turns / calls)
        return Tokens(sent, round(self._answer_tokens * turns / calls), self._cached_prefix)

    @cached_property
    def _answer_tokens(self) -> int:
        """The mean of the suite's other answers, where it has any."""
        report = self._plan.baseline.report()
        counted = [each for each in report.transcripts if each.tokens.output] if report else []
        if counted:
            return round(fmean(each.tokens.output / (len(each.earlier_answers) + 1) for each in counted))
        return min(self._settings.max_tokens or ASSUMED_ANSWER_TOKENS, ASSUMED_ANSWER_TOKENS)

    @cached_property
    def _prefix(self) -> int:
        """The tokens that start every request."""
        listed = [skill for skill in self._plan.head.conditions[WITH].skills if skill.listed]
        own = PROGRAM_TOKENS if self._is_program else _LOOP_TOKENS
        return own + estimate_tokens(harness.catalog_prompt(listed))

    @property
    def _cached_prefix(self) -> int:
        return self._prefix if self._prefix >= _SHORTEST_CACHED_PREFIX else 0


def judged_keys(fixture: Fixture) -> frozenset[str]:
    return frozenset(each.key for each in fixture.assertions if ASSERTION_TYPES[each.type].model_judged)


def _judged_tokens(transcript: Transcript) -> int:
    answers = "".join([*transcript.earlier_answers, transcript.answer])
    calls = "".join(use.arguments + use.result for use in transcript.tools if use.result)
    return estimate_tokens(answers + calls) + sum(estimate_tokens(text or "") for text in transcript.files.values())
