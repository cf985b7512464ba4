"""``publish --site``: the pages and charts, on every kind of target."""

import json
import shutil
import subprocess

import pytest

from sondecast.config import Config, Publish
from sondecast.jobs.job import Job, Settings
from sondecast.publish.target import BucketTarget
from sondecast.web import export, pages
from sondecast.web.site import run_site
from tests.builds.rig import GFS, HRRR, site
from tests.publishing.support import Repository, files_under, publish, runner

CHART = "charts/ridge/gfs/2026-08-12.svg"


@pytest.fixture(autouse=True)
def _small_site(rig, monkeypatch):
    """One launch in one craft, with no map outlines and no guide, is quick to send."""
    few = {name: it for name, it in pages.static_files().items() if name.startswith("shared/")}
    monkeypatch.setattr(export, "static_files", lambda: few)
    soaring = "sondecast.web.soaring.export"
    monkeypatch.setattr(f"{soaring}.CRAFTS", ["paraglider"])
    monkeypatch.setattr(f"{soaring}.exported_languages", lambda _: ["en"])
    monkeypatch.setattr(f"{soaring}.lesson_svg", lambda *_: b"<svg/>")
    rig.use_sites(site("ridge", 49.29, -117.18))


def shown(remote):
    return remote.files("gh-pages") if isinstance(remote, Repository) else remote.files()


def test_the_target_gets_all_that_an_export_has_and_a_repeat_sends_nothing(rig, remote):
    rig.build(GFS, steps=6)
    assert "Would publish the site" in publish(rig, remote, "--site", "--dry-run").stdout
    assert remote.files() == {}
    assert "Published the site" in publish(rig, remote, "--site").stdout
    rig.run("export-site", "--to", "exported")
    exported = files_under(rig.folder / "exported")
    del exported[".sondecast-site"]
    assert {"index.html", CHART} <= exported.keys()
    assert exported.items() <= shown(remote).items()
    assert "gfs/sites/ridge.json" in remote.files()
    assert publish(rig, remote, "--site").stdout.endswith("is up to date.\n")


def test_a_machine_with_an_empty_disk_keeps_the_others_models_and_drops_old_charts(rig, remote):
    rig.build(GFS, steps=6)
    publish(rig, remote, "--site")
    rig.build(HRRR, *runner("other"), steps=6)
    publish(rig, remote, "--site", *runner("other"))
    runs = json.loads(shown(remote)["api/board.json"])["runs"]
    assert {run["model"] for run in runs} == {GFS, HRRR}

    rig.use_sites(site("crag", 49.5, -117.3))
    for model in (GFS, HRRR):
        rig.build(model, *runner("third"), steps=7)
    publish(rig, remote, "--site", *runner("third"))
    assert {name.split("/")[1] for name in shown(remote) if name.startswith("charts/")} == {"crag"}


def test_a_bucket_serves_each_file_as_what_it_is(rig, storage):
    rig.build(GFS, steps=6)
    publish(rig, storage, "--site")
    script = next(name for name in storage.files() if name.endswith("shell.js"))
    heads = [storage.get(name) for name in ("index.html", CHART, script)]
    assert [(it["ContentType"], it["CacheControl"][8:]) for it in heads] == [
        ("text/html; charset=utf-8", "max-age=300"),
        ("image/svg+xml", "max-age=300"),
        ("text/javascript", "max-age=31536000, immutable"),
    ]


def test_the_clubs_own_page_is_never_replaced(rig, storage):
    storage.client.put_object(Bucket=storage.name, Key="wx/index.html", Body=b"Welcome")
    rig.build(GFS, steps=6)
    assert "index.html in s3" in publish(rig, storage, "--site", exits=1).stderr
    assert storage.files()["index.html"] == b"Welcome"


def test_an_upload_that_is_cut_off_shows_no_page_and_the_next_finishes_it(
    rig, storage, monkeypatch
):
    write = BucketTarget.write

    def cut_off(self, name, *rest):
        if name == "api/board.json":
            raise OSError("cut off")
        write(self, name, *rest)

    rig.build(GFS, steps=6)
    with monkeypatch.context() as patch:
        patch.setattr(BucketTarget, "write", cut_off)
        publish(rig, storage, "--site", exits=1)
    assert CHART in storage.files()
    assert "index.html" not in storage.files()
    shutil.rmtree(rig.folder / "state/site")
    publish(rig, storage, "--site")
    assert {"index.html", "api/board.json"} <= storage.files().keys()


def test_the_sites_branch_does_not_grow_and_keeps_what_others_commit(rig, repository):
    def renew(steps):
        rig.build(GFS, steps=steps)
        publish(rig, repository, "--site")
        return repository.git("log", "--format=%s", "gh-pages").decode().splitlines()

    renew(5)
    assert renew(6) == ["Publish the site"]
    assert "index.html" not in repository.files()
    subprocess.run(
        f"git clone -q -b gh-pages {repository.to} own && cd own && echo club.example > CNAME && "
        "git add . && git -c user.name=x -c user.email=x@x commit -qm Domain && git push -q",
        shell=True,
        check=True,
        cwd=rig.folder,
    )
    renew(7)
    assert renew(8) == ["Publish the site", "Domain", "Publish the site"]
    assert {"CNAME", ".nojekyll", CHART} <= shown(repository).keys()


def test_a_named_branch_has_the_site_beside_the_documents(rig, repository):
    rig.build(GFS, steps=6)
    publish(rig, repository, "--site", "--branch", "www", "--folder", "wx")
    assert {"wx/index.html", "wx/gfs/manifest.json"} <= repository.files("www").keys()


def test_a_rehearsal_never_replaces_a_real_site(rig, folder):
    (folder.path / ".sondecast-site").write_text('{"name":"index.html","digest":"0"}')
    rig.build(GFS, steps=6)
    assert "has a real one" in publish(rig, folder, "--site", exits=1).stderr


def test_the_service_publishes_the_site_once_there_is_a_forecast(rig, folder):
    settings = Settings.of(Config(publish=Publish(to=folder.to, site=True)))
    assert run_site(Job.periodic("site"), settings, print).outcome == "done"
    rig.build(GFS, steps=6)
    assert run_site(Job.periodic("site"), settings, print).detail.startswith("sent ")
    assert CHART in folder.files()
