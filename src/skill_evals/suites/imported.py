"""Reads the `evals.json` files and trigger sets that a skill already has, where they lie."""

from dataclasses import dataclass, replace

from skill_evals.core.errors import InputError, Problems
from skill_evals.core.suite import Assertion, Fixture, Skill
from skill_evals.core.text import one_line, quoted, slug
from skill_evals.core.tree import FileTree, join
from skill_evals.suites.assertions import read_pattern
from skill_evals.suites.context import check_layout, copy_files, workspace_path
from skill_evals.suites.documents import read_document
from skill_evals.suites.fixtures import check_count
from skill_evals.suites.nodes import Node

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
_CHECK_KEYS = ("assertions", "expectations", "expected_behavior")
_TRIGGER_LISTS = {"should_trigger": True, "should_not_trigger": False}


@dataclass(frozen=True)
class Imported:
    fixtures: tuple[Fixture, ...] = ()
    unrunnable: tuple[str, ...] = ()


def find_imported(tree: FileTree, *folders: str) -> list[str]:
    found: dict[str, str] = {}
    for folder in folders:
        names = tree.names(folder)
        for file in (join(folder, name) for name in IMPORTED_FILES if name in names):
            found.setdefault(tree.resolve(file), file)
    return list(found.values())


def read_imported(tree: FileTree, files: list[str], skill: Skill, taken: set[str], problems: Problems) -> Imported:
    """`taken` holds the fixture names that the suite has already."""
    fixtures, unrunnable, taken = [], [], set(taken)
    for file in files:
        with problems.collect():
            cases = _cases(read_document(tree, file))
            check_count([node for node, _ in cases])
            for number, (node, fires) in enumerate(cases, 1):
                name = _unique(_name(node, number), taken)
                try:
                    fixtures.append(replace(_fixture(node, fires, tree, skill), name=name))
                except InputError as error:
                    cause = error.problems[0]
                    unrunnable.append(f"{name} ({file}:{node.line}): {cause.message}")
                    message = f"case {quoted(name)} cannot be run: {cause.message}"
                    problems.warn(file, node.line, message, cause.fix)
    return Imported(tuple(fixtures), tuple(unrunnable))


def _present(node: Node) -> dict[str, Node]:
    entries = node.value if isinstance(node.value, dict) else {}
    return {key: value for key, value in entries.items() if not value.is_null and value.value}


def _first(keys: dict[str, Node], *names: str) -> Node | None:
    return next((keys[name] for name in names if name in keys), None)


def _cases(root: Node) -> list[tuple[Node, bool | None]]:
    """Each case, with whether the list that it stands in says that it must fire."""
    if isinstance(root.value, list):
        return [(node, None) for node in root.value]
    keys = root.mapping("the file")
    if any(key in keys for key in _PROMPT_KEYS):
        return [(root, None)]
    lists: dict[str, bool | None] = {"evals": None, "cases": None, **_TRIGGER_LISTS}
    if not any(key in keys for key in lists):
        raise root.error("the file holds no cases that can be read", 'write a list, or `{"evals": [...]}`')
    return [(node, fires) for key, fires in lists.items() if key in keys for node in keys[key].items(f"`{key}`")]


def _name(node: Node, number: int) -> str:
    keys = _present(node)
    label = _first(keys, "name", "eval_name", "id")
    if label and isinstance(label.value, str) and label.value.strip():
        return f"case-{label.value}" if label.value.isdigit() else one_line(label.value)
    # From the prompt, so that a case inserted above does not rename this one.
    prompt = _first(keys, *_PROMPT_KEYS) or node
    return (slug(prompt.value)[:48].strip("-.") if isinstance(prompt.value, str) else "") or f"case-{number}"


def _unique(name: str, taken: set[str]) -> str:
    unique, copy = name, 1
    while unique in taken:
        copy += 1
        unique = f"{name}-{copy}"
    taken.add(unique)
    return unique


def _fixture(node: Node, fires: bool | None, tree: FileTree, skill: Skill) -> Fixture:
    keys = _present(node)
    prompt = node if isinstance(node.value, str) and not node.is_null else _first(keys, *_PROMPT_KEYS)
    if prompt is None:
        raise node.error("it has no prompt", "add `prompt`")
    assertions = [_check(item) for key in _CHECK_KEYS for item in _listed(keys.get(key))]
    assertions += [
        Assertion("judge", f"The answer does not do this: {_criterion(item)}", line=item.line)
        for item in _listed(keys.get("must_not"))
    ]
    expected = _first(keys, "expected_output", "ground_truth")
    if expected and not assertions:
        criterion = f"The answer agrees with this expected result: {expected.text('the expected text')}"
        assertions.append(Assertion("judge", criterion, line=expected.line))
    if (fires := _fires(node, skill) if fires is None else fires) is not None:
        assertions.insert(0, Assertion("triggered", fires, line=node.line))
    if not assertions:
        raise node.error("it has nothing to check", "add `assertions`, `expected_output` or `should_trigger`")
    files: dict[str, bytes] = {}
    for item in _listed(keys.get("files")):
        files |= _input_files(item, tree, skill)
    check_layout(files, node)
    text = prompt.filled_text("the prompt").strip()
    return Fixture("", text, tuple(assertions), files=files, file=node.file, line=node.line)


def _listed(node: Node | None) -> list[Node]:
    return [] if node is None else node.value if isinstance(node.value, list) else [node]


def _fires(node: Node, skill: Skill) -> bool | None:
    keys = _present(node)
    if "should_trigger" in keys:
        return keys["should_trigger"].boolean("`should_trigger`")
    if not isinstance(node.value, dict) or "expected_skill" not in node.value:
        return None
    accepted = [*_listed(keys.get("expected_skill")), *_listed(keys.get("acceptable_skills"))]
    names = {item.text("`expected_skill`").strip() for item in accepted}
    own = {skill.name, skill.folder.rpartition("/")[2]}
    # Where another skill would do as well, loading this one is neither right nor wrong.
    return None if names & own and names - own else bool(names & own)


def _criterion(node: Node) -> str:
    text = node if isinstance(node.value, str) else _first(_present(node), "text", "description")
    if text is None:
        raise node.error("a check has no `text`", "write the check as a sentence")
    return text.filled_text("a check").strip()


def _check(node: Node) -> Assertion:
    keys = _present(node)
    kind = keys["type"].text("`type`") if "type" in keys else ""
    if kind in ("contains_pattern", "not_contains_pattern") and "pattern" in keys:
        name = "matches" if kind == "contains_pattern" else "not_matches"
        return Assertion(name, read_pattern(keys["pattern"], "`pattern`"), line=node.line)
    phrase = _first(keys, "phrase", "value")
    if kind in ("contains", "contains_phrase", "not_contains", "not_contains_phrase") and phrase:
        return Assertion(kind.removesuffix("_phrase"), phrase.text("`phrase`"), line=node.line)
    return Assertion("judge", _criterion(node), line=node.line)


def _input_files(node: Node, tree: FileTree, skill: Skill) -> dict[str, bytes]:
    """Only the named files are copied, to the path that the case gives, which its prompt may quote."""
    path = workspace_path(node.filled_text("an entry of `files`"), node)
    for folder in (skill.folder, node.file.rpartition("/")[0]):
        if tree.kind(join(folder, path)):
            return copy_files(tree, join(folder, path), path, node)
    raise node.error(f"its file {quoted(path)} is missing", "add the file under the skill's folder")
