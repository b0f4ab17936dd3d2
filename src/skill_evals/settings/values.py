"""The settings of a run, after flags, variables and files have been weighed."""

from dataclasses import dataclass, field
from typing import Literal

from skill_evals.domain.result import Shard

DEFAULT_SKILLS_DIRS = (".agents/skills", ".github/skills", ".claude/skills", "skills", "plugins/*/skills", ".")
# Names and values.
Headers = tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The value of every setting. The table describes each; here are the defaults."""

    provider: str = ""
    model: str = ""
    base_url: str = ""
    headers: Headers = field(default=(), repr=False)
    key_command: tuple[str, ...] = field(default=(), repr=False)
    command: tuple[str, ...] = ()
    routing: Literal["tools", "prompt"] | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    reasoning_effort: str = ""
    deterministic: bool = False
    max_turns: int = 20
    timeout: float | None = None
    retries: int = 4
    # None is "inside the sandbox".
    allow_write: bool | None = None
    allow_shell: bool | None = None
    allow_scripts: bool | None = None
    prepare: str = field(default="", repr=False)
    pass_env: tuple[str, ...] = ()

    judge_provider: str = ""
    judge_model: str = ""
    judge_base_url: str = ""

    # None is `off`.
    min_delta: float | None = 0.3
    trials: int = 1
    thorough: bool = False
    # None is `all`.
    routing_checks: int | None = None
    on_drift: Literal["fail", "warn"] = "fail"
    on_unevaluated: Literal["fail", "warn"] = "fail"
    on_untested: Literal["fail", "warn"] = "warn"
    trust_recorded: bool = False

    skills_dirs: tuple[str, ...] = DEFAULT_SKILLS_DIRS
    profile: str = ""
    shard: Shard | None = None
    concurrency: int = 4
    fresh: bool = False
    max_calls: int | None = None
    max_cost: float | None = None
    output_dir: str = ".skill-evals/out"
    cache_dir: str = ".skill-evals/cache"
