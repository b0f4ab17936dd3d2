"""Which suite and fixture at the base each one of the head descends from, across renames."""

from collections.abc import Sequence

from skill_evals.core.suite import Fixture, Suite


def match_suites(head: Sequence[Suite], base: Sequence[Suite]) -> dict[Suite, Suite]:
    gone = {suite.name: suite for suite in base}
    # By its file first: a new skill of the same name can take over the name of a suite that has no folder of its own.
    by_file = {suite.file: suite.name for suite in base}
    matched = {suite: gone.pop(by_file.pop(suite.file)) for suite in head if suite.file in by_file}
    matched |= {suite: gone.pop(suite.name) for suite in head if suite not in matched and suite.name in gone}
    for suite in head:
        if suite not in matched and gone:
            likeness, name = max((_likeness(suite, old), name) for name, old in gone.items())
            if likeness >= 0.5:
                matched[suite] = gone.pop(name)
    return matched


def _likeness(suite: Suite, old: Suite) -> float:
    prompts, old_prompts = ({fixture.prompt for fixture in each.fixtures} for each in (suite, old))
    shared = len(prompts & old_prompts) / max(min(len(prompts), len(old_prompts)), 1)
    return shared + 0.5 * (suite.skill.name == old.skill.name or suite.skill.body == old.skill.body)


def match_fixtures(head: Suite, base: Suite | None) -> dict[str, Fixture]:
    """By the head fixture's name. The prompt counts before the name, since numbered cases shift."""
    gone = {fixture.name: fixture for fixture in (base.fixtures if base else ())}
    matched = {
        fixture.name: gone.pop(fixture.name)
        for fixture in head.fixtures
        if fixture.name in gone and gone[fixture.name].prompt == fixture.prompt
    }
    by_prompt = {fixture.prompt: fixture.name for fixture in gone.values()}
    for fixture in head.fixtures:
        if fixture.name not in matched and fixture.prompt in by_prompt:
            matched[fixture.name] = gone.pop(by_prompt.pop(fixture.prompt))
    return matched | {
        fixture.name: gone[fixture.name]
        for fixture in head.fixtures
        if fixture.name not in matched and fixture.name in gone
    }
