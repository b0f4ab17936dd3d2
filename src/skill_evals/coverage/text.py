"""`coverage`, as lines for a terminal and as JSON."""

from collections.abc import Iterator, Sequence

from click import style

from skill_evals.coverage.findings import CoveredCheck, Section, SectionCoverage, SkillCoverage
from skill_evals.domain.text import one_line, plural
from skill_evals.render.escaping import defuse, json_for_a_log
from skill_evals.render.wording import listed

NEVER_LOADED = (
    "No trial loaded this skill, so all its sections are undecided. Mend its description or the prompts first."
)
_SECTIONS_SHOWN, _CHECKS_SHOWN = 8, 2


def dump_coverage(skills: Sequence[SkillCoverage]) -> str:
    entries = [{"name": skill.name, "sections": [_as_json(skill, each) for each in skill.sections]} for skill in skills]
    return json_for_a_log({"skills": entries})


def _as_json(skill: SkillCoverage, covered: SectionCoverage) -> dict[str, object]:
    section = covered.section
    return {
        "file": section.file,
        "heading": section.heading,
        "start_line": section.start_line,
        "end_line": section.end_line,
        "tokens": section.tokens,
        "status": covered.status,
        "checks": [_check_name(skill, check) for check in covered.checks],
    }


def _check_name(skill: SkillCoverage, check: CoveredCheck) -> str:
    name = f"{check.fixture}: {check.check}"
    if len(skill.suites) > 1:
        return f"{check.suite}/{name}"
    return name


def coverage_lines(skill: SkillCoverage) -> Iterator[str]:
    name = defuse(one_line(skill.name))
    if not skill.sections:
        yield f"{name}: it has no text but its front matter, so there is nothing to remove."
        return
    protected, total = skill.tokens("protected"), skill.tokens()
    if skill.never_loaded:
        yield f"{name}: {NEVER_LOADED}"
        return
    shares = f"{protected / total:.0%} protected"
    if undecided := skill.tokens("undecided"):
        shares = f"{undecided / total:.0%} undecided, {shares}"
    yield style(f"{name}: {shares}", bold=True) + (
        f" ({len(skill.having('protected'))} of {plural(len(skill.sections), 'section')}, "
        f"{protected:,} of {plural(total, 'token')}; {plural(skill.fixtures, 'fixture')}, "
        f"{plural(skill.trials, 'trial')})"
    )
    yield from _group(skill, skill.having("harmful"), style("Harmful: these checks do better without it.", fg="red"))
    yield from _group(skill, skill.having("protected"), style("Protected: these checks fail without it.", fg="green"))
    title = style("No effect seen: write a fixture, or consider cutting it.", fg="yellow")
    if unguarded := skill.having("no_effect_seen"):
        yield from _group(skill, unguarded, title)
        yield f"  {missed_loss_sentence(skill)}"
    yield from _group(skill, skill.having("undecided"), "Undecided: the trials do not show either way.")


def missed_loss_sentence(skill: SkillCoverage) -> str:
    """What "no effect seen" does not rule out."""
    if not skill.fixtures:
        return "No fixture checks an answer, so any loss would have been missed."
    loss = max((each.missable_loss for each in skill.sections), default=0.0)
    if not loss:
        return "No check changed without these. A loss that no fixture checks would have been missed."
    return (
        f"A fall of up to {loss * 100:.0f} points in one check's pass rate could have been missed, "
        "and so could any loss that no fixture checks. Test a cut with `skill-evals check --thorough`."
    )


def _group(skill: SkillCoverage, sections: Sequence[SectionCoverage], title: str) -> Iterator[str]:
    """The largest of the sections, under a title."""
    if not sections:
        return
    yield ""
    yield title
    by_size = sorted(sections, key=lambda each: -each.section.tokens)
    for each in by_size[:_SECTIONS_SHOWN]:
        yield defuse(f"  {each.section.tokens:>5,} tokens  {_place(each.section)}")
        if each.checks:
            yield _detail(_check_names(skill, each.checks))
        if each.also_harms:
            yield _detail(f"but these pass only without it: {_check_names(skill, each.also_harms)}")
        if each.partners:
            partners = listed([_place(partner) for partner in each.partners], _CHECKS_SHOWN)
            yield _detail(f"these fail only when it is removed together with {partners}")
    if rest := by_size[_SECTIONS_SHOWN:]:
        yield f"  {sum(each.section.tokens for each in rest):>5,} tokens  in {plural(len(rest), 'smaller section')}"


def _check_names(skill: SkillCoverage, checks: Sequence[CoveredCheck]) -> str:
    return listed([one_line(_check_name(skill, check), 100) for check in checks], _CHECKS_SHOWN)


def _detail(text: str) -> str:
    return style(defuse(" " * 16 + text), dim=True)


def _place(section: Section) -> str:
    file = one_line(section.file)
    if section.place:
        return file
    title = one_line(section.heading or section.text, 60)
    if section.heading and section.part:
        title += f", part {section.part}"
    return f"{title} ({file}:{section.start_line}-{section.end_line})"
