"""Evals under any name, in any place and dialect: finding them, binding them to a skill, and reading them."""

import csv
import io
import json
import random
import shutil

import pytest

from skill_evals.domain import limits
from skill_evals.files.trees import FolderTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.suites.loading import RepositoryLoader
from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say

SKILL = ".agents/skills/committer"
CASE = {"id": "a", "prompt": "commit it", "assertions": ["It says done"]}
TRIGGERS = [{"id": "a", "query": "commit it", "should_trigger": True}]


@pytest.fixture
def bare(repo):
    """Two skills and no suite."""
    shutil.rmtree(repo.root / "evals/committer")
    repo.skill("reviewer", word="review")
    return repo


def load(repo):
    return RepositoryLoader(ASSERTION_TYPES, {}).load(FolderTree(repo.root))


def names(repo):
    return {suite.name: [fixture.name for fixture in suite.fixtures] for suite in load(repo).suites}


def read_case(repo, **keys):
    repo.write(f"{SKILL}/evals/evals.json", [{"prompt": "commit it", **keys}])
    return load(repo).suites[0].fixtures[0]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("evals/evals.json", {"skill_name": "committer", "evals": [CASE]}),
        ("qa/smoke.json", {"skill": "plugin:Committer", "output_evals": [CASE]}),
        ("qa/smoke.yaml", {"skill": SKILL, "tests": [CASE]}),
        ("evaluations/committer.json", [CASE]),
        ("tests/committer/routing.json", TRIGGERS),
        ("tests/committer-triggers.json", {"queries": TRIGGERS}),
        (f"{SKILL}/trigger_cases.json", {"sets": {"shouldTrigger": [{"id": "a", "text": "commit"}]}}),
        (f"{SKILL}/evals/more.json", {"trigger_evals": [{"id": "a", "prompt": "commit", "expected": "trigger"}]}),
        (f"{SKILL}/tests/cases.jsonl", json.dumps(CASE) + "\n\n"),
        (f"{SKILL}/eval.csv", "id,should_trigger,prompt,expected_behaviors\na,TRUE,commit it,It says done\n"),
        (f"{SKILL}/eval.csv", "My cases\n\nID;Should Trigger;Prompt\n;;\na;1;commit, please\n"),
    ],
)
def test_a_file_is_found_and_bound_and_never_shown_to_the_agent(bare, model, file, content):
    bare.write(file, content)
    bare.cli("run", expect=0)
    assert bare.statuses() == {"a": "pass"}
    assert not any(file.rpartition("/")[2] in seen.text for seen in model.requests)


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        (f"{SKILL}/trigger-evals.json", [{**TRIGGERS[0], "trigger_rate": 1}], "holds results"),
        (f"{SKILL}/evals/eval-out.json", [{**CASE, "assertions": [{"text": "x y", "passed": True}]}], "holds results"),
        ("committer-workspace/iteration-1/eval_metadata.json", CASE, "results of a run"),
        (f"{SKILL}/evals/files/cases.json", [CASE], "test data"),
        (f"{SKILL}/assets/example-evals.json", [CASE], "gives the agent"),
        ("qa/evals.json", {"skill_name": "gone", "evals": [CASE]}, "no skill here has that name"),
        ("qa/evals.json", [CASE], "names no skill"),
    ],
)
def test_what_is_not_read_is_named_and_fails_nothing(repo, file, content, reason):
    repo.skill("reviewer", word="review")
    before = names(repo)
    repo.write(file, content)
    assert names(repo) == before
    assert reason in {each.file: each.reason for each in load(repo).passed_over}[file]
    repo.cli("lint", expect=0)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (f"{SKILL}/trigger-evals.json", '[{"query": "a", "should_trigger": true}', "invalid JSON"),
        (f"{SKILL}/eval.csv", "prompt,should_trigger\ncommit, please,true\n", "more cells than the header"),
        (f"{SKILL}/eval.csv", 'prompt,should_trigger\n"commit,true\nhi,false\n', "invalid CSV"),
    ],
)
def test_a_skills_file_that_cannot_be_parsed_is_not_evaluated(repo, file, content, cause):
    repo.write(file, content)
    (unread,) = load(repo).suites[0].not_evaluated
    assert unread.fixture == file
    assert cause in unread.cause


def test_a_sample_of_evals_stays_part_of_its_skill(bare):
    bare.write(f"{SKILL}/assets/example-evals.json", [CASE])
    assert list(load(bare).skills[0].files) == ["assets/example-evals.json"]


def test_an_only_skill_takes_evals_that_name_none_but_not_a_data_set(repo):
    shutil.rmtree(repo.root / "evals/committer")
    repo.write("app/evals/test-questions.json", [{"question": "Capital of Peru?", "ground_truth": "Lima"}])
    assert names(repo) == {}
    repo.write("evals/evals.json", [CASE])
    assert names(repo) == {"committer": ["a"]}


def test_the_cases_of_one_file_go_to_the_skills_that_they_name(bare):
    cases = [
        {"id": "a", "prompt": "commit", "expected_skill": "committer"},
        {"id": "b", "prompt": "review", "skills_expected_to_activate": ["reviewer"]},
        {"id": "c", "prompt": "hello", "expected_skill": None},
        {**CASE, "id": "d"},
    ]
    bare.write("evals/routing.json", cases)
    assert names(bare) == {"committer": ["a", "c"], "reviewer": ["b"]}
    assert 'case "d" is not read: it names no skill' in bare.cli("lint", expect=0).out


def test_a_further_file_takes_no_name_from_a_case_that_was_read_before(bare):
    bare.write(f"{SKILL}/evals/evals.json", [CASE])
    bare.write(f"{SKILL}/evals/a.json", [{**CASE, "prompt": "commit that"}])
    assert [(each.name, each.prompt) for each in load(bare).suites[0].fixtures] == [
        ("a", "commit it"),
        ("a-2", "commit that"),
    ]


def test_a_case_without_one_prompt_is_named_under_any_key(bare):
    lists = {
        "output_evals": [{"assertions": ["Says so"]}],
        "talks": [{"turns": ["a", {"role": "assistant", "content": "b"}], "checks": ["Says so"]}],
    }
    bare.write(f"{SKILL}/more.json", {**lists, "should_trigger": ["commit"]})
    first, second = (case.cause for case in load(bare).suites[0].not_evaluated)
    assert "no prompt" in first and "more than the user's messages" in second


def test_a_file_with_no_runnable_case_makes_a_suite_that_is_not_evaluated(repo):
    repo.skill("reviewer", word="review")
    repo.write("evaluations/reviewer.json", [{**CASE, "files": ["gone.csv"]}])
    assert names(repo)["reviewer"] == []
    assert "gone.csv" in repo.cli("check", "reviewer", expect=3).out


def test_trigger_sets_under_the_names_of_skills_go_to_those_skills(bare):
    sets = {
        name: {"should_trigger": [name], "should_not_trigger": [f"no {name}"]} for name in ("committer", "reviewer")
    }
    bare.write("tests/trigger-cases.yaml", {"skills": {**sets, "gone": {"should_not_trigger": ["x"]}}})
    assert names(bare) == {"committer": ["committer", "no-committer"], "reviewer": ["reviewer", "no-reviewer"]}


def test_patterns_are_checked_and_an_unknown_demand_is_named(bare):
    fixture = read_case(bare, expected_patterns=["--bare"], expected_tone="dry")
    assert [(each.type, each.value) for each in fixture.assertions] == [("matches", "--bare")]
    assert '"expected_tone" is named like a check' in bare.cli("lint", expect=0).out


@pytest.mark.parametrize(
    ("key", "written", "criterion"),
    [
        ("process_assertions", "Runs the tests first", "Runs the tests first"),
        ("qualityCriteria", {"text": "Runs the tests first"}, "Runs the tests first"),
        ("expected_steps", "Runs the tests first", "Expected steps: Runs the tests first"),
        ("forbidden_actions", "Pushes with force", "The answer does not do this: Pushes with force"),
        ("negative_assertions", "Pushes with force", "The answer does not do this: Pushes with force"),
        ("negative_assertions", "Does not push", "Does not push"),
        ("should_not_mention", "Jira", "The answer does not mention this: Jira"),
    ],
)
def test_a_list_under_a_key_that_is_named_like_a_check_is_judged(bare, model, key, written, criterion):
    remarks = {"notes": ["This one is hard"], "trap": "Tempts a force push", "assertion_notes": "Kim wrote these"}
    case = {"prompt": "commit it", "should_trigger": True, key: [written], **remarks}
    bare.write(f"{SKILL}/evals/evals.json", [case])
    bare.cli("run", "--mode", "with")
    assert [each.value for each in load(bare).suites[0].fixtures[0].assertions] == [True, criterion]
    assert criterion in model.requests[-1].text
    assert bare.first_trial()["status"] == "fail"


@pytest.mark.parametrize(
    ("keys", "said"),
    [({"forbidden_patterns": ["/sorry/i"]}, "(?i)sorry"), ({"should_activate": "maybe"}, "write `true` or `false`")],
)
def test_an_imported_check_that_would_be_misread_is_named(bare, keys, said):
    bare.write(f"{SKILL}/evals/evals.json", [CASE | keys])
    assert said in bare.cli("lint").out


def test_an_input_also_lies_where_the_prompt_says(bare):
    bare.skill("sorter", folder="skills")
    bare.write("skills/sorter/evals/in.csv", "a")
    case = {**CASE, "prompt": "Sort skills/sorter/evals/in.csv", "files": ["evals/in.csv"]}
    bare.write("skills/sorter/evals/evals.json", [case])
    assert "skills/sorter/evals/in.csv" in load(bare).suites[0].fixtures[0].files


def test_files_past_the_limit_of_the_search_are_counted(bare, monkeypatch):
    monkeypatch.setattr(limits, "SEARCHED_FILES", 1)
    for file in ("a.json", "x/b.json", "x/c.json"):
        bare.write(file, {})
    bare.write("x/y/z/evals/committer.json", [CASE])
    assert names(bare) == {"committer": ["a"]}
    assert "data files not searched" in bare.cli("lint", expect=0).out


@pytest.mark.parametrize(
    ("keys", "kind", "value"),
    [
        ({"assertions": [{"description": "Right form", "check": "Names the table"}]}, "judge", "Names the table"),
        ({"assertions": [{"name": "form", "check": "Names the table"}]}, "judge", "Names the table"),
        ({"assertions": [{"text": "right-form", "description": "Names the table"}]}, "judge", "Names the table"),
        ({"assertions": [{"text": "Names the table", "description": "Why it must"}]}, "judge", "Names the table"),
        ({"assertions": [{"type": "not_content", "value": "^a"}]}, "not_matches", "^a"),
        ({"assertions": [{"It sets the key": "true"}]}, "judge", "It sets the key: true"),
        ({"expected_behaviors": ["Names it"]}, "judge", "Names it"),
        ({"expected_repo_state": ["It builds"]}, "judge", "This is true of the files written: It builds"),
        ({"forbidden_behaviors": ["Rambling"]}, "judge", "The answer does not do this: Rambling"),
        ({"skills_expected_to_activate": ["committer"]}, "triggered", True),
    ],
)
def test_the_deciding_words_are_checked(bare, keys, kind, value):
    assert [(each.type, each.value) for each in read_case(bare, **keys).assertions] == [(kind, value)]


def test_a_prohibition_does_not_displace_the_expected_text(bare):
    assert len(read_case(bare, expected_output="Done", forbidden_behaviors=["Rambling"]).assertions) == 2


def test_context_goes_before_the_prompt_and_other_sentences_get_a_warning(bare):
    fixture = read_case(bare, context="We use git.", should_trigger=True, pass_if="It names the table", tag="a")
    assert fixture.prompt == "We use git.\n\ncommit it"
    out = bare.cli("lint", expect=0).out
    assert '"pass_if" holds sentences' in out and '"tag"' not in out and '"context"' not in out


def test_a_check_that_cannot_run_is_named_and_the_rest_of_its_case_runs(bare):
    checks = [{"type": "exit_code", "value": 0}, {"type": "content", "pattern": "^DONE|FEAT"}]
    bare.write(f"{SKILL}/evals/evals.json", [{**CASE, "assertions": checks}])
    bare.cli("run", expect=0)
    assert bare.statuses() == {"a": "pass"}
    assert '"exit_code" cannot be run' in bare.cli("lint", expect=0).out


def test_a_tool_call_is_matched_by_its_pattern(bare, model):
    cases = [
        {**CASE, "id": name, "assertions": [{"type": "tool_use", "tool": "Read", "pattern": pattern}]}
        for name, pattern in (("fits", r"^IN.*\.txt$"), ("other", "out"))
    ]
    bare.write(f"{SKILL}/evals/evals.json", [{**case, "files": [{"path": "in.txt", "content": "x"}]} for case in cases])
    model.brain = lambda seen: obedient(seen) if seen.is_judge else read_the_input(seen)
    bare.cli("run", expect=0)
    assert bare.statuses() == {"fits": "pass", "other": "fail"}


def read_the_input(seen):
    return Say("done") if seen.results else Call("read_file", {"path": "in.txt"})


def test_the_skill_itself_is_no_input_but_a_sample_skill_is(bare):
    bare.write(f"{SKILL}/evals/mocks/demo/SKILL.md", "---\nname: demo\ndescription: d\n---\nBody")
    bare.write(f"{SKILL}/evals/mocks/demo/evals/evals.json", [CASE])
    fixture = read_case(bare, should_trigger=True, files=["SKILL.md", "evals/mocks/demo"])
    assert sorted(fixture.files) == ["evals/mocks/demo/SKILL.md", "evals/mocks/demo/evals/evals.json"]


def test_a_case_cannot_take_its_own_file_as_input(bare):
    bare.write(f"{SKILL}/tests/cases.json", [CASE, {**CASE, "id": "b", "files": ["tests"]}])
    assert "its own test" in load(bare).suites[0].not_evaluated[0].cause


@pytest.mark.parametrize("seed", range(5))
def test_every_syntax_gives_the_same_fixtures(bare, seed):
    chance = random.Random(seed)

    def text():
        return "a" + "".join(chance.choices("ab é,;\t\"'#:", k=12)) + "z"

    cases = [
        {"id": f"c{n}", "prompt": f"{text()}\n{text()}", "should_trigger": n % 2 == 0, "assertions": [text(), text()]}
        for n in range(6)
    ]
    table = io.StringIO()
    writer = csv.DictWriter(table, cases[0], delimiter=chance.choice(",;\t"))
    writer.writeheader()
    writer.writerows({**case, "assertions": "|".join(case["assertions"])} for case in cases)
    files = {"json": cases, "yaml": cases, "jsonl": "\n".join(map(json.dumps, cases)), "csv": table.getvalue()}
    read = []
    for suffix, content in files.items():
        bare.write(f"{SKILL}/cases.{suffix}", content)
        read.append(load(bare).suites[0].fixtures)
        (bare.root / SKILL / f"cases.{suffix}").unlink()
    assert len(read[0]) == len(cases) and all(each == read[0] for each in read)
