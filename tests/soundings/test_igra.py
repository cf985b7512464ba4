import io
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest

from sondecast.errors import InputError
from sondecast.observed.soundings import read_soundings
from tests.reference import needs_reference_data
from tests.soundings.support import LEVELS, SOUNDINGS, reported, run, saved


def igra_text(when="2026 08 15 12 1103", levels=LEVELS, humidity="-9999"):
    """In the columns of the real files."""
    rows = (
        f"20 -9999 {100 * hpa:6.0f}B{m:5}B{10 * c:5.0f}B{humidity} "
        f"{10 * (c - dew):5.0f} -9999 -9999"
        for hpa, m, c, dew in levels
    )
    header = f"#USM00072250 {when} {len(levels):4} ncdc-nws ncdc-nws  259167  -974192"
    return "".join(f"{line} \n" for line in (header, *rows))


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@needs_reference_data
def test_omahas_two_launches_are_read_as_their_lines_have_them():
    first, second = read_soundings(SOUNDINGS / "igra2-OAX-2021010100.txt")
    assert (first.station, second.valid_at) == ("USM00072558", datetime(2021, 1, 1, 12, tzinfo=UTC))
    # 21     0  97856B  351   -31B  870    19   124    21
    lowest = first.pressure_hpa, first.height_m, first.temperature_c, first.dew_point_c
    assert [values[0] for values in lowest] == pytest.approx([978.56, 351, -3.1, -5.0])


@needs_reference_data
def test_a_derived_file_in_its_archive_gives_the_refractivity_that_noaa_worked_out():
    path = SOUNDINGS / "igra2-USM00070026-drvd.txt.zip"
    with zipfile.ZipFile(path) as archive:
        rows = np.loadtxt(archive.read(archive.namelist()[0]).decode().splitlines()[1:41])
    sounding = read_soundings(path)[0]
    assert sounding.height_m[:40].tolist() == rows[:, 1].tolist()
    assert sounding.air.refractivity_n[:40, 0] == pytest.approx(rows[:, 18], abs=0.8)


@needs_reference_data
def test_a_launch_that_the_extract_cuts_off_costs_only_itself(caplog):
    assert len(read_soundings(SOUNDINGS / "igra2-USM00070026-data.txt.zip")) == 2
    assert "USM00070026 2010-06-02 00:00 UTC has no levels" in caplog.text


def test_a_surface_without_a_height_and_a_launch_without_an_hour_are_still_placed(tmp_path):
    levels = [(1012.0, -9999, 26.0, 23.0), *LEVELS[1:]]
    (sounding,) = read_soundings(saved(tmp_path, igra_text("2026 08 15 99 1103", levels)))
    assert sounding.valid_at == datetime(2026, 8, 15, 11, tzinfo=UTC)
    assert sounding.ground_m == pytest.approx(10, abs=3)


def test_an_ascent_with_only_relative_humidity_gets_its_dew_points(tmp_path):
    levels = [(hpa, m, 20.0, 1019.9) for hpa, m, *_ in LEVELS]
    (sounding,) = read_soundings(saved(tmp_path, igra_text(levels=levels, humidity="  500")))
    assert sounding.dew_point_c == pytest.approx(9.3, abs=0.05), "as in a psychrometric table"


def test_years_of_launches_are_refused_whole_and_read_by_the_month(tmp_path):
    days = [(y, m, d) for y in range(2020, 2024) for m in range(1, 13) for d in range(1, 29)]
    text = "".join(igra_text(f"{y} {m:02} {d:02} 00 9999") for y, m, d in days)
    path = saved(tmp_path, zipped(station=text))
    assert "like --pick 2026-08" in run(path).stderr
    assert len(reported(path, "--pick", "2022-02")) == 28
    (one,) = reported(path, "--pick", "2022-02-03 00Z", "--pick", "72250")
    assert one["validAt"] == "2022-02-03T00:00:00Z"
    assert "no sounding of 1999-01" in run(path, "--pick", "1999-01").stderr


@pytest.mark.parametrize(
    ("said", "content"),
    [
        ("is not a whole level of IGRA", lambda: igra_text()[:-25]),
        ("several files", lambda: zipped(one=igra_text(), other=igra_text())),
        ("archive is damaged", lambda: zipped(one=igra_text())[:-30]),
        ("67,108,864 bytes when unpacked", lambda: zipped(one=bytes(64 * 2**20 + 1))),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, said, content):
    with pytest.raises(InputError, match=said):
        read_soundings(saved(tmp_path, content()))
