"""`result.json`, which `merge` and `comment` read back as untrusted data."""

import json
from pathlib import Path

from skill_evals.domain import limits
from skill_evals.domain.errors import bad_input
from skill_evals.domain.result import Result
from skill_evals.files.codec import decode, encode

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
