import shutil

import pytest

from tests.e2e.agents import install_programs
from tests.e2e.container import Image
from tests.e2e.gitea import gitea


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    yield Image(folder)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A fresh install of the pinned versions."""
    folder = tmp_path_factory.mktemp("programs")
    yield install_programs(folder)
    shutil.rmtree(folder)


@pytest.fixture
def forge():
    with gitea() as started:
        yield started
