"""The page that shows the demo's charts."""

from html import escape
from typing import NamedTuple

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sondecast demo: synthetic weather</title>
<link rel="icon" href="data:,">
<style>
  body { font: 16px/1.5 system-ui, sans-serif; color: #1b2733; background: #f3f5f7;
         max-width: 1480px; margin: 0 auto; padding: 8px 12px 40px; }
  h1, h2 { margin: 0.8em 0 0.1em; line-height: 1.2; }
  p { margin: 0 0 0.8em; }
  mark { background: #fdeec9; padding: 2px 6px; border-radius: 4px; }
  .charts { display: grid; gap: 16px; align-items: start;
            grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)); }
  img { display: block; width: 100%; border-radius: 6px; box-shadow: 0 1px 4px #0003; }
</style>
<h1>Sondecast</h1>
<p><mark>These launches and this weather are made up.</mark> They came as GRIB from imitation
providers, through the code that builds real forecasts. For your own, run
<code>sondecast init launches.csv</code> and <code>sondecast build</code>.</p>
"""


class Section(NamedTuple):
    title: str
    explanation: str
    charts: list[tuple[str, str]]
    """Each chart's address, and what it shows."""


def gallery(sections: list[Section]) -> str:
    parts = [_HEAD]
    for title, explanation, charts in sections:
        parts.append(
            f'<h2>{escape(title)}</h2>\n<p>{escape(explanation)}</p>\n<div class="charts">\n'
        )
        parts += [
            f'<a href="{escape(address)}"><img src="{escape(address)}" alt="{escape(what)}"></a>\n'
            for address, what in charts
        ]
        parts.append("</div>\n")
    return "".join(parts)
