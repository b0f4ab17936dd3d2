"""The eval files that a team already has, read where they are."""

import shutil

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD

SKILL = ".agents/skills/committer"
CASE = {"id": 1, "prompt": "commit it", "expected_output": "ignored", "assertions": ["It says done"]}


@pytest.fixture
def bare(repo):
    shutil.rmtree(repo.root / "evals/committer")
    return repo


@pytest.mark.parametrize(
    ("name", "content", "statuses"),
    [
        ("evals/evals.json", {"skill_name": "committer", "evals": [CASE]}, {"case-1": "pass"}),
        ("evals/evals.json", [CASE, CASE], {"case-1": "pass", "case-1-2": "pass"}),
        (
            "evals/evals.json",
            {"cases": [{"eval_name": "a", "task": "commit", "expectations": [{"text": "Says no"}]}]},
            {"a": "fail"},
        ),
        ("evals/evals.json", {"id": "a", "question": "commit", "ground_truth": "done", "other": 1}, {"a": "pass"}),
        (
            "evals/evals.json",
            [
                {"name": "a", "question": "commit", "ground_truth": None, "expected_skill": "committer"},
                {"name": "b", "question": "commit", "expected_skill": None},
                {"name": "c", "question": "hello", "expected_skill": "another"},
                {"name": "d", "question": "commit", "expected_behavior": ["Says done"], "must_not": ["Ramble"]},
            ],
            {"a": "pass", "b": "fail", "c": "pass", "d": "fail"},
        ),
        (
            "evals/evals.json",
            [
                {"id": kind, "prompt": "commit", "assertions": [{"text": "never judged", "type": kind, key: "feat"}]}
                for kind, key in [
                    ("contains_pattern", "pattern"),
                    ("not_contains_pattern", "pattern"),
                    ("contains_phrase", "phrase"),
                    ("not_contains", "phrase"),
                ]
            ],
            {
                "contains_pattern": "pass",
                "not_contains_pattern": "fail",
                "contains_phrase": "pass",
                "not_contains": "fail",
            },
        ),
        ("evals/evals.json", {"task": "About these evals", "evals": [CASE]}, {"case-1": "pass"}),
        (
            "evals/evals.json",
            [
                {"id": "a", "prompt": "commit", "assertions": [{"type": "not_contains", "text": "done"}]},
                {"id": "b", "prompt": "commit", "expected_skill": "Plugin:Committer"},
                {"id": "c", "prompt": "commit", "assertions": ["The agent read committer/SKILL.md before acting."]},
                {"id": "d", "prompt": "commit", "assertions": ["Does not read or activate the committer skill"]},
                {"id": "e", "prompt": "hello", "assertions": ["The agent did not load the committer skill."]},
                {"id": "f", "prompt": "commit", "assertions": ["The committer skill was loaded"]},
                {"id": "g", "prompt": "commit", "must_not": ["Load the committer skill"]},
                {"id": "h", "prompt": "commit", "assertions": [{"type": "contains", "text": "It says done"}]},
            ],
            {"a": "fail", "b": "pass", "c": "pass", "d": "fail", "e": "pass", "f": "pass", "g": "fail", "h": "pass"},
        ),
        ("evals/eval_queries.json", [{"query": "commit it", "should_trigger": True}], {"commit-it": "pass"}),
        ("trigger_eval.json", [{"query": "commit it", "should_trigger": False}], {"commit-it": "fail"}),
        ("evals/trigger-eval.json", {"should_trigger": ["hello"]}, {"hello": "fail"}),
        (
            "evals/triggers.json",
            {"should_not_trigger": [{"text": "hi"}, {"prompt": "ho"}]},
            {"hi": "pass", "ho": "pass"},
        ),
        (
            "evals/triggers.yml",
            {"should_trigger": ["commit"], "should_not_trigger": ["hi"]},
            {"commit": "pass", "hi": "pass"},
        ),
    ],
)
def test_each_dialect_is_read_in_place(bare, model, name, content, statuses):
    bare.write(f"{SKILL}/{name}", content)
    bare.cli("run", expect=0)
    assert bare.statuses() == statuses
    assert not any(name.rpartition("/")[2] in seen.text for seen in model.requests)


def test_a_case_that_cannot_run_is_named_and_the_rest_run(repo):
    cases = [CASE, {"id": "mute"}, {"id": "vague", "prompt": "x"}, {**CASE, "id": "lost", "files": ["evals/gone.csv"]}]
    repo.write(f"{SKILL}/evals/evals.json", cases)
    repo.cli("check", expect=3)
    assert len(repo.gate_report()["details"]) == 7
    assert all(said in repo.comment for said in ("mute", "no prompt", "vague", "nothing to check", "lost", "gone.csv"))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ([{"prompt": "x", "expected_skill": "committer-old"}], 'no skill here is named "committer-old"'),
        ([{"prompt": "x", "should_trigger": True, "asertions": ["y"]}], "did you mean `assertions`"),
        ({"should_trigger": ["x"], "shouldnt_trigger": ["y"]}, "did you mean `should_not_trigger`"),
    ],
)
def test_what_would_be_misread_gets_a_warning(bare, content, said):
    bare.write(f"{SKILL}/evals/evals.json", content)
    assert said in bare.cli("lint", expect=0).out


def test_the_evals_of_every_copy_are_read_once(bare):
    for plugin, cases in (("a", [CASE]), ("b", [CASE]), ("c", [CASE, {**CASE, "id": 2, "files": ["evals/in.csv"]}])):
        bare.skill(folder=f"plugins/{plugin}/skills")
        bare.write(f"plugins/{plugin}/skills/committer/evals/evals.json", cases)
    bare.write("plugins/c/skills/committer/evals/in.csv", "a,b")
    bare.cli("run", expect=0)
    assert bare.statuses() == {"case-1": "pass", "case-2": "pass"}


def test_another_skill_of_the_same_name_is_tested_in_its_place(repo):
    repo.skill(folder="plugins/b/skills", body="SAY its own way")
    repo.suite(skill=SKILL)
    assert "init plugins/b/skills/committer" in repo.cli("lint", expect=0).out
    repo.write("plugins/b/skills/committer/evals/evals.json", [{**CASE, "assertions": ["It says own"]}])
    repo.record_baseline()
    assert repo.statuses(suite="plugins-b-skills-committer") == {"case-1": "pass"}
    assert repo.statuses("without", "plugins-b-skills-committer") == {"case-1": "fail"}
    repo.skill(folder="plugins/b/skills", body=f"SAY {BAD}")
    repo.cli("check", expect=1)
    assert repo.only_skill["name"] == "plugins-b-skills-committer" and repo.only_skill["regressions"] == ["case-1"]


def test_a_new_skill_of_the_same_name_does_not_take_over_a_baseline(bare):
    (bare.root / "plugins/b").mkdir(parents=True)
    (bare.root / ".agents/skills").rename(bare.root / "plugins/b/skills")
    bare.write("plugins/b/skills/committer/evals/evals.json", [CASE])
    bare.record_baseline()
    bare.skill(folder="plugins/a/skills")
    bare.write("plugins/a/skills/committer/evals/evals.json", [{**CASE, "prompt": "commit that"}])
    bare.skill(folder="plugins/b/skills", body=f"SAY {BAD}")
    bare.cli("check", expect=1)
    regressions = {skill["name"]: skill["regressions"] for skill in bare.summary["skills"]}
    assert regressions == {"committer": [], "plugins-b-skills-committer": ["case-1"]}


def test_an_edit_to_one_copy_alone_is_refused_until_the_suite_says_which_it_tests(job, pr, github):
    pr.git("checkout", "-q", "main")
    pr.skill(folder="skills")
    pr.start_branch()
    pr.skill(folder="skills", body=f"SAY {BAD}")
    assert "make them the same" in job.pull_request(expect=2).err
    pr.suite(skill=SKILL)
    job.pull_request(expect=0)
    assert "`skills/committer` changed and has no suite" in github.comments[0]["body"]


def test_a_cases_files_reach_the_workspace_and_the_checks_do_not(bare, model):
    bare.write(f"{SKILL}/evals/files/data.csv", "a,b")
    bare.write(f"{SKILL}/evals/evals.json", [{**CASE, "files": ["evals/files/data.csv"]}])
    model.brain = lambda seen: (
        obedient(seen) if seen.is_judge else Say(seen.results[0]) if seen.results else Call("list_files")
    )
    bare.cli("run", expect=0)
    assert bare.report()["details"][0]["trials"][0]["answer"] == "evals/files/data.csv"


def test_a_placeholder_file_leaves_its_skill_untested_but_is_never_a_pass_alone(repo):
    repo.skill("later", word="later")
    repo.write(".agents/skills/later/evals/evals.json", [])
    repo.cli("check", expect=0)
    assert "`later` changed and has no suite" in repo.comment
    shutil.rmtree(repo.root / "evals/committer")
    repo.cli("check", expect=2)
