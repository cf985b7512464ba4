"""Draw a radio path from the side: the ground on the Earth's bulge, the ray, its Fresnel zone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.marks import Pen
from sondecast.chart.path_sheet import (
    GUTTER_PX,
    USUAL_STYLE,
    PathSheet,
    PathStyle,
    SideView,
    link_facts,
    path_title,
    shown_names,
)
from sondecast.chart.theme import Theme
from sondecast.columns import Floats
from sondecast.language import tr, trc
from sondecast.physics.path.link import Link, Sight, radius_km, sight
from sondecast.units import UNITS


@dataclass(frozen=True)
class _Plot(SideView):
    seen: Sight
    bulge_m: Floats

    @property
    def theme(self) -> Theme:
        return self.sheet.theme

    @property
    def line_pen(self) -> Pen:
        return Pen(self.theme.lift, 1.8)

    @property
    def horizon_pen(self) -> Pen | None:
        """``None`` when the stations see each other."""
        is_hidden = self.seen.horizons[0].distance_km < self.link.profile.length_km
        return Pen(self.theme.boundary_layer, 1.5, "5 3") if is_hidden else None

    def on_ground(self, km: float, heights_m: Floats) -> tuple[float, float]:
        lifted_m = np.interp(km, self.link.profile.distance_km, heights_m + self.bulge_m)
        return self.x(km), self.scale.y(float(lifted_m))


def render_path_profile(
    link: Link,
    lapse_n_per_km: float,
    names: tuple[str, str] = ("A", "B"),
    *,
    footnotes: Sequence[str] = (),
    style: PathStyle = USUAL_STYLE,
) -> str:
    """Return the chart of a path as an SVG document.

    ``names`` are those of its two ends. ``footnotes`` are for the ground's credits, and for saying
    that it is made up.
    """
    seen, bulge_m = sight(link, lapse_n_per_km), link.profile.bulge_m(radius_km(lapse_n_per_km))
    (first, last), units = shown_names(names), UNITS[style.units]
    bulge = tr(
        "Earth's bulge {height} at {lapse}",
        height=units.height.text(bulge_m.max()),
        lapse=f"ΔN\u00a0{lapse_n_per_km:.0f}",
    )
    outcome = {
        "clear": trc("line of sight", "clear"),
        "partly blocked": trc("line of sight", "partly blocked"),
        "blocked": trc("line of sight", "blocked"),
    }[seen.verdict]
    facts = f"{link_facts(link, units.distance)} · {bulge}"
    sheet = PathSheet(style, path_title((first, last), outcome), facts)
    plot = _Plot(sheet, link, sheet.height_scale(*_span_m(link, bulge_m)), seen, bulge_m)
    sheet.draw("axes", plot.axes())
    sheet.draw("ground", _ground(plot))
    sheet.draw("levels", _levels(plot))
    sheet.draw("rays", _rays(plot))
    sheet.draw("stations", plot.stations((first, last)))
    sheet.draw("tightest", _tightest(plot))
    sheet.legend(_pens(plot))
    return sheet.finished(footnotes)


def _span_m(link: Link, bulge_m: Floats) -> tuple[float, float]:
    ray_m, zone_m = link.profile.chord_m(*link.altitudes_m), link.fresnel_radius_m
    lowest_m = min((link.profile.ground_m + bulge_m).min(), (ray_m - zone_m).min())
    highest_m = max((link.profile.surface_m + bulge_m).max(), (ray_m + zone_m).max())
    span_m = max(highest_m - lowest_m, 10)
    return lowest_m - 0.08 * span_m, highest_m + 0.2 * span_m


def _levels(plot: _Plot) -> Iterator[svg.Element]:
    """Yield lines of equal height above the sea, which bend with it and break off at the top."""
    km = np.linspace(0, plot.link.profile.length_km, 241)
    bulge_m = np.interp(km, plot.link.profile.distance_km, plot.bulge_m)
    for height_m, _ in plot.sheet.height_ticks(plot.scale):
        points = np.stack([plot.x(km), plot.scale.y(height_m + bulge_m)], axis=1)
        shown = np.flatnonzero(
            (points[:, 1] >= plot.scale.top) & (points[:, 1] <= plot.scale.bottom)
        )
        for run in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
            if len(run) > 1:
                thinned = points[np.unique([*run[::6], run[-1]])]
                yield marks.path(marks.polyline(thinned), Pen(plot.theme.muted, opacity=0.22))


def _ground(plot: _Plot) -> Iterator[svg.Element]:
    profile, theme = plot.link.profile, plot.theme
    ground_m = profile.ground_m + plot.bulge_m
    if profile.clutter_m.any():
        yield marks.path(
            plot.under(profile.surface_m + plot.bulge_m), fill=theme.launch, opacity=0.5
        )
    yield marks.path(plot.under(ground_m), fill=theme.ground)
    if profile.is_sea.any():
        sea_m = np.where(profile.is_sea, ground_m, plot.scale.lowest_m)
        yield marks.path(plot.under(sea_m), fill=theme.freezing, opacity=0.45)
    yield marks.path(plot.line(ground_m), Pen(theme.haze, 1.2))


def _pens(plot: _Plot) -> dict[str, Pen]:
    theme = plot.theme
    pens = {tr("Straight line"): plot.line_pen, tr("Fresnel zone"): Pen(theme.lift, 9, opacity=0.2)}
    if plot.horizon_pen:
        pens[tr("To the horizon")] = plot.horizon_pen
    if plot.link.profile.clutter_m.any():
        pens[tr("Clutter")] = Pen(theme.launch, 9, opacity=0.5)
    if plot.link.profile.is_sea.any():
        pens[tr("Sea")] = Pen(theme.freezing, 9, opacity=0.55)
    return pens


def _rays(plot: _Plot) -> Iterator[svg.Element]:
    link, length_km = plot.link, plot.link.profile.length_km
    turn = np.linspace(0, 2 * math.pi, 73)
    km = length_km * (1 - np.cos(turn)) / 2
    widest_m = math.sqrt(250 * link.wavelength_m * length_km)
    zone_m = np.interp(km, (0, length_km), link.altitudes_m) + widest_m * np.sin(turn)
    outline = marks.polyline(zip(plot.x(km), plot.scale.y(zone_m), strict=True))
    yield marks.path(outline, fill=plot.theme.lift, opacity=0.2)
    yield marks.path(marks.polyline(plot.antennas), plot.line_pen)
    if pen := plot.horizon_pen:
        first, last = plot.seen.horizons
        horizons_km = first.distance_km, length_km - last.distance_km
        for antenna, horizon_km in zip(plot.antennas, horizons_km, strict=True):
            horizon = plot.on_ground(horizon_km, link.profile.ground_m)
            yield marks.path(marks.polyline([antenna, horizon]), pen)


def _tightest(plot: _Plot) -> Iterator[svg.Element]:
    seen, theme = plot.seen, plot.theme
    colour = theme.launch if seen.verdict == "clear" else theme.strong
    x, y = plot.on_ground(seen.tightest_km, plot.link.profile.surface_m)
    height = plot.sheet.units.height.text(abs(seen.clearance_m))
    distance = plot.sheet.units.distance.text(seen.tightest_km)
    words = (
        tr("{height} above the line at {distance}", height=height, distance=distance)
        if seen.clearance_m < 0
        else tr("{height} below the line at {distance}", height=height, distance=distance)
    )
    room_px, label_y = plot.sheet.right - GUTTER_PX - 8, plot.scale.top + 14
    half_px = min(marks.width_px(words, bold=True), room_px) / 2 + 4
    middle = min(max(x, GUTTER_PX + half_px), plot.sheet.right - half_px)
    yield marks.path(marks.polyline([(x, y), (x, label_y + 9)]), Pen(colour, 1, "2 2"))
    yield marks.path(marks.circle(x, y, 3.5), Pen(theme.paper), fill=colour)
    yield marks.text(middle, label_y, words, colour, anchor="middle", bold=True, room_px=room_px)
