"""One step of an ensemble's profile: every member derived alone, then ranked site by site."""

from dataclasses import dataclass
from datetime import datetime
from math import isnan
from typing import Any

import numpy as np

from sondecast.clock import utc_text
from sondecast.columns import REQUIRED_AT_SURFACE, Columns, Floats, Quantity
from sondecast.contract.encoding import rounded
from sondecast.contract.versions import Version
from sondecast.errors import InputError
from sondecast.physics import ensembles
from sondecast.physics.thermals import Physics
from sondecast.soaring.hours import SURFACE_KEYS, Table, derive_step

_PERCENTILE_KEYS = tuple(f"p{percent}" for percent in ensembles.PERCENTILES)
_DIRECTION = "windDirectionDeg"
_NOT_AGGREGATED = ("pressureHpa", "verticalVelocityPaS", "cloudFractionPercent")
_CAN_BE_CEILED = ("boundaryLayerTopM", "usableLiftTopM")

_Spreads = dict[str, Floats]
"""By published key, ``[site, ..., 6]``: the count and the percentiles. Directions have no 6."""


@dataclass(frozen=True)
class EnsembleStep:
    """Holds no member's values, so a step's columns can be dropped once it is made."""

    valid_at: datetime
    surface: _Spreads
    pressures_hpa: list[float]
    levels: _Spreads
    derived: _Spreads
    ceiled: dict[str, Floats]
    gaps: dict[int, str]
    """The sites that have no hour, and what a member lacks there."""

    def hour(self, site: int) -> dict[str, Any]:
        """Raises ``InputError`` for a site in ``gaps``."""
        valid_at = utc_text(self.valid_at)
        if site in self.gaps:
            raise InputError(f"at {valid_at}, {self.gaps[site]}; try another run")
        surface = {
            key: _block(key, spreads[site].tolist()) for key, spreads in self.surface.items()
        }
        derived = {
            key: _block(key, spreads[site].tolist()) for key, spreads in self.derived.items()
        }
        for key, counts in self.ceiled.items():
            derived[key] = {"ceiledMembers": int(counts[site]), **derived[key]}
        return {
            "validAt": valid_at,
            # A model withholds CAPE where it finds none, so an empty block of it is a finding.
            "surface": {
                key: block
                for key, block in surface.items()
                if key in (_DIRECTION, "capeJkg") or block["members"]
            },
            "levels": self._levels(site),
            "derived": derived,
        }

    def _levels(self, site: int) -> list[dict[str, Any]]:
        rows = {key: spreads[site].tolist() for key, spreads in self.levels.items()}
        by_median_height = sorted(
            (median_m, level)
            for level, (members, _, _, median_m, _, _) in enumerate(rows["heightM"])
            if members
        )
        return [
            {"pressureHpa": rounded("pressureHpa", self.pressures_hpa[level])}
            | {key: _block(key, row[level]) for key, row in rows.items()}
            for _, level in by_median_height
        ]


def derive_ensemble_step(
    columns: Columns, members: int, physics: Physics, version: Version
) -> EnsembleStep:
    """The points of ``columns`` are member-major: point = member · sites + site."""
    points = len(columns.surface[Quantity.HEIGHT_M])
    if members < 1 or points % members:
        raise ValueError(f"{points} points cannot be shared among {members} members")

    def by_member(values: Floats) -> Floats:
        """``[..., point]`` as ``[member, site, ...]``."""
        return values.T.reshape(members, points // members, *values.T.shape[1:])

    def spreads(keys: list[str], values: Floats) -> _Spreads:
        return {key: _spread(key, by_member(row)) for key, row in zip(keys, values, strict=True)}

    step = derive_step(columns, physics, version)
    held = [quantity in columns.surface for quantity, _ in SURFACE_KEYS.values()]
    surface = Table(np.compress(held, step.surface.keys).tolist(), step.surface.values[held])
    level_keys = [key for key in step.levels.keys if key not in _NOT_AGGREGATED]
    pressures_hpa, levels = ensembles.on_shared_pressures(
        step.levels["pressureHpa"], np.stack([step.levels[key] for key in level_keys])
    )
    tops_m = by_member(np.fmax.reduce(step.levels["heightM"], axis=0, initial=np.nan))
    return EnsembleStep(
        valid_at=columns.valid_at,
        surface=spreads(surface.keys, surface.values),
        pressures_hpa=pressures_hpa.tolist(),
        levels=spreads(level_keys, levels),
        derived=spreads(step.derived.keys, step.derived.values),
        ceiled={
            key: ensembles.ceiled_count(by_member(step.derived[key]), tops_m)
            for key in _CAN_BE_CEILED
        },
        gaps=_gaps(columns, members),
    )


def _gaps(columns: Columns, members: int) -> dict[int, str]:
    gaps: dict[int, str] = {}
    for quantity in REQUIRED_AT_SURFACE:
        lacking = np.isnan(columns.at_surface(quantity)).reshape(members, -1).sum(axis=0)
        for site in np.flatnonzero(lacking).tolist():
            gaps.setdefault(site, f"{lacking[site]} of {members} members have no {quantity}")
    return gaps


def _spread(key: str, values: Floats) -> Floats:
    if key == _DIRECTION:
        return ensembles.median_direction_deg(values)
    return np.stack([ensembles.member_count(values), *ensembles.percentiles(values)], axis=-1)


def _block(key: str, spread: Any) -> Any:
    if key == _DIRECTION:
        return rounded(key, spread)
    members, *values = spread
    block: dict[str, float | None] = {"members": int(members)}
    for name, value in zip(_PERCENTILE_KEYS, values, strict=True):
        block[name] = None if isnan(value) else rounded(key, value)
    return block
