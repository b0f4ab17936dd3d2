"""The `run` command, and the reports that it records."""

import signal
import threading

import pytest

from tests.doubles.http import Raw
from tests.doubles.model import UNAIDED, obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, NAMES, SILENT, STARTS, fixture, trial_count


def test_writes_both_reports_and_shows_each_failure(repo):
    repo.break_fixture()
    ran = repo.cli("run", expect=0)
    report = repo.report()
    assert {key: report[key] for key in ("format", "run", "total", "passed", "failed", "model", "answered_by")} == {
        "format": 1,
        "run": "with_skill",
        "total": 6,
        "passed": 5,
        "failed": 1,
        "model": "m1",
        "answered_by": ["m1-0101"],
    }
    assert repo.report_file().name == f"{report['date']}-with-skill.json"
    assert report["tokens"] == {"input": 1200, "output": 120}
    assert report["details"][0]["trials"][0]["skills_loaded"] == ["committer"]
    assert repo.report("without")["passed"] == 0
    assert 'starts_with "feat"' in ran.out and f"answer: {BAD}" in ran.out and "+83 ± 57" in ran.out
    assert "[12/12]" in ran.err


def test_modes_differ_only_in_the_skill(repo, model):
    repo.skill("other", word="branch")
    repo.write(".agents/skills/committer/evals/notes.md", "the expected answers")
    repo.cli("run", "--mode", "without_skill", expect=0)
    without = model.take()
    repo.cli("run", "--mode", "with-skill", expect=0)
    with_skill = model.take()
    assert len(without) == 6 and all("committer" not in seen.text and "- other:" in seen.system for seen in without)
    assert {tuple(seen.tools) for seen in without + with_skill} == {("skill", "read_skill_file")}
    assert all(GOOD not in seen.text for seen in with_skill if not seen.results)
    assert all(len(seen.user_texts) == 1 and "notes.md" not in seen.text for seen in with_skill)


def test_routing_fixtures_stay_out_of_the_delta(repo):
    fixtures = [fixture("a"), fixture("only", FIRES), fixture("silent", SILENT, STARTS, word="hello")]
    repo.suite(fixtures=fixtures)
    assert "With the skill 1/1, without 0/1" in repo.cli("run", expect=0).out
    assert repo.statuses("without") == {"a": "fail", "only": "skip", "silent": "skip"}
    assert repo.report("without")["total"] == 1


def test_triggered_is_not_judged_without_the_skill(repo):
    repo.suite(fixtures=[fixture("easy", FIRES, {"type": "min_length", "value": 3})])
    ran = repo.cli("run", expect=0)
    assert repo.statuses("without") == {"easy": "pass"}
    assert "prove nothing about it: `easy`" in ran.out


def test_a_failed_load_is_no_trigger(repo, model):
    model.brain = lambda seen: Say(GOOD) if seen.results else Call("skill", {"name": "comitter"})
    repo.cli("run", expect=0)
    assert repo.report()["passed"] == 0 and "the skill was not loaded" in repo.report()["details"][0]["reason"]


def test_bundled_files_can_be_read_and_nothing_else(repo, model):
    repo.write(".agents/skills/committer/references/style.md", "STYLE GUIDE")
    repo.write(".agents/skills/committer/evals/answers.md", "SECRET")
    paths = ["references/style.md", "evals/answers.md", "../../../evals/committer/fixtures.yml"]
    calls = [Call("skill", {"name": "committer"})]
    calls += [Call("read_skill_file", {"name": "committer", "path": path}) for path in paths]
    model.brain = lambda seen: calls[len(seen.results)] if len(seen.results) < len(calls) else Say(GOOD)
    repo.cli("run", "--fixture", "alpha", "--mode", "with", expect=0)
    loaded, style, *refused = model.requests[-1].results
    assert "references/style.md" in loaded and style == "STYLE GUIDE"
    assert refused == ["Error: the skill has no such file"] * 2


def test_prompt_routing_sends_no_tools_and_the_body_only_once_chosen(repo, model):
    repo.suite(fixtures=[fixture("a"), fixture("silent", SILENT, word="hello")])
    repo.cli("run", "--routing", "prompt", expect=0)
    assert repo.statuses() == {"a": "pass", "silent": "pass"}
    assert not any(seen.tools for seen in model.requests)
    assert [seen.prompt for seen in model.requests if GOOD in seen.text] == ["commit for a"]


def test_a_skill_without_front_matter_goes_by_its_folder_and_first_paragraph(repo, model):
    repo.write(".agents/skills/committer/SKILL.md", f"# Title\n\nHelps.\nUse for commit.\n\nSAY {GOOD}\n")
    repo.cli("run", expect=0)
    assert repo.report()["passed"] == 6
    assert any(seen.system.endswith("- committer: Helps. Use for commit.") for seen in model.requests)


@pytest.mark.parametrize("folder", [".github/skills", ".claude/skills", "skills/group", "plugins/git/skills"])
def test_finds_skills_in_the_usual_places(empty, folder):
    empty.config()
    empty.skill(folder=folder)
    empty.suite()
    empty.commit()
    empty.cli("run", expect=0, cwd=empty.root / folder / "committer")
    assert empty.report()["passed"] == 6


def test_a_skill_at_the_root_is_not_changed_by_its_own_reports(empty, model):
    empty.config()
    empty.write("SKILL.md", f"---\nname: committer\ndescription: Use for commit.\n---\nSAY {GOOD}\n")
    empty.suite()
    empty.record_baseline()
    assert not any("fixtures.yml" in seen.text for seen in model.take())
    empty.cli("check", "committer", expect=0)
    assert model.requests == []


def test_a_filtered_run_writes_no_report(repo, model):
    repo.cli("run", "--fixture", "bravo", expect=0)
    assert {seen.prompt for seen in model.requests} == {"commit for bravo"}
    assert not (repo.root / "evals/committer/results").exists()
    assert "did you mean `bravo`" in repo.cli("run", "--fixture", "brav", expect=2).err


def test_a_run_with_errors_replaces_no_report(pr, model):
    pr.break_fixture()
    model.brain = lambda seen: Raw(400, {"error": {"message": "too long"}}) if "echo" in seen.prompt else obedient(seen)
    assert "too long" in pr.cli("run", expect=3).out
    assert pr.git("status", "--porcelain", "evals") == ""


def test_another_models_report_is_not_overwritten(pr):
    pr.cli("run", "--model", "vendor/M2", expect=0)
    assert pr.report()["model"] == "m1"
    assert len(list(pr.root.glob("evals/committer/results/*-skill-vendor-m2.json"))) == 2


def test_an_unchanged_run_calls_nothing_and_changes_nothing(pr, model):
    for file in pr.root.glob("evals/committer/results/*"):
        file.rename(file.with_name("2020-01-01" + file.name[10:]))
    pr.commit()
    pr.cli("run", expect=0)
    assert model.requests == [] and pr.git("status", "--porcelain") == ""


def test_the_readme_block_is_replaced_and_the_rest_kept(repo):
    readme = repo.write("evals/committer/README.md", "Mine.\r\n")
    repo.cli("run", expect=0)
    readme.write_bytes(readme.read_bytes() + b"More.\r\n")
    repo.break_fixture()
    repo.cli("run", expect=0)
    repo.skill()
    repo.cli("run", "--model", "tried-out", expect=0)
    text = readme.read_bytes().decode()
    assert text.startswith("Mine.\r\n") and text.endswith("More.\r\n")
    assert "| 5/6 | 0/6 | +5 " in text and "6/6" not in text


def test_a_tie_fails(repo, model):
    answers = iter([GOOD, BAD, GOOD, BAD])
    model.brain = lambda seen: Say(next(answers))
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", "--trials", 4, "--mode", "with", "--concurrency", 1, expect=0)
    assert repo.statuses() == {"a": "fail"} and len(repo.report()["details"][0]["trials"]) == 4


def test_repeats_before_it_records_a_pass_as_a_fail(pr, model):
    slips = iter([Say(BAD)])
    model.brain = lambda seen: next(slips, Say(GOOD)) if seen.results and "bravo" in seen.prompt else obedient(seen)
    pr.break_fixture("alpha")
    pr.cli("run", expect=0)
    trials = {detail["fixture"]: (detail["status"], trial_count(detail)) for detail in pr.report()["details"]}
    assert (trials["alpha"], trials["bravo"], trials["echo"]) == (("fail", 17), ("pass", 3), ("pass", 1))


def test_concurrency_is_bounded_and_connections_are_kept(repo, model):
    together, active, peak = threading.Barrier(3), [], []

    def brain(seen):
        active.append(1)
        peak.append(len(active))
        together.wait(20)
        active.pop()
        return Say(UNAIDED)

    model.brain = brain
    repo.cli("run", "--concurrency", 3, expect=0)
    assert max(peak) == 3 and len(model.requests) == 12 and len(model.ports) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_ends_at_once_damages_nothing_and_resumes(pr, model, number):
    pr.skill(body=f"SAY {GOOD} again")
    stuck, answered = threading.Event(), threading.Event()

    def brain(seen):
        if "delta" in seen.prompt:
            stuck.set()
            model.closing.wait(60)
            answered.set()
        return obedient(seen)

    model.brain = brain
    process = pr.start("run", "--concurrency", 1)
    assert stuck.wait(30)
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=20)[1]
    assert not answered.is_set()
    assert process.returncode == (-9 if number == signal.SIGKILL else 130)
    assert pr.git("status", "--porcelain", "evals") == ""
    model.brain = obedient
    model.take()
    pr.cli("run", expect=0)
    assert {seen.prompt.split()[-1] for seen in model.requests} == set(NAMES[3:])


def test_the_reports_are_committed_in_a_repository_that_ignores_every_results_folder(repo):
    repo.write(".gitignore", "[Rr]esults/\n")
    repo.commit()
    repo.record_baseline()
    assert len(repo.git("ls-files", "evals/committer/results").splitlines()) == 2


def test_a_narrowed_run_shows_a_trial_that_has_an_answer(repo, model):
    repo.suite(fixtures=[fixture("alpha")], min_delta="off")
    first_answer = [Say(BAD)]
    model.brain = lambda seen: first_answer.pop() if seen.results and first_answer else obedient(seen)
    repo.cli("run", "--accept", "--concurrency=1", expect=0)
    shown = repo.cli("run", "--fixture", "alpha", expect=0).out
    assert f"answer: {BAD}" in shown
    assert "answer: (empty)" not in shown
    assert "Other trials pass, but their answers were not kept. Add `--fresh`" in shown
    assert GOOD in repo.cli("run", "--fixture", "alpha", "--fresh", expect=0).out


def test_a_failure_whose_answer_was_not_kept_is_not_quoted_as_empty(repo, model):
    repo.suite(fixtures=[fixture("alpha")], min_delta="off")
    first_answer = [Say(GOOD)]
    model.brain = lambda seen: (first_answer or [Say(BAD)]).pop() if seen.results else obedient(seen)
    repo.cli("run", "--accept", "--concurrency=1", expect=0)
    assert "(empty)" not in repo.cli("run", expect=0).out
    assert "Other trials fail" in repo.cli("run", "--fixture", "alpha", expect=0).out
