# Posts the comment for forks, whose own run may not write.
name: skill-evals comment
on:
  # Nothing of the fork is checked out or run. Its artifact is read as data, and does not choose the pull request.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [skill-evals]
    types: [completed]
permissions: {}
jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'cancelled' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    permissions:
      actions: read
      pull-requests: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: skill-evals
          path: saved
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: org/skill-evals@v1 # zizmor: ignore[unpinned-uses]
        with:
          task: comment
          results: saved
