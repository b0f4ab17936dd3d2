"""The walls on Linux: a user for each trial, Landlock and seccomp."""

import ctypes
import os
import stat
import struct

import py_landlock as landlock
from py_landlock.abi import get_supported_fs, get_supported_scope
from py_landlock.prctl import set_no_new_privs

from skill_evals.sandbox.policy import Policy

_Access = landlock.AccessFs
_READ = _Access.READ_FILE | _Access.READ_DIR | _Access.EXECUTE
_WRITE = ~(_Access.MAKE_CHAR | _Access.MAKE_BLOCK | _Access.IOCTL_DEV)
_ON_A_FILE = _Access.READ_FILE | _Access.WRITE_FILE | _Access.EXECUTE | _Access.TRUNCATE | _Access.IOCTL_DEV

_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_SECUREBITS, _PR_CAP_AMBIENT = 4, 22, 28, 47
_SECCOMP_MODE_FILTER, _SECBIT_NO_SETUID_FIXUP, _AMBIENT_RAISE = 2, 4, 2
_CAPABILITY_VERSION, _CAP_DAC_OVERRIDE = 0x20080522, 1
_BPF_INSTRUCTION_BYTES = 8

_libc = ctypes.CDLL(None, use_errno=True)
# Each argument is a number or a pointer, and this type takes both at their full width.
_libc.ptrace.argtypes = [ctypes.c_void_p] * 4
_libc.prctl.argtypes = [ctypes.c_void_p] * 5
_libc.process_vm_readv.argtypes = _libc.process_vm_writev.argtypes = [ctypes.c_void_p] * 6


def call(function: str, *arguments: object) -> None:
    """Calls the C library, and raises OSError if that fails."""
    if getattr(_libc, function)(*arguments) == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}: {os.strerror(code)}")


def become(uid: int, folders: list[str]) -> None:
    """Gives the trial's folders to its user, and turns from root into that user.

    The user keeps the one capability that overrides file modes, since an interpreter may lie under /root.
    Which files it can open is for Landlock to say.
    """
    for folder in folders:
        _hand_over(folder, uid)
    call("prctl", _PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP, 0, 0, 0)
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
    kept = 1 << _CAP_DAC_OVERRIDE
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), struct.pack("6I", kept, kept, kept, 0, 0, 0))
    call("prctl", _PR_CAP_AMBIENT, _AMBIENT_RAISE, _CAP_DAC_OVERRIDE, 0, 0)
    # A process that has changed its user cannot be traced until it says so.
    call("prctl", _PR_SET_DUMPABLE, 1, 0, 0, 0)


def _hand_over(folder: str, uid: int) -> None:
    # By descriptor, so that a command that is still running cannot lead us elsewhere with a link.
    for _, inner, names, descriptor in os.fwalk(folder):
        for name in (".", *inner, *names):
            try:
                if os.lstat(name, dir_fd=descriptor).st_uid != uid:
                    os.chown(name, uid, uid, dir_fd=descriptor, follow_symlinks=False)
            except FileNotFoundError:
                continue


def restrict_files(policy: Policy) -> None:
    """Closes every path that the policy does not name, and the memory and variables of every process outside."""
    version = landlock.get_abi_version()
    governed = get_supported_fs(version)
    scoped = 0 if policy.files_only else get_supported_scope(version)
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(governed, 0, scoped))
    writing = governed if policy.files_only else _WRITE & governed
    for paths, on_folder in ((policy.readable, _READ), (policy.writable, writing)):
        on_file = on_folder & _ON_A_FILE
        for path in paths:
            try:
                descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            except (FileNotFoundError, PermissionError):
                continue
            access = on_folder if stat.S_ISDIR(os.fstat(descriptor).st_mode) else on_file
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(access, descriptor))
            os.close(descriptor)
    set_no_new_privs()
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)


def restrict_calls(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // _BPF_INSTRUCTION_BYTES, ctypes.addressof(instructions))
    call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0)
