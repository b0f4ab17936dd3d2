"""What tokens cost: by the config's prices, or else by the list that `genai-prices` ships with."""

from collections.abc import Mapping

from skill_evals.core.spending import Price
from skill_evals.core.transcript import Tokens
from skill_evals.settings.providers import PROVIDERS


class Prices:
    """List prices in US dollars. The library is slow to import, so only a model that the config lacks loads it."""

    def __init__(self, overrides: Mapping[str, Price] | None = None) -> None:
        self._overrides = overrides or {}

    def cost(self, provider: str, model: str, tokens: Tokens, url: str = "") -> float | None:
        """What one request costs, or None where the model has no price. `url` is the `base_url`, if one is set."""
        if price := self._overrides.get(model):
            return price.cost(tokens)
        if not model or (provider in PROVIDERS and PROVIDERS[provider].embedded_model):
            return None
        return _listed_cost(model, tokens, url)


def _listed_cost(model: str, tokens: Tokens, url: str) -> float | None:
    """The price at the service that `url` names, or else at the model's maker. Nothing is fetched."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_write,
    )
    for address in (url, None) if url else (None,):
        try:
            return float(calc_price(usage, model, provider_api_url=address).total_price)
        except (LookupError, ValueError):
            continue
    return None
