"""The bare solver, against PyWaveProp and against what can be worked out by hand."""

import numpy as np
import pytest
from scipy import fft, special

from sondecast.physics.path import sines, wave
from sondecast.physics.path.ducting import wave_db
from sondecast.physics.path.layers import Profiles
from sondecast.physics.path.losses import spreading_db, standard_losses
from tests.reference import needs_reference_data
from tests.waves.support import COMPARABLE_DB, link_over, peer_case, peer_cases

STANDARD_AIR = Profiles(np.zeros(1), np.array([[0.0], [1000]]), np.array([[0.0], [118]]))


def flat_earth(length_km, source_m, edge_m=0):
    height_m = np.tile([0.0, 9000], (1, 3, 1))
    edges_m = np.array([[0, edge_m, 0]])
    return wave.Scenes(length_km, height_m, 0 * height_m, np.array([source_m]), edges_m)


@needs_reference_data
def test_every_case_of_pywaveprop_holds_by_its_own_rule():
    errors_db, shadows_db = {}, []
    for case in peer_cases():
        ours_db, theirs_db = wave_db(*peer_case(case)), case["lossWindowMeanDb"]
        if theirs_db <= case["freeSpaceDb"] + COMPARABLE_DB:
            errors_db[case["id"]] = ours_db - theirs_db
        else:
            shadows_db.append(ours_db - case["freeSpaceDb"])
    assert errors_db == pytest.approx(dict.fromkeys(errors_db, 0), abs=0.5)
    assert (len(errors_db), len(shadows_db)) == (13, 8)
    assert min(shadows_db) > COMPARABLE_DB


@pytest.mark.parametrize("ghz", [0.1442, 1.296, 10.368])
def test_over_a_flat_earth_it_gives_two_rays(ghz):
    wavelength_m, heights_m = 0.2998 / ghz, np.linspace(5, 200, 40)
    grid = wave.grid_for(ghz, 400, 30)
    found_db = wave.gain_db(flat_earth(20, 50), ghz, grid, np.array([20.0]), heights_m, window_m=0)
    longer_m = np.hypot(20_000, heights_m + 50) - np.hypot(20_000, heights_m - 50)
    both = 2 * np.abs(np.sin(np.pi * longer_m / wavelength_m))
    assert found_db.ravel()[both > 0.3] == pytest.approx(20 * np.log10(both[both > 0.3]), abs=0.5)


@pytest.mark.parametrize(
    ("ghz", "km", "height_m"),
    [(0.05, 150, 30), (0.1442, 100, 30), (0.1442, 200, 300), (1.296, 100, 80), (10.368, 80, 50)],
)
def test_beyond_the_horizon_it_gives_the_smooth_earth_of_p526(ghz, km, height_m):
    # P.452's spherical loss is P.526's first term, and is held to the ITU's own examples.
    link = link_over(np.ones(101), km, ghz, (height_m, 200 if ghz < 1 else height_m))
    smooth_db = standard_losses(link, lapse_n_per_km=39).spherical_diffraction_db
    height_m, m_units = (np.tile(it, (1, 2, 1)) for it in ([0.0, 1e4], [0.0, 1180]))
    scenes = wave.Scenes(km, height_m, m_units, np.array(link.heights_m[:1]))
    grid, receiver_m = wave.grid_for(ghz, 300, 9), np.array(link.heights_m[1:])
    found_db = wave.gain_db(scenes, ghz, grid, np.array([km]), receiver_m, window_m=0).item()
    assert smooth_db > 20
    assert -found_db == pytest.approx(smooth_db, abs=1)


@pytest.mark.parametrize("above_m", [-60, -20, 0, 30, 100, 200])
def test_behind_a_knife_edge_it_gives_fresnels_integral(above_m):
    # The antennas are so high that no ray on the grid reaches the ground.
    grid, scenes = wave.grid_for(0.432, 2300, 150), flat_earth(10, 2000, 2000 + above_m)
    found_db = wave.gain_db(scenes, 0.432, grid, np.array([10.0]), np.array([2000.0]), window_m=0)
    sine, cosine = special.fresnel(above_m * np.sqrt(2 / (0.2998 / 0.432) * 2 / 5000))
    expected_db = 20 * np.log10(np.hypot(1 - cosine - sine, cosine - sine) / 2)
    assert found_db.item() == pytest.approx(expected_db, abs=1)


@pytest.mark.parametrize("ghz", [0.05, 0.1442, 1.296, 10.368])
def test_the_absorber_reflects_nothing_that_could_pass_for_an_opening(ghz):
    link = link_over(np.zeros(101), 600, ghz, (10, 300))
    assert wave_db(link, STANDARD_AIR) > spreading_db(link) + 100


def test_the_transform_is_scipys_sine_transform():
    values = np.random.default_rng(0).normal(size=(3, 39, 2)).view(complex)[..., 0]
    field = sines.field_of(np.pad(values, ((0, 0), (1, 0))), 40)
    above = fft.dst(values, type=3, n=40) / 2
    assert sines.at_levels(field, np.arange(41)[None]) == pytest.approx(np.c_[-above[:, 0], above])
    assert sines.coefficients(field)[:, 1:] == pytest.approx(values)
