"""One bad file stops only its own suite."""

import pytest

from tests.repo import BAD, GOOD

BROKEN = {
    "evals/other/fixtures.yml": "fixtures: [",
    "evals/renamed/fixtures.yml": "skill: other\nfixtures: [",
    ".agents/skills/other/evals/evals.json": '{"evals": [{"prompt": ',
    ".agents/skills/other/triggers.json": "[{",
    ".agents/skills/other/SKILL.md": "---\nname: other\n",
}
FOUND = "tools/kit/skills/found"
NEVER_MET = [{"prompt": "found for a", "assertions": [{"type": "contains", "value": "never said"}]}]


def merge(repo):
    """Puts the files on main, and starts a new branch from there."""
    repo.git("checkout", "-q", "-B", "main")
    repo.start_branch()


def edit_committer(repo):
    repo.skill(body=f"Be brief.\nSAY {GOOD}")


@pytest.fixture(params=BROKEN)
def broken(request, pr):
    """The file that is broken on main, beside a suite that works."""
    pr.skill("other", word="other")
    pr.write(request.param, BROKEN[request.param])
    merge(pr)
    return request.param


def test_a_change_to_another_skill_is_gated_and_names_the_stopped_suite(pr, broken):
    edit_committer(pr)
    ran = pr.cli("check", expect=0)
    assert pr.only_skill["name"] == "committer" and len(pr.summary["stopped"]) == 1
    assert "Not run: " in ran.out and broken in ran.out and broken in pr.comment
    assert "No suite tests" not in ran.out and pr.summary["loosened"] == []
    pr.break_fixture()
    pr.cli("check", expect=1)


@pytest.mark.parametrize("touched", ["file", "skill"])
def test_a_change_that_touches_the_stopped_suite_is_bad_input(pr, model, broken, touched):
    if touched == "file":
        pr.write(broken, pr.read(broken) + " ")
    else:
        pr.write(".agents/skills/other/notes.md", "New.")
    assert broken in pr.cli("check", expect=2).err
    assert not model.requests


def test_naming_the_stopped_suite_is_bad_input(pr, broken):
    for command in ("check", "run"):
        assert broken in pr.cli(command, "other", expect=2).err
        pr.cli(command, "committer", expect=0)


def test_run_records_the_other_suites_and_then_fails(pr, broken):
    pr.skill(body=f"SAY {BAD}")
    assert broken in pr.cli("run", expect=2).err
    assert set(pr.statuses().values()) == {"fail"}


def test_deleting_the_broken_file_passes(pr, broken):
    (pr.root / broken).unlink()
    pr.cli("check", expect=0)
    assert pr.summary["stopped"] == []


@pytest.mark.parametrize("file", ["evals/committer/fixtures.yml", ".agents/skills/committer/SKILL.md"])
def test_a_change_cannot_escape_by_breaking_a_file(pr, file):
    pr.break_fixture()
    pr.write(file, "---\nname: [\n")
    assert file in pr.cli("check", expect=2).err


def test_a_neighbours_broken_report_stops_only_the_neighbour(pr):
    pr.skill("other", word="other")
    pr.suite("other", word="other")
    pr.write("evals/other/results/2020-01-01-with-skill.json", "{")
    merge(pr)
    pr.write(
        ".agents/skills/committer/SKILL.md", f"---\nname: committer\ndescription: Use for commit. Do.\n---\nSAY {GOOD}"
    )
    pr.cli("check", expect=0)
    assert pr.summary["stopped"] == ["other"]
    assert "Not run: `other`" in pr.cli("run", expect=2).err


FOREIGN = ["llm: gpt\ndataset: a.jsonl\nmetrics: [f1]\n", "suites: !include more.yaml\n", "- task: a\n  scorer: b\n"]


@pytest.mark.parametrize("text", FOREIGN)
def test_another_tools_config_is_left_alone_with_a_note(repo, text):
    repo.write("evals/config.yaml", text)
    assert "another tool's config" in repo.cli("lint", expect=0).out
    (repo.root / "evals/config.yml").unlink()
    repo.cli("run", "--provider", "openai", "--model", "m1", expect=0)
    assert repo.read("evals/config.yaml") == text


def test_our_own_config_with_a_mistake_is_still_an_error(repo):
    (repo.root / "evals/config.yml").unlink()
    repo.write("evals/config.yaml", "provider: openai\nmodle: m1\nbanana: 1\n")
    assert "did you mean `model`" in repo.cli("lint", expect=2).out


@pytest.mark.parametrize("file", ["evals/config.yml", "evals/config.yaml"])
@pytest.mark.parametrize("key", ["min_delta", "min delta", "min_detla"])
def test_a_config_with_one_of_our_keys_is_ours(repo, file, key):
    (repo.root / "evals/config.yml").unlink()
    repo.write(file, f"{key}: 80%\nteam: docs\nowner: kim\n")
    assert 'unknown key "team"' in repo.cli("run", "--provider", "openai", "--model", "m1", expect=2).err


def test_a_change_cannot_disown_the_config(pr):
    pr.config(apples=1, pears=2, plums=3)
    assert 'unknown key "apples"' in pr.cli("check", "--provider", "openai", "--model", "m1", expect=2).err


def find(repo, cases):
    repo.skill("found", word="found", folder=FOUND.rpartition("/")[0])
    repo.write(f"{FOUND}/evals/evals.json", cases)
    merge(repo)


def test_a_found_suite_is_gated_like_any_other(pr):
    find(pr, NEVER_MET)
    edit_committer(pr)
    pr.cli("check", expect=0)
    assert pr.summary["left_out"] == ["found"]
    pr.cli("check", "--fresh", expect=1)
    pr.write(f"{FOUND}/notes.md", "New.")
    pr.cli("check", expect=1)


def test_a_found_file_that_was_never_readable_stops_only_a_change_to_its_skill(pr):
    find(pr, "[{")
    edit_committer(pr)
    pr.cli("check", expect=0)
    pr.write(f"{FOUND}/notes.md", "New.")
    for command, code in (("lint", 0), ("check", 3), ("run", 0)):
        assert f"{FOUND}/evals/evals.json" in pr.cli(command, expect=code).text


@pytest.mark.parametrize("file", ["SKILL.md", "evals/evals.json"])
def test_a_change_cannot_escape_by_breaking_a_found_file(pr, file):
    find(pr, NEVER_MET)
    pr.write(f"{FOUND}/{file}", "---\nname: [\n")
    assert f"{FOUND}/{file}" in pr.cli("check", expect=2).err


def test_a_change_cannot_hide_evals_that_are_known_by_their_content(pr):
    cases = [{"prompt": "commit for x", "assertions": [{"type": "contains", "value": "feat"}]}]
    file = pr.write("evaluations/mine.json", {"skill_name": "committer", "evals": cases})
    merge(pr)
    pr.write("evaluations/mine.json", {"skill_name": "committer", "things": 1})
    assert "evaluations/mine.json" in pr.cli("check", expect=2).err
    file.unlink()
    pr.cli("check", expect=0)
    assert len(pr.summary["loosened"]) == 1


def test_the_action_names_the_stopped_suite_and_fails_once_its_skill_is_edited(job, pr, github):
    pr.skill("other", word="other")
    pr.write("evals/other/fixtures.yml", "fixtures: [")
    merge(pr)
    edit_committer(pr)
    job.pull_request(expect=0)
    assert "Not run" in github.comments[0]["body"] and "`other`" in github.comments[0]["body"]
    pr.skill("other", word="other", body="New.")
    job.pull_request(expect=2)


def test_a_change_that_leaves_none_of_our_keys_has_loosened_the_rules(repo):
    repo.config(min_delta="80%")
    repo.record_baseline()
    repo.write("evals/config.yml", {"apples": 1, "pears": 2})
    repo.cli("check", "--provider", "openai", "--model", "m1")
    assert "min_delta" in " ".join(repo.summary["loosened"])
