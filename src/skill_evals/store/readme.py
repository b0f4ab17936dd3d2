"""The marked block that `run` keeps in a suite's README."""

from skill_evals.core.errors import bad_input

_START, _END = "<!-- skill-evals:start -->", "<!-- skill-evals:end -->"


def with_block(text: str, block: str, file: str) -> str:
    """The README with the block replaced or added, and every other byte as it was."""
    newline = "\r\n" if "\r\n" in text else "\n"
    marked = f"{_START}\n{block.strip()}\n{_END}".replace("\n", newline)
    before, started, rest = text.partition(_START)
    if not started:
        return text.rstrip("\r\n") + newline + newline + marked + newline
    _, ended, after = rest.partition(_END)
    if not ended:
        raise bad_input(file, before.count("\n") + 1, "the results block is never closed", f"add `{_END}`")
    return before + marked + after
