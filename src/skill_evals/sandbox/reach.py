"""What every command may read: the system, and the interpreters on the PATH."""

import os
import pwd
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store", "/var/cache/fontconfig"),
    *("/dev/random", "/dev/urandom", "/sys/devices/system/cpu"),
    # Not the rest of /proc, where the command line of another process could hold a key.
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/filesystems"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple", "/Library/Developer"),
    *("/Library/Frameworks", "/Applications/Xcode.app", "/var/db/timezone", "/var/db/dyld", "/var/select"),
)
_PROGRAM_FOLDERS = ("bin", "sbin", "shims")
_VENV_PARTS = ("bin", "lib", "lib64", "include", "share", "pyvenv.cfg")
# Named one by one, since tools keep their credentials beside these, as in ~/.cargo.
_INSTALL_PARTS = (*_VENV_PARTS, "libexec", "versions", "version", "installs", "plugins", "pyenv.d", "Cellar", "opt")


def readable_paths(path_variable: str, closed: Sequence[Path]) -> list[Path]:
    """The real paths to open for reading. Of `closed` and the home folder, they hold only installed programs."""
    closed = [folder.resolve() for folder in closed]
    homes = _homes()
    private = [*closed, *homes, *_private_settings()]
    wanted = {Path(path).resolve() for path in _SYSTEM if Path(path).exists()}
    system = {part for path in wanted for part in _without(path, private)}
    # The launcher and the shims run on our own interpreter.
    folders = [*path_variable.split(os.pathsep), str(Path(sys.executable).resolve().parent)]
    installed: set[Path] = set()
    for folder in _program_folders(folders, system):
        for path in _installation(folder, closed, homes):
            installed.update(_without(path, private))
    return sorted(system | installed)


def _homes() -> list[Path]:
    homes = [Path.home()]
    with suppress(KeyError):
        homes.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    # A user with no home of its own is often given the root folder.
    return [home.resolve() for home in homes if home != Path("/")]


def _private_settings() -> Iterator[Path]:
    """What not everybody may read in /etc, and the machine's variables."""
    settings = Path("/etc").resolve()
    yield settings / "environment"
    yield from _unreadable_to_others(str(settings))


def _unreadable_to_others(folder: str) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if not entry.stat(follow_symlinks=False).st_mode & stat.S_IROTH:
                    yield Path(entry.path)
                elif entry.is_dir(follow_symlinks=False):
                    yield from _unreadable_to_others(entry.path)


def _without(path: Path, private: Sequence[Path]) -> Iterator[Path]:
    """A path, or the parts of it that lie around what is private, since a rule can only allow."""
    inside = [each for each in private if each.parts[: len(path.parts)] == path.parts]
    if not inside:
        yield path
    elif path not in inside:
        for child in _children(path):
            if not child.is_symlink():
                yield from _without(child, inside)


def _program_folders(entries: Sequence[str], system: set[Path]) -> set[Path]:
    """The folders on the PATH, and those to which their links and virtual environments lead."""
    waiting = {Path(os.path.realpath(entry)) for entry in entries if entry.startswith("/")}
    found: set[Path] = set()
    while waiting:
        folder = waiting.pop()
        if folder in found or system.intersection((folder, *folder.parents)):
            continue
        found.add(folder)
        targets = [Path(os.path.realpath(child)).parent for child in _children(folder) if child.is_symlink()]
        waiting.update(each for each in (*targets, *_venv_base(folder)) if each.name in _PROGRAM_FOLDERS)
    return found


def _venv_base(folder: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        for line in (folder.parent / "pyvenv.cfg").read_text(encoding="utf-8").splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "home":
                yield Path(os.path.realpath(value.strip()))


def _installation(folder: Path, closed: Sequence[Path], homes: Sequence[Path]) -> list[Path]:
    """What the programs in one folder need in order to run."""
    prefix = folder.parent
    if folder in (*closed, *homes):
        return []
    if (prefix.name, folder.name) == ("node_modules", ".bin"):
        return [prefix]
    if any(folder.is_relative_to(each) for each in closed):
        is_venv = prefix not in closed and os.access(prefix / "pyvenv.cfg", os.R_OK)
        return _parts(prefix, _VENV_PARTS) if is_venv else []
    if folder.name not in _PROGRAM_FOLDERS or prefix in homes:
        files = [child for child in _children(folder) if not child.is_symlink() and child.is_file()]
        return [file for file in files if os.access(file, os.X_OK)]
    if prefix.name == ".local":
        # Its `share` holds the user's data.
        return _parts(prefix, (folder.name, "lib"))
    return _parts(prefix, (folder.name, *_INSTALL_PARTS))


def _parts(prefix: Path, names: Sequence[str]) -> list[Path]:
    return [child for child in _children(prefix) if child.name in names and not child.is_symlink()]


def _children(folder: Path) -> list[Path]:
    """The entries of a folder, or none if we cannot look into it."""
    if os.access(folder, os.R_OK | os.X_OK) and folder.is_dir():
        return list(folder.iterdir())
    return []
