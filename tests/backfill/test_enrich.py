import re
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from sondecast import language
from sondecast.contacts.backfill.answers import Answer, basis_of, store_answers
from sondecast.contacts.backfill.backlog import NOT_ASKED, Backlog
from sondecast.contacts.contact import SOURCES
from sondecast.contacts.documents import documents_of, whole_documents
from sondecast.language import Phrase
from sondecast.standin import faults, land, radar
from sondecast.standin.atmosphere import DUCT_TOP_M
from tests.backfill.support import DUCT, FAIR, PLANTED, RAIN, SIGHT
from tests.shouting import shout

OLD = FAIR.replace("2024", "2005")
EMPTY = faults.edited(lambda _: b"")


def test_planted_contacts_get_their_labels_with_reasons_and_are_not_fetched_twice(club):
    club.log(SIGHT, DUCT, RAIN, FAIR)
    assert "SYNTHETIC" in club.enrich()
    assert club.labels() == PLANTED | {"Q1FAI": "troposcatter"}
    findings = club.findings()
    assert len(findings) == 4 * len(SOURCES)
    assert all(
        it.data["synthetic"] for (call, _), it in findings.items() if it.data and call != "Q1LOS"
    )
    duct, rain = (club.record(call, "mechanism") for call in ("Q1DUC", "Q1RAI"))
    assert duct.confidence == "high"
    assert duct.evidence[0].startswith("Ducting loses least")
    assert re.search(r"radar shows an echo of \d\d dBZ that both can see", rain.evidence[1])
    sonde = club.record("Q1DUC", "weather").radiosonde
    assert sonde.column.ground_m + sonde.column.duct.top_m == pytest.approx(DUCT_TOP_M, abs=80)

    assert set(club.asked("").values()) == {1}
    club.server.requests.clear()
    club.enrich()
    assert not club.server.requests
    assert club.findings() == findings


def test_airports_reanalysis_and_model_agree_on_the_air_at_one_place(club):
    club.log(FAIR)
    club.enrich("hrrr", "weather", "iemre")
    model = club.record("Q1FAI", "hrrr").columns[0]
    report, analysis = (
        club.record("Q1FAI", "weather").reports[0],
        club.record("Q1FAI", "iemre").spots[0],
    )
    assert report.observed_at == datetime(2024, 8, 16, 5, 53, tzinfo=UTC)
    assert report.temperature_c == pytest.approx(model.temperature_c, abs=1.5)
    assert analysis.temperature_c == pytest.approx(model.temperature_c, abs=1)
    # Pressure falls by about 1 hPa in 8.5 m.
    lowered_hpa = model.pressure_hpa + (model.height_m[0] - report.elevation_m) / 8.5
    assert report.pressure_hpa == pytest.approx(lowered_hpa, abs=2)


def test_contacts_of_one_hour_share_one_download(club):
    times = ["0530", "0545", "0600", "0615", "0629"]
    club.log(
        *(
            FAIR.replace("0611", at).replace("EM21AM", f"EM21{x}M")
            for at, x in zip(times, "ABCDE", strict=True)
        )
    )
    assert re.search(r"hrrr +5 +1 +about 7\d MiB", club.enrich(flags=["--dry-run"]))
    assert not club.server.requests
    club.enrich("hrrr", "weather")
    parts = "t06z.wrfnatf00.grib2.idx", "asos", "raob.py?ts=2024081606"
    assert [len(club.asked(part)) for part in parts] == [1] * 3
    assert set(club.asked("").values()) == {1}


def test_a_label_is_redone_when_an_input_arrives(club):
    club.log(RAIN)
    club.enrich("terrain")
    assert "it has not been fetched yet" in club.findings()["Q1RAI", "mechanism"].detail
    assert club.labels() == {"Q1RAI": None}, "a contact that is waiting is not called unknown"
    club.enrich("hrrr")
    assert club.labels() == {"Q1RAI": "troposcatter"}
    assert any("cannot be ruled out" in it for it in club.record("Q1RAI", "mechanism").evidence)
    club.enrich("radar")
    assert club.labels() == {"Q1RAI": "rain-scatter"}


def test_without_a_model_a_radiosonde_gives_a_label_of_low_confidence(club):
    club.log(DUCT)
    club.enrich("terrain", "weather")
    why = club.record("Q1DUC", "mechanism")
    assert (why.mechanism, why.confidence) == ("duct", "low")


def test_the_radiosonde_of_18_utc_serves_an_afternoon_contact(club):
    club.log(DUCT.replace("0604", "1740"), FAIR.replace("0611", "1210"))
    club.enrich("weather")
    hours = [club.record(call, "weather").radiosonde.valid_at.hour for call in ("Q1DUC", "Q1FAI")]
    assert hours == [18, 12]


def test_stored_findings_are_worded_anew_for_a_reader_but_not_for_an_export(club, monkeypatch):
    club.log(DUCT, RAIN, OLD)
    with language.speaking("fr"):
        club.enrich()
    assert club.findings()["Q1DUC", "narr"].detail.startswith(NOT_ASKED)
    assert club.record("Q1DUC", "mechanism").evidence[0].startswith("Ducting loses least")
    ids = [contact.id for contact in club.contacts().values()]

    def words(is_export=False):
        with club.database() as database, database.transaction() as connection:
            shown = whole_documents(connection, ids)
            documents = documents_of(database, ids, False) if is_export else shown
            findings = [it.findings for it in documents]
        details = [each.detail for it in findings for each in it.values()]
        return details + [line for it in findings for line in it["mechanism"].data["evidence"]]

    english = words()
    shout(monkeypatch)
    with language.speaking("de"):
        assert words() == [line.upper() for line in english]
        assert words(is_export=True) == english
    assert words() == english


def test_an_answer_from_inputs_that_have_since_changed_is_not_kept(club):
    club.log(RAIN)
    club.enrich("terrain")
    contact, why = club.contacts()["Q1RAI"], club.record("Q1RAI", "mechanism")
    stale = Answer(contact, "found", Phrase("stale"), why, basis_of([*club.findings().values()]))
    club.enrich("hrrr")
    before = club.findings()
    with club.database() as database:
        store_answers(database, "mechanism", [stale], 1)
        contact.latitude += 0.01
        store_answers(
            database, "radar", [Answer(contact, "nothing", Phrase("of another place"))], 1
        )
    assert club.findings() == before


@pytest.mark.parametrize(
    ("source", "where", "fault"),
    [
        ("hrrr", "wrf", faults.status(503)),
        ("hrrr", r"grib2$", faults.edited(lambda file: bytes(len(file)))),
        ("narr", "narr", faults.status(500)),
        ("weather", "asos", faults.status(200)),
        ("weather", "raob", faults.edited(lambda reply: reply[:500])),
        ("iemre", "iemre", faults.status(429)),
        ("radar", "n0q", faults.cut_off),
        ("radar", "png", faults.edited(lambda image: image[:-200])),
        ("terrain", "copernicus", faults.dropped),
    ],
)
def test_a_failed_request_is_stored_as_failed_and_made_again(club, source, where, fault):
    club.log(OLD if source == "narr" else FAIR)
    club.server.inject(fault, where)
    assert f"error: some contacts failed for {source};" in club.enrich(source, exits=1)
    assert club.findings()["Q1FAI", source].state == "failed"
    club.server.heal()
    club.enrich(source)
    finding = club.findings()["Q1FAI", source]
    assert (finding.state, finding.due_at_s) == ("found", None)


@pytest.mark.parametrize(
    ("source", "faults_by_place"),
    [
        ("hrrr", {"wrf": faults.absent}),
        ("hrrr", {"^(?!.*amazonaws).*wrf": faults.absent, "amazonaws.*wrf": faults.status(403)}),
        ("narr", {"narr": faults.absent}),
        ("iemre", {"iemre": faults.status(422)}),
        ("iemre", {"iemre": EMPTY}),
        ("iemre", {"iemre": faults.edited(lambda _: b"{}")}),
        ("weather", {"asos": EMPTY, "raob": EMPTY}),
        ("radar", {"png": EMPTY}),
        ("radar", {"n0q": faults.absent}),
        ("radar", {"png": faults.edited(radar.placeholder)}),
        (
            "weather",
            {
                "asos": faults.edited(lambda _: b"station,valid,lon,lat,elevation,tmpf\n"),
                "raob": faults.edited(lambda _: b'{"profiles": []}'),
            },
        ),
    ],
)
def test_an_archive_that_has_nothing_is_not_asked_again(club, source, faults_by_place):
    club.log(OLD if source == "narr" else FAIR)
    for where, fault in faults_by_place.items():
        club.server.inject(fault, where)
    club.enrich(source)
    finding = club.findings()["Q1FAI", source]
    assert (finding.state, finding.data, finding.due_at_s) == ("nothing", None, None)
    club.server.requests.clear()
    club.enrich(source)
    assert not club.server.requests


def test_the_pause_after_a_failure_doubles_and_only_the_service_waits_for_it(club):
    club.log(FAIR)
    club.server.inject(faults.status(503), "iemre")
    for pause_s in (30, 60, 120):
        club.enrich("iemre", exits=1)
        finding = club.findings()["Q1FAI", "iemre"]
        assert finding.due_at_s - finding.at_s == pytest.approx(pause_s)
    with club.database() as database:
        assert not Backlog(database).batches("iemre")


def test_asking_again_replaces_an_answer_but_a_failure_does_not_destroy_one(club):
    club.log(FAIR)
    club.enrich("hrrr")
    first = club.findings()["Q1FAI", "hrrr"]
    club.server.inject(faults.status(503), "wrf")
    club.enrich("hrrr", flags=["--again"], exits=1)
    assert club.findings()["Q1FAI", "hrrr"].data == first.data
    club.server.heal()
    club.enrich("hrrr")
    assert club.findings()["Q1FAI", "hrrr"].at_s > first.at_s


def test_an_archive_that_is_down_is_left_alone_after_two_batches(club):
    club.log(*(FAIR.replace("08-16", f"08-0{day}") for day in range(1, 7)))
    club.server.inject(faults.status(503), "asos")
    assert re.search(r"weather +0 +0 +2 +4", club.enrich("weather", exits=1))


def test_one_bad_cell_costs_only_its_own_contact(club):
    club.log(DUCT, FAIR)
    club.server.inject(faults.status(500), r"lat=28\.")
    club.enrich("iemre", exits=1)
    states = {call: it.state for (call, source), it in club.findings().items() if source == "iemre"}
    assert states == {"Q1DUC": "failed", "Q1FAI": "found"}


@pytest.mark.parametrize(
    ("missing", "levels", "run_hour"), [("wrfnatf00", "native", 5), ("wrfnat", "pressure", 6)]
)
def test_a_missing_hrrr_analysis_gives_way_to_the_next_best(club, missing, levels, run_hour):
    club.log(FAIR)
    club.server.inject(faults.absent, missing)
    club.enrich("hrrr")
    air = club.record("Q1FAI", "hrrr")
    assert (air.levels, air.reference_time.hour, air.valid_at.hour) == (levels, run_hour, 6)


def test_an_old_hrrr_file_is_read_by_name_and_its_lack_of_rain_is_not_zero(club):
    club.log(FAIR.replace("2024", "2015"))
    club.enrich("hrrr")
    column = club.record("Q1FAI", "hrrr").columns[0]
    assert len(column.height_m) == 14
    assert column.rain_mm_h is None


def long_form(inventory):
    """As wgrib writes it without ``-s``."""
    inventory = re.sub(rb":(\d+) mb:", rb":kpds5=0:kpds6=100:kpds7=\1:", inventory)
    return inventory.replace(b":sfc:", b":kpds5=0:kpds6=1:kpds7=0:")


@pytest.mark.parametrize(
    ("inventory", "is_whole"),
    [
        (faults.edited(bytes), False),
        (faults.edited(long_form), False),
        (faults.edited(lambda lines: re.sub(rb"(?m)^(\d+:)", rb"\g<1>1", lines)), True),
        (faults.absent, True),
    ],
)
def test_narr_serves_before_hrrr_whatever_its_inventory_is_like(club, inventory, is_whole):
    club.log(OLD)
    club.server.inject(inventory, r"\.inv")
    club.enrich("hrrr", "narr")
    assert not club.asked("hrrr")
    assert any(span is None for _, span in club.asked(".grb")) == is_whole
    air, contact = club.record("Q1FAI", "narr"), club.contacts()["Q1FAI"]
    assert (air.valid_at.hour, air.synthetic) == (6, True)
    ground_m = land.ground_m(np.array(contact.latitude), np.array(contact.longitude), cell_km=32)
    assert air.columns[-1].ground_m == pytest.approx(ground_m, abs=25)


def test_a_narr_file_of_another_time_is_refused(club):
    club.log(OLD)
    six, nine = bytes([5, 8, 16, 6, 0, 1]), bytes([5, 8, 16, 9, 0, 1])
    club.server.inject(faults.edited(lambda body: body.replace(six, nine)), r"\.grb")
    assert "some contacts failed for narr" in club.enrich("narr", exits=1)


def test_a_missing_radar_image_gives_way_to_its_neighbour(club):
    club.log(RAIN)
    club.server.inject(faults.edited(radar.placeholder), "1200.png")
    club.enrich("radar")
    assert f"{club.record('Q1RAI', 'radar').observed_at:%H%M}" == "1210"


def test_nothing_is_downloaded_for_contacts_that_weather_cannot_explain(club):
    records = {
        "Q1EME": "<BAND:4>23cm<PROP_MODE:3>EME<GRIDSQUARE:6>EM21am",
        "Q1HF": "<BAND:3>20m<GRIDSQUARE:6>EM21am",
        "Q1FAR": "<BAND:2>2m<GRIDSQUARE:6>JO21am",
        "Q1NOL": "<BAND:3>3cm",
    }
    common = "<QSO_DATE:8>20240816<TIME_ON:4>0600<MY_GRIDSQUARE:6>EM11mm<EOR>\n"
    text = "".join(f"<CALL:{len(call)}>{call}{its}{common}" for call, its in records.items())
    (club.folder / "log.adi").write_text(text)
    club.command("import", club.folder / "log.adi")
    club.enrich()
    assert not club.server.requests
    assert club.labels() == dict.fromkeys(records, "unknown")
    assert "moonbounce" in club.findings()["Q1EME", "mechanism"].detail


def test_no_model_or_radar_is_downloaded_for_another_continent(club):
    club.log("10G CW 2024-08-16 0611 Q1AAA JO21MM Q1EUR JO31AM")
    club.enrich("hrrr", "radar")
    assert not club.server.requests
    assert club.findings()["Q1EUR", "hrrr"].detail == "the path is outside HRRR's area"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (FAIR.replace("EM21AM", "EM21"), "too coarse"),
        (FAIR.replace("EM21AM", "EM11MM"), "same locator"),
        (FAIR.replace("10G", "122G"), "too much even for the best stations"),
    ],
)
def test_what_cannot_be_judged_is_unknown_and_says_why(club, line, reason):
    club.log(line)
    club.enrich("terrain", "hrrr", "weather", "radar")
    assert club.labels() == {"Q1FAI": "unknown"}
    assert reason in club.findings()["Q1FAI", "mechanism"].detail


def test_a_long_contact_that_only_good_stations_could_make_is_troposcatter_in_doubt(club):
    far = FAIR.replace("10G", "24G").replace("EM21AM", "EM10MA")
    club.log(far, FAIR.replace("Q1FAI EM21AM", "Q1NOL"))
    said = club.enrich("terrain", "hrrr")
    why = club.findings()["Q1FAI", "mechanism"].data
    assert 250 < why["lossesDb"]["troposcatter"] < 280
    assert (why["mechanism"], why["confidence"]) == ("troposcatter", "low")
    assert "1 no locator" in said


def test_a_logged_altitude_lifts_the_antenna_and_a_declared_mechanism_is_only_a_check(club):
    (club.folder / "log.adi").write_text(
        "<CALL:5>Q1AIR<BAND:3>3cm<QSO_DATE:8>20240816<TIME_ON:4>0600<PROP_MODE:2>RS"
        "<MY_GRIDSQUARE:6>EM11mm<GRIDSQUARE:6>EM21am<MY_ALTITUDE:4>3000<ALTITUDE:4>3000<EOR>"
    )
    club.command("import", club.folder / "log.adi")
    club.enrich("terrain")
    why = club.record("Q1AIR", "mechanism")
    assert why.mechanism == "line-of-sight"
    assert why.evidence[-1] == "The log says rain scatter, which does not agree."


def test_a_new_contact_waits_for_the_archive_and_a_gap_there_is_looked_at_again(club):
    now = datetime.now(UTC)
    ages = {"Q1NOW": timedelta(0), "Q1DAY": timedelta(days=1)}
    club.log(
        *(f"10G CW {now - age:%F %H%M} Q1AAA EM11MM {call} EM21AM" for call, age in ages.items())
    )
    club.server.inject(faults.absent, "wrf")
    club.enrich("hrrr")
    assert ("Q1NOW", "hrrr") not in club.findings()
    assert club.findings()["Q1DAY", "hrrr"].due_at_s > time.time() + 86_400


def test_with_no_contacts_it_says_so_and_creates_nothing(club):
    assert "error: there are no contacts" in club.enrich(exits=1)
    assert not (club.folder / "state").exists()


def test_a_contact_on_6_m_is_never_surely_tropospheric_and_a_long_one_is_not_asked_about(club):
    middling = "50 CW 2024-08-16 0604 Q1AAA EL18NA Q1MID EM21AM"
    far = "50 DG 2024-08-16 0900 Q1AAA EL18NA Q1FAR EM79"
    club.log(DUCT.replace("10G", "50"), middling, far)
    assert "1 of 1 hours" in club.command("skill", "--dry-run").stdout
    club.enrich("hrrr", "terrain", "mechanism")
    near, middling, far = (club.record(call, "mechanism") for call in ("Q1DUC", "Q1MID", "Q1FAR"))
    assert near.mechanism != "unknown"
    assert near.confidence != "high"
    assert any("sporadic E" in line for line in near.evidence)
    assert (middling.confidence, far.mechanism) == ("low", "unknown")
    assert "more likely sporadic E" in far.evidence[0]
    assert not club.asked("t09z")
