"""Runs the CLI inside the test's interpreter, which saves starting a new one for each command."""

import io
import os
import signal
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from unittest import mock

from skill_evals.cli.main import execute


class Overdue(BaseException):
    """A command that hangs. It is no `Exception`, since the CLI would report that as a bug of its own."""


@contextmanager
def _deadline(seconds):
    def give_up(*_):
        raise Overdue(f"the command did not end within {seconds} s")

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


@contextmanager
def _only_variables(environ):
    """Libraries read proxies and TMPDIR for themselves, and must not find the developer's."""
    with mock.patch.dict(os.environ, environ, clear=True), mock.patch.object(tempfile, "tempdir", None):
        yield


def _stream():
    return io.TextIOWrapper(io.BytesIO(), encoding="utf-8")


def _written(stream):
    stream.seek(0)
    return stream.read()


def run_in_process(arguments, environ, cwd, timeout):
    """Returns the exit code, the standard output and the standard error."""
    out, err = _stream(), _stream()
    with _deadline(timeout), _only_variables(environ), chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        code = execute(arguments, environ)
    return int(code), _written(out), _written(err)
