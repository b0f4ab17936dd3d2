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

VALLY = {
    "evals/release/notes.eval.yaml": """\
name: release
tags: {skill: notes}
defaults: {runs: 3}
environment:
  files:
    - {src: fixtures/log.txt, dest: log.txt}
stimuli:
  - name: summary
    turns: [Write the notes for the café]
    constraints: {max_turns: 9}
    graders:
      - {type: skill-invocation, config: {required: [notes]}}
      - {type: output-contains, config: {substring: FIXED}}
      - {type: output-matches, turn: 0, config: {pattern: '(?i)^fixed: a'}}
      - {type: file-not-matches, config: {path: "**/*.md", pattern: TODO}}
      - type: tool-calls
        config:
          disallowed: [{name: '^bash$', command: 'git +push'}]
      - {type: token-budget, config: {max: 500}}
""",
    "evals/release/fixtures/log.txt": "one change\n",
}

SUITES = {"claude": CLAUDE, "waza": WAZA, "dotnet": DOTNET, "skill-up": SKILL_UP, "tessl": TESSL, "vally": VALLY}

WAZA_MOCKS = """\
inputs: {prompt: notes}
expected: {output_contains: [done]}
command_mocks:
  - name: az
    responses:
      - {args: [account, show], stdout: {name: Test}}
      - {args_regex: [group, "^sh.w$", ".+"], fixture: fixtures/group.txt, exit_code: 3}
mcp_mocks:
  - name: tracker
    tools:
      find:
        responses:
          - {match: {id: 7}, return: {title: Seven}}
          - {match_regex: {text: "^cr.sh$"}, error: Too many}
          - {return: other}
"""

# Turns, mocks and scripts, for the fuzzing run.
ACTING = {
    "waza-acting": {
        "suites/release/eval.yaml": "skill: notes\ntasks: [one.yaml]\n",
        "suites/release/one.yaml": WAZA_MOCKS
        + """\
checkpoints: [{after_turn: 1, graders: [{type: program, config: {command: sh, args: [fixtures/group.txt]}}]}]
graders:
  - {type: action_sequence, config: {matching_mode: in_order_match, expected_actions: [find, bash]}}
  - {type: file, config: {content_patterns: [{path: a.md, must_not_match: [todo]}]}}
""",
        "suites/release/fixtures/group.txt": "true\n",
    },
    "skill-up-acting": {
        "skills/notes/evals/eval.yaml": "schema_version: v1alpha1\ncases: {files: [evals/a.yaml]}\n",
        "skills/notes/evals/a.yaml": """\
input: {turns: [{role: user, content: a, post_condition: {must_contain_any: [b]}}, {content: c}]}
mcp: {servers: [{name: plans, mode: mocked, config_ref: evals/fixtures/plans.yaml}]}
judge: {type: rule_based, failure: [{tool_called_in_turn: {turn: 1, name: "plans::create", args: {n: 1}}}]}
""",
        "skills/notes/evals/fixtures/plans.yaml": "tool_responses: {create: {default: {id: 9}}}\n",
    },
    "claude-acting": {
        "evals/a/prompt.md": "Write the notes\n",
        "evals/a/graders/a.md": "---\ntype: tool_order\nbefore: {tool: mcp__t__c, input_match: a}\nafter: Write\n---\n",
        "evals/mocks/t/c.md": "---\nerror: true\n---\nLocked\n",
        "evals/mocks/t/_tools.json": '{"tools": [{"name": "c", "inputSchema": {"type": "object"}}]}\n',
    },
}
