import json
import re

import pytest

from sondecast.contacts.positions import fewest_letters
from tests.contacts.logbook import adif, read, saved
from tests.contacts.test_importing import on_sqlite
from tests.contacts.test_logs import only


def exported(run, **fields):
    """The fields of the one record, which must import as the contact that it was."""
    run("import", saved("in.adi", adif(**fields)))
    before = json.loads(run("export", "--format", "json").stdout)
    text = run("export", "--format", "adif").stdout_bytes.decode()
    run("remove", "in.adi")
    run("import", saved("in.adi", text))
    unplaced = {"id": 0, "logLine": 0}
    after = json.loads(run("export", "--format", "json").stdout)
    assert [it | unplaced for it in after] == [it | unplaced for it in before]
    record = text.partition("<EOH>")[2]
    return {it[1]: record[it.end() :][: int(it[2])] for it in re.finditer(r"<(\w+):(\d+)>", record)}


@pytest.mark.parametrize(
    ("grids", "place", "letters"),
    [
        ("FN31,FN32", (42, -73), 4),
        ("fn41, fn31", (41.5, -72), 4),
        ("FN41,FN42,FN31,FN32", (42, -72), 10),
        ("EN98,FM08,EM97,FM07", None, None),
        ("RE78,RE88", (-41.5, 176), 4),
        ("RH93,AH03", (-16.5, 180), 4),
        ("FN31pr,FN31ps", (41.75, -72.70833), 6),
        ("FN31,FN42", None, None),
        ("FN31,FN32,FN41", None, None),
        ("FN31,FN31", None, None),
    ],
)
def test_a_station_is_put_where_its_squares_meet(tmp_path, grids, place, letters):
    log = read(tmp_path, adif(vucc_grids=grids, my_lat="N033 06.000", my_lon="W096 36.000"))
    [it] = log.contacts
    if place is None:
        assert it.locator is None
        assert "is not two or four squares that touch" in log.warnings[0]
    else:
        assert (it.latitude, it.longitude) == pytest.approx(place)
        # Somewhere along a line is no more exact than a square, but a corner is a point.
        assert fewest_letters(it) == letters


def test_a_longer_locator_or_coordinates_say_where_on_the_line(tmp_path):
    assert only(tmp_path, adif(vucc_grids="FN31,FN32", gridsquare="FN32aa")).locator == "FN32aa"
    it = only(tmp_path, adif(vucc_grids="FN31,FN32", lat="N042 00.000", lon="W072 30.000"))
    assert (it.latitude, it.longitude, it.grids) == (42, -72.5, "FN31,FN32")


def test_what_came_in_goes_out(run):
    fields = {
        "MODE": "SSB",
        "SUBMODE": "USB",
        "VUCC_GRIDS": "FN31,FN32",
        "MY_VUCC_GRIDS": "FN41,FN42,FN31,FN32",
        "NOTES": "Two <eor>\r\nlines",
        "QSL_RCVD": "Y",
        "STX": "12",
        "APP_LOGGER_POINTS": "3",
    }
    written = exported(run, **fields)
    assert {name: written.get(name) for name in fields} == fields
    assert not {"GRIDSQUARE", "MY_GRIDSQUARE", "LAT", "MY_LAT"} & {*written}


@on_sqlite
@pytest.mark.parametrize(
    ("logged", "valid"),
    [
        (("USB", ""), ("SSB", "USB")),
        (("FSQCALL", ""), ("MFSK", "FSQCALL")),
        (("MFSK", "FSQCALL"), ("MFSK", "FSQCALL")),
        (("MFSK", "NEW5"), ("MFSK", "NEW5")),
        (("PSK31", ""), ("PSK", "PSK31")),
        (("JT65", "JT65B"), ("JT65", "JT65B")),
        (("C4FM", ""), ("DIGITALVOICE", "C4FM")),
        (("PH", ""), ("SSB", None)),
        (("DATA", ""), (None, None)),
    ],
)
def test_only_adifs_own_modes_are_written_as_modes(run, logged, valid):
    written = exported(run, mode=logged[0], submode=logged[1])
    assert (written.get("MODE"), written.get("SUBMODE")) == valid


@on_sqlite
def test_a_field_that_is_not_valid_goes_out_under_a_name_of_ours(run):
    fields = {"PROP_MODE": "TROPO", "QSLRDATE": "17/08/24", "NAME_INTL": "A", "DISH": "60"}
    written = exported(run, **fields)
    assert not {*fields} & {*written}
    assert {name: written[f"APP_SONDECAST_LOGGED_{name}"] for name in fields} == fields
