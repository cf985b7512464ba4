import re
from datetime import timedelta

import urllib3
from playwright.sync_api import expect

from tests.chart.support import Chart
from tests.findings.support import publish
from tests.web.browsing import PHONE
from tests.web.club import HOSTILE, NOW, TODAY, forecast

PAINTS = """picture => [...picture.querySelectorAll("[fill], [stroke]")].flatMap(
    each => [each.getAttribute("fill"), each.getAttribute("stroke")])"""


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_touch_or_hover_gives_the_values_under_it(site, visit, width):
    tab = visit(f"{site}launch/?launch=hill", width=width, now=NOW, dark=width != PHONE)
    page, readout = tab.page, tab.page.locator("#readout")
    expect(page.locator("#summary")).to_contain_text(
        "Lift to 2,400 m at 11:00, blue, 1,300 m above launch"
    )
    expect(page.locator("#run-line")).to_have_text("Run of 15 Jul 00:00 UTC · 7 h old")

    # The chart's own labels say where 14:00 and 3000 m are.
    height = page.locator("#windgram [data-part=heights]").get_by_text("3000")
    height.evaluate("label => label.scrollIntoView({block: 'center'})")
    hour = page.locator("#windgram [data-part=hours] text").filter(has_text=re.compile("^15")).first
    point = middle(hour)[0], middle(height)[1]
    (page.touchscreen.tap if width == PHONE else page.mouse.move)(*point)
    expect(readout.locator("dd")).to_have_text(["2.0 m/s", "2,400 m", "blue", "W 18 km/h"])
    # 20 °C at 1000 m, less 2.2 °C for each 1000 ft.
    expect(readout).to_contain_text("At 3,000 m: W 18 km/h · 6 °C, dew point −4")
    expect(page.locator("#sounding-title")).to_have_text("Sounding at 15:00")
    expect(page.locator("#sounding")).to_contain_text("Top of lift 2,400 m")

    page.get_by_role("slider", name="Windgram for Hügel").focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(readout).to_contain_text("At 2,500 m")
    expect(readout.locator("dd").nth(1)).to_have_text("none")
    assert "hour=17" in page.url

    page.get_by_text("Every model’s windgram").click()
    page.get_by_text("How to read a windgram").click()
    expect(page.locator(".windgram")).to_have_count(4)
    tab.check_accessibility()


def test_the_chart_rounds_halves_up_as_the_page_does(club, request):
    club.replace_profile(
        forecast(top_m=2345, thermal=2.25, windSpeedMps=6.25, aloft={1500: (6.25, 270)})
    )
    address = f"{request.getfixturevalue('site')}charts/hill/gfs/{TODAY}.svg"
    chart = Chart(urllib3.request("GET", address).data.decode())
    for part, digits in (("strip-thermal", "2.3"), ("strip-wind", "23"), ("peak-label", "2,350")):
        assert digits in "".join(chart.root.find(f".//*[@data-part='{part}']").itertext())


def test_second_opinions_are_other_models_members_and_earlier_runs(club, site, visit):
    club.archive(forecast(top_m=2150, run="2026-07-14T18:00:00Z"))
    page = visit(f"{site}launch/?launch=hill", now=NOW).page
    expect(page.locator("#compare tbody tr")).to_have_text(
        [re.compile("GFS.*2,400"), re.compile("REPS.*1,900")]
    )
    expect(page.locator("#compare .band")).to_have_count(2)
    expect(page.locator("#compare")).to_contain_text("half of its 21 members")

    page.locator("#runs").get_by_role("button", name="14 Jul 18:00").click()
    expect(page.locator("#notices")).to_contain_text("An earlier run")
    expect(page.locator("#windgram [data-part=peak-label]")).to_have_text("2,150 m")
    page.get_by_role("button", name="Show the newest").click()
    expect(page.locator("#windgram [data-part=peak-label]")).to_have_text("2,400 m")

    page.get_by_label("REPS", exact=True).check()
    expect(page.locator("#windgram [data-part=peak-label]")).to_have_text("1,900 m")

    # A choice that is taken back before its answer comes leaves no trace.
    held = []
    page.route("**/api/launches/**craft=sailplane*", lambda route: held.append(route))
    with page.expect_request("**/api/launches/**craft=sailplane*"):
        page.get_by_label("Craft").select_option("sailplane")
    page.get_by_label("Craft").select_option("paraglider")
    expect(page.locator("#forecast")).not_to_have_attribute("aria-busy", "true")
    with page.expect_request_finished(lambda request: "sailplane" in request.url):
        held[0].continue_()
    expect(page.locator("#reasons")).to_contain_text("paraglider")
    expect(page.locator("#reasons")).not_to_contain_text("sailplane")

    page.get_by_label("Your sink rate").fill("1.5")
    expect(page.locator("#windgram")).to_contain_text("sink rate of 1.5 m/s")
    page.get_by_label("This date").check()
    address = f"{site}charts/hill/reps/{TODAY}.svg?sink=1.5&amp;lang=en"
    expect(page.get_by_label("HTML to paste")).to_have_value(
        re.compile(re.escape(f'src="{address}"'))
    )


def test_a_torn_pair_is_marked_until_it_heals(club, site, visit, width):
    club.replace_profile(forecast("crag", 2150, run="2026-07-14T18:00:00Z"), "crag")
    page = visit(site, width=width, now=NOW).page
    expect(page.locator("[data-slug=crag]")).to_contain_text("Torn")
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.locator("#notices")).to_contain_text(
        "Torn. This launch’s file is from the run of 14 Jul 18:00"
    )
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.get_by_role("slider", name=HOSTILE)).to_be_visible()

    club.replace_profile(forecast("crag", 2800), "crag")
    page.clock.fast_forward(20_000)
    expect(page.locator("#summary")).to_contain_text("2,800 m")
    expect(page.locator("#notices")).to_be_empty()


def test_a_new_run_keeps_the_selection_and_an_old_one_turns_stale(club, site, visit):
    tab = visit(f"{site}launch/?launch=hill&day={TODAY}&model=gfs&hour=13", now=NOW)
    page = tab.page
    tab.wait_until_live()
    club.publish(2550, run="2026-07-15T06:00:00Z")
    expect(page.locator("#windgram [data-part=peak-label]")).to_have_text("2,550 m")
    expect(page.locator("#sounding-title")).to_have_text("Sounding at 13:00")
    page.clock.fast_forward("24:00:00")
    expect(page.locator("#notices")).to_contain_text("Stale. This run of GFS is 25 h old")
    expect(page.locator("#notices")).to_contain_text("This day has passed")


def test_the_dark_page_has_the_dark_charts_colours(site, visit):
    tab = visit(f"{site}launch/?launch=hill&theme=dark", now=NOW)
    picture = tab.page.locator("#windgram svg")
    paints = picture.evaluate(PAINTS)
    asked = next(url for url in tab.requests if "/charts/" in url)
    dark = Chart(urllib3.request("GET", f"{asked}&theme=dark").data.decode())
    painted = [each for each in dark.root.iterfind(".//*") if {"fill", "stroke"} & {*each.attrib}]
    assert paints == [each.get(paint) for each in painted for paint in ("fill", "stroke")]


def test_a_wrong_link_says_what_is_wrong(site, visit):
    page = visit(f"{site}launch/?launch=dale", now=NOW, tolerate="404").page
    expect(page.get_by_text("There is no such launch")).to_be_visible()
    page.goto(f"{site}launch/?launch=hill&day=2027-01-01&sink=x&hour=x&model=x&units=x")
    expect(page.get_by_text("No forecast for this day")).to_be_visible()
    page.get_by_label("Today", exact=False).first.check()
    expect(page.locator("#summary")).to_contain_text("2,400 m")
    notices = page.locator("#notices .notice")
    expect(notices).to_have_text([re.compile("link’s model.*is GFS"), re.compile("link’s hour")])
    page.goto(f"{site}launch/?launch=hill&day=friday&model=gfs&run=2026-07-01T00:00:00Z&hour=7")
    expect(notices).to_have_text(
        [re.compile("link’s day"), re.compile("link’s run.*run of 15 Jul 00:00")]
    )
    expect(page.locator("#sounding-title")).to_have_text("Sounding at 07:00")
    for path in ("launch/?launch=hill&", "?"):
        page.goto(f"{site}{path}day=2026-07-01")
        expect(page.get_by_text("This day has passed")).to_be_visible()


def test_a_launch_with_no_usable_forecast_says_why_until_it_has_one(club, site, visit):
    with (club.folder / "launches.csv").open("a") as listing:
        listing.write("Dale,dale,46.9,8.5\n")
    tab = visit(f"{site}launch/?launch=dale", now=NOW, tolerate="404")
    page, state = tab.page, tab.page.locator("#state")
    expect(state).to_contain_text("A new launch waits for the next run")
    tab.wait_until_live()
    publish(club.tree, forecast("dale"))
    expect(page.locator("#windgram [data-part=peak-label]")).to_have_text("2,400 m")
    club.replace_profile("{", "dale")
    expect(state).to_contain_text("No forecast for this launch can be read")
    expect(page.get_by_text("data/gfs/sites/dale.json is not used")).to_be_visible()


def test_every_part_catches_up_after_a_network_cut(site, visit):
    tab = visit(f"{site}launch/?launch=hill", now=NOW, tolerate="ERR_INTERNET_DISCONNECTED")
    page, peak = tab.page, tab.page.locator("#windgram [data-part=peak-label]")
    expect(peak).to_have_text("2,400 m")
    page.context.set_offline(True)
    page.get_by_label("REPS", exact=True).check()
    page.get_by_text("Every model’s windgram").click()
    page.get_by_text("How to read a windgram").click()
    # The windgram, the earlier runs, both of the gallery's and the guide.
    expect(page.get_by_role("alert")).to_have_count(5)
    page.context.set_offline(False)
    page.clock.fast_forward(6000)
    expect(peak).to_have_text("1,900 m")
    expect(page.locator(".windgram")).to_have_count(4)
    expect(page.locator("#runs")).to_contain_text("No earlier run of REPS")


def test_a_link_opens_what_its_sender_saw_whatever_either_device_remembers(site, visit):
    def device(now, **remembered):
        page = visit(f"{site}healthz", now=now, tolerate="404").page
        for name, value in remembered.items():
            page.evaluate(f"localStorage['sondecast.{name}'] = JSON.stringify({value!r})")
        return page

    def check(page, craft, sink, hour):
        expect(page.locator("#windgram")).to_contain_text(f"sink rate of {sink} m/s")
        expect(page.get_by_label("Craft")).to_have_value(craft)
        expect(page.locator("#sounding-title")).to_have_text(f"Sounding at {hour}")
        expect(page.get_by_role("radio", name="Today 15 Jul")).to_be_checked()

    plain = device(NOW)
    # In the evening, when a link with no day opens on tomorrow.
    particular = device(NOW + timedelta(hours=11), craft="hang-glider", sink=1.5, clock="utc")
    plain.goto(f"{site}launch/?launch=hill")
    plain.get_by_label("Later hour").click()
    particular.goto(plain.url)
    check(particular, "paraglider", "1", "15:00")

    particular.goto(f"{site}?day={TODAY}")
    particular.get_by_role("link", name="Hügel").click()
    particular.get_by_label("Later hour").click()
    hour = particular.locator(".readout-hour strong").inner_text()[:5]
    plain.goto(particular.url)
    check(plain, "hang-glider", "1.5", f"{hour} UTC")

    particular.goto(f"{site}launch/?launch=hill&day={TODAY}&hour=13")
    check(particular, "hang-glider", "1.5", "13:00")
