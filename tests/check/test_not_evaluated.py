"""A check that the set-up cannot decide is never a pass, and never the skill's fault."""

import json

import pytest
import yaml

from tests.doubles.model import ModelServer
from tests.doubles.wire import Say
from tests.repo import FIRES, GOOD, NAMES, STARTS, fixture

EVALS = ".agents/skills/committer/evals/evals.json"
OWN_FILE = "evals/committer/fixtures.yml"
UNKNOWN_CHECK = {"type": "trace_search", "name": "reads-the-log"}
HIDDEN = f"---\nname: committer\ndescription: Use for commit.\ndisable-model-invocation: true\n---\nSAY {GOOD}\n"
SKILL_FILE = ".agents/skills/committer/SKILL.md"


def imported(repo, *assertions, count=3, **more):
    cases = [{"name": name, "prompt": f"commit for {name}", "assertions": assertions, **more} for name in NAMES[:count]]
    repo.config()
    repo.skill()
    repo.write(EVALS, {"evals": cases})


@pytest.fixture(autouse=True)
def _nothing_allowed(empty):
    empty.env |= {f"SKILL_EVALS_ALLOW_{what}": "false" for what in ("SHELL", "WRITE", "SCRIPTS")}


def with_one_more(repo, *assertions, **more):
    repo.suite(fixtures=[*map(fixture, NAMES), fixture("extra", *assertions, **more)])


def named(repo):
    return [(each["fixture"], each["check"]) for each in repo.only_skill["not_evaluated"]]


def test_an_emptied_skill_whose_only_check_on_the_answer_cannot_run_is_not_green(empty):
    imported(empty, UNKNOWN_CHECK, should_trigger=True)
    empty.record_baseline()
    empty.skill(body="Nothing.")
    ran = empty.cli("check", expect=3)
    assert named(empty) == [(name, "reads-the-log") for name in NAMES[:3]]
    assert "`reads-the-log` in `alpha`" in empty.comment
    assert "3/3" not in ran.out + empty.comment


@pytest.mark.parametrize(
    ("check", "cause", "fix"),
    [
        ({"type": "tool_not_called", "value": "shell"}, "not offered the tool `shell`", "leave `allow-shell` unset"),
        ({"type": "tool_not_called", "value": "read_skil_file"}, "not offered", "did you mean `read_skill_file`"),
        ({"type": "tool_matches", "value": "WebFetch", "min": 0, "max": 0}, "not offered", "name one that it has"),
        (
            {"type": "tool_matches", "value": "list_files"},
            "not offered the tool `list_files`",
            "give the fixture `files`",
        ),
        (
            {"type": "tool_order", "value": ["skill", "write_file"]},
            "the tool `write_file`",
            "leave `allow-write` unset",
        ),
        ({"type": "file_not_exists", "path": "junk.txt"}, "`allow-write` is false", "leave `allow-write` unset"),
        ({"type": "file_exists", "path": "plan.md"}, "`allow-write` is false", "leave `allow-write` unset"),
        ({"type": "script", "run": "true"}, "runs a script", "leave `allow-scripts` unset"),
        ({"type": "matches", "pattern": ".*"}, "every answer meets it", "correct the check"),
        ({"type": "starts_with", "value": " x"}, "never starts with white space", "correct the check"),
    ],
)
def test_each_command_names_the_check_its_cause_and_a_fix(pr, model, check, cause, fix):
    with_one_more(pr, STARTS, check | {"name": "the-check"})
    for command in (["lint"], ["check", "--dry-run"], ["run", "--dry-run"]):
        text = pr.cli(*command, expect=0).text
        assert [part for part in ("the-check", cause, fix) if part not in text] == [], text
    assert model.requests == []
    pr.cli("check", expect=3)
    assert named(pr) == [("extra", "the-check")]
    assert cause in pr.only_skill["not_evaluated"][0]["cause"]
    assert pr.only_skill["failing"] == []


def test_run_names_it_before_any_call_and_records_the_rest(repo):
    with_one_more(repo, STARTS, {"type": "file_exists", "path": "plan.md"})
    ran = repo.cli("run", expect=0)
    assert ran.err.startswith("Not evaluated: `file_exists plan.md` in `extra`")
    assert "With the skill 6/6" in ran.out
    assert "not evaluated" in next(line for line in ran.out.splitlines() if line.startswith("  extra"))
    assert repo.statuses()["alpha"] == "pass"


def test_the_other_checks_of_its_fixture_can_still_regress(repo):
    with_one_more(repo, STARTS, {"type": "file_exists", "path": "plan.md"})
    repo.record_baseline()
    repo.break_fixture("extra")
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["extra"]
    assert named(repo) == [("extra", "file_exists plan.md")]


def test_a_change_that_does_not_reach_it_is_green(repo):
    with_one_more(repo, STARTS, {"type": "file_exists", "path": "plan.md"})
    repo.skill("namer", word="branch")
    repo.suite("namer", word="branch")
    repo.record_baseline()
    repo.skill("namer", body=f"SAY {GOOD}\nBe brief.", word="branch")
    repo.cli("check", expect=0)
    # The routing of `extra` is all that a new description can reach, and that is checked.
    repo.write(".agents/skills/namer/SKILL.md", repo.read(".agents/skills/namer/SKILL.md").replace("Use", "Now. Use"))
    repo.cli("check", expect=0)
    assert [skill["name"] for skill in repo.summary["skills"]] == ["committer", "namer"]


def test_a_new_description_reaches_a_fixture_whose_routing_cannot_be_checked(repo):
    with_one_more(repo, STARTS, setup="true")
    repo.record_baseline()
    repo.skill("namer", word="branch")
    repo.cli("check", expect=3)
    assert named(repo) == [("extra", "")]


def test_a_change_cannot_excuse_itself_by_making_its_checks_undecidable(repo):
    repo.config(on_unevaluated="warn")
    repo.record_baseline()
    repo.write(SKILL_FILE, HIDDEN)
    repo.cli("check", expect=3)


LAYOUTS = {
    "block": "# Ours.\nmin_delta: 10%  # low\nfixtures:\n{block}",
    "windows": "fixtures:\r\n{windows}",
    "bare list": "# Ours.\n{block}",
    "json": '{{"fixtures": {json}}}\n',
    "bare json": "{json}",
    "has entries": "known_failures:\n  - {{fixture: alpha, why: old}}\n# The cases.\nfixtures:\n{block}",
    "has none": "known_failures: []\nfixtures:\n{block}",
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_accept_adds_the_checks_and_keeps_the_rest_of_the_file(repo, layout):
    fixtures = json.dumps([*map(fixture, NAMES), fixture("extra", STARTS, {"type": "file_exists", "path": "a #b.md"})])
    block = yaml.safe_dump(json.loads(fixtures))
    before = layout.format(block=block, windows=block.replace("\n", "\r\n"), json=fixtures)
    file = repo.write(OWN_FILE, before)
    repo.record_baseline("--accept", "--deterministic")

    after = file.read_bytes().decode()
    remaining = iter(after)
    assert all(character in remaining for character in before.replace(" []", "")), after
    entry = {"fixture": "extra", "check": "file_exists a #b.md", "why": "it looks at files, and `allow-write` is false"}
    assert yaml.safe_load(after)["known_failures"][-1] == entry

    repo.cli("run", "--accept", "--deterministic", expect=0)
    assert file.read_bytes().decode() == after
    repo.skill(body=f"SAY {GOOD}\nBe brief.")
    repo.cli("check", expect=0)
    assert repo.only_skill["not_evaluated"] == []
    assert repo.only_skill["delta"] == 1
    assert "Accepted as not evaluated, and so not tested: 1 check." in repo.comment


def test_accept_leaves_another_tools_file_alone_and_the_reviewer_is_told(empty):
    imported(empty, UNKNOWN_CHECK, {"type": "contains", "value": "feat"}, count=6)
    cases = json.loads(empty.read(EVALS))
    cases["evals"].append({"name": "lost", "prompt": "commit it", "assertions": ["Good"], "files": ["gone.txt"]})
    empty.write(EVALS, cases)
    empty.record_baseline()
    empty.cli("run", "--accept", "--deterministic", expect=0)
    assert json.loads(empty.read(EVALS)) == cases
    entries = yaml.safe_load(empty.read(OWN_FILE))["known_failures"]
    assert entries[-1] == {"fixture": "lost", "why": 'its file "gone.txt" is missing'}

    empty.cli("check", expect=0)
    assert "this change accepts 7 known failures" in empty.comment.splitlines()[1]
    empty.skill(body="Nothing.")
    empty.cli("check", expect=1)


def test_a_suite_of_which_nothing_can_run_gives_the_cause(empty, model):
    imported(empty, UNKNOWN_CHECK)
    assert "trace_search" in empty.cli("run", "committer", expect=3).text
    empty.start_branch()
    empty.skill(body="Nothing.")
    empty.cli("check", expect=3)
    empty.cli("run", "--accept", "--deterministic", expect=0)
    empty.cli("check", expect=0)
    assert empty.summary["untested"] == ["committer"]
    assert model.requests == []


def test_our_fixtures_must_name_a_skill_that_loads_only_by_name(repo, model):
    repo.write(SKILL_FILE, HIDDEN)
    ran = repo.cli("check", expect=3)
    assert model.requests == []
    assert "start the prompt with `/committer`" in repo.comment
    assert "make the description" not in ran.text
    assert named(repo) == [(name, "") for name in NAMES]


def test_imported_cases_call_such_a_skill_by_name(empty):
    imported(empty, {"type": "contains", "value": "feat"}, count=6)
    empty.write(SKILL_FILE, HIDDEN)
    empty.record_baseline()
    empty.write(SKILL_FILE, HIDDEN + "Be brief.\n")
    empty.cli("check", expect=0)
    assert empty.only_skill["delta"] == 1
    empty.write(SKILL_FILE, HIDDEN.replace(GOOD, "no"))
    empty.cli("check", expect=1)


def test_a_change_that_hides_the_skill_from_its_imported_cases_is_green_only_once_it_is_recorded(empty):
    imported(empty, {"type": "contains", "value": "feat"}, count=6)
    empty.record_baseline()
    empty.write(SKILL_FILE, HIDDEN)
    empty.cli("check", expect=3)
    empty.cli("run", "--accept", "--deterministic", expect=0)
    empty.cli("check", expect=0)
    assert "this change loosens the rules" in empty.comment.splitlines()[1]


def test_a_case_can_demand_that_another_skill_loads(empty):
    empty.config(min_delta="off")
    empty.skill()
    empty.skill("namer", word="branch")
    case = {"name": "both", "prompt": "commit it", "skills_expected_to_activate": ["committer", "namer"]}
    empty.write(EVALS, [case | {"must_contain": ["feat"]}])
    ran = empty.cli("run", expect=0)
    assert "not evaluated" not in ran.text.lower()
    assert empty.report()["details"][0]["reason"].startswith('triggered true with "namer": the skill was not loaded')


@pytest.mark.parametrize("file", ["tests/committer-evals.json", ".agents/skills/committer/tests/more-evals.json"])
def test_a_file_of_its_cases_that_cannot_be_read_keeps_the_skill_from_green(repo, file):
    repo.write(file, '[{"prompt": "commit it", "assertions": ["Is kind"],')
    repo.record_baseline()
    repo.skill(body=f"SAY {GOOD}\nBe brief.")
    repo.cli("check", expect=3)
    assert named(repo) == [(file, "")]
    repo.cli("run", "--accept", "--deterministic", expect=0)
    repo.cli("check", expect=0)


def test_cases_that_only_the_search_finds_are_gated_without_a_baseline(repo):
    repo.skill("pdf", word="merge")
    cases = [{"name": name, "prompt": f"merge the {name} files", "should_trigger": True} for name in NAMES]
    repo.write("tests/pdf-evals.json", cases)
    repo.cli("run", "committer", expect=0)
    repo.start_branch()
    repo.skill("thief", word="merge the")
    repo.cli("check", expect=1)
    assert {skill["name"]: len(skill["regressions"]) for skill in repo.summary["skills"]} == {"committer": 0, "pdf": 6}


@pytest.fixture
def untested(repo):
    """A branch that guts one of 15 skills which have no suite."""
    for number in range(15):
        repo.skill(f"spare-{number:02}", word=f"nothing{number}")
    repo.record_baseline()
    repo.skill("spare-14", body="Gone.", word="nothing14")
    return repo


def test_the_headline_names_a_changed_skill_that_has_no_suite(untested):
    ran = untested.cli("check", expect=0)
    assert untested.comment.splitlines()[1] == "### ⚠️ Skill evals tested nothing: `spare-14` changed and has no suite"
    assert untested.summary["untested"] == ["spare-14"]
    assert "passed" not in ran.text + untested.comment
    assert "spare-01" not in ran.text + untested.comment


def test_it_is_named_beside_a_suite_that_passed(untested):
    untested.skill(body=f"SAY {GOOD}\nBe brief.")
    untested.cli("check", expect=0)
    assert "Skill evals passed, but `spare-14` changed and has no suite" in untested.comment


def test_on_untested_can_fail_the_check(untested):
    untested.cli("check", "--on-untested", "fail", "--on-unevaluated", "warn", expect=3)
    assert "`spare-14` changed and has no suite" in untested.comment.splitlines()[1]
    untested.skill("spare-14", word="nothing14")
    untested.cli("check", "--on-untested", "fail", expect=0)


def test_the_headline_says_that_a_change_turns_committed_passes_into_fails(pr):
    report = pr.report()
    for detail in report["details"][:2]:
        detail["status"] = "fail"
    pr.report_file().write_text(json.dumps(report | {"passed": 4, "failed": 2}))
    pr.cli("check", expect=0)
    title = "### ⚠️ Skill evals tested nothing: this change accepts the loss of 2 committed passes"
    assert pr.comment.splitlines()[1] == title


def test_a_check_that_fails_with_its_fixture_is_still_run(pr):
    with_one_more(pr, FIRES, {"type": "tool_not_called", "value": "skill"})
    pr.cli("check", expect=0)
    assert pr.only_skill["failing"] == ["extra"]


def test_a_green_in_which_no_check_passes_says_so(repo):
    repo.skill(body="SAY no")
    repo.suite(fixtures=[fixture(name, STARTS) for name in NAMES], min_delta="off")
    repo.record_baseline()
    repo.skill(body="Nothing.")
    repo.cli("check", expect=0)
    assert repo.comment.splitlines()[1] == "### ⚠️ Skill evals passed, but no check of `committer` passes"


def test_a_red_on_another_server_does_not_blame_the_description(pr):
    pr.skill(body=f"SAY {GOOD}\nThanks.")
    with ModelServer(lambda seen: Say("No.")) as other:
        ran = pr.cli("check", env={"SKILL_EVALS_BASE_URL": other.url}, expect=1)
    assert "came from another server" in pr.comment
    assert "stopped loading" not in ran.text
    assert "make the description" not in ran.text
