"""The table of formats. A file is of the first one that recognises it, so the loosest stand last."""

from skill_evals.importers.case_lists import CSV, EVALS_JSON, JSON_LINES
from skill_evals.importers.claude_plugin import CLAUDE_PLUGIN
from skill_evals.importers.dotnet import DOTNET
from skill_evals.importers.format import Format
from skill_evals.importers.skill_up import SKILL_UP
from skill_evals.importers.tessl import TESSL
from skill_evals.importers.unread import PROMPTFOO, SKILLGRADE
from skill_evals.importers.vally import VALLY
from skill_evals.importers.waza import WAZA, WAZA_TRIGGERS

FORMATS: tuple[Format, ...] = (
    VALLY,
    CLAUDE_PLUGIN,
    TESSL,
    SKILL_UP,
    DOTNET,
    WAZA,
    WAZA_TRIGGERS,
    SKILLGRADE,
    PROMPTFOO,
    EVALS_JSON,
    JSON_LINES,
    CSV,
)
