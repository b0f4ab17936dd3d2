"""The seccomp filter: the system calls that are refused, and those that the tracer sees first."""

import errno
import socket
import tempfile
from functools import cache

from skill_evals.sandbox.policy import AT_FDCWD, CHANGES_MODE, NAMES_PROCESS

_REFUSED = {
    errno.EPERM: (
        "socket connect bind io_uring_setup "
        # Ways to other processes, and to what they share outside the file system.
        "ptrace process_vm_readv process_vm_writev pidfd_getfd add_key request_key keyctl mq_open mq_unlink "
        "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl "
        # A filter of the command's own could hide calls from the tracer.
        "seccomp unshare setns bpf perf_event_open userfaultfd open_by_handle_at syslog"
    ),
    # An access list is such an attribute, and Landlock does not govern them.
    errno.ENOTSUP: "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr",
    # Programs fall back on older calls, whose arguments a filter can read.
    errno.ENOSYS: "clone3 pidfd_open pidfd_send_signal",
}
# The newest calls go by their numbers, which all processors share, since an older libseccomp lacks their names.
_FCHMODAT2, _SETXATTRAT, _REMOVEXATTRAT = 452, 463, 466
_FIRST, _SECOND, _THIRD, _FOURTH = 1, 2, 4, 8
_TRACED = {
    _FIRST: (
        "open creat stat lstat access chdir mkdir rmdir unlink readlink truncate execve mknod statfs "
        "chown lchown utime utimes getxattr lgetxattr listxattr llistxattr"
    ),
    _SECOND: "inotify_add_watch",
    _FIRST | _SECOND: "rename link symlink",
    _FIRST | _THIRD: "symlinkat",
    _SECOND | _FOURTH: "renameat renameat2 linkat",
    CHANGES_MODE: "fchmod",
    CHANGES_MODE | _FIRST: "chmod",
    CHANGES_MODE | _SECOND: "fchmodat",
    NAMES_PROCESS: "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo prlimit64",
}
# To save time, these are not traced when they start from an open folder, as a walk through a tree does.
_TRACED_FROM_CWD = (
    "openat openat2 newfstatat statx faccessat faccessat2 mkdirat unlinkat readlinkat execveat mknodat "
    "fchownat utimensat futimesat"
)
_CLONE_UNTRACED, _CLONE_NEWUSER = 0x00800000, 0x10000000
_PR_SET_SECCOMP = 22
_SOCKET_TYPE_MASK, _INT_MASK = 0xF, 0xFFFFFFFF


@cache
def compiled_filter() -> bytes:
    """The filter as a BPF program. It kills a process that makes the calls of another architecture."""
    # Imported late, since this fails where the system has no libseccomp.
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for code, names in _REFUSED.items():
        for name in names.split():
            rules.add_rule(seccomp.ERRNO(code), name)
    for number in (_FCHMODAT2, _SETXATTRAT, _REMOVEXATTRAT):
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    refuse = seccomp.ERRNO(errno.EPERM)
    # One end of a datagram pair can still send to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        rules.add_rule(refuse, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE_MASK, kind))
    rules.add_rule(refuse, "socketpair", seccomp.Arg(0, seccomp.NE, socket.AF_UNIX))
    for flag in (_CLONE_UNTRACED, _CLONE_NEWUSER):
        rules.add_rule(refuse, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, flag, flag))
    rules.add_rule(refuse, "prctl", seccomp.Arg(0, seccomp.MASKED_EQ, _INT_MASK, _PR_SET_SECCOMP))
    for marks, names in _TRACED.items():
        for name in names.split():
            rules.add_rule(seccomp.TRACE(marks), name)
    from_cwd = seccomp.Arg(0, seccomp.MASKED_EQ, _INT_MASK, AT_FDCWD & _INT_MASK)
    for name in _TRACED_FROM_CWD.split():
        rules.add_rule(seccomp.TRACE(_SECOND), name, from_cwd)
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
