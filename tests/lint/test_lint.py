"""The `lint` command."""

import json

import pytest

from tests.repo import FIRES, SILENT, fixture

FILE = "evals/committer/fixtures.yml"


def problems(repo, expect=0):
    found = json.loads(repo.cli("lint", "--format", "json", expect=expect).out)
    assert list(found)[:3] == ["skills", "suites", "problems"]
    return [f"{each['file']}:{each['line']} {each['severity']} {each['message']}" for each in found["problems"]]


def test_a_clean_repository_has_no_problems_and_needs_no_provider(repo):
    (repo.root / "evals/config.yml").unlink()
    repo.suite(fixtures=[fixture("a"), fixture("b", SILENT)])
    repo.write(".agents/skills/committer/SKILL.md", "---\nname: committer\ndescription: >\n  Long.\ntags: [a]\n---\n")
    assert problems(repo) == []


@pytest.mark.parametrize(
    ("folder", "text", "said"),
    [
        ("a", "---\nname: a\ndescription: Use when: x\n---\n", ":3 warning Copilot drops"),
        ("a", f"---\nname: a\ndescription: {'x' * 1025}\n---\n", ":3 warning the description has 1,025"),
        ("a", "---\nname: b\ndescription: x\n---\n", ":2 warning the name"),
        ("a", "---\nname: a\ndescription: Fix issue #12\n---\n", ":3 warning YAML drops"),
        ("a", "Just text.", ":1 warning the skill has no front matter"),
        ("a", "---\nname: a\ndescription: x\ndisable-model-invocation: true\n---\n", ":4 warning `disable-model"),
        ("_disabled-a", "---\nname: a\ndescription: x\n---\n", ":1 warning agents still load"),
    ],
)
def test_lint_warns_of_skills_that_agents_treat_otherwise(repo, folder, text, said):
    repo.write(f"skills/{folder}/SKILL.md", text)
    assert any(each.startswith(f"skills/{folder}/SKILL.md{said}") for each in problems(repo))


def test_skills_that_are_off_never_reach_the_catalog(repo, model):
    repo.skill("_disabled-old", word="commit for")
    repo.write("skills/manual/SKILL.md", "---\nname: manual\ndescription: x\ndisable-model-invocation: true\n---\n")
    repo.write("skills/colon/SKILL.md", "---\nname: colon\ndescription: Use when: x\n---\n")
    repo.cli("run", "--mode", "with", expect=0)
    assert model.requests[0].system.endswith("skills:\n- colon: Use when: x\n- committer: Use for commit.")


def test_lint_warns_of_a_catalog_past_the_budget_and_of_no_must_not_fire_case(repo):
    for number in range(16):
        repo.skill(f"s{number}", word="x" * 990)
    found = "\n".join(problems(repo))
    assert "budget of 15,000" in found and f"{FILE}:1 warning no fixture checks that the skill stays silent" in found


def test_lint_finds_fixtures_that_cannot_fail_or_pass(repo):
    def check(kind, value, **more):
        return {"type": kind, "value": value, **more}

    cases = {
        "cannot fail": [[check("matches", ".*")], [check("min_length", 0)], [FIRES, check("matches", "x?")]],
        "cannot pass": [
            [FIRES, SILENT],
            [check("contains", "abc"), check("not_contains", "B", ignore_case=True)],
            [check("min_length", 9), check("max_length", 5)],
            [check("starts_with", "feat"), check("starts_with", "fix")],
            [check("equals", "abc"), check("matches", r"\d")],
            [check("tool_called", "deploy")],
        ],
        "fine": [
            [check("contains", "abc"), check("not_contains", "abc", scope="first_line")],
            [check("contains", "a long phrase"), check("max_length", 5, scope="first_line")],
            [check("contains", "abc", ignore_case=True), check("not_contains", "abc")],
            [check("matches", "^.{0,72}$")],
            [check("file_exists", "out.txt")],
            [check("tool_called", "shell")],
        ],
    }
    named = {f"{kind[-4:]}{index}": (kind, each) for kind, group in cases.items() for index, each in enumerate(group)}
    repo.suite(fixtures=[fixture(name, *assertions) for name, (_, assertions) in named.items()])
    found = problems(repo)
    for name, (kind, _) in named.items():
        said = {"is not evaluated" in each for each in found if f'"{name}"' in each}
        assert said == (set() if kind == "fine" else {True}), name


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("{type: json_schema, schema: {nullable: true}}", 'keyword "nullable" checks nothing'),
        ("{type: file_contains, path: a.txt, value: new}", None),
        ("type: contains\n    value: feat # a comment", None),
        ("{type: json_schema, schema: {properties: {format: {const: {any: 1}}}}}", None),
    ],
)
def test_lint_warns_of_assertions_that_do_not_mean_what_they_seem_to(repo, typed, said):
    repo.write(FILE, f"- name: a\n  prompt: b\n  files: {{a.txt: old}}\n  assertions:\n  - {typed}\n")
    found = [each for each in problems(repo) if "stays silent" not in each]
    assert [said in each for each in found] == ([True] if said else [])


@pytest.mark.parametrize("folder", ["evals", "evals/group/committer", ".agents/skills/committer/evals"])
def test_lint_names_a_suite_in_the_wrong_place(repo, folder):
    repo.write(f"{folder}/fixtures.yml", repo.read(FILE))
    assert f"{folder}/fixtures.yml:1 warning this file is not read" in problems(repo)


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("evals/committer/evals.json", '// mine\n{"evals": []}', "JSON has no comments"),
        ("evals/config.yml", "provider: opnai\nmodel: m1\n", "did you mean `openai`"),
        (".agents/skills/committer/SKILL.md", "---\nname: committer\n", "never closed"),
        (FILE, "- name: a\n  prompt: b\n  assertions:\n  - type: matches\n    pattern: [A-Z]+\n", "single quotes"),
        (FILE, "- name: a\n  prompt: it\n    closes #12\n  assertions: [{type: contains, value: b}]\n", "#12"),
    ],
)
def test_one_mistake_gives_one_error(repo, file, text, said):
    repo.write(file, text)
    errors = repo.cli("check", expect=2).err
    assert errors.count(": error: ") == 1 and said in errors


def test_lint_exits_2_for_errors_reports_included(repo):
    repo.write(
        "evals/committer/results/2020-01-01-with-skill.json", '{"details": [\n{"fixture": "a", "status": "meh"}]}'
    )
    assert "with-skill.json:2 error the report is not valid at `status`" in problems(repo, expect=2)[0]
    assert "1 error, 1 warning" in repo.cli("lint", expect=2).out


def test_lint_groups_warnings_of_one_kind_and_puts_the_gravest_first(repo):
    for number in range(42):
        repo.skill(f"s{number}")
    repo.suite(fixtures=[fixture("a"), fixture("b", {"type": "min_length", "value": 0})])
    out = repo.cli("lint", expect=0).out
    assert out.count("no suite tests this skill") == 1 and "and 41 more like it" in out
    assert out.index("every answer meets it") < out.index("no suite tests")
    assert sum("no suite tests" in each for each in problems(repo)) == 42


@pytest.mark.parametrize(
    ("check", "is_optional"),
    [
        ("Optionally names the ticket", True),
        ("May mention the branch", True),
        ("The answer may add a footer", True),
        ("May not mention the branch", False),
        ("Optional: names the ticket", True),
        ("optional: false is set", False),
        ("May 5 is the date", False),
        ("Names the optional flag", False),
    ],
)
def test_lint_points_out_checks_that_read_as_optional(repo, check, is_optional):
    repo.write("evals/committer/evals.json", [{"prompt": "commit it", "assertions": [check]}])
    assert any("reads as optional" in each for each in problems(repo)) == is_optional


def test_lint_says_that_paths_needs_a_matching_file(repo):
    repo.write("skills/a/SKILL.md", "---\nname: a\ndescription: x\npaths: ['*.py']\n---\n")
    assert any(each.startswith("skills/a/SKILL.md:4 warning with `paths:`") for each in problems(repo))


def test_lint_accounts_for_every_skill_file_and_case(repo):
    repo.write("skills/committer/SKILL.md", repo.read(".agents/skills/committer/SKILL.md"))
    repo.write("skills/broken/SKILL.md", "---\nname: broken\n")
    repo.skill("sample", folder="tests/fixtures")
    repo.write("evals/committer/evals.json", [{"prompt": "a", "assertions": ["Is kind"]}, {"prompt": "b"}])
    repo.commit()
    found = json.loads(repo.cli("lint", "--format", "json", expect=2).out)
    assert {each["file"]: each["status"] for each in found["skill_files"]} == {
        ".agents/skills/committer/SKILL.md": "read",
        "skills/committer/SKILL.md": "passed_over",
        "skills/broken/SKILL.md": "not_runnable",
        "tests/fixtures/sample/SKILL.md": "passed_over",
    }
    assert [(each["read"], len(each["unrunnable"])) for each in found["case_files"]] == [(6, 0), (1, 1)]
    assert [each["fixture"] for each in found["suites"][0]["not_evaluated"]] == ["b"]
    out = repo.cli("lint", expect=2).out
    assert "SKILL.md files: 1 read, 2 passed over, 1 not runnable." in out
    assert "Cases: 8 read.\nChecks that are not evaluated: 1, of which 0 accepted." in out


def test_lint_names_the_cases_of_a_found_file_of_which_none_can_be_run(repo):
    repo.skill("found", folder="tools/kit/skills")
    repo.write("tools/kit/skills/found/evals/evals.json", [{"name": "bare", "prompt": "b"}])
    _, suite = json.loads(repo.cli("lint", "--format", "json", expect=0).out)["suites"]
    assert [case["fixture"] for case in suite["not_evaluated"]] == ["bare"]


def test_a_named_run_keeps_to_the_warnings_of_its_suite(repo):
    repo.write("skills/a/SKILL.md", "Just text.")
    assert "front matter" not in repo.cli("run", "committer", "--mode", "with", expect=0).err
    assert "front matter" in repo.cli("run", "--mode", "with", expect=0).err
