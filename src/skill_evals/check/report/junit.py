"""JUnit XML. Only what fails the gate is a failure, so a CI's test tab agrees with the exit code."""

from collections.abc import Iterator
from xml.etree import ElementTree

from skill_evals.blame.text import culprits_of, unexplained
from skill_evals.check.report import headline
from skill_evals.check.report.diffs import hunk_diff
from skill_evals.domain.result import FixtureResult, Result, SkillResult
from skill_evals.domain.text import printable, shorten
from skill_evals.render import remarks, wording
from skill_evals.render.conversations import answer_to_show, turn_label
from skill_evals.render.findings import explanation
from skill_evals.render.sentences import say

_ANSWER_CHARACTERS = 4000
_HUNKS_SHOWN, _HUNK_LINES = 4, 12
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
    element.text = printable(text) or None
    return element


def _tag(skill: SkillResult, fixture: FixtureResult) -> str:
    if fixture.outcome == "regressed" or (fixture.outcome == "drifted" and skill.drift_blocks):
        return "failure"
    if fixture.outcome == "not_evaluated":
        return "error"
    return "skipped"


def _add_trouble(case: ElementTree.Element, tag: str, message: str, *details: str) -> None:
    """Some viewers show only the attribute and others only the text, so the reason is in both."""
    _add(case, tag, "\n\n".join([message, *details]), message=message.replace("\n", "; "))


def _fixture(suite: ElementTree.Element, skill: SkillResult, fixture: FixtureResult) -> None:
    label = fixture.name
    if fixture.model_judged:
        label += " (model-judged)"
    case = _add(suite, "testcase", classname=skill.label, name=label, file=fixture.file, line=str(fixture.line))
    if fixture.outcome in ("passed", "fixed"):
        return
    answers = []
    for when, trial in (("Before", fixture.before), ("After", fixture.with_skill)):
        if trial:
            answer = shorten(answer_to_show(fixture, trial.transcript), _ANSWER_CHARACTERS)
            answers.append(f"{when}{turn_label(fixture)}:\n{answer}")
    message = f"{fixture.outcome}: {explanation(fixture, wording.noun(skill))}"
    _add_trouble(case, _tag(skill, fixture), message, *_causes(skill, fixture), *answers)


def _causes(skill: SkillResult, fixture: FixtureResult) -> Iterator[str]:
    culprits = list(culprits_of(skill, fixture))
    for culprit in culprits:
        diffs = [hunk_diff(hunk, _HUNK_LINES) for hunk in culprit.hunks[:_HUNKS_SHOWN]]
        yield "\n".join([culprit.sentence, *diffs, *map(str, culprit.checks)])
    if fixture.outcome == "regressed" and not culprits:
        yield from unexplained([skill])


def _suite(root: ElementTree.Element, skill: SkillResult) -> None:
    suite = _add(root, "testsuite", name=skill.label)
    for fixture in skill.fixtures:
        _fixture(suite, skill, fixture)
    whole = _add(suite, "testcase", classname=skill.label, name="delta and suite as a whole", file=skill.file)
    if headline.fails_as_a_whole(skill):
        _add_trouble(whole, "failure", " ".join(headline.causes(skill)))
    elif skill.unevaluated:
        _add_trouble(whole, "error", say(skill.unevaluated))
    _add(whole, "system-out", "\n".join([f"delta: {wording.delta_text(skill.delta)}", *remarks.remarks(skill)]))


def _untested(result: Result) -> list[str]:
    return [headline.title(result)] if result.untested_blocks else []


def render_junit(result: Result) -> str:
    root = ElementTree.Element("testsuites", name="skill-evals")
    for skill in result.skills:
        _suite(root, skill)
    if troubles := [*map(str, result.problems), *map(say, result.gaps), *_untested(result)]:
        suite = _add(root, "testsuite", name="skill-evals")
        for number, trouble in enumerate(troubles, 1):
            case = _add(suite, "testcase", classname="skill-evals", name=f"problem {number}")
            _add_trouble(case, "error", trouble)
    for element in (root, *root):
        element.set("tests", str(sum(1 for _ in element.iter("testcase"))))
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
