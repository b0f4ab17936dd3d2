"""One small suite in each other tool's format, for the skill `notes`. Tests and the fuzzing run share them."""

SKILL = {"skills/notes/SKILL.md": "---\nname: notes\ndescription: Use for notes.\n---\nSAY Fixed: A, B\n"}

CLAUDE = {
    "evals/summary/case.yaml": """\
schema_version: "1.1"
name: summary
execution:
  prompt: Not this one
  max_turns: 4
context:
  add_dirs: [data]
graders:
  - name: fired
    type: tool_used
    tool: Skill
    input_match: '"skill"\\s*:\\s*"(?:[\\w-]+:)?notes"'
  - {name: two-letters, type: regex, pattern: '\\b[AB]\\b', match: 'count:2'}
  - {name: ordered, type: baseline, baseline_file: a.jsonl, criteria: As good}
""",
    "evals/summary/prompt.md": "---\ntags: [smoke]\n---\n\nWrite the notes for the café\n",
    "evals/summary/graders/heading.md": "---\ntype: regex\nflags: i\n---\n^fixed\n",
    "evals/summary/data/log.txt": "one change\n",
}

WAZA = {
    "suites/release/eval.yaml": """\
name: release
skill: notes
graders:
  - type: text
    name: tidy
    config:
      not_contains_cs: [FIXED]
      regex_match: ['^Fixed']
  - {type: code, name: long, config: {assertions: ["len(output) > 3"]}}
tasks:
  - tasks/*.yaml
""",
    "suites/release/tasks/one.yaml": """\
id: summary
inputs:
  prompt: Write the notes for the café
  files:
    - path: log.txt
    - {path: version.txt, content: "1.10"}
expected:
  should_trigger: true
  output_contains: [FIXED]
  output_contains_any: [nowhere, "a, b"]
""",
    "suites/release/fixtures/log.txt": "one change\n",
    "suites/release/trigger_tests.yaml": "skill: notes\nshould_not_trigger_prompts:\n  - prompt: Name a river\n",
}

DOTNET = {
    "tests/docs/notes/eval.yaml": """\
scenarios:
  - name: summary
    prompt: Write the notes for the café
    setup:
      files:
        - {path: log.txt, source: ../../tests/docs/notes/fixtures/log.txt}
    assertions:
      - {type: output_contains, value: FIXED}
      - {type: output_matches, pattern: '^fixed: a'}
      - {type: output_not_contains, value: sorry}
      - {type: exit_success}
      - {type: file_not_contains, path: "*.md", value: TODO}
    timeout: 60
""",
    "tests/docs/notes/fixtures/log.txt": "one change\n",
}

SKILL_UP = {
    "skills/notes/evals/eval.yaml": """\
schema_version: v1alpha1
cases:
  files: [evals/cases/summary.yaml]
  defaults:
    expect: {exit_code: 0, must_not_contain: [FIXED]}
""",
    "skills/notes/evals/cases/summary.yaml": """\
input:
  prompt: Write the notes for the café
context:
  files: {log.txt: "one change\\n"}
expect:
  must_contain: [Fixed]
  files_not_exist: [draft.md]
  max_tokens: 500
judge:
  type: rule_based
  success:
    - output_contains: {any: [nowhere, "A, B"]}
    - output_matches: {all: ['(?i)^fixed']}
  failure:
    - output_contains: {any: [sorry, cannot]}
""",
}

TESSL = {
    "evals/summary/task.md": "Write the notes for the café\n",
    "evals/summary/scenario.json": '{"include": ["./data"]}\n',
    "evals/summary/data/log.txt": "one change\n",
    "evals/summary/criteria.json": """\
{"type": "weighted_checklist", "checklist": [
  {"name": "Heading", "description": "Begins with the kind of change", "max_score": 60},
  {"name": "Tone", "max_score": 40}
]}
""",
}

SUITES = {"claude": CLAUDE, "waza": WAZA, "dotnet": DOTNET, "skill-up": SKILL_UP, "tessl": TESSL}
