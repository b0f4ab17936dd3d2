"""Skills behave on the built-in loop as they do in real agents."""

import pytest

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
    assert "--allow-shell" in repo.cli("run").text


def test_a_binary_output_is_not_graded_as_text(repo, model):
    write = Call("write_file", {"path": "out.pdf", "content": "%PDF-1.4 total"})
    model.brain = lambda seen: Say(GOOD) if seen.results else write
    repo.fill()
    repo.suite(fixtures=[fixture("alpha", {"type": "file_contains", "path": "out.pdf", "value": "total"})])
    repo.cli("run", "--allow-write", "--mode", "with")
    assert "`script` check" in repo.report()["details"][0]["reason"]
