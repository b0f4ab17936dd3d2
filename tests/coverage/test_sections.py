"""How a subject is split into sections, and what is left without some of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill_evals.coverage.sections import sections_of, without_sections
from skill_evals.domain.suite import Subject
from skill_evals.suites.skill_file import with_text

FRONT = "---\nname: a\n# a comment\ndescription: Use it.\n---\n"


def skill(body):
    return with_text(Subject("a", "", "", "a/SKILL.md", "a", ""), FRONT + body)


def outline(body):
    return [(each.heading, each.start_line - 5, each.end_line - 5) for each in sections_of(skill(body))]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", []),
        ("\nintro\n\n# A #\none\n\n## C#\ntwo\n\n", [("", 2, 2), ("A", 4, 5), ("C#", 7, 8)]),
        ("# Title\n\n## A\none\n## Be brief\n## B\ntwo", [("A", 3, 4), ("Be brief", 5, 5), ("B", 6, 7)]),
        ("# A\n````md\n```\n# no\n```\n# no\n````\n# B\nx", [("A", 1, 7), ("B", 8, 9)]),
        ("# A\n- ~~~\n  # no\n  ~~~\n# B\n```\n# never closed", [("A", 1, 4), ("B", 5, 7)]),
        ("# A\n```code``` inline\n#tag\n    # code\n# B\nx", [("A", 1, 4), ("B", 5, 6)]),
        ("A\n===\none\n\n---\n\nB\n---\ntwo", [("A", 1, 5), ("B", 7, 9)]),
        ("# A\n<!--\n# old\n\n# older\n-->\n# B\nx", [("A", 1, 6), ("B", 7, 8)]),
        ("# A\n<example>\n```\n\n# no\n```\n</example>\n# B\nx", [("A", 1, 7), ("B", 8, 9)]),
        ("# A\r\none\r\n# B\r\ntwo\r\n", [("A", 1, 2), ("B", 3, 4)]),
        ("# A\n\nRules:\n- one\n  more\n- two\n\n```\nx\n\ny\n```", [("A", 1, 3), ("A", 4, 5), ("A", 6, 12)]),
    ],
)
def test_sections_follow_the_headings(body, expected):
    assert outline(body) == expected


def test_a_long_section_is_cut_and_keeps_its_heading_while_a_part_stays():
    paragraphs = [f"{word} " * 250 for word in ("first", "other", "third")]
    subject = skill("# A\nshort\n\n# B\n" + "\n\n".join(paragraphs))
    _, *parts = sections_of(subject)
    assert [(part.heading, part.part) for part in parts] == [("B", 1), ("B", 2), ("B", 3)]
    assert without_sections(subject, parts[:1]).body.startswith("# A\nshort\n\n# B\nother")
    assert without_sections(subject, parts).body == "# A\nshort"


@given(st.lists(st.sampled_from(["# A", "## B", "```", "", "---", "- item", "  indented", "text"])), st.randoms())
def test_only_the_removed_lines_go(shapes, random):
    lines = [f"{shape}{number}." if shape[-1:].isalpha() else shape for number, shape in enumerate(shapes)]
    subject = skill("\n".join(lines))
    sections = sections_of(subject)
    removed = [section for section in sections if random.random() < 0.5]
    variant = without_sections(subject, removed)
    assert variant.front_matter == subject.front_matter
    left = variant.text.split("\n")
    for section in sections:
        own = [line for line in section.text.split("\n") if line.endswith(".")]
        if section not in removed:
            assert all(line in left for line in own)
        else:
            may_be_a_heading = section.part == 1
            assert not any(line in left for line in own[may_be_a_heading:])
