"""Puts the reasons for a band's score into words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sondecast.language import marked, tr, with_own_marks
from sondecast.physics.radio.bands import BANDS, Band
from sondecast.physics.radio.refractivity import vapour_density_gm3
from sondecast.physics.radio.scoring import (
    STANDARD_VAPOUR_GM3,
    DuctGains,
    Terms,
    duct_gains,
    gas_gains_db,
    terms,
)
from sondecast.physics.radio.summary import Summary
from sondecast.units import UNITS, Units

NO_COLUMN = marked("no score: the air here is not known")
RAIN_UNKNOWN = marked("rain is unknown, so it is left out")
ORDINARY = marked("close to standard air")

_WORTH_SAYING_DB = 1.0
_WORTH_A_CLIMB_DB, _AS_GOOD_DB = 10.0, 0.5
# Below this even a downpour costs less than a decibel or so.
_RAIN_MATTERS_FROM_GHZ = 5.0


class Reason(NamedTuple):
    """A marked message, with the figures that it may show."""

    message: str
    gain_db: float | None = None
    span_m: tuple[float, float] | None = None
    rain_mm_h: float | None = None

    def cause(self, units: Units = UNITS["metric"]) -> str:
        if self.span_m:
            base, top = (with_own_marks(f"{units.height.convert(m):,.0f}") for m in self.span_m)
            return tr(self.message, base=base, top=f"{top} {units.height.symbol}")
        if self.rain_mm_h is not None:
            rate = with_own_marks(f"{units.rain.convert(self.rain_mm_h):.{units.rain.decimals}f}")
            return tr(self.message, rate=f"{rate} {units.rain.symbol}")
        return tr(self.message)

    def text(self, units: Units = UNITS["metric"]) -> str:
        gain = "" if self.gain_db is None else f" ({self.gain_db:+.0f} dB)".replace("-", "−")
        return self.cause(units) + gain

    def __str__(self) -> str:
        return self.text()


class _LayerWords(NamedTuple):
    from_ground: str
    from_inside: str
    out_of_reach: str = ""


_STEEP = _LayerWords(
    marked("sharply bending layer below {top}"),
    marked("in the sharply bending layer below {top}, which may be a duct"),
)
_ELEVATED = _LayerWords(
    marked("elevated duct at {base}–{top}"),
    marked("in the elevated duct at {base}–{top}"),
    marked("the elevated duct at {base}–{top} needs a hill"),
)
_GROUND_BASED = _LayerWords(
    marked("duct from the ground to {top}"),
    marked("in the duct from the ground to {top}"),
    marked("the duct from the ground to {top} needs a hill"),
)
# For a loss, and for a gain.
_AIR_WORDS = {
    "moisture": (marked("dry air scatters less"), marked("moist or dense air scatters more")),
    "gradient": (
        marked("the lowest km bends signals less"),
        marked("the lowest km bends signals more"),
    ),
}


@dataclass(frozen=True)
class Scored:
    """One band's terms at every point of a summary, with the layers that they come from."""

    summary: Summary
    band: Band
    by_layer: DuctGains
    gains: Terms
    """On the ground."""

    @classmethod
    def on_every_band(
        cls, summary: Summary, by_layers: Sequence[DuctGains] | None = None
    ) -> list["Scored"]:
        """Score each of ``BANDS``, with its layers' gains if those are given."""
        by_layers = by_layers or [duct_gains(summary, band) for band in BANDS]
        return [
            cls(summary, band, by_layer, terms(summary, band, by_layer=by_layer, gas_db=gas_db))
            for band, by_layer, gas_db in zip(
                BANDS, by_layers, gas_gains_db(summary, BANDS), strict=True
            )
        ]

    def gains_db(self, point: int, *, on_hill: bool = False) -> dict[str, float]:
        """Return one point's terms by name."""
        gains_db = {name: float(term[point]) for name, term in self.gains._asdict().items()}
        if on_hill:
            gains_db["duct"] = max(gains_db["duct"], float(self.by_layer.hill_db[:, point].max()))
        return gains_db

    def hill_m(self, point: int) -> float | None:
        """Return how far above the ground to stand, to 10 m, or ``None`` if no height helps."""
        if (layer := self._hill_layers[point]) is None:
            return None
        return round(sum(self._span_m(layer, point)) / 2, -1)

    def has_hill_duct(self, point: int) -> bool:
        """Tell whether a true duct is well worth a climb."""
        layer = self._hill_layers[point]
        if layer is None or self._is_steep(layer):
            return False
        return bool(self.by_layer.hill_db[layer, point] >= _WORTH_A_CLIMB_DB)

    def explain(self, point: int, *, on_hill: bool = False) -> list[Reason]:
        """Return the reasons for one point's score, largest first. There is always at least one."""
        gain_db = self.gains_db(point, on_hill=on_hill)
        if math.isnan(gain_db["gas"]):
            return [Reason(NO_COLUMN)]
        notable = [name for name, db in gain_db.items() if abs(db) >= _WORTH_SAYING_DB]
        notable.sort(key=lambda name: -abs(gain_db[name]))
        said = [self._reason(it, gain_db[it], point, on_hill) for it in notable]
        said = said or [Reason(ORDINARY)]
        # Such a duct is listed beside the score, and would seem to have been overlooked.
        if not on_hill and "duct" not in notable and self.has_hill_duct(point):
            words, span_m = self._described(self._hill_layers[point] or 0, point)
            said.append(Reason(words.out_of_reach, span_m=span_m))
        if math.isnan(gain_db["rain"]) and self.band.frequency_ghz >= _RAIN_MATTERS_FROM_GHZ:
            said.append(Reason(RAIN_UNKNOWN))
        return said

    def _reason(self, term: str, gain_db: float, point: int, on_hill: bool) -> Reason:
        if term == "duct":
            return self._duct(gain_db, point, on_hill)
        if term == "gas":
            return Reason(_absorber(self.summary, point, is_gain=gain_db > 0), gain_db)
        if term == "rain":
            rain_mm_h = float(self.summary.rain_mm_h[point])
            return Reason(marked("rain of {rate} absorbs"), gain_db, rain_mm_h=rain_mm_h)
        return Reason(_AIR_WORDS[term][gain_db > 0], gain_db)

    def _duct(self, gain_db: float, point: int, on_hill: bool) -> Reason:
        """Describe the layer that the score was given for."""
        if on_hill and (layer := self._hill_layers[point]) is not None:
            words, span_m = self._described(layer, point)
            return Reason(words.from_inside, gain_db, span_m)
        words, span_m = self._described(int(self.by_layer.ground_db[:, point].argmax()), point)
        return Reason(words.from_ground, gain_db, span_m)

    @cached_property
    def _hill_layers(self) -> list[int | None]:
        """By point, the lowest of the layers that serve a hill best, if they beat the ground."""
        ground_db, hill_db = self.by_layer
        best_db = hill_db.max(axis=0)
        is_best = (hill_db > 0) & (hill_db >= best_db - _AS_GOOD_DB)
        middles_m = np.vstack([self.summary.ducts.middle_m, self.summary.steep_layers.middle_m])
        lowest = np.where(is_best, middles_m, np.inf).argmin(axis=0)
        return [*np.where(best_db > ground_db.max(axis=0), lowest, np.array(None))]

    def _described(self, layer: int, point: int) -> tuple[_LayerWords, tuple[float, float]]:
        span_m = self._span_m(layer, point)
        duct = _ELEVATED if span_m[0] > 0 else _GROUND_BASED
        return _STEEP if self._is_steep(layer) else duct, span_m

    def _is_steep(self, layer: int) -> bool:
        return layer >= len(self.summary.ducts.top_m)

    def _span_m(self, layer: int, point: int) -> tuple[float, float]:
        layers = self.summary.steep_layers if self._is_steep(layer) else self.summary.ducts
        at = layer % len(layers.top_m), point
        return float(layers.base_m[at]), float(layers.top_m[at])


def reasons(
    summary: Summary,
    band: Band,
    point: int = 0,
    gains: Terms | None = None,
    *,
    on_hill: bool = False,
) -> list[str]:
    """Explain a score in phrases like ``duct from the ground to 200 m (+14 dB)``, largest first."""
    by_layer = duct_gains(summary, band)
    scored = Scored(summary, band, by_layer, gains or terms(summary, band, by_layer=by_layer))
    return [*map(str, scored.explain(point, on_hill=on_hill))]


def _absorber(summary: Summary, point: int, *, is_gain: bool) -> str:
    density_gm3 = vapour_density_gm3(summary.vapour_hpa[point], summary.temperature_k[point])
    # Where the vapour points the other way, oxygen is what made the difference.
    if is_gain:
        is_dry = density_gm3 < STANDARD_VAPOUR_GM3
        return marked("dry air absorbs less") if is_dry else marked("thin air absorbs less")
    is_humid = density_gm3 > STANDARD_VAPOUR_GM3
    return marked("humid air absorbs more") if is_humid else marked("cold, dense air absorbs more")
