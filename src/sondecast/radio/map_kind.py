"""The declaration of the propagation map: a summary of each cell's air, and every band's score.

The kernels are loaded only when a grid is computed, so readers of the map never wait for them.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sondecast.contract.maps import Layer, ListedBand, ListedModel, PropagationManifest
from sondecast.errors import SondecastError
from sondecast.feeds.maps import MAP_MODELS
from sondecast.language import tr
from sondecast.maps.kind import MapKind
from sondecast.maps.variables import ABSENT, Picture, Variable
from sondecast.physics.radio import BANDS, TIERS
from sondecast.radio import summary_table
from sondecast.radio.station import map_settings

if TYPE_CHECKING:
    from sondecast.harvest.step import HarvestedStep

# Each tier has a hue of its own, and every tier begins a shade. Ordinary air is the palest.
_SCORE_COLOURS: dict[float, str] = {
    0: "#5f6b85",
    10: "#8490a8",
    20: "#aab4c6",
    30: "#d3dbe3",
    35: "#e4ebea",
    40: "#eff3e4",
    45: "#dcedc4",
    50: "#bfe0a0",
    55: "#f6e36b",
    60: "#f9c74a",
    65: "#f7a438",
    70: "#ee6f2e",
    78: "#d63c2f",
    85: "#b01d6f",
    93: "#6e1287",
}
_RAIN_COLOURS = {
    0.1: "#b3e0f7",
    0.5: "#7cc0ee",
    1: "#4a98de",
    2.5: "#2a6cc4",
    5: "#2fa556",
    10: "#e8d13a",
    25: "#f08a24",
    50: "#d92b2b",
    100: "#b125c9",
}
BAND_PICTURES = {
    band: Picture(band.name, summary_table.SCORE_VARIABLE, _SCORE_COLOURS, row)
    for row, band in enumerate(BANDS)
}
HILL_PICTURES = {
    band: Picture(f"{band.name}-hill", summary_table.HILL_VARIABLE, _SCORE_COLOURS, row)
    for row, band in enumerate(summary_table.HILL_BANDS)
}
"""Clear wherever a hill adds nothing, so that each lies over its band's own picture."""
RAIN_PICTURE = Picture("rain", summary_table.RADAR_VARIABLE, _RAIN_COLOURS)


def caveats(models: Iterable[ListedModel]) -> list[str]:
    """Say what some models cannot show."""
    return [
        tr(
            "{label} is read on pressure levels, which are too far apart to show thin ducts.",
            label=tr(it.label),
        )
        for it in models
        if it.caveat == "thinDucts"
    ]


def is_first_release(layer: Layer) -> bool:
    """Tell whether a layer's scores were made before they knew of the stations' height."""
    return HILL_PICTURES[BANDS[0]].name not in layer.images


def score_grid(table: summary_table.SummaryTable) -> dict[Variable, summary_table.Scores]:
    """Score every band in every cell, on the ground and on a hill.

    It starts from the summaries as they are stored, so that a reader's terms add up to the scores.
    """
    from sondecast.maps.resources import in_blocks
    from sondecast.radio.kernels.scores import score_into, tables

    scores, on_hills = (
        np.empty((len(bands), table.shape[1]), np.uint8) for bands in (BANDS, HILL_PICTURES)
    )
    tables()  # Made once, and not by each thread.
    in_blocks(table.shape[1], lambda cells: score_into(scores, on_hills, table, cells))
    return {summary_table.SCORE_VARIABLE: scores, summary_table.HILL_VARIABLE: on_hills}


def _summarise_grid(step: "HarvestedStep") -> summary_table.SummaryTable:
    from sondecast.maps.resources import in_blocks
    from sondecast.radio.kernels.summaries import summarise_into

    ground_m, rain_mm_h = step.ground_m, step.rain_mm_h
    if rain_mm_h is None:
        rain_mm_h = np.full_like(ground_m, np.nan)
    table = np.empty((summary_table.ROW_COUNT, len(ground_m)), np.int16)

    def summarise(cells: slice) -> None:
        summarise_into(table, cells.start, step.air(cells), ground_m[cells], rain_mm_h[cells])

    in_blocks(len(ground_m), summarise)
    return table


def _compute(step: "HarvestedStep") -> Iterator[tuple[Variable, NDArray[Any]]]:
    table = _summarise_grid(step)
    del step
    if (table[summary_table.LAPSE] == ABSENT).all():
        raise SondecastError("no cell has a column that reaches 1 km above its lowest level")
    yield from score_grid(table).items()
    yield from ((variable, table[rows]) for variable, rows in summary_table.ROWS.items())


PROPAGATION = MapKind(
    folder="propagation",
    variables=(summary_table.SCORE_VARIABLE, summary_table.HILL_VARIABLE, *summary_table.ROWS),
    pictures=(*BAND_PICTURES.values(), *HILL_PICTURES.values()),
    compute=_compute,
    models=MAP_MODELS,
    ground=summary_table.GROUND_VARIABLE,
    pressure_caveat="thinDucts",
    settings=map_settings,
    group_name="scores.zarr",
    manifest_type=PropagationManifest,
    manifest_fields={
        "bands": [
            ListedBand(
                name=it.name, label=it.label, frequency_mhz=round(1000 * it.frequency_ghz, 3)
            )
            for it in BANDS
        ],
        "tiers": TIERS,
        "score_legend": BAND_PICTURES[BANDS[0]].legend,
        "rain_legend": RAIN_PICTURE.legend,
    },
    fill_command="sondecast propagation",
    prune_command="sondecast propagation --prune",
)
