"""Reads the `evals.json` files and trigger sets that a skill already has, where they lie."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache

from skill_evals.core.errors import InputError, Problems
from skill_evals.core.suite import Assertion, Fixture, Skill
from skill_evals.core.text import closest, one_line, quoted, slug
from skill_evals.files.documents import read_document
from skill_evals.files.nodes import Node, canonical
from skill_evals.files.tree import FileTree, join
from skill_evals.suites.assertions import read_pattern
from skill_evals.suites.context import check_layout, copy_files, workspace_path
from skill_evals.suites.fixtures import check_count
from skill_evals.suites.known_failures import read_reason
from skill_evals.suites.prose_checks import skill_load

IMPORTED_FILES = (
    "evals.json",
    "eval_queries.json",
    "trigger_eval.json",
    "trigger-eval.json",
    "triggers.json",
    "triggers.yml",
    "triggers.yaml",
)
_PROMPT_KEYS = ("prompt", "question", "task", "query", "text")
_CHECK_KEYS = ("assertions", "expectations", "expected_behavior", "expected_behaviour")
_TRIGGER_LISTS = {"should_trigger": True, "should_not_trigger": False}
_CASE_LISTS: dict[str, bool | None] = {"evals": None, "cases": None, **_TRIGGER_LISTS}
_CASE_KEYS = (
    *_CHECK_KEYS,
    "prompt",
    "must_not",
    "expected_output",
    "ground_truth",
    "should_trigger",
    "expected_skill",
    "known_failure",
)


@dataclass(frozen=True)
class Imported:
    """The fixtures read from another tool's files, and each case that cannot be run, with its reason."""

    fixtures: tuple[Fixture, ...] = ()
    unrunnable: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Case:
    """One case of a file. `fires` is what the list that it stands in says of triggering, if it says anything."""

    node: Node
    fires: bool | None = None


def find_imported(tree: FileTree, *folders: str) -> list[str]:
    """The files of cases in the folders, each once however many links lead to it."""
    found: dict[str, str] = {}
    for folder in folders:
        names = tree.names(folder)
        for name in IMPORTED_FILES:
            if name in names:
                file = join(folder, name)
                found.setdefault(tree.resolve(file), file)
    return list(found.values())


def read_imported(
    tree: FileTree, files: list[str], skill: Skill, others: Collection[str], taken: set[str], problems: Problems
) -> Imported:
    """The cases of the files, as fixtures.

    `others` names the repository's skills, and `taken` the fixtures that the suite has already.
    """
    fixtures, unrunnable = [], []
    taken = set(taken)
    source: dict[object, str] = {}
    for file in files:
        with problems.collect():
            cases = _cases(read_document(tree, file, problems), problems)
            check_count([case.node for case in cases])
            for number, case in enumerate(cases, 1):
                node = case.node
                name = _name(node, number)
                _warn_of_typos(node, _CASE_KEYS, problems)
                try:
                    _warn_of_unknown_skill(node, skill, others, problems)
                    for typed in (node, *_present(node).values()):
                        typed.check_whole(problems, only_warn=True)
                    fixture = _fixture(case, tree, skill, problems)
                    # Copies of a skill repeat each other's cases.
                    content = (fixture.digest, *(each.key for each in fixture.assertions))
                    if source.setdefault(content, file) == file:
                        fixtures.append(replace(fixture, name=_unique(name, taken)))
                except InputError as error:
                    cause = error.problems[0]
                    unrunnable.append(f"{name} ({file}:{node.line}): {cause.message}")
                    message = f"case {quoted(name)} cannot be run: {cause.message}"
                    problems.warn(file, node.line, message, cause.fix)
    return Imported(tuple(fixtures), tuple(unrunnable))


def _present(node: Node) -> dict[str, Node]:
    """The entries of a map that are not empty."""
    entries = node.value if isinstance(node.value, dict) else {}
    return {key: value for key, value in entries.items() if not value.is_null and value.value}


def _first(keys: dict[str, Node], *names: str) -> Node | None:
    return next((keys[name] for name in names if name in keys), None)


def _warn_of_typos(node: Node, known: Collection[str], problems: Problems) -> None:
    """Warn of a key that stands in for a missing one. Other unknown keys are common and harmless."""
    keys = _present(node)
    for key in sorted(keys.keys() - set(known)):
        if near := _meant(key, tuple(name for name in known if name not in keys)):
            message = f"the key {quoted(key)} is not read"
            problems.warn(node.file, keys[key].key_line, message, f"did you mean `{near}`?")


@lru_cache(maxsize=1024)
def _meant(key: str, missing: tuple[str, ...]) -> str | None:
    return closest(canonical(key), missing, cutoff=0.88)


def _cases(root: Node, problems: Problems) -> list[_Case]:
    if isinstance(root.value, list):
        return [_Case(node) for node in root.value]
    keys = root.mapping("the file")
    lists = [key for key in _CASE_LISTS if key in keys]
    if keys.keys() & set(_PROMPT_KEYS) and not any(isinstance(keys[key].value, list) for key in lists):
        return [_Case(root)]
    if not lists:
        raise root.error("the file holds no cases that can be read", 'write a list, or `{"evals": [...]}`')
    _warn_of_typos(root, _CASE_LISTS, problems)
    return [_Case(node, _CASE_LISTS[key]) for key in lists for node in keys[key].items(f"`{key}`")]


def _name(node: Node, number: int) -> str:
    keys = _present(node)
    label = _first(keys, "name", "eval_name", "id")
    if label and isinstance(label.value, str) and label.value.strip():
        return f"case-{label.value}" if label.value.isdigit() else one_line(label.value)
    # From the prompt, so that a case inserted above does not rename this one.
    prompt = _first(keys, *_PROMPT_KEYS) or node
    if isinstance(prompt.value, str) and (name := slug(prompt.value)[:48].strip("-.")):
        return name
    return f"case-{number}"


def _unique(name: str, taken: set[str]) -> str:
    unique, copy = name, 1
    while unique in taken:
        copy += 1
        unique = f"{name}-{copy}"
    taken.add(unique)
    return unique


def _fixture(case: _Case, tree: FileTree, skill: Skill, problems: Problems) -> Fixture:
    node = case.node
    keys = _present(node)
    prompt = _first(keys, *_PROMPT_KEYS)
    if isinstance(node.value, str) and not node.is_null:
        prompt = node
    if prompt is None:
        raise node.error("it has no prompt", "add `prompt`")
    assertions = _assertions(case, skill, problems)
    files: dict[str, bytes] = {}
    for item in _listed(keys.get("files")):
        files |= _input_files(item, tree, skill)
    check_layout(files, node)
    text = prompt.filled_text("the prompt").strip()
    reason = read_reason(keys.get("known_failure"), problems)
    return Fixture("", text, assertions, known_failure=reason, files=files, file=node.file, line=node.line)


def _assertions(case: _Case, skill: Skill, problems: Problems) -> tuple[Assertion, ...]:
    node = case.node
    keys = _present(node)
    assertions = [
        _marked(_check(item, skill), item, problems) for key in _CHECK_KEYS for item in _listed(keys.get(key))
    ]
    assertions += [_marked(_prohibition(item, skill), item, problems) for item in _listed(keys.get("must_not"))]
    expected = _first(keys, "expected_output", "ground_truth")
    if expected and all(each.type == "triggered" for each in assertions):
        criterion = f"The answer agrees with this expected result: {expected.text('the expected text')}"
        assertions.append(Assertion("judge", criterion, line=expected.line))
    fires = case.fires
    if fires is None:
        fires = _fires(node, skill)
    if fires is not None:
        assertions.insert(0, Assertion("triggered", fires, line=node.line))
    if not assertions:
        raise node.error("it has nothing to check", "add `assertions`, `expected_output` or `should_trigger`")
    return _without_repeats(assertions)


def _marked(assertion: Assertion, node: Node, problems: Problems) -> Assertion:
    """The assertion with the `known_failure` of its check object."""
    _warn_of_typos(node, ("known_failure",), problems)
    return replace(assertion, known_failure=read_reason(_present(node).get("known_failure"), problems))


def _without_repeats(assertions: list[Assertion]) -> tuple[Assertion, ...]:
    """Each check once. Of its copies, one that is a known failure stands."""
    by_key: dict[str, Assertion] = {}
    for assertion in assertions:
        if assertion.key not in by_key or assertion.known_failure:
            by_key[assertion.key] = assertion
    return tuple(by_key.values())


def _listed(node: Node | None) -> list[Node]:
    return node.one_or_many() if node else []


def _own_names(skill: Skill) -> set[str]:
    return {skill.name, skill.folder.rpartition("/")[2]} - {""}


def _skill_names(node: Node | None) -> set[str]:
    """The names in a node, without the `plugin:` that an agent puts before a plugin's skill."""
    return {item.text("a skill's name").strip().lower().rpartition(":")[2] for item in _listed(node)}


def _warn_of_unknown_skill(case: Node, skill: Skill, others: Collection[str], problems: Problems) -> None:
    """Warn of a name left over from a rename, which would turn the case into its opposite."""
    if (node := _present(case).get("expected_skill")) and _fires(case, skill) is False:
        for name in sorted(_skill_names(node) - {"none", *map(str.lower, others)}):
            message = f"no skill here is named {quoted(name)}, so this case demands that {skill.name} does not fire"
            problems.warn(node.file, node.line, message, f"write `{skill.name}` if it should, or null if not")


def _fires(node: Node, skill: Skill) -> bool | None:
    """Whether a case demands that the skill fires, or None if it demands nothing."""
    keys = _present(node)
    if "should_trigger" in keys:
        return keys["should_trigger"].boolean("`should_trigger`")
    if not isinstance(node.value, dict) or "expected_skill" not in node.value:
        return None
    names = _skill_names(keys.get("expected_skill")) | _skill_names(keys.get("acceptable_skills"))
    own = {name.lower() for name in _own_names(skill)}
    # Where another skill would do as well, loading this one is neither right nor wrong.
    if names & own and names - own:
        return None
    return bool(names & own)


def _criterion(node: Node) -> str:
    text = node if isinstance(node.value, str) else _first(_present(node), "text", "description")
    if text is None:
        raise node.error("a check has no `text`", "write the check as a sentence")
    return text.filled_text("a check").strip()


def _check(node: Node, skill: Skill) -> Assertion:
    keys = _present(node)
    kind = keys["type"].text("`type`") if "type" in keys else ""
    if kind in ("contains_pattern", "not_contains_pattern") and "pattern" in keys:
        name = "matches" if kind == "contains_pattern" else "not_matches"
        return Assertion(name, read_pattern(keys["pattern"], "`pattern`"), line=node.line)
    phrase = _first(keys, "phrase", "value")
    # `text` is the check as a sentence, unless it is a single word.
    if not phrase and "text" in keys and len(_criterion(node).split()) == 1:
        phrase = keys["text"]
    if kind in ("contains", "contains_phrase", "not_contains", "not_contains_phrase") and phrase:
        return Assertion(kind.removesuffix("_phrase"), phrase.text("`phrase`"), line=node.line)
    if (loads := skill_load(_criterion(node), _own_names(skill))) is not None:
        return Assertion("triggered", loads, line=node.line)
    return Assertion("judge", _criterion(node), line=node.line)


def _prohibition(node: Node, skill: Skill) -> Assertion:
    if skill_load(_criterion(node), _own_names(skill)):
        return Assertion("triggered", value=False, line=node.line)
    return Assertion("judge", f"The answer does not do this: {_criterion(node)}", line=node.line)


def _input_files(node: Node, tree: FileTree, skill: Skill) -> dict[str, bytes]:
    """The files of one entry of `files`, at the path that the case gives, since its prompt may quote that."""
    path = workspace_path(node.filled_text("an entry of `files`"), node)
    beside = node.file.rpartition("/")[0]
    skill_folder = skill.folder
    if beside.endswith("/evals"):
        # These may be the evals of a copy of the skill.
        skill_folder = beside.removesuffix("/evals")
    for folder in (skill_folder, beside):
        if tree.kind(join(folder, path)):
            return copy_files(tree, join(folder, path), path, node)
    raise node.error(f"its file {quoted(path)} is missing", "add the file under the skill's folder")
