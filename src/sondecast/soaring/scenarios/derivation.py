"""A scenario's profile: one fixed place and day, and the derivation that real forecasts get."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from sondecast.clock import time_zone, utc_text
from sondecast.columns import Columns, Floats, Quantity
from sondecast.contract.profile import ProfileHead, ProfileSite, Run, Semantics
from sondecast.contract.versions import LATEST_VERSION, Version
from sondecast.physics.thermals import Physics
from sondecast.soaring.ensemble import derive_ensemble_step
from sondecast.soaring.profiles import encode_profile
from sondecast.soaring.scenarios.recipe import HOURS, Scenario
from sondecast.soaring.scenarios.weather import source_hours
from sondecast.soaring.source import Source, columns_of, derive_profile

MODEL = "synthetic"
# A day long past, so that no change of clock rules moves it and nobody takes it for a forecast.
_RUN = datetime(2000, 6, 21, tzinfo=UTC)
_LATITUDE, _LONGITUDE, _ZONE = 47.0, 8.0, "Europe/Zurich"


def profile_bytes(
    scenario: Scenario, version: Version = LATEST_VERSION, physics: Physics = "corrected"
) -> bytes:
    site = ProfileSite(scenario.id, scenario.title, _LATITUDE, _LONGITUDE, scenario.ground_m, _ZONE)
    run = Run(_RUN, _RUN, scenario.members)
    members = [list(_steps(scenario, share)) for share in np.linspace(0, 1, scenario.members or 1)]
    semantics = Semantics(
        gust="instant" if "windGustMps" in scenario.surface else None,
        precipitation="instantRate",
        # The recipe's heating is what is left under its smoke.
        smoke="radiativelyCoupled" if scenario.smoke else None,
        physics=physics,
        synthetic=True,
    )
    if scenario.members is None:
        return derive_profile(Source(run, site, members[0]), MODEL, semantics, version, physics)
    head = ProfileHead(schema_version=version, model=MODEL, run=run, site=site, semantics=semantics)
    steps = (
        derive_ensemble_step(_side_by_side(points), scenario.members, physics, version)
        for points in zip(*members, strict=True)
    )
    return encode_profile(head, steps, 0)


def broken_expectations(scenario: Scenario) -> list[str]:
    """Judged on contract 2 with corrected physics, whichever is written."""
    hours = dict(zip(HOURS, json.loads(profile_bytes(scenario, 2))["hours"], strict=True))
    return [fault for expected in scenario.expectations if (fault := expected.fault(hours))]


def _steps(scenario: Scenario, share: float) -> Iterator[Columns]:
    for hour, weather in zip(HOURS, source_hours(scenario, share), strict=True):
        valid_at = _RUN.replace(hour=hour, tzinfo=time_zone(_ZONE))
        yield columns_of(weather | {"validAt": utc_text(valid_at)}, scenario.ground_m)


def _side_by_side(points: Sequence[Columns]) -> Columns:
    def joined(blocks: list[Mapping[Quantity, Floats]]) -> dict[Quantity, Floats]:
        return {key: np.concatenate([block[key] for block in blocks], -1) for key in blocks[0]}

    return Columns(
        points[0].valid_at, joined([p.surface for p in points]), joined([p.levels for p in points])
    )
