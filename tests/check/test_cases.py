"""What the gate may assume of a fixture, for each state of its record."""

import pytest

from skill_evals.domain.facts import Code
from skill_evals.domain.suite import Assertion, Fixture
from skill_evals.engine.cases import BaselineFacts, case_from
from skill_evals.render.sentences import SENTENCES
from skill_evals.store.tally import CheckRecord

STALE = {"answers_are_current": False, "pass_speaks_for_base": False}
NO_RECORD = {"has_answers": False, "recorded_as_pass": False, **STALE}

# Whether the record passes the check, and the facts that differ from an edit with a key and a current record.
# Then what the gate is told: (committed, base, may drift).
TABLE = {
    "an edit": (True, {}, (True, "differs", True)),
    "a failing record": (False, {}, (False, "differs", False)),
    "a failing record from an older skill": (False, STALE, (None, "differs", False)),
    "a passing record from an older skill": (True, STALE, (True, "differs", False)),
    "no record": (None, NO_RECORD, (None, "differs", False)),
    "a new criterion": (None, {}, (None, "differs", False)),
    "nothing changed for it": (True, {"versions_agree": True}, (True, "same", True)),
    "no base": (True, {"has_base": False, "pass_speaks_for_base": False}, (True, "none", False)),
    "no base, failing": (False, {"has_base": False, **STALE}, (False, "none", False)),
    "a lost base": (True, {"only_the_record_is_left": True, "versions_agree": True, **STALE}, (True, "none", False)),
    "a lost base with no answers": (None, {"only_the_record_is_left": True, **NO_RECORD}, (None, "differs", False)),
    "no key": (True, {"has_key": False}, (True, "none", False)),
    "no key and a new criterion": (None, {"has_key": False}, (True, "none", False)),
    "no key and an older record": (True, {"has_key": False, **STALE}, (True, "unknown", False)),
    "reworded": (None, {"has_key": False, "passed_before_rewording": True, **NO_RECORD}, (None, "unknown", False)),
}


@pytest.mark.parametrize(("passes", "facts", "expected"), TABLE.values(), ids=TABLE)
def test_each_state_of_the_record(passes, facts, expected):
    assertion = Assertion("contains", "x")
    case = case_from(Fixture("a", "prompt", (assertion,)), BaselineFacts(**facts), {assertion.key: CheckRecord(passes)})
    assert (case.committed, case.base, case.may_drift) == expected


def test_every_fact_has_a_sentence():
    assert set(SENTENCES) == set(Code)
