from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
import urllib3

from sondecast.contacts import browsing
from sondecast.contacts.database import VERSION_TABLE
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend
from tests.contacts.findings import explain
from tests.contacts.logbook import QSO, adif, cabrillo, imported, stored

on_sqlite = pytest.mark.parametrize("config", ["sqlite"], indirect=True)

LOG = cabrillo(
    "QSO: 144 CW 1969-12-31 2359 Q1AAA EM13QC Q3CCC EM13QD",
    QSO,
    "QSO: 10G CW 2024-08-17 2359 Q1AAA EM13QC Q2BBB EM19WF",
    "QSO: 24G CW 2024-08-18 0000 Q1AAA EM13QC Q4DDD EM14QC",
    "QSO: 10G CW 2024-08-19 0000 Q1AAA EM13QC Q5EEE",
)


@pytest.fixture
def get(config, tmp_path):
    with serving_backend(backend := Backend(config, str(tmp_path / "data"))) as address:
        options = {"retries": False, "headers": {"Authorization": f"Bearer {backend.key}"}}
        yield lambda path: urllib3.request("GET", f"{address}api/contacts/{path}", **options)


@pytest.fixture
def logged(database, tmp_path):
    imported(database, tmp_path, LOG)
    for contact in stored(database)[1:3]:
        explain(database, contact, "duct", "high" if contact.id == 2 else "low")


def test_before_any_import_there_is_nothing_and_nothing_is_created(get, config):
    assert get("list.json").json() == {"total": 0, "page": 1, "pages": 1, "contacts": []}
    assert (get("counts.json").json()["inAll"], get("paths.json").json()["paths"]) == (0, [])
    assert get("1/contact.json").status == 404
    assert not Path(config.state).exists()


def test_the_list_is_filtered_ordered_and_paged(get, logged):
    expected = {
        "": [5, 4, 3, 2, 1],
        "band=3cm": [5, 3, 2],
        "since=2024-08-17&until=2024-08-17": [3, 2],
        "mechanism=duct&confidence=high": [2],
        "mechanism=pending": [4, 1],
        "mechanism=no-locator": [5],
        "search=q4": [4],
        "search=EM13QD": [1],
        "search=%25": [],
        "search=Q%00": [5, 4, 3, 2, 1],
        "order=longest": [3, 2, 4, 1, 5],
        "order=shortest": [1, 4, 2, 3, 5],
        "order=oldest&perPage=2&page=2": [3, 4],
        "page=9": [],
    }
    listed = {query: get(f"list.json?{query}").json()["contacts"] for query in expected}
    assert {query: [it["id"] for it in rows] for query, rows in listed.items()} == expected
    assert get("list.json?perPage=2").json()["pages"] == 3


def test_each_count_shows_what_another_choice_would_give(get, logged):
    counts = get("counts.json?band=10G").json()
    assert (counts["inAll"], counts["synthetic"]) == (5, True)
    assert counts["mechanisms"] == {"duct": 2, "no-locator": 1}
    # A degree of latitude is 111.2 km, and a subsquare a 24th of that.
    longest_km = [(it["band"], it["longestKm"]) for it in counts["bands"]]
    assert longest_km == [("144", 4.6), ("10G", 682.5), ("24G", 111.2)]
    days = get("counts.json?mechanism=pending&since=2024-08-17").json()["busiestDays"]
    assert [it["day"] for it in days] == ["2024-08-18", "1969-12-31"]


def test_like_contacts_share_a_path_and_the_paths_have_a_limit(get, logged, monkeypatch):
    answer = get("paths.json").json()
    assert [(it["contactId"], it["count"]) for it in answer["paths"]] == [(4, 1), (3, 2), (1, 1)]
    assert (answer["paths"][0]["ends"], answer["isComplete"]) == (
        [33.1042, -96.625, 34.1042, -96.625],
        True,
    )
    monkeypatch.setattr(browsing, "MOST_PATHS", 1)
    answer = get("paths.json?order=longest").json()
    assert ([it["mechanism"] for it in answer["paths"]], answer["isComplete"]) == (["duct"], False)


@on_sqlite
def test_a_crowd_shares_one_count_until_the_logbook_changes(get, logged, database, monkeypatch):
    counted, counts = [], browsing.counts
    monkeypatch.setattr(browsing, "counts", lambda *it: counted.append(it) or counts(*it))
    with ThreadPoolExecutor(40) as pool:
        assert {it.status for it in pool.map(get, ["counts.json"] * 40)} == {200}
    assert len(counted) == 1
    explain(database, stored(database)[3], "diffraction")
    assert get("counts.json").json()["mechanisms"]["diffraction"] == 1


@on_sqlite
def test_a_download_has_the_chosen_contacts_and_nobodys_address(get, logged, database, tmp_path):
    imported(database, tmp_path, adif(address="1 Made-up Lane"))
    answers = {it: get(f"export.{it}?mechanism=duct") for it in ("csv", "json", "adi")}
    assert [it["id"] for it in answers["json"].json()] == [2, 3]
    assert (answers["csv"].data.count(b"Q2BBB"), answers["adi"].data.count(b"<EOR>")) == (2, 2)
    assert answers["adi"].headers["Content-Disposition"] == 'attachment; filename="contacts.adi"'
    assert not any(b"Lane" in it.data for it in (*answers.values(), get("2/contact.json")))


def test_one_contact_has_every_answer_and_a_drawing_of_its_ground(get, logged):
    findings = get("2/contact.json").json()["findings"]
    states = [findings[source]["state"] for source in ("hrrr", "narr", "iemre")]
    assert states == ["found", "nothing", "failed"]
    drawing = ElementTree.fromstring(get("2/profile.svg?theme=dark&width=400").data)
    assert "EM13qc to EM19wf: blocked" in "".join(drawing.itertext())


@on_sqlite
def test_a_bad_parameter_is_named(get, logged):
    refusals = {
        "list.json?band=11G": (400, "band"),
        "list.json?since=yesterday": (400, "since"),
        "counts.json?since=2024-08-18&until=2024-08-17": (400, "until"),
        "paths.json?mechanism=magic": (400, "mechanism"),
        "list.json?perPage=501": (400, "perPage"),
        f"list.json?page={10**30}": (400, "page"),
        f"{10**30}/contact.json": (400, "id"),
        "9/contact.json": (404, "id"),
        "1/profile.svg": (404, "id"),
        "2/profile.svg?width=1": (400, "width"),
    }
    answers = {path: get(path) for path in refusals}
    assert {path: (it.status, it.json()["parameter"]) for path, it in answers.items()} == refusals


@on_sqlite
def test_a_newer_schema_is_not_read_and_the_operator_is_told(get, database, caplog):
    with database.transaction() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    assert get("list.json").status == 503
    assert "newer Sondecast" in caplog.text
