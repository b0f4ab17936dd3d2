"""The CPU time of the work that calls no model, on a small input and a large one, in one run.

    python -m benchmarks.planning

Each run has a process of its own, but for the hunks. Exits 1 if a row misses its target.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from skill_evals.blame.hunks import file_edit
from tests.doubles.model import ModelServer
from tests.repo import GOOD, Repo, fixture

FIXTURES = 12


def cpu_seconds(work):
    """Those of this process and of its children."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def hunks(lines):
    base, head = ("".join(f"Rule {n} is {word}.\n\n" for n in range(lines // 2)).encode() for word in ("old", "new"))
    assert len(file_edit("SKILL.md", base, head).hunks) == lines // 2
    return cpu_seconds(lambda: [file_edit("SKILL.md", base, head) for _ in range(5)]) / 5


def dry_run(command, sections=1, checks=2):
    body = "".join(f"## Rule {n}\n\nSAY {GOOD}\n\n" for n in range(sections))
    assertions = [{"type": "not_contains", "value": f"word {n}"} for n in range(checks)]
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        repo = Repo(Path(folder, "repo"), Path(folder, "home"), server.url, own_process=True)
        repo.config(min_delta="off")
        repo.skill(body=body)
        repo.suite(fixtures=[fixture(f"case-{n}", *assertions) for n in range(FIXTURES)])
        repo.record_baseline()
        repo.skill(body=f"{body}Edited.")
        return cpu_seconds(partial(repo.cli, command, "--dry-run", expect=0))


# The work, what measures it, the two sizes, and the highest ratio of their times.
ROWS = [
    ("hunks, every paragraph edited: lines", hunks, (200, 2000), 15),
    ("`coverage --dry-run`: sections", lambda size: dry_run("coverage", sections=size), (8, 80), 2),
    ("`check --dry-run`: checks of each fixture", lambda size: dry_run("check", checks=size), (5, 50), 2),
]


def main():
    print("| work | sizes | CPU time | ratio | target |\n|---|--:|--:|--:|--:|")
    missed = False
    for work, measure, sizes, most in ROWS:
        small, large = map(measure, sizes)
        met = large / small <= most
        missed |= not met
        cells = [work, "{} / {}".format(*sizes), f"{small:.2f} s / {large:.2f} s", f"{large / small:.1f}", f"≤ {most}"]
        print(f"| {' | '.join(cells)}{'' if met else ' (missed)'} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
