"""The use case `review --score`: asks each suite's judge about the labelled answers."""

from dataclasses import dataclass, replace

from skill_evals.domain.errors import Problems
from skill_evals.domain.result import Result
from skill_evals.engine.judge_scores import JudgeScore, JudgeScorer
from skill_evals.engine.plan import Plan
from skill_evals.engine.project import Project
from skill_evals.engine.ready.validation import check_versions, require_prices
from skill_evals.review.suites import Chosen, unused_labels


@dataclass(frozen=True)
class SuiteScore:
    """How a suite's judge, named by its model, did on the suite's labels."""

    name: str
    judge: str
    score: JudgeScore


def score_judges(project: Project, chosen: Chosen) -> tuple[list[SuiteScore], Result]:
    """Each suite's score, and what was spent. Raises InputError before any call."""
    labelled = [version for version in chosen.versions if version.suite.labels]
    problems = Problems()
    for version in labelled:
        # A score that left some labels out would flatter a criterion that was reworded because it failed on them.
        problems.extend(replace(problem, severity="error") for problem in unused_labels(project, version.suite))
    check_versions(project.head, labelled, problems)
    problems.raise_errors()
    if project.settings.max_cost is not None:
        require_prices([version.judge for version in labelled], project.prices(), project.head.config.file)
    scores = []
    for version in chosen.versions:
        score = JudgeScorer(version, chosen.engine).score(version.suite.labels) if version in labelled else JudgeScore()
        scores.append(SuiteScore(version.suite.name, version.judge.model or version.judge.provider, score))
    reused = sum(each.reused for suite in scores for each in suite.score.judged)
    return scores, replace(chosen.engine.result_of(Plan((), chosen.outline), (), ()), reused=reused)
