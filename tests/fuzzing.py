"""Mutates valid files and feeds them to our parsers, which may refuse them but never crash.

For a longer run: python -m tests.fuzzing ROUNDS SEED
"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path

from skill_evals.domain.errors import Problems
from skill_evals.engine.ready.decidable import decidable
from skill_evals.files.trees import FolderTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.store.results import Results
from skill_evals.suites.loading import RepositoryLoader
from tests.other_suites import ACTING, SKILL, SUITES

_TRIAL = {"status": "pass", "answer": "x", "skills_loaded": ["s"], "judgements": {"k": {"passed": True, "reason": "r"}}}
_REPORT = {
    "format": 1,
    "run": "with_skill",
    "answered_by": [],
    "details": [{"fixture": "a", "status": "pass", "trials": [_TRIAL]}],
}
_CHECKS = ["Prose", {"type": "contains_pattern", "pattern": "a+"}]
_FURTHER_CHECKS = [{"name": "n", "check": "Says it"}, {"type": "tool_use", "tool": "Bash", "pattern": "a.*b"}]
SEEDS = {
    "skills/s/SKILL.md": "---\nname: s\ndescription: >\n  Use it.\nmetadata: {a: [1, 2.5]}\n---\n# Body\n",
    "skills/s/evals/evals.json": json.dumps(
        {"evals": [{"id": 1, "prompt": "p", "assertions": _CHECKS, "files": ["SKILL.md"], "expected_skill": "s"}]}
    ),
    "skills/s/triggers.yml": "should_trigger: [a, {text: b}]\nshould_not_trigger:\n  - c\n",
    "skills/s/eval.csv": 'id,should_trigger,prompt,expected_behaviors\na,true,"p, q","One thing|Two"\nb,0,r,\n',
    "qa/s.jsonl": '{"query": "j", "should_trigger": true}\n{"input": "k", "context": ["c"], "must_contain": ["d"]}\n',
    "evaluations/all.json": json.dumps(
        {
            "output_evals": [
                {"prompt": "m", "skill": "s", "checks": _FURTHER_CHECKS, "files": [{"path": "a", "content": "b"}]}
            ],
            "trigger_evals": {"should_trigger": ["n"], "negative": ["o"]},
        }
    ),
    ".github/agents/r.agent.md": "---\ndescription: d\nskills: [s]\n---\nBody\n",
    "evals/config.yml": "provider: openai\nmin_delta: 30%\nskills_dirs: [skills]\nprofiles:\n  next: {trials: 2}\n",
    "evals/s/fixtures.yml": (
        'timeout: 1.5\nfixtures:\n  - &first\n    name: a\n    prompt: "caf\\u00e9"\n'
        "    files: {a/b: c}\n    assertions:\n"
        "      - {type: matches, pattern: '^(a|b){2,3}', scope: first_line}\n      - {type: max_length, value: 72}\n"
        "      - {type: json_schema, schema: {type: object, required: [a]}}\n      - {type: equals, value: ab}\n"
        "  - <<: *first\n    name: b\n    known_failure: why\n"
    ),
    "evals/s/results/2026-01-01-with-skill.json": json.dumps(_REPORT),
    "evals/s/results/without-skill.json": "total: 2\npassed: 1\ndetails:\n  - {fixture: a, status: fail}\n",
}
_DIALECTS = {
    "skill": "notes",
    "output_evals": [
        {
            "prompt": "p",
            "context": "c",
            "files": [{"path": "a/b", "content": "c"}],
            "assertions": [
                {"name": "n", "check": "It is short"},
                {"type": "content", "pattern": "a+"},
                {"type": "tool_use", "tool": "Bash", "pattern": "git"},
            ],
            "forbidden_behaviors": ["It is rude"],
            "skills_expected_to_activate": ["notes", "other"],
        }
    ],
    "trigger_evals": {"should_trigger": ["a"], "should_not_trigger": [{"text": "b"}]},
}
# Each is a repository of its own, in which the files are found by their content.
FOUND_SEEDS = {
    **SUITES,
    **ACTING,
    "dialects": {"evaluations/all.json": json.dumps(_DIALECTS)},
    "csv": {"skills/notes/eval.csv": 'id,should_trigger,prompt,expected_behaviors\na,true,"Do it, now",Short|Kind\n'},
    "lines": {"evals/notes.jsonl": '{"query": "a", "should_trigger": true}\n{"query": "b", "should_trigger": false}\n'},
    "plugins": {
        ".claude-plugin/marketplace.json": json.dumps(
            {"metadata": {"pluginRoot": "./p"}, "plugins": [{"name": "a", "source": "./a", "skills": ["./own"]}]}
        ),
        "p/a/.claude-plugin/plugin.json": '{"name": "a", "skills": "./own"}',
        "p/a/own/t/SKILL.md": "---\nname: t\ndescription: d\n---\nSee [it](../../README.md) for $ARGUMENTS\n",
        "p/a/own/t/triggers.yml": "should_trigger: [a]\n",
    },
}
_TOKENS = [
    *(bytes([byte]) for byte in b"[]{}:,-\"'\\&*!|>#?%@\t\n\0\xff\xc3"),
    b"null",
    b"[]",
    b"{}",
    b"true",
    b"-1",
    b"1e999",
    b"9" * 5000,
    b"\\ud800",
    b"\\UFFFFFFFF",
    b"!!binary ",
    b"---\n",
    b"<<: ",
    b"../",
    b"\xff\xfe",
    "²\u2028".encode(),
]


def _mutate(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        words = list(re.finditer(rb'"[^"]*"|\w+|\[[^][]*\]|\{[^{}]*\}|.', data, re.DOTALL))
        if not words:
            break
        start, end = chance.choice(words).span()
        new = chance.choice([b"", chance.choice(_TOKENS), chance.choice(_TOKENS), chance.choice(words)[0]])
        data = data[:start] + new + data[chance.choice([start, end, end]) :]
    return data


def _replace(file, data):
    # Some file systems write a truncated file out to the disk at once, and a new one only later.
    file.unlink()
    file.write_bytes(data)


def fuzz(folder, rounds, seed, seeds=SEEDS):
    """Returns how many mutants were accepted and how many refused."""
    chance, refused = random.Random(seed), 0
    for path, text in seeds.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    for _ in range(rounds):
        path = chance.choice(list(seeds))
        mutant = _mutate(seeds[path].encode(), chance)
        _replace(folder / path, mutant)
        try:
            repository, problems = RepositoryLoader(ASSERTION_TYPES, {}).load(FolderTree(folder)), Problems()
            for suite in repository.suites:
                results = Results(repository.tree, suite)
                results.check(problems)
                results.history()
            decidable(repository)
        except Exception as error:
            raise AssertionError(f"{path} crashed a parser: {mutant[:2000]!r}") from error
        has_error = any(problem.severity == "error" for problem in (*repository.problems, *problems))
        refused += has_error or not repository.suites
        _replace(folder / path, seeds[path].encode())
    return rounds - refused, refused


def fuzz_found(folder, name, rounds, seed):
    """The same for one of `FOUND_SEEDS`. A fault in such a file is a warning, so a refusal leaves no suite."""
    return fuzz(folder, rounds, seed, SKILL | FOUND_SEEDS[name])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        rounds, seed = map(int, sys.argv[1:])
        print("ours: accepted {}, refused {}".format(*fuzz(Path(top, "ours"), rounds, seed)))
        for name in FOUND_SEEDS:
            print("{}: accepted {}, refused {}".format(name, *fuzz_found(Path(top, name), name, rounds, seed)))
