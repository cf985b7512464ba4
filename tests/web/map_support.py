"""A published forecast of the Texas coast, and the map page opened on it."""

import json
import shutil
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from sondecast.config import Config, MapSettings, Web
from sondecast.radio.radar import update_radar
from sondecast.standin import Server
from sondecast.web.backend import Backend
from sondecast.web.export import export_site
from tests.propagation.support import HOUR, MINUTE, RUN, Rig, coast

NOW = RUN + HOUR + 20 * MINUTE
"""13:20 UTC. The forecast has 12, 13, 14 and 17 o'clock, and the radar of 13:16."""


@pytest.fixture(scope="session")
def map_tree(tmp_path_factory):
    """Tests must not change it."""
    with Server(coast().resolve) as server:
        rig = Rig(server, tmp_path_factory.mktemp("map"))
        rig.clock.now = NOW
        for hour in (0, 1, 2, 5):
            rig.publish(hour)
        update_radar(rig.store, rig.client, NOW - 3 * MINUTE)
    return rig.folder / "data"


@pytest.fixture
def map_rig(map_tree, tmp_path, monkeypatch):
    """A copy of the forecast, under ``tmp_path / "data"``, to which hours can be added."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(map_tree, tmp_path / "data")
    with Server(coast().resolve) as server:
        rig = Rig(server, tmp_path)
        rig.clock.now = NOW
        yield rig


@pytest.fixture
def open_map(map_tree, serve, visit, tmp_path):
    def start(query="", *, tree=map_tree, now=NOW, web=None, is_on=True, **options):
        tables = {"web": web or Web(), "propagation": MapSettings(enabled=is_on)}
        config = Config(state=str(tmp_path / "state"), **tables)
        return visit(f"{serve(tree, config, now)}map/{query}", now=now, **options)

    return start


@contextmanager
def hosted_export(tree, folder, config=None, now=NOW):
    """Give the address of the static export, on a host that only has files."""
    config = config or Config(web=Web(export_languages=("en",)))
    export_site(Backend(config, str(tree), now=lambda: now), folder / "club/forecast")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/club/forecast/"
        finally:
            host.shutdown()


def listed_hours(tree):
    return json.loads((tree / "propagation/manifest.json").read_text())["hours"]


def expect_picture(page, path, name="scores"):
    expect(page.locator(f"#{name}-picture")).to_have_attribute("data-image", path)


def expect_labels(page, *labels):
    expect(page.locator(".hour-offset")).to_have_text([*labels])


def expect_data_from(page, text):
    expect(page.locator("#data-from")).to_have_text(f"Data from {text}")


def show_sidebar(page):
    if page.locator("#open-sidebar").is_visible():
        page.locator("#open-sidebar").click()
