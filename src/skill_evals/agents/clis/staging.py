"""Skills and custom agents as an agent program gets them."""

import re
from collections.abc import Iterable, Set
from dataclasses import replace

import yaml

from skill_evals.agents.rights import Rights
from skill_evals.domain.suite import Subject
from skill_evals.suites.skill_file import with_text

# With these a skill could grant itself tools or start programs, which only the caller may allow.
_GRANTS = {"allowed-tools", "hooks", "mcp-servers", "mcpServers"}
_AGENT_SETUP = re.compile(r"(^|/)(\.claude|\.claude-plugin|\.codex-plugin|\.mcp\.json|\.lsp\.json)(/|$)", re.IGNORECASE)


def without_grants(skill: Subject) -> Subject:
    """The skill without the keys and files that would grant it tools.

    The text stays byte for byte unless it has such a key, so the agent's own parser is still tested.
    """
    files = {path: file for path, file in skill.files.items() if not _AGENT_SETUP.search(path)}
    links = skill.links
    return without_keys(replace(skill, files=files, find_links=lambda _: links), _GRANTS)


def without_keys(skill: Subject, keys: Set[str]) -> Subject:
    """The skill without these keys of its front matter."""
    if keys.isdisjoint(skill.front_matter):
        return skill
    kept = {key: value for key, value in skill.front_matter.items() if key not in keys}
    front_matter = yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=1 << 20)
    return with_text(skill, f"---\n{front_matter}---\n{skill.body}\n")


def staged(skills: Iterable[Subject], rights: Rights) -> list[Subject]:
    """The skills as an agent program may see them: whole only where commands are not confined."""
    if rights.shell == "open":
        return list(skills)
    return [without_grants(skill) for skill in skills]
