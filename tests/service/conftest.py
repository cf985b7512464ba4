import subprocess
import sys

import pytest

from sondecast.standin import Server
from tests.service.rig import SONDECAST, Provider, Service


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Compiling must not count against a test's short job timeout."""
    provider = Provider()
    with Server(provider.resolve) as server:
        command = [SONDECAST, "propagation", "--hours", "1", "--mirror", server.url]
        subprocess.run(command, cwd=tmp_path_factory.mktemp("warm"), check=True)


@pytest.fixture
def service(request, tmp_path, compiled):
    """On SQLite, unless it is given the parameter "postgresql"."""
    if sys.platform != "linux":
        pytest.skip("these tests watch processes through /proc")
    is_postgresql = getattr(request, "param", None) == "postgresql"
    database = request.getfixturevalue("cluster").new_database() if is_postgresql else None
    provider = Provider()
    with Server(provider.resolve) as server:
        service = Service(tmp_path, server, provider, database)
        yield service
        service.kill_all()
