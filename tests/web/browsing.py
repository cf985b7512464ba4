"""One visitor's tab, and all that went wrong in it."""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

DESKTOP, PHONE = 1280, 390
_HEIGHTS = {DESKTOP: 800, PHONE: 844}
_PATIENCE_MS = 30_000
_AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"

expect.set_options(timeout=_PATIENCE_MS)


def chromium_program():
    # The shell is the same engine with no toolbars or tabs to draw.
    names = "chromium-headless-shell", "chromium", "chromium-browser"
    return next(filter(None, map(shutil.which, names)), None)


class Visit:
    """With ``now``, the page's clock starts there, and ``page.clock`` moves it."""

    def __init__(
        self, browser, url, *, width=DESKTOP, now=None, dark=False, tolerate=None, locale="en-US"
    ):
        self.problems, self.requests = [], []
        self._host, self._tolerated = urlsplit(url).netloc, [tolerate] if tolerate else []
        context = browser.new_context(
            viewport={"width": width, "height": _HEIGHTS.get(width, 800)},
            has_touch=width == PHONE,
            color_scheme="dark" if dark else "light",
            timezone_id="America/Chicago",
            locale=locale,
            reduced_motion="reduce",
            service_workers="block",
        )
        context.set_default_timeout(_PATIENCE_MS)
        self.page = page = context.new_page()
        page.on("console", lambda line: line.type == "error" and self._note(line.text))
        page.on("pageerror", lambda error: self._note(f"uncaught: {error}"))
        page.on("dialog", lambda dialog: (self._note("a script ran alert()"), dialog.dismiss()))
        page.on("request", self._requested)
        if now:
            page.clock.install(time=now)
        page.goto(url)

    def tolerate(self, pattern):
        """Console errors that the test causes on purpose, such as a 404."""
        self._tolerated.append(pattern)

    def wait_until_live(self):
        expect(self.page.locator("html")).to_have_attribute("data-connected", "true")

    def check(self):
        overflow_px = self.page.evaluate(
            "document.documentElement.scrollWidth - document.documentElement.clientWidth"
        )
        assert overflow_px <= 0, f"the page scrolls sideways by {overflow_px} px"
        unexpected = [p for p in self.problems if not any(re.search(t, p) for t in self._tolerated)]
        assert not unexpected

    def check_accessibility(self):
        """No serious or critical finding of axe-core."""
        self.page.evaluate(_AXE.read_text(encoding="utf-8"))
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [
            (each["id"], [(node["target"], node["failureSummary"]) for node in each["nodes"][:3]])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        assert not serious, serious

    def _note(self, problem):
        self.problems.append(problem)

    def _requested(self, request):
        self.requests.append(request.url)
        parts = urlsplit(request.url)
        if parts.scheme not in ("data", "blob") and parts.netloc != self._host:
            self._note(f"a request to another host: {request.url}")
