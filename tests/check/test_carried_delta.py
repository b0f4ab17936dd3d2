"""The delta is measured once, and a pull request carries that verdict while the record speaks for it."""

import shutil
from collections import Counter

import pytest

from tests.doubles.model import ModelServer, obedient
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, STARTS, Repo, fixture, trial_count

TASKS = [f"task{number}" for number in range(10)]
FIRST_LOOK = 2 * len(TASKS)


def body(*working, remark=""):
    return "".join(f"ON {task} SAY {GOOD}\n" for task in working) + f"SAY {BAD}\n{remark}"


@pytest.fixture(scope="module")
def recording(tmp_path_factory, model_port):
    """A settled skill that passes three of ten fixtures, where the model alone passes none."""
    folder = tmp_path_factory.mktemp("settled")
    with ModelServer(port=model_port) as server:
        original = Repo(folder / "repo", folder / "home", server.url)
        original.config()
        original.skill(body=body(*TASKS[:3]))
        original.suite(fixtures=[fixture(task, STARTS) for task in TASKS])
        original.record_baseline("--settle", "--min-delta", "off")
    return folder


@pytest.fixture
def settled(recording, empty):
    """That skill with a typo."""
    shutil.copytree(recording, empty.root.parent, dirs_exist_ok=True)
    empty.skill(body=body(*TASKS[:3], remark="Be breif."))
    return empty


def test_a_typo_carries_the_verdict_unless_the_run_is_fresh(settled, model):
    assert [sum(map(trial_count, settled.report(mode)["details"])) for mode in ("with", "without")] == [60, 60]
    settled.cli("check", expect=0)
    assert "+30 points on record" in settled.comment
    assert settled.only_skill["delta"] == pytest.approx(0.3)
    # The seven fixtures that never pass are given no pairs.
    assert len(model.take()) == FIRST_LOOK

    settled.cli("check", "--fresh", expect=0)
    assert not settled.only_skill["delta_carried"]


def test_a_carried_delta_counts_the_checks_of_the_same_record(settled, model):
    model.brain = lambda seen: Say(GOOD) if seen.results and "task9" in seen.prompt else obedient(seen)
    settled.cli("check", expect=0)
    assert settled.only_skill["delta_carried"]
    assert "Checks passed: 30% with, 0% without" in settled.comment


def test_a_record_below_the_threshold_is_red_at_once_whatever_the_change_commits(settled, model):
    settled.config(min_delta="45%")
    settled.cli("check", expect=1)
    assert len(model.take()) == FIRST_LOOK
    assert "already below" in settled.comment
    assert "To measure it afresh" in settled.comment

    file = settled.report_file()
    file.write_text(file.read_text().replace("FFFFF", "PPPPP").replace('"fail"', '"pass"').replace(BAD, GOOD))
    settled.cli("check", expect=1)


def test_a_repair_is_measured(settled):
    settled.config(min_delta="45%")
    settled.skill(body=body(*TASKS[:9]))
    settled.cli("check", expect=0)
    assert settled.only_skill["delta"] == pytest.approx(0.9)


def another_model(settled, model):
    settled.config(model="m2")


def another_fixture(settled, model):
    settled.suite(fixtures=[fixture(task, STARTS) for task in [*TASKS, "other"]])


def a_loss_that_was_merged(settled, model):
    settled.git("checkout", "-q", "main")
    settled.skill(body=body(*TASKS[:2]))
    settled.start_branch()
    settled.skill(body=body(*TASKS[:2], remark="Be brief."))


def a_twin_that_loads_in_its_absence(settled, model):
    settled.skill("twin", word="comm")


@pytest.mark.parametrize(
    "change", [another_model, another_fixture, a_loss_that_was_merged, a_twin_that_loads_in_its_absence]
)
def test_a_record_that_no_longer_holds_gives_no_green(settled, model, change):
    model.brain = lambda seen: Say(GOOD) if seen.body["model"] == "m2" and "task0" in seen.prompt else obedient(seen)
    change(settled, model)
    settled.cli("check", expect=1)
    assert settled.only_skill["delta"] < 0.3


def test_a_thin_record_is_not_carried(pr):
    pr.skill(body=f"SAY {GOOD}\nBe brief.")
    pr.cli("check", expect=0)
    assert not pr.only_skill["delta_carried"]


def test_a_wide_loss_stops_at_its_first_red(repo, model):
    repo.suite(fixtures=[fixture(task, STARTS) for task in TASKS])
    repo.record_baseline()
    repo.skill(body=body())
    model.take()
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == TASKS[:2]
    assert repo.only_skill["unconfirmed"] == TASKS[2:]
    assert sum("task9" in seen.text for seen in model.take()) == 2


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--thorough"], 1)])
def test_thorough_catches_a_check_that_only_weakens(repo, model, flags, code):
    repo.config(concurrency=1)
    repo.suite(fixtures=[fixture("task0", STARTS)], min_delta="off")
    repo.record_baseline()
    repo.skill(body=f"SAY {GOOD}\nBe lax.")
    answers = Counter()

    def brain(seen):
        if not seen.results:
            return obedient(seen)
        is_head = "Be lax." in seen.text
        answers[is_head] += 1
        fails = answers[is_head] % (2 if is_head else 10) == 0
        return Say(BAD if fails else GOOD)

    model.brain = brain
    repo.cli("check", *flags, expect=code)
