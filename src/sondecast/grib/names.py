"""Words for the commonest codes, in NOAA's spelling. Nothing is matched by name."""

from sondecast.grib.product import Code, Level

# fmt: off
_METEOROLOGY = {
    (0, 0): ("TMP", "K"), (0, 2): ("POT", "K"), (0, 4): ("TMAX", "K"), (0, 5): ("TMIN", "K"),
    (0, 6): ("DPT", "K"), (0, 7): ("DEPR", "K"), (0, 10): ("LHTFL", "W/m²"),
    (0, 11): ("SHTFL", "W/m²"),
    (1, 0): ("SPFH", "kg/kg"), (1, 1): ("RH", "%"), (1, 3): ("PWAT", "kg/m²"),
    (1, 7): ("PRATE", "kg/m²/s"), (1, 8): ("APCP", "kg/m²"), (1, 10): ("ACPCP", "kg/m²"),
    (1, 11): ("SNOD", "m"), (1, 13): ("WEASD", "kg/m²"), (1, 22): ("CLMR", "kg/kg"),
    (2, 0): ("WDIR", "°"), (2, 1): ("WIND", "m/s"), (2, 2): ("UGRD", "m/s"),
    (2, 3): ("VGRD", "m/s"), (2, 8): ("VVEL", "Pa/s"), (2, 9): ("DZDT", "m/s"),
    (2, 10): ("ABSV", "1/s"), (2, 22): ("GUST", "m/s"),
    (3, 0): ("PRES", "Pa"), (3, 1): ("PRMSL", "Pa"), (3, 5): ("HGT", "gpm"), (3, 18): ("HPBL", "m"),
    (3, 192): ("MSLET", "Pa"), (3, 196): ("HPBL", "m"), (3, 198): ("MSLMA", "Pa"),
    (4, 7): ("DSWRF", "W/m²"), (4, 192): ("DSWRF", "W/m²"),
    (6, 1): ("TCDC", "%"), (6, 3): ("LCDC", "%"), (6, 4): ("MCDC", "%"), (6, 5): ("HCDC", "%"),
    (7, 6): ("CAPE", "J/kg"), (7, 7): ("CIN", "J/kg"), (16, 196): ("REFC", "dB"),
    (19, 0): ("VIS", "m"), (20, 0): ("MASSDEN", "kg/m³"), (20, 1): ("COLMD", "kg/m²"),
    (20, 102): ("AOTK", None),
}
_SURFACES = {
    1: "surface", 2: "cloud base", 3: "cloud top", 4: "0 °C isotherm", 6: "maximum wind",
    7: "tropopause", 8: "top of atmosphere", 10: "entire atmosphere", 101: "mean sea level",
    102: "{:g} m above sea level", 103: "{:g} m above ground", 104: "sigma {:g}",
    105: "hybrid level {:g}", 106: "{:g} m below ground", 108: "{:g} Pa above ground",
    200: "entire atmosphere", 214: "low cloud layer", 224: "middle cloud layer",
    234: "high cloud layer",
}
# fmt: on


def parameter_name(code: Code) -> tuple[str, str | None]:
    """A short name and a unit. Any other parameter is known by its code alone."""
    return _METEOROLOGY.get(code[1:] if code.discipline == 0 else (-1, -1), ("unnamed", None))


def level_name(level: Level, layer_end: Level | None = None) -> str:
    if layer_end:
        return f"{level_name(level)} to {level_name(layer_end)}"
    if level.kind == 100:
        return f"{level.value / 100:g} hPa"
    return _SURFACES.get(level.kind, f"level type {level.kind}, {{:g}}").format(level.value)
