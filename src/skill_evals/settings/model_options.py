"""The rows of the table of settings that shape a request to a model.

Each is part of an answer's fingerprint once it is set, unless the provider ignores it.
"""

from skill_evals.settings.setting import Affects, LoosenedBy, Setting
from skill_evals.settings.value_types import TEXT, choice, number, whole_number

MODEL_OPTIONS = (
    Setting(
        "routing",
        choice("tools", "prompt"),
        "suite",
        "How the built-in loop lets a model pick a skill.",
        affects=Affects.VERDICT,
    ),
    Setting(
        "max_tokens",
        whole_number(1, 10**7),
        "suite",
        "The cap on each reply, reasoning included.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.LIMITING,
        can_starve=True,
    ),
    Setting("temperature", number(0, 2), "suite", "Sent only when set.", affects=Affects.VERDICT),
    Setting("top_p", number(0, 1), "suite", "Sent only when set.", affects=Affects.VERDICT),
    Setting("reasoning_effort", TEXT, "suite", "Sent only when set.", affects=Affects.VERDICT),
)
