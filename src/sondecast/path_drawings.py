"""Draw a path's forecast: the chart that suits its air, with its words, for a file or a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np

from sondecast.chart.path_field import is_blank, is_worth_drawing, render_path_field
from sondecast.chart.path_heights import HeightColumn, render_path_heights
from sondecast.chart.path_profile import render_path_profile
from sondecast.chart.path_sheet import PathStyle, link_facts, shown_names
from sondecast.chart.radio_words import by_mechanism
from sondecast.contract.maps import credit_notes
from sondecast.language import date_text, tr
from sondecast.physics.path.ducting import WaveField
from sondecast.physics.path.link import Link
from sondecast.radio.paths.document import PathForecast, PathHour, RoverHour
from sondecast.radio.paths.wording import margin_text, rover_advice, rover_caution
from sondecast.terrain.ground import GroundProfile
from sondecast.units import UNITS


@dataclass(frozen=True)
class PathDrawings:
    path: PathForecast
    link: Link
    ground: GroundProfile
    style: PathStyle
    zone: tzinfo = UTC

    def standard_air(self) -> str:
        return self._profile(self.path.delta_n, self.ground.footnotes)

    def side_view(self, hour: PathHour | None, field: WaveField | None) -> str:
        """Draw an hour, or else the path's ascent or standard air. With no field, the profile."""
        path, known = self.path, hour or self.path.sounding or None
        names, footnotes = (path.start.name, path.end.name), self._footnotes(hour)
        if not known:
            return self.standard_air()
        if not field:
            air = tr("The air of {when} shows no duct for this band.", when=self._air(hour))
            return self._profile(known.delta_n, [air, *footnotes])
        if not is_worth_drawing(self.link, field):
            air = tr(
                "The path is too short to draw the wave. The air is that of {when}.",
                when=self._air(hour),
            )
            return self._profile(known.delta_n, [air, *footnotes])
        if is_blank(field):
            air = tr(
                "The air of {when} has a duct, but the ground near {station} hides its antenna "
                "from it.",
                when=self._air(hour),
                station=shown_names(names)[0],
            )
            return self._profile(known.delta_n, [air, *footnotes])
        outcome = f"{margin_text(known.margin_db)} {by_mechanism(known.mechanism)}"
        least_db, most_db = known.margin_range_db
        if most_db - least_db >= 1:
            spread = tr("{low} to {high}", low=margin_text(least_db), high=margin_text(most_db))
            outcome += f" ({spread})"
        return render_path_field(
            self.link, field, names, self._air(hour), outcome, footnotes=footnotes, style=self.style
        )

    def heights(self, hour: PathHour | None, *, with_advice: bool = True) -> str:
        """Draw the margin by height, with the range of an hour, by default the rover's best."""
        path, units = self.path, UNITS[self.style.units]
        if not (rover := path.rover):
            raise ValueError("no heights were tried for this path")
        shown, moved = rover.shown_hour(hour), path.end_at(rover.moved)
        hours: list[PathHour | None] = [*path.hours] or [None]
        columns = [self._column(*pair) for pair in zip(rover.hours, hours, strict=True)]
        number = rover.hours.index(shown)
        facts = f"{link_facts(self.link, units.distance)} · {self._air(hours[number])}"
        return render_path_heights(
            np.array(rover.altitudes_m),
            moved.ground_m + moved.antenna_m,
            columns,
            number,
            tr(
                "Margin by {station}'s height above sea level", station=shown_names([moved.name])[0]
            ),
            f"{facts}. {rover_advice(path, rover, shown, units.height)}" if with_advice else facts,
            footnotes=[rover_caution(path, rover, units.height), *self._footnotes(hours[number])],
            style=self.style,
        )

    def _profile(self, lapse_n_per_km: float, footnotes: Sequence[str]) -> str:
        names = self.path.start.name, self.path.end.name
        return render_path_profile(
            self.link, lapse_n_per_km, names, footnotes=footnotes, style=self.style
        )

    def _column(self, row: RoverHour, hour: PathHour | None) -> HeightColumn:
        likely, least, most = np.array([row.margin_db, row.least_margin_db, row.most_margin_db])
        at = hour.valid_at.astimezone(self.zone) if hour else None
        label = f"{date_text(at, 'EEE')} {at:%H}" if at else ""
        return HeightColumn(label, (hour and hour.step_hours) or 1, likely, least, most, row.duct_m)

    def _air(self, hour: PathHour | None) -> str:
        if hour:
            at = hour.valid_at.astimezone(self.zone)
            return f"{date_text(at, 'EEE dd MMM')} {at:%H:%M %Z}".replace(" ", "\u00a0")
        return self.path.sounding.name if self.path.sounding else tr("standard air")

    def _footnotes(self, hour: PathHour | None) -> list[str]:
        """Return the ground's notes, and the forecast's if an hour of it is shown."""
        if not hour:
            return [*self.ground.footnotes]
        models = [it for it in self.path.models if it.slug in hour.models]
        made_up = tr("Synthetic weather: this is made up, and is not a forecast.")
        blind = tr("The model's levels are too far apart to show a duct.")
        doubts = [made_up] * hour.synthetic + [blind] * (not hour.ducts_known)
        return [*doubts, *credit_notes(models), *self.ground.footnotes]
