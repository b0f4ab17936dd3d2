"""The built-in loop's prompts and tools, as a model reads them.

DIGEST is part of every answer's fingerprint. Words that only some requests hold are named in `store/fingerprints.py`.
"""

import re
from collections.abc import Sequence

from skill_evals.agents.layout import Layout
from skill_evals.domain import limits
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import digest
from skill_evals.models.chat import CachePoint, Chat, Message, Tool

ROLE = "You are a helpful assistant."
_CATALOG = (
    "Skills hold instructions for particular kinds of request. When a request fits a skill's description, "
    "load the skill with the `skill` tool before you answer, then follow it. Otherwise answer directly.\n\n"
    "Available skills:\n{catalog}"
)
_LOADED = "Follow these instructions.\n\n{body}"
_BUNDLE = "\n\nThis skill's other files, which `read_skill_file` reads:\n{files}"
_FOLDER = "This skill's folder, from which its relative paths start: {folder}\n\n"
_ROUTER = (
    "You route requests to skills. Reply with the name of the one skill whose description fits the request, "
    'or with "none" if no skill fits. Do not answer the request.'
)
_QUESTION = "Skills:\n{catalog}\n\nRequest: {prompt}\n\nWhich skill fits?"
# Small models pick the first skill for every request unless they have seen "none" as an answer.
_EXAMPLE_CATALOG = (
    "- plan-trip: Plans a journey. Use when asked about a trip.\n"
    "- write-invoice: Writes an invoice (facture). Use when asked for an invoice."
)
_EXAMPLES = (
    ("J'ai réparé deux portes chez un client, tu me fais la facture ?", "write-invoice"),
    ("Explique-moi comment fonctionne un moteur.", "none"),
    ("Write a poem about the sea.", "none"),
    ("voyage Rome en mai", "plan-trip"),
)

SKILL = Tool("skill", "Load a skill's instructions.", {"name": "The skill's name in the catalog."})
READ_SKILL_FILE = Tool(
    "read_skill_file",
    "Read a file that comes with a skill.",
    {"name": "The skill's name.", "path": "The file's path inside the skill."},
)
LIST_FILES = Tool("list_files", "List the files of the workspace.", {})
READ_FILE = Tool("read_file", "Read a file of the workspace.", {"path": "The file's relative path."})
STAGED_DIFF = Tool("staged_diff", "Show the changes that are staged in git.", {})
WRITE_FILE = Tool(
    "write_file",
    "Create or replace a file of the workspace.",
    {"path": "The file's relative path.", "content": "The file's whole text."},
)
SHELL = Tool("shell", "Run a shell command in the workspace.", {"command": "The command line."})

_TOOLS = (SKILL, READ_SKILL_FILE, LIST_FILES, READ_FILE, STAGED_DIFF, WRITE_FILE, SHELL)
DIGEST = digest(
    [ROLE, _CATALOG, _LOADED, _BUNDLE, _ROUTER, _QUESTION, _EXAMPLE_CATALOG, _EXAMPLES],
    [(tool.name, tool.description, tool.schema) for tool in _TOOLS],
)


def catalog_line(skill: Subject) -> str:
    return f"- {skill.name}: {' '.join(skill.listing.split())}"


def catalog_prompt(skills: Sequence[Subject]) -> str:
    return _CATALOG.format(catalog="\n".join(map(catalog_line, skills)))


def instructions(text: str) -> str:
    """A loaded skill's text in the system prompt."""
    return _LOADED.format(body=text)


def loaded_skill(layout: Layout) -> str:
    """What the `skill` tool returns. The folder is told to a skill that names its files, or has a shell."""
    skill = layout.skill
    text = layout.body()
    files = layout.files()
    if skill.names_its_files or layout.root:
        text = _FOLDER.format(folder=layout.told_folder) + text
    if files:
        # A linked folder may hold thousands of files. Those that are not listed can be read all the same.
        listed = list(files)[: len(skill.files) + limits.LINKED_FILES]
        text += _BUNDLE.format(files="\n".join(listed))
    return text


def routing_chat(prompt: str, skills: Sequence[Subject]) -> Chat:
    """The conversation that asks a model without tools which skill fits the prompt."""
    turns = []
    for request, answer in _EXAMPLES:
        turns += [Message("user", _QUESTION.format(catalog=_EXAMPLE_CATALOG, prompt=request))]
        turns += [Message("assistant", answer)]
    catalog = "\n".join(map(catalog_line, skills))
    question = _QUESTION.format(catalog=catalog, prompt=prompt)
    after_catalog = CachePoint(len(turns), len(_QUESTION.partition("Request:")[0].format(catalog=catalog)))
    return Chat(_ROUTER, [*turns, Message("user", question)], cache_points=[after_catalog])


def routed_skill(reply: str, skills: Sequence[Subject]) -> Subject | None:
    """The skill that a routing reply chose. The first whole name in it counts, or "none"."""
    by_name = {skill.name.lower(): skill for skill in skills}
    words = "|".join(map(re.escape, sorted([*by_name, "none"], key=len, reverse=True)))
    found = re.search(rf"(?<![\w-])({words})(?![\w-])", reply.lower())
    return by_name.get(found[1]) if found else None
