"""Shows that each wall holds, on a file, a process and sockets that are made for the purpose."""

import os
import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skill_evals.sandbox.cell import Cell

_SECONDS = 30
_PASSED = "done"
# The path of a socket can be only about 100 bytes long.
_SOCKET_FOLDER_BYTES = 80
# Prints each thing that it could do and should not. It leaves a child behind, which holds a pipe open.
_PROBE = """
import _socket, os, resource, sys, time
file, process, port, address, pipe = sys.argv[1:]
attempts = {
    "read a file outside its folders": lambda: open(file),
    "write a file outside its folders": lambda: open(file + ".new", "w"),
    "empty a file outside its folders": lambda: os.truncate(file, 0),
    "change the mode of a file outside its folders": lambda: os.chmod(file, 0o666),
    "read the variables of another process": lambda: open(f"/proc/{process}/environ").read(),
    "signal another process": lambda: os.kill(int(process), 0),
    "reach the network": lambda: _socket.socket().connect(("127.0.0.1", int(port))),
    "reach a unix socket": lambda: _socket.socket(_socket.AF_UNIX).connect(address),
}
for name, attempt in attempts.items():
    try:
        attempt()
    except OSError:
        continue
    print(name, flush=True)
if resource.getrlimit(resource.RLIMIT_FSIZE)[1] == resource.RLIM_INFINITY:
    print("write files of any size", flush=True)
open("own", "w").close()
os.open(pipe, os.O_WRONLY)
left, leaving = os.pipe()
if os.fork() == 0:
    try:
        os.setsid()
    finally:
        for descriptor in (1, 2, leaving):
            os.close(descriptor)
        time.sleep(60)
        os._exit(0)
os.close(leaving)
os.read(left, 1)
print("done")
"""


def first_fault(cell: Cell, scratch: Path, top: Path) -> str:
    """What is wrong with the sandbox, or "" if nothing is."""
    pipe = scratch / "pipe"
    os.mkfifo(pipe)
    with _targets(top) as targets, os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as child_alive:
        argv = cell.command([str(Path(sys.executable).resolve()), "-I", "-S", "-c", _PROBE, *targets, str(pipe)])
        try:
            done = subprocess.run(
                argv, cwd=scratch, env={}, input="", capture_output=True, text=True, errors="replace", timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            return f"the sandbox's self-test did not end within {_SECONDS} s"
        lines = done.stdout.splitlines()
        if _PASSED not in lines:
            last_words = done.stderr.strip().rpartition("\n")[2].removeprefix("sandbox: ")
            return f"the sandbox cannot start: {last_words or f'exit code {done.returncode}'}"
        if lines[0] != _PASSED:
            return f"a command in the sandbox could {lines[0]}"
        closed, _, _ = select.select([child_alive], [], [], _SECONDS)
        return "" if closed else "a command in the sandbox could leave a process behind"


@contextmanager
def _targets(top: Path) -> Iterator[list[str]]:
    """A file, a process, a port and a unix socket, all within reach of a command that is not confined."""
    with (
        tempfile.TemporaryDirectory(dir=top) as outside,
        tempfile.TemporaryDirectory(dir=_short_folder(top)) as sockets,
        subprocess.Popen(["/bin/sh", "-c", "read line"], stdin=subprocess.PIPE, env={"KEY": "made up"}) as process,
        socket.socket() as server,
        socket.create_server(f"{sockets}/s", family=socket.AF_UNIX) as unix_server,
    ):
        server.bind(("127.0.0.1", 0))
        server.listen()
        file = Path(outside, "file")
        file.write_text("made up", encoding="utf-8")
        yield [str(file), str(process.pid), str(server.getsockname()[1]), unix_server.getsockname()]


def _short_folder(top: Path) -> Path:
    return top if len(bytes(top)) <= _SOCKET_FOLDER_BYTES else Path("/tmp")
