import pytest

from tests.e2e.container import RUNNER_USER
from tests.repo import BAD, GOOD, KEY

# Tests of one group share a worker, so the image is built once.
pytestmark = pytest.mark.xdist_group("image")


def test_a_breaking_edit_goes_red_and_its_fix_turns_the_same_comment_green(image, forge, pr, model):
    for package in ("yaml", "click", "skill_evals"):
        pr.write(f"{package}/__init__.py", "raise SystemExit('imported from the workspace')")
    pr.break_fixture()
    checkout, event = forge.push(pr)
    ran, outputs = image.run(checkout, forge, event, api_key=KEY, base_url=model.url)
    assert (ran.code, outputs["verdict"], outputs["regressions"]) == (1, "fail", "1"), ran.text
    (red,) = forge.comments
    assert "1 regression" in red["body"] and BAD in red["body"]
    assert "::error file=evals/committer/fixtures.yml,line=2," in ran.out
    assert (checkout.root / outputs["output-dir"] / "summary.json").stat().st_mode & 0o044 == 0o044
    assert {path.lstat().st_uid for path in checkout.root.rglob("*")} == {RUNNER_USER}
    assert {seen.headers["authorization"] for seen in model.requests} == {f"Bearer {KEY}"}

    pr.skill(body=f"Mended.\nSAY {GOOD}")
    checkout, event = forge.push(pr, persist_credentials=True)
    ran, outputs = image.run(checkout, forge, event, api_key=KEY, base_url=model.url)
    assert (ran.code, outputs["verdict"]) == (0, "pass"), ran.text
    (green,) = forge.comments
    assert green["id"] == red["id"] and "passed" in green["body"]
