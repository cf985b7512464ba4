"""ECCC's Regional Air Quality Deterministic Prediction System: wildfire smoke at 10 km."""

from sondecast.feeds import eccc
from sondecast.feeds.declaration import Domain, Row
from sondecast.feeds.eccc import named
from sondecast.feeds.parameters import Parameter

RAQDPS = eccc.feed(
    slug="raqdps",
    label="RAQDPS wildfire smoke",
    path=eccc.datamart_path("model_raqdps/10km/grib2", "RAQDPS", "RLatLon0.09"),
    run_hours=(0, 12),
    forecast_hours=tuple(range(1, 73)),
    lag_hours=5,
    domain=Domain(729, 599, (-31.860001, 320.462777), 0.09, eccc.REGIONAL_POLE),
    grid_km=10,
    field_mib=0.2,
    terrain=None,
    surface=(
        Row(Parameter.FINE_PARTICLES, "PM2.5_Sfc"),
        named(Parameter.SMOKE_DENSITY, "PM2.5-WildfireSmokePlume_Sfc"),
        # It is 15 to 26 times too low in heavy smoke, so nothing is derived from it.
        named(Parameter.SMOKE_COLUMN, "PM2.5-WildfireSmokePlume_EAtm"),
    ),
    experimental=True,
)
