"""The entry point, and the one error handler."""

import gc
import io
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from skill_evals.domain.errors import ExitCode, HaltError, InputError

if TYPE_CHECKING:
    from skill_evals.cli.host import Host

_ALLOCATIONS_PER_COLLECTION = 50_000


def _interrupt(*_: object) -> None:
    # A second signal must not break off the clean-up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    # Modules and reports live to the end, so collecting at Python's usual rate takes time and frees little.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # As process 1 of a container, Python would ignore SIGTERM without a handler.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        code = execute(sys.argv[1:], os.environ)
    except KeyboardInterrupt:
        code = ExitCode.INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # All is written and closed. An orderly exit could wait for a request or a model that is still at work.
    os._exit(code)


def execute(arguments: Sequence[str], environ: Mapping[str, str]) -> int:
    from skill_evals.cli.host import Host

    host = Host(environ)
    try:
        return _dispatch(arguments, host)
    except KeyboardInterrupt:
        host.console.note("Interrupted. The answers so far are in the cache.")
        return ExitCode.INTERRUPTED
    except InputError as error:
        host.console.stopped(error)
        return ExitCode.BAD_INPUT
    except HaltError as error:
        host.console.stopped(error)
        return ExitCode.NOT_EVALUATED
    except Exception:
        import traceback

        host.console.note(
            traceback.format_exc() + "This is a bug in skill-evals. Please report it with the lines above."
        )
        return ExitCode.BUG
    finally:
        host.close()


def _dispatch(arguments: Sequence[str], host: "Host") -> int:
    import click

    from skill_evals.cli.group import group

    try:
        with group.make_context("skill-evals", list(arguments), obj=host) as context:
            return int(group.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        message = io.StringIO()
        error.show(message)
        host.console.note(message.getvalue().rstrip())
        return ExitCode.BAD_INPUT
