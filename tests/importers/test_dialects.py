"""A pattern of Go finds here what it finds there."""

import pytest

from skill_evals.domain.patterns import compile_pattern
from skill_evals.importers.dialects import go_pattern


@pytest.mark.parametrize(
    ("pattern", "text", "is_found"),
    [
        (r"[\x{4e00}-\x{9fff}]", "查", True),
        (r"^\Qa.b\E+$", "a.bb", True),
        (r"\Qa.b", "axb", False),
        (r"a\z", "a\n", False),
        ("a$", "a\n", False),
        ("(?m)a$", "a\nb", True),
        ("(?m:a)$", "a\n", False),
        ("a(?i)b", "Ab", False),
        ("(?U)a+", "a", True),
        ("[[:alpha:]]", "é", False),
        ("[[:^alpha:]]", "é", True),
        (r"[^\s,]", "\xa0", True),
        (r"(?i)é\bSQL", "Ésql", True),
        ("[]a]", "]", True),
    ],
)
def test_a_go_pattern(pattern, text, is_found):
    assert bool(compile_pattern(go_pattern(pattern)).search(text)) == is_found
