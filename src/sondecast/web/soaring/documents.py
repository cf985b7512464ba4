"""What the API says of launches. Numbers are SI, heights above sea level, and null is absent."""

from datetime import date, datetime
from typing import Literal

from sondecast.config import CraftName
from sondecast.day.launch import FlyingLimits
from sondecast.day.values import HazardKind, JsonStruct, LimitKind
from sondecast.soaring.findings import ModelAgreement, Span
from sondecast.soaring.findings.thermals import CeilingCause


class Launch(JsonStruct, frozen=True, kw_only=True):
    slug: str
    name: str
    latitude: float | None = None
    longitude: float | None = None
    time_zone: str | None = None
    height_m: float | None = None
    wind_sectors: tuple[tuple[float, float], ...] = ()
    max_wind_mps: float | None = None
    max_gust_mps: float | None = None
    max_wind_aloft_mps: float | None = None


class Run(JsonStruct, frozen=True, kw_only=True):
    """It is late from `delayedAt`, and stale from `staleAt`."""

    model: str
    label: str
    reference_time: datetime
    delayed_at: datetime
    stale_at: datetime


class Calendar(JsonStruct, frozen=True, kw_only=True):
    days: list[date]
    """Those with a forecast, on the launches' own clocks."""
    utc_offset_minutes: int
    """Of the launch or, for the board, of most launches."""
    craft: CraftName
    """The club's, by which a day is judged unless another is asked for."""
    synthetic: bool
    problems: list[str]


class BoardIndex(Calendar, frozen=True, kw_only=True):
    runs: list[Run]


class LaunchIndex(Calendar, frozen=True, kw_only=True):
    launch: Launch


class Step(JsonStruct, frozen=True, kw_only=True):
    at: datetime
    in_window: bool
    outside_limits: bool
    hazards: list[HazardKind]
    thermal_mps: float | None
    top_m: float | None
    wind_mps: float | None
    wind_from_deg: float | None


class Note(JsonStruct, frozen=True, kw_only=True):
    tone: Literal["bad", "warn", "good", "plain"]
    text: str


class Outline(JsonStruct, frozen=True, kw_only=True):
    """One model's day in brief. Peaks are of the thermal windows, if there are any."""

    model: str
    reference_time: datetime
    has_thermals: bool | None
    windows: list[Span]
    may_start_earlier: bool
    may_end_later: bool
    best: Span | None
    good_hours: float
    """How long there are thermals and no hazard."""
    thermal_mps: float | None
    top_m: float | None
    top_limit: CeilingCause | None
    is_blue: bool
    wind_mps: float | None
    wind_from_deg: float | None
    wind_is_at_launch_height: bool
    gust_mps: float | None
    sink_mps: float
    limits: FlyingLimits
    limits_within: list[LimitKind]
    limits_exceeded: list[LimitKind]
    limits_unchecked: list[LimitKind]
    hazards: list[str]
    remarks: list[str]
    notes: list[Note]
    """All of those, with the other models' hazards and whose limits were used."""
    model_ground_m: float
    daytime: Span
    """07:00 to 21:00 at the launch."""
    step_hours: float
    steps: list[Step]


class BoardRow(JsonStruct, frozen=True, kw_only=True):
    """`outline` is the lead model's, or null. Then `reasons` names any files that are at fault."""

    launch: Launch
    outline: Outline | None = None
    run: Run | None = None
    second_opinions: list[str] = []  # noqa: RUF012
    reasons: list[str] = []  # noqa: RUF012
    is_torn: bool = False


class Board(JsonStruct, frozen=True, kw_only=True):
    day: date
    rows: list[BoardRow]
    synthetic: bool
    problems: list[str]


class Level(JsonStruct, frozen=True, kw_only=True):
    height_m: float
    temperature_c: float | None
    dew_point_c: float | None
    wind_mps: float | None
    wind_from_deg: float | None


Percentiles = tuple[float | None, float | None, float | None, float | None]


class Hour(JsonStruct, frozen=True, kw_only=True):
    """An ensemble's values are medians, and its spreads the percentiles 10, 25, 75 and 90."""

    at: datetime
    thermal_mps: float | None
    top_m: float | None
    cloud_base_m: float | None
    wind_mps: float | None
    wind_from_deg: float | None
    gust_mps: float | None
    is_blue: bool
    hazards: list[str]
    cloud_percent: float | None
    rain_mm_hr: float | None
    cape_jkg: float | None
    members_with_lift: int | None
    spreads: dict[str, Percentiles]
    levels: list[Level]
    """From the model's ground up."""
    parcel: list[tuple[float, float]]
    """Height and temperature of air that rises from the ground: dry to cloud base, moist above."""


class Reason(JsonStruct, frozen=True, kw_only=True):
    kind: str
    text: str


class Fact(JsonStruct, frozen=True, kw_only=True):
    title: str
    value: str
    detail: str
    stands_out: bool


class ModelDay(JsonStruct, frozen=True, kw_only=True):
    run: Run
    is_torn: bool
    """The profile is of another run than the model's manifest."""
    is_earlier_run: bool
    members: int | None
    headline: str
    alert: str
    warnings: list[str]
    facts: list[Fact]
    outline: Outline
    reasons: list[Reason]
    hours: list[Hour]


class LaunchDay(JsonStruct, frozen=True, kw_only=True):
    day: date
    sink_mps: float
    synthetic: bool
    models: list[ModelDay]
    """The lead model first."""
    agreement: ModelAgreement
    second_opinions: list[str]


class EarlierRuns(JsonStruct, frozen=True, kw_only=True):
    runs: list[Outline]
    """Newest first, the published one included."""


class Lesson(JsonStruct, frozen=True, kw_only=True):
    id: str
    title: str
    text: str


class Guide(JsonStruct, frozen=True, kw_only=True):
    lessons: list[Lesson]
