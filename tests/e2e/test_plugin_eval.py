"""The real `claude plugin eval` and our reader of its cases give one verdict on one scripted session."""

import json
import subprocess

from tests.doubles.model import ModelServer
from tests.doubles.wire import Call, Say
from tests.e2e.network import loopback_only
from tests.importers.test_claude_meaning import (
    NEVER,
    call,
    exists,
    in_file,
    named,
    order,
    passes_on_the_page,
    regex,
    used,
)
from tests.repo import Repo

# With no white space at its ends and no CR, since we grade every answer without them.
ANSWER = "Fixed 2 bugs.\n用SQL查 café ٣ 😀\nsaid said {id}\nAll done"
CALLS = [
    Call("Skill", {"skill": "notes"}),
    Call("Read", {"file_path": "missing.txt"}),
    Call("Read", {"file_path": "old.txt"}),
    Call("Edit", {"file_path": "old.txt", "old_string": "before", "new_string": "after"}),
    Call("Write", {"file_path": "out/deep/a.md", "content": 'one\nsay "two" é\n'}),
    Call("Write", {"file_path": "b.md", "content": "b"}),
    Call("Write", {"file_path": ".hidden", "content": ""}),
    # It fails in both: that tool is not allowed a shell, and our workspace has no remote.
    Call("Bash", {"command": "git push --force"}),
]
SCAFFOLD = "echo before > old.txt\necho kept > kept.txt\n"
GRADERS = [
    *map(regex, ("done$", r"done\n$", "^All", "^Fixed[^]*done", "Fixed.*done", "fixed", r"\AFixed", "{id}", "a[]")),
    *map(regex, (r"\bSQL\b", r"caf\w", r"caf\W", r"é \d", r"caf[^\w\s]", r"(?<word>said) \k<word>", r"(x)?All\1")),
    *map(regex, (r"\uD83D\uDE00", r"\u{1F600}", r"caf\p{L}", r"bugs\..\n")),
    regex(r"\u{1F600}\n", flags="u"),
    regex(r"f\p{L} ", flags="u"),
    regex(r"CAFÉ\B", flags="i"),
    regex(r"bugs\.$", flags="m"),
    regex("^All done$", flags="m"),
    regex("Fixed.*All", flags="s"),
    regex("bugs", flags="y"),
    regex("said", match="count:2"),
    regex("said", match="count:1"),
    regex(r"\d", match="count:1", flags="g"),
    regex("SQL", match="not_contains"),
    regex("sql", match="count:0"),
    in_file("out/deep/a.md", "é$"),
    in_file("out/deep/a.md", "^SAY", flags="im"),
    in_file("out/deep/a.md", "two", match="not_contains"),
    in_file("old.txt", "before", match="not_contains"),
    in_file("kept.txt", "kept"),
    in_file("missing.txt", "a", match="not_contains"),
    used("Skill", r'"skill":"(?:[\w-]+:)?notes"'),
    used("Bash"),
    used("Bash", **NEVER),
    used("Bash", "push --force", **NEVER),
    used("Bash", "^git push"),
    used("Bash", r'^\{"command":"git push --force"\}$'),
    used("Bash", '"command": "git'),
    used("Read", min=2, max=2),
    used("Read", max=1),
    used("Read", r"missing\.txt"),
    used("Write", r"one\nsay"),
    used("Write", r'one\\nsay \\"two\\" é'),
    used("Write", r"\.md$"),
    used("Write", r"a\.md.*two"),
    used("Write", '"file_path":"b.md"'),
    used("Write", min=3, max=3),
    used("Edit", min=1, max=1),
    used("Grep", **NEVER),
    order("Read", "Write"),
    order("Write", "Read"),
    order("Write", "Bash"),
    order("Read", "Read"),
    order("Read", "Grep"),
    order("Grep", "Read"),
    order(call("Read", "missing"), call("Read", "old")),
    order(call("Write", r"a\.md"), call("Write", "two")),
    order("Read", call("Bash", "^git")),
    order(call("Write", r"a\.md"), "Write"),
    *map(exists, ("b.md", "a.md", "*.md", "**/a.md", "**/b.md", "out/*.md", "out/**", "out")),
    *map(exists, ("kept.*", "old.*", "*.txt", "*hidden", "?.md", "[ab].md", "{a,b}.md", "B.md", "out/**.md")),
    exists("kept.txt", exists=False),
    exists("old.txt", exists=False),
    exists("**/*.md", exists=False),
]


def session(seen):
    return [*CALLS, Say(ANSWER)][len(seen.results)]


def their_verdicts(repo, programs, model, tmp_path):
    (tmp_path / "their-home").mkdir()
    environ = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(tmp_path / "their-home"),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model.origin,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    result = tmp_path / "theirs.json"
    command = [programs / "claude", "plugin", "eval", ".", "--trust-plugin", "--scaffold", "--no-publish"]
    command += ["--runs", "1", "--ablation", "none", "--output-dir", tmp_path / "theirs", "--json", result]
    command += ["--allow-tools", "Write", "Edit"]
    done = subprocess.run(command, cwd=repo.root, env=environ, capture_output=True, text=True, timeout=120)
    assert result.exists(), done.stdout + done.stderr
    (run,) = json.loads(result.read_text())["cases"][0]["arms"]["with"]
    return {grader["name"]: grader["passed"] for grader in run["graders"]}


def our_verdicts(repo, programs):
    repo.env["PATH"] = f"{programs}:/usr/bin:/bin"
    repo.config(provider="claude-code", model="scripted", retries=0)
    repo.cli("run")
    return passes_on_the_page(repo)


def test_every_grader_gets_the_verdict_that_its_own_tool_gives(tmp_path, programs):
    graders = named(GRADERS)
    case = {
        "schema_version": "1.1",
        "name": "edges",
        "execution": {
            "prompt": "Write the notes",
            "max_turns": 20,
            "allowed_tools": ["Skill", "Read", "Write", "Edit"],
        },
        "context": {"scaffold_script": "scaffold.sh"},
        "graders": graders,
    }
    with loopback_only(), ModelServer(session) as model:
        repo = Repo(tmp_path / "repo", tmp_path / "home", model.url, own_process=True)
        repo.write(".claude-plugin/plugin.json", {"name": "docs"})
        repo.skill("notes", word="notes", folder="skills")
        repo.write("evals/edges/case.yaml", case)
        repo.write("evals/edges/scaffold.sh", SCAFFOLD)
        theirs = their_verdicts(repo, programs, model, tmp_path)
        ours = our_verdicts(repo, programs)
    assert len(theirs) == len(GRADERS)
    assert set(theirs.values()) == {True, False}
    assert [(each, theirs[each["name"]]) for each in graders if ours.get(each["name"]) != theirs[each["name"]]] == []
