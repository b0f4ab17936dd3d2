"""The one way to run a trial."""

from dataclasses import dataclass, replace

from skill_evals.agents.agent import Task
from skill_evals.domain.errors import HaltError, TrialError
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Finding, Transcript, Trial
from skill_evals.engine.answers.source import AnswerSource
from skill_evals.engine.arm import Arm
from skill_evals.engine.caller import Caller
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import Ask, RememberingJudge


@dataclass(frozen=True)
class JudgeAccess:
    """The judge of a suite, which is the same for every arm. Without `ask`, only stored verdicts can be used."""

    identity: str = ""
    ask: Ask | None = None


@dataclass(frozen=True)
class TrialRunner:
    """Takes an answer from its source and grades it. Many threads may use one runner."""

    source: AnswerSource
    judge: JudgeAccess
    caller: Caller
    # A person pastes its answers, or its judge's.
    asks_a_person: bool = False

    def run(self, arm: Arm, fixture: Fixture, slot: int) -> Trial:
        """Whatever goes wrong becomes a trial with the status `error`."""
        try:
            trial = self._run(arm, fixture, slot)
        except HaltError as error:
            self.caller.halts.halt(error, arm.suite)
            trial = Trial("error", error=str(error))
        except TrialError as error:
            trial = Trial("error", error=str(error))
        failures, passes = self._redacted(trial.failures), self._redacted(trial.judged_passes)
        return replace(trial, error=self.caller.tidy(trial.error), failures=failures, judged_passes=passes)

    def _redacted(self, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        """A check may spell out the very value that was removed from the answer."""
        return tuple(replace(each, assertion=self.caller.redact(each.assertion)) for each in findings)

    def _run(self, arm: Arm, fixture: Fixture, slot: int) -> Trial:
        answer = self.source.answer(arm, fixture, slot)
        sample = answer.sample
        if answer.status:
            # A trial that fails as a whole fails each check, or its pair would decide none of them.
            checks = {check.key: False for check in fixture.assertions if answer.status == "fail"}
            return Trial(answer.status, sample, checks=checks, origin=answer.origin)
        original = self.caller.original(sample.transcript)
        replies: list[Transcript] = []
        judge = RememberingJudge(
            self.judge.identity,
            sample.judgements,
            noting(self.judge.ask, replies) if self.judge.ask else None,
            original=original,
            redact=self.caller.redactor_for(original) if original else self.caller.redact.scan,
            list_failures=self.caller.list_failures,
        )
        try:
            trial = grade(fixture, arm.mode, arm.subject.name, sample.transcript, judge)
        finally:
            if replies:
                sample = replace(sample, judge=arm.judge_responder, judge_model=replies[-1].model)
            # Verdicts that were paid for are kept even when the run halts before the next one.
            if judge.used.keys() - sample.judgements.keys():
                self.source.keep(arm, fixture, slot, replace(sample, judgements={**sample.judgements, **judge.used}))
        return replace(trial, sample=replace(sample, judgements=judge.used), origin=answer.origin)


def noting(ask: Ask, replies: list[Transcript]) -> Ask:
    """An `ask` that also adds each reply to `replies`."""

    def ask_and_note(task: Task) -> Transcript:
        replies.append(ask(task))
        return replies[-1]

    return ask_and_note
