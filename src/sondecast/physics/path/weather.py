"""A link's loss by each mechanism in one hour's weather.

P.452 is a method for climates. Feeding it an hour's air, and the duct's share, are our heuristics.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.path.diffraction import diffraction
from sondecast.physics.path.link import Link, radius_km
from sondecast.physics.path.losses import slant_km, spreading_db, troposcatter_db
from sondecast.physics.path.scatter import Echoes, RainScatter, rain_scatter
from sondecast.physics.path.sightline import Sight, sight
from sondecast.physics.radio import Summary, scoring
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.rain import rain_db_per_km, reflectivity_from_rain_dbz
from sondecast.physics.radio.refractivity import LAPSE_LIMITS_N_PER_KM

Mechanism = Literal["line-of-sight", "diffraction", "troposcatter", "duct", "rain-scatter"]

LEAST_COVERAGE = 0.8
"""The share of the columns that must be known."""
LEAST_DUCT_WEIGHT = 0.2
LINE_OF_SIGHT_UNDER_DB = 6.0

_TILT_DEG = {"horizontal": 0, "vertical": 90}


@dataclass(frozen=True)
class WeatherLosses:
    coverage: float
    """The share of the columns that were known. The means below are over those."""
    lapse_n_per_km: float
    """Held to 0–120, as it was used."""
    sea_level_n: float
    duct_weight: float
    """0 to 1, which three quarters of the path reach: a duct must run most of the way."""
    sight: Sight
    gas_db: float
    rain_db: float | None
    """Absorbed along the path. ``None`` when the rain is unknown, and so left out."""
    diffraction_db: float
    """On top of free space. The four that follow are whole losses, with gases and rain."""
    direct_db: float
    troposcatter_db: float
    duct_db: float | None
    rain_scatter: RainScatter | None

    @property
    def by_mechanism_db(self) -> dict[Mechanism, float]:
        """Those that can carry the signal, the least loss first."""
        losses_db: dict[Mechanism, float | None] = {
            direct_mechanism(self.sight, self.diffraction_db): self.direct_db,
            "troposcatter": self.troposcatter_db,
            "duct": self.duct_db,
            "rain-scatter": self.rain_scatter.loss_db if self.rain_scatter else None,
        }
        possible = [(name, loss_db) for name, loss_db in losses_db.items() if loss_db is not None]
        return dict(sorted(possible, key=lambda pair: pair[1]))


def direct_mechanism(seen: Sight, diffraction_db: float) -> Mechanism:
    is_in_sight = seen.verdict != "blocked" and diffraction_db < LINE_OF_SIGHT_UNDER_DB
    return "line-of-sight" if is_in_sight else "diffraction"


def weather_losses(
    link: Link, summary: Summary, echoes: Echoes | None = None
) -> WeatherLosses | None:
    """From columns evenly spaced from end to end. ``None`` when too many of them are missing."""
    ghz, length_km = link.frequency_ghz, link.profile.length_km
    is_known = ~np.isnan(summary.lapse_n_per_km)
    lapse = _mean(summary.lapse_n_per_km)
    dry_hpa = summary.pressure_hpa - summary.vapour_hpa
    gas_per_km = _mean(gas_db_per_km(ghz, dry_hpa, summary.temperature_k, summary.vapour_hpa))
    sea_level_n = _mean(summary.sea_level_n)
    if lapse is None or gas_per_km is None or sea_level_n is None:
        return None
    lapse = float(np.clip(lapse, *LAPSE_LIMITS_N_PER_KM))
    rain_per_km = _mean(rain_db_per_km(ghz, summary.rain_mm_h, 0, _TILT_DEG[link.polarisation]))
    absorbed_db = slant_km(link) * (gas_per_km + (rain_per_km or 0))
    free_db, seen = spreading_db(link) + absorbed_db, sight(link, lapse)
    bent_db = diffraction(link, radius_km(lapse)).total_db
    scatter_db = troposcatter_db(link, seen.scatter_angle_mrad, sea_level_n) + absorbed_db
    weight = float(np.quantile(scoring.ducting_weight(summary, ghz)[is_known], 0.25))
    duct_db = max(free_db, scatter_db - weight * _duct_headroom_db(link, lapse, sea_level_n))
    if echoes is None:
        along_km = np.linspace(0, length_km, len(is_known))
        dbz = reflectivity_from_rain_dbz(summary.rain_mm_h)
        echoes = Echoes((along_km, length_km - along_km), dbz)
    return WeatherLosses(
        coverage=float(is_known.mean()),
        lapse_n_per_km=lapse,
        sea_level_n=sea_level_n,
        duct_weight=weight,
        sight=seen,
        gas_db=slant_km(link) * gas_per_km,
        rain_db=None if rain_per_km is None else slant_km(link) * rain_per_km,
        diffraction_db=bent_db,
        direct_db=free_db + bent_db,
        troposcatter_db=scatter_db,
        duct_db=duct_db if weight >= LEAST_DUCT_WEIGHT else None,
        rain_scatter=rain_scatter(link, echoes, lapse, gas_per_km),
    )


def _duct_headroom_db(link: Link, lapse_n_per_km: float, sea_level_n: float) -> float:
    """A full duct's gain, less what this air has given troposcatter already, as in the score."""
    length_km = link.profile.length_km
    steeper_n_per_km = lapse_n_per_km - scoring.STANDARD_LAPSE_N_PER_KM
    given_db = (
        scoring.MOISTURE_DB_PER_N * (sea_level_n - scoring.STANDARD_N)
        + scoring.GRADIENT_DB_PER_KM_PER_LAPSE * length_km * steeper_n_per_km
    )
    return max(0, scoring.full_duct_gain_db(link.frequency_ghz, length_km) - given_db)


def _mean(values: Floats) -> float | None:
    is_known = ~np.isnan(values)
    return float(values[is_known].mean()) if is_known.mean() >= LEAST_COVERAGE else None
