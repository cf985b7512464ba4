"""What GOES-18 measures: full-disk level 2 products of its imager, a granule every ten minutes."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class SatelliteFeed:
    slug: str
    label: str
    provider: str
    url: str
    """The bucket."""
    gate: int
    """How many requests the host may have at once."""
    grid_km: float
    cadence_minutes: int
    quantity: Literal["downwardShortwave", "aot"]
    longitude_deg: float
    """Where the satellite hangs. This decides coverage; pixels go by each granule's own figure."""
    product: str
    variable: str
    packing: tuple[float, float]
    """The usual scale and offset, for ``doctor``. Values go by each granule's own."""
    limits: tuple[float, float]
    """No real measurement lies outside these."""
    worst_quality: tuple[int, int]
    """The highest quality flag that is published, under contract 1 and contract 2."""
    quality_variable: str = "DQF"

    @property
    def host(self) -> str:
        return self.url.split("/")[2]

    def prefix(self, hour: datetime) -> str:
        """The folder of the scans that began in this UTC hour."""
        return f"{self.product}/{hour:%Y/%j/%H}/"


GOES18_DSR = SatelliteFeed(
    slug="goes18-dsr",
    label="GOES-18 downward shortwave",
    provider="NOAA",
    url="https://noaa-goes18.s3.amazonaws.com",
    gate=10,
    grid_km=3,
    cadence_minutes=10,
    quantity="downwardShortwave",
    longitude_deg=-137.0,
    product="ABI-L2-DSRF",
    variable="DSR",
    packing=(0.02289028, 0),
    limits=(0, 2000),
    worst_quality=(0, 1),
)
GOES18_AOD = replace(
    GOES18_DSR,
    slug="goes18-aod",
    label="GOES-18 aerosol optical depth",
    quantity="aot",
    product="ABI-L2-AODF",
    variable="AOD",
    packing=(7.706e-5, -0.05),
    limits=(-0.1, 10),
    worst_quality=(1, 1),
)
SATELLITE_FEEDS = (GOES18_DSR, GOES18_AOD)
