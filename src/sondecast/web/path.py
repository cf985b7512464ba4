"""``/path/``, and the routes that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import msgspec
from fastapi import Depends, Query, Request, Response

from sondecast.chart.path_profile import render_path_profile
from sondecast.chart.path_sheet import WIDTHS_PX, PathStyle
from sondecast.chart.theme import ThemeName
from sondecast.clock import time_zone
from sondecast.config import Station
from sondecast.contract.maps import JsonObject
from sondecast.language import marked
from sondecast.path_drawings import PathDrawings
from sondecast.physics.path.link import Link
from sondecast.radio.equipment import usual_band
from sondecast.radio.paths.document import PathForecast, Side
from sondecast.radio.paths.forecast import STANDARD
from sondecast.radio.paths.moments import chosen_hour
from sondecast.radio.paths.options import STANDARD_HOUR
from sondecast.radio.paths.stations import Stations, own_end
from sondecast.sites.locators import Place, parse_place
from sondecast.units import UnitSystem
from sondecast.web.access import HasKey
from sondecast.web.backend import Backend, Page, Section, Served
from sondecast.web.equipment import AskedEquipment, text_parameter
from sondecast.web.path_work import PathJob, PathWork
from sondecast.web.responses import JSON, REVALIDATE, SVG, Cached, Router, blaming

router = Router(prefix="/api", tags=["Paths"])

Hours = Literal["all", "some", "none"]
_HOURS = (
    "How many to solve: `none` is standard air at once, and `some` those that a moment's work "
    "adds. Ask again while the answer has `pendingHours`, or `rover` lacks some hours."
)


@dataclass(frozen=True)
class _Asked:
    request: Request
    backend: Backend
    places: tuple[Place, Place]
    stations: Stations

    @property
    def work(self) -> PathWork:
        return self.backend.part(PathWork)

    async def solved(self, hours: Hours, moved: Side | None = None) -> tuple[PathJob, PathForecast]:
        work, request, now = self.work, self.request, self.backend.now()
        begin = partial(PathJob.begin, work, self.places, self.stations, now)
        turns = work.quick if work.has_ground(self.places) else work.fetching
        job = await turns.call(request, partial(begin, with_hours=hours != "none"))
        steps = job.steps(moved)
        if await work.quick.call(request, partial(next, steps, False)):
            await (work.solving.finish if hours == "all" else work.solving.take_one)(request, steps)
        return job, await work.quick.call(request, job.document)

    def answer(self, content: bytes, media_type: str) -> Response:
        """Keep an answer that shows the station out of any proxy."""
        is_public = self.stations.own_side is None
        return Cached(content, media_type, REVALIDATE if is_public else f"private, {REVALIDATE}")


def _asked(
    start: Annotated[
        str, text_parameter("A locator, or LAT,LON", alias="from", examples=["EM13qc"])
    ],
    end: Annotated[
        str, text_parameter("The same, up to 1,000 km away", alias="to", examples=["EM12kx"])
    ],
    typed: AskedEquipment,
    backend: Served,
    has_key: HasKey,
    request: Request,
) -> _Asked:
    with blaming("from"):
        start_place = parse_place(start)
    with blaming("to"):
        end_place = parse_place(end)
    places = start_place, end_place
    own = own_end(backend.config, places) if has_key else None
    backend.part(PathWork)  # Made here, as the first may take too long for the event loop.
    return _Asked(request, backend, places, typed.stations(own))


@dataclass(frozen=True)
class _ProfileStyle:
    theme: ThemeName = "light"
    units: UnitSystem = "metric"
    width: Annotated[int, Query(ge=WIDTHS_PX[0], le=WIDTHS_PX[1], description="In pixels")] = 900

    @property
    def style(self) -> PathStyle:
        return PathStyle(self.theme, self.units, self.width)

    def draw(self, link: Link, names: tuple[str, str], footnotes: Sequence[str]) -> Response:
        """Answer with a link's profile in a standard atmosphere."""
        lapse = STANDARD.lapse_n_per_km
        drawing = render_path_profile(link, lapse, names, footnotes=footnotes, style=self.style)
        return Cached(drawing.encode(), SVG)


class OwnStation(JsonObject, frozen=True):
    place: str | None
    band: str | None
    """The lowest that it lists."""


ProfileStyle = Annotated[_ProfileStyle, Depends()]
Asked = Annotated[_Asked, Depends(_asked)]
Hour = Annotated[str | None, text_parameter("A time in UTC, or `standard`; by default, the best")]
Zone = Annotated[str, text_parameter("The time zone of the labels, like Europe/Berlin")]
_MOVED = "The end whose antenna is tried at many heights"


@router.answers("/path.json", "A radio path, hour by hour", PathForecast)
async def forecast(
    asked: Asked,
    hours: Annotated[Hours, Query(description=_HOURS)] = "all",
    rover: Annotated[Side | None, Query(description=_MOVED)] = None,
) -> Response:
    """What `sondecast path --json` prints. A busy server answers 429."""
    _, path = await asked.solved(hours, rover)
    return asked.answer(msgspec.json.encode(path), JSON)


@router.answers("/path.svg", "A radio path from the side", SVG)
async def side_view(
    style: ProfileStyle, asked: Asked, hour: Hour = None, zone: Zone = "UTC"
) -> Response:
    """The wave over the ground if the hour has a duct, or else the ground on the Earth's bulge."""
    with blaming("zone"):
        clock = time_zone(zone)
    job, path = await asked.solved("none" if hour == STANDARD_HOUR else "all")
    with blaming("hour"):
        shown = chosen_hour(path, hour)
    turns = asked.work.quick if not shown or job.has_wave(shown) else asked.work.solving
    field = await turns.call(asked.request, partial(job.wave, shown)) if shown else None
    draw = partial(PathDrawings(path, job.link, job.ground, style.style, clock).side_view, shown)
    drawing = await asked.work.quick.call(asked.request, partial(draw, field))
    return asked.answer(drawing.encode(), SVG)


@router.answers("/path/rover.svg", "A radio path's margin by height and hour", SVG)
async def heights(
    style: ProfileStyle,
    asked: Asked,
    rover: Annotated[Side, Query(description=_MOVED)] = "from",
    hour: Hour = None,
    zone: Zone = "UTC",
    advice: Annotated[bool, Query(description="Whether to say the height in words")] = True,
) -> Response:
    """What `sondecast path --rover-svg` draws."""
    with blaming("zone"):
        clock = time_zone(zone)
    job, path = await asked.solved("all", rover)
    with blaming("hour"):
        shown = chosen_hour(path, hour) if hour else None
    draw = partial(
        PathDrawings(path, job.link, job.ground, style.style, clock).heights,
        shown,
        with_advice=advice,
    )
    return asked.answer((await asked.work.quick.call(asked.request, draw)).encode(), SVG)


@router.answers("/path/station.json", "Where a path starts by default", OwnStation)
async def station(backend: Served, has_key: HasKey) -> Response:
    """The place under `[station]`, and its lowest band. Without the key, both are `null`."""
    own = backend.config.station if has_key else Station()
    content = msgspec.json.encode(OwnStation(own.place, usual_band(own)))
    return Cached(content, JSON, f"private, {REVALIDATE}")


PAGE = Page(
    name="path",
    path="path/",
    title=marked("Radio path"),
    tab=marked("Path"),
    styles=("shared/mechanisms.css",),
    needs_server=True,
)
SECTION = Section(pages=(PAGE,), router=router)
