import pytest

from sondecast.feeds.hosts import QUOTAS
from sondecast.standin import Server
from tests.backfill.support import IEM, Club, gulf_coast


@pytest.fixture(scope="session")
def archive_server():
    with Server(gulf_coast().resolve) as server:
        yield server


@pytest.fixture
def club(tmp_path, archive_server, monkeypatch, short_pauses):
    """In this process, IEM is asked as fast as it answers."""
    monkeypatch.delitem(QUOTAS, IEM)
    archive_server.heal()
    archive_server.requests.clear()
    return Club(tmp_path, archive_server)
