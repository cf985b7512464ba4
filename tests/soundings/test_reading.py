import re
from datetime import UTC, datetime
from itertools import cycle

import pytest
from numpy import column_stack
from numpy.testing import assert_allclose

from sondecast.errors import InputError
from sondecast.observed.soundings import read_soundings
from tests.soundings.support import HEADER, LEVELS, csv_text, iem_text, saved, spc_text

CSV, SPC, IEM = csv_text(), spc_text(), iem_text()
TEXT_LIST = "\n".join(
    [
        "<h2>72250 BRO Brownsville Observations at 12Z 15 Aug 2026</h2><pre>",
        "   PRES   HGHT   TEMP   DWPT   DRCT",
        "    hPa     m      C      C     deg",
        "-" * 35,
        " 1025.0   -100                  120",
        *("".join(f"{value:7}" for value in row) for row in LEVELS),
        "</pre>Station elevation: 10.0",
    ]
)
IN_FEET_AND_FAHRENHEIT = csv_text(
    [(100 * p, z / 0.3048, t * 1.8 + 32, td + 273.15) for p, z, t, td in LEVELS],
    header="Time (UTC),Pressure [Pa],Height (ft),Temp °F,Dew point (K)",
)
GROUPED = "p;height;t;td\n" + "".join("{:,};{:,};{};{}\n".format(*row) for row in LEVELS)


def with_stations(*names):
    rows = [(name, *row) for name, row in zip(cycle(names), LEVELS)]
    return csv_text(rows, header=HEADER.replace("time", "time,station"))


SAME_ASCENT = {
    "wyoming": CSV,
    "spc": SPC,
    "iem": IEM,
    "text list": TEXT_LIST,
    "other units": IN_FEET_AND_FAHRENHEIT,
    "code page": IN_FEET_AND_FAHRENHEIT.encode("cp1252"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "utf-16 and tabs": CSV.replace(",", "\t").encode("utf-16"),
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac": SPC.replace("\n", "\r"),
    "capitals": CSV.upper(),
    "typographic minus": CSV.replace(",-", ",−"),
    "title and gaps": "Pressure, height, temperature\n\n" + CSV.replace("\n", "\n,,,,\n") + "End",
    "top first": csv_text(LEVELS[::-1]),
    "each row twice": csv_text(sorted(LEVELS * 2, reverse=True)),
    "missing values": csv_text(
        [(1020, -60, "", ""), (1015, -9, "M", "NA"), *LEVELS, (400, 7600, -20, -9999)]
    ),
    "quoted thousands": csv_text([(f'"{p:,}"', f'"{z:,}"', *rest) for p, z, *rest in LEVELS]),
    "spaced thousands": GROUPED.replace(",", "\u202f"),
    "swiss thousands": GROUPED.replace(",", "'"),
    "german thousands": GROUPED.translate(str.maketrans(",.", ".,")),
    "thousands in a text list": re.sub(r" (\d)(\d{3})\b", r"\1 \2", TEXT_LIST),
    "thousands in spc": re.sub(r",(\d)(\d{3}),", r',"\1,\2",', SPC),
    "km with a decimal comma": csv_text(
        [(p, f'"{z / 1000:.3f}"'.replace(".", ","), *rest) for p, z, *rest in LEVELS],
        header=HEADER.replace("_m", "_km"),
    ),
    "a station in two cases": with_stations("NORMAN", "Norman", "norman "),
    "a station in merged cells": with_stations("Norman", *[""] * 7),
    "lower-case spc": SPC.lower(),
    "spc without commas": SPC.replace(",", "  "),
    "iem with a bom": "\ufeff" + IEM,
    "iem with NaN": iem_text(levels=[(1020, -60, float("nan"), None), *LEVELS]),
}


def _levels(sounding):
    return column_stack(
        (sounding.pressure_hpa, sounding.height_m, sounding.temperature_c, sounding.dew_point_c)
    )


@pytest.mark.parametrize("form", SAME_ASCENT)
def test_an_ascent_reads_the_same_however_it_was_saved(tmp_path, caplog, form):
    (sounding,) = read_soundings(saved(tmp_path, SAME_ASCENT[form]))
    assert_allclose(_levels(sounding), LEVELS, atol=1e-9)
    assert sounding.ground_m == pytest.approx(10)
    assert not caplog.text


@pytest.mark.parametrize(
    "content",
    [
        CSV + "\ufeff" + csv_text(time="2026-08-16 00:00:00"),
        csv_text(time="") * 2,
        csv_text(LEVELS * 2, time=""),
        SPC + spc_text("CRP 260815/1200"),
        IEM + "\n" + iem_text("KCRP"),
    ],
    ids=["two times", "two tables", "one table", "spc", "iem"],
)
def test_soundings_joined_in_one_file_stay_apart(tmp_path, content):
    first, second = read_soundings(saved(tmp_path, content))
    assert _levels(first).tolist() == _levels(second).tolist() == list(map(list, LEVELS))


def test_a_time_for_each_level_is_still_one_launch(tmp_path):
    rows = (csv_text([row], f"2026-08-15 11:0{at}").split("\n")[1] for at, row in enumerate(LEVELS))
    (sounding,) = read_soundings(saved(tmp_path, "\n".join([HEADER, *rows])))
    assert sounding.valid_at == datetime(2026, 8, 15, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    "time", ["2026/08/05 9:00", "2026-08-05T04:00-05:00", "05.08.2026 09:00", "5 Aug 2026 09:00:00"]
)
def test_a_time_is_read_in_any_form_that_has_one_meaning(tmp_path, time):
    (sounding,) = read_soundings(saved(tmp_path, csv_text(time=time)))
    assert sounding.valid_at == datetime(2026, 8, 5, 9, tzinfo=UTC)


@pytest.mark.parametrize("time", ["15/08/2026 12:00", "8/15/2026 12:00:00"])
def test_a_day_past_the_twelfth_settles_the_order_of_a_date(tmp_path, time):
    (sounding,) = read_soundings(saved(tmp_path, csv_text(time=time)))
    assert sounding.valid_at == datetime(2026, 8, 15, 12, tzinfo=UTC)


def test_a_date_that_could_be_two_days_is_not_guessed(tmp_path, caplog):
    (sounding,) = read_soundings(saved(tmp_path, csv_text(time="05/04/2026 12:00")))
    assert sounding.valid_at is None
    assert "write it year first" in caplog.text


def test_a_level_without_a_height_gets_it_from_its_pressure(tmp_path):
    levels = [(p, "" if p in (955, 940) else z, t, td) for p, z, t, td in LEVELS]
    (sounding,) = read_soundings(saved(tmp_path, csv_text(levels)))
    assert_allclose(_levels(sounding), LEVELS, atol=2)


def test_one_impossible_level_or_empty_launch_costs_only_itself(tmp_path, caplog):
    content = iem_text(levels=[*LEVELS, (400, 7600, 220, -30)]) + iem_text("KCRP", [])
    (sounding,) = read_soundings(saved(tmp_path, content))
    assert_allclose(_levels(sounding), LEVELS)
    assert "left out 1 of 9 levels" in caplog.text
    assert "KCRP 2026-08-15 12:00 UTC has no levels" in caplog.text


@pytest.mark.parametrize("infinite", ["inf", "-Infinity", "−inf"])
def test_an_infinite_value_in_a_table_costs_only_its_level(tmp_path, caplog, infinite):
    (sounding,) = read_soundings(saved(tmp_path, csv_text([*LEVELS, (400, 7600, infinite, -30)])))
    assert_allclose(_levels(sounding), LEVELS)
    assert "left out 1 of 9 levels" in caplog.text


REFUSED = {
    "it is empty": " \n",
    "it is not text": bytes(range(256)),
    "not valid JSON": IEM[:-20],
    "with nothing added": f"```json\n{IEM}\n```",
    "limit of 200,000 levels in all": "{}" * 200_001,
    "not a reply from IEM": '{"profiles": 3}',
    "holds no sounding": '{"profiles": []}',
    "line 1 has no dew point column": CSV.replace("dew point", "ice point"),
    "'temp' repeats an earlier one": CSV.replace(HEADER, HEADER + ",temp"),
    "line 5, temperature: '2S.5' is not a number": CSV.replace("25.5", "2S.5"),
    "line 2 has more cells than the header": CSV.replace(".", ","),
    "line 2 has 4 numbers under 5 headings": "PRES HGHT TEMP DWPT DRCT\n1012.0 10 26.0 23.0\n",
    "should begin with pressure": SPC.replace("%END%", "400,"),
    "fewer than two levels": csv_text([(p, z, t, "") for p, z, t, _ in LEVELS]),
    "like temperature_F": csv_text([(p, z, t * 1.8 + 32, td) for p, z, t, td in LEVELS]),
    "column height_ft": csv_text([(p, z / 0.3048, t, td) for p, z, t, td in LEVELS]),
    "limit of 16 MiB": b" " * (16 * 2**20 + 1),
    "limit of 200,000 lines": CSV + "\n" * 200_000,
    "limit of 1,000 soundings": SPC * 1001,
    "limit of 20,000 levels": csv_text(LEVELS[:1] * 20_001),
}


@pytest.mark.parametrize("said", REFUSED)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, said):
    with pytest.raises(InputError, match=re.escape(said)):
        read_soundings(saved(tmp_path, REFUSED[said]))
