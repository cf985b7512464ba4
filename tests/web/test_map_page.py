"""The map itself: its colours, places, layers, links, weight and failures."""

import io
import math
import re

import maidenhead
import pytest
import urllib3
from PIL import Image
from playwright.sync_api import expect
from rasterio.warp import transform

from sondecast.config import Config, Web
from sondecast.language import speaking
from sondecast.maps.store import MapStore
from sondecast.radio.conditions import conditions_at
from sondecast.radio.map_kind import PROPAGATION
from sondecast.sites.locators import parse_place
from tests.propagation.support import MINUTE
from tests.web.browsing import PHONE
from tests.web.map_support import (
    NOW,
    expect_data_from,
    expect_labels,
    expect_picture,
    hosted_export,
    listed_hours,
    show_sidebar,
)

GALVESTON = "EL29og"


def conditions(tree, place):
    return conditions_at(MapStore(PROPAGATION, tree), parse_place(place), NOW)


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def colour_of(page, selector):
    return page.locator(selector).evaluate("it => getComputedStyle(it).backgroundColor")


@pytest.mark.parametrize(("width", "dark"), [(1280, False), (PHONE, True)])
def test_a_click_gives_the_locator_every_band_the_terms_and_the_ducts(
    open_map, map_tree, width, dark
):
    tab = open_map("?view=29.271,-94.792,9&time=2026-08-12T17:00:00Z", width=width, dark=dark)
    page, hours = tab.page, conditions(map_tree, GALVESTON).hours
    expect_data_from(page, "17:00 UTC · +4h")
    page.locator("#map").click()
    expect(page.locator("#details-title")).to_have_text(f"A point in {GALVESTON}")
    expect(page.locator("#details-position")).to_have_text("29.27° N, 94.79° W")
    band, duct = hours[-1].bands["10G"], hours[-1].ducts[0]
    expect(page.locator(".verdict-score")).to_have_text(str(band.score))
    shown_db = page.locator(".terms td:last-child").all_inner_texts()
    shown_db = [float(text.replace("−", "-").removesuffix(" dB")) for text in shown_db]
    assert shown_db == pytest.approx([*band.terms.values()], abs=0.051)
    expect(page.locator(".ducts li").first).to_contain_text(f"{duct.top_m:.0f} m")
    scores = [str(hour.bands[name].score) for name in hours[0].bands for hour in hours]
    expect(page.locator(".band-table td")).to_have_text(scores)
    tab.check_accessibility()

    page.locator(".band-table td").first.click()
    expect_picture(page, listed_hours(map_tree)[0]["images"]["50"])
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()


def test_a_hill_has_its_own_picture_and_score_with_the_height_needed(open_map, map_tree):
    hour = conditions(map_tree, GALVESTON).hours[-1]
    name, ground = next(it for it in hour.bands.items() if it[1].on_hill)
    tab = open_map(f"?at={GALVESTON}&band={name}&time=2026-08-12T17:00:00Z")
    page, images = tab.page, listed_hours(map_tree)[-1]["images"]
    expect(page.locator(".verdict-score")).to_have_text(str(ground.score))
    page.get_by_label("On a hill").check()
    expect(page).to_have_url(re.compile("height=hill"))
    page.reload()
    expect_picture(page, f"{images[name]} {images[f'{name}-hill']}")
    expect(page.locator(".verdict-score")).to_have_text(str(ground.on_hill.score))
    expect(page.locator("#height-note")).to_contain_text(f"needed: {ground.on_hill.height_m:.0f}")
    tab.check_accessibility()
    page.get_by_role("button", name="Show the ground").click()
    expect_picture(page, images[name])


@pytest.mark.parametrize("dark", [False, True])
def test_the_colour_under_a_place_is_that_of_its_score_in_the_legend(open_map, dark):
    # Inland, where nothing else is drawn.
    page = open_map("?view=30.3,-95.05,11&at=30.3,-95.05&layers=none&band=24G", dark=dark).page
    expect(page.locator(".verdict")).to_contain_text("24 GHz")
    colour = colour_of(page, ".verdict-score")
    swatches = page.locator(".swatches i")
    assert colour in swatches.evaluate_all("all => all.map(it => it.style.backgroundColor)")
    page.get_by_label("Close the details").click()
    with Image.open(io.BytesIO(page.locator("#map").screenshot())) as image:
        middle = image.convert("RGB").getpixel((image.width // 2, image.height // 2))
    assert f"rgb{middle}" == colour


def test_relief_shades_the_land_and_can_be_switched_off(open_map, map_tree):
    page, relief = open_map().page, listed_hours(map_tree)[0]["relief"]
    is_inked = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    expect(page.locator("#relief")).to_have_attribute("data-image", relief)
    assert page.locator("#relief").evaluate(is_inked)
    page.get_by_role("switch", name="Relief").uncheck()
    expect(page.locator("#relief")).to_have_attribute("data-image", "")
    assert not page.locator("#relief").evaluate(is_inked)


def test_search_finds_locators_positions_and_towns_and_explains_the_rest(open_map):
    page = open_map().page
    expect(page.locator("#map")).to_have_attribute("data-basemap", "drawn")
    for text, locator in [
        (" el29OG ", GALVESTON),
        ("30.5, −95.2", maidenhead.to_maiden(30.5, -95.2)),
        ("Portland, OR", "CN85"),
    ]:
        search(page, text)
        expect(page.locator("#details-title")).to_contain_text(locator)
    search(page, "FN31pr")
    expect(page.locator("#details-position")).to_have_text("41.73° N, 72.71° W")
    expect(page.locator("#details")).to_contain_text("No forecast here")
    search(page, "<img src=x onerror=alert(1)>")
    expect(page.locator("#search-results")).to_contain_text(
        "Nothing found for “<img src=x onerror=alert(1)>”"
    )


def test_a_link_keeps_the_view_and_the_remembered_units_and_clock(open_map, map_tree, visit):
    page = open_map(width=PHONE).page
    page.evaluate("localStorage['sondecast.units'] = '\"imperial\"'")
    page.evaluate("localStorage['sondecast.clock'] = '\"utc\"'")
    page.reload()
    page.locator("#band-menu").select_option("432")
    page.locator(".hour").last.click()
    search(page, GALVESTON)

    again = visit(page.url, now=NOW).page
    expect_picture(again, listed_hours(map_tree)[3]["images"]["432"])
    expect(again.get_by_role("radio", name="432 MHz")).to_be_checked()
    expect(again.locator(".hour-clock")).to_have_text(["12", "13", "14", "17"])
    top_ft = conditions(map_tree, GALVESTON).hours[-1].ducts[0].top_m / 0.3048
    expect(again.locator(".ducts li").first).to_contain_text(f"{top_ft:,.0f} ft")
    expect(again.locator(".reasons")).to_contain_text(f"{top_ft:,.0f} ft")


def test_a_spoilt_link_still_opens_the_map(open_map):
    page = open_map("?band=<b>&time=2026-08-12T15:00Z&view=a,b&at=ZZ99&from=91,0&layers=x").page
    expect_data_from(page, "14:00 UTC · +1h")
    expect(page.locator("#notices")).to_contain_text("No data for Wed 12 Aug, 10:00 CDT")
    expect(page.get_by_role("radio", name="10 GHz")).to_be_checked()


def test_radar_shows_on_the_current_hour_until_it_is_stale(open_map, map_tree):
    page, hour = open_map("?layers=radar").page, listed_hours(map_tree)[1]
    expect_picture(page, hour["radar"]["rainImage"], "radar")
    expect_picture(page, hour["radar"]["images"]["10G"])
    page.keyboard.press("ArrowRight")
    expect_picture(page, "", "radar")
    expect(page.locator("#notices")).to_have_text("Radar covers only the current hour.")
    page.keyboard.press("ArrowLeft")
    page.clock.fast_forward(15 * MINUTE.seconds * 1000)
    expect_picture(page, hour["images"]["10G"])
    expect_picture(page, "", "radar")
    expect(page.locator("#notices")).to_have_text("No recent radar picture.")


@pytest.mark.parametrize(
    ("server_minutes", "device_minutes", "has_radar"),
    [(0, -10, True), pytest.param(15, 0, True, marks=pytest.mark.exhaustive), (0, -30, False)],
)
def test_the_panel_has_the_pictures_radar_however_slow_the_devices_clock(
    map_tree, serve, visit, server_minutes, device_minutes, has_radar
):
    link = f"{serve(map_tree, now=NOW + server_minutes * MINUTE)}map/?at=EM20kp&layers=scatter"
    link += "&from=EM20&time=2026-08-12T13:00Z"
    page, hour = visit(link, now=NOW + device_minutes * MINUTE).page, listed_hours(map_tree)[1]
    expect_picture(page, (hour["radar"] if has_radar else hour)["images"]["10G"])
    expect(page.locator("#details")).to_contain_text("by radar" if has_radar else "from the model")
    expect(page.locator("#storms")).to_contain_text("the radar of" if has_radar else "model’s rain")


def test_each_usable_storm_has_its_bearing_and_range_from_the_locator(open_map):
    tab = open_map(width=PHONE)
    page = tab.page
    expect_data_from(page, "13:00 UTC · now")
    show_sidebar(page)
    with page.expect_response(re.compile("storms.json")) as answer:
        page.get_by_role("switch", name="Rain scatter").check()
    expect(page.locator("#storms")).to_contain_text("Set your locator")
    page.get_by_label("Your locator", exact=True).fill("EM02")
    page.keyboard.press("Enter")
    expect(page.locator("#storms")).to_contain_text("There is no rain data within 291 km of EM02")

    lat, lon = maidenhead.to_location("EM12la", center=True)
    page.get_by_label("Your locator", exact=True).fill("EM12la")
    page.keyboard.press("Enter")
    storms = answer.value.json()["storms"]
    places = [[storm[axis] for storm in storms] for axis in ("longitude", "latitude")]
    around_home = f"+proj=aeqd +R=6371000 +units=km +lat_0={lat} +lon_0={lon}"
    easts, norths = transform("+proj=longlat +R=6371000", around_home, *places)
    rows = [
        re.compile(rf"{storm['locator']}{math.degrees(math.atan2(x, y)) % 360:03.0f}°{km:.0f}\skm")
        for storm, x, y in zip(storms, easts, norths, strict=True)
        if (km := math.hypot(x, y)) <= 291
    ]
    assert 0 < len(rows) < len(storms)
    expect(page.locator("#storms tbody tr")).to_have_text(rows)
    expect(page.locator("#storms")).to_contain_text(re.compile(r"covers \d\s% of the area within"))
    tab.check_accessibility()

    page.get_by_role("radio", name="47 GHz").check()
    page.get_by_label("Your locator", exact=True).fill("EL29ml")
    page.keyboard.press("Enter")
    expect(page.locator("#storms")).to_have_text(
        re.compile(r"No storms within \d\d\skm of EL29ml, the reach on 47 GHz\.")
    )


def test_the_map_can_be_worked_by_keyboard(open_map):
    page = open_map("?view=29.271,-94.792,9").page
    expect_data_from(page, "13:00 UTC · now")
    page.locator("#map").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#details-title")).to_contain_text(GALVESTON)
    page.keyboard.press("Shift+ArrowLeft")
    # At zoom 9, 100 px are 0.275° of longitude.
    expect(page).to_have_url(re.compile(r"view=29\.27\d%2C-95\.06\d%2C9"))
    page.keyboard.press("-")
    expect(page).to_have_url(re.compile(r"%2C8(&|$)"))
    expect_data_from(page, "13:00 UTC · now")


def test_a_picture_that_fails_is_not_stood_in_for_by_another_hours(open_map, map_tree):
    page, hours = open_map(tolerate="net::ERR_FAILED").page, listed_hours(map_tree)
    expect_picture(page, hours[1]["radar"]["images"]["10G"])
    page.route("**/*.png", lambda request: request.abort())
    page.keyboard.press("ArrowRight")
    expect(page.locator("#notices")).to_contain_text("Could not load this hour’s scores")
    expect_picture(page, "")
    page.unroute("**/*.png")
    page.get_by_role("button", name="Try again").dispatch_event("click")
    expect_picture(page, hours[2]["images"]["10G"])


def test_the_first_view_leaves_most_of_a_megabyte_for_the_picture(open_map):
    tab = open_map()
    expect(tab.page.locator("#map")).to_have_attribute("data-basemap", "drawn")
    compressed = {"headers": {"Accept-Encoding": "gzip"}, "decode_content": False}
    asked = [url for url in tab.requests if not url.endswith(("/events", ".png"))]
    size_bytes = sum(len(urllib3.request("GET", url, **compressed).data) for url in asked)
    assert 100_000 < size_bytes < 200_000


def test_tiles_come_from_the_operators_address_with_their_credit(browser, map_tree, serve):
    web = Web(tiles="https://tiles.example/{z}/{x}/{y}.png", tiles_credit="© <b>Tiles</b>")
    with browser.new_context() as context:
        context.route("https://tiles.example/**", lambda it: it.fulfill(status=204))
        page = context.new_page()
        with page.expect_request("https://tiles.example/8/60/105.png"):
            page.goto(f"{serve(map_tree, Config(web=web))}map/?view=30,-95,8")
        expect(page.locator("#credits")).to_contain_text("© <b>Tiles</b>")


@pytest.fixture
def exported(map_tree, tmp_path):
    config = Config(web=Web(export_languages=("de",)))
    with hosted_export(map_tree, tmp_path, config) as site:
        yield site


def test_the_export_works_from_a_sub_folder_with_no_server(exported, map_tree, visit):
    link = f"{exported}map/?at={GALVESTON}&band=144&height=hill&time=2026-08-12T17:00:00Z"
    on_hill = visit(link, now=NOW).page
    images = listed_hours(map_tree)[-1]["images"]
    expect_picture(on_hill, f"{images['144']} {images['144-hill']}")
    expect(on_hill.locator("#height-note")).to_contain_text("Height needed")
    # In another language, the page words the reasons as the server would.
    with on_hill.expect_response("**/conditions/*.json") as fetched:
        on_hill.goto(f"{link}&lang=de&units=imperial")
    with speaking("de"):
        rating = conditions(map_tree, fetched.value.json()["locator"]).hours[-1].bands["144"]
    expect(on_hill.locator(".reasons li")).to_have_text(rating.on_hill.imperial_reasons)
    for width in (1280, PHONE):
        query = "layers=relief,radar,scatter,coverage&from=EM10"
        tab = visit(f"{exported}map/?{query}", now=NOW, width=width)
        expect(tab.page.locator("#relief")).to_have_attribute("data-image", re.compile("webp"))
        page = tab.page
        expect_labels(page, "−1h", "Now", "+1h", "+4h")
        expect_picture(page, listed_hours(map_tree)[1]["radar"]["rainImage"], "radar")
        expect(page.locator("#storms")).to_contain_text("From the radar of 13:16 UTC")
        expect(page.locator("#pipeline")).to_contain_text("Static copy")
        expect(page.locator("#coverage-switch")).to_have_attribute("hidden", "")
        page.locator(".hour").last.click()
        search(page, GALVESTON)
        expect(page.locator(".verdict-score")).to_be_visible()
        note = page.locator("#details .notice").all_inner_texts()
        locator = re.search(r"are for (\w+), \d\skm", note[0])[1] if note else GALVESTON
        hour = conditions(map_tree, locator).hours[-1]
        expect(page.locator(".verdict-score")).to_have_text(str(hour.bands["10G"].score))
        assert all(url.startswith(exported) for url in tab.requests)
