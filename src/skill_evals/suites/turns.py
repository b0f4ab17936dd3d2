"""Reads what the user says in a fixture: one `prompt`, or the `turns` of a conversation."""

from collections.abc import Mapping, Sequence

from skill_evals.core import limits
from skill_evals.core.errors import Problems
from skill_evals.core.suite import Assertion
from skill_evals.files.nodes import Node


def read_turns(fields: Mapping[str, Node], problems: Problems) -> tuple[str, ...]:
    """The user's messages in order, from a fixture that has `prompt` or `turns`."""
    if "turns" not in fields:
        return (fields["prompt"].filled_text("`prompt`").strip(),)
    node = fields["turns"]
    if "prompt" in fields:
        raise node.error("the fixture has both `prompt` and `turns`", "make the prompt the first item of `turns`")
    if node.plain and str(node.value).isdigit():
        raise node.error(
            "`turns` lists the user's messages", "to bound the agent's steps, set `max_turns` on the suite"
        )
    items = node.items("`turns`")
    if not items:
        raise node.error("`turns` is empty", "list the user's messages, each after `- `")
    if len(items) > limits.USER_TURNS:
        message = f"the conversation has more than the limit of {limits.USER_TURNS} turns"
        raise items[limits.USER_TURNS].error(message, "split it into several fixtures")
    return tuple(_message(item, f"turn {number}", problems) for number, item in enumerate(items, 1))


def _message(node: Node, what: str, problems: Problems) -> str:
    if isinstance(node.value, dict):
        fix = "list only what the user says, with no role, and quote a message that holds `: `"
        raise node.error(f"{what} must be text, not a map", fix)
    with problems.collect():
        node.require_whole()
    return node.filled_text(what).strip()


def read_turn_number(node: Node) -> int:
    """The `turn` of an assertion."""
    if not node.text("`turn`").strip().isdigit() or not node.count("`turn`"):
        raise node.error(
            "`turn` must be a whole number from 1", "write 1 for the first turn; leave it out for the last"
        )
    return node.count("`turn`")


def check_turn_numbers(assertions: Sequence[Assertion], turns: int, file: str, problems: Problems) -> None:
    """Report each assertion that looks at a turn which the conversation does not have."""
    for assertion in assertions:
        if assertion.turn > turns:
            message = f"`turn` is {assertion.turn}, and the fixture ends with turn {turns}"
            problems.error(file, assertion.line, message, "count the user's messages from 1, or add one to `turns`")
