"""Declare NOAA's models, with the order, near-duplicates and wording of their real inventories.

The files have fewer fields and levels than the real ones.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from sondecast.standin.grids import ProviderGrid
from sondecast.standin.items import HYBRID_HEIGHTS_M, WHOLE_COLUMN, Item
from sondecast.standin.messages import ProviderModel

_NOMADS = "nomads.ncep.noaa.gov/pub/data/nccf/com"
_EVERY_25_HPA = range(400, 1001, 25)
_CONUS_3_KM = ProviderGrid(1799, 1059, 21.138123, 237.280472, 3000, lambert=(38.5, 262.5))
_SMOKE = "aerosol=Particulate organic matter dry:aerosol_size <2.5e-06:"
_DUST = "aerosol=Dust dry:aerosol_size <2.5e-06:"
_SMOKE_IN_KG_FROM = datetime(2021, 12, 21, 18, tzinfo=UTC)
_LAST_HOURLY = 18
_ARCHIVE_SINCE, _VERSION_2 = datetime(2014, 7, 30, tzinfo=UTC), datetime(2016, 8, 23, tzinfo=UTC)


def _at(level: str, variables: str) -> list[Item]:
    return [Item(variable, level) for variable in variables.split()]


def _over(statistic: str, since: int, variables: str, level: str = "surface") -> list[Item]:
    return [replace(item, statistic=statistic, since=since) for item in _at(level, variables)]  # type: ignore[arg-type]


def _aloft(levels_hpa: range | tuple[int, ...], variables: str) -> list[Item]:
    return [item for hpa in levels_hpa for item in _at(f"{hpa} mb", variables)]


def _paired(items: list[Item]) -> list[Item]:
    return [replace(item, shares_message=item.variable == "VGRD") for item in items]


def _aerosols(variable: str, level: str) -> list[Item]:
    return [
        Item(variable, level, aerosol=62010, qualifier=_SMOKE),
        Item(variable, level, aerosol=62001, qualifier=_DUST, factor=0.1),
    ]


_LAYERS = [
    Item("LCDC", "low cloud layer"),
    Item("MCDC", "middle cloud layer"),
    Item("HCDC", "high cloud layer"),
]
_GROUND = _at("surface", "PRES HGT TMP LAND")
_TEN_METRES = _at("10 m above ground", "UGRD VGRD")


def _hrrr(_: str, __: datetime, hour: int) -> list[Item]:
    return [
        *_aloft(_EVERY_25_HPA, "HGT TMP RH DPT SPFH VVEL UGRD VGRD ABSV"),
        Item("GUST"),
        Item("MSLMA", "mean sea level"),
        *_at("80 m above ground", "UGRD VGRD"),
        *_GROUND,
        *_at("2 m above ground", "TMP SPFH DPT RH"),
        Item("MASSDEN", "8 m above ground", former_unit=(_SMOKE_IN_KG_FROM, 1e9)),
        *_TEN_METRES,
        Item("PRATE", factor=min(hour, 1)),
        Item("APCP", statistic="acc"),
        *(_over("acc", hour - 1, "APCP") if hour > 1 else []),
        *_at("surface", "SHTFL LHTFL CAPE CIN"),
        *_at(WHOLE_COLUMN, "AOTK COLMD"),
        *_LAYERS,
        Item("TCDC", "entire atmosphere"),
        *_at("surface", "DSWRF HPBL"),
        Item("CAPE", "180-0 mb above ground", factor=0.7),
    ]


def _hrrr_native(_: str, run: datetime, hour: int) -> list[Item]:
    """Return a file's fields. Names and order changed between versions; how is made up here."""
    levels = (f"{number} hybrid level" for number in range(1, len(HYBRID_HEIGHTS_M) + 1))
    items = [
        *(item for level in levels for item in _at(level, "PRES CLMR HGT TMP SPFH VVEL")),
        Item("REFC", "entire atmosphere" if run >= _VERSION_2 else WHOLE_COLUMN),
        Item("GUST"),
        Item("HGT", "1000 mb"),
        *_at("surface", "PRES HGT TMP"),
        *_at("2 m above ground", "TMP SPFH"),
        Item("PRATE", factor=min(hour, 1)),
        Item("HPBL"),
    ]
    if run >= _VERSION_2:
        return items
    kept = (item for item in items if item.variable not in ("CLMR", "PRATE"))
    return sorted(kept, key=lambda item: item.variable) if run >= _ARCHIVE_SINCE else []


def _gfs(_: str, __: datetime, hour: int) -> list[Item]:
    since = (hour - 1) // 6 * 6
    levels = (*range(400, 901, 50), 925, 950, 975, 1000)
    clouds = [*_LAYERS, Item("TCDC", "entire atmosphere")]
    items = [
        Item("PRMSL", "mean sea level"),
        Item("GUST"),
        *_aloft(levels, "HGT TMP RH TCDC SPFH VVEL DZDT UGRD VGRD ABSV"),
        Item("MSLET", "mean sea level", factor=1.001),
        *_GROUND,
        *_at("2 m above ground", "TMP SPFH DPT RH"),
        *_TEN_METRES,
        Item("PRATE"),
        *_over("ave", since, "PRATE"),
        # Up to hour 6 these two lines read the same.
        *_over("acc", since, "APCP"),
        *_over("acc", 0, "APCP"),
        *_over("ave", since, "LHTFL SHTFL"),
        *_at("surface", "CAPE CIN"),
        *(each for i in clouds for each in (i, replace(i, statistic="ave", since=since))),
        Item("HPBL"),
        *_over("ave", since, "DSWRF"),
    ]
    return [item for item in items if hour or not item.statistic]


def _rrfs(part: str, _: datetime, hour: int) -> list[Item]:
    if part == "prslev":
        return _aloft(_EVERY_25_HPA, "HGT TMP RH DPT SPFH DZDT UGRD VGRD ABSV")
    items = [
        Item("GUST"),
        Item("MSLET", "mean sea level"),
        *_GROUND,
        *_at("2 m above ground", "TMP SPFH DPT RH"),
        *_aerosols("MASSDEN", "8 m above ground"),
        *_TEN_METRES,
        Item("PRATE"),
        *_over("acc", hour - 1, "APCP"),
        *_over("acc", 0, "APCP"),
        *_over("ave", hour - 1, "LHTFL SHTFL"),
        *_at("surface", "SHTFL LHTFL CAPE CIN"),
        Item("AOTK", WHOLE_COLUMN),
        *_aerosols("COLMD", WHOLE_COLUMN),
        Item("TCDC", "boundary layer cloud layer", factor=0.5),
        *_LAYERS,
        Item("TCDC", WHOLE_COLUMN),
        *_over("ave", hour - 1, "TCDC", WHOLE_COLUMN),
        Item("HPBL"),
    ]
    return items if part == "2dfld" else []


def _nam(part: str, run: datetime, hour: int) -> list[Item]:
    pressure, cloud = Item("PRMSL", "mean sea level"), Item("TCDC", WHOLE_COLUMN)
    if part == "awip12":
        return [pressure, *_LAYERS, cloud]
    bucket_h = 3 if run.hour % 12 else 12
    since = (hour - 1) // bucket_h * bucket_h
    items = [
        pressure,
        Item("GUST"),
        *_aloft(_EVERY_25_HPA, "HGT TMP RH VVEL UGRD VGRD ABSV"),
        *_GROUND,
        *_at("2 m above ground", "TMP DPT RH"),
        *_TEN_METRES,
        *_over("acc", since, "APCP"),
        *_at("surface", "CAPE CIN HPBL SHTFL LHTFL"),
        cloud,
        *(_over("acc", hour - 3, "APCP") if hour % 3 == 0 and since != hour - 3 else []),
    ]
    return _paired(items) if part == "awphys" else []


def _nest(_: str, __: datetime, hour: int) -> list[Item]:
    since = (hour - 1) // 3 * 3
    items = [
        Item("PRMSL", "mean sea level"),
        Item("GUST"),
        *_aloft(_EVERY_25_HPA, "HGT TMP RH DPT VVEL UGRD VGRD ABSV"),
        *_GROUND,
        *_at("2 m above ground", "TMP DPT RH"),
        *_TEN_METRES,
        *_over("ave", since, "LHTFL SHTFL"),
        *_at("surface", "SHTFL LHTFL CAPE CIN"),
        *_LAYERS,
        Item("HPBL"),
        *_over("acc", since, "APCP"),
        Item("TCDC", WHOLE_COLUMN),
    ]
    return _paired(items)


class _NativeHrrr(ProviderModel):
    """HRRR's hourly ``wrfnat`` files."""

    def has_published(self, run: datetime, hour: int, now: datetime) -> bool:
        """Return whether the hour has come: hour 0 after 51 minutes, and hour 18 after 86.

        Every sixth run goes on to hour 48.
        """
        if hour not in self.hours or (hour > _LAST_HOURLY and run.hour % 6):
            return False
        minutes = 51 + 35 * min(hour, _LAST_HOURLY) / _LAST_HOURLY + 0.8 * max(0, hour - 18)
        return run + timedelta(minutes=minutes) <= now


_noaa = partial(
    ProviderModel,
    centre=7,
    packing="grid_complex_spatial_differencing",
    run_hours=(0, 6, 12, 18),
    has_index=True,
)
_nam_family = partial(
    _noaa,
    roots=("noaa-nam-pds.s3.amazonaws.com",),
    complete_after=timedelta(hours=2, minutes=40),
    last_run=datetime(2026, 11, 3, 6, tzinfo=UTC),
)

_HRRR = _noaa(
    name="hrrr-conus",
    roots=(
        "noaa-hrrr-bdp-pds.s3.amazonaws.com",
        "storage.googleapis.com/high-resolution-rapid-refresh",
        "noaahrrr.blob.core.windows.net/hrrr",
        f"{_NOMADS}/hrrr/prod",
    ),
    path="/hrrr.{day}/conus/hrrr.t{run}z.wrfprsf{hour:02}.grib2",
    contents=_hrrr,
    grid=_CONUS_3_KM,
    hours=range(49),
    complete_after=timedelta(hours=1, minutes=47),
)
_NATIVE = replace(
    _HRRR,
    name="hrrr-native",
    path="/hrrr.{day}/conus/hrrr.t{run}z.wrfnatf{hour:02}.grib2",
    contents=_hrrr_native,
    run_hours=range(24),
)

MODELS = (
    _HRRR,
    _NativeHrrr(**vars(_NATIVE)),
    _noaa(
        name="gfs",
        roots=(
            "noaa-gfs-bdp-pds.s3.amazonaws.com",
            "storage.googleapis.com/global-forecast-system",
            "noaagfs.blob.core.windows.net/gfs",
            f"{_NOMADS}/gfs/prod",
        ),
        path="/gfs.{day}/{run}/atmos/gfs.t{run}z.pgrb2.0p25.f{hour:03}",
        contents=_gfs,
        grid=ProviderGrid(1440, 721, 90, 0, 0.25, southward=True),
        hours=(*range(120), *range(120, 385, 3)),
        complete_after=timedelta(hours=5, minutes=15),
    ),
    _noaa(
        name="rrfs",
        roots=("noaa-rrfs-ops-pds.s3.amazonaws.com", f"{_NOMADS}/rrfs/prod"),
        path="/rrfs.{day}/{run}/rrfs.t{run}z.{part}.3km.f{hour:03}.conus.grib2",
        contents=_rrfs,
        grid=_CONUS_3_KM,
        hours=range(1, 85),
        complete_after=timedelta(hours=3, minutes=33),
    ),
    _nam_family(
        name="nam-conus-nest",
        path="/nam.{day}/nam.t{run}z.conusnest.hiresf{hour:02}.tm00.grib2",
        contents=_nest,
        grid=replace(_CONUS_3_KM, first_lat=21.138, first_lon=237.28),
        hours=range(1, 61),
    ),
    _nam_family(
        name="nam",
        path="/nam.{day}/nam.t{run}z.{part}{hour:02}.tm00.grib2",
        contents=_nam,
        grid=ProviderGrid(614, 428, 12.19, 226.541, 12191, lambert=(25, 265)),
        hours=(*range(1, 37), *range(39, 85, 3)),
    ),
)
