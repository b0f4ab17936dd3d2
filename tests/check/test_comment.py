"""What the comment, the page and the terminal say about checks."""

import html
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import cmarkgfm
import pytest
import yaml

from skill_evals.check.report.comment import render_comment
from skill_evals.check.report.page import render_page
from skill_evals.check.report.terminal import check_lines
from skill_evals.domain.causes import Blame, Bytes, Cause, Hunk, RawLines
from skill_evals.domain.result import BreakdownCount, CheckResult, Delta, FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Sample, ToolUse, Transcript, Trial
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, FIRES, GOOD, fixture

SKILL = ".agents/skills/committer/SKILL.md"
SUITE = "evals/committer/fixtures.yml"
GREEN = SkillResult("committer", "pass", file=SUITE, delta=Delta(Score(6, 6), Score(1, 6), 6), body_tokens=1564)
BROKEN = CheckResult(
    'says "why": briefly', "regressed", line=9, base=Score(3, 3), head=Score(0, 3), reason="it does not"
)


def comment_on(*skills):
    return render_comment(Result(1, skills))


def red(**fields):
    case = replace(FixtureResult("alpha", "regressed", SUITE, 4, checks=(BROKEN,)), **fields)
    return replace(GREEN, verdict="fail", fixtures=(case,))


def answering(text):
    return Trial("fail", Sample(Transcript(text)))


def unfolded(comment):
    """What a reader sees while the fold is closed."""
    return "".join(comment.partition("</summary>")[:2])


def test_a_green_on_a_typo_shows_the_score_and_nothing_of_other_skills(repo):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", word="branch")
    repo.skill("untested", word="paint")
    repo.record_baseline()
    repo.skill(body=f"Be brief.\nSAY {GOOD}")
    repo.cli("check", expect=0)
    lines = unfolded(repo.comment).splitlines()
    assert len(lines) <= 8
    assert lines[1] == "### ✅ Skill evals passed: no check broke"
    assert "| `committer` | 6/6 | 6/6 | +100 points |" in lines
    assert not re.search("brancher|untested", repo.comment)


def test_a_repair_is_seen_as_one(repo):
    repo.break_fixture()
    repo.record_baseline()
    repo.skill()
    repo.cli("check", expect=0)
    assert "1 check fixed" in repo.comment.splitlines()[1]
    assert "| `committer` | 5/6 | 6/6 |" in unfolded(repo.comment)


@pytest.mark.parametrize("size", [0, 40], ids=["short", "long"])
def test_a_red_names_its_one_broken_check_once_in_25_lines(pr, model, size):
    def wordy(seen):
        step = obedient(seen)
        if isinstance(step, Say):
            return Say(step.text + "".join(f"\n{step.text} {number}" for number in range(size)))
        return step

    model.brain = wordy
    pr.skill(body=f"ON alpha SAY {BAD}\n" + "Be brief.\n" * size + f"SAY {GOOD}")
    pr.cli("check", expect=1)
    shown = unfolded(pr.comment)
    assert len(shown.splitlines()) <= 25
    assert shown.splitlines()[1] == "### ❌ Skill evals failed: 1 regression in `committer`, caused by 1 edit"
    assert shown.count("starts_with") == 1
    assert shown.count("`alpha`") == 1
    assert re.findall(r"(?m)^\d\. \*\*(.+?)\*\*", shown) == ["Revert", "Or update", "Or accept"]
    assert pr.comment.count("<details>") == 1
    assert max(line.count(" | ") + 1 for line in pr.comment.splitlines()) <= 5


@pytest.mark.parametrize(
    "beside",
    ["````sh\nPATCH\n$(touch ran) `touch ran`\t</details>\n", "Windows\r\n", "::cafe\u0301\n", "`" * 50 + "\n"],
)
def test_the_patch_applies_when_it_is_copied_out_of_the_comment(pr, beside):
    pr.skill(body=f"{beside}\nSAY {GOOD}")
    good = (pr.root / SKILL).read_bytes()
    base = pr.commit()
    pr.skill(body=f"{beside}\nON alpha SAY {BAD}\nSAY {GOOD}")
    pr.cli("check", "--base", base, expect=1)
    rendered = cmarkgfm.github_flavored_markdown_to_html(pr.comment.partition("</summary>")[2])
    copied = html.unescape(re.search(r"(?s)<pre.*?><code.*?>(.*?)</code>", rendered)[1]).strip()
    subprocess.run(["sh", "-c", copied], cwd=pr.root, env=pr.env, check=True)
    assert (pr.root / SKILL).read_bytes() == good
    assert pr.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("size", "end", "origin"), [(70_000, b"\n", ""), (9, b"\r\n", "From a fork.")], ids=["too large", "unreadable"]
)
def test_a_patch_that_cannot_be_shown_whole_is_left_to_its_file(size, end, origin):
    hunk = Hunk(SKILL, added=("x",), raw=RawLines(head=Bytes.of(b"x" * size + end)))
    skill = replace(red(), blame=Blame((Cause("named", (hunk,), ()),)))
    comment = render_comment(Result(1, (skill,)), origin)
    assert "git apply" not in comment
    assert "`revert.patch`" in comment


def test_the_headline_names_a_change_of_model(pr):
    pr.config(model="m2")
    pr.cli("check", expect=0)
    assert pr.comment.splitlines()[1].endswith("no check broke after the model changed from `m1` to `m2`")


def test_a_green_with_no_gain_says_that_its_threshold_is_off():
    weak = replace(GREEN, delta=Delta(Score(0, 6), Score(1, 6), 6))
    assert "-17 points (threshold off)" in unfolded(comment_on(weak))


def test_a_regression_names_its_check_everywhere_and_the_line_it_offers_accepts_it(pr):
    pr.break_fixture()
    pr.cli("check", expect=1)
    assert re.search(r'now fails `starts_with "feat"`.* It passed (\d+)/\1 before, 0/\d+ now', pr.comment)
    assert pr.only_skill["regressed_checks"] == [{"fixture": "alpha", "check": 'starts_with "feat"'}]
    assert pr.only_skill["load_rate"] == 1 and pr.only_skill["check_delta"] == pytest.approx(5 / 6)
    assert 'starts_with "feat"' in ElementTree.fromstring(pr.read(".skill-evals/out/junit.xml")).findtext(".//failure")
    line, file, addition = re.search(r"assertion at line (\d+) of `(.+)`.*\n.* add `(.+)`", pr.comment).groups()
    lines = pr.read(file).splitlines()
    lines.insert(int(line), f"    {addition}")
    pr.write(file, "\n".join(lines))
    pr.cli("check", expect=0)
    assert 'Known failures: `starts_with "feat"` in `alpha`' in pr.comment


def test_a_case_in_another_tools_file_is_accepted_in_ours():
    comment = comment_on(red(file="skills/committer/evals/evals.json"))
    block = re.search(f"add this to `{SUITE}`.*?:\n\n```yaml\n(.+?)```", comment, re.S)[1]
    (entry,) = yaml.safe_load(block)["known_failures"]
    assert (entry["fixture"], entry["check"]) == ("alpha", BROKEN.name)


def test_that_the_skill_stopped_loading_is_said_first(pr):
    pr.skill(word="nothing")
    pr.cli("check", expect=1)
    assert re.match(r"`committer` stopped loading: it loaded in 0 of \d+ trials, \d+ of", pr.comment.splitlines()[3])


def test_a_skill_that_never_loads_is_not_told_to_lower_its_threshold():
    taken = FixtureResult("alpha", "failing", taken_by=("thief",))
    delta = Delta(Score(0, 6), Score(0, 6), 6, state="below")
    skill = replace(GREEN, verdict="fail", never_loads=True, loads=Score(0, 6), delta=delta, fixtures=(taken,))
    comment = comment_on(skill)
    assert "never loads: it loaded in 0 of 6 trials" in comment and "`thief` loaded in its place" in comment
    assert "min_delta" not in comment


@pytest.mark.parametrize("joint", ["\n", ". ", " ", "。"], ids=["lines", "paragraph", "one sentence", "Chinese"])
def test_a_long_answer_shows_the_part_that_changed(joint):
    parts = [f"step {number} is plain" for number in range(300)]
    before, after = (joint.join([*parts[:200], middle, *parts[200:]]) for middle in ("wrap errors", "drop errors"))
    comment = comment_on(red(before=answering(before), with_skill=answering(after)))
    assert re.search(r"^- .*wrap errors", comment, re.M) and re.search(r"^\+ .*drop errors", comment, re.M)
    assert "step 5 is" not in comment


def test_a_breakdown_is_named_on_any_arm_with_its_setting():
    broke = (BreakdownCount("head", "turn_limit", 3, 3), BreakdownCount("without_skill", "token_cap", 1, 1))
    comment = comment_on(replace(red(breakdowns=broke), replayed=True))
    assert re.search("With the skill, 3 of 3 trials of `alpha` broke down: turn limit. If .+ `max_turns`", comment)
    assert re.search("Without the skill, 1 of 1 trial of `alpha` broke down: token cap. If .+ `max_tokens`", comment)
    assert "stays red until something changes, or `--fresh`" in comment


def test_a_green_is_short_and_says_what_it_could_have_missed():
    failing = (FixtureResult("old", "failing"),)
    others = [SkillResult(f"other-{number}", "pass", routing_only=True, fixtures=failing) for number in range(40)]
    comment = comment_on(replace(GREEN, missable_loss=0.12, check_delta=Delta(Score(9, 10), Score(4, 10), 6)), *others)
    assert "other-" not in unfolded(comment)
    assert "12 points" not in unfolded(comment)
    for said in ("more than 12 points", "37 more, checked for routing only", "90% with, 40%", "1,564 more when"):
        assert said in comment


def test_a_twin_is_named():
    twinned = FixtureResult("alpha", "passed", without_skill=Trial("pass"), twins=("copy",))
    assert "`copy` loaded in its place on `alpha`" in comment_on(replace(GREEN, fixtures=(twinned,)))


def test_profiles_are_compared_with_each_other():
    worse = replace(GREEN, profile="next", judge="j2", delta=Delta(Score(3, 5), Score(0, 5), 5))
    comment = comment_on(worse, replace(GREEN, profile="current", judge="j1"))
    assert "100% under `current`, 60% under `next`" in comment and "`j1` under `current`, `j2` under `next`" in comment


def test_run_writes_the_page_and_no_verdict(repo):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", [fixture("easy", FIRES, {"type": "min_length", "value": 3}, word="branch")])
    repo.cli("run", "--output-dir", "../out", expect=0)
    assert sorted(path.name for path in (repo.root / "../out").iterdir()) == [".gitignore", "report.html"]
    page = repo.read("../out/report.html")
    assert page.count("passes without the skill") == 1 and "Skill evals passed" not in page


def test_a_named_fixture_is_shown_whole_even_when_it_passes(repo):
    answer = GOOD + " and more" * 100
    repo.skill(body=f"SAY {answer}")
    out = repo.cli("run", "--fixture", "alpha", "--mode", "with_skill", expect=0).out
    assert f"answer: {answer}\n" in out and "skills loaded: committer" in out and "With the skill 1/1." in out


def test_the_same_answer_is_shown_once_with_the_calls_that_differ():
    def acting(*commands):
        return Trial("fail", Sample(Transcript("Shipped.", tools=tuple(ToolUse("shell", each) for each in commands))))

    skill = red(before=acting("git status", "git push"), with_skill=acting("git status", "git push --force"))
    comment = comment_on(skill)
    assert "- shell git push\n+ shell git push --force\n" in comment
    assert comment.count("Shipped.") == 1 and "Before" not in comment
    for text in (render_page(Result(1, (skill,))), "\n".join(check_lines(Result(1, (skill,))))):
        assert "+ shell git push --force" in text


def test_a_neighbour_that_ran_whole_answers_says_so():
    fixtures = (
        FixtureResult("routed", "passed", with_skill=Trial("skip", Sample(Transcript()))),
        FixtureResult("answered", "passed", with_skill=Trial("pass", Sample(Transcript("done")))),
    )
    result = Result(1, (SkillResult("other", "pass", routing_only=True, fixtures=fixtures),))
    for text in (render_comment(result), render_page(result), "\n".join(check_lines(result))):
        assert "1 fixture run in full" in text and "routing only" not in text


def test_a_broad_loss_that_names_no_regression_gives_its_evidence():
    check = replace(BROKEN, outcome="unconfirmed", base=Score(9, 20), head=Score(2, 20))
    comment = comment_on(replace(red(outcome="unconfirmed", checks=(check,)), broad_loss=True))
    assert "failed: a broad loss in" in comment
    assert "its checks passed 9/20 before and 2/20 now" in comment
    assert "Also failing" not in comment


def test_a_flaky_fixture_that_never_passed_is_explained():
    comment = comment_on(replace(red(outcome="flaky", checks=(), head_trials=Score(0, 15)), verdict="pass"))
    assert "never all at once: head passed 0/15" in comment
