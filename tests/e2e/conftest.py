import shutil

import pytest

from tests.e2e.container import Image
from tests.e2e.gitea import gitea


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    yield Image(folder)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def forge():
    with gitea() as started:
        yield started
