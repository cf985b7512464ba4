from types import SimpleNamespace

import pytest

from sondecast.wire import route


@pytest.fixture
def short_pauses(monkeypatch):
    """The jitter on the pause between attempts always comes out tiny."""
    monkeypatch.setattr(route, "random", SimpleNamespace(uniform=lambda *_: 0.002))
