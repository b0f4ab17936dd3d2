"""Two reports side by side, with no model and no confirmation."""

from dataclasses import dataclass

from skill_evals.core.errors import ExitCode
from skill_evals.store.report import Detail, Report


@dataclass(frozen=True)
class Comparison:
    regressed: tuple[Detail, ...] = ()
    fixed: tuple[Detail, ...] = ()
    added: tuple[Detail, ...] = ()
    removed: tuple[Detail, ...] = ()
    errors: tuple[Detail, ...] = ()
    total_fell: bool = False
    warning: str = ""

    @property
    def exit_code(self) -> ExitCode:
        if self.regressed or self.total_fell:
            return ExitCode.FAILED
        return ExitCode.NOT_EVALUATED if self.errors else ExitCode.PASSED


def compare(old: Report, new: Report) -> Comparison:
    errors = tuple(detail for detail in new.details if detail.status == "error")
    if any(len(report.details) < report.total for report in (old, new)):
        if old.total == new.total:
            return Comparison(errors=errors, total_fell=new.passed + len(errors) < old.passed)
        warning = f"a report holds only totals and the fixture counts differ ({old.total} and {new.total})"
        return Comparison(errors=errors, warning=f"{warning}, so they are not compared")
    gone = {detail.fixture: detail for detail in old.details}
    before = {detail.fixture: gone.pop(detail.fixture) for detail in new.details if detail.fixture in gone}
    by_prompt = {detail.fingerprint.fixture: name for name, detail in gone.items() if detail.fingerprint.fixture}
    for detail in new.details:
        if detail.fixture not in before and detail.fingerprint.fixture in by_prompt:
            before[detail.fixture] = gone.pop(by_prompt.pop(detail.fingerprint.fixture))

    def turned(was: str, now: str) -> tuple[Detail, ...]:
        known = [detail for detail in new.details if detail.fixture in before]
        return tuple(detail for detail in known if (before[detail.fixture].status, detail.status) == (was, now))

    return Comparison(
        regressed=turned("pass", "fail"),
        fixed=turned("fail", "pass"),
        added=tuple(detail for detail in new.details if detail.fixture not in before),
        removed=tuple(gone.values()),
        errors=errors,
        warning="" if old.run == new.run else "the reports are of different modes",
    )
