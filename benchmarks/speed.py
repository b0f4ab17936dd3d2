"""skill-evals beside promptfoo, on one scripted server, in one run.

    python -m benchmarks.speed [--repeats 3]

Needs root, npm and GNU time: both tools run with an empty environment where loopback is the whole network.
Each figure is the median of the repeats. Exits 1 if a row misses its target.
"""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.doubles.model import ModelServer, obedient
from tests.doubles.wire import Say
from tests.e2e.network import loopback_only
from tests.repo import GOOD, ROOT, STARTS, Repo, fixture

PROMPTFOO = "promptfoo@0.126.0"
REQUESTS, WORKERS, LATENCY = 400, 16, 0.2


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


class Bench:
    def __init__(self, folder, server, repeats):
        self.folder, self.server, self.repeats = folder, server, repeats

    def measure(self, repo, command, requests, prepare=lambda: None):
        costs, memory = [], self.folder / "memory"
        for _ in range(self.repeats):
            prepare()
            self.server.take()
            self.server.log.clear()
            started = time.perf_counter()
            timed = ["/usr/bin/time", "-f", "%M", "-o", memory, *command]
            done = subprocess.run(list(map(str, timed)), cwd=repo.root, env=repo.env, capture_output=True, text=True)
            seconds = time.perf_counter() - started
            assert done.returncode == 0, done.stdout + done.stderr
            assert len(self.server.requests) == requests, f"{len(self.server.requests)} requests, not {requests}"
            costs.append((seconds, int(memory.read_text()) / 1024))
        return Cost(*map(statistics.median, zip(*costs, strict=True)))

    def repository(self, name, skills, fixtures):
        repo = Repo(self.folder / name, self.folder / f"{name}-home", self.server.url)
        # The threshold is off so that the number of requests is fixed.
        repo.config(provider="openai-compatible", concurrency=WORKERS, min_delta="off")
        for skill in range(skills):
            repo.skill(f"skill-{skill}", word=f"task {skill} for")
            repo.suite(f"skill-{skill}", [fixture(f"n{n}", STARTS, word=f"task {skill}") for n in range(fixtures)])
        repo.cli("run", "--cache-dir", self.folder / f"{name}-cache", expect=0, timeout=900)
        repo.start_branch()
        return repo

    def ours(self, repo, requests, *flags):
        command = [Path(sys.executable).with_name("skill-evals"), "check", *flags]
        return self.measure(
            repo, command, requests, lambda: shutil.rmtree(repo.root / ".skill-evals", ignore_errors=True)
        )

    def peer(self, program):
        repo = Repo(self.folder / "peer", self.folder / "peer-home")
        repo.env |= {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
        provider = {"id": "openai:chat:m1", "config": {"apiBaseUrl": self.server.url, "apiKey": "dummy"}}
        tests = [{"vars": {"n": n}, "assert": [{"type": "starts-with", "value": "feat"}]} for n in range(REQUESTS)]
        repo.write("promptfooconfig.yaml", {"prompts": ["task {{n}}"], "providers": [provider], "tests": tests})
        command = [program, "eval", "-j", WORKERS, "--no-table", "--no-progress-bar", "-o", "out.json"]
        # Fills its cache, and creates its database outside the timed runs.
        subprocess.run(list(map(str, command)), cwd=repo.root, env=repo.env, capture_output=True, check=True)
        return lambda requests, *flags: self.measure(repo, [*command, *flags], requests)


def rows(bench, program):
    """Each row: the work, promptfoo's figure, ours, the ratio, the target, and whether it is met."""

    def answer_after(seconds):
        bench.server.brain = lambda seen: time.sleep(seconds) or Say(GOOD)

    def row(work, peer, ours, ratio, label, target, at_most):
        sign, met = ("≤", ratio <= target) if at_most else ("≥", ratio >= target)
        return [work, peer, ours, f"{ratio:.2f} × {label}", f"{sign} {target:g}" + ("" if met else " (missed)")]

    answer_after(0)
    repo, peer = bench.repository("one", 1, REQUESTS // 2), bench.peer(program)
    fast = (peer(REQUESTS, "--no-cache"), bench.ours(repo, REQUESTS, "--fresh"))
    reused = (peer(0), bench.ours(repo, 0))
    answer_after(LATENCY)
    slow = (peer(REQUESTS, "--no-cache"), bench.ours(repo, REQUESTS, "--fresh"))
    best = REQUESTS * LATENCY / WORKERS
    times = [[f"{cost.seconds:.2f} s" for cost in pair] for pair in (slow, fast, reused)]
    yield row(
        "400 requests, 200 ms each, 16 at a time", *times[0], slow[1].seconds / best, "the best possible", 1.15, True
    )
    yield row("400 requests, no latency", *times[1], fast[0].seconds / fast[1].seconds, "faster", 5, False)
    yield row("400 answers, all reused", *times[2], reused[0].seconds / reused[1].seconds, "faster", 10, False)
    theirs, ours = (max(cost.mebibytes for cost in costs) for costs in zip(slow, fast, reused, strict=True))
    yield row("peak memory on those", f"{theirs:.0f} MiB", f"{ours:.0f} MiB", ours / theirs, "its memory", 0.25, True)

    answer_after(0)
    tenfold = bench.ours(bench.repository("tenfold", 1, 5 * REQUESTS), 10 * REQUESTS, "--fresh")
    bench.server.brain = obedient
    many = bench.repository("many", 200, 20)
    many.skill("skill-7", word="task 7 for", body=f"Edited.\nSAY {GOOD}")
    edited = bench.ours(many, 20 * 2)
    assert all(seen.prompt.startswith("task 7 for") for seen in bench.server.requests)
    work = "200 skills × 20 fixtures, one body edited"
    yield row(work, "", f"{edited.seconds:.2f} s", edited.seconds / reused[1].seconds, "the 400 reused", 5, True)
    work = "ten times the fixtures"
    yield row(f"{work}: time", "", f"{tenfold.seconds:.2f} s", tenfold.seconds / fast[1].seconds, "the time", 11, True)
    ratio = tenfold.mebibytes / fast[1].mebibytes
    yield row(f"{work}: memory", "", f"{tenfold.mebibytes:.0f} MiB", ratio, "the memory", 11, True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    program = ROOT / ".tools/promptfoo/node_modules/.bin/promptfoo"
    if not program.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", program.parents[2], PROMPTFOO], check=True)
    # As an install would have done.
    compileall.compile_dir(ROOT / "src", quiet=1)
    print("| work | promptfoo | skill-evals | ratio | target |\n|---|--:|--:|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as name, loopback_only(), ModelServer() as server:
        for cells in rows(Bench(Path(name), server, repeats), program):
            print(f"| {' | '.join(cells)} |", flush=True)
            missed |= "missed" in cells[-1]
    sys.exit(missed)


if __name__ == "__main__":
    main()
