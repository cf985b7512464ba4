import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from xml.etree import ElementTree

import pytest
import urllib3
from click.testing import CliRunner
from msgspec import structs
from playwright.sync_api import expect

from sondecast.cli import sondecast
from sondecast.web import soaring
from sondecast.web.app import SECTIONS
from sondecast.web.backend import Backend
from sondecast.web.export import export_site
from tests.contacts.logbook import QSO, cabrillo
from tests.web.club import HOSTILE, NOW, Club, forecast


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The host's root, in which the site is at ``clubs/alps/``."""
    club, root = Club(tmp_path_factory.mktemp("club")), tmp_path_factory.mktemp("host")
    club.archive(forecast(top_m=2150, run="2026-07-14T18:00:00Z"))
    export_site(Backend(club.config, str(club.tree), now=lambda: NOW), root / "clubs/alps")
    return root


@contextmanager
def plain_host(root):
    class Host(ThreadingHTTPServer):
        request_queue_size = 64

    with Host(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as host:
        threading.Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}"
        finally:
            host.shutdown()


def export(*arguments):
    return CliRunner().invoke(sondecast, ["export-site", *map(str, arguments)])


def test_the_export_works_from_a_sub_folder_of_a_plain_host(exported, visit, width):
    with plain_host(exported) as host:
        site = f"{host}/clubs/alps/"
        tab = visit(f"{site}?units=imperial&clock=utc", width=width, now=NOW)
        page = tab.page
        expect(page.locator(".launch-card h2")).to_have_text(["Hügel", HOSTILE])
        expect(page.get_by_role("link", name="Status")).to_have_count(0)
        page.get_by_role("link", name="Hügel").click()
        expect(page.locator("#summary")).to_contain_text("Lift to 7,870 ft at 09:00")
        expect(page.locator("#windgram [data-part=peak-label]")).to_have_text("7,870 ft")
        expect(page.locator("#runs")).to_contain_text("7,050")
        expect(page.get_by_label("Your sink rate")).to_have_count(0)
        embedded = page.get_by_role("link", name="Open the chart").get_attribute("href")
        assert urllib3.request("GET", embedded).status == 200
        tab.check()
        page.get_by_role("link", name="Guide").click()
        expect(page.locator(".windgram")).to_be_visible()
    assert all(url.startswith(site) for url in tab.requests)


def test_an_exported_chart_with_no_forecast_is_a_placard(club):
    site, later = club.folder / "site", NOW + timedelta(days=2)
    config = structs.replace(club.config, web=structs.replace(club.config.web, export_days=1))
    for path in club.tree.glob("*/sites/hill.json"):
        path.unlink()
    export_site(Backend(config, str(club.tree), now=lambda: later), site)
    for name, said in (
        ("hill/auto/today.svg", "Hügel on 2026-07-17"),
        ("crag/auto/tomorrow.imperial.utc.sailplane.svg", f"{HOSTILE} on 2026-07-18"),
    ):
        words = " ".join(ElementTree.parse(site / "charts" / name).getroot().itertext())
        assert f"No forecast is published for {said}" in words


OWN_FILES = ("CNAME", "static/logo.png", "data/members.csv", "charts/hill/gfs/drawn.svg", "api/x")


def add_own_files(site):
    for name in OWN_FILES:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text("the club's")


@pytest.mark.parametrize("is_first_release", [False, True])
def test_exporting_again_drops_what_is_gone_and_keeps_the_clubs_files(
    exported, club, monkeypatch, is_first_release
):
    site = shutil.copytree(exported / "clubs/alps", club.folder / "site")
    if is_first_release:
        (site / ".sondecast-site").write_text("`sondecast export-site` may replace this site.\n")
        for path in [
            *site.rglob("*.hang-glider.*"),
            *site.rglob("*.sailplane.*"),
            *site.rglob("*.bundle.*"),
        ]:
            path.unlink()  # It knew no crafts, and had no bundles.
        for folder in ("api/distances", "api/flights", "flights", "good-hours"):
            shutil.rmtree(site / folder)
            for path in site.glob(f"{folder}.*"):
                path.unlink()
    add_own_files(site)
    shutil.rmtree(club.tree / "gfs")
    monkeypatch.chdir(club.folder)
    Path("sondecast.toml").write_text('web.export_languages = ["en"]')
    assert export().output.startswith("Wrote ")
    assert {(site / name).read_text() for name in OWN_FILES} == {"the club's"}
    assert [path.name for path in (site / "charts").iterdir()] == ["hill"]
    assert [path.name for path in (site / "charts/hill/gfs").iterdir()] == ["drawn.svg"]


def test_an_export_is_made_again_only_when_something_has_changed(club, monkeypatch):
    made, site = [], club.folder / "site"

    def counted(_):
        made.append(len(made))
        yield "api/a.json", b"%d" % len(made)

    def exports(now=NOW):
        before = len(made)
        export_site(Backend(club.config, str(club.tree), now=lambda: now), site)
        return len(made) > before

    sections = [replace(it, export=counted) if it is soaring.SECTION else it for it in SECTIONS]
    monkeypatch.setattr("sondecast.web.export.SECTIONS", sections)
    add_own_files(site)
    assert (exports(), exports()) == (True, False)
    for change in (
        (site / "api/a.json").unlink,
        (club.tree / "gfs/manifest.json").touch,
        (club.tree / "gfs/sites/hill.json").touch,
        Path(club.config.sites).touch,
    ):
        change()
        assert (exports(), exports()) == (True, False)
    assert exports(NOW + timedelta(hours=1))


def test_the_export_never_writes_over_other_files(exported, club, monkeypatch):
    monkeypatch.chdir(club.folder)
    Path("papers").mkdir()
    Path("papers/index.html").write_text("The club's home page")
    shutil.copytree(exported / "clubs/alps", "edited")
    Path("edited/guide/index.html").write_text("The club's own guide")
    for arguments, complaint in (
        (["--to", "papers"], "papers/index.html is not ours, so it is left as it is"),
        (["--to", "edited"], "edited/guide/index.html has been edited"),
        (["--to", "data/site"], "overlap"),
        (["--to", "."], "overlap"),
        (["--output", "papers"], "there is no forecast in papers"),
    ):
        result = export(*arguments)
        assert (result.exit_code, complaint in result.output) == (1, True), result.output
    assert [path.name for path in Path("papers").iterdir()] == ["index.html"]


def test_serve_needs_no_forecast_where_there_is_a_logbook(tmp_path):
    (tmp_path / "a.log").write_text(cabrillo(QSO))
    program = Path(sys.executable).with_name("sondecast")
    subprocess.run([program, "contacts", "import", "a.log"], cwd=tmp_path, check=True)
    command = [program, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(word for line in server.stdout for word in line.split() if "key=" in word)
            site, _, key = link.partition("?")
            assert (
                urllib3.request("GET", f"{site}api/contacts/list.json?{key}").json()["total"] == 1
            )
        finally:
            server.send_signal(signal.SIGINT)


def test_serve_serves_a_tree_until_ctrl_c(club):
    command = [Path(sys.executable).with_name("sondecast"), "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=club.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            site = next(word for word in server.stdout.readline().split() if "://" in word)
            assert site.startswith("http://127.0.0.1:")
            assert urllib3.request("GET", f"{site}data/gfs/manifest.json").json()["model"] == "gfs"
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert [path.name for path in (club.folder / "state").iterdir()] == ["web.key"]


def test_files_that_a_power_cut_left_blank_are_written_again(exported, club):
    site = shutil.copytree(exported / "clubs/alps", club.folder / "site")
    page, chart = site / "index.html", site / "charts/hill/auto/today.svg"
    page.write_bytes(b"")
    chart.write_bytes(bytes(4096))
    export_site(Backend(club.config, str(club.tree), now=lambda: NOW), site)
    assert (b"<html" in page.read_bytes(), b"<svg" in chart.read_bytes()) == (True, True)
