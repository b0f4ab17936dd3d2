"""Reads one skill, or a custom agent, from its files."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, Problems, bad_input
from skill_evals.domain.suite import BundledFile, Subject
from skill_evals.domain.text import normalize, one_line, quoted
from skill_evals.files.encoding import decode_text
from skill_evals.files.front_matter import split_markdown
from skill_evals.files.nodes import Node, parse_boolean, text_of
from skill_evals.files.tree import FileTree, join
from skill_evals.files.trees import walk
from skill_evals.files.yaml_reader import parse_yaml
from skill_evals.suites.discovery.named_files import IMPORTED_FILES
from skill_evals.suites.linked_files import find_links

SKILL_FILE = "SKILL.md"
AGENTS_FOLDER = ".github/agents"
AGENT_SUFFIX = ".agent.md"


def is_folder_name(name: str) -> bool:
    """Whether a name is safe to use as one folder's name."""
    return bool(re.fullmatch(r"[^/\\\x00-\x1f.][^/\\\x00-\x1f]{0,119}", name))


def with_text(skill: Subject, text: str) -> Subject:
    """A variant of a subject, held in memory.

    It keeps its name, folder and bundled files, and all else is read from `text`. Raises InputError if that fails.
    """
    variant, _ = _from_text(skill, normalize(text), Problems())
    return variant


def _from_text(skill: Subject, text: str, problems: Problems) -> tuple[Subject, dict[str, Node]]:
    """The skill with every field that follows from its text, and the nodes of its front matter."""
    keys, body = _split(text, skill.file, problems)
    front_matter = {key: node.data() for key, node in keys.items()}
    description = text_of(keys.get("description"))
    skill = replace(skill, text=text, body=body, front_matter=front_matter)
    if skill.kind == "instructions":
        return replace(skill, description=description), keys
    if skill.kind == "agent":
        return replace(skill, description=description, listed=False, preloads=_names(keys.get("skills"))), keys
    listed = not parse_boolean(text_of(keys.get("disable-model-invocation")))
    return replace(skill, description=description or _first_paragraph(body), listed=listed), keys


def _read_file(tree: FileTree, blank: Subject, problems: Problems) -> tuple[Subject, dict[str, Node]]:
    text = decode_text(tree.read(blank.file), blank.file, problems)
    return _from_text(blank, text, problems)


def read_skill(
    tree: FileTree, folder: str, skill_folders: set[str], problems: Problems, evals: Collection[str] = ()
) -> Subject:
    """The skill in a folder. Raises InputError if it is unfit.

    `skill_folders` are the real paths of all skills, and `evals` those of the files and folders of evals.
    """
    file = join(folder, SKILL_FILE)
    blank = Subject(name="", description="", body="", file=file, folder=folder, text="")
    skill, keys = _read_file(tree, blank, problems)
    folder_name = normalize(folder.rpartition("/")[2] or tree.name)
    name = text_of(keys.get("name")) or folder_name
    if "/" in name and all(map(is_folder_name, name.split("/"))):
        # Authors name a skill after its group, as in `ui/web`. The warning that it differs from the folder follows.
        name = folder_name
    if not is_folder_name(name):
        line = keys["name"].line if "name" in keys else 1
        raise bad_input(file, line, f"{quoted(name)} cannot name a skill", "use letters, digits and hyphens")
    _warn_of_metadata(keys, file, folder_name if folder else name, problems)
    files = _bundled_files(tree, folder, skill_folders, evals, problems)
    return replace(skill, name=name, files=files, find_links=partial(find_links, tree, evals))


def _bundled_files(
    tree: FileTree, folder: str, skill_folders: set[str], evals: Collection[str], problems: Problems
) -> dict[str, BundledFile]:
    """The files beside a SKILL.md that an agent may read. Evals are left out, since they hold expected answers."""
    at_root = not folder

    def is_left_out(path: str) -> bool:
        # A skill at the root would otherwise bundle the repository's tooling and its other skills.
        if path == join(folder, SKILL_FILE) or (at_root and path.startswith(".")):
            return True
        real = tree.resolve(path)
        if real in evals or (at_root and real in skill_folders):
            return True
        inside = real.removeprefix(tree.resolve(folder)).strip("/")
        return inside in IMPORTED_FILES or "evals" in inside.split("/") or real.startswith("evals/")

    files = {}
    for inner in sorted(walk(tree, folder, is_left_out)):
        path = join(folder, inner)
        if tree.size(path) > limits.BUNDLED_FILE_BYTES:
            limit = limits.BUNDLED_FILE_BYTES // limits.MIB
            message = f"the file is larger than the limit of {limit} MiB, so the skill is tested without it"
            problems.warn(path, 1, message, "split it or make it smaller")
            continue
        read = partial(tree.read, path, limits.BUNDLED_FILE_BYTES)
        files[normalize(inner)] = BundledFile(read, executable=tree.is_executable(path))
    return files


def find_agents(tree: FileTree, problems: Problems) -> list[Subject]:
    """The repository's custom agents."""
    agents = []
    for entry in tree.names(AGENTS_FOLDER):
        name = normalize(entry.removesuffix(AGENT_SUFFIX))
        if not entry.endswith(AGENT_SUFFIX) or not is_folder_name(name):
            continue
        file = join(AGENTS_FOLDER, entry)
        blank = Subject(name=name, description="", body="", file=file, folder=AGENTS_FOLDER, text="", kind="agent")
        with problems.collect():
            agent, _ = _read_file(tree, blank, problems)
            agents.append(agent)
    return agents


def _names(node: Node | None) -> tuple[str, ...]:
    if node is None or node.is_null:
        return ()
    if isinstance(node.value, str):
        return tuple(name.strip() for name in node.value.split(",") if name.strip())
    return tuple(item.text("a skill's name") for item in node.items("`skills`"))


def _split(text: str, file: str, problems: Problems) -> tuple[dict[str, Node], str]:
    """The keys of the front matter, and the body."""
    parts = split_markdown(text, file)
    if parts.front_matter is None:
        return {}, parts.body
    try:
        keys = parse_yaml(parts.front_matter, file, parts.front_matter_line).mapping("the front matter")
    except InputError as error:
        # Some agents read `description: Use when: x` line by line, so we do too.
        cause = error.problems[0]
        message = f"Copilot drops a skill whose front matter is not valid YAML ({cause.message})"
        problems.warn(file, cause.line, message, cause.fix)
        keys = _read_by_line(parts.front_matter, file, parts.front_matter_line)
    return keys, parts.body


def _read_by_line(text: str, file: str, first_line: int) -> dict[str, Node]:
    keys = {}
    line = first_line
    position = 0
    for match in re.finditer(r"^([\w-]+):(.*(?:\n[ \t].*)*)", text, re.MULTILINE):
        line += text.count("\n", position, match.start())
        position = match.start()
        value = re.sub(r"^[>|][-+]? ", "", " ".join(match[2].split()))
        in_quotes = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        if in_quotes:
            value = value[1:-1]
        keys[match[1]] = Node(value, file, line, plain=not in_quotes, key_line=line)
    return keys


def _first_paragraph(body: str) -> str:
    prose = re.sub(r"^#.*$", "", body, flags=re.MULTILINE).strip() or body.lstrip("# ")
    return one_line(prose.split("\n\n")[0], limits.DESCRIPTION_CHARACTERS)


def _warn_of_metadata(keys: dict[str, Node], file: str, folder_name: str, problems: Problems) -> None:
    def warn(key: str, message: str, fix: str) -> None:
        problems.warn(file, keys[key].key_line if key in keys else 1, message, fix)

    name, description = text_of(keys.get("name")), text_of(keys.get("description"))
    if "description" in keys:
        keys["description"].check_whole(problems, only_warn=True)
    if not name or not description:
        missing = "`description`" if name else "`name`"
        if not keys:
            missing = "front matter"
        fix = "begin the file with `name:` and `description:` between `---` lines"
        warn("description", f"the skill has no {missing}, and some agents do not list such a skill", fix)
    if name and name != folder_name:
        message = f"the name {quoted(name)} differs from the folder, and Claude Code goes by the folder"
        warn("name", message, f"write `name: {folder_name}`")
    if len(name) > limits.SKILL_NAME_CHARACTERS:
        warn("name", f"agents may drop a name over {limits.SKILL_NAME_CHARACTERS} characters", "shorten it")
    if len(description) > limits.DESCRIPTION_CHARACTERS:
        message = (
            f"the description has {len(description):,} characters, "
            f"and Copilot drops a skill with more than {limits.DESCRIPTION_CHARACTERS:,}"
        )
        warn("description", message, "shorten it")
