"""List the sources, and work out which contacts each still has to be asked about.

It is all in the contacts' database, so a kill loses nothing.
"""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from sondecast.contacts.contact import SOURCES, Contact, FindingSource, FindingState, phrases_text
from sondecast.contacts.database import (
    CONTACTS,
    FINDINGS,
    Condition,
    ContactsDatabase,
    contacts_where,
)
from sondecast.contacts.documents import LABEL, span_number
from sondecast.feeds import archives
from sondecast.language import Phrase, tr_later
from sondecast.physics.radio import BANDS

_LONGEST_PATH_KM = 3000
# On 50 and 70 MHz. Meteor scatter and short sporadic E begin at about the second distance. From
# the first, troposcatter is too weak for most stations' speech, and back scatter is as likely.
SKY_WAVE_POSSIBLE_KM, _SKY_WAVE_LIKELY_KM = 300, 500
NOT_TROPOSPHERIC = {
    "AS": tr_later("aircraft scatter"),
    "AUE": tr_later("auroral E"),
    "AUR": tr_later("aurora"),
    "BS": tr_later("back scatter"),
    "ECH": Phrase("EchoLink"),
    "EME": tr_later("moonbounce"),
    "ES": tr_later("sporadic E"),
    "F2": tr_later("F2 layer"),
    "FAI": tr_later("field-aligned irregularities"),
    "INTERNET": tr_later("internet"),
    "ION": tr_later("ionoscatter"),
    "IRL": Phrase("IRLP"),
    "MS": tr_later("meteor scatter"),
    "RPT": tr_later("repeater"),
    "SAT": tr_later("satellite"),
    "TEP": tr_later("trans-equatorial propagation"),
}
"""By ADIF's ``PROP_MODE``."""

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)

HAS_SKY_WAVES = CONTACTS.c.band.in_([band.name for band in BANDS if band.has_sky_waves])

NOT_ASKED = "not asked: "
"""How the stored English of ``not_asked`` begins. Logbooks hold it, so it must never change."""
WAS_ASKED = ~FINDINGS.c.detail.startswith(NOT_ASKED)
OUT_OF_SCOPE: tuple[tuple[Condition, Phrase], ...] = (
    (CONTACTS.c.distance_km.is_(None), tr_later("one end has no locator")),
    (
        CONTACTS.c.band.not_in([band.name for band in BANDS]),
        tr_later("the band is not one that is scored"),
    ),
    (
        HAS_SKY_WAVES & (CONTACTS.c.distance_km > _SKY_WAVE_LIKELY_KM),
        tr_later(
            "over {distance} km on this band, it was more likely sporadic E, meteor scatter or F2 "
            "than the troposphere",
            distance=_SKY_WAVE_LIKELY_KM,
        ),
    ),
    (
        CONTACTS.c.distance_km > _LONGEST_PATH_KM,
        tr_later("the path is over {distance} km", distance=_LONGEST_PATH_KM),
    ),
    (
        sa.func.coalesce(CONTACTS.c.declared_propagation, "").in_(NOT_TROPOSPHERIC),
        tr_later("the log says that it was not by way of the troposphere"),
    ),
)


def not_asked(reason: Phrase) -> Phrase:
    """Return the detail of an answer for which no archive was needed."""
    return tr_later("not asked: {reason}", reason=reason)


class SourceTerms(NamedTuple):
    """Which contacts a source is asked about, when, and how many at once."""

    prepare: str
    """``module:function``. It takes a ``Batch``, and returns a ``Lookup``."""
    span: timedelta
    """Contacts that are nearest to the same multiple of this are done together."""
    lag: timedelta | None = None
    """How long after a contact the archive has its weather. ``None`` for what is not weather."""
    since: datetime | None = None
    until: datetime | None = None

    @property
    def span_s(self) -> int:
        return int(self.span.total_seconds())

    def moment_of(self, at_s: int) -> datetime:
        """Return the moment of the batch that a contact at this time belongs to."""
        return datetime.fromtimestamp((at_s + self.span_s // 2) // self.span_s * self.span_s, UTC)


SOURCE_TERMS: dict[FindingSource, SourceTerms] = {
    "hrrr": SourceTerms("columns:prepare", _HOUR, 3 * _HOUR, archives.HRRR_SINCE),
    "narr": SourceTerms(
        "columns:prepare", 3 * _HOUR, 0 * _HOUR, archives.NARR_SINCE, archives.NARR_UNTIL
    ),
    # Soon, while the map still has the hour. For the archive, an earlier run's forecast will do.
    "world": SourceTerms("world:prepare", 3 * _HOUR, _HOUR / 6, archives.GFS_SINCE),
    # A launch may be six hours after the contact.
    "weather": SourceTerms("weather:prepare", _HOUR, 9 * _HOUR, archives.RAOB_SINCE),
    # Its newest hours are filled from forecasts.
    "iemre": SourceTerms("weather:prepare_reanalysis", _HOUR, _DAY),
    "radar": SourceTerms("radar:prepare", _HOUR, _HOUR, archives.N0Q_SINCE),
    "terrain": SourceTerms("terrain:prepare", 30 * _DAY),
    "mechanism": SourceTerms("mechanism:prepare", 30 * _DAY),
}


class Backlog:
    """The answers that are still owed.

    If it ``is_impatient``, what has failed is owed at once, and not after its pause.
    """

    def __init__(self, database: ContactsDatabase, is_impatient: bool = False) -> None:
        self._database, self._is_impatient = database, is_impatient

    def is_settled(self) -> bool:
        """Return whether every answer is in and none is due. This is far quicker than a list."""
        count = sa.select(sa.func.count())
        due = count.where(FINDINGS.c.due_at_s <= time.time())
        queries = count.select_from(CONTACTS), count.select_from(FINDINGS), due
        with self._database.transaction() as connection:
            contacts, findings, overdue = (connection.scalar(query) or 0 for query in queries)
        return findings == len(SOURCES) * contacts and not overdue

    def dismiss_needless(self) -> None:
        """Answer for the contacts that an archive cannot help, so that no download is begun."""
        for source in (source for source in SOURCES if source != "mechanism"):
            reasons = [(when, not_asked(why)) for when, why in _needless(source)]
            needless = sa.select(
                CONTACTS.c.id,
                sa.literal(source),
                sa.literal("nothing"),
                sa.case(*((when, why.in_english()) for when, why in reasons)),
                sa.case(*((when, phrases_text([why])) for when, why in reasons)),
                sa.literal(time.time()),
            ).where(sa.or_(*(when for when, _ in reasons)), ~_has_finding(source))
            with self._database.transaction() as connection:
                if not connection.execute(needless.limit(1)).first():
                    continue
            names = ["contact_id", "source", "state", "detail", "phrases", "at_s"]
            with self._database.writing() as connection:
                connection.execute(FINDINGS.insert().from_select(names, needless))

    def batches(self, source: FindingSource) -> dict[datetime, int]:
        """Count the contacts that are owed an answer at each moment, newest first."""
        span_s = SOURCE_TERMS[source].span_s
        number = span_number(span_s, span_s // 2).label("number")
        owed = sa.select(number).where(self._is_owed(source)).subquery()
        with self._database.transaction() as connection:
            counts = connection.execute(sa.select(owed, sa.func.count()).group_by(owed.c.number))
            return {
                datetime.fromtimestamp(each * span_s, UTC): count
                for each, count in sorted(counts, reverse=True)
            }

    def contacts(self, source: FindingSource, moment: datetime) -> list[Contact]:
        """Return the contacts of one batch, in order of time."""
        span_s = SOURCE_TERMS[source].span_s
        first_s = int(moment.timestamp()) - span_s // 2
        is_in_batch = CONTACTS.c.at_s.between(first_s, first_s + span_s - 1)
        with self._database.transaction() as connection:
            return [*contacts_where(connection, is_in_batch, self._is_owed(source))]

    def tally(self) -> dict[FindingSource, Counter[FindingState | None]]:
        """Count each source's contacts by state. ``None`` counts those with no answer yet."""
        keys = FINDINGS.c.source, FINDINGS.c.state
        with self._database.transaction() as connection:
            total = connection.scalar(sa.select(sa.func.count()).select_from(CONTACTS)) or 0
            tally = {source: Counter[FindingState | None]({None: total}) for source in SOURCES}
            for source, state, count in connection.execute(
                sa.select(*keys, sa.func.count()).group_by(*keys)
            ):
                tally[source].update({state: count, None: -count})
        return tally

    def labels(self) -> Counter[str]:
        query = sa.select(LABEL, sa.func.count()).group_by(LABEL)
        with self._database.transaction() as connection:
            return Counter({row[0]: row[1] for row in connection.execute(query)})

    def reopen(self, source: FindingSource) -> None:
        """Make this source due again for every contact. The old answers stand until new come."""
        with self._database.writing() as connection:
            rows = FINDINGS.update().where(FINDINGS.c.source == source, WAS_ASKED)
            connection.execute(rows.values(due_at_s=0))

    def _is_owed(self, source: FindingSource) -> Condition:
        now_s, lag = time.time(), SOURCE_TERMS[source].lag
        is_due = FINDINGS.c.due_at_s <= now_s
        if self._is_impatient:
            is_due |= FINDINGS.c.due_at_s.is_not(None) & (FINDINGS.c.state != "nothing")
        is_new = ~_has_finding(source)
        if source == "mechanism":
            is_new &= _has_finding("terrain")
        else:
            is_new &= ~sa.or_(*(when for when, _ in _needless(source)))
        if lag is not None:
            is_new &= CONTACTS.c.at_s <= int(now_s - lag.total_seconds())
        return is_new | _has_finding(source, is_due)


def _has_finding(source: FindingSource, *conditions: Condition) -> Condition:
    is_its = FINDINGS.c.contact_id == CONTACTS.c.id, FINDINGS.c.source == source
    return sa.exists().where(*is_its, *conditions)


def _needless(source: FindingSource) -> list[tuple[Condition, Phrase]]:
    """Return the contacts that a source cannot help, each with the reason."""
    terms, reasons = SOURCE_TERMS[source], [*OUT_OF_SCOPE]
    if since := terms.since:
        why = tr_later("the archive begins on {date}", date=f"{since:%F}")
        reasons.append((CONTACTS.c.at_s < since.timestamp(), why))
    if until := terms.until:
        why = tr_later("the archive ends before {date}", date=f"{until:%F}")
        reasons.append((CONTACTS.c.at_s >= until.timestamp(), why))
    return reasons
