"""Holds a changed judge, or a reworded criterion, to the base's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skill_evals.check.changes.change import Change
from skill_evals.domain.errors import HaltError, TrialError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import JudgeErrors, ScoredJudge, SkillResult
from skill_evals.engine.arm import Version
from skill_evals.engine.judge_scores import JudgeScore, JudgeScorer
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import JudgeGuard, PlannedSuite
from skill_evals.settings.providers import JUDGE_KEY_VARIABLE, provider_of
from skill_evals.stats.judges import got_worse

# An old judge that cannot be asked is taken to be no better than a coin.
_ERROR_OF_A_COIN = 0.5


def plan_guard(change: Change) -> JudgeGuard | None:
    """What to score, or None if the change leaves the judge of every labelled criterion as it was."""
    head, old = change.head, change.old_judge
    if old is None or change.labels is None:
        return None
    runs_other_script = change.unrepeatable is Code.SCRIPT_CHANGED and provider_of(head.judge).runs_own_script
    is_lost = head.moved or runs_other_script
    pairs = tuple(change.labels.to_score(judge_changed=is_lost or old.judge_identity != head.judge_identity))
    if not pairs:
        return None
    before, after = zip(*pairs, strict=True)
    return JudgeGuard(before=before, after=after, old=None if is_lost else _within_reach(old, head))


def _within_reach(old: Version, head: Version) -> Version | None:
    """The base's judge on the head's addresses and keys, if those lead to it."""
    settings = replace(head.settings, judge_model=old.judge.model)
    moves_provider = old.judge.provider != head.judge.provider
    if moves_provider:
        settings = replace(settings, judge_provider="", judge_base_url="")
    version = replace(head, suite=replace(head.suite, fixtures=old.suite.fixtures), settings=settings)
    if version.judge_identity != old.judge_identity or provider_of(version.judge).asks_a_person:
        return None
    try:
        credential = head.agents.credential(version.judge, settings)
    except HaltError:
        return None
    # That key is the new judge's, and must not go to another provider.
    return None if moves_provider and credential.variable == JUDGE_KEY_VARIABLE else version


def score_judges(plans: Sequence[PlannedSuite], engine: Engine) -> dict[PlannedSuite, ScoredJudge | Fact]:
    """For each suite that needs it, how the head's judge does on the base's labels, or why that cannot be told."""
    guards = {plan: plan.judge_guard for plan in plans if plan.judge_guard}
    # Many suites share one judge, and none may have enough labels alone. So half the chance goes to all together.
    share = 0.5 if len(guards) > 1 else 1.0
    scores: dict[PlannedSuite, ScoredJudge | Fact] = {}
    scored: dict[PlannedSuite, _Judges] = {}
    for plan, guard in guards.items():
        if plan.authors_reports:
            scores[plan] = Fact.of(Code.JUDGE_NEEDS_KEY, count=len(guard.after))
            continue
        judges = _Judges(guard, plan.head, engine)
        try:
            is_worse = _got_worse([judges], share)
        except TrialError as error:
            scores[plan] = Fact.of(Code.JUDGE_UNSCORED, count=len(guard.after), cause=error)
            continue
        scores[plan], scored[plan] = replace(judges.first_look, is_worse=is_worse), judges
    is_red = any(isinstance(score, ScoredJudge) and score.is_worse for score in scores.values())
    if len(guards) > 1 and not is_red:
        scores |= _scores_together(scored, 1 - share)
    return scores


def _scores_together(scored: Mapping[PlannedSuite, "_Judges"], share: float) -> dict[PlannedSuite, ScoredJudge | Fact]:
    """The scores that change once all suites' labels are taken as one set."""
    suspects = {plan: judges for plan, judges in scored.items() if judges.errs_more}
    try:
        is_worse = bool(suspects) and _got_worse(list(scored.values()), share)
    except TrialError as error:
        return {
            plan: Fact.of(Code.JUDGE_UNSCORED, count=len(judges.guard.after), cause=error)
            for plan, judges in suspects.items()
        }
    return {plan: replace(judges.first_look, is_worse=True) for plan, judges in suspects.items() if is_worse}


def _got_worse(suites: Sequence["_Judges"], share: float) -> bool:
    places = [(judges, index) for judges in suites for index in range(len(judges.guard.after))]

    def ask(wanted: Sequence[int], attempt: int) -> list[tuple[float, float]]:
        asked = [places[number] for number in wanted]
        for judges in suites:
            judges.ask([index for owner, index in asked if owner is judges], attempt)
        return [judges.errors[index, attempt] for judges, index in asked]

    meets = [judges.guard.after[index].meets for judges, index in places]
    return got_worse(meets, ask, share * sum(judges.guard.false_alarm for judges in suites))


def with_judge_score(result: SkillResult, score: ScoredJudge | Fact | None) -> SkillResult:
    """The suite's result, which is red if its judge got worse and never green if that is not known."""
    if isinstance(score, ScoredJudge):
        return replace(result, scored_judge=score, verdict="fail" if score.is_worse else result.verdict)
    if score and result.verdict == "pass":
        return replace(result, verdict="not_evaluated", unevaluated=score)
    return replace(result, notes=(*result.notes, score)) if score else result


class _Judges:
    """Asks one suite's old and new judge about the same labels."""

    def __init__(self, guard: JudgeGuard, head: Version, engine: Engine) -> None:
        self.guard = guard
        self.first_look = ScoredJudge(JudgeErrors())
        # The old and the new judge's error, by the label's index and the attempt.
        self.errors: dict[tuple[int, int], tuple[float, float]] = {}
        self._head = head
        self._old = guard.old
        self._engine = engine

    @property
    def errs_more(self) -> bool:
        """Whether the new judge has more errors than the old one on either kind of label."""
        extra = {False: 0.0, True: 0.0}
        for (index, _), (old, new) in self.errors.items():
            extra[self.guard.after[index].meets] += new - old
        return max(extra.values()) > 0

    def ask(self, indexes: Sequence[int], attempt: int) -> None:
        """Adds what `errors` lacks of these labels. Raises TrialError if one gets no verdict."""
        indexes = [index for index in indexes if (index, attempt) not in self.errors]
        if not indexes:
            return
        labels = [self.guard.after[index] for index in indexes]
        new = _whole(JudgeScorer(self._head, self._engine, attempt).score(labels))
        old = self._ask_old(indexes, attempt)
        if attempt == 0:
            self.first_look = ScoredJudge(_errors(new), _errors(old) if old else None)
        for place, index in enumerate(indexes):
            before = old.judged[place].is_wrong if old else _ERROR_OF_A_COIN
            self.errors[index, attempt] = (before, new.judged[place].is_wrong)

    def _ask_old(self, indexes: Sequence[int], attempt: int) -> JudgeScore | None:
        if self._old is None:
            return None
        scorer = JudgeScorer(self._old, self._engine, attempt, may_be_retired=True)
        score = scorer.score([self.guard.before[index] for index in indexes])
        if scorer.is_retired:
            self._old = None
            return None
        return _whole(score)


def _whole(score: JudgeScore) -> JudgeScore:
    if score.undecided:
        raise TrialError(score.undecided[0].reason)
    return score


def _errors(score: JudgeScore) -> JudgeErrors:
    passes, fails = score.false_passes, score.false_fails
    return JudgeErrors(false_passes=passes.count, failures=passes.of, false_fails=fails.count, passes=fails.of)
