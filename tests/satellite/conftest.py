import pytest

from sondecast.standin import Server
from tests.satellite.support import STAND_IN, Club


@pytest.fixture
def server():
    with Server(STAND_IN.resolve) as running:
        yield running


@pytest.fixture
def club(tmp_path, server):
    return Club(tmp_path, server)
