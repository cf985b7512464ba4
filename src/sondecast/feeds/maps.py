"""The models that the radio map can be made from, and what it usually takes of each."""

from dataclasses import replace

from sondecast.config import MapSchedule
from sondecast.feeds.declaration import Row
from sondecast.feeds.dwd import CREDIT, ICON_D2_NATIVE, ICON_EU_NATIVE
from sondecast.feeds.noaa import ALOFT, GFS, HRRR_NATIVE
from sondecast.feeds.parameters import Parameter
from sondecast.language import marked

# Its relative humidity is over ice in cold air, which would give too little vapour.
GFS_AIR = replace(
    GFS,
    forecast_hours=(*range(120), *range(120, 145, 3)),
    land_mask=None,
    surface=(Row(Parameter.RAIN_RATE, "PRATE:surface", optional=True),),
    levels_hpa=(1000, 975, 950, 925, 900, 850, 800, 750, 700, 650),
    lower_hpa=(),
    higher_hpa=(600, 550, 500, 450, 400),
    aloft=(*ALOFT[:2], Row(Parameter.SPECIFIC_HUMIDITY, "SPFH:{hpa} mb")),
)

MAP_MODELS = {
    HRRR_NATIVE: MapSchedule(last_hour=18),
    ICON_D2_NATIVE: MapSchedule(runs=(3, 15), last_hour=24),
    ICON_EU_NATIVE: MapSchedule(runs=(0, 12), last_hour=72, step_hours=3),
    GFS_AIR: MapSchedule(runs=(0, 12), last_hour=144, step_hours=3),
}
MAP_FEEDS = {feed.slug: feed for feed in MAP_MODELS}
"""By slug. One that also makes windgrams is the same files, read for other fields."""

CREDITS: dict[str, tuple[str, str | None]] = {
    "NOAA": (marked("Derived from NOAA's models; NOAA does not endorse it"), None),
    "DWD": CREDIT,
    "ECCC": (
        marked("Data Source: Environment and Climate Change Canada"),
        "https://eccc-msc.github.io/open-data/licence/readme_en/",
    ),
}
"""By provider: the words that go with its numbers, and the licence that they must link to."""
