from contextlib import closing

import pytest

from sondecast.config import Config
from sondecast.contacts.database import ContactsDatabase


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, tmp_path):
    """A test that uses it runs on both databases."""
    is_postgresql = request.param == "postgresql"
    address = request.getfixturevalue("cluster").new_database() if is_postgresql else None
    return Config(state=str(tmp_path / "state"), database=address)


@pytest.fixture
def database(config):
    with closing(ContactsDatabase(config)) as database:
        database.migrate()
        yield database
