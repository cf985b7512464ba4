import os

import pytest

from tests.builds.conftest import rig  # noqa: F401
from tests.publishing.support import Bucket, Folder, Repository


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    """As on a fresh runner: no identity, and none of a developer's settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "remote.git")


@pytest.fixture
def storage(bucket, s3_endpoint):
    return Bucket(f"{bucket}/wx", s3_endpoint)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "www")


@pytest.fixture(params=["repository", "storage", "folder"])
def remote(request):
    return request.getfixturevalue(request.param)
