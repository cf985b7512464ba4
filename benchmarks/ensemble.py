"""One REPS step as a whole process, against ecCodes merely decoding the same messages."""

import tempfile
import time
from pathlib import Path

import eccodes

from benchmarks.builds import write_sites
from benchmarks.processes import build_ours
from benchmarks.replay import replay_server
from benchmarks.table import HEADER, Row
from sondecast.grib import message_length
from tests.grib.peer_decoder import opened


def lines():
    with replay_server() as server, tempfile.TemporaryDirectory() as scratch:
        job = server.url, "reps", 1, write_sites(Path(scratch), 4)
        build_ours(*job, Path(scratch, "warm"))
        server.requests.clear()
        ours = build_ours(*job, Path(scratch, "ours"))
        files = [(r.host, r.path) for r in server.requests if r.method == "GET"]
        their_cpu_s = sum(_decoding_s(server.resolve(*file)[:]) for file in files)
    yield HEADER
    work = f"`reps`, 1 step, 4 sites ({21 * len(files)} messages, {ours.peak_mib:.0f} MiB)"
    yield Row(work, "ecCodes", ours.cpu_s, their_cpu_s, 7, 7)


def _decoding_s(file):
    start, rest = time.thread_time(), memoryview(file)
    while rest:
        length = message_length(rest)
        with opened(rest[:length]) as handle:
            eccodes.codes_get_values(handle)
        rest = rest[length:]
    return time.thread_time() - start
