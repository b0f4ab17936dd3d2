"""Shards, profiles and the reports that people look at."""

import json
from xml.etree import ElementTree

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, NAMES, fixture

WORDS = ("apple", "berry", "cherry", "damson", "elder")


@pytest.fixture
def many(empty):
    """Five edited suites, one of them broken."""
    empty.config()
    for word in WORDS:
        empty.skill(word, word=word)
        empty.suite(word, word=word)
    empty.record_baseline()
    for word in WORDS:
        empty.skill(word, word=word, body=f"ON alpha SAY {BAD if word == 'cherry' else GOOD}\nSAY {GOOD}")
    return empty


def shard(repo, part, *flags):
    folder = repo.root.parent / "shards" / part.replace("/", "-")
    repo.cli("check", "--shard", part, "--output-dir", folder, "--cache-dir", f"{folder}-cache", *flags)
    return folder


def test_merged_shards_equal_the_unsharded_run(many):
    many.cli("check", expect=1)
    names = ("comment.md", "summary.json", "junit.xml", "report.html")
    whole = [many.read(f".skill-evals/out/{name}") for name in names]
    folders = [shard(many, f"{index}/3") for index in (3, 1, 2)]
    assert [len(json.loads((each / "summary.json").read_text())["skills"]) for each in folders] == [1, 2, 2]
    many.cli("merge", *folders, "--output-dir", "../merged", expect=1)
    assert [many.read(f"../merged/{name}") for name in names] == whole


def test_a_missing_repeated_or_foreign_shard_is_exit_3(many):
    many.skill("cherry", word="cherry", body=f"Fine.\nSAY {GOOD}")
    one, two = shard(many, "1/2"), shard(many, "2/2")
    many.cli("merge", one.parent, expect=0)
    assert "Shard 2/2 is missing" in many.cli("merge", one, "--on-unevaluated", "warn", expect=3).out
    assert "more than once" in many.cli("merge", one, two, one, expect=3).out
    assert "holds no result" in many.cli("merge", one, "nowhere", expect=3).out
    many.skill("cherry", word="cherry", body=f"Later.\nSAY {GOOD}")
    assert "different runs" in many.cli("merge", one, shard(many, "2/2"), expect=3).out


def test_the_action_runs_shards_silently_and_posts_the_merge(job, pr, github):
    pr.break_fixture()
    folders = []
    for part, code in (("1/2", 1), ("2/2", 0)):
        job.pull_request(expect=code, shard=part)
        folders.append(str(job.workspace.root / job.outputs["output-dir"]))
    assert github.comments == []
    job.pull_request(expect=1, task="merge", results="\n".join(folders))
    assert len(github.comments) == 1 and job.outputs["regressions"] == "1"


def test_profiles_have_their_own_baselines_and_merge_into_one_table(repo, model):
    repo.config(profiles={"now": {"model": "m1"}, "next": {"provider": "anthropic", "model": "m2"}})
    # The next model does the job unaided, so the skill no longer earns its place there.
    model.brain = lambda seen: (
        Say(GOOD) if seen.body["model"] == "m2" and "committer" not in seen.text else obedient(seen)
    )
    repo.cli("run", "--profile", "next", expect=0)
    repo.record_baseline("--profile", "now")
    assert sorted(path.name for path in (repo.root / "evals/committer/results").iterdir()) == ["next", "now"]
    assert "results/now/" in repo.cli("check", "--profile", "now", "--output-dir", "../out/now", expect=0).out
    repo.cli("check", "--profile", "next", "--output-dir", "../out/next", expect=1)
    repo.cli("merge", "../out", expect=1)
    assert "| Skill | `next` | `now` |" in repo.comment and "--profile next" in repo.comment
    assert [(each["profile"], each["delta"]) for each in repo.summary["skills"]] == [("next", 0), ("now", 1)]
    for profile, code in (("now", 0), ("next", 1)):
        repo.cli("merge", f"../out/{profile}", "--output-dir", f"../merged/{profile}", expect=code)
    repo.cli("merge", "../merged", expect=1)
    assert "| Skill | `next` | `now` |" in repo.comment
    assert "did you mean `next`" in repo.cli("check", "--profile", "nxt", expect=2).err


def test_junit_fails_only_what_fails_the_gate(pr):
    pr.skill(body=f"ON alpha SAY ]]><x> \x1b[31m&\nON bravo SAY {BAD}\nSAY {GOOD}")
    pr.suite(fixtures=[fixture(name, **({"known_failure": "later"} if name == "bravo" else {})) for name in NAMES])
    pr.cli("check", expect=1)
    root = ElementTree.fromstring(pr.read(".skill-evals/out/junit.xml"))
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["7", "1", "0", "1"]
    assert "]]><x>" in root.find(".//testcase[@name='alpha']/failure").text


def test_history_shows_the_trend(pr):
    for day, passed in (("01", 2), ("02", 4)):
        pr.write(f"evals/committer/results/2020-01-{day}-with-skill.json", {"total": 6, "passed": passed})
        pr.write(f"evals/committer/results/2020-01-{day}-without-skill.json", {"total": 6, "passed": 1})
    rows = [line.split() for line in pr.cli("history", expect=0).out.splitlines()[2:5]]
    assert [row[-5:-2] for row in rows] == [["2/6", "1/6", "+16.7"], ["4/6", "1/6", "+50"], ["6/6", "0/6", "+100"]]
