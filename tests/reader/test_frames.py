import json
import math
import sys

import pytest

from sondecast.contract.profile import read_profile
from sondecast.reader import to_pandas, to_xarray
from tests.reader.support import profile
from tests.reference import needs_reference_data, oracle

pytest.importorskip("pandas")
pytest.importorskip("xarray")


def typed(document):
    return read_profile(json.dumps(document).encode())


@needs_reference_data
def test_a_real_profile_keeps_every_number_at_its_time_and_level():
    raw = oracle("data-sample/hrdps-continental/sites/test-hill.json")
    hours, levels = to_pandas(typed(raw)), to_pandas(typed(raw), levels=True)
    dataset = to_xarray(typed(raw))
    assert (len(hours), str(hours.index.tz)) == (8, "UTC")
    for hour in raw["hours"]:
        at = hour["validAt"]
        assert hours.loc[at, "temperature_c"] == hour["surface"]["temperatureC"]
        assert hours.loc[at, "cloud_base_m"] == hour["derived"]["cloudBaseM"]
        for level in hour["levels"]:
            assert levels.loc[(at, level["pressureHpa"]), "height_m"] == level["heightM"]
            cell = dataset.sel(valid_at=at.rstrip("Z"), pressure_hpa=level["pressureHpa"])
            assert cell.level_dew_point_c == level["dewPointC"]
    assert dataset.pressure_hpa[0] == 875
    assert dataset.level_height_m.dims == ("valid_at", "pressure_hpa")
    assert (dataset.wind_speed_mps.units, dataset.site) == ("m s-1", "test-hill")
    assert all("units" in variable.attrs for variable in dataset.data_vars.values())


def test_what_is_not_published_is_nan_or_no_column_and_never_zero():
    document = json.loads(json.dumps(profile()))
    document["hours"][0]["surface"]["capeJkg"] = 300
    frame = to_pandas(typed(document))
    assert frame["cape_jkg"].isna().tolist() == [False, True]
    assert frame["usable_lift_top_m"].isna().all()
    assert "cin_jkg" not in frame


@needs_reference_data
def test_an_ensemble_has_a_percentile_axis_and_its_member_counts():
    for case in oracle("ensemble-cases.json")["cases"][:8]:
        hour = case["v2"]
        dataset = to_xarray(typed(profile() | {"hours": [hour]})).isel(valid_at=0)
        top = hour["derived"]["usableLiftTopM"]
        assert dataset.usable_lift_top_m_members == top["members"]
        assert dataset.wind_direction_deg == hour["surface"]["windDirectionDeg"]
        found = dataset.usable_lift_top_m.sel(percentile=90).item()
        assert math.isnan(found) if top["p90"] is None else found == top["p90"]


@pytest.mark.parametrize("steps", [0, 2])
def test_a_profile_without_levels_or_hours_still_converts(steps):
    document = profile(steps=steps)
    document["hours"] = [hour | {"levels": []} for hour in document["hours"]]
    assert dict(to_xarray(typed(document)).sizes) == {"valid_at": steps}
    assert to_pandas(typed(document), levels=True).empty


@pytest.mark.parametrize(("convert", "name"), [(to_pandas, "pandas"), (to_xarray, "xarray")])
def test_a_missing_library_says_how_to_get_it(monkeypatch, convert, name):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError, match=f"pip install {name}"):
        convert(typed(profile()))
