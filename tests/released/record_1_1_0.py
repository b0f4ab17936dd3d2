"""Has version 1.1.0 write the files that later versions must still open. The model is the scripted one.

    python -m tests.released.record_1_1_0 PYTHON

PYTHON is the interpreter of an environment with commit a23605c installed. Never edit or record the files again to make
a test pass: users have files just like them.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.doubles.model import ModelServer, obedient
from tests.doubles.wire import Say
from tests.repo import Repo

FILES = Path(__file__).with_name("files_1_1_0")
SKILL_FILE = ".agents/skills/committer/SKILL.md"
SUITE_FILE = "evals/committer/fixtures.yml"

# Written out, because the stored fingerprints depend on these very texts.
SKILL = "---\nname: committer\ndescription: Use for commit.\n---\nON again SAY feat: redone\nSAY feat: déjà done\n"
SPARE_FILE = ".agents/skills/spare/SKILL.md"
SPARE = "---\nname: spare\ndescription: Use for nothing.\n---\nRest.\n"
SUITE = """\
min_delta: off
fixtures:
  - name: judged
    prompt: commit for judged
    assertions:
      - {type: judge, criterion: It says feat}
      - {type: judge, criterion: It says done}
  - name: flaky
    prompt: commit for flaky
    assertions:
      - {type: triggered, value: true}
      - {type: starts_with, value: feat}
  - name: silent
    prompt: tell the time
    assertions:
      - {type: triggered, value: false}
  - name: talk
    turns:
      - commit for talk
      - once again
    assertions:
      - {type: contains, value: déjà, turn: 1}
      - {type: judge, criterion: It says redone}
"""


def write_base(repo):
    """The repository as it was when the last of the files was written."""
    repo.write("evals/config.yml", "provider: openai\nmodel: m1\n")
    repo.write(SKILL_FILE, SKILL)
    repo.write(SPARE_FILE, SPARE)
    repo.write(SUITE_FILE, SUITE)


def _slips_on_the_third_trial():
    answers = iter([None, None, Say("whatever")])

    def brain(seen):
        is_flaky = seen.results and "flaky" in seen.prompt
        return (is_flaky and next(answers, None)) or obedient(seen)

    return brain


def record(python, folder):
    shutil.rmtree(FILES, ignore_errors=True)
    with ModelServer(_slips_on_the_third_trial()) as model:
        repo = Repo(folder / "repo", folder / "home", model.url, own_process=True)
        repo.python = python
        write_base(repo)
        flags = ("--cache-dir", folder / "cache", "--concurrency", 1)
        repo.write(SPARE_FILE, SPARE.replace("nothing", "naught"))
        repo.cli("run", "--settle", *flags, expect=0)
        # Another description, so that the reports are current only through routing.json.
        repo.write(SPARE_FILE, SPARE)
        repo.cli("run", *flags, expect=0)
    shutil.copytree(repo.root / "evals", FILES / "evals", ignore=shutil.ignore_patterns("*.yml", "*.md"))
    shutil.copytree(folder / "cache", FILES / "cache", ignore=shutil.ignore_patterns(".gitignore"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        record(sys.argv[1], Path(name))
