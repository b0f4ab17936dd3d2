"""A scripted GitHub, for what Gitea does not do: pages, installation tokens and rate limits."""

import re
from urllib.parse import parse_qs, urlsplit

from tests.doubles.http import DROP, LoopbackServer, Raw

FORBIDDEN = Raw(
    403, {"message": "Resource not accessible by integration"}, {"X-Accepted-GitHub-Permissions": "issues=write"}
)


class GitHubServer(LoopbackServer):
    """Laid out as GitHub Enterprise is, where GraphQL does not live under the REST root."""

    def __init__(self):
        super().__init__()
        self.api_url, self.graphql_url = f"{self.origin}/api/v3", f"{self.origin}/api/graphql"
        self.login = "github-actions[bot]"
        self.comments, self.pulls, self.requests = [], [], []
        # The statuses of each commit, the newest first; the workflow runs; and the ids of those started again.
        self.statuses, self.runs, self.reruns = {}, [], []
        # Replies to give first, by method.
        self.scripted = {}

    def add_comment(self, body, login, number=7):
        identifier = len(self.comments) + 1
        comment = {"id": identifier, "node_id": f"IC_{identifier}", "body": body, "user": {"login": login}}
        self.comments.append({**comment, "issue": number})
        return self.comments[-1]

    def _statuses_and_runs(self, url, body):
        path = url.path.removeprefix("/api/v3/repos/acme/skills")
        if found := re.fullmatch(r"/statuses/(\w+)", path):
            if len(body["description"]) > 140:
                return Raw(422, {"message": "description is too long (maximum is 140 characters)"})
            status = {**body, "creator": {"login": self.login}}
            self.statuses.setdefault(found[1], []).insert(0, status)
            return Raw(201, status)
        if found := re.fullmatch(r"/commits/(\w+)/statuses", path):
            return Raw(200, self.statuses.get(found[1], []))
        if path == "/actions/runs":
            query = parse_qs(url.query)
            runs = [run for run in self.runs if all([run[key]] == query[key] for key in ("event", "head_sha"))]
            return Raw(200, {"total_count": len(runs), "workflow_runs": runs})
        if found := re.fullmatch(r"/actions/runs/(\d+)/rerun", path):
            self.reruns.append(int(found[1]))
            return Raw(201)
        return None

    def respond(self, method, path, headers, body):
        self.requests.append((method, path))
        if not path.startswith("/api/"):
            # Git, asking for a commit. No repository is served here.
            return DROP
        assert headers["x-github-api-version"] == "2022-11-28" and headers["authorization"].startswith("Bearer ")
        url = urlsplit(path)
        if url.path == "/api/graphql":
            asked = [each for each in self.comments if each["node_id"] in body["variables"]["ids"]]
            nodes = [{"id": each["node_id"], "viewerDidAuthor": each["user"]["login"] == self.login} for each in asked]
            return Raw(200, {"data": {"nodes": nodes}})
        if self.scripted.get(method):
            scripted = self.scripted[method].pop(0)
            return scripted(body) if callable(scripted) else scripted
        if url.path == "/api/v3/user":
            return FORBIDDEN if self.login.endswith("[bot]") else Raw(200, {"login": self.login})
        if url.path == "/api/v3/repos/acme/skills/pulls":
            return Raw(200, [each for each in self.pulls if each["head"]["label"] == parse_qs(url.query)["head"][0]])
        if found := re.fullmatch(r"/api/v3/repos/acme/skills/pulls/(\d+)", url.path):
            return next((Raw(200, each) for each in self.pulls if each["number"] == int(found[1])), Raw(404, {}))
        if reply := self._statuses_and_runs(url, body):
            return reply
        if body and len(body["body"]) > 65536:
            return Raw(422, {"message": "Body is too long (maximum is 65536 characters)"})
        if found := re.fullmatch(r"/api/v3/repos/acme/skills/issues/comments/(\d+)", url.path):
            self.comments[int(found[1]) - 1]["body"] = body["body"]
            return Raw(200, {})
        if not (found := re.fullmatch(r"/api/v3/repos/acme/skills/issues/(\d+)/comments", url.path)):
            return Raw(404, {"message": "Not Found"})
        if method == "POST":
            return Raw(201, self.add_comment(body["body"], self.login, int(found[1])))
        query = parse_qs(url.query)
        size, page = int(query.get("per_page", [30])[0]), int(query.get("page", [1])[0])
        listed = [each for each in self.comments if each["issue"] == int(found[1])]
        link = f'<{self.origin}{url.path}?per_page={size}&page={page + 1}>; rel="next"'
        return Raw(200, listed[(page - 1) * size : page * size], {"Link": link} if page * size < len(listed) else {})
