"""What tokens cost: by the config's prices, or else by the list that `genai-prices` ships with."""

import re
import threading
from collections.abc import Mapping
from importlib import import_module

from skill_evals.domain.spending import Account, Price, Usage
from skill_evals.domain.transcript import Tokens
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.values import Settings

# Only their makers run these, so the maker's price holds behind any gateway. Open weights may be running for free.
_CLOSED_MODEL = re.compile(r"(?:[\w.-]+/)*((?:claude|gpt-(?!oss)|chatgpt|codex|o\d\b|gemini|grok).*)", re.IGNORECASE)
# Bedrock's ids start with the maker, or with a region and then the maker.
_BEDROCK_CLOSED_MODEL = re.compile(r"(?:[\w.-]+/)*((?:[a-z-]+\.)?(?:anthropic|openai|xai)\.(.+))")
# The library knows Bedrock by this address alone.
_BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com"
# A request of this many tokens is below every model's rates for long requests.
_SHORT_REQUEST = 1000
# Threads that import parts of one package in different orders can deadlock.
_LIBRARY = threading.Lock()


class Prices:
    """List prices in US dollars. The library is slow to import, so only a model that it may know loads it.

    `overrides` beat every other source, and `fallbacks` count only where there is no other.
    """

    def __init__(
        self, overrides: Mapping[str, Price] | None = None, fallbacks: Mapping[str, Price] | None = None
    ) -> None:
        self._fallbacks = fallbacks or {}
        self._overrides = overrides or {}
        self._is_loading = False

    def cost(self, provider: str, model: str, tokens: Tokens, url: str = "") -> float | None:
        """What one request costs, or None where the model has no price. `url` is the `base_url`, if one is set."""
        if provider in PROVIDERS and PROVIDERS[provider].asks_a_person:
            return 0.0
        if price := self._overrides.get(model):
            return price.cost(tokens)
        for name, service in _listings(provider, model, url):
            listed_cost = _listed_cost if PROVIDERS[provider].builtin_loop else _session_cost
            dollars = listed_cost(name, service, tokens)
            if dollars is not None:
                return dollars
        if price := self._fallbacks.get(model):
            return price.cost(tokens)
        return None

    def covers(self, settings: Settings) -> bool:
        """Whether calls with these settings will have a cost."""
        reports = PROVIDERS[settings.provider].reports
        if reports != "tokens":
            return reports == "dollars"
        return self.cost(settings.provider, settings.model, Tokens(), settings.base_url) is not None

    def prepare(self, account: Account) -> None:
        """Load the library while the first requests wait for their replies, if this account will need it."""
        if self._is_loading or account.model in self._overrides:
            return
        if _listings(account.provider, account.model, account.url):
            self._is_loading = True
            threading.Thread(target=_load_library).start()

    def charge(self, account: Account, usage: Usage) -> float | None:
        """What one attempt cost: by the config, else by the program's own figure, else by the library."""
        price = self._overrides.get(account.model) or self._overrides.get(usage.model)
        if usage.tokens == Tokens():
            price = price or self._fallbacks.get(account.model)
            is_free = price is not None and not (price.input or price.output)
            return 0.0 if is_free else usage.dollars
        if price:
            return price.cost(usage.tokens)
        if usage.dollars is not None:
            return usage.dollars
        # The reply names the model where the settings have an alias, a deployment's name or nothing.
        for model in (account.model, usage.model):
            dollars = self.cost(account.provider, model, usage.tokens, account.url)
            if dollars is not None:
                return dollars
        return None


def _listings(provider: str, model: str, url: str) -> list[tuple[str, str | None]]:
    """The names and services under which the library may list a model. None stands for the model's maker."""
    row = PROVIDERS.get(provider)
    if not model or row is None or row.embedded_model:
        return []
    listings: list[tuple[str, str | None]] = []
    service = url or row.default_url
    if service.startswith("https://"):
        listings.append((model, service))
    bedrock = _BEDROCK_CLOSED_MODEL.fullmatch(model)
    if closed := _CLOSED_MODEL.fullmatch(bedrock[2] if bedrock else model):
        if bedrock:
            listings.append((bedrock[1], _BEDROCK))
        listings.append((closed[1], None))
    return listings


def _load_library() -> None:
    with _LIBRARY:
        import_module("genai_prices.data")


def _session_cost(model: str, service: str | None, tokens: Tokens) -> float | None:
    """The listed price of an agent program's tokens, which are the sum of many requests and not one long one."""
    counts = {
        Tokens(input=_SHORT_REQUEST): tokens.input - tokens.cached - tokens.cache_write,
        Tokens(input=_SHORT_REQUEST, cached=_SHORT_REQUEST): tokens.cached,
        Tokens(input=_SHORT_REQUEST, cache_write=_SHORT_REQUEST): tokens.cache_write,
        Tokens(output=_SHORT_REQUEST): tokens.output,
    }
    total = 0.0
    for request, count in counts.items():
        dollars = _listed_cost(model, service, request)
        if dollars is None:
            return None
        total += dollars * count / _SHORT_REQUEST
    return total


def _listed_cost(model: str, service: str | None, tokens: Tokens) -> float | None:
    """The price in the library's bundled list. Nothing is fetched."""
    with _LIBRARY:
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_write,
        )
        try:
            return float(genai_prices.calc_price(usage, model, provider_api_url=service).total_price)
        except (LookupError, ValueError):
            return None
