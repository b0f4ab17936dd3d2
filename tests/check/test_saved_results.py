"""Posting a saved result, which a fork may have written."""

import json
import re

import pytest

from tests.doubles.github import FORBIDDEN
from tests.runner import merge_pull_request, pull_request_event


@pytest.fixture
def artifact(job, pr, github):
    """What a fork's run saved, and the `workflow_run` event that follows it."""
    pr.break_fixture()
    pr.cli("run", expect=0)
    head = merge_pull_request(pr)
    github.scripted["POST"] = [FORBIDDEN]
    event = pull_request_event(pr.base, head, head_repository="fork/skills")
    assert "workflow_run" in job.run("pull_request", event, "refs/pull/7/merge", expect=1, api_key="").out
    github.pulls = [{"number": 7, "head": {"label": "fork:change", "sha": head}}]
    run = {"head_sha": head, "head_branch": "change", "head_repository": {"full_name": "fork/skills"}}
    return job.workspace.root / ".skill-evals/out", {"workflow_run": run}


def test_a_saved_result_is_posted_as_untrusted_data(job, github, artifact):
    folder, event = artifact
    (folder / "comment.md").write_text("@everyone forged")
    saved = json.loads((folder / "result.json").read_text())
    forged = "@everyone <img src=x> [a](https://example.invalid)"
    saved["skills"][0]["notes"] = [{"code": "warning", "values": {"text": forged}}]
    saved["skills"][0]["flags"].append("--command forged")
    (folder / "result.json").write_text(json.dumps({**saved, "pull_request": 99}))
    job.run("workflow_run", event, "main", expect=0, task="comment", results=folder)
    (comment,) = github.comments
    assert comment["issue"] == 7 and "recorded by the author" in comment["body"]
    assert not re.search(r"@everyone|forged|(?<!\\)<img|https://", comment["body"])


def test_a_result_for_an_older_commit_is_not_posted(job, github, artifact):
    github.pulls[0]["head"]["sha"] = "2" * 40
    job.run("workflow_run", artifact[1], "main", expect=0, task="comment", results=artifact[0])
    assert github.comments == []


@pytest.mark.parametrize(
    "content",
    ["[", '{"format": 1, "calls": "x"}', '{"format": 2}', "[" * 100_000, None],
    ids=lambda text: str(text)[:20],
)
def test_a_folder_that_holds_no_result_is_refused(empty, content):
    if content:
        empty.write("saved/result.json", content)
    else:
        empty.write("saved/real.json", '{"format": 1}')
        (empty.root / "saved/result.json").symlink_to("real.json")
    assert "result.json" in empty.cli("comment", "saved", expect=2).err
