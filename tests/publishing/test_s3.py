import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby

import urllib3

from sondecast.reader import Reader
from sondecast.standin import StandIn
from tests.builds.rig import GFS, RUN
from tests.publishing.support import ARCHIVE, RUNS, archived, files_under, publish, text

LIVE, CLOSED = "public, max-age=300", "public, max-age=31536000, immutable"


@contextmanager
def watched(endpoint, monkeypatch, refusal=lambda method, path, headers: None):
    """Yields the writes that reach the storage. ``refusal`` may answer with a status and a code."""
    writes = []

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if refused := refusal(self.command, self.path, self.headers):
                status, headers = refused[0], {}
                content = f"<Error><Code>{refused[1]}</Code></Error>".encode()
            else:
                writes.extend([self.path] * (self.command == "PUT"))
                reply = urllib3.request(
                    self.command, endpoint + self.path, body=body, headers=dict(self.headers)
                )
                status, headers, content = reply.status, reply.headers, reply.data
            self.send_response_only(status)
            for name, value in ({**headers} | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_PUT = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server, monkeypatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        patch.setenv("METEO_S3_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        patch.setenv("METEO_R2_BUCKET", "unused")
        try:
            yield writes
        finally:
            server.shutdown()


def test_objects_go_in_the_contracts_order_with_its_types_and_lifetimes(
    rig, storage, s3_endpoint, monkeypatch
):
    rig.server.resolve = StandIn().resolve
    recent = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(1)
    old = recent - timedelta(days=70)
    for run in (old, recent):
        rig.build(GFS, run=run, steps=1)
    with watched(s3_endpoint, monkeypatch) as writes:
        publish(rig, storage)
    names = [path.rpartition("/")[2] if "/sites/" not in path else "site" for path in writes]
    months = [f"{run:%Y-%m}.{kind}" for run in (recent, old) for kind in ("jsonl.gz", "index.json")]
    root_files = ["models.json", "sites.json", "runs.json"]
    assert [name for name, _ in groupby(names)] == [*months, "site", "manifest.json", *root_files]
    for name in storage.files():
        held = storage.get(name)
        assert held["ContentType"] == f"application/{'gzip' if name.endswith('gz') else 'json'}"
        assert held["CacheControl"] == (CLOSED if f"{old:%Y-%m}" in name else LIVE)
        assert "ContentEncoding" not in held

    rig.build(GFS, run=recent + timedelta(hours=6), steps=1)
    asked = []
    with watched(s3_endpoint, monkeypatch, lambda _, path, __: asked.append(path)):
        publish(rig, storage, "--cache-live", "no-cache")
    assert not [path for path in asked if f"{old:%Y-%m}" in path]
    assert storage.get("gfs/manifest.json")["CacheControl"] == "no-cache"


def test_a_bucket_can_be_the_output_itself(rig, storage):
    for name, run in (("a", RUNS[0]), ("b", RUN)):
        result = rig.build(GFS, "--output", storage.to, "--state", name, run=run)
    assert "Published 8 objects for gfs" in result.stdout
    assert "already published" in rig.build(GFS, "--output", storage.to).stdout
    assert archived(storage.files()[ARCHIVE]) == [(text(run), 2) for run in RUNS[:2]]
    assert not Reader(storage.to).profile(GFS, "ridge").stale
    assert not rig.tree.exists()


def test_the_references_variables_name_the_bucket(rig, bucket, s3_endpoint, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("METEO_S3_ENDPOINT", s3_endpoint)
    assert "set METEO_R2_BUCKET" in rig.build(GFS, exits=1).stderr
    monkeypatch.setenv("METEO_R2_BUCKET", bucket.removeprefix("s3://"))
    rig.build(GFS)
    assert rig.run("publish", "--model", GFS, "--data", "data").exit_code == 0
    assert Reader(bucket).manifest(GFS).reference_time == RUN


def test_a_bucket_that_is_missing_or_refuses_is_an_error_and_not_empty(
    rig, storage, s3_endpoint, monkeypatch
):
    assert "NoSuchBucket" in rig.build(GFS, "--output", "s3://mistyped", exits=1).stderr
    with watched(s3_endpoint, monkeypatch, lambda *_: (403, "AccessDenied")):
        assert "AccessDenied" in rig.build(GFS, "--output", storage.to, exits=1).stderr
    assert not rig.gets()


def test_a_document_that_cannot_be_written_keeps_the_manifest_back(
    rig, storage, s3_endpoint, monkeypatch
):
    def full(method, path, _):
        return (403, "QuotaExceeded") if method == "PUT" and "sites/valley" in path else None

    rig.build(GFS)
    with watched(s3_endpoint, monkeypatch, full):
        assert "QuotaExceeded" in publish(rig, storage, exits=1).stderr
    assert not {"gfs/manifest.json", "runs.json"} & storage.files().keys()
    publish(rig, storage)
    assert storage.files() == files_under(rig.tree)


def test_storage_without_conditional_writes_works_with_one_warning(
    rig, storage, s3_endpoint, monkeypatch
):
    def plain(_, __, headers):
        return (400, "NotImplemented") if "If-None-Match" in headers else None

    rig.build(GFS)
    with watched(s3_endpoint, monkeypatch, plain):
        assert publish(rig, storage).stderr.count("no conditional writes") == 1
    assert storage.files() == files_under(rig.tree)
