import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, KEY, NAMES, ROOT, STARTS, Repo


def sources(folder):
    """The files as they are now, in a repository of their own."""
    copy = Repo(folder / "project", folder / "home")
    shutil.copytree(ROOT / "src", copy.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy.root)
    copy.commit()
    return copy.root


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_gates_another_repository(pr, tmp_path, source):
    project = sources(tmp_path)
    target = f"git+{project.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", tmp_path / "dist", project], check=True)
        (target,) = tmp_path.glob("dist/*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "-q", target], check=True
    )
    shutil.rmtree(project)

    def installed(*arguments):
        return subprocess.run(
            [tmp_path / "venv/bin/skill-evals", *arguments], cwd=pr.root, env=pr.env, capture_output=True, text=True
        )

    pr.break_fixture()
    assert installed("check").returncode == 1 and pr.only_skill["regressions"] == ["alpha"]
    assert installed("init", "committer").returncode == 0 and (pr.root / ".github/workflows/skill-evals.yml").exists()
    without_extra = installed("run", "--provider", "local")
    assert without_extra.returncode == 3 and "[local] extra" in without_extra.stderr


def test_the_readmes_steps_work_in_the_order_written(empty, model, tmp_path):
    readme = (ROOT / "README.md").read_text()
    workflow = re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1]
    section = readme.partition("## In your repository")[2].partition("\n## ")[0]
    install, steps = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[:2]
    drafts = [{"name": name, "prompt": f"commit for {name}", "assertions": [STARTS]} for name in NAMES]
    model.brain = lambda seen: Say(json.dumps(drafts)) if seen.prompt.startswith("Draft") else obedient(seen)
    empty.skill("my-skill")
    empty.write(".github/workflows/skill-evals.yml", workflow)
    empty.commit()
    network = {name: value for name, value in os.environ.items() if re.search("^PIP_|_PROXY$|CERT|_CA_", name.upper())}
    environ = {**empty.env, **network, "SKILL_EVALS_API_KEY": "", "CLONE": sources(tmp_path), "MINE": empty.root}

    def shell(script):
        return subprocess.run(["bash", "-ec", script], cwd=empty.root, env=environ, capture_output=True, text=True)

    done = shell(f'cd "$CLONE"\n{install}cd "$MINE"\n{steps.replace("…", KEY)}')
    assert done.returncode == 0, done.stdout + done.stderr
    assert empty.git("status", "--porcelain") == "" and empty.git("ls-files", "evals/my-skill/results")
    # The workflow that was copied first must be able to use the baseline that the steps record.
    inputs = yaml.safe_load(workflow)["jobs"]["skill-evals"]["steps"][-1]["with"]
    config = yaml.safe_load(empty.read("evals/config.yml"))
    assert (inputs["provider"], inputs["model"]) == (config["provider"], config["model"])
    assert {seen.body["model"] for seen in model.requests} == {inputs["model"]}

    empty.skill("my-skill", body=f"SAY {BAD}")
    done = shell(f"SKILL_EVALS_API_KEY={KEY} ~/.venvs/skill-evals/bin/skill-evals check")
    assert done.returncode == 1 and "regressed" in done.stdout, done.stdout + done.stderr
