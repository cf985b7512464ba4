"""The air along a path, from the HRRR archive."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from sondecast.contacts.backfill.archives import Archives, Lookup, NothingError
from sondecast.contacts.backfill.backlog import SOURCE_TERMS
from sondecast.contacts.backfill.columns import ModelAir, lookup_of
from sondecast.contacts.contact import Contact
from sondecast.errors import SondecastError
from sondecast.feeds.archives import HRRR_ARCHIVE, HRRR_PRESSURE_ARCHIVE
from sondecast.feeds.parameters import TERRAIN
from sondecast.harvest.readings import Points
from sondecast.harvest.step import NotPublishedError, harvest_step
from sondecast.wire import Client, ContentError, FetchError, Session

# The analysis; the forecast made an hour before; and pressure levels, which miss more ducts.
_CHOICES = ((HRRR_ARCHIVE, 0), (HRRR_ARCHIVE, 1), (HRRR_PRESSURE_ARCHIVE, 0))


def prepare(contacts: Sequence[Contact], archives: Archives, _: Session) -> Lookup:
    at = SOURCE_TERMS["hrrr"].moment_of(contacts[0].at_s)
    return lookup_of(contacts, HRRR_ARCHIVE, partial(fetch, archives.client, at))


def fetch(client: Client, at: datetime, points: Points) -> ModelAir:
    """A file that is there but broken is a failure, unless another can stand in for it."""
    broken: SondecastError | None = None
    for feed, hour in _CHOICES:
        try:
            with client.session(feed.bases) as session:
                got = harvest_step(feed, at - timedelta(hours=hour), hour, points, session)
        except (NotPublishedError, ContentError) as error:
            cause = error.__cause__ if isinstance(error, NotPublishedError) else error
            if isinstance(cause, FetchError) and not cause.is_absence:
                broken = broken or cause
            continue
        return ModelAir(
            "native" if got.is_on_native_levels else "pressure",
            got.reference_time,
            got.valid_at,
            got.air(),
            got.ground_m,
            got.rain_mm_h,
            got.readings[TERRAIN].synthetic,
        )
    raise broken or NothingError(f"the archive has no HRRR for {at:%F %H:%M} UTC")
