"""The score store as the map reads it, with each layer's storms found only once."""

from threading import Lock

from sondecast.contract.maps import MapHour, RadarLayer
from sondecast.maps.store import MapStore
from sondecast.radio.storms import Storms, storms_of
from sondecast.web.backend import Backend
from sondecast.web.concurrency import ResultCache

_LAYERS_KEPT = 64


class MapForecast:
    def __init__(self, backend: Backend) -> None:
        self.store = MapStore(backend.output, backend.now)
        self._storms: ResultCache[Storms] = ResultCache(_LAYERS_KEPT)
        self._finding = Lock()

    def storms(self, hour: MapHour, radar: RadarLayer | None) -> Storms:
        def find() -> Storms:
            # One at a time, as each holds a whole grid in memory.
            with self._finding:
                return storms_of(self.store, hour, radar)

        # Nothing in a layer's folder ever changes, so its name is key enough.
        return self._storms.get((radar or hour).folder, find)
