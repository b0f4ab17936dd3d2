"""The sentence for each fact.

Untrusted values stand between backticks, which each format then keeps literal. `_STYLES` has the ways to show a value.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from string import Formatter

from skill_evals.domain.errors import Problem
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.text import literal, quoted

_DRAFT_COUNTS = "It passed {passed_with} of {pairs:#trial} with the section, and {passed_without} without."
_NO_KEY = (
    "There is no key for provider {provider:code} (`api-key` or `SKILL_EVALS_API_KEY`), and the committed reports "
)
_RECORD_THEM = (
    " With a key, run `skill-evals run {suite:shell} --settle{profile:profile}` and commit the reports, "
    "or ask a maintainer to start a live run."
)

SENTENCES: Mapping[str, str] = {
    Code.NO_BASE: "there is no base commit",
    Code.FRESH_RUN: "a fresh run was asked for",
    Code.SUITE_NAMED: "it was named",
    Code.BASE_ITSELF: "this is the base commit itself",
    Code.ASKED_FOR: "it was asked for",
    Code.SUITE_NEW: "the suite is new",
    Code.SKILL_CHANGED: "the skill changed",
    Code.AGENT_CHANGED: "the custom agent changed",
    Code.INSTRUCTIONS_CHANGED: "the instruction file, or a file that it imports, changed",
    Code.PRELOAD_CHANGED: "a skill that it preloads changed",
    Code.FIXTURES_CHANGED: "its fixtures changed",
    Code.SETTINGS_CHANGED: "its settings changed",
    Code.MODEL_MOVED: "the model is not the baseline's",
    Code.RESPONDER_MOVED: "the server or the agent's version is not the baseline's",
    Code.SCRIPT_CHANGED: "the command's script changed",
    Code.WORKFLOW_CHANGED: "the workflow's settings changed",
    Code.CATALOG_CHANGED: "the catalog changed",
    Code.LOADED_SKILL_CHANGED: "a skill that it loads or mentions changed",
    Code.NEEDS_KEY: "needs an answer, but there is no key",
    Code.NEEDS_ROUTING: "check routing: the catalog changed",
    Code.NEEDS_FRESH: "call: fresh",
    Code.ANSWER_STALE: "call: the skill, model or options changed since its answer",
    Code.ANSWER_MISSING: "call: no answer is stored",
    Code.THRESHOLD_LOWERED: "{suite}: min_delta lowered from {before:threshold} to {after:threshold}",
    Code.DRIFT_RELAXED: "{suite}: on_drift relaxed to warn",
    Code.JUDGE_CHANGED: "{suite}: judge changed to {judge}",
    Code.JUDGE_UNSET: "{suite}: judge changed to the model under test",
    Code.PROVIDER_CHANGED: "{suite}: provider changed from {before} to {after}",
    Code.UNEVALUATED_RELAXED: "{file}: on_unevaluated relaxed to warn (with no key, only once merged)",
    Code.SKILLS_DIRS_CHANGED: "{file}: skills_dirs changed to {folders}",
    Code.WORKFLOW_SETTING_CHANGED: "{file}: {flag} changed from {before} to {after}",
    Code.SETTING_LOOSENED: "{place}: {setting} changed from {before} to {after}",
    Code.OWN_GATE_STARVED: (
        "This fails the check although `on-unevaluated` is `warn`, because the change itself alters {settings:code}."
    ),
    Code.SUITE_REMOVED: "{suite}: suite removed, with its {fixtures:#fixture}",
    Code.FIXTURE_REMOVED: "{suite}: fixture {fixture:quoted} removed",
    Code.KNOWN_FAILURE_ADDED: "{suite}: known_failure added to {fixture:quoted}: {why}",
    Code.KNOWN_CHECK_ADDED: "{suite}: known_failure added to the check {check:quoted} of {fixture:quoted}: {why}",
    Code.PROMPT_CHANGED: "{suite}: prompt of {fixture:quoted} changed",
    Code.MOCKS_CHANGED: "{suite}: mocks of {fixture:quoted} changed",
    Code.FILES_CHANGED: "{suite}: files of {fixture:quoted} changed",
    Code.SCRIPTS_CHANGED: "{suite}: scripts of {fixture:quoted} changed, or the files that they can use",
    Code.ASSERTION_LOST: "{suite}: assertion of {fixture:quoted} changed or removed: {assertions}",
    Code.LEFT_THE_DELTA: "{suite}: {fixture:quoted} no longer counts in the delta",
    Code.REPORT_DELETED: "{suite}: report {report} deleted",
    Code.PASS_OVERWRITTEN: "{suite}: committed pass of {fixture:quoted} turned into {status}",
    Code.PASS_MISSING: "{suite}: committed pass of {fixture:quoted} is missing from {file}",
    Code.TOTAL_FELL: "{suite}: committed total fell from {before} to {after}",
    Code.LABELS_REMOVED: "{suite}: {count:#label} of {criterion:quoted} removed",
    Code.LABELS_FLIPPED: "{suite}: {count:#label} of {criterion:quoted} flipped",
    Code.BASELINE_REPAIRED: (
        "The baseline {file:code} cannot be read at the base, and this change repairs or removes it."
    ),
    Code.BASELINE_UNCOMMITTED: (
        "No baseline at the base, so {gated:fact}. "
        "The reports in {folder:code} become it once they are committed there."
    ),
    Code.BASELINE_MISSING: (
        "No baseline, so {gated:fact}. "
        "To record one, run `skill-evals run {suite:shell}{profile:profile}` and commit {folder:code}."
    ),
    Code.ONLY_DELTA_GATED: "only the delta is gated",
    Code.BASE_TEXT_GATED: "each failure is run again on the base, and drift cannot be seen",
    Code.NOTHING_GATED: "nothing is gated yet",
    Code.BASELINE_OF_OTHER_PROVIDER: (
        "The baseline comes from provider {provider:code}, so it cannot show whether the model has drifted."
    ),
    Code.BASE_UNREPEATABLE: "The base cannot be run as it was, since {cause:fact}. Its reports stand in for it.",
    Code.TOTALS_DIFFER: (
        "Warning: the baseline holds only totals, for {total:#fixture} and the suite has {fixtures}, "
        "so they are not compared."
    ),
    Code.MODEL_RETIRED: "The provider no longer serves the baseline's {old:code}, so both sides ran {new:code}.",
    Code.MODEL_CHANGED: "The base ran on {old:code}, as its baseline did, and this change on {new:code}.",
    Code.MODELS_DIFFER: (
        "Base and head were answered by different models: {old:code} and {new:code}. "
        "A difference may be the model's and not the change's; set `model` to one exact version."
    ),
    Code.NOT_EVALUATED: "Not evaluated: {checks} ({place:code}). Cause: {cause}. Fix: {fix}.",
    Code.DELTA_ACCEPTED: "Accepted the delta of {suite}, with `min_delta: {threshold:threshold}` in {file}.",
    Code.NO_GAIN_DEMANDED: (
        "That threshold demands no gain: {suite} can pass without helping. A check that breaks still fails the gate."
    ),
    Code.THRESHOLD_KEPT: (
        "{suite} is below its own `min_delta` of {threshold:threshold}, which is never lowered for you. "
        "To accept its delta, delete that line from {file}, run `skill-evals run --accept` and commit."
    ),
    Code.CHECKS_ACCEPTED: "Accepted {count:#check} that cannot be evaluated, under `known_failures` in {file}.",
    Code.DRAFTS: "{count:#fixture} still marked `draft`: review each, then remove the mark.",
    Code.RECORDED_UNTRUSTED: (
        "The author's recorded answers pass, but nothing shows that a model gave them. "
        "A maintainer can start a live run for the reviewed commit, or set the input `trust-recorded`."
    ),
    Code.LIVE_RUN_PASSED: "This job has no key. A maintainer's live run of this commit passed: {url:code}",
    Code.LIVE_RUN_FAILED: "This job has no key. A maintainer's live run of this commit failed: {url:code}",
    Code.CHECKS_UNGRADED: "In {count:#trial}, a check could not be graded, as when the judge gives no verdict.",
    Code.JUDGE_NEEDS_KEY: (
        "The judge or a criterion changed, and there is no key to score it on the base's {count:#label}. "
        "Ask a maintainer to start a live run."
    ),
    Code.JUDGE_UNSCORED: "The judge or a criterion changed, and could not be scored on {count:#label}: {cause:code}",
    Code.TRIALS_UNGRADED: "{count:#trial} could not be graded: {first:code}",
    Code.RECORDED_FAILURE_UNEXPLAINED: (
        "{fixture:code} fails in the recorded answers, and the baseline has no current answer to compare with. "
        "There is no key to run the base's version, so mend the fixture or ask a maintainer for a live run."
    ),
    Code.RECORD_TOO_THIN: (
        "A check of {fixtures:code} has passed too few times before, so its failure may be chance. "
        "Run `skill-evals run {suite:shell} --settle{profile:profile}` to record more trials."
    ),
    Code.NOTHING_FINISHED: "No trial finished, with or without this change. The cause: {breakdown}.",
    Code.NOTHING_FINISHED_WITHIN: (
        "No trial finished, with or without this change. The cause: {breakdown}. Raise {setting:code}."
    ),
    Code.BASELINE_TOO_THIN: (
        "A check of {fixture:code} now always fails, but its one pass in the baseline may have been luck, and the base "
        "cannot be run here. Ask a maintainer for a live run, or for `skill-evals run {suite:shell} --settle` on the "
        "default branch."
    ),
    Code.PASTED_STALE: (
        "The pasted answers are missing or older than the skill, and `check` cannot ask for new ones. "
        "Run `skill-evals run {suite:shell} --provider manual{profile:profile}` and commit the reports."
    ),
    Code.PASTED_UNTRUSTED: (
        "The pasted answers pass, but nothing shows that a model gave them. "
        "To accept them, pass `--trust-recorded` or set that input."
    ),
    Code.PASTED_AND_PASSED: "[{number}/{total}] {suite} {fixture} {series}: pass",
    Code.PASTED_AND_FAILED: "[{number}/{total}] {suite} {fixture} {series}: fail ({reason})",
    Code.RECORD_THIN: _NO_KEY + "hold too few trials to decide." + _RECORD_THEM,
    Code.RECORD_STALE: _NO_KEY + "are missing or older than this change." + _RECORD_THEM,
    Code.RUN_HALTED: "{cause:code}",
    Code.RESULT_MISSING: "{folder:code} holds no result.",
    Code.BASES_DIFFER: "The results were made against different base commits.",
    Code.SHARDS_DIFFER: "The shards{profile:of_profile} come from different runs. Run them all again on one commit.",
    Code.SHARD_MISSING: "Shard {shard}{profile:of_profile} is missing. Run its job again.",
    Code.SHARD_REPEATED: "Shard {shard}{profile:of_profile} was given more than once.",
    Code.WARNING: "warning: {text}",
    Code.TRIAL: "{suite} {fixture} {series}",
    Code.REPEATED_TRIAL: "{suite} {fixture} {series} trial {number}",
    Code.CONFIRMING_TRIAL: "{suite} {fixture} confirming on the {series}",
    Code.SEARCHING_TRIAL: "{suite} {fixture} with part of the change reverted",
    Code.JUDGING_LABEL: "{suite} asking the judge about a label",
    Code.REMOVAL_TRIAL: "{suite} {fixture} with {count:#section} removed",
    Code.CACHE_COMMITTED: "warning: git tracks files in {folder}, so the cache is not used",
    Code.FILE_WRITTEN: "Wrote {file}",
    Code.FILE_KEPT: "Kept {file}, which exists.",
    Code.SUITE_KEPT: "Kept {file}, which is this skill's suite.",
    Code.INSTRUCTION_SUITE_KEPT: "Kept {file}, which is this instruction file's suite.",
    Code.DRAFT_ADDED: "Added the draft `{name}` to {file}, with {sizes}.",
    Code.NOTHING_UNGUARDED: (
        'Nothing was drafted, because no section is marked "no effect seen". '
        "`skill-evals coverage {suite:shell}` shows each section's status."
    ),
    Code.DRAFTING_FOR: "Drafting fixtures for {section}, which has {tokens:#token}.",
    Code.SECTION_UNDRAFTED: "  The model gave no drafts: {cause}",
    Code.SECTION_DRAFTS_UNUSABLE: "  The model's reply holds no draft that checks the text of an answer.",
    Code.DRAFT_GUARDS: "  Kept `{name}`. " + _DRAFT_COUNTS,
    Code.DRAFT_FAILS_WITH: "  Dropped `{name}`, which fails even with the section ({reason}). " + _DRAFT_COUNTS,
    Code.DRAFT_PASSES_WITHOUT: "  Dropped `{name}`, which does not need the section. " + _DRAFT_COUNTS,
    Code.DRAFT_UNSTEADY: "  Dropped `{name}`, whose results vary too much. " + _DRAFT_COUNTS,
    Code.DRAFT_UNGRADED: "  Dropped `{name}`, because a trial could not be graded: {cause}",
    Code.GUARDS_ADDED: (
        "Added {count:#draft} to {file}. Next: review each, remove `draft`, and run `skill-evals run {suite:shell}`."
    ),
    Code.NO_GUARDS_ADDED: "No draft was kept, so nothing was added. Write a fixture, or consider cutting the text.",
    Code.SECTIONS_LEFT: "This run did not try {count:#smaller unguarded section}.",
    Code.TURNS_LEFT_OUT: "warning: a fixture has at most {limit} turns, so the draft lacks the last {count}.",
    Code.CALLS_NOT_MOCKED: "No mock was made for {names}. Put any file that the agent needs under `files`.",
    Code.MOCKS_ALTERED: (
        "Check the mocks for {names}: the log's answer was very long, changed between calls, or came from "
        "several commands on one line."
    ),
    Code.LOG_MAY_BE_PRIVATE: (
        "warning: a conversation may hold private data. Known keys were replaced by ***, but read the draft in "
        "{file} before you run or commit it."
    ),
    Code.WORKFLOW_KEPT: "Kept {file}, which already runs the gate.",
    Code.WORKFLOW_NEEDS_ACCOUNT: (
        "In {file}, replace `org` in `org/skill-evals@v1` with the account that hosts this action."
    ),
    Code.REPORTS_CURRENT: "{folder} is up to date.",
    Code.DRAFTING: "Drafting fixtures with {provider}…",
    Code.NO_DRAFTS: "warning: no drafts ({cause}). Writing a plain starter; delete it to try again.",
    Code.DRAFTS_UNUSABLE: (
        "warning: no drafts (the model's reply held no usable fixture). "
        "Writing a plain starter; delete it to try again."
    ),
    Code.REPORT_TOTALS_DIFFER: (
        "a report holds only totals and the fixture counts differ ({old} and {new}), so they are not compared"
    ),
    Code.REPORT_MODES_DIFFER: "the reports are of different modes",
}


def threshold(value: float | None) -> str:
    """A `min_delta` as a user would write it."""
    return "off" if value is None else f"{round(value * 100, 7):g}%"


def _threshold_from_text(value: str) -> str:
    try:
        return threshold(float(value))
    except ValueError:
        return threshold(None)


def _in_a_command(value: str) -> str:
    return shlex.quote(value).replace("`", "'")


_STYLES: Mapping[str, Callable[[str], str]] = {
    "": str,
    "code": literal,
    "quoted": quoted,
    "shell": _in_a_command,
    "threshold": _threshold_from_text,
    "fact": lambda code: say(Fact(code)),
    "profile": lambda name: f" --profile {_in_a_command(name)}" if name else "",
    "of_profile": lambda name: f" of profile {literal(name)}" if name else "",
}


class _Speaker(Formatter):
    """Fills a sentence. A saved result may be forged, so a value that is missing is left blank."""

    def get_value(self, key: int | str, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        return kwargs.get(str(key), "")

    def format_field(self, value: str, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return f"{value} {format_spec[1:]}" + ("" if value == "1" else "s")
        return _STYLES[format_spec](value)


def describe_problem(problem: Problem) -> str:
    return f"{problem.place}: {problem.severity}: {problem.message}\n  fix: {problem.fix}"


def say(fact: Fact) -> str:
    if fact.code not in SENTENCES:
        return literal(fact.code)
    return _Speaker().vformat(SENTENCES[fact.code], (), fact.values)
