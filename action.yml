name: skill-evals
description: Test Agent Skills on every pull request, fail on a confirmed regression, and post one comment.
branding:
  icon: check-circle
  color: green

inputs:
  api-key:
    description: The provider's key. Copilot needs none.
  judge-api-key:
    description: The judge's key, if it runs elsewhere.
  github-token:
    description: Fetches the base commit, posts the comment and pays for Copilot.
    default: ${{ github.token }}
  task:
    description: One of check, run, merge, comment and live.
    default: check
  skills:
    description: The suites to gate whether or not they changed.
  base:
    description: "The commit to compare with. Default: the event's."
  path:
    description: The folder of the workspace that holds the skills and evals/.
  results:
    description: The saved output folders that tasks merge and comment read.
  pull-request:
    description: "The pull request to comment on. Default: the event's."
  comment:
    description: Whether to post the comment.
    default: "true"

  # The settings. None has a default here, which would override evals/config.yml.
  provider:
    description: The API or agent that answers the fixtures.
  model:
    description: The model's id at that provider.
  base-url:
    description: Another endpoint for the provider.
  headers:
    description: 'More headers for the endpoint, one `Name: value` on each line.'
  key-command:
    description: A program that prints a short-lived token. It runs again when the token is refused.
  command:
    description: The program of provider `command`.
  profile:
    description: Which of the config's `profiles` to use.
  min-delta:
    description: The least gain in pass rate that a skill must bring, or `off`.
  trials:
    description: Trials of each fixture in each mode, before any repeats.
  thorough:
    description: Spend about three times the calls to catch smaller losses.
  on-drift:
    description: Whether a drifted fixture fails the gate.
  on-unevaluated:
    description: Whether a suite that could not run fails the gate.
  on-untested:
    description: Whether a changed skill that has no suite fails the gate.
  trust-recorded:
    description: With no key, accept the passing answers that a pull request commits.
  fresh:
    description: Reuse no answer. The gate then also runs every suite.
  max-calls:
    description: Stop after this many requests.
  max-cost:
    description: Stop after this many US dollars, at list price.
  routing-checks:
    description: How many of the other suites' prompts are sent again after a description changes, or `all`.
  concurrency:
    description: Trials that run at once.
  shard:
    description: Run one of N even parts of the suites.
  routing:
    description: How the built-in loop lets a model pick a skill.
  max-tokens:
    description: The cap on each reply, reasoning included.
  temperature:
    description: Sent only when set.
  top-p:
    description: Sent only when set.
  reasoning-effort:
    description: Sent only when set.
  deterministic:
    description: Says that the model always gives the same answer, so one trial decides.
  max-turns:
    description: Model turns allowed for each of the user's messages.
  timeout:
    description: Seconds for one request, or one run of an agent program.
  retries:
    description: Further attempts after a temporary error.
  allow-write:
    description: Whether the agent may write files. Unset, it may where a fixture has a workspace.
  allow-shell:
    description: Whether the agent may run commands. Unset, they run in the sandbox; `true` lifts it.
  allow-scripts:
    description: Whether `setup` and `script` may run. Unset, they run in the sandbox; `true` lifts it.
  prepare:
    description: A command that installs what scripts need. It runs once, outside the sandbox.
  pass-env:
    description: More environment variables to pass to an agent program.
  judge-provider:
    description: The provider of `judge` assertions.
  judge-model:
    description: The model of `judge` assertions.
  judge-base-url:
    description: Another endpoint for the judge.
  skills-dirs:
    description: The only folders in which to look for skills.
  output-dir:
    description: Where the gate writes its reports, and `run` its page.
  cache-dir:
    description: Where answers are kept between runs.

outputs:
  verdict:
    description: One of pass, fail and not_evaluated.
  regressions:
    description: The number of fixtures that regressed.
  lowest-delta:
    description: The lowest delta of the gated suites, from -1 to 1. Empty if none has one.
  output-dir:
    description: The folder with the reports, relative to the workspace.
  cost:
    description: What the run cost, in US dollars at list price. Empty if a model that it called has no price.

runs:
  using: docker
  image: Dockerfile
