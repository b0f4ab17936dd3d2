"""What the sandbox adds to a command, beside the same command unconfined.

    python -m benchmarks.sandbox

The two take turns, and each figure is a median. Exits 1 if a row adds more than 100 ms.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skill_evals.sandbox.sandbox import Sandbox

ROUNDS = 21
TARGET_MS = 100
COMMANDS = {
    "`true`": "true",
    "`git status`": "git status",
    "a pipe of three programs": "ls -l | sed s/a/b/ | sort",
    "Python, importing `json`": f"{Path(sys.executable).resolve()} -I -c 'import json'",
}


def milliseconds(argv, folder):
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    start = time.perf_counter()
    subprocess.run(argv, cwd=folder, env=environ, input=b"", capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000


def main():
    with tempfile.TemporaryDirectory() as top:
        sandbox = Sandbox(os.environ["PATH"], Path(top), [Path.cwd()])
        start = time.perf_counter()
        if reason := sandbox.why_unavailable():
            sys.exit(reason)
        print(f"The self-test takes {(time.perf_counter() - start) * 1000:.0f} ms, once in a run.\n")
        free, confined = Path(top, "free"), Path(top, "confined")
        for folder in (free, confined):
            subprocess.run(["git", "init", "--quiet", folder], check=True)
        print("| Command | Unconfined | Confined | Difference | Ratio |\n|---|---|---|---|---|")
        added = []
        with sandbox.cell(confined) as cell:
            for name, line in COMMANDS.items():
                argv = ["bash", "-c", line]
                pairs = [(milliseconds(argv, free), milliseconds(cell.command(argv), confined)) for _ in range(ROUNDS)]
                without, within = map(statistics.median, zip(*pairs, strict=True))
                added.append(within - without)
                print(f"| {name} | {without:.0f} ms | {within:.0f} ms | {added[-1]:.0f} ms | {within / without:.1f} |")
    sys.exit(max(added) > TARGET_MS)


if __name__ == "__main__":
    main()
