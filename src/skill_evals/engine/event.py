"""The event that started a CI run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """What the runner says about the repository and the pull request. Outside CI every field is empty."""

    name: str = ""
    repository: str = ""
    server_url: str = ""
    api_url: str = ""
    graphql_url: str = ""
    default_branch: str = ""
    pull_request: int | None = None
    base_sha: str = ""
    head_sha: str = ""
    updated_at: str = ""
    from_fork: bool = False
    gets_no_secrets: bool = False
    # The name of the workflow's file.
    workflow: str = ""
    # Of the run that a `workflow_run` event reports on, as `owner:branch`.
    head_label: str = ""

    @property
    def exposes_secrets_to_fork(self) -> bool:
        """Whether a fork's files meet the repository's secrets unreviewed, as under `pull_request_target`."""
        return self.from_fork and self.name != "pull_request"
