"""The last checks of a plan, made before its first call."""

from skill_evals.changes.comparison import Base
from skill_evals.pipeline.plan import Plan
from skill_evals.pipeline.project import Project
from skill_evals.pipeline.validation import check_judge_keys, check_prices, check_scripts


def check_ready(project: Project, plan: Plan, base: Base | None = None, *, withheld: bool = False) -> None:
    """Raises InputError for what would waste the calls, and else shows the plan's warnings.

    A gate passes `base`, for its prices. `withheld` is set on a fork.
    """
    calling = [suite.head for suite in plan.suites if not suite.authors_reports]
    check_judge_keys(calling, withheld=withheld)
    check_scripts(plan.suites, project.event)
    if project.settings.max_cost is not None:
        check_prices(plan.suites, project.prices(base), project.head.config.file)
    project.warn(plan.outline.warnings)
