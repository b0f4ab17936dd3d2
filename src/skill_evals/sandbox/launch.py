"""The process that starts one command inside the walls, passes on its input and output, and ends with it.

It runs for every command, so it imports little.
"""

import marshal
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from skill_evals.sandbox import macos
from skill_evals.sandbox.policy import Limits, Policy

if sys.platform == "linux":
    from skill_evals.sandbox import linux
    from skill_evals.sandbox.tracer import Tracer

_CANNOT_RUN, _NOT_FOUND, _SIGNALLED = 126, 127, 128
_CHUNK_BYTES = 65536
_STDIN, _STDOUT, _STDERR = 0, 1, 2


def main() -> NoReturn:
    """Takes the file of a policy, and then the command."""
    policy_file, *argv = sys.argv[1:]
    try:
        *fields, limits = marshal.loads(Path(policy_file).read_bytes())
        policy = Policy._make([*fields, Limits(*limits)])
        if policy.files_only:
            _run_program(argv, policy)
        code = os.waitstatus_to_exitcode(_run_command(argv, policy))
        os._exit(code if code >= 0 else _SIGNALLED - code)
    except OSError as error:
        _stop(error.strerror if error.strerror and not error.filename else str(error))
    except Exception as error:
        _stop(str(error))


def _stop(reason: str, code: int = _CANNOT_RUN) -> NoReturn:
    """Ends this process, and with it all that it has started."""
    try:
        os.write(_STDERR, os.fsencode(f"sandbox: {reason}\n"))
    finally:
        os._exit(code)


def _run_program(argv: list[str], policy: Policy) -> NoReturn:
    linux.restrict_files(policy)
    if policy.uid is not None:
        # With this, root's git accepts a repository that belongs to the trial's user.
        os.environ["SUDO_UID"] = str(policy.uid)
    _execute(argv)


def _run_command(argv: list[str], policy: Policy) -> int:
    os.closerange(_STDERR + 1, os.sysconf("SC_OPEN_MAX"))
    lifeline = os.open(policy.lifeline, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(lifeline, True)
    if policy.uid is not None:
        linux.become(policy.uid, policy.owned)
    # Pipes of our own, since a command that opens /dev/stdout anew could not open our file or socket.
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
    # Where both go to one place, one pipe keeps them in order.
    streams = (stdin, stdout, stdout if os.path.sameopenfile(_STDOUT, _STDERR) else stderr)
    may_start, allow_start = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(allow_start)
        if not os.read(may_start, 1):
            os._exit(_CANNOT_RUN)
        _enter(argv, policy, streams)
    for descriptor in (stdin, stdout, stderr):
        os.close(descriptor)
    wait = _supervise(child, policy)

    limits = policy.limits
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGALRM, lambda *_: _stop(f"the command is past the limit of {limits.seconds} s"))
    signal.alarm(limits.seconds)
    _in_background(lambda: _end_with_trial(lifeline))
    _in_background(lambda: _pass_input(to_stdin))
    outputs = [
        _in_background(lambda: _pass_output(from_stdout, _STDOUT, limits.output_bytes)),
        _in_background(lambda: _pass_output(from_stderr, _STDERR, limits.output_bytes)),
    ]
    os.write(allow_start, b".")
    status = wait()
    for output in outputs:
        output.join()
    return status


def _supervise(child: int, policy: Policy) -> Callable[[], int]:
    """Ties the command's processes to ours. The result waits for the first of them, and then kills the others."""
    if sys.platform == "linux":
        return Tracer(child, policy).wait
    macos.kill_group_afterwards(child)

    def wait() -> int:
        _, status = os.waitpid(child, 0)
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        return status

    return wait


def _enter(argv: list[str], policy: Policy, streams: tuple[int, int, int]) -> NoReturn:
    """Puts up the walls around this process, and turns it into the command."""
    os.setsid()
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
    # Git commits only with an address, and this one yields to any that is configured.
    os.environ.setdefault("EMAIL", "dev@example.invalid")
    # There is no network, so uv is to use its cache, or fail at once.
    os.environ.setdefault("UV_OFFLINE", "1")
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, policy.limits.file_bytes)
    if sys.platform == "linux":
        _lower(resource.RLIMIT_DATA, policy.limits.memory_bytes)
        linux.restrict_files(policy)
        linux.restrict_calls(policy.seccomp_filter)
        _execute(argv)
    _execute(macos.confined(argv, policy))


def _lower(kind: int, limit: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    if ceiling != resource.RLIM_INFINITY:
        limit = min(limit, ceiling)
    resource.setrlimit(kind, (limit, limit))


def _execute(argv: list[str]) -> NoReturn:
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except FileNotFoundError:
        _stop(f"{argv[0]}: command not found", _NOT_FOUND)
    except OSError as error:
        _stop(f"{argv[0]}: {error.strerror}")


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _end_with_trial(lifeline: int) -> None:
    os.read(lifeline, 1)
    _stop("the trial has ended")


def _pass_input(target: int) -> None:
    with suppress(OSError):
        while chunk := os.read(_STDIN, _CHUNK_BYTES):
            _write_all(target, chunk)
    os.close(target)


def _pass_output(source: int, target: int, limit: int) -> None:
    passed = 0
    with suppress(OSError):
        while chunk := os.read(source, _CHUNK_BYTES):
            passed += len(chunk)
            if passed > limit:
                _stop(f"the output is past the limit of {limit:,} bytes")
            _write_all(target, chunk)
    os.close(source)


def _write_all(target: int, data: bytes) -> None:
    while data:
        data = data[os.write(target, data) :]
