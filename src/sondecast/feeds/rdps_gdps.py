"""ECCC's regional (10 km) and global (15 km) deterministic models, which share their names."""

from sondecast.feeds import eccc
from sondecast.feeds.declaration import Domain, Row, Thinning, Window
from sondecast.feeds.eccc import extra, named
from sondecast.feeds.parameters import Parameter

_TERRAIN = named(Parameter.HEIGHT, "GeopotentialHeight_Sfc")
_SURFACE = (
    Row(Parameter.TEMPERATURE, "AirTemp_AGL-2m"),
    named(Parameter.DEW_POINT, "DewPoint_AGL-2m"),
    named(Parameter.WIND_SPEED, "WindSpeed_AGL-10m"),
    named(Parameter.WIND_DIRECTION, "WindDir_AGL-10m"),
    named(Parameter.SEA_LEVEL_PRESSURE, "Pressure_MSL"),
    named(Parameter.CLOUD, "TotalCloudCover_Sfc"),
    named(Parameter.SENSIBLE_HEAT, "SensibleHeatNetFlux_Sfc"),
    named(Parameter.LATENT_HEAT, "LatentHeatNetFlux_Sfc"),
    extra(Parameter.GUST, "WindGust-Max_AGL-10m", Window.HOUR_MAXIMUM),
    extra(Parameter.GUST_NOW, "WindGust_AGL-10m"),
    extra(Parameter.CAPE, "CAPE_Sfc", markers=(9999,)),
    extra(Parameter.CIN, "CIN_Sfc", markers=(9999,)),
    extra(Parameter.PBL_DEPTH, "PlanetaryBoundaryLayerHeight_Sfc"),
)


def _aloft(omega_hpa: tuple[int, ...]) -> tuple[Row, ...]:
    return (
        extra(Parameter.HEIGHT, "GeopotentialHeight_IsbL-{hpa:04}"),
        extra(Parameter.TEMPERATURE, "AirTemp_IsbL-{hpa:04}"),
        extra(Parameter.DEPRESSION, "DewPointDepression_IsbL-{hpa:04}"),
        extra(Parameter.WIND_SPEED, "WindSpeed_IsbL-{hpa:04}"),
        extra(Parameter.WIND_DIRECTION, "WindDir_IsbL-{hpa:04}"),
        extra(Parameter.OMEGA, "VerticalVelocity_IsbL-{hpa:04}", only_hpa=omega_hpa),
    )


RDPS = eccc.feed(
    slug="rdps",
    label="RDPS",
    path=eccc.datamart_path("model_rdps/10km", "RDPS", "RLatLon0.09"),
    forecast_hours=tuple(range(1, 85)),
    lag_hours=4,
    domain=Domain(1140, 1045, (-48.805954, 306.141412), 0.090298, eccc.REGIONAL_POLE),
    grid_km=10,
    field_mib=0.65,
    terrain=_TERRAIN,
    terrain_hour=0,
    surface=(*_SURFACE, named(Parameter.RAIN_TOTAL, "Precip-Accum1h_Sfc", Window.TOTAL)),
    levels_hpa=eccc.LEVELS_HPA,
    higher_hpa=eccc.HIGHER_HPA,
    aloft=_aloft((850, 700)),
)

GDPS = eccc.feed(
    slug="gdps",
    label="GDPS",
    path=eccc.datamart_path("model_gdps/15km", "GDPS", "LatLon0.15"),
    run_hours=(0, 12),
    forecast_hours=tuple(range(3, 241, 3)),
    lag_hours=6,
    domain=Domain(2400, 1201, (-90, 0), 0.15),
    grid_km=15,
    field_mib=1.5,
    terrain=_TERRAIN,
    terrain_hour=0,
    surface=(*_SURFACE, eccc.run_total(Parameter.RAIN_TOTAL, "Precip-Accum_Sfc")),
    levels_hpa=eccc.LEVELS_HPA,
    higher_hpa=eccc.HIGHER_HPA,
    aloft=_aloft((850, 700, 600)),
    thinning=Thinning(
        hours=tuple(range(171, 241, 6)),
        levels_hpa=(1000, 925, 850, 700, 500),
        lacking=(Parameter.CAPE, Parameter.CIN),
    ),
)
