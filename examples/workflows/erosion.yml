# Each week, compares the default branch with the tag `skills-approved`, to find small losses that have added up.
# Create the tag, and move it whenever you accept the skills as they are:
#   git tag --force skills-approved && git push --force origin skills-approved
name: skill-evals-erosion
on:
  schedule:
    - cron: "43 4 * * 1"
  workflow_dispatch:
permissions: {}
concurrency:
  group: skill-evals-erosion
jobs:
  erosion:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          provider: anthropic # the config's provider, and the only one that gets the key
          api-key: ${{ secrets.SKILL_EVALS_API_KEY }}
          base: skills-approved
          thorough: true
          routing-checks: all
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: skill-evals-erosion
          path: .skill-evals/out
          include-hidden-files: true
          overwrite: true
