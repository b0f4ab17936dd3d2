"""The first release, taken from git, for the benchmarks to compare with."""

import io
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from importlib import import_module
from math import ceil
from pathlib import Path
from statistics import fmean

COMMIT = "c7c16cd"
ROOT = Path(__file__).parent.parent


def unpack(folder):
    """Writes its `src/` into the folder, and returns the path of that."""
    archive = subprocess.run(["git", "archive", COMMIT, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return Path(folder) / "src"


@cache
def _gate():
    """Its gate's two modules, imported under another name so that they can stand beside today's."""
    with tempfile.TemporaryDirectory() as folder:
        package = (unpack(folder) / "skill_evals").rename(Path(folder) / "skill_evals_1_0")
        for file in package.rglob("*.py"):
            file.write_text(file.read_text().replace("from skill_evals.", f"from {package.name}."))
        sys.path.insert(0, folder)
        modules = [import_module(f"{package.name}.gate.{name}") for name in ("decide", "evidence")]
        sys.path.remove(folder)
    return modules


def released_rounds(changes, threshold, false_alarm, at_once, chance):
    """The mean number of rounds that its gate needs for these changes, with one trial on record."""
    return fmean(_rounds(versions, threshold, false_alarm, at_once, chance) for versions in changes)


def _rounds(versions, threshold, false_alarm, at_once, chance):
    gate, types = _gate()
    cases = []
    for index, truth in enumerate(versions.recorded):
        passed = all(truth.draw(chance)[0])
        cases.append(types.Case(str(index), not truth.must_not_fire, committed=passed, may_drift=passed))
    rules = types.Rules(tuple(cases), min_delta=threshold, false_alarm=false_alarm)
    evidence = {case.name: types.Observed() for case in cases}
    rounds = 0
    while not isinstance(step := gate.next_step(rules, evidence), types.Decision):
        paid = 0
        for request in step:
            passes = evidence[request.fixture].series(request.series)
            truth = (versions.base if request.series == "base" else versions.head)[int(request.fixture)]
            has_skill = request.series != "without_skill"
            while len(passes) < request.total:
                paid += has_skill or bool(passes)
                passes.append(all(truth.draw(chance, has_skill)[0]))
        rounds += ceil(paid / at_once)
    return rounds
