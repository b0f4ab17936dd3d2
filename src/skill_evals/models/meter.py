"""Counts calls, enforces the budget and tells every worker when to stop."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from skill_evals.domain.errors import HaltError
from skill_evals.domain.spending import Account, Spend, Usage, in_order
from skill_evals.domain.transcript import Tokens
from skill_evals.models.prices import Prices

_NOBODY = Account()
# Agents and connections are shared by all suites, so only the thread knows whose call it is making.
_ACCOUNT = ContextVar("account", default=_NOBODY)
CACHE_KEEPS = "answers in the cache are not paid for twice"


@dataclass
class _Entries:
    """One account's calls, and how often each usage was reported. Long requests can have rates of their own."""

    calls: int = 0
    usages: Counter[Usage] = field(default_factory=Counter)


class Meter:
    """The calls, tokens and dollars that a run has spent, shared by all its workers.

    `halt` is what stopped the run, or else the first thing that halted some of its suites.
    """

    def __init__(self, max_calls: int | None, max_cost: float | None, prices: Prices) -> None:
        self.calls = 0
        self.tokens = Tokens()
        self.halt: HaltError | None = None
        self._max_calls = max_calls
        self._max_cost = max_cost
        self._prices = prices
        self._ledger: dict[Account, _Entries] = {}
        # Kept up only under `max_cost`. Otherwise no call waits for a price.
        self._dollars = 0.0
        self._unpriced = ""
        self._stopped = threading.Event()
        self._lock = threading.RLock()

    @property
    def is_capped(self) -> bool:
        return self._max_calls is not None or self._max_cost is not None

    @property
    def account(self) -> Account:
        """Whom this thread's calls are charged to."""
        return _ACCOUNT.get()

    @contextmanager
    def charging(self, account: Account) -> Iterator[None]:
        """Charge the calls that this thread makes within the block to `account`."""
        previous = _ACCOUNT.set(account)
        try:
            yield
        finally:
            _ACCOUNT.reset(previous)

    def start_call(self) -> None:
        """Count one call. Raises HaltError if the run has stopped or its budget is spent."""
        account = self.account
        with self._lock:
            self.check()
            if spent := self._budget_error():
                self.stop(spent)
                raise spent
            if account not in self._ledger:
                self._prices.prepare(account)
            self.calls += 1
            self._ledger.setdefault(account, _Entries()).calls += 1

    def _budget_error(self) -> HaltError | None:
        if self._max_calls is not None and self.calls >= self._max_calls:
            return HaltError(
                f"the budget of {self._max_calls} calls is spent. Raise max-calls and run again; {CACHE_KEEPS}"
            )
        if self._max_cost is not None and round(self._dollars, 9) >= self._max_cost:
            return HaltError(f"the budget of ${self._max_cost:g} is spent. Raise max-cost and run again; {CACHE_KEEPS}")
        if self._unpriced:
            return HaltError(
                f"max-cost cannot be kept, because a reply of {self._unpriced} does not say what it used. "
                "Use max-calls instead"
            )
        return None

    def record(self, usage: Usage) -> None:
        """Enter what one attempt used, whether or not it gave an answer."""
        account = self.account
        with self._lock:
            self.tokens += usage.tokens
            self._ledger.setdefault(account, _Entries()).usages[usage] += 1
            if self._max_cost is None:
                return
            dollars = self._prices.charge(account, usage)
            if dollars is None:
                self._unpriced = account.model or account.provider
            else:
                self._dollars += dollars

    def spending(self) -> tuple[Spend, ...]:
        """What has been spent so far."""
        with self._lock:
            spends = [self._spend(account, entries) for account, entries in self._ledger.items()]
        return in_order(spends)

    def _spend(self, account: Account, entries: _Entries) -> Spend:
        tokens = sum((usage.tokens for usage in entries.usages.elements()), Tokens())
        # An agent program may choose its own model.
        reported = min((usage.model for usage in entries.usages if usage.model), default="")
        model = account.model or reported or account.provider
        return Spend(account.suite, model, account.role, entries.calls, tokens, self._cost(account, entries))

    def _cost(self, account: Account, entries: _Entries) -> float | None:
        total = 0.0
        for usage, times in entries.usages.items():
            dollars = self._prices.charge(account, usage)
            if dollars is None:
                return None
            total += dollars * times
        return round(total, 9)

    def stop(self, reason: HaltError) -> None:
        """Stop the run. The first reason is kept."""
        with self._lock:
            if not self.stopped:
                self.halt = reason
                self._stopped.set()

    def note(self, reason: HaltError) -> None:
        """Keep the reason why some suites halted. The others go on."""
        with self._lock:
            self.halt = self.halt or reason

    @property
    def stopped(self) -> bool:
        """Whether the whole run has stopped."""
        return self._stopped.is_set()

    def check(self) -> None:
        """Raise HaltError if the run has stopped."""
        if self.stopped:
            raise HaltError(str(self.halt))

    def sleep(self, seconds: float) -> None:
        """Wait, but raise HaltError as soon as the run stops."""
        self._stopped.wait(seconds)
        self.check()
