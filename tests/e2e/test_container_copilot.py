"""The container installs the pinned Copilot when asked, and gates a pull request with it."""

import os
import re

from tests.doubles.model import ModelServer, follow
from tests.doubles.wire import Call
from tests.e2e.gitea import gitea
from tests.e2e.network import loopback_only
from tests.repo import KEY, NAMES, Repo, fixture

# The machine's own trust and proxies, so that the container reaches the registry.
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
NETWORK = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}


def copilot_model(seen):
    if not seen.results and "<name>committer</name>" in seen.system:
        return Call("skill", {"skill": "committer"})
    return follow("\n".join(seen.user_texts), re.search(r"commit for \w+", seen.text)[0])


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
        assert "regressed on `alpha`" in forge.comments[0]["body"]
        assert not any(forge.token in str(seen.headers) for seen in model.requests)
