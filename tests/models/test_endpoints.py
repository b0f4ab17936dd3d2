"""Gateways and clouds: headers, tokens that expire, private certificates, and which model answers."""

import shlex
import ssl
import subprocess
import sys

import pytest

from tests.doubles import wire
from tests.doubles.http import Raw
from tests.doubles.model import ModelServer, obedient
from tests.doubles.wire import Say
from tests.repo import GOOD, KEY, STARTS, fixture

PROVIDERS = ["openai", "anthropic", "openai-compatible"]
NO_KEY = {"SKILL_EVALS_API_KEY": None}
SECRET = "gw-5f2a9c41d7"
REFUSED = Raw(401, {"error": {"message": "expired"}})
MINT = """import pathlib
log = pathlib.Path(__file__).parent.parent / "minted"
with log.open("a") as file:
    file.write(".")
print(f"minted-token-{len(log.read_text())}")
"""


def is_kept(repo, text):
    return any(text.encode() in file.read_bytes() for file in repo.root.rglob("*") if file.is_file())


def key_command(repo, script=MINT):
    repo.write("mint.py", script)
    return f"{shlex.quote(sys.executable)} mint.py"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_header_can_stand_in_for_the_key_and_is_never_kept(repo, model, provider):
    repo.config(provider=provider)
    model.brain = lambda seen: Say(f"feat: {SECRET}")
    headers = f"\r\nauthorization: Bearer {SECRET}\r\n  X-Route : eu:1\r\nX-Withheld:\r\n"
    assert SECRET not in repo.cli("run", "--headers", headers, env=NO_KEY, expect=0).text
    sent = model.requests[0].headers
    assert (sent["authorization"], sent["x-route"]) == (f"Bearer {SECRET}", "eu:1")
    assert not {"x-api-key", "x-withheld"} & sent.keys() and not is_kept(repo, SECRET)


@pytest.mark.parametrize("text", [SECRET, f'{{"key": "{SECRET}"}}', f"A: {SECRET}\na: b", f"A: “{SECRET}”"])
def test_bad_headers_are_refused_by_line_and_not_shown(repo, text):
    said = repo.cli("run", "--headers", text, expect=2).text
    assert "line " in said and SECRET not in said


@pytest.mark.parametrize("name", ["headers", "key-command"])
def test_neither_is_read_from_the_repository(repo, name):
    repo.config(**{name: "a: b"})
    assert "never read from the repository" in repo.cli("run", expect=2).err


def test_a_judge_on_another_server_gets_neither(repo, model):
    repo.suite(fixtures=[fixture("alpha", {"type": "judge", "value": "It says done"})])
    flags = ("--headers", f"X-Gate: {SECRET}", "--key-command", key_command(repo), "--mode", "with")
    repo.cli("run", *flags, env=NO_KEY, expect=0)
    assert model.requests[-1].is_judge and model.requests[-1].headers["x-gate"] == SECRET
    with ModelServer() as other:
        flags += ("--judge-provider", "openai-compatible", "--judge-model", "j", "--judge-base-url", other.url)
        repo.cli("run", *flags, env=NO_KEY, expect=0)
    assert not {"x-gate", "authorization"} & other.requests[0].headers.keys()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_expired_token_is_renewed_once_for_all_workers(repo, model, provider):
    repo.config(provider=provider)

    def brain(seen):
        token = seen.headers["authorization"]
        return REFUSED if token.endswith("-1") and len(model.requests) > 3 else Say(f"feat: {token}")

    model.brain = brain
    ran = repo.cli("run", "--key-command", key_command(repo), "--retries", 0, expect=0)
    assert (repo.root.parent / "minted").read_text() == ".."
    assert model.requests[-1].headers["authorization"] == "Bearer minted-token-2"
    assert "minted-token-1" not in ran.text and not is_kept(repo, "minted-token-2")


def test_a_new_token_that_is_refused_too_stops_the_run(repo, model):
    model.brain = lambda seen: REFUSED
    ran = repo.cli("run", "--key-command", key_command(repo), "--concurrency", 1, expect=3)
    assert "refused the key" in ran.text and len(model.requests) == 2


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (f"print('{SECRET}'); exit('log in first {SECRET}')", "log in first"),
        ("", "printed nothing"),
        (f"print('Welcome\\n{SECRET}')", "more than a token"),
        (f"print('\"{SECRET}\"')", "more than a token"),
    ],
)
def test_a_key_command_that_gives_no_token(repo, model, script, said):
    ran = repo.cli("run", "--key-command", key_command(repo, script), expect=3)
    assert said in ran.text and SECRET not in ran.text and not model.requests


def test_a_fork_and_a_dry_run_start_no_key_command(job, pr, model):
    command = key_command(pr)
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    pr.cli("check", "--dry-run", "--key-command", command, env=NO_KEY, expect=0)
    job.pull_request(expect=3, head_repository="fork/skills", api_key="", key_command=command)
    assert not (pr.root.parent / "minted").exists()
    job.pull_request(expect=0, api_key="", key_command=command)
    assert model.requests[-1].headers["authorization"] == "Bearer minted-token-1"


def test_anthropics_token_workspace_and_version(repo, model):
    repo.config(provider="anthropic")
    repo.cli("run", env={**NO_KEY, "ANTHROPIC_AUTH_TOKEN": KEY, "ANTHROPIC_WORKSPACE_ID": "wrkspc_1"}, expect=0)
    sent = model.requests[0].headers
    assert sent["authorization"] == f"Bearer {KEY}" and "x-api-key" not in sent
    assert (sent["anthropic-workspace-id"], sent["anthropic-version"]) == ("wrkspc_1", "2023-06-01")


def test_a_private_certificate_authority(repo, tmp_path):
    pem, key = tmp_path / "ca.pem", tmp_path / "ca.key"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server = ModelServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    run = ("run", "--base-url", server.url.replace("http:", "https:"))
    with server:
        assert "set SSL_CERT_FILE" in repo.cli(*run, expect=3).text
        assert "cannot be read" in repo.cli(*run, env={"SSL_CERT_FILE": "gone.pem"}, expect=3).text
        assert "holds no certificate" in repo.cli(*run, env={"SSL_CERT_FILE": key}, expect=3).text
        repo.cli(*run, env={"SSL_CERT_FILE": pem}, expect=0)


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (400, {"error": {"message": "You have reached your specified workspace API usage limits."}}, "is spent"),
        (403, "<!DOCTYPE html><html><style>p{}</style><h1>Access denied</h1>", "web page: Access denied"),
        (400, {"error": {"message": "gemma does not support tools"}}, "`routing: prompt`"),
        (404, {"error": {"message": "No endpoints found that support tool use."}}, "`routing: prompt`"),
    ],
)
def test_an_error_names_its_real_cause(repo, model, status, body, said):
    model.brain = lambda seen: Raw(status, body)
    assert said in repo.cli("run", expect=3).text


def test_reasoning_is_asked_for_until_the_model_refuses(repo, model):
    refusal = Raw(400, {"error": {"message": "Encrypted content is not supported with this model."}})
    model.brain = lambda seen: refusal if "include" in seen.body else obedient(seen)
    repo.cli("run", "--concurrency", 1, expect=0)
    assert [seen.body["include"] for seen in model.requests if "include" in seen.body] == [
        ["reasoning.encrypted_content"]
    ]


def test_an_empty_schema_is_left_out_only_where_it_is_refused(repo, model):
    repo.config(provider="openai-compatible")
    repo.suite(fixtures=[fixture("alpha", STARTS, files={"a.txt": "a"})])
    refusal = Raw(400, {"error": {"message": "parameters.properties: should be non-empty for OBJECT type"}})
    model.brain = lambda seen: refusal if '"properties": {}' in seen.text else obedient(seen)
    repo.cli("run", "--concurrency", 1, expect=0)
    assert [seen.reply is None for seen in model.requests] == [True, False, False, False]


def test_a_model_never_carries_over_to_another_provider(repo, model):
    refusal = repo.cli("run", "--provider", "anthropic", expect=2).err
    assert "`anthropic` needs a model" in refusal and "pass --model" in refusal
    repo.suite(provider="anthropic", model="m2")
    repo.cli("run", "--provider", "openai", expect=0)
    assert {seen.body["model"] for seen in model.take()} == {"m1"}
    repo.config(judge_model="j1")
    repo.suite(fixtures=[fixture("alpha", {"type": "judge", "value": "It says done"})])
    repo.cli("run", "--provider", "anthropic", "--model", "m3", expect=0)
    assert {seen.body["model"] for seen in model.take()} == {"m3"}


def test_the_comment_warns_when_another_model_answered(pr, model):
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    pr.cli("check", expect=0)
    assert "different models" not in pr.comment
    model.brain = lambda seen: Raw(200, wire.FORMATS[seen.api](obedient(seen), "other"))
    pr.skill(body=f"Be short.\nSAY {GOOD}")
    pr.cli("check", expect=0)
    assert "different models: `m1-0101` and `other`" in pr.comment


def test_claude_code_on_a_cloud_needs_no_key_and_gets_only_that_clouds_variables(repo, tmp_path):
    (tmp_path / "bin").mkdir()
    (double := tmp_path / "bin/claude").write_text(
        f"#!/bin/sh\nenv > {tmp_path}/seen\necho $AWS_SECRET_ACCESS_KEY >&2\nexit 1\n"
    )
    double.chmod(0o755)
    env = {**NO_KEY, "SKILL_EVALS_BASE_URL": None, "PATH": f"{double.parent}:/usr/bin:/bin"}
    env |= {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_SECRET_ACCESS_KEY": SECRET, "AZURE_CLIENT_ID": "x"}
    # Not confined, since the double writes outside the trial.
    env["SKILL_EVALS_ALLOW_SHELL"] = "true"
    assert SECRET not in repo.cli("run", "--provider", "claude-code", "--concurrency", 1, env=env, expect=3).text
    seen = (tmp_path / "seen").read_text()
    assert "CLAUDE_CODE_USE_BEDROCK=1" in seen and SECRET in seen
    assert "AZURE" not in seen and "ANTHROPIC_API_KEY" not in seen


def test_copilot_gets_no_header_that_it_would_mask_in_answers(repo):
    repo.config(provider="copilot")
    assert "short value of `X-Region`" in repo.cli("run", "--headers", "X-Region: eu", env={"PATH": ""}, expect=2).err
