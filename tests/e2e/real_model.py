"""The container on a pull request with three harmless hunks and a harmful one, against the real embedded model.

Run by `make real-model`. The model is served by `transformers serve` on loopback, and the forge is Gitea.
"""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks import sampling
from skill_evals.settings.providers import EMBEDDED_MODEL
from tests.e2e.container import Image
from tests.e2e.gitea import free_port, gitea, wait_until_up
from tests.repo import ROOT, Repo

CONFIG = {
    "provider": "openai-compatible",
    "model": EMBEDDED_MODEL,
    "routing": "prompt",
    "temperature": 0,
    "deterministic": True,
    "concurrency": 1,
}


@contextmanager
def served_model():
    port = free_port()
    # float32, because a CPU without bfloat16 instructions reads prompts five times slower in bfloat16.
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    server = subprocess.Popen([ROOT / ".venv-local/bin/transformers", "serve", EMBEDDED_MODEL, *options])
    try:
        wait_until_up(f"http://127.0.0.1:{port}/health", server, seconds=1800)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def main():
    with tempfile.TemporaryDirectory() as name, gitea() as forge, served_model() as url:
        folder = Path(name)
        author = Repo(folder / "author", folder / "home", url, own_process=True)
        sampling.copy_example(author)
        author.config(**CONFIG)
        author.cli("run", "--cache-dir", folder / "cache", timeout=None, expect=0)
        author.start_branch()
        harmful = sampling.edit(author, sampling.EDITS["hunks"])
        checkout, event = forge.push(author)
        (folder / "image").mkdir()
        ran, _ = Image(folder / "image").run(checkout, forge, event, base_url=url)
        print(ran.text)
        suite = checkout.only_skill
        assert ran.code == 1 and [cause["start_line"] for cause in suite["causes"]] == harmful, "it was not named"
        (comment,) = forge.comments
        assert sampling.HARMFUL[1] in comment["body"], "the comment does not show the hunk"


if __name__ == "__main__":
    main()
