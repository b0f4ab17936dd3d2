"""The runner's protocol: inputs, outputs, the job summary and annotations."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from skill_evals.blame.text import Culprit, culprits
from skill_evals.check.report import headline
from skill_evals.domain.causes import Certainty
from skill_evals.domain.result import Result, SkillResult
from skill_evals.domain.text import shorten
from skill_evals.render.escaping import defuse
from skill_evals.render.findings import explanation
from skill_evals.render.sentences import say
from skill_evals.render.wording import noun

Level = Literal["error", "warning"]
# GitHub shows ten of each level. One warning is kept back for a comment that cannot be posted.
_MOST_ANNOTATIONS = {"error": 10, "warning": 9}
_ANNOTATION_CHARACTERS = 2000
_HUNKS_ANNOTATED = 4
_CULPRIT_ANNOTATIONS: dict[Certainty, tuple[Level, str]] = {
    "named": ("error", "This edit causes a regression"),
    "together": ("error", "This edit causes a regression, together with others"),
    "smallest_set": ("warning", "This edit may cause a regression"),
}


def _escape(text: str) -> str:
    text = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return defuse(text)


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")


class Runner:
    """The Actions runner, as a step writes to it.

    `folder` leads from the checkout's root to the root that our paths start from.
    """

    def __init__(self, environ: Mapping[str, str], emit: Callable[[str], None], folder: str = "") -> None:
        self._environ = environ
        self._emit = emit
        self._folder = folder
        self._annotations: Counter[Level] = Counter()

    def annotate(
        self, level: Level, message: str, title: str = "", file: str = "", line: int = 0, end_line: int = 0
    ) -> None:
        self._annotations[level] += 1
        if self._annotations[level] > _MOST_ANNOTATIONS[level]:
            return
        properties = []
        if file:
            properties.append(f"file={_escape_property(self._folder + file)}")
        if line:
            properties.append(f"line={line}")
        if end_line > line:
            properties.append(f"endLine={end_line}")
        if title:
            properties.append(f"title={_escape_property(shorten(title, 200))}")
        command: str = level
        if properties:
            command += " " + ",".join(properties)
        self._emit(f"::{command}::{_escape(shorten(message, _ANNOTATION_CHARACTERS))}")

    def warn(self, message: str) -> None:
        self._emit(f"::warning::{_escape(message)}")

    def annotate_result(self, result: Result) -> None:
        for problem in result.problems:
            file = problem.file if problem.line else ""
            self.annotate("error", str(problem), "Bad input", file, problem.line)
        for gap in result.gaps:
            self.annotate("error", say(gap), "Not evaluated")
        skills = headline.by_importance(result.skills)
        for culprit in culprits(skills):
            self._annotate_culprit(culprit)
        for skill in skills:
            self._annotate_failures(skill)
            level: Level = "error" if result.unevaluated_blocks else "warning"
            for check in skill.not_evaluated:
                message = f"{check.label}: {check.cause}. Fix: {check.fix}"
                self.annotate(level, message, "Not evaluated", check.file, check.line)
            if skill.unevaluated:
                self.annotate(level, say(skill.unevaluated), f"{skill.label} was not evaluated")

    def _annotate_culprit(self, culprit: Culprit) -> None:
        level, title = _CULPRIT_ANNOTATIONS[culprit.finding]
        message = "\n".join([culprit.sentence, *map(str, culprit.checks)])
        for hunk in culprit.hunks[:_HUNKS_ANNOTATED]:
            if hunk.change == "removed":
                self.annotate(level, message, title, hunk.file)
            else:
                self.annotate(level, message, title, hunk.file, hunk.start_line, hunk.end_line)

    def _annotate_failures(self, skill: SkillResult) -> None:
        as_a_whole = headline.fails_as_a_whole(skill)
        # First, since GitHub shows only a few, and this one may explain all the others.
        if as_a_whole:
            self.annotate("error", " ".join(headline.causes(skill)), skill.label, skill.file, 1)
        for fixture in skill.having("regressed", "drifted"):
            level: Level = "error" if fixture.outcome == "regressed" or skill.drift_blocks else "warning"
            message = explanation(fixture, noun(skill))
            self.annotate(level, message, f"{fixture.name} {fixture.outcome}", fixture.file, fixture.line)
        if as_a_whole:
            for fixture in skill.having("failing", "flaky"):
                message = explanation(fixture, noun(skill))
                self.annotate("warning", message, f"{fixture.name} failed", fixture.file, fixture.line)

    def write_outputs(self, result: Result, output_dir: str) -> None:
        deltas = [skill.delta.value for skill in result.skills if skill.delta]
        outputs = {
            "verdict": result.verdict,
            "regressions": str(sum(len(skill.having("regressed")) for skill in result.skills)),
            "lowest-delta": str(round(min(deltas), 4)) if deltas else "",
            "output-dir": output_dir,
            "cost": "" if result.cost is None else f"{result.cost:.6f}",
        }
        self._append("GITHUB_OUTPUT", "".join(_output_entry(name, value) for name, value in outputs.items()))

    def write_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            try:
                with Path(path).open("a", encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                self.warn(f"{variable} cannot be written ({error.strerror}). The verdict stands.")


def _output_entry(name: str, value: str) -> str:
    if "\n" not in value:
        return f"{name}={value}\n"
    delimiter = os.urandom(12).hex()
    return f"{name}<<{delimiter}\n{value}\n{delimiter}\n"
