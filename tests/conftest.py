import gc
import shutil
from contextlib import contextmanager

import pytest
from hypothesis import settings

from tests.doubles.github import GitHubServer
from tests.doubles.model import ModelServer
from tests.doubles.vendor_types import check_exchange
from tests.repo import Repo
from tests.runner import Job

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_collection_finish():
    # What was imported, the vendors' types above all, lives to the end. No collection need walk it again.
    gc.freeze()


@contextmanager
def checked_model():
    """The scripted model. Afterwards, all that we sent it and all that it replied must fit the vendors' types."""
    with ModelServer() as server:
        yield server
    for seen in server.log:
        if seen.headers["user-agent"].startswith("skill-evals/"):
            check_exchange(seen)


@pytest.fixture
def model():
    with checked_model() as server:
        yield server


@pytest.fixture
def github():
    with GitHubServer() as server:
        yield server


@pytest.fixture
def empty(tmp_path, model):
    return Repo(tmp_path / "repo", tmp_path / "home", model.url)


@pytest.fixture
def repo(empty):
    """One working skill with six fixtures. No reports, and no git yet."""
    empty.fill()
    return empty


@pytest.fixture(scope="session")
def recorded_baseline(tmp_path_factory):
    """What `pr` copies. No test may use it directly."""
    folder = tmp_path_factory.mktemp("baseline")
    with checked_model() as server:
        original = Repo(folder / "repo", folder / "home", server.url)
        original.fill()
        original.record_baseline()
    return original


@pytest.fixture
def pr(repo, recorded_baseline):
    """`repo` with its reports committed on main, on a new branch."""
    shutil.copytree(recorded_baseline.root.parent, repo.root.parent, dirs_exist_ok=True)
    repo.base = recorded_baseline.base
    return repo


@pytest.fixture
def job(pr, model, github):
    return Job(pr, model, github)
