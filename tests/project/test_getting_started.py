"""The commands of docs/getting-started.md, as they are written, with a scripted model in place of the real ones."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.doubles.model import UNAIDED, obedient
from tests.doubles.wire import Call, Say
from tests.repo import KEY, NAMES, ROOT, STARTS

PAGE = (ROOT / "docs/getting-started.md").read_text()
SUITE = "writing-commit-message"
SKILL = f".agents/skills/{SUITE}/SKILL.md"


def blocks(heading, language="sh"):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def shell(repo, script, expect=0, **variables):
    environ = {**repo.env, **variables, "PATH": f"{Path(sys.executable).parent}:{repo.env['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=repo.root, env=environ, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout


def copying_the_example(seen):
    """Gives the committed answers, and repeats the skill's typo as the embedded model does."""
    if "commit" not in seen.prompt or "skill" not in seen.tools or SUITE not in seen.system:
        return Say(UNAIDED)
    if not seen.results:
        return Call("skill", {"name": SUITE})
    fixtures = yaml.safe_load((ROOT / f"evals/{SUITE}/fixtures.yml").read_text())["fixtures"]
    name = next(each["name"] for each in fixtures if each["prompt"] == seen.prompt)
    report = json.loads(max(ROOT.glob(f"evals/{SUITE}/results/*-with-skill.json")).read_text())
    answer = next(each for each in report["details"] if each["fixture"] == name)["trials"][0]["answer"]
    return Say(answer.replace("docs(", "doc(") if "doc(guide)" in seen.results[0] else answer)


def test_the_example_runs_as_shown_and_its_edit_goes_red(empty, model):
    for folder in (".agents", "evals"):
        shutil.copytree(ROOT / folder, empty.root / folder)
    empty.commit()
    (run,), (shown,) = blocks("Run the example"), blocks("Run the example", "text")
    printed = shell(empty, run, SKILL_EVALS_BASE_URL="", SKILL_EVALS_API_KEY="")
    assert set(shown.splitlines()) <= set(printed.splitlines())

    model.brain = copying_the_example
    empty.config(deterministic=True, skills_dirs=[".agents/skills"])
    empty.cli("run", f"evals/{SUITE}", expect=0)
    empty.commit()
    edit, check, undo = blocks("Break it")
    printed = shell(empty, edit + check, expect=1)
    (shown,) = blocks("Break it", "text")
    for line in shown.splitlines():
        if "calls made" not in line:
            assert " ".join(line.split()) in " ".join(printed.split())
    shell(empty, undo)
    assert "docs(guide)" in empty.read(SKILL)
    assert "# How to write a" in empty.read(SKILL)


def test_the_steps_for_ones_own_repository_end_green(empty, model):
    drafts = [{"name": name, "prompt": f"commit for {name}", "assertions": [STARTS]} for name in NAMES]
    model.brain = lambda seen: Say(json.dumps(drafts)) if seen.prompt.startswith("Draft") else obedient(seen)
    empty.skill()
    empty.commit()
    printed = shell(empty, "".join(blocks("Set up your own repository")).replace("…", KEY))
    assert "Skill evals passed" in printed
    assert empty.git("ls-files", "evals/committer/results")
    assert empty.git("status", "--porcelain") == ""
