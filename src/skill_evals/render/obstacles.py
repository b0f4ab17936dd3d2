"""What failing trials ran into that is the fault of the set-up, each with its fix."""

from collections.abc import Iterable, Iterator

from skill_evals.domain.result import SkillResult
from skill_evals.domain.transcript import Obstacle
from skill_evals.render.wording import names

_NAMED = 3
_SENTENCES = {
    "program": "{fixtures} failed where the program {names} is missing: "
    "install it with `prepare`, or mock it under `commands`.",
    "python_module": "{fixtures} failed where the Python module {names} is missing: install it with `prepare`.",
    "node_module": "{fixtures} failed where the Node module {names} is missing: install it with `prepare`.",
    "network": "{fixtures} failed where the sandbox refused the network: "
    "install packages with `prepare`, mock the command under `commands`, or set `allow-shell: true`.",
    "path": "{fixtures} failed where the sandbox refused {names}, outside the workspace: "
    "mock the command under `commands`, or set `allow-shell: true`.",
}


def _met(skill: SkillResult) -> Iterator[tuple[str, Obstacle]]:
    for fixture in skill.fixtures:
        trial = fixture.with_skill
        if trial and trial.status == "fail" and fixture.outcome != "known_failure":
            yield from ((fixture.name, obstacle) for obstacle in trial.transcript.obstacles)


def is_hindered(skill: SkillResult) -> bool:
    """Whether the set-up may be why a fixture failed, so that the scores say little of the skill."""
    return any(_met(skill))


def set_up_faults(skills: Iterable[SkillResult]) -> list[str]:
    """One sentence for each kind of obstacle."""
    met = [each for skill in skills for each in _met(skill)]
    sentences = []
    for kind, sentence in _SENTENCES.items():
        fixtures = list(dict.fromkeys(fixture for fixture, obstacle in met if obstacle.kind == kind))
        things = list(dict.fromkeys(obstacle.name for _, obstacle in met if obstacle.kind == kind))
        if fixtures:
            sentences.append(sentence.format(fixtures=names(fixtures, _NAMED), names=names(things, _NAMED)))
    return sentences
