import unicodedata

import pytest

from tests.doubles.wire import Say

FENCED = "Here:\n```sh\nfeat(x): y\n```\nDone."
OBJECT = {"type": "object", "required": ["a"], "properties": {"a": {"type": "string", "pattern": r"^\p{Lu}"}}}
WHOLE = [
    ("contains", {"value": "été"}, unicodedata.normalize("NFD", "un été"), "pass"),
    ("contains", {"value": "CSV"}, "csv", "fail"),
    ("contains", {"value": "STRASSE", "ignore_case": True}, "Straße", "pass"),
    ("contains", {"value": "a\nb"}, "a\r\nb", "pass"),
    ("not_contains", {"value": "sorry"}, "so sorry", "fail"),
    ("not_contains", {"value": "\n\n"}, "a\nb", "pass"),
    ("starts_with", {"value": "feat"}, "\n  feat: x", "pass"),
    ("starts_with", {"value": "feat"}, FENCED, "fail"),
    ("starts_with", {"value": "feat", "scope": "code_block"}, FENCED, "pass"),
    ("not_contains", {"value": "x", "scope": "code_block"}, "no block", "fail"),
    ("ends_with", {"value": "y", "scope": "code_block"}, FENCED, "pass"),
    ("ends_with", {"value": "y"}, FENCED, "fail"),
    ("equals", {"value": "a\n b", "scope": "code_block"}, "1. Run:\n\n    ```sh\n    a\n     b\n    ```\nDone", "pass"),
    ("equals", {"value": "a\nb", "scope": "code_block"}, "- ```\n  a\n  b\n  ```", "pass"),
    ("equals", {"value": "a", "scope": "code_block"}, "x\n    f(y)\n    ~~~^^^\n\t```\n\ta\n\t```", "pass"),
    ("matches", {"pattern": r"^/{d}/{id}/x{2}[{]\p{Lu}$"}, "/{d}/{id}/xx{A", "pass"),
    ("matches", {"pattern": r"(?<quote>['_])a\k<quote>"}, "_a_", "pass"),
    ("equals", {"value": "ok\n"}, " ok ", "pass"),
    ("equals", {"value": "ok"}, "okay", "fail"),
    ("matches", {"pattern": "b"}, "abc", "pass"),
    ("matches", {"value": "^b"}, "a\nb", "fail"),
    ("matches", {"pattern": "^b$", "multiline": True}, "a\nb\nc", "pass"),
    ("matches", {"pattern": r"(?<word>\p{L}+)!", "ignore_case": True}, "É!", "pass"),
    ("matches", {"pattern": "a", "min": 2, "max": 2}, "a b a", "pass"),
    ("matches", {"pattern": "a", "min": 2}, "a b", "fail"),
    ("matches", {"pattern": "a", "max": 1}, "a b a", "fail"),
    ("not_matches", {"pattern": r"\d"}, "a1", "fail"),
    ("not_matches", {"pattern": r"\d"}, "ab", "pass"),
    ("max_length", {"value": 3}, unicodedata.normalize("NFD", "été"), "pass"),
    ("max_length", {"value": 3}, "abcd", "fail"),
    ("max_length", {"value": 3, "scope": "first_line"}, "abc\nlonger", "pass"),
    ("min_length", {"value": 3}, "abc", "pass"),
    ("min_length", {"value": 3}, "ab", "fail"),
    ("json_schema", {"schema": OBJECT}, '{"a": "Été"}', "pass"),
    ("json_schema", {"schema": OBJECT}, '{"a": "été"}', "fail"),
    ("json_schema", {"value": '{"type": "number"}'}, "NaN", "fail"),
    ("json_schema", {"schema": {"$ref": "#"}}, "1", "error"),
    ("matches", {"pattern": "^(a|aa)+$"}, "a" * 80 + "!", "error"),
]
CUT = [
    ("contains", {"value": "a"}, "a b", "pass"),
    ("contains", {"value": "z"}, "a b", "cut"),
    ("contains", {"value": "z", "scope": "first_line"}, "a\nb", "fail"),
    ("contains", {"value": "z", "scope": "code_block"}, "```\na", "cut"),
    ("not_contains", {"value": "a"}, "a b", "fail"),
    ("not_contains", {"value": "z"}, "a b", "cut"),
    ("starts_with", {"value": "feat"}, "fix", "fail"),
    ("starts_with", {"value": "feat"}, "", "cut"),
    ("ends_with", {"value": "b"}, "a b", "cut"),
    ("equals", {"value": "a b"}, "a b", "cut"),
    ("equals", {"value": "a"}, "a b", "fail"),
    ("max_length", {"value": 2}, "a b", "fail"),
    ("max_length", {"value": 9}, "a b", "cut"),
    ("min_length", {"value": 2}, "a b", "pass"),
    ("min_length", {"value": 9}, "a b", "cut"),
    ("matches", {"pattern": "^feat: .+"}, "feat: x", "pass"),
    ("matches", {"pattern": "^feat: .+"}, "fea", "cut"),
    ("matches", {"pattern": "^(feat|fix): .+"}, "Sure", "fail"),
    ("matches", {"pattern": "^feat|done"}, "Sure", "cut"),
    ("matches", {"pattern": "^feat", "multiline": True}, "Sure", "cut"),
    ("matches", {"pattern": "b$"}, "a b", "cut"),
    ("matches", {"pattern": "done"}, "a b", "cut"),
    ("matches", {"pattern": "a", "max": 1}, "a b", "cut"),
    ("matches", {"pattern": "a", "max": 1}, "a a b", "fail"),
    ("matches", {"pattern": "a", "min": 2}, "a a b", "pass"),
    ("triggered", {"value": True}, "a b", "cut"),
    ("judge", {"criterion": "It says b"}, "a b", "cut"),
]


def outcome(detail):
    """The status, or "cut" for a check that failed because the token cap left it undecided."""
    is_cut = detail["status"] == "fail" and "(token cap) before this was decided" in detail["reason"]
    return "cut" if is_cut else detail["status"]


def grade_all(repo, model, table, truncated):
    fixtures = [
        {"name": f"n{index}", "prompt": str(index), "assertions": [{"type": kind, **keys}]}
        for index, (kind, keys, _, _) in enumerate(table)
    ]
    repo.suite(fixtures=fixtures, min_delta="off")
    model.brain = lambda seen: Say(table[int(seen.prompt)][2], truncated=truncated)
    repo.cli("check", expect=0 if truncated else 3)
    return repo.gate_report()["details"]


@pytest.mark.parametrize(("table", "truncated"), [(WHOLE, False), (CUT, True)], ids=["whole", "cut by the token cap"])
def test_assertions(repo, model, table, truncated):
    details = grade_all(repo, model, table, truncated)
    assert [(*row[:3], outcome(detail)) for row, detail in zip(table, details, strict=True)] == table


def test_a_failure_says_when_another_scope_would_pass(repo, model):
    table = [("starts_with", {"value": "feat"}, FENCED, ""), ("max_length", {"value": 3}, "abc\nlonger", ""), WHOLE[-2]]
    fenced, long, _ = grade_all(repo, model, table, truncated=False)
    assert "code fence; it would pass with `scope: code_block`" in fenced["reason"]
    assert "`scope: first_line`" in long["reason"]
