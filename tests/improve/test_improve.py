"""`improve`, with a scripted model that drafts, proposes and answers."""

import json
import re
import shlex
import subprocess

import pytest

from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, FIRES, GOOD, SILENT, STARTS, fixture

SKILL = ".agents/skills/committer/SKILL.md"
PATCH, PAGE = ".skill-evals/out/improve.patch", ".skill-evals/out/improve.html"
HELPS = {"old": f"ON urgent SAY {BAD}", "new": "Treat all requests alike."}
IDLE = {"new": "Be brief."}
TASKS = [{"prompt": f"urgent commit number {number}"} for number in range(6)]
EXACT = "--deterministic"


def is_for_tasks(seen):
    return "new requests of the same kind" in seen.prompt


def is_for_edits(seen):
    return "Propose 8 different" in seen.prompt


def script(model, edits, tasks=TASKS, answer=obedient):
    def brain(seen):
        if not (is_for_tasks(seen) or is_for_edits(seen)):
            return answer(seen)
        reply = tasks if is_for_tasks(seen) else edits
        return Say(reply if isinstance(reply, str) else "\n".join(map(json.dumps, reply)))

    model.brain = brain


def improve(repo, *flags, expect=0):
    return json.loads(repo.cli("improve", "committer", "--format", "json", *flags, expect=expect).out)


def apply_offer(repo, ran, cwd=None):
    command = re.search(r"run `(git .*)`", " ".join(ran.err.split()))[1]
    subprocess.run(shlex.split(command), cwd=cwd or repo.root, env=repo.env, check=True)


@pytest.fixture
def weak(repo):
    """A committed skill with no reports, which fails urgent requests."""
    repo.break_fixture("urgent")
    repo.suite(fixtures=[fixture("alpha"), fixture("urgent")])
    repo.start_branch()
    return repo


def test_a_helpful_edit_is_offered_and_passes_check(weak, model):
    script(model, [IDLE, HELPS])
    ran = weak.cli("improve", "committer", expect=0)
    said = " ".join(ran.out.split())
    assert "passed 0/6 trials before the edit and 6/6 after" in said
    assert "+Treat all requests alike." in ran.out.splitlines()
    assert "adds about" in said
    assert "could have been missed" in said
    assert weak.git("status", "--porcelain") == ""
    (proposer,) = filter(is_for_edits, model.take())
    assert "number" not in proposer.prompt
    apply_offer(weak, ran)
    assert "draft: true\n" in weak.read("evals/committer/fixtures.yml")
    weak.cli("check", expect=0)
    assert model.take() == []


def test_another_run_takes_new_trials_and_another_edit_needs_more_evidence(weak, model):
    script(model, [HELPS])
    found = improve(weak, EXACT)
    assert (found["offered"], found["before"], found["after"], found["calls"]) == (True, 0, 1, len(model.take()))
    assert found["checks"] == [{"suite": "committer", "fixture": "urgent", "check": 'starts_with "feat"'}]
    assert improve(weak, EXACT)["offered"]
    assert sum(seen.prompt == TASKS[0]["prompt"] and bool(seen.results) for seen in model.take()) == 2
    script(model, [{**HELPS, "new": "Treat them alike."}])
    assert improve(weak, EXACT)["ending"] == "not_confirmed"
    assert not (weak.root / PATCH).exists()


@pytest.mark.parametrize(
    ("edits", "tasks", "ending"),
    [
        ("I would rather {not", TASKS, "no_edits"),
        ([{"old": "name: committer", "new": "name: other"}, {"new": "Run !`id` first."}], TASKS, "no_edits"),
        ([IDLE], TASKS, "none_ahead"),
        ([{"old": "ON urgent", "new": f"ON number SAY {BAD}\nON nothing"}], TASKS, "not_confirmed"),
        ([{"old": "ON urgent", "new": "ON alpha"}], TASKS, "breaks_a_check"),
        ([HELPS], [*TASKS[:5], TASKS[0], {"prompt": "Commit for urgent, please!"}], "too_few_tasks"),
    ],
)
def test_anything_less_is_not_offered_and_changes_no_file(weak, model, edits, tasks, ending):
    script(model, edits, tasks)
    found = improve(weak, EXACT)
    assert (found["offered"], found["ending"]) == (False, ending)
    assert weak.git("status", "--porcelain") == ""
    assert not (weak.root / PATCH).exists()


@pytest.mark.parametrize(
    "check",
    [
        {"type": "contains", "value": "INV-4711"},
        {"type": "matches", "pattern": r"\bINV-4711"},
        {"type": "judge", "criterion": "Names the invoice INV-4711"},
    ],
)
def test_a_pasted_answer_is_refused(repo, model, check):
    repo.suite(fixtures=[fixture("urgent", check)])
    tasks = [{**task, "value": f"INV-{number}00"} for number, task in enumerate(TASKS)]
    script(model, [{"old": GOOD, "new": "feat: inv 4711"}], tasks)
    said = " ".join(repo.cli("improve", "committer", EXACT, expect=0).out.split())
    assert "Refused: 1 edit that copied" in said


@pytest.mark.parametrize("place", ["prompt", "value"])
def test_a_pasted_part_of_a_long_passage_is_refused(repo, model, place):
    part = "the billing page of the old shop shows each total twice"
    texts = {"prompt": "commit for urgent", "value": "shop", place: f"commit for urgent, as {part} since May"}
    repo.suite(
        fixtures=[{**fixture("urgent", {"type": "contains", "value": texts["value"]}), "prompt": texts["prompt"]}]
    )
    script(model, [{"new": f"Note that {part}."}], [{**task, "value": "done"} for task in TASKS])
    assert "Refused: 1 edit that copied" in " ".join(repo.cli("improve", "committer", EXACT, expect=0).out.split())


def test_among_few_edits_a_good_one_survives_a_slip(weak, model):
    slips = iter(range(2))

    def answer(seen):
        is_edited = any(HELPS["new"] in result for result in seen.results)
        return Say(BAD) if is_edited and next(slips, None) is not None else obedient(seen)

    script(model, [IDLE, HELPS], answer=answer)
    assert improve(weak)["offered"]


@pytest.mark.parametrize(("suite", "is_advised"), [("committer", True), ("filer", False)])
def test_a_threshold_is_advised_only_for_the_skill_that_is_mended(weak, model, suite, is_advised):
    if suite == "filer":
        weak.skill("filer", f"SAY {BAD}", word="file it")
        weak.suite("filer", [fixture("alpha", word="file it")])
    else:
        weak.suite(
            fixtures=[fixture("urgent"), fixture("zulu", {"type": "contains", "value": "never"})], min_delta="95%"
        )
    script(model, [HELPS])
    said = " ".join(weak.cli("improve", "committer", EXACT, expect=0).out.split())
    assert f"`{suite}` has a delta" in said
    assert ("give it its own threshold" in said) is is_advised


def test_a_spent_cap_promises_no_reuse(weak, model):
    script(model, [HELPS])
    said = " ".join(weak.cli("improve", "committer", EXACT, "--max-calls", 20, expect=0).out.split())
    assert "starts the search again" in said
    assert "paid for twice" not in said


def test_a_task_that_expects_an_old_answer_is_dropped(repo, model):
    repo.suite(fixtures=[fixture("urgent", {"type": "contains", "value": "INV-4711"})])
    script(model, [IDLE], [*TASKS[:3], *({**task, "value": "inv-4711"} for task in TASKS[3:])])
    assert improve(repo, EXACT)["ending"] == "too_few_tasks"


def test_a_judged_check_is_mended(weak, model):
    judged = {"type": "judge", "criterion": "Says done"}
    weak.suite(fixtures=[fixture("alpha", judged), fixture("urgent", judged)])
    script(model, [HELPS])
    assert improve(weak, EXACT)["offered"]


def test_new_tasks_get_the_workspace_of_the_old(weak, model):
    weak.suite(fixtures=[fixture("alpha"), fixture("urgent", files={"notes.txt": "hello"})])
    script(model, [HELPS])
    assert improve(weak, EXACT)["offered"]
    assert weak.read(PATCH).count("+    notes.txt: hello") == 6


@pytest.mark.parametrize(("word", "ending"), [("save", "offered"), ("save this", "gate_refuses")])
def test_a_description_is_mended_unless_it_takes_the_prompts_of_another_skill(repo, model, word, ending):
    repo.suite(fixtures=[fixture("alpha", word="save this"), fixture("bravo", SILENT, word="other")])
    repo.skill("filer", word="file it")
    repo.suite("filer", [fixture("alpha", word="save this and file it")])
    repo.config(deterministic=True, min_delta="off")
    repo.record_baseline()
    tasks = [{"prompt": f"save this number {number}"} for number in range(6)]
    script(model, [{"description": f"Use for {word}.\nallowed-tools: Bash"}], tasks)
    assert improve(repo)["ending"] == ending
    if ending == "offered":
        assert f'\n+description: "Use for {word}. allowed-tools: Bash"\n ---\n' in repo.read(PATCH)


def test_an_instruction_file_is_mended_but_gets_no_new_import(empty, model):
    empty.config(deterministic=True)
    empty.write("AGENTS.md", f"{HELPS['old']}\nSAY {GOOD}\n")
    empty.write("notes.md", "Private.\n")
    empty.suite("rules", [fixture("urgent", STARTS)], instructions="AGENTS.md")
    script(model, [{**HELPS, "new": "@notes.md"}, HELPS])
    ran = empty.cli("improve", "AGENTS.md", expect=0)
    assert "Refused: 1 edit that changed more than the text." in ran.out
    apply_offer(empty, ran)
    assert empty.read("AGENTS.md") == f"{HELPS['new']}\nSAY {GOOD}\n"


def test_every_suite_of_the_skill_guards_the_edit(weak, model):
    weak.suite("more", [fixture("zulu", FIRES, STARTS)], skill="committer")
    script(model, [{"old": "ON urgent", "new": "ON zulu"}])
    assert improve(weak, EXACT)["ending"] == "breaks_a_check"


def test_nothing_to_mend_takes_no_call(pr, model):
    pr.write(PATCH, "stale")
    assert "Expected: no calls" in pr.cli("improve", "committer", "--dry-run", EXACT, expect=0).out
    assert (improve(pr, EXACT)["ending"], model.take()) == ("nothing_fails", [])
    assert not (pr.root / PATCH).exists()


def test_a_dry_run_calls_nothing_and_is_near_the_price(weak, model):
    script(model, [*({"new": f"Rule {number}."} for number in range(7)), HELPS])
    weak.cli("run", EXACT)
    model.take()
    price = improve(weak, "--dry-run", EXACT)["calls"]
    assert model.take() == []
    script(
        model,
        [*({"new": f"Rule {n}."} for n in range(7)), HELPS],
        [{"prompt": f"urgent commit {n}"} for n in range(12)],
    )
    assert improve(weak, EXACT)["calls"] == pytest.approx(price["expected"], rel=0.2)


@pytest.mark.parametrize("cap", [5, 20, 40])
def test_a_spent_cap_offers_nothing(weak, model, cap):
    script(model, [HELPS])
    found = improve(weak, EXACT, "--max-calls", cap)
    assert (found["offered"], found["ending"], found["calls"]) == (False, "cap_spent", cap)


def test_an_outage_offers_nothing_and_says_why(weak, model):
    script(model, [HELPS], answer=lambda seen: Raw(401, "no") if "number" in seen.prompt else obedient(seen))
    assert "401" in weak.cli("improve", "committer", EXACT, expect=3).out
    assert not (weak.root / PATCH).exists()


def test_the_patch_applies_to_an_imported_suite_in_a_subfolder_with_odd_line_ends(empty, model):
    text = f"\ufeff---\r\nname: committer\r\ndescription: Use for commit.\r\n---\r\nON urgent SAY {BAD}\r\nSAY {GOOD}"
    skill = empty.write(f"my app/{SKILL}", text)
    empty.write("my app/evals/config.yml", {"provider": "openai", "model": "m1", "deterministic": True})
    cases = [{"id": 1, "prompt": "commit for urgent", "expectations": ["Says done"]}]
    empty.write("my app/.agents/skills/committer/evals/evals.json", {"skill_name": "committer", "evals": cases})
    empty.start_branch()
    script(model, [HELPS])
    folder = empty.root / "my app"
    apply_offer(empty, empty.cli("improve", "committer", cwd=folder, expect=0), folder)
    assert skill.read_bytes() == text.replace(HELPS["old"], HELPS["new"]).encode()
    assert empty.read("my app/evals/committer/fixtures.yml").count("draft: true") == 6
    empty.cli("check", cwd=folder, expect=0)


def test_model_text_stays_text(weak, model):
    tasks = [{"prompt": f"<img src=x> \x1b[2J {task['prompt']}"} for task in TASKS]
    script(model, [{**HELPS, "new": "<script>x</script> ##[error]no"}], tasks)
    ran = weak.cli("improve", "committer", EXACT, expect=0)
    assert "##[error]" not in ran.text
    assert "\x1b" not in ran.text + weak.read(PAGE) + weak.read(PATCH)
    assert "&lt;script&gt;" in weak.read(PAGE)
    assert "<img" not in weak.read(PAGE)


def test_the_overview_and_a_red_on_the_delta_point_to_it(repo):
    repo.skill(body=f"SAY {BAD}")
    assert "skill-evals improve committer" in " ".join(repo.cli("run", EXACT, expect=0).out.split())
    repo.cli("check", EXACT, expect=1)
    assert "`skill-evals improve committer`" in repo.comment
