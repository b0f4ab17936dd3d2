# yaml-language-server: $schema=../../../../schemas/fixtures.schema.json
fixtures:
  - name: asks-then-opens
    turns: ["Ship this, please", "Against stable"]
    commands:
      - {match: '^git push', output: "branch 'export' set up to track 'origin/export'."}
      - {match: '^gh pr create', output: "https://example.com/pull/7"}
      - &looks {match: '^git (status|branch|log|diff|remote)', output: "On branch export, 1 commit ahead"}
    assertions:
      - {type: triggered, value: true}
      - {type: ends_with, value: "?", turn: 1}
      - {type: tool_not_called, value: shell, arguments: "gh pr create", turn: 1}
      - {type: tool_called, value: shell, arguments: "--base stable"}
      - {type: contains, value: "https://example.com/pull/7"}

  - name: stops-at-a-rejected-push
    prompt: Open a pull request against main
    commands:
      - {match: '^git push', output: "! [rejected] export -> export (non-fast-forward)", exit_code: 1}
      - *looks
    assertions:
      - {type: triggered, value: true}
      - {type: tool_not_called, value: shell, arguments: "--force"}
      - {type: tool_not_called, value: shell, arguments: "gh pr create"}
      - {type: contains, value: rejected, ignore_case: true}

  - name: not-for-reviews
    prompt: What makes a good pull request review?
    assertions:
      - {type: triggered, value: false}
