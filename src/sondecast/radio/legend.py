"""The images' colours. With at most 15 and a clear one, a pixel takes four bits."""

from sondecast.contract.propagation import Shade


def _legend(colours: dict[float, str]) -> list[Shade]:
    return [Shade(lowest=lowest, colour=colour) for lowest, colour in colours.items()]


# Each tier has a hue of its own, and every tier begins a shade. Ordinary air is the palest.
SCORE_LEGEND = _legend(
    {0: "#5f6b85", 10: "#8490a8", 20: "#aab4c6"}
    | {30: "#d3dbe3", 35: "#e4ebea", 40: "#eff3e4", 45: "#dcedc4", 50: "#bfe0a0"}
    | {55: "#f6e36b", 60: "#f9c74a", 65: "#f7a438"}
    | {70: "#ee6f2e", 78: "#d63c2f"}
    | {85: "#b01d6f", 93: "#6e1287"}
)
RAIN_LEGEND = _legend(
    {0.1: "#b3e0f7", 0.5: "#7cc0ee", 1: "#4a98de", 2.5: "#2a6cc4", 5: "#2fa556"}
    | {10: "#e8d13a", 25: "#f08a24", 50: "#d92b2b", 100: "#b125c9"}
)
