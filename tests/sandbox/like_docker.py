"""Runs a command as root with only Docker's default capabilities, under a filter that denies namespaces as its does."""

import errno
import os
import sys

import pyseccomp as seccomp

CAPABILITIES = (
    "chown dac_override fowner fsetid kill setgid setuid setpcap net_bind_service net_raw sys_chroot mknod "
    "audit_write setfcap"
)
DENIED = (
    "unshare setns mount umount2 pivot_root open_tree move_mount fsopen fsmount mount_setattr "
    "bpf keyctl add_key request_key io_uring_setup perf_event_open userfaultfd open_by_handle_at"
)
NAMESPACE_FLAGS = (0x20000, 0x2000000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000)


def deny(names):
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in names:
        rules.add_rule(seccomp.ERRNO(errno.EPERM), name)
    return rules


if __name__ == "__main__":
    rules = deny(DENIED.split())
    rules.set_attr(seccomp.Attr.CTL_NNP, 0)
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    for flag in NAMESPACE_FLAGS:
        rules.add_rule(seccomp.ERRNO(errno.EPERM), "clone", seccomp.Arg(0, seccomp.MASKED_EQ, flag, flag))
    rules.load()
    kept = ",".join(["-all", *(f"+{name}" for name in CAPABILITIES.split())])
    os.execvp("setpriv", ["setpriv", f"--bounding-set={kept}", "--inh-caps=-all", *sys.argv[1:]])
