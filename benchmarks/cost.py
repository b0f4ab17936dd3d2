"""Calls, tokens and dollars through the CLI, beside promptfoo, on a scripted server that bills.

    python -m benchmarks.cost [typo] [noisy] [estimate] [description] [catalog] [bytes] [--seed 1] [--no-promptfoo]

No model is involved. promptfoo needs root and micromamba, and runs where loopback is the whole network.
Exits 1 if a row misses its target.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev

from benchmarks import worlds
from benchmarks.billing import HAIKU, LUNA, SOL, SONNET, BillingServer
from benchmarks.noise import MOST_CALLS
from benchmarks.speed import install_peer, peer_repository
from benchmarks.teams import (
    ANSWER,
    BODY,
    SKILL,
    LongCatalog,
    ManySkills,
    OneSkill,
    SamplingModel,
    case_fixture,
    criterion,
    skill_body,
)
from tests.e2e.network import loopback_only

# The models that our examples name. Each key is run, and its bill is priced for the models beside it.
VENDORS = {SONNET: (SONNET, HAIKU), LUNA: (LUNA,)}
PERFECT = [worlds.Truth((1.0,) * 5, (0.0,) * 5, judged=True, judge_error=0)] * 12
# Long enough that requests which start together cannot read each other's prefixes.
LATENCY = 0.05
TYPOS_PER_BASELINE = 2
MOST_DESCRIPTION_CALLS = 120
# As the price of so many million uncached input tokens, which carries over from model to model.
MOST_DESCRIPTION_MILLIONS = {"anthropic": 0.15, "openai": 0.16}


class Bench:
    """What the tables share: a folder, the server and the options. It remembers a missed target."""

    def __init__(self, folder, server, options):
        self.server, self.options = server, options
        self.folders = (folder / str(number) for number in count())
        self.missed = False

    def one_skill(self, suite, seed="", *, vendor=SONNET):
        return OneSkill(next(self.folders), self.server, vendor, suite, f"{self.options.seed} {seed}")

    def noisy_skill(self, name, number):
        suite = worlds.SUITES[name](random.Random(f"{self.options.seed} {name} {number}"))
        return self.one_skill(suite, f"{name} {number}")

    def target(self, text, *, met):
        self.missed |= not met
        return text if met else f"{text} (missed)"


def bill_cells(bill, vendor):
    return [
        f"{bill.calls:,}",
        f"{bill.tokens:,}",
        f"{bill.cache_read / bill.tokens:.0%}",
        f"${bill.dollars(vendor):.4f}",
    ]


def peer_typo(bench, vendor):
    """promptfoo on the edited skill. It has no catalog, so the body is its system prompt, marked for the cache."""
    program = install_peer()
    with loopback_only(), BillingServer(SamplingModel(PERFECT, bench.options.seed), LATENCY) as server:
        repo = peer_repository(next(bench.folders), program)
        system = skill_body(remark="Teh end.")
        provider = {"id": f"openai:chat:{vendor.model}", "config": {"apiBaseUrl": server.url, "apiKey": "dummy"}}
        if vendor.provider == "anthropic":
            system = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
            config = {"apiBaseUrl": server.origin, "apiKey": "dummy"}
            provider = {"id": f"anthropic:messages:{vendor.model}", "config": config}
        repo.write("chat.json", [{"role": "system", "content": system}, {"role": "user", "content": "{{prompt}}"}])
        tests = [
            {
                "vars": {"prompt": each["prompt"]},
                "assert": [{"type": "llm-rubric", "value": check["value"]} for check in each["assertions"]],
            }
            for each in map(case_fixture, count(), PERFECT)
        ]
        suite = {"prompts": ["file://chat.json"], "providers": [provider], "tests": tests}
        repo.write("promptfooconfig.json", {**suite, "defaultTest": {"options": {"provider": provider}}})
        command = [program, "eval", "-c", "promptfooconfig.json", "--no-table", "--no-progress-bar"]
        done = subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return server.take()


def typo_table(bench):
    """A typo in a settled suite of 12 fixtures with 5 judged checks each, which always passes."""
    yield ["prices", "tool", "calls", "tokens", "read from the cache", "cost", "target"]
    for vendor, models in VENDORS.items():
        if bench.options.promptfoo:
            bill = peer_typo(bench, vendor)
            yield from ([each.model, "promptfoo", *bill_cells(bill, each), ""] for each in models)
        team = bench.one_skill(PERFECT, vendor=vendor)
        team.record("--settle")
        team.typo()
        bench.server.latency = LATENCY
        bill = team.pay("check")
        bench.server.latency = 0
        assert team.repo.only_skill["verdict"] == "pass"
        target = bench.target("≤ 40 calls", met=bill.calls <= 40)
        yield from ([each.model, "skill-evals", *bill_cells(bill, each), target] for each in models)


def _typos(team, times):
    """The mean calls and dollars of a typo on the team's baseline."""
    team.typo()
    bills = [team.pay("check") for _ in range(times)]
    team.undo()
    return fmean(bill.calls for bill in bills), fmean(bill.dollars(team.vendor) for bill in bills)


def _mean_cell(samples):
    calls, dollars = zip(*samples, strict=True)
    return f"{fmean(calls):.0f} ± {stdev(calls) / sqrt(len(calls)):.0f}, ${fmean(dollars):.2f}"


def noisy_table(bench):
    """A typo in suites whose checks sometimes fail: the mean calls with their standard error, and the mean cost."""
    yield ["suite", "one trial on record", "settled", "target for the calls"]
    for name, most in MOST_CALLS.items():
        thin, settled = [], []
        for number in range(bench.options.baselines):
            team = bench.noisy_skill(name, number)
            team.record()
            thin.append(_typos(team, TYPOS_PER_BASELINE))
            team.record("--settle")
            settled.append(_typos(team, TYPOS_PER_BASELINE))
        means = [fmean(calls for calls, _ in samples) for samples in (thin, settled)]
        met = all(mean <= limit for mean, limit in zip(means, most, strict=True))
        yield [name, *map(_mean_cell, (thin, settled)), bench.target("≤ {} / {}".format(*most), met=met)]


def _new_fixture(team):
    team.model.editions["base"] = [*team.suite, team.suite[0]]
    team.repo.suite(SKILL, [*team.fixtures(), case_fixture(len(team.suite), team.suite[0])])


def _edited_prompt(team):
    fixtures = team.fixtures()
    fixtures[0]["prompt"] += " Thank you."
    team.repo.suite(SKILL, fixtures)


def _edited_assertion(team):
    fixtures = team.fixtures()
    fixtures[0]["assertions"][0]["value"] = f"{criterion(0)} Be strict." if team.suite[0].judged else "met 0"
    team.repo.suite(SKILL, fixtures)


def _best_check_broken(team):
    rates = [(rate, case, check) for case, truth in enumerate(team.suite) for check, rate in enumerate(truth.rates)]
    _, case, check = max(rates)
    team.change_rates(lambda suite: worlds.Versions(suite, suite, worlds.with_rate(suite, case, check, 0.02)))


CHANGES = {
    "typo": (OneSkill.typo, ["check"]),
    "broken check": (_best_check_broken, ["check"]),
    "emptied body": (lambda team: team.change_rates(worlds.emptied, tokens=0), ["check"]),
    "description": (lambda team: team.write_skill(word="reports of any kind"), ["check"]),
    "new fixture": (_new_fixture, ["check"]),
    "edited prompt": (_edited_prompt, ["check"]),
    "edited assertion": (_edited_assertion, ["check"]),
    "typo, then `run --settle`": (OneSkill.typo, ["run", "--settle"]),
}


@dataclass(frozen=True)
class Forecast:
    """What `--dry-run` said of one change, and what the change then took, in calls or in dollars."""

    expected: float
    high: float
    real: float


def _forecasts(team, edit, command):
    edit(team)
    said = json.loads(team.cli(*command, "--dry-run", "--format", "json").out)
    assert team.server.take().calls == 0
    bill = team.pay(*command)
    team.undo()
    real = {"calls": bill.calls, "cost": bill.dollars(team.vendor)}
    return [Forecast(said[unit]["expected"], said[unit]["high"], real[unit]) for unit in real]


def _means(forecasts):
    return [fmean(getattr(each, name) for each in forecasts) for name in ("real", "expected", "high")]


def _share_under_high(forecasts):
    # The estimate is rounded, so a hundredth of a cent is no overrun.
    return fmean(each.real <= each.high + 1e-4 for each in forecasts)


def _estimate_cells(pairs):
    calls, dollars = zip(*pairs, strict=True)
    return [
        str(len(pairs)),
        " / ".join(f"{mean:.0f}" for mean in _means(calls)),
        " / ".join(f"${mean:.2f}" for mean in _means(dollars)),
        f"{_share_under_high(dollars):.0%}",
    ]


def estimate_table(bench):
    """`--dry-run` against the bill, on the noisy suites in turn. Half of the baselines are settled."""
    yield ["change", "runs", "calls: real / expected / high", "cost: real / expected / high", "under high", "target"]
    by_kind, names = defaultdict(list), list(MOST_CALLS)
    for number in range(bench.options.changes // len(CHANGES)):
        team = bench.noisy_skill(names[number % len(names)], number)
        team.record(*(["--settle"] if number // len(names) % 2 else []))
        for kind, (edit, command) in CHANGES.items():
            by_kind[kind].append(_forecasts(team, edit, command))
    for kind, pairs in by_kind.items():
        yield [kind, *_estimate_cells(pairs), ""]
    every = [pair for pairs in by_kind.values() for pair in pairs]
    calls, dollars = zip(*every, strict=True)
    close = all(abs(expected - real) <= 0.25 * real for real, expected, _ in map(_means, (calls, dollars)))
    met = close and _share_under_high(dollars) >= 0.9
    yield ["all", *_estimate_cells(every), bench.target("means within 25%; ≥ 90% under high", met=met)]


def description_table(bench):
    """One description edited, among 200 skills of 10 fixtures."""
    yield ["prices", "edit", "calls", "tokens", "read from the cache", "cost", "target"]
    bounded = ["check", "--routing-checks", "100"]
    for vendor, models in VENDORS.items():
        team = ManySkills(next(bench.folders), bench.server, vendor)
        team.record()
        team.describe("review", "invoices", advice="It follows the house rules, and gives a result that is short.")
        bench.server.latency = LATENCY
        bill = team.pay(*bounded)
        for each in models:
            most = MOST_DESCRIPTION_MILLIONS[each.provider]
            met = bill.calls <= MOST_DESCRIPTION_CALLS and round(bill.dollars(each) / each.input, 2) <= most
            target = bench.target(f"≤ {MOST_DESCRIPTION_CALLS} calls, ≤ ${most * each.input:.3f}", met=met)
            yield [each.model, "reworded", *bill_cells(bill, each), target]
        team.describe("review", "invoices", also="summarise the invoices")
        bill = team.pay(*bounded)
        bench.server.latency = 0
        red = [skill["name"] for skill in team.repo.summary["skills"] if skill["regressions"]]
        target = bench.target("caught", met=red == ["summarise-invoices"])
        yield from ([each.model, "takes a like skill's prompts", *bill_cells(bill, each), target] for each in models)


CATALOG_WORK = {
    "no skill loads, short answers": {"loads": False, "body": 10, "answer": 10},
    "a short skill loads, short answers": {"loads": True, "body": 10, "answer": 10},
    "a usual skill loads, usual answers": {"loads": True, "body": BODY, "answer": ANSWER},
}


def catalog_table(bench):
    """40 prompts among 100 skills, with and without our breakpoints."""
    yield ["prices", "work", "calls", "no breakpoint", "cost", "share", "target"]
    for vendor in (SOL, LUNA):
        for work, sizes in CATALOG_WORK.items():
            marked, plain = LongCatalog(next(bench.folders), bench.server, vendor, **sizes).bills()
            share = marked.dollars(vendor) / plain.dollars(vendor)
            costs = [f"${bill.dollars(vendor):.4f}" for bill in (plain, marked)]
            yield [
                vendor.model,
                work,
                str(marked.calls),
                *costs,
                f"{share:.1%}",
                bench.target("≤ 10%", met=share <= 0.1),
            ]


def bytes_table(bench):
    """The size of a suite's committed reports."""
    yield ["suite", "one trial", "settled", "ratio", "target"]
    for name in MOST_CALLS:
        sizes = []
        team = bench.noisy_skill(name, 0)
        for flags in ([], ["--settle"]):
            team.record(*flags)
            sizes.append(team.report_bytes())
        ratio = sizes[1] / sizes[0]
        yield [
            name,
            *(f"{size / 1000:.0f} kB" for size in sizes),
            f"{ratio:.2f}",
            bench.target("≤ 1.5", met=ratio <= 1.5),
        ]


TABLES = {
    "typo": typo_table,
    "noisy": noisy_table,
    "estimate": estimate_table,
    "description": description_table,
    "catalog": catalog_table,
    "bytes": bytes_table,
}


def print_table(title, rows):
    header = next(rows)
    print(f"{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--baselines", type=int, default=12, help="for each noisy suite")
    parser.add_argument("--changes", type=int, default=200, help="for the estimate")
    parser.add_argument("--promptfoo", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder, BillingServer() as server:
        bench = Bench(Path(folder), server, options)
        for name in options.tables or TABLES:
            print_table(TABLES[name].__doc__, TABLES[name](bench))
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
