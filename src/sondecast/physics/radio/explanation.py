"""Why a band scores as it does, in plain words."""

import math

from sondecast.physics.radio.bands import Band
from sondecast.physics.radio.refractivity import vapour_density_gm3
from sondecast.physics.radio.scoring import STANDARD_VAPOUR_GM3, STEEP_LAYER_SHARE, Terms, terms
from sondecast.physics.radio.summary import Summary, duct_weight

NO_COLUMN = "no score: the air here is not known"
RAIN_UNKNOWN = "rain is unknown, so it is left out"
ORDINARY = "close to standard air"

_WORTH_SAYING_DB = 1.0
# Below this even a downpour costs less than a decibel or so.
_RAIN_MATTERS_FROM_GHZ = 5.0


def reasons(summary: Summary, band: Band, point: int = 0, gains: Terms | None = None) -> list[str]:
    """Phrases like ``elevated duct at 430–700 m (+14 dB)``, the largest first. Never empty.

    ``gains`` saves working out the band's terms again for each of many points.
    """
    gains = gains or terms(summary, band)
    gain_db = {name: float(term[point]) for name, term in gains._asdict().items()}
    if math.isnan(gain_db["gas"]):
        return [NO_COLUMN]
    causes = {
        "moisture": "moist or dense air scatters more"
        if gain_db["moisture"] > 0
        else "dry air scatters less",
        "gradient": f"the lowest km bends signals {'more' if gain_db['gradient'] > 0 else 'less'}",
        "duct": _layer(summary, band, point) if gain_db["duct"] > 0 else "",
        "gas": _absorber(summary, point, is_gain=gain_db["gas"] > 0),
        "rain": f"rain of {summary.rain_mm_h[point]:.1f} mm/h absorbs",
    }
    notable = [name for name, db in gain_db.items() if abs(db) >= _WORTH_SAYING_DB]
    notable.sort(key=lambda name: -abs(gain_db[name]))
    said = [f"{causes[name]} ({gain_db[name]:+.0f} dB)".replace("(-", "(−") for name in notable]
    lacks_rain = math.isnan(gain_db["rain"]) and band.frequency_ghz >= _RAIN_MATTERS_FROM_GHZ
    return (said or [ORDINARY]) + ([RAIN_UNKNOWN] if lacks_rain else [])


def _layer(summary: Summary, band: Band, point: int) -> str:
    """The layer that the score was given for."""
    trapping = duct_weight(summary.ducts, band.frequency_ghz)[:, point]
    steep = STEEP_LAYER_SHARE * duct_weight(summary.steep_layers, band.frequency_ghz)[:, point]
    if steep.max() > trapping.max():
        top_m = summary.steep_layers.top_m[steep.argmax(), point]
        return f"sharply bending layer below {top_m:,.0f} m"
    at = trapping.argmax(), point
    base_m, top_m = summary.ducts.base_m[at], summary.ducts.top_m[at]
    if base_m > 0:
        return f"elevated duct at {base_m:,.0f}–{top_m:,.0f} m"
    return f"duct from the ground to {top_m:,.0f} m"


def _absorber(summary: Summary, point: int, *, is_gain: bool) -> str:
    density_gm3 = vapour_density_gm3(summary.vapour_hpa, summary.temperature_k)[point]
    # Where the vapour points the other way, oxygen is what made the difference.
    if is_gain:
        return f"{'dry' if density_gm3 < STANDARD_VAPOUR_GM3 else 'thin'} air absorbs less"
    return f"{'humid' if density_gm3 > STANDARD_VAPOUR_GM3 else 'cold, dense'} air absorbs more"
