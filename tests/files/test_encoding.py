"""Files as people save them: encodings, and what spreadsheets write."""

import gzip
import json

import pytest

from skill_evals.domain.errors import InputError, Problems
from skill_evals.files.encoding import decode_text, readable
from tests.doubles.wire import Call, Say
from tests.repo import fixture

TEXTS = ["name: café\n", "value: don’t\n", "prompt: Say “yes” – it costs €5\n", "prompt: Écris un commit déjà prêt\n"]
SORRY = {"cp1251": "Извините, не могу", "gbk": "抱歉，我不能这样做", "shift_jis": "申し訳ありません"}
CSV = "evals/committer/cases.csv"
SUITE = "fixtures:\n  - name: a\n    prompt: {}\n    assertions:\n      - {{type: triggered, value: false}}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_only_a_file_that_is_not_unicode_gets_a_warning(encoding):
    for text in TEXTS:
        problems = Problems()
        assert decode_text(text.encode(encoding), "file", problems) == text
        assert [each.severity for each in problems] == (["warning"] if encoding == "cp1252" else [])


@pytest.mark.parametrize(
    "data", [b"fixtures:\n  - a\0b\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", gzip.compress(b"text", mtime=0)]
)
def test_binary_is_never_taken_for_utf_16(data):
    assert readable(data) is None
    with pytest.raises(InputError):
        decode_text(data, "file")


def test_lint_names_each_file_that_is_not_unicode_and_shows_how_it_was_read(repo):
    files = {
        ".agents/skills/greeter/SKILL.md": ("---\nname: greeter\ndescription: привет, как дела\n---\nGreet.\n", 3),
        "evals/config.yml": ("provider: openai\n# привет, как дела\nmodel: m1\n", 2),
        "evals/greeter/fixtures.yml": (SUITE.format("привет, как дела"), 3),
        "evals/greeter/evals.json": ('[{"query": "a привет, как дела", "should_trigger": true}]', 1),
    }
    for path, (text, _) in files.items():
        repo.write(path, text.encode("cp1251"))
    problems = json.loads(repo.cli("lint", "--format", "json", expect=0).out)["problems"]
    warned = {each["file"]: each["line"] for each in problems if "привет, как дела" in each["message"]}
    assert warned == {path: line for path, (_, line) in files.items()}
    assert list(problems[0]) == ["file", "line", "message", "fix", "severity"]


def test_the_comment_warns_of_a_suite_that_the_change_saved_in_another_encoding(pr):
    file = "evals/committer/fixtures.yml"
    pr.write(file, ("# привет, как дела\n" + pr.read(file)).encode("cp1251"))
    pr.commit()
    pr.cli("check", expect=0)
    assert "not Unicode, so it was read as" in pr.comment


@pytest.mark.parametrize(
    "text", ["Hi Mom -+Jjo--! +ZeVnLIqe-", "~{<:Ky2;S{#,~}", "\x1b[31mred\x1b[0m\x1b(B", "# coding: latin-1\né"]
)
def test_utf_8_that_resembles_another_encoding_stays_as_it_is(text):
    assert decode_text(text.encode(), "file") == text


def run_csv(repo, content):
    (repo.root / "evals/committer/fixtures.yml").unlink()
    repo.write(CSV, content)
    repo.cli("run", "--mode", "with")
    return repo.statuses()


@pytest.mark.parametrize(("encoding", "sorry"), SORRY.items())
def test_a_csv_is_read_in_its_own_encoding(repo, encoding, sorry):
    repo.skill(body=f"SAY {sorry}")
    assert run_csv(repo, f'id,prompt,must_not_contain\na,commit,"{sorry}"\n'.encode(encoding)) == {"a": "fail"}


@pytest.mark.parametrize(("encoding", "sorry"), SORRY.items())
def test_an_input_file_reaches_the_agent_as_its_text(repo, model, encoding, sorry):
    for folder in ("given", "staged"):
        repo.write(f"evals/committer/{folder}/{folder}-é.txt", f"{sorry}\n".encode(encoding))
    repo.suite(fixtures=[fixture("a", files="given", staged="staged")])
    calls = [Call("read_file", {"path": "given-é.txt"}), Call("staged_diff")]
    model.brain = lambda seen: calls[len(seen.results)] if len(seen.results) < 2 else Say("done")
    repo.cli("run", "--mode", "with")
    text, diff = model.requests[-1].results
    assert text == f"{sorry}\n"
    assert diff.endswith(f"+++ b/staged-é.txt\n@@ -0,0 +1 @@\n+{sorry}")


@pytest.mark.parametrize(
    ("content", "statuses"),
    [
        ("id,prompt,expected_patterns\na,commit,^feat|^fix\n", {"a": "pass"}),
        ('id,prompt,expected_patterns\na,commit,"^feat\n^fix"\n', {"a": "fail"}),
        ("id,prompt,forbidden_patterns\na,commit,(sorry|done)\nb,commit it,sorry\n", {"a": "fail", "b": "pass"}),
        ("id;prompt;should_trigger\na;commit;WAHR\nb;commit it;FALSCH\n", {"a": "pass", "b": "fail"}),
        ("id;prompt;expected_trigger\na;commit;VRAI\nb;commit it;ЛОЖЬ\n", {"a": "pass", "b": "fail"}),
    ],
)
def test_a_csv_means_what_its_author_sees(repo, content, statuses):
    assert run_csv(repo, content) == statuses
