"""Times, levels and members, against what ecCodes was told to write."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from sondecast import grib
from tests.grib import wmo_writer as wmo
from tests.grib.peer_decoder import encode

RUN = datetime(2026, 7, 1, 6, tzinfo=UTC)
WINDOWS = {8, 9, 10, 11, 12, 42, 43, 46, 61}
MEMBERS = {1, 11, 41, 43, 45, 60, 61}
CHEMICALS, AEROSOLS = {40, 41, 42, 43}, {45, 46, 48}


def product(edition=2, **keys):
    message = encode(np.eye(3), edition=edition, dataDate=20260701, dataTime=600, **keys)
    return grib.read(message)[0].product


@pytest.mark.parametrize("template", sorted({0, 2, 5, 6, 7, 15} | WINDOWS | MEMBERS | {40, 48}))
def test_each_product_template_gives_its_step_level_member_and_constituent(template):
    keys = {
        "productDefinitionTemplateNumber": template,
        "forecastTime": 5,
        "typeOfFirstFixedSurface": 100,
        "scaleFactorOfFirstFixedSurface": -2,
        "scaledValueOfFirstFixedSurface": 850,
    }
    if template in WINDOWS:
        keys |= {"typeOfStatisticalProcessing": 2, "lengthOfTimeRange": 3}
    if template in MEMBERS:
        keys["perturbationNumber"] = 17
    if template in CHEMICALS | AEROSOLS:
        keys["constituentType"] = 62010
    found = product(**keys)
    assert (found.reference_time, found.start) == (RUN, RUN + timedelta(hours=5))
    assert found.valid_at == RUN + timedelta(hours=8 if template in WINDOWS else 5)
    assert found.statistic.name == ("MAXIMUM" if template in WINDOWS else "INSTANT")
    assert (found.level, found.layer_end) == ((100, 85000), None)
    assert found.member == keys.get("perturbationNumber")
    assert found.constituent == keys.get("constituentType")


@pytest.mark.parametrize(
    ("edition", "unit", "minutes"),
    [
        *((2, 0, 1), (2, 2, 1440), (2, 10, 180), (2, 11, 360), (2, 12, 720), (2, 13, 1 / 60)),
        *((1, 0, 1), (1, 1, 60), (1, 12, 720), (1, 13, 15), (1, 14, 30), (1, 254, 1 / 60)),
    ],
)
def test_each_edition_counts_steps_in_its_own_table_of_units(edition, unit, minutes):
    if edition == 1:
        found = product(1, unitOfTimeRange=unit, P1=6)
    else:
        found = grib.read(wmo.edited(wmo.edited(eye(), 4, 18, unit), 4, 19, 6, 4))[0].product
    assert found.valid_at == RUN + timedelta(minutes=6 * minutes)


def eye():
    return wmo.field((3, 3), wmo.simple(np.eye(3).ravel(), 1))


@pytest.mark.parametrize(
    ("unit", "count", "year", "month"), [(3, 7, 2027, 2), (3, -7, 2025, 12), (4, 2, 2028, 7)]
)
def test_months_and_years_follow_the_calendar(unit, count, year, month):
    (field,) = grib.read(wmo.edited(wmo.edited(eye(), 4, 18, unit), 4, 19, count, 4))
    assert field.product.valid_at == RUN.replace(year, month)


def test_an_edition_1_window_and_long_step_are_read():
    found = product(1, timeRangeIndicator=4, P1=3, P2=6)
    assert (found.start, found.valid_at) == (RUN + timedelta(hours=3), RUN + timedelta(hours=6))
    assert found.statistic is grib.Statistic.ACCUMULATION
    assert product(1, timeRangeIndicator=10, P1=1, P2=44).valid_at == RUN + timedelta(hours=300)


@pytest.mark.parametrize(
    ("kind", "octets", "level", "layer_end"),
    [
        (100, {"level": 850}, (100, 85000), None),
        (105, {"level": 2}, (103, 2), None),
        (103, {"level": 1829}, (102, 1829), None),
        (107, {"level": 9950}, (104, 0.995), None),
        (111, {"level": 7}, (106, 0.07), None),
        (101, {"topLevel": 50, "bottomLevel": 100}, (100, 50000), (100, 100000)),
        (106, {"topLevel": 30, "bottomLevel": 0}, (103, 3000), (103, 0)),
        (112, {"topLevel": 10, "bottomLevel": 40}, (106, 0.1), (106, 0.4)),
        (116, {"topLevel": 30, "bottomLevel": 0}, (108, 3000), (108, 0)),
        (200, {"level": 0}, (200, 0), None),
        (160, {"level": 5}, (160, 5), None),
    ],
)
def test_edition_1_levels_are_given_in_edition_2s_terms(kind, octets, level, layer_end):
    found = product(1, indicatorOfTypeOfLevel=kind, **octets)
    assert (found.level, found.layer_end) == (level, layer_end)


def test_a_product_of_an_unknown_template_still_gives_its_values():
    (field,) = grib.read(wmo.edited(eye(), 4, 8, 31, 2))
    assert (field.product.template, field.product.valid_at) == (31, RUN)
    assert field.values().tolist() == np.eye(3).ravel().tolist()
