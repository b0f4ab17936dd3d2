"""The use case `init --uncovered`: drafts fixtures for unguarded sections, and keeps those that guard them."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from skill_evals.coverage.command import cover, prepare_coverage
from skill_evals.coverage.findings import Section
from skill_evals.coverage.sections import without_sections
from skill_evals.domain.errors import HaltError, Problems, TrialError, bad_input
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import WITH, Fixture, Subject, Suite
from skill_evals.domain.text import one_line, quoted
from skill_evals.drafts.asking import ask_for_drafts
from skill_evals.drafts.replies import Draft
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.answers.reused import ReusedAnswers
from skill_evals.engine.appending import append_fixtures, own_file, require_appendable
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.planned_trial import Lane
from skill_evals.engine.project import Project
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.files.tree import is_within, join
from skill_evals.init.proof import Proof, Tally, proof_of
from skill_evals.init.section_drafts import Candidate, candidates, section_task
from skill_evals.init.subjects import find_subject, name_and_heading
from skill_evals.stats.comparison import Pair, is_graded
from skill_evals.stats.contest import Contest, Draw

SECTIONS_AT_A_TIME = 5
_ADVICE = "Each draft below passed with its section and failed without it. Review it, then remove `draft`."
_VERDICTS = {
    Proof.GUARDS: Code.DRAFT_GUARDS,
    Proof.FAILS_WITH: Code.DRAFT_FAILS_WITH,
    Proof.PASSES_WITHOUT: Code.DRAFT_PASSES_WITHOUT,
    Proof.UNSTEADY: Code.DRAFT_UNSTEADY,
}


def guard_sections(project: Project, name: str) -> Result:
    """Adds drafts to the named subject's suite, and gives what that spent.

    One budget pays for its coverage, the drafts and their trials.
    """
    subject, tell = find_subject(project, name), project.host.console.tell
    suites = suites_to_guard(project, subject, name)
    usual_name, heading = name_and_heading(project, subject)
    suite = next((each for each in suites if each.name == usual_name), suites[0])
    file = own_file(project, suite.folder)
    require_appendable(project, file, heading)
    # By folder, since a suite's name also selects the suites of every subject that has that name.
    plan, engine = prepare_coverage(project, tuple(each.folder for each in suites))
    coverage = cover(plan, engine)
    if coverage.cut_short:
        raise HaltError(coverage.cut_short)
    unguarded = coverage.skills[0].unguarded
    if not unguarded:
        tell(Fact.of(Code.NOTHING_UNGUARDED, suite=suite.name))
        return coverage.result

    drafter = _Drafter(project, next(each for each in plan.suites if each.suite.name == suite.name), engine)
    try:
        for section in unguarded[:SECTIONS_AT_A_TIME]:
            drafter.guard(section)
        if left := unguarded[SECTIONS_AT_A_TIME:]:
            tell(Fact.of(Code.SECTIONS_LEFT, count=len(left)))
    finally:
        # A spent budget or an interrupt must not lose the drafts that were paid for.
        if drafter.kept:
            append_fixtures(project, file, drafter.kept, comment=_ADVICE, heading=heading)
            tell(Fact.of(Code.GUARDS_ADDED, count=len(drafter.kept), file=file, suite=suite.name))
    if not drafter.kept:
        tell(Fact.of(Code.NO_GUARDS_ADDED))
    return replace(engine.result_of(plan, (), ()), reused=coverage.result.reused)


def suites_to_guard(project: Project, subject: Subject, name: str) -> list[Suite]:
    if suites := project.head.suites_of(subject):
        return suites
    # A suite that cannot be read is the likelier cause than none at all.
    problems = Problems()
    folder = join("evals", name_and_heading(project, subject)[0])
    problems.extend(each for each in project.head.problems if is_within(each.file, folder))
    problems.raise_errors()
    message = f"{quoted(name)} has no suite, so it has no coverage to start from"
    raise bad_input("--uncovered", 0, message, f"run `skill-evals init {shlex.quote(name)}` first")


class _Drafter:
    """Drafts fixtures for one suite, tries them, and keeps those that guard their section."""

    def __init__(self, project: Project, plan: PlannedSuite, engine: Engine) -> None:
        self._engine = engine
        self._whole = plan.head.arms[WITH]
        self._tell = project.host.console.tell
        answers = ReusedAnswers(LiveAnswers(engine.caller), plan.baseline, engine.cache)
        self._runner = TrialRunner(answers, JudgeAccess(), engine.caller)
        self._account = Account(plan.suite.name, "answer")
        self._names = {fixture.name for fixture in plan.suite.fixtures}
        self.kept: list[Draft] = []

    def guard(self, section: Section) -> None:
        """Raises HaltError when no more calls can be made. What was proved until then is in `kept`."""
        self._tell(Fact.of(Code.DRAFTING_FOR, section=_place(section), tokens=section.tokens))
        lacking = self._whole.variant(without_sections(self._whole.subject, [section]))
        lanes = (Lane(self._whole, self._runner, self._account), Lane(lacking, self._runner, self._account))
        for draft in self._draft(section):
            name = draft.fixture.name
            proof, tally = self._prove(draft.fixture, lanes)
            if proof is Proof.GUARDS:
                self.kept.append({"name": name, "description": f"Guards {_name_of(section)}", **draft.written})
            self._tell(_verdict(name, proof, tally))

    def _prove(self, fixture: Fixture, lanes: Sequence[Lane]) -> tuple[Proof, Tally]:
        """Runs pairs, with the section and without it, until they decide."""
        meter, exact = self._engine.caller.meter, self._whole.settings.deterministic
        # With those that could not be graded, which end the proof.
        pairs: list[Pair] = []

        def run_pairs(draws: Sequence[Draw]) -> list[Pair]:
            ((_, slot),) = draws
            whole, lacking = self._engine.perform([lane.plan(fixture, slot) for lane in lanes])
            if meter.halt and not (is_graded(whole) and is_graded(lacking)):
                raise meter.halt
            pairs.append((whole, lacking))
            return pairs[-1:]

        contest = Contest([[check.key for check in fixture.assertions]], run_pairs, exact=exact)
        contest.play_until(lambda _: proof_of(pairs, deterministic=exact) is not None, fixture.digest, at_once=1)
        return proof_of(pairs, deterministic=exact) or (Proof.UNGRADED, Tally())

    def _draft(self, section: Section) -> list[Candidate]:
        subject, caller = self._whole.subject, self._engine.caller
        try:
            task = section_task(subject, section.file, section.text)
            reply = ask_for_drafts(caller, self._whole.settings, self._account.suite, task)
        except TrialError as error:
            self._tell(Fact.of(Code.SECTION_UNDRAFTED, cause=one_line(caller.tidy(str(error)), 300)))
            return []
        drafts = candidates(subject, reply, self._names)
        self._names.update(draft.fixture.name for draft in drafts)
        if not drafts:
            self._tell(Fact.of(Code.SECTION_DRAFTS_UNUSABLE))
        return drafts


def _verdict(name: str, proof: Proof, tally: Tally) -> Fact:
    if proof is Proof.UNGRADED:
        return Fact.of(Code.DRAFT_UNGRADED, name=name, cause=one_line(tally.last_failure, 300))
    counts = {"pairs": tally.pairs, "passed_with": tally.passed_with, "passed_without": tally.passed_without}
    return Fact.of(_VERDICTS[proof], name=name, reason=one_line(tally.last_failure), **counts)


def _name_of(section: Section) -> str:
    """What the suite calls the section. It has no line numbers, which the next edit would outdate."""
    if section.place:
        return one_line(section.file)
    return f'"{one_line(section.heading or section.text, 80)}"'


def _place(section: Section) -> str:
    if section.place:
        return one_line(section.file)
    return f"{_name_of(section)} ({one_line(section.file)}:{section.start_line}-{section.end_line})"
