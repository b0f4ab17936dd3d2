"""Finding and starting Copilot, Claude Code and Codex."""

import pytest

from tests.repo import KEY


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("copilot", "COPILOT_GITHUB_TOKEN"), ("claude-code", "CLAUDE_CODE_OAUTH_TOKEN"), ("codex", "CODEX_API_KEY")],
)
def test_a_missing_credential_or_program_is_a_clear_error(repo, tmp_path, provider, variable):
    # An empty PATH, so that no agent of this machine can be found.
    env = {"SKILL_EVALS_API_KEY": None, "SKILL_EVALS_BASE_URL": None, "PATH": str(tmp_path / "none")}
    assert variable in repo.cli("run", "--provider", provider, env=env, expect=3).err
    assert "npm install -g" in repo.cli("run", "--provider", provider, env={**env, variable: KEY}, expect=3).err


def test_in_the_action_copilot_gets_the_workflows_token_and_no_other_input(job, pr, tmp_path):
    (tmp_path / "bin").mkdir()
    (double := tmp_path / "bin/copilot").write_text(
        f"#!/bin/sh\nenv > {tmp_path}/seen\necho No authentication found >&2\nexit 1\n"
    )
    double.chmod(0o755)
    # Not confined, since the double writes outside the trial.
    options = {"provider": "copilot", "api_key": "", "base_url": "", "concurrency": 1, "allow_shell": "true"}
    ran = job.pull_request(
        expect=3, env={"PATH": f"{double.parent}:{pr.env['PATH']}", "ACTIONS_RUNTIME_TOKEN": "x"}, **options
    )
    seen = (tmp_path / "seen").read_text()
    assert "COPILOT_GITHUB_TOKEN=ghs_" in seen and "INPUT_" not in seen and "ACTIONS_" not in seen
    assert "copilot-requests: write" in ran.out and f"GH_HOST=127.0.0.1:{job.github.server_port}" in seen
