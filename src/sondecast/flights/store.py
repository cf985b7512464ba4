"""The flights, and their last scores, in the club's database. It is private."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from sondecast.config import Config
from sondecast.flights.flight import Flight, NearestLaunch
from sondecast.flights.scores import Skill
from sondecast.sites import Site
from sondecast.sql import DatabaseError, SqlDatabase

FORMAT_VERSION = 1

_LOCK = 0x464C4954
_METADATA = sa.MetaData()
_FLIGHTS = sa.Table(
    "sondecast_flights",
    _METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("takeoff_s", sa.BigInteger, nullable=False, index=True),
    sa.Column("latitude", sa.Double, nullable=False),
    sa.Column("longitude", sa.Double, nullable=False),
    sa.Column("flight", sa.Text, nullable=False),
)
_ABOUT = sa.Table(
    "sondecast_flights_about",
    _METADATA,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("skill", sa.Text),
)
# A little more than a launch's reach.
_NEAR_DEG = 0.03


class FlightStore(SqlDatabase):
    """Nothing is created until a flight is added."""

    def __init__(self, config: Config) -> None:
        super().__init__(config.database, config.state_folder / "flights.sqlite", _LOCK)

    def exists(self) -> bool:
        """Return whether flights were ever imported. Refuse a store of a newer format."""
        if not self.has_table(_ABOUT):
            return False
        with self.transaction() as connection:
            return self._is_marked(connection)

    def add(self, flights: Iterable[Flight]) -> int:
        """Store those that are new, and return how many."""
        rows = {it.id: _row(it) for it in flights}
        if not rows:
            return 0
        with self.creating() as connection:
            _METADATA.create_all(connection)
            if not self._is_marked(connection):
                connection.execute(sa.insert(_ABOUT), {"version": FORMAT_VERSION})
            held = {*connection.scalars(sa.select(_FLIGHTS.c.id).where(_FLIGHTS.c.id.in_(rows)))}
            if new := [row for key, row in rows.items() if key not in held]:
                connection.execute(sa.insert(_FLIGHTS), new)
        return len(new)

    def remove(self, ids: Iterable[str]) -> None:
        """Delete flights, and the scores that they are part of."""
        with self.transaction() as connection:
            if self.file:
                connection.exec_driver_sql("PRAGMA secure_delete = ON")
            for each in ids:
                connection.execute(sa.delete(_FLIGHTS).filter_by(id=each))
            connection.execute(sa.update(_ABOUT).values(skill=None))

    def flights(
        self,
        sites: Sequence[Site],
        launch: Site | None = None,
        between: tuple[datetime, datetime] | None = None,
    ) -> Iterator[Flight]:
        """Yield the flights in order of take-off, each with its launch among ``sites``, if any."""
        nearest = NearestLaunch(sites)
        for row in self._rows(sa.select(_FLIGHTS), launch, between):
            site = nearest(row.latitude, row.longitude)
            if launch is None or (site and site.slug == launch.slug):
                flight = msgspec.json.decode(row.flight, type=Flight)
                yield flight.from_launch(site) if site else flight

    def takeoffs_s(self, sites: Sequence[Site], launch: Site) -> list[int]:
        """Return when each flight from a launch took off, without reading the flights."""
        nearest, columns = NearestLaunch(sites), _FLIGHTS.c["takeoff_s", "latitude", "longitude"]
        found = (
            (it, nearest(it.latitude, it.longitude))
            for it in self._rows(sa.select(*columns), launch)
        )
        return [row.takeoff_s for row, site in found if site and site.slug == launch.slug]

    def skill(self) -> Skill | None:
        """Return the scores as they were last worked out."""
        if not self.exists():
            return None
        with self.transaction() as connection:
            stored = connection.scalar(sa.select(_ABOUT.c.skill))
        return msgspec.json.decode(stored, type=Skill) if stored else None

    def keep_skill(self, skill: Skill) -> None:
        with self.transaction() as connection:
            connection.execute(sa.update(_ABOUT).values(skill=msgspec.json.encode(skill).decode()))

    def _rows(
        self,
        query: "sa.Select[*tuple[Any, ...]]",
        launch: Site | None,
        between: tuple[datetime, datetime] | None = None,
    ) -> Iterator[Any]:
        if not self.exists():
            return
        if launch:
            query = query.where(sa.func.abs(_FLIGHTS.c.latitude - launch.latitude) <= _NEAR_DEG)
        if between:
            start_s, end_s = (int(it.timestamp()) for it in between)
            query = query.where(_FLIGHTS.c.takeoff_s.between(start_s, end_s - 1))
        with self.transaction() as connection:
            ordered = query.order_by(_FLIGHTS.c.takeoff_s, _FLIGHTS.c.id)
            yield from connection.execution_options(yield_per=200).execute(ordered)

    def _is_marked(self, connection: sa.Connection) -> bool:
        version = connection.scalar(sa.select(_ABOUT.c.version))
        if version and version > FORMAT_VERSION:
            raise DatabaseError(f"the flights in {self} were kept by a newer Sondecast; upgrade")
        return bool(version)


def _row(flight: Flight) -> dict[str, object]:
    return {
        "id": flight.id,
        "takeoff_s": int(flight.takeoff_at.timestamp()),
        "latitude": flight.latitude,
        "longitude": flight.longitude,
        "flight": msgspec.json.encode(flight).decode(),
    }
