import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.soundings.support import LEVELS, csv_text, iem_text, reported, run, saved, spc_text

TWO = spc_text() + spc_text("CRP 260816/0000")


def _words(svg_path):
    return "\n".join(ElementTree.parse(svg_path).getroot().itertext())


def test_the_report_lists_the_duct_and_every_band_with_a_reason(tmp_path):
    lines = run(saved(tmp_path, spc_text())).stdout.splitlines()
    assert lines[0] == "BRO 2026-08-15 12:00 UTC"
    assert any(line.startswith("elevated") and "510–649 m" in line for line in lines)
    bands = [line for line in lines if line[4:7] in ("MHz", "GHz")]
    assert len(bands) == 17
    assert "100 at 350 m" in bands[0]
    on_hills = run(saved(tmp_path, spc_text()), "--hill").stdout
    assert "350 m  in the elevated duct at" in on_hills
    assert "humid air absorbs more" in bands[-1]
    assert "not a probability" in lines[-1]


def test_rain_is_unknown_until_it_is_given(tmp_path):
    path = saved(tmp_path, csv_text())
    unknown, wet = (reported(path, *more)[0]["bands"]["24G"] for more in ([], ["--rain", 25]))
    assert unknown["terms"]["rain"] is None
    assert "rain is unknown, so it is left out" in unknown["reasons"]
    assert "does not measure rain" in run(path).stdout
    assert wet["terms"]["rain"] == pytest.approx(-10 * 0.14524105 * 25**1.0079803, abs=0.05)
    assert wet["score"] < unknown["score"]


def test_an_ascent_that_ends_early_has_its_duct_and_chart_but_no_scores(tmp_path):
    path, chart = saved(tmp_path, csv_text(LEVELS[:4])), tmp_path / "m.svg"
    (sounding,) = reported(path)
    assert len(sounding["ducts"]) == 1
    assert {band["score"] for band in sounding["bands"].values()} == {None}
    assert "No scores" in run(path, "--output", chart).stdout
    assert "Scores on" not in _words(chart)


def test_a_gap_in_humidity_at_the_ground_is_said_since_it_could_hide_a_duct(tmp_path):
    path = saved(tmp_path, csv_text([(1012, 10, 26, ""), *LEVELS[1:]]))
    assert "The lowest 239 m has no humidity." in run(path).stdout


def test_several_soundings_are_listed_a_line_each(tmp_path):
    lines = run(saved(tmp_path, TWO)).stdout.splitlines()
    assert [line.split()[:2] for line in lines[1:3]] == [["1", "BRO"], ["2", "CRP"]]


@pytest.mark.parametrize("which", ["crp", "KCRP", "2", "2026-08-16", "2026-08-16 00:00Z"])
def test_a_sounding_is_picked_by_station_number_or_time(tmp_path, which):
    assert [each["station"] for each in reported(saved(tmp_path, TWO), "--pick", which)] == ["CRP"]


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--pick", "OUN"], 1, "choose from 1 (BRO 2026-08-15 12:00 UTC), 2 (CRP"),
        (["--output", "m.svg"], 1, "add --pick"),
        (["--output", "m.png"], 2, "charts are SVG"),
        (["--rain", "-1"], 2, "--rain"),
        (["--rain", "nan"], 2, "--rain"),
    ],
)
def test_a_request_that_cannot_be_met_says_what_to_do(tmp_path, arguments, status, said):
    result = run(saved(tmp_path, TWO), *arguments)
    assert result.exit_code == status
    assert said in result.stderr


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_chart_marks_the_duct_where_m_falls(tmp_path, theme):
    chart = tmp_path / "m.svg"
    (sounding,) = reported(saved(tmp_path, spc_text()), "--output", chart, "--theme", theme)
    (duct,) = ElementTree.parse(chart).iterfind(".//*[@data-part='duct']")
    trapping_step = duct[-1].get("d").partition("l")[2]
    assert trapping_step.count("-") == 2, "to the left, and up the page"
    assert "Elevated duct, " in _words(chart)
    assert str(sounding["bands"]["10G"]["score"]) in _words(chart).split()


def test_lang_changes_the_chart_and_not_what_is_printed(tmp_path):
    asked = saved(tmp_path, spc_text()), "--output", (chart := tmp_path / "m.svg")
    assert run(*asked).stdout == run(*asked, "--lang", "de").stdout
    said = _words(chart)
    assert "Höhenduct, " in said
    assert {"1,2", "5,7"} <= set(said.split())
    assert not {"the", "is", "Scores", "falls", "1.2"} & set(said.split())


def test_a_station_name_stays_text(tmp_path):
    chart = tmp_path / "m.svg"
    result = run(saved(tmp_path, iem_text("<b>A&B</b> [red]{0}\x1b\x00")), "--output", chart)
    assert result.stdout.startswith("<b>A&B</b> [red]{0} 2026")
    assert "<b>A&B</b> [red]{0} 2026" in _words(chart)


def test_help_has_an_example_and_loads_no_numpy():
    script = (
        "import sys; from sondecast.cli import sondecast\n"
        "sondecast(['sounding', '--help'], standalone_mode=False)\n"
        "sys.exit('numpy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"sondecast sounding norman.csv" in done.stdout
