"""The soaring map in a real browser: with a server, and as a static export."""

import io
import json
import math
import random
import re
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect

from sondecast.config import Web
from sondecast.grib.grid import Lattice
from sondecast.grib.projections import LatLon
from sondecast.soaring.map.legends import LEGENDS
from tests.web.browsing import PHONE
from tests.web.club import HOSTILE, NOW, TODAY
from tests.web.map_support import hosted_export, show_sidebar
from tests.web.test_thermals_api import PLACE, tap
from tests.web.thermals_support import FINE, RUN, expect_layer, publish_map

NOON = re.compile(r"icon-d2_.*/20260715T1200Z/thermals\.png")
VIEW = (46.55, 8.2, 9)


def link(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def value(page, layer):
    return page.locator(f"#values [data-key={layer}] b")


def spot(page, latitude, longitude, view=VIEW):
    """Where a place is in the window, by Web Mercator's own formula."""
    box, world_px = page.locator("#map").bounding_box(), 256 * 2 ** view[2]
    north = math.asinh(math.tan(math.radians(latitude)))
    north -= math.asinh(math.tan(math.radians(view[0])))
    return (
        box["x"] + box["width"] / 2 + (longitude - view[1]) / 360 * world_px,
        box["y"] + box["height"] / 2 - north / (2 * math.pi) * world_px,
    )


def colour_on_screen(page, x, y):
    """The layer's own colour in a screenshot, without what is drawn over it."""
    hidden = ".leaflet-map-pane > :not(.leaflet-layer-pane, .leaflet-plain-pane)"
    panes = page.locator(hidden)
    panes.evaluate_all("all => all.forEach(it => it.style.visibility = 'hidden')")
    shot = page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    panes.evaluate_all("all => all.forEach(it => it.style.visibility = '')")
    return "#" + bytes(Image.open(io.BytesIO(shot)).getpixel((0, 0))[:3]).hex()


def shade_of(layer, number):
    return [it.colour for it in LEGENDS[layer].shades if it.lowest <= number][-1]


def cell_with_lift(site):
    """A cell's centre near the middle of the view, and its stored values at 14:00."""
    for latitude, longitude in ((a, b) for a in (46.6, 46.7, 46.8) for b in (8.0, 8.1, 8.2)):
        hours = tap(site, f"{latitude},{longitude}").json()["hours"]
        (values,) = (it["values"] for it in hours if "T12" in it["validAt"])
        if values["top_m"]:
            return latitude, longitude, values
    raise AssertionError("no cell has lift")


def test_the_colour_under_the_finger_the_panel_and_the_windgram_agree(mapped_site, visit, width):
    latitude, longitude, stored = cell_with_lift(mapped_site)
    tab = visit(f"{mapped_site}thermals/?view=46.55,8.2,9", width=width, now=NOW)
    page = tab.page
    expect_layer(page, NOON)
    expect(page.locator("#model-key")).to_have_text(re.compile(r"ICON-D2 .* 00Z run, 7.h old$"))
    expect(page.locator("#relief")).to_have_attribute("data-image", re.compile("relief"))
    expect(page.locator("#hazards-picture")).to_have_attribute("data-image", re.compile("hazards"))
    x, y = spot(page, latitude, longitude)
    assert colour_on_screen(page, x, y) == shade_of("thermals", stored["thermal_mps"])

    (page.touchscreen.tap if width == PHONE else page.mouse.click)(x, y)
    climb = f"{math.floor(10 * stored['thermal_mps'] + 0.5) / 10} m/s"
    top = f"{math.floor(stored['top_m'] / 10 + 0.5) * 10:,} m"
    expect(value(page, "thermals")).to_have_text(climb)
    expect(value(page, "top")).to_have_text(top)
    expect(page.locator(".explorer")).to_have_attribute("aria-valuetext", "14:00")
    assert page.locator("#readout dd").all_text_contents()[:2] == [
        it.replace(" ", "\xa0") for it in (climb, top)
    ]
    expect(page.locator("#ground")).to_contain_text("ground here is at 200 m")
    expect(page.locator("#sounding svg")).to_be_attached()
    expect(page.locator("#reasons li").first).to_be_attached()
    tab.check_accessibility()

    # The windgram's hour is the map's, whichever of them is moved.
    page.get_by_label("Later hour").click()
    expect_layer(page, re.compile("T1300Z/thermals"))
    assert link(page)["time"] == "2026-07-15T13:00:00Z"
    page.keyboard.press("ArrowRight")
    expect(page.locator("#sounding-title")).to_have_text("Sounding at 16:00")


def test_a_tap_on_a_colours_very_edge_opens_a_cell_of_that_colour(mapped_site, visit):
    page = visit(f"{mapped_site}thermals/", now=NOW).page
    expect_layer(page, NOON)
    chance = random.Random(0)
    # Cells meet at 46.55° N and 8.15° E, and a pixel is about 0.002° wide.
    edges = [(46.55 + chance.uniform(-0.001, 0.001), 7.6 + n / 10) for n in range(8)]
    edges += [(46.2 + n / 10, 8.15 + chance.uniform(-0.002, 0.002)) for n in range(8)]
    found = page.evaluate(
        """async (edges) => {
          const { src } = document.querySelector("[src$='main.js']");
          const load = (name) => import(new URL(name, src));
          const { fetchSheet } = await load("../map/pictures.js");
          const { clearOfEdges } = await load("pictures.js");
          const { hour } = (await load("../map/state.js")).shown();
          const image = { path: hour.images.thermals, bounds: hour.imageBounds };
          const sheet = await fetchSheet(image, (it) => it);
          const { placeAt } = await load("../map/places.js");
          return edges.map(([lat, lon]) => {
            const moved = clearOfEdges(sheet, { lat, lon });
            const colour = sheet.colourOf(sheet.pixelAt({ lat, lon }));
            return [colour, placeAt(moved.lat, moved.lon).text];
          });
        }""",
        edges,
    )
    for colour, place in found:
        (noon,) = (it for it in tap(mapped_site, place).json()["hours"] if "T12" in it["validAt"])
        strength = noon["values"]["thermal_mps"]
        assert colour == (shade_of("thermals", strength) if strength >= 0.5 else None), place


def test_an_arrow_is_drawn_where_its_wind_blows_and_flies_with_it(mapped_site, visit):
    page = visit(f"{mapped_site}thermals/?wind=none&view=46.55,8.2,9", now=NOW).page
    expect_layer(page, NOON)
    page.evaluate(
        """() => {
          const context = document.querySelector("#wind-arrows").getContext("2d");
          context.fill = () => (window.drawn ??= []).push(context.getTransform());
        }"""
    )
    page.locator("#wind-menu").select_option("ground")
    page.wait_for_function("() => window.drawn")
    arrows = page.evaluate("drawn.map(({ c, d, e, f }) => [e, f, c, d])")
    corner = page.locator("#wind-arrows").bounding_box()
    cells = [
        (round(46.1 + a / 10, 1), round(7.5 + b / 10, 1)) for a in range(10) for b in range(15)
    ]
    spots = {cell: spot(page, *cell) for cell in cells}
    near = [
        (cell, across, down)
        for x, y, across, down in arrows
        for cell, at in spots.items()
        if math.dist(at, (corner["x"] + x, corner["y"] + y)) < 10
    ]
    assert len(near) >= 3
    for cell, across, down in near[:5]:
        hours = tap(mapped_site, "{},{}".format(*cell)).json()["hours"]
        (from_deg,) = (it["values"]["wind_from_deg"] for it in hours if "T12" in it["validAt"])
        # The arrow's shape points down its own y axis.
        towards_deg = math.degrees(math.atan2(across, -down))
        assert (towards_deg - from_deg) % 360 == pytest.approx(180, abs=2)


def test_the_link_keeps_the_day_layer_wind_and_units(mapped_site, visit):
    page = visit(f"{mapped_site}thermals/?units=imperial", width=PHONE, now=NOW, dark=True).page
    expect_layer(page, NOON)
    expect(page.locator("#legends")).to_contain_text("Thermal strength, ft/min")
    expect(page.locator("#days label")).to_contain_text(
        [re.compile(r"Today.*≈.\d+.mi"), "Tomorrow"]
    )

    page.get_by_role("radio", name="Tomorrow").check()
    expect_layer(page, re.compile(r"gfs_.*/20260716T1200Z/thermals"))
    expect(page.locator(".hour-clock")).to_have_text(["08", "11", "14", "17", "20"])
    show_sidebar(page)
    page.locator("#wind-menu").select_option(label="Wind at 9,840 ft")
    page.get_by_role("switch", name="Hazards").check()
    page.locator("#layers [value=distance]").click()
    expect(page.locator("#legends")).to_contain_text("Estimated distance")

    again = visit(page.url, width=PHONE, now=NOW).page
    expect_layer(again, re.compile(r"gfs_.*/20260716/distance"))
    expect(again.locator("#hazards-picture")).to_have_attribute("data-image", re.compile("T1200Z"))
    expect(again.locator("#wind-arrows")).to_have_attribute("data-wind", re.compile("bin 3000$"))
    expect(again.locator("#legends")).to_contain_text("by paraglider, mi")


def test_every_layer_and_model_shows_and_the_keyboard_reaches_all(mapped_site, visit):
    page = visit(f"{mapped_site}thermals/?layer=<b>&wind=0&model=none", now=NOW).page
    expect_layer(page, NOON)
    page.locator("#layers :checked").focus()
    for picture in ("top", "height", "cumulus", "cloud", "shear", "convergence"):
        page.keyboard.press("ArrowDown")
        expect_layer(page, re.compile(f"T1200Z/{picture}"))
        expect(page.locator(f".legend-{picture}")).to_contain_text(LEGENDS[picture].title)
        if picture == "cumulus":
            expect(page.locator(".legend-mark")).to_contain_text(["Blue", "Overdeveloped"])
    page.locator("#model-menu").select_option("gfs")
    expect_layer(page, re.compile("gfs_.*/20260715T1200Z"))

    # Playing stays within the day.
    page.locator("#map").focus()
    page.keyboard.press("Space")
    expect_layer(page, re.compile("20260715T0600Z"))
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.locator("#details-title")).to_contain_text("° N")
    page.get_by_text("Models side by side").click()
    expect(page.locator("#compare tbody th")).to_contain_text(["ICON-D2", "GFS"])
    page.get_by_text("Add it as a launch").click()
    lines = f"name,latitude,longitude\nNew launch,{link(page)['at']}"
    expect(page.locator("#add-launch textarea")).to_have_value(lines)

    page.get_by_role("link", name="Open as a page").click()
    expect(page.locator("#title")).to_contain_text("° N")
    expect(page.locator(".explorer")).to_be_visible()
    expect(page.locator("#runs textarea")).to_have_value(lines)


def test_launches_have_their_verdicts_and_all_follows_new_runs(mapped_club, mapped_site, visit):
    tab = visit(f"{mapped_site}thermals/?at={PLACE}", width=PHONE, now=NOW)
    page = tab.page
    expect(page.locator("#run-line")).to_contain_text("15 Jul 00:00")
    tab.wait_until_live()
    publish_map(mapped_club.tree, *FINE, run=RUN + timedelta(hours=3), seed=1)
    expect_layer(page, re.compile("icon-d2_20260715T03Z"))
    expect(page.locator("#run-line")).to_contain_text("15 Jul 03:00")

    page.get_by_label("Close the details").click()
    expect(page.get_by_label(f"{HOSTILE}: Hazards, and no good hours")).to_be_attached()
    part_day = {"days": [{"day": "2026-07-15", "returnKm": 42, "wholeDay": False}]}
    page.route("**/api/distances/hill.json*", lambda route: route.fulfill(json=part_day))
    page.get_by_label("Hügel: Good hours").tap()
    expect(page.locator(".day-distance").first).to_have_text("≈ 42+ km")
    expect(page.locator("#details-title")).to_have_text("Hügel")
    expect(page.locator("#summary")).to_contain_text("2,400 m")
    assert link(page)["launch"] == "hill"
    mapped_club.publish(top_m=2000, run="2026-07-15T06:00:00Z")
    expect(page.locator("#summary")).to_contain_text("2,000 m")

    page.get_by_role("radio", name="Tomorrow").check()
    expect(page.get_by_label("Hügel: No thermals, or not known")).to_be_attached()
    page.clock.fast_forward(30 * 3_600_000)
    expect(page.locator("#notices p")).to_have_text(re.compile("Stale: this run of GFS is 37.h"))
    page.clock.fast_forward(12 * 3_600_000)
    expect(page.locator("#notices")).to_contain_text("Out of date")


def test_a_hazards_stripes_show_even_over_their_own_colour(mapped_site, visit):
    page = visit(f"{mapped_site}thermals/?view=46.55,8.2,9&wind=none&show=hazards", now=NOW).page
    expect(page.locator("#hazards-picture")).to_have_attribute("data-image", re.compile("hazards"))
    (windy,) = (it.colour for it in LEGENDS["hazards"].marks if it.name == "wind")
    page.locator(".leaflet-map-pane > :not(.leaflet-hazards-pane)").evaluate_all(
        "all => all.forEach(it => it.style.visibility = 'hidden')"
    )
    page.locator("#map").evaluate("(it, colour) => it.style.background = colour", windy)
    x, y = spot(page, *VIEW[:2])
    shot = page.screenshot(clip={"x": x - 100, "y": y - 100, "width": 200, "height": 200})
    colours = Image.open(io.BytesIO(shot)).convert("RGB").getcolors(2**24)
    assert min(sum(rgb) for _, rgb in colours) < 150  # Darker than any mark.


def test_a_reader_with_another_craft_is_told_and_has_the_launches_judged_for_it(mapped_site, visit):
    page = visit(f"{mapped_site}thermals/?at=46.5,8.25", now=NOW).page
    expect(page.locator("#summary")).to_contain_text("m")
    expect(page.locator("#notices")).to_be_empty()
    page.evaluate("localStorage.setItem('sondecast.craft', JSON.stringify('sailplane'))")
    with page.expect_request(re.compile("api/board/.*sailplane")):
        page.reload()
    expect(page.locator("#notices")).to_have_text(re.compile("a paraglider.*your sailplane"))
    expect(page.locator("#whole-page")).to_have_attribute("href", re.compile("craft=sailplane"))


def test_a_coarser_model_is_offered_beyond_the_finest_and_goes_stale_with_no_launches(
    club, site, visit
):
    publish_map(club.tree, *FINE)
    wide = Lattice(LatLon(), 9, 5, 7, 46, 0.5, 0.5)
    publish_map(club.tree, "gdps", wide, (9, 12, 57, 60), area=(7, 46, 11, 48))
    page = visit(f"{site}thermals/?at=47.5,10", width=PHONE, now=NOW).page
    page.get_by_role("button", name="Try GDPS").click()
    expect(page.locator(".explorer")).to_be_attached()
    page.clock.fast_forward(42 * 3_600_000)
    expect(page.locator("#notices")).to_contain_text("Stale: this run of GDPS")


def test_a_site_with_no_map_says_how_to_get_one_and_shows_it_when_it_comes(club, site, visit):
    tab = visit(f"{site}thermals/?at=-17,-179.6", width=PHONE, now=NOW)
    page = tab.page
    expect(page.locator("#map-state")).to_contain_text("map = [west, south, east, north] under")
    tab.wait_until_live()
    fiji = Lattice(LatLon(), 9, 5, 178, -18, 0.5, 0.5)
    publish_map(club.tree, "gfs", fiji, range(21, 28, 3), area=(178, -18, -178, -16))

    # Its day and hours are Fiji's, and a place east of the date line has a forecast.
    expect(page.locator(".hour-clock")).to_have_text(["09", "12", "15"])
    expect(page.locator("#details-title")).to_have_text("17.00° S, 179.60° W")
    expect(page.locator(".explorer")).to_be_attached()
    page.locator("#search").fill("-20, 179")
    page.keyboard.press("Enter")
    expect(page.locator("#place-state")).to_contain_text("outside the map")


def test_an_export_reads_a_tap_from_its_pictures_and_offers_the_nearest_launches(
    mapped_club, mapped_site, visit, tmp_path
):
    latitude, longitude, stored = cell_with_lift(mapped_site)
    config = replace(mapped_club.config, web=Web(export_days=1))
    with hosted_export(mapped_club.tree, tmp_path / "www", config, NOW) as url:
        page = visit(f"{url}thermals/?at={latitude},{longitude}", width=PHONE, now=NOW).page
        expect_layer(page, NOON)
        expect(page.locator("#relief")).to_have_attribute("data-image", re.compile("relief"))
        low = math.floor(2 * stored["thermal_mps"]) / 2
        expect(value(page, "thermals")).to_have_text(f"{low:g}–{low + 0.5:g} m/s")
        expect(page.locator("#values > div")).to_have_text(re.compile(r"climb[NESW]+.\d+.km/h"))
        page.locator("#nearby").get_by_role("button", name="Hügel").click()
        expect(page.locator(".explorer")).to_be_attached()
        expect(page.locator("#summary")).to_contain_text("2,400 m")
        page.wait_for_load_state("networkidle")

    site = tmp_path / "www/club/forecast"
    runs = json.loads((site / "api/thermals/manifest.json").read_text())["runs"]
    assert {hour["day"] for run in runs for hour in run["hours"]} == {TODAY}
    kinds = {path.suffix for path in (site / "data/thermals").rglob("*") if path.is_file()}
    assert kinds <= {".png", ".bin", ".webp"}
    assert not [*site.glob("data/thermals/*/*/columns*"), *site.rglob("*.zarr")]


@pytest.mark.parametrize(
    ("language", "east", "west", "day"),
    [("de", "O", "W", "Mittwoch, 15. Juli"), ("fr", "E", "O", "Mercredi 15 juillet")],
)
def test_a_linked_language_shapes_numbers_and_places_and_reaches_the_next_page(
    mapped_site, visit, language, east, west, day
):
    page = visit(f"{mapped_site}thermals/?lang={language}", width=PHONE, now=NOW).page
    expect_layer(page, NOON)
    expect(page.locator(".legend-thermals b").first).to_have_text("0,5")
    expect(page.locator(".hour[aria-pressed=true] .hour-clock")).to_have_text("14")
    for typed, side in ((west, "W"), (east, "E")):
        page.fill("#search", f"46,5N 8,2{typed}")
        page.press("#search", "Enter")
        expect(page.locator("#details-title")).to_have_text(f"46.50° N, 8.20° {side}")
    assert link(page)["at"] == "46.5,8.2"
    page.locator(".masthead nav a").first.click()
    expect(page.locator("h1")).to_have_text(day)
