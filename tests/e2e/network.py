"""Agent programs run only where loopback is the whole network."""

import ctypes
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

_CLONE_NEWNET = 0x40000000


@contextmanager
def loopback_only():
    """Moves this thread, and so the servers and processes that it starts, into a new network namespace."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as outside:
        if libc.unshare(_CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "cannot make a network namespace; run as root")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            assert [name for _, name in socket.if_nameindex() if not name.startswith(("sit", "tunl", "ip6"))] == ["lo"]
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0
