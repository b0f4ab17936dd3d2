"""`revert.patch` on real git: it applies, and undoes the named hunks and no others."""

import codecs
import random

import pytest

from skill_evals.blame.hunks import file_edit
from skill_evals.blame.patch import render_patch
from skill_evals.check.saved import dump_result
from skill_evals.domain.causes import Blame, BrokenCheck, Cause
from skill_evals.domain.result import Result, SkillResult
from tests.repo import BAD, GOOD, KEY, Repo

NAMES = ("SKILL.md", "with space.md", "ends in space ", 'quo"te\\d.md', "tab\there.md", "naïve 日本.md", "-dash")
LINES = (
    "",
    "",
    "",
    "# Heading",
    "same",
    "```",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "\\ No",
    "a\x0cb",
    "cafe\u0301",
    " ",
)
FILES_A_CASE = 40
SKILL, PATCH = ".agents/skills/committer/SKILL.md", ".skill-evals/out/revert.patch"
HARMFUL = f"ON alpha SAY {BAD}"


def some_lines(chance, most):
    return [chance.choice([*LINES, *[f"rule {chance.random()}"] * 8]) for _ in range(chance.randint(0, most))]


def saved(chance, lines, end, mark):
    text = "".join(line + end for line in lines)
    if chance.random() < 0.3:
        text = text.removesuffix(end)
    return mark + text.encode()


def versions(chance):
    """A file at the base and in the head. None stands for no file."""
    base = some_lines(chance, 30)
    head = list(base)
    for _ in range(chance.randint(1, 5)):
        start = chance.choice([0, len(head), chance.randint(0, len(head))])
        head[start : start + chance.randint(0, 7)] = some_lines(chance, 5)
    end, mark = chance.choice(["\n", "\r\n"]), chance.choice([b"", b"", codecs.BOM_UTF8])
    old, new = saved(chance, base, end, mark), saved(chance, head, end, mark)
    return chance.choice([*[(old, new)] * 6, (None, new), (old, None), (None, b""), (b"", None)])


def naming(suite, hunks):
    causes = tuple(Cause("named", (hunk,), (BrokenCheck("alpha", "check"),)) for hunk in hunks)
    return SkillResult(suite, "fail", blame=Blame(causes))


@pytest.mark.parametrize("seed", range(12))
def test_the_merged_patch_undoes_just_the_named_hunks(tmp_path, seed):
    chance = random.Random(seed)
    repo = Repo(tmp_path / "repo", tmp_path / "home")
    folder = chance.choice(["", "sub folder/"])
    repo.write(f"{folder}kept", "kept")
    expected, named = {}, []
    for number in range(FILES_A_CASE):
        path, (base, head) = f"skills/{number}/{chance.choice(NAMES)}", versions(chance)
        if head is not None:
            repo.write(folder + path, head)
        edit = file_edit(path, base, head)
        numbers = [each for each in range(len(edit.hunks)) if chance.random() < 0.6]
        named += [edit.hunks[each] for each in numbers]
        expected[path] = edit.reverting(numbers)
        if numbers and len(numbers) == len(edit.hunks) and base is not None:
            assert expected[path].split() == base.split()
    repo.commit()
    chance.shuffle(named)
    suites = naming("one", named[: len(named) * 2 // 3]), naming("two", named[len(named) // 3 :])
    result = Result(1, suites, folder=folder)
    repo.write("../shard/result.json", dump_result(result))

    repo.cli("merge", "../shard", "--output-dir", "../out", expect=1)

    assert (tmp_path / "out/revert.patch").read_bytes() == render_patch(result)
    repo.git("-C", chance.choice([".", folder or "."]), "apply", tmp_path / "out/revert.patch")
    for path, data in expected.items():
        file = repo.root / folder / path
        assert (file.read_bytes() if file.exists() else None) == data, path


def test_a_stale_patch_is_removed(tmp_path):
    repo = Repo(tmp_path / "repo", tmp_path / "home")
    stale = repo.write("../out/revert.patch", "stale")
    repo.write("../shard/result.json", dump_result(Result(1)))
    repo.cli("merge", "../shard", "--output-dir", "../out", expect=0)
    assert not stale.exists()


def skill_text(*rules):
    return "\n".join(["---", "name: committer", "description: Use for commit.", "---", *rules, ""])


def test_check_undoes_the_culprit_of_a_linked_skill_saved_on_windows(repo):
    def save(*rules):
        repo.write("shared skills/committer/SKILL.md", skill_text(*rules).replace("\n", "\r\n").encode("utf-8-sig"))

    (repo.root / SKILL).unlink()
    (repo.root / SKILL).parent.rmdir()
    (repo.root / SKILL).parent.symlink_to("../../shared skills/committer")
    save("One.", "", f"SAY {GOOD}", "", "Two.")
    repo.record_baseline()
    save("First.", "", HARMFUL, f"SAY {GOOD}", "", "Second.")
    repo.cli("check", expect=1)
    (cause,) = repo.only_skill["causes"]
    assert (cause["file"], cause["start_line"], cause["end_line"]) == ("shared skills/committer/SKILL.md", 7, 7)

    repo.git("apply", PATCH)

    kept = skill_text("First.", "", f"SAY {GOOD}", "", "Second.")
    assert (repo.root / SKILL).read_bytes() == kept.replace("\n", "\r\n").encode("utf-8-sig")
    repo.cli("check", expect=0)
    assert not (repo.root / PATCH).exists()


def test_the_action_annotates_and_patches_a_project_in_a_sub_folder(job):
    author = job.author
    author.git("checkout", "-q", "main")
    (author.root / "tools").mkdir()
    author.git("mv", ".agents", "evals", "tools")
    author.start_branch()
    author.write(f"tools/{SKILL}", skill_text(HARMFUL, f"SAY {GOOD}", "", "Harmless."))
    ran = job.pull_request(1, path="tools")
    assert f"::error file=tools/{SKILL},line=5," in ran.text
    job.workspace.git("apply", f"tools/{PATCH}")
    assert job.workspace.read(f"tools/{SKILL}") == skill_text(f"SAY {GOOD}", "", "Harmless.")


def test_a_key_beside_the_culprit_is_kept_nowhere(pr):
    pr.skill(body=f"{HARMFUL}\nSAY {GOOD}\n\nUse {KEY}.")
    pr.cli("check", expect=1)
    assert f"+ {HARMFUL}" in pr.comment and "patch" not in pr.comment
    assert not (pr.root / PATCH).exists() and "base64" not in pr.read(".skill-evals/out/result.json")
