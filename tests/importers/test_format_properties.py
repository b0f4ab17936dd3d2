"""Properties of the readers of other formats, and their bounded fuzzing run."""

import csv
import io
import json
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_evals.domain.text import normalize
from skill_evals.files.trees import FolderTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.suites.loading import RepositoryLoader
from tests.fuzzing import FOUND_SEEDS, fuzz_found
from tests.other_suites import SKILL

TEXT = st.text("ab é汉😀:#,;'\"\\{}[]*&-.1", max_size=12).map(lambda text: normalize(f"Say the {text} word"))
# Each case is a prompt, and a criterion or None.
CASES = st.lists(st.tuples(TEXT, st.none() | TEXT), min_size=1, max_size=4, unique_by=lambda case: case[0]).filter(
    lambda cases: cases[0][1]
)


def listed(criterion):
    return [criterion] if criterion else []


def claude(cases):
    for number, (prompt, criterion) in enumerate(cases):
        graders = [{"type": "llm", "criteria": each} for each in listed(criterion)]
        yield f"evals/c{number}/case.yaml", {"execution": {"prompt": prompt}, "graders": graders}


def waza(cases):
    yield "suite/eval.yaml", {"skill": "notes", "tasks": ["tasks/*.yaml"]}
    for number, (prompt, criterion) in enumerate(cases):
        graders = [{"type": "prompt", "config": {"prompt": each}} for each in listed(criterion)]
        yield f"suite/tasks/c{number}.yaml", {"inputs": {"prompt": prompt}, "graders": graders}


def dotnet(cases):
    # A scenario always checks activation, so only one without a prompt cannot be run.
    scenarios = [{"prompt": prompt, "rubric": [criterion]} if criterion else {} for prompt, criterion in cases]
    yield "tests/notes/eval.yaml", {"scenarios": scenarios}


def skill_up(cases):
    files = [f"evals/c{number}.yaml" for number in range(len(cases))]
    yield "skills/notes/evals/eval.yaml", {"schema_version": "v1alpha1", "cases": {"files": files}}
    for file, (prompt, criterion) in zip(files, cases, strict=True):
        judge = {"type": "agent_judge", "criteria": listed(criterion)}
        yield f"skills/notes/{file}", {"input": {"prompt": prompt}, "judge": judge}


def tessl(cases):
    for number, (prompt, criterion) in enumerate(cases):
        checklist = [{"description": each} for each in listed(criterion)]
        yield f"evals/c{number}/task.md", prompt
        yield f"evals/c{number}/criteria.json", json.dumps({"checklist": checklist})


def vally(cases):
    stimuli = [{"prompt": prompt, "rubric": listed(criterion)} for prompt, criterion in cases]
    yield "evals/all.eval.yaml", {"tags": {"skill": "notes"}, "stimuli": stimuli}


def dialect(cases):
    written = [{"prompt": prompt, "expected_behaviors": listed(criterion)} for prompt, criterion in cases]
    yield "evaluations/all.json", json.dumps({"skill": "notes", "output_evals": written})


def json_lines(cases):
    lines = [json.dumps({"prompt": prompt, "assertions": listed(criterion)}) for prompt, criterion in cases]
    yield "skills/notes/evals.jsonl", "\n".join(lines)


def spreadsheet(cases):
    text = io.StringIO()
    csv.writer(text).writerows([("prompt", "expected_behaviors"), *cases])
    yield "skills/notes/eval.csv", text.getvalue()


@pytest.mark.parametrize("written", [claude, waza, dotnet, skill_up, tessl, vally, dialect, json_lines, spreadsheet])
@settings(max_examples=25)
@given(cases=CASES, encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_each_case_is_read_as_written_or_named(written, cases, encoding):
    with tempfile.TemporaryDirectory() as top:
        for path, content in (*SKILL.items(), *written(cases)):
            text = content if isinstance(content, str) else yaml.safe_dump(content, allow_unicode=True)
            Path(top, path).parent.mkdir(parents=True, exist_ok=True)
            Path(top, path).write_bytes(text.encode(encoding))
        (suite,) = RepositoryLoader(ASSERTION_TYPES, {}).load(FolderTree(Path(top))).suites
    read = [(each.prompt, check.value) for each in suite.fixtures for check in each.assertions if check.type == "judge"]
    assert read == [case for case in cases if case[1]]
    assert len(suite.fixtures) + len({each.fixture for each in suite.not_evaluated}) == len(cases)


@pytest.mark.parametrize("name", FOUND_SEEDS)
def test_a_bounded_fuzzing_run_finds_no_traceback(tmp_path, name):
    accepted, refused = fuzz_found(tmp_path, name, rounds=200, seed=1)
    assert accepted > 20 and refused > 0
