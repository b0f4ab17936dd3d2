"""`compare`, `review --score` and `improve` on the example skill, with a real model.

    python -m benchmarks.example URL [--folder DIR] [STEP ...]

URL is an OpenAI-compatible server that has the embedded model. With --folder, the repository and its cache are kept.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import yaml

from benchmarks.sampling import SKILL, SUITE, copy_example
from skill_evals.settings.providers import EMBEDDED_MODEL
from tests.repo import ROOT, Repo

CONFIG = {"provider": "openai-compatible", "model": EMBEDDED_MODEL, "routing": "prompt", "timeout": 900}
SAMPLING = {"temperature": 0.7, "top_p": 0.9, "concurrency": 4}
CRITERION = "The answer starts with one lowercase word, then a scope in parentheses, then a colon."
MEETS = re.compile(r"[a-z]+\([^)]+\):")


def compare(repo):
    """The skill against a shorter wording, which has its rules and none of its examples."""
    repo.write("shorter/SKILL.md", repo.read(SKILL).partition("## Examples")[0])
    return repo.cli("compare", SUITE, "--against", "shorter/SKILL.md", timeout=None)


def score(repo):
    """The model as the judge of the example's committed answers, which a regular expression labels."""
    prompts, labels = {}, []
    for suite, mode in ((SUITE, "with"), (SUITE, "without"), ("unseen-commit-prompts", "with")):
        fixtures = yaml.safe_load((ROOT / f"evals/{suite}/fixtures.yml").read_text())["fixtures"]
        own = {each["name"]: each["prompt"] for each in fixtures if len(each["assertions"]) > 1}
        prompts |= own
        report = max(ROOT.glob(f"evals/{suite}/results/*-{mode}-skill.json"))
        for detail in json.loads(report.read_text())["details"]:
            if prompt := own.get(detail["fixture"]):
                answer = detail["trials"][0]["answer"]
                meets = bool(MEETS.match(answer))
                labels.append({"criterion": CRITERION, "prompt": prompt, "answer": answer, "meets": meets})
    judged = [{"type": "judge", "value": CRITERION}]
    repo.suite(SUITE, [{"name": name, "prompt": prompt, "assertions": judged} for name, prompt in prompts.items()])
    repo.write(f"evals/{SUITE}/labels.yml", {"labels": labels})
    return repo.cli("review", "--score", timeout=None)


def improve(repo):
    """At temperature 0, as the example itself runs."""
    repo.config(**CONFIG, temperature=0, deterministic=True, concurrency=1)
    repo.commit()
    return repo.cli("improve", SUITE, timeout=None)


STEPS = {"compare": compare, "score": score, "improve": improve}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("steps", nargs="*", default=list(STEPS), metavar="STEP")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        for name in options.steps:
            repo = Repo(folder / name, folder / "home", options.url, own_process=True)
            copy_example(repo)
            repo.config(**CONFIG, **SAMPLING)
            repo.commit()
            ran = STEPS[name](repo)
            print(f"{name}: exit {ran.code}\n{ran.err}{ran.out}", flush=True)


if __name__ == "__main__":
    main()
