import pytest

from sondecast.standin import Server
from tests.propagation.support import Rig, coast


@pytest.fixture
def rig(tmp_path, monkeypatch, short_pauses):
    monkeypatch.chdir(tmp_path)
    with Server(coast().resolve) as server:
        yield Rig(server, tmp_path)
