"""Scripts the model double, for tests of what an agent does with its tools."""

from tests.doubles.wire import Say
from tests.repo import GOOD


def calls(model, *steps):
    """Has the model take these steps, one for each turn, and then give the good answer."""
    model.brain = lambda seen: steps[len(seen.results)] if len(seen.results) < len(steps) else Say(GOOD)
