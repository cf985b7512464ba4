"""The words for a path's mechanism and a score's tier, in charts and alerts."""

from sondecast.language import tr, trc
from sondecast.physics.path.weather import Mechanism


def by_mechanism(mechanism: Mechanism) -> str:
    """Say what carries the signal, in words that follow its margin."""
    return {
        "line-of-sight": tr("by line of sight"),
        "diffraction": tr("by diffraction"),
        "troposcatter": tr("by troposcatter"),
        "duct": tr("by duct"),
        "rain-scatter": tr("by rain scatter"),
    }[mechanism]


def tier_name(tier: str) -> str:
    return {
        "poor": trc("propagation", "poor"),
        "normal": trc("propagation", "normal"),
        "enhanced": trc("propagation", "enhanced"),
        "strong": trc("propagation", "strong"),
        "exceptional": trc("propagation", "exceptional"),
    }[tier]
