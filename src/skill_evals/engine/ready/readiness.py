"""The last checks of a plan, made before its first call."""

from skill_evals.domain.errors import Problems
from skill_evals.domain.not_evaluated import by_cause
from skill_evals.engine.base_commit import Base
from skill_evals.engine.plan import Plan
from skill_evals.engine.project import Project
from skill_evals.engine.ready.needs import check_script_in_reach
from skill_evals.engine.ready.validation import check_judge_keys, check_prices
from skill_evals.engine.scope import Reach


def check_ready(project: Project, plan: Plan, base: Base | None = None, *, withheld: bool = False) -> None:
    """Raises InputError for what would waste the calls, and else shows the plan's warnings.

    A gate passes `base`, for its prices. `withheld` is set on a fork.
    """
    calling = [suite.head for suite in plan.suites if not suite.authors_reports]
    check_judge_keys(calling, withheld=withheld)
    if project.settings.max_cost is not None:
        check_prices(plan.suites, project.prices(base), project.head.config.file)
    needs = Problems()
    for suite in plan.suites:
        if suite.scope.reach is Reach.WHOLE:
            check_script_in_reach(suite.suite, suite.head.settings, needs)
    project.warn([*plan.outline.warnings, *map(str, needs)])


def name_unevaluated(project: Project, plan: Plan) -> None:
    """Says what a run will leave undecided, before it pays for the rest."""
    for suite in plan.suites:
        for fact in by_cause(suite.not_evaluated):
            project.host.console.tell(fact)
