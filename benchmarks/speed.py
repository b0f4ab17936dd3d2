"""skill-evals beside promptfoo, on one scripted server, in one run.

    python -m benchmarks.speed [--repeats 9]

Needs root, micromamba and GNU time: both tools run with an empty environment where loopback is the whole network.
Each figure is the median of the repeats. Exits 1 if a row misses its target.
"""

import argparse
import compileall
import os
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
PEER_PREFIX = ROOT / ".tools/promptfoo"
REQUESTS, WORKERS, LATENCY = 400, 16, 0.2


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


class Bench:
    def __init__(self, folder, server, repeats):
        self.folder, self.server, self.repeats = folder, server, repeats

    def medians(self, *runs):
        """The runs take turns, so that a change in the machine's speed falls on all alike."""
        rounds = [[run() for run in runs] for _ in range(self.repeats)]
        return [
            Cost(statistics.median(each.seconds for each in costs), statistics.median(each.mebibytes for each in costs))
            for costs in zip(*rounds, strict=True)
        ]

    def once(self, repo, command, requests):
        shutil.rmtree(repo.root / ".skill-evals", ignore_errors=True)
        self.server.take()
        self.server.log.clear()
        timed = ["/usr/bin/time", "-f", "%M", "-o", self.folder / "memory", *command]
        started = time.perf_counter()
        done = subprocess.run(list(map(str, timed)), cwd=repo.root, env=repo.env, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(self.server.requests) == requests, f"{len(self.server.requests)} requests, not {requests}"
        return Cost(seconds, int((self.folder / "memory").read_text()) / 1024)

    def repository(self, name, skills, fixtures):
        repo = Repo(self.folder / name, self.folder / f"{name}-home", self.server.url, own_process=True)
        # The threshold is off so that the number of requests is fixed.
        repo.config(provider="openai-compatible", concurrency=WORKERS, min_delta="off")
        for skill in range(skills):
            repo.skill(f"skill-{skill}", word=f"task {skill} for")
            repo.suite(f"skill-{skill}", [fixture(f"n{n}", STARTS, word=f"task {skill}") for n in range(fixtures)])
        repo.cli("run", "--cache-dir", self.folder / f"{name}-cache", expect=0, timeout=900)
        repo.start_branch()
        return repo

    def ours(self, repo, requests, *flags, command="check"):
        return lambda: self.once(repo, [Path(sys.executable).with_name("skill-evals"), command, *flags], requests)

    def peer(self, program):
        repo = peer_repository(self.folder / "peer", program)
        provider = {"id": "openai:chat:m1", "config": {"apiBaseUrl": self.server.url, "apiKey": "dummy"}}
        tests = [{"vars": {"n": n}, "assert": [{"type": "starts-with", "value": "feat"}]} for n in range(REQUESTS)]
        repo.write("promptfooconfig.yaml", {"prompts": ["task {{n}}"], "providers": [provider], "tests": tests})
        command = [program, "eval", "-j", WORKERS, "--no-table", "--no-progress-bar", "-o", "out.json"]
        # Fills its cache, and creates its database outside the timed runs.
        subprocess.run(list(map(str, command)), cwd=repo.root, env=repo.env, capture_output=True, check=True)
        return lambda requests, *flags: lambda: self.once(repo, [*command, *flags], requests)


def rows(bench, program):
    """Each row: the work, promptfoo's figure, ours, the ratio, the target, and whether it is met."""

    def answer_after(seconds):
        bench.server.brain = lambda seen: time.sleep(seconds) or Say(GOOD)

    def row(work, peer, ours, ratio, label, target, at_most):
        sign, met = ("≤", ratio <= target) if at_most else ("≥", ratio >= target)
        return [
            work,
            peer,
            ours,
            f"{ratio:.{3 if target == 1.2 else 2}f} × {label}",
            f"{sign} {target:g}" + ("" if met else " (missed)"),
        ]

    answer_after(0)
    repo, peer = bench.repository("one", 1, REQUESTS // 2), bench.peer(program)
    fast = bench.medians(peer(REQUESTS, "--no-cache"), bench.ours(repo, REQUESTS, "--fresh"))
    reused = bench.medians(peer(0), bench.ours(repo, 0))
    answer_after(LATENCY)
    both = [bench.ours(repo, REQUESTS, "--fresh", command=command) for command in ("run", "check")]
    peer_slow, run_slow, check_slow = bench.medians(peer(REQUESTS, "--no-cache"), *both)
    slow = (peer_slow, check_slow)
    best = REQUESTS * LATENCY / WORKERS
    times = [[f"{cost.seconds:.2f} s" for cost in pair] for pair in (slow, fast, reused)]
    for command, cost in (("run", run_slow), ("check", check_slow)):
        work = f"400 requests, 200 ms each, 16 at a time: `{command}`"
        yield row(work, times[0][0], f"{cost.seconds:.2f} s", cost.seconds / best, "the best possible", 1.2, True)
    yield row("400 requests, no latency", *times[1], fast[0].seconds / fast[1].seconds, "faster", 5, False)
    yield row("400 answers, all reused", *times[2], reused[0].seconds / reused[1].seconds, "faster", 10, False)
    theirs, ours = (max(cost.mebibytes for cost in costs) for costs in zip(slow, fast, reused, strict=True))
    yield row("peak memory on those", f"{theirs:.0f} MiB", f"{ours:.0f} MiB", ours / theirs, "its memory", 0.25, True)

    answer_after(0)
    large = bench.repository("tenfold", 1, 5 * REQUESTS)
    single, tenfold = bench.medians(bench.ours(repo, REQUESTS, "--fresh"), bench.ours(large, 10 * REQUESTS, "--fresh"))
    bench.server.brain = obedient
    many = bench.repository("many", 200, 20)
    many.skill("skill-7", word="task 7 for", body=f"Edited.\nSAY {GOOD}")
    unedited, edited = bench.medians(bench.ours(repo, 0), bench.ours(many, 20 * 2))
    assert all(seen.prompt.startswith("task 7 for") for seen in bench.server.requests)
    work = "200 skills × 20 fixtures, one body edited"
    yield row(work, "", f"{edited.seconds:.2f} s", edited.seconds / unedited.seconds, "the 400 reused", 5, True)
    work = "ten times the fixtures"
    yield row(f"{work}: time", "", f"{tenfold.seconds:.2f} s", tenfold.seconds / single.seconds, "the time", 11, True)
    ratio = tenfold.mebibytes / single.mebibytes
    yield row(f"{work}: memory", "", f"{tenfold.mebibytes:.0f} MiB", ratio, "the memory", 11, True)


def peer_repository(folder, program):
    """A folder for promptfoo to work in, with a home of its own."""
    repo = Repo(folder / "work", folder / "home")
    repo.env["PATH"] = f"{program.parent}:/usr/bin:/bin"
    repo.env |= {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
    return repo


def install_peer():
    """With a Node of its own, since it needs 22.22 or later."""
    program = PEER_PREFIX / "bin/promptfoo"
    if not program.exists():
        subprocess.run(
            ["micromamba", "create", "-q", "-y", "-p", PEER_PREFIX, "-c", "conda-forge", "nodejs=24"], check=True
        )
        install = ["npm", "install", "--silent", "--global", "--prefix", PEER_PREFIX, PROMPTFOO]
        subprocess.run(install, env={**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"}, check=True)
    return program


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    repeats = parser.parse_args().repeats
    program = install_peer()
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
