"""The data sets: where they are, and whom to credit."""

import math
from dataclasses import dataclass

from sondecast.contract.site_context import Source


@dataclass(frozen=True)
class TileSet:
    """Square tiles of latitude and longitude, named by their south-west corners."""

    source: Source
    url: str
    degrees: int
    void_value: float
    """What stands for a pixel that has no data, or whose tile is not published."""

    def tile_url(self, south: int, west: int) -> str:
        west = (west + 180) % 360 - 180
        return self.url.format(
            lat=f"{'S' if south < 0 else 'N'}{abs(south):02}",
            lon=f"{'W' if west < 0 else 'E'}{abs(west):03}",
        )


def _copernicus(resolution_m: int, tenths_of_second: int, host: str) -> TileSet:
    source = Source(
        f"glo{resolution_m}",
        f"Copernicus GLO-{resolution_m} DEM",
        "surfaceModel",
        resolution_m,
        "Copernicus DEM licence",
        f"produced using Copernicus WorldDEM-{resolution_m} © DLR e.V. 2010-2014 and © Airbus "
        "Defence and Space GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; "
        "all rights reserved",
        "https://registry.opendata.aws/copernicus-dem/",
    )
    name = f"Copernicus_DSM_COG_{tenths_of_second}_{{lat}}_00_{{lon}}_00_DEM"
    return TileSet(source, f"https://{host}/{name}/{name}.tif", degrees=1, void_value=math.nan)


GLO30 = _copernicus(30, 10, "copernicus-dem-30m.s3.eu-central-1.amazonaws.com")
GLO90 = _copernicus(90, 30, "copernicus-dem-90m.s3.amazonaws.com")
LIDAR_BC = Source(
    "lidarbc",
    "LidarBC 1 m bare-earth DEM",
    "bareEarthModel",
    1,
    "OGL-BC",
    "Contains information licensed under the Open Government Licence – British Columbia.",
    "https://lidar.gov.bc.ca",
)
MRDEM30 = Source(
    "mrdem30",
    "NRCan MRDEM 30 m DTM (CanElevation)",
    "bareEarthModel",
    30,
    "OGL-Canada",
    "Contains information licensed under the Open Government Licence – Canada.",
    "https://registry.opendata.aws/canelevation-dem/",
)
WORLDCOVER = Source(
    "worldcover2021",
    "ESA WorldCover 10 m 2021 v200",
    "landCover",
    10,
    "CC-BY 4.0",
    "© ESA WorldCover project 2021 / Contains modified Copernicus Sentinel data (2021) "
    "processed by ESA WorldCover consortium",
    "https://zenodo.org/records/7254221",
)
SOURCES = (GLO30.source, GLO90.source, LIDAR_BC, MRDEM30, WORLDCOVER)

NO_COVER, WATER = 0, 80
COVER_TILES = TileSet(
    WORLDCOVER,
    "https://esa-worldcover.s3.eu-central-1.amazonaws.com"
    "/v200/2021/map/ESA_WorldCover_10m_2021_v200_{lat}{lon}_Map.tif",
    degrees=3,
    void_value=NO_COVER,
)
_WITHHELD_WESTS = {38: (45, 46, 48, 49), 39: range(44, 50), 40: range(43, 51), 41: range(43, 50)}
WITHHELD = {(south, west) for south, wests in _WITHHELD_WESTS.items() for west in wests}
"""The south-west corners of the land, in Armenia and Azerbaijan, that GLO-30's bucket lacks."""
