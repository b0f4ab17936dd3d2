import shutil
import subprocess
import sys

import pytest

from tests.repo import ROOT, Repo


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
