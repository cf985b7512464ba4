"""The windgram: one day of a site profile, drawn as SVG. A document in, text out."""

from sondecast.chart.companions import Companion, read_companions
from sondecast.chart.selection import ChartOptions, days
from sondecast.chart.windgram import render

__all__ = ["ChartOptions", "Companion", "days", "read_companions", "render"]
