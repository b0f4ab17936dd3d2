"""A maintainer's live run: its verdict as a commit status, and the re-run of the job that accepts it.

Only a job's own check is sure to satisfy branch protection. So the status has another name, and that job reads it.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result, SkillResult
from skill_evals.domain.text import digest, shorten
from skill_evals.github.client import WORKFLOW_LOGIN, GitHub, GitHubError
from skill_evals.settings.values import Settings

# GitHub takes 140 characters, and the digest needs the rest.
_READABLE_CHARACTERS = 110


@dataclass(frozen=True)
class PullRequest:
    """A pull request as it is now."""

    number: int
    commit: str
    branch: str
    target: str


@dataclass(frozen=True)
class StatusClaim:
    """What a status vouches for, besides its commit. A job accepts it only if its own claim is the same."""

    context: str
    description: str


@dataclass(frozen=True)
class LiveRun:
    """The status that a live run left."""

    passed: bool
    description: str
    url: str


def read_pull_request(github: GitHub, number: int) -> PullRequest:
    pull = github.call("GET", f"{github.repository_url}/pulls/{number}")
    try:
        return PullRequest(number, pull["head"]["sha"], pull["head"]["ref"], pull["base"]["ref"])
    except (LookupError, TypeError):
        raise GitHubError("GitHub's reply is not a pull request") from None


def claim_of(pull: PullRequest, folder: str, settings: Settings) -> StatusClaim:
    context = "skill-evals/live"
    # A digest, since GitHub ignores case in these names and a folder's name can be long.
    if folder or settings.profile:
        context += f"/{digest(folder, settings.profile)}"
    parts = (settings.profile, settings.provider, settings.model, f"on pull request {pull.number} into {pull.target}")
    text = " ".join(filter(None, parts))
    readable = shorten(text, _READABLE_CHARACTERS).encode("ascii", "replace").decode()
    return StatusClaim(context, f"{readable[:_READABLE_CHARACTERS]} ({digest(*parts)})")


def post_status(github: GitHub, commit: str, claim: StatusClaim, url: str, *, passed: bool) -> None:
    state = "success" if passed else "failure"
    body = {"state": state, "context": claim.context, "description": claim.description, "target_url": url}
    if not _is_from_a_workflow(github.call("POST", f"{github.repository_url}/statuses/{commit}", body)):
        raise GitHubError("only a status from the workflow's own token is accepted, so leave `github-token` unset")


def find_live_run(github: GitHub, commit: str, claim: StatusClaim) -> LiveRun | None:
    """The newest status of that name from a workflow. Any app or user with the right to write statuses can add one."""
    for status in github.pages(f"{github.repository_url}/commits/{commit}/statuses?per_page=100"):
        if status.get("context") == claim.context and _is_from_a_workflow(status):
            return LiveRun(status.get("state") == "success", str(status.get("description")), str(status["target_url"]))
    return None


def _is_from_a_workflow(status: object) -> bool:
    return isinstance(status, dict) and (status.get("creator") or {}).get("login") == WORKFLOW_LOGIN


def newest_runs(github: GitHub, pull: PullRequest, workflows: Collection[str]) -> list[int]:
    """The id of the newest run that the pull request's commit started of each of these workflow files."""
    reply = github.call(
        "GET", f"{github.repository_url}/actions/runs?event=pull_request&head_sha={pull.commit}&per_page=100"
    )
    newest: dict[str, int] = {}
    try:
        for run in reply["workflow_runs"]:
            file = run["path"].partition("@")[0].rpartition("/")[2]
            if file in workflows and run["head_branch"] == pull.branch:
                newest[file] = max(int(run["id"]), newest.get(file, 0))
    except (LookupError, TypeError):
        raise GitHubError("GitHub's reply is not a list of runs") from None
    return list(newest.values())


def rerun(github: GitHub, run: int) -> None:
    github.command(f"{github.repository_url}/actions/runs/{run}/rerun")


def with_live_run(result: Result, live: LiveRun) -> Result:
    """A pass settles the suites that were left open, and overrules nothing. A failure blocks the change."""
    if not live.passed:
        return replace(result, gaps=(*result.gaps, Fact.of(Code.LIVE_RUN_FAILED, url=live.url)))
    return replace(result, skills=tuple(_settled(skill, live) for skill in result.skills))


def _settled(skill: SkillResult, live: LiveRun) -> SkillResult:
    if skill.verdict != "not_evaluated":
        return skill
    # This job's own figures are left out, since they are not what passed.
    note = Fact.of(Code.LIVE_RUN_PASSED, url=live.url)
    return SkillResult(
        skill.name,
        "pass",
        file=skill.file,
        profile=skill.profile,
        provider=skill.provider,
        model=skill.model,
        notes=(note,),
    )


def repeats_live_run(result: Result) -> bool:
    """Whether the result only passes on a live run's verdict. That run's own comment then says more."""
    if result.verdict == "fail" or any(skill.profile != result.profile for skill in result.skills):
        return False
    remarks = [*result.gaps, *(note for skill in result.skills for note in skill.notes)]
    return any(each.code in (Code.LIVE_RUN_PASSED, Code.LIVE_RUN_FAILED) for each in remarks)
