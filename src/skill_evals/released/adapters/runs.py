"""The steps of a run, whose results held sentences where they now hold facts."""

from collections.abc import Sequence
from dataclasses import replace

from skill_evals.agents.providers import Agents
from skill_evals.changes.comparison import Base
from skill_evals.core.result import Result
from skill_evals.core.suite import Mode
from skill_evals.pipeline.gate_plan import plan_check
from skill_evals.pipeline.loop import Engine, run_check
from skill_evals.pipeline.merge import merge_results
from skill_evals.pipeline.plan import Plan
from skill_evals.pipeline.recording import record_suites
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.released.adapters.results import in_words
from skill_evals.suites.repository import Repository


def plan_gate(
    head: Repository,
    base: Base | None,
    names: tuple[str, ...],
    agents: Agents,
    keyless: bool = False,
    withheld: bool = False,
) -> Plan:
    plan = plan_check(head, base, names, agents, keyless=keyless, withheld=withheld)
    return replace(plan, outline=in_words(plan.outline))


def run_gate(plan: Plan, engine: Engine) -> tuple[Result, list[SuiteRun]]:
    result, runs = run_check(plan, engine)
    return in_words(result), runs


def record(plan: Plan, engine: Engine, modes: tuple[Mode, ...]) -> tuple[Result, list[SuiteRun]]:
    result, runs = record_suites(plan, engine, modes)
    return in_words(result), runs


def merge(results: Sequence[Result], missing: Sequence[str] = ()) -> Result:
    return in_words(merge_results(results, missing))
