"""What is said of a suite's judge: how it did on the labels, and the verdicts that it flipped."""

from collections.abc import Iterator

from skill_evals.domain.result import ScoredJudge, SkillResult
from skill_evals.domain.text import plural
from skill_evals.render.wording import name


def _errors(scored: ScoredJudge) -> str:
    now, before = scored.now, scored.before
    parts = []
    if now.failures:
        earlier = f" ({before.false_passes} before)" if before else ""
        parts.append(f"passes {now.false_passes} of {plural(now.failures, 'labelled failure')}{earlier}")
    if now.passes:
        earlier = f" ({before.false_fails} before)" if before else ""
        parts.append(f"fails {now.false_fails} of {plural(now.passes, 'good answer')}{earlier}")
    return " and ".join(parts)


def worse_judge(skill: SkillResult) -> Iterator[str]:
    if skill.scored_judge and skill.scored_judge.is_worse:
        yield f"On the base's labels, the judge of {name(skill.label)} now {_errors(skill.scored_judge)}."


def judge_remarks(skill: SkillResult) -> Iterator[str]:
    if scored := skill.scored_judge:
        if scored.is_worse:
            yield (
                "Undo the change of the judge or the criterion; `skill-evals review --score` lists the disagreements. "
                "If a criterion is meant to ask for something else now, remove or flip its labels."
            )
        else:
            unsure = " That is worse, but these labels cannot confirm it." if scored.errs_more else ""
            yield f"On the base's labels, the judge now {_errors(scored)}.{unsure}"
        if scored.before is None:
            yield "The base's judge cannot be asked here, so the new one only had to be no worse than a coin."
    if flips := skill.flips:
        yield (
            f"The judge changed, and flipped {flips.to_pass + flips.to_fail} of {plural(flips.compared, 'verdict')} "
            f"on recorded answers: {flips.to_pass} to pass and {flips.to_fail} to fail."
        )


def pending_labels(skill: SkillResult) -> Iterator[str]:
    if not skill.pending_labels:
        return
    sentence = f"A label counts only once merged, so this run ignored {plural(skill.pending_labels, 'new label')}."
    if skill.verdict != "pass":
        sentence += " To overrule the judge, merge labels on their own first."
    yield sentence
