"""`coverage`, through the CLI, against the scripted model."""

import json

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, SILENT, STARTS, fixture

SKILL = ".agents/skills/committer/SKILL.md"
BODY = f"""# Committer

## History
Nobody reads this, though it is the longest section of the skill by some way.

## Alpha
ON alpha SAY {GOOD}

## Bravo
ON bravo SAY {GOOD}

## Manners
Be polite.
"""
FOUND = {"History": "no_effect_seen", "Alpha": "protected", "Bravo": "protected", "Manners": "no_effect_seen"}


@pytest.fixture
def sectioned(repo):
    repo.skill(body=BODY)
    repo.suite(fixtures=[fixture("alpha"), fixture("bravo"), fixture("quiet", SILENT, word="weather")])
    return repo


def sections(repo, *flags, expect=0):
    (skill,) = json.loads(repo.cli("coverage", "--format", "json", *flags, expect=expect).out)["skills"]
    return {section["heading"] or section["file"]: section for section in skill["sections"]}


def statuses(repo, *flags, expect=0):
    return {name: section["status"] for name, section in sections(repo, *flags, expect=expect).items()}


def estimate(repo, *flags):
    return json.loads(repo.cli("coverage", "--dry-run", "--format", "json", *flags, expect=0).out)


@pytest.mark.parametrize("flags", [(), ("--deterministic",)])
def test_an_exception_is_protected_though_it_is_not_missed_without_its_rule(repo, flags):
    rule = f"## Exception\nSAY {GOOD}\n\n## Rule\nSAY {BAD}\n\n## Otherwise\nSAY {GOOD}\n"
    repo.skill(body=rule + "".join(f"\n## Idle {number}\nNothing.\n" for number in range(5)))
    repo.suite(fixtures=[fixture("alpha")])
    assert statuses(repo, *flags)["Exception"] == "protected"


@pytest.mark.parametrize("flags", [(), ("--deterministic",)])
def test_it_finds_the_checks_that_each_section_holds_up(sectioned, model, flags):
    found = sections(sectioned, *flags)
    assert {name: section["status"] for name, section in found.items()} == FOUND
    assert found["Alpha"] == {
        "file": SKILL,
        "heading": "Alpha",
        "start_line": 10,
        "end_line": 11,
        "tokens": 8,
        "status": "protected",
        "checks": ['alpha: starts_with "feat"'],
    }
    assert not any("weather" in seen.prompt for seen in model.log)
    assert not list(sectioned.root.glob("evals/*/results"))
    assert BODY in sectioned.read(SKILL)


def test_the_terminal_gives_the_share_and_what_could_have_been_missed(sectioned):
    out = sectioned.cli("coverage", "committer", expect=0).out
    assert "% protected (2 of 4 sections" in out
    assert "write a fixture, or consider cutting it" in out
    assert "points in one check's pass rate could have been missed" in out
    assert "safe to delete" not in out
    assert out.index("History") < out.index("Manners")
    assert "Nobody reads this" in sectioned.read(".skill-evals/out/coverage.html")


def test_a_section_that_breaks_a_check_is_harmful(sectioned):
    sectioned.skill(body=f"## Trap\nON alpha SAY {BAD}\n\n{BODY}")
    assert statuses(sectioned, "--deterministic")["Trap"] == statuses(sectioned)["Trap"] == "harmful"


def test_two_sections_that_stand_in_for_each_other_are_not_offered_for_cutting(sectioned):
    sectioned.skill(body=f"{BODY}\n## Again\nON alpha SAY {GOOD}")
    found = statuses(sectioned, "--deterministic")
    assert found["Alpha"] == found["Again"] == "undecided"
    assert "removed together with Again" in sectioned.cli("coverage", "--deterministic").out


def test_a_cap_leaves_sections_undecided_and_the_next_run_resumes(sectioned, model, tmp_path):
    sections(sectioned, "--cache-dir", tmp_path / "other")
    in_one_go = len(model.log)
    model.log.clear()
    capped = statuses(sectioned, "--max-calls", 8, "--concurrency", 1, expect=3)
    assert set(capped.values()) == {"undecided"}
    assert len(model.log) == 8
    assert statuses(sectioned) == FOUND
    assert statuses(sectioned) == FOUND
    assert len(model.log) == in_one_go
    assert estimate(sectioned)["calls"] == {"expected": 0, "high": 0}


def test_the_cap_on_dollars_needs_a_price_and_stops_the_run(sectioned):
    assert "has no price" in sectioned.cli("coverage", "--max-cost", 1, expect=2).err
    sectioned.config(prices={"m1": {"input": 1000, "output": 1000}})
    ran = sectioned.cli("coverage", "--max-cost", 0.01, expect=3)
    assert "Undecided" in ran.out
    assert "Raise max-cost" in ran.err


@pytest.mark.parametrize("flags", [(), ("--deterministic",)])
def test_a_dry_run_calls_nothing_and_is_near_the_real_count(sectioned, model, flags):
    sectioned.config(prices={"m1": {"input": 1, "output": 5}})
    figures = estimate(sectioned, *flags)
    assert "at list price" in sectioned.cli("coverage", "--dry-run", *flags, expect=0).out
    assert not model.log
    assert 0 < figures["cost"]["expected"] < figures["cost"]["high"]
    sections(sectioned, *flags)
    assert figures["calls"]["expected"] / 2 <= len(model.log) <= figures["calls"]["high"]


def test_the_estimate_for_many_sections_is_near_the_real_count(sectioned, model):
    sectioned.skill(body=BODY + "".join(f"\n## Rule {number}\nBe brief.\n" for number in range(20)))
    calls = estimate(sectioned)["calls"]
    sections(sectioned)
    assert calls["expected"] / 2 <= len(model.log) <= calls["high"]


def test_all_suites_of_a_skill_count_together(sectioned):
    sectioned.suite(fixtures=[fixture("alpha")])
    sectioned.suite("more", [fixture("bravo", FIRES, STARTS)], skill="committer", deterministic=True)
    found = sections(sectioned, "committer")
    assert {name: section["status"] for name, section in found.items()} == FOUND
    assert found["Bravo"]["checks"] == ['more/bravo: starts_with "feat"']


@pytest.mark.parametrize(
    ("file", "subject"), [("AGENTS.md", {"instructions": "AGENTS.md"}), (".github/agents/a.agent.md", {"agent": "a"})]
)
def test_instruction_files_and_custom_agents_have_coverage(empty, file, subject):
    empty.config(deterministic=True)
    empty.write(file, f"---\ndescription: Commits.\n---\n{BODY}")
    empty.suite("rules", [fixture("alpha", STARTS), fixture("bravo", STARTS)], **subject)
    assert statuses(empty) == FOUND


def test_with_no_key_nothing_is_called_unguarded(sectioned):
    ran = sectioned.cli("coverage", env={"SKILL_EVALS_API_KEY": None, "SKILL_EVALS_BASE_URL": None}, expect=3)
    assert "No effect seen" not in ran.out
    assert "SKILL_EVALS_API_KEY" in ran.err


def test_a_person_is_not_asked_to_paste_removals(sectioned):
    assert "another provider" in sectioned.cli("coverage", "--provider", "manual", expect=2).err


@pytest.mark.parametrize(
    ("link", "file"),
    [("references/rules.md", ".agents/skills/committer/references/rules.md"), ("../../../RULES.md", "RULES.md")],
)
def test_a_bundled_or_linked_file_is_a_section(sectioned, model, link, file):
    def reads_the_rules(seen):
        if len(seen.results) == 1:
            return Call("read_skill_file", {"name": "committer", "path": link})
        return obedient(seen)

    model.brain = reads_the_rules
    sectioned.skill(body=f"## Rules\nRead [the rules]({link}).\n\n## Manners\nBe polite.")
    sectioned.write(file, f"SAY {GOOD}\n")
    sectioned.write(".agents/skills/committer/unread.md", "Nobody reads this.\n")
    sectioned.write(".agents/skills/committer/logo.png", b"\x89PNG\0\0")
    found = statuses(sectioned, "--deterministic")
    assert found[file] == "protected"
    assert found[".agents/skills/committer/unread.md"] == "no_effect_seen"
    assert len(found) == 4


def test_a_file_that_instructions_import_is_a_section(empty):
    empty.config(deterministic=True)
    empty.write("CLAUDE.md", "## Rules\nSee @docs/rules.md\n\n## Manners\nBe polite.\n")
    empty.write("docs/rules.md", f"SAY {GOOD}\n")
    empty.suite("rules", [fixture("alpha", STARTS)], instructions="CLAUDE.md")
    assert statuses(empty) == {"Rules": "protected", "Manners": "no_effect_seen", "docs/rules.md": "protected"}


def test_a_heading_in_the_json_is_no_workflow_command(sectioned):
    sectioned.skill(body=f"{BODY}\n## Log it as ##[warning]\nBe brief.\n")
    out = sectioned.cli("coverage", "--deterministic", "--format", "json", expect=0).out
    assert "##[" not in out
    assert json.loads(out)["skills"][0]["sections"][-1]["heading"] == "Log it as ##[warning]"


def test_a_skill_that_never_loads_gets_no_advice_to_cut(sectioned):
    sectioned.skill(body=BODY, word="nothing")
    out = sectioned.cli("coverage", expect=0).out
    assert "No trial loaded this skill" in out and "cutting" not in out
    assert "No trial loaded this skill" in sectioned.read(".skill-evals/out/coverage.html")
    assert set(statuses(sectioned).values()) == {"undecided"}


def test_a_capped_run_says_first_how_much_is_undecided(sectioned):
    assert "committer: 100% undecided, 0% protected" in sectioned.cli("coverage", "--max-calls", 4, expect=3).out


def test_the_estimate_falls_as_the_cache_fills(sectioned):
    expected = [estimate(sectioned)["calls"]["expected"]]
    for _ in range(2):
        sectioned.cli("coverage", "--max-calls", 12, expect=3)
        expected.append(estimate(sectioned)["calls"]["expected"])
    assert expected[0] > expected[1] > expected[2] > 0


def test_answers_that_an_earlier_model_left_in_the_cache_are_not_compared_with_the_new_ones(sectioned, model):
    sectioned.cli("run", expect=0)
    model.names = lambda asked: f"{asked}-0202"
    model.brain = lambda seen: Say(BAD) if seen.results and "bravo" in seen.prompt else obedient(seen)
    assert statuses(sectioned, "--deterministic") == FOUND | {"Bravo": "no_effect_seen"}
