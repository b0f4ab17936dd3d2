"""Stands in for GitHub's runner: a shallow checkout, the event file and the INPUT_ variables."""

import json

import yaml

from tests.repo import KEY, ROOT, Repo

TOKEN = "ghs_0123456789abcdef"
DECLARED = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]


def inputs(given, token=TOKEN):
    """Derived from action.yml, as the runner does it."""
    given = {name.replace("_", "-"): value for name, value in given.items()}
    assert given.keys() <= DECLARED.keys()
    values = {name: spec.get("default", "").replace("${{ github.token }}", token) for name, spec in DECLARED.items()}
    return {f"INPUT_{name.upper()}": str(value) for name, value in (values | given).items()}


def merge_pull_request(author):
    """Makes GitHub's test merge of the current branch, and returns the head's commit."""
    head = author.commit()
    author.git("checkout", "-q", "--detach", "main")
    author.git("merge", "-q", "--no-ff", "-m", "test merge", head)
    author.git("update-ref", "refs/pull/7/merge", "HEAD")
    author.git("checkout", "-q", "change")
    return head


def pull_request_event(base, head, number=7, head_repository="acme/skills"):
    pull = {"number": number, "base": {"sha": base}, "head": {"sha": head, "repo": {"full_name": head_repository}}}
    return {"pull_request": pull}


def shallow_checkout(folder, home, url, ref, *git_options):
    checkout = Repo(folder, home)
    checkout.git("init", "-q")
    checkout.git("remote", "add", "origin", url)
    checkout.git(*git_options, "fetch", "-q", "--depth=1", "origin", ref)
    checkout.git("checkout", "-q", "FETCH_HEAD")
    return checkout


class Job:
    def __init__(self, author, model, github):
        self.author, self.model, self.github = author, model, github
        self.count = 0

    def pull_request(self, expect, head_repository="acme/skills", **options):
        event = pull_request_event(self.author.base, merge_pull_request(self.author), head_repository=head_repository)
        return self.run("pull_request", event, "refs/pull/7/merge", expect, **options)

    def run(self, event_name, event, ref, expect, prepare=None, env=None, **given):
        self.count += 1
        top = self.author.root.parent / f"job{self.count}"
        self.workspace = shallow_checkout(top / "workspace", top / "home", self.author.root.as_uri(), ref)
        if prepare:
            prepare(self.workspace)
        (top / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        for name in ("output", "summary"):
            (top / name).touch()
        environ = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(top / "event.json"),
            "GITHUB_WORKSPACE": str(self.workspace.root),
            "GITHUB_REPOSITORY": "acme/skills",
            "GITHUB_SERVER_URL": self.github.origin,
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_GRAPHQL_URL": self.github.graphql_url,
            "GITHUB_OUTPUT": str(top / "output"),
            "GITHUB_STEP_SUMMARY": str(top / "summary"),
            **inputs({"api_key": KEY, "base_url": self.model.url, **given}),
        }
        ran = self.workspace.cli("action", expect=expect, env=environ | (env or {}))
        assert TOKEN not in ran.text
        self.outputs = dict(line.split("=", 1) for line in (top / "output").read_text().splitlines())
        self.step_summary = (top / "summary").read_text()
        return ran
