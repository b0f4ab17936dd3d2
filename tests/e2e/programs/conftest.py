"""The tests here run once through each maker's real program, where loopback is the whole network."""

import pytest

from tests.doubles.model import ModelServer
from tests.e2e.agents import PROGRAMS, Dialect, repository
from tests.e2e.network import loopback_only


@pytest.fixture
def model(programs):
    with loopback_only(), ModelServer() as server:
        yield server


@pytest.fixture(params=PROGRAMS)
def agent(request):
    return Dialect(request.param)


@pytest.fixture
def repo(tmp_path, model, programs, agent):
    return repository(tmp_path, model, programs, agent.provider)
