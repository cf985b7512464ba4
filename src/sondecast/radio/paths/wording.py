"""Words about a path that the terminal and the drawings share."""

import math

from sondecast.language import tr, with_own_marks
from sondecast.radio.paths.document import PathEnd, PathForecast, PathRover, RoverHour
from sondecast.units import Unit


def signed_db(db: float) -> str:
    """Write a margin in whole decibels, or in tenths where rounding would hide its sign."""
    return with_own_marks(f"{db:+.1f}") if abs(db) < 1 else f"{math.floor(db + 0.5):+}"


def margin_text(db: float) -> str:
    return f"{signed_db(db).replace('-', '−')}\u00a0dB"


def spans_text(rover: PathRover, hour: RoverHour, unit: Unit) -> str:
    """Say at which altitudes an hour is workable, or nothing if at none."""
    lowest_m, highest_m = round(rover.altitudes_m[0]), round(rover.altitudes_m[-1])

    def span(low_m: int, high_m: int) -> str:
        if high_m < highest_m:
            return f"{unit.digits(low_m, grouped=True)}–{unit.text(high_m)}"
        return "any height" if low_m <= lowest_m else f"{unit.text(low_m)} and up"

    return ", ".join(span(*each) for each in hour.workable_m)


def rover_advice(path: PathForecast, rover: PathRover, hour: RoverHour, unit: Unit) -> str:
    """Say how high the end that is moved must be."""
    said = [
        _height_needed(path.end_at(rover.moved), rover, hour, unit),
        tr(
            "The best is {margin} at {height}.",
            margin=margin_text(hour.best_margin_db),
            height=unit.text(hour.best_m),
        ),
    ]
    if hour.duct_m and (both_db := hour.both_in_duct_db) is not None:
        middle = unit.text(round(sum(hour.duct_m) / 2, -1))
        said.append(
            tr(
                "With both stations in the duct, near {height}, it is {margin}.",
                height=middle,
                margin=margin_text(both_db),
            )
        )
    return " ".join(said)


def _height_needed(end: PathEnd, rover: PathRover, hour: RoverHour, unit: Unit) -> str:
    present_m = round(end.ground_m + end.antenna_m)
    if not hour.workable_m:
        highest = unit.text(rover.altitudes_m[-1])
        return tr(
            "No height up to {height} is enough for {station}.", height=highest, station=end.name
        )
    if any(low_m <= present_m <= high_m for low_m, high_m in hour.workable_m):
        return tr("{station} is high enough already.", station=end.name)
    needed_m = min((m for span in hour.workable_m for m in span), key=lambda m: abs(m - present_m))
    values = {
        "station": end.name,
        "height": unit.text(needed_m),
        "change": unit.text(abs(needed_m - present_m)),
    }
    if needed_m > present_m:
        return tr(
            "{station} needs to be {height} above sea level, {change} higher than now.", **values
        )
    return tr("{station} needs to be {height} above sea level, {change} lower than now.", **values)


def rover_caution(path: PathForecast, rover: PathRover, unit: Unit) -> str:
    kept = path.end_at("to" if rover.moved == "from" else "from")
    return tr(
        "{kept} stays at {height}. {moved} is raised over its own spot, so check the hill that you "
        "choose as a path of its own.",
        kept=kept.name,
        height=unit.text(kept.ground_m + kept.antenna_m),
        moved=path.end_at(rover.moved).name,
    )
