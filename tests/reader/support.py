"""Trees written with nothing but ``json`` and ``gzip``, and the three places to read one from."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import urllib3

MODEL, SITE = "gfs", "hill"
FIRST_RUN = datetime(2026, 7, 14, tzinfo=UTC)


def text(instant):
    return f"{instant:%Y-%m-%dT%H:%M:%SZ}"


def nth_run(n):
    return FIRST_RUN + timedelta(hours=6 * n)


def profile(run=FIRST_RUN, site=SITE, version=2, built_after_hours=4, model=MODEL, steps=2):
    speed = "Mps" if version == 2 else "Ms"
    air = {"temperatureC": 20, "dewPointC": 8, f"windSpeed{speed}": 3.5, "windDirectionDeg": 270}
    pressure = {"seaLevelPressureHpa": 1013.25} if version == 2 else {"pressurePa": 101325}
    fluxes = {"sensibleHeatFluxWm2": 200, "latentHeatFluxWm2": 90}
    hour = {
        "surface": pressure | air | {"cloudCoverPercent": 10, "precipitationMmHr": 0} | fluxes,
        "levels": [{"pressureHpa": 850, "heightM": 1500} | air],
        "derived": {
            "boundaryLayerTopM": 2200,
            f"thermalVelocity{speed}": 2,
            "cloudBaseM": 2500,
            "usableLiftTopM": None,
        },
    }
    built = run + timedelta(hours=built_after_hours)
    return {
        "schemaVersion": version,
        "model": model,
        "run": {"referenceTime": text(run), "generatedAt": text(built)},
        "site": place(site) | {"modelElevationM": 900},
        "hours": [{"validAt": text(run + timedelta(hours=n + 9))} | hour for n in range(steps)],
    }


def place(site):
    return {"id": site, "name": site.title(), "latitude": 46.5, "longitude": 8}


def smoke(run=FIRST_RUN):
    amounts = {"pm25Ugm3": 12.5, "smokePlumeSurfaceUgm3": 9, "smokePlumeColumnMgm2": 30}
    hours = [{"validAt": text(run + timedelta(hours=1))} | amounts]
    return profile(run, model="raqdps") | {"schemaVersion": 1, "site": place(SITE), "hours": hours}


def observation(minutes, aot=0.1):
    return {"observedAt": text(FIRST_RUN + timedelta(minutes=minutes)), "aot": aot}


def manifest(run=FIRST_RUN, sites=(SITE,), model=MODEL):
    return {
        "firstForecastHour": 9,
        "forecastHours": 2,
        "generatedAt": text(run + timedelta(hours=4)),
        "lastForecastHour": 10,
        "model": model,
        "referenceTime": text(run),
        "schemaVersion": 1,
        "sites": [{"name": slug.title(), "slug": slug} for slug in sites],
        "stats": {"downloadBytes": 0, "downloads": 0, "durationMs": 0, "retries": 0},
    }


def catalogue(grid_km_by_slug):
    """Of models that run every 6 hours and are published 4 hours later."""
    lacking = "verticalVelocity heatFluxes gust cape cin pblHeight cloudLayers cloudProfile smoke"
    can = {"levels": True, "pressureLevels": [850], "precipitation": "instantRate"}
    usual = {
        "provider": "Nobody",
        "stepHours": 1,
        "horizonHours": 24,
        "runIntervalHours": 6,
        "typicalPublicationLagHours": 4,
        "kind": "deterministic",
        "experimental": False,
        "capabilities": can | dict.fromkeys(lacking.split(), False),
    }
    models = [{"slug": s, "label": s, "gridKm": km} | usual for s, km in grid_km_by_slug.items()]
    return {"schemaVersion": 1, "models": models}


def member(*lines):
    encoded = (line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    return gzip.compress(b"\n".join(encoded) + b"\n")


class Folder:
    def __init__(self, root):
        self.root = root

    def put(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        encoded = content if isinstance(content, bytes) else json.dumps(content).encode()
        (self.root / path).write_bytes(encoded)

    def publish(self, *documents):
        """One model's run, and then its manifest."""
        model, run = documents[0]["model"], documents[0]["run"]["referenceTime"]
        for each in documents:
            self.put(f"{model}/sites/{each['site']['id']}.json", each)
        sites = [each["site"]["id"] for each in documents]
        self.put(f"{model}/manifest.json", manifest(datetime.fromisoformat(run), sites, model))

    def observe(self, *observations):
        first, last = observations[0]["observedAt"], observations[-1]["observedAt"]
        span = {"firstObservedAt": first, "lastObservedAt": last, "generatedAt": last}
        head = {"schemaVersion": 1, "model": "goes18-aod", "observed": span, "site": place(SITE)}
        self.put(f"goes18-aod/sites/{SITE}.json", head | {"observations": observations})
        listed = manifest(datetime.fromisoformat(last), model="goes18-aod")
        listed = {key: value for key, value in listed.items() if "orecast" not in key}
        self.put("goes18-aod/manifest.json", listed | span | {"observationCount": 2})

    def archive(self, *members, month="2026-07", model=MODEL, indexed=None):
        """A member is a document or a list of lines. Returns the offset of each, and the end."""
        content, entries = b"", []
        for each in members:
            lines = each if isinstance(each, list) else [each]
            zipped = member(*lines)
            entry = {"byteOffset": len(content), "byteLength": len(zipped), "lines": len(lines)}
            if isinstance(each, dict):
                entry |= each["run"]
            elif all(isinstance(line, dict) and "observedAt" in line for line in lines):
                entry["firstObservedAt"] = lines[0]["observedAt"]
                entry["lastObservedAt"] = lines[-1]["observedAt"]
            content, entries = content + zipped, [*entries, entry]
        offsets = [*(entry["byteOffset"] for entry in entries), len(content)]
        count = len(entries) if indexed is None else indexed
        index = {"archive": f"{month}.jsonl.gz", "archiveLength": offsets[count]}
        index |= {"schemaVersion": 1, "members": entries[:count]}
        self.put(f"{model}/history/{SITE}/{month}.jsonl.gz", content)
        self.put(f"{model}/history/{SITE}/{month}.index.json", index)
        return offsets


def static_files(root):
    """For the stand-in's server, which then offers ``root`` at ``/data``."""

    def resolve(first_part, path):
        file = root / path.lstrip("/")
        return file.read_bytes() if first_part == "data" and file.is_file() else None

    return resolve


def upload(root, endpoint, location):
    for file in filter(lambda path: path.is_file(), root.rglob("*")):
        key = f"{location.removeprefix('s3://')}/{file.relative_to(root).as_posix()}"
        headers = {"Content-Type": "application/octet-stream"}
        reply = urllib3.request("PUT", f"{endpoint}/{key}", body=file.read_bytes(), headers=headers)
        assert reply.status == 200
