import gzip
import http.client
from urllib.parse import urlsplit

import pytest
import urllib3

from sondecast.storage.bucket import open_bucket
from tests.web.club import NOW

DIGITS = b"0123456789"


def get(url, method="GET", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return urllib3.request(method, url, headers=named, retries=False, decode_content=False)


@pytest.fixture(params=["folder", "bucket"])
def served(request, tmp_path, serve):
    """Gives the address of ``/data/`` for these files."""

    def start(files):
        if request.param == "bucket":
            location = f"{request.getfixturevalue('bucket')}/tree"
            for name, content in files.items():
                open_bucket(location).put(name, content)
        else:
            location = tmp_path
            for name, content in files.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_bytes(content)
        return f"{serve(location, now=NOW)}data/"

    return start


def test_ranges_and_conditions_follow_rfc_9110(served):
    url = served({"chunk": DIGITS}) + "chunk"
    for asked, body, stated in (
        ("2-4", b"234", "2-4"),
        ("7-", b"789", "7-9"),
        ("-2", b"89", "8-9"),
        ("8-99", b"89", "8-9"),
    ):
        answer = get(url, range=f"bytes={asked}")
        assert (answer.status, answer.data) == (206, body)
        assert answer.headers["Content-Range"] == f"bytes {stated}/10"
    beyond = get(url, range="bytes=10-")
    assert (beyond.status, beyond.headers["Content-Range"]) == (416, "bytes */10")
    assert get(url, range="lines=1-2").data == DIGITS
    tag = get(url).headers["ETag"]
    assert get(url, if_none_match=tag).status == 304
    assert get(url, range="bytes=0-1", if_range=tag).data == b"01"
    assert get(url, range="bytes=0-1", if_range='"replaced"').data == DIGITS
    head = get(url, "HEAD")
    assert (head.status, head.headers["Content-Length"], head.data) == (200, "10", b"")
    assert get(f"{url}-not").status == 404


def test_only_what_never_changes_may_be_kept_and_any_site_may_read(served):
    archive = gzip.compress(DIGITS * 999, compresslevel=0)
    kept = ["gfs/history/hill/2026-05.jsonl.gz", "propagation/hours/one/10G.png"]
    checked = ["gfs/history/hill/2026-06.jsonl.gz", "propagation/manifest.json", "gfs/sites/a.json"]
    url = served(dict.fromkeys(kept + checked, archive))
    for name in kept + checked:
        headers = get(url + name).headers
        assert ("immutable" if name in kept else "no-cache") in headers["Cache-Control"], name
        assert headers["Access-Control-Allow-Origin"] == "*"
    # An archive's index counts its own bytes, so it must arrive as it is.
    answer = get(url + kept[0], accept_encoding="gzip")
    assert (answer.data, answer.headers.get("Content-Encoding")) == (archive, None)
    assert "Content-Range" in answer.headers["Access-Control-Expose-Headers"]
    assert "GET" in get(url + kept[0], "OPTIONS").headers["Access-Control-Allow-Methods"]


def test_nothing_outside_the_tree_can_be_read(club, site):
    secret = club.folder / "secret.json"
    secret.write_text("hunter2")
    (club.tree / ".git").mkdir()
    (club.tree / ".git/config").write_text("hunter2")
    (club.tree / "link.json").symlink_to(secret)
    (club.tree / "up").symlink_to(club.folder)
    (club.tree / "git").symlink_to(club.tree / ".git")
    for path in (
        *("/data/../secret.json", "/data/%2e%2e/secret.json", "/data/gfs/..%2f..%2fsecret.json"),
        *(f"/data/{secret}", "/data/..%5csecret.json", "/data/a%00b", f"/data/{'a' * 5000}"),
        *("/data/link.json", "/data/up/secret.json", "/data/.git/config", "/data/git/config"),
        *("/data/", "/data/gfs", "/static/x/../../app.py", "/static/x/%2e%2e/app.py"),
        *("/api/launches/..%2f..%2fsecret.json", "/charts/hill/%2e%2e/today.svg"),
    ):
        # urllib3 would tidy the path before sending it.
        connection = http.client.HTTPConnection(urlsplit(site).netloc, timeout=30)
        connection.request("GET", path)
        answer = connection.getresponse()
        assert answer.status == 404, path
        assert b"hunter2" not in answer.read()
        connection.close()


def test_a_page_in_the_tree_cannot_run_as_one_of_ours(club, site):
    (club.tree / "page.html").write_text("<script>alert(1)</script>")
    assert "sandbox" in get(f"{site}data/page.html").headers["Content-Security-Policy"]


def test_a_clubs_whole_folder_as_the_tree_keeps_its_settings(club, serve):
    (club.folder / "sondecast.toml").write_text("hunter2")
    site = serve(club.folder)
    statuses = [get(f"{site}data/{name}").status for name in ("sondecast.toml", "launches.csv")]
    assert statuses == [404, 200]


def test_other_sites_may_read_the_forecasts_and_not_the_status(site):
    for path, allowed in (("api/board.json", "*"), ("api/status.json", None), ("metrics", None)):
        assert get(site + path).headers.get("Access-Control-Allow-Origin") == allowed
