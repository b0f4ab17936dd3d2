"""The table of settings, and the lists that follow from it.

A new setting is a row here and a field of `Settings`.
"""

from skill_evals.domain import limits
from skill_evals.settings.model_options import MODEL_OPTIONS
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.setting import Affects, LoosenedBy, Setting
from skill_evals.settings.value_types import (
    BOOLEAN,
    COMMAND,
    COUNT_OR_ALL,
    DELTA,
    FAIL_OR_WARN,
    FOLDER,
    FOLDERS,
    HEADERS,
    PROFILE,
    SHARD,
    SHELL_LINES,
    TEXT,
    URL,
    VARIABLES,
    choice,
    number,
    whole_number,
)

_TABLE = (
    Setting(
        "provider",
        choice(*PROVIDERS),
        "suite",
        "The API or agent that answers the fixtures.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.ANY_CHANGE,
        can_starve=True,
    ),
    Setting("model", TEXT, "suite", "The model's id at that provider.", affects=Affects.VERDICT, can_starve=True),
    Setting("base_url", URL, "caller", "Another endpoint for the provider.", affects=Affects.ADDRESS, can_starve=True),
    Setting(
        "headers",
        HEADERS,
        "caller",
        "More headers for the endpoint, one `Name: value` on each line.",
        affects=Affects.ADDRESS,
        can_starve=True,
    ),
    Setting(
        "key_command",
        COMMAND,
        "caller",
        "A program that prints a short-lived token. It runs again when the token is refused.",
        affects=Affects.ADDRESS,
        can_starve=True,
    ),
    Setting(
        "command",
        COMMAND,
        "caller",
        "The program of provider `command`.",
        affects=Affects.PROGRAM,
        loosened_by=LoosenedBy.ANY_CHANGE,
        can_starve=True,
    ),
    Setting(
        "profile",
        PROFILE,
        "caller",
        "Which of the config's `profiles` to use.",
        affects=Affects.SETTINGS,
        loosened_by=LoosenedBy.ANY_CHANGE,
        can_starve=True,
    ),
    Setting(
        "min_delta",
        DELTA,
        "suite",
        "The least gain in pass rate that a skill must bring, or `off`.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.LOWERING,
    ),
    Setting(
        "trials",
        whole_number(1, 1000),
        "suite",
        "Trials of each fixture in each mode, before any repeats.",
        affects=Affects.VERDICT,
    ),
    Setting(
        "thorough",
        BOOLEAN,
        "suite",
        "Spend about three times the calls to catch smaller losses.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.DISABLING,
        gate_only=True,
    ),
    Setting(
        "on_drift",
        FAIL_OR_WARN,
        "suite",
        "Whether a drifted fixture fails the gate.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.WARNING,
        gate_only=True,
    ),
    Setting(
        "on_unevaluated",
        FAIL_OR_WARN,
        "config",
        "Whether a suite that could not run fails the gate.",
        loosened_by=LoosenedBy.WARNING,
        gate_only=True,
    ),
    Setting(
        "on_untested",
        FAIL_OR_WARN,
        "config",
        "Whether a changed skill that has no suite fails the gate.",
        loosened_by=LoosenedBy.WARNING,
        gate_only=True,
    ),
    Setting(
        "trust_recorded",
        BOOLEAN,
        "caller",
        "With no key, accept the passing answers that a pull request commits.",
        loosened_by=LoosenedBy.ENABLING,
        gate_only=True,
    ),
    Setting("fresh", BOOLEAN, "config", "Reuse no answer. The gate then also runs every suite.", affects=Affects.REUSE),
    Setting(
        "max_calls",
        whole_number(0, 10**9),
        "config",
        "Stop after this many requests.",
        loosened_by=LoosenedBy.CAPPING,
        can_starve=True,
    ),
    Setting(
        "max_cost",
        number(0, 10**5),
        "config",
        "Stop after this many US dollars, at list price.",
        loosened_by=LoosenedBy.CAPPING,
        can_starve=True,
    ),
    Setting(
        "routing_checks",
        COUNT_OR_ALL,
        "config",
        "How many of the other suites' prompts are sent again after a description changes, or `all`.",
        loosened_by=LoosenedBy.CAPPING,
        gate_only=True,
    ),
    Setting("concurrency", whole_number(1, 256), "config", "Trials that run at once."),
    Setting("shard", SHARD, "caller", "Run one of N even parts of the suites."),
    *MODEL_OPTIONS,
    Setting(
        "deterministic",
        BOOLEAN,
        "suite",
        "Says that the model always gives the same answer, so one trial decides.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.ENABLING,
    ),
    Setting(
        "max_turns",
        whole_number(1, limits.TOOL_TURNS),
        "suite",
        "Model turns allowed for each of the user's messages.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.CAPPING,
        can_starve=True,
    ),
    Setting(
        "timeout",
        number(0.01, 86400),
        "suite",
        "Seconds for one request, or one run of an agent program.",
        loosened_by=LoosenedBy.LIMITING,
        can_starve=True,
    ),
    Setting(
        "retries",
        whole_number(0, 20),
        "config",
        "Further attempts after a temporary error.",
        loosened_by=LoosenedBy.CAPPING,
        can_starve=True,
    ),
    Setting(
        "allow_write",
        BOOLEAN,
        "caller",
        "Whether the agent may write files. Unset, it may where a fixture has a workspace.",
        affects=Affects.PERMISSIONS,
        loosened_by=LoosenedBy.ENABLING,
    ),
    Setting(
        "allow_shell",
        BOOLEAN,
        "caller",
        "Whether the agent may run commands. Unset, they run in the sandbox; `true` lifts it.",
        affects=Affects.PERMISSIONS,
        loosened_by=LoosenedBy.ENABLING,
    ),
    Setting(
        "allow_scripts",
        BOOLEAN,
        "caller",
        "Whether `setup` and `script` may run. Unset, they run in the sandbox; `true` lifts it.",
        affects=Affects.PERMISSIONS,
        loosened_by=LoosenedBy.ENABLING,
    ),
    Setting(
        "prepare",
        SHELL_LINES,
        "caller",
        "A command that installs what scripts need. It runs once, outside the sandbox.",
        affects=Affects.PROGRAM,
        can_starve=True,
    ),
    Setting("pass_env", VARIABLES, "caller", "More environment variables to pass to an agent program."),
    Setting(
        "judge_provider",
        choice(*PROVIDERS),
        "suite",
        "The provider of `judge` assertions.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.ANY_CHANGE,
        can_starve=True,
    ),
    Setting(
        "judge_model",
        TEXT,
        "suite",
        "The model of `judge` assertions.",
        affects=Affects.VERDICT,
        loosened_by=LoosenedBy.ANY_CHANGE,
        can_starve=True,
    ),
    Setting(
        "judge_base_url", URL, "caller", "Another endpoint for the judge.", affects=Affects.ADDRESS, can_starve=True
    ),
    Setting(
        "skills_dirs",
        FOLDERS,
        "config",
        "The only folders in which to look for skills.",
        affects=Affects.CATALOG,
        loosened_by=LoosenedBy.ANY_CHANGE,
    ),
    Setting("output_dir", FOLDER, "config", "Where the gate writes its reports, and `run` its page."),
    Setting("cache_dir", FOLDER, "config", "Where answers are kept between runs."),
)


def _affecting(what: Affects) -> tuple[str, ...]:
    return tuple(setting.name for setting in _TABLE if setting.affects is what)


SETTINGS = {setting.name: setting for setting in _TABLE}
SUITE_SETTINGS = tuple(setting.name for setting in _TABLE if setting.reach == "suite")
CONFIG_SETTINGS = tuple(setting.name for setting in _TABLE if setting.reach != "caller")
GATE_ONLY_SETTINGS = tuple(setting.name for setting in _TABLE if setting.gate_only)
# A change of one of these gates a suite again.
DECIDING_SETTINGS = _affecting(Affects.VERDICT)
# The base can be run with these as its own workflow gave them.
REPEATABLE_SETTINGS = DECIDING_SETTINGS + _affecting(Affects.SETTINGS)
# These change answers too, but only today's caller grants a permission, names a program or says where skills are.
CALLERS_OWN_SETTINGS = _affecting(Affects.PERMISSIONS) + _affecting(Affects.PROGRAM) + _affecting(Affects.CATALOG)
# The command that reproduces a run spells these out, where the caller gave them.
REPRODUCING_SETTINGS = (
    *_affecting(Affects.SETTINGS),
    *SUITE_SETTINGS,
    *_affecting(Affects.CATALOG),
    *_affecting(Affects.REUSE),
    *_affecting(Affects.PERMISSIONS),
)
# Their values may be private, so that command names only their variables.
PRIVATE_SETTINGS = _affecting(Affects.ADDRESS) + _affecting(Affects.PROGRAM)
