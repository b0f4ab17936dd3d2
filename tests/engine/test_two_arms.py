"""Two arms against each other, over real HTTP."""

from contextlib import closing
from functools import partial

import pytest

from skill_evals.cli.host import Host
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import WITH
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.arm import versions_of
from skill_evals.engine.planned_trial import Lane
from skill_evals.engine.project import Project
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.engine.two_arms import compare_arms
from skill_evals.stats.comparison import final_comparison
from skill_evals.suites.skill_file import with_text
from tests.repo import BAD, GOOD


@pytest.mark.parametrize(("answer", "expected"), [(BAD, ("better", 1, 8)), (GOOD, ("same", 0, 20))])
def test_a_skill_is_compared_with_a_variant_on_all_its_fixtures(pr, answer, expected):
    with closing(Host(pr.env)) as host:
        project = Project(host, {}, pr.root)
        agents, engine = project.connect()
        (version,) = versions_of(project.head, agents).values()
        arm = version.arms[WITH]
        variant = arm.variant(with_text(arm.subject, arm.subject.text.replace(GOOD, answer)))
        runner = TrialRunner(LiveAnswers(engine.caller), JudgeAccess(), engine.caller)
        lanes = tuple(Lane(each, runner, Account(arm.suite, "answer")) for each in (arm, variant))
        rule = partial(final_comparison, margin=0.2, most_pairs=40)
        found = dict(compare_arms(engine, lanes, {"all": version.suite.fixtures}, rule, pairs_at_once=4))["all"]
    assert (found.claim, found.difference, found.pairs) == expected
