import numpy as np
import pytest

from sondecast.physics.path.link import Link, TerrainProfile, sight
from sondecast.physics.path.losses import standard_losses
from tests.paths.support import ITU_PATHS, itu_cases, itu_profile_path
from tests.reference import needs_reference_data

pytestmark = needs_reference_data


def links(name):
    columns = np.loadtxt(itu_profile_path(name), delimiter=",", skiprows=1, usecols=(0, 1, 2, 4)).T
    profile = TerrainProfile(*columns[:3], columns[3] == 3)
    for case in itu_cases(name):
        polarisation = "horizontal" if case["pol"] == 1 else "vertical"
        heights_m, gains_dbi = (case["htg"], case["hrg"]), (case["Gt"], case["Gr"])
        yield case, Link(profile, heights_m, case["f"], polarisation, gains_dbi)


def test_all_490_examples_are_there():
    assert sum(len(itu_cases(name)) for name in ITU_PATHS) == 490


@pytest.mark.parametrize("name", ITU_PATHS)
def test_the_four_losses_are_the_itus_within_a_hundredth_of_a_decibel(name):
    for case, link in links(name):
        found = standard_losses(link, case["DN"], case["N0"], case["p"])
        assert [
            found.free_space_db,
            found.spherical_diffraction_db,
            found.diffraction_db,
            found.troposcatter_db,
        ] == pytest.approx([case[key] for key in ("Lbfsg", "Ldsph", "Ld50", "Lbs")], abs=0.01)


@pytest.mark.parametrize("name", ITU_PATHS)
def test_the_horizons_and_the_share_of_sea_are_the_itus(name):
    case, link = next(links(name))
    seen = sight(link, case["DN"])
    angles_mrad = [*(horizon.angle_mrad for horizon in seen.horizons), seen.scatter_angle_mrad]
    assert angles_mrad == pytest.approx([case["theta_t"], case["theta_r"], case["theta"]], abs=1e-3)
    assert link.profile.sea_fraction == pytest.approx(case["omega"], abs=1e-6)
    if case["path"] == "Trans-Horizon":
        assert seen.verdict == "blocked"
        distances_km = [horizon.distance_km for horizon in seen.horizons]
        assert distances_km == pytest.approx([case["dlt"], case["dlr"]], abs=1e-5)
    elif not link.profile.clutter_m.any():
        assert seen.verdict != "blocked"


@pytest.mark.parametrize(
    "name", ["b2iseac_eqdist", "b2iseac_land_eqdist_no_clutter", "rburg_rural_with_clutter"]
)
def test_the_command_gives_the_itus_losses_from_its_own_files(paths, name):
    medians = [case for case in itu_cases(name) if case["p"] == 50]
    for case in medians[0], medians[-1]:
        found = paths.json(
            *("--profile", itu_profile_path(name), "--mhz", 1000 * case["f"]),
            *("--heights", f"{case['htg']},{case['hrg']}", "--gains", f"{case['Gt']},{case['Gr']}"),
            *("--delta-n", case["DN"], "--sea-level-n", case["N0"]),
            *(["--polarisation", "vertical"] if case["pol"] == 2 else []),
        )
        ours = ("freeSpaceDb", "sphericalDiffractionDb", "diffractionDb", "troposcatterDb")
        itus = [case[key] for key in ("Lbfsg", "Ldsph", "Ld50", "Lbs")]
        assert [found[key] for key in ours] == pytest.approx(itus, abs=0.01)
