"""Tells another tool's `evals/config.yaml` from ours."""

import re

from skill_evals.core.text import closest
from skill_evals.files.nodes import canonical
from skill_evals.settings.table import SETTINGS

_OUR_KEYS = (*SETTINGS, "api_key", "profiles", "prices")
# By line, since another tool may write YAML that we refuse, such as tags or templates.
_TOP_KEY = re.compile(r"^(?:- +)?[\"']?([A-Za-z_][\w.-]*)[\"']?[ \t]*:(?:\s|$)", re.MULTILINE)


def foreign_keys(text: str, *, has_our_name: bool) -> list[str]:
    """The keys that show a config to be another tool's, or none if it is ours.

    A misspelt setting counts as ours. Under the name that our docs give, it takes more to be another tool's.
    """
    keys = list(dict.fromkeys(_TOP_KEY.findall(text)))
    strange = [key for key in keys if not closest(canonical(key), _OUR_KEYS, cutoff=0.8)]
    ours = len(keys) - len(strange)
    needed = max(ours + 1, 2) if has_our_name else ours
    return strange if len(strange) >= needed else []
