"""The arms and fixtures of a comparison, fixed before any call."""

from dataclasses import dataclass, replace

from skill_evals.agents.providers import Agents
from skill_evals.compare.against import OtherSettings, OtherVersion, read_against
from skill_evals.domain.errors import bad_input
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import WITH, WITHOUT, Fixture, Subject
from skill_evals.domain.text import digest, quoted
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.answers.reused import ReusedAnswers
from skill_evals.engine.arm import Arm
from skill_evals.engine.base_commit import Base
from skill_evals.engine.loop import Engine
from skill_evals.engine.model_watch import ModelWatch
from skill_evals.engine.plan import Plan, PlannedSuite
from skill_evals.engine.planned_trial import Lane
from skill_evals.engine.project import Project
from skill_evals.engine.ready.key_guard import check_key_destinations
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.engine.whole_plan import only_subject, plan_recording
from skill_evals.store.baseline import Baseline


@dataclass(frozen=True, eq=False)
class Contestant:
    """One arm of one suite, with where its answers come from."""

    plan: PlannedSuite
    lane: Lane
    answers: ReusedAnswers
    watch: ModelWatch

    @property
    def arm(self) -> Arm:
        return self.lane.arm


@dataclass(frozen=True, eq=False)
class Matchup:
    """A fixture, and the two arms that answer it."""

    fixture: Fixture
    arms: tuple[Contestant, Contestant]

    @property
    def suite(self) -> str:
        return self.arms[0].plan.suite.name

    @property
    def is_exact(self) -> bool:
        return all(each.arm.settings.deterministic for each in self.arms)


@dataclass(frozen=True)
class ComparePlan:
    """The working tree against the other arm, over all the suites of one subject."""

    subject: Subject
    against: str
    engine: Engine
    own: Plan
    others: tuple[PlannedSuite, ...]
    matchups: tuple[Matchup, ...]
    # For another model: with the subject and without it, both on that model.
    on_other_model: tuple[Matchup, ...]
    # The fixtures with a check that one of the arms cannot decide.
    left_out: tuple[str, ...]

    @property
    def is_identical(self) -> bool:
        return all(_are_alike(*(each.arm for each in matchup.arms)) for matchup in self.matchups)


def plan_comparison(project: Project, name: str, against: str) -> ComparePlan:
    """Raises InputError for bad input."""
    head = project.head
    if project.settings.shard:
        raise bad_input("--shard", 0, "a comparison needs all the suites of its skill", "leave it out")
    agents, engine = project.connect()
    own = plan_recording(head, None, (name,), (), settle=False, agents=agents)
    subject = only_subject(own, name)
    other = read_against(project, subject, against)
    others = own.suites
    if isinstance(other, OtherSettings):
        others = _with_other_settings(project, agents, own, other)
    matchups: list[Matchup] = []
    on_other_model: list[Matchup] = []
    left_out: list[str] = []
    for ours, theirs in zip(own.suites, others, strict=True):
        if ours.head.asks_a_person or theirs.head.asks_a_person:
            message = "a comparison takes many trials of each arm, which nobody can paste"
            raise bad_input(ours.suite.file, 1, message, "use another provider than `manual`")
        first, second, unaided = _contestants(engine, ours, theirs, other)
        fixtures = [each for each in ours.fixtures if not each.is_partial and each in theirs.fixtures]
        matchups += [Matchup(fixture, (first, second)) for fixture in fixtures]
        if unaided:
            on_other_model += [Matchup(fixture, (second, unaided)) for fixture in fixtures if fixture.in_delta]
        named = [*(each.name for each in ours.fixtures), *(check.fixture for check in ours.suite.not_evaluated)]
        compared = {fixture.name for fixture in fixtures}
        left_out += [each for each in dict.fromkeys(named) if each not in compared]
    if not matchups:
        message = f"no fixture of {quoted(name)} can be decided on both arms"
        raise bad_input(own.suites[0].suite.file, 1, message, "see `skill-evals lint`, with each arm's settings")
    return ComparePlan(subject, against, engine, own, others, tuple(matchups), tuple(on_other_model), tuple(left_out))


def _with_other_settings(project: Project, agents: Agents, own: Plan, other: OtherSettings) -> tuple[PlannedSuite, ...]:
    """Each suite under the other settings, but with its own judge."""
    repository = replace(project.head, given=other.given)
    if project.event.pull_request and (tree := project.base_tree()):
        base = Base(replace(project.loader.load(tree), given=other.given), tree.commit)
        check_key_destinations(repository, base, agents)
    names = tuple(planned.suite.folder for planned in own.suites)
    plan = plan_recording(repository, None, names, (), settle=False, agents=agents)
    by_name = {planned.suite.name: planned for planned in plan.suites}
    suites = []
    for ours in own.suites:
        theirs, judge = by_name.get(ours.suite.name, replace(ours, fixtures=())), ours.head.judge
        settings = replace(
            theirs.head.settings, judge_provider=judge.provider, judge_model=judge.model, judge_base_url=judge.base_url
        )
        suites.append(replace(theirs, head=replace(theirs.head, settings=settings)))
    return tuple(suites)


def _contestants(
    engine: Engine, ours: PlannedSuite, theirs: PlannedSuite, other: OtherVersion | OtherSettings
) -> tuple[Contestant, Contestant, Contestant | None]:
    """The working tree, the other arm and, on another model, that arm without the subject."""
    # A report keeps the answers that its stopping rule chose, from the model of another day.
    no_reports = Baseline(None, ours.head.settings, {})
    own_watch = other_watch = ModelWatch(ours.head, no_reports, engine.cache, engine.caller)
    own_arm, other_arm = ours.head.arms[WITH], theirs.head.arms[WITH]
    if isinstance(other, OtherVersion):
        # Or the other version would compete with the subject for every prompt.
        absent = {other.twin: None} if other.twin else {}
        own_arm, other_arm = own_arm.variant(own_arm.subject, absent), own_arm.variant(other.subject, absent)
    else:
        other_watch = ModelWatch(theirs.head, no_reports, engine.cache, engine.caller)
        other_watch.standing = replace(other_watch.standing, judges=own_watch.standing.judges)
    judge = JudgeAccess(own_arm.judge, own_watch.ask_judge)

    def contestant(plan: PlannedSuite, arm: Arm, watch: ModelWatch) -> Contestant:
        arm = replace(arm, suite=_shelf(arm), judge=own_arm.judge, judge_responder=own_arm.judge_responder)
        answers = ReusedAnswers(LiveAnswers(engine.caller), no_reports, engine.cache, watch.standing)
        lane = Lane(arm, TrialRunner(answers, judge, engine.caller), Account(plan.suite.name, "answer"))
        return Contestant(plan, lane, answers, watch)

    unaided = None
    if (own_arm.settings.provider, own_arm.settings.model) != (other_arm.settings.provider, other_arm.settings.model):
        unaided = contestant(theirs, theirs.head.arms[WITHOUT], other_watch)
    return contestant(ours, own_arm, own_watch), contestant(theirs, other_arm, other_watch), unaided


def _shelf(arm: Arm) -> str:
    """The name under which the cache keeps an arm's answers.

    Those of `run` and `check` are no random sample: they hold copies from reports, and the failure that led to an edit.
    Only a deterministic model can share them.
    """
    if arm.settings.deterministic:
        return arm.suite
    return f"{arm.suite}/compare/{_circumstances(arm)}"


def _circumstances(arm: Arm) -> str:
    """What can tell two arms apart although their cache keys agree. They must never share an answer."""
    settings, conditions = arm.settings, arm.conditions
    rights = (settings.allow_shell, settings.allow_write, settings.allow_scripts)
    return digest(conditions.max_turns, conditions.timeout, settings.base_url, rights, arm.subject.executables)


def _are_alike(first: Arm, second: Arm) -> bool:
    ours, theirs = ((arm.conditions.identity, arm.subject.digest, _circumstances(arm)) for arm in (first, second))
    return ours == theirs
