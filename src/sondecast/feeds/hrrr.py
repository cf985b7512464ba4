"""NOAA's High-Resolution Rapid Refresh: 3 km over the contiguous US and southern Canada."""

from sondecast.feeds.declaration import Feed, Row
from sondecast.feeds.parameters import Parameter

_COLUMN = "entire atmosphere (considered as a single layer)"

HRRR_CONUS = Feed(
    slug="hrrr-conus",
    label="HRRR CONUS",
    url="https://noaa-hrrr-bdp-pds.s3.amazonaws.com"
    "/hrrr.{run:%Y%m%d}/conus/hrrr.t{run:%H}z.wrfprsf{hour:02}.grib2",
    gate=10,
    run_hours=(0, 6, 12, 18),
    forecast_hours=tuple(range(1, 49)),
    grid="Lambert",
    terrain=Row(Parameter.HEIGHT, "HGT:surface"),
    surface=(
        Row(Parameter.TEMPERATURE, "TMP:2 m above ground"),
        Row(Parameter.DEW_POINT, "DPT:2 m above ground"),
        Row(Parameter.U_WIND, "UGRD:10 m above ground"),
        Row(Parameter.V_WIND, "VGRD:10 m above ground"),
        Row(Parameter.SEA_LEVEL_PRESSURE, "MSLMA:mean sea level", confirmed=False),
        Row(Parameter.CLOUD, "TCDC:entire atmosphere"),
        Row(Parameter.SENSIBLE_HEAT, "SHTFL:surface"),
        Row(Parameter.LATENT_HEAT, "LHTFL:surface"),
        Row(Parameter.RAIN_RATE, "PRATE:surface"),
        Row(Parameter.GUST, "GUST:surface", optional=True),
        Row(Parameter.CAPE, "CAPE:surface", optional=True),
        Row(Parameter.CIN, "CIN:surface", optional=True),
        Row(Parameter.PBL_DEPTH, "HPBL:surface", optional=True),
        Row(Parameter.LOW_CLOUD, "LCDC:low cloud layer", optional=True),
        Row(Parameter.MID_CLOUD, "MCDC:middle cloud layer", optional=True),
        Row(Parameter.HIGH_CLOUD, "HCDC:high cloud layer", optional=True),
        Row(Parameter.SMOKE_DENSITY, "MASSDEN:8 m above ground", optional=True),
        Row(Parameter.SMOKE_COLUMN, f"COLMD:{_COLUMN}", optional=True, confirmed=False),
        Row(Parameter.OPTICAL_THICKNESS, f"AOTK:{_COLUMN}", optional=True, confirmed=False),
    ),
    levels_hpa=(925, 900, 875, 850, 800, 750, 700, 650, 600),
    aloft=(
        Row(Parameter.HEIGHT, "HGT:{hpa} mb"),
        Row(Parameter.TEMPERATURE, "TMP:{hpa} mb"),
        Row(Parameter.DEW_POINT, "DPT:{hpa} mb", markers=(0,)),
        Row(Parameter.U_WIND, "UGRD:{hpa} mb"),
        Row(Parameter.V_WIND, "VGRD:{hpa} mb"),
        Row(Parameter.OMEGA, "VVEL:{hpa} mb", optional=True),
    ),
    smoke="radiativelyCoupled",
)
