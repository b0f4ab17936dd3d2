"""Notices when another model has come to answer or to judge under a suite's configured names."""

from collections.abc import Callable, Mapping, Sequence

from skill_evals.agents.agent import Task
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Mode
from skill_evals.domain.transcript import Sample, Transcript, Trial
from skill_evals.engine.answers.standing import Standing, Succession
from skill_evals.engine.arm import Version
from skill_evals.engine.caller import Caller
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Cache

_TrialsByMode = Mapping[Mode, Sequence[Trial]]


class ModelWatch:
    """Keeps a suite's `standing` up to date with the models that the replies name."""

    def __init__(self, head: Version, baseline: Baseline, cache: Cache | None, caller: Caller) -> None:
        self._head = head
        self._baseline = baseline
        self._cache = cache
        self._caller = caller
        self._judge_key = f"judge {head.judge_identity}"
        self.standing = Standing(self._succession(head.identity), self._succession(self._judge_key))

    def _succession(self, key: str) -> Succession:
        return Succession(self._cache.retired(self._head.suite.name, key)) if self._cache else Succession()

    def ask_judge(self, task: Task) -> Transcript:
        reply = self._caller.answer(self._head.judge, task, judging=self._head.settings)
        self.standing.judges.hear(reply.model)
        return reply

    def hear(self, trial: Trial) -> None:
        if trial.origin == "called":
            self.standing.models.hear(trial.transcript.model)

    def review(self, trials: _TrialsByMode) -> bool:
        """Compares the models of the stored answers and verdicts with the replies'. Returns whether that was news."""
        agents = self._review(trials, self.standing.models, self._head.identity, lambda sample: sample.transcript.model)
        judges = self._review(trials, self.standing.judges, self._judge_key, lambda sample: sample.judge_model)
        return agents or judges

    def _review(
        self, trials: _TrialsByMode, succession: Succession, key: str, model_of: Callable[[Sample], str]
    ) -> bool:
        used: dict[Mode, set[str]] = {}
        on_record: set[str] = set()
        for mode in MODES:
            used[mode] = {model_of(trial.sample) for trial in trials.get(mode, ()) if trial.sample} - {""}
            if succession.heard and (report := self._baseline.report(mode)):
                on_record.update(model_of(sample) for detail in report.details for sample in detail.samples)
        changed = succession.review(used[WITH], used[WITHOUT], on_record - {""})
        if changed and succession.heard and self._cache:
            # Or the next run, which may make no call, would go back to the baseline's answers.
            self._cache.put_retired(self._head.suite.name, key, succession.retired)
        return changed
