"""Instruction files as subjects, in a repository that has no skill."""

import json
import re
import sys

import pytest

from skill_evals.files.trees import FolderTree
from skill_evals.suites.instructions import read_instructions
from skill_evals.suites.skill_file import with_text
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, NAMES, STARTS, Repo, fixture
from tests.runner import Job

RULE = f"SAY {GOOD}"
SUITE = "evals/house/fixtures.yml"
BY_PATH = ".github/instructions/python.instructions.md"


@pytest.fixture
def repo(tmp_path, model):
    return Repo(tmp_path / "repo", tmp_path / "home", model.url)


def house(repo, path="AGENTS.md", text=RULE, fixtures=None, **settings):
    repo.config()
    repo.write(path, text)
    repo.suite("house", fixtures or [fixture(name, STARTS) for name in NAMES], instructions=path, **settings)


def one(**more):
    return [fixture("alpha", STARTS, **more)]


def calls_it_a_skill(text):
    """The product's own name and the reports' file names aside."""
    return re.findall(r".{0,30}\bskill\b(?![ -]evals|\.json).{0,30}", text, re.IGNORECASE)


@pytest.mark.parametrize("routing", ["tools", "prompt"])
@pytest.mark.parametrize(
    "path", ["AGENTS.md", "api/AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md", BY_PATH]
)
def test_the_file_is_in_one_mode_and_in_no_request_of_the_other(repo, model, path, routing):
    house(repo, path, fixtures=one(), routing=routing)
    ran = repo.cli("run", expect=0)
    assert (repo.statuses("with", "house"), repo.statuses("without", "house")) == ({"alpha": "pass"}, {"alpha": "fail"})
    assert sorted((RULE in seen.text, path in seen.text) for seen in model.requests) == [(False, False), (True, True)]
    assert "With the file 1/1" in ran.out


def test_an_edit_that_breaks_a_rule_is_red_and_no_word_calls_the_file_a_skill(repo, model):
    house(repo)
    repo.record_baseline()
    model.take()
    repo.cli("check", "--base", "main", expect=0)
    assert not model.requests
    repo.write("AGENTS.md", f"ON alpha SAY {BAD}\n{RULE}")
    assert "instruction file" in repo.cli("check", "--base", "main", "--dry-run", expect=0).text
    ran = repo.cli("check", "--base", "main", expect=1)
    assert repo.only_skill["regressions"] == ["alpha"] and repo.only_skill["load_rate"] is None
    assert "Gain over no file" in repo.comment and "in every request" in repo.comment
    page = repo.read(".skill-evals/out/report.html").partition("<body")[2]
    assert not calls_it_a_skill(repo.comment + ran.text + re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL))


def test_an_annotation_does_not_call_the_file_a_skill(repo, model, github):
    house(repo, fixtures=one())
    repo.record_baseline()
    repo.write("AGENTS.md", f"{RULE}\nREFUSE")
    model.brain = lambda seen: Say("I will not.", refusal=True) if "REFUSE" in seen.text else Say(GOOD)
    ran = Job(repo, model, github).pull_request(expect=1)
    (annotation,) = [line for line in ran.out.splitlines() if "title=alpha regressed" in line]
    assert "With the file" in annotation


@pytest.mark.parametrize(("settings", "code"), [({}, 0), ({"min_delta": "20%"}, 1)])
def test_no_gain_is_demanded_unless_the_suite_asks(repo, model, settings, code):
    model.brain = lambda seen: Say(GOOD)
    repo.write("AGENTS.md", RULE)
    repo.start_branch()
    house(repo, **settings)
    repo.config(min_delta="50%")
    repo.cli("check", "--base", "main", expect=code)


def test_the_first_suite_is_compared_with_the_file_at_the_base(repo):
    repo.config()
    repo.write("AGENTS.md", RULE)
    repo.start_branch()
    house(repo, text=f"ON alpha SAY {BAD}\n{RULE}")
    repo.cli("check", "--base", "main", expect=1)
    assert repo.only_skill["regressions"] == ["alpha"]


def test_an_edit_of_an_import_is_gated(repo):
    house(repo, "CLAUDE.md", "See @docs/rules.md.")
    repo.write("docs/rules.md", "@deep.md and @../CLAUDE.md")
    repo.write("docs/deep.md", RULE)
    repo.record_baseline()
    repo.write("docs/deep.md", f"ON bravo SAY {BAD}\n{RULE}")
    repo.cli("check", "--base", "main", expect=1)
    assert repo.only_skill["regressions"] == ["bravo"]


def test_what_may_not_be_imported_reaches_no_model(repo, model):
    imports = f"@{SUITE} @.env @.claude/settings.json @../secret.md @.git/HEAD `@span.md`\n```\n@span.md\n```"
    house(repo, "CLAUDE.md", f"{RULE}\n{imports}\n@.claude/notes.md", one())
    for path in (".env", ".claude/settings.json", "../secret.md", "span.md"):
        repo.write(path, "withheld")
    repo.write(".claude/notes.md", "a note")
    repo.write(".gitignore", ".env\n")
    repo.commit()
    repo.cli("run", "--mode", "with", expect=0)
    (seen,) = model.requests
    assert "a note" in seen.text and not re.search("withheld|starts_with|refs/heads", seen.text)
    warnings = repo.cli("lint", "--format", "json").out
    assert all(why in warnings for why in ("expected answers", "git ignores it", "would configure the agent"))


def test_a_variant_has_its_own_fingerprint_and_imports(repo):
    repo.write("AGENTS.md", "# One\n@a.md\n# Two\n@b.md\n")
    repo.write("a.md", "a")
    repo.write("b.md", "b")
    whole = read_instructions(FolderTree(repo.root), "AGENTS.md", (), "", 0)
    cut = with_text(whole, "# One\n@a.md\n")
    assert (list(whole.links.files), list(cut.links.files)) == (["a.md", "b.md"], ["a.md"])
    assert cut.kind == "instructions" and not cut.listed and cut.digest != whole.digest


def test_a_skill_cannot_carry_the_file_into_the_trials_without_it(repo, model):
    house(repo, fixtures=one())
    repo.write("SKILL.md", "---\nname: root\ndescription: Use for commit.\n---\nRead AGENTS.md.\n")
    steps = [Call("skill", {"name": "root"}), Call("shell", {"command": "grep -r SAY ."}), Say(BAD)]
    model.brain = lambda seen: steps[len(seen.results)]
    repo.cli("run", "--mode", "without", "--allow-shell", expect=0)
    assert len(model.requests) == 3 and not any(RULE in seen.text for seen in model.requests)


def test_a_command_finds_the_file_in_its_workspace_and_git_does_not_show_it(repo):
    house(repo, "api/AGENTS.md", GOOD, one())
    script = "import os, subprocess as s; p = os.getenv('SKILL_EVALS_INSTRUCTIONS'); s.run(['git', 'status', '-s']);"
    repo.write("agent.py", script + "print(open(p).read() if p else os.listdir())")
    repo.cli("run", "--provider", "command", "--command", f"{sys.executable} agent.py", expect=0)
    trials = [repo.report(mode, "house")["details"][0]["trials"][0] for mode in ("with", "without")]
    assert [trial["answer"].strip() for trial in trials] == [GOOD, "['.git']"]
    assert not trials[0].get("files")


def test_a_person_is_told_which_chat_has_the_file(repo):
    house(repo, fixtures=one())
    ran = repo.cli("run", "--provider", "manual", input=f"{GOOD}\n/done\n" * 2, expect=0)
    assert "WITH the instruction file AGENTS.md" in ran.text and "WITHOUT the instruction file AGENTS.md" in ran.text
    assert "Did the chat load" not in ran.text


@pytest.mark.parametrize(
    ("provider", "path", "files"),
    [
        ("codex", "CLAUDE.md", {}),
        ("codex", BY_PATH, {}),
        ("claude-code", ".github/copilot-instructions.md", {}),
        ("claude-code", "AGENTS.md", {"CLAUDE.md": "Other rules."}),
        ("copilot", ".claude/CLAUDE.md", {}),
    ],
)
def test_a_provider_that_would_not_read_the_file_is_refused(repo, model, provider, path, files):
    house(repo, path, fixtures=one(files=files) if files else one())
    assert f"provider `{provider}` does not read {path}" in repo.cli("run", "--provider", provider, expect=2).err
    assert not model.requests


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"instructions": "agents.md"}, "did you mean `AGENTS.md`"),
        ({"instructions": "README.md"}, "no agent reads"),
        ({"instructions": "api/CLAUDE.md"}, "is missing"),
        ({"instructions": "../AGENTS.md"}, "outside the repository"),
        ({"instructions": "AGENTS.md", "skill": "other"}, "both `instructions` and `skill`"),
        ({"instructions": "AGENTS.md", "fixtures": [fixture("a", FIRES)]}, "`triggered` means nothing"),
        ({"instructions": "AGENTS.md", "fixtures": one(files={"AGENTS.md": "x"})}, "which is under test"),
    ],
)
def test_bad_input_names_the_suite_and_the_cause(repo, model, keys, message):
    house(repo)
    repo.suite("house", **{"fixtures": one(), **keys})
    said = repo.cli("run", expect=2).err
    assert SUITE in said and message in said and not model.requests


@pytest.mark.parametrize("content", [None, b"\x00\x01\x02", b"---\nkey: never closed\n"])
def test_a_change_that_loses_the_file_cannot_pass(repo, content):
    house(repo, fixtures=one())
    repo.skill()
    repo.suite()
    repo.record_baseline()
    (repo.root / "AGENTS.md").unlink()
    if content:
        repo.write("AGENTS.md", content)
    assert "AGENTS.md" in repo.cli("check", "--base", "main", expect=2).err


@pytest.mark.parametrize("written", ["./AGENTS.md", "/AGENTS.md", ".\\AGENTS.md"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_path_and_the_file_as_people_write_them(repo, model, written, encoding):
    house(repo, text=f"# Rules\n{RULE}\n", fixtures=one())
    repo.cli("run", expect=0)
    model.take()
    repo.write("AGENTS.md", f"# Rules\r\n{RULE}\r\n".encode(encoding))
    repo.suite("house", one(), instructions=written)
    repo.cli("run", "AGENTS.md", expect=0)
    assert not model.requests


def test_init_drafts_a_suite_from_the_file_and_its_imports(repo, model):
    repo.config()
    repo.write("AGENTS.md", "@rules.md")
    repo.write("rules.md", RULE)
    assert "skill-evals init AGENTS.md" in repo.cli("run", expect=2).err
    model.brain = lambda seen: Say(json.dumps({"name": "prefix", "prompt": "commit", "assertions": [FIRES, STARTS]}))
    repo.cli("init", "AGENTS.md", expect=0)
    assert RULE in model.requests[0].prompt
    text = repo.read("evals/agents-md/fixtures.yml")
    assert text.startswith('instructions: "AGENTS.md"\n') and "starts_with" in text and not calls_it_a_skill(text)
    repo.cli("run", "agents-md", expect=0)
    assert "this instruction file's suite" in repo.cli("init", "./AGENTS.md", expect=0).err


def test_init_without_a_model_writes_a_suite_that_loads(repo):
    repo.write(BY_PATH, RULE)
    repo.cli("init", BY_PATH, expect=0)
    (suite,) = json.loads(repo.cli("lint", "--format", "json", expect=0).out)["suites"]
    assert (suite["name"], suite["instructions"]) == ("python-instructions-md", BY_PATH)


def test_lint_accounts_for_every_instruction_file(repo):
    house(repo, "api/AGENTS.md", "@../AGENTS.md\n" + "A rule.\n" * 5000, one())
    repo.write("AGENTS.md", RULE)
    repo.write("CLAUDE.md", RULE)
    said = repo.cli("lint", expect=0).text
    assert "Instruction files: 2 tested, 1 with no suite (CLAUDE.md)." in said
    assert "only the first 32 KiB" in said and "only for the files that it holds for" in said
    assert json.loads(repo.cli("lint", "--format", "json").out)["instruction_files"] == [
        {"file": "AGENTS.md", "suites": ["house"]},
        {"file": "CLAUDE.md", "suites": []},
        {"file": "api/AGENTS.md", "suites": ["house"]},
    ]


def test_a_draft_from_a_chat_joins_the_suite_that_tests_the_file(repo):
    house(repo, fixtures=one())
    repo.write("chat.txt", "User: add a dependency\nAssistant: pip install it\n")
    repo.cli("init", "AGENTS.md", "--from", "chat.txt", expect=0)
    (suite,) = json.loads(repo.cli("lint", "--format", "json", expect=0).out)["suites"]
    assert suite["fixtures"] == ["alpha", "add-a-dependency"]
