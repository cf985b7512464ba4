"""Removes the layers that no reader needs, while other workers go on writing."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sondecast.clock import HOUR
from sondecast.contract.maps import LOCAL_MODEL
from sondecast.maps.inventory import Inventory
from sondecast.maps.store import LONGEST_WRITE, MANIFEST, RECORDS, MapStore

READER_GRACE = timedelta(minutes=5)
"""How long a replaced layer stays, for readers that still hold the older manifest."""
# Twice the longest write, so that machines' clocks need not agree closely.
_ABANDONED_AFTER = 2 * LONGEST_WRITE
_RELIEF = re.compile(r"relief/[0-9a-f]+/[^/]+")


@dataclass(frozen=True)
class Pruned:
    """How much a pruning removed. It is false if that was nothing."""

    expired_hours: int
    superseded_hours: int
    unwanted_hours: int
    radar_layers: int
    runs: int
    abandoned_writes: int
    freed_bytes: int
    """Not counting abandoned writes, whose size is unknown."""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def summary(self) -> str:
        counts = {
            "old hour(s)": self.expired_hours,
            "superseded hour(s)": self.superseded_hours,
            "hour(s) of models that the settings lack": self.unwanted_hours,
            "radar layer(s)": self.radar_layers,
            "run(s)": self.runs,
            "unfinished write(s)": self.abandoned_writes,
        }
        removed = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        return (
            f"Pruned {removed}: {self.freed_bytes / 1e6:.1f} MB." if self else "Nothing to prune."
        )


def prune(
    store: MapStore,
    keep_hours: int | None,
    now: datetime | None = None,
    models: Collection[str] | None = None,
) -> Pruned:
    """Remove past and superseded hours and runs, old radar layers, and writes that were abandoned.

    ``keep_hours`` is how long a past hour stays, and ``None`` keeps them all. ``now`` is the
    weather's time, for a replay. The age of a write goes by the store's clock. With ``models``, the
    hours and runs of any other are removed too, except those of local files.
    """
    now, clock = now or store.clock(), store.clock()
    folders, found = store.folders(), store.inventory()
    expired = [] if keep_hours is None else _expired(found, timedelta(hours=keep_hours), now)
    superseded = [name for name in _superseded(found, clock) if name not in expired]
    unwanted = set() if models is None else of_other_models(found, models) - {*expired, *superseded}
    hours = {name: found.hours[name] for name in (*expired, *superseded, *unwanted)}
    radar = _old_radar(found, {hour.folder for hour in hours.values()}, now, clock)
    runs = _old_runs(found, models, None if keep_hours is None else now - keep_hours * HOUR, clock)
    recorded = {it.folder for its in (found.hours, found.radar, found.runs) for it in its.values()}
    abandoned = [f for f in folders if f not in recorded and clock - folders[f] > _ABANDONED_AFTER]

    # Records, then the manifest, then the files: killed at any point, nothing listed is missing.
    # An hour's older runs go before its newest, or they would win for a moment.
    for name in (*radar, *sorted(hours, key=found.rank), *runs, *found.broken):
        store.storage.delete(f"{RECORDS}/{name}")
    if folders or found.broken or store.storage.read(MANIFEST) is not None:
        store.rebuild_manifest()
    layers = [*hours.values(), *(found.radar[it] for it in radar), *(found.runs[it] for it in runs)]
    for folder in (*(layer.folder for layer in layers), *abandoned):
        store.storage.delete_folder(folder)
    for relief in _reliefs(found) - _reliefs(store.inventory()) if hours or runs else ():
        store.storage.delete_folder(relief.rpartition("/")[0])
    freed_bytes = sum(layer.size_bytes for layer in layers)
    hour_counts = len(expired), len(superseded), len(unwanted)
    return Pruned(*hour_counts, len(radar), len(runs), len(abandoned), freed_bytes)


def of_other_models(found: Inventory, models: Collection[str]) -> set[str]:
    """Return the records of the hours that are from none of these models, nor from local files."""
    return {name for name, hour in found.hours.items() if hour.model not in (*models, LOCAL_MODEL)}


def _reliefs(found: Inventory) -> set[str]:
    named = [it.relief for it in found.hours.values()] + [it.relief for it in found.runs.values()]
    return {name for name in named if name and _RELIEF.fullmatch(name)}


def _expired(found: Inventory, kept_for: timedelta, now: datetime) -> list[str]:
    """Return the records of the hours that are too old.

    Time stops at each model's newest run, so that an outage never takes the last hours that we
    have. But a model whose hours are all past goes, once another has a newer run.
    """
    models = {hour.model for hour in found.hours.values()}
    shown = {model: [*found.winners(model).values()] for model in models}
    runs = {model: max(it.reference_time for it in its) for model, its in shown.items() if its}
    current = now.replace(minute=0, second=0, microsecond=0)
    oldest = min(current - kept_for, max(runs.values(), default=now))
    stops = {it: min(oldest, run) for it, run in runs.items() if shown[it][-1].ends_at > oldest}
    return [
        name for name, hour in found.hours.items() if hour.ends_at <= stops.get(hour.model, oldest)
    ]


def _superseded(found: Inventory, clock: datetime) -> list[str]:
    established = [n for n, it in found.hours.items() if clock - it.generated_at >= READER_GRACE]
    has_real_weather = not all(found.hours[name].synthetic for name in established)
    slots = {name: (it.model, it.valid_at) for name, it in found.hours.items()}
    best = {slots[name]: found.rank(name) for name in sorted(established, key=found.rank)}
    return [
        name
        for name, hour in found.hours.items()
        if (hour.synthetic and has_real_weather)
        or (slots[name] in best and best[slots[name]] > found.rank(name))
    ]


def _old_runs(
    found: Inventory, models: Collection[str] | None, oldest: datetime | None, clock: datetime
) -> list[str]:
    """Return the records of the runs that no reader needs, worst first.

    A replaced run has its grace, but only until the next replaces that one, so a model never has
    more than two. A run that ended before ``oldest`` goes once another model has a later one.
    """
    ranked, shown = sorted(found.runs, key=found.run_rank), found.best_runs()
    newest = max((run.reference_time for run in shown.values()), default=clock)

    def is_old(name: str) -> bool:
        run, after = found.runs[name], ranked[ranked.index(name) + 1 :]
        better = [found.runs[it] for it in after if found.runs[it].model == run.model]
        return (
            run.model not in shown
            or (models is not None and run.model not in (*models, LOCAL_MODEL))
            or bool(oldest and run.hours[-1].valid_at < min(oldest, newest))
            or len(better) > 1
            or any(clock - it.generated_at >= READER_GRACE for it in better)
        )

    return [*filter(is_old, ranked)]


def _old_radar(found: Inventory, leaving: set[str], now: datetime, clock: datetime) -> list[str]:
    staying = {hour.folder for hour in found.hours.values()} - leaving
    established = [it for it in found.radar.values() if clock - it.generated_at >= READER_GRACE]
    return [
        name
        for name, radar in found.radar.items()
        if radar.expires_at <= now
        or radar.over not in staying
        or any(it.over == radar.over and it.observed_at > radar.observed_at for it in established)
    ]
