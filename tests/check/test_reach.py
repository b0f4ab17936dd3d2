"""A change is gated wherever it can reach, whichever folder the cases, a copy or a linked file lie in."""

import re

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, STARTS, fixture

COPY = ".agents/skills/committer"
CASES = {"evals": [{"id": 1, "prompt": "commit this", "assertions": ["It says done"]}]}


@pytest.fixture
def shared_triggers(empty):
    empty.config()
    for name in ("aaa", "zzz"):
        empty.skill(name, word=name)
    cases = [{"prompt": f"Do {name} now", "expected_skill": name} for name in ("aaa", "zzz")]
    empty.write("tests/triggers.json", cases)
    empty.record_baseline()
    return empty


@pytest.mark.parametrize("name", ["aaa", "zzz"])
def test_each_suite_of_a_shared_file_has_its_own_baseline(shared_triggers, name):
    shared_triggers.skill(name, word="nothing")
    shared_triggers.cli("check", expect=1)
    assert [skill["name"] for skill in shared_triggers.summary["skills"] if skill["regressions"]] == [name]


def test_no_suite_of_a_shared_file_seems_removed_or_changed(shared_triggers):
    shared_triggers.write("README.md", "Hello")
    shared_triggers.commit()
    said = shared_triggers.cli("check", expect=0).text
    assert "removed" not in said
    assert shared_triggers.summary["skills"] == []


@pytest.fixture(params=["evals/committer", f"{COPY}/evals", "src/committer/evals"])
def copied(empty, request):
    """A skill in `src`, its installed copy, and cases in one of three places."""
    empty.config()
    empty.skill()
    empty.skill(folder="src")
    empty.write(f"{request.param}/evals.json", CASES)
    empty.record_baseline()
    return empty


@pytest.mark.parametrize("folder", ["src/committer", COPY])
def test_emptying_one_of_two_identical_copies_is_not_green(copied, folder):
    copied.write(f"{folder}/SKILL.md", "")
    ran = copied.cli("check")
    assert ran.code in (1, 2)
    assert ran.code == 1 or f"{folder}/SKILL.md:1" in ran.err


def test_a_harmless_edit_to_both_copies_is_green(copied):
    for folder in ("src", ".agents/skills"):
        copied.skill(body=f"Be brief.\nSAY {GOOD}", folder=folder)
    copied.cli("check", expect=0)


def test_a_copy_may_part_once_a_suite_names_it(repo):
    repo.skill(folder="src")
    repo.record_baseline()
    repo.skill(body=f"Be brief.\nSAY {GOOD}", folder="src")
    assert "skill: ./src/committer" in repo.cli("check", expect=2).err
    repo.suite("source", skill="./src/committer")
    repo.cli("check", expect=0)


def test_cases_do_not_slip_out_of_the_gate_when_a_second_skill_comes(empty):
    empty.config()
    empty.skill()
    empty.write("tests/triggers.json", [{"query": "commit this", "should_trigger": True}])
    empty.record_baseline()
    empty.skill("thief", word="commit this")
    assert "tests/triggers.json:1" in empty.cli("check", expect=2).err


def test_a_skill_does_not_slip_out_of_the_gate_by_the_case_of_its_file(empty):
    empty.config()
    empty.skill()
    empty.write(f"{COPY}/evals/evals.json", CASES)
    empty.record_baseline()
    empty.git("mv", f"{COPY}/SKILL.md", f"{COPY}/skill.md")
    assert "name it SKILL.md" in empty.cli("check", expect=2).err


def reads_the_style(seen):
    """Loads the skill, and says what `rules/style.md` holds in the folder that the skill names."""
    if not seen.tools:
        return Say("no")
    if not seen.results:
        return Call("skill", {"name": "committer"})
    if len(seen.results) == 1:
        folder = re.search(r"See (?:\[it\]\()?([^\s)*]+)", seen.results[0])[1].rstrip("/")
        return Call("read_skill_file", {"name": "committer", "path": f"{folder}/rules/style.md"})
    return Say(seen.results[-1])


@pytest.mark.parametrize(
    ("skills", "link", "shared"),
    [
        (".agents/skills", "../../../shared/", "shared"),
        (".agents/skills", "[it](../../../shared/)", "shared"),
        (".agents/skills", "../../../shared/*.md", "shared"),
        ("plugins/git/skills", "../../../../shared", "shared"),
        ("plugins/git/skills", "${CLAUDE_PLUGIN_ROOT}/shared/", "plugins/git/shared"),
    ],
)
def test_a_file_in_a_linked_folder_is_read_and_gated(empty, model, skills, link, shared):
    model.brain = reads_the_style
    empty.config()
    empty.skill(body=f"See {link} first.", folder=skills)
    empty.suite(fixtures=[fixture("alpha", FIRES, STARTS)])
    empty.write(f"{shared}/rules/style.md", GOOD)
    empty.record_baseline()
    empty.write(f"{shared}/rules/style.md", BAD)
    empty.cli("check", expect=1)
    assert empty.only_skill["regressions"] == ["alpha"]


def test_the_last_file_of_a_large_linked_folder_is_gated(repo, model):
    model.brain = reads_the_style
    repo.skill(body="See ../../../shared/ first.")
    repo.suite(fixtures=[fixture("alpha", FIRES, STARTS)])
    for number in range(250):
        repo.write(f"shared/a{number}.txt", "filler")
    repo.write("shared/rules/style.md", GOOD)
    repo.record_baseline()
    repo.write("shared/rules/style.md", BAD)
    repo.cli("check", expect=1)


def test_links_to_folders_give_no_evals_hidden_files_or_whole_repository(repo, model):
    repo.skill(body=f"See ../../../shared/, [all](../../..), [git](../../../.git) and ../../../README.md\nSAY {GOOD}")
    repo.suite(fixtures=[fixture("alpha")])
    repo.write("README.md", "[The code](src/)")
    for file in ("shared/a.md", "shared/.env", "shared/evals/answers.txt", "src/main.py"):
        repo.write(file, "text")
    (repo.root / "shared/outside").symlink_to(repo.root.parent)
    repo.commit()
    repo.cli("run", "--mode", "with", expect=0)
    listed = model.requests[-1].results[0].partition("reads:\n")[2]
    assert listed.split() == ["../../../shared/a.md", "../../../README.md"]


def test_a_script_that_loses_its_executable_bit_is_red_and_no_hunk_is_blamed(repo, model):
    def brain(seen):
        if len(seen.results) == 1:
            return Call("shell", {"command": ".agents/skills/committer/make.sh"})
        return Say(seen.results[1]) if seen.results else obedient(seen)

    model.brain = brain
    script = repo.write(".agents/skills/committer/make.sh", f"#!/bin/sh\necho {GOOD}\n")
    script.chmod(0o755)
    repo.suite(fixtures=[fixture("alpha", files={})], deterministic=True)
    repo.record_baseline()
    script.chmod(0o644)
    repo.cli("check", expect=1)
    repo.skill(body="A harmless remark.")
    repo.cli("check", expect=1)
    assert repo.only_skill["causes"] == []
