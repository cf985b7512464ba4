import gc
import logging
import os
import re
import subprocess
import sys
import uuid
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest
import urllib3

from sondecast.wire import routing
from tests.service.postgresql import Cluster, find_programs

_SETTINGS = ("AWS_", "METEO_", "R2_", "SONDECAST_KEY", "WINDGRAM_")

# Whichever test first needs a kernel would otherwise find the notice of compiling in its output.
logging.getLogger("sondecast.grib.kernel_cache").setLevel(logging.WARNING)

# OpenBLAS's idle threads spin, in this process and in each that it starts.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Its own limit of three seconds would make a timed test of every request.
urllib3.request = partial(urllib3.request, timeout=60)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported lives to the end, so no search for garbage need go through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _never_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _never_skipped_in_ci((yield))


def _never_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    """One line for each reason, where pytest's own summary has one for each test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason.removeprefix('Skipped: ')}")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    """A developer's own bucket or dataset must never be reached from a test."""
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        monkeypatch.delenv(name)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BROWSER", "true")  # Nor may a server that a test starts open their browser.


@pytest.fixture
def short_pauses(monkeypatch):
    """The jitter on the pause between attempts always comes out tiny."""
    monkeypatch.setattr(routing, "random", SimpleNamespace(uniform=lambda *_: 0.002))


@pytest.fixture(scope="session")
def s3_endpoint():
    """moto's server, in a process of its own."""
    script = (
        "import logging, sys; from moto.server import ThreadedMotoServer as Server\n"
        "logging.getLogger('werkzeug').setLevel(logging.ERROR)\n"
        "server = Server('127.0.0.1', 0, verbose=False); server.start()\n"
        "print(server.get_host_and_port()[1], flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        yield f"http://127.0.0.1:{re.search(r'[0-9]+', server.stdout.readline())[0]}"
        server.kill()


@pytest.fixture
def bucket(s3_endpoint, monkeypatch, no_outside_settings):
    """A new, empty ``s3://name``, with its endpoint and keys in the environment."""
    name = f"club-{uuid.uuid4().hex[:12]}"
    assert urllib3.request("PUT", f"{s3_endpoint}/{name}").status == 200
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    return f"s3://{name}"


@pytest.fixture(scope="session")
def cluster():
    if not (programs := find_programs()):
        pytest.skip("PostgreSQL is not installed")
    cluster = Cluster(programs)
    yield cluster
    cluster.remove()
