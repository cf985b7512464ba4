"""Text that is written once, for every language, clock and system of units."""

from datetime import datetime

import pytest

from sondecast.day.wording import hhmm, sentences, words_in
from sondecast.drafts import Draft, chosen
from sondecast.language import speaking, tr, trn
from sondecast.text import printable
from tests.shouting import shout

NOON = datetime.fromisoformat("2026-07-15T12:00+05:30")


@pytest.mark.parametrize(
    ("language", "imperial", "in_utc", "expected"),
    [
        ("en", False, False, "Lift to 2,400 m at 12:00. In 1.5 hours. Kept {as} typed."),
        ("en", True, True, "Lift to 7,870 ft at 06:30. In 1.5 hours. Kept {as} typed."),
        ("de", False, True, "LIFT TO 2 400 m AT 06:30. IN 1,5 HOURS. Kept {as} typed."),
    ],
)
def test_one_draft_gives_each_reader_their_own_words_units_and_clock(
    monkeypatch, language, imperial, in_utc, expected
):
    shout(monkeypatch)
    with (draft := Draft()).writing():
        text = sentences(
            tr(
                "lift to {height} at {time}",
                height=words_in("metric").height(2400),
                time=hhmm(NOON),
            ),
            trn("in {count} hour", "in {count} hours", 1.5),
            tr("{name}", name="kept {as} typed"),
        )
    with speaking(language):
        found = chosen(draft.worded(text), imperial=imperial, in_utc=in_utc)
    assert found.replace("\u00a0", " ") == expected


def test_a_sentence_that_depends_on_the_units_has_its_capital_in_both():
    with (draft := Draft()).writing():
        text = sentences(words_in("metric").by_units(lambda it: f"in {it.wind_unit.symbol}"))
    found = [chosen(draft.worded(text), imperial=it, in_utc=False) for it in (False, True)]
    assert found == ["In km/h.", "In mph."]


def test_a_name_cannot_pass_for_a_mark():
    with (draft := Draft()).writing():
        name = printable(tr("Rain") + hhmm(NOON))
    assert chosen(draft.worded(name), imperial=False, in_utc=False) == name == "0 12:00 06:30"
