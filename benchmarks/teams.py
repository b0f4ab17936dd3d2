"""Made-up repositories for the cost benchmark, and the scripted models that answer for them."""

import json
import random
import re
import shutil
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import product

from benchmarks.billing import CHARACTERS_PER_TOKEN
from tests.doubles.wire import Call, Say
from tests.repo import FIRES, Repo

# Sizes in tokens.
BODY, PROMPT, ANSWER, REASON = 1500, 60, 300, 25
SKILL = "reporter"


def filler(tokens):
    sentence = "Keep each part short, plain and in order. "
    length = tokens * CHARACTERS_PER_TOKEN
    return (sentence * (length // len(sentence) + 1))[:length].strip()


class Team:
    """A repository whose commands are billed."""

    def __init__(self, folder, server, vendor):
        folder.mkdir(parents=True)
        self.repo = Repo(folder / "repo", folder / "home", server.url)
        self.server, self.vendor = server, vendor
        self.repo.config(provider=vendor.provider, model=vendor.model, min_delta="off")

    def cli(self, *arguments):
        """Runs a command with no stored answers but the committed ones, as a new checkout would."""
        shutil.rmtree(self.repo.root / ".skill-evals", ignore_errors=True)
        ran = self.repo.cli(*arguments, timeout=900)
        assert ran.code in (0, 1) and "Traceback" not in ran.text, ran.text
        return ran

    def pay(self, *arguments):
        self.server.take()
        self.cli(*arguments)
        return self.server.take()

    def record(self, *flags):
        """Commits a baseline on main, and starts a branch from it."""
        bill = self.pay("run", *flags)
        shutil.rmtree(self.repo.root / ".skill-evals", ignore_errors=True)
        self.repo.start_branch()
        self.repo.git("branch", "-f", "main")
        return bill

    def undo(self):
        self.repo.git("reset", "-q", "--hard")
        self.repo.git("clean", "-qfd")

    def report_bytes(self):
        return sum(file.stat().st_size for file in self.repo.root.glob("evals/*/results/*"))


class SamplingModel:
    """Draws each answer from the `Truth` of its case in the edition that the skill's body names, and judges answers.

    An answer lists the points that it meets. The judge's errors are drawn with it, so the judge only reads that list.
    """

    def __init__(self, suite, seed):
        self.editions = {"base": suite}
        self._seed = seed
        self._asked = Counter()

    def __call__(self, seen):
        if points := re.findall(r"explains point (\d+)", seen.prompt):
            return self._judge(seen, points)
        case = int(re.search(r"case (\d+)", seen.prompt)[1])
        edition = re.search(r"Edition (\w+)", seen.text)
        if edition:
            truth = replace(self.editions[edition[1]][case], loads=1)
            return self._answer(truth, self._source(edition[1], case), has_skill=True)
        truth = self.editions["base"][case]
        is_listed = f"- {SKILL}:" in seen.system
        source = self._source(is_listed, case)
        if is_listed and source.random() < truth.loads:
            return Call("skill", {"name": SKILL})
        return self._answer(truth, source, has_skill=False)

    def _source(self, *question):
        """One seed for each repeat of a question, so that the order in which requests arrive changes little."""
        self._asked[question] += 1
        return random.Random(f"{self._seed} {question} {self._asked[question]}")

    def _answer(self, truth, source, *, has_skill):
        passes, _ = truth.draw(source.random, has_skill)
        met = " ".join(f"[met {point}]" for point, passed in enumerate(passes) if passed)
        # No two answers are the same, so no verdict is saved by luck.
        return Say(f"Draft {source.getrandbits(48):012x}. {met} {filler(ANSWER)}")

    def _judge(self, seen, points):
        passes = [f"[met {point}]" in seen.prompt for point in points]
        verdicts = [{"reason": filler(REASON), "verdict": "yes" if passed else "no"} for passed in passes]
        if "<Rubric>" in seen.prompt:
            return Say(json.dumps({"reason": filler(REASON), "pass": passes[0], "score": int(passes[0])}))
        if "verdicts" in seen.text:
            return Say(json.dumps({"verdicts": [{"n": n, **each} for n, each in enumerate(verdicts, 1)]}))
        return Say(json.dumps(verdicts[0]))


def skill_body(edition="base", remark="", tokens=BODY):
    return f"Edition {edition}. {remark}\n{filler(tokens)}"


def criterion(point):
    return f"The answer explains point {point} in words that a newcomer could follow."


def case_fixture(case, truth):
    if truth.judged:
        assertions = [{"type": "judge", "value": criterion(point)} for point in range(len(truth.rates))]
    else:
        assertions = [{"type": "contains", "value": "[met 0]"}]
    return {"name": f"case-{case}", "prompt": f"A report on case {case}. {filler(PROMPT)}", "assertions": assertions}


class OneSkill(Team):
    """One skill, whose suite has the pass rates of `suite`."""

    def __init__(self, folder, server, vendor, suite, seed):
        super().__init__(folder, server, vendor)
        self.suite = suite
        self.model = server.brain = SamplingModel(suite, seed)
        self.write_skill()
        self.repo.suite(SKILL, self.fixtures())

    def fixtures(self):
        return [case_fixture(case, truth) for case, truth in enumerate(self.suite)]

    def write_skill(self, body=None, word="reports"):
        self.repo.skill(SKILL, body or skill_body(), word)

    def typo(self):
        self.write_skill(skill_body(remark="Teh end."))

    def change_rates(self, edit, tokens=BODY):
        self.model.editions["head"] = edit(self.suite).head
        self.write_skill(skill_body("head", tokens=tokens))


ACTIONS = ["archive", "audit", "compare", "draft", "export", "merge", "review", "schedule", "summarise", "translate"]
THINGS = [
    "alerts",
    "backups",
    "budgets",
    "changelogs",
    "contracts",
    "dashboards",
    "diagrams",
    "incidents",
    "invoices",
    "licences",
    "migrations",
    "newsletters",
    "payslips",
    "policies",
    "queries",
    "receipts",
    "roadmaps",
    "surveys",
    "tickets",
    "timesheets",
]
OCCASIONS = [
    "before Friday",
    "for the board",
    "from last quarter",
    "for a new colleague",
    "that Dana sent",
    "in the shared folder",
    "for our Lisbon office",
    "when you have time",
    "ahead of the launch",
    "once more",
]
_ADVICE = "It follows the house rules, asks for what is missing, and gives a short result that the team can check."


@lru_cache(maxsize=4)
def _claims(catalog):
    """The skill that gets each task. Where two descriptions claim one, the wider description wins."""
    skills = re.findall(r"^- (\S+): Use for requests to ([^.]+)\.", catalog, re.MULTILINE)
    return {
        task: name for name, tasks in sorted(skills, key=lambda skill: len(skill[1])) for task in tasks.split(" or ")
    }


def routing_model(seen):
    if seen.results:
        return Say(f"[met 0] {filler(ANSWER)}")
    name = _claims(seen.system).get(re.search(r"Please (\w+ the \w+)", seen.prompt)[1])
    return Call("skill", {"name": name}) if name else Say(filler(ANSWER))


class ManySkills(Team):
    """200 skills of 10 fixtures, one for each action on each thing, so that every skill has 28 that are like it."""

    def __init__(self, folder, server, vendor):
        super().__init__(folder, server, vendor)
        server.brain = routing_model
        for action, thing in product(ACTIONS, THINGS):
            self.describe(action, thing)
            assertions = [FIRES, {"type": "contains", "value": "[met 0]"}]
            fixtures = [
                {"name": f"case-{case}", "prompt": f"Please {action} the {thing} {occasion}.", "assertions": assertions}
                for case, occasion in enumerate(OCCASIONS)
            ]
            self.repo.suite(f"{action}-{thing}", fixtures)

    def describe(self, action, thing, *, also="", advice=_ADVICE):
        tasks = " or ".join(filter(None, [f"{action} the {thing}", also]))
        self.repo.skill(f"{action}-{thing}", filler(BODY), f"requests to {tasks}. {advice.rstrip('.')}")


class LongCatalog(Team):
    """100 skills with descriptions of about 100 tokens, and one suite of 40 prompts that all load its skill or none."""

    def __init__(self, folder, server, vendor, *, loads, body, answer):
        super().__init__(folder, server, vendor)
        self._loads, self._answer = loads, Say(filler(answer))
        server.brain = self._model
        for number in range(99):
            self.repo.skill(f"other-{number}", "Help.", f"topic {number}. {filler(90)}")
        self.repo.skill(SKILL, filler(body), "reports")
        assertions = [{"type": "triggered", "value": loads}]
        cases = [{"name": f"case-{n}", "prompt": f"A report on case {n}.", "assertions": assertions} for n in range(40)]
        self.repo.suite(SKILL, cases)

    def _model(self, seen):
        return Call("skill", {"name": SKILL}) if self._loads and not seen.results else self._answer

    def bills(self):
        """What one answer to each prompt costs, and what it would cost with no breakpoint."""
        command = ("run", "--mode", "with", "--fresh")
        marked = self.pay(*command)
        self.server.ignores_marks = True
        plain = self.pay(*command)
        self.server.ignores_marks = False
        return marked, plain
