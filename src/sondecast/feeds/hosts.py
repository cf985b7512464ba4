"""The providers' hosts, and what each allows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """How many requests a provider allows. Hosts with the same ``account`` share them."""

    account: str
    per_day: int | None = None
    per_minute: int | None = None
    throttle_statuses: tuple[int, ...] = ()
    policy: str | None = None
    """What an operator who keeps fetching from the provider should know."""


DATAMART = "https://dd.weather.gc.ca"
DATAMART_MIRROR = "https://hpfx.collab.science.gc.ca"
DATAMART_ALPHA = "https://dd.alpha.weather.gc.ca"
NOMADS = "https://nomads.ncep.noaa.gov/pub/data/nccf/com"
DWD = "https://opendata.dwd.de/weather/nwp/v1/m"
GOOGLE = "https://storage.googleapis.com"
IEM = "https://mesonet.agron.iastate.edu"

BUCKET_GATE, ECCC_GATE, NOMADS_GATE = 10, 5, 2
# DWD states no limit, and has no mirror.
DWD_GATE = 6

# ECCC counts an application's requests to all of its hosts together.
_ECCC = Limits(
    "ECCC",
    per_day=86_400,
    policy="ECCC asks heavy users to take its AMQPS notices rather than poll, and Sondecast polls; "
    "before you take several of its models, read "
    "https://eccc-msc.github.io/open-data/usage-policy/readme_en",
)
QUOTAS = {
    "dd.weather.gc.ca": _ECCC,
    "hpfx.collab.science.gc.ca": _ECCC,
    "dd.alpha.weather.gc.ca": _ECCC,
    # This is half the rate at which NOMADS is known to block a client.
    "nomads.ncep.noaa.gov": Limits("NOMADS", per_minute=60, throttle_statuses=(302, 403)),
    # IEM refuses two requests within a second, so this leaves a margin for network jitter.
    "mesonet.agron.iastate.edu": Limits("IEM", per_minute=55),
}
