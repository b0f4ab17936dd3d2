"""Finds the base commit, and fetches it when the checkout is shallow."""

import base64
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skill_evals.agents.processes import Processes
from skill_evals.domain.errors import HaltError, bad_input
from skill_evals.domain.facts import Fact
from skill_evals.domain.text import one_line, quoted
from skill_evals.engine.event import Event
from skill_evals.files.git import Git, GitError
from skill_evals.files.trees import CommitTree
from skill_evals.settings.reading import Values
from skill_evals.suites.repository import Repository

_DEPTHS = (20, 500, 20_000)
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_REMOTE_SECONDS = 30


@dataclass(frozen=True)
class WorkflowChange:
    """How the workflows' settings differ between the base and the head."""

    # What the base's workflow gives in place of this run's inputs.
    base_given: Values = field(default_factory=dict)
    # Something changed that the base side cannot be given.
    unrepeatable: bool = False
    # The step sends its calls elsewhere.
    moves_address: bool = False
    # Its job changed in any way, which may bring another server or another version of an agent program.
    edits_job: bool = False
    # The settings that both versions spell out alike, and those that both compute alike.
    spelled_out: frozenset[str] = frozenset()
    computed: frozenset[str] = frozenset()
    loosened: tuple[Fact, ...] = ()
    # The settings of this run whose change may keep a suite from being evaluated.
    starving: tuple[str, ...] = ()


@dataclass(frozen=True)
class BaseFinder:
    """Finds the commit to compare with, from `--base`, the event or the default branch."""

    git: Git
    event: Event
    environ: Mapping[str, str]
    token: str
    processes: Processes

    def find(self, ref: str, name: str) -> CommitTree | None:
        """The base's tree, or None where there is no git history. `ref` is the user's choice, or empty."""
        head = self.git.commit("HEAD")
        if not head:
            self._refuse_to_go_without(ref)
            return None
        if ref:
            git, commit = self._named(ref, head)
        else:
            git, commit = self._of_event(head)
        try:
            return CommitTree(git, commit, name, self.git.run("rev-parse", "--show-prefix"))
        except GitError as error:
            raise HaltError(f"cannot read the base commit ({one_line(str(error))})") from error

    def _refuse_to_go_without(self, ref: str) -> None:
        if ref or self.event.base_sha:
            message = "there is a base to compare with, but no git checkout to find it from"
            raise bad_input("--base" if ref else ".", 0, message, "check the repository out with git first")
        try:
            self.git.run("rev-parse", "--git-dir")
        except GitError as error:
            # Falling back to the reports on disk here would let a change be its own baseline.
            if (self.git.folder / ".git").exists():
                raise bad_input(".git", 0, f"git cannot read it ({one_line(str(error))})", "fix that first") from None

    def _named(self, ref: str, head: str) -> tuple[Git, str]:
        if commit := self.git.commit(ref) or self.git.commit(f"origin/{ref}"):
            with suppress(HaltError):
                return self._fork_point(commit, head)
            return self.git, commit
        if self.event.repository and not ref.startswith("-"):
            return self._fork_point(ref, head)
        raise bad_input("--base", 0, f"git knows no commit {quoted(ref)}", "fetch it, or name another")

    def _of_event(self, head: str) -> tuple[Git, str]:
        commit = self.event.base_sha or self.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", "")
        if not commit:
            return self._of_branch(head)
        if self.event.pull_request:
            commit = self._merged_into(head)
            if not commit:
                return self._fork_point(self.event.base_sha, head)
        if self.git.commit(commit):
            return self.git, commit
        return self._fetch_base(commit, head)

    def _merged_into(self, head: str) -> str:
        """The other parent of GitHub's test merge, which cannot lag behind as `base.sha` can. "" for a branch."""
        event = self.event
        if head == event.head_sha:
            return ""
        # A shallow clone hides parents from `log` but not from `cat-file`.
        header = self.git.ask("cat-file", "-p", head).partition("\n\n")[0]
        parents = [line.split()[1] for line in header.splitlines() if line.startswith("parent ")]
        if len(parents) == 2 and event.head_sha in (*parents, ""):
            first, second = parents
            return second if first == event.head_sha else first
        if event.name == "pull_request_target":
            raise bad_input("workflow", 0, "this checkout does not hold the pull request", "use `pull_request`")
        is_the_base = head == event.base_sha and self.git.is_clean()
        holds_it = self.git.ask("merge-base", event.head_sha, head) == event.head_sha
        if (len(parents) == 2 or is_the_base) and not holds_it:
            raise HaltError(
                "this checkout does not hold the pull request's newest commit. Leave the checkout's `ref` unset; "
                "if it is, GitHub's test merge is stale, so close and reopen the pull request"
            )
        return ""

    def _of_branch(self, head: str) -> tuple[Git, str]:
        told = self.event.default_branch
        default = told or self.environ.get("CI_DEFAULT_BRANCH", "") or known_default(self.git)
        if default and (commit := self._nearest_merge_base(default, head)):
            return self.git, commit
        # A scheduled run is always of the default branch.
        if self.event.name == "schedule":
            return self.git, head
        if told:
            return self._fork_point(f"refs/heads/{told}", head)
        try:
            return self._of_remote(default, head)
        except (GitError, HaltError) as error:
            return self._own_base(head, cause=one_line(str(error), 300))

    def _nearest_merge_base(self, default: str, head: str) -> str:
        """With the remote's default branch, or with the local one where that has commits which are not pushed yet."""
        remote = self.git.ask("merge-base", f"refs/remotes/origin/{default}", head)
        local = self.git.ask("merge-base", f"refs/heads/{default}", head)
        if not (remote and local):
            return remote or local
        # On the default branch itself, those commits are the change.
        on_another_branch = self.git.ask("branch", "--show-current") not in ("", default)
        if on_another_branch and self.git.ask("merge-base", remote, local) == remote:
            return local
        return remote

    def _of_remote(self, default: str, head: str) -> tuple[Git, str]:
        if not default and self.git.ask("remote", "get-url", "origin"):
            default = remote_default(self.git)
        if not default:
            return self._own_base(head)
        if commit := self._nearest_merge_base(default, head):
            return self.git, commit
        return self._fork_point(f"refs/heads/{default}", head)

    def _own_base(self, head: str, cause: str = "") -> tuple[Git, str]:
        """HEAD is the base only if every branch holds it, since it then does not matter which is the default."""
        others = self.git.ask("for-each-ref", f"--no-contains={head}", "refs/heads", "refs/remotes")
        is_shallow = self.git.ask("rev-parse", "--is-shallow-repository") == "true"
        may_lack_branches = bool(cause) and follows_single_branches(self.git)
        if not (others or is_shallow or may_lack_branches):
            return self.git, head
        message = "the default branch was not found, so there is no base to compare with"
        if cause:
            message += f" ({cause})"
        raise bad_input("--base", 0, message, "fetch that branch, and name it with `--base BRANCH`")

    def _fork_point(self, target: str, head: str) -> tuple[Git, str]:
        """The merge base, since what the target gained after the branch left it is not this change's loss."""
        if found := self.git.ask("merge-base", target, head):
            return self.git, found
        known = self.git.commit(target)
        if known and self.git.ask("rev-parse", "--is-shallow-repository") != "true":
            return self.git, known
        git, tip = self._fetch(target, head)
        with suppress(HaltError):
            for depth in _DEPTHS:
                if git.ask("merge-base", tip, head):
                    break
                self._fetch(tip, head, depth)
        return git, git.ask("merge-base", tip, head) or tip

    def _fetch_base(self, commit: str, head: str) -> tuple[Git, str]:
        try:
            return self._fetch(commit, head)
        except HaltError:
            # After a forced push, `before` may be gone for good.
            if self.event.name == "push" and self.event.default_branch:
                return self._fork_point(f"refs/heads/{self.event.default_branch}", head)
            raise

    def _fetch(self, wanted: str, head: str, depth: int = 1) -> tuple[Git, str]:
        """Fetch into a scratch repository that borrows the checkout's objects, so the checkout is left as it was.

        A greater `depth` adds to an earlier fetch, and brings the head's history too.
        """
        folder = self.processes.shared_folder() / "base.git"
        folder.mkdir(exist_ok=True)
        scratch = Git(folder, self.git.environ).configured(*self._credentials())
        urls = [self.git.ask("remote", "get-url", "origin")]
        if self.event.repository:
            urls.append(f"{self.event.server_url}/{self.event.repository}")
        cause = "the checkout has no remote"
        for url in filter(None, urls):
            try:
                if depth == 1:
                    self._borrow_objects(scratch, head)
                commits = [wanted] if depth == 1 else [wanted, head]
                scratch.run("fetch", "--quiet", "--no-tags", f"--depth={depth}", "--", url, *commits)
                return scratch, scratch.run("rev-parse", "FETCH_HEAD^{commit}")
            except GitError as error:
                cause = one_line(str(error), 300)
        raise HaltError(
            f"cannot fetch the base commit {wanted} ({cause}). "
            "Grant `contents: read`, or check out with `fetch-depth: 0`"
        )

    def _borrow_objects(self, scratch: Git, head: str) -> None:
        own = self.git.folder / Path(self.git.run("rev-parse", "--git-common-dir"))
        hashes = self.git.run("rev-parse", "--show-object-format")
        scratch.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
        # A partial clone lacks blobs, which the server would assume that we have.
        if not self.git.ask("config", "remote.origin.promisor"):
            (scratch.folder / "objects/info/alternates").write_text(f"{own / 'objects'}\n")
            if (own / "shallow").is_file():
                shutil.copyfile(own / "shallow", scratch.folder / "shallow")
            scratch.run("update-ref", "refs/heads/checkout", head)

    def _credentials(self) -> list[tuple[str, str]]:
        """The git config that authenticates a fetch: our token, or else what the checkout was given."""
        key = f"http.{self.event.server_url}/.extraheader"
        if self.token:
            basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
            return [(key, f"Authorization: Basic {basic}")]
        if header := self.git.ask("config", "--get", key):
            return [(key, header)]
        return []


@dataclass(frozen=True)
class Base:
    """The commit that a change is compared with."""

    repository: Repository
    commit: str
    # The tracked files are a clean checkout of this very commit.
    checked_out: bool = False
    workflow: WorkflowChange = WorkflowChange()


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
