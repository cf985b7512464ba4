"""A decimal comma shows that an answer is German, whatever the catalogue says."""

import re

import pytest
import urllib3
from msgspec import structs
from playwright.sync_api import expect

from sondecast.config import Web
from sondecast.day.verdict import Verdict
from sondecast.language import speaking
from sondecast.web.backend import Backend
from sondecast.web.soaring import board, export
from sondecast.web.soaring.documents import Choices
from sondecast.web.soaring.snapshot import SnapshotCache
from tests.web.club import NOW, TODAY
from tests.web.map_support import hosted_export


def decimal_marks(content):
    return set(re.findall(r"\d([.,])\d\sm/s", content.decode()))


def count_verdicts(monkeypatch):
    made, judge = [], Verdict.__init__
    monkeypatch.setattr(Verdict, "__init__", lambda *all, **more: made.append(judge(*all, **more)))
    return made


def test_no_visitor_gets_an_answer_that_was_kept_for_another_language(site):
    for path in (f"api/board/{TODAY}.json", f"api/launches/hill/{TODAY}.json", "good-hours.atom"):
        for language, mark in (("de", ","), ("en", "."), ("de", ",")):
            answer = urllib3.request("GET", f"{site}{path}?lang={language}")
            assert decimal_marks(answer.data) == {mark}, path


def test_boards_are_warmed_in_each_language_in_use_from_one_verdict(club, monkeypatch):
    made = count_verdicts(monkeypatch)
    board.warm_board(Backend(club.config, str(club.tree), now=lambda: NOW))
    for_english = len(made)
    backend = Backend(club.config, str(club.tree), now=lambda: NOW)
    with speaking("de"):
        (cache := backend.part(SnapshotCache)).note_in_use(german := Choices())
    board.warm_board(backend)
    for choices, mark in ((german, ","), (Choices(), ".")):
        assert decimal_marks(board.board_json(cache.current(), NOW.date(), choices, NOW)) == {mark}
    assert len(made) == 2 * for_english


@pytest.fixture
def bilingual(club, monkeypatch):
    """The address of an export of one day in English and German."""
    monkeypatch.setattr(export, "lesson_svg", lambda *_: b"<svg/>")
    config = structs.replace(club.config, web=Web(export_days=1, export_languages=("de",)))
    with hosted_export(club.tree, club.folder / "host", config, NOW) as site:
        yield site


def test_an_exported_page_keeps_its_language_in_feet_and_utc(bilingual, visit):
    """The lift goes to 2,400 m, first at 11:00, two hours ahead of UTC."""
    for query, height, time in (
        ("", "2\u00a0400\u00a0m", "11:00"),
        ("&units=imperial&clock=utc", "7\u00a0870\u00a0ft", "09:00"),
    ):
        tab = visit(f"{bilingual}launch/?launch=hill&lang=de{query}", now=NOW)
        chart, summary = tab.page.locator("#windgram svg").first, tab.page.locator("#summary")
        expect(chart).to_have_attribute("lang", "de")
        expect(chart.locator("[data-part=peak-label]")).to_have_text(height)
        expect(chart.locator("[data-part=strip-rain]")).to_contain_text("Regen")
        expect(summary).to_contain_text(re.compile(f"{height} um {time}"))
        feed = tab.page.locator(".subscriptions a[href$='.atom']").get_attribute("href")
        assert decimal_marks(urllib3.request("GET", feed).data) == {","}
        tab.check()


def test_an_export_offers_only_charts_that_it_has_and_says_when_one_is_english(bilingual, visit):
    page = visit(
        f"{bilingual}launch/?launch=hill&lang=de&units=imperial&craft=sailplane", now=NOW
    ).page
    box = page.locator("#embed")
    box.evaluate("it => it.closest('details')?.setAttribute('open', '')")
    for choice, name, is_english in (
        ("today", "auto/today.imperial.sailplane.de.svg", False),
        ("date", f"gfs/{TODAY}.imperial.svg", True),
    ):
        box.locator(f"label:has([data-key='embed:{choice}'])").click()
        expect(box.locator("a.button")).to_have_attribute("href", f"{bilingual}charts/hill/{name}")
        expect(box.get_by_text("Englisch")).to_be_visible(visible=is_english)
        assert urllib3.request("GET", f"{bilingual}charts/hill/{name}").status == 200
