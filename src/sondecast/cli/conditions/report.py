"""Writes a place's conditions as text: a table of bands by hours, and the reasons."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

from rich.text import Text

from sondecast.cli._console import table_lines
from sondecast.clock import HOUR
from sondecast.contract.maps import ListedModel, credit_notes
from sondecast.physics.radio import BANDS, TIERS, Band
from sondecast.physics.radio.bands import TROPOSPHERE_ONLY
from sondecast.radio.conditions import Conditions, HillRating, HourConditions, ListedDuct, Rating
from sondecast.radio.map_kind import caveats

_LABEL_WIDTH, _CELL_WIDTH = 8, 4
_COLOURS = {"poor": "bright_black", "enhanced": "yellow", "strong": "red", "exceptional": "magenta"}
_RAIN_NOTES = {
    "unknown": "Rain is unknown, and left out",
    "reflectivity": "Rain is estimated from the model's reflectivity",
}
# A later hour is worth its own line when it is this much better.
_NOTABLY_BETTER, _WORTH_A_CLIMB = 5, 15
_ON_GROUND = "Scores are for stations on the ground."
_ON_HILL = "Scores are for stations on hills, in the duct, wherever that beats the ground."
_AT_ANY_HEIGHT = (
    "Some hours were scored before the upgrade, and count a duct at any height. "
    "Run `sondecast propagation` for scores on the ground."
)

_Rate = Callable[[HourConditions, Band], Rating]


def staleness(conditions: Conditions) -> str | None:
    """Return a warning if every hour is past."""
    last = conditions.hours[-1]
    if last.hours_from_now >= 0:
        return None
    return (
        f"this forecast is out of date: its last hour, {last.valid_at:%Y-%m-%d %H} UTC, was "
        f"{_span(-last.hours_from_now)} ago; run `sondecast propagation` for a new one"
    )


def report_lines(conditions: Conditions, band: Band | None, *, on_hill: bool) -> Iterator[str]:
    """Yield the report for stations on the ground, or for those on hills in the duct."""
    newest_run = max(hour.reference_time for hour in conditions.hours)
    hours = [hour for hour in conditions.hours if hour.hours_from_now >= 0]
    hours = hours or [hour for hour in conditions.hours if hour.valid_at >= newest_run]
    used = dict.fromkeys((hour.model, hour.levels) for hour in hours)
    models = [model for model in conditions.models if (model.slug, model.levels) in used]
    labels = {model.slug: model.label for model in models}
    names = ", ".join(f"{labels[slug]} ({levels} levels)" for slug, levels in used)
    yield f"{conditions.locator} · {conditions.latitude:.3f}, {conditions.longitude:.3f} · {names}"
    for model in models:
        yield _runs(model, hours, is_alone=len(models) == 1)
    if conditions.synthetic:
        yield "SYNTHETIC WEATHER: this is made up, and is not a forecast."
    if warning := staleness(conditions):
        yield f"Warning: {warning}."
    is_old = any(hour.is_first_release for hour in hours)
    yield _ON_HILL if on_hill else _AT_ANY_HEIGHT if is_old else _ON_GROUND
    rate = partial(_rating, on_hill=on_hill)
    if band:
        rows = (
            (_when(it), *[labels[it.model]] * (len(models) > 1), _verdict(it, rate(it, band)))
            for it in hours
        )
        yield from ("", f"{band.label}:", *_listed(rows))
    else:
        yield from _every_band(hours, rate)
    if not on_hill:
        yield from _hill_lines(hours, [band] if band else BANDS)
    yield ""
    yield from caveats(models)
    yield from _rain_notes(hours)
    tiers = ", ".join(f"{name} from {lowest}" for name, lowest in TIERS.items() if lowest)
    yield f"Standard air scores 40; {tiers}."
    if not band or band.has_sky_waves:
        yield TROPOSPHERE_ONLY
    yield "The score is an index, not a probability."
    yield from credit_notes(models)


def _runs(model: ListedModel, hours: list[HourConditions], is_alone: bool) -> str:
    its = [hour for hour in hours if (hour.model, hour.levels) == (model.slug, model.levels)]
    runs = sorted({hour.reference_time for hour in its})
    older = f", with gaps filled from {len(runs) - 1} older" if len(runs) > 1 else ""
    if is_alone:
        return f"Run of {runs[-1]:%Y-%m-%d %H} UTC{older}."
    span = " to ".join(dict.fromkeys(f"{hour.valid_at:%a %H}" for hour in (its[0], its[-1])))
    return f"{model.label} for {span} UTC: run of {runs[-1]:%Y-%m-%d %H} UTC{older}."


def _every_band(hours: list[HourConditions], rate: _Rate) -> Iterator[str]:
    def points(hour: HourConditions, band: Band) -> int:
        return rate(hour, band).score or 0

    yield from _table(hours, rate)
    first = hours[0]
    yield from ("", f"{_when(first)}:")
    yield from (f"  {_duct(duct)}" for duct in first.ducts)
    yield from _by_band((band, _verdict(first, rate(first, band))) for band in BANDS)
    peaks = [(band, max(hours, key=lambda hour: points(hour, band))) for band in BANDS]
    better = [(b, at) for b, at in peaks if points(at, b) >= points(first, b) + _NOTABLY_BETTER]
    if better:
        yield from ("", "Better later:")
    yield from _by_band(
        (b, f"{at.valid_at:%a %H} UTC {_verdict(at, rate(at, b))}") for b, at in better
    )


def _hill_lines(hours: list[HourConditions], bands: Sequence[Band]) -> Iterator[str]:
    """Yield each band's best hour on a hill, if that is notably better than the ground is then."""
    rows = []
    for band in bands:
        found = [
            (hill.score or 0, hour, hill)
            for hour in hours
            if (hill := (ground := hour.bands[band.name]).on_hill)
            and (hill.score or 0) >= (ground.score or 0) + _WORTH_A_CLIMB
        ]
        if found:
            points, hour, hill = max(found, key=lambda it: it[0])
            rating = f"{points:>3} {hill.tier}, {_height(hour, hill)}"
            rows.append((band, f"{hour.valid_at:%a %H} UTC {rating}"))
    if rows:
        yield from ("", "Better on a hill, in the duct (--hill shows every hour):", *_by_band(rows))


def _by_band(rows: Iterable[tuple[Band, str]]) -> list[str]:
    """List some bands' words, once for each run of neighbours that have the same."""
    words = dict(rows)
    runs = ((text, [*run]) for text, run in groupby(BANDS, words.get) if text)
    return _listed(
        (" to ".join(dict.fromkeys((run[0].label, run[-1].label))), text) for text, run in runs
    )


def _listed(rows: Iterable[tuple[str, ...]]) -> list[str]:
    cells = ([*map(Text, row)] for row in rows)  # A ``Text`` keeps the spaces before a score.
    return table_lines(cells, indent="  ", gap=1, least_width=_LABEL_WIDTH - 1)


def _table(hours: list[HourConditions], rate: _Rate) -> Iterator[str]:
    """Yield the table of scores. A gap is a column of dots, and a wide table continues below."""
    by_time, times = {hour.valid_at: hour for hour in hours}, [hours[0].valid_at]
    for before, at in pairwise(by_time):
        step = (by_time[before].step_hours or 1) * HOUR
        lacking = (at - before) // step - 1
        times += [*(before + n * step for n in range(1, lacking + 1) if lacking <= 2), at]
    fitting = max(6, (shutil.get_terminal_size((100, 24)).columns - _LABEL_WIDTH) // _CELL_WIDTH)
    for start in range(0, len(times), fitting):
        part = times[start : start + fitting]
        known = [*map(by_time.get, part)]
        is_new_day = [n == 0 or at.date() != part[n - 1].date() for n, at in enumerate(part)]
        rows: list[list[str | Text]] = [
            ["", *(f"{at:%a}" * new for at, new in zip(part, is_new_day, strict=True))],
            ["UTC", *(f"{at:%H}" for at in part)],
        ]
        if hours[-1].hours_from_now >= 0:
            rows.append(["", *(_offset(hour) if hour else "" for hour in known)])
        rows += [
            [band.label, *(_cell(rate(hour, band) if hour else None) for hour in known)]
            for band in BANDS
        ]
        yield ""
        yield from table_lines(rows, right=range(1, fitting + 1), gap=1, least_width=3)


def _offset(hour: HourConditions) -> str:
    return "now" if hour.is_now else f"{hour.hours_from_now:+}" if hour.hours_from_now < 100 else ""


def _rating(hour: HourConditions, band: Band, *, on_hill: bool) -> Rating:
    ground = hour.bands[band.name]
    return ground.on_hill if on_hill and ground.on_hill else ground


def _cell(found: Rating | None) -> str | Text:
    return Text(str(found.score), _COLOURS.get(found.tier, "")) if found and found.tier else "·"


def _verdict(hour: HourConditions, found: Rating) -> str:
    where = f", {_height(hour, found)}" if isinstance(found, HillRating) else ""
    rating = "" if found.score is None else f"{found.score:>3} {found.tier}{where}: "
    return rating + "; ".join(found.reasons)


def _height(hour: HourConditions, hill: HillRating) -> str:
    altitude_m = round(hill.height_m + (hour.ground_m or 0), -1)
    return f"{hill.height_m:,.0f} m up ({altitude_m:,.0f} m above the sea)"


def _when(hour: HourConditions) -> str:
    ahead = hour.hours_from_now
    if ahead < 0:
        return f"{hour.valid_at:%Y-%m-%d %H} UTC ({_span(-ahead)} ago)"
    return f"{hour.valid_at:%a %H} UTC ({'now' if hour.is_now else f'+{ahead} h'})"


def _span(hours: int) -> str:
    return f"{hours} h" if hours < 48 else f"{hours // 24:,} days"


def _duct(duct: ListedDuct) -> str:
    return (
        f"{duct.kind.capitalize()} duct, {duct.base_m:,.0f}–{duct.top_m:,.0f} m above the ground, "
        f"{duct.strength_m_units:.1f} M-units: traps from {duct.lowest_trapped_mhz:,.0f} MHz up"
    )


def _rain_notes(hours: list[HourConditions]) -> Iterator[str]:
    for hour in hours:
        if hour.radar_observed_at:
            yield f"This hour's rain is from radar, at {hour.radar_observed_at:%H:%M} UTC."
    for source, note in _RAIN_NOTES.items():
        if times := [f"{hour.valid_at:%H}" for hour in hours if hour.rain_source == source]:
            yield f"{note}, at {', '.join(times)} UTC."
