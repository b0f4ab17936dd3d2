# A maintainer runs the gate with the real key on one commit that they have reviewed.
# The commit's files are only read. The verdict becomes a status of that commit and of no later one.
# The pull request's own job is then started again, and accepts that status.
name: skill-evals live run
on:
  workflow_dispatch:
    inputs:
      pull-request:
        description: The pull request's number
        required: true
      commit:
        description: The full SHA of the commit that you reviewed
        required: true
permissions: {}
jobs:
  live-run:
    runs-on: ubuntu-latest
    permissions:
      actions: write # to start the pull request's job again
      contents: read
      pull-requests: write
      statuses: write
    env:
      NUMBER: ${{ inputs.pull-request }}
      COMMIT: ${{ inputs.commit }}
    steps:
      - name: Check that the pull request is still at the reviewed commit
        id: pull
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          [[ $NUMBER =~ ^[0-9]+$ && $COMMIT =~ ^[0-9a-f]{40}$ ]] || { echo "Give a number and a full SHA."; exit 1; }
          read -r head target < <(gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER" --jq '"\(.head.sha) \(.base.sha)"')
          [[ $head == "$COMMIT" ]] || { echo "The pull request has moved on to $head. Review that."; exit 1; }
          base=$(gh api "repos/$GITHUB_REPOSITORY/compare/$target...$COMMIT" --jq .merge_base_commit.sha)
          echo "base=$base" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.commit }}
          path: reviewed
          persist-credentials: false
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          task: live
          path: reviewed
          base: ${{ steps.pull.outputs.base }}
          pull-request: ${{ inputs.pull-request }}
          api-key: ${{ secrets.SKILL_EVALS_API_KEY }}
          # Inputs beat the commit's own config, so it cannot choose where the key goes or which model it pays for.
          # Name the same provider, model and `profile` as the gate, or its job will not accept the verdict.
          provider: anthropic
          model: claude-haiku-5-5
          judge-provider: anthropic
          judge-model: claude-haiku-5-5
          max-calls: 2000
