"""Settings that a change makes in the workflow, which reach both versions alike."""

import shutil

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, GOOD, NAMES, ROOT, fixture

VARIABLE = "${{ vars.MODEL }}"


def workflow(repo, way="with", **settings):
    flags = {name.replace("_", "-"): value for name, value in settings.items()}
    job = {
        "with": {"steps": [{"uses": "org/skill-evals@v1", "with": flags}]},
        "env": {
            "env": {f"SKILL_EVALS_{name.upper()}": value for name, value in settings.items()},
            "steps": [{"uses": "org/skill-evals@v1"}],
        },
        "run": {"steps": [{"run": "skill-evals check" + "".join(f" \\\n --{k} '{v}'" for k, v in flags.items())}]},
    }[way]
    repo.write(".github/workflows/evals.yml", {"jobs": {"gate": job}})


def at_base(pr, way="with", **settings):
    pr.git("checkout", "-q", "main")
    workflow(pr, way, **settings)
    pr.start_branch()


def breaks_alpha(model, when):
    model.brain = lambda seen: Say(BAD) if seen.results and "alpha" in seen.prompt and when(seen) else obedient(seen)


@pytest.mark.parametrize("way", ["with", "env", "run"])
def test_an_option_that_harms_answers_is_a_regression(job, pr, model, way):
    breaks_alpha(model, lambda seen: "reasoning" in seen.body)
    at_base(pr, way, model="m1")
    workflow(pr, way, model="m1", reasoning_effort="low")
    job.pull_request(expect=1, model="m1", reasoning_effort="low")
    assert job.workspace.only_skill["regressions"] == ["alpha"]


def gate(on="pull_request", env=None, **inputs):
    return {"on": on, "env": env or {}, "jobs": {"gate": {"steps": [{"uses": "org/skill-evals@v1", "with": inputs}]}}}


def caller(model):
    return {"on": "pull_request", "jobs": {"call": {"uses": "./.github/workflows/a.yml", "with": {"model": model}}}}


def change_workflows(pr, before, after):
    pr.git("checkout", "-q", "main")
    for files in (before, after):
        shutil.rmtree(pr.root / ".github", ignore_errors=True)
        for name, content in files.items():
            pr.write(f".github/workflows/{name}.yml", content)
        if files is before:
            pr.start_branch()


REUSABLE = gate("workflow_call", model="${{ inputs.model }}")
FALLBACK = "${{ vars.MODEL || env.DEFAULT }}"


@pytest.mark.parametrize(
    ("before", "after", "inputs"),
    [
        ({"a": REUSABLE, "b": caller("m1")}, {"a": REUSABLE, "b": caller("m2")}, {"model": "m2"}),
        (*({"a": gate(env={"DEFAULT": each}, model=FALLBACK)} for each in ("m1", "m2")), {"model": "m2"}),
        (*({"a": gate(env={"T": each}, temperature="${{ env.T }}")} for each in ("0", "2")), {"temperature": 2}),
        ({"a": gate()}, {"b": gate(temperature=2), "c": gate("workflow_dispatch", model="x")}, {"temperature": 2}),
    ],
    ids=["reusable", "fallback", "variable", "renamed"],
)
def test_a_setting_is_followed_through_the_workflow(job, pr, model, before, after, inputs):
    breaks_alpha(model, lambda seen: seen.body["model"] == "m2" or seen.body.get("temperature"))
    change_workflows(pr, before, after)
    job.pull_request(expect=1, **inputs)
    assert job.workspace.only_skill["regressions"] == ["alpha"]


@pytest.mark.parametrize(
    ("before", "after", "inputs"),
    [
        ({"nightly": gate("schedule", model="big")}, {"nightly": gate("schedule")}, {}),
        ({"a": gate(), "b": gate(model="big")}, {"a": gate(), "b": gate()}, {}),
        (*({"a": gate(env={"NODE": each}, model=FALLBACK)} for each in ("20", "22")), {"model": "m1"}),
        ({"a": gate(**{"min-delta": "30%"})}, {"a": gate(**{"min-delta": 0.3})}, {"min_delta": 0.3}),
        ({"a": gate(**{"trust-recorded": True})}, {"a": gate()}, {}),
    ],
    ids=["another event", "another step", "another variable", "respelt", "tightened"],
)
def test_what_does_not_touch_this_run_gates_and_lists_nothing(job, pr, github, before, after, inputs):
    change_workflows(pr, before, after)
    job.pull_request(expect=0, **inputs)
    assert job.workspace.summary["skills"] == [] and github.comments == []


def test_the_workflow_is_found_from_a_folder_and_a_new_profile_is_gated(job, pr):
    pr.git("checkout", "-q", "main")
    pr.config(profiles={"next": {"model": "m2"}})
    (pr.root / "pkg").mkdir()
    pr.git("mv", ".agents", "evals", "pkg")
    change_workflows(pr, {"a": gate(path="pkg")}, {"a": gate(path="pkg", profile="next")})
    job.pull_request(expect=0, path="pkg", profile="next")
    assert "profile changed from unset to next" in job.step_summary and job.outputs["lowest-delta"] == "1.0"


def test_a_move_to_the_judges_model_is_still_a_move(job, pr, model):
    breaks_alpha(model, lambda seen: seen.body["model"] == "m2")
    at_base(pr, model="m1", judge_model="m2")
    workflow(pr, model="m2", judge_model="m2")
    job.pull_request(expect=1, model="m2", judge_model="m2")
    assert "after the model changed from `m1` to" in job.step_summary


def test_a_lowered_threshold_is_listed(job, pr):
    at_base(pr, min_delta="50%")
    workflow(pr, min_delta="off")
    job.pull_request(expect=0, min_delta="off")
    assert "committer: min_delta lowered from 50% to off" in job.workspace.summary["loosened"]


@pytest.mark.parametrize("named", ["m2", VARIABLE])
def test_a_model_that_the_bases_workflow_gives_too_costs_an_unrelated_change_nothing(job, pr, model, github, named):
    at_base(pr, model=named)
    pr.write("README.md", "hello")
    job.pull_request(expect=0, model="m2")
    assert model.requests == [] and github.comments == []


def test_a_model_that_a_variable_changed_is_compared_on_schedule(job, pr, model):
    breaks_alpha(model, lambda seen: seen.body["model"] == "m2")
    at_base(pr, model=VARIABLE)
    job.run("schedule", {}, "main", expect=1, model="m2")
    assert job.workspace.only_skill["regressions"] == ["alpha"]


def test_another_workflow_of_ours_is_no_change_of_this_one(job, pr, model, github):
    at_base(pr, model="m1")
    pr.write(".github/workflows/live-run.yml", (ROOT / "examples/workflows/live-run.yml").read_text())
    job.pull_request(expect=0, model="m1")
    assert job.workspace.summary["skills"] == [] and github.comments == []


def test_a_permission_taken_away_leaves_its_checks_not_evaluated_and_the_base_does_not_get_it(job, pr, model):
    write = Call("write_file", {"path": "out.md", "content": "x"})
    model.brain = lambda seen: write if len(seen.results) == 1 and "write_file" in seen.tools else obedient(seen)
    pr.git("checkout", "-q", "main")
    pr.suite(fixtures=[fixture("alpha", {"type": "file_exists", "path": "out.md"}), *map(fixture, NAMES[1:])])
    workflow(pr, allow_write="true")
    pr.record_baseline("--allow-write")
    model.take()
    pr.skill(body=f"Edited.\nSAY {GOOD}")
    pr.cli("check", "--no-allow-write", "--no-allow-shell", expect=3)
    assert "allow-write" in pr.comment
    workflow(pr, allow_write="false", allow_shell="false")
    job.pull_request(expect=3, allow_write="false", allow_shell="false")
    assert "allow-write" in job.step_summary
    assert not any("write_file" in seen.tools for seen in model.requests)
