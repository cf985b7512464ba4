import csv
import io
import json
from pathlib import Path

import pytest

from sondecast.cli.contacts import logs
from sondecast.contacts.database import CONTACTS, FINDINGS
from sondecast.contacts.documents import LABELS
from tests.contacts.logbook import QSO, adif, cabrillo, saved
from tests.reference import CORPUS, needs_reference_data

on_sqlite = pytest.mark.parametrize("config", ["sqlite"], indirect=True)

MADE_UP = {"synthetic": True}
EVERY_FIELD = adif(
    time_on="010203",
    freq="10368.1005",
    mode="MFSK",
    submode="Q65",
    station_callsign="Q1AAA",
    my_lat="S033 06.251",
    my_lon="E151 07.999",
    gridsquare="QF56od12",
    gridsquare_ext="ab",
    altitude="0",
    my_altitude="12.5",
    prop_mode="TR",
    tx_pwr="0.002",
    rst_sent="-10",
    rst_rcvd="+05",
    comment="Größe <eor> 73",
)


def test_import_says_what_it_added_marked_and_left_out(run):
    log = saved("a.log", cabrillo(QSO, QSO.replace("Q2BBB EM19WF", "Q3CCC"), "QSO: 10G"))
    first = run("import", log)
    assert first.stdout.splitlines() == [
        "a.log: 2 contacts: 2 new; 1 more left out.",
        "  1 with no locator for the station worked: kept, and marked.",
    ]
    assert first.stderr.startswith("warning: a.log: line 4: left out: it is not like QSO:")
    assert "0 new, 2 already known" in run("import", log).stdout
    listed = json.loads(run("export", "--format", "json").stdout)
    assert [(it["mechanism"], it["distanceKm"]) for it in listed] == [
        ("pending", 682.5),
        ("no-locator", None),
    ]


@on_sqlite
def test_a_bad_file_costs_only_itself_and_the_exit_status(run):
    done = run("import", "absent.log", saved("b.txt", "hello"), saved("a.adi", adif()), status=1)
    assert [line.split(":")[:2] for line in done.stderr.splitlines()] == [
        ["error", " absent.log"],
        ["error", " b.txt"],
    ]
    assert "a.adi: 1 contact: 1 new." in done.stdout


@on_sqlite
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("export", 1, "error: there are no contacts in"),
        ("export --band 11G", 1, "error: '11G' is not an amateur band"),
        ("export -o all.xlsx", 2, ".xlsx is not .csv, .json or .adi"),
        ("export --since 2024-08-18 --until 2024-08-17", 2, "--since is after --until"),
        ("import a.log --locator EM1", 2, "--locator: 'EM1' is not a locator"),
        ("import a.log --station =1+1", 2, "--station: '=1+1' is not a call sign"),
    ],
)
def test_a_mistake_is_explained_and_creates_nothing(run, words, status, message):
    assert message in run(*words.split(), status=status).stderr
    assert not Path("state").exists()


@needs_reference_data
def test_an_adif_export_imports_back_the_same(run):
    odd = cabrillo(QSO.replace("CW", "DG"), QSO.replace("10G CW", "LIGHT RY"))
    real = CORPUS.glob("radio-logs/*.*")
    run("import", *real, saved("a.adi", EVERY_FIELD), saved("b.log", odd))
    run("export", "--output", "all.adi")
    assert "354 contacts: 0 new, 354 already known." in run("import", "all.adi").stdout

    def logged():
        listed = json.loads(run("export", "--format", "json").stdout)
        places = {"id": 0, "logName": "", "logLine": 0}
        return [it | places | {"twinId": bool(it["twinId"])} for it in listed]

    before = logged()
    saved("sondecast.toml", 'state = "other"')
    run("import", "all.adi")
    assert logged() == before


@on_sqlite
def test_adif_is_written_in_the_standards_own_terms(run):
    run("import", saved("a.adi", EVERY_FIELD))
    written = run("export", "--format", "ADIF").stdout
    for field in (
        "<TIME_ON:6>010203 <BAND:3>3cm <FREQ:10>10368.1005 <MODE:4>MFSK <SUBMODE:3>Q65 ",
        "<GRIDSQUARE:8>QF56od12 <GRIDSQUARE_EXT:2>ab <ALTITUDE:1>0 ",
        "<MY_LAT:11>S033 06.251 <MY_LON:11>E151 07.999 ",
        "<COMMENT:16>Größe <eor> 73 ",
    ):
        assert field in written


@on_sqlite
def test_text_in_csv_never_becomes_a_formula(run):
    comments = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "a;=1+1", "a = b"]
    records = [adif(call=f"Q{n}A", comment=it, gridsquare="EM19") for n, it in enumerate(comments)]
    run("import", saved("=a.adi", "".join(records)))
    rows = list(csv.DictReader(io.StringIO(run("export").stdout)))
    guarded = ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "'=1+1", "a;'=1+1", "a = b"]
    assert [row["comment"] for row in rows] == guarded
    assert (rows[0]["log_name"], rows[0]["longitude"]) == ("'=a.adi", "-97.0")


def test_every_format_has_the_findings_of_the_contacts_asked_for(run, database):
    run(
        "import", saved("a.log", cabrillo(QSO, QSO.replace("-17", "-18"), QSO.replace("10G", "50")))
    )
    finding = {"source": "radar", "state": "found", "data": MADE_UP, "detail": "A storm"}
    with database.transaction() as connection:
        connection.execute(CONTACTS.update().values(mechanism="duct", confidence="low"))
        connection.execute(FINDINGS.insert().values(contact_id=1, at_s=0, **finding))
    export = ["export", "--band", "3cm", "--until", "2024-08-17", "--mechanism", "duct", "--format"]
    [document] = json.loads(run(*export, "json").stdout)
    assert document["findings"]["radar"]["data"] == MADE_UP
    [row] = csv.DictReader(io.StringIO(run(*export, "csv").stdout))
    assert (row["mechanism"], row["confidence"], row["radar_detail"]) == ("duct", "low", "A storm")
    assert row["weather_is_synthetic"] == "yes"
    written = run(*export, "adif").stdout
    assert "<APP_SONDECAST_RADAR_DETAIL:7>A storm " in written
    assert "<APP_SONDECAST_WEATHER_IS_SYNTHETIC:1>Y " in written
    assert json.loads(run(*export, "json", "--since", "2024-08-17", "--band", "24G").stdout) == []


@on_sqlite
def test_remove_takes_back_one_log_and_its_links(run):
    theirs = "QSO: 10G CW 2024-08-17 1237 Q2BBB EM19WF Q1AAA EM13QC"
    done = run("import", saved("a.log", cabrillo(QSO)), saved("b.log", cabrillo(theirs)))
    assert "1 contact in both stations' logs" in done.stdout
    assert "the logs are 'a.log', 'b.log'" in run("remove", "a.log", "c.log", status=1).stderr
    assert run("remove", "b.log").stdout == "b.log: removed 1 contact.\n"
    [left] = json.loads(run("export", "--format", "json").stdout)
    assert (left["logName"], left["twinId"]) == ("a.log", None)


def test_the_help_lists_every_label():
    assert logs._LABELS == LABELS
