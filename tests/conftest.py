import pytest
from hypothesis import settings

from tests.doubles.github import GitHubServer
from tests.doubles.model import ModelServer
from tests.doubles.vendor_types import check_exchange
from tests.repo import Repo
from tests.runner import Job

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
    for seen in server.log:
        if seen.headers["user-agent"].startswith("skill-evals/"):
            check_exchange(seen)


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
    empty.config()
    empty.skill()
    empty.suite()
    return empty


@pytest.fixture
def pr(repo, model):
    """`repo` with its reports committed on main, on a new branch."""
    repo.record_baseline()
    model.take()
    return repo


@pytest.fixture
def job(pr, model, github):
    return Job(pr, model, github)
