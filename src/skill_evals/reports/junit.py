"""JUnit XML. Only what fails the gate is a failure, so a CI's test tab agrees with the exit code."""

from xml.etree import ElementTree

from skill_evals.core.result import FixtureResult, Result, SkillResult
from skill_evals.core.text import printable, shorten
from skill_evals.reports import wording
from skill_evals.reports.sentences import say

_ANSWER_CHARACTERS = 4000
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
    element.text = printable(text) or None
    return element


def _fixture(suite: ElementTree.Element, skill: SkillResult, fixture: FixtureResult) -> None:
    label = fixture.name + (" (model-judged)" if fixture.model_judged else "")
    case = _add(suite, "testcase", classname=skill.label, name=label, file=fixture.file, line=str(fixture.line))
    if fixture.outcome in ("passed", "fixed"):
        return
    blocks = fixture.outcome == "regressed" or (fixture.outcome == "drifted" and skill.drift_blocks)
    tag = "failure" if blocks else "error" if fixture.outcome == "not_evaluated" else "skipped"
    after = fixture.with_skill
    answers = (("Before", fixture.before), ("After", after))
    text = "\n\n".join(
        f"{when}:\n{shorten(each.transcript.answer, _ANSWER_CHARACTERS)}" for when, each in answers if each
    )
    _add(case, tag, text, message=f"{fixture.outcome}: {after.reason if after else ''}")


def _suite(root: ElementTree.Element, skill: SkillResult) -> None:
    suite = _add(root, "testsuite", name=skill.label)
    for fixture in skill.fixtures:
        _fixture(suite, skill, fixture)
    whole = _add(suite, "testcase", classname=skill.label, name="delta and suite as a whole", file=skill.file)
    if skill.delta_failed or skill.broad_loss:
        _add(whole, "failure", message=" ".join(wording.causes(skill)))
    elif skill.unevaluated:
        _add(whole, "error", message=say(skill.unevaluated))
    _add(whole, "system-out", "\n".join([f"delta: {wording.delta_text(skill.delta)}", *wording.remarks(skill)]))


def render_junit(result: Result) -> str:
    root = ElementTree.Element("testsuites", name="skill-evals")
    for skill in result.skills:
        _suite(root, skill)
    if troubles := [*map(str, result.problems), *map(say, result.gaps)]:
        suite = _add(root, "testsuite", name="skill-evals")
        for number, trouble in enumerate(troubles, 1):
            _add(_add(suite, "testcase", classname="skill-evals", name=f"problem {number}"), "error", message=trouble)
    for element in (root, *root):
        element.set("tests", str(sum(1 for _ in element.iter("testcase"))))
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
