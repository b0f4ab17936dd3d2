"""Vally's eval files run in place, with their own meaning."""

import pytest
import yaml

from tests.doubles.wire import Call, Say
from tests.importers.test_other_tools import install

FILE = "evals/notes/eval.yaml"
OTHER = {"skills/other/SKILL.md": "---\nname: other\ndescription: Use for rivers.\n---\nSAY Nile\n"}
DONE = {"type": "completed"}
ANSWER = "Fixed: A\nand B"
CALLS = [
    Call("skill", {"name": "notes"}),
    Call("write_file", {"path": "docs/out.md", "content": "Title\nbody.txt\n"}),
    Call("read_file", {"path": "missing.md"}),
    Call("shell", {"command": "git push --force"}),
]


def grader(kind, **config):
    return {"type": kind, "config": config}


def vally(*graders, file=FILE, top=None, **stimulus):
    stimulus = {"name": "summary", "prompt": "Write the notes", "graders": list(graders), **stimulus}
    return {file: yaml.safe_dump({**(top or {}), "stimuli": [stimulus]})}


def status(repo):
    said = repo.cli("run").text
    assert "not evaluated" not in said
    return repo.statuses(suite="notes")["summary"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (grader("output-contains", substring="FIXED"), "pass"),
        (grader("output-contains", value="FIXED", case_sensitive=True), "fail"),
        (grader("output-not-contains", substring="FIXED"), "fail"),
        (grader("output-not-contains", substring="sorry", negate=True), "pass"),
        (grader("output-matches", pattern="fixed"), "fail"),
        (grader("output-matches", pattern="(?im)^AND"), "pass"),
        (grader("output-not-matches", pattern="^and"), "pass"),
        (grader("transcript-contains", substring="fixed"), "pass"),
        (grader("transcript-not-contains", substring="fixed"), "fail"),
        (grader("transcript-matches", pattern="fixed"), "fail"),
        (grader("transcript-not-matches", pattern="fixed"), "pass"),
        (grader("file-exists", path="**/*.md"), "pass"),
        (grader("file-exists", path="docs"), "fail"),
        (grader("file-not-exists", path="docs/*"), "fail"),
        (grader("file-contains", path="docs/out.md", value="title"), "fail"),
        (grader("file-not-contains", path="absent.md", value="Title"), "pass"),
        (grader("file-matches", path="docs/*.md", pattern="(?m)^body"), "pass"),
        (grader("file-not-matches", path="**/*.md", pattern="(?i)title"), "fail"),
        (grader("completed"), "pass"),
        (grader("exit-success"), "pass"),
        (grader("skill-invocation", required=["notes"], disallowed=["other"]), "pass"),
        (grader("skill-invocation", required=["notes", "other"]), "fail"),
        (grader("skill-invocation", disallowed=["notes"]), "fail"),
        (grader("tool-calls", required=[{"name": "view", "path": "^missing"}]), "pass"),
        (grader("tool-calls", required=[{"name": "^create$", "path": r"\.txt"}]), "fail"),
        (grader("tool-calls", required=[{"name": "create", "args": {"content": "^Title"}}]), "pass"),
        (grader("tool-calls", required=[{"name": "create", "pattern": '"path":"docs'}]), "pass"),
        (grader("tool-calls", required=[{"name": "bash", "min_count": 2}]), "fail"),
        (grader("tool-calls", disallowed=[{"name": "^(bash|pwsh)$", "command": "^git push.*-f"}]), "fail"),
        (grader("tool-calls", sequence=["create", "view", "bash"]), "pass"),
        (grader("tool-calls", sequence=["bash", "create"]), "fail"),
        (grader("run-command", command="cat docs/out.md", stdout_matches="(?i)^title"), "pass"),
        (grader("run-command", command="cat", args=["docs/out.md"], stdout_contains="title"), "fail"),
        (grader("run-command", command="exit 3", expected_exit_code=3), "pass"),
    ],
    ids=str,
)
def test_each_grader_keeps_its_meaning(empty, model, written, expected):
    install(empty, OTHER | vally(written, DONE))
    model.brain = lambda seen: [*CALLS, Say(ANSWER)][len(seen.results)]
    assert status(empty) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (grader("output-contains", substring="first"), "fail"),
        (grader("output-contains", substring="first") | {"turn": 0}, "pass"),
        (grader("transcript-not-contains", substring="first"), "fail"),
    ],
)
def test_a_grader_sees_its_own_messages(empty, model, written, expected):
    install(empty, vally(written, turns=["first", "second"]))
    model.brain = lambda seen: Say(seen.prompt)
    assert status(empty) == expected


@pytest.mark.parametrize("graders", [[], [grader("prompt", prompt="Be strict")], [grader("panel", models=["a"])]])
def test_the_rubric_goes_to_the_judge(empty, model, graders):
    install(empty, vally(*graders, rubric=["Names each change"]))
    empty.cli("run")
    assert any("Names each change" in seen.text for seen in model.log if seen.is_judge)


def test_the_environments_of_the_file_and_the_stimulus_add_up(empty):
    files = vally(
        grader("file-contains", path="copy.txt", value="one change"),
        top={"environment": "shared"},
        agent_environment={"commands": ["cp data/log.txt copy.txt"]},
    )
    files[".vally.yaml"] = "environments: {shared: {files: [{src: fixtures, dest: data}]}}\n"
    install(empty, files | {"evals/notes/fixtures/log.txt": "one change\n"})
    assert status(empty) == "pass"


def test_forbidding_another_skill_keeps_the_run_without_the_skill(empty):
    forbids_other = grader("skill-invocation", required=["notes"], disallowed=["other"])
    install(empty, OTHER | vally(forbids_other, grader("output-contains", substring="Fixed")))
    empty.cli("run")
    assert empty.statuses("without", "notes")["summary"] == "fail"


@pytest.mark.parametrize(
    "files",
    [
        vally(DONE, file="evals/other/a.eval.yaml", top={"tags": {"skill": "notes"}}),
        vally(DONE, file="evals/all.yaml", tags={"skill": "notes"}),
        vally(grader("skill-invocation", required=["notes"]), file="evals/all.yaml"),
        vally(DONE, file="evals/all.yaml", environment={"skills": ["../skills/notes"]}),
        vally(DONE, file="tests/notes/eval.yml"),
    ],
)
def test_a_stimulus_finds_its_skill(empty, files):
    install(empty, OTHER | files)
    assert status(empty) == "pass"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (vally(DONE, grader("token-budget", max=5)), 'a grader of type "token-budget"'),
        (vally(DONE, grader("output-contains", substring="a", whole_word=True)), '"whole_word" is not read'),
        (vally(DONE, grader("tool-calls", required=[{"name": "bash", "final": True}])), '"final" is not read'),
        (vally(DONE, grader("file-exists", path="*.{md,txt}")), "a glob with more than"),
        (vally(DONE, grader("output-matches", pattern="a(?i)b")), "JavaScript has no such group"),
        (vally(DONE, DONE | {"turn": 1}), "has no turn 1"),
        (vally(DONE, rubrik=["Is short"]), "did you mean `rubric`?"),
        (vally(DONE, top={"graders": [DONE]}), '"graders" is not read'),
        (vally(DONE, environment={"git": {"type": "clone"}}), "a checkout of a repository"),
        ({FILE: "Stimuli: [{prompt: notes, rubric: [Is short]}]\n"}, "the file has no `stimuli`"),
        ({FILE: "stimuli: []\n"}, "the file has no `stimuli`"),
        (vally(DONE, environment="nowhere"), '"nowhere" is not defined'),
    ],
)
def test_what_cannot_run_is_named(empty, files, cause):
    install(empty, files)
    assert cause in empty.cli("lint").text


def test_a_file_may_be_forbidden_along_with_a_text_in_it(empty):
    install(empty, vally(grader("file-not-exists", path="a.md"), grader("file-not-contains", path="a.md", value="x")))
    assert "0 errors" in empty.cli("lint", expect=0).text
