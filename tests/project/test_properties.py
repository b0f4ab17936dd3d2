"""Seeded properties of the loaders, the reports and the comment."""

import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import yaml
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st

from skill_evals.check.report.comment import render_comment
from skill_evals.check.report.junit import render_junit
from skill_evals.check.report.page import render_page
from skill_evals.domain.errors import Problem
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import BreakdownCount, CheckResult, Delta, FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.text import normalize
from skill_evals.domain.transcript import Finding, Sample, ToolUse, Transcript, Trial
from skill_evals.files.codec import decode, encode
from skill_evals.files.documents import parse_document
from skill_evals.store.report import Detail, Report, dump_report
from skill_evals.store.report_reader import parse_report
from tests.fuzzing import fuzz

TEXT = st.text(max_size=30).map(normalize)
PIECES = [
    "@octocat",
    "#12",
    "GH-1",
    "`",
    "``",
    "```",
    "~~~",
    "|",
    "\\",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "<!--",
    "</details>",
    "<img src=x>",
    "[a](http://x.invalid)",
    "www.x.invalid",
    "**",
    "# ",
    "- ",
    "1. ",
    "> ",
    "---",
    "&#64;a",
    "::error::x",
    "##[error]",
    "\u202e",
    "\x00",
    "a",
    "`" * 300,
    "a@x.invalid",
    ":tada:",
    "$x$",
]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def nested(text):
    return st.recursive(
        text, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3), max_leaves=8
    )


@given(st.lists(nested(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=12).map(normalize))))
def test_any_text_survives_the_yaml_and_json_loaders(data):
    def texts(node):
        if isinstance(node.value, dict):
            return {key: texts(inner) for key, inner in node.value.items()}
        return [texts(inner) for inner in node.value] if isinstance(node.value, list) else node.value

    assert texts(parse_document(yaml.safe_dump(data, allow_unicode=True), "f.yml")) == data
    assert texts(parse_document(json.dumps(data, indent="\t"), "f.json")) == data


TRANSCRIPTS = st.builds(
    Transcript,
    answer=TEXT | HOSTILE.map(normalize),
    skills_loaded=st.none() | st.tuples() | st.tuples(TEXT),
    tools=st.tuples(st.builds(ToolUse, TEXT, TEXT, st.booleans())),
    files=st.dictionaries(TEXT, st.none() | TEXT, max_size=2),
    truncated=st.booleans(),
)
SAMPLES = st.builds(
    Sample, TRANSCRIPTS, TEXT, st.dictionaries(TEXT, st.builds(Finding, st.booleans(), TEXT), max_size=2)
)
STATUS = st.sampled_from(["pass", "fail", "skip", "error"])
DETAILS = st.builds(
    Detail, TEXT, STATUS, TEXT, trials=st.lists(st.builds(Trial, STATUS, SAMPLES), max_size=2).map(tuple)
)


@given(st.lists(DETAILS, min_size=1, max_size=3, unique_by=lambda detail: detail.fixture), TEXT)
def test_a_report_survives_writing_and_reading(details, model):
    report = Report.of("with_skill", tuple(details), date="2026-01-01", model=model)
    assert parse_report(dump_report(report).encode(), "with-skill.json") == report


def failed_skill(text, name=None, fixtures=1):
    after = Trial("fail", Sample(Transcript(text)), (Finding(passed=False, reason=text, assertion=text),))
    before = Trial("pass", Sample(Transcript(text)))
    fixture = FixtureResult(text, "regressed", text, 1, text, with_skill=after, before=before, taken_by=(text,))
    return SkillResult(
        name or text,
        "fail",
        file=text,
        provider=text,
        answered_by=(text,),
        baseline=text,
        flags=(text,),
        fixtures=(
            *[fixture] * fixtures,
            FixtureResult(text, "flaky"),
            FixtureResult(text, "drifted", with_skill=after),
        ),
        delta=Delta(Score(1, 5), Score(0, 5), 5, state="below"),
        notes=(Fact.of(Code.WARNING, text=text),),
        unevaluated=Fact.of(Code.WARNING, text=text),
    )


def everywhere(text):
    lists = dict.fromkeys(("left_out", "untested", "warnings"), (text,))
    lists |= dict.fromkeys(("loosened", "gaps"), (Fact.of(Code.WARNING, text=text),))
    return Result(1, (failed_skill(text),), base=text, problems=(Problem(text, 1, text, text),), **lists)


class Page(HTMLParser):
    """The comment as GitHub's parser sees it: its elements, and the text that is outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self.code, self._depth = [], "", [], 0
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self._depth += tag == "code"
        self.tags += [] if tag == "code" else [tag]

    def handle_endtag(self, tag):
        self._depth -= tag == "code"
        self.tags += [] if tag == "code" else [f"/{tag}"]

    def handle_data(self, data):
        if self._depth:
            self.code.append(data)
        else:
            self.prose += data


@given(HOSTILE)
def test_no_text_changes_the_comments_layout_mentions_anyone_or_runs_a_command(text):
    markdown = render_comment(everywhere(text))
    page = Page(markdown)
    # An answer of one line is set in a sentence, and any other in a block.
    plain = re.sub(r"\S", "a", text)
    assert page.tags == Page(render_comment(everywhere(plain))).tags
    assert not re.search(r"@\w|#\d|GH-\d", page.prose)
    assert not re.search(r"^\s*::|##\[", markdown, re.MULTILINE)


@given(HOSTILE)
def test_no_text_changes_the_layout_of_a_greens_fold(text):
    def green(name):
        failing = (FixtureResult(name, "failing"),)
        return Page(render_comment(Result(1, (SkillResult(name, "pass", fixtures=failing, model=name),))))

    assert green(text).tags == green("plain").tags
    assert "`" not in green("plain").prose


def with_checks(text):
    """A result with `text` in all that is said per check, and in answers long enough for a diff."""
    outcomes = ("regressed", "fixed", "known_failure")
    checks = tuple(CheckResult(text, each, text, 3, reason=text, head=Score(0, 3)) for each in outcomes)
    before, after = (Trial("fail", Sample(Transcript(f"{word * 500}\n{text}{word}", said=(text,)))) for word in "ab")
    broke = (BreakdownCount("head", "turn_limit", 3, 3),)
    foreign = FixtureResult(text, "regressed", text, 1, text, with_skill=after, before=before, taken_by=(text,))
    foreign = replace(foreign, checks=checks, breakdowns=broke, twins=(text,))
    fixtures = (foreign, replace(foreign, file=f"{text}/fixtures.yml"))
    red = replace(failed_skill(text), fixtures=fixtures, stopped_loading=True, judge=text, profile=f"a{text}")
    bystander = SkillResult(text, "pass", routing_only=True)
    return Result(1, (red, replace(red, profile=f"b{text}", judge=f"other {text}"), bystander))


@given(HOSTILE)
def test_no_text_of_a_check_changes_the_layout_of_the_comment_or_the_page(text):
    result, plain = with_checks(text), with_checks("plain")
    markdown = render_comment(result)
    page = Page(markdown)
    assert "```diff" in markdown and page.tags == Page(render_comment(plain)).tags
    assert not re.search(r"@\w|#\d|GH-\d", page.prose)
    assert not re.search(r"^\s*::|##\[", markdown, re.MULTILINE)
    assert ElementTree.fromstring(render_junit(result)).get("failures") == "6"
    html = render_page(result)
    assert "<img" not in html and "<!--" not in html and html.count("</details>") == html.count("<details")


def test_an_answer_is_shown_as_it_was():
    answer = "a | b\n```sh\n@you </details>\n```"
    assert f"{answer}\n" in Page(render_comment(everywhere(answer))).code


@given(HOSTILE.map(normalize))
def test_any_result_is_valid_xml_and_survives_being_saved(text):
    result = everywhere(text)
    assert ElementTree.fromstring(render_junit(result)).get("failures") == "3"
    assert decode(Result, json.loads(json.dumps(encode(result)))) == result


def test_with_200_failing_skills_the_comment_fits_and_leads_with_the_worst():
    long = "😀<&`" * 5000
    skills = [failed_skill(long, f"skill-{number:03}", fixtures=20 if number == 150 else 5) for number in range(200)]
    markdown = render_comment(Result(1, tuple(skills), loosened=(Fact.of(Code.WARNING, text=long),) * 500))
    assert len(markdown.encode("utf-16-le")) // 2 < 65536
    assert markdown.splitlines()[1].startswith("### ❌ Skill evals failed: 1,015 regressions")
    assert "in `skill-150`, " in markdown.splitlines()[1]
    tags = Page(markdown).tags
    assert tags.count("details") == tags.count("/details") > 0 and "run this check yourself" in markdown


def test_a_bounded_fuzzing_run_finds_no_traceback(tmp_path):
    accepted, refused = fuzz(tmp_path, rounds=1500, seed=1)
    assert accepted > 100 and refused > 100
