"""What `lint` prints."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from skill_evals.domain.errors import Problem
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.suite import CaseFile, Suite
from skill_evals.domain.text import one_line, plural
from skill_evals.lint.accounting import Accounts
from skill_evals.render import wording
from skill_evals.render.escaping import defuse, json_for_a_log
from skill_evals.render.sentences import describe_problem
from skill_evals.suites.repository import Repository

_PROBLEM_KEYS = ("file", "line", "message", "fix", "severity")
# What tells warnings of one kind apart: a quoted name, a path or a number.
_PARTICULARS = re.compile(r'"(?:[^"\\]|\\.)*"|\S+/\S+|\d[\d,]*(?: [a-z]+)?')
_SHOWN_IN_FULL = 3
_PLACES_SHOWN = 5
_REASONS_SHOWN = 6


def lint_lines(repository: Repository, problems: Sequence[Problem], accounts: Accounts) -> Iterator[str]:
    errors = [problem for problem in problems if problem.severity == "error"]
    warnings = [problem for problem in problems if problem.severity != "error"]
    yield from (defuse(describe_problem(error)) for error in errors)
    for group in _by_kind(warnings):
        yield from map(defuse, _group_lines(group))
    not_evaluated = [check for suite in repository.suites for check in suite.not_evaluated]
    yield from map(defuse, _tally_lines(accounts, not_evaluated))
    yield from map(defuse, _instruction_lines(accounts))
    fixtures = sum(len(suite.fixtures) for suite in repository.suites)
    yield (
        f"{plural(len(repository.all_skills), 'skill')}, {plural(len(repository.suites), 'suite')}, "
        f"{plural(fixtures, 'fixture')}: {plural(len(errors), 'error')}, {plural(len(warnings), 'warning')}."
    )


def _kind(text: str) -> str:
    return _PARTICULARS.sub("", text)


def _by_kind(warnings: Sequence[Problem]) -> list[list[Problem]]:
    """Warnings that differ only in their particulars, in the order in which each kind first appears."""
    groups: dict[str, list[Problem]] = {}
    for warning in warnings:
        groups.setdefault(_kind(warning.message), []).append(warning)
    return list(groups.values())


def _group_lines(group: Sequence[Problem]) -> Iterator[str]:
    if len(group) <= _SHOWN_IN_FULL:
        yield from map(describe_problem, group)
        return
    first, *others = group
    yield describe_problem(first)
    places = ", ".join(other.place for other in others[:_PLACES_SHOWN])
    if len(others) > _PLACES_SHOWN:
        places += ", …"
    yield f"  and {len(others)} more like it: {one_line(places, 1000)}"


def _tally_lines(accounts: Accounts, not_evaluated: Sequence[NotEvaluated]) -> Iterator[str]:
    """Nothing where all was read, since the last line says that already."""
    skipped = [(each.file, each.reason) for each in accounts.skill_files if each.status == "passed_over"]
    skipped += [(each.file, each.reason) for each in accounts.passed_over]
    unread = accounts.cases_repeated + accounts.cases_stray + len(not_evaluated)
    if not (skipped or unread or accounts.skills("not_runnable")):
        return
    yield from _passed_over_lines(skipped)
    yield (
        f"SKILL.md files: {accounts.skills('read')} read, {accounts.skills('passed_over')} passed over, "
        f"{accounts.skills('not_runnable')} not runnable."
    )
    cases = f"Cases: {accounts.cases_read} read"
    if accounts.cases_repeated:
        cases += f", {accounts.cases_repeated} passed over as repeats"
    if accounts.cases_stray:
        cases += f", {accounts.cases_stray} about no skill here"
    yield f"{cases}."
    if not_evaluated:
        accepted = sum(bool(check.known_failure) for check in not_evaluated)
        yield f"Checks that are not evaluated: {len(not_evaluated)}, of which {accepted} accepted."
    yield "`skill-evals lint --format json` lists every file, case and warning."


def _instruction_lines(accounts: Accounts) -> Iterator[str]:
    """Most repositories have such a file and no wish to test it, so one with no suite is no warning."""
    if not accounts.instruction_files:
        return
    untested = [each.file for each in accounts.instruction_files if not each.suites]
    line = f"Instruction files: {len(accounts.instruction_files) - len(untested)} tested"
    if untested:
        line += f", {len(untested)} with no suite ({one_line(wording.listed(untested, _PLACES_SHOWN), 1000)})"
    yield f"{line}."


def _passed_over_lines(skipped: Sequence[tuple[str, str]]) -> Iterator[str]:
    groups: dict[str, list[tuple[str, str]]] = {}
    for file, reason in skipped:
        groups.setdefault(_kind(reason), []).append((file, reason))
    for (file, reason), *others in list(groups.values())[:_REASONS_SHOWN]:
        line = f"Passed over {file}: {reason}"
        if others:
            line += f" (and {len(others)} more like it)"
        yield one_line(f"{line}.", 500)


def _case_file(file: CaseFile, suite: Suite | None) -> dict[str, object]:
    """How many of a file's cases run, and what is not evaluated of the others and of those."""
    cases = set(file.cases)
    running = cases.intersection(fixture.name for fixture in suite.fixtures) if suite else set()
    whole: dict[str, dict[str, object]] = {}
    checks = []
    for each in suite.not_evaluated if suite else ():
        entry = {"case": each.fixture, "file": each.file, "line": each.line, "reason": each.cause}
        if each.fixture in running:
            checks.append(entry)
        elif each.fixture in cases:
            whole.setdefault(each.fixture, entry)
    return {
        "suite": suite.name if suite else "",
        "file": file.file,
        "format": file.format,
        "read": len(running),
        "repeated": file.repeated,
        "stray": file.stray,
        "unrunnable": list(whole.values()),
        "checks_left_out": checks,
    }


def lint_json(repository: Repository, problems: Sequence[Problem], accounts: Accounts) -> str:
    skills = [
        {"name": skill.name, "file": skill.file, "description": skill.description, "listed": skill.listed}
        for skill in repository.all_skills
    ]
    suites = [
        {
            "name": suite.name,
            suite.skill.kind: suite.skill.name,
            "file": suite.file,
            "fixtures": [fixture.name for fixture in suite.fixtures],
            "checks": sum(len(fixture.assertions) for fixture in suite.fixtures),
            "not_evaluated": [asdict(check) for check in suite.not_evaluated],
        }
        for suite in repository.suites
    ]
    by_name = {suite.name: suite for suite in repository.suites}
    listed = [{key: getattr(problem, key) for key in _PROBLEM_KEYS} for problem in problems]
    return json_for_a_log(
        {
            "skills": skills,
            "suites": suites,
            "problems": listed,
            "skill_files": [asdict(each) for each in accounts.skill_files],
            "instruction_files": [asdict(each) for each in accounts.instruction_files],
            "case_files": [_case_file(file, by_name.get(suite)) for suite, file in accounts.case_files],
            "passed_over": [asdict(each) for each in accounts.passed_over],
        }
    )
