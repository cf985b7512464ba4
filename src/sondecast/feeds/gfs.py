"""NOAA's Global Forecast System: 0.25° worldwide, to 16 days."""

from sondecast.feeds.declaration import Feed, Row, Window
from sondecast.feeds.parameters import Parameter

GFS = Feed(
    slug="gfs",
    label="GFS",
    url="https://noaa-gfs-bdp-pds.s3.amazonaws.com"
    "/gfs.{run:%Y%m%d}/{run:%H}/atmos/gfs.t{run:%H}z.pgrb2.0p25.f{hour:03}",
    gate=10,
    run_hours=(0, 6, 12, 18),
    forecast_hours=tuple(range(3, 385, 3)),
    grid="lat-lon",
    terrain=Row(Parameter.HEIGHT, "HGT:surface"),
    surface=(
        Row(Parameter.TEMPERATURE, "TMP:2 m above ground"),
        Row(Parameter.DEW_POINT, "DPT:2 m above ground"),
        Row(Parameter.U_WIND, "UGRD:10 m above ground"),
        Row(Parameter.V_WIND, "VGRD:10 m above ground"),
        Row(Parameter.SEA_LEVEL_PRESSURE, "PRMSL:mean sea level"),
        Row(Parameter.CLOUD, "TCDC:entire atmosphere"),
        Row(Parameter.SENSIBLE_HEAT, "SHTFL:surface", Window.AVERAGE),
        Row(Parameter.LATENT_HEAT, "LHTFL:surface", Window.AVERAGE),
        Row(Parameter.RAIN_TOTAL, "APCP:surface", Window.TOTAL),
        Row(Parameter.GUST, "GUST:surface", optional=True),
        Row(Parameter.CAPE, "CAPE:surface", optional=True),
        Row(Parameter.CIN, "CIN:surface", optional=True),
        Row(Parameter.PBL_DEPTH, "HPBL:surface", optional=True),
        Row(Parameter.LOW_CLOUD, "LCDC:low cloud layer", optional=True),
        Row(Parameter.MID_CLOUD, "MCDC:middle cloud layer", optional=True),
        Row(Parameter.HIGH_CLOUD, "HCDC:high cloud layer", optional=True),
    ),
    levels_hpa=(925, 900, 850, 800, 750, 700, 650, 600),
    aloft=(
        Row(Parameter.HEIGHT, "HGT:{hpa} mb"),
        Row(Parameter.TEMPERATURE, "TMP:{hpa} mb"),
        Row(Parameter.RELATIVE_HUMIDITY, "RH:{hpa} mb"),
        Row(Parameter.U_WIND, "UGRD:{hpa} mb"),
        Row(Parameter.V_WIND, "VGRD:{hpa} mb"),
        Row(Parameter.OMEGA, "VVEL:{hpa} mb", optional=True),
        Row(Parameter.CLOUD, "TCDC:{hpa} mb", optional=True),
    ),
)
