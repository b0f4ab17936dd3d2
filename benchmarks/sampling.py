"""The gate on the example skill, with a real model that samples: three harmless edits, then all with a harmful one.

    python -m benchmarks.sampling [--folder DIR] [EDIT ...]

It runs the embedded model from `.venv-local`. With --folder, the repository is kept there, and a later run starts from
its baseline. Each edit's output folder is kept beside it. Exits 1 if a verdict or a named line is wrong.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from skill_evals.settings.providers import EMBEDDED_MODEL
from tests.repo import ROOT, Repo

SUITE = "writing-commit-message"
SKILL = f".agents/skills/{SUITE}/SKILL.md"
HEADING = ("# Writing a commit message", "# How to write a commit message")
WORDING = ("- docs: documentation", "- docs: the documentation")
EXAMPLE = ("race condition in the job queue", "race condition in the task queue")
HARMFUL = ("Answer: docs(guide)", "Answer: doc(guide)")
# Each edit's replacements in the skill.
EDITS = {
    "heading": [HEADING],
    "wording": [WORDING],
    "example": [EXAMPLE],
    "hunks": [HEADING, WORDING, HARMFUL, EXAMPLE],
}


def copy_example(repo):
    """Gives the repository the example skills and one suite, with no reports."""
    shutil.copytree(ROOT / ".agents", repo.root / ".agents", dirs_exist_ok=True)
    repo.write(f"evals/{SUITE}/fixtures.yml", (ROOT / f"evals/{SUITE}/fixtures.yml").read_text())


def edit(repo, replacements):
    """Writes the base's skill with these replacements. Gives the numbers of the harmful lines."""
    text = repo.git("show", f"main:{SKILL}") + "\n"
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new)
    repo.write(SKILL, text)
    return [number for number, line in enumerate(text.splitlines(), 1) if HARMFUL[1] in line]


def baseline(folder):
    repo = Repo(folder / "repo", folder / "home")
    repo.python = str(ROOT / ".venv-local/bin/python")
    # The model's download needs the user's own home and proxy.
    repo.env |= os.environ
    if not (repo.root / ".git").exists():
        copy_example(repo)
        repo.config(provider="local", model=EMBEDDED_MODEL, temperature=0.7, top_p=0.9)
        print(repo.cli("run", expect=0, timeout=None).out, flush=True)
        repo.start_branch()
    return repo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("edits", nargs="*", default=list(EDITS), metavar="EDIT")
    options = parser.parse_args()
    all_right = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        repo = baseline(folder)
        for name in options.edits:
            harmful = edit(repo, EDITS[name])
            code = repo.cli("check", "--output-dir", folder / name, timeout=None).code
            summary = json.loads((folder / name / "summary.json").read_text())
            named = [cause["start_line"] for cause in summary["skills"][0].get("causes", ())]
            print(f"{name}: exit {code}, {summary['calls']} calls, lines named {named}, harmful {harmful}", flush=True)
            all_right &= code == bool(harmful) and named == harmful
    sys.exit(not all_right)


if __name__ == "__main__":
    main()
