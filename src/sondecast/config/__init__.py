"""The settings in ``sondecast.toml``: their types and limits. ``config.file`` reads them.

``make docs`` copies the docstrings of the tables and their keys into the manual.
"""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from sondecast.language import LANGUAGES, Language

FILE_NAME = "sondecast.toml"
USUAL_TOP_HPA = 600
CraftName = Literal["paraglider", "hang-glider", "sailplane"]
_BEATS_TO_RESCUE = 4
_LAST_MAP_HOUR = 144
_NO_BOUNDS = "bounds are west, south, east, north, like [-106, 25, -88, 40]"
_HALF_ROUND_KM = 20_000


class Table(msgspec.Struct, frozen=True):
    """A table of the file. Unknown keys in it are refused."""


def _check_area(
    bounds: tuple[float, float, float, float] | None, refusal: str = _NO_BOUNDS
) -> None:
    if bounds:
        west, south, east, north = bounds
        # Over half the earth across the date line is more likely a swap of the two.
        is_eastward = -180 <= west < east <= 180 or -180 < east <= west - 180 < 0
        if not (is_eastward and -90 <= south < north <= 90):
            raise ValueError(refusal)


class LaunchSettings(Table, frozen=True):
    """Adds to one launch's row in the list, or replaces its values. Give each with its unit."""

    height: str | None = None
    """Above sea level, like ``"645 m"`` or ``"2100 ft"``."""
    wind: str | None = None
    """The wind directions that suit the launch, like ``"SW-W"``."""
    max_wind: str | None = None
    """The limit at launch, like ``"25 km/h"``. Also in ``kt``, ``mph`` or ``m/s``."""
    max_gust: str | None = None
    """The limit for a gust's full speed, so no less than ``max_wind``."""
    max_wind_aloft: str | None = None
    """The limit in the climb, over the ridge and at the crests."""


class Schedule(Table, frozen=True):
    """How much of one model is fetched. Without this table, all of it is."""

    runs: tuple[int, ...] | None = None
    """The runs to build, by their hours in UTC, like ``[6, 18]``. Without this key, all but those
    that end before ``last_hour`` while others reach it. ``--reference-time`` can name any run."""
    last_hour: Annotated[int, msgspec.Meta(ge=1)] | None = None
    """The last forecast hour. If ``[soaring]`` has one too, the earlier holds."""
    hours: Literal["all", "daylight"] = "all"
    """``"daylight"`` skips the hours in which it is night at every launch. It keeps 07:00 to 21:00,
    and every hour with the sun up."""
    fields: Literal["all", "essential"] = "all"
    """``"essential"`` skips what no verdict uses: vertical velocity, and low, middle and high
    cloud. The chart then shows only the total cloud cover."""


class Soaring(Table, frozen=True):
    """The windgrams, and the soaring map."""

    models: tuple[str, ...] | None = None
    """The feeds to build. ``[]`` builds nothing. Without this key, the service builds those that
    ``init`` would choose among NOAA's and ECCC's, but without its schedules."""
    column_top_hpa: Annotated[int, msgspec.Meta(ge=400, le=USUAL_TOP_HPA)] = USUAL_TOP_HPA
    """The highest level, unless a high launch needs more: 600 (about 4,200 m), 550, 500 (5,600 m),
    450 or 400 (7,200 m). Each level adds 5 to 7 fields to a step. It does not raise an ensemble."""
    last_hour: Annotated[int, msgspec.Meta(ge=12)] | None = None
    """No model is fetched beyond this forecast hour."""
    pick: tuple[str, ...] = ()
    """Keep only the waypoints of ``sites`` that match one of these texts or globs."""
    styles: tuple[str, ...] = ()
    """Keep only the waypoints of these SeeYou styles, like ``["takeoff"]``."""
    near: tuple[float, float, float] | None = None
    """Keep only the waypoints near a place: its latitude, its longitude, and the reach in km."""
    bounds: tuple[float, float, float, float] | None = None
    """Keep only the waypoints within west, south, east and north. An option that picks waypoints
    replaces all four of these keys."""
    craft: CraftName = "paraglider"
    """Sets the sink rate and the default wind limits."""
    map: tuple[float, float, float, float] | None = None
    """The soaring map's west, south, east and north, like ``[5.5, 45.5, 11, 48]``. Each model that
    reaches the area gives a map, from the launches' own download. Without it, there is none."""
    schedule: dict[str, Schedule] = {}

    def __post_init__(self) -> None:
        _check_area(self.map, "map is west, south, east, north, like [5.5, 45.5, 11, 48]")
        _check_area(self.bounds)
        latitude, longitude, reach_km = self.near or (0, 0, 1)
        if not (abs(latitude) <= 90 and abs(longitude) <= 180 and 0 < reach_km <= _HALF_ROUND_KM):
            raise ValueError("near is latitude, longitude and km, like [46.68, 7.85, 40]")


class FeedOverride(Table, frozen=True):
    """For when a provider moves or renames something. It holds for windgrams and maps alike."""

    base: str | tuple[str, ...] | None = None
    """An address, or a list of addresses with the same files, the provider's own first. It replaces
    all of the feed's hosts. A satellite feed takes only one. Requests to an unknown host count
    against no budget."""
    path: str | None = None
    """What follows the base, with the same placeholders as the feed's own path: ``{run:%Y%m%d}`` is
    the run's time in UTC, ``{hour:03}`` the forecast hour, ``{name}`` the field, and ``{part}`` one
    of an hour's files. For a satellite, the product's folder."""
    filter: str | bool | None = None
    """For ``gfs``: the address of the script that cuts out the wanted area, or ``false`` to use
    only the bucket. With a ``base`` of your own, it is off unless this is given."""
    fields: dict[str, str] = {}
    """A table from our name for a field to the provider's new name. In a name, ``{hpa}``,
    ``{hpa:04}`` or ``{hybrid}`` is the level."""


class Publish(Table, frozen=True):
    """Where the output is uploaded."""

    to: str | None = None
    """A git repository, ``s3://bucket/prefix``, or a folder that exists. A git checkout counts as a
    folder, so nothing is committed there."""
    branch: str | None = None
    """The git branch, if not the repository's default one."""
    folder: str | None = None
    """Where the forecasts go inside the target, if not at its top."""
    site: bool = False
    """Also send the pages, charts and maps, as ``export-site`` writes them. The service then does
    so every 15 minutes."""
    site_branch: str | None = None
    """The git branch for those. Without this key it is ``branch``, or else ``gh-pages``."""
    cache_live: str = "public, max-age=300"
    """S3's ``Cache-Control`` for files that still change."""
    cache_closed_months: str = "public, max-age=31536000, immutable"
    """S3's ``Cache-Control`` for history from before last month."""

    def __post_init__(self) -> None:
        for header in (self.cache_live, self.cache_closed_months):
            if not re.fullmatch(r"[ -~]+", header):
                raise ValueError(f'{header!r} is not a Cache-Control like "public, max-age=300"')


class MapSchedule(Table, frozen=True):
    """What the map takes of one model, in place of the usual for that model."""

    runs: Annotated[tuple[int, ...], msgspec.Meta(min_length=1)] | None = None
    """The hours of its runs in UTC, like ``[0, 12]``."""
    last_hour: Annotated[int, msgspec.Meta(ge=0, le=_LAST_MAP_HOUR)] | None = None
    """The last forecast hour."""
    step_hours: Annotated[int, msgspec.Meta(ge=1, le=12)] | None = None
    """``3`` takes every third forecast hour, which then stands for the next two."""


class MapSettings(Table, frozen=True):
    """The radio map."""

    enabled: bool = True
    """With ``false``, the service and a bare ``sondecast propagation`` make no map."""
    models: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] | None = None
    """The map shows the finest of these that has a place and hour. Without this key, it takes those
    that cover the area. With no area, or ``bounds`` centred in HRRR's, that is ``hrrr-native``."""
    last_hour: Annotated[int, msgspec.Meta(ge=0, le=_LAST_MAP_HOUR)] | None = None
    """The last forecast hour of every model, in place of its usual one. Of HRRR, only the runs of
    00, 06, 12 and 18 UTC go beyond 18."""
    every_hours: Annotated[int, msgspec.Meta(ge=1, le=24)] = 1
    """The least time between the runs that are taken. ``3`` cuts HRRR's download to a third."""
    bounds: tuple[float, float, float, float] | None = None
    """West, south, east and north, like ``[-106, 25, -88, 40]``, or ``[170, -48, -175, -34]``
    across the date line. Without this key, the area round the station, or else everything."""
    schedule: dict[str, MapSchedule] = {}
    keep_hours: Annotated[int, msgspec.Meta(ge=0, le=24 * 366)] = 6
    """How many past hours are kept."""

    def __post_init__(self) -> None:
        _check_area(self.bounds)


class StationBand(Table, frozen=True):
    """Your equipment on one band, which is named like ``144``, ``23cm`` or ``10G``. What is left
    out is as under ``[station]``, or else what is usual on the band."""

    power: str | float | None = None
    """The transmitter's, like ``"100 W"``, ``"200 mW"`` or ``"33 dBm"``."""
    gain: str | float | None = None
    """The antenna's, like ``"17 dBi"`` or ``"14.8 dBd"``."""
    feed_loss: str | float | None = None
    """Between the antenna and the radio, like ``"1.5 dB"``. With a preamplifier at the mast, take
    it off ``power`` instead."""
    noise_figure: str | float | None = None
    """The receiver's, like ``"0.8 dB"`` or ``"60 K"``."""
    height: str | float | None = None
    """Of this band's antenna."""
    noise: str | float | None = None
    """As under ``[station]``, or what this band's antenna hears, like ``"1200 K"``, or ``"6 dB"``
    over 290 K."""
    mode: str | None = None
    """FM, SSB, CW, FT8 or Q65."""
    polarisation: Literal["horizontal", "vertical"] | None = None
    """Of both ends' antennas."""


class Station(Table, frozen=True):
    """Your radio station, which is your own end of a path. Pages use it only with the key."""

    place: str | None = None
    """A locator or ``LAT,LON``. It is private. Without ``bounds``, the map reaches some 600 km
    each way from it, and its edges tell the place only to within two degrees."""
    height: str | float | None = None
    """Of the antennas above the ground, like ``"12 m"`` or ``"40 ft"``. Without this key, 10 m."""
    noise: str | None = None
    """The surroundings, which set the man-made noise at VHF: ``"city"``, ``"residential"``,
    ``"rural"`` or ``"quiet"``. Without this key, rural."""
    bands: dict[str, StationBand] = {}


class Paths(Table, frozen=True):
    """The ground along a radio path."""

    tile_cache_mib: Annotated[int, msgspec.Meta(ge=0, le=2**20)] = 500
    """The disk space for elevation tiles, of about 5 MiB each. ``0`` keeps none."""
    terrain: tuple[str, ...] = ()
    """Your own GeoTIFF or ``.hgt`` files, or folders of them. They are used before Copernicus."""
    visitor_tiles_a_day: Annotated[int, msgspec.Meta(ge=0)] = 1000
    """The new tiles that visitors' coverage maps may fetch in any 24 hours. A place takes about
    150, or 100 MiB."""


class Jobs(Table, frozen=True):
    """The service's jobs."""

    max_attempts: Annotated[int, msgspec.Meta(ge=1)] = 3
    """Attempts at an hour of the map, before the next hour is begun without it."""
    retry_seconds: Annotated[float, msgspec.Meta(ge=0, le=86_400)] = 30
    """The pause after a first failure. It doubles with each attempt, up to half an hour."""
    timeout_seconds: Annotated[float, msgspec.Meta(ge=1, le=86_400)] = 1200
    """A job's process is killed after this long."""
    heartbeat_seconds: Annotated[float, msgspec.Meta(ge=0.5, le=3600)] = 10
    """How often a worker shows that it is alive."""
    rescue_seconds: Annotated[float, msgspec.Meta(le=86_400)] = 60
    """A worker that is silent for this long loses its jobs to another. At least four heartbeats."""
    seed_seconds: Annotated[int, msgspec.Meta(ge=1, le=60)] = 60
    """How often the service looks for new runs, lost jobs and gaps."""
    backfill: bool = True
    """With ``false``, the service downloads nothing for contacts."""

    def __post_init__(self) -> None:
        if not self.rescue_seconds >= (least_s := _BEATS_TO_RESCUE * self.heartbeat_seconds):
            raise ValueError(
                f"rescue_seconds must be at least {least_s:g}, which is {_BEATS_TO_RESCUE} times "
                "heartbeat_seconds, or jobs would be taken from a worker that is still alive"
            )


class Web(Table, frozen=True):
    """The web app."""

    title: Annotated[str, msgspec.Meta(min_length=1, max_length=80)] = "Sondecast"
    """The name in the header, such as your club's."""
    address: str | None = None
    """Where people open the site, like ``"https://club.example/forecast/"``, for the links in
    alerts and calendars."""
    tiles: str | None = None
    """Map tiles, like ``"https://tiles.example/{z}/{x}/{y}.png"``. Pages ask no other outside
    host."""
    tiles_credit: str | None = None
    """The credit that the tiles require, as plain text."""
    hidden_tabs: tuple[
        Literal["board", "thermals", "map", "path", "contacts", "guide", "status"], ...
    ] = ()
    """Tabs to leave out of the header. Their pages still open."""
    export_days: Annotated[int, msgspec.Meta(ge=1, le=17)] = 5
    """How many days ``sondecast export-site`` draws, from today."""
    export_languages: tuple[Language, ...] = LANGUAGES
    """The languages of an exported site. It always has English, and each other adds a third to
    its size."""
    public_contacts: bool = False
    """Let anyone read the logbook without the key, comments and positions included."""

    def __post_init__(self) -> None:
        host = r"https?://(\{s\}\.)?[\w.-]+(:\d+)?"
        if self.tiles is not None and not re.fullmatch(rf"{host}/\S*\{{z\}}\S*", self.tiles, re.A):
            raise ValueError('tiles is an address like "https://tiles.example/{z}/{x}/{y}.png"')
        if self.address is not None and not re.fullmatch(
            r"https?://[^\s/?#@]+[^\s?#]*", self.address
        ):
            raise ValueError('address is like "https://club.example/forecast/"')

    @property
    def site_address(self) -> str | None:
        """The address with one slash at its end."""
        return self.address and f"{self.address.rstrip('/')}/"


class AlertSettings(Table, frozen=True):
    """A message when it is worth going. With only ``to``, it is for good hours at any launch.
    Repeat the table for each rule."""

    to: str | tuple[str, ...]
    """An Apprise address or a list of them. ``"$NAME"`` takes it from that environment variable."""
    days: Annotated[int, msgspec.Meta(ge=1, le=7)] = 3
    """How many days are watched, from today."""
    weekdays: tuple[str, ...] = ()
    """Only these days, like ``["sat", "sun"]``."""
    least_hours: Annotated[float, msgspec.Meta(gt=0, le=24)] = 1
    """How many good hours a day must have."""
    quiet_hours: str | None = None
    """When nothing is sent, like ``"22:00-07:00"``. The news waits."""
    time_zone: str | None = None
    """The clock of the quiet hours, if not that of the first launch or of the place."""
    units: Literal["metric", "imperial"] = "metric"
    """Of the message."""
    language: Language = "en"
    """Of the message, and of the pages that it links to. To change it sends nothing again."""
    launches: tuple[str, ...] = ()
    """Only these launches, by slug or name."""
    craft: CraftName | None = None
    """Whose limits and polar to judge by, if not the club's."""
    least_distance: str | None = None
    """The day's distance out and back, like ``"50 km"``."""
    band: str | None = None
    """Makes it a radio alert, like ``"2m"``."""
    place: str | None = None
    """Where the band's score is watched, if not at the station."""
    least_score: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = None
    """Without this key it is 70, a strong opening."""
    path: str | tuple[str, ...] | None = None
    """Watch a path instead: the other station's place, or a list of both ends."""
    least_margin_db: float | None = None
    """Without this key, the path must work. One that works in standard air must be 10 dB better."""


class Config(Table, frozen=True):
    """These keys go before the first ``[table]``."""

    sites: str = "sites.json"
    """The launch list."""
    output: str = "data"
    """The folder that is published, or ``s3://bucket/prefix``."""
    state: str = "state"
    """The folder for private working files. It may not lie inside ``output``."""
    database: str | None = None
    """``postgresql://user:password@host/name``, for several machines. The password may come from
    ``PGPASSWORD``. Without this key, SQLite files in ``state`` are used."""
    soaring: Soaring = Soaring()
    launches: dict[str, LaunchSettings] = {}
    feeds: dict[str, FeedOverride] = {}
    publish: Publish = Publish()
    propagation: MapSettings = MapSettings()
    station: Station = Station()
    paths: Paths = Paths()
    jobs: Jobs = Jobs()
    web: Web = Web()
    alerts: tuple[AlertSettings, ...] = ()

    @property
    def state_folder(self) -> Path:
        """The state folder. No shell expands the ``~`` of ``--state=~/state``, so this does."""
        return Path(self.state).expanduser()

    @property
    def expects_launches(self) -> bool:
        """Return whether a launch list is named or present. A radio amateur has none."""
        path = Path(self.sites)
        return path.name != Config().sites or path.exists()
