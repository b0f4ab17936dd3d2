"""Reads the config's `prices`."""

from skill_evals.domain.errors import Problems
from skill_evals.domain.spending import Price
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node
from skill_evals.settings.value_types import number

RATE = number(0, 10**5)
RATES = ("input", "output", "cached_input", "cache_write")
REQUIRED_RATES = ("input", "output")


def read_prices(section: Node | None, problems: Problems) -> dict[str, Price]:
    """Each model's price. One that is wrong is reported and left out."""
    prices: dict[str, Price] = {}
    if section is None or section.is_null:
        return prices
    with problems.collect():
        for model, node in section.mapping("`prices`").items():
            with problems.collect():
                prices[model] = _read_price(model, node, problems)
    return prices


def _read_price(model: str, node: Node, problems: Problems) -> Price:
    what = f"the price of {quoted(model)}"
    rates = {name: _read_rate(name, value) for name, value in node.fields(what, RATES, problems).items()}
    for name in REQUIRED_RATES:
        if name not in rates:
            raise node.error(f"{what} has no `{name}`", "give `input` and `output`, in US dollars per million tokens")
    return Price(**rates)


def _read_rate(name: str, node: Node) -> float:
    text = node.text(f"`{name}`").strip()
    try:
        RATE.parse(text)
    except ValueError:
        raise node.error(f"`{name}` is {quoted(text)}", "write US dollars per million tokens, such as `2.5`") from None
    return float(text)
