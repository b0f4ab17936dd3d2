"""The walls on macOS: a profile for the system's `sandbox-exec`."""

import os
import signal

from skill_evals.sandbox.policy import Policy

_PROFILE = """
(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-read* file-write* (subpath "/dev/fd"))
; The process group is what ends with the command, so nothing may leave it.
(deny syscall-unix (syscall-number SYS_setsid SYS_setpgid))
"""


def confined(argv: list[str], policy: Policy) -> list[str]:
    """The command line that runs `argv` under the policy. Paths go in as parameters, so that none needs quoting."""
    grants = [("file-read* file-map-executable", path) for path in (*policy.readable, *policy.writable)]
    grants += [("file-write*", path) for path in policy.writable]
    rules = [f'(allow {rights} (subpath (param "P{index}")))' for index, (rights, _) in enumerate(grants)]
    parameters = [f"-DP{index}={path}" for index, (_, path) in enumerate(grants)]
    return ["/usr/bin/sandbox-exec", "-p", _PROFILE + "\n".join(rules), *parameters, *argv]


def kill_group_afterwards(group: int) -> None:
    """Leaves a watcher that kills the group when this process ends, however it ends."""
    ended, alive = os.pipe()
    if os.fork() == 0:
        try:
            os.setsid()
            os.closerange(0, ended)
            os.closerange(ended + 1, alive + 1)
            os.read(ended, 1)
            os.killpg(group, signal.SIGKILL)
        finally:
            os._exit(0)
