"""Matches the `path` of a check against the files of a workspace."""

import glob
from fnmatch import fnmatchcase


def path_fits(path: str, wanted: str) -> bool:
    """Whether a file's path is the wanted one, in which `*` and `?` stay within a name and `**` is any folders.

    Brackets are plain characters, as in `app/[id]/page.tsx`.
    """
    if "*" not in wanted and "?" not in wanted:
        return path == wanted
    names = path.split("/")
    # How many of the names the parts so far can have used up.
    reached = {0}
    if wanted.endswith("/**"):
        # What is in the folder, and not a file of that name.
        wanted += "/*"
    for part in wanted.split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            pattern = part.replace("[", glob.escape("["))
            reached = {used + 1 for used in reached if used < len(names) and fnmatchcase(names[used], pattern)}
    return len(names) in reached
