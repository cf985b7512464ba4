"""Tell a club what the models and the soaring map that ``init`` has chosen will cost it."""

from collections.abc import Sequence

from sondecast.cli._console import counted, table_lines
from sondecast.feeds.declaration import Feed
from sondecast.sites import Site
from sondecast.soaring.build.offers import FeedOffer, map_needs_mib, offer_of
from sondecast.sphere import Bounds, is_within, size_km
from sondecast.text import first_few, printable
from sondecast.units import size_text

NAMES_SHOWN = 12


def map_text(area: Bounds, chosen: Sequence[FeedOffer], launches: list[Site]) -> str:
    """Say how large the soaring map is, what it costs, and which launches it leaves out."""
    added_mib = sum(it.mib_a_day - offer_of(it.feed, launches).mib_a_day for it in chosen)
    memory, disk = map(size_text, map_needs_mib(chosen))
    width_km, height_km = (round(it, -1) for it in size_km(area))
    cost = f"adds about {size_text(added_mib)} of that" if added_mib >= 1 else "adds no download"
    text = f"The soaring map is {width_km:,.0f} by {height_km:,.0f} km, and {cost}."
    if outside := [site for site in launches if not is_within(site, area)]:
        text += f" It leaves out {names_text(outside)}; `map` in the settings moves it."
    return f"{text}\nMaking it takes about {memory} of memory, and up to {disk} of disk."


def names_text(sites: Sequence[Site]) -> str:
    return first_few([printable(site.name) for site in sites], NAMES_SHOWN)


def cost_lines(chosen: Sequence[FeedOffer], others: Sequence[FeedOffer]) -> list[str]:
    """Return the table of each model's daily download, the chosen ones first."""
    total = size_text(sum(offer.mib_a_day for offer in chosen))
    rows = table_lines(map(_row, [*chosen, *others]), right=(1, 2), indent="  ")
    lines = [f"Chosen, with an expected download of about {total} a day:", *rows[: len(chosen)]]
    if (whole := size_text(sum(offer.whole_mib_a_day for offer in chosen))) != total:
        lines.append(
            f"It is {whole} if the hosts send only whole fields; `sondecast doctor` tells."
        )
    if others:
        lines += ["Not chosen, and what each would take with no schedule:", *rows[len(chosen) :]]
    return lines


def _row(offer: FeedOffer) -> tuple[str, ...]:
    feed = offer.feed
    if isinstance(feed, Feed):
        kind = "ensemble" if feed.members else "windgrams" if feed.terrain else "smoke"
        words = [f"{kind} to {feed.forecast_hours[-1]} h"]
        if feed.skipped_run_hours or feed.is_daylight_only:
            words += [f"{counted(len(feed.run_hours), 'run', 'runs')} a day"]
        words += ["experimental"] * feed.experimental
    else:
        words = ["satellite measurements"]
    if offer.uncovered:
        words.append(f"{len(offer.covered)} of {len(offer.covered + offer.uncovered)} launches")
    cost = size_text(offer.mib_a_day)
    return feed.slug, f"{cost} a day", f"{feed.grid_km:g} km", ", ".join(words)
