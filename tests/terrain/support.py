"""Tiles laid out as the providers lay them out, holding ground whose measures are known."""

import json
import math
from functools import cache

import numpy as np
from click.testing import CliRunner
from rasterio.io import MemoryFile
from rasterio.transform import Affine

from sondecast.cli import sondecast

NORTH_M, EAST_M = 111_132, 111_320
MRDEM = "canelevation-dem.s3.ca-central-1.amazonaws.com/mrdem-30/mrdem-30-dtm.tif"


def geotiff(values, transform, crs="EPSG:4326", tags=None, driver="COG", **options):
    rows, columns = values.shape
    if driver == "COG":
        options = {"blocksize": 128, "compress": "deflate", "resampling": "nearest"} | options
    with MemoryFile() as memory:
        with memory.open(
            driver, columns, rows, 1, crs, transform, values.dtype.name, **options
        ) as dataset:
            dataset.write(values, 1)
            dataset.update_tags(**(tags or {}))
        return memory.read()


def _corner_names(south, west):
    return f"{'NS'[south < 0]}{abs(south):02}", f"{'EW'[west < 0]}{abs(west):03}"


def height_path(south, west):
    name = "Copernicus_DSM_COG_10_{}_00_{}_00_DEM".format(*_corner_names(south, west))
    return f"copernicus-dem-30m.s3.eu-central-1.amazonaws.com/{name}/{name}.tif"


def cover_path(south, west):
    name = "ESA_WorldCover_10m_2021_v200_{}{}_Map.tif".format(*_corner_names(south, west))
    return f"esa-worldcover.s3.eu-central-1.amazonaws.com/v200/2021/map/{name}"


def height_tile(south, west, height_m, rows=360, **options):
    """As in GLO-30, the first pixel is centred on the corner, and columns widen from 50°."""
    columns = rows * 2 // 3 if south >= 50 else rows
    lons, lats = np.meshgrid(
        west + np.arange(columns) / columns, south + 1 - np.arange(rows) / rows
    )
    grid = Affine(1 / columns, 0, west - 0.5 / columns, 0, -1 / rows, south + 1 + 0.5 / rows)
    values = np.broadcast_to(height_m(lats, lons), lats.shape).astype(np.float32)
    return geotiff(values, grid, tags={"AREA_OR_POINT": "Point"}, **options)


@cache
def cover_tile(south, west, code, pixels=300):
    centres = (np.arange(pixels) + 0.5) * 3 / pixels
    codes = code(south + 3 - centres[:, None], west + centres[None, :])
    values = np.broadcast_to(codes, (pixels, pixels)).astype(np.uint8)
    return geotiff(values, Affine(3 / pixels, 0, west, 0, -3 / pixels, south + 3), nodata=0)


def grass(lats, lons):
    return 30


def plane(latitude, longitude, height_m=3000, east=0.0, north=0.0):
    """Rises by ``east`` and ``north`` metres in each metre."""
    east_m = EAST_M * math.cos(math.radians(latitude))
    return lambda lats, lons: (
        height_m
        + east * east_m * ((lons - longitude + 180) % 360 - 180)
        + north * NORTH_M * (lats - latitude)
    )


def _corners(latitude, longitude, size, reach_deg):
    return {
        (
            int((latitude + up) // size * size),
            int((longitude + over + 180) % 360 // size * size - 180),
        )
        for up in (-reach_deg, reach_deg)
        for over in (-reach_deg, reach_deg)
    }


class World:
    """A mirror folder, a launch list and a published tree."""

    def __init__(self, root):
        self.root, self.mirror, self.tree = root, root / "mirror", root / "data"
        self.output = self.tree / "site-context.json"
        self.mirror.mkdir()

    def put(self, path, content):
        (self.mirror / path).parent.mkdir(parents=True, exist_ok=True)
        (self.mirror / path).write_bytes(content)

    def heights(self, latitude, longitude, height_m, **options):
        for corner in _corners(latitude, longitude, 1, 0.2):
            self.put(height_path(*corner), height_tile(*corner, height_m, **options))

    def cover(self, latitude, longitude, code=grass, **options):
        for corner in _corners(latitude, longitude, 3, 0.45):
            self.put(cover_path(*corner), cover_tile(*corner, code, **options))

    def land(self, latitude, longitude, height_m=3000, **rises):
        self.heights(latitude, longitude, plane(latitude, longitude, height_m, **rises))
        self.cover(latitude, longitude)

    def launches(self, **places):
        sites = [
            {"slug": slug, "name": slug.title(), "latitude": at[0], "longitude": at[1]}
            | {"timeZone": "UTC"}
            for slug, at in places.items()
        ]
        (self.root / "sites.json").write_text(json.dumps({"schemaVersion": 2, "sites": sites}))

    def profile(self, model, slug, place, ground_m, version=2):
        site = {"id": slug, "name": slug, "latitude": place[0], "longitude": place[1]}
        head = {
            "schemaVersion": version,
            "model": model,
            "run": dict.fromkeys(("referenceTime", "generatedAt"), "2026-07-14T12:00:00Z"),
            "site": site | {"modelElevationM": ground_m},
        }
        path = self.tree / model / "sites" / f"{slug}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(head))

    def run(self, *options, exit_code=0, mirror=None):
        arguments = ["terrain", "--mirror", str(mirror or self.mirror), *options]
        result = CliRunner().invoke(sondecast, arguments, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def document(self):
        return json.loads(self.output.read_text())

    def measure(self, latitude, longitude):
        self.launches(hill=(latitude, longitude))
        self.said = self.run().output
        return self.document()["sites"]["hill"]
