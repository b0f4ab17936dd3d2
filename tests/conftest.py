import gc
import os
import shutil
import sys
from contextlib import contextmanager

import pytest
from hypothesis import settings

from tests.doubles.github import GitHubServer
from tests.doubles.http import reserved_port
from tests.doubles.model import ModelServer
from tests.doubles.vendor_types import check_exchange
from tests.repo import Repo
from tests.runner import Job

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    # The tests often wait for git, a sandbox or a server, so one worker for each core leaves them idle.
    return len(os.sched_getaffinity(0)) + 1 if sys.platform == "linux" else None


def pytest_collection_finish():
    # What was imported, the vendors' types above all, lives to the end. No collection need walk it again.
    gc.freeze()


@contextmanager
def checked_model(port):
    """The scripted model. Afterwards, all that we sent it and all that it replied must fit the vendors' types."""
    with ModelServer(port=port) as server:
        yield server
    for seen in server.log:
        if seen.headers["user-agent"].startswith("skill-evals/"):
            check_exchange(seen)


@pytest.fixture(scope="session")
def model_port():
    """One for all of a worker's tests, since a recorded answer stands only for the address that gave it."""
    with reserved_port() as port:
        yield port


@pytest.fixture
def model(model_port):
    with checked_model(model_port) as server:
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
def recorded_baseline(tmp_path_factory, model_port):
    """What `pr` copies. No test may use it directly."""
    folder = tmp_path_factory.mktemp("baseline")
    with checked_model(model_port) as server:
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
