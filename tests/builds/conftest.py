import pytest

from sondecast.standin import Server
from tests.builds.rig import Rig, usual_stand_in


@pytest.fixture
def rig(tmp_path, monkeypatch, short_pauses):
    monkeypatch.chdir(tmp_path)
    with Server(usual_stand_in().resolve) as server:
        yield Rig(server, tmp_path)
