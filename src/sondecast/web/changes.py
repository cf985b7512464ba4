"""Where the server learns that something new was published."""

import time
from dataclasses import dataclass

from sondecast.web.backend import Backend

PROPAGATION_UPDATED, SOARING_UPDATED = "propagation:updated", "soaring:updated"


@dataclass(frozen=True)
class Change:
    id: int
    name: str
    detail: dict[str, object]


def manifest_tags(backend: Backend) -> dict[str, str]:
    """By folder. A manifest is written last, so a new tag means a whole new publication."""
    files = backend.files
    stamps = {name: files.stamp(f"{name}/manifest.json") for name in files.names()}
    return {name: stamp.tag for name, stamp in stamps.items() if stamp}


class ManifestWatch:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._tags: dict[str, str] | None = None

    def poll(self) -> list[Change]:
        """What has changed since the last call. The first call only looks."""
        before, self._tags = self._tags, manifest_tags(self._backend)
        if before is None:
            return []
        changed = sorted({name for name, _ in before.items() ^ self._tags.items()})
        first_id = time.time_ns() // 1000
        return [
            Change(first_id + n, PROPAGATION_UPDATED, {})
            if name == "propagation"
            else Change(first_id + n, SOARING_UPDATED, {"model": name})
            for n, name in enumerate(changed)
        ]
