"""Two launches in the Alps on 15 July 2026, whose numbers are known because they were typed in."""

import gzip
import json
from datetime import UTC, datetime, timedelta

from sondecast.config import Config, Web
from tests.findings.support import day, ensemble, publish, spread, thermals

NOW = datetime(2026, 7, 15, 7, 30, tzinfo=UTC)
"""09:30 at the launches. The run is of 00:00 UTC."""
TODAY, TOMORROW = "2026-07-15", "2026-07-16"
KEY = "the-operators-own-key"
WITH_KEY = {"Authorization": f"Bearer {KEY}"}
HOSTILE = "<img src=x onerror=alert(1)>"
_LAUNCHES = f"""name,slug,lat,lon,height (m),wind,max wind (km/h)
Hügel,hill,46.5,8,1100,SW-NW,25
{HOSTILE},crag,46.7,8.3,1100,SW-NW,25
"""


def forecast(slug="hill", top_m=2400, *, model="gfs", run=None, **usual):
    """Thermals from 11:00 to 16:00 today, in 18 km/h of west wind, and none tomorrow."""
    usual = {"windGustMps": 7} | usual
    made = day(thermals(11, 16, lift=top_m, layer=2950), model=model, run=run, **usual)
    for hour in day(**usual)["hours"]:
        at = datetime.fromisoformat(hour["validAt"]) + timedelta(days=1)
        made["hours"].append(hour | {"validAt": f"{at:%FT%T}Z"})
    place = {"name": HOSTILE, "latitude": 46.7, "longitude": 8.3} if slug == "crag" else {}
    made["site"] |= {"id": slug, "name": "Hügel"} | place
    return made


class Club:
    def __init__(self, folder):
        self.folder, self.tree = folder, folder / "data"
        (folder / "launches.csv").write_text(_LAUNCHES, encoding="utf-8")
        self.config = Config(
            sites=str(folder / "launches.csv"),
            state=str(folder / "state"),
            web=Web(export_languages=("en",)),
        )
        self.publish()
        members = forecast(top_m=spread(1500, 1700, 1900, 2100, 2300), model="reps")
        publish(self.tree, ensemble(members))

    def publish(self, top_m=2400, run=None):
        """GFS. The crag has 36 km/h of wind."""
        crag = forecast("crag", 2800, run=run, windSpeedMps=10)
        publish(self.tree, forecast(top_m=top_m, run=run), crag)

    def replace_profile(self, content, slug="hill"):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.tree / f"gfs/sites/{slug}.json").write_text(text)

    def archive(self, *profiles):
        path = self.tree / "gfs/history/hill/2026-07.jsonl.gz"
        path.parent.mkdir(parents=True)
        path.write_bytes(b"".join(gzip.compress(f"{json.dumps(p)}\n".encode()) for p in profiles))
