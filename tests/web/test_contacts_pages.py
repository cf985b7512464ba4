import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from sondecast.config import Config, Web
from sondecast.contacts.database import ContactsDatabase
from sondecast.contacts.logbook import remove_log
from tests.contacts.findings import explain
from tests.contacts.logbook import adif, imported, stored
from tests.web.browsing import PHONE
from tests.web.club import KEY, NOW

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def contacts_site(serve, tmp_path):
    """Contact 1 is a duct, and 2 its other log. Then 60 on 2 m, which have no locator."""
    config = Config(state=str(tmp_path / "state"), web=Web(public_contacts=True))
    ours = {"operator": "Q1AAA", "my_gridsquare": "EM13QC", "gridsquare": "EM19WF"}
    theirs = {"operator": "Q2BBB", "my_gridsquare": "EM19WF", "gridsquare": "EM13QC"}
    log = adif(**ours, comment=MARKUP) + adif(**theirs, call="Q1AAA")
    log += "".join(adif(call=f"Q{n}C", band="2m", qso_date="20240818") for n in range(60))
    with closing(ContactsDatabase(config)) as database:
        database.migrate()
        imported(database, tmp_path, log)
        explain(database, stored(database)[0], "duct")
    return serve(tmp_path / "data", config)


def test_the_list_pages_and_filters_and_the_address_keeps_the_view(visit, contacts_site):
    tab = visit(f"{contacts_site}contacts/")
    page, rows = tab.page, tab.page.locator("#table tbody tr")
    expect(rows).to_have_count(50)
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#pager")).to_contain_text("51–62 of 62")
    page.get_by_label("Band", exact=False).first.select_option("10G")
    expect(rows).to_have_count(2)
    page.get_by_role("button", name="Duct 1").click()
    expect(page.locator("#map")).to_have_attribute("data-paths", "1")
    expect(rows).to_have_text([re.compile("Q2BBB EM19wf68[23].kmDuct")])
    expect(page).to_have_url(re.compile(r"\?band=10G&mechanism=duct$"))
    tab.check_accessibility()

    box = page.locator("#map").bounding_box()
    page.locator("#map").click(position={"x": box["width"] / 2 + 14, "y": box["height"] / 2})
    expect(page.get_by_role("link", name="Q1AAA to Q2BBB")).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(2)
    page.get_by_label("Call or locator").fill("Q7Z")
    expect(page.locator("#table")).to_contain_text("No contact fits")


def test_on_a_phone_a_row_leads_to_its_explanation_and_back(visit, contacts_site):
    tab = visit(f"{contacts_site}contacts/?mechanism=duct", width=PHONE, dark=True)
    page = tab.page
    expect(page.locator("#table tbody tr")).to_have_count(1)
    tab.check()
    page.get_by_role("link", name="Q2BBB").click()
    expect(page.locator("#verdict")).to_contain_text("Ductmedium confidence")
    expect(page.locator("#verdict")).to_contain_text("A <b>made-up</b> second reason.")
    expect(page.locator("#logged")).to_contain_text(MARKUP)
    expect(page.locator("#air")).to_contain_text("A duct in 7 of 9 columns")
    expect(page.locator("#sources")).to_contain_text("Surface reanalysisRequest failedHTTP 503")
    expect(page.locator("#synthetic")).to_be_visible()
    expect(page.locator("#profile img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#back")).to_have_attribute("href", re.compile("mechanism=duct"))
    tab.check()
    tab.check_accessibility()
    page.get_by_role("link", name="Q2BBB logged it too").click()
    expect(page.locator("#verdict")).to_contain_text("Not yet explained")


def test_the_pages_say_what_is_missing(visit, serve, contacts_site, tmp_path):
    page = visit(f"{contacts_site}contact/?id=3", tolerate="40[04]").page
    expect(page.locator("#verdict")).to_contain_text("The log does not say where Q0C was")
    expect(page.locator("#content .card:visible")).to_have_count(2)
    page.goto(f"{contacts_site}contact/?id=99")
    expect(page.locator("#state")).to_contain_text("There is no such contact")
    page.goto(f"{contacts_site}contacts/?band=11G")
    expect(page.locator("#problem")).to_contain_text("'11G' is not an amateur band")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#map")).to_have_attribute("data-paths", "2")

    empty = serve(tmp_path / "data", Config(state=str(tmp_path / "unused")))
    expect(visit(f"{empty}contacts/?key={KEY}").page.locator("#state")).to_contain_text(
        "No contacts yet"
    )


def test_open_pages_follow_the_logbook_and_the_list_is_exported(visit, contacts_site, tmp_path):
    listing = visit(f"{contacts_site}contacts/?band=10G", now=NOW).page
    page = visit(f"{contacts_site}contact/?id=2", now=NOW, tolerate="404").page
    expect(listing.locator("#mechanisms")).to_contain_text("Not yet explained1")
    expect(page.locator("#verdict")).to_contain_text("Not yet explained")
    with listing.expect_download() as download:
        listing.get_by_role("link", name="ADIF").click()
    assert download.value.path().read_text().count("<EOR>") == 2

    def shows(tab, part, text):
        tab.clock.fast_forward(20_000)
        expect(tab.locator(part)).to_contain_text(text)

    with closing(ContactsDatabase(Config(state=str(tmp_path / "state")))) as database:
        explain(database, stored(database)[1], "troposcatter")
        shows(listing, "#mechanisms", "Troposcatter1")
        shows(page, "#verdict", "Troposcatter")
        # With nothing left waiting, they still follow.
        remove_log(database, 1)
        shows(listing, "#state", "No contacts yet")
        shows(page, "#state", "There is no such contact")
