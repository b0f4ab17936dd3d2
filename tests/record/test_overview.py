"""The overview at the end of `run`'s output and at the top of its page."""

import re

import pytest

from skill_evals.domain.result import Delta
from skill_evals.domain.score import Score
from skill_evals.record.diagnosis import Symptoms, diagnose
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, FIRES, GOOD, STARTS, fixture

PAGE = ".skill-evals/out/report.html"
TITLES = [
    "Loads and fails: mend the body",
    "Rarely loads: mend the description",
    "The model passes without it",
    "Too few trials to say",
    "Untested",
    "Keep",
]


def add(repo, name, count=6, *, body=f"SAY {GOOD}", asked="", checks=(FIRES, STARTS)):
    repo.skill(name, body, word=name)
    repo.suite(name, [fixture(f"case-{number}", *checks, word=asked or name) for number in range(count)])


def add_one_of_each(repo):
    add(repo, "hidden", asked="nothing")
    add(repo, "broken", body=f"SAY {BAD}")
    add(repo, "needless", 10, checks=[{"type": "min_length", "value": 3}])
    add(repo, "thin", 1)
    repo.skill("bare", word="bare")


def conclusions(out):
    """Each skill's conclusion, in the order in which they are shown."""
    found, title = {}, None
    for line in out.partition("Overview of")[2].splitlines():
        if heading := re.match(r"(\w.*) \(\d+\)", line):
            title = heading[1]
        elif title and (row := re.match(r"  (\w+)", line)):
            found[row[1]] = title
    return found


def test_every_skill_gets_one_conclusion_and_what_to_mend_comes_first(repo):
    add_one_of_each(repo)
    out = repo.cli("run", expect=0).out
    names = ["broken", "hidden", "needless", "thin", "bare", "committer"]
    assert list(conclusions(out).items()) == list(zip(names, TITLES, strict=True))
    assert re.search(r"^  committer +\+100 ± 57 +·+│·+━+● +100% +\d+ \+ 4$", out, re.MULTILINE)
    assert "Overview of 6 skills: 1 to keep, 2 to mend, 1 not needed, 1 undecided, 1 untested." in out
    top = repo.read(PAGE).partition("<h2>")[0]
    assert re.findall(r'"conclusion"><b>(.*?) \(1\)', top) == TITLES
    assert re.findall(r'"rowheader">(?:<a .*?>)?(\w+)', top) == names


def test_the_suites_that_were_not_run_come_from_their_reports(pr, model):
    add(pr, "thin", 1)
    add(pr, "unrecorded", 1)
    out = pr.cli("run", "thin", expect=0).out
    assert conclusions(out) == {"thin": TITLES[3], "unrecorded": "Untested", "committer": "Keep"}
    assert "The figures of 1 suite are from earlier reports." in out
    assert {seen.prompt for seen in model.requests} == {"thin for case-0"}
    assert "older than the skill" not in out
    pr.break_fixture()
    assert "its report is older than the skill" in pr.cli("run", "thin", expect=0).out


def test_a_broken_report_of_another_suite_spoils_only_its_row(pr):
    add(pr, "other")
    pr.report_file().write_text("{")
    out = pr.cli("run", "other", expect=0).out
    assert conclusions(out) == {"committer": "Untested", "other": "Keep"}
    assert "its reports or settings have an error" in out


def test_the_repeats_of_one_failing_fixture_do_not_condemn_the_body(pr):
    pr.break_fixture()
    assert conclusions(pr.cli("run", expect=0).out) == {"committer": "Keep"}


def test_trials_that_never_loaded_the_skill_are_not_held_against_its_body(repo, model):
    model.brain = lambda seen: obedient(seen) if "alpha" in seen.prompt else Say(BAD)
    assert conclusions(repo.cli("run", "--trials", 3, expect=0).out) == {"committer": TITLES[1]}


def test_a_row_says_when_its_report_lacks_fixtures(pr):
    add(pr, "thin", 1)
    pr.suite(fixtures=[fixture(name) for name in ("alpha", "bravo", "charlie", "new")])
    assert "its report lacks 1 fixture" in pr.cli("run", "thin", expect=0).out


def test_imported_cases_of_a_skill_that_loads_only_by_name_count(empty):
    empty.config()
    front_matter = "name: committer\ndescription: Use for commit.\ndisable-model-invocation: true"
    empty.write("skills/committer/SKILL.md", f"---\n{front_matter}\n---\nSAY {GOOD}\n")
    cases = [{"id": number, "prompt": f"commit {number}", "assertions": ["It says feat"]} for number in range(3)]
    empty.write("skills/committer/evals/evals.json", {"skill_name": "committer", "evals": cases})
    assert conclusions(empty.cli("run", expect=0).out) == {"committer": "Keep"}


def test_one_mode_alone_gives_no_gain(repo):
    out = repo.cli("run", "--mode", "with", expect=0).out
    assert conclusions(out) == {"committer": "Untested"}
    assert "it has no trials without the skill" in out


def symptoms(passed, unaided, trials, margin, *, loads=None, **more):
    loads = trials if loads is None else loads
    delta = Delta(Score(passed, trials), Score(unaided, trials), trials, margin)
    return Symptoms(delta=delta, loads=Score(loads, trials), when_loaded=Score(passed, loads), **more)


@pytest.mark.parametrize(
    ("seen", "conclusion"),
    [
        (symptoms(0, 0, 2, 0.98, loads=0), "too_few_trials"),
        (symptoms(0, 0, 2, 0.98), "too_few_trials"),
        (symptoms(2, 0, 2, 0.98), "too_few_trials"),
        (symptoms(6, 6, 6, 0.57), "too_few_trials"),
        (symptoms(4, 1, 6, 0.57), "too_few_trials"),
        (symptoms(1, 0, 1, 0, deterministic=True), "keep"),
        (symptoms(1, 1, 1, 0, deterministic=True), "not_needed"),
        (symptoms(60, 51, 60, 0.08), "keep"),
        (symptoms(36, 0, 60, 0.12), "keep"),
        (symptoms(15, 0, 60, 0.1), "mend_body"),
        (symptoms(20, 60, 60, 0.1), "mend_body"),
        (symptoms(0, 0, 60, 0, hindered=True), "untested"),
        (symptoms(0, 60, 60, 0, loads=0), "not_needed"),
        (symptoms(110, 110, 200, 0.09, loads=110), "mend_description"),
    ],
)
def test_a_conclusion_needs_its_interval(seen, conclusion):
    assert diagnose(seen) == conclusion
