"""`summary.json`: the verdict for programs."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from skill_evals.domain.not_evaluated import not_evaluated_as_json
from skill_evals.domain.result import Outcome, Result, SkillResult
from skill_evals.render.sentences import say


def dump_summary(result: Result) -> str:
    summary = {
        "format": 1,
        "verdict": result.verdict,
        "calls": result.calls,
        "reused": result.reused,
        "tokens": {"input": result.tokens.input, "output": result.tokens.output},
        "cost": result.cost,
        "skills": [_skill(skill, result.cost_of(skill)) for skill in result.skills],
        "left_out": result.left_out,
        "stopped": [stopped.name for stopped in result.stopped],
        "untested": result.untested,
        "routing_deferred": result.routing_deferred,
        "loosened": [say(remark) for remark in result.loosened],
    }
    return json.dumps(summary, indent=2, ensure_ascii=False) + "\n"


def _skill(skill: SkillResult, cost: float | None) -> dict[str, object]:
    def names(*outcomes: Outcome) -> list[str]:
        return [fixture.name for fixture in skill.having(*outcomes)]

    regressed_checks = []
    for fixture in skill.fixtures:
        for check in fixture.checks_having("regressed"):
            regressed_checks.append({"fixture": fixture.name, "check": check.name})
    return {
        "name": skill.name,
        "verdict": skill.verdict,
        "delta": skill.delta.value if skill.delta else None,
        "delta_carried": bool(skill.delta and skill.delta.carried),
        "check_delta": skill.check_delta.value if skill.check_delta else None,
        "load_rate": skill.loads.rate if skill.loads.total else None,
        "regressions": names("regressed"),
        "regressed_checks": regressed_checks,
        "causes": list(_causes(skill)),
        "fixed": names("fixed"),
        "drifted": names("drifted"),
        "unconfirmed": names("unconfirmed"),
        "flaky": names("flaky"),
        "failing": names("failing", "known_failure"),
        "not_evaluated": not_evaluated_as_json(skill.not_evaluated),
        "broad_loss": skill.broad_loss,
        "judge": asdict(skill.scored_judge) if skill.scored_judge else None,
        "flipped_verdicts": asdict(skill.flips) if skill.flips else None,
        "pending_labels": skill.pending_labels,
        "recorded": skill.recorded,
        "profile": skill.profile or None,
        "cost": cost,
    }


def _causes(skill: SkillResult) -> Iterator[dict[str, object]]:
    for cause in skill.causes:
        for hunk in cause.hunks:
            yield {
                "file": hunk.file,
                "start_line": hunk.start_line,
                "end_line": hunk.end_line,
                "checks": [{"fixture": check.fixture, "check": check.name} for check in cause.checks],
                "finding": cause.finding,
            }
