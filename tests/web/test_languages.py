"""How a reader gets a language, and that the pages then leave nothing in English."""

import html
import re

import pytest
import urllib3
from playwright.sync_api import expect

from tests.web import map_support
from tests.web.browsing import PHONE
from tests.web.club import KEY, NOW, TODAY

# None of these is a word of the other four languages.
ENGLISH = re.compile(r"(?i)\b(?:the|with|from|for|is|are|of|to|at|this|hours?|days?|not)\b")


def english_on(page):
    labels = "[...document.querySelectorAll('[aria-label]')].map((it) => it.ariaLabel).join('\\n')"
    lines = f"{page.title()}\n{page.inner_text('body')}\n{page.evaluate(labels)}".splitlines()
    return [line for line in lines if ENGLISH.search(line)]


@pytest.mark.parametrize(
    ("query", "accepted", "weekday"),
    [
        ("", "", "Wednesday"),
        ("", "nl, fr-CH;q=0.8, en;q=0.5", "mercredi"),
        ("", "en;q=0.25, IT;q=1.0, de;q=0.9", "mercoledì"),
        ("", "de;q=0, *", "Wednesday"),
        ("?lang=es", "de", "miércoles"),
        ("?lang=xx", "de", "Mittwoch"),
    ],
)
def test_a_chart_follows_the_link_and_else_the_browser(site, query, accepted, weekday):
    address = f"{site}charts/hill/gfs/{TODAY}.svg{query}"
    answer = urllib3.request("GET", address, headers={"Accept-Language": accepted})
    assert weekday in re.search("<title>(.*?)</title>", html.unescape(answer.data.decode()))[1]
    assert "Accept-Language" in answer.headers["Vary"]


@pytest.mark.parametrize(
    ("locale", "path", "last_part"),
    [
        ("de-CH", "", "main a[href*='launch=hill']"),
        ("fr-CA", "launch/?launch=hill", "#runs table, #runs svg, #runs p"),
        ("it-IT", "thermals/?at=46.5,8.2", "#details svg[data-geometry]"),
        ("es-MX", "guide/", "#lessons svg"),
        ("de-AT", f"status/?key={KEY}", "main .card h2"),
    ],
)
def test_a_soaring_page_is_wholly_in_the_browsers_language(
    mapped_site, visit, locale, path, last_part
):
    page = visit(mapped_site + path, width=PHONE, now=NOW, locale=locale).page
    page.locator(last_part).first.wait_for(state="attached")
    expect(page.locator("html")).to_have_attribute("lang", locale[:2])
    assert english_on(page) == []


def test_the_radio_map_is_wholly_in_the_browsers_language(open_map):
    tab = open_map("?at=EL29gd&from=EL29rd", width=PHONE, now=map_support.NOW, locale="fr-FR")
    tab.page.locator("#details-body table").first.wait_for()
    assert english_on(tab.page) == []


def test_a_band_has_the_languages_decimal_mark(open_map):
    page = open_map("?at=EL29gd&band=1.2G", now=map_support.NOW, locale="de-DE").page
    expect(page.locator("#details-body")).to_contain_text("2,3 GHz")
    expect(page.locator("#shown")).to_contain_text("1,2 GHz")
    assert not re.findall(r"\d\.\d\s*GHz", page.text_content("body"))
    page.goto(page.url.partition("map/")[0] + "path/")
    expect(page.locator("[name=band] [value='5.7G']")).to_have_text("5,7 GHz")


def test_a_chosen_language_beats_the_browsers_and_is_remembered(site, visit):
    page = visit(site, now=NOW, locale="de-DE").page
    page.locator("#open-settings").click()
    expect(page.locator("#translated")).to_be_visible()
    with page.expect_event("load"):
        page.locator("select[name=lang]").select_option("en")
    page.goto(f"{site}launch/?launch=hill")
    expect(page.locator("#reasons")).to_contain_text("Thermals from")
    page.goto(f"{site}launch/?launch=hill&lang=it")
    expect(page.locator("#reasons")).to_contain_text("Termiche")
