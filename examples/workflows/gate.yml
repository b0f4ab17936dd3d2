# The gate, with a cache, a weekly look for drift, and the artifact that comment.yml posts for forks.
# Make the job `skill-evals` a required check.
name: skill-evals
on:
  pull_request: # no `paths:`, or the required check would stay pending
  merge_group:
  schedule: # asks the model afresh, to find drift
    - cron: "17 5 * * 1"
permissions: {}
concurrency:
  group: skill-evals-${{ github.ref }}
  cancel-in-progress: true
jobs:
  skill-evals:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      statuses: read # to accept a maintainer's live run on a fork
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .skill-evals/cache
          key: skill-evals-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skill-evals-
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          provider: anthropic # the config's provider, and the only one that gets the key
          api-key: ${{ secrets.SKILL_EVALS_API_KEY }}
      # actions/cache alone would save nothing after a red gate.
      - if: always()
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .skill-evals/cache
          key: skill-evals-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: skill-evals
          path: .skill-evals/out
          include-hidden-files: true
          overwrite: true
