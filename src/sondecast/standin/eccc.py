"""Declare ECCC's models. Each has a file for each field and step, named by a token."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from math import nan

from sondecast.standin.grids import ProviderGrid
from sondecast.standin.items import Item
from sondecast.standin.messages import ProviderModel

_TWO_M, _TEN_M, _MSL = "2 m above ground", "10 m above ground", "mean sea level"
_LEVELS = (1015, 1000, 985, 970, *range(950, 850, -25), *range(850, 399, -50))
_COARSE_LEVELS = (1000, 925, 850, 700, 500)
_ALOFT = ("HGT", "TMP", "DEPR", "WIND", "WDIR")
_LONG_NAMES = {
    "GeopotentialHeight": "HGT",
    "AirTemp": "TMP",
    "DewPointDepression": "DEPR",
    "WindSpeed": "WIND",
    "WindDir": "WDIR",
    "VerticalVelocity": "VVEL",
}


def _surface(hour: int, cape_nil: float) -> dict[str, Item]:
    """Return the surface fields by HRDPS continental's tokens, which other models respell."""
    items = {
        "TMP_AGL-2m": Item("TMP", _TWO_M),
        "DPT_AGL-2m": Item("DPT", _TWO_M),
        "DEPR_AGL-2m": Item("DEPR", _TWO_M),
        "WIND_AGL-10m": Item("WIND", _TEN_M),
        "WDIR_AGL-10m": Item("WDIR", _TEN_M),
        "PRMSL_MSL": Item("PRMSL", _MSL),
        "TCDC_Sfc": Item("TCDC"),
        "GUST_AGL-10m": Item("GUST", _TEN_M),
        "CAPE_Sfc": Item("CAPE", nil_as=cape_nil),
        "HPBL_Sfc": Item("HPBL"),
    }
    if hour == 0:
        return items | {"HGT_Sfc": Item("HGT")}
    return items | {
        "SHTFL_Sfc": Item("SHTFL"),
        "LHTFL_Sfc": Item("LHTFL"),
        "APCP-Accum1h_Sfc": Item("APCP", statistic="acc", since=hour - 1),
        "GUST-Max_AGL-10m": Item("GUST", _TEN_M, "max", hour - 1),
    }


def _aloft(
    token: str, infix: str, levels: tuple[int, ...], variables: tuple[str, ...]
) -> list[Item]:
    match = re.fullmatch(rf"(\w+?){infix}(\d{{4}})", token)
    if match and match[1] in variables and int(match[2]) in levels:
        return [Item(_LONG_NAMES.get(match[1], match[1]), f"{int(match[2])} mb")]
    return []


def _one(items: dict[str, Item], token: str | None) -> list[Item]:
    return [items[token]] if token in items else []


def _continental(token: str, _: datetime, hour: int) -> list[Item]:
    return (
        _one(_surface(hour, -1) | {"HGT_Sfc": Item("HGT")}, token)
        or _aloft(token, "_ISBL_", _LEVELS, _ALOFT)
        or _aloft(token, "_ISBL_", (1000, 850, 700, 500), ("VVEL",))
    )


_WEST_TOKENS = {
    "TMP_TGL_2": "TMP_AGL-2m",
    "DEPR_TGL_2": "DEPR_AGL-2m",
    "WIND_TGL_10": "WIND_AGL-10m",
    "WDIR_TGL_10": "WDIR_AGL-10m",
    "PRMSL_MSL_0": "PRMSL_MSL",
    "GUST_TGL_10": "GUST_AGL-10m",
    "GUST_MAX_TGL_10": "GUST-Max_AGL-10m",
    "CAPE_ETAL_10000": "CAPE_Sfc",
    **{f"{name}_SFC_0": f"{name}_Sfc" for name in ("TCDC", "SHTFL", "LHTFL", "HPBL")},
}


def _west(token: str, _: datetime, hour: int) -> list[Item]:
    return (
        _one(_surface(hour, -1), _WEST_TOKENS.get(token))
        or _one({"HGT_SFC_0": Item("HGT"), "PRATE_SFC_0": Item("PRATE")}, token)
        or _aloft(token, "_ISBL_", _LEVELS, _ALOFT)
    )


_SPELT_OUT = {
    "GeopotentialHeight_Sfc": "HGT_Sfc",
    "AirTemp_AGL-2m": "TMP_AGL-2m",
    "DewPoint_AGL-2m": "DPT_AGL-2m",
    "WindSpeed_AGL-10m": "WIND_AGL-10m",
    "WindDir_AGL-10m": "WDIR_AGL-10m",
    "Pressure_MSL": "PRMSL_MSL",
    "TotalCloudCover_Sfc": "TCDC_Sfc",
    "SensibleHeatNetFlux_Sfc": "SHTFL_Sfc",
    "LatentHeatNetFlux_Sfc": "LHTFL_Sfc",
    "Precip-Accum1h_Sfc": "APCP-Accum1h_Sfc",
    "WindGust-Max_AGL-10m": "GUST-Max_AGL-10m",
    "WindGust_AGL-10m": "GUST_AGL-10m",
    "PlanetaryBoundaryLayerHeight_Sfc": "HPBL_Sfc",
}


def _regional_or_global(omega: tuple[int, ...], token: str, _: datetime, hour: int) -> list[Item]:
    thinned = hour > 168 and hour % 6
    own = {"Precip-Accum_Sfc": Item("APCP", statistic="acc")} if hour else {}
    if not thinned:
        own |= {"CAPE_Sfc": Item("CAPE", nil_as=nan), "CIN_Sfc": Item("CIN", nil_as=nan)}
    levels = _COARSE_LEVELS if thinned else _LEVELS
    return (
        _one(_surface(hour, nan), _SPELT_OUT.get(token))
        or _one(own, token)
        or _aloft(token, "_IsbL-", levels, tuple(_LONG_NAMES)[:-1])
        or _aloft(token, "_IsbL-", tuple({*omega} & {*levels}), ("VerticalVelocity",))
    )


def _members(height: str, ground: str, hour: int) -> dict[str, Item]:
    items = {f"{name}_{height}2m": Item(name, _TWO_M) for name in ("TMP", "RH")}
    items |= {f"{name}_{height}10m": Item(name, _TEN_M) for name in ("UGRD", "VGRD")}
    items |= {f"PRMSL_MSL{ground}": Item("PRMSL", _MSL)}
    for name in ("TCDC", "PRES", *(("SHTFL", "LHTFL", "APCP") if hour else ("HGT",))):
        items[f"{name}_SFC{ground}"] = Item(name, statistic="acc" if name == "APCP" else None)
    return items


_MEMBERS_ALOFT = ("HGT", "TMP", "RH", "UGRD", "VGRD")


def _reps(token: str, _: datetime, hour: int) -> list[Item]:
    surface = _members("AGL-", "", hour)
    return _one(surface, token) or _aloft(token, "_ISBL-", _COARSE_LEVELS, _MEMBERS_ALOFT)


def _geps(token: str, _: datetime, hour: int) -> list[Item]:
    surface = _members("TGL_", "_0", hour)
    surface |= {"CAPE_SFC_0": Item("CAPE", nil_as=-1), "CIN_SFC_0": Item("CIN")}
    if hour:
        for name in ("SHTFL_SFC_0", "LHTFL_SFC_0"):  # In joules since the run began.
            surface[name] = replace(surface[name], statistic="acc", factor=3600)
    else:
        surface["HGT_SFC_0"] = Item("HGT", factor=0.1)  # In decametres, and labelled metres.
    return _one(surface, token) or _aloft(token, "_ISBL_", _COARSE_LEVELS, _MEMBERS_ALOFT)


def _raqdps(token: str, _: datetime, __: int) -> list[Item]:
    items = {
        "PM2.5_Sfc": Item("MASSDEN", _TWO_M, aerosol=62026, factor=1.6),
        "PM2.5-WildfireSmokePlume_Sfc": Item("MASSDEN", _TWO_M, aerosol=62026),
        "PM2.5-WildfireSmokePlume_EAtm": Item("COLMD", "entire atmosphere", aerosol=62026),
    }
    return _one(items, token)


def _datamart(folder: str, product: str, spacing: str) -> str:
    name = f"{{day}}T{{run}}Z_MSC_{product}_{{part}}_{spacing}_PT{{hour:03}}H.grib2"
    return f"/{{day}}/WXO-DD/{folder}/{{run}}/{{hour:03}}/{name}"


_eccc = partial(
    ProviderModel,
    roots=("dd.weather.gc.ca", "hpfx.collab.science.gc.ca"),
    centre=54,
    packing="grid_jpeg",
    run_hours=(0, 6, 12, 18),
)
_REGIONAL_POLE = (-31.758312, 267.597031)

MODELS = (
    _eccc(
        name="hrdps-west",
        roots=("dd.alpha.weather.gc.ca",),
        path="/model_hrdps/west/1km/grib2/{run}/{hour:03}"
        "/CMC_hrdps_west_{part}_rotated_latlon0.009x0.009_{day}T{run}Z_P{hour:03}-00.grib2",
        contents=_west,
        grid=ProviderGrid(1330, 1180, -5.29511, 337.819605, 0.00899, (-33.443381, 266.463574)),
        run_hours=(0, 12),
        hours=range(1, 49),
        complete_after=timedelta(hours=6.5),
    ),
    _eccc(
        name="hrdps-continental",
        path=_datamart("model_hrdps/continental/2.5km", "HRDPS", "RLatLon0.0225"),
        contents=_continental,
        grid=ProviderGrid(2540, 1290, -12.302501, 345.17878, 0.0225, (-36.08852, 245.305142)),
        hours=range(49),
        complete_after=timedelta(hours=3, minutes=55),
        counts_minutes=True,
    ),
    _eccc(
        name="rdps",
        path=_datamart("model_rdps/10km", "RDPS", "RLatLon0.09"),
        contents=partial(_regional_or_global, (850, 700, 500)),
        grid=ProviderGrid(1140, 1045, -48.805954, 306.141412, 0.090298, _REGIONAL_POLE),
        hours=range(85),
        complete_after=timedelta(hours=3, minutes=10),
    ),
    _eccc(
        name="gdps",
        path=_datamart("model_gdps/15km", "GDPS", "LatLon0.15"),
        contents=partial(_regional_or_global, (850, 700, 600, 500)),
        grid=ProviderGrid(2400, 1201, -90, 0, 0.15),
        run_hours=(0, 12),
        hours=range(0, 241, 3),
        complete_after=timedelta(hours=5, minutes=5),
    ),
    _eccc(
        name="reps",
        path=_datamart("ensemble/reps/10km/grib2", "REPS", "RLatLon0.09x0.09"),
        contents=_reps,
        grid=ProviderGrid(908, 960, -50.760002, 312.289478, 0.09, (-25.64728, 269.555534)),
        hours=range(0, 73, 3),
        complete_after=timedelta(hours=3, minutes=45),
        members=21,
    ),
    _eccc(
        name="geps",
        path="/{day}/WXO-DD/ensemble/geps/grib2/raw/{run}/{hour:03}"
        "/CMC_geps-raw_{part}_latlon0p5x0p5_{day}{run}_P{hour:03}_allmbrs.grib2",
        contents=_geps,
        grid=ProviderGrid(720, 361, -90, 0, 0.5),
        run_hours=(0, 12),
        hours=(*range(0, 192, 3), *range(192, 385, 6)),
        complete_after=timedelta(hours=5, minutes=7),
        members=21,
    ),
    _eccc(
        name="raqdps",
        path=_datamart("model_raqdps/10km/grib2", "RAQDPS", "RLatLon0.09"),
        contents=_raqdps,
        grid=ProviderGrid(729, 599, -31.860001, 320.462777, 0.09, _REGIONAL_POLE),
        run_hours=(0, 12),
        hours=range(73),
        complete_after=timedelta(hours=5),
    ),
)
