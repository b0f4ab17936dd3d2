"""A suite's `results/` folder: which report is the baseline, and where a new one goes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, count, groupby

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.result import HistoryPoint
from skill_evals.domain.suite import WITH, WITHOUT, Mode, Suite
from skill_evals.domain.text import content_digest, slug
from skill_evals.files.tree import FileTree, join
from skill_evals.files.trees import CommitTree
from skill_evals.store.confirmations import confirmed_catalog, read_confirmations
from skill_evals.store.report import Report, report_delta
from skill_evals.store.report_reader import date_in, mode_in, parse_report


@dataclass(frozen=True)
class ReportFile:
    """A report and the file that holds it."""

    file: str
    report: Report


def report_name(date: str, mode: Mode, suffix: str = "") -> str:
    return "-".join(filter(None, [date, mode.replace("_", "-"), suffix])) + ".json"


class Results:
    """The reports of one suite. Each is read only when it could be the one asked for, so old ones cost nothing."""

    def __init__(self, tree: FileTree, suite: Suite, profile: str = "") -> None:
        self.folder = join(suite.folder, "results", profile)
        self._tree = tree
        self._reports: dict[str, Report] = {}

    @cached_property
    def names(self) -> list[str]:
        """The reports' file names. Other tools' files may lie here too, and unlike a report they name no mode."""
        return [
            name
            for name in self._tree.names(self.folder)
            if name.lower().endswith((".json", ".yml", ".yaml"))
            and self._tree.kind(join(self.folder, name)) == "file"
            and (mode_in(name) or mode_in(self._content(name).replace(b"\0", b"").decode("latin-1")))
        ]

    def _content(self, name: str) -> bytes:
        return self._tree.read(join(self.folder, name), limits.REPORT_BYTES)

    def digest(self, name: str) -> str:
        return content_digest(self._content(name))

    def differing_from(self, base: "Results") -> list[str]:
        """The names of the reports on disk that were added, removed or edited since `base`."""
        if base is self:
            return []
        shared = set(self.names) & set(base.names)
        edited = {name for name in shared if not self._is_same(name, base)}
        return sorted(edited | (set(self.names) ^ set(base.names)))

    def _is_same(self, name: str, base: "Results") -> bool:
        path = self._tree.resolve(join(self.folder, name))
        in_same_place = path == base._tree.resolve(join(base.folder, name))
        if in_same_place and isinstance(base._tree, CommitTree) and base._tree.is_checked_out(path):
            return True
        return self.digest(name) == base.digest(name)

    def read(self, name: str) -> ReportFile:
        file = join(self.folder, name)
        if name not in self._reports:
            content = self._content(name)
            report = parse_report(content, file)
            entry = read_confirmations(self._tree).get(file)
            if entry and (catalog := confirmed_catalog(entry, content_digest(content))):
                report = report.routed_from(catalog)
            self._reports[name] = report
        return ReportFile(file, self._reports[name])

    def check(self, problems: Problems) -> None:
        with problems.collect():
            for name in self.names:
                with problems.collect():
                    self.read(name)

    def _committed(self, name: str) -> str:
        moment = self._tree.last_change(join(self.folder, name))
        return datetime.fromisoformat(moment).astimezone(UTC).isoformat() if moment else ""

    def _date(self, name: str) -> str:
        return date_in(name) or date_in(self.read(name).report.date) or self._committed(name)[:10]

    def _newest_first(self, mode: Mode) -> Iterator[ReportFile]:
        dated = sorted(((self._date(name), name) for name in self.names if mode_in(name) in (mode, None)), reverse=True)
        for _, same_day in groupby(dated, key=lambda entry: entry[0]):
            names = [name for _, name in same_day if self.read(name).report.run == mode]
            if len(names) > 1:
                # What is not committed yet is newer than what is.
                names.sort(
                    key=lambda name: (self.read(name).report.date[10:], self._committed(name) or "~"), reverse=True
                )
            yield from map(self.read, names)

    def newest(self, mode: Mode, provider: str, model: str) -> ReportFile | None:
        """From the same provider and model, else from any. A broken candidate raises; it is never passed over."""
        first = None
        for found in self._newest_first(mode):
            if (found.report.provider, found.report.model) == (provider, model):
                return found
            first = first or found
        return first

    def path_for(self, report: Report) -> str:
        """Today's name, with the model added where the plain one holds another model's report."""
        model = slug(report.model or report.provider)
        numbered = (f"{model}-{number}" for number in count(3))
        suffixes = chain(["", model, slug(f"{report.provider}-{model}")], numbered)
        names = (report_name(report.date, report.run, suffix) for suffix in suffixes)
        return join(self.folder, next(name for name in names if self._is_free_for(name, report)))

    def _is_free_for(self, name: str, report: Report) -> bool:
        if name not in self.names:
            return True
        held = self.read(name).report
        return (held.provider, held.model) == (report.provider, report.model)

    def history(self, most_reports: int = 0) -> list[HistoryPoint]:
        """The scores by day and model, oldest first. A report that cannot be read is left out; `lint` names it."""
        runs: dict[tuple[str, str, str], dict[Mode, Report]] = {}
        for name in sorted(self.names, key=date_in)[-most_reports:]:
            with suppress(InputError):
                report = self.read(name).report
                runs.setdefault((self._date(name), report.provider, report.model), {})[report.run] = report
        points = []
        latest: dict[tuple[str, str], dict[Mode, Report]] = {}
        for date, provider, model in sorted(runs):
            # A mode that did not change is not written again, so its last report still holds.
            reports = latest.setdefault((provider, model), {})
            reports.update(runs[date, provider, model])
            points.append(_history_point(date, model or provider, reports.get(WITH), reports.get(WITHOUT)))
        return points


def _history_point(date: str, model: str, with_skill: Report | None, without_skill: Report | None) -> HistoryPoint:
    if with_skill and without_skill and (delta := report_delta(with_skill, without_skill)):
        return HistoryPoint(date, model, delta.with_skill, delta.without_skill, delta.value)
    return HistoryPoint(
        date, model, with_skill.score if with_skill else None, without_skill.score if without_skill else None
    )
