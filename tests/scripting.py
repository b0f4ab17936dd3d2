"""Scripts the model double, for tests of what an agent does with its tools."""

from tests.doubles.wire import Call, Say
from tests.repo import GOOD, fixture


def calls(model, *steps):
    """Has the model take these steps, one for each turn, and then give the good answer."""
    model.brain = lambda seen: steps[len(seen.results)] if len(seen.results) < len(steps) else Say(GOOD)


def shell(line):
    return Call("shell", {"command": line})


def results_of(repo, model, *steps, flags=(), env=None, **keys):
    """What the agent is told for each step, in one trial of a fixture with these keys. A text is a shell line."""
    repo.suite(fixtures=[fixture("a", **({"files": {}} | keys))])
    calls(model, *(shell(step) if isinstance(step, str) else step for step in steps))
    repo.cli("run", "--mode", "with", *flags, env=env, expect=0)
    return model.requests[-1].results
