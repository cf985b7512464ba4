"""Read a scenario's TOML recipe, with the expectations that it states of its own profile.

An expectation is written like ``derived.usableLiftTopM@14 > 2500``.
"""

import operator
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from sondecast.contract.profile import SLUG_PATTERN, Block, Derived
from sondecast.errors import InputError
from sondecast.text import suggestion

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_FIELD = r"([A-Za-z][\w.]*)@([0-9]{1,2})"
_FORM = re.compile(
    rf"{_FIELD} *(?:= *none|(<=|>=|<|>|=) *(?:(-?{_NUMBER})|{_FIELD} *([+-] *{_NUMBER})?))"
)

_Hours = Mapping[int, dict[str, Any]]


HOURS = range(7, 22)
"""On the site's clock."""

Curve = Mapping[float, float]
"""Values by hour or by height, in order: linear between its points, and level beyond them."""

_TEMPERATURE, _PERCENT, _FLUX, _SPEED = (-90, 60), (0, 100), (-300, 1000), (0, 120)
_AIR = {
    "temperatureC": _TEMPERATURE,
    "dewPointC": _TEMPERATURE,
    "windSpeedMps": _SPEED,
    "windDirectionDeg": (0, 360),
}
_SMOKE = {"surfaceUgm3": (0, 5000), "columnMgm2": (0, 5000), "aot": (0, 20)}
_SURFACE = _AIR | {
    "sensibleHeatFluxWm2": _FLUX,
    "latentHeatFluxWm2": _FLUX,
    "seaLevelPressureHpa": (900, 1080),
    "cloudCoverPercent": _PERCENT,
    "precipitationMmHr": (0, 300),
    "windGustMps": _SPEED,
    "capeJkg": (0, 10_000),
    "cinJkg": (-1000, 0),
    "lowCloudPercent": _PERCENT,
    "midCloudPercent": _PERCENT,
    "highCloudPercent": _PERCENT,
}
_SURFACE_DEFAULTS = {
    "seaLevelPressureHpa": 1018,
    "cloudCoverPercent": 0,
    "precipitationMmHr": 0,
    "latentHeatFluxWm2": 0,
}
_FORBIDDEN = {
    "model": "a scenario's model is always 'synthetic'",
    **dict.fromkeys(
        ("derived", *Derived.__struct_encode_fields__),
        "it is derived from the weather; change the weather, and state the result under expect",
    ),
}
_BY_HOUR, _BY_HEIGHT = ("an hour", 0, 24), ("a height in metres", -500, 20_000)

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Height = Annotated[float, msgspec.Meta(ge=-400, le=3500)]


@dataclass(frozen=True)
class _Operand:
    """A published value that an expectation names, such as ``derived.cloudBaseM@14``."""

    path: str
    hour: int

    def value(self, hours: _Hours) -> float | None:
        hour = hours[self.hour]
        node: Any = hour | {"levels": {str(row["pressureHpa"]): row for row in hour["levels"]}}
        for key in self.path.split("."):
            if not isinstance(node, dict):
                raise InputError(f"{self.path} goes too far; end it before .{key}")
            if key not in node:
                raise InputError(f"{self.path} has no {key}; choose from {', '.join(node)}")
            node = node[key]
        if not (node is None or isinstance(node, int | float)):
            parts = f"; add one of {', '.join(node)}" if isinstance(node, dict) else ""
            raise InputError(f"{self.path} is not a number{parts}")
        return node


@dataclass(frozen=True)
class Expectation:
    """A claim that compares ``left`` with ``right`` plus ``amount``.

    With no comparison, it claims that ``left`` is null.
    """

    text: str
    left: _Operand
    comparison: str | None
    right: _Operand | None
    amount: float

    def fault(self, hours: _Hours) -> str | None:
        """Return why the claim is false of these published hours, or ``None`` if it is true."""
        try:
            left = self.left.value(hours)
            right = self.right.value(hours) if self.right else 0
        except InputError as error:
            return f"cannot check {self.text}: {error}"
        if self.comparison is None:
            holds = left is None
        elif left is None or right is None:
            holds = False
        else:
            holds = _COMPARISONS[self.comparison](left, round(right + self.amount, 6))
        sides = (left, right) if self.right else (left,)
        found = " and ".join("none" if side is None else f"{side:g}" for side in sides)
        return None if holds else f"expected {self.text}, but found {found}"


class _Ensemble(Block, frozen=True, forbid_unknown_fields=True):
    members: Annotated[int, msgspec.Meta(ge=2, le=100)]
    surface: dict[str, Any]


class _Recipe(Block, frozen=True):
    title: _Text
    lesson: _Text
    model_elevation_m: _Height
    surface: dict[str, Any]
    aloft: dict[str, Any]
    launch_m: _Height | None = None
    smoke: dict[str, Any] = msgspec.field(default_factory=dict)
    ensemble: _Ensemble | None = None
    expect: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scenario:
    """A checked recipe for a day of made-up weather. Its curves have a profile's keys."""

    id: str
    title: str
    lesson: str
    ground_m: float
    launch_m: float | None
    surface: Mapping[str, Curve]
    smoke: Mapping[str, Curve]
    soundings: Mapping[float, Mapping[str, Curve]]
    """By hour: the air aloft, before thermals mix it."""
    members: int | None
    last_member: Mapping[str, Curve]
    """Where its surface differs from the first member's. The others lie evenly between."""
    expectations: tuple[Expectation, ...]


def read_recipe(id: str, content: bytes) -> Scenario:
    """Read and check a recipe. Raise ``InputError``, saying what to change, if it is wrong."""
    if not re.fullmatch(SLUG_PATTERN, id) or id == "index":
        raise InputError(
            f"{id!r} cannot be a scenario's id; name the file like sea-breeze.toml, "
            "in lower-case letters, digits and hyphens"
        )
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a TOML recipe: {error}") from error
    _refuse_unknown("", document, _Recipe.__struct_encode_fields__)
    try:
        recipe = msgspec.convert(document, _Recipe)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from error

    surface = _curves("surface.", _SURFACE_DEFAULTS | recipe.surface, _SURFACE, _BY_HOUR)
    _require("surface", surface, (*_AIR, "sensibleHeatFluxWm2"))
    smoke = _curves("smoke.", recipe.smoke, _SMOKE, _BY_HOUR)
    _require("smoke", smoke, _SMOKE if smoke else ())
    if not all(isinstance(t, dict) and key not in _AIR for key, t in recipe.aloft.items()):
        raise InputError("put the air aloft under the hour of its sounding, such as [aloft.7]")
    soundings = {
        _position("aloft", hour, _BY_HOUR): _curves(f"aloft.{hour}.", table, _AIR, _BY_HEIGHT)
        for hour, table in recipe.aloft.items()
    }
    _require("aloft", [key for sounding in soundings.values() for key in sounding], _AIR)
    ensemble = recipe.ensemble
    last_member = _curves(
        "ensemble.surface.", ensemble.surface if ensemble else {}, _SURFACE, _BY_HOUR
    )
    _require("surface", surface, last_member)
    if ensemble and smoke:
        raise InputError("an ensemble publishes no smoke; remove [smoke] or [ensemble]")
    return Scenario(
        id=id,
        title=recipe.title,
        lesson=" ".join(recipe.lesson.split()),
        ground_m=recipe.model_elevation_m,
        launch_m=recipe.launch_m,
        surface=surface,
        smoke=smoke,
        soundings=dict(sorted(soundings.items())),
        members=ensemble.members if ensemble else None,
        last_member=last_member,
        expectations=tuple(map(_read_expectation, recipe.expect)),
    )


def _read_expectation(text: str) -> Expectation:
    match = _FORM.fullmatch(text.strip())
    if not match:
        raise InputError(
            f"cannot read the expectation {text!r}; write it like "
            "'derived.usableLiftTopM@14 > 2500' or 'derived.cloudBaseM@14 < derived.cloudBaseM@16'"
        )
    path, hour, comparison, number, other_path, other_hour, offset = match.groups()
    if any(int(named) not in HOURS for named in (hour, other_hour) if named):
        raise InputError(f"the expectation {text!r} needs hours from {HOURS[0]} to {HOURS[-1]}")
    return Expectation(
        text,
        _Operand(path, int(hour)),
        comparison,
        _Operand(other_path, int(other_hour)) if other_path else None,
        float((number or offset or "0").replace(" ", "")),
    )


def _curves(
    prefix: str,
    table: Mapping[str, Any],
    limits: Mapping[str, tuple[int, int]],
    axis: tuple[str, int, int],
) -> dict[str, Curve]:
    _refuse_unknown(prefix, table, limits)
    curves: dict[str, Curve] = {}
    for key, given in table.items():
        low, high = limits[key]
        points = given if isinstance(given, dict) and given else {"0": given}
        for value in points.values():
            if type(value) not in (int, float) or not low <= value <= high:
                raise InputError(
                    f"{prefix}{key} holds {value!r}; give a number from {low} to {high}, "
                    f"or a table of them, each under {axis[0]} as a whole number"
                )
        curves[key] = dict(
            sorted((_position(prefix + key, at, axis), value) for at, value in points.items())
        )
    return curves


def _position(where: str, text: str, axis: tuple[str, int, int]) -> float:
    what, low, high = axis
    if not re.fullmatch(r"-?[0-9]{1,6}", text) or not low <= int(text) <= high:
        raise InputError(f"{where} has the key {text}; give {what}, from {low} to {high}")
    return int(text)


def _refuse_unknown(prefix: str, table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key in _FORBIDDEN:
            raise InputError(f"a recipe cannot set {prefix}{key}: {_FORBIDDEN[key]}")
        if key in _Recipe.__struct_encode_fields__ and prefix:
            raise InputError(f"{key} is inside [{prefix[:-1]}]; move it above the first table")
        if key not in known:
            hint = suggestion(key, known, f"the keys are {', '.join(known)}")
            raise InputError(f"unknown key {prefix}{key}; {hint}")


def _require(table: str, held: Collection[str], needed: Collection[str]) -> None:
    if missing := [key for key in needed if key not in held]:
        raise InputError(f"[{table}] also needs {', '.join(missing)}")
