"""How often 20 labels that `review` chose expose a judge that passes failures. Everything goes through the CLI.

The model, the judge and the person are scripted and seeded. A judge is exposed when `review --score` lists a false
pass. `python -m benchmarks.judge [RUNS]`
"""

import io
import json
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random
from unittest import mock

from tests.doubles.model import ModelServer, obedient, verdicts
from tests.doubles.wire import Call, Say
from tests.repo import Repo, fixture

LABELS = 20
FIXTURES = 12
CRITERIA_OF_A_FIXTURE = 3
TOPICS = ("table", "index", "owner", "ticket", "risk", "test", "date", "scope", "cause", "rollback")
# A skill helps much with some criteria, and not at all with those that any model meets. The means are 85% and 55%.
WITH_SKILL = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.95, 1.0, 1.0)
WITHOUT_SKILL = (0.1, 0.2, 0.3, 0.3, 0.5, 0.5, 0.7, 0.95, 0.95, 1.0)


@dataclass(frozen=True)
class World:
    """The share of failures that the judge passes, and of replies in which the person presses the wrong key."""

    name: str
    misses: float
    slips: float = 0.0


LENIENT = World("passes 30% of failures", 0.3)
WORLDS = (
    LENIENT,
    World("always says yes", 1.0),
    World("perfect", 0.0),
    World("perfect, 5% of labels wrong", 0.0, 0.05),
)


def meets(criterion, answer):
    return criterion.split()[-1] in answer.split()


def brain(world, seed):
    def judge(criterion, answer):
        return meets(criterion, answer) or Random(f"{seed} {criterion} {answer}").random() < world.misses

    def reply(seen):
        if seen.is_judge:
            return verdicts(seen, judge)
        if isinstance(turn := obedient(seen), Call):
            return turn
        chance = Random(f"{seed} {seen.prompt} {bool(seen.results)}")
        rates = WITH_SKILL if seen.results else WITHOUT_SKILL
        named = [topic for topic, rate in zip(TOPICS, rates, strict=True) if chance.random() < rate]
        return Say(" ".join([f"Note {chance.randrange(10**6)}:", *named]))

    return reply


class Person(io.TextIOBase):
    """Standard input. It answers the last question on the screen, and ends after 20."""

    def __init__(self, slips, seed):
        self._slips = slips
        self._chance = Random(f"{seed} person")
        self._left = LABELS

    def readline(self):
        if not self._left:
            return ""
        self._left -= 1
        sys.stdout.flush()
        screen = sys.stdout.buffer.getvalue().decode()
        answer, criterion = re.findall(r"Answer\n  \| (.*)\nCriterion\n  \| (.*)", screen)[-1]
        has_slipped = self._chance.random() < self._slips
        return "y\n" if meets(criterion, answer) != has_slipped else "n\n"


def score_after_review(repo, model, world, seed):
    """Records a suite with one trial of each fixture, labels 20 answers, and returns the judge's score."""
    chance = Random(seed)
    fixtures = []
    for number in range(FIXTURES):
        topics = chance.sample(TOPICS, CRITERIA_OF_A_FIXTURE)
        fixtures.append(
            fixture(f"case{number}", *({"type": "judge", "criterion": f"Names the {each}"} for each in topics))
        )
    repo.config()
    repo.skill()
    repo.suite(fixtures=fixtures)
    model.brain = brain(world, seed)
    repo.cli("run", expect=0)
    with mock.patch("sys.stdin", Person(world.slips, seed)):
        repo.cli("review", expect=0)
    return json.loads(repo.cli("review", "--score", "--format", "json", expect=0).out)["skills"][0]


def main(runs=100):
    print("| Judge | Runs | Exposed | Any disagreement | Rate shown above 5% | Called good | Labelled no |")
    print("|---|---|---|---|---|---|---|")
    for world in WORLDS:
        scores = []
        for seed in range(runs if world is LENIENT else runs // 2):
            with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
                repo = Repo(Path(folder, "repo"), Path(folder, "home"), model.url)
                scores.append(score_after_review(repo, model, world, seed))
        counts = [
            len(scores),
            sum(each["false_passes"]["count"] > 0 for each in scores),
            sum(bool(each["disagreements"]) for each in scores),
            sum(each["false_passes"]["at_least"] > 0.05 for each in scores),
            sum(each["good"] for each in scores),
            round(sum(each["false_passes"]["of"] for each in scores) / len(scores), 1),
        ]
        print(f"| {world.name} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
