"""A published slug stays with its place, whatever else the list gains or loses."""

import shutil

import pytest

from sondecast.config import Config
from sondecast.sites import Site, configured
from sondecast.sites.configured import configured_sites
from sondecast.sites.files import read_sites
from sondecast.sites.waypoints import Selection
from tests.builds.conftest import rig
from tests.builds.rig import GFS

__all__ = ["rig"]

ZAR, OTHER_ZAR = "Zar,49.29,-117.18", "Zar,49.09,-117.82"
PLACED = "zar-49090n-117820w"


def write(path, *rows):
    path.write_text("\n".join(["name,lat,lon,slug", *rows]))
    return path


@pytest.mark.parametrize(
    ("before", "after", "slugs"),
    [
        ([ZAR], [OTHER_ZAR, ZAR], [PLACED, "zar"]),
        ([ZAR, OTHER_ZAR], [OTHER_ZAR], [PLACED]),
        ([ZAR, OTHER_ZAR], ["Zar,49.0905,-117.82", ZAR], [PLACED, "zar-49290n-117180w"]),
        ([ZAR], ["Zar,49.291,-117.18", ZAR], ["zar-49291n-117180w", "zar"]),
        ([ZAR], ["Zar West,49.29,-117.18", OTHER_ZAR], ["zar", PLACED]),
        ([ZAR], ["Landing,49.29,-117.18", "Zar,49.291,-117.18"], ["landing", "zar"]),
        ([ZAR], ["Other,49.3,-117.18"], ["other"]),
        ([ZAR], [OTHER_ZAR], ["zar"]),
        ([ZAR], [f"{ZAR},own"], ["own"]),
        ([ZAR], [ZAR, "Top,50,-117,zar"], ["zar-49290n-117180w", "zar"]),
    ],
    ids=[
        "a namesake is added",
        "a namesake is removed",
        "a namesake is nudged",
        "a namesake is added close by",
        "it is renamed and its name reused",
        "a neighbour is added",
        "another place",
        "its position is corrected",
        "it is given a slug",
        "its slug is given away",
    ],
)
def test_each_edit_leaves_the_slug_with_its_place(tmp_path, before, after, slugs):
    published = read_sites(write(tmp_path / "list.csv", *before))
    sites = read_sites(write(tmp_path / "list.csv", *after), published=lambda _: published)
    assert [site.slug for site in sites] == slugs


def test_picking_a_neighbour_instead_is_no_renaming(tmp_path):
    path = write(tmp_path / "list.csv", ZAR, "Landing,49.291,-117.18")
    published = read_sites(path, Selection(("zar",)))
    assert read_sites(path, Selection(("landing",)), lambda _: published)[0].slug == "landing"


@pytest.mark.parametrize("lost", [["state"], ["data"], ["state", "data"]])
def test_any_one_of_the_state_the_output_and_the_target_remembers(rig, lost):
    (rig.folder / "site").mkdir()
    target = '[publish]\nto = "site"' * (len(lost) == 2)
    (rig.folder / "sondecast.toml").write_text(f'sites = "list.csv"\n{target}')
    write(rig.folder / "list.csv", ZAR)
    rig.build(GFS, steps=1)
    if target:
        rig.run("publish")
    for folder in lost:
        shutil.rmtree(rig.folder / folder)
    write(rig.folder / "list.csv", OTHER_ZAR, ZAR)
    rig.build(GFS, steps=1)
    assert rig.profile(GFS, "zar")["site"]["latitude"] == 49.29
    assert rig.documents(GFS).keys() == {"zar", PLACED}
    assert '"slug": "zar"' in rig.run("sites", "list.csv", "--json").stdout


def test_a_reader_on_another_machine_gives_each_launch_its_own_limits(rig):
    (rig.folder / "sondecast.toml").write_text('sites = "list.csv"')
    write(rig.folder / "list.csv", ZAR)
    rig.build(GFS, "--output", "far", "--state", "far-state", steps=9)
    rows = ["name,lat,lon,max wind (km/h)", f"{OTHER_ZAR},30", f"{ZAR},17"]
    (rig.folder / "list.csv").write_text("\n".join(rows))
    said = rig.run("today", "--output", "far", "--day", "2026-08-12", "--site", "zar").stdout
    assert "17 km/h at launch" in " ".join(said.split())


def test_a_launch_that_is_put_back_has_its_slug_again(rig):
    for rows in ([ZAR], [ZAR, OTHER_ZAR], [OTHER_ZAR], [ZAR, OTHER_ZAR]):
        rig.build(GFS, "--sites", write(rig.folder / "list.csv", *rows), steps=1)
    assert [site["slug"] for site in rig.read("sites.json")["sites"]] == ["zar", PLACED]


def test_the_documents_are_searched_only_for_a_launch_that_has_no_slug_yet(tmp_path, monkeypatch):
    path = write(tmp_path / "list.csv", ZAR)
    config = Config(sites=str(path), output=str(tmp_path), state=str(tmp_path))
    configured.keep_last_good(config, configured_sites(config))
    searches = []
    monkeypatch.setattr(configured, "_left_behind", lambda *it: searches.append(it) or [])
    configured_sites(config)
    assert not searches
    write(path, ZAR, OTHER_ZAR)
    configured_sites(config)
    assert len(searches) == 1


def test_the_last_good_copy_goes_to_a_state_folder_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    launch = Site("hill", "Hill", 47.0, 8.0, "Europe/Zurich")
    configured.keep_last_good(Config(state="~/state"), [launch])
    assert configured.last_good_sites(Config(state=str(tmp_path / "home/state"))) == [launch]
