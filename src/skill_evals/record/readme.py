"""The marked block that `run` keeps in a suite's README."""

from skill_evals.domain.errors import bad_input
from skill_evals.domain.result import SkillResult
from skill_evals.domain.text import plural
from skill_evals.render import wording
from skill_evals.render.escaping import code

_START, _END = "<!-- skill-evals:start -->", "<!-- skill-evals:end -->"


def with_block(text: str, block: str, file: str) -> str:
    """The README with the block replaced or added, and every other byte as it was."""
    newline = "\r\n" if "\r\n" in text else "\n"
    marked = f"{_START}\n{block.strip()}\n{_END}".replace("\n", newline)
    before, started, rest = text.partition(_START)
    if not started:
        return text.rstrip("\r\n") + newline + newline + marked + newline
    _, ended, after = rest.partition(_END)
    if not ended:
        raise bad_input(file, before.count("\n") + 1, "the results block is never closed", f"add `{_END}`")
    return before + marked + after


def render_readme_block(skill: SkillResult, date: str) -> str:
    label = code(skill.provider)
    if skill.model:
        label += f" {code(skill.model)}"
    scores = [wording.with_skill_text(skill), wording.without_skill_text(skill), wording.delta_text(skill.delta)]
    row = " | ".join([date, label.replace("|", "/"), *scores])
    text = f"| Date | Model | With the {wording.noun(skill)} | Without | Delta |\n|---|---|--:|--:|--:|\n| {row} |\n"
    if judged := sum(fixture.model_judged for fixture in skill.fixtures):
        text += f"\n{plural(judged, 'fixture')} model-judged.\n"
    return text
