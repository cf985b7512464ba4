"""Places to publish to, and checks of what is in them that use none of our own code."""

import gzip
import io
import json
import re
import subprocess
import tarfile
import zlib
from datetime import timedelta

import boto3

from tests.builds.rig import RUN

RUNS = [RUN + timedelta(hours=6 * n) for n in range(-1, 3)]
ARCHIVE = "gfs/history/ridge/2026-08.jsonl.gz"
INDEX = "gfs/history/ridge/2026-08.index.json"


def text(run):
    return f"{run:%Y-%m-%dT%H}:00:00Z"


def files_under(root):
    paths = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in paths}


class Folder:
    def __init__(self, path):
        self.path, self.to = path, str(path)
        path.mkdir(exist_ok=True)

    def files(self):
        return files_under(self.path)


class Repository:
    def __init__(self, path, branch="trunk"):
        self.path, self.to = path, str(path)
        subprocess.run(["git", "init", "-q", "--bare", "-b", branch, path], check=True)

    def git(self, *arguments):
        command = ["git", f"--git-dir={self.path}", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def log(self):
        return self.git("log", "--all", "--format=%s").decode().splitlines()

    def files(self, branch="HEAD"):
        if not self.log():
            return {}
        with tarfile.open(fileobj=io.BytesIO(self.git("archive", branch))) as tar:
            return {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}


class Bucket:
    def __init__(self, location, endpoint):
        self.to = location
        self.name, self.prefix = location.removeprefix("s3://").split("/")
        self.client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")

    def get(self, name):
        return self.client.get_object(Bucket=self.name, Key=f"{self.prefix}/{name}")

    def files(self):
        listing = self.client.list_objects_v2(Bucket=self.name, Prefix=f"{self.prefix}/")
        names = [each["Key"].partition("/")[2] for each in listing.get("Contents", ())]
        return {name: self.get(name)["Body"].read() for name in names}


def runner(name):
    """The flags of a machine with a disk of its own."""
    return "--output", f"{name}/data", "--state", f"{name}/state"


def publish(rig, remote, *flags, exits=0):
    result = rig.run("publish", "--to", remote.to, *flags)
    assert result.exit_code == exits, result.output
    return result


def configure(rig, remote):
    (rig.folder / "sondecast.toml").write_text(f'[publish]\nto = "{remote.to}"\n')


def members(archive):
    """The offset, length and decoded lines of each."""
    found, rest = [], archive
    while rest:
        inflater = zlib.decompressobj(wbits=31)
        lines = [*map(json.loads, inflater.decompress(rest).splitlines())]
        assert inflater.eof
        found.append((len(archive) - len(rest), len(rest) - len(inflater.unused_data), lines))
        rest = inflater.unused_data
    return found


def archived(archive):
    """Each member's run, and how many hours it has."""
    return [(d["run"]["referenceTime"], len(d["hours"])) for *_, (d,) in members(archive)]


def assert_readable(files):
    for name, content in files.items():
        if name.endswith(".gz"):
            assert all(map(json.loads, gzip.decompress(content).splitlines())), name
        elif name.endswith(".json"):
            document = json.loads(content)
        if name.endswith("/manifest.json"):
            for site in document["sites"]:
                assert f"{document['model']}/sites/{site['slug']}.json" in files


def assert_indexed(files):
    for name in (name for name in files if name.endswith(".gz")):
        index = json.loads(files[name.replace(".jsonl.gz", ".index.json")])
        listed = [(m["byteOffset"], m["byteLength"], m["lines"]) for m in index["members"]]
        assert listed == [(at, size, len(lines)) for at, size, lines in members(files[name])]
        assert (index["archiveLength"], index["archive"]) == (len(files[name]), name[-16:])


def timeless(files):
    """Without the time of writing, the stats, and the compressed lengths that the time moves."""
    assert_indexed(files)
    varying = rb'"(generatedAt|byteOffset|byteLength|archiveLength)": ?[^,}\n]+|"stats": {[^}]*}'
    plain = {n: gzip.decompress(c) if n.endswith(".gz") else c for n, c in files.items()}
    return {name: re.sub(varying, b"", content) for name, content in plain.items()}
