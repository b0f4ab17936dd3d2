"""`pipeline.workflow_change`."""

from collections.abc import Sequence

from skill_evals.changes import workflow_change
from skill_evals.changes.workflow_change import RunContext, WorkflowChange
from skill_evals.changes.workflows import Step


def compare_workflows(base: Sequence[Step], head: Sequence[Step], occasion: RunContext) -> WorkflowChange:
    return workflow_change.compare_workflows(base, head, occasion)
