"""``/path/``, and the two routes that it reads."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from sondecast.chart.path_profile import WIDTHS_PX, render_path_profile
from sondecast.chart.theme import ThemeName
from sondecast.errors import InputError
from sondecast.physics.path import GreatCircle, Polarisation
from sondecast.radio.paths.document import PathForecast
from sondecast.radio.paths.ends import End, circle_between
from sondecast.radio.paths.forecast import STANDARD, forecast_path
from sondecast.radio.paths.stations import OptionError, Stations
from sondecast.sites.locators import Place, parse_place
from sondecast.units import UnitSystem
from sondecast.web.backend import Served
from sondecast.web.openapi import SVG, answers
from sondecast.web.path_work import PathWork
from sondecast.web.responses import as_json, cached, refusal
from sondecast.web.sections import Page, Section

router = APIRouter(prefix="/api", tags=["Paths"])


@dataclass(frozen=True)
class _Asked:
    places: tuple[Place, Place]
    stations: Stations

    @property
    def circle(self) -> GreatCircle:
        return circle_between([*map(End, self.places)])


def _text(description: str, **more: Any) -> Any:
    return Query(description=description, max_length=80, **more)


def _asked(
    start: Annotated[str, _text("A locator, or LAT,LON", alias="from", examples=["EM13qc"])],
    end: Annotated[str, _text("The same, up to 1,000 km away", alias="to", examples=["EM12kx"])],
    band: Annotated[str | None, _text("Like 23cm or 144; by default, 10G")] = None,
    mhz: Annotated[str | None, _text("A frequency, in place of a band")] = None,
    heights: Annotated[str | None, _text("The antennas above the ground in m, like 10,25")] = None,
    gains: Annotated[str | None, _text("The antennas' gains in dBi, like 30,33")] = None,
    power: Annotated[str | None, _text("In watts")] = None,
    noise_figure: Annotated[str | None, _text("In dB", alias="noiseFigure")] = None,
    mode: Annotated[str | None, _text("FM, SSB, CW, FT8 or Q65")] = None,
    polarisation: Polarisation = "horizontal",
) -> _Asked:
    places = _place("from", start), _place("to", end)
    try:
        stations = Stations.parse(
            band=band,
            mhz=mhz,
            heights=heights,
            gains=gains,
            power=power,
            noise_figure=noise_figure,
            mode=mode,
            polarisation=polarisation,
        )
    except OptionError as error:
        raise refusal(error.option.replace("-f", "F"), error) from error
    return _Asked(places, stations)


def _place(parameter: str, text: str) -> Place:
    try:
        return parse_place(text)
    except InputError as error:
        raise refusal(parameter, error) from error


Asked = Annotated[_Asked, Depends(_asked)]


@router.get("/path.json", summary="A radio path, hour by hour", responses=answers(PathForecast))
def forecast(request: Request, backend: Served, asked: Asked) -> Response:
    """What `sondecast path --json` prints. A busy server answers 429."""
    work, circle, now = backend.part(PathWork), asked.circle, backend.now()
    with work.turn():
        ground, weather = work.ground(circle), work.weather(circle, now)
        ends = [*map(work.end, asked.places)]
        return as_json(request, forecast_path(ground, asked.stations, now, ends, weather))


@router.get("/path.svg", summary="A radio path's profile", responses=SVG, response_class=Response)
def profile(
    request: Request,
    backend: Served,
    asked: Asked,
    theme: ThemeName = "light",
    units: UnitSystem = "metric",
    width: Annotated[int, Query(ge=WIDTHS_PX[0], le=WIDTHS_PX[1], description="In pixels")] = 900,
) -> Response:
    """The ground on the Earth's bulge in a standard atmosphere, with the Fresnel zone."""
    work = backend.part(PathWork)
    with work.turn():
        ground = work.ground(asked.circle)
        drawing = render_path_profile(
            asked.stations.over(ground.profile),
            STANDARD.lapse_n_per_km,
            (asked.places[0].locator, asked.places[1].locator),
            footnotes=ground.footnotes,
            theme_name=theme,
            units=units,
            width_px=width,
        )
    return cached(request, drawing.encode(), "image/svg+xml")


PAGE = Page(
    name="path",
    path="path/",
    title="Radio path",
    tab="Path",
    styles=("shared/mechanisms.css",),
    needs_server=True,
)
SECTION = Section(pages=(PAGE,), router=router)
