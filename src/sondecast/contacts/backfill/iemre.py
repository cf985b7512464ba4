"""IEM's hourly reanalysis, at the ends and the middle of a path."""

import json
import math
from collections.abc import Sequence
from datetime import datetime
from functools import cache

from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.archives import Archives, Lookup, NothingError, Reply
from sondecast.contacts.backfill.backlog import CATALOGUE
from sondecast.contacts.backfill.columns import known
from sondecast.contacts.backfill.records import Analysis, Reanalysis
from sondecast.contacts.contact import Contact
from sondecast.contacts.positions import Spot, spots_of
from sondecast.feeds.archives import IEMRE_CELL_DEG, IEMRE_URL
from sondecast.observed.surface import celsius
from sondecast.wire import ContentError, RefusedError, Session

Day = dict[datetime, dict[str, float]]

_KEYS = ("air_temp_f", "dew_point_f", "skyc_%", "uwnd_mps", "vwnd_mps", "hourly_precip_in")
# Its answer for a place outside its domains, and for a year that it has no file of.
_NOT_COVERED = 422


def prepare(contacts: Sequence[Contact], archives: Archives, session: Session) -> Lookup:
    at = CATALOGUE["iemre"].moment_of(contacts[0].at_s)

    @cache
    def day_in(row: int, column: int) -> Reply[Day]:
        url = IEMRE_URL.format(day=at, lat=row * IEMRE_CELL_DEG, lon=column * IEMRE_CELL_DEG)
        try:
            return archives.get(session, url, read_day, empty={})
        except RefusedError as error:
            if error.status != _NOT_COVERED:
                raise
            return Reply({}, synthetic=False)

    def look_up(contact: Contact) -> Answer:
        days = {
            spot: day_in(*(round(degrees / IEMRE_CELL_DEG) for degrees in place))
            for spot, place in spots_of(contact).items()
        }
        spots = [_analysis(s, day.content[at]) for s, day in days.items() if at in day.content]
        if not spots:
            raise NothingError("the reanalysis does not cover this place and hour")
        synthetic = any(day.synthetic for day in days.values())
        detail = f"{len(spots)} of the path's 3 places at {at:%H:%M} UTC"
        record = Reanalysis(synthetic=synthetic, valid_at=at, spots=spots)
        return Answer(contact, "found", detail, record)

    return look_up


def read_day(body: bytes) -> Day:
    """The hours that have any value, with NaN for the rest of theirs."""
    try:
        reply = json.loads(body)
        hours = {
            datetime.fromisoformat(row["valid_utc"]): {
                key: math.nan if row.get(key) is None else float(row[key]) for key in _KEYS
            }
            for row in (reply["data"] if reply not in ({}, []) else ())
        }
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ContentError(f"the reply is not a day of reanalysis: {body[:60]!r}") from error
    return {at: hour for at, hour in hours.items() if not all(map(math.isnan, hour.values()))}


def _analysis(spot: Spot, hour: dict[str, float]) -> Analysis:
    return Analysis(
        spot=spot,
        temperature_c=known(celsius(hour["air_temp_f"])),
        dew_point_c=known(celsius(hour["dew_point_f"])),
        cloud_percent=known(hour["skyc_%"]),
        wind_mps=known(math.hypot(hour["uwnd_mps"], hour["vwnd_mps"])),
        rain_mm=known(25.4 * hour["hourly_precip_in"]),
    )
