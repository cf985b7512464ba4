"""Choose what ``coverage --svg`` draws, and its words."""

import numpy as np

from sondecast.chart.coverage import Sweep, render_coverage
from sondecast.chart.theme import ThemeName
from sondecast.cli.coverage.report import equipment_text, heading, small_print, warnings
from sondecast.language import date_text, tr
from sondecast.radio.coverage.document import Coverage


def drawing_of(coverage: Coverage, theme: ThemeName) -> str:
    """Draw the best hour, or else the first, or else standard air."""
    best = [hour for hour in coverage.hours if hour.valid_at in coverage.best_hours[:1]]
    hour = next(iter([*best, *coverage.hours]), None)
    sweep = Sweep(
        centre=(coverage.latitude, coverage.longitude),
        ranges_km=np.array(coverage.ranges_km),
        margin_db=np.array((hour or coverage.standard).margin_db, float),
        standard_reach_km=np.array(coverage.standard.reach_km, float) if hour else None,
        new_squares=frozenset(it.name for it in hour.new_squares) if hour else frozenset(),
    )
    when = tr("In a standard atmosphere")
    if hour:
        when = f"{date_text(hour.valid_at, 'EEE')} {hour.valid_at:%Y-%m-%d %H} UTC"
    return render_coverage(
        sweep,
        heading(coverage),
        " ".join([*warnings(coverage), f"{when}.", equipment_text(coverage)]),
        [*small_print(coverage)],
        theme,
    )
