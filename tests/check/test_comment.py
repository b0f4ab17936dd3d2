"""What the comment, the page and the terminal say about checks."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import yaml

from skill_evals.check.report.comment import render_comment
from skill_evals.check.report.page import render_page
from skill_evals.check.report.terminal import check_lines
from skill_evals.domain.result import BreakdownCount, CheckResult, Delta, FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Sample, ToolUse, Transcript, Trial
from tests.repo import FIRES, GOOD, fixture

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


def test_a_regression_names_its_check_everywhere_and_the_line_it_offers_accepts_it(pr):
    pr.break_fixture()
    pr.cli("check", expect=1)
    assert re.search(r'Failed `starts_with "feat"` \(base passed (\d+)/\1, head passed 0/\d+\)', pr.comment)
    assert pr.only_skill["regressed_checks"] == [{"fixture": "alpha", "check": 'starts_with "feat"'}]
    assert pr.only_skill["load_rate"] == 1 and pr.only_skill["check_delta"] == pytest.approx(5 / 6)
    assert 'starts_with "feat"' in ElementTree.fromstring(pr.read(".skill-evals/out/junit.xml")).findtext(".//failure")
    line, file, addition = re.search(r"assertion at line (\d+) of `(.+)`:\n\n```yaml\n(.+)", pr.comment).groups()
    lines = pr.read(file).splitlines()
    lines.insert(int(line), f"    {addition}")
    pr.write(file, "\n".join(lines))
    pr.cli("check", expect=0)
    assert 'Known failures: `starts_with "feat"` in `alpha`' in pr.comment


def test_a_case_in_another_tools_file_is_accepted_in_ours():
    comment = comment_on(red(file="skills/committer/evals/evals.json"))
    block = re.search(f"add to `{SUITE}`.*?:\n\n```yaml\n(.+?)```", comment, re.S)[1]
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
    assert len([line for line in comment.splitlines() if line]) == 6 and "from base" not in comment
    for said in ("up to 12 points", "37 more, checked for routing only", "90% with<br>40%", "1,564 more when"):
        assert said in comment


def test_a_twin_is_named():
    twinned = FixtureResult("alpha", "passed", without_skill=Trial("pass"), twins=("copy",))
    assert "`copy` loaded in its place on `alpha`" in comment_on(replace(GREEN, fixtures=(twinned,)))


def test_profiles_are_compared_with_each_other():
    worse = replace(GREEN, profile="next", judge="j2", delta=Delta(Score(3, 5), Score(0, 5), 5))
    comment = comment_on(worse, replace(GREEN, profile="current", judge="j1"))
    assert "100% under `current`, 60% under `next`" in comment and "`j1` under `current`, `j2` under `next`" in comment


def test_run_writes_the_page_and_no_verdict_and_ranks_its_suites(repo):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", [fixture("easy", FIRES, {"type": "min_length", "value": 3}, word="branch")])
    table = repo.cli("run", "--output-dir", "../out", expect=0).out.partition("context tokens")[2].partition("\n")[2]
    assert re.match(r"committer .* 100% +\d+ in every request, \d+ more when loaded .*\nbrancher ", table)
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
