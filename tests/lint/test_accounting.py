"""Whatever looks like evals is read, or `lint` says what stopped it."""

import json
import shutil

import pytest

from tests.doubles.wire import Call, Say

SKILL = ".agents/skills/committer"
EVALS = f"{SKILL}/evals/evals.json"
CASE = {"id": "a", "prompt": "commit it", "assertions": ["It says done"]}
NEVER = {"type": "contains", "value": "never said"}


@pytest.fixture
def bare(repo):
    """A skill with no suite."""
    shutil.rmtree(repo.root / "evals/committer")
    return repo


def lint(repo):
    return json.loads(repo.cli("lint", "--format", "json", expect=0).out)


def checks(repo):
    return {suite["name"]: suite["checks"] for suite in lint(repo)["suites"]}


def reasons(repo):
    return {each["file"]: each["reason"] for each in lint(repo)["passed_over"]}


def run(repo):
    repo.cli("run", "--mode", "with")
    return repo.statuses()


def has_file(path):
    return {"type": "command", "command": f"test -f {path}"}


@pytest.mark.parametrize("copy", ["skill-snapshot", "skill-snapshot/committer", "v1"])
def test_a_snapshot_of_skill_creator_is_no_second_skill(repo, copy):
    repo.write(f"{SKILL}-workspace/{copy}/SKILL.md", repo.read(f"{SKILL}/SKILL.md") + "Older.\n")
    assert [skill["file"] for skill in lint(repo)["skills"]] == [f"{SKILL}/SKILL.md"]


def test_a_group_that_is_named_like_a_workspace_keeps_its_skills(repo):
    repo.skill("gmail", folder=".agents/skills/google-workspace")
    assert [skill["name"] for skill in lint(repo)["skills"]] == ["committer", "gmail"]


def test_the_only_evals_of_a_skill_may_lie_in_its_workspace(bare):
    bare.write(f"{SKILL}-workspace/evals/evals.json", {"skill_name": "committer", "evals": [CASE]})
    assert checks(bare) == {"committer": 1}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("evals/files/job.py", "pass"),
        ("evals/job.py", "pass"),
        ("references/job.py", "fail"),
        ("evals/files/expected.py", "fail"),
        ("evals/triggers.txt", "fail"),
    ],
)
def test_an_input_that_the_prompt_names_is_in_the_workspace(bare, path, status):
    bare.write(f"{SKILL}/{path}", "print(1)\n")
    bare.write(EVALS, [{"id": "a", "prompt": f"commit `{path}`.", "assertions": [has_file(path)]}])
    assert run(bare) == {"a": status}


def test_a_case_starts_from_its_fixture_and_its_setup(bare):
    bare.write(f"{SKILL}/evals/fixtures/app/main.py", "print(1)\n")
    setup = [{"action": "run_script", "command": "cp main.py copy.py"}]
    bare.write(EVALS, [{**CASE, "fixture": "fixtures/app", "setup": setup, "assertions": [has_file("copy.py")]}])
    assert run(bare) == {"a": "pass"}


def test_a_setup_that_copies_the_checkout_is_not_run(bare):
    bare.write(EVALS, [{**CASE, "setup": [{"action": "run_script", "command": 'cp -r "$AXIS_CONFIG_DIR/.." .'}]}])
    assert "needs a checkout" in lint(bare)["suites"][0]["not_evaluated"][0]["cause"]


@pytest.mark.parametrize(
    "keys",
    [
        {"judge": [{"check": "It says done", "weight": 0.6}, {"check": "It is short", "weight": 0.4}]},
        {"criteria": {"tone": {"description": "It is calm"}, "size": {"description": "It is short"}}},
        {"judge": "It says done", "deterministic": {"expect_marker": "done"}},
    ],
)
def test_more_shapes_of_checks_are_read(bare, keys):
    bare.write(f"{SKILL}/evals/scenarios/one.json", {"name": "a", "prompt": "commit it", **keys})
    assert checks(bare) == {"committer": 2}


@pytest.mark.parametrize(
    ("top", "other"),
    [
        ({"assertions": [NEVER]}, "fail"),
        ({"global_assertions": [NEVER]}, "fail"),
        ({"defaults": {"assertions": [NEVER]}}, "fail"),
        ({"assertions": {"a": [NEVER]}}, "pass"),
        ({"assertions": [{**NEVER, "eval_id": "a"}]}, "pass"),
    ],
)
def test_checks_at_the_top_of_a_file_hold_for_their_cases(bare, top, other):
    cases = [{"id": name, "prompt": f"commit {name}", "should_trigger": True} for name in "ab"]
    bare.write(EVALS, {**top, "evals": [*cases, {"id": "c", "prompt": "hello", "should_trigger": False}]})
    assert run(bare) == {"a": "fail", "b": other, "c": "pass"}


def test_a_case_gets_only_the_checks_of_the_file_whose_ids_it_lists(bare):
    defined = [{"id": "never", **NEVER}, {"id": "quiet", **NEVER, "type": "not_contains"}]
    cases = [{**CASE, "assertions": ["never"]}, {"id": "b", "prompt": "commit b", "assertions": ["quiet"]}]
    bare.write(EVALS, {"assertions": defined, "evals": cases})
    assert run(bare) == {"a": "fail", "b": "pass"}


def test_a_check_with_a_kind_looks_at_the_commands_that_ran(bare, model):
    model.brain = lambda seen: Say("done") if seen.results else Call("shell", {"command": "echo hello"})
    cases = [{**CASE, "id": word, "assertions": [{"kind": "bash_regex", "pattern": word}]} for word in ("echo", "push")]
    bare.write(EVALS, cases)
    assert run(bare) == {"echo": "pass", "push": "fail"}


def test_checks_in_a_file_beside_the_cases_are_joined_by_id(bare):
    bare.write("evals/committer/tasks.json", {"tasks": [{"id": "a", "prompt": "commit it"}]})
    bare.write("evals/committer/assertions.json", {"tasks": {"a": [NEVER]}})
    assert run(bare) == {"a": "fail"}


@pytest.mark.parametrize(
    ("files", "place", "said"),
    [
        (
            {"evals/one/prompt.txt": "commit", "evals/one/rubric.md": "Done"},
            "evals/one",
            "`prompt.txt` and `rubric.md`",
        ),
        ({"tests/one/task.md": "commit", "tests/one/expected.md": "Done"}, "tests/one", "`task.md` and `expected.md`"),
        ({"evals/short.eval.ts": "test()"}, "evals/short.eval.ts", "`.ts`"),
        ({"evals/01-short.md": "# Prompt"}, "evals", "`01-short.md`"),
        ({"evals/set.json": [{"prompt": "commit", "wanted": "x"}]}, "evals/set.json", '"wanted"'),
        ({"my-evals.json": [{"ask": "commit", "assertions": ["x"]}]}, "my-evals.json", "no key for a prompt"),
        ({"my-evals.json": [{**CASE, "passed": True}]}, "my-evals.json", "`passed`"),
    ],
)
def test_what_is_not_read_is_named_with_its_key_or_shape(bare, files, place, said):
    for path, content in files.items():
        bare.write(f"{SKILL}/{path}", content)
    assert said in reasons(bare)[f"{SKILL}/{place}"]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (EVALS, [{**CASE, "files": ["gone.py"]}], "gone.py"),
        (f"{SKILL}/evals/set.json", [{"prompt": "commit", "wanted": "x"}], "no key for checks"),
    ],
)
def test_run_gives_the_cause_where_no_case_of_a_skill_can_run(bare, file, content, cause):
    bare.write(file, content)
    said = bare.cli("run", "committer").text
    assert cause in said
    assert "skill-evals init" not in said


@pytest.mark.parametrize(
    ("name", "more", "said"),
    [
        ("Pdf", "", "has capitals"),
        ("-pdf", "", "starts or ends with a hyphen"),
        ("pdf-", "", "starts or ends with a hyphen"),
        ("p--df", "", "two hyphens"),
        ("p_df", "", "other than letters"),
        ("café", "", "is not ASCII"),
        ("pdf", f"compatibility: {'x' * 501}\n", "`compatibility`"),
        ("pdf", "compatibility: [git]\n", "`compatibility`"),
    ],
)
def test_what_the_specification_refuses_is_a_warning(repo, name, more, said):
    repo.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: x\n{more}---\nBody.\n")
    assert [each["severity"] for each in lint(repo)["problems"] if said in each["message"]] == ["warning"]
