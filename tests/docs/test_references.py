"""What the manual points at is there."""

import inspect
import re

import pytest

from sondecast.cli import _windgram, sondecast
from tests.docs.manual import PAGES, README, command_of, examples, flags_of, prose

FLAG = re.compile(r"(?<![\w#-])--[a-z][a-z0-9-]*")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', re.sub(r"`[^`\n]*`", "", prose(page)))
    return [link for link in map("".join, found) if "://" not in link]


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(README))


@each_page
def test_every_command_and_flag_that_is_named_exists(page):
    known = flags_of(sondecast, deep=True)
    if page.name == "switching.md":
        known |= set(FLAG.findall(inspect.getsource(_windgram._parser)))
        known.add("--sync")  # meteo's, named for those who come from it.
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    unknown = []
    for text in spans + [example.text for example in examples(page)]:
        first, *words = text.split() or [""]
        if first == "sondecast" and words != ["synthetic"]:
            offered = flags_of(command_of(words), deep=True)
        elif first.startswith("--") or first in sondecast.list_commands(None):
            offered = known
        else:
            continue  # Another program's.
        unknown += [(text, flag) for flag in FLAG.findall(text) if flag not in offered]
    assert unknown == []
