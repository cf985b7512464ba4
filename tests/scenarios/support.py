"""A small recipe to vary, and the command."""

from click.testing import CliRunner

from sondecast.cli import sondecast

RECIPE = """
title = "Sea breeze"
lesson = "Cool air arrives."
modelElevationM = 100
expect = ["derived.thermalVelocityMps@13 > 1"]

[surface]
temperatureC = { 8 = 14, 14 = 23, 16 = 17 }
dewPointC = 8
sensibleHeatFluxWm2 = { 7 = 0, 13 = 250, 20 = 0 }
windSpeedMps = 3
windDirectionDeg = { 12 = 350, 16 = 30 }

[aloft.7]
temperatureC = { 100 = 16, 4400 = -8 }
dewPointC = { 100 = 6, 4400 = -20 }
windSpeedMps = 4
windDirectionDeg = 270
"""


def changed(old, new):
    assert old in RECIPE
    return RECIPE.replace(old, new, 1)


def expecting(text):
    return changed("derived.thermalVelocityMps@13 > 1", text)


def scenarios(*arguments):
    return CliRunner().invoke(sondecast, ["scenarios", *map(str, arguments)])
