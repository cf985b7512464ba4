"""The addresses and date ranges of the archives of past weather, for a log of contacts."""

from dataclasses import replace
from datetime import UTC, datetime

from sondecast.feeds import hosts, noaa
from sondecast.feeds.declaration import Domain, Feed, Layout, Row
from sondecast.feeds.maps import GFS_AIR
from sondecast.feeds.noaa import HRRR_CONUS, HRRR_NATIVE
from sondecast.feeds.parameters import Parameter

_LEVELS_HPA = (*range(1000, 699, -25), 650, 600, 550)
_HEIGHT, _TEMPERATURE = noaa.ALOFT[:2]

HRRR_SINCE = datetime(2014, 7, 30, tzinfo=UTC)
# NOMADS keeps only two days.
HRRR_ARCHIVE = replace(
    HRRR_NATIVE, bases=tuple(base for base in HRRR_NATIVE.bases if hosts.NOMADS not in base)
)
HRRR_PRESSURE_ARCHIVE = replace(
    HRRR_ARCHIVE,
    path=HRRR_CONUS.path,
    surface=tuple(row for row in HRRR_NATIVE.surface if row.parameter is not Parameter.PRESSURE),
    model_levels=(),
    levels_hpa=_LEVELS_HPA,
    aloft=(_HEIGHT, _TEMPERATURE, noaa.DEW_POINT_ALOFT),
)

# From version 16, whose files are in a folder ``atmos``.
GFS_SINCE = datetime(2021, 3, 23, tzinfo=UTC)
GFS_ARCHIVE = replace(GFS_AIR, bases=tuple(it for it in GFS_AIR.bases if hosts.NOMADS not in it))

NARR_SINCE, NARR_UNTIL = datetime(1979, 1, 1, tzinfo=UTC), datetime(2014, 10, 2, tzinfo=UTC)
NARR = Feed(
    slug="narr",
    label="NARR",
    provider="NOAA",
    bases=tuple(
        f"https://www.ncei.noaa.gov/{root}/north-american-regional-reanalysis/access/3-hourly"
        for root in ("oa/prod-model", "data")
    ),
    path="/{run:%Y%m}/{run:%Y%m%d}/narr-a_221_{run:%Y%m%d_%H}00_000.grb",
    layout=Layout.INVENTORIED,
    gate=2,
    run_hours=tuple(range(0, 24, 3)),
    forecast_hours=(0,),
    lag_hours=0,
    domain=Domain(349, 277, (1, 214.5), 32_463, lambert=(50, 253)),
    grid_km=32,
    field_mib=0.15,
    terrain=None,
    surface=(Row(Parameter.PRESSURE, "PRES:sfc"),),
    levels_hpa=_LEVELS_HPA,
    aloft=(_HEIGHT, _TEMPERATURE, Row(Parameter.SPECIFIC_HUMIDITY, "SPFH:{hpa} mb")),
)

# IEM asks for one request for all stations, and not one for each.
ASOS_URL = (
    hosts.IEM + "/cgi-bin/request/asos.py?data=tmpf,dwpf,alti,sknt,drct,wxcodes"
    "&sts={start:%Y-%m-%dT%H:%M}:00Z&ets={end:%Y-%m-%dT%H:%M}:00Z"
    "&tz=UTC&format=onlycomma&latlon=yes&elev=yes&report_type=3,4"
)
RAOB_SINCE = datetime(1946, 1, 2, tzinfo=UTC)
RAOB_URL = hosts.IEM + "/json/raob.py?ts={at:%Y%m%d%H}00"
RAOB_STATIONS_URL = hosts.IEM + "/geojson/network.py?network=RAOB"

# Without tz=UTC, IEM takes the date to be in Chicago's time zone.
IEMRE_URL = hosts.IEM + "/iemre/hourly.py?date={day:%Y-%m-%d}&lat={lat:.3f}&lon={lon:.3f}&tz=UTC"
IEMRE_CELL_DEG = 0.125
IEMRE_BOUNDS = (-126, 23, -65, 50)

N0Q_SINCE = datetime(2010, 11, 13, 16, 25, tzinfo=UTC)
N0Q_URL = hosts.IEM + "/archive/data/{at:%Y/%m/%d}/GIS/uscomp/n0q_{at:%Y%m%d%H%M}.{suffix}"
N0Q_BOUNDS = (-126, 23, -65, 50)
"""West, south, east and north."""
