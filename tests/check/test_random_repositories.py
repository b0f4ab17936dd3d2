"""One edit in a repository of random layout and format, on an exact scripted model. Seeded."""

import csv
import io
import random
from dataclasses import dataclass

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call
from tests.repo import GOOD

WORDS = ("commit", "branch", "invoice")
HOMES = (".agents/skills", ".claude/skills", "skills", "plugins/kit/skills", "tools/agent")
PROMPTS = ("alpha", "bravo", "charlie", "delta", "echo")
CANNOT_RUN = ({"type": "tool_use", "tool": "WebFetch", "pattern": "x"}, {"type": "trace_search"})


@dataclass
class Made:
    """A skill whose rule stands in its body, in a bundled file or in a file outside it."""

    name: str
    word: str
    folder: str
    rule_in: str

    @property
    def prompts(self):
        return [f"{self.word} for {each}" for each in PROMPTS]

    def write(self, repo, rule=f"SAY {GOOD}", word="", front="", more=""):
        files = {"bundled": f"{self.folder}/rule.md", "linked": f"shared/{self.name}.md"}
        body = rule
        if self.rule_in in files:
            repo.write(files[self.rule_in], rule + "\n")
            way = "rule.md" if self.rule_in == "bundled" else "../" * (self.folder.count("/") + 1) + files["linked"]
            body = f"READ {way}"
        head = f"name: {self.name}\ndescription: Use for {word or self.word}.\n{front}"
        repo.write(f"{self.folder}/SKILL.md", f"---\n{head}---\n{body}\n{more}")


def as_ours(repo, skill, rng):
    checks = [{"type": "starts_with", "value": "feat"}]
    fixtures = [{"name": prompt, "prompt": prompt, "assertions": checks} for prompt in skill.prompts]
    repo.suite(skill.name, fixtures)


def as_evals_json(repo, skill, rng):
    checks = [rng.choice(["It says done", {"type": "contains", "value": "feat"}])]
    if rng.random() < 0.4:
        checks.append(rng.choice(CANNOT_RUN))
    cases = [{"id": number, "prompt": each, "assertions": checks} for number, each in enumerate(skill.prompts)]
    places = [f"{skill.folder}/evals/evals.json", f"evals/{skill.name}/evals.json", f"tests/{skill.name}-evals.json"]
    repo.write(rng.choice(places), {"skill_name": skill.name, "evals": cases})


def as_csv(repo, skill, rng):
    text = io.StringIO()
    rows = [["id", "prompt", "must_contain"], *([number, each, "feat"] for number, each in enumerate(skill.prompts))]
    csv.writer(text, delimiter=rng.choice(",;")).writerows(rows)
    repo.write(f"evaluations/{skill.name}.csv", text.getvalue().encode(rng.choice(["utf-8-sig", "utf-16"])))


def as_dotnet(repo, skill, rng):
    scenarios = [
        {"name": each, "prompt": each, "assertions": [{"type": "output_contains", "value": "feat"}]}
        for each in skill.prompts
    ]
    repo.write(f"tests/{skill.name}/eval.yaml", {"scenarios": scenarios})


def as_waza(repo, skill, rng):
    repo.write(f"suites/{skill.name}/eval.yaml", {"name": "suite", "skill": skill.name, "tasks": ["tasks/*.yaml"]})
    for number, prompt in enumerate(skill.prompts):
        task = {"id": f"task{number}", "inputs": {"prompt": prompt}, "expected": {"output_contains": ["feat"]}}
        repo.write(f"suites/{skill.name}/tasks/{number}.yaml", task)


FORMATS = (as_ours, as_evals_json, as_csv, as_dotnet, as_waza)
HARMFUL = (
    lambda repo, skill, other: skill.write(repo, rule="Do as you like."),
    lambda repo, skill, other: skill.write(repo, rule=f"ON charlie SAY no\nSAY {GOOD}"),
    lambda repo, skill, other: skill.write(repo, word="something else"),
    lambda repo, skill, other: skill.write(repo, front="disable-model-invocation: true\n"),
    lambda repo, skill, other: other.write(repo, rule="SAY mine", word=f"{skill.word} for"),
)
HARMLESS = (
    lambda repo, skill, other: skill.write(repo, more="Be brief.\n"),
    lambda repo, skill, other: skill.write(repo, rule=f"SAY {GOOD}\nA remark."),
    lambda repo, skill, other: skill.write(repo, front="license: MIT\n"),
    lambda repo, skill, other: other.write(repo, word=f"{other.word}. Also good. Use for {other.word}"),
    lambda repo, skill, other: repo.write("README.md", "Hello.\n"),
)


@pytest.fixture
def reader(model):
    """The scripted model, which also opens the file that a skill's `READ` line names."""

    def brain(seen):
        if not seen.is_judge and len(seen.results) == 1 and "READ " in seen.results[0]:
            name = next(call for call in WORDS if f"{call}-skill" in seen.results[0])
            path = seen.results[0].partition("READ ")[2].split()[0]
            return Call("read_skill_file", {"name": f"{name}-skill", "path": path})
        return obedient(seen)

    model.brain = brain


def random_repository(repo, rng):
    """Returns a skill, another of its catalog, and whether checks that cannot run are left unaccepted."""
    repo.config()
    home = rng.choice(HOMES)
    skills = [
        Made(f"{word}-skill", word, f"{home}/{word}-skill", rng.choice(["body", "bundled", "linked"]))
        for word in rng.sample(WORDS, rng.randint(2, 3))
    ]
    for skill in skills:
        skill.write(repo)
        rng.choice(FORMATS)(repo, skill, rng)
    accepts = rng.random() < 0.7
    if accepts:
        repo.record_baseline("--accept", "--deterministic")
    else:
        repo.start_branch()
    return skills[0], skills[1], accepts


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize("seed", range(15))
def test_a_harmful_edit_is_never_green(empty, seed):
    skill, other, accepts = random_repository(empty, random.Random(seed))
    HARMFUL[seed % len(HARMFUL)](empty, skill, other)
    ran = empty.cli("check")
    assert ran.code in (1, 3), ran.text
    if accepts and "disable-model-invocation" not in ran.text:
        assert ran.code == 1, ran.text


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize("seed", range(100, 115))
def test_a_harmless_edit_is_never_red(empty, seed):
    skill, other, accepts = random_repository(empty, random.Random(seed))
    HARMLESS[seed % len(HARMLESS)](empty, skill, other)
    ran = empty.cli("check")
    assert ran.code in ((0,) if accepts else (0, 3)), ran.text
