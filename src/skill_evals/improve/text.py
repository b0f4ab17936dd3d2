"""What `improve` found, in words and as JSON."""

import difflib
from collections.abc import Iterator

from skill_evals.check.report.headline import reasons
from skill_evals.domain.text import estimate_tokens, literal, one_line, plural
from skill_evals.grading.grade import check_name
from skill_evals.improve.findings import Ending, Findings
from skill_evals.improve.method import FEWEST_TASKS
from skill_evals.improve.weakness import Weakness
from skill_evals.models.meter import CACHE_KEEPS
from skill_evals.render.escaping import defuse, json_for_a_log
from skill_evals.render.wording import listed, name, names

_WHY_NONE = {
    Ending.NOTHING_FAILS: "no check fails in most of its trials, so there is nothing to mend. Add a harder fixture",
    Ending.SET_UP_FAILS: "its failing trials ran into a fault of the set-up, which `skill-evals run` names",
    Ending.CANNOT_DRAFT: "new tasks for its failing checks would need a script, several turns or imported mocks",
    Ending.TOO_FEW_TASKS: f"the model wrote fewer than the {FEWEST_TASKS} usable new tasks that it takes to test one",
    Ending.NO_EDITS: "the model proposed none that could be used",
    Ending.NONE_AHEAD: "none did better on the failing fixtures",
    Ending.NOT_CONFIRMED: "the best one was not shown to help on the new tasks",
    Ending.BREAKS_A_CHECK: "the best one helps, but breaks a check that passes today",
    Ending.GATE_REFUSES: "the best one helps, but `check` would not pass with it",
    Ending.CAP_SPENT: "the cap was spent before one was shown to help",
    Ending.HALTED: "the run could not finish",
}


def headline(found: Findings) -> str:
    if found.is_offered:
        return f"Found an edit that helps {name(found.subject.name)}."
    return f"No edit is offered for {name(found.subject.name)}: {_WHY_NONE[found.ending]}."


def weakness_sentence(weakness: Weakness) -> str:
    fixtures = names([each.fixture.name for each in weakness.failures])
    if not weakness.is_routing:
        check = literal(one_line(check_name(weakness.check)))
        return f"The check {check} passed {weakness.passes} trials of {fixtures}."
    fault = "does not load" if weakness.check.value else "loads when it should not"
    return f"The description is weak: the skill {fault} for {fixtures}."


def tokens_added(found: Findings) -> int:
    return estimate_tokens(found.finalist.text) - estimate_tokens(found.subject.text) if found.finalist else 0


def details(found: Findings) -> Iterator[str]:
    """The evidence, in the order in which it was gathered."""
    if found.weakness:
        yield weakness_sentence(found.weakness)
    if found.edits:
        yield f"The model wrote {plural(len(found.tasks), 'new task')} and {plural(found.edits, 'usable edit')}."
    for refusal, count in found.refused.items():
        yield f"Refused: {plural(count, 'edit')} that {refusal.value}."
    if confirmed := found.confirmation:
        yield f"On new tasks, it passed {confirmed.before} trials before the edit and {confirmed.after} after."
    if found.attempt > 1:
        yield f"This was attempt {found.attempt} on this text, and each attempt needs more evidence than the last."
    yield from _offer(found) if found.is_offered else _obstacles(found)


def _obstacles(found: Findings) -> Iterator[str]:
    if found.broken:
        broken = [
            f"{literal(one_line(check_name(check)))} of {name(each.fixture.name)}"
            for each, keys in found.broken.items()
            for check in each.fixture.assertions
            if check.key in keys
        ]
        yield f"It breaks {listed(broken, 3)}."
    if found.gate:
        yield from reasons(found.gate)
        if any(skill.delta_failed and skill.name in found.suites for skill in found.gate.skills):
            yield "To mend a weak skill step by step, first give it its own threshold with `skill-evals run --accept`."
    if found.halt:
        # The trials of edits are never cached.
        cause = found.halt.rstrip(".").removesuffix(f"; {CACHE_KEEPS}")
        yield f"It stopped because {cause}. The next run starts the search again, and `--dry-run` estimates all of it."


def _offer(found: Findings) -> Iterator[str]:
    tokens = tokens_added(found)
    yield f"The edit {'saves' if tokens < 0 else 'adds'} about {plural(abs(tokens), 'token')}."
    yield "No check that passes today broke, and the gate passes with the patch."
    yield f"The patch also adds, as draft fixtures, the {plural(len(found.added), 'new task')} that the edit passed."
    yield (
        "What could have been missed: a check that now fails only some of the time, and anything that no fixture "
        "checks. A model wrote the new tasks, so read them to see that they ask for the right thing."
    )


def diff_lines(found: Findings) -> list[str]:
    """The best edit, offered or not."""
    if found.finalist is None:
        return []
    old, new = (each.text.removesuffix("\n").split("\n") for each in (found.subject, found.finalist))
    return list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]


def improvement_lines(found: Findings) -> Iterator[str]:
    yield from map(defuse, [headline(found), *details(found)])
    if found.is_offered:
        yield from map(defuse, ["", found.subject.file, *diff_lines(found)])


def dump_improvement(found: Findings) -> str:
    weakness, confirmed = found.weakness, found.confirmation
    checks = []
    if weakness:
        check = check_name(weakness.check)
        checks = [{"suite": each.suite, "fixture": each.fixture.name, "check": check} for each in weakness.failures]
    return json_for_a_log(
        {
            "offered": found.is_offered,
            "checks": checks,
            "before": confirmed and round(confirmed.before.rate, 4),
            "after": confirmed and round(confirmed.after.rate, 4),
            "calls": found.result.calls,
            "ending": found.ending.name.lower(),
            "tokens_added": tokens_added(found) if found.is_offered else None,
        }
    )
