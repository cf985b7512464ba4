"""Every launch on one screen: a row each, under the run that leads there."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from rich.cells import cell_len

from sondecast.cli.today import layout as row
from sondecast.cli.today.layout import (
    GAP,
    SYNTHETIC,
    TORN,
    Page,
    aligned,
    day_title,
    what_is_missing,
    widths_of,
)
from sondecast.day.wording import sentences
from sondecast.soaring.findings import LaunchDay
from sondecast.soaring.findings import notes as briefly
from sondecast.soaring.outlook import LaunchOutlook, Outlook, describe_run

_NARROWEST_NAME = 6
Entry = tuple[LaunchOutlook, LaunchDay]


def table_lines(outlook: Outlook, page: Page) -> Iterator[str]:
    entries = [(launch, day) for launch in outlook.launches for day in launch.days]
    headings = ["Launch", *row.headings(page.words), "Models"]
    widths = widths_of([headings, *(_cells(entry, page) for entry in entries)])
    room = page.width - sum(widths[1:]) - len(GAP) * len(widths[1:])
    widths[0] = min(widths[0], max(_NARROWEST_NAME, room))

    groups: dict[tuple[date, str], dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for launch, day in entries:
        groups[day.day, day_title(day.day, launch)][_source(launch, day)].append((launch, day))
    for (_, title), by_source in sorted(groups.items()):
        yield from page.wrapped(title)
        for source, its in by_source.items():
            yield from page.wrapped(source, rest=GAP)
            yield aligned(headings, widths)
            for entry in its:
                yield from _row(entry, outlook, page, widths)
            yield ""

    missing = defaultdict(list)
    for launch in outlook.launches:
        if launch.missing_days or not launch.days:
            missing[what_is_missing(launch)].append(launch.name)
    for said, names in missing.items():
        who = "All launches" if len(names) == len(outlook.launches) > 1 else ", ".join(names)
        yield from page.wrapped(f"{who}: {said}", rest=GAP)
    leading = {day.lead.model for _, day in entries}
    if others := [describe_run(run) for run in outlook.runs if run.model not in leading]:
        yield from page.wrapped(f"Other runs: {'; '.join(others)}.", rest=GAP)
    if missing or others:
        yield ""
    yield from page.wrapped(_key(entries, page))
    yield f"For the reasons, add --site {entries[0][0].slug}"


def _source(launch: LaunchOutlook, day: LaunchDay) -> str:
    lead = day.lead
    marks = [SYNTHETIC] * lead.synthetic + [TORN] * (lead.model in launch.torn_models)
    marks += [f"{lead.step_hours:g}-hour steps"] * (lead.step_hours > 1)
    marks += ["no storm data"] * (lead.has_storms is None)
    return ", ".join([describe_run(day.runs[0]), *marks])


def _cells(entry: Entry, page: Page) -> list[str]:
    launch, day = entry
    agreement = day.agreement
    verdict = f"{len(agreement.models)} {agreement.verdict}"
    return [
        launch.name,
        *row.cells(day.lead, page.words),
        "1 only" if agreement.verdict == "alone" else verdict,
    ]


def _row(entry: Entry, outlook: Outlook, page: Page, widths: list[int]) -> Iterator[str]:
    launch, day = entry
    cells = _cells(entry, page)
    if cell_len(launch.name) > widths[0]:
        # Cut short, two launches on one hill could look alike.
        yield from page.wrapped(launch.name)
        cells[0] = ""
    yield aligned(cells, widths)
    notes = briefly.notes(day.lead, page.words, outlook.now if day.day == launch.today else None)
    notes += briefly.second_opinions(day.lead, day)
    notes += [
        f"{each.model} is TORN" for each in day.models[1:] if each.model in launch.torn_models
    ]
    if day.agreement.differ_on:
        notes.append(f"models differ on {', '.join(day.agreement.differ_on)}")
    yield from page.wrapped("; ".join(notes), GAP * 2)


def _key(entries: list[Entry], page: Page) -> str:
    """Says what each row was judged by, so that one with no warning is not taken for more."""
    everyone = {launch.slug for launch, _ in entries}
    judged_by: dict[str, dict[str, str]] = defaultdict(dict)
    for launch, day in entries:
        judged_by[page.words.limits(day.lead.limits)][launch.slug] = launch.name
    said = [
        f"Judged by {limits}"
        if names.keys() == everyone
        else f"For {', '.join(names.values())}, {limits}"
        for limits, names in judged_by.items()
    ]
    if unknown := {it.slug: it.name for it, _ in entries if it.launch_height_m is None}:
        who = "any launch" if unknown.keys() == everyone else ", ".join(unknown.values())
        said.append(f"No launch height is known for {who}, so wind is at the model’s ground")
    return row.key((day.lead for _, day in entries), page.words) + sentences(*said)
