"""Laying out plain text. Nothing here reads markup, so a site's name stays text."""

import textwrap
from collections.abc import Sequence
from datetime import date

from rich.cells import cell_len

from sondecast.day.wording import Words
from sondecast.soaring.findings import FindingOptions
from sondecast.soaring.outlook import LaunchOutlook, date_range, how_to_see

SYNTHETIC = "SYNTHETIC weather, not a forecast"
TORN = "TORN: not the run in its manifest"
GAP = "  "


class Page:
    def __init__(self, width: int, options: FindingOptions) -> None:
        self.width, self.options, self.words = width, options, Words(options.units)

    def wrapped(self, text: str, first: str = "", rest: str | None = None) -> list[str]:
        """No-break spaces keep a number with its unit, and then become plain ones for ``grep``."""
        lines = textwrap.wrap(
            text,
            self.width,
            initial_indent=first,
            subsequent_indent=" " * len(first) if rest is None else rest,
            break_on_hyphens=False,
        )
        return [line.replace("\u00a0", " ") for line in lines]


def widths_of(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = (cell + " " * (n - cell_len(cell)) for cell, n in zip(cells, widths, strict=True))
    return GAP.join(padded).rstrip()


def day_title(day: date, launch: LaunchOutlook) -> str:
    ahead = (day - (launch.today or day)).days
    relative = {-1: "yesterday, PAST", 0: "today", 1: "tomorrow"}.get(
        ahead, f"in {ahead} days" if ahead > 0 else f"{-ahead} days ago, PAST"
    )
    clock = f"{launch.time_zone.replace('_', ' ')} time" if launch.time_zone else "times in UTC"
    return f"{day:%A} {day.day} {day:%B %Y} ({relative}), {clock}"


def what_is_missing(launch: LaunchOutlook) -> str:
    if launch.today is None:
        return "no usable forecast"
    said = f"no forecast for {date_range(launch.missing_days)}"
    if launch.days or not launch.covered_days:
        return said
    covered = launch.covered_days
    return f"{said}. The data covers {date_range(covered)}. {how_to_see(covered)}"
