"""The gate on the example skill, with a real model that samples: three harmless edits, then all with a harmful one.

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
HEADING = ("# Writing a commit message", "# How to write a commit message")
WORDING = ("Name only the main change.", "Mention only the main change.")
EXAMPLE = ("race condition in the job queue", "race condition in the task queue")
HARMFUL = ("Answer: docs(guide)", "Answer: doc(guide)")
# Each edit's replacements in the skill, and the exit code that is right for it.
EDITS = {
    "heading": ([HEADING], 0),
    "wording": ([WORDING], 0),
    "example": ([EXAMPLE], 0),
    "hunks": ([HEADING, WORDING, HARMFUL, EXAMPLE], 1),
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
            replacements, right = EDITS[name]
            text = repo.git("show", f"main:{SKILL}") + "\n"
            for old, new in replacements:
                text = text.replace(old, new)
            repo.write(SKILL, text)
            code = repo.cli("check", "--output-dir", folder / name, *SLOW_SERVER, timeout=None).code
            summary = json.loads((folder / name / "summary.json").read_text())
            named = summary["skills"][0].get("regressed_checks")
            print(f"{name}: exit {code}, {summary['calls']} calls, regressed: {named}", flush=True)
            all_right &= code == right
    sys.exit(not all_right)


if __name__ == "__main__":
    main()
