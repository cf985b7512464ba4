from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from sondecast.contacts.database import CONTACTS, FINDINGS
from sondecast.contacts.importing import Tally, import_log, pair_contacts
from sondecast.contacts.logbook import remove_log
from sondecast.contacts.logs import OwnStation, read_log, values
from tests.contacts.logbook import QSO, adif, cabrillo, imported, read, stored
from tests.reference import CORPUS, needs_reference_data

on_sqlite = pytest.mark.parametrize("config", ["sqlite"], indirect=True)


def label_all(database):
    finding = {"source": "terrain", "state": "nothing", "detail": "", "at_s": 0}
    with database.transaction() as connection:
        connection.execute(CONTACTS.update().values(mechanism="duct", confidence="low"))
        for number in connection.scalars(sa.select(CONTACTS.c.id)).all():
            connection.execute(FINDINGS.insert().values(contact_id=number, **finding))


def finding_count(database):
    with database.transaction() as connection:
        return len(connection.execute(FINDINGS.select()).all())


@needs_reference_data
def test_real_logs_are_added_once_and_their_shared_contacts_linked(database):
    logs = {path: read_log(path).contacts for path in sorted(CORPUS.glob("radio-logs/*.*"))}
    assert [import_log(database, *log).added for log in logs.items()] == [123, 11, 120, 73, 24]
    assert pair_contacts(database) == 5
    first = stored(database)
    for path, records in logs.items():
        assert import_log(database, path, records) == Tally(known=len(records))
    assert (pair_contacts(database), stored(database)) == (5, first)

    by_id = {it.id: it for it in first}
    ours = [it for it in first if (it.station, it.call) == ("Q9DIO", "Q0AHO")]
    times = [(f"{it.at:%H%M}", f"{by_id[it.twin_id].at:%H%M}") for it in ours]
    assert times[:2] == [("1652", "1749"), ("1637", "1636")]
    assert all(by_id[it.twin_id].twin_id == it.id for it in ours)


def test_imports_at_the_same_time_add_each_contact_once(database, tmp_path):
    log = read(tmp_path, cabrillo(*(QSO.replace("Q2BBB", f"Q{n}B") for n in range(1100))))
    with ThreadPoolExecutor(3) as pool:
        tallies = pool.map(lambda name: import_log(database, tmp_path / name, log.contacts), "aab")
    assert sum(it.added for it in tallies) == len(stored(database)) == 1100


def test_the_adif_of_a_cabrillo_contact_completes_it_and_keeps_its_findings(database, tmp_path):
    imported(database, tmp_path, cabrillo(QSO.replace("CW", "DG")))
    label_all(database)
    again = adif(time_on="123745", mode="FT8", gridsquare="EM19", operator="Q1AAA/R", tx_pwr="8")
    assert imported(database, tmp_path, again) == Tally(completed=1)
    [it] = stored(database)
    assert (it.mode, it.power_w, it.locator, it.mechanism) == ("FT8", 8, "EM19wf", "duct")
    assert finding_count(database) == 1


def test_a_better_position_undoes_what_rested_on_the_old_one(database, tmp_path):
    imported(database, tmp_path, adif(gridsquare="EM19WF"))
    label_all(database)
    own = OwnStation("Q1AAA", values.place("EM13qc"))
    assert imported(database, tmp_path, adif(), own) == Tally(completed=1, unexplained=1)
    [it] = stored(database)
    assert (it.station, it.mechanism, it.confidence) == ("Q1AAA", None, None)
    assert it.distance_km == pytest.approx(682.5, abs=0.05)
    assert finding_count(database) == 0
    assert imported(database, tmp_path, adif()) == Tally(known=1)


@on_sqlite
def test_another_station_square_mode_band_or_minute_is_another_contact(database, tmp_path):
    changes = {"Q1AAA": "Q3CCC", "EM19WF": "EM29AF", "CW": "PH", "10G": "24G", "1237": "1238"}
    log = cabrillo(QSO, QSO, *(QSO.replace(*change) for change in changes.items()))
    assert imported(database, tmp_path, log) == Tally(added=6, known=1)


@on_sqlite
@pytest.mark.parametrize(
    ("theirs", "is_linked"),
    [
        ("10G PH 2024-08-17 1239 Q2BBB/R EM19WF VE3/Q1AAA EM13", True),
        ("10G CW 2024-08-17 1337 Q2BBB EM19WF Q1AAA EM13QC", True),
        ("10G CW 2024-08-17 1237 Q2BBB EM19WF Q1AAA EM13QD", True),
        ("10G CW 2024-08-17 1337 Q2BBB EM19WF Q1AAA EM13QD", False),
        ("10G CW 2024-08-17 1437 Q2BBB EM19WF Q1AAA EM13QC", False),
        ("24G CW 2024-08-17 1237 Q2BBB EM19WF Q1AAA EM13QC", False),
    ],
)
def test_two_logs_may_differ_in_a_locator_or_the_clock(database, tmp_path, theirs, is_linked):
    imported(database, tmp_path, cabrillo(QSO))
    imported(database, tmp_path, cabrillo(f"QSO: {theirs}"))
    assert [it.twin_id for it in stored(database)] == ([2, 1] if is_linked else [None, None])


@on_sqlite
def test_a_rover_is_linked_by_its_square_before_the_time(database, tmp_path):
    theirs = "QSO: 10G CW 2024-08-17 1241 Q2BBB EM19WF Q1AAA EM13QC"
    next_stop = "QSO: 10G CW 2024-08-17 1241 Q1AAA EM13RC Q2BBB EM19WF"
    imported(database, tmp_path, cabrillo(next_stop, theirs))
    imported(database, tmp_path, cabrillo(QSO))
    assert [it.twin_id for it in stored(database)] == [None, 3, 2]


def test_removing_a_log_takes_its_findings_too(database, tmp_path):
    imported(database, tmp_path, cabrillo(QSO))
    label_all(database)
    assert remove_log(database, 1) == (1, 0)
    assert (stored(database), finding_count(database)) == ([], 0)
