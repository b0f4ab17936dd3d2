"""The container installs the pinned Copilot when asked, and gates a pull request with it."""

import json
import os
import re

import pytest

from tests.doubles.model import ModelServer, follow
from tests.doubles.wire import Call, Say
from tests.e2e.agents import Dialect
from tests.e2e.gitea import gitea
from tests.e2e.network import loopback_only
from tests.repo import KEY, NAMES, Repo, fixture

pytestmark = pytest.mark.xdist_group("image")

# The machine's own trust and proxies, so that the container reaches the registry.
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
NETWORK = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}


def copilot_model(seen):
    if not seen.results and "<name>committer</name>" in seen.system:
        return Call("skill", {"skill": "committer"})
    return follow("\n".join(seen.user_texts), re.search(r"commit for \w+", seen.text)[0])


def shipping_model(seen):
    """With the skill it asks for the branch, and then files a ticket and opens a pull request."""
    if "<name>shipper</name>" not in seen.system:
        return Say("I cannot.")
    steps = [Call("skill", {"skill": "shipper"})]
    if "Against main" in seen.text:
        copilot = Dialect("copilot")
        steps += [copilot.mocked_tool("tracker", "create_ticket", {}), copilot.shell("gh pr create --base main")]
    if len(seen.results) < len(steps):
        return steps[len(seen.results)]
    return Say(" ".join(seen.results[1:]) or "Against which branch?")


def adding_a_shipper(folder):
    author = Repo(folder / "author", folder / "home")
    author.start_branch()
    author.skill("shipper", word="shipping")
    ships = {
        "name": "ships",
        "turns": ["Ship this, please", "Against main"],
        "commands": [{"match": "^gh pr create", "output": "pull/7"}],
        "tools": [{"name": "create_ticket", "server": "tracker", "result": "T-42"}],
        "assertions": [
            {"type": "ends_with", "value": "?", "turn": 1},
            {"type": "tool_order", "value": ["create_ticket", "shell"]},
            {"type": "contains", "value": "T-42"},
            {"type": "contains", "value": "pull/7"},
        ],
    }
    author.suite("shipper", [ships])
    return author


def test_the_gate_runs_with_provider_copilot(image, tmp_path):
    def damaged(folder):
        author = Repo(tmp_path / folder / "author", tmp_path / "home")
        author.skill()
        author.suite(fixtures=list(map(fixture, NAMES[:2])))
        author.write("evals/committer/results/with-skill.json", {"total": 2, "passed": 2})
        author.start_branch()
        author.break_fixture()
        return author

    # With a network, but no budget: it installs the program and stops before starting it.
    with gitea() as forge:
        checkout, event = forge.push(damaged("install"))
        trust = {"mounts": [f"{CERTIFICATES}:{CERTIFICATES}:ro"], "env": {**NETWORK, "SSL_CERT_FILE": CERTIFICATES}}
        ran, _ = image.run(checkout, forge, event, **trust, provider="copilot", model="m1", max_calls=0)
        assert ran.code == 3 and "budget of 0 calls" in ran.text, ran.text

    with loopback_only(), gitea() as forge, ModelServer(copilot_model) as model:
        checkout, event = forge.push(damaged("gate"))
        settings = {
            "base_url": model.url,
            "api_key": KEY,
            "model": "scripted",
            "deterministic": "true",
            "concurrency": 2,
        }
        ran, outputs = image.run(checkout, forge, event, provider="copilot", **settings)
        assert (ran.code, outputs["regressions"]) == (1, "1"), ran.text
        assert "`alpha` now fails" in forge.comments[0]["body"]
        assert not any(forge.token in str(seen.headers) for seen in model.requests)

        model.brain = shipping_model
        with gitea() as other:
            checkout, event = other.push(adding_a_shipper(tmp_path))
            ran, outputs = image.run(checkout, other, event, provider="copilot", **settings)
        assert (ran.code, outputs["verdict"]) == (0, "pass"), ran.text
        reports = checkout.root / outputs["output-dir"] / "reports/shipper"
        for mode, passed in (("with", 1), ("without", 0)):
            (report,) = reports.glob(f"*-{mode}-skill.json")
            assert json.loads(report.read_text())["passed"] == passed
