"""Real replies and files, through the readers that backfill uses."""

import math
from datetime import UTC, datetime

import eccodes
import numpy as np
import pytest
from PIL import Image

from sondecast.contacts.backfill.weather import Airports, Balloons
from sondecast.contacts.contact import Contact
from sondecast.feeds.archives import HRRR_ARCHIVE, HRRR_PRESSURE_ARCHIVE
from sondecast.feeds.declaration import DeclaredField, Row
from sondecast.feeds.parameters import Parameter, PressureLevel
from sondecast.harvest.index import parse_index
from sondecast.harvest.readings import Points
from sondecast.harvest.verify import Expected, Verifier
from sondecast.observed import radar
from sondecast.observed.iem import read_asos, read_raob
from sondecast.wire import ContentError
from tests.reference import CORPUS, needs_reference_data

pytestmark = needs_reference_data

LAUNCH = datetime(1999, 5, 4, tzinfo=UTC)


def real(name):
    return (CORPUS / name).read_bytes()


def test_every_report_from_jfk_is_read_as_its_own_metar_has_it():
    reports = read_asos(real("asos/JFK-2019-11_2020-12.csv"))
    assert len(reports) == 11_280
    # KJFK 010024Z 18026G31KT 6SM BR OVC005 19/19 A2968 RMK … T01890189
    first = reports[0]
    assert (first.station, first.weather) == ("JFK", "BR")
    assert first.observed_at == datetime(2019, 11, 1, 0, 24, tzinfo=UTC)
    assert (first.temperature_c, first.dew_point_c) == pytest.approx((18.9, 18.9), abs=0.05)
    assert (first.wind_from_deg, first.wind_mps) == pytest.approx((180, 13.4), abs=0.05)
    assert math.isnan(first.latitude)


def test_the_nearest_report_in_time_is_taken_from_a_table_with_tabs_and_comments():
    reports = read_asos(real("asos/VOHY-2014-03.tsv"))
    # VOHY 010140Z 19004KT 3000 HZ SCT020 SCT015 21/16 Q1015
    assert reports[1].altimeter_hpa == pytest.approx(1015, abs=0.2)
    airports, at = Airports(reports), datetime(2014, 3, 1, 1, 30, tzinfo=UTC)
    near = airports.near("station", (17.4531 + 0.5, 78.4676), at)
    assert (near.observed_at.hour, near.temperature_c, near.dew_point_c) == (1, 21, 16)
    assert near.away_km == pytest.approx(55.6, abs=0.1)
    assert near.pressure_hpa is near.refractivity_n is None, "the table has no elevation"
    assert airports.near("station", (19, 78.4676), at) is None


def test_the_nearest_of_117_radiosondes_shows_its_duct():
    ascents = read_raob(real("soundings/iem-raob-all-1999050400.json"))
    assert len(ascents) == 117
    sites = {"KSGF": (37.23, -93.4), "KOUN": (35.18, -97.44), "KLZK": (34.83, -92.26)}
    ends = {"station_latitude": 37, "station_longitude": -94, "latitude": 37, "longitude": -93}
    contact = Contact(
        at_s=0, band="10G", call="Q1A", locator="EM37", station_locator="EM27", **ends
    )
    sonde = Balloons(ascents, sites, LAUNCH).near(contact)
    assert sonde.station == "KSGF"
    # By the two-term formula for N, M falls 22 units there.
    fall = np.maximum.accumulate(sonde.column.m_units) - sonde.column.m_units
    assert fall.max() == pytest.approx(22, abs=1)
    assert sonde.column.duct.is_trapping


def test_an_hour_with_no_launch_has_no_ascent():
    assert read_raob(real("soundings/iem-raob-BOI-empty.json")) == []


def test_a_mosaic_gives_palette_indexes_at_the_places_of_its_world_file():
    assert radar.read_world(real("radar-png/n0q.wld")) == radar.USUAL_WORLD == (50, -126, 0.005)
    image, world = (
        radar.read_image(real("radar-png/n0r.png")),
        radar.read_world(real("radar-png/n0r.wld")),
    )
    pixels = np.asarray(Image.open(CORPUS / "radar-png/n0r.png"))
    rows, columns = np.nonzero(pixels >= 17)
    lats, lons = 50 - 0.01 * rows, -126 + 0.01 * columns
    whole = radar.RadarMosaic.of(image, world, cell_deg=0.01)
    assert np.array_equal(whole.indexes_at(lats + 0.004, lons - 0.004), pixels[rows, columns])
    assert whole.indexes_at(np.array([50.1, 30]), np.array([-100, -60])).tolist() == [0, 0]

    means = pixels.reshape(1300, 2, 3000, 2).mean(axis=(1, 3))
    pooled = radar.RadarMosaic.of(image, world).indexes_at(lats, lons)
    assert np.abs(pooled - means[rows // 2, columns // 2]).max() <= 0.5


def test_an_edition_1_field_is_found_by_its_header_and_sampled_as_eccodes_has_it():
    body = real("other-grib/rdps-wind-300mb.grib1")
    wind = DeclaredField(Row(Parameter.WIND_SPEED, "WIND"), PressureLevel(300))
    expected = Expected(wind, datetime(2010, 5, 24, tzinfo=UTC), 12)
    handle = eccodes.codes_new_from_message(body)
    lats, lons, values = (
        eccodes.codes_get_array(handle, it)[::997] for it in ("latitudes", "longitudes", "values")
    )
    eccodes.codes_release(handle)
    points = Points(lats, lons)
    read = Verifier(None).read_bytes
    assert read(body, expected, points).values == pytest.approx(values)
    with pytest.raises(ContentError, match="another run, 2010-05-24T00"):
        read(body, expected._replace(run=LAUNCH), points)
    with pytest.raises(ContentError, match="another field"):
        read(body, expected._replace(field=wind._replace(level=PressureLevel(850))), points)
    with pytest.raises(ContentError):
        read(body[:-100], expected, points)


@pytest.mark.parametrize(
    ("feed", "name"), [(HRRR_ARCHIVE, "t00z.wrfnatf00"), (HRRR_PRESSURE_ARCHIVE, "t12z.wrfprsf00")]
)
def test_real_hrrr_indexes_list_every_field_that_is_wanted(feed, name):
    body = real(f"idx/hrrr.{name}.grib2.idx")
    run = datetime.strptime(body.split(b":")[2].decode() + "Z", "d=%Y%m%d%H%z")
    assert {field.name for field in feed.fields_at(0)} <= parse_index(body, run).lines.keys()
