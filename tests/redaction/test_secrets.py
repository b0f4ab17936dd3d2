"""An answer is graded as it was written, and secrets are removed from all that is kept or shown."""

import json

import pytest

from tests.doubles.model import obedient, verdicts
from tests.doubles.wire import Call, Say
from tests.init.test_init_from import FILE, drafted, log_of
from tests.repo import GOOD, KEY, STARTS, fixture

PROJECT = "acme/billing-api"
HEADERS = ("--headers", f"X-Project: {PROJECT}")
GITHUB = "ghp_" + "a1B" * 12
BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
# Each text, with the part of it that is secret.
SECRETS = {
    f"use {GITHUB}": GITHUB,
    json.dumps({"out": f"a\n{GITHUB}"}): GITHUB,
    json.dumps({"out": "a\nsk-ant-api03-" + "Zq7" * 20}): "Zq7Zq7",
    "id AKIA" + "Q7" * 8: "Q7Q7",
    "xoxb-1234567890-1234567890-abcDEFghiJKL": "abcDEF",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmVkLWJ5LXVz": "c2lnbmVk",
    f"-----BEGIN PRIVATE KEY-----\n{BODY}\nAb==\n-----END PRIVATE KEY-----": BODY,
    "DB_PASS=correcthorse": "correcthorse",
    "export SMTP_PASS='tr0ub4dor &3'": "tr0ub4dor",
    '{"user": "kim", "password": "hunter2x", "api_key": "k9k9k9k9"}': "k9k9",
    "curl -s -u kim:opensesame https://example.com": "opensesame",
    "psql postgres://kim:s3cr3t!pw@db/app": "s3cr3t",
    "DB_PASS=$up3r(s3cret": "up3r",
    "password:    /x9Kq+77zz": "x9Kq",
    "login --password n0tf0ry0u": "n0tf0ry0u",
}
HARMLESS = """feat: reset the password
Reverts 9fceb02d0ae598e95dc970b74767f19372d61af8 for 123e4567-e89b-12d3-a456-426614174000.
Password: required. The secret: patience. Set DB_PASS=$DB_PASS or API_KEY=<your key> or TOKEN=your_token_here.
connect("postgres://user:password@localhost/db", password=password, token=read_token2(), max_tokens=4096)
pip install sk-learn-extras-for-everyone, as in the task-management-configuration of a bearer instrument."""


def kept_text(repo):
    files = [*repo.root.glob("evals/*/results/*"), *repo.root.glob(".skill-evals/**/*.*")]
    return "".join(file.read_text() for file in files if file.is_file())


def saying(answer):
    return lambda seen: obedient(seen) if seen.is_judge else Say(answer)


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_in_an_answer_is_not_kept(repo, model, text):
    model.brain = saying(f"feat: {text}")
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", "--mode", "with", expect=0)
    assert "***" in repo.first_trial()["answer"]
    assert SECRETS[text] not in kept_text(repo)


def test_a_harmless_answer_is_kept_as_it_is(repo, model):
    model.brain = saying(HARMLESS)
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.first_trial()["answer"] == HARMLESS


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_in_a_log_is_not_drafted(empty, text):
    _, said = drafted(empty, log_of(("deploy", text), (text, "ok")).replace("commit it", json.dumps(text)[1:-1]))
    assert SECRETS[text] not in empty.read(FILE) + said


def test_the_token_of_a_header_is_not_drafted(empty):
    env = {"SKILL_EVALS_HEADERS": "X-Gateway: Bearer opensesame"}
    draft, _ = drafted(empty, log_of(("deploy", "sent opensesame")), env=env)
    assert draft["commands"][0]["output"] == "sent ***"


@pytest.mark.parametrize("value", [PROJECT, GITHUB])
def test_an_answer_is_graded_before_it_is_redacted_and_reuse_agrees(repo, model, value):
    def brain(seen):
        if seen.is_judge:
            return verdicts(seen, lambda _criterion, answer: value in answer)
        return Say(f"feat: {value}")

    model.brain = brain
    checks = {
        "holds": {"type": "contains", "value": value[2:9]},
        "lacks": {"type": "not_contains", "value": value[:8]},
        "judged": {"type": "judge", "criterion": "Names it"},
    }
    repo.suite(fixtures=[fixture(name, check) for name, check in checks.items()])
    for _ in ("fresh", "reused"):
        model.take()
        repo.cli("run", "--mode", "with", *HEADERS, expect=0)
        assert repo.statuses() == {"holds": "pass", "lacks": "fail", "judged": "pass"}
        assert value not in kept_text(repo)
    assert model.requests == []


@pytest.mark.parametrize(
    "check", [{"type": "contains", "value": PROJECT}, {"type": "judge", "criterion": "It says billing"}]
)
def test_a_later_check_is_not_decided_on_the_redacted_copy(repo, model, check):
    model.brain = saying(f"feat: {PROJECT}")
    for checks in ([STARTS], [STARTS, check]):
        repo.suite(fixtures=[fixture("a", *checks)])
        repo.cli("run", "--mode", "with", *HEADERS, expect=0)
    assert repo.statuses() == {"a": "pass"}


def test_a_password_is_also_removed_where_it_has_no_label(repo, model):
    steps = [Call("shell", {"command": "vault read"}), Say("feat: it is hunter2x")]
    model.brain = lambda seen: obedient(seen) if seen.is_judge else steps[len(seen.results)]
    commands = [{"match": "vault", "output": "DB_PASS=hunter2x"}]
    repo.suite(fixtures=[fixture("a", {"type": "judge", "criterion": "It says please"}, commands=commands)])
    repo.cli("run", "--mode", "with", expect=0)
    assert "hunter2x" not in kept_text(repo)


def test_a_password_that_is_a_word_is_removed_only_where_it_is_one(repo, model):
    model.brain = saying("feat: start postgres with POSTGRES_PASSWORD=postgres")
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.first_trial()["answer"] == "feat: start postgres with POSTGRES_PASSWORD=***"


def test_a_red_comment_holds_no_token_of_the_answer_or_the_hunk(pr):
    pr.skill(body=f"ON alpha SAY it is now, as you asked, {GITHUB}\nSAY {GOOD}")
    ran = pr.cli("check", expect=1)
    assert "as you asked, ***" in pr.comment
    assert GITHUB[:10] not in kept_text(pr) + ran.text


def test_a_key_in_an_answer_does_not_reach_another_providers_judge(repo, model):
    model.brain = saying(f"feat: {KEY} {PROJECT}")
    repo.suite(fixtures=[fixture("a", {"type": "judge", "criterion": "It says billing"})])
    flags = ("--judge-provider", "anthropic", "--judge-model", "j", "--judge-base-url", model.origin)
    repo.cli("run", "--mode", "with", *flags, *HEADERS, env={"ANTHROPIC_API_KEY": "the-judges-key"}, expect=0)
    assert repo.statuses() == {"a": "pass"}
    assert KEY not in model.requests[-1].text
