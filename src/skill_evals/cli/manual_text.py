"""What the provider `manual` says to the person who carries its prompts to a chat window."""

from collections.abc import Iterator
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.domain.suite import Subject
from skill_evals.render.terminal_layout import Unbroken

END_OF_ANSWER = "/done"
PASTE_THE_ANSWER = f"Paste the whole answer. Then type {END_OF_ANSWER} on a line of its own, and press Enter."
LEFT = "the input ended. Your answers so far are saved, and the same command goes on from here"
NOT_TEXT = "the input is not in the terminal's encoding. Set the terminal to UTF-8, and run the same command again"
_RULE = "-" * 40


def instructions(task: Task, folder: Path | None) -> Iterator[str]:
    yield ""
    yield _new_chat(task)
    if folder:
        yield f"Give it the files in {folder}, and save there any that it writes or changes."
    if task.staged:
        yield "Also give it what `git diff --cached` prints in that folder."
    yield from ("Send this:", _RULE, Unbroken(task.prompt), _RULE)


def follow_up(message: str) -> Iterator[str]:
    yield from ("", "In the same chat, send this:", _RULE, Unbroken(message), _RULE)


def _new_chat(task: Task) -> str:
    subject = task.subject
    if task.plain or subject is None:
        return "Open a new chat with no skills. This prompt is our own question to the model, and no fixture."
    kind = "custom agent" if subject.kind == "agent" else "skill"
    if subject.kind == "instructions":
        return _chat_with_instructions(subject, is_present=subject is task.persona)
    if subject in task.skills or subject is task.persona:
        return f"Open a new chat WITH the {kind} {subject.name}, as it is now in {subject.file}."
    return f"Open a new chat WITHOUT the {kind} {subject.name}."


def _chat_with_instructions(subject: Subject, *, is_present: bool) -> str:
    files = subject.file
    if subject.links.files:
        files += f" and what it imports ({', '.join(subject.links.files)})"
    return f"Open a new chat {'WITH' if is_present else 'WITHOUT'} the instruction file {files}."


def load_question(skill: Subject) -> str:
    return f"Did the chat load the skill {skill.name}? Type y or n."


def switching_off(skill: Subject) -> Iterator[str]:
    yield from ("", f"The next chats must not have the skill {skill.name}. To switch it off:")
    yield "- In a web or desktop chat, turn it off in the settings' list of skills. If you pasted it, leave it out."
    yield "- In an editor or a terminal, open the chat in an empty folder outside this repository."
    yield "Renaming the skill's folder is not enough for most agents. Ask a spare chat to list its skills, to be sure."


def switching_on(skill: Subject) -> Iterator[str]:
    yield from ("", f"Switch the skill {skill.name} on again for the next chats.")
