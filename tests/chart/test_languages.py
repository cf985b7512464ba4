"""Windgrams in other languages."""

import json
import re
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from sondecast.chart import ChartOptions, marks, render, shading
from sondecast.cli.chart import command
from sondecast.language import speaking
from sondecast.sharing import sharing
from tests.chart.support import SVG, document, hour, profile
from tests.shouting import shout

WET = document([hour(precipitationMmHr=mm_hr, capeJkg=1500) for mm_hr in (0, 0.5, 12, 0, 0, 0)])


@pytest.fixture(autouse=True)
def _in_capitals(monkeypatch):
    shout(monkeypatch)


def texts(chart):
    return [it.text for it in ElementTree.fromstring(chart).iter(f"{SVG}text") if it.text]


def test_every_word_number_and_date_follows_the_language_and_the_parts_keep_their_names():
    english, german = (
        render(profile(WET), ChartOptions(language=it, launch_height_m=1500)) for it in ("en", "de")
    )
    assert {"Mittwoch, 15. Juli 2026", "0,5", "12", "1,5k", "2\u00a0000\u00a0m"} <= {*texts(german)}
    names = "Hill Europe Zurich Mittwoch Juli".split()  # noqa: SIM905
    left = {*re.findall(r"[A-Za-z][a-z]+", " ".join(texts(german)))}
    assert left - {*names} == {"km", "mm", "kg", "ft", "Pa"}
    assert re.findall('data-part="(.*?)"', german) == re.findall('data-part="(.*?)"', english)
    assert ElementTree.fromstring(german).get("{http://www.w3.org/XML/1998/namespace}lang") == "de"
    assert "lang=" not in english


def test_languages_share_the_shading_and_no_word(monkeypatch):
    day, grids, gridded_air = profile(WET), [], shading.gridded_air

    def drawn(language):
        with speaking(language):
            return render(day)

    alone = [drawn(it) for it in ("de", "en", "fr")]
    monkeypatch.setattr(shading, "gridded_air", lambda *it: grids.append(it) or gridded_air(*it))
    with sharing():
        assert [drawn(it) for it in ("de", "en", "fr")] == alone
    assert (len({*alone}), len(grids)) == (3, 1)


@pytest.mark.parametrize("label", ["Druck", "Niederschlag", "Précipitations fortes"])
def test_a_label_keeps_to_its_room_and_stays_legible(label):
    drawn = ElementTree.fromstring(marks.text(0, 0, label, room_px=60).as_str())
    size_px = float(drawn.get("font-size", 12))
    assert float(drawn.get("textLength", marks.width_px(label, size_px))) <= 60
    assert size_px > 9


def test_the_command_draws_in_a_language_and_reports_in_english(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hill.json").write_text(json.dumps(WET))
    asked = ["hill.json", "-o", "hill.svg", "--lang", "fr"]
    assert CliRunner().invoke(command, asked).output.startswith("Drew 2026-07-15 for hill")
    assert "mercredi 15 juillet 2026" in texts((tmp_path / "hill.svg").read_text())
    refused = CliRunner().invoke(command, [*asked, "--day", "2026-07-20"])
    assert "the profile has no hours on 2026-07-20" in str(refused.exception)
