"""Reads a tree into a repository: its config, its skills, and the suites that test them."""

from collections.abc import Mapping, Sequence

from skill_evals.domain.assertion_types import AssertionTypes
from skill_evals.domain.errors import Problems, bad_input
from skill_evals.domain.suite import Fixture, PassedOver, Subject, Suite
from skill_evals.domain.text import closest, normalize, quoted
from skill_evals.files.tree import FileTree, join
from skill_evals.fixtures.file import FIXTURE_FILES, FixtureFile, read_fixture_file
from skill_evals.fixtures.known_failures import mark_known_failures
from skill_evals.fixtures.labels import with_labels
from skill_evals.importers.case_lists import EVALS_JSON
from skill_evals.importers.cases import Cases, Share
from skill_evals.importers.format import Document, Format
from skill_evals.settings.reading import Config, Values, read_config
from skill_evals.suites.discovery.binding import Binding
from skill_evals.suites.discovery.eval_files import EvalFiles, find_eval_files
from skill_evals.suites.discovery.named_files import find_imported
from skill_evals.suites.instructions import refuse_own_copies
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import find_agents
from skill_evals.suites.skills import FoundSkills, find_every_skill, find_skills
from skill_evals.suites.subjects import Subjects


class RepositoryLoader:
    """Loads head and base. A fixtures file that is the same in both is parsed once."""

    def __init__(self, types: AssertionTypes, given: Values) -> None:
        self._types = types
        self._given = given
        self._parsed: dict[tuple[str, bytes], tuple[FixtureFile, Problems]] = {}

    def load(self, tree: FileTree) -> Repository:
        """What could be read of a tree, beside its problems. Bad input never raises."""
        problems = Problems()
        config = read_config(tree, problems)
        evals = find_eval_files(tree)
        found = self._find_skills(tree, config, evals, problems)
        agents: list[Subject] = []
        suites = []
        with problems.collect():
            agents = find_agents(tree, problems)
        subjects = Subjects(tree, found, agents)
        subjects.bind(evals)
        with problems.collect():
            for name in tree.names("evals"):
                with problems.collect():
                    suites += self._own_suite(tree, name, subjects, problems)
        for skill in found.all_skills:
            with problems.collect():
                suites += _imported_suite(subjects, skill, problems)
        suites = [with_labels(tree, suite, problems) for suite in suites]
        suites.sort(key=lambda suite: suite.name)
        return Repository(
            tree=tree,
            config=config,
            given=self._given,
            skills=found.catalog,
            namesakes=found.namesakes,
            agents=tuple(agents),
            disabled=found.disabled,
            suites=tuple(suites),
            problems=tuple(problems),
            outliers=found.outliers,
            broken_outliers=found.broken_outliers,
            passed_over=(*found.passed_over, *subjects.passed_over),
            without_suite=tuple(subjects.without_suite),
            withheld=evals.withheld,
        )

    def _find_skills(self, tree: FileTree, config: Config, evals: EvalFiles, problems: Problems) -> FoundSkills:
        if "skills_dirs" in self._given or "skills_dirs" in config.values:
            return find_skills(tree, config.resolve(self._given).skills_dirs, problems, evals.withheld)
        return find_every_skill(tree, problems, evals.withheld)

    def _own_suite(self, tree: FileTree, name: str, subjects: Subjects, problems: Problems) -> list[Suite]:
        folder = join("evals", name)
        entries = tree.names(folder)
        own = [join(folder, entry) for entry in FIXTURE_FILES if entry in entries]
        imported = find_imported(tree, folder)
        if len(own) > 1:
            raise bad_input(own[1], 1, f"{own[0]} exists too", "keep one of them")
        if not own and not imported:
            for entry in entries:
                if entry.lower().endswith((".yml", ".yaml")) and closest(entry.lower(), FIXTURE_FILES):
                    raise bad_input(join(folder, entry), 1, "this file is not read", "name it fixtures.yml")
            return []
        file = own[0] if own else ""
        parsed = self._parse(tree, file, problems) if file else FixtureFile()
        skill = subjects.find(normalize(name), parsed, file or imported[0])
        suites = _build(subjects, name, skill, parsed, file, subjects.claim_imported(skill, folder), problems)
        return [mark_known_failures(suite, parsed.known_failures, self._types, problems) for suite in suites]

    def _parse(self, tree: FileTree, file: str, problems: Problems) -> FixtureFile:
        key = (file, tree.read(file))
        if key not in self._parsed or self._parsed[key][0].reads_other_files:
            found = Problems()
            self._parsed[key] = (read_fixture_file(tree, file, self._types, found), found)
        parsed, found = self._parsed[key]
        problems.extend(found)
        return parsed


def _imported_suite(subjects: Subjects, skill: Subject, problems: Problems) -> list[Suite]:
    """The suite of a skill that has no folder under `evals`, if files of other formats give it one."""
    files = subjects.claim_imported(skill)
    if not files and not subjects.has_bound(skill):
        return []
    return _build(subjects, subjects.suite_name(skill), skill, FixtureFile(), "", files, problems)


def _build(
    subjects: Subjects, name: str, skill: Subject, own: FixtureFile, file: str, files: list[str], problems: Problems
) -> list[Suite]:
    """The suite made of a `fixtures.yml` (`own`, from `file`) and imported `files`, or none if they give no case."""
    bound = subjects.claim_bound(skill)
    main_file = file or [*files, *(each.source.file for each in bound)][0]
    if name.startswith("-"):
        message = f"the suite's name {quoted(name)} would be read as an option in the commands that we suggest"
        raise bad_input(main_file, 1, message, "begin it with a letter or a digit")
    taken = {fixture.name for fixture in own.fixtures}
    cases = Cases(subjects.tree, skill, subjects.names, taken, problems)
    read_imported(cases, files, bound, subjects.opened, searched=subjects.is_outlier(skill))
    fixtures = own.fixtures + tuple(cases.fixtures)
    has_cases = bool(fixtures or cases.not_evaluated)
    if not (file or has_cases):
        if any(each.stray for each in cases.files):
            subjects.without_suite += cases.files
            return []
        # Repositories ship `[]` as a placeholder. The skill is then named as untested, like any without a suite.
        problems.warn(main_file, 1, "the file gives no case", "add cases, or delete the file")
        subjects.passed_over += [PassedOver(each.file, "it gives no case") for each in cases.files]
        return []
    if not (has_cases or own.filled):
        fix = "add one under `fixtures:` with a name, a prompt and assertions"
        problems.error(main_file, 1, "the suite has no fixture", fix)
    if not skill.is_skill:
        _refuse_triggered(skill, fixtures, problems)
    settings = own.settings
    if skill.kind == "instructions":
        refuse_own_copies(skill, fixtures, problems)
        # Such a file moves few fixtures, so it is gated on regressions unless its suite asks for a gain.
        settings = {"min_delta": None, **settings}
    return [Suite(name, skill, fixtures, main_file, settings, tuple(cases.not_evaluated), tuple(cases.files))]


def _refuse_triggered(subject: Subject, fixtures: tuple[Fixture, ...], problems: Problems) -> None:
    what = "a custom agent, which is chosen"
    if subject.kind == "instructions":
        what = "an instruction file, which is read unasked"
    for fixture in fixtures:
        for assertion in fixture.assertions:
            if assertion.type == "triggered":
                message = f"`triggered` means nothing for {what} and never fires"
                problems.error(fixture.file, assertion.line, message, "remove the assertion")


def read_imported(
    cases: Cases, files: list[str], bound: Sequence[Binding], opened: Mapping[str, Document], *, searched: bool
) -> None:
    """Adds to `cases` those of `files`, which were found by name, then the `bound` ones, found by content.

    `opened` holds documents that are parsed already. `searched` says that only a search found the skill itself.
    """
    problems = cases.problems
    named = [opened.get(file) or Document(cases.tree, file, Problems()) for file in files]
    sources: list[tuple[Document, Format, Share | None]] = [(document, EVALS_JSON, None) for document in named]
    sources += [(each.source.document, each.source.format, each.share) for each in bound]
    for document, known, share in sources:
        _read(document, known, cases, share)
        for problem in document.problems:
            # Nobody asked for such a file to be read, so it must not keep the suite's other cases from running.
            if problem.severity == "error" and (searched or document.file not in files):
                cases.add_unread_file(problem)
            else:
                problems.extend([problem])


def _read(document: Document, known: Format, cases: Cases, share: Share | None) -> None:
    assert known.read
    cases.problems = document.problems
    cases.begin_file(document.file, known.name, share)
    with document.problems.collect():
        known.read(document, cases)
