"""An instruction file as an agent gets it: as files of the workspace, or as text for the built-in loop."""

from skill_evals.agents.agent import Task
from skill_evals.domain.instruction_files import governed_folder
from skill_evals.domain.suite import Subject
from skill_evals.files.encoding import readable
from skill_evals.files.tree import is_taken
from skill_evals.suites.scoping import applies_to


def instruction_files(task: Task) -> dict[str, bytes]:
    """The task's instruction file and its imports, by path. A fixture's own file takes the place of an import."""
    subject = task.persona
    if subject is None or subject.kind != "instructions":
        return {}
    files = {subject.file: subject.text.encode()}
    for path, imported in subject.links.files.items():
        if not is_taken(path, [*task.files, *task.staged]):
            files[path] = imported.file.read()
    return files


def persona_text(persona: Subject, task: Task) -> str:
    """What a custom agent or an instruction file adds to the built-in loop's system prompt."""
    if persona.kind != "instructions":
        return persona.body
    parts = [f"Follow the repository's instructions in {persona.file}{_scope(persona)}.", persona.body]
    workspace = {**instruction_files(task), **task.files, **task.staged}
    for path in persona.links.files:
        if text := readable(workspace.get(path, b"")):
            parts += [f"Contents of {path}, which they import:", text.strip()]
    return "\n\n".join(parts)


def _scope(subject: Subject) -> str:
    if folder := governed_folder(subject.file):
        return f", which hold for the files in {folder}/"
    if globs := applies_to(subject):
        return f", which hold for the files that match {', '.join(globs)}"
    return ""
