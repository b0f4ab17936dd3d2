"""`--dry-run` as lines for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skill_evals.core.facts import Fact
from skill_evals.core.result import Result
from skill_evals.core.text import one_line, plural
from skill_evals.gate.delta import MAX_TRIALS_PER_MODE
from skill_evals.gate.pairs import MAX_PAIRS
from skill_evals.pipeline.preview import SuitePreview
from skill_evals.reports.escaping import defuse
from skill_evals.reports.sentences import say
from skill_evals.trials.source import Work


def preview_lines(suites: Sequence[SuitePreview], outline: Result) -> Iterator[str]:
    totals: Counter[Work] = Counter()
    for suite in suites:
        totals += suite.work
        reused = f"{suite.work['reuse']} of {plural(suite.work.total(), 'trial')} reused"
        yield defuse(f"{suite.name}: {say(Fact.of(suite.why))}; {reused}")
        for need in suite.needs:
            times = f" ×{need.trials}" if need.trials > 1 else ""
            yield defuse(f"  {one_line(need.fixture)} {need.mode}{times}: {say(Fact.of(need.cause))}")
    for name in outline.left_out:
        yield defuse(f"{name}: left out, as nothing that decides its verdict changed")
    yield (
        f"Would run {plural(totals['call'], 'trial')} and {plural(totals['route'], 'routing check')}, "
        f"and reuse {plural(totals['reuse'], 'answer')}. Nothing was called."
    )
    yield (
        f"A trial takes one call or a few, and a judge one more. A fixture that fails adds up to "
        f"{2 * MAX_PAIRS} trials, and a close delta up to {2 * MAX_TRIALS_PER_MODE}."
    )
