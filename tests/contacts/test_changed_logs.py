import shutil
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config as AlembicConfig

from sondecast.contacts.database import FINDINGS, LOGBOOK, ContactsDatabase
from tests.contacts.logbook import QSO, adif, cabrillo, read, saved, stored
from tests.contacts.test_importing import label_all, on_sqlite

SECOND = "QSO: 10G CW 2024-08-17 1250 Q1AAA EM13QC Q3CCC EM12AA"
THIRD = "QSO: 24G PH 2024-08-17 1310 Q1AAA EM13QC Q4DDD EM13AA"
LAST_YEAR = QSO.replace("2024", "2023")


def with_weather(database):
    with database.transaction() as connection:
        return {*connection.scalars(sa.select(FINDINGS.c.contact_id))}


def years(database):
    return [it.at.year for it in stored(database)]


def test_removing_a_log_leaves_its_namesake_in_another_folder(run, database):
    run("import", saved("2023/a.log", cabrillo(LAST_YEAR)), saved("2024/a.log", cabrillo(QSO)))
    assert "could be any of these" in run("remove", "a.log", status=1).stderr
    assert run("remove", "2024/a.log").stdout == "2024/a.log: removed 1 contact.\n"
    assert "no contact came from" in run("remove", "2024/a.log", status=1).stderr
    assert years(database) == [2023]
    assert "1  2023-08-17  2023-08-17  " in run("logs").stdout
    shutil.rmtree("2023")
    run("remove", "a.log")
    assert years(database) == []


def test_a_corrected_log_costs_only_what_has_changed(run, database):
    run("import", saved("a.log", cabrillo(QSO, SECOND, THIRD)))
    more = adif(gridsquare="EM19WF", tx_pwr="8") + adif(call="Q3CCC", time_on="1250", comment="Hi")
    run("import", saved("a.adi", more))
    label_all(database)
    fourth = THIRD.replace("1310", "1400").replace("Q4DDD", "Q5EEE")
    saved("a.log", cabrillo("SOAPBOX: Fun", QSO.replace("EM19WF", "EM19WG"), SECOND, fourth))
    assert run("import", "a.log").stdout.splitlines() == [
        "a.log: 3 contacts: 1 new, 1 already known, 1 corrected; 1 removed.",
        "  Corrected Q2BBB on 10G at 2024-08-17 12:37: locator EM19wf to EM19wg.",
        "  Removed Q4DDD on 24G at 2024-08-17 13:10, which the log no longer has.",
        "  The weather of 1 contact is to be fetched again.",
    ]
    first, second, _ = after = stored(database)
    assert [it.id for it in after] == [1, 2, 4]
    assert (first.locator, first.power_w, first.mechanism) == ("EM19wg", 8, None)
    assert (second.comment, second.mechanism, second.log_line) == ("Hi", "duct", 4)
    assert with_weather(database) == {2}

    # The ADIF still has the wrong square, and does not bring it back.
    assert run("import", "a.adi", "a.log").stdout.count(" 0 new") == 2
    assert stored(database) == after


@on_sqlite
@pytest.mark.parametrize(
    ("wrong", "right", "keeps_weather"),
    [
        ("Q2BBB", "Q2BBD", True),
        ("CW", "PH", True),
        ("Q1AAA", "Q1AAB", True),
        ("1237", "1247", False),
        ("1237", "1837", False),
        ("10G", "5.7G", False),
        ("EM13QC", "EM13QD", False),
    ],
)
def test_any_one_correction_keeps_the_contacts_number(run, database, wrong, right, keeps_weather):
    run("import", saved("a.log", cabrillo(QSO)))
    label_all(database)
    corrected = cabrillo(QSO.replace(wrong, right))
    assert "0 new, 1 corrected." in run("import", saved("a.log", corrected)).stdout
    [it], [expected] = stored(database), read(Path(), corrected).contacts
    names = "at_s", "band", "mode", "call", "station", "station_locator", "distance_km"
    assert [getattr(it, name) for name in names] == [getattr(expected, name) for name in names]
    assert (it.id, bool(with_weather(database))) == (1, keeps_weather)


@on_sqlite
def test_a_correction_that_agrees_with_another_log_leaves_one_contact(run, database):
    run("import", saved("a.log", cabrillo(QSO)), saved("a.adi", adif(gridsquare="EM19WG")))
    assert len(stored(database)) == 2
    run("import", saved("a.log", cabrillo(QSO.replace("EM19WF", "EM19WG"))))
    assert [(it.id, it.station, it.locator) for it in stored(database)] == [(2, "Q1AAA", "EM19wg")]


@on_sqlite
@pytest.mark.parametrize(
    "later",
    [
        cabrillo(QSO),
        cabrillo(LAST_YEAR.replace("Q1AAA EM13QC", "Q9ZZZ EM10AA")),
        cabrillo(LAST_YEAR.replace("1237", "1337"), THIRD.replace("2024", "2023")),
    ],
    ids=["next year's", "another station's", "the afternoon's, with a station worked again"],
)
def test_another_log_saved_over_the_file_takes_nothing_away(run, database, later):
    run("import", saved("a.log", cabrillo(LAST_YEAR)))
    [first] = stored(database)
    assert "remove --number 1" in run("import", saved("a.log", later)).stdout
    run("remove", "a.log")
    assert stored(database) == [first]
    run("remove", "--number", 1)
    assert stored(database) == []


@on_sqlite
@pytest.mark.parametrize(
    "part",
    [
        cabrillo(QSO, SECOND, THIRD),
        cabrillo(LAST_YEAR, QSO, SECOND),
        cabrillo(LAST_YEAR, QSO, SECOND).replace("END-OF-LOG:", ""),
        cabrillo(LAST_YEAR, QSO, SECOND, THIRD.replace("1310", "13l0")),
    ],
    ids=["one year", "up to noon", "cut short", "a bad line"],
)
def test_a_part_of_a_log_removes_nothing_unless_told_to(run, database, part):
    run("import", saved("a.log", cabrillo(LAST_YEAR, QSO, SECOND, THIRD)))
    assert "1 no longer in the file: kept" in run("import", saved("a.log", part)).stdout
    assert len(stored(database)) == 4
    assert "1 removed." in run("import", "a.log", "--replace").stdout
    assert len(stored(database)) == 3


def test_removing_one_of_two_logs_of_a_contact_takes_only_what_it_added(run, database):
    run("import", saved("a.adi", adif(tx_pwr="8")), saved("a.log", cabrillo(QSO)))
    label_all(database)
    assert "removed 0 contacts; 1 kept for another log" in run("remove", "a.adi").stdout
    [it] = stored(database)
    assert (it.id, it.power_w, it.log_name, it.mechanism) == (1, None, "a.log", "duct")


@on_sqlite
def test_a_log_that_has_moved_is_still_itself_and_remembers_its_station(run, database):
    log = adif(gridsquare="EM19WF") + adif(call="Q3CCC", gridsquare="EM12AA")
    run("import", saved("old/a.adi", log), "--station", "Q1AAA", "--locator", "EM13qc")
    label_all(database)
    shutil.rmtree("old")
    assert "1 corrected" in run("import", saved("new/a.adi", log.replace("12AA", "12AB"))).stdout
    assert [(it.station_locator, it.locator) for it in stored(database)] == [
        ("EM13qc", "EM19wf"),
        ("EM13qc", "EM12ab"),
    ]
    assert with_weather(database) == {1}
    assert len(run("logs").stdout.splitlines()) == 2


def first_release(config, folder, made_up=()):
    """Two logs of one name, with an ADIF's power added, and weather for each contact."""
    with closing(ContactsDatabase(config)) as database, database.creating() as connection:
        alembic = AlembicConfig(attributes={"connection": connection})
        alembic.set_main_option("script_location", "sondecast.contacts:migrations")
        command.upgrade(alembic, "0001")
        table = sa.Table("sondecast_contacts", sa.MetaData(), autoload_with=connection)
        for number, it in enumerate(read(folder, cabrillo(LAST_YEAR, QSO, SECOND)).contacts, 1):
            row = {name: getattr(it, name) for name in {*table.c.keys()} - {"id"}}
            added = {"log_name": "a.log", "power_w": 8, "mechanism": "duct"}
            connection.execute(table.insert().values(row | added))
            found = {"source": "hrrr", "state": "found", "data": {"synthetic": number in made_up}}
            for finding in (found, {"source": "radar", "state": "nothing"}):
                values = FINDINGS.insert().values(contact_id=number, detail="", at_s=0, **finding)
                connection.execute(values)
    return closing(ContactsDatabase(config))


def test_the_first_releases_logbook_is_corrected_and_removed_from_like_any(run, config, tmp_path):
    with first_release(config, tmp_path) as database:
        saved("2024/a.log", cabrillo(QSO, SECOND.replace("EM12AA", "EM12AB")))
        for said in ("1 already known, 1 corrected.", "2 already known."):
            assert said in run("import", "2024/a.log").stdout
        assert [(it.id, it.power_w) for it in stored(database)] == [(1, 8), (2, 8), (3, 8)]
        assert with_weather(database) == {1, 2}
        run("remove", saved("2023/a.log", cabrillo(LAST_YEAR)))
        assert years(database) == [2024, 2024]


@pytest.mark.parametrize(
    ("made_up", "left", "is_rehearsal"), [((2,), {1, 3}, False), ((1, 2, 3), {1, 2, 3}, True)]
)
def test_made_up_weather_that_was_stored_beside_real_is_dropped(
    config, tmp_path, made_up, left, is_rehearsal
):
    with first_release(config, tmp_path, made_up) as database:
        assert database.upgrade()
        assert with_weather(database) == {it.id for it in stored(database) if it.mechanism} == left
        with database.transaction() as connection:
            assert connection.scalar(sa.select(LOGBOOK.c.is_rehearsal)) == is_rehearsal
