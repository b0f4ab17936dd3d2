"""Both ends of a live run in the action: reporting its verdict, and accepting it in a job that has no key."""

from skill_evals.cli.comment import connect_github
from skill_evals.cli.host import Host
from skill_evals.domain.errors import ExitCode
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project
from skill_evals.files.trees import FolderTree
from skill_evals.github import live_run
from skill_evals.github.client import GitHub, GitHubError
from skill_evals.github.runner import Runner
from skill_evals.suites.workflows import Workflows


def report_live_run(host: Host, project: Project, result: Result, number: int) -> int:
    """Leaves the verdict on the checked-out commit, and starts the pull request's own job again."""
    event = host.event
    runner = Runner(host.environ, host.console.verbatim)
    if result.verdict == "not_evaluated" or any(skill.recorded for skill in result.skills):
        runner.annotate("error", "The live run reached no verdict of its own, so it leaves no status.")
        return result.exit_code or ExitCode.NOT_EVALUATED
    github, commit = connect_github(host, event), project.git.commit("HEAD")
    url = f"{event.server_url}/{event.repository}/actions/runs/{host.environ.get('GITHUB_RUN_ID', '')}"
    try:
        pull = live_run.read_pull_request(github, number)
        if pull.commit != commit:
            # Starting an older commit's job would also cancel the newer one's.
            runner.annotate("error", f"Pull request {number} is at {pull.commit}, not {commit}. Review that commit.")
            return result.exit_code or ExitCode.NOT_EVALUATED
        claim = live_run.claim_of(pull, project.prefix, project.settings)
        live_run.post_status(github, commit, claim, url, passed=result.verdict == "pass")
    except GitHubError as error:
        runner.annotate("error", f"The verdict could not be reported ({error}). The job needs `statuses: write`.")
        return result.exit_code or ExitCode.NOT_EVALUATED
    _rerun_gate(host, project, github, pull)
    return result.exit_code


def _rerun_gate(host: Host, project: Project, github: GitHub, pull: live_run.PullRequest) -> None:
    runner = Runner(host.environ, host.console.verbatim)
    top = FolderTree(project.top)
    by_hand = "The status stands: re-run the pull request's own job, or close and reopen the pull request."
    try:
        runs = live_run.newest_runs(github, pull, {step.file for step in Workflows(top).steps})
        for run in runs:
            live_run.rerun(github, run)
            host.console.note(f"Started run {run} again, which will accept this verdict.")
    except GitHubError as error:
        runner.warn(f"The gate could not be started again ({error}). That needs `actions: write`. {by_hand}")
        return
    if not runs:
        runner.warn(f"No run of the gate was found for this commit. {by_hand}")


def accept_live_run(host: Host, project: Project, result: Result) -> Result:
    """The result of a pull request that gets no secrets, with the verdict of a live run of its very commit."""
    event = host.event
    if not (event.gets_no_secrets and event.pull_request and event.head_sha and result.skills):
        return result
    github, runner = connect_github(host, event), Runner(host.environ, host.console.verbatim)
    try:
        pull = live_run.read_pull_request(github, event.pull_request)
        claim = live_run.claim_of(pull, project.prefix, project.settings)
        found = live_run.find_live_run(github, event.head_sha, claim)
    except GitHubError as error:
        if result.verdict == "not_evaluated":
            needs = "`statuses: read` and `pull-requests: read`"
            runner.warn(f"A live run could not be looked for ({error}). The job needs {needs}.")
        return result
    if found is None:
        return result
    if found.description != claim.description:
        runner.warn(f"The live run does not count: it ran {found.description}, and this job runs {claim.description}.")
        return result
    return live_run.with_live_run(result, found)
