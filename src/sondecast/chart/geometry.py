"""Where the hours and heights of a drawn windgram lie, for a page that makes it interactive."""

import json
from html import escape

from sondecast.chart.marks import px
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.chart.theme import dark_colours
from sondecast.clock import utc_text
from sondecast.day.forecast import Forecast


def describe_geometry(
    forecast: Forecast, sheet: Sheet, scale: HeightScale, heading_px: float
) -> str:
    """As an attribute's value, once the sheet has been filled down to its last row of hours."""
    cells = zip(forecast.clock, sheet.cell_left, sheet.cell_right, strict=True)
    geometry = {
        "rows": {"top": px(heading_px), "bottom": px(sheet.cursor)},
        "plot": {
            "top": px(scale.top),
            "bottom": px(scale.bottom),
            "highestM": px(scale.highest_m),
            "lowestM": px(scale.lowest_m),
        },
        "steps": [{"at": utc_text(at), "left": px(a), "right": px(b)} for at, a, b in cells],
        "darkColours": dark_colours(),
    }
    return escape(json.dumps(geometry, separators=(",", ":")))
