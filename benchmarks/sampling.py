"""The gate on the example skill, with a real model that samples: three harmless edits and one that breaks a check.

    python -m benchmarks.sampling --base-url http://127.0.0.1:8080/v1 --model NAME [--folder DIR]

Any OpenAI-compatible server will do. With --folder, the repository is kept there, and a later run starts from its
baseline. Each edit's output folder is kept beside it. Exits 1 if a verdict is wrong.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.repo import ROOT, Repo

SUITE = "writing-commit-message"
SKILL = f".agents/skills/{SUITE}/SKILL.md"
# Each edit's replacement in the skill, and the exit code that is right for it.
EDITS = {
    "heading": (("# Writing a commit message", "# How to write a commit message"), 0),
    "wording": (("Name only the main change.", "Mention only the main change."), 0),
    "example": (("webpack à la version 5", "webpack à la version 6"), 0),
    "break": (("docs", "doc"), 1),
}
SLOW_SERVER = ("--concurrency", 16, "--timeout", 600)


def baseline(folder, url, model):
    repo = Repo(folder / "repo", folder / "home", url)
    repo.own_process = True
    if not (repo.root / ".git").exists():
        shutil.copytree(ROOT / ".agents", repo.root / ".agents", dirs_exist_ok=True)
        repo.write(f"evals/{SUITE}/fixtures.yml", (ROOT / f"evals/{SUITE}/fixtures.yml").read_text())
        repo.config(provider="openai-compatible", model=model, routing="prompt", temperature=0.7, concurrency=1)
        print(repo.cli("run", *SLOW_SERVER, expect=0, timeout=None).out, flush=True)
        repo.start_branch()
    return repo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("edits", nargs="*", default=list(EDITS), metavar="EDIT")
    options = parser.parse_args()
    all_right = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        repo = baseline(folder, options.base_url, options.model)
        for name in options.edits:
            (old, new), right = EDITS[name]
            repo.write(SKILL, repo.git("show", f"main:{SKILL}").replace(old, new) + "\n")
            code = repo.cli("check", "--output-dir", folder / name, *SLOW_SERVER, timeout=None).code
            summary = json.loads((folder / name / "summary.json").read_text())
            named = summary["skills"][0].get("regressed_checks")
            print(f"{name}: exit {code}, {summary['calls']} calls, regressed: {named}", flush=True)
            all_right &= code == right
    sys.exit(not all_right)


if __name__ == "__main__":
    main()
