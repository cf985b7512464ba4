"""Every message has its translations, with the values that the English has."""

import re
from datetime import date

import pytest

from scripts.write_catalogues import SOURCE, names_in, source_messages
from sondecast.language import (
    TRANSLATED,
    catalogue,
    clauses,
    date_text,
    labelled,
    speaking,
    spoken,
    tr,
    trn,
)
from sondecast.units import UNITS

each_language = pytest.mark.parametrize("language", TRANSLATED)


def forms(text):
    return [text] if isinstance(text, str) else [*text]


def listing(messages):
    return {(it.context, *forms(it.id), *it.auto_comments) for it in messages if it.id}


@pytest.fixture(scope="module")
def in_source():
    return listing(source_messages())


@each_language
def test_a_catalogue_has_the_messages_of_the_source_and_no_others(language, in_source):
    assert listing(catalogue(language)) == in_source, "run `make messages`"


@each_language
def test_every_message_is_translated_with_the_same_values(language):
    def is_right(message):
        wanted = names_in(" ".join(forms(message.id)))
        # A singular may spell out its count.
        optional = {"count"} if message.pluralizable else set()
        translations = forms(message.string)
        return len(translations) == len(forms(message.id)) and all(
            it and names_in(it) | optional == wanted | optional and not has_stray_brace(it)
            for it in translations
        )

    def has_stray_brace(text):
        return re.search("[{}]", re.sub(r"\{\w+\}", "", text))

    messages = [it for it in catalogue(language) if it.id]
    assert [it.id for it in messages if it.fuzzy or not is_right(it)] == []


@each_language
def test_a_catalogue_says_that_a_model_made_it(language):
    assert "A language model made" in catalogue(language).header_comment


@pytest.mark.parametrize(
    ("language", "day", "days"),
    [
        ("en", "Wed 12 Aug", ["0 days", "1 day", "2 days"]),
        ("de", "Mi., 12. Aug.", ["0 Tage", "1 Tag", "2 Tage"]),
        ("fr", "mer. 12 août", ["0 jour", "1 jour", "2 jours"]),
        ("it", "mer 12 ago", ["0 giorni", "1 giorno", "2 giorni"]),
        ("es", "mié, 12 ago", ["0 días", "1 día", "2 días"]),
    ],
)
def test_dates_and_plurals_follow_the_language(language, day, days):
    with speaking(language):
        assert date_text(date(2026, 8, 12), "EEE d MMM") == day
        counted = [trn("{count}\u00a0day", "{count}\u00a0days", n) for n in range(3)]
    assert [it.replace("\u00a0", " ") for it in counted] == days


@pytest.mark.parametrize(
    ("language", "day"),
    [
        ("de", "Mittwoch, 14. Oktober 2026"),
        ("fr", "mercredi 14 octobre 2026"),
        ("it", "mercoledì 14 ottobre 2026"),
        ("es", "miércoles, 14 de octubre de 2026"),
    ],
)
def test_a_date_that_english_writes_out_is_written_out(language, day):
    with speaking(language):
        assert date_text(date(2026, 10, 14), "EEEE d MMMM y") == day


@pytest.mark.parametrize(
    ("language", "said"), [("de", "a: 1,5 Tage; 2,5 Tage"), ("fr", "a : 1,5 jour ; 2,5 jours")]
)
def test_french_has_its_own_punctuation_and_a_singular_below_two(language, said):
    with speaking(language):
        days = (trn("{count}\u00a0day", "{count}\u00a0days", n) for n in (1.5, 2.5))
        assert labelled("a", clauses(days)).replace("\u00a0", " ") == said


@each_language
def test_no_reader_can_take_thousands_for_a_fraction(language):
    metric = UNITS["metric"]
    with speaking(language):
        written = metric.height.text(1250), metric.climb.text(-2.5)
    assert written == ("1\u00a0250\u00a0m", "−2,5\u00a0m/s")


def test_no_script_writes_a_colon_or_semicolon_between_words_by_hand():
    by_hand = re.compile(r'\}[:;] \$\{|`[:;] \$|(?:join\(|\+ )"[:;] "')
    scripts = [it for it in SOURCE.rglob("*.js") if "vendor" not in it.parts]
    found = [it.name for it in scripts if by_hand.search(it.read_text(encoding="utf-8"))]
    assert found == [], "use labelled or clauses, as French has a space before these marks"


def test_a_value_is_never_read_as_a_message_and_the_language_ends_with_its_block():
    with speaking("de"):
        assert tr("{others} and {last}", others="{last}", last="{0.x}") == "{last} und {0.x}"
    assert spoken() == "en"
