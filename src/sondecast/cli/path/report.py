"""Write a path's forecast as text: the ground, the standard atmosphere, and each hour."""

import textwrap
from collections.abc import Iterator

import click
import numpy as np

from sondecast.cli._console import table_lines
from sondecast.cli.path.rover import rover_lines
from sondecast.cli.path.storms import storm_lines
from sondecast.contract.maps import credit_notes
from sondecast.radio.paths.document import (
    PathEnd,
    PathForecast,
    PathHour,
    PathOutcome,
    PathSounding,
)
from sondecast.radio.paths.wording import signed_db

_WIDTH = 96
_WIDE_DB = 2
_SKETCH_COLUMNS, _SKETCH_ROWS = 72, 7
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_HEADINGS = ("UTC", "ΔN", "Direct", "Scatter", "Duct", "Rain", "Margin", "Range", "By")


def report_lines(path: PathForecast, chosen: PathHour | None = None) -> Iterator[str]:
    yield (
        f"{path.start.name} to {path.end.name} · {path.distance_km:,.1f} km · "
        f"{path.frequency_mhz:,.9g} MHz, {path.polarisation}"
    )
    if any(hour.synthetic for hour in path.hours):
        yield "SYNTHETIC WEATHER: this is made up, and is not a forecast."
    if path.terrain.synthetic:
        yield "SYNTHETIC GROUND: these hills are made up."
    yield from ("", *map(_end, (path.start, path.end)), "", *_sketch(path), "", _verdict(path), "")
    yield from _budget_lines(path)
    yield f"In a standard atmosphere (ΔN {path.delta_n:.4g}):"
    yield from _standard_losses(path)
    if path.sounding:
        yield from _sounding(path.sounding)
    if path.hours:
        yield from _hours(path)
        yield from storm_lines(path, _when, signed_db)
    yield from rover_lines(path, chosen, _WIDTH)
    yield ""
    ground = "; ".join([f"Ground: {', '.join(path.terrain.sources)}", *path.terrain.credits])
    caution = "The losses are estimates, and have not been tested against real signals."
    credits = *credit_notes(path.models), f"{ground}."
    for sentence in (*path.notes, *_hilltop_advice(path), caution, *credits):
        yield from textwrap.wrap(sentence, _WIDTH)


def _standard_losses(path: PathForecast) -> list[str]:
    direct_db = path.free_space_db + path.diffraction_db
    rows = [
        ("Free space and gases", f"{path.free_space_db:.1f}", ""),
        ("With diffraction", f"{direct_db:.1f}", f" ({path.diffraction_db:.1f} more)"),
    ]
    if path.thin_air_db > 0:
        less = f" ({path.thin_air_db:.1f} less in gases)"
        rows.append(("At the ray's height", f"{direct_db - path.thin_air_db:.1f}", less))
    rows += [
        ("Troposcatter", f"{path.troposcatter_db:.1f}", ""),
        ("Margin", f"{path.margin_db:+.1f}", f", by {_spoken(path.mechanism)}"),
    ]
    lines = table_lines((row[:2] for row in rows), right=[1], indent="  ")
    return [f"{line} dB{note}" for line, (*_, note) in zip(lines, rows, strict=True)]


def _sounding(ascent: PathSounding) -> Iterator[str]:
    spans = ", ".join(f"{base_m:,.0f}–{top_m:,.0f} m" for base_m, top_m in ascent.ducts_m)
    ducts = f"Ducts, above sea level: {spans}." if spans else "It has no duct."
    yield from ("", f"Through {ascent.name} (ΔN {ascent.delta_n:.0f}):")
    losses, spread = ascent.losses_db, _range(ascent)
    rows = [
        ("Direct", f"{losses.direct:.1f}", ""),
        ("Troposcatter", f"{losses.troposcatter:.1f}", ""),
        *([("Duct", f"{losses.duct:.1f}", "")] if losses.duct else []),
        ("Margin", f"{ascent.margin_db:+.1f}", f", by {_spoken(ascent.mechanism)}"),
    ]
    lines = table_lines((row[:2] for row in rows), right=[1], indent="  ")
    yield from (f"{line} dB{note}" for line, (*_, note) in zip(lines, rows, strict=True))
    if spread:
        yield f"  It is {spread} dB if the layers lie a little higher, lower or weaker."
    elif spans and ascent.mechanism != "duct":
        ducts += " They give these antennas little or nothing."
    yield from textwrap.wrap(ducts, _WIDTH, initial_indent="  ", subsequent_indent="  ")


def _range(outcome: PathOutcome) -> str:
    """Write the margin's range, unless it is too narrow to matter."""
    least_db, most_db = outcome.margin_range_db
    return f"{signed_db(least_db)} to {signed_db(most_db)}" * (most_db - least_db >= _WIDE_DB)


def _end(end: PathEnd) -> str:
    aim = "" if end.bearing_deg is None else f"bearing {end.bearing_deg:.1f}°, "
    horizon = f"horizon {end.horizon_deg:+.2f}° at {end.horizon_km or 0:,.1f} km"
    if end.horizon_km is None:
        horizon = f"elevation {end.horizon_deg:+.2f}°"
    return (
        f"{end.name}: {aim}{horizon}; {end.gain_dbi:g} dBi, "
        f"{end.antenna_m:g} m above ground at {end.ground_m:,.0f} m"
    )


def _hilltop_advice(path: PathForecast) -> Iterator[str]:
    ends = {"from": path.start, "to": path.end}
    hilly = [side for side, end in ends.items() if end.hilltop and not end.hilltop.is_used]
    if len(hilly) == len(ends):
        yield "To stand on the highest points, add --hilltop both, or from or to for one end."
    elif hilly:
        side = "both" if all(end.hilltop for end in ends.values()) else hilly[0]
        yield f"To stand on the highest point of {ends[hilly[0]].name}, use --hilltop {side}."


def _verdict(path: PathForecast) -> str:
    spot = path.tightest
    where = (
        f"at {spot.distance_km:,.1f} km the ground is {abs(spot.clearance_m):,.0f} m "
        f"{'above' if path.verdict == 'blocked' else 'below'} the straight line"
    )
    zone = f", {spot.fresnel_share:.2f} of the Fresnel radius" * (path.verdict != "blocked")
    return f"{click.style(path.verdict.capitalize(), bold=True)}: {where}{zone}."


def _sketch(path: PathForecast) -> Iterator[str]:
    """Draw the ground on the Earth's bulge in block characters, with dots for the straight line."""
    terrain, edges_km = path.terrain, np.linspace(0, path.distance_km, _SKETCH_COLUMNS + 1)
    km, lifted_m = terrain.distance_km, np.add(terrain.surface_m, terrain.bulge_m)
    middles_km = (edges_km[:-1] + edges_km[1:]) / 2
    tops_m, ray_m = np.interp(middles_km, km, lifted_m), np.interp(middles_km, km, terrain.ray_m)
    np.maximum.at(tops_m, np.digitize(km, edges_km[1:-1]), lifted_m)
    low_m = min(tops_m.min(), ray_m.min())
    high_m = max(tops_m.max(), ray_m.max(), low_m + 1)
    tops, rays = ((m - low_m) / (high_m - low_m) * (_SKETCH_ROWS - 0.2) for m in (tops_m, ray_m))
    labels = {0: f"{low_m:,.0f} m", _SKETCH_ROWS - 1: f"{high_m:,.0f} m"}
    for row in reversed(range(_SKETCH_ROWS)):
        fills = np.clip(np.round(8 * (tops - row)) + 1, 0, 8).astype(int)
        cells = (
            "·" if int(ray) == row and not fill else _EIGHTHS[fill]
            for fill, ray in zip(fills, rays, strict=True)
        )
        yield f"{labels.get(row, ''):>9} {''.join(cells)}".rstrip()


def _hours(path: PathForecast) -> Iterator[str]:
    runs = [
        f"{model.label.replace('The ', 'the ')}'s run of {max(its):%Y-%m-%d %H} UTC"
        for model in path.models
        if (its := [hour.reference_time for hour in path.hours if hour.model == model.slug])
    ]
    yield from ("", *textwrap.wrap(f"Loss in dB by each means, from {', '.join(runs)}:", _WIDTH))
    labels = {model.slug: model.label for model in path.models}
    has_several = len(labels) > 1
    rows: list[tuple[str, ...]] = [(*_HEADINGS, *["Model"] * has_several)]
    for hour in path.hours:
        losses = hour.losses_db
        each_db = (losses.direct, losses.troposcatter, losses.duct, losses.rain_scatter)
        cells = ["–" if loss_db is None else f"{loss_db:.0f}" for loss_db in each_db]
        if hour.rain_db is None:
            cells[-1] = "?"
        if not hour.ducts_known:
            cells[-2] = "?"
        margin = signed_db(hour.margin_db)
        means = (
            _spoken(hour.mechanism),
            *[" + ".join(labels[it] for it in hour.models)] * has_several,
        )
        rows.append((_when(hour), f"{hour.delta_n:.0f}", *cells, margin, _range(hour), *means))
    if not any(map(_range, path.hours)):
        column = _HEADINGS.index("Range")
        rows = [row[:column] + row[column + 1 :] for row in rows]
    heading, *lines = table_lines(rows, right=range(1, 7))
    yield heading
    for hour, line in zip(path.hours, lines, strict=True):
        yield click.style(line, bold=hour.valid_at in path.best_hours)
    if any(map(_range, path.hours)):
        yield "The range is the margin's if the layers lie a little higher, lower or weaker."
    by_time = {hour.valid_at: hour for hour in path.hours}
    if best := [by_time[valid_at] for valid_at in path.best_hours]:
        listed = ", ".join(f"{it.valid_at:%a %H} UTC ({signed_db(it.margin_db)} dB)" for it in best)
        yield from ("", f"Best hours: {listed}.")
        if best[0].margin_db < 0:
            yield "No hour has enough signal for this station."


def _when(hour: PathHour) -> str:
    if hour.hours_from_now < 0:
        return f"{hour.valid_at:%Y-%m-%d %H} (past)"
    return f"{hour.valid_at:%a %H} ({'now' if hour.is_now else f'+{hour.hours_from_now} h'})"


def _spoken(mechanism: str) -> str:
    return mechanism.replace("-", " ")


def _budget_lines(path: PathForecast) -> Iterator[str]:
    budget, ends = path.budget, (path.start, path.end)
    for end in ends:
        if end.is_own:
            yield f"{end.name} is your station, as in the settings."
    there, back = (
        f"{_power(sender)} of {budget.mode}, into {_noise(hearer)}, can bear a loss of {db:.0f} dB."
        for (sender, hearer), db in zip((ends, ends[::-1]), budget.greatest_losses_db, strict=True)
    )
    if there == back:
        yield there
        return
    yield f"From {path.start.name}: {there}"
    yield f"From {path.end.name}: {back}"
    if more_db := round(max(budget.greatest_losses_db) - budget.greatest_loss_db):
        weaker = ends[budget.greatest_losses_db.index(budget.greatest_loss_db)]
        yield (
            f"A contact needs both, so the margins are for {weaker.name}'s signal. "
            f"The other way has {more_db} dB more."
        )


def _power(end: PathEnd) -> str:
    return f"{end.power_w:g} W" + f" less {end.feed_loss_db:g} dB" * bool(end.feed_loss_db)


def _noise(end: PathEnd) -> str:
    sky = f" and {end.sky_noise_db:.0f} dB of noise" * (abs(end.sky_noise_db) >= 1)
    return f"a noise figure of {end.noise_figure_db:g} dB{sky}"
