"""Calls an agent and makes what comes back safe to grade, store and show."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from skill_evals.agents.agent import Task
from skill_evals.agents.providers import Agents
from skill_evals.core import limits
from skill_evals.core.breakdowns import BREAKDOWNS
from skill_evals.core.errors import BreakdownError, HaltError, TrialError
from skill_evals.core.meter import Meter
from skill_evals.core.secrets import Redactor
from skill_evals.core.spending import Account
from skill_evals.core.text import ending, normalize, shorten
from skill_evals.core.transcript import ToolUse, Transcript
from skill_evals.grading.judge import ListFailures
from skill_evals.settings.values import Settings
from skill_evals.trials.halts import Halts, Service

_ARGUMENT_CHARACTERS, _RESULT_CHARACTERS = 4000, 2000
# What is kept of an earlier turn, and of an answer that is past its limit.
_EXCERPT_CHARACTERS = 20_000


class Caller:
    """The one door to the agents. It makes no call for a service or a suite that has halted."""

    def __init__(self, agents: Agents, meter: Meter, redact: Redactor) -> None:
        self.meter = meter
        self.redact = redact
        self.halts = Halts(meter)
        self.list_failures = ListFailures()
        self._agents = agents
        self._concealed: list[tuple[Transcript, Transcript]] = []

    def answer(self, settings: Settings, task: Task, judging: Settings | None = None, *, suite: str = "") -> Transcript:
        """`judging` holds the settings under test when `settings` are their judge's."""
        transcript = self.probe(settings, task, None, judging, suite=suite)
        assert transcript is not None
        return transcript

    def probe(
        self,
        settings: Settings,
        task: Task,
        expected: frozenset[str] | None,
        judging: Settings | None = None,
        *,
        suite: str = "",
    ) -> Transcript | None:
        """Like `answer`, but None if the agent was stopped once exactly the expected skills had loaded.

        A key that is a plain word stays in the transcript of a trial, until `conceal` cuts it.
        """
        if task.scripts and not settings.allow_scripts:
            raise TrialError("the fixture runs a script, which needs `allow-scripts`")
        service = _service(settings, judging)
        self.halts.check(service, suite)
        try:
            agent = self._agents.get(settings, judging)
            with self.meter.charging(_account(self.meter.account, settings, judging)):
                # Any later turn could load another skill, so a conversation always runs to its end.
                if expected is None or task.follow_ups:
                    transcript: Transcript | None = agent.run(task)
                else:
                    transcript = agent.probe(task, expected)
            if transcript:
                transcript = self._agents.with_script_results(task, transcript)
        except HaltError as error:
            error.service = service
            raise
        except TrialError as error:
            self.halts.count_error(error, service, suite)
            raise
        self.halts.count_answer(service, suite)
        if transcript is None:
            return None
        transcript = self._clean(transcript)
        if not task.plain:
            return transcript
        if transcript.breakdown:
            name = BREAKDOWNS[transcript.breakdown].name
            raise BreakdownError(transcript.breakdown, f"the model broke down ({name}) before it replied")
        return _rewritten(transcript, self.redact)

    def tidy(self, text: str) -> str:
        return self.redact(normalize(text))

    def conceal(self, transcript: Transcript) -> Transcript:
        """The transcript as it may be kept, without the keys that are plain words and the ends of long arguments."""
        transcript = replace(transcript, tools=tuple(map(_shortened, transcript.tools)))
        kept = _rewritten(transcript, self.redact)
        if kept != transcript:
            self._concealed.append((kept, transcript))
        return kept

    def as_written(self, transcript: Transcript) -> Transcript:
        """The reverse of `conceal`, for a transcript of this run."""
        for kept, written in self._concealed:
            if (kept.answer, kept.files) == (transcript.answer, transcript.files):
                return written
        return transcript

    def _clean(self, transcript: Transcript) -> Transcript:
        def tidy(text: str) -> str:
            return self.redact.sparing_words(normalize(text))

        is_too_long = len(transcript.answer) > limits.ANSWER_CHARACTERS
        transcript = _rewritten(transcript, tidy)
        if is_too_long:
            transcript = replace(transcript, answer=transcript.answer[:_EXCERPT_CHARACTERS], breakdown="size_limit")
        loaded = transcript.skills_loaded
        return replace(
            transcript,
            answer=transcript.answer.strip(),
            findings={
                key: replace(found, reason=ending(found.reason, limits.SCRIPT_OUTPUT_CHARACTERS))
                for key, found in transcript.findings.items()
            },
            skills_loaded=None if loaded is None else tuple(map(tidy, loaded)),
            loaded_after_turns={tidy(name): over for name, over in transcript.loaded_after_turns.items()},
            tools=tuple(replace(use, name=tidy(use.name)) for use in transcript.tools),
            unmatched=tuple(_shortened(replace(use, name=tidy(use.name))) for use in transcript.unmatched),
            earlier_answers=tuple(
                shorten(text.strip(), limits.ANSWER_CHARACTERS) for text in transcript.earlier_answers
            ),
            said=tuple(shorten(text.strip(), _EXCERPT_CHARACTERS) for text in transcript.said if text.strip()),
        )


def _shortened(use: ToolUse) -> ToolUse:
    arguments, result = shorten(use.arguments, _ARGUMENT_CHARACTERS), shorten(use.result, _RESULT_CHARACTERS)
    return replace(use, arguments=arguments, result=result)


def _account(trial: Account, settings: Settings, judging: Settings | None) -> Account:
    """The account of the trial that is running, with the model that this call goes to."""
    role = "judge" if judging else trial.role
    return Account(trial.suite, role, settings.provider, settings.model, settings.base_url)


def _service(settings: Settings, judging: Settings | None) -> Service:
    # A judge can have a key of its own for the same model.
    return (settings.provider, settings.base_url, settings.model, "judge" if judging else "agent")


def _rewritten(transcript: Transcript, rewrite: Callable[[str], str]) -> Transcript:
    """The transcript with all its free text passed through `rewrite`."""

    def rewrite_files(files: Mapping[str, str | None]) -> dict[str, str | None]:
        return {rewrite(path): text and rewrite(text) for path, text in files.items()}

    def rewrite_use(use: ToolUse) -> ToolUse:
        return replace(use, arguments=rewrite(use.arguments), result=rewrite(use.result))

    return replace(
        transcript,
        answer=rewrite(transcript.answer),
        tools=tuple(map(rewrite_use, transcript.tools)),
        unmatched=tuple(map(rewrite_use, transcript.unmatched)),
        earlier_answers=tuple(map(rewrite, transcript.earlier_answers)),
        files=rewrite_files(transcript.files),
        prepared={wanted: rewrite_files(files) for wanted, files in transcript.prepared.items()},
        findings={key: replace(found, reason=rewrite(found.reason)) for key, found in transcript.findings.items()},
        binary_files=tuple(map(rewrite, transcript.binary_files)),
        model=rewrite(transcript.model),
        said=tuple(map(rewrite, transcript.said)),
    )
