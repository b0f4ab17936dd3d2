"""Bytes to text, and the warning for a file that is not Unicode."""

import gzip
import json

import pytest

from skill_evals.core.errors import InputError, Problems
from skill_evals.files.encoding import decode_text, readable

TEXTS = ["a: é", "café\n", "é\né\né\n", "x: “q” – €5\n", "fixtures:\n  - prompt: Écris un commit déjà prêt\n"]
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
        ".agents/skills/greeter/SKILL.md": ("---\nname: greeter\ndescription: привет\n---\nGreet.\n", 3),
        "evals/config.yml": ("provider: openai\n# привет\nmodel: m1\n", 2),
        "evals/greeter/fixtures.yml": (SUITE.format("привет"), 3),
        "evals/greeter/evals.json": ('[{"query": "a привет", "should_trigger": true}]', 1),
    }
    for path, (text, _) in files.items():
        repo.write(path, text.encode("cp1251"))
    problems = json.loads(repo.cli("lint", "--format", "json", expect=0).out)["problems"]
    warned = {each["file"]: each["line"] for each in problems if "ïðèâåò" in each["message"]}
    assert warned == {path: line for path, (_, line) in files.items()}
    assert list(problems[0]) == ["file", "line", "message", "fix", "severity"]


def test_the_comment_warns_of_a_suite_that_the_change_saved_in_another_encoding(pr):
    file = "evals/committer/fixtures.yml"
    pr.write(file, ("# привет\n" + pr.read(file)).encode("cp1251"))
    pr.commit()
    pr.cli("check", expect=0)
    assert "read as Windows-1252" in pr.comment
