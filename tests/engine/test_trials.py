"""The trial runner on its own, over real HTTP."""

from contextlib import closing
from dataclasses import replace

import pytest

from skill_evals.cli.host import Host
from skill_evals.domain.suite import WITH, WITHOUT
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.answers.reused import ReusedAnswers
from skill_evals.engine.arm import versions_of
from skill_evals.engine.project import Project
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.suites.skill_file import with_text
from tests.repo import BAD, GOOD


@pytest.fixture
def bench(pr):
    """The recorded suite, and a runner that reuses its reports and a cache."""
    with closing(Host(pr.env)) as host:
        project = Project(host, {}, pr.root)
        agents, engine = project.connect()
        (version,) = versions_of(project.head, agents).values()
        baseline = Baseline(Results(project.tree, version.suite), version.settings, {})
        source = ReusedAnswers(LiveAnswers(engine.caller), baseline, engine.cache)
        yield version, TrialRunner(source, JudgeAccess(), engine.caller)


@pytest.mark.parametrize(
    "edit",
    [lambda skill: with_text(skill, skill.text.replace(GOOD, BAD)), lambda skill: replace(skill, body=f"SAY {BAD}")],
    ids=["text", "body"],
)
def test_a_variant_in_memory_gets_its_own_answers_and_pays_once(bench, model, edit):
    version, runner = bench
    original, fixture = version.arms[WITH], version.suite.fixtures[0]
    # Made anew each time, so that only its fingerprint can find the first answer.
    first, second = (runner.run(original.variant(edit(original.subject)), fixture, 0) for _ in range(2))
    assert (first.transcript.answer, first.origin) == (BAD, "called")
    assert (second.transcript.answer, second.origin) == (BAD, "reused")
    assert runner.run(original, fixture, 0).transcript.answer == GOOD
    assert len(model.requests) == 2


def test_a_trial_has_a_result_for_every_check(bench):
    version, runner = bench
    fixture, arm = version.suite.fixtures[0], version.arms[WITH]
    fires, starts = (assertion.key for assertion in fixture.assertions)
    broken = arm.variant(with_text(arm.subject, arm.subject.text.replace(GOOD, BAD)))
    assert runner.run(arm, fixture, 0).checks == {fires: True, starts: True}
    assert runner.run(broken, fixture, 0).checks == {fires: True, starts: False}
    assert runner.run(version.arms[WITHOUT], fixture, 0).checks == {starts: False}
