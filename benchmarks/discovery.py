"""The time to load a large repository.

    python -m benchmarks.discovery [--repeats 7]

The repository has 100,000 files and 2,000 skills. Each figure is the median of the repeats, each in a new process.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.repo import Repo

FILES, SKILLS, SUITES = 100_000, 2_000, 200
# Of twenty other files, three are JSON, YAML or CSV, which a search for evals may have to open.
ENDINGS = ("py",) * 7 + ("ts",) * 7 + ("md",) * 3 + ("json", "yml", "csv")
CONTENT = {"json": json.dumps({f"key{n}": n for n in range(60)}), "yml": "key: value\n" * 60, "csv": "a,b\n" * 200}

PROGRAM = """
import json, os, sys, time
from pathlib import Path
from skill_evals.domain.errors import Problems
from skill_evals.files.git import Git
from skill_evals.files.trees import CommitTree, FolderTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.suites.loading import RepositoryLoader
from skill_evals.suites.skills import find_every_skill

started = time.perf_counter()
git = Git(Path.cwd(), os.environ)
tree = FolderTree(Path.cwd(), git) if sys.argv[1] == "checkout" else CommitTree(git, "HEAD", "large")
if sys.argv[2] == "everything":
    repository = RepositoryLoader(ASSERTION_TYPES, {}).load(tree)
    counts = [len(repository.skills), len(repository.suites)]
else:
    counts = [len(find_every_skill(tree, Problems()).catalog)]
print(json.dumps([time.perf_counter() - started, counts]))
"""
WORK = {"skills": ("Find the skills", [SKILLS]), "everything": ("Load skills and evals", [SKILLS, SUITES])}


def build(repo):
    for index in range(SKILLS):
        name, folder = f"skill-{index}", f"plugins/plugin-{index % 100}/skills"
        repo.skill(name, "Follow these steps.\n" * 100, f"task {index}", folder)
        repo.write(f"{folder}/{name}/references/notes.md", "A note.\n" * 100)
        if index < SUITES:
            cases = [{"id": n, "prompt": f"Do task {n}", "expectations": ["It is done"]} for n in range(5)]
            repo.write(f"{folder}/{name}/evals/evals.json", {"skill_name": name, "evals": cases})
    for index in range(FILES - 2 * SKILLS - SUITES):
        ending = ENDINGS[index % len(ENDINGS)]
        path = f"packages/package-{index // 1000}/src/module-{index // 20}/file-{index}.{ending}"
        # No two are the same, or git would keep one and its cache would serve the rest.
        repo.write(path, CONTENT.get(ending, "text\n" * 20).replace("key", f"key{index}").replace("a,", f"a{index},"))
    repo.commit()
    repo.git("gc", "-q")


def seconds(repo, tree, work):
    command = [sys.executable, "-c", PROGRAM, tree, work]
    done = subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    took, counts = json.loads(done.stdout)
    assert counts == WORK[work][1], counts
    return took


def print_table(repo, repeats):
    print("| Work | From | Time |\n|---|---|---|")
    for work, (title, _) in WORK.items():
        for tree in ("checkout", "commit"):
            median = statistics.median(seconds(repo, tree, work) for _ in range(repeats))
            print(f"| {title} | a {tree} | {median:.2f} s |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        repo = Repo(folder / "large", folder / "home")
        build(repo)
        print_table(repo, repeats)


if __name__ == "__main__":
    main()
