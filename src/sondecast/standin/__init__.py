"""Imitate the providers' servers over a synthetic atmosphere, for the demo and the tests.

>>> with Server(StandIn().resolve) as server:
...     Client(mirror=server.url)

Its names and layouts follow the providers' real files. It may not import the feed declarations,
or a wrong declaration would pass its own test.
"""

from datetime import UTC, datetime, timedelta

from sondecast.standin import land
from sondecast.standin.atmosphere import Climate, SyntheticAir
from sondecast.standin.goes import Goes
from sondecast.standin.grids import Area
from sondecast.standin.iem import Iem
from sondecast.standin.messages import ForecastHour
from sondecast.standin.narr import Narr
from sondecast.standin.providers import MODELS, Providers
from sondecast.standin.radar import Mrms, N0q
from sondecast.standin.server import Body, Resolve, Server
from sondecast.standin.synthetic import SyntheticPayloads

__all__ = ["KOOTENAYS", "Area", "Server", "StandIn"]

KOOTENAYS = Area(west=-117.9, south=49.0, east=-117.1, north=49.6)
"""Mountains that every model covers."""


class StandIn:
    """Makes the files of every feed, cut to ``area``.

    With ``now`` its clock stands still until ``now`` is changed. A front crosses the area at
    ``front_at``; by default, on the local evening of its second day.
    """

    def __init__(
        self,
        area: Area = KOOTENAYS,
        now: datetime | None = None,
        seed: int = 0,
        front_at: datetime | None = None,
    ) -> None:
        self.now, middle = now, (area.west + area.east) / 2
        today = self._clock().replace(hour=0, minute=0, second=0, microsecond=0)
        self.climate = Climate(seed, front_at or today + timedelta(hours=43 - middle / 15), middle)
        self._payloads = SyntheticPayloads(self.climate, area)
        self.iem = Iem(self.climate, area, self._clock)
        self._resolvers: list[Resolve] = [
            Providers(self._payloads, self._clock).resolve,
            Goes(self.climate, area, self._clock).resolve,
            Mrms(self.climate, area, self._clock).resolve,
            self.iem.resolve,
            N0q(self.climate, area, self._clock).resolve,
            Narr(self._payloads, area).resolve,
            land.resolve,
        ]

    def resolve(self, host: str, path: str) -> Body | None:
        """Return the file at a provider's host and path, or ``None`` if there is none."""
        return next(filter(None, (resolve(host, path) for resolve in self._resolvers)), None)

    def air(self, model: str, run: datetime, hour: int, member: int | None = None) -> SyntheticAir:
        """Return the weather at a model's gridpoints before packing, which a build should find."""
        return self._payloads.air(ForecastHour(MODELS[model], run, hour, member))

    def _clock(self) -> datetime:
        return self.now or datetime.now(UTC)
