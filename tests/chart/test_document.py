import re

import pytest
import resvg_py

from sondecast.errors import InputError
from tests.chart.support import SVG, document, draw, hour


def test_the_model_its_run_and_its_provider_are_in_plain_view():
    words = draw(document(3)).words
    assert "GFS, run 15 Jul 00:00 UTC" in words
    assert "Data: NOAA" in words
    assert "Climate Change Canada" in draw({**document(3), "model": "hrdps-continental"}).words
    assert "Data:" not in draw({**document(3), "model": "local"}).words


@pytest.mark.parametrize("change", [{"model": "synthetic"}, {"semantics": {"synthetic": True}}])
def test_made_up_weather_is_labelled_and_credited_to_no_provider(change):
    chart = draw({**document(3), **change})
    assert "synthetic weather" in chart.words.lower()
    assert "synthetic weather" in chart.root.find(f"{SVG}desc").text.lower()
    assert "NOAA" not in chart.words
    assert "synthetic" not in draw(document(3)).text.lower()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("<script>alert(1)</script>", None),
        ("""Tom & "Jerry's" ]]> &amp;""", None),
        ("Quixadá Żar 朝霧高原 🪂", None),
        ("Bell\x07\x00\x1b\uffff\nHill\u202e", "Bell Hill"),
        (" \t", "hill"),
    ],
)
def test_a_site_name_stays_text(name, shown):
    chart = draw(document(1, name=name))
    assert chart.texts("site") == [shown or name]
    assert (shown or name) in chart.root.find(f"{SVG}title").text
    assert "<script" not in chart.text


@pytest.mark.parametrize("name", ["W" * 5000, "Mont " * 60, "朝" * 90])
def test_a_long_name_is_cut_to_two_lines_that_fit(name):
    chart = draw(document(1, name=name))
    first, second = chart.texts("site")
    assert second.endswith("…")
    size_px = float(chart.parts("site")[0][0].get("font-size"))
    assert len(first) * size_px * (0.5 if " " in name else 0.94) < 480


def test_a_chart_is_a_small_labelled_image_that_cannot_clash_with_its_page():
    steps = [hour(depression=index % 5, lapse=index / 4 - 3.2) for index in range(15)]
    chart = draw(document(steps, start="2026-07-15T05:00Z"), launch_height_m=1500)
    assert chart.root.get("role") == "img"
    assert [child.tag for child in chart.root[:2]] == [f"{SVG}title", f"{SVG}desc"]
    tags = {element.tag.removeprefix(SVG) for element in chart.root.iter()}
    assert tags <= {"svg", "title", "desc", "g", "path", "rect", "circle", "text"}
    assert not re.search(r"\b(id|class|style|href)=|url\(|\bnan\b|\binf\b|safe", chart.text)
    assert len(chart.text) < 60_000


def test_no_text_is_under_nine_pixels_on_a_phone():
    root = draw(document(15, start="2026-07-15T05:00Z")).root
    scale = 390 / float(root.get("viewBox").split()[2])
    assert min(float(e.get("font-size", "inf")) for e in root.iter()) * scale >= 9


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_another_renderer_accepts_it(theme):
    text = draw(document(3), theme=theme).text
    png = resvg_py.svg_to_bytes(svg_string=text, width=100, skip_system_fonts=True)
    assert bytes(png).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "source",
    [
        document([hour(base=1e300)]),
        document([hour(windSpeedMps=1e12)]),
        document(1, start="9999-12-31T23:00Z"),
        document(1, zone="Mars/Olympus"),
    ],
)
def test_an_impossible_profile_is_refused_in_words(source):
    with pytest.raises(InputError):
        draw(source)


@pytest.mark.parametrize("option", [{"units": "nautical"}, {"theme": "sepia"}, {"width_px": 10}])
def test_options_are_checked_for_callers_other_than_the_command(option):
    with pytest.raises(InputError):
        draw(document(1), **option)
