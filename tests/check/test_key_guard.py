"""A general key goes only to the provider of the base, or of a flag, variable or input."""

import pytest
import yaml

from tests.repo import FIRES, KEY, fixture

JUDGED = [fixture("alpha", FIRES, {"type": "judge", "criterion": "Says done"})]
NO_GENERAL_KEY = {"SKILL_EVALS_API_KEY": None}


def on_main(repo):
    repo.git("checkout", "-q", "main")
    repo.start_branch()


def move_the_config(repo):
    repo.config(provider="anthropic")


def move_a_suite(repo):
    repo.suite(provider="anthropic", model="m1")


def add_a_suite(repo):
    repo.skill("other", word="other")
    repo.suite("other", word="other", provider="anthropic", model="m1")


@pytest.mark.parametrize("change", [move_the_config, move_a_suite, add_a_suite])
@pytest.mark.parametrize("task", ["check", "run"])
def test_a_pull_request_cannot_send_the_key_to_another_provider(job, model, change, task):
    change(job.author)
    assert "would send `api-key` to `anthropic`" in job.pull_request(2, task=task).text
    assert model.requests == []


@pytest.mark.parametrize("at_base", [{"next": {"model": "m2"}}, {}])
def test_nor_through_a_profile(pr, model, at_base):
    pr.config(profiles=at_base)
    on_main(pr)
    pr.config(profiles={"next": {"provider": "anthropic", "model": "m2"}})
    assert "would send `api-key`" in pr.cli("check", "--profile", "next", expect=2).text
    assert model.requests == []


def test_nor_the_judges_key(pr, model):
    pr.suite(fixtures=JUDGED, judge_provider="anthropic", judge_model="m1")
    ran = pr.cli("check", "--provider", "openai", env={"SKILL_EVALS_JUDGE_API_KEY": KEY}, expect=2)
    assert "would send `judge-api-key` to `anthropic`" in ran.text
    assert "--judge-provider anthropic" in ran.text
    assert model.requests == []


@pytest.mark.parametrize(
    ("flags", "secret"),
    [(("--headers", "X-Token: 0123456789"), "`headers`"), (("--key-command", "echo token"), "`key-command`")],
)
def test_nor_headers_or_a_commands_token(pr, model, flags, secret):
    move_the_config(pr)
    ran = pr.cli("check", *flags, env=NO_GENERAL_KEY | {"ANTHROPIC_API_KEY": KEY}, expect=2)
    assert f"{secret} to `anthropic`" in ran.text
    assert model.requests == []


def test_a_config_that_is_broken_at_the_base_vouches_for_nobody(pr, model):
    pr.write("evals/config.yml", "provider: [openai\n")
    on_main(pr)
    move_the_config(pr)
    assert "would send `api-key`" in pr.cli("check", expect=2).text


@pytest.mark.parametrize(
    "env",
    [{"SKILL_EVALS_PROVIDER": "anthropic"}, NO_GENERAL_KEY | {"ANTHROPIC_API_KEY": KEY}],
    ids=["named", "own key"],
)
def test_the_caller_can_allow_the_move(pr, model, env):
    move_the_config(pr)
    pr.cli("check", env=env, expect=0)
    assert {seen.api for seen in model.requests} == {"messages"}


def test_under_the_workflow_of_init_a_move_is_refused_until_the_workflow_moves_too(job, model):
    repo, file = job.author, ".github/workflows/skill-evals.yml"
    repo.cli("init", "committer", expect=0)
    on_main(repo)
    steps = yaml.safe_load(repo.read(file))["jobs"]["skill-evals"]["steps"]
    (given,) = [step["with"] for step in steps if "/skill-evals@" in step["uses"]]
    given["api-key"] = KEY
    move_the_config(repo)
    assert "the workflow's key is for `openai`" in job.pull_request(2, **given).text
    assert model.requests == []
    repo.write(file, repo.read(file).replace("provider: openai", "provider: anthropic"))
    job.pull_request(0, **given | {"provider": "anthropic"})
