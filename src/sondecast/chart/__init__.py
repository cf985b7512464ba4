"""Draw SVG charts. The public one is the windgram, which shows one day of a site's profile."""

from sondecast.chart.companions import Companion, read_companions
from sondecast.chart.selection import ChartOptions, days
from sondecast.chart.windgram import render

__all__ = ["ChartOptions", "Companion", "days", "read_companions", "render"]
