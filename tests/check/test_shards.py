"""`check --shard`, and `merge` on what the shards wrote."""

import json

import pytest

from tests.repo import BAD, GOOD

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


def test_a_second_merge_leaves_out_its_own_output_behind_a_link(many, tmp_path):
    many.skill("cherry", word="cherry", body=f"Fine.\nSAY {GOOD}")
    one, _ = shard(many, "1/2"), shard(many, "2/2")
    link = tmp_path / "link"
    link.symlink_to(one.parent)
    for _ in range(2):
        many.cli("merge", link, "--output-dir", link / "merged", expect=0)


def test_the_action_runs_shards_silently_and_posts_the_merge(job, pr, github):
    pr.break_fixture()
    folders = []
    for part, code in (("1/2", 1), ("2/2", 0)):
        job.pull_request(expect=code, shard=part)
        folders.append(str(job.workspace.root / job.outputs["output-dir"]))
    assert github.comments == []
    job.pull_request(expect=1, task="merge", results="\n".join(folders))
    assert len(github.comments) == 1 and job.outputs["regressions"] == "1"
