# This repository's own gate, on its example skills, with the action as the pull request has it.
name: skill-evals
on: [pull_request, merge_group, workflow_dispatch]
permissions: {}
jobs:
  skill-evals:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      statuses: read # to accept a maintainer's live run on a fork
      copilot-requests: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint and older runners do not know `$/`
        with:
          provider: copilot
