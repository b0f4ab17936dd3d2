# Keeps one rolling pull request with fresh reports, so that authors need not commit any.
# SKILL_EVALS_REFRESH_TOKEN is a fine-grained token or an App's, with Contents and Pull requests: write.
# With the workflow's own token, the pull request's required checks would not start by themselves.
name: skill-evals refresh
on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      fresh:
        description: Reuse no answer and accept what fails now, as after drift
        type: boolean
permissions: {}
concurrency: skill-evals-refresh
jobs:
  refresh:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BRANCH: skill-evals/refresh
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .skill-evals/cache
          key: skill-evals-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skill-evals-
      # A loss that reached this branch, such as one past a bound on `routing-checks`, must not become the baseline.
      - name: Hold the skills to their committed reports
        if: ${{ !inputs.fresh }}
        uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          base: HEAD
          min-delta: "off"
          provider: anthropic # the config's provider, and the only one that gets the key
          api-key: ${{ secrets.SKILL_EVALS_API_KEY }}
      # Or every push would pay for its answers again, and undo a refresh after drift.
      - name: Start from the pending pull request's reports
        id: pending
        env:
          GH_TOKEN: ${{ secrets.SKILL_EVALS_REFRESH_TOKEN }}
        run: |
          gh auth setup-git
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          echo "number=$open" >> "$GITHUB_OUTPUT"
          if [[ -n $open ]]; then
            git fetch --quiet --depth=2 origin "refs/heads/$BRANCH"
            git diff FETCH_HEAD~ FETCH_HEAD -- 'evals/*/results/*' 'evals/*/README.md' evals/routing.json | git apply --index ||
              echo "They no longer apply, so they are recorded anew."
          fi
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          task: run
          fresh: ${{ inputs.fresh || false }}
          provider: anthropic # the config's provider, and the only one that gets the key
          api-key: ${{ secrets.SKILL_EVALS_API_KEY }}
      - name: Open, update or close the pull request
        env:
          GH_TOKEN: ${{ secrets.SKILL_EVALS_REFRESH_TOKEN }}
          OPEN: ${{ steps.pending.outputs.number }}
        run: |
          git add evals
          if git diff --cached --quiet; then
            [[ -z $OPEN ]] || gh pr close "$OPEN" --delete-branch
            exit 0
          fi
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message 'Refresh the skill-evals reports'
          git push --force origin "HEAD:refs/heads/$BRANCH"
          [[ -n $OPEN ]] || gh pr create --head "$BRANCH" --title 'Refresh the skill-evals reports' \
            --body 'These reports match the skills on the default branch. Each push to it updates this pull request.'
