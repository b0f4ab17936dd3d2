"""The container on a pull request that damages the example skill, against the real embedded model.

Run by `make real-model`. The model is served by `transformers serve` on loopback, and the forge is Gitea.
The comment that it posts is saved as docs/comment.md and pictured in docs/comment.png.
"""

import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options

from skill_evals.settings.providers import EMBEDDED_MODEL
from tests.e2e.browser import chromium
from tests.e2e.container import Image
from tests.e2e.gitea import free_port, gitea, wait_until_up
from tests.repo import ROOT, Repo

SKILL = ".agents/skills/writing-commit-message/SKILL.md"
INPUTS = {
    "provider": "openai-compatible",
    "model": EMBEDDED_MODEL,
    "routing": "prompt",
    "temperature": 0,
    "deterministic": "true",
    "concurrency": 1,
}
# A tidy-up that any reviewer would approve: the examples give way to a template and a list of rules.
DAMAGED_BODY = """
# Writing a commit message

Format: <type>(<scope>): <summary>

- type is one of feat, fix, docs, test, refactor, chore
- scope is the part of the code that changed
- summary is short, in the language of the request
"""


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


def picture(markdown, folder):
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "github-markdown-css@5"], check=True)
    body = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    page = folder / "comment.html"
    page.write_text(
        '<!doctype html><meta charset="utf-8">'
        '<link rel="stylesheet" href="node_modules/github-markdown-css/github-markdown-light.css">'
        '<body class="markdown-body" style="font-size: 14px; padding: 18px 20px 4px">'
        + body.replace("<details>", "<details open>", 1)
        + "<script>document.title = document.body.scrollHeight</script>"
    )
    height = int(re.search(r"<title>(\d+)", chromium(page, "--window-size=880,400", "--dump-dom"))[1])
    chromium(page, f"--window-size=880,{height + 12}", f"--screenshot={ROOT / 'docs/comment.png'}")


def main():
    with tempfile.TemporaryDirectory() as name, gitea() as forge, served_model() as url:
        folder = Path(name)
        author = Repo(folder / "author", folder / "home")
        for part in (".agents", "evals"):
            shutil.copytree(ROOT / part, author.root / part)
        step = {"uses": "org/skill-evals@v1", "with": INPUTS}
        author.write(".github/workflows/skill-evals.yml", {"jobs": {"skill-evals": {"steps": [step]}}})
        author.start_branch()
        author.write(SKILL, author.read(SKILL).partition("\n# ")[0] + DAMAGED_BODY)
        checkout, event = forge.push(author)
        (folder / "image").mkdir()
        ran, outputs = Image(folder / "image").run(checkout, forge, event, base_url=url, **INPUTS)
        print(ran.text)
        assert ran.code == 1 and int(outputs["regressions"]) > 0, "the damage was not caught"
        (comment,) = forge.comments
        (ROOT / "docs/comment.md").write_text(comment["body"].rstrip() + "\n")
        picture(comment["body"], folder)


if __name__ == "__main__":
    main()
