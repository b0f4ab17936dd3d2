"""The `prepare` command."""

import shutil

import pytest

from tests.repo import KEY, fixture
from tests.scripting import results_of


def test_it_runs_once_in_the_checkout_without_keys_and_not_for_stored_answers(repo):
    repo.suite(fixtures=[fixture(name, files={}) for name in "abc"])
    env = {"INPUT_API-KEY": KEY, "A_COPY": f"Bearer {KEY}", "PIP_INDEX_URL": "mirror"}
    for _ in range(2):
        repo.cli("run", "--prepare", "env >> seen.txt", env=env, expect=0)
    seen = repo.read("seen.txt")
    assert seen.count("PIP_INDEX_URL=mirror") == 1
    assert KEY not in seen


def test_its_failure_gives_its_output_and_blames_no_skill(repo, model):
    repo.suite(fixtures=[fixture("a", files={})])
    ran = repo.cli("check", "committer", "--prepare", "echo no such package\nfalse\ntrue", expect=3)
    assert "no such package" in " ".join(ran.text.split())
    assert model.requests == []


def test_the_repository_cannot_set_it(repo):
    repo.config(prepare="touch x")
    assert "never read from the repository" in repo.cli("run", expect=2).text


def test_what_it_installs_for_a_user_works_in_the_sandbox(repo, model):
    install = """
        site=$(python3 -m site --user-site || true); mkdir -p "$site"; echo 'print("module")' > "$site/extra.py"
        printf '#!/bin/sh\\necho program' > "$PYTHONUSERBASE/bin/extra"; chmod +x "$PYTHONUSERBASE/bin/extra"
    """
    line = 'extra; PYTHONPATH=$(python3 -m site --user-site) python3 -c "import extra"'
    assert results_of(repo, model, line, flags=["--prepare", install]) == ["program\nmodule\n\n(exit code 0)"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node_finds_the_packages_that_it_installs(repo, model):
    install = """
        for place in node_modules/near "$npm_config_prefix/lib/node_modules/far"; do
            mkdir -p "$place"; echo "console.log('${place##*/}')" > "$place/index.js"
        done
    """
    line = """echo 'import "near"; import "far"' > a.mjs; node --no-warnings a.mjs"""
    assert results_of(repo, model, line, flags=["--prepare", install]) == ["near\nfar\n\n(exit code 0)"]


def test_a_link_named_node_modules_opens_nothing(repo, model):
    (repo.root / "node_modules").symlink_to("evals")
    (told,) = results_of(repo, model, f"cat {repo.root}/evals/committer/fixtures.yml", flags=["--prepare", "true"])
    assert "assertions" not in told


def test_a_trial_that_lacked_a_program_runs_again_once_it_is_installed(repo, model):
    assert "127" in results_of(repo, model, "extra-tool")[0]
    install = 'ln -s /bin/true "$PYTHONUSERBASE/bin/extra-tool"'
    assert results_of(repo, model, "extra-tool", flags=["--prepare", install]) == ["\n(exit code 0)"]


def test_a_trial_gets_a_writable_copy_of_the_cache_of_uv(repo, model):
    install = 'mkdir -p "$UV_CACHE_DIR/environments-v2"; echo wheel > "$UV_CACHE_DIR/package"'
    line = 'cat "$UV_CACHE_DIR/package"; echo changed > "$UV_CACHE_DIR/package" && echo "offline: $UV_OFFLINE"'
    assert results_of(repo, model, line, flags=["--prepare", install]) == ["wheel\noffline: 1\n\n(exit code 0)"]
