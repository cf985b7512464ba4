"""ECCC's High Resolution Deterministic Prediction System: 2.5 km over most of Canada."""

from functools import partial

from sondecast.feeds.declaration import Feed, Row, Window
from sondecast.feeds.parameters import Parameter

# Most of ECCC's fields are known to us by their file names alone.
_named = partial(Row, confirmed=False)

HRDPS_CONTINENTAL = Feed(
    slug="hrdps-continental",
    label="HRDPS continental",
    url="https://dd.weather.gc.ca/{run:%Y%m%d}/WXO-DD/model_hrdps/continental/2.5km/{run:%H}"
    "/{hour:03}/{run:%Y%m%dT%H}Z_MSC_HRDPS_{name}_RLatLon0.0225_PT{hour:03}H.grib2",
    gate=5,
    run_hours=(0, 6, 12, 18),
    forecast_hours=tuple(range(1, 49)),
    grid="rotated lat-lon",
    terrain=_named(Parameter.HEIGHT, "HGT_Sfc"),
    terrain_hour=0,
    surface=(
        Row(Parameter.TEMPERATURE, "TMP_AGL-2m"),
        _named(Parameter.DEW_POINT, "DPT_AGL-2m"),
        _named(Parameter.WIND_SPEED, "WIND_AGL-10m"),
        _named(Parameter.WIND_DIRECTION, "WDIR_AGL-10m"),
        _named(Parameter.SEA_LEVEL_PRESSURE, "PRMSL_MSL"),
        _named(Parameter.CLOUD, "TCDC_Sfc"),
        _named(Parameter.SENSIBLE_HEAT, "SHTFL_Sfc"),
        _named(Parameter.LATENT_HEAT, "LHTFL_Sfc"),
        _named(Parameter.RAIN_TOTAL, "APCP-Accum1h_Sfc", Window.TOTAL),
        _named(Parameter.GUST, "GUST-Max_AGL-10m", Window.HOUR_MAXIMUM, optional=True),
        _named(Parameter.GUST_NOW, "GUST_AGL-10m", optional=True),
        Row(Parameter.CAPE, "CAPE_Sfc", optional=True, markers=(-1,)),
        _named(Parameter.PBL_DEPTH, "HPBL_Sfc", optional=True),
    ),
    levels_hpa=(1015, 1000, 985, 970, 950, 925, 900, 875, 850, 800, 750, 700, 650, 600),
    # A missing file costs only its level.
    aloft=(
        _named(Parameter.HEIGHT, "HGT_ISBL_{hpa:04}", optional=True),
        Row(Parameter.TEMPERATURE, "TMP_ISBL_{hpa:04}", optional=True),
        Row(Parameter.DEPRESSION, "DEPR_ISBL_{hpa:04}", optional=True),
        _named(Parameter.WIND_SPEED, "WIND_ISBL_{hpa:04}", optional=True),
        _named(Parameter.WIND_DIRECTION, "WDIR_ISBL_{hpa:04}", optional=True),
        _named(Parameter.OMEGA, "VVEL_ISBL_{hpa:04}", optional=True, only_hpa=(1000, 850, 700)),
    ),
)
