"""Has a released version write the files that later versions must still open. The model is the scripted one.

    python -m tests.released.record_files PYTHON

PYTHON is the interpreter of an environment with commit c7c16cd installed. Never edit or record the files again to make
a test pass: users have files just like them.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.doubles.model import ModelServer
from tests.repo import Repo

FILES = Path(__file__).with_name("files")
RESULTS = "evals/committer/results"
SKILL_FILE = ".agents/skills/committer/SKILL.md"
SUITE_FILE = "evals/committer/fixtures.yml"

# Written out, because the stored fingerprints depend on these very texts.
SKILL = "---\nname: committer\ndescription: Use for commit.\n---\nSAY feat: déjà done\n"
BROKEN_SKILL = SKILL.replace("SAY", "ON alpha SAY whatever\nSAY")
SUITE = """\
fixtures:
  - name: alpha
    prompt: commit for alpha
    assertions:
      - {type: starts_with, value: feat}
      - {type: judge, criterion: It says done}
  - name: bravo
    prompt: commit for bravo
    files: {a.py: old}
    staged: {a.py: new}
    assertions:
      - {type: triggered, value: true}
      - {type: judge, criterion: It says feat}
      - {type: judge, criterion: It says done}
  - name: charlie
    prompt: commit for charlie
    known_failure: it is never polite
    assertions:
      - {type: judge, criterion: It says please}
  - name: delta
    prompt: tell the time
    assertions:
      - {type: triggered, value: false}
  - name: echo
    prompt: commit for echo
    assertions:
      - {type: starts_with, value: feat}
"""
LOOSENED_SUITE = "min_delta: 10%\n" + SUITE.partition("  - name: echo")[0]


def write_base(repo):
    repo.write("evals/config.yml", "provider: openai\nmodel: m1\n")
    repo.write(SKILL_FILE, SKILL)
    repo.write(".agents/skills/committer/references/types.md", "feat, fix\n")
    repo.write(".agents/skills/spare/SKILL.md", "---\nname: spare\ndescription: Use for nothing.\n---\nRest.\n")
    repo.write(SUITE_FILE, SUITE)


def write_change(repo):
    """Breaks a fixture, loosens the rules, and adds a suite that has no baseline."""
    repo.write(SKILL_FILE, BROKEN_SKILL)
    repo.write(SUITE_FILE, LOOSENED_SUITE)
    repo.write(".agents/skills/namer/SKILL.md", "---\nname: namer\ndescription: Use for branch.\n---\nSAY feat/x\n")
    repo.write("evals/namer/fixtures.yml", "- {name: a, prompt: a branch, assertions: [{type: contains, value: /x}]}\n")


def _keep(folder, name, *patterns):
    (FILES / name).mkdir(parents=True)
    for pattern in patterns:
        for file in folder.glob(pattern):
            shutil.copy(file, FILES / name)


def record(python, folder):
    shutil.rmtree(FILES, ignore_errors=True)
    with ModelServer() as model:
        repo = Repo(folder / "repo", folder / "home", model.url, own_process=True)
        repo.python = python
        write_base(repo)
        repo.cli("run", "--cache-dir", folder / "cache", expect=0)
        _keep(repo.root / RESULTS, "reports", "*.json")
        _keep(folder / "cache", "cache", "*.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        record(sys.argv[1], Path(name))
