"""Where skills are found, what is passed over, and which skills share a catalog."""

import json

import pytest

from tests.repo import BAD, GOOD, fixture

CASES = {"evals": [{"id": 1, "prompt": "commit this", "expectations": ["It is short"]}]}


def linted(repo, *flags, expect=0, **options):
    return json.loads(repo.cli("lint", "--format", "json", *flags, expect=expect, **options).out)


def files_read(report):
    return sorted(skill["file"] for skill in report["skills"])


def reasons(report):
    return {each["file"]: each["reason"] for each in report["skill_files"] if each["status"] != "read"}


def offered(repo, model, suite, names):
    """Those of the names that the model is shown when a suite runs."""
    model.log.clear()
    repo.cli("run", suite, "--fresh", expect=0)
    sent = json.dumps([seen.body for seen in model.log])
    return {name for name in names if name in sent}


@pytest.mark.parametrize("with_git", [True, False])
def test_skills_are_found_in_any_folder_and_at_any_depth(empty, with_git):
    places = [".", ".cursor/skills", "web/.agents/skills", "skills/.curated", "a/b/c/d/e/f/g", "examples", "é ü"]
    for index, place in enumerate(places):
        empty.skill(f"skill-{index}", folder=place)
    if with_git:
        empty.commit()
    empty.skill("untracked", folder="new")
    assert {skill["name"] for skill in linted(empty)["skills"]} == {"untracked", *(f"skill-{n}" for n in range(7))}


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("tests/fixtures/skills", "test data"),
        ("pkg/__fixtures__", "test data"),
        ("internal/testdata/.agents/skills", "test data"),
        ("templates", "a template"),
        ("vendor/other/skills", "a dependency"),
        ("committer-workspace/skill-snapshot", "a snapshot"),
        (".agents/skills/committer/examples", "inside the skill .agents/skills/committer"),
    ],
)
def test_a_sample_is_passed_over_by_name(repo, folder, reason):
    repo.skill("sample", folder=folder)
    repo.commit()
    report = linted(repo)
    assert files_read(report) == [".agents/skills/committer/SKILL.md"]
    assert reason in reasons(report)[f"{folder}/sample/SKILL.md"]


def test_a_skill_or_plugin_may_be_about_tests(empty):
    empty.skill("test", folder=".cursor/skills")
    empty.skill("maker", folder="tools/plugins/templates/skills")
    assert len(linted(empty)["skills"]) == 2


def test_a_suite_whose_skill_is_passed_over_says_why(repo):
    repo.skill("sample", folder="tests")
    repo.suite("sample")
    assert "tests/sample/SKILL.md is passed over, as the folder `tests`" in repo.cli("lint", expect=2).text


def test_a_skill_at_the_root_does_not_hide_the_others(empty):
    empty.write("SKILL.md", "---\nname: whole\ndescription: Use always.\n---\nHi\n")
    empty.skill("browse", folder=".")
    empty.skill("demo", folder="examples")
    assert files_read(linted(empty)) == ["SKILL.md", "browse/SKILL.md"]


def test_what_git_ignores_is_passed_over(repo, tmp_path):
    repo.write(".gitignore", "*-workspace/\nmine\nprivate.md\nbuild/\n.claude/\n")
    repo.commit()
    snapshot = ".agents/skills/committer-workspace/skill-snapshot/SKILL.md"
    repo.write(snapshot, "---\nname: committer\ndescription: Older.\n---\nOld\n")
    repo.skill("built", folder="build/skills")
    for link in (".agents/skills/mine", ".agents/skills/committer/private.md", ".claude/skills"):
        (repo.root / link).parent.mkdir(exist_ok=True)
        (repo.root / link).symlink_to(tmp_path)
    report = linted(repo)
    assert files_read(report) == [".agents/skills/committer/SKILL.md"]
    assert reasons(report) == {snapshot: "git ignores it"}
    assert ".agents/skills/mine" in [each["file"] for each in report["passed_over"]]
    repo.cli("run", expect=0)


def test_a_tracked_link_out_of_the_repository_is_still_refused(repo, tmp_path):
    repo.write(".gitignore", "*.log\n")
    repo.write("run.log", "")
    (repo.root / ".agents/skills/mine").symlink_to(tmp_path)
    repo.commit()
    assert "leads outside" in repo.cli("lint", expect=2).text


def test_skills_dirs_names_the_only_folders_even_if_git_ignores_them(repo):
    repo.write(".gitignore", "build/\n")
    repo.skill(folder="build/skills")
    repo.skill("other", folder="tools")
    repo.config(skills_dirs=["build/skills"])
    repo.commit()
    report = linted(repo)
    assert files_read(report) == ["build/skills/committer/SKILL.md"]
    assert "`skills_dirs`" in reasons(report)["tools/other/SKILL.md"]


def test_a_deleted_skill_is_gone_before_the_commit(repo):
    repo.skill("other", folder="tools")
    repo.commit()
    (repo.root / "tools/other/SKILL.md").unlink()
    assert files_read(linted(repo)) == [".agents/skills/committer/SKILL.md"]


def test_each_plugin_and_folder_has_its_own_catalog(repo, model):
    plugins = [
        {"name": "sales", "source": "sales", "skills": ["./extra/listed-one"]},
        {"name": "solo", "source": "./packs/solo-one"},
        {"name": "far", "source": {"source": "github", "repo": "a/b"}},
        {"name": "out", "source": "../../elsewhere"},
    ]
    repo.write(".claude-plugin/marketplace.json", {"metadata": {"pluginRoot": "./packs"}, "plugins": plugins})
    places = {
        "pitch-one": "packs/sales/skills",
        "listed-one": "packs/sales/extra",
        "solo-one": "packs",
        "left-one": "web/.agents/skills",
        "right-one": "web/.agents/skills/group",
    }
    for name, folder in places.items():
        repo.skill(name, word="nothing", folder=folder)
        repo.suite(name, [fixture("alpha", word="nothing")])
    names = [*places, "committer"]
    assert offered(repo, model, "committer", names) == {"committer"}
    assert offered(repo, model, "pitch-one", names) == {"pitch-one", "listed-one"}
    assert offered(repo, model, "solo-one", names) == {"solo-one"}
    assert offered(repo, model, "left-one", names) == {"left-one", "right-one"}


def test_a_manifest_can_name_a_skill_inside_another(empty):
    empty.skill("outer", folder=".")
    empty.skill("inner", folder="outer/more")
    empty.write("outer/.codex-plugin/plugin.json", {"skills": "./more/"})
    empty.skill("sample", folder="tests/plugin/skills")
    empty.write("tests/plugin/.claude-plugin/plugin.json", {"name": "sample"})
    assert files_read(linted(empty)) == ["outer/SKILL.md", "outer/more/inner/SKILL.md"]


@pytest.mark.parametrize(
    "manifest",
    ["", "{", "[]", '{"plugins": 3}', '{"plugins": [3, null, {"source": [], "skills": {}}]}', '{"plugins": null}']
    + [json.dumps({"plugins": [{"source": source, "skills": [{}, "/etc", "a\0"]}]}) for source in (".git", "/", ".")],
)
def test_a_broken_manifest_loses_no_skill_and_fails_nothing(repo, manifest):
    repo.write(".claude-plugin/marketplace.json", manifest)
    repo.skill("other", folder="sales/skills")
    assert len(linted(repo)["skills"]) == 2


def test_a_broken_skill_that_nothing_tests_only_warns(repo):
    repo.write("drafts/next/SKILL.md", "---\nname: next\n")
    assert "never closed" in reasons(linted(repo))["drafts/next/SKILL.md"]


@pytest.mark.parametrize("folder", [".", ".a/skills", "a"])
def test_a_namesake_elsewhere_leaves_a_suite_and_its_baseline_alone(pr, model, folder):
    pr.skill(body=f"SAY {BAD}", word="anything", folder=folder)
    pr.skill("rival", body=f"SAY {BAD}", folder=folder)
    pr.commit()
    model.log.clear()
    pr.cli("check", "committer", "--base", "main", expect=0)
    assert not model.log


def test_a_namesake_at_the_top_gets_a_suite_of_another_name(repo):
    repo.skill(body="Other", folder=".")
    repo.write("committer/evals/evals.json", CASES)
    assert [suite["name"] for suite in linted(repo)["suites"]] == ["committer", "committer-skill"]


def test_a_suite_can_name_a_namesake_by_its_path(repo):
    repo.skill(body=f"SAY {BAD}", folder=".")
    repo.suite("top", [fixture("alpha")], skill="./committer")
    repo.cli("run", "top")
    assert repo.statuses(suite="top") == {"alpha": "fail"}


def test_a_skill_elsewhere_does_not_take_over_an_agents_suite(repo):
    repo.write(".github/agents/helper.agent.md", "---\ndescription: Helps.\n---\nHelp\n")
    repo.suite("helper", [fixture("alpha", {"type": "contains", "value": "x"})])
    repo.skill("helper", folder="tools")
    repo.write("tools/helper/evals/evals.json", CASES)
    subjects = {suite["name"]: "agent" in suite for suite in linted(repo)["suites"]}
    assert subjects == {"committer": False, "helper": True, "helper-skill": False}


def test_an_installed_copy_is_read_once(empty):
    for folder in (".cursor/skills", "src/skills"):
        empty.skill(folder=folder)
    report = linted(empty)
    assert files_read(report) == ["src/skills/committer/SKILL.md"]
    assert "a copy of src/skills" in reasons(report)[".cursor/skills/committer/SKILL.md"]


@pytest.fixture
def plugin(empty):
    """A baseline for a skill outside the usual folders."""
    empty.config()
    empty.skill(folder="sales/skills")
    empty.suite()
    empty.record_baseline()
    return empty


def test_a_skill_found_elsewhere_is_gated(plugin):
    plugin.skill(body=f"ON alpha SAY {BAD}\nSAY {GOOD}", folder="sales/skills")
    plugin.cli("check", "--base", "main", expect=1)
    assert plugin.only_skill["regressions"] == ["alpha"]


def test_a_command_inside_a_package_finds_its_suite_at_the_top(empty):
    empty.config()
    empty.skill(folder="web/.agents/skills")
    empty.suite()
    empty.commit()
    report = linted(empty, cwd=empty.root / "web/.agents/skills/committer")
    assert [suite["file"] for suite in report["suites"]] == ["evals/committer/fixtures.yml"]


def test_a_change_that_breaks_a_tested_skill_elsewhere_is_bad_input(empty):
    empty.fill()
    empty.skill("other", word="other", folder="sales/skills")
    empty.write("sales/skills/other/evals/evals.json", CASES)
    empty.start_branch()
    empty.write("sales/skills/other/SKILL.md", "---\nname: other\n")
    assert "never closed" in empty.cli("check", "--base", "main", expect=2).text


def test_a_skill_named_after_its_group_goes_by_its_folder(empty):
    empty.write("ui/skills/web/SKILL.md", "---\nname: ui/web\ndescription: Use for pages.\n---\nHi\n")
    report = linted(empty)
    assert [skill["name"] for skill in report["skills"]] == ["web"]
    assert "write `name: web`" in [problem["fix"] for problem in report["problems"]]


def test_a_copy_does_not_repeat_the_warnings_of_its_original(empty):
    for folder in ("skills", "src/skills"):
        empty.write(f"{folder}/plain/SKILL.md", "No front matter.\n")
    assert {problem["file"] for problem in linted(empty)["problems"]} == {"skills/plain/SKILL.md"}
