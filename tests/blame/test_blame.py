"""A red names its cause: which hunks are searched, what is found, and what the search may cost."""

import json
import signal
import threading

import pytest

from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, GOOD, NAMES, STARTS, fixture

SKILL = ".agents/skills/committer/SKILL.md"
BREAKS_ALPHA, BREAKS_BRAVO = f"ON alpha SAY {BAD}", f"ON bravo SAY {BAD}"


def body(*paragraphs):
    return "\n\n".join([f"SAY {GOOD}", *paragraphs])


def notes(count):
    return [f"Note {number}." for number in range(count)]


def saved(repo, suite="committer"):
    result = json.loads(repo.read(".skill-evals/out/result.json"))
    return next(skill for skill in result["skills"] if skill["name"] == suite)


def blame(repo):
    return saved(repo)["blame"]


def found(repo):
    """Each cause as its finding, the files and new text of its hunks, and its fixtures."""
    return [
        (
            cause["finding"],
            [(hunk["file"], "\n".join(hunk.get("added", ())).strip()) for hunk in cause["hunks"]],
            sorted({check["fixture"] for check in cause["checks"]}),
        )
        for cause in blame(repo).get("causes", ())
    ]


def is_variant(seen):
    """Whether a call was made with only a part of the change of `broken`."""
    return ("Note 0." in seen.text) != ("The end." in seen.text)


def search_calls(repo):
    spending = json.loads(repo.read(".skill-evals/out/result.json"))["spending"]
    return sum(spend["calls"] for spend in spending if spend["role"] == "search")


@pytest.fixture
def branch(repo):
    repo.record_baseline()
    return repo


@pytest.fixture
def broken(branch):
    branch.skill(body=body(*notes(4), BREAKS_ALPHA, "More.", "The end."))
    return branch


def test_the_harmful_paragraph_of_a_large_hunk_is_named_and_confirmed(broken, model):
    model.take()
    broken.cli("check", expect=1)
    assert found(broken) == [("named", [(SKILL, BREAKS_ALPHA)], ["alpha"])]
    (cause,) = blame(broken)["causes"]
    assert broken.read(SKILL).splitlines()[cause["hunks"][0]["offset"]] == BREAKS_ALPHA
    reverted = cause["checks"][0]["reverted"]
    assert reverted["passed"] == reverted["total"] >= 3
    assert blame(broken)["hunks"] == 7
    assert search_calls(broken) == 2 * blame(broken)["trials"] <= 36
    assert broken.summary["calls"] == len(model.take())


def test_a_change_of_one_hunk_costs_no_search(branch):
    branch.break_fixture()
    branch.cli("check", expect=1)
    assert found(branch) == [("named", [(SKILL, BREAKS_ALPHA)], ["alpha"])]
    assert search_calls(branch) == 0


def test_two_separate_culprits_are_both_named(branch):
    branch.skill(body=body(BREAKS_ALPHA, *notes(3), BREAKS_BRAVO, "The end."))
    branch.cli("check", expect=1)
    assert found(branch) == [
        ("named", [(SKILL, BREAKS_ALPHA)], ["alpha"]),
        ("named", [(SKILL, BREAKS_BRAVO)], ["bravo"]),
    ]


def test_hunks_that_act_only_together_are_not_named_alone(branch, model):
    def brain(seen):
        return Say(BAD) if all(word in seen.text for word in ("Fire.", "Powder.", "alpha")) else obedient(seen)

    model.brain = brain
    branch.skill(body=body("Fire.", *notes(2), "Powder.", "The end."))
    branch.cli("check", expect=1)
    assert found(branch) == [("together", [(SKILL, "Fire."), (SKILL, "Powder.")], ["alpha"])]


def test_a_description_is_told_from_the_body(branch):
    branch.skill(body=body(*notes(2)), word="nothing")
    branch.cli("check", expect=1)
    assert found(branch) == [("named", [(SKILL, "description: Use for nothing.")], ["alpha", "bravo"])]


@pytest.mark.parametrize("is_new", [True, False])
def test_another_skill_that_takes_a_prompt_is_named(repo, is_new):
    if not is_new:
        repo.skill("thief", body=f"SAY {BAD}", word="nothing")
    repo.record_baseline()
    repo.skill(body=body(*notes(2)))
    repo.skill("thief", body=f"SAY {BAD}", word="commit for alpha")
    repo.cli("check", expect=1)
    ((finding, [(file, text)], fixtures),) = found(repo)
    assert (finding, file, fixtures) == ("named", ".agents/skills/thief/SKILL.md", ["alpha"])
    assert "Use for commit for alpha." in text


def test_the_body_of_a_skill_that_is_never_loaded_is_not_searched(repo):
    repo.skill("bystander", word="nothing")
    repo.record_baseline()
    repo.skill("bystander", body=body(*notes(3)), word="nothing")
    repo.break_fixture()
    repo.cli("check", expect=1)
    assert (blame(repo)["hunks"], search_calls(repo)) == (1, 0)


@pytest.mark.parametrize(
    ("link", "path"), [("rules.md", ".agents/skills/committer/rules.md"), ("../../../rules.md", "rules.md")]
)
@pytest.mark.parametrize("removed", [False, True])
def test_a_bundled_or_linked_file_is_searched(repo, model, link, path, removed):
    def brain(seen):
        if len(seen.results) == 1:
            return Call("read_skill_file", {"name": "committer", "path": link})
        return obedient(seen)

    model.brain = brain
    repo.skill(body=f"Read [the rules]({link}).")
    repo.write(path, f"SAY {GOOD}\n")
    repo.record_baseline()
    repo.skill(body=f"Read [the rules]({link}).\n\nNote.")
    repo.write(path, body(BREAKS_ALPHA, "The end.\n"))
    if removed:
        (repo.root / path).unlink()
    repo.cli("check", expect=1)
    expected = ("named", [(path, "")], sorted(NAMES)) if removed else ("named", [(path, BREAKS_ALPHA)], ["alpha"])
    assert found(repo) == [expected]


@pytest.mark.parametrize(
    ("path", "key"), [("AGENTS.md", {"instructions": "AGENTS.md"}), (".github/agents/helper.agent.md", {})]
)
def test_a_subject_that_is_no_skill_is_searched(repo, path, key):
    repo.write(path, body() + "\n")
    repo.suite("helper", [fixture(name, STARTS, word="help") for name in NAMES], **key)
    repo.record_baseline()
    repo.write(path, body("Note.", BREAKS_ALPHA, "The end.\n"))
    repo.cli("check", expect=1)
    (cause,) = saved(repo, "helper")["blame"]["causes"]
    assert [(hunk["file"], hunk["added"][0]) for hunk in cause["hunks"]] == [(path, BREAKS_ALPHA)]


def test_a_skill_that_moved_is_searched_in_its_new_place(branch):
    (branch.root / SKILL).unlink()
    branch.skill(body=body("Note.", BREAKS_ALPHA, "The end."), folder=".claude/skills")
    branch.cli("check", expect=1)
    assert found(branch) == [("named", [(".claude/skills/committer/SKILL.md", BREAKS_ALPHA)], ["alpha"])]


@pytest.mark.parametrize("spare", [0, 3])
def test_a_cap_stops_the_search_and_leaves_the_verdict(broken, model, tmp_path, spare):
    broken.cli("check", "--cache-dir", tmp_path / "other", expect=1)
    cap = broken.summary["calls"] - search_calls(broken) + spare
    model.take()
    broken.cli("check", "--max-calls", cap, expect=1)
    assert len(model.take()) == cap
    assert (found(broken), blame(broken)["unexplained"]) == ([], "stopped")
    assert broken.only_skill["regressions"] == ["alpha"]


@pytest.mark.parametrize("status", [400, 401])
def test_a_service_that_fails_during_the_search_leaves_the_verdict(broken, model, status):
    def brain(seen):
        return Raw(status, {"error": {"message": "no"}}) if is_variant(seen) else obedient(seen)

    model.brain = brain
    broken.cli("check", expect=1)
    assert (found(broken), blame(broken)["unexplained"]) == ([], "stopped")


def test_a_replayed_red_keeps_its_cause(broken, model):
    broken.cli("check", expect=1)
    first = blame(broken)
    model.take()
    broken.cli("check", expect=1)
    assert (blame(broken), model.take()) == (first, [])


def test_a_replayed_red_goes_on_with_a_search_that_a_cap_stopped(broken, model, tmp_path):
    broken.cli("check", "--cache-dir", tmp_path / "other", expect=1)
    whole, calls = blame(broken), search_calls(broken)
    broken.cli("check", "--max-calls", broken.summary["calls"] - calls + 4, expect=1)
    assert (blame(broken)["unexplained"], blame(broken)["trials"]) == ("stopped", 2)
    model.take()
    broken.cli("check", expect=1)
    assert saved(broken)["replayed"]
    assert (blame(broken), len(model.take())) == (whole, calls - 4)
    broken.cli("check", "--max-calls", 1, expect=1)
    assert (blame(broken), model.take()) == (whole, [])


def test_a_replayed_red_goes_on_with_a_search_that_an_outage_stopped(broken, model):
    model.brain = lambda seen: Raw(401, {"error": {"message": "no"}}) if is_variant(seen) else obedient(seen)
    broken.cli("check", expect=1)
    assert blame(broken)["unexplained"] == "stopped"
    model.brain = obedient
    broken.cli("check", expect=1)
    assert found(broken) == [("named", [(SKILL, BREAKS_ALPHA)], ["alpha"])]
    assert broken.summary["calls"] == search_calls(broken)


def test_a_replayed_red_stays_red_when_the_endpoint_wants_a_key_for_the_search(repo, model):
    repo.config(provider="openai-compatible")
    repo.record_baseline()
    repo.skill(body=body(*notes(4), BREAKS_ALPHA, "The end."))
    model.brain = lambda seen: Raw(401, {"error": {"message": "no"}}) if is_variant(seen) else obedient(seen)
    repo.cli("check", expect=1)
    repo.cli("check", env={"SKILL_EVALS_API_KEY": None}, expect=1)
    assert (saved(repo)["replayed"], blame(repo)["unexplained"]) == (True, "stopped")


def test_a_replayed_red_goes_on_with_a_search_that_was_interrupted(broken, model):
    searching, interrupted = threading.Event(), threading.Event()

    def brain(seen):
        if is_variant(seen):
            searching.set()
            interrupted.wait(60)
        return obedient(seen)

    model.brain = brain
    process = broken.start("check")
    assert searching.wait(60)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    interrupted.set()
    broken.cli("check", expect=1)
    assert saved(broken)["replayed"]
    assert found(broken) == [("named", [(SKILL, BREAKS_ALPHA)], ["alpha"])]


def test_the_patch_of_a_replayed_red_has_the_line_ends_of_today(broken, model):
    broken.cli("check", expect=1)
    crlf = broken.read(SKILL).replace("\n", "\r\n")
    broken.write(SKILL, crlf)
    model.take()
    broken.cli("check", expect=1)
    assert (saved(broken)["replayed"], model.take()) == (True, [])
    broken.git("apply", ".skill-evals/out/revert.patch")
    assert (broken.root / SKILL).read_bytes().decode() == crlf.replace(f"{BREAKS_ALPHA}\r\n\r\n", "")


def test_no_text_is_blamed_when_the_model_changed_too(broken):
    broken.config(model="m2")
    broken.cli("check", expect=1)
    assert (found(broken), blame(broken)["unexplained"], search_calls(broken)) == ([], "not_only_text", 0)


def test_there_is_no_search_with_no_key(broken, model):
    broken.cli("run")
    model.take()
    broken.cli("check", env={"SKILL_EVALS_API_KEY": None, "SKILL_EVALS_BASE_URL": None}, expect=1)
    assert (found(broken), blame(broken)["unexplained"], model.take()) == ([], "no_key", [])


def test_the_search_is_part_of_the_estimate(branch):
    def estimate(separator):
        branch.skill(body=separator.join([f"SAY {GOOD}", *notes(16)]))
        return json.loads(branch.cli("check", "--dry-run", "--format", "json", expect=0).out)

    one_hunk, many = estimate("\n"), estimate("\n\n")
    assert one_hunk["calls_by_purpose"]["search"] == 0 < many["calls_by_purpose"]["search"]
    assert many["calls"]["high"] > one_hunk["calls"]["high"] + 20


def test_no_text_is_blamed_when_other_folders_of_skills_are_searched(repo):
    repo.config(skills_dirs=[".agents/skills"])
    repo.skill("thief", body=f"SAY {BAD}", word="commit for alpha", folder="more")
    repo.record_baseline()
    repo.config(skills_dirs=[".agents/skills", "more"])
    repo.skill(body=body("Harmless."))
    repo.cli("check", expect=1)
    assert (found(repo), blame(repo)["unexplained"]) == ([], "not_only_text")


def test_a_deterministic_model_is_asked_once_for_each_variant(repo):
    repo.config(deterministic=True)
    repo.record_baseline()
    repo.skill(body=body(*notes(4), BREAKS_ALPHA, "More.", "The end."))
    repo.cli("check", expect=1)
    assert found(repo) == [("named", [(SKILL, BREAKS_ALPHA)], ["alpha"])]
    assert blame(repo)["trials"] <= 5


def test_the_judge_is_asked_only_about_the_checks_that_broke(repo, model):
    criteria = [{"type": "judge", "criterion": f"It says {word}"} for word in ("feat", "done")]
    repo.suite(fixtures=[fixture("alpha", *criteria), *map(fixture, NAMES[1:])])
    repo.record_baseline()
    repo.skill(body=body("Note.", "ON alpha SAY feat", "The end."))
    repo.cli("check", expect=1)
    assert found(repo) == [("named", [(SKILL, "ON alpha SAY feat")], ["alpha"])]
    judged = [seen.criteria for seen in model.take() if seen.is_judge]
    assert judged[-1] == ["It says done"]
