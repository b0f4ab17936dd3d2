"""Loads the Jinja templates, which only lay out what Python has computed."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2


@cache
def load_template(file: Path, **filters: Callable[..., object]) -> "jinja2.Template":
    import jinja2

    # Compiling the templates would take a quarter of a run that calls nothing. They are kept as Python keeps modules.
    compiled = file.with_name("__pycache__")
    with suppress(OSError):
        compiled.mkdir(exist_ok=True)
    environment = jinja2.Environment(
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(compiled)) if os.access(compiled, os.W_OK) else None,
        loader=jinja2.FileSystemLoader([file.parent, Path(__file__).parent]),
        autoescape=file.name.endswith(".html.j2"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(file.name)
