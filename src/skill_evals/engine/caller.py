"""Calls an agent, meters the call, and makes the copy of its transcript that may be kept."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from skill_evals.agents.agent import Task
from skill_evals.agents.providers import Agents
from skill_evals.domain import limits
from skill_evals.domain.errors import BreakdownError, HaltError, TrialError
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import Fixture
from skill_evals.domain.text import ending, normalize, shorten
from skill_evals.domain.transcript import BREAKDOWNS, ToolUse, Transcript
from skill_evals.engine.halts import Halts, Service
from skill_evals.grading.grade import is_model_judged, mechanical_findings
from skill_evals.grading.judge import ListFailures
from skill_evals.models.meter import Meter
from skill_evals.redaction.redactor import Redactor
from skill_evals.settings.values import Settings

# What is kept of a remark between tool calls, and of an answer that is past its limit.
_EXCERPT_CHARACTERS = 20_000


class Caller:
    """Calls an agent and meters the call, unless its service or its suite has halted."""

    def __init__(self, agents: Agents, meter: Meter, redact: Redactor) -> None:
        self.meter = meter
        self.redact = redact
        self.halts = Halts(meter)
        self.list_failures = ListFailures()
        self._agents = agents
        # Each kept transcript with its original, by the identity of the former. Two may differ only in what was cut.
        self._originals: dict[int, tuple[Transcript, Transcript]] = {}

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

        The transcript is whole, secrets included. It is fit to grade, and not to keep or show.
        """
        service = _service(settings, judging)
        self.halts.check(service, suite)
        self._make_ready(settings, task)
        if judging and (settings.provider, settings.base_url) != (judging.provider, judging.base_url):
            # An agent that printed its key must not hand it to another provider.
            task = replace(task, prompt=self.redact.only_keys()(task.prompt))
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
        transcript = _cleaned(transcript)
        if not task.plain:
            return transcript
        if transcript.breakdown:
            name = BREAKDOWNS[transcript.breakdown].name
            raise BreakdownError(transcript.breakdown, f"the model broke down ({name}) before it replied")
        # A judge's reason is redacted once the reply has been read.
        return transcript if judging else _rewritten(transcript, self.redactor_for(transcript))

    def _make_ready(self, settings: Settings, task: Task) -> None:
        """Runs `prepare` for a trial that needs it. Its failure halts only this suite, and not the service."""
        if task.scripts and task.rights.scripts == "none":
            raise TrialError("the fixture runs a script, and `allow-scripts` is false")
        if settings.prepare and task.rights.runs_code:
            # This raises where there is no key, and then no trial will run.
            self._agents.credential(settings)
            self._agents.preparation.complete(settings)

    def tidy(self, text: str) -> str:
        return self.redact.scan(normalize(text))

    def redactor_for(self, transcript: Transcript) -> Redactor:
        """Knows the secrets anywhere in a transcript, since an answer may repeat a password without its label."""
        texts = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        _rewritten(transcript, collect)
        return self.redact.after_scanning(texts)

    def conceal(self, written: Transcript, fixture: Fixture, skills: Collection[str]) -> Transcript:
        """The copy that may be kept. If it lacks a secret, it holds each check's result, so that reuse agrees."""
        redact = self.redactor_for(written)
        kept = _rewritten(written, redact)
        if kept != written:
            found = mechanical_findings(fixture, written, kept)
            kept = replace(kept, findings={**found, **kept.findings}, redacted=True)
        if kept.skills_loaded:
            loaded = tuple(name if name in skills else redact(name) for name in kept.skills_loaded)
            kept = replace(kept, skills_loaded=loaded)
        kept = _shortened(kept, keeps_results=is_model_judged(fixture))
        if kept.redacted or kept.has_cut_calls:
            self._originals[id(kept)] = (kept, written)
        return kept

    def original(self, kept: Transcript) -> Transcript | None:
        """The reverse of `conceal`, for an answer of this run whose copy lacks something."""
        pair = self._originals.get(id(kept))
        return pair[1] if pair else None


def _cleaned(transcript: Transcript) -> Transcript:
    transcript = _rewritten(transcript, normalize)
    if max(map(len, (transcript.answer, *transcript.earlier_answers))) > limits.ANSWER_CHARACTERS:
        transcript = replace(transcript, breakdown="size_limit")
    loaded = transcript.skills_loaded
    return replace(
        transcript,
        answer=_within_limit(transcript.answer),
        earlier_answers=tuple(map(_within_limit, transcript.earlier_answers)),
        said=tuple(text.strip() for text in transcript.said if text.strip()),
        skills_loaded=None if loaded is None else tuple(map(normalize, loaded)),
        loaded_after_turns={normalize(name): over for name, over in transcript.loaded_after_turns.items()},
    )


def _within_limit(answer: str) -> str:
    if len(answer) > limits.ANSWER_CHARACTERS:
        return shorten(answer, _EXCERPT_CHARACTERS).strip()
    return answer.strip()


def _shortened(transcript: Transcript, *, keeps_results: bool) -> Transcript:
    """The transcript without the ends of long texts that no check reads. Only a judge reads the tools' results."""
    tools = transcript.tools
    if not keeps_results:
        tools = tuple(replace(use, result=shorten(use.result, limits.KEPT_RESULT_CHARACTERS)) for use in tools)
    return replace(
        transcript,
        tools=tools,
        unmatched=tuple(
            replace(use, arguments=shorten(use.arguments, limits.KEPT_ARGUMENT_CHARACTERS))
            for use in transcript.unmatched
        ),
        said=tuple(shorten(text, _EXCERPT_CHARACTERS) for text in transcript.said),
        findings={
            key: replace(found, reason=ending(found.reason, limits.SCRIPT_OUTPUT_CHARACTERS))
            for key, found in transcript.findings.items()
        },
    )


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
        return replace(
            use,
            name=rewrite(use.name),
            arguments=rewrite(use.arguments),
            result=rewrite(use.result),
            commands=use.commands and tuple(tuple(map(rewrite, words)) for words in use.commands),
        )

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
        obstacles=tuple(replace(each, name=rewrite(each.name)) for each in transcript.obstacles),
    )
