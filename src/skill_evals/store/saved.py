"""`result.json`, which `merge` and `comment` read back as untrusted data, and `summary.json`."""

import json
from pathlib import Path

from skill_evals.core import limits
from skill_evals.core.codec import decode, encode
from skill_evals.core.errors import bad_input
from skill_evals.core.result import Result

RESULT_FILE = "result.json"
_LARGEST = 4 * limits.REPORT_BYTES


def dump_result(result: Result) -> str:
    return json.dumps(encode(result), ensure_ascii=False) + "\n"


def load_result(folder: Path) -> Result:
    file = folder / RESULT_FILE
    fix = "give the `output-dir` of a `check` made by this version of skill-evals"
    if file.is_symlink() or not file.is_file():
        raise bad_input(str(file), 0, "there is no saved result here", fix)
    if file.stat().st_size > _LARGEST:
        raise bad_input(str(file), 1, f"the file is past the limit of {_LARGEST // limits.MIB} MiB", fix)
    try:
        return decode(Result, json.loads(file.read_bytes()))
    except (ValueError, RecursionError, OSError) as error:
        raise bad_input(str(file), getattr(error, "lineno", 1), f"this is not a saved result: {error}", fix) from None


def dump_summary(result: Result) -> str:
    skills = [
        {
            "name": skill.name,
            "verdict": skill.verdict,
            "delta": skill.delta.value if skill.delta else None,
            "regressions": [fixture.name for fixture in skill.having("regressed")],
            "fixed": [fixture.name for fixture in skill.having("fixed")],
            "drifted": [fixture.name for fixture in skill.having("drifted")],
            "flaky": [fixture.name for fixture in skill.having("flaky")],
            "failing": [fixture.name for fixture in skill.having("failing", "known_failure")],
            "broad_loss": skill.broad_loss,
            "recorded": skill.recorded,
            "profile": skill.profile or None,
        }
        for skill in result.skills
    ]
    summary = {
        "format": 1,
        "verdict": result.verdict,
        "calls": result.calls,
        "reused": result.reused,
        "tokens": {"input": result.tokens.input, "output": result.tokens.output},
        "skills": skills,
        "left_out": result.left_out,
        "loosened": result.loosened,
    }
    return json.dumps(summary, indent=2, ensure_ascii=False) + "\n"
