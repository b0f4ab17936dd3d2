"""What the gate may assume of a fixture, for each state of its record."""

import pytest

from skill_evals.changes.cases import Known, case_from
from skill_evals.core.facts import Code
from skill_evals.core.suite import Fixture
from skill_evals.reports.sentences import SENTENCES

STALE = {"answers_are_current": False, "pass_speaks_for_base": False}
NO_RECORD = {"has_answers": False, "record_passes": None, "recorded_as_pass": False, **STALE}

# The facts that differ from an edit with a key and a current passing record: (committed, base, may drift).
TABLE = {
    "an edit": ({}, (True, "differs", True)),
    "a failing record": ({"record_passes": False}, (False, "differs", False)),
    "a failing record from an older skill": ({"record_passes": False, **STALE}, (None, "differs", False)),
    "a passing record from an older skill": (STALE, (True, "differs", False)),
    "no record": (NO_RECORD, (None, "differs", False)),
    "a new criterion": ({"record_passes": None}, (None, "differs", False)),
    "nothing changed for it": ({"versions_agree": True}, (True, "same", True)),
    "no base": ({"has_base": False, "pass_speaks_for_base": False}, (True, "none", False)),
    "no base, failing": ({"has_base": False, "record_passes": False, **STALE}, (False, "none", False)),
    "a lost base": ({"only_the_record_is_left": True, "versions_agree": True, **STALE}, (True, "none", False)),
    "a lost base with no answers": ({"only_the_record_is_left": True, **NO_RECORD}, (None, "differs", False)),
    "no key": ({"has_key": False}, (True, "none", False)),
    "no key and a new criterion": ({"has_key": False, "record_passes": None}, (True, "none", False)),
    "no key and an older record": ({"has_key": False, **STALE}, (True, "unknown", False)),
    "no key, reworded": ({"has_key": False, "passed_before_rewording": True, **NO_RECORD}, (None, "unknown", False)),
}


@pytest.mark.parametrize(("facts", "expected"), TABLE.values(), ids=TABLE)
def test_each_state_of_the_record(facts, expected):
    case = case_from(Fixture("a", "prompt", ()), Known(**facts))
    assert (case.committed, case.base, case.may_drift) == expected


def test_every_fact_has_a_sentence():
    assert set(SENTENCES) == set(Code)
