"""What a visitor may ask the soaring API for, and the types of its answers.

Numbers are SI, heights are above sea level, and null is absent.
"""

from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Literal

from sondecast.chart import ChartOptions
from sondecast.config import CraftName
from sondecast.day.launch import FlyingLimits
from sondecast.day.values import HazardKind, JsonStruct, LimitKind
from sondecast.day.wording import Words, words_in
from sondecast.language import ENGLISH, Language, spoken
from sondecast.soaring.findings import FindingOptions, ModelAgreement, Span
from sondecast.soaring.findings.launch import DayDistance
from sondecast.soaring.findings.thermals import CeilingCause
from sondecast.units import UnitSystem

Clock = Literal["local", "utc"]

LEAD_MODEL = "auto"

Percentiles = tuple[float | None, float | None, float | None, float | None]


@dataclass(frozen=True)
class Choices:
    """The units, clock, sink rate, craft and language that a visitor has chosen."""

    units: UnitSystem = "metric"
    clock: Clock = "local"
    sink_mps: float | None = None
    craft: CraftName = "paraglider"
    language: Language = field(default_factory=spoken)
    """Keys what is kept. Whoever names one must also be ``speaking`` it."""

    @cached_property
    def for_findings(self) -> FindingOptions:
        return FindingOptions(
            units=self.units, in_utc=self.clock == "utc", craft=self.craft, sink_mps=self.sink_mps
        )

    @property
    def words(self) -> Words:
        return words_in(self.units, with_minutes=True)

    def for_chart(self, width_px: int) -> ChartOptions:
        return ChartOptions(
            craft=self.craft,
            sink_mps=self.sink_mps,
            units=self.units,
            time_zone="UTC" if self.clock == "utc" else None,
            width_px=width_px,
            with_geometry=True,
        )

    def file_suffix(self, usual_craft: CraftName) -> str:
        """Return what an exported file's name has in place of a query, as in ``soaring/api.js``."""
        suffix = ".imperial" * (self.units == "imperial") + ".utc" * (self.clock == "utc")
        suffix += f".{self.craft}" * (self.craft != usual_craft)
        return suffix + f".{self.language}" * (self.language != ENGLISH)


class LaunchDetails(JsonStruct, frozen=True, kw_only=True):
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


class RunDetails(JsonStruct, frozen=True, kw_only=True):
    """A model's run. It is late from `delayedAt`, and stale from `staleAt`."""

    model: str
    label: str
    reference_time: datetime
    delayed_at: datetime
    stale_at: datetime


class DayIndex(JsonStruct, frozen=True, kw_only=True):
    days: list[date]
    """Those with a forecast, on the launches' own clocks."""
    utc_offset_minutes: int
    """Of the launch or, for the board, of most launches."""
    craft: CraftName
    """The club's, by which a day is judged unless another is asked for."""
    synthetic: bool
    problems: list[str]


class BoardIndex(DayIndex, frozen=True, kw_only=True):
    runs: list[RunDetails]


class LaunchIndex(DayIndex, frozen=True, kw_only=True):
    launch: LaunchDetails


class Distances(JsonStruct, frozen=True, kw_only=True):
    """The coming week's distances: of one launch, or each day's greatest at any."""

    days: list[DayDistance]


class OutlineStep(JsonStruct, frozen=True, kw_only=True):
    at: datetime
    reach_hours: tuple[float, float]
    in_window: bool
    outside_limits: bool
    hazards: list[HazardKind]
    thermal_mps: float | None
    top_m: float | None
    wind_mps: float | None
    wind_from_deg: float | None


class OutlineNote(JsonStruct, frozen=True, kw_only=True):
    """A short remark on a day, and the tone in which to show it."""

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
    distance_km: float | None
    """A rough estimate of a flight out and back in those hours."""
    whole_day: bool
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
    notes: list[OutlineNote]
    """All of those, with the other models' hazards and whose limits were used."""
    model_ground_m: float
    daytime: Span
    """07:00 to 21:00 at the launch."""
    step_hours: float
    steps: list[OutlineStep]


class BoardRow(JsonStruct, frozen=True, kw_only=True):
    """One launch on the board.

    `outline` is the lead model's. Where it is null, `reasons` names any files that are at fault.
    """

    launch: LaunchDetails
    outline: Outline | None = None
    run: RunDetails | None = None
    second_opinions: list[str] = []  # noqa: RUF012
    reasons: list[str] = []  # noqa: RUF012
    is_torn: bool = False


class Board(JsonStruct, frozen=True, kw_only=True):
    """Every launch on one day."""

    day: date
    rows: list[BoardRow]
    synthetic: bool
    problems: list[str]


class SoundingLevel(JsonStruct, frozen=True, kw_only=True):
    height_m: float
    temperature_c: float | None
    dew_point_c: float | None
    wind_mps: float | None
    wind_from_deg: float | None


class HourDetails(JsonStruct, frozen=True, kw_only=True):
    """One hour's values and sounding.

    An ensemble's values are medians, and its spreads are the percentiles 10, 25, 75 and 90.
    """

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
    levels: list[SoundingLevel]
    """From the model's ground up."""
    parcel: list[tuple[float, float]]
    """Height and temperature of air that rises from the ground: dry to cloud base, moist above."""


class FindingText(JsonStruct, frozen=True, kw_only=True):
    kind: str
    text: str


class DayFact(JsonStruct, frozen=True, kw_only=True):
    """One figure from the heading of a windgram."""

    title: str
    value: str
    detail: str
    stands_out: bool


class ModelDay(JsonStruct, frozen=True, kw_only=True):
    run: RunDetails
    is_torn: bool
    """The profile is of another run than the model's manifest."""
    is_earlier_run: bool
    members: int | None
    headline: str
    alert: str
    warnings: list[str]
    facts: list[DayFact]
    outline: Outline
    reasons: list[FindingText]
    hours: list[HourDetails]


class LaunchDayDocument(JsonStruct, frozen=True, kw_only=True):
    """A launch's day in every model, and how far they agree."""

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
