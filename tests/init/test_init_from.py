"""`init --from`. The logs in tests/logs were written by the real programs: see tests/e2e/record_logs.py."""

import json

import pytest
import yaml

from tests.doubles.wire import Call, Say
from tests.repo import FIRES, ROOT

FILE = "evals/committer/fixtures.yml"
CHAT = "User: Ship this commit\nAssistant: Against which branch?\nUser: Against main\nAssistant: Done.\n"
TURNS = ["Ship this commit", "Against main"]
OLD = "- name: old # mine\n  prompt: commit it\n  assertions: [{type: triggered, value: true}]\n"


def drafted(repo, text, **options):
    repo.skill()
    repo.write("chat.txt", text)
    ran = repo.cli("init", "committer", "--from", "chat.txt", expect=0, **options)
    suite = yaml.safe_load(repo.read(FILE))
    return (suite if isinstance(suite, list) else suite["fixtures"])[-1], ran.text


def log_of(*commands):
    """A log in Claude Code's shape, of one message and these command lines with their outputs."""
    events = [{"type": "user", "cwd": "/home/kim/app", "message": {"content": "commit it"}}]
    for number, (line, output) in enumerate(commands):
        call = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": line}}
        result = {"type": "tool_result", "tool_use_id": str(number), "content": output}
        events += [{"type": "assistant", "message": {"content": [call]}}]
        events += [{"type": "user", "message": {"content": [result]}}]
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize(("program", "sign"), [("copilot", "/"), ("claude-code", "/"), ("codex", "$")])
def test_each_programs_log_gives_a_draft_whose_mocks_answer_as_the_log_did(empty, model, program, sign):
    draft, said = drafted(empty, (ROOT / f"tests/logs/{program}.jsonl").read_text())
    assert draft == {
        "name": "ship-this-commit-please",
        "draft": True,
        "turns": ["Ship this commit, please", "Against main", f"{sign}committer once more"],
        "commands": [
            {"match": "^gh pr create( |$)", "output": "https://example.com/pull/7"},
            {"match": "^gh pr checks( |$)", "output": "no checks reported", "exit_code": 8},
        ],
        "tools": [
            {
                "name": "create_ticket",
                "server": "tracker",
                "parameters": {"type": "object", "properties": {"title": {"type": "string"}}},
                "results": [{"match": r'^\{"title": ""\}$', "error": "no title"}, {"result": "T-42"}],
            }
        ],
        "assertions": [FIRES],
    }
    assert "may hold private data" in said and "No mock" not in said and model.requests == []
    assert "# The last answer was: Done again." in empty.read(FILE)

    empty.write(FILE, empty.read(FILE) + "      - {type: contains, value: T-42}\n")
    calls = [
        Call("skill", {"name": "committer"}),
        Call("shell", {"command": "gh pr create --fill"}),
        Call("create_ticket", {"title": "Another"}),
    ]
    model.brain = lambda seen: calls[len(seen.results)] if len(seen.results) < 3 else Say(" ".join(seen.results[1:]))
    empty.cli("run", "--provider", "openai", "--model", "m1", "--mode", "with", expect=0)
    assert empty.statuses() == {"ship-this-commit-please": "pass"}
    assert "https://example.com/pull/7" in model.requests[-1].results[1]


@pytest.mark.parametrize(
    "chat",
    [
        CHAT,
        CHAT.lower().replace("ship", "Ship").replace("against main", "Against main"),
        "# A chat\n\n## User\n\nShip this commit\n\n---\n## Claude\nWhich?\n### 👤 User\nAgainst main\n",
        "**You:** Ship this commit\n**Copilot**: Which?\n**You**\nAgainst main",
        "You said:\nShip this commit\nChatGPT said:\nWhich?\nYou said:\nAgainst main",
        "kim-42: Ship this commit\n\nGitHub Copilot: Which?\nNote: any\n\nkim-42: Against main",
        "> Ship this commit\n\n⏺ Which?\n\n> Against main\n\n⏺ Done.",
        "User: Ship this commit\nAI: Like this?\n```\nUser: no\n```\nuser: root\nUser: Against main",
        f"```text\n{CHAT}```\n",
        "User: Ship this commit\nGemini: Which?\nUser: Against main\nGemini 2.5 Pro: Done.",
        "User: Ship this commit\nJarvis: Which?\nUser: Against main\nJarvis: Done.",
        "[10:01] User: Ship this commit\n[10:02] Assistant: Which?\n[2026-01-02 10:03:04] User: Against main",
        "**You** (10:01 AM)\nShip this commit\nGPT-4o [10:02]: Which?\nYou (10:03): Against main",
        "\x1b[1;32mUser:\x1b[0m Ship this commit\n\x1b[34mAI\x1b[0m: Which?\nUser: Against \x1b[1mmain\x1b[0m",
        "> Ship this commit\n\n⏺ Which?\n\n\x1b[2m> Against main\x1b(B\x1b[m\n",
        CHAT.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_chats_as_people_paste_them(empty, chat):
    assert drafted(empty, chat)[0]["turns"] == TURNS


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd /home/kim/app && CI=1 /usr/bin/gh pr view 7 2>&1", [("gh pr view", "out")]),
        ("git add . ; git push > log 2>/dev/null", [("git add", None), ("git push", "out")]),
        ('git commit -m "$(cat <<\'EOF\'\nSay "a; b\nEOF\n)"', [("git commit", "out")]),
        ("# it's next\npython /home/kim/app/tools/x.py \\\n  --all", [(r"python tools/x\.py", "out")]),
        ("cat <<EOF | kubectl apply -f -\na: 1\nEOF", [("kubectl apply", "out")]),
        ('N=$(gh pr list) && echo "$N"', [("gh pr list", "out")]),
        ("git push origin $(git branch --show-current)", [("git push origin", "out"), ("git branch", None)]),
        ("cat notes.txt | wc -l", []),
        ("gh 'open", []),
    ],
)
def test_a_command_line_is_mocked_by_its_programs(empty, line, expected):
    draft, said = drafted(empty, log_of((line, "out")))
    found = [(each["match"], each.get("output")) for each in draft.get("commands", [])]
    assert found == [(f"^{start}( |$)", output) for start, output in expected]
    assert ("No mock was made" in said) == (not expected)


def test_calls_that_got_other_answers_keep_them_or_are_pointed_out(empty):
    draft, said = drafted(empty, log_of(("git diff", "a"), ("git diff --staged", "b"), ("git diff", "c")))
    assert draft["commands"] == [
        {"match": "^git diff --staged$", "output": "b"},
        {"match": "^git diff( |$)", "output": "a"},
    ]
    assert "Check the mocks for `git diff`" in said


def test_keys_and_the_working_folder_stay_out_of_the_draft(empty):
    keys = ["ghp_" + "a1" * 18, "AKIA" + "B" * 16, "pa55word99", "own-4711-value", "t0ken.t0ken.t0ken"]
    output = f"\x1b[1m{keys[0]} {keys[1]}\nhttps://kim:{keys[2]}@example.com {keys[3]}\n/home/kim/app/a.py\x07"
    log = log_of(("curl a", output), (f"curl a -H 'Authorization: Bearer {keys[4]}'", f"DB_PASSWORD={keys[2]}"))
    draft, said = drafted(empty, log.replace("commit it", f"use {keys[0]}"), env={"MY_TOKEN": keys[3]})
    assert not [key for key in [*keys, "/home/kim"] if key in empty.read(FILE) + said]
    assert draft["commands"][-1]["output"] == "*** ***\nhttps://kim:***@example.com ***\na.py\ufffd"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"# top\nfixtures:\n{OLD}", ""),
        ("fixtures:\n" + "".join(f"    {line}\n" for line in OLD.splitlines()), "\n# why\nmin_delta: off  # weak\n"),
        (f"\ufefffixtures:\n{OLD}".replace("\n", "\r\n"), "trials: 2\r\n"),
        (f"---\n{OLD}  description: |\n    a\n    # b\n", "...\n"),
        (OLD.rstrip(), ""),
        ("fixtures: # none yet\n", "trials: 2\n"),
        ("trials: 2\n", ""),
        ("fixtures: [{name: old, prompt: é, assertions: [{type: triggered, value: true}]}", ",]\n"),
    ],
)
def test_an_existing_file_keeps_every_byte(empty, before, after):
    empty.write(FILE, (before + after).encode())
    assert drafted(empty, CHAT)[0]["turns"] == TURNS
    assert drafted(empty, CHAT)[0]["name"] == "ship-this-commit-2"
    text = (empty.root / FILE).read_bytes().decode()
    assert text.startswith(before) and text.endswith(after)
    assert text.count("\r\n") in (0, text.count("\n"))


def test_an_empty_list_is_filled(empty):
    empty.write(FILE, "fixtures: [] # soon\n")
    assert drafted(empty, CHAT)[0]["turns"] == TURNS and "fixtures: # soon\n" in empty.read(FILE)


def test_a_suite_in_another_format_gets_a_file_beside_it(empty):
    cases = {"evals": [{"id": 1, "prompt": "commit it", "expectations": ["Is short"]}]}
    empty.write(".agents/skills/committer/evals/evals.json", json.dumps(cases))
    drafted(empty, CHAT)
    assert "1 fixture still marked" in empty.cli("lint").text


def test_a_long_or_unfinished_log_says_what_is_left_out(empty):
    draft, said = drafted(empty, log_of() * 23 + '{"type": "us')
    assert len(draft["turns"]) == 20 and "lacks the last 3" in said and "chat.txt:24: the last line is cut" in said


@pytest.mark.parametrize(
    ("suite", "log", "said"),
    [
        (OLD, "Just some notes.", "chat.txt:1: error: no message of the user"),
        (OLD, "", "chat.txt:1: error: no message of the user"),
        (OLD, '{"type": "other"}\n', "chat.txt:1: error: this is not a session log"),
        (OLD, log_of() + "oops\n" + log_of(), "chat.txt:2: error: the line is not one JSON object"),
        (OLD, log_of() + '{"type": "user", "message": 3}\n', "chat.txt:2: error: the event has a shape"),
        (OLD, f"```json\n{log_of()}```\n", "chat.txt:1: error: the line is not one JSON object"),
        ("fixtures: [\n", CHAT, "invalid YAML"),
        (OLD + "  description: |\n    no line break", CHAT, "without changing what the file already says"),
    ],
)
def test_bad_input_changes_nothing(empty, suite, log, said):
    empty.skill()
    empty.write(FILE, suite)
    empty.write("chat.txt", log)
    assert said in empty.cli("init", "committer", "--from", "chat.txt", expect=2).text
    assert empty.read(FILE) == suite and not (empty.root / ".github").exists()


@pytest.mark.parametrize("flags", [(), ("--from", "chat.txt")])
def test_a_skill_that_loads_only_by_name_is_drafted_so_and_lint_accepts_that(empty, flags):
    empty.write("skills/ship/SKILL.md", "---\nname: ship\ndescription: x\ndisable-model-invocation: true\n---\nGo.\n")
    empty.write("chat.txt", "User: to staging")
    empty.cli("init", "ship", *flags, expect=0)
    text = empty.read("evals/ship/fixtures.yml")
    assert yaml.safe_load(text)["fixtures"][0]["prompt"].startswith("/ship ")
    assert "disable-model-invocation" not in empty.cli("lint").text
    empty.write("evals/ship/fixtures.yml", text.replace("/ship ", ""))
    assert "SKILL.md:4" in empty.cli("lint").text


def test_an_instruction_file_takes_drafts_too(empty):
    empty.write("AGENTS.md", "Be brief.\n")
    empty.write("chat.txt", CHAT)
    for _ in range(2):
        empty.cli("init", "AGENTS.md", "--from", "chat.txt", expect=0)
    (file,) = empty.root.glob("evals/*/fixtures.yml")
    suite = yaml.safe_load(file.read_text())
    assert suite["instructions"] == "AGENTS.md" and [each["turns"] for each in suite["fixtures"]] == [TURNS] * 2
    empty.cli("run", "--provider", "openai", "--model", "m1", expect=0)


def test_tools_of_one_name_on_many_servers_get_names_of_their_own(empty):
    log = log_of(*[("", "found")] * 8)
    for number in range(8):
        log = log.replace('"Bash"', f'"mcp__company-knowledge-base-{number}__search"', 1)
    draft, _ = drafted(empty, log, timeout=20)
    assert len({tool["name"] for tool in draft["tools"]}) == 8
