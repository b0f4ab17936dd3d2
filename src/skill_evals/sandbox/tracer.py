"""Follows every process of a command on Linux, with ptrace.

This does what namespaces would, which containers and Ubuntu deny: the kernel kills the processes when the tracer
ends, their number has a limit, and /tmp leads to the trial's own folder. Landlock still checks every path afterwards.
"""

import ctypes
import os
import re
import signal
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skill_evals.sandbox.linux import call
from skill_evals.sandbox.policy import AT_FDCWD, CHANGES_MODE, NAMES_PROCESS, Policy

_CONT, _SYSCALL = 7, 24
_GETEVENTMSG, _GETREGSET, _SETREGSET, _SEIZE, _LISTEN = 0x4201, 0x4204, 0x4205, 0x4206, 0x4208
# Mark the stops at system calls, follow fork, vfork, clone, exec and seccomp, and kill all when the tracer ends.
_OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x80 | 0x100000
_EVENT_EXEC, _EVENT_SECCOMP, _EVENT_STOP = 4, 7, 128
_CALL_ENDED = signal.SIGTRAP | 0x80
_ALL_CHILDREN = 0x40000000
_GENERAL_REGISTERS = 1
_PATH_BYTES = 4096
# A function may use this much below its stack pointer.
_RED_ZONE = 128
_NO_SUCH_ID = 2**31 - 1
# No trial owns this, so the kernel refuses to change its mode.
_NOT_OURS = "/proc/version"
# What runtimes such as .NET and the JVM read about themselves. Landlock cannot open these to their own process alone.
_ABOUT_A_PROCESS = re.compile(
    r"/proc/(?:self|thread-self|(?P<pid>[0-9]+))/"
    r"(?P<name>maps|smaps|smaps_rollup|stat|statm|status|limits|cgroup|mountinfo|mounts|auxv|cmdline|comm)"
)

# Where each processor's registers hold the first four arguments, the stack pointer and the result.
_LAYOUTS = {"x86_64": ((14, 13, 12, 7), 19, 10), "aarch64": ((0, 1, 2, 3), 31, 0)}
_ARGUMENTS, _STACK, _RESULT = _LAYOUTS[os.uname().machine]
_Registers = ctypes.c_uint64 * 34
_Span = ctypes.c_size_t * 2


class _Call:
    """A system call at which a process is stopped."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.registers = _Registers()
        self._span = _Span(ctypes.addressof(self.registers), ctypes.sizeof(self.registers))
        call("ptrace", _GETREGSET, pid, _GENERAL_REGISTERS, self._span)
        # The earlier value of each register that we have changed.
        self.replaced: dict[int, int] = {}
        self._free = self.registers[_STACK] - _RED_ZONE

    def number(self, position: int) -> int:
        return ctypes.c_int(self.registers[_ARGUMENTS[position]]).value

    def path(self, position: int) -> str:
        """The path in an argument, or "" if it cannot be read."""
        buffer = ctypes.create_string_buffer(_PATH_BYTES)
        with suppress(OSError):
            self._copy("process_vm_readv", buffer, self.registers[_ARGUMENTS[position]])
        return os.fsdecode(buffer.value)

    def set_number(self, position: int, value: int) -> None:
        register = _ARGUMENTS[position]
        self.replaced.setdefault(register, self.registers[register])
        self.registers[register] = value

    def set_path(self, position: int, path: str) -> None:
        buffer = ctypes.create_string_buffer(os.fsencode(path))
        self._free -= len(buffer)
        try:
            self._copy("process_vm_writev", buffer, self._free)
        except OSError:
            self.set_number(position, 0)
        else:
            self.set_number(position, self._free)

    def save(self) -> None:
        call("ptrace", _SETREGSET, self.pid, _GENERAL_REGISTERS, self._span)

    def _copy(self, function: str, buffer: "ctypes.Array[ctypes.c_char]", address: int) -> None:
        call(function, self.pid, _Span(ctypes.addressof(buffer), len(buffer)), 1, _Span(address, len(buffer)), 1, 0)


class Tracer:
    """The tracer of one command, from its first process on."""

    def __init__(self, first: int, policy: Policy) -> None:
        self._first = first
        self._policy = policy
        self._shared = tuple(policy.redirects)
        self._processes = {first}
        # For each process in a call that we changed, the registers to put back afterwards.
        self._to_restore: dict[int, dict[int, int]] = {}
        # For each process that is opening a file about itself, the copy that it gets.
        self._copies: dict[int, Path] = {}
        call("ptrace", _SEIZE, first, 0, _OPTIONS)

    def wait(self) -> int:
        """The wait status of the first process. When it ends, the others are killed."""
        try:
            return self._follow()
        finally:
            for pid in self._processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def _follow(self) -> int:
        while len(self._processes) <= self._policy.limits.processes:
            pid, status = os.waitpid(-1, _ALL_CHILDREN)
            if os.WIFSTOPPED(status):
                self._processes.add(pid)
                with suppress(ProcessLookupError):
                    self._resume(pid, os.WSTOPSIG(status), status >> 16)
                continue
            self._processes.discard(pid)
            self._to_restore.pop(pid, None)
            if pid == self._first:
                return status
        raise OSError(f"the command is past the limit of {self._policy.limits.processes} processes")

    def _resume(self, pid: int, stop_signal: int, event: int) -> None:
        if event == _EVENT_STOP and stop_signal != signal.SIGTRAP:
            call("ptrace", _LISTEN, pid, 0, 0)
            return
        passed_on = 0
        if event == _EVENT_SECCOMP:
            self._begin(_Call(pid), _event_message(pid))
        elif event == _EVENT_EXEC:
            # A thread that starts a program takes the id of its process.
            self._processes.discard(_event_message(pid))
            self._processes.add(pid)
            self._to_restore.pop(pid, None)
        elif stop_signal == _CALL_ENDED:
            self._end(_Call(pid))
        elif not event:
            passed_on = stop_signal
        call("ptrace", _SYSCALL if pid in self._to_restore else _CONT, pid, 0, passed_on)

    def _begin(self, stopped: _Call, marks: int) -> None:
        positions = [position for position in range(len(_ARGUMENTS)) if marks & 1 << position]
        if marks & NAMES_PROCESS:
            if stopped.number(0) != 0 and not self._is_ours(stopped.number(0)):
                stopped.set_number(0, _NO_SUCH_ID)
        elif marks & CHANGES_MODE:
            self._guard_mode(stopped, positions)
        else:
            for position in positions:
                path = stopped.path(position)
                redirected = self._own_copy(stopped.pid, path) or self._redirected(path)
                if redirected != path:
                    stopped.set_path(position, redirected)
        if stopped.replaced:
            stopped.save()
            self._to_restore[stopped.pid] = stopped.replaced

    def _end(self, stopped: _Call) -> None:
        for register, value in self._to_restore.pop(stopped.pid, {}).items():
            if register != _RESULT:
                stopped.registers[register] = value
        stopped.save()
        if copy := self._copies.pop(stopped.pid, None):
            with suppress(OSError):
                copy.unlink()

    def _own_copy(self, pid: int, path: str) -> str | None:
        """The path of a fresh copy, if `path` is a harmless file in /proc about the process itself."""
        about = _ABOUT_A_PROCESS.fullmatch(path)
        if not about:
            return None
        copy = Path(self._policy.redirects["/dev/shm"], f".proc-{os.urandom(8).hex()}")
        try:
            if about["pid"] and not Path(f"/proc/{pid}/task/{about['pid']}").exists():
                return None
            content = Path(f"/proc/{pid}/{about['name']}").read_bytes()
            # Only as a new file, since the command can put links in this folder.
            with copy.open("xb") as file:
                file.write(content)
        except OSError:
            return None
        self._copies[pid] = copy
        return str(copy)

    def _is_ours(self, target: int) -> bool:
        """Whether a process, or the group that a negative number names, belongs to the command."""
        try:
            return abs(target) in self._processes or os.getsid(target) == self._first
        except OSError:
            return False

    def _redirected(self, path: str) -> str:
        if not path.startswith(self._shared):
            return path
        for shared, own in self._policy.redirects.items():
            if _is_under(path, [shared]) and not _is_under(path, self._policy.not_redirected):
                return own + path.removeprefix(shared)
        return path

    def _guard_mode(self, stopped: _Call, positions: list[int]) -> None:
        """Keeps `chmod` to the trial's folders. Landlock does not govern it, and without root no owner stops it."""
        process = f"/proc/{stopped.pid}"
        if not positions:
            if not _is_under(os.path.realpath(f"{process}/fd/{stopped.number(0)}"), self._policy.owned):
                stopped.set_number(0, _NO_SUCH_ID)
            return
        (position,) = positions
        relative_to_folder = position == 1 and stopped.number(0) != AT_FDCWD
        start = f"{process}/fd/{stopped.number(0)}" if relative_to_folder else f"{process}/cwd"
        path = self._redirected(stopped.path(position)).replace("/proc/self/", f"{process}/")
        real = os.path.realpath(PurePosixPath(start, path))
        stopped.set_path(position, real if _is_under(real, self._policy.owned) else _NOT_OURS)


def _is_under(path: str, folders: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)


def _event_message(pid: int) -> int:
    message = ctypes.c_ulong()
    call("ptrace", _GETEVENTMSG, pid, 0, ctypes.byref(message))
    return message.value
