"""Which of a map's complete layers win: by model, by time, and over which area."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import msgspec
from msgspec.structs import asdict, replace

from sondecast.contract import maps
from sondecast.errors import InputError
from sondecast.maps.kind import MapKind, fineness
from sondecast.sphere import shared_deg2

# Two models' grids over one region never have quite the same box.
_ENOUGH_SHARE = 0.95


class MadeUpWeatherError(InputError):
    """Made-up weather was offered to a store that has real weather."""

    def __init__(self, folder: str) -> None:
        super().__init__(
            f"this weather is made up, and the {folder} map has real weather; "
            "rehearse with another --output"
        )


@dataclass(frozen=True)
class Inventory:
    """The records of one map's folder at one moment, by their file names."""

    kind: MapKind
    hours: dict[str, maps.MapHour]
    radar: dict[str, maps.RadarLayer]
    runs: dict[str, maps.MapRun]
    broken: list[str]
    """Records that cannot be read, or whose folder is gone."""

    def rank(self, name: str) -> tuple[bool, tuple[bool, float], datetime, int]:
        """Return a sort key that puts the best hour last.

        Real weather wins, then the finer layer, then the newer run, then its later edition.
        """
        hour = self.hours[name]
        return not hour.synthetic, fineness(hour), hour.reference_time, _edition(name)

    @property
    def has_real_weather(self) -> bool:
        return not all(it.synthetic for it in (*self.hours.values(), *self.runs.values()))

    def run_rank(self, name: str) -> tuple[bool, datetime, int]:
        """Return a sort key that puts a model's best run last: real, newest, and made last."""
        run = self.runs[name]
        return not run.synthetic, run.reference_time, _edition(name)

    def best_runs(self) -> dict[str, maps.MapRun]:
        """Return each model's best run, finest first. A real run hides every made-up one."""
        is_made_up = not self.has_real_weather
        ranked = (self.runs[name] for name in sorted(self.runs, key=self.run_rank))
        best = {run.model: run for run in ranked if run.synthetic == is_made_up}
        return dict(sorted(best.items(), key=lambda it: (it[1].cell_km, it[0])))

    def has_run_after(self, model: str, reference_time: datetime, *, is_synthetic: bool) -> bool:
        """Tell whether a newer run makes this one needless.

        Raises ``MadeUpWeatherError`` for made-up weather, if the store has real weather.
        """
        if is_synthetic and self.has_real_weather:
            raise MadeUpWeatherError(self.kind.folder)
        best = self.best_runs().get(model)
        return bool(
            best and best.synthetic == is_synthetic and best.reference_time > reference_time
        )

    def winners(self, model: str) -> dict[datetime, maps.MapHour]:
        """Return a model's best hour for each valid time, in order, with its newest radar layer.

        One real hour puts every made-up layer out of sight.
        """
        is_made_up = not self.has_real_weather
        radar = (it for it in self.radar.values() if it.synthetic == is_made_up)
        newest = {it.over: it for it in sorted(radar, key=lambda it: it.observed_at)}
        ranked = (self.hours[name] for name in sorted(self.hours, key=self.rank))
        best = {
            hour.valid_at: replace(hour, radar=newest.get(hour.folder))
            for hour in ranked
            if hour.synthetic == is_made_up and hour.model == model
        }
        return dict(sorted(best.items()))

    def timeline(self) -> list[maps.ListedHour]:
        """Return the finest layer of each time, with the other models' layers beneath it.

        A long step is listed again wherever another model's step begins or ends within it.
        """
        names = sorted({hour.model for hour in self.hours.values()})
        tracks = [[*self.winners(name).values()][::-1] for name in names]
        edges = {at for track in tracks for it in track for at in (it.valid_at, it.ends_at)}
        spans: list[tuple[datetime, datetime, list[maps.MapHour]]] = []
        for start, end in pairwise(sorted(edges)):
            held = (next((it for it in track if it.is_current(start)), None) for track in tracks)
            stack = sorted(filter(None, held), key=lambda it: (fineness(it), it.reference_time))
            is_same = bool(spans) and spans[-1][2] == stack
            spans.append((spans.pop()[0] if is_same else start, end, stack))
        stacks = ([it.spanning(start, end) for it in stack[::-1]] for start, end, stack in spans)
        return [
            maps.ListedHour(**asdict(finest), beneath=rest or msgspec.UNSET)
            for finest, *rest in filter(None, stacks)
        ]

    def preferred_to(self, hour: maps.MapHour, wanted: maps.Bounds | None) -> maps.MapHour | None:
        """Return the hour that makes this one needless: itself, a better layer, or a newer run's.

        Raises ``MadeUpWeatherError`` for made-up weather, if the store has real weather.
        """
        if hour.synthetic and self.has_real_weather:
            raise MadeUpWeatherError(self.kind.folder)
        existing = self.winners(hour.model).get(hour.valid_at)
        if not existing or existing.synthetic != hour.synthetic:
            return None
        if _is_coarser(hour, existing) or is_smaller(hour.image_bounds, existing, wanted):
            return existing
        is_same = (existing.reference_time, existing.recipe) == (hour.reference_time, hour.recipe)
        is_newer = existing.reference_time > hour.reference_time and not _is_coarser(existing, hour)
        return existing if is_same or is_newer else None

    def free_name(self, stem: str) -> str:
        """Return the file name for the next edition of a record."""
        names = *self.hours, *self.radar, *self.runs, *self.broken
        taken = [name for name in names if name.startswith(stem)]
        return f"{stem}_{max(map(_edition, taken), default=0) + 1}.json"


def is_smaller(extent: maps.Bounds, existing: maps.MapHour, wanted: maps.Bounds | None) -> bool:
    """Tell whether ``extent`` lacks some of what ``existing`` covers of the ``wanted`` area."""
    if wanted is None:
        return False
    kept = shared_deg2(existing.image_bounds, wanted, extent)
    return kept < _ENOUGH_SHARE * shared_deg2(existing.image_bounds, wanted)


def _edition(record_name: str) -> int:
    return int(record_name.removesuffix(".json").rpartition("_")[2])


def _is_coarser(hour: maps.MapHour, existing: maps.MapHour) -> bool:
    """Tell whether an hour is coarser than another, in its levels or in its cells."""
    has_larger_cells = bool(hour.cell_km and existing.cell_km and hour.cell_km > existing.cell_km)
    return has_larger_cells or (hour.levels, existing.levels) == ("pressure", "native")
