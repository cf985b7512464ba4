"""What a recipe says of its own profile, such as ``derived.usableLiftTopM@14 > 2500``."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sondecast.errors import InputError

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


@dataclass(frozen=True)
class _Field:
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
    """``left`` against ``right`` plus ``amount``. With no comparison, ``left`` must be null."""

    text: str
    left: _Field
    comparison: str | None
    right: _Field | None
    amount: float

    def fault(self, hours: _Hours) -> str | None:
        """Why it does not hold for these published hours, if it does not."""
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


def read_expectation(text: str, hours: range) -> Expectation:
    match = _FORM.fullmatch(text.strip())
    if not match:
        raise InputError(
            f"cannot read the expectation {text!r}; write it like "
            "'derived.usableLiftTopM@14 > 2500' or 'derived.cloudBaseM@14 < derived.cloudBaseM@16'"
        )
    path, hour, comparison, number, other_path, other_hour, offset = match.groups()
    if any(int(named) not in hours for named in (hour, other_hour) if named):
        raise InputError(f"the expectation {text!r} needs hours from {hours[0]} to {hours[-1]}")
    return Expectation(
        text,
        _Field(path, int(hour)),
        comparison,
        _Field(other_path, int(other_hour)) if other_path else None,
        float((number or offset or "0").replace(" ", "")),
    )
