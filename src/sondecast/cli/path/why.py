"""Work out what ``path`` shows besides its losses: the margin by height, and the drawings."""

from collections.abc import Sequence

from sondecast.chart.theme import ThemeName
from sondecast.cli._arguments import user_path
from sondecast.cli._console import Console
from sondecast.physics.path.budget import LinkBudget
from sondecast.physics.path.ducting import wave_field
from sondecast.physics.path.link import Link
from sondecast.physics.path.weather import WeatherLosses
from sondecast.radio.paths.document import PathForecast, Side
from sondecast.radio.paths.forecast import PathWeather
from sondecast.radio.paths.moments import Moment, chosen_hour
from sondecast.radio.paths.options import STANDARD_HOUR, asked_hour
from sondecast.radio.paths.rover import Rover
from sondecast.terrain.ground import GroundProfile


def solved_hours(link: Link, weather: PathWeather | None) -> list[WeatherLosses | None]:
    samples, solved = weather.samples if weather else (), []
    with Console().progress("Hours", len(samples)) as advance:
        for losses in weather.losses(link) if weather else ():
            solved.append(losses)
            advance()
    return solved


def with_rover(
    path: PathForecast, link: Link, budget: LinkBudget, moments: Sequence[Moment], moved: Side
) -> PathForecast:
    rover, climbs = Rover.at(link, moved, moments), []
    with Console().progress("Heights", len(moments)) as advance:
        for moment in moments:
            climbs.append(rover.through(moment))
            advance()
    return rover.added_to(path, budget, climbs)


def write_drawings(
    path: PathForecast,
    link: Link,
    ground: GroundProfile,
    moments: Sequence[Moment],
    hour: str | None,
    theme: ThemeName,
    svg: str | None,
    rover_svg: str | None,
) -> None:
    from sondecast.chart.path_sheet import PathStyle
    from sondecast.path_drawings import PathDrawings
    from sondecast.storage.outputs import CHART, write_output

    drawings, shown = PathDrawings(path, link, ground, PathStyle(theme)), chosen_hour(path, hour)
    if svg and asked_hour(hour) == STANDARD_HOUR:
        write_output(user_path(svg), drawings.standard_air().encode(), CHART)
    elif svg:
        valid_at = shown.valid_at if shown else None
        moment = next((it for it in moments if it.valid_at == valid_at), None)
        drawing = drawings.side_view(shown, wave_field(link, moment.profiles) if moment else None)
        write_output(user_path(svg), drawing.encode(), CHART)
    if rover_svg:
        drawing = drawings.heights(shown if hour else None)
        write_output(user_path(rover_svg), drawing.encode(), CHART)
