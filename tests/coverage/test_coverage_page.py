"""The page that `coverage` writes, on the scripted model."""

import re
from html import escape, unescape

from tests.repo import GOOD, fixture

PAGE = ".skill-evals/out/coverage.html"
MARKUP = '</pre><script>alert(1)</script><img src="x.png"> {{ 7 * 7 }}'
BODY = f"""\
# Committer

## Format

SAY {GOOD}

## Harm

ON bravo SAY oops

## History

We began in a garage.
"""


def page_of(repo, body=BODY, name="alpha"):
    repo.config()
    repo.skill(body=body)
    repo.suite(fixtures=[fixture(name), fixture("bravo", {"type": "not_contains", "value": "oops"})])
    repo.cli("coverage", expect=0)
    return repo.read(PAGE)


def block_with(page, text):
    (block,) = [each for each in re.findall(r'<div class="block .*?</aside>', page, re.DOTALL) if text in each]
    return block


def test_each_section_is_marked_in_words_and_linked_to_its_checks(empty):
    page = page_of(empty)
    assert "</span> harmful" in block_with(page, "ON bravo") and "bravo: " in block_with(page, "ON bravo")
    idle = block_with(page, "garage")
    assert "</span> no effect seen" in idle and "Write a fixture, or consider cutting it." in idle
    assert "have been missed" in page and "safe to delete" not in page

    protected = block_with(page, GOOD)
    assert "</span> protected" in protected
    check, section = re.search(r'href="#([^"]+)">alpha', protected)[1], re.search(r'id="([^"]+)"', protected)[1]
    row = re.search(rf'<tr id="{check}">.*?</tr>', page, re.DOTALL)[0]
    assert "evals/committer/fixtures.yml:" in row and f'href="#{section}"' in row
    anchors = re.findall(r' id="([^"]+)"', page)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="([^"]+)"', page)) <= {f"#{anchor}" for anchor in anchors}


def test_every_line_of_the_skill_is_shown_once_with_its_number(empty):
    empty.write(".agents/skills/committer/notes.md", "A note.\n")
    page = page_of(empty)
    shown = [(int(number), unescape(line)) for number, line in re.findall(r'<span data-line="(\d+)">(.+)', page)]
    lines = enumerate(empty.read(".agents/skills/committer/SKILL.md").splitlines(), 1)
    assert shown == [*(each for each in lines if each[1]), (1, "A note.")]


def test_markup_in_a_skill_or_a_fixture_stays_text(empty):
    empty.write(".agents/skills/committer/<img>.md", MARKUP)
    page = page_of(empty, f"## {MARKUP}\n\nSAY {GOOD}\n\n## Other {MARKUP}\n\n{MARKUP}\n", name=MARKUP)
    assert "<script" not in page and "<img" not in page and "default-src 'none'" in page
    assert escape(MARKUP, quote=False).replace('"', "&#34;") in page
