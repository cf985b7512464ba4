"""Draw a wave's field over the ground of a path, with the duct and both antennas.

The sea's level is drawn flat, so a duct is a level band, and a straight ray bends upwards.
"""

import base64
import io
from collections.abc import Iterator, Sequence

import numpy as np
import svg
from PIL import Image, ImageColor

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
from sondecast.chart.theme import ThemeName
from sondecast.columns import Floats
from sondecast.language import tr, with_own_marks
from sondecast.physics.path.ducting import WaveField
from sondecast.physics.path.link import Link
from sondecast.units import UNITS, Unit

# Over free space, which lies in the middle of a colour so that its ripples do not show.
_STEP_DB = 5
_EDGES_DB = np.arange(-52.5, 15, _STEP_DB)
# Lightness alone orders them: the stronger the signal, the further from the paper.
_RAMPS: dict[ThemeName, tuple[str, ...]] = {
    "light": (
        "#f4f6f8",
        "#fdf0c4",
        "#fbd58a",
        "#f6a660",
        "#e57250",
        "#b9405f",
        "#742570",
        "#2b1450",
    ),
    "dark": (
        "#1d242c",
        "#2c2858",
        "#54307c",
        "#883b80",
        "#c2506e",
        "#ec7d58",
        "#fab868",
        "#fdf3bd",
    ),
}
_DUCT_COLOURS: dict[ThemeName, str] = {"light": "#005f87", "dark": "#6fe0ff"}
_NOTED_GAP_M, _ANOTHER_DUCT_M, _ROWS = 30, 400, 170


def render_path_field(
    link: Link,
    field: WaveField,
    names: tuple[str, str],
    air: str,
    outcome: str,
    *,
    footnotes: Sequence[str] = (),
    style: PathStyle = USUAL_STYLE,
) -> str:
    """Return the chart as an SVG document.

    ``air`` names the hour or the sounding, and ``outcome`` says what the path's margin is then.
    """
    (first, last), units = shown_names(names), UNITS[style.units]
    facts = [link_facts(link, units.distance), air, _duct_words(field, units.height)]
    sheet = PathSheet(style, path_title((first, last), outcome), " · ".join(filter(None, facts)))
    view = SideView(sheet, link, sheet.height_scale(*_span_m(link, field)))
    sheet.draw("axes", view.axes())
    sheet.draw("field", [_picture(view, field)])
    sheet.draw("unsolved", _unsolved(view, field))
    sheet.draw("ground", _ground(view, field))
    sheet.draw("duct", _duct(view, field))
    sheet.draw("stations", view.stations((first, last)))
    labels = {
        1 + (db - _EDGES_DB[0]) / _STEP_DB: f"{db:+}".replace("-", "−") if db else "0"
        for db in range(-50, 11, 10)
    }
    key = tr("{station}'s signal, in dB over free space", station=first)
    sheet.colour_key(key, _colours(style.theme), labels)
    sheet.legend(_pens(view, field))
    return sheet.finished([*_cautions(link, field), *footnotes])


def is_worth_drawing(link: Link, field: WaveField) -> bool:
    """Return whether the wave is followed steeply enough to reach the duct and the far antenna."""
    reached_m = np.append(np.nanmin(field.duct_tops_m), link.altitudes_m[1]) - link.altitudes_m[0]
    return bool(np.abs(reached_m).max() < 0.7 * field.widest_mrad * link.profile.length_km)


def is_blank(field: WaveField) -> bool:
    """Return whether the whole wave is weaker than the faintest colour."""
    return not (field.gain_db >= _EDGES_DB[0]).any()


def _duct_words(field: WaveField, unit: Unit) -> str:
    """Say where the deepest duct is, and along how much of the path."""
    depths_m = np.nan_to_num(field.duct_tops_m - field.duct_bases_m)
    if not (nodes := np.flatnonzero(depths_m.any(axis=0))).size:
        return ""
    deepest = depths_m.argmax(axis=0)[nodes], nodes
    base_m, top_m = (
        float(np.median(it[deepest])) for it in (field.duct_bases_m, field.duct_tops_m)
    )
    share = len(nodes) / len(field.nodes_km)
    heights = f"{unit.digits(base_m, grouped=True)}–{unit.text(top_m)}"
    if share == 1:
        return tr("duct at {heights}", heights=heights)
    percent = f"{100 * share:.0f}\u00a0%"
    return tr("duct at {heights} on {share} of the path", heights=heights, share=percent)


def _span_m(link: Link, field: WaveField) -> tuple[float, float]:
    lowest_m = min(link.profile.ground_m.min(), field.floor_m.min())
    needed_m = np.nanmax([*field.duct_tops_m.flat, *link.altitudes_m, link.profile.ground_m.max()])
    highest_m = min(field.height_m[:, -1].min(), needed_m + max(60, 0.35 * (needed_m - lowest_m)))
    return lowest_m - 0.04 * (highest_m - lowest_m), highest_m


def _colours(theme: ThemeName) -> list[str]:
    stops = np.array([ImageColor.getrgb(each) for each in _RAMPS[theme]])
    places = np.linspace(0, len(stops) - 1, len(_EDGES_DB) + 1)
    mixed = np.array([np.interp(places, range(len(stops)), part) for part in stops.T]).T
    return [f"#{bytes(each).hex()}" for each in mixed.round().astype(np.uint8)]


def _picture(view: SideView, field: WaveField) -> svg.Element:
    """Return the field as a PNG of 16 colours, which is a fraction of the size of its contours."""
    scale = view.scale
    tall_m = scale.highest_m - scale.lowest_m
    rows_m = scale.lowest_m + (np.arange(_ROWS) + 0.5) * tall_m / _ROWS
    columns = zip(field.height_m, field.gain_db, strict=True)
    gain_db = np.array([np.interp(rows_m, *column) for column in columns])
    classes = np.digitize(gain_db, _EDGES_DB).astype(np.uint8)
    image = Image.fromarray(classes.T[::-1])
    image.putpalette(bytes.fromhex("".join(_colours(view.sheet.style.theme)).replace("#", "")))
    image.save(png := io.BytesIO(), "PNG", bits=4, optimize=True)
    return svg.Image(
        x=GUTTER_PX,
        y=marks.px(scale.top),
        width=view.sheet.right - GUTTER_PX,
        height=marks.px(scale.bottom - scale.top),
        href=f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}",
        extra={"preserveAspectRatio": "none"},
    )


def _unsolved(view: SideView, field: WaveField) -> Iterator[svg.Element]:
    """Cover the corners over and under the first antenna, which would look like shadows."""
    scale, (x, y), length_km = view.scale, view.antennas[0], view.link.profile.length_km
    for edge_m in (scale.highest_m, scale.lowest_m):
        rise_m = edge_m - view.link.altitudes_m[0]
        km = min(length_km, abs(rise_m) / field.widest_mrad)
        far_y = y - np.sign(rise_m) * (scale.y(0.0) - scale.y(km * field.widest_mrad))
        corners = [(x, y), (view.x(km), far_y), (view.x(km), scale.y(edge_m)), (x, scale.y(edge_m))]
        yield marks.path(marks.polyline(corners), fill=view.sheet.theme.rule)


def _surface_m(link: Link, field: WaveField) -> Floats:
    return np.interp(link.profile.distance_km, field.distance_km, field.floor_m)


def _gap_m(link: Link, field: WaveField) -> Floats:
    return link.profile.ground_m - _surface_m(link, field)


def _is_smoothed(link: Link, field: WaveField) -> bool:
    return bool(np.abs(_gap_m(link, field)).max() >= _NOTED_GAP_M)


def _pens(view: SideView, field: WaveField) -> dict[str, Pen]:
    theme, pens = view.sheet.theme, {}
    if np.isfinite(field.duct_tops_m).any():
        pens[tr("Duct's base and top")] = _duct_pen(view)
    if _is_smoothed(view.link, field):
        pens[tr("The ground as it is solved")] = Pen(theme.ink, 1.2, "2 3")
    pens[tr("Too steep to solve")] = Pen(theme.rule, 9)
    if view.link.profile.is_sea.any():
        pens[tr("Sea")] = Pen(theme.freezing, 9, opacity=0.55)
    return pens


def _duct_pen(view: SideView) -> Pen:
    return Pen(_DUCT_COLOURS[view.sheet.style.theme], 1.6, "7 4")


def _ground(view: SideView, field: WaveField) -> Iterator[svg.Element]:
    """Yield the real ground. What stands above the wave's surface lets the field show through."""
    theme, profile, surface_m = view.sheet.theme, view.link.profile, _surface_m(view.link, field)
    is_smoothed = _is_smoothed(view.link, field)
    yield marks.path(
        view.under(profile.ground_m), fill=theme.ground, opacity=0.7 if is_smoothed else None
    )
    if is_smoothed:
        yield marks.path(view.under(np.minimum(profile.ground_m, surface_m)), fill=theme.ground)
    if profile.is_sea.any():
        sea_m = np.where(profile.is_sea, profile.ground_m, view.scale.lowest_m)
        yield marks.path(view.under(sea_m), fill=theme.freezing, opacity=0.45)
    yield marks.path(view.line(profile.ground_m), Pen(theme.haze, 1.2))
    if is_smoothed:
        points = zip(view.x(field.distance_km[::4]), view.scale.y(field.floor_m[::4]), strict=True)
        feet_m = np.interp(field.nodes_km, field.distance_km, field.floor_m)
        edges = zip(view.x(field.nodes_km), feet_m, field.edges_m, strict=True)
        screens = "".join(
            marks.polyline([(x, view.scale.y(foot_m)), (x, view.scale.y(foot_m + edge_m))])
            for x, foot_m, edge_m in edges
            if edge_m
        )
        yield marks.path(marks.polyline(points) + screens, Pen(theme.ink, 1.2, "2 3"))


def _duct(view: SideView, field: WaveField) -> Iterator[svg.Element]:
    """Yield its base and top, broken where there is none. A rim keeps them clear of any colour."""
    length_km, data = field.nodes_km[-1], ""
    half_km = np.array([-0.5, 0.5]) * field.nodes_km[1]
    # Sorted, a duct keeps its row where a lower one that is not drawn comes and goes.
    for heights_m in (*np.sort(field.duct_bases_m, axis=0), *np.sort(field.duct_tops_m, axis=0)):
        shown = np.flatnonzero(heights_m <= view.scale.highest_m)
        is_break = (np.diff(shown) > 1) | (np.abs(np.diff(heights_m[shown])) > _ANOTHER_DUCT_M)
        for run in filter(len, np.split(shown, np.flatnonzero(is_break) + 1)):
            first_km, last_km = (field.nodes_km[run[[0, -1]]] + half_km).clip(0, length_km)
            xs = view.x(np.array([first_km, *field.nodes_km[run], last_km]))
            ys = view.scale.y(np.pad(heights_m[run], 1, "edge"))
            data += marks.polyline(zip(xs, ys, strict=True))
    if data:
        pen = _duct_pen(view)
        yield marks.path(data, Pen(view.sheet.theme.paper, 2.6, opacity=0.85))
        yield marks.path(data, pen)


def _cautions(link: Link, field: WaveField) -> Iterator[str]:
    yield tr("The colours are the wave alone. The margin also counts troposcatter, gases and rain.")
    if field.solved_ghz < 0.99 * link.frequency_ghz:
        solved = with_own_marks(f"{field.solved_ghz:.3g} GHz")
        yield tr("It is solved at {frequency}, so the real stripes are finer.", frequency=solved)
    if _is_smoothed(link, field):
        yield tr(
            "The wave runs over the dotted floor, with an upright screen for each ridge, so its "
            "shadows fall only near the real ones. Ground close to a station is charged as its "
            "horizon, and casts no shadow here."
        )
