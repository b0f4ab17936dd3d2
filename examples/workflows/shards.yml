# The gate across four machines. Make the job `skill-evals` the required check.
name: skill-evals
on:
  pull_request:
  merge_group:
  schedule: # asks the model afresh, to find drift
    - cron: "17 5 * * 1"
permissions: {}
concurrency:
  group: skill-evals-${{ github.ref }}
  cancel-in-progress: true
jobs:
  shard:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read
      statuses: read # to accept a maintainer's live run on a fork
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
        profile: [""] # or several, such as [current, next]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          provider: anthropic # the only one that gets the key; leave it out if the profiles differ in theirs
          api-key: ${{ secrets.SKILL_EVALS_API_KEY }}
          shard: ${{ matrix.shard }}/4
          profile: ${{ matrix.profile }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: shard-${{ matrix.profile }}-${{ matrix.shard }}
          path: .skill-evals/out
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true

  skill-evals:
    needs: shard
    if: always() # a skipped job would count as a pass
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
          path: shards
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          task: merge
          results: shards
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: skill-evals
          path: .skill-evals/out
          include-hidden-files: true
          overwrite: true
      # The merge sees a missing shard, but cannot know of a profile that left no shard at all.
      - if: needs.shard.result != 'success'
        run: exit 3
