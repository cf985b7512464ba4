"""A map's store: its complete layers, and the manifest that lists those that win.

A layer is written into a folder of its own, and becomes real when its record is created in
``complete/``. Each model has its own hours, and local files count as one model. The manifest is
only ever rebuilt from those records, and lays the finer models over the coarser. A layer is one
hour, the radar over one, or a whole run.
"""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from sondecast.contract import maps
from sondecast.errors import SondecastError
from sondecast.maps.inventory import Inventory
from sondecast.maps.kind import MapKind, fineness, listed_model
from sondecast.sphere import shared_deg2
from sondecast.storage import open_storage
from sondecast.storage.files import decoded

Document = TypeVar("Document", bound=msgspec.Struct)

MANIFEST, RECORDS = "manifest.json", "complete"
HOURS, RADAR, RUNS = "hours", "radar", "runs"
LONGEST_WRITE = timedelta(minutes=30)
"""A slower write gives up, so that the pruner can tell a dead one by its age."""
WHOLE_EARTH: maps.Bounds = (-180, -90, 180, 90)

_UNCUT = "all"
_SHAPES: dict[str, type[maps.Layer]] = {
    HOURS: maps.MapHour,
    RADAR: maps.RadarLayer,
    RUNS: maps.MapRun,
}
_RECORD = re.compile(r"(hours|radar|runs)_.*_(\d+)\.json")
_FOLDER = re.compile(r".*_(\d{8}T\d{6}Z)-[0-9a-f]{8}")


class StoreError(SondecastError):
    """The store cannot be read, or cannot take a write."""


class FormatError(StoreError):
    """Another version of Sondecast wrote the store."""


class _Versioned(msgspec.Struct, rename="camel"):
    format_version: int


class MapStore:
    """The folder of one kind of map under an output, which is a path or ``s3://bucket/prefix``.

    Any number of processes, on any number of machines, may write and read it at once.
    """

    def __init__(
        self,
        kind: MapKind,
        output: str | Path,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.kind, self.storage, self.clock = kind, open_storage(output, kind.folder), clock

    def manifest(self) -> maps.MapManifest | None:
        """Read the manifest, or return ``None`` if nothing has been published."""
        content = self.storage.read(MANIFEST)
        manifest = self._decoded(content, self.kind.manifest_type)
        if content is not None and manifest is None:
            raise StoreError(
                f"{self.storage.location}/{MANIFEST} is damaged; "
                f"`{self.kind.prune_command}` writes it anew"
            )
        return manifest

    def inventory(self) -> Inventory:
        # Records first: a layer's folder is older than its record, and outlives it.
        names = sorted(filter(_RECORD.fullmatch, self.storage.names(RECORDS)))
        folders = self.folders()
        found = Inventory(self.kind, {}, {}, {}, [])
        for name in names:
            content = self.storage.read(f"{RECORDS}/{name}")
            if content is None:
                return self.inventory()  # It was pruned, perhaps for one that we have not listed.
            layer = self._decoded(content, _SHAPES[name.partition("_")[0]])
            if isinstance(layer, maps.MapHour) and layer.folder in folders:
                found.hours[name] = layer
            elif isinstance(layer, maps.RadarLayer) and layer.folder in folders:
                found.radar[name] = layer
            elif isinstance(layer, maps.MapRun) and layer.folder in folders:
                found.runs[name] = layer
            else:
                found.broken.append(name)
        return found

    def folders(self) -> dict[str, datetime]:
        """Return every layer's folder, complete or not, with the time at which it was begun."""
        return {
            f"{parent}/{name}": datetime.fromisoformat(match[1])
            for parent in _SHAPES
            for name in self.storage.names(parent)
            if (match := _FOLDER.fullmatch(name))
        }

    def new_folder(self, parent: str, title: str) -> str:
        """Return a folder name that no other write has, or will have."""
        return f"{parent}/{title}_{self.clock():%Y%m%dT%H%M%S}Z-{secrets.token_hex(4)}"

    def add_hour(
        self, hour: maps.MapHour, files: Mapping[str, bytes], wanted: maps.Bounds | None = None
    ) -> bool:
        """Write an hour's files and record, and return whether it was added.

        It is not added if another worker, a newer run or a better layer got there first. Within
        ``wanted``, it must cover what the store has for that hour.
        """
        stem = f"{HOURS}_{hour.valid_at:%Y%m%dT%H}Z_run{hour.reference_time:%Y%m%dT%H}Z"
        return self._add(hour, files, stem, lambda found: bool(found.preferred_to(hour, wanted)))

    def add_radar(self, radar: maps.RadarLayer, files: Mapping[str, bytes]) -> bool:
        """Write a radar layer, and return ``False`` if its hour has as new a one already."""
        stem = f"{RADAR}_{radar.observed_at:%Y%m%dT%H%M}Z_{radar.over[-8:]}"

        def is_needless(found: Inventory) -> bool:
            rivals = (it for it in found.radar.values() if it.over == radar.over)
            return any(
                it.observed_at >= radar.observed_at and it.synthetic == radar.synthetic
                for it in rivals
            )

        return self._add(radar, files, stem, is_needless)

    def add_run(self, run: maps.MapRun) -> bool:
        """Record a run whose files are written, and return ``False`` if a newer one is there."""

        def is_needless(found: Inventory) -> bool:
            return found.has_run_after(run.model, run.reference_time, is_synthetic=run.synthetic)

        return self._add(
            run, {}, f"{RUNS}_{run.model}_{run.reference_time:%Y%m%dT%H}Z", is_needless
        )

    def rebuild_manifest(self) -> None:
        """Bring the manifest into line with the records.

        They are read inside the revision, so an older view never replaces a newer one.
        """

        def revised(content: bytes | None) -> bytes | None:
            present = self._decoded(content, self.kind.manifest_type)
            found = self.inventory()
            hours, runs = found.timeline(), [*found.best_runs().values()]
            is_same = present and (present.hours, present.runs or []) == (hours, runs)
            if is_same or (content is None and not hours and not runs):
                return None
            return msgspec.json.encode(self._manifest_of(hours, runs)) + b"\n"

        self.storage.revise(MANIFEST, revised)

    def now(self) -> datetime:
        return self.clock().replace(microsecond=0)

    def _add(
        self,
        layer: maps.Layer,
        files: Mapping[str, bytes],
        stem: str,
        is_needless: Callable[[Inventory], bool],
    ) -> bool:
        try:
            self.storage.write_all(files)
        except OSError:
            self.storage.delete_folder(layer.folder)  # A full disk should not stay full.
            raise
        is_added = False
        while not is_added and not is_needless(found := self.inventory()):
            begun_at = self.folders().get(layer.folder)
            if begun_at is None or self.clock() - begun_at > LONGEST_WRITE:
                raise StoreError(f"writing {layer.folder} took too long, and was given up")
            record = msgspec.json.encode(replace(layer, generated_at=self.now()))
            is_added = self.storage.create(f"{RECORDS}/{found.free_name(stem)}", record)
        if not is_added:
            self.storage.delete_folder(layer.folder)
        self.rebuild_manifest()
        return is_added

    def _manifest_of(
        self, hours: list[maps.ListedHour], runs: list[maps.MapRun]
    ) -> maps.MapManifest:
        kind = self.kind
        fields = kind.manifest_fields or {"legends": {it.name: it.legend for it in kind.pictures}}
        layers = [layer for hour in hours for layer in hour.layers]
        return kind.manifest_type(
            maps.FORMAT_VERSION,
            self.now(),
            any(it.synthetic for it in (*layers, *(it.radar for it in layers), *runs) if it),
            area=area_of(layers or runs) if layers or runs else msgspec.UNSET,
            models=[*kind.listed_models(layers), *map(listed_model, runs)],
            hours=hours,
            runs=msgspec.UNSET if kind.models else runs,
            **fields,
        )

    def _decoded(self, content: bytes | None, shape: type[Document]) -> Document | None:
        """Decode a record or a manifest, or return ``None`` if it is missing or damaged."""
        head = decoded(content, _Versioned)
        if head and head.format_version != maps.FORMAT_VERSION:
            raise FormatError(
                f"{self.storage.location} has format {head.format_version}, and this Sondecast "
                f"knows only {maps.FORMAT_VERSION}; upgrade it, or choose another --output"
            )
        return decoded(content, shape) if head else None


def recipe_of(source: str, bounds: maps.Bounds | None) -> str:
    """Return ``MapHour.recipe``, which names a layer's source and area."""
    return f"{source} {','.join(str(float(edge)) for edge in bounds) if bounds else _UNCUT}"


def area_of(layers: Sequence[maps.MapHour | maps.MapRun]) -> maps.Bounds:
    """Return what there is of the area that was last asked for, or with none, the finest model."""
    cuts = [layer.recipe.rpartition(" ")[2] for layer in layers]
    _, last = max(zip((layer.generated_at for layer in layers), cuts, strict=True))
    alike = [layer for layer, cut in zip(layers, cuts, strict=True) if cut == last]
    if last == _UNCUT and (hours := [it for it in alike if isinstance(it, maps.MapHour)]):
        return max(reversed(hours), key=fineness).image_bounds
    return max((layer.image_bounds for layer in alike), key=shared_deg2)
