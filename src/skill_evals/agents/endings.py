"""Completes the transcript of a run, whether it finished or broke down."""

from dataclasses import replace

from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import BreakdownError
from skill_evals.domain.transcript import Breakdown, Transcript


def broken_off(transcript: Transcript, breakdown: Breakdown) -> Transcript:
    """The transcript of a run that broke down while the agent could still have used a tool."""
    if breakdown == "token_cap":
        return replace(transcript, truncated=True, routing_open=True)
    return replace(transcript, breakdown=breakdown, routing_open=True)


def with_files(transcript: Transcript, workspace: Workspace) -> Transcript:
    """The transcript with what the agent ran, and what it changed in its workspace unless that is past our limits.

    The `script` checks run last, so that what they write is not the agent's work. A breakdown leaves them undecided.
    """
    workspace.dismiss_agent()
    transcript = workspace.trace.completed(transcript)
    try:
        files = workspace.changes()
    except BreakdownError as error:
        return broken_off(transcript, transcript.breakdown or error.breakdown)
    binary_files = tuple(sorted(workspace.binary_files))
    transcript = replace(transcript, files=files, binary_files=binary_files, prepared=workspace.prepared)
    if workspace.scripts and not transcript.cut_by:
        transcript = workspace.scripts.checked(transcript)
    return workspace.with_obstacles(transcript)
