"""Several models in one repository."""

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import GOOD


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
    assert "`committer (next)` |" in repo.comment and "--profile next" in repo.comment
    assert [(each["profile"], each["delta"]) for each in repo.summary["skills"]] == [("next", 0), ("now", 1)]
    for profile, code in (("now", 0), ("next", 1)):
        repo.cli("merge", f"../out/{profile}", "--output-dir", f"../merged/{profile}", expect=code)
    repo.cli("merge", "../merged", expect=1)
    assert "`committer (next)` |" in repo.comment
    assert "`committer (now)` |" in repo.comment
    assert "did you mean `next`" in repo.cli("check", "--profile", "nxt", expect=2).err
