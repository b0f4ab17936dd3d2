"""Provider `local` on a real model: the smallest of the embedded one's family."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.repo import ROOT

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = {
    "name": "a",
    "prompt": "What is the capital of France?",
    "assertions": [{"type": "contains", "value": "Paris"}],
}


@pytest.fixture
def local(empty):
    empty.python = ROOT / ".venv-local/bin/python"
    network = {name: value for name, value in os.environ.items() if name.upper().startswith(("HF_", "SSL_", "HTTP"))}
    empty.env |= {"HF_HOME": str(Path.home() / ".cache/huggingface"), **network}
    # Other tests share the cores, and torch's threads spin while they wait for one that has lost its core.
    empty.env["OMP_NUM_THREADS"] = "1"
    empty.config(provider="local", model=SMALL, max_tokens=24)
    empty.skill(body="Write one line.")
    empty.suite(fixtures=[CAPITAL])
    return empty


def test_a_model_from_the_hub_and_from_a_folder_gives_the_same_answer(local):
    local.cli("run", expect=0, timeout=600)
    from_hub = local.report("without")["details"][0]["trials"][0]
    assert from_hub["status"] == "pass" and from_hub["tokens"]["output"] > 0
    save = (
        "from transformers import AutoModelForCausalLM, AutoTokenizer\n"
        f"for kind in AutoModelForCausalLM, AutoTokenizer: kind.from_pretrained({SMALL!r}).save_pretrained('weights')"
    )
    subprocess.run([local.python, "-c", save], cwd=local.root, env=local.env, check=True)
    local.cli("run", "--mode", "without", "--model", "weights", expect=0, timeout=600)
    (report,) = local.root.glob("evals/committer/results/*-weights.json")
    assert from_hub["answer"] in report.read_text()
    assert "cannot load" in local.cli("run", "--model", "evals", expect=3).err


def test_an_interrupt_does_not_wait_for_the_model(local):
    local.suite(fixtures=[CAPITAL, {**CAPITAL, "name": "b", "prompt": "Write a very long story."}], max_tokens=2000)
    process = local.start("run", "--mode", "without", "--concurrency", 1)
    assert "[1/2]" in next(line for line in process.stderr if line.startswith("["))
    process.send_signal(signal.SIGINT)
    _, progress = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "[2/2]" not in progress
