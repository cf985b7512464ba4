import pytest

from sondecast.sites.files import read_sites
from sondecast.sites.waypoints import Selection


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a launch list. The suffix gives nothing away unless a test says."""

    def read(content, file="launches.txt", **selection):
        path = tmp_path / file
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sites(path, Selection(**selection))

    return read
