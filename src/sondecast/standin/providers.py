"""Find which model's file, if any, is at a host and a path."""

import re
import threading
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache
from string import Formatter

from sondecast.standin import eccc, noaa
from sondecast.standin.messages import ForecastHour, Joined, Payloads, ProviderModel, write_file
from sondecast.standin.server import Body, time_in_path

MODELS = {model.name: model for model in (*noaa.MODELS, *eccc.MODELS)}
_KEPT_FILES = 256


class Providers:
    """Serves every model's files. ``clock`` decides which runs and hours have been published."""

    def __init__(self, payloads: Payloads, clock: Callable[[], datetime]) -> None:
        self._payloads, self._clock = payloads, clock
        self._file = lru_cache(_KEPT_FILES)(self._write)
        self._lock = threading.Lock()

    def resolve(self, host: str, path: str) -> Body | None:
        for model in MODELS.values():
            match = _pattern(model).fullmatch(host + path)
            if not match:
                continue
            run = time_in_path(match["day"] + match["run"], "%Y%m%d%H")
            hour, part = int(match["hour"]), match.groupdict().get("part", "")
            if not (run and model.has_published(run, hour, self._clock())):
                return None
            # One at a time, so that the ranges of a new file do not each make it again.
            with self._lock:
                pair = self._file(model, run, hour, part)
            return pair and pair[bool(match["index"])]
        return None

    def _write(
        self, model: ProviderModel, run: datetime, hour: int, part: str
    ) -> tuple[Joined, bytes] | None:
        items = model.contents(part, run, hour)
        # Members come in no particular order.
        members = [(5 * n + hour) % model.members for n in range(model.members)]
        steps = [ForecastHour(model, run, hour, member) for member in members or (None,)]
        return write_file(steps, items, self._payloads) if items else None


@cache
def _pattern(model: ProviderModel) -> re.Pattern[str]:
    pattern, seen = "(?:" + "|".join(map(re.escape, model.roots)) + ")", set()
    for literal, name, width, _ in Formatter().parse(model.path):
        pattern += re.escape(literal)
        if name in seen:
            pattern += f"(?P={name})"
        elif name:
            digits = {"day": 8, "run": 2}.get(name) or (width and int(width))
            pattern += rf"(?P<{name}>\d{{{digits}}})" if digits else f"(?P<{name}>[^/]+)"
            seen.add(name)
    return re.compile(pattern + (r"(?P<index>\.idx)?" if model.has_index else "(?P<index>)"))
