"""The ICON models of the Deutscher Wetterdienst: a file for each field, on meshes of triangles."""

from dataclasses import replace
from functools import partial

from sondecast.feeds import hosts
from sondecast.feeds.declaration import Credit, Feed, Layout, MeshDomain, Row, ShortRuns, Window
from sondecast.feeds.parameters import Parameter
from sondecast.language import marked

DWD_CENTRE = 78
CREDIT = Credit(
    marked("Source: Deutscher Wetterdienst, with values changed by Sondecast, under CC BY 4.0"),
    "https://creativecommons.org/licenses/by/4.0/",
)
_ON_LEVEL = "/lvt1/150/lv1/{hybrid}"
_unconfirmed = partial(Row, confirmed=False)
_extra = partial(Row, optional=True, confirmed=False)
# ICON counts heat that goes into the ground as positive.
_flux = partial(_unconfirmed, window=Window.AVERAGE, since_run=True, factor=-1)

# The levels' pressures are worked out from this one.
_PRESSURE = Row(Parameter.PRESSURE, "PS")
_RAIN = Row(Parameter.RAIN_TOTAL, "TOT_PREC", Window.TOTAL, since_run=True)
_SURFACE = (
    Row(Parameter.TEMPERATURE, "T_2M"),
    _unconfirmed(Parameter.DEW_POINT, "TD_2M"),
    Row(Parameter.U_WIND, "U_10M"),
    Row(Parameter.V_WIND, "V_10M"),
    _extra(Parameter.GUST, "VMAX_10M", Window.HOUR_MAXIMUM),
    _PRESSURE,
    _unconfirmed(Parameter.SEA_LEVEL_PRESSURE, "PMSL"),
    _unconfirmed(Parameter.CLOUD, "CLCT"),
    Row(Parameter.LOW_CLOUD, "CLCL", optional=True),
    _extra(Parameter.MID_CLOUD, "CLCM"),
    _extra(Parameter.HIGH_CLOUD, "CLCH"),
    _RAIN,
    _flux(Parameter.SENSIBLE_HEAT, "ASHFL_S"),
    _flux(Parameter.LATENT_HEAT, "ALHFL_S"),
    _extra(Parameter.CAPE, "CAPE_ML", markers_up_to=-999),
    _extra(Parameter.CIN, "CIN_ML", markers_up_to=-999, factor=-1),
)
# It can come 50 minutes after the rest of its step.
_MIXED_DEPTH = _extra(Parameter.PBL_DEPTH, "MH")
_AIR = (
    _unconfirmed(Parameter.TEMPERATURE, f"T{_ON_LEVEL}"),
    _unconfirmed(Parameter.SPECIFIC_HUMIDITY, f"QV{_ON_LEVEL}"),
)

_icon = partial(
    Feed,
    provider="DWD",
    credit=CREDIT,
    is_implied=False,
    path="/p/{name}/r/{run:%Y-%m-%dT%H}%3A00/s/PT{hour:03}H00M.grib2",
    layout=Layout.FILE_PER_FIELD,
    gate=hosts.DWD_GATE,
    coordinates=(Row(Parameter.LATITUDE, "CLAT"), Row(Parameter.LONGITUDE, "CLON")),
    terrain=Row(Parameter.HEIGHT, "HSURF"),
    terrain_hour=0,
    land_mask=_extra(Parameter.LAND, "FR_LAND"),
    half_level_heights=_unconfirmed(Parameter.HEIGHT, f"HHL{_ON_LEVEL}"),
    surface=(*_SURFACE, _MIXED_DEPTH),
    higher_hpa=(550, 500, 450, 400, 350, 300),
    aloft=(
        *_AIR,
        _unconfirmed(Parameter.U_WIND, f"U{_ON_LEVEL}"),
        _unconfirmed(Parameter.V_WIND, f"V{_ON_LEVEL}"),
        _extra(Parameter.CLOUD, f"CLC{_ON_LEVEL}"),
    ),
)

# fmt: off
# Within a few kilometres of the last cells that have values, on mesh 47.
D2_DOMAIN = MeshDomain((
    (43.2, -0.24), (43.53, 4), (43.69, 8), (43.7, 12), (43.42, 17.54), (48, 18.21), (52, 18.93),
    (55, 19.56), (57.62, 20.17), (57.94, 14), (58, 8), (57.76, 2), (57.3, -3.84), (55, -3.07),
    (52, -2.22), (48, -1.24),
))
# fmt: on
# The area that DWD offered as a lat-lon grid. The mesh reaches a little further.
EU_DOMAIN = MeshDomain(((29.5, -23.5), (29.5, 62.5), (70.5, 62.5), (70.5, -23.5)))

# Germany, the Alps and their neighbours.
ICON_D2 = _icon(
    slug="icon-d2",
    label="ICON-D2",
    bases=(f"{hosts.DWD}/icon-d2",),
    run_hours=tuple(range(0, 24, 3)),
    forecast_hours=tuple(range(1, 49)),
    lag_hours=1.5,
    domain=D2_DOMAIN,
    grid_km=2.2,
    field_mib=0.67,
    model_levels=(63, 61, *range(58, 31, -2)),  # From 80 m to 4,300 m over low ground.
    higher_model_levels=(29, 26, 24, 21, 18, 16),
)

ICON_EU = _icon(
    slug="icon-eu",
    label="ICON-EU",
    bases=(f"{hosts.DWD}/icon-eu",),
    run_hours=tuple(range(0, 24, 3)),
    forecast_hours=(*range(1, 78), *range(78, 121, 3)),
    short_runs=ShortRuns(last_hour=51, long_run_hours=(0, 6, 12, 18)),
    lag_hours=3.75,
    domain=EU_DOMAIN,
    grid_km=6.5,
    field_mib=0.95,
    surface=(*_SURFACE, replace(_MIXED_DEPTH, short_runs_until=30)),
    model_levels=tuple(range(72, 49, -2)),  # From 100 m to 4,500 m.
    higher_model_levels=(48, 46, 43, 40, 37, 34),
)

ICON = _icon(
    slug="icon",
    label="ICON",
    bases=(f"{hosts.DWD}/icon",),
    forecast_hours=(*range(1, 78), *range(78, 181, 3)),
    short_runs=ShortRuns(last_hour=120, long_run_hours=(0, 12)),
    lag_hours=3.5,
    domain=MeshDomain(),
    grid_km=13,
    field_mib=3.15,
    model_levels=tuple(range(118, 95, -2)),  # The same heights as ICON-EU's.
    higher_model_levels=(94, 92, 89, 86, 83, 80),
    is_on_request=True,
)

# For the radio map: every level up to 3 km, as a duct can be thinner than two of them.
_native = partial(
    replace,
    land_mask=None,
    surface=(_PRESSURE, replace(_RAIN, optional=True)),
    aloft=_AIR,
    higher_hpa=(),
    higher_model_levels=(),
)
ICON_D2_NATIVE = _native(ICON_D2, model_levels=tuple(range(65, 37, -1)))
ICON_EU_NATIVE = _native(ICON_EU, model_levels=tuple(range(74, 54, -1)))
