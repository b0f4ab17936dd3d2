"""How every report shows the hunks that broke checks."""

import html
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from click import unstyle

from skill_evals.check.report.comment import COMMENT_LIMIT, render_comment
from skill_evals.check.report.junit import render_junit
from skill_evals.check.report.page import render_page
from skill_evals.check.report.summary import dump_summary
from skill_evals.check.report.terminal import check_lines
from skill_evals.domain.causes import Blame, BrokenCheck, Bytes, Cause, Hunk, RawLines
from skill_evals.domain.result import CheckResult, FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.github.runner import Runner

FILE = "skills/committer/SKILL.md"
RAW = RawLines(*map(Bytes.of, (b"## Subject\n", b"Be brief.\nNo prefix.\n", b"Start with a type.\n", b"\n## Body\n")))
HUNK = Hunk(FILE, 11, ("Start with a type.",), ("Be brief.", "No prefix."), raw=RAW)
OTHER = replace(HUNK, offset=30)
CHECK = BrokenCheck("alpha", "has-a-type", "key", Score(4, 4))


def red(*causes, name="committer", **blame):
    check = CheckResult("has-a-type", "regressed", "key", base=Score(6, 6), head=Score(0, 6), reason="it has none")
    fixture = FixtureResult("alpha", "regressed", "evals/committer/fixtures.yml", 4, checks=(check,))
    return SkillResult(name, "fail", fixtures=(fixture,), blame=Blame(causes, **{"hunks": 5, "trials": 9, **blame}))


def named(hunk=HUNK):
    return Cause("named", (hunk,), (CHECK,))


def every_report(*skills):
    result = Result(1, skills)
    page = html.unescape(re.sub("</?code>", "`", render_page(result)))
    junit = ElementTree.fromstring(render_junit(result)).findtext(".//failure")
    return render_comment(result), unstyle("\n".join(check_lines(result))), page, junit


def annotations(result, folder=""):
    lines = []
    Runner({}, lines.append, folder).annotate_result(result)
    return lines


def test_the_comment_leads_with_the_hunk_and_its_counts():
    lines = [line for line in render_comment(Result(1, (red(named()),))).splitlines() if line]
    assert lines[2].startswith(f"**The cause is the edit at lines 12–13 of `{FILE}`.** Of the 5 hunks")
    diff = ["  ## Subject", "- Start with a type.", "+ Be brief.", "+ No prefix.", "  ## Body"]
    assert lines[3:10] == ["```diff", *diff, "```"]
    assert lines[10].startswith("**`alpha` now fails `has-a-type`**")
    assert lines[10].endswith("It passed 6/6 before, 0/6 now, 4/4 when reverted.")


@pytest.mark.parametrize(
    ("cause", "said"),
    [
        (named(), f"The cause is the edit at lines 12–13 of `{FILE}`."),
        (Cause("together", (HUNK, OTHER), (CHECK,)), "2 hunks that act only together"),
        (Cause("smallest_set", (HUNK, OTHER), (CHECK,)), "not enough evidence"),
    ],
)
def test_all_reports_agree(cause, said):
    for text in every_report(red(cause)):
        assert said in text and "+ No prefix." in text and "4/4" in text
        assert ("lines 31–32" in text) == (OTHER in cause.hunks)


@pytest.mark.parametrize("why", ["no_key", "not_only_text", "stopped", "undecided"])
def test_a_search_without_a_result_says_why(why):
    for text in every_report(red(unexplained=why)):
        assert "No hunk is named for `committer`: " in text and "revert.patch" not in text


def test_two_causes_of_one_check_do_not_each_claim_to_restore_it():
    for text in every_report(red(named(), named(OTHER))):
        assert text.count("One cause is") == 2 and "alone restores" not in text


def test_a_smallest_set_needs_no_second_sentence_unless_the_search_was_stopped():
    cause = Cause("smallest_set", (HUNK, OTHER), (CHECK,))
    assert "No hunk is named" not in every_report(red(cause, unexplained="undecided"))[0]
    assert "narrowed no further: a cap" in every_report(red(cause, unexplained="stopped"))[0]


def test_a_hunk_that_two_suites_name_is_shown_once():
    result = Result(1, (red(named()), red(named(), name="other")))
    comment = render_comment(result)
    assert comment.count("+ No prefix.") == 1 and "`alpha` in `other`" in comment and "just this hunk" in comment
    assert sum(FILE in line for line in annotations(result)) == 1


def test_the_annotation_lands_on_the_lines_from_the_top_of_the_checkout():
    first = annotations(Result(1, (red(named()),)), "tools/")[0]
    assert first.startswith(f"::error file=tools/{FILE},line=12,endLine=13,") and "4/4 when reverted" in first


def test_the_summary_lists_each_hunk():
    (skill,) = json.loads(dump_summary(Result(1, (red(named()),))))["skills"]
    checks = [{"fixture": "alpha", "check": "has-a-type"}]
    assert skill["causes"] == [{"file": FILE, "start_line": 12, "end_line": 13, "checks": checks, "finding": "named"}]


def test_a_hunk_stays_text_and_the_comment_stays_within_its_limit():
    lines = ("```", "@everyone <script>", "\r::error::x \x1b[31m", *["😀" * 5000] * 300)
    hunks = tuple(Hunk("a`|*b.md", offset, lines, lines) for offset in range(0, 9000, 1000))
    result = Result(1, (red(*(Cause("together", hunks[start:], (CHECK,) * 50) for start in range(7))),))
    comment = render_comment(result)
    assert len(comment.encode("utf-16-le")) // 2 <= COMMENT_LIMIT
    assert "@everyone" in comment and "@everyone" not in re.sub(r"(?ms)^````diff\n.*?^````$", "", comment)
    assert "<script>" not in render_page(result)
    log = unstyle("\n".join(check_lines(result)))
    assert "\x1b" not in log and not re.search(r"(?m)^\s*::", log)
