"""Skills behave on the built-in loop as they do in real agents."""

import re

import pytest

from skill_evals.store.fingerprints import Presentation
from tests.doubles.wire import Call, Say
from tests.repo import FIRES, GOOD, STARTS, fixture


@pytest.mark.parametrize("routing", ["tools", "prompt"])
def test_a_call_by_name_fills_the_arguments_and_leaves_no_trace_without_the_skill(empty, model, routing):
    repo = empty
    repo.config(routing=routing)
    text = "---\nname: deploy\ndescription: Ships.\ndisable-model-invocation: true\n---\nSAY feat $1 of $ARGUMENTS\n"
    repo.write(".agents/skills/deploy/SKILL.md", text)
    answer = {"type": "equals", "value": "feat eu of staging eu"}
    repo.suite("deploy", [{"name": "a", "prompt": "/deploy staging eu", "assertions": [FIRES, answer]}])
    repo.cli("run", expect=0)
    assert repo.report(suite="deploy")["passed"] == 1
    without = [seen for seen in model.requests if "deploy" not in seen.text]
    assert {seen.prompt for seen in without} == {"staging eu"}
    assert not any(seen.tools or "skill" in seen.system for seen in without)


def test_a_linked_file_is_read_and_gated_but_evals_are_not_given(repo, model):
    def brain(seen):
        steps = [Call("skill", {"name": "committer"})]
        steps.append(Call("read_skill_file", {"name": "committer", "path": "../../references/style.md"}))
        if not seen.tools:
            return Say("no")
        return steps[len(seen.results)] if len(seen.results) < 2 else Say(seen.results[-1])

    model.brain = brain
    repo.fill()
    repo.skill(body="See ../../references/style.md and ../../../evals/config.yml.")
    repo.write(".agents/references/style.md", GOOD)
    assert "evals hold the expected answers" in repo.cli("lint").text
    repo.record_baseline()
    repo.write(".agents/references/style.md", "gutted")
    repo.cli("check", "--base", repo.base, expect=1)


def test_a_script_without_a_shell_gets_a_hint(repo):
    repo.config()
    repo.skill(body="Run ${CLAUDE_SKILL_DIR}/scripts/x.sh")
    repo.write(".agents/skills/committer/scripts/x.sh", "echo feat")
    repo.suite(fixtures=[fixture("alpha", STARTS)])
    assert "`files: {}`" in repo.cli("run").text
    repo.suite(fixtures=[fixture("alpha", STARTS, files={})])
    assert "no shell" not in repo.cli("run").text


def test_a_binary_output_is_not_graded_as_text(repo, model):
    write = Call("write_file", {"path": "out.pdf", "content": "%PDF-1.4 total"})
    model.brain = lambda seen: Say(GOOD) if seen.results else write
    repo.fill()
    repo.suite(fixtures=[fixture("alpha", {"type": "file_contains", "path": "out.pdf", "value": "total"})])
    repo.cli("run", "--allow-write", "--mode", "with")
    assert "`script` check" in repo.report()["details"][0]["reason"]


def _write_skill(repo, front_matter="", body=f"SAY {GOOD}", folder=".agents/skills"):
    text = f"---\nname: committer\ndescription: Use for commit.\n{front_matter}---\n{body}\n"
    repo.write(f"{folder}/committer/SKILL.md", text)


@pytest.mark.parametrize("routing", ["tools", "prompt"])
@pytest.mark.parametrize("written", ["After tests, Before a push", "[After tests, Before a push]"])
def test_the_catalog_shows_when_to_use_after_the_description(repo, model, routing, written):
    repo.config(routing=routing)
    _write_skill(repo, f"when_to_use: {written}\n")
    repo.suite(fixtures=[fixture("alpha")])
    repo.cli("run", "--mode", "with", expect=0)
    assert "- committer: Use for commit. - After tests, Before a push" in model.requests[0].text


@pytest.mark.parametrize(
    ("body", "flags", "is_told"),
    [("Be brief.", (), False), ("Read references/style.md.", (), True), ("Be brief.", ("--allow-shell",), True)],
)
def test_the_folder_is_told_to_a_skill_that_names_its_files_or_has_a_shell(repo, model, body, flags, is_told):
    repo.skill(body=f"{body}\nSAY {GOOD}")
    repo.write(".agents/skills/committer/references/style.md", "Short.")
    repo.suite(fixtures=[fixture("alpha")])
    repo.cli("run", "--mode", "with", *flags, expect=0)
    first_line = model.requests[-1].results[0].partition("\n")[0]
    if is_told:
        assert first_line.startswith("This skill's folder") and first_line.endswith(".agents/skills/committer")
    else:
        assert first_line == body


def test_a_link_from_the_plugins_root_leads_to_its_file_and_is_gated(empty, model):
    def brain(seen):
        if not seen.tools:
            return Say("no")
        if not seen.results:
            return Call("skill", {"name": "committer"})
        if len(seen.results) == 1:
            path = re.search(r"See (\S+) first", seen.results[0])[1]
            return Call("read_skill_file", {"name": "committer", "path": path})
        return Say(seen.results[-1])

    repo = empty
    model.brain = brain
    repo.config()
    repo.suite()
    _write_skill(repo, body="See ${CLAUDE_PLUGIN_ROOT}/shared/style.md first.", folder="plugins/git/skills")
    repo.write("plugins/git/shared/style.md", GOOD)
    repo.write("shared/style.md", "another file")
    repo.record_baseline()
    assert not any("CLAUDE_PLUGIN_ROOT" in seen.text for seen in model.take())
    repo.write("shared/style.md", "edited")
    repo.cli("check", "--base", repo.base, expect=0)
    assert model.requests == []
    repo.write("plugins/git/shared/style.md", "gutted")
    repo.cli("check", "--base", repo.base, expect=1)


def test_when_to_use_routes_the_other_suites_again_and_an_unlisted_key_does_not(repo, model):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", word="branch")
    repo.record_baseline()
    for front_matter, is_routed_again in [("license: MIT\n", False), ("when_to_use: After tests\n", True)]:
        model.take()
        _write_skill(repo, front_matter)
        repo.cli("check", "--base", repo.base, expect=0)
        assert any(seen.prompt.startswith("branch") for seen in model.requests) == is_routed_again


@pytest.mark.parametrize(
    ("routing", "body", "is_stale"),
    [
        ("tools", "Be brief.", False),
        ("tools", "Read references/style.md.", True),
        ("prompt", "Read references/style.md.", False),
        ("prompt", "Read ${CLAUDE_SKILL_DIR}/references/style.md.", True),
    ],
)
def test_an_answer_given_without_the_folder_is_stale_exactly_where_the_request_tells_it(
    repo, model, monkeypatch, routing, body, is_stale
):
    repo.config(routing=routing)
    repo.skill(body=f"{body}\nSAY {GOOD}")
    repo.write(".agents/skills/committer/references/style.md", "Short.")
    repo.suite(fixtures=[fixture("alpha")])
    # The first release never told the folder, and its fingerprints say so.
    with monkeypatch.context() as as_released:
        as_released.setattr(Presentation, "tells_folder", lambda *_: False)
        repo.cli("run", "--mode", "with", expect=0)
    assert any(".agents/skills/committer" in seen.text for seen in model.take()) == is_stale
    repo.cli("run", "--mode", "with", expect=0)
    assert bool(model.requests) == is_stale
