"""A real server, and a real Chromium that fails a test on anything a visitor should not meet."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from sondecast.config import Config
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend
from tests.web.browsing import DESKTOP, PHONE, Visit, chromium_program
from tests.web.club import KEY, NOW, Club
from tests.web.map_support import map_rig, map_tree, open_map  # noqa: F401
from tests.web.thermals_support import mapped_club, mapped_site, thermals_tree  # noqa: F401

_UNUSED = (
    # Every window would load these, which costs more than one of our pages does.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    # Playwright turns these off, and its list gives way to ours.
    *("AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    *("DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades"),
    *("LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PaintHolding", "PreconnectToSearch", "ThirdPartyStoragePartitioning"),
)


@pytest.fixture
def serve():
    """``serve(output, config=..., now=...)`` gives an address that ends in a slash.

    ``?key={KEY}`` on any page signs a browser in, and ``WITH_KEY`` is the header for a program.
    """
    with ExitStack() as servers:

        def start(output, config=None, now=None):
            clock = {"now": now if callable(now) else lambda: now} if now else {}
            backend = Backend(config or Config(), str(output), key=KEY, **clock)
            return servers.enter_context(serving_backend(backend))

        yield start


@pytest.fixture
def club(tmp_path):
    return Club(tmp_path)


@pytest.fixture
def site(club, serve):
    """The club's address, with the server's clock stopped at ``NOW``."""
    return serve(club.tree, club.config, NOW)


@pytest.fixture(scope="package")
def browser():
    if (program := chromium_program()) is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("chromium is not on the PATH; on Debian, apt-get install chromium")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", f"--disable-features={','.join(_UNUSED)}"]
        chromium = playwright.chromium.launch(executable_path=program, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def width(request):
    return request.param


@pytest.fixture
def visit(browser, serve):
    """``visit(url, width=..., now=..., dark=...)`` opens a ``Visit``, which is checked at the end.

    It needs ``serve`` so that pages close before their servers do.
    """
    visits = []

    def start(url, **options):
        visits.append(Visit(browser, url, **options))
        return visits[-1]

    yield start
    try:
        for each in visits:
            each.check()
    finally:
        for each in visits:
            each.page.context.close()
