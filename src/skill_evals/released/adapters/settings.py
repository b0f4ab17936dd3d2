"""`suites.settings`, which listed the providers by name."""

from skill_evals.settings import providers

PROVIDERS = tuple(providers.PROVIDERS)
