"""What a stranger can read of a server, and what the key adds."""

import os
import re
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import urllib3
from click.testing import CliRunner
from msgspec.structs import replace
from playwright.sync_api import expect

from sondecast.cli import sondecast
from sondecast.config import Web
from sondecast.config.file import load_config
from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import InputError
from sondecast.jobs.job import Settings
from sondecast.jobs.status.report import Gap
from sondecast.language import spoken
from sondecast.standin import Area, Server, StandIn
from sondecast.web import status as status_routes
from sondecast.web.access import kept_key
from sondecast.web.backend import Backend
from sondecast.web.export import export_site
from sondecast.web.server import serving
from tests.contacts.logbook import adif, imported
from tests.service.rig import SONDECAST
from tests.web.browsing import PHONE
from tests.web.club import KEY, NOW, WITH_KEY
from tests.web.test_other_pages import HRRR, RUN, TROUBLED

COMMENT = "from the spare bedroom"
LOGBOOK = ("contacts/", "contact/?id=1", "api/contacts/list.json", "api/contacts/1/contact.json")


def get(url, method="GET", **headers):
    return urllib3.request(method, url, headers=headers, redirect=False, retries=False)


@pytest.fixture
def club(club):
    with closing(ContactsDatabase(club.config)) as database:
        database.migrate()
        imported(database, club.folder, adif(comment=COMMENT))
    return club


def test_the_logbook_and_the_metrics_open_to_the_key_and_to_nothing_else(site):
    routes = get(f"{site}api/openapi.json").json()["paths"]
    private = [path[1:].replace("{id}", "1") for path in routes if "/contacts/" in path]
    for path in (*LOGBOOK, *private, "metrics"):
        for headers in (
            {},
            {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"},
            {"Host": "club.example/data/?"},
            {"Authorization": "Bearer " + KEY[:-1]},
            {"Authorization": "Bearer é"},
        ):
            assert get(site + path, **headers).status == 401, (path, headers)
        assert get(site + path, "HEAD").status == 401
    for path in (*LOGBOOK, "metrics"):
        answer = get(site + path, Host="club.example", **WITH_KEY)
        assert answer.status == 200
        assert re.search("private|no-store", answer.headers["Cache-Control"])
    assert COMMENT in get(f"{site}{LOGBOOK[-1]}?key={KEY}").data.decode()


def test_one_setting_opens_the_logbook_and_nothing_else(club, serve):
    site = serve(club.tree, replace(club.config, web=Web(public_contacts=True)))
    assert [get(site + path).status for path in LOGBOOK] == [200] * 4
    assert get(f"{site}metrics").status == 401
    assert not get(f"{site}api/status.json").json()["isWhole"]


def test_the_public_status_has_the_sweep_and_no_name_path_or_error(site, monkeypatch):
    reason = "HTTP 500 from the provider: http://cache.lan/hrrr: HTTP 500"
    troubled = replace(TROUBLED, gaps=[Gap(*HRRR, RUN, 1, RUN, 3, reason, None)])
    monkeypatch.setattr(status_routes, "read_status", lambda *_: troubled)
    public, whole = (get(f"{site}api/status.json", **headers) for headers in ({}, WITH_KEY))
    for private in ('"shed"', "cache.lan", "provider.example", "xxx", "onerror"):
        assert (private in public.data.decode(), private in whole.data.decode()) == (False, True)
    for name in ("service", "sweep", "feeds"):
        assert public.json()[name] == whole.json()[name]
    assert public.json()["gaps"][0]["reason"] == "HTTP 500 from the provider"
    assert public.json()["alerts"][0].startswith("gfs: ")


def test_a_kept_status_is_not_given_to_a_reader_of_another_language(site, monkeypatch):
    monkeypatch.setattr(
        status_routes, "read_status", lambda *_: replace(TROUBLED, headlines=[spoken()])
    )
    for wanted in ("de", "en", "fr", "de"):
        assert get(f"{site}api/status.json?lang={wanted}").json()["alerts"] == [wanted]


def test_the_link_sets_a_cookie_for_the_sites_own_prefix_and_leads_only_to_its_pages(site):
    answer = get(f"{site}?key={KEY}&then=//elsewhere.example/", **{"X-Forwarded-Proto": "https"})
    assert answer.headers["Location"] == "./?then=%2F%2Felsewhere.example%2F"
    cookie, *attributes = answer.headers["Set-Cookie"].split("; ")
    assert {it.partition("=")[0] for it in attributes} == {
        *("HttpOnly", "Max-Age", "SameSite", "Secure")
    }
    assert get(f"{site}metrics", Cookie=cookie).status == 200
    assert "Set-Cookie" not in get(f"{site}?key=wrong").headers


def test_a_private_page_asks_for_the_key_and_then_opens_where_it_was(site, visit):
    tab = visit(f"{site}contact/?id=1", width=PHONE, tolerate="401")
    page = tab.page
    page.get_by_label("Key").fill("a guess")
    page.get_by_role("button", name="Unlock").click()
    expect(page.get_by_role("alert")).to_have_text("That is not this server’s key.")
    tab.check_accessibility()
    page.get_by_label("Key").fill(KEY)
    page.get_by_role("button", name="Unlock").click()
    expect(page.get_by_text(COMMENT)).to_be_visible()
    expect(page).to_have_url(f"{site}contact/?id=1")


def test_a_static_export_holds_nothing_private(club):
    club.replace_profile("{damaged")
    backend = Backend(
        replace(club.config, web=Web(export_days=1, export_languages=("en",))),
        str(club.tree),
        now=lambda: NOW,
        key=KEY,
    )
    export_site(backend, site := club.folder / "site")
    everything = b"".join(path.read_bytes() for path in site.rglob("*") if path.is_file())
    assert [it for it in (COMMENT, KEY, str(club.folder)) if it.encode() in everything] == []


@contextmanager
def served(folder, **environment):
    command = [SONDECAST, "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | environment}
    with subprocess.Popen(command, cwd=folder, **pipes) as server:
        try:
            yield [re.search(r"http://\S+", server.stdout.readline())[0] for _ in range(2)]
        finally:
            server.terminate()


def test_serve_prints_and_opens_a_link_whose_key_outlasts_a_restart(club):
    opened = club.folder / "opened"
    os.mkfifo(opened)
    with served(club.folder, BROWSER=f"sh -c 'echo \"$0\" > {opened}' %s") as (site, link):
        assert opened.read_text() == f"{link}\n"
        key = link.removeprefix(f"{site}?key=")
        assert get(f"{site}api/contacts/list.json?key={key}").status == 200
    file = club.folder / "state/web.key"
    assert (file.stat().st_mode & 0o777, kept_key(file.parent)) == (0o600, key)


def test_machines_can_share_a_key_but_not_a_short_one(tmp_path, monkeypatch):
    monkeypatch.setenv("SONDECAST_KEY", KEY)
    assert (kept_key(tmp_path), [*tmp_path.iterdir()]) == (KEY, [])
    monkeypatch.setenv("SONDECAST_KEY", "secret")
    with pytest.raises(InputError, match="SONDECAST_KEY must hold 16 to 200"):
        kept_key(tmp_path)


@pytest.mark.exhaustive
def test_a_station_s_link_leads_to_the_map_and_nothing_public_has_its_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The weather ends short of the station, or the export might sample its square by chance.
    with Server(StandIn(Area(13, 52, 13.1, 52.1)).resolve) as mirror:
        fetch = f"propagation --model gfs --hours 3 --mirror {mirror.url}"
        for command in ("init JO64sk47", fetch, "export-site --to public"):
            result = CliRunner().invoke(sondecast, command.split())
            assert result.exit_code == 0, result.output
    with serving(Settings(load_config())) as links:
        assert links.private.startswith(f"{links.public}map/?key=")
        paths = "", "map/", "path/", "status/", "api/status.json"
        served = [get(links.public + path).data for path in paths]
    files = [
        *Path("data").rglob("*.json"),
        *Path("public").rglob("*.json"),
        *Path("public").rglob("*.html"),
    ]
    assert Path("data/propagation/manifest.json") in files
    for content in (*served, *map(Path.read_bytes, files)):
        assert not re.search(rb"(?i)JO64sk|54\.44[78]|13\.53[78]", content)
