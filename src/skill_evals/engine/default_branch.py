"""Works out which branch is the default one, where no event says so."""

from pathlib import Path

from skill_evals.files.git import Git

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_REMOTE_SECONDS = 30


def known_default(git: Git) -> str:
    """The default branch as far as the checkout itself shows it, or ""."""
    remote_head = git.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    if remote_head and git.commit(f"refs/remotes/origin/{remote_head}") and not _origin_is_a_checkout(git):
        return remote_head
    if follows_single_branches(git):
        return ""
    names = (*_USUAL_BRANCHES, git.ask("config", "init.defaultBranch"))
    refs = set(git.ask("for-each-ref", "--format=%(refname)", "refs/remotes/origin", "refs/heads").split())
    for place in ("refs/remotes/origin", "refs/heads"):
        for name in names:
            if f"{place}/{name}" in refs:
                return name
    return ""


def follows_single_branches(git: Git) -> bool:
    """Whether the clone fetches only named branches, so that the default one may be missing from it."""
    fetched = git.ask("config", "--get-all", "remote.origin.fetch")
    return bool(fetched) and "*" not in fetched


def remote_default(git: Git) -> str:
    """The default branch as `origin` names it, or "" if it has none. Raises GitError if it cannot be asked."""
    usual = [f"refs/heads/{name}" for name in _USUAL_BRANCHES]
    listing = git.run("ls-remote", "--symref", "origin", "HEAD", *usual, timeout=_REMOTE_SECONDS).split()
    present = [ref for ref in usual if ref in listing]
    if listing[:1] == ["ref:"] and not (present and _origin_is_a_checkout(git)):
        return listing[1].removeprefix("refs/heads/")
    return present[0].removeprefix("refs/heads/") if present else ""


def _origin_is_a_checkout(git: Git) -> bool:
    """The HEAD of such a remote is whichever branch its owner is working on."""
    url = git.ask("remote", "get-url", "origin").removeprefix("file://")
    return bool(url) and (git.folder / Path(url) / ".git").exists()
