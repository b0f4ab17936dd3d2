"""The table of formats. A file is of the first one that recognises it, so the loosest stand last."""

from skill_evals.suites.formats.case_lists import CSV, EVALS_JSON, JSON_LINES
from skill_evals.suites.formats.format import Format

FORMATS: tuple[Format, ...] = (EVALS_JSON, JSON_LINES, CSV)
