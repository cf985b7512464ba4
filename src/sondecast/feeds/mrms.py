"""Rain as NOAA's radar mosaic measures it."""

from dataclasses import dataclass
from datetime import timedelta

from sondecast.feeds.parameters import Code


@dataclass(frozen=True, kw_only=True)
class RadarFeed:
    """A gzipped GRIB message of rain in mm/h. Any negative value marks "not known"."""

    slug: str
    label: str
    provider: str
    urls: tuple[str, ...]
    """Format strings of ``at`` (a datetime), in order of preference."""
    every: timedelta
    code: Code
    highest_mm_h: float


_NAME = "PrecipRate_00.00_{at:%Y%m%d-%H%M}00.grib2.gz"

MRMS = RadarFeed(
    slug="mrms",
    label="MRMS PrecipRate",
    provider="NOAA",
    urls=(
        "https://noaa-mrms-pds.s3.amazonaws.com/CONUS/PrecipRate_00.00/{at:%Y%m%d}/MRMS_" + _NAME,
        "https://mrms.ncep.noaa.gov/2D/PrecipRate/MRMS_" + _NAME,
        "https://mtarchive.geol.iastate.edu/{at:%Y/%m/%d}/mrms/ncep/PrecipRate/" + _NAME,
    ),
    every=timedelta(minutes=2),
    code=(209, 6, 1),
    highest_mm_h=3600,
)
