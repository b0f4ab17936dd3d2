"""The workflows that we ship, with their shell steps run for real."""

import os
import shutil
import subprocess
from itertools import count

import yaml

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, ROOT, Repo
from tests.runner import shallow_checkout


def with_remote(repo):
    remote = repo.root.parent / "remote.git"
    repo.commit()
    repo.git("clone", "-q", "--bare", ".", remote)
    repo.git("remote", "add", "origin", remote)
    return Repo(remote, repo.root.parent / "home")


def test_a_release_points_its_tags_at_the_image_and_leaves_main_alone(empty):
    shutil.copy(ROOT / "action.yml", empty.root)
    remote = with_remote(empty)
    for version in ("1.0.0", "1.1.0"):
        empty.git("checkout", "-q", "main")
        subprocess.run(
            [ROOT / "scripts/tag_release.sh", version, f"example.invalid/x:{version}"],
            cwd=empty.root,
            env=empty.env,
            check=True,
        )
    images = [
        yaml.safe_load(remote.git("show", f"{ref}:action.yml"))["runs"]["image"] for ref in ("v1", "v1.0.0", "main")
    ]
    assert images == ["docker://example.invalid/x:1.1.0", "docker://example.invalid/x:1.0.0", "Dockerfile"]


def test_the_refresh_workflow_keeps_one_pull_request_and_its_answers(repo, model, tmp_path):
    remote = with_remote(repo)
    job = yaml.safe_load((ROOT / "examples/workflows/refresh.yml").read_text())["jobs"]["refresh"]
    before, after = (step["run"] for step in job["steps"] if "run" in step)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/gh").write_text('#!/bin/sh\necho "$2" >> ../gh.log\nif [ "$2" = list ]; then echo "$OPEN"; fi\n')
    (tmp_path / "bin/gh").chmod(0o755)
    runs = count()

    def refresh(open_number, *flags):
        """What it did to the pull request, and how many requests it paid for."""
        top = tmp_path / f"job{next(runs)}"
        checkout = shallow_checkout(top / "workspace", top / "home", remote.root.as_uri(), "main")
        checkout.env = repo.env | job["env"] | {"OPEN": open_number, "GITHUB_OUTPUT": str(top / "output")}
        checkout.env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{repo.env['PATH']}"
        subprocess.run(["bash", "-e", "-c", before], cwd=checkout.root, env=checkout.env, check=True)
        checkout.cli("run", "--settle", *flags, expect=0)
        subprocess.run(["bash", "-e", "-c", after], cwd=checkout.root, env=checkout.env, check=True)
        return {"create", "close"} & set((top / "gh.log").read_text().split()), bool(model.take())

    def merge():
        remote.git("update-ref", "refs/heads/main", "skill-evals/refresh")

    assert refresh("") == ({"create"}, True)
    merge()
    assert refresh("") == (set(), False)
    model.brain = lambda seen: Say(BAD) if seen.results and "alpha" in seen.prompt else obedient(seen)
    assert refresh("", "--fresh") == ({"create"}, True)
    assert refresh("5") == (set(), False)
    assert BAD in remote.git("diff", "main", "skill-evals/refresh")
    merge()
    assert refresh("5") == ({"close"}, False)
