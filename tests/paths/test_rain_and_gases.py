"""What the air absorbs on each way, at the heights and through the rain that the way crosses."""

import math
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sondecast.cli import sondecast
from sondecast.observed.soundings import read_soundings
from sondecast.physics.path.link import Link, TerrainProfile, sight
from sondecast.physics.path.losses import standard_losses
from sondecast.physics.path.rays import MIDDLES, air_at, rays
from sondecast.physics.path.scatter import scatter_reach_km
from sondecast.physics.path.weather import weather_losses
from sondecast.physics.radio import BANDS, summarise
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.rain import rain_section_per_m
from sondecast.physics.radio.summary import at_points
from tests.paths.support import DUCTING, PLAIN, columns, flat_link
from tests.reference import CORPUS, needs_reference_data

MILLIMETRE_GHZ = [band.frequency_ghz for band in BANDS if band.frequency_ghz > 47]
SHOWER = np.eye(21)[10]


def least_db(link, air, rain_mm_h):
    losses = weather_losses(link, columns(*[air] * 21, rain_mm_h=rain_mm_h))
    return min(losses.by_mechanism_db.values())


def between_summits(height_m, ghz, ground_m=0):
    km, profile_m = np.linspace(0, 150, 501), np.full(501, ground_m + 1.0)
    profile_m[[0, -1]] = ground_m + height_m - 10
    return Link(TerrainProfile.bare(km, profile_m), (10, 10), ghz)


def level_by_level_db_per_km(sounding, ghz, height_m):
    air = sounding.air
    dry_hpa = air.pressure_hpa - air.vapour_hpa
    at_levels = gas_db_per_km(ghz, dry_hpa, air.temperature_k, air.vapour_hpa)[:, 0]
    return np.interp(height_m, sounding.height_m, at_levels).mean()


@settings(max_examples=60, deadline=None)
@example(ghz=76.032, length_km=60, ridge_m=0, mast_m=10, air=PLAIN, rain_mm_h=[25] * 21)
@example(ghz=47.088, length_km=2, ridge_m=400, mast_m=10, air=PLAIN, rain_mm_h=[3] * 21)
@given(
    ghz=st.sampled_from(MILLIMETRE_GHZ),
    length_km=st.floats(0.1, 400),
    ridge_m=st.floats(0, 2000),
    mast_m=st.floats(0.1, 1000),
    air=st.sampled_from([PLAIN, DUCTING]),
    rain_mm_h=st.lists(st.floats(0.01, 150), min_size=21, max_size=21),
)
def test_rain_along_the_whole_path_never_improves_it_from_47_ghz_up(
    ghz, length_km, ridge_m, mast_m, air, rain_mm_h
):
    link = flat_link(length_km, ghz, (mast_m, mast_m), ridge_m)
    assert least_db(link, air, np.array(rain_mm_h)) >= least_db(link, air, 0.0)


def test_the_two_legs_pay_for_all_the_rain_that_they_cross():
    # P.838's table at 24 GHz has k = 0.1425 and α = 1.0101, so 25 mm/h takes 3.68 dB a km.
    link = flat_link(60, 24)
    shower, sheet = (
        weather_losses(link, columns(*[PLAIN] * 21, rain_mm_h=rain)).rain_scatter
        for rain in (25 * SHOWER, 25)
    )
    assert (shower.rain_db, sheet.rain_db) == pytest.approx((3.68 * 60 / 21, 3.68 * 60), rel=0.01)
    assert sheet.loss_db - shower.loss_db == pytest.approx(3.68 * 60 * 20 / 21, rel=0.01)


def test_at_10_ghz_a_shower_still_opens_a_path_and_widespread_rain_is_still_its_best_way():
    link = flat_link(150, gains_dbi=(30, 30))
    assert least_db(link, PLAIN, 25 * SHOWER) < least_db(link, PLAIN, 0.0) - 10
    sheet = weather_losses(link, columns(*[PLAIN] * 21, rain_mm_h=8))
    assert next(iter(sheet.by_mechanism_db)) == "rain-scatter"


def test_at_47_ghz_a_light_shower_scatters_better_than_a_downpour():
    link = flat_link(60, 47.088)
    light_db, dry_db, heavy_db = (least_db(link, PLAIN, mm_h * SHOWER) for mm_h in (4, 0, 80))
    assert light_db < dry_db < heavy_db


def test_rain_that_is_known_for_too_little_of_the_path_does_not_scatter_for_nothing():
    rain_mm_h = np.where(np.arange(21) < 12, 25, np.nan)
    assert not weather_losses(
        flat_link(60), columns(*[PLAIN] * 21, rain_mm_h=rain_mm_h)
    ).rain_scatter


@pytest.mark.parametrize(
    ("ghz", "dbz", "forwards_db", "sideways_db"),
    [
        (10.368, 53.7, -0.4, 1.7),
        (24.192, 45.2, 0.5, 3.0),
        (47.088, 45.2, 4.3, 8.4),
        (47.088, 53.7, 6.6, 11.7),
        (76.032, 31.7, 4.4, 9.2),
        (76.032, 45.2, 8.6, 15.3),
        (122.25, 45.2, 13.2, 24.0),
        (241.92, 45.2, 20.2, 38.2),
    ],
)
def test_rain_scatters_short_waves_as_much_under_rayleighs_law_as_mies_theory_has_it(
    ghz, dbz, forwards_db, sideways_db
):
    # From miepython 3.3.0: Marshall and Palmer's drops at 10 °C, unpolarised, at 5° and at 90°.
    rayleigh_per_m = 0.93 * math.pi**5 * 10 ** (dbz / 10 - 18) / (0.2998 / ghz) ** 4
    under_db = 10 * math.log10(rayleigh_per_m / rain_section_per_m(ghz, np.array(dbz)))
    assert forwards_db - 1 < under_db < sideways_db


def test_a_storms_reach_is_its_horizon_at_10_ghz_and_shrinks_from_24():
    reaches_km = [scatter_reach_km(ghz) for ghz in (10.368, 24.192, 47.088, 76.032)]
    assert reaches_km[0] == 291 > 2 * reaches_km[1] > 4 * reaches_km[2] > 4 * reaches_km[3] > 0


def test_a_diffracted_ray_keeps_to_the_ground_and_a_scattered_one_climbs_along_the_horizons():
    link = flat_link(400)
    ways = rays(link, sight(link, 39.25), 39.25)
    assert ways.direct_m.max() < 110
    # On an Earth of 8,495 km, the horizon of 10 m is 13 km away, and a ray then rises by x²/2a.
    beyond_km = 400 * MIDDLES[23] - 13
    assert ways.scattered_m[23] == pytest.approx(100 + 500 * beyond_km**2 / 8495, rel=0.01)


@needs_reference_data
@pytest.mark.parametrize(("ghz", "expected_db"), [(24.192, 37), (76.032, 61)])
def test_between_summits_the_gases_are_those_of_a_real_sounding_at_the_rays_height(
    ghz, expected_db
):
    # The figures are P.676 on every level of the ascent. At its ground they are 65 and 122 dB.
    (sounding,) = read_soundings(CORPUS / "soundings/spc-00062300.MHX.txt")
    summary = at_points(summarise(sounding.air, np.array([sounding.ground_m])), [0] * 51)
    found = weather_losses(between_summits(1900, ghz, sounding.ground_m), summary)
    assert found.gas_db == pytest.approx(expected_db, rel=0.08)


@needs_reference_data
def test_the_air_aloft_absorbs_nearly_as_that_of_117_real_soundings_does():
    errors = []
    for sounding in read_soundings(CORPUS / "soundings/iem-raob-all-1999050400.json"):
        height_m = sounding.ground_m + np.linspace(100, 2500, 25)
        air = air_at(summarise(sounding.air, np.array([sounding.ground_m])), height_m[:, None])
        dry_hpa = air.pressure_hpa - air.vapour_hpa
        ours = gas_db_per_km(24.192, dry_hpa, air.temperature_k, air.vapour_hpa).mean()
        errors.append(abs(ours / level_by_level_db_per_km(sounding, 24.192, height_m) - 1))
    assert np.nanmedian(errors) < 0.03
    assert np.nanmax(errors) < 0.17


def test_a_column_with_no_vapour_aloft_thins_as_standard_air_does():
    summary = replace(columns(PLAIN), vapour_aloft_hpa=np.full((4, 1), np.nan))
    air = air_at(summary, np.array([[100.0], [2100.0]]))
    assert air.vapour_hpa[:, 0] == pytest.approx(summary.vapour_hpa * [1, 1 / math.e])


def test_in_standard_air_too_a_high_ray_loses_less_while_p452s_own_figure_stands():
    # The standard atmosphere at the ray's mean height, 1,680 m: 827 hPa, 277.2 K and 3.24 g/m³.
    high, low = (standard_losses(between_summits(m, 76.032)) for m in (1900, 20))
    aloft_db = 150 * gas_db_per_km(76.032, *map(np.array, (827 - 4.1, 277.2, 4.1)))
    spreading_db = 92.4 + 20 * math.log10(76.032 * 150)
    assert high.direct_db == pytest.approx(spreading_db + aloft_db, abs=0.5)
    assert high.free_space_db == pytest.approx(low.free_space_db)


@needs_reference_data
def test_real_rain_around_poland_shuts_the_millimetre_bands_and_scatters_10_ghz(paths):
    files = sorted(map(str, (CORPUS / "multilevel/gfs-0p25-poland-2020080412").iterdir()))
    made = CliRunner().invoke(sondecast, ["propagation", "--grib", *files, "--bounds=17,48,23,54"])
    assert made.exit_code == 0, made.output

    def hours(band):
        found = paths.json("48.0,18.25", "48.0,19.25", "--band", band, "--now", "2020080412")
        return sorted(found["hours"], key=lambda hour: hour["rainDb"]), found["bestHours"]

    for band in ("47G", "75G"):
        (driest, *_, wettest), best = hours(band)
        assert wettest["rainDb"] > 50
        assert (best[0], best[-1]) == (driest["validAt"], wettest["validAt"])
    across_a_storm = paths.json("51.5,22", "53.5,19", "--now", "2020080412")["hours"][0]
    assert across_a_storm["mechanism"] == "rain-scatter"
    assert across_a_storm["marginDb"] > 0


def test_a_plain_absorbs_the_same_whether_it_is_given_by_three_points_or_many():
    plains = (TerrainProfile.bare(np.linspace(0, 600, n), np.zeros(n)) for n in (3, 601))
    coarse, fine = (standard_losses(Link(plain, (10, 10), 24.192)) for plain in plains)
    assert coarse.thin_air_db == pytest.approx(fine.thin_air_db, abs=0.1)
