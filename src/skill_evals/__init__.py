"""Test Agent Skills on every pull request, as unit tests test code."""

from skill_evals.released import hook as _hook

__version__ = "1.0.0"

_hook.install()
