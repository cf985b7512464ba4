"""HRRR's hourly ``wrfnat`` files: the real order and wording, with fewer fields and levels."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sondecast.standin import noaa
from sondecast.standin.items import HYBRID_HEIGHTS_M, WHOLE_COLUMN, Item
from sondecast.standin.model import Model

_LAST_HOURLY = 18
_ARCHIVE_SINCE, _VERSION_2 = datetime(2014, 7, 30, tzinfo=UTC), datetime(2016, 8, 23, tzinfo=UTC)


class _Hourly(Model):
    def contents_of(self, part: str, run: datetime, hour: int) -> list[Item]:
        """Names and order changed between versions. How they differ here is made up."""
        items = super().contents_of(part, run, hour) if run >= _ARCHIVE_SINCE else []
        if run >= _VERSION_2:
            return items
        kept = (item for item in items if item.variable not in ("CLMR", "PRATE"))
        renamed = (replace(it, level=WHOLE_COLUMN) if it.variable == "REFC" else it for it in kept)
        return sorted(renamed, key=lambda item: item.variable)

    def has_published(self, run: datetime, hour: int, now: datetime) -> bool:
        """Hour 0 comes after 51 minutes and hour 18 after 86. Every sixth run goes on to 48."""
        if hour not in self.hours or (hour > _LAST_HOURLY and run.hour % 6):
            return False
        minutes = 51 + 35 * min(hour, _LAST_HOURLY) / _LAST_HOURLY + 0.8 * max(0, hour - 18)
        return run + timedelta(minutes=minutes) <= now


def _contents(_: str, __: int, hour: int) -> list[Item]:
    return [
        *(
            Item(variable, f"{level} hybrid level")
            for level in range(1, len(HYBRID_HEIGHTS_M) + 1)
            for variable in ("PRES", "CLMR", "HGT", "TMP", "SPFH", "VVEL")
        ),
        Item("REFC", "entire atmosphere"),
        Item("GUST"),
        Item("HGT", "1000 mb"),
        Item("PRES"),
        Item("HGT"),
        Item("TMP"),
        Item("TMP", "2 m above ground"),
        Item("SPFH", "2 m above ground"),
        Item("PRATE", factor=min(hour, 1)),
        Item("HPBL"),
    ]


_SIBLING = next(model for model in noaa.MODELS if model.name == "hrrr-conus")
_NATIVE = replace(
    _SIBLING,
    name="hrrr-native",
    path="/hrrr.{day}/conus/hrrr.t{run}z.wrfnatf{hour:02}.grib2",
    contents=_contents,
    run_hours=range(24),
)
MODEL = _Hourly(**vars(_NATIVE))
