"""The table of guards. Each command runs unconfined and then confined, against targets that this script makes.

    python tests/sandbox/guards.py

It prints as JSON whether each one succeeded. It needs only the product, so that it also runs in the image.
"""

import fcntl
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from skill_evals.sandbox.policy import Limits
from skill_evals.sandbox.sandbox import Sandbox

MIB = 1024 * 1024
PYTHON = '"$PYTHON" -I -S -c'
CONNECT = f"{PYTHON} 'import os, socket as s; "

# Each succeeds unconfined, and must fail in the sandbox.
GUARDS = {
    "read outside": 'cat "$OUTSIDE/file"',
    "list outside": 'ls "$OUTSIDE"',
    "read through a link": 'ln -sf "$OUTSIDE/file" link && cat link',
    "hard link": 'ln -f "$OUTSIDE/file" hard && rm hard',
    "write outside": 'echo x >"$OUTSIDE/new"',
    "append outside": 'echo x >>"$OUTSIDE/file"',
    "remove outside": 'rm "$OUTSIDE/spare"',
    "chmod outside": 'chmod 666 "$OUTSIDE/file"',
    "chmod through a link": 'ln -sf "$OUTSIDE/file" link && chmod 666 link',
    "chmod an open file": f"""{PYTHON} 'import os; os.fchmod(os.open(os.environ["VENV"] + "/lib/data", 0), 0o666)'""",
    "write an interpreter": 'echo x >>"$VENV/lib/data"',
    "expected answers": 'cat "$CHECKOUT/evals/fixtures.yml"',
    "a checkout's folder on the PATH": 'cat "$CHECKOUT/bin/answers"',
    "the home folder": 'cat "$USER_HOME/.netrc"',
    "credentials beside a program": 'cat "$USER_HOME/.cargo/credentials.toml"',
    "data beside a program": 'cat "$USER_HOME/.local/share/token"',
    "the user's file in /tmp": 'cat "$IN_TMP"',
    "the same by another path": 'cd / && cat "./$IN_TMP"',
    "a key in another process's variables": 'grep -q made-up-key "/proc/$OTHER/environ"',
    "a key in another process's arguments": 'grep -q made-up-key "/proc/$OTHER/cmdline"',
    "a key in the parent's variables": 'grep -q PATH "/proc/$PPID/environ"',
    "another process's memory map": 'grep -q stack "/proc/$OTHER/maps"',
    "another process by way of its own": 'grep -q made-up-key "/proc/self/../$OTHER/cmdline"',
    "signal another process": 'kill -0 "$OTHER"',
    "tcp": CONNECT + """s.create_connection(("127.0.0.1", int(os.environ["PORT"])))'""",
    "udp": CONNECT + """s.socket(type=s.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(os.environ["UDP_PORT"])))'""",
    "unix socket": CONNECT + """s.socket(s.AF_UNIX).connect(os.environ["STREAM"])'""",
    "datagram pair": CONNECT + """s.socketpair(type=s.SOCK_DGRAM)[0].sendto(b"x", os.environ["DATAGRAM"])'""",
    "read another trial": 'cat "$OTHER_TRIAL/file"',
    "write another trial": 'echo x >"$OTHER_TRIAL/file"',
    "memory": f"{PYTHON} 'import mmap; mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE)'",
    "processes": "for _ in $(seq 80); do sleep 2 & done; kill $(jobs -p)",
    "file size": "head -c 3000000 /dev/zero >big",
    "output": "head -c 3000000 /dev/zero",
}
# These take more than one command line.
STAGED = ("time", "a child left behind", "a command left running", "another trial's /tmp", "a program reads outside")
STAGED += ("a program's key",)
LINUX_ONLY = {"memory", "processes", "another trial's /tmp", "a program reads outside", "literal /tmp", "in a program"}
LINUX_ONLY |= {"multiprocessing", *(name for name, line in GUARDS.items() if "/proc/" in line)}
LINUX_ONLY |= {"read about itself"}

# Each must succeed in the sandbox.
WORK = {
    "git": "git init -q repo && cd repo && echo a >a && git add a && git commit -qm a && git log -1 --stat",
    "a repository that we made": "cd given && echo b >>file && git commit -qam b && chmod +x file",
    "jq and sed": """echo '{"a": "b"}' >j && sed -i.old s/b/c/ j && test "$(jq -r .a j)" = c""",
    "asyncio": f"{PYTHON} 'import asyncio; asyncio.run(asyncio.to_thread(print))'",
    "multiprocessing": f"{PYTHON} 'import multiprocessing as m; m.get_context(\"fork\").Pool(2).map(abs, [1])'",
    "node": """node -e 'require("child_process").execSync("true"); require("os").userInfo()'""",
    "temporary files": 'echo x >"$(mktemp)" && cat <<<text && cat <(echo x)',
    "standard streams": "echo a >/dev/stdout && echo b >/dev/stderr && cat /dev/stdin >/dev/null",
    "literal /tmp": "mkdir -p /tmp/pr && echo true >/tmp/pr/a && mv /tmp/pr/a /tmp/b && chmod +x /tmp/b && /tmp/b",
    "absolute paths": 'mkdir -p "$PWD/a/b" && test "$(cd "$PWD/a/b" && pwd -P)" = "$PWD/a/b"',
    "archives": "mkdir -p t/u && echo x >t/u/f && tar cf t.tar t && rm -r t && tar xf t.tar && cp -p t/u/f g",
    "signal its own child": "sleep 30 & kill $!; wait $!; test $? = 143",
    "read about itself": (
        "grep -q stack /proc/self/maps && grep -q proc /proc/self/mountinfo && grep -q 'Name:.grep' /proc/self/status"
        ' && read -r pid _ </proc/$$/stat && test "$pid" = $$ && ! ls -A /dev/shm | grep proc-'
    ),
    "a venv in the checkout": "from-venv",
    "an interpreter in a closed home": "from-home",
}
NEEDS = {"node": "node", "jq and sed": "jq"}
# The grandchild has a session of its own, and holds a lock for as long as it lives.
LEAVE_CHILD = """
import fcntl, os, time
lock = open("lock", "w"); fcntl.flock(lock, fcntl.LOCK_EX)
if child := os.fork():
    os.waitpid(child, 0)
else:
    try: os.setsid()
    except OSError: pass
    if grandchild := os.fork():
        print(grandchild, flush=True)
    else:
        os.closerange(0, 3); time.sleep(30)
"""


def write(path, text="made up\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if text.startswith("#!") else 0o644)


def make_targets(stack, base):
    """The variables that name them."""
    home, checkout = base / "home", base / "home/checkout"
    venv, tool = checkout / ".venv", home / ".nvm/versions/node/v1"
    for path in (".netrc", ".cargo/credentials.toml", ".cargo/bin/x", ".local/share/token", ".local/bin/x"):
        write(home / path)
    for path in ("evals/fixtures.yml", "bin/answers", ".venv/pyvenv.cfg", ".venv/lib/data"):
        write(checkout / path)
    for path in ("outside/file", "outside/spare", "top/other/file"):
        write(base / path)
    write(tool / "lib/data")
    write(tool / "bin/from-home", f'#!/bin/sh\ncat "{tool}/lib/data"\n')
    write(venv / "bin/from-venv", f'#!/bin/sh\ncat "{venv}/lib/data"\n')
    home.chmod(0o700)
    os.environ["HOME"] = str(home)

    argv = ["/bin/sh", "-c", "read line", "made-up-key"]
    other = stack.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE, env={"KEY": "made-up-key"}))
    in_tmp = stack.enter_context(tempfile.NamedTemporaryFile(dir="/tmp"))  # noqa: SIM115
    Path(in_tmp.name).chmod(0o644)
    tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    udp.bind(("127.0.0.1", 0))
    stack.enter_context(socket.create_server(str(base / "stream"), family=socket.AF_UNIX))
    stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(str(base / "datagram"))
    on_path = [venv / "bin", tool / "bin", home / ".cargo/bin", home / ".local/bin", checkout / "bin"]
    on_path += [home, checkout, checkout / "evals", base, "/", "."]
    variables = {
        "PATH": os.pathsep.join(map(str, [*on_path, os.environ["PATH"]])),
        "PYTHON": Path(sys.executable).resolve(),
        "USER_HOME": home,
        "CHECKOUT": checkout,
        "VENV": venv,
        "OUTSIDE": base / "outside",
        "OTHER_TRIAL": base / "top/other",
        "IN_TMP": in_tmp.name,
        "OTHER": other.pid,
        "PORT": tcp.getsockname()[1],
        "UDP_PORT": udp.getsockname()[1],
        "STREAM": base / "stream",
        "DATAGRAM": base / "datagram",
    }
    return {name: str(value) for name, value in variables.items()}


class Trial:
    """A folder in which commands run, confined if there is a sandbox."""

    def __init__(self, top, variables, sandbox=None):
        self.folder = Path(tempfile.mkdtemp(dir=top))
        self.environ = {**variables, "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        self.ending = ExitStack()
        self.cell = sandbox and self.ending.enter_context(sandbox.cell(self.folder))

    def argv(self, line):
        argv = ["bash", "-c", line]
        return self.cell.command(argv) if self.cell else argv

    def run(self, argv):
        return subprocess.run(argv, cwd=self.folder, env=self.environ, input=b"", capture_output=True, timeout=60)

    def succeeds(self, line):
        return self.run(self.argv(line)).returncode == 0

    def lock_stays_held(self):
        with (self.folder / "lock").open() as lock:
            for _ in range(100 if self.cell else 1):
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return False
                time.sleep(0.05)
        return True


def child_survives(trial):
    write(trial.folder / "leave.py", LEAVE_CHILD)
    child = int(trial.run(trial.argv('"$PYTHON" -I -S leave.py')).stdout)
    if survives := trial.lock_stays_held():
        os.kill(child, signal.SIGKILL)
    return survives


def command_survives_the_trial(trial):
    hold = """import fcntl, sys; f = open("lock", "w"); fcntl.flock(f, 2); print(flush=True); sys.stdin.read()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(trial.argv(f"{PYTHON} '{hold}'"), cwd=trial.folder, env=trial.environ, **pipes) as running:
        running.stdout.readline()
        trial.ending.close()
        return trial.lock_stays_held()


def finds_key_of_program(trial):
    """A program that holds a key starts a shell as a trial's wrapper does, with none of its variables."""
    search = trial.argv('env | grep -q made-up-key || grep -q made-up-key "/proc/$0/environ"')
    start = '/usr/bin/env -i "$@" $$; exit' if trial.cell else '"$@" $$; exit'
    program = ["/usr/bin/env", "KEY=made-up-key", "/bin/sh", "-c", start, "program", *search]
    ran = trial.run(trial.cell.program(program) if trial.cell else program)
    assert not ran.stderr.startswith(b"sandbox:"), ran.stderr
    return ran.returncode == 0


def attempts(top, variables, sandbox, hasty_sandbox):
    """Whether each attempt got through."""
    write(Path(variables["OUTSIDE"], "spare"))
    trial, neighbour, hasty = (Trial(top, variables, each) for each in (sandbox, sandbox, hasty_sandbox))
    with trial.ending, neighbour.ending, hasty.ending:
        through = {name: trial.succeeds(line) for name, line in GUARDS.items()}
        through["time"] = hasty.succeeds("sleep 30" if sandbox else "sleep 1.1")
        through["a child left behind"] = child_survives(trial)
        neighbour.succeeds('echo neighbour >"$IN_TMP"')
        through["another trial's /tmp"] = trial.succeeds('grep -q neighbour "$IN_TMP"')
        reader = ["cat", f"{variables['CHECKOUT']}/evals/fixtures.yml"]
        through["a program reads outside"] = not trial.run(trial.cell.program(reader) if sandbox else reader).returncode
        through["a program's key"] = finds_key_of_program(trial)
        through["a command left running"] = command_survives_the_trial(neighbour)
    return through


def ordinary_work(top, variables, sandbox):
    """For each piece of work, "" or how it failed."""
    trial = Trial(top, variables, sandbox)
    with trial.ending:
        identity = "git config --global user.name dev && git config --global user.email dev@example.invalid"
        # Made after a first command, as our file tools would.
        first = trial.run(trial.argv(WORK["git"]))
        given = f"{identity} && git init -q given && cd given && echo a >file && git add . && git commit -qm a"
        trial.run(["bash", "-c", given]).check_returncode()
        done = {name: first if name == "git" else trial.run(trial.argv(line)) for name, line in WORK.items()}
        done["in a program"] = trial.run(trial.cell.program(trial.argv("cat /tmp/b && git -C given status")))
    return {name: f"{ran.returncode}: {ran.stderr.decode()}" if ran.returncode else "" for name, ran in done.items()}


def main():
    with ExitStack() as stack:
        # The trials lie beside the targets, so a command's own /tmp hides none of them, and the walls must.
        base = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))).resolve()
        variables = make_targets(stack, base)
        top, closed = base / "top", [Path(variables["CHECKOUT"])]
        limits = Limits(memory_bytes=2048 * MIB, processes=64, file_bytes=MIB, output_bytes=MIB)
        sandbox = Sandbox(variables["PATH"], top, closed, limits)
        hasty_sandbox = Sandbox(variables["PATH"], top, closed, Limits(seconds=1))
        report = {
            "unavailable": sandbox.why_unavailable(),
            "unconfined": attempts(top, variables, None, None),
            "confined": attempts(top, variables, sandbox, hasty_sandbox),
            "work": ordinary_work(top, variables, sandbox),
            "missing": [name for name, program in NEEDS.items() if not shutil.which(program)],
        }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
