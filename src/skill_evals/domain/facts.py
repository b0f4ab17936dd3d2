"""Facts: what a run found, as a code with values. `render/sentences.py` has the words for each code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto


class Code(StrEnum):
    """The kinds of fact. Saved results hold these names, so none is ever renamed."""

    # Why a suite is gated.
    NO_BASE = auto()
    FRESH_RUN = auto()
    SUITE_NAMED = auto()
    BASE_ITSELF = auto()
    ASKED_FOR = auto()
    SUITE_NEW = auto()
    SKILL_CHANGED = auto()
    INSTRUCTIONS_CHANGED = auto()
    AGENT_CHANGED = auto()
    PRELOAD_CHANGED = auto()
    FIXTURES_CHANGED = auto()
    SETTINGS_CHANGED = auto()
    MODEL_MOVED = auto()
    RESPONDER_MOVED = auto()
    SCRIPT_CHANGED = auto()
    WORKFLOW_CHANGED = auto()
    CATALOG_CHANGED = auto()
    LOADED_SKILL_CHANGED = auto()

    # Why a trial would be paid for.
    NEEDS_KEY = auto()
    NEEDS_ROUTING = auto()
    NEEDS_FRESH = auto()
    ANSWER_STALE = auto()
    ANSWER_MISSING = auto()

    # What loosens the rules.
    THRESHOLD_LOWERED = auto()
    DRIFT_RELAXED = auto()
    JUDGE_CHANGED = auto()
    JUDGE_UNSET = auto()
    PROVIDER_CHANGED = auto()
    UNEVALUATED_RELAXED = auto()
    SKILLS_DIRS_CHANGED = auto()
    WORKFLOW_SETTING_CHANGED = auto()
    SETTING_LOOSENED = auto()
    SUITE_REMOVED = auto()
    FIXTURE_REMOVED = auto()
    KNOWN_FAILURE_ADDED = auto()
    KNOWN_CHECK_ADDED = auto()
    PROMPT_CHANGED = auto()
    FILES_CHANGED = auto()
    MOCKS_CHANGED = auto()
    SCRIPTS_CHANGED = auto()
    ASSERTION_LOST = auto()
    LEFT_THE_DELTA = auto()
    REPORT_DELETED = auto()
    PASS_OVERWRITTEN = auto()
    PASS_MISSING = auto()
    TOTAL_FELL = auto()
    LABELS_REMOVED = auto()
    LABELS_FLIPPED = auto()

    # Notes on a suite.
    BASELINE_REPAIRED = auto()
    BASELINE_UNCOMMITTED = auto()
    BASELINE_MISSING = auto()
    ONLY_DELTA_GATED = auto()
    NOTHING_GATED = auto()
    BASE_TEXT_GATED = auto()
    BASELINE_OF_OTHER_PROVIDER = auto()
    BASE_UNREPEATABLE = auto()
    TOTALS_DIFFER = auto()
    MODEL_RETIRED = auto()
    MODEL_CHANGED = auto()
    MODELS_DIFFER = auto()
    DRAFTS = auto()
    RECORD_TOO_THIN = auto()

    # Why a suite or a run could not be decided.
    NOT_EVALUATED = auto()
    OWN_GATE_STARVED = auto()
    RECORDED_UNTRUSTED = auto()
    LIVE_RUN_PASSED = auto()
    LIVE_RUN_FAILED = auto()
    TRIALS_UNGRADED = auto()
    CHECKS_UNGRADED = auto()
    JUDGE_NEEDS_KEY = auto()
    JUDGE_UNSCORED = auto()
    RECORDED_FAILURE_UNEXPLAINED = auto()
    NOTHING_FINISHED = auto()
    NOTHING_FINISHED_WITHIN = auto()
    BASELINE_TOO_THIN = auto()
    RECORD_THIN = auto()
    RECORD_STALE = auto()
    PASTED_STALE = auto()
    PASTED_UNTRUSTED = auto()
    PASTED_AND_PASSED = auto()
    PASTED_AND_FAILED = auto()
    RUN_HALTED = auto()
    RESULT_MISSING = auto()
    BASES_DIFFER = auto()
    SHARDS_DIFFER = auto()
    SHARD_MISSING = auto()
    SHARD_REPEATED = auto()

    # What a command does as it goes.
    WARNING = auto()
    CHECKS_ACCEPTED = auto()
    DELTA_ACCEPTED = auto()
    NO_GAIN_DEMANDED = auto()
    THRESHOLD_KEPT = auto()
    TRIAL = auto()
    REPEATED_TRIAL = auto()
    CONFIRMING_TRIAL = auto()
    SEARCHING_TRIAL = auto()
    REMOVAL_TRIAL = auto()
    JUDGING_LABEL = auto()
    CACHE_COMMITTED = auto()
    FILE_WRITTEN = auto()
    FILE_KEPT = auto()
    SUITE_KEPT = auto()
    INSTRUCTION_SUITE_KEPT = auto()
    DRAFT_ADDED = auto()
    TURNS_LEFT_OUT = auto()
    CALLS_NOT_MOCKED = auto()
    MOCKS_ALTERED = auto()
    LOG_MAY_BE_PRIVATE = auto()
    WORKFLOW_KEPT = auto()
    WORKFLOW_NEEDS_ACCOUNT = auto()
    REPORTS_CURRENT = auto()
    DRAFTING = auto()
    NO_DRAFTS = auto()
    DRAFTS_UNUSABLE = auto()
    NOTHING_UNGUARDED = auto()
    DRAFTING_FOR = auto()
    SECTION_UNDRAFTED = auto()
    SECTION_DRAFTS_UNUSABLE = auto()
    DRAFT_GUARDS = auto()
    DRAFT_FAILS_WITH = auto()
    DRAFT_PASSES_WITHOUT = auto()
    DRAFT_UNSTEADY = auto()
    DRAFT_UNGRADED = auto()
    GUARDS_ADDED = auto()
    NO_GUARDS_ADDED = auto()
    SECTIONS_LEFT = auto()
    REPORT_TOTALS_DIFFER = auto()
    REPORT_MODES_DIFFER = auto()


@dataclass(frozen=True)
class Fact:
    """One thing that a run found. Its values are untrusted text, such as a fixture's name."""

    code: str
    values: Mapping[str, str] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, code: Code, **values: object) -> "Fact":
        """A value of None becomes empty text."""
        texts = {name: "" if value is None else str(value) for name, value in values.items()}
        return cls(code.value, texts)
