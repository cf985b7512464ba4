"""Reads the weather along a path, and puts the path's document together."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sondecast.contract.maps import (
    ListedHour,
    ListedModel,
    MapManifest,
    json_number,
)
from sondecast.language import tr, trn, with_own_marks
from sondecast.maps.store import MapStore
from sondecast.physics.path.budget import LinkBudget
from sondecast.physics.path.layers import nearest_known
from sondecast.physics.path.link import Link, Sight, radius_km, sight
from sondecast.physics.path.losses import VALID_GHZ, standard_losses
from sondecast.physics.path.scatter import Echoes
from sondecast.physics.path.weather import (
    WeatherLosses,
    direct_mechanism,
    hourly_losses,
)
from sondecast.physics.radio import band_at
from sondecast.physics.radio.bands import SKY_WAVES_BELOW_GHZ, TROPOSPHERE_ONLY
from sondecast.physics.radio.scoring import STANDARD_LAPSE_N_PER_KM, STANDARD_N
from sondecast.physics.radio.summary import Summary, at_points, without_ducts
from sondecast.radio.map_kind import caveats
from sondecast.radio.pair_storms import listed_storms, storm_echoes
from sondecast.radio.paths import document
from sondecast.radio.paths.budgets import listed_budget, listed_equipment, noise_notes
from sondecast.radio.paths.outcome import listed_outcome
from sondecast.radio.paths.stations import End, Stations, circle_between
from sondecast.radio.reading import Sampled, sample_hours
from sondecast.radio.surroundings import Surroundings
from sondecast.sphere import GreatCircle
from sondecast.terrain.fan import Fan, FanGround
from sondecast.terrain.ground import GroundProfile

COLUMNS_APART_KM = 3.0
"""HRRR's own spacing, so that no shower falls between two."""
MOST_HOURS = 145

NATIVE_SHARE = 0.75
"""Of the path, that must be on a model's own levels for its ducts to be known."""
_BEST_HOURS, _LISTED_POINTS = 3, 200

_SQUARE_LETTERS = 4


@dataclass(frozen=True)
class PathWeather:
    """The map's columns along a path. They are the same for every band and station."""

    samples: Sequence[Sampled] = ()
    unreadable: int = 0
    """How many more hours there should be."""
    models: Sequence[ListedModel] = ()
    is_wanted: bool = True
    """If not, other air takes the forecast's place."""
    around: Surroundings | None = None
    """Without it, only rain on the path itself scatters."""
    pending: int = 0
    """How many hours are left out for now, to be solved later."""

    def echoes(self, link: Link, sample: Sampled) -> Echoes | None:
        return storm_echoes(self.around, link, sample) if self.around else None

    def losses(self, link: Link) -> Iterator[WeatherLosses | None]:
        """Yield each sample's losses, solving a few at a time as they are asked for."""
        summaries = [it.summary for it in self.samples]
        return hourly_losses(link, summaries, lambda at: self.echoes(link, self.samples[at]))


class Refraction(NamedTuple):
    """The refractivity that is assumed when there is no forecast."""

    lapse_n_per_km: float = STANDARD_LAPSE_N_PER_KM
    sea_level_n: float = STANDARD_N


STANDARD = Refraction()


def wanted_hours(manifest: MapManifest | None, now: datetime) -> list[ListedHour]:
    """Return the hours from now on, or those of the last run if all are past."""
    if not (manifest and manifest.hours):
        return []
    newest_run = max(hour.reference_time for hour in manifest.hours)
    ahead = [hour for hour in manifest.hours if hour.hours_from(now) >= 0]
    return (ahead or [hour for hour in manifest.hours if hour.valid_at >= newest_run])[:MOST_HOURS]


def weather_along(
    store: MapStore,
    hours: Sequence[ListedHour],
    circle: GreatCircle,
    now: datetime,
    ground_of: Callable[[Fan], FanGround] | None = None,
) -> PathWeather:
    """Read the map's columns at even steps along a path, each from the finest model that has it.

    A duct on pressure levels is left out, as they cannot say how deep or strong it is. With
    ``ground_of``, which gives the ground around a station, storms off the path count too.
    """
    samples = sample_hours(store, hours, *circle.spaced(COLUMNS_APART_KM), now)
    steps = []
    for _, group in groupby(
        samples, lambda it: (it.radar, [(a.folder, b) for a, b in it.shares()])
    ):
        held = [*group]  # A long step is listed under several hours.
        first, ends_at = held[0], held[-1].hour.ends_at
        is_coarse = np.array([it.levels == "pressure" for it in first.hour.layers])[first.sources]
        hour = first.hour.spanning(first.hour.valid_at, ends_at)
        steps.append(replace(first, hour=hour, summary=_finely_layered(first, is_coarse)))
    models = store.kind.listed_models(layer for it in steps for layer, _ in it.shares())
    around = Surroundings(store, circle, ground_of) if ground_of else None
    return PathWeather(steps, len(hours) - len(samples), models, around=around)


def _finely_layered(sample: Sampled, is_coarse: NDArray[np.bool_]) -> Summary:
    """Give columns on pressure levels the nearest layers on a model's own, if those are enough."""
    summary = sample.summary
    if not _are_ducts_known(sample):
        return without_ducts(summary)
    fine = at_points(summary, nearest_known(~is_coarse & ~np.isnan(summary.lapse_n_per_km)))
    return replace(summary, ducts=fine.ducts, steep_layers=fine.steep_layers)


def _are_ducts_known(sample: Sampled) -> bool:
    shares = sample.shares()
    native_share = sum(share for layer, share in shares if layer.levels == "native")
    return native_share >= NATIVE_SHARE * sum(share for _, share in shares)


def forecast_path(
    ground: GroundProfile,
    stations: Stations,
    now: datetime,
    ends: Sequence[End] = (),
    weather: PathWeather | None = None,
    air: Refraction = STANDARD,
    solved: Sequence[WeatherLosses | None] | None = None,
) -> document.PathForecast:
    """Build a path's document. A profile from a file has no ``ends``, and so no ``weather``.

    ``solved`` are the ``hourly_losses`` of the weather's samples, if the caller has them.
    """
    link, budget = stations.over(ground.profile), stations.budget
    seen, losses = sight(link, air.lapse_n_per_km), standard_losses(link, *air)
    is_scattered = losses.troposcatter_db < losses.direct_db
    loss_db = min(losses.troposcatter_db, losses.direct_db)
    samples = weather.samples if weather else ()
    each = (weather or PathWeather()).losses(link) if solved is None else solved
    hours = [_hour(sample, it, budget, now) for sample, it in zip(samples, each, strict=True) if it]
    ahead = sorted((it for it in hours if it.hours_from_now >= 0), key=lambda it: -it.margin_db)
    band, used = band_at(stations.frequency_mhz), {slug for it in hours for slug in it.models}
    models = [it for it in (weather.models if weather else ()) if it.slug in used]
    return document.PathForecast(
        generated_at=now.replace(microsecond=0),
        synthetic=ground.synthetic or any(hour.synthetic for hour in hours),
        start=_end(0, stations, link, seen, ends),
        end=_end(-1, stations, link, seen, ends),
        distance_km=round(ground.profile.length_km, 3),
        band=band.name if band else None,
        frequency_mhz=stations.frequency_mhz,
        polarisation=stations.polarisation,
        budget=listed_budget(budget),
        verdict=seen.verdict,
        tightest=document.Tightest(
            distance_km=round(seen.tightest_km, 3),
            clearance_m=round(seen.clearance_m, 1),
            fresnel_share=round(seen.fresnel_share, 3),
        ),
        delta_n=air.lapse_n_per_km,
        sea_level_n=air.sea_level_n,
        free_space_db=round(losses.free_space_db, 4),
        diffraction_db=round(losses.diffraction_db, 4),
        thin_air_db=round(losses.thin_air_db, 1) + 0.0,
        spherical_diffraction_db=round(losses.spherical_diffraction_db, 4),
        troposcatter_db=round(losses.troposcatter_db, 4),
        mechanism="troposcatter" if is_scattered else direct_mechanism(seen, losses.diffraction_db),
        loss_db=round(loss_db, 1),
        margin_db=min(budget.margins_db(loss_db)),
        margins_db=budget.margins_db(loss_db),
        has_forecast=bool(ahead),
        models=models,
        notes=[
            *_weather_notes(weather, hours),
            *_model_notes(models, hours),
            *map(str, ground.notes),
            *map(tr, weather.around.notes if weather and weather.around else ()),
            *place_notes(ends),
            *frequency_notes(link.frequency_ghz),
            *noise_notes(stations),
        ],
        best_hours=[hour.valid_at for hour in ahead[:_BEST_HOURS]],
        hours=hours,
        terrain=_terrain(ground, link, air),
        pending_hours=(weather and weather.pending) or msgspec.UNSET,
    )


def _weather_notes(
    weather: PathWeather | None, hours: Sequence[document.PathHour]
) -> Iterator[str]:
    """Yield warnings about the forecast. ``weather`` is ``None`` for a profile with no place."""
    if weather is None:
        yield (
            "A profile from a file has no place in the forecast, so the figures are for a standard "
            "atmosphere."
        )
        return
    if weather.pending or not weather.is_wanted:
        return
    if weather.samples and not hours:
        yield tr(
            "The forecast does not cover this path, so the figures are for a standard atmosphere."
        )
    elif not hours:
        yield tr("There is no forecast, so the figures are for a standard atmosphere.")
    elif hours[-1].hours_from_now < 0:
        yield tr(
            "The forecast is out of date: its last hour was {time} UTC. "
            "For the present, there is only a standard atmosphere.",
            time=f"{hours[-1].valid_at:%Y-%m-%d %H}",
        )
    if count := weather.unreadable:
        yield trn(
            "{count} of the forecast's hours could not be read.",
            "{count} of the forecast's hours could not be read.",
            count,
        )
    if hours and (coverage := min(hour.coverage for hour in hours)) < 1:
        yield tr(
            "The forecast covers {percent}\u00a0% of the path, which stands for all of it.",
            percent=int(100 * coverage),
        )
    if unknown := [f"{hour.valid_at:%H}" for hour in hours if hour.rain_db is None]:
        yield tr("Rain is unknown, and left out, at {hours} UTC.", hours=", ".join(unknown))


def _model_notes(
    models: Sequence[ListedModel], hours: Sequence[document.PathHour]
) -> Iterator[str]:
    """Yield what the models cannot show."""
    yield from caveats(models)
    if hours and not any(hour.ducts_known for hour in hours):
        yield tr("So no duct is counted, and an opening may be better than these figures.")
    elif unknown := sum(not hour.ducts_known for hour in hours):
        yield tr(
            "So no duct is counted in {some} of the {all} steps, and an opening may be better "
            "than these figures.",
            some=unknown,
            all=len(hours),
        )


def place_notes(ends: Sequence[End]) -> Iterator[str]:
    """Yield what a reader must know about where the stations stand."""
    for place, hilltop, is_moved in ends:
        if hilltop and is_moved:
            yield tr(
                "{locator} is taken at its square's highest point, {height} m above the centre.",
                locator=place.locator,
                height=with_own_marks(f"{hilltop.above_centre_m:,.0f}"),
            )
        elif hilltop:
            yield tr(
                "The centre of {locator} is {height} m under the square's highest point, which is "
                "at {position}.",
                locator=place.locator,
                height=with_own_marks(f"{hilltop.above_centre_m:,.0f}"),
                position=f"{hilltop.place.latitude},{hilltop.place.longitude}",
            )
        if len(place.locator) == _SQUARE_LETTERS and not is_moved:
            yield tr(
                "{locator} is a square over 100 km across, and its centre is used. "
                "The ground there says little of your own: give a longer locator.",
                locator=place.locator,
            )


def frequency_notes(frequency_ghz: float) -> Iterator[str]:
    if not VALID_GHZ[0] <= frequency_ghz <= VALID_GHZ[1]:
        yield tr("ITU-R P.452 is for 100 MHz to 50 GHz, so these losses are extrapolated.")
    if frequency_ghz < SKY_WAVES_BELOW_GHZ:
        yield tr(TROPOSPHERE_ONLY)


def _hour(
    sample: Sampled, losses: WeatherLosses, budget: LinkBudget, now: datetime
) -> document.PathHour:
    shares, radar = sample.shares(), sample.radar
    widest, _ = max(shares, key=lambda pair: pair[1])
    hour = widest.spanning(sample.hour.valid_at, sample.hour.ends_at)
    return document.PathHour(
        valid_at=hour.valid_at,
        reference_time=hour.reference_time,
        is_now=hour.is_current(now),
        hours_from_now=hour.hours_from(now),
        synthetic=(radar or hour).synthetic,
        coverage=round(losses.coverage, 3),
        model=hour.model,
        models={layer.model: round(share, 3) for layer, share in shares},
        ducts_known=_are_ducts_known(sample),
        rain_db=json_number(losses.rain_db),
        rain_source="unknown" if losses.rain_db is None else "radar" if radar else hour.rain_source,
        **listed_outcome(losses, budget),
        storms=listed_storms(losses.rain_scatter, budget.greatest_loss_db),
        step_hours=hour.step_hours,
        step_at=hour.step_at,
    )


def _end(
    side: int, stations: Stations, link: Link, seen: Sight, ends: Sequence[End]
) -> document.PathEnd:
    place, horizon = ends[side].place if ends else None, seen.horizons[side]
    is_hidden = horizon.distance_km < link.profile.length_km
    return document.PathEnd(
        name=place.locator if place else "AB"[side],
        latitude=round(place.latitude, 5) if place else None,
        longitude=round(place.longitude, 5) if place else None,
        bearing_deg=round(circle_between(ends).bearings_deg[side], 1) % 360 if place else None,
        ground_m=round(float(link.profile.ground_m[side]), 1),
        antenna_m=link.heights_m[side],
        **listed_equipment(stations, side),
        horizon_deg=round(math.degrees(horizon.angle_mrad / 1000), 2),
        horizon_km=round(horizon.distance_km, 2) if is_hidden else None,
        hilltop=_hilltop(ends[side]) if ends else None,
    )


def _hilltop(end: End) -> document.PathHilltop | None:
    if not (top := end.hilltop):
        return None
    return document.PathHilltop(
        latitude=top.place.latitude,
        longitude=top.place.longitude,
        ground_m=round(top.ground_m, 1),
        above_centre_m=round(top.above_centre_m, 1),
        is_used=end.is_moved,
    )


def _terrain(ground: GroundProfile, link: Link, air: Refraction) -> document.PathTerrain:
    profile = ground.profile
    points = np.arange(len(profile.distance_km))
    stretches = np.array_split(points, min(len(points), _LISTED_POINTS))
    peaks = [stretch[profile.surface_m[stretch].argmax()] for stretch in stretches]
    kept = np.unique([0, *peaks, points[-1]])
    return document.PathTerrain(
        sources=list(ground.sources),
        credits=list(ground.credits),
        synthetic=ground.synthetic,
        sea_fraction=round(profile.sea_fraction, 3),
        distance_km=profile.distance_km[kept].round(3).tolist(),
        surface_m=profile.surface_m[kept].round(1).tolist(),
        bulge_m=profile.bulge_m(radius_km(air.lapse_n_per_km))[kept].round(1).tolist(),
        ray_m=profile.chord_m(*link.altitudes_m)[kept].round(1).tolist(),
        fresnel_radius_m=link.fresnel_radius_m[kept].round(1).tolist(),
    )
