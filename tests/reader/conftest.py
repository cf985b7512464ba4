from contextlib import ExitStack

import pytest

from sondecast.reader import Reader
from sondecast.standin import Server
from tests.reader.support import Folder, static_files, upload


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "data").mkdir()
    return Folder(tmp_path / "data")


@pytest.fixture
def disk(tree):
    return Reader(tree.root, retry_pause_s=0)


@pytest.fixture
def server(tree, short_pauses):
    with Server(static_files(tree.root)) as running:
        yield running


@pytest.fixture
def web(server):
    with Reader(f"{server.url}/data", retry_pause_s=0) as reader:
        yield reader


@pytest.fixture(params=["folder", "web", "bucket"])
def hosted(request, short_pauses):
    """Gives the location of a folder's tree as it is now, in each kind of place in turn."""
    with ExitStack() as stack:

        def location(root):
            if request.param == "web":
                return f"{stack.enter_context(Server(static_files(root))).url}/data/"
            if request.param == "bucket":
                prefix = f"{request.getfixturevalue('bucket')}/club/data"
                upload(root, request.getfixturevalue("s3_endpoint"), prefix)
                return prefix
            return str(root)

        yield location
