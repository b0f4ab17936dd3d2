"""What one trial may do. It follows from the permissions, the provider and the fixture."""

from dataclasses import dataclass
from typing import Literal

from skill_evals.domain.suite import Fixture
from skill_evals.settings.providers import offers_tools, provider_of
from skill_evals.settings.values import Settings

# Not at all, inside the sandbox, or with all that this process may do.
Right = Literal["none", "confined", "open"]


@dataclass(frozen=True)
class Rights:
    """How the agent may run commands and write files, and how the fixture's `setup` and `script` checks run."""

    shell: Right = "none"
    write: Right = "none"
    scripts: Right = "none"

    @property
    def acts(self) -> bool:
        """Whether the agent can change its workspace."""
        return (self.shell, self.write) != ("none", "none")

    @property
    def runs_code(self) -> bool:
        return (self.shell, self.scripts) != ("none", "none")

    @property
    def confines_agent(self) -> bool:
        return "confined" in (self.shell, self.write)


def rights_of(settings: Settings, fixture: Fixture) -> Rights:
    scripts = _right(permission=settings.allow_scripts, is_wanted=True) if fixture.scripts else "none"
    if not offers_tools(settings):
        return Rights(scripts=scripts)
    if provider_of(settings).runs_own_script:
        # We cannot confine its tools, so it is told only of what was granted.
        return Rights("open" if settings.allow_shell else "none", "open" if settings.allow_write else "none", scripts)
    shell = _right(permission=settings.allow_shell, is_wanted=fixture.acts)
    if shell == "none" and fixture.mocks.commands:
        shell = "confined"
    return Rights(shell, _right(permission=settings.allow_write, is_wanted=fixture.acts), scripts)


def _right(*, permission: bool | None, is_wanted: bool) -> Right:
    if permission:
        return "open"
    if permission is None and is_wanted:
        return "confined"
    return "none"
