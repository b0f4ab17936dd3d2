"""A skill or a custom agent made from a text in memory."""

from skill_evals.domain.errors import Problems
from skill_evals.files.trees import FolderTree
from skill_evals.suites.skill_file import find_agents, with_text
from skill_evals.suites.skills import find_skills


def test_a_variant_is_read_from_its_text_and_keeps_its_place(repo):
    repo.write("skills/a/SKILL.md", "---\nname: a\ndescription: Old.\n---\nOld body.\n")
    repo.write("skills/a/notes.md", "Notes.")
    (skill,) = find_skills(FolderTree(repo.root), ["skills"], Problems()).catalog
    variant = with_text(skill, "---\ndescription: New.\ndisable-model-invocation: true\n---\nNew body.\n")
    assert (variant.description, variant.body, variant.listed) == ("New.", "New body.", False)
    assert variant.front_matter == {"description": "New.", "disable-model-invocation": True}
    assert (variant.name, variant.folder, list(variant.files)) == ("a", "skills/a", ["notes.md"])
    assert variant.digest != skill.digest == with_text(variant, skill.text).digest


def test_a_variant_of_a_custom_agent_stays_out_of_the_catalog(repo):
    repo.write(".github/agents/b.agent.md", "---\nskills: one\n---\nOld.\n")
    (agent,) = find_agents(FolderTree(repo.root), Problems())
    variant = with_text(agent, "---\nskills: [two, three]\n---\nNew.\n")
    assert (variant.body, variant.preloads, variant.listed, variant.kind) == ("New.", ("two", "three"), False, "agent")
