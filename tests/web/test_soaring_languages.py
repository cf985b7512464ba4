"""A decimal comma shows that an answer is German, whatever the catalogue says."""

import re

import urllib3
from msgspec import structs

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


def test_an_export_has_another_language_in_metric_units_and_the_pages_find_it(
    club, visit, monkeypatch
):
    monkeypatch.setattr(export, "lesson_svg", lambda *_: b"<svg/>")
    config = structs.replace(club.config, web=Web(export_days=1, export_languages=("de",)))
    with hosted_export(club.tree, club.folder / "host", config, NOW) as site:
        for query, name in (("", f"{TODAY}.de"), ("&units=imperial", f"{TODAY}.imperial")):
            tab = visit(f"{site}launch/?launch=hill&lang=de{query}", now=NOW)
            tab.page.locator("#windgram svg").first.wait_for()
            assert f"{site}api/launches/hill/{name}.json" in tab.requests
            assert f"{site}charts/hill/gfs/{name}.svg" in tab.requests
            feed = tab.page.locator(".subscriptions a[href$='.atom']").get_attribute("href")
            assert decimal_marks(urllib3.request("GET", feed).data) == {","}
    days = club.folder / "host/club/forecast/api/launches/hill"
    german = {it.name.removeprefix(TODAY) for it in days.glob("*.de.*")}
    assert german == {".de.json", ".hang-glider.de.json", ".sailplane.de.json"}
    for path in days.glob(f"{TODAY}*.json"):
        if ".imperial" not in path.name:
            assert decimal_marks(path.read_bytes()) == {
                "," if path.name.endswith(".de.json") else "."
            }
