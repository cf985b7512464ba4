"""Finds the flights in a recorder's fixes, and the climbs in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.flights.flight import BAROGRAM_STEP, Climb, Flight
from sondecast.flights.igc import Fixes
from sondecast.sphere import EARTH_RADIUS_KM, distance_km, signed_deg
from sondecast.storage.outputs import digest_of

_STEP_S = 2
# A recorder that was silent for longer was switched off, or in flight, had lost its signal.
_LONGEST_GAP_S, _LONGEST_GAP_IN_FLIGHT_S = 600, 3600
_SMOOTHED_S = 30
# Faster than a walk, or rising or sinking faster than on foot: a wing can hang still in the wind.
_FLYING_MPS, _FLYING_VERTICAL_MPS = 2.5, 0.4
_SHORTEST_STAY_S, _STAY_WITHIN_M = 60, 25
# Above its take-off, a wing that stands still for less than this is parked in ridge lift.
_LONGEST_PARKED_S = 300
_SHORTEST_FLIGHT_S, _LEAST_HEIGHT_RANGE_M = 60, 30
# A circle in 60 s. A sailplane takes 20 to 30, and pauses to centre.
_CIRCLING_DEG_S = 6
_LONGEST_PAUSE_S, _SHORTEST_CLIMB_S, _LEAST_GAIN_M = 20, 50, 30
# Beyond any glider: a fix so far from both its neighbours is a glitch.
_FASTEST_MPS, _FASTEST_VERTICAL_MPS = 150, 30
_GPS_SHARE = 0.5
# With so long between fixes, a paraglider's track cuts its circles short, and then, half a circle
# to the left looks like one to the right.
_SPARSE_S, _AMBIGUOUS_S = 5, 9
# A glider that sets off this fast, and upwards, is on a tow until it first stops rising.
_TOWED_MPS, _TOW_SHOWS_IN_S = 20, 90
# Every wing sinks so at some time, and a car only on a steep road.
_GLIDING_SINK_MPS = 0.5

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class _Track:
    """Fixes at even steps."""

    epoch_s: Floats
    latitude: Floats
    longitude: Floats
    """It runs on past 180°."""
    height_m: Floats
    has_engine_on: Flags
    between_fixes_s: Floats

    def __getitem__(self, steps: slice) -> "_Track":
        return _Track(*(values[steps] for values in vars(self).values()))

    @property
    def place_m(self) -> NDArray[np.complex128]:
        """East and north of the start, as real and imaginary parts, summed step by step."""
        east = np.diff(self.longitude, prepend=self.longitude[0]) * np.cos(
            np.radians(self.latitude)
        )
        degrees = np.cumsum(east) + 1j * (self.latitude - self.latitude[0])
        return np.asarray(degrees * np.radians(1000 * EARTH_RADIUS_KM))


def flights_in(fixes: Fixes) -> Iterator[Flight]:
    """Yield each flight from take-off to landing, or to where the recorder stopped."""
    for start, stop in pairwise([0, *_restarts(fixes), len(fixes.epoch_s)]):
        part = fixes[start:stop]
        if np.ptp(part.epoch_s) < _SHORTEST_FLIGHT_S:
            continue
        has_gps = np.isfinite(part.gps_m).mean() >= _GPS_SHARE and _varies(part.gps_m)
        if not (has_gps or _varies(part.pressure_m)):
            continue
        track = _even(part, part.gps_m if has_gps else part.pressure_m)
        for steps in _airborne(track):
            flight = _flight(track[steps], None if has_gps else part)
            if flight.climbs or _glides(track.height_m[steps]):
                yield flight


def _restarts(fixes: Fixes) -> Iterator[int]:
    """Yield the first fix after each long silence, unless the glider flew on through it."""

    def is_moving(first: int, last: int) -> bool:
        if first < 0 or last >= len(fixes.epoch_s):
            return False
        start = fixes.latitude[first], fixes.longitude[first]
        moved_m = 1000 * distance_km(start, fixes.latitude[last], fixes.longitude[last])
        return bool(moved_m > _FLYING_MPS * (fixes.epoch_s[last] - fixes.epoch_s[first]))

    silences_s = np.diff(fixes.epoch_s, prepend=fixes.epoch_s[0])
    for at in np.flatnonzero(silences_s > _LONGEST_GAP_S).tolist():
        flies_on = is_moving(at - 3, at - 1) and is_moving(at, at + 2)
        if not flies_on or silences_s[at] > _LONGEST_GAP_IN_FLIGHT_S:
            yield at


def _glides(height_m: Floats) -> bool:
    """Return whether a journey with no climb is a glide, and not a drive or a cable car."""
    lost_m = height_m.max() - height_m[-1]
    is_uphill = height_m[-1] - height_m[0] > max(lost_m, _LEAST_HEIGHT_RANGE_M)
    return bool(not is_uphill and _rate(height_m, _SMOOTHED_S).min() <= -_GLIDING_SINK_MPS)


def _varies(heights_m: Floats) -> bool:
    return bool(np.fmax.reduce(heights_m) - np.fmin.reduce(heights_m) >= _LEAST_HEIGHT_RANGE_M)


def _even(fixes: Fixes, height_m: Floats) -> _Track:
    epoch_s = np.arange(-(-fixes.epoch_s[0] // _STEP_S) * _STEP_S, fixes.epoch_s[-1] + 1, _STEP_S)
    degree_m = np.radians(1000 * EARTH_RADIUS_KM)

    def even(values: Floats, fastest: float) -> Floats:
        at_s, known = fixes.epoch_s[np.isfinite(values)], values[np.isfinite(values)]
        rates = np.diff(known) / np.diff(at_s)
        is_leap = np.pad(abs(rates) > fastest, 1, mode="edge")
        is_sound = ~(is_leap[:-1] & is_leap[1:])
        is_sound |= not is_sound.any()
        return np.asarray(np.interp(epoch_s, at_s[is_sound], known[is_sound]))

    next_fix = np.searchsorted(fixes.epoch_s, epoch_s).clip(1, len(fixes.epoch_s) - 1)
    return _Track(
        epoch_s,
        even(fixes.latitude, _FASTEST_MPS / degree_m),
        even(np.unwrap(fixes.longitude, period=360), 3 * _FASTEST_MPS / degree_m),
        even(height_m, _FASTEST_VERTICAL_MPS),
        np.interp(epoch_s, fixes.epoch_s, fixes.has_engine_on) > 0.5,
        np.diff(fixes.epoch_s)[next_fix - 1],
    )


def _airborne(track: _Track) -> Iterator[slice]:
    place_m, height_m = track.place_m, track.height_m
    # Over six seconds, so that a resting receiver's jitter is no speed, and a circle still is.
    is_fast = abs(_rate(place_m, 6)) > _FLYING_MPS
    for start, stop in _runs(track.between_fixes_s > _SMOOTHED_S):
        is_fast[start:stop] |= is_fast[max(0, start - 3)] and is_fast[stop + 2 : stop + 3].any()
    is_flying = _mean(is_fast, _SMOOTHED_S) > 0.5
    takeoff_m = height_m[0]
    for start, stop in _runs(~is_flying):
        stay_m = height_m[start:stop]
        is_between = start > 0 and stop < len(is_flying)
        duration_s = (stop - start) * _STEP_S
        hovers = np.ptp(stay_m) > _STAY_WITHIN_M and (
            abs(_rate(stay_m, _SMOOTHED_S)).mean() > _FLYING_VERTICAL_MPS / 2
        )
        is_aloft = stay_m.min() - takeoff_m > _LEAST_HEIGHT_RANGE_M
        shortest_s = _LONGEST_PARKED_S if is_aloft else _SHORTEST_STAY_S
        is_flying[start:stop] = is_between and (duration_s < shortest_s or hovers)
        if not is_flying[start]:
            takeoff_m = stay_m[-1]
    for start, stop in _runs(is_flying):
        if (stop - start) * _STEP_S >= _SHORTEST_FLIGHT_S and _varies(height_m[start:stop]):
            yield slice(start, stop)


def _flight(track: _Track, by_pressure: Fixes | None) -> Flight:
    height_m, takeoff_s = track.height_m, track.epoch_s[0]
    is_set = False
    if by_pressure is not None:
        near_takeoff = by_pressure[abs(by_pressure.epoch_s - takeoff_s) <= _LONGEST_GAP_S / 2]
        shifts_m = near_takeoff.gps_m - near_takeoff.pressure_m
        if is_set := bool(np.isfinite(shifts_m).any()):
            height_m = height_m + np.nanmedian(shifts_m)
    whole_m = height_m.round().astype(np.int64)
    latitude, longitude = float(track.latitude[0]), signed_deg(float(track.longitude[0]))
    positions = np.array([track.latitude, track.longitude % 360]) * 1e4
    identity = np.array([track.epoch_s, *positions, height_m]).round().astype("<i8")
    return Flight(
        id=digest_of(identity.tobytes())[:12],
        takeoff_at=_instant(takeoff_s),
        landing_at=_instant(track.epoch_s[-1]),
        latitude=round(latitude, 4),
        longitude=round(longitude, 4),
        heights="gps" if by_pressure is None else "takeoff" if is_set else "standard",
        top_m=int(whole_m.max()),
        climbs=[*_climbs(track, whole_m)],
        barogram_m=whole_m[:: BAROGRAM_STEP.seconds // _STEP_S].tolist(),
    )


def _climbs(track: _Track, height_m: NDArray[np.int64]) -> Iterator[Climb]:
    velocity = _rate(track.place_m, 2 * _STEP_S)
    is_circling = _turn_deg_s(velocity, track.between_fixes_s) >= _CIRCLING_DEG_S
    is_aloft = np.maximum.accumulate(height_m) - height_m[0] >= _LEAST_GAIN_M
    at_first = slice(_TOW_SHOWS_IN_S // _STEP_S)
    if is_aloft[at_first].any() and np.median(abs(velocity[at_first])) >= _TOWED_MPS:
        rise_mps = _rate(track.height_m, _LONGEST_PAUSE_S)
        is_circling &= np.logical_or.accumulate(is_aloft & (rise_mps < _FLYING_VERTICAL_MPS))
    for start, stop in _runs(~is_circling):
        is_circling[start:stop] = (stop - start) * _STEP_S <= _LONGEST_PAUSE_S and start > 0
    for start, stop in _runs(is_circling):
        # From the lowest point to the highest, as the search before and after is no climb.
        gains_m = height_m[start:stop] - np.minimum.accumulate(height_m[start:stop])
        top = start + int(gains_m.argmax())
        base = top - int(height_m[start : top + 1][::-1].argmin())
        gain_m, duration_s = int(height_m[top] - height_m[base]), (top - base) * _STEP_S
        is_climb = duration_s >= _SHORTEST_CLIMB_S and gain_m >= _LEAST_GAIN_M
        if is_climb and track.has_engine_on[base:top].mean() < 0.5:
            takeoff = track.latitude[0], track.longitude[0]
            away_km = distance_km(takeoff, track.latitude[top], track.longitude[top])
            yield Climb(
                at=_instant(track.epoch_s[base]),
                base_m=int(height_m[base]),
                top_m=int(height_m[top]),
                mean_mps=round(gain_m / duration_s, 2),
                duration_s=duration_s,
                away_km=round(float(away_km), 1),
            )


def _turn_deg_s(velocity: NDArray[np.complex128], between_fixes_s: Floats) -> Floats:
    """Return how fast the glider turns. Left cancels right, where the fixes tell them apart."""
    # Seen from the drifting air, a circle is one even where the wind is faster than the glider.
    in_air = velocity - _mean(velocity, 2 * _SMOOTHED_S)
    usual_s = np.median(between_fixes_s)
    is_sparse = usual_s >= _SPARSE_S
    steps = int(usual_s // _STEP_S) if is_sparse else 1
    slowest_mps = _FLYING_MPS if is_sparse else 2 * _FLYING_MPS
    turns = np.roll(in_air, -steps // 2) * np.roll(in_air, steps // 2).conj()
    turn_deg_s = np.degrees(np.angle(turns)) / (steps * _STEP_S) * (abs(turns) > slowest_mps**2)
    if usual_s >= _AMBIGUOUS_S:
        return _mean(abs(turn_deg_s), 2 * _SMOOTHED_S)
    return abs(_mean(turn_deg_s, _SMOOTHED_S))


def _rate(values: NDArray[Any], over_s: int) -> NDArray[Any]:
    """Return the change for each second, over so many seconds about each step."""
    steps = max(1, over_s // _STEP_S)
    padded = np.pad(values, (steps // 2, steps - steps // 2), mode="edge")
    return np.asarray((padded[steps:] - padded[:-steps]) / (steps * _STEP_S))


def _mean(values: NDArray[Any], over_s: int) -> NDArray[Any]:
    steps = over_s // _STEP_S | 1
    return np.convolve(np.pad(values, steps // 2, mode="edge"), np.full(steps, 1 / steps), "valid")


def _runs(flags: Flags) -> list[list[int]]:
    """Return the start and the stop of each unbroken run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [*edges.reshape(-1, 2).tolist()]


def _instant(epoch_s: float) -> datetime:
    return datetime.fromtimestamp(epoch_s, UTC)
