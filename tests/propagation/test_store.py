"""Who wins, what a kill leaves, and what the pruner takes: on disk and on S3."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import obstore
import pytest
import xarray
from msgspec.structs import replace
from zarr.storage import ObjectStore

from sondecast.contract.maps import MapHour
from sondecast.maps.pruning import prune
from sondecast.maps.store import FormatError, MapStore, StoreError
from sondecast.radio.map_kind import PROPAGATION
from sondecast.storage.bucket import open_bucket
from tests.propagation.support import HOUR, MINUTE, RUN, SEA, Clock


@pytest.fixture(params=["disk", "s3"])
def output(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else tmp_path / "data"


@pytest.fixture
def store(output):
    return MapStore(PROPAGATION, output, Clock(RUN + HOUR))


@pytest.fixture
def on_disk(tmp_path):
    return MapStore(PROPAGATION, tmp_path / "data", Clock(RUN + HOUR))


def tiny_hour(store, run, step):
    """An hour of one file: the store does not look inside."""
    folder = store.new_folder("hours", f"f{step:02}")
    hour = MapHour(
        generated_at=store.now(),
        folder=folder,
        store=f"{folder}/scores.zarr",
        images={"10G": f"{folder}/10G.png"},
        size_bytes=5,
        synthetic=True,
        valid_at=run + step * HOUR,
        reference_time=run,
        forecast_hour=step,
        model="test",
        levels="native",
        rain_source="model",
        image_bounds=(0, 0, 1, 1),
        recipe="test",
    )
    return hour, {hour.images["10G"]: b"image"}


def add(store, run, *steps):
    return [store.add_hour(*tiny_hour(store, run, step)) for step in steps]


def listed(store):
    """Each listed hour's run and step, counted from ``RUN``, once its files are seen to exist."""
    hours = store.manifest().hours
    assert all(store.storage.read(hour.images["10G"]) for hour in hours)
    return [((hour.reference_time - RUN) // HOUR, hour.forecast_hour) for hour in hours]


def test_the_newest_run_wins_and_older_runs_fill_its_gaps(store):
    add(store, RUN + HOUR, 2, 0)
    assert add(store, RUN, 0, 1, 2, 3, 4) == [True, False, True, False, True]
    assert listed(store) == [(0, 0), (1, 0), (0, 2), (1, 2), (0, 4)]
    add(store, RUN + HOUR, 1)
    assert listed(store)[2] == (1, 1)


def test_a_worker_with_an_older_view_cannot_undo_anothers_hour(bucket):
    """The second worker publishes between the first one's reading and its writing."""
    slow, quick = MapStore(PROPAGATION, bucket), MapStore(PROPAGATION, bucket)
    add(slow, RUN, 0)
    revise, overtaken = slow.storage.revise, []

    def overtaken_revise(name, revised):
        def revised_slowly(present):
            content = revised(present)
            overtaken[:] = overtaken or add(quick, RUN, 2)
            return content

        revise(name, revised_slowly)

    slow.storage.revise = overtaken_revise
    add(slow, RUN, 1)
    assert overtaken == [True]
    assert listed(quick) == [(0, 0), (0, 1), (0, 2)]


def test_workers_that_finish_at_once_lose_no_hour_and_publish_none_twice(tmp_path):
    gate, workers = threading.Barrier(6), 6

    def work(number):
        store, results = MapStore(PROPAGATION, tmp_path), []
        for round_ in range(4):
            gate.wait()
            results += add(store, RUN, 3 * round_ + number % 3)
        return results

    with ThreadPoolExecutor(workers) as pool:
        added = [result for results in pool.map(work, range(workers)) for result in results]
    store = MapStore(PROPAGATION, tmp_path)
    assert sum(added) == len(store.folders()) == 12
    assert listed(store) == [(0, step) for step in range(12)]


def test_of_two_workers_with_one_hour_the_later_steps_back(store, output):
    rival, create = MapStore(PROPAGATION, output), store.storage.create

    def create_just_too_late(name, content):
        assert add(rival, RUN, 1) == [True]
        return create(name, content)

    store.storage.create = create_just_too_late
    assert add(store, RUN, 1) == [False]
    assert listed(store) == [(0, 1)]
    assert len(store.folders()) == 1


def test_an_hour_on_s3_is_read_by_conditions_and_by_xarray(rig, bucket):
    rig.sweep("1")
    rig.sweep("1", "--output", bucket)
    found = json.loads(rig.run("conditions", "29.2,-95", "--json", "--output", bucket).stdout)
    assert found["hours"] == rig.conditions(SEA)["hours"]
    (hour,) = MapStore(PROPAGATION, bucket).manifest().hours
    group = ObjectStore(open_bucket(f"{bucket}/propagation/{hour.store}"), read_only=True)
    assert xarray.open_zarr(group, chunks=None).score.equals(rig.dataset(rig.hours()[0]).score)
    image = obstore.get(open_bucket(bucket), f"propagation/{hour.images['10G']}")
    assert image.attributes["Content-Type"] == "image/png"


_KILLED = """
import os, signal, sys
from sondecast.cli import sondecast
from sondecast.storage import folder
name, count = sys.argv[1], int(sys.argv[2])
write = getattr(folder, name)
def write_then_die(*arguments):
    global count
    write(*arguments)
    count -= 1
    if not count:
        os.kill(os.getpid(), signal.SIGKILL)
setattr(folder, name, write_then_die)
sondecast(sys.argv[3:])
"""


@pytest.mark.parametrize(
    ("write", "count", "is_complete"), [("write_durably", 30, False), ("write_atomically", 1, True)]
)
def test_a_kill_shows_no_part_of_an_hour_and_a_rerun_mends_it(rig, write, count, is_complete):
    rig.publish(0)
    sweep = [
        "propagation",
        "--mirror",
        rig.server.url,
        "--hours",
        "1",
        "--reference-time",
        str(RUN),
    ]
    killed = subprocess.run([sys.executable, "-c", _KILLED, write, str(count), *sweep], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert [hour["forecastHour"] for hour in rig.hours()] == [0]
    rig.server.requests.clear()
    rig.run(*sweep)
    assert [hour["forecastHour"] for hour in rig.hours()] == [0, 1]
    assert bool(rig.gets()) != is_complete


def test_a_deleted_hour_or_damaged_manifest_is_made_again(rig):
    hour = rig.publish(1).hour
    (rig.root / "manifest.json").write_text('{"hours": [')
    assert "damaged" in rig.run("conditions", "EL29", exits=1).stderr
    assert rig.publish(1).status == "present"
    (rig.root / hour.store / "lapse_n_per_km/c.0.0").unlink()
    assert "delete that folder" in rig.run("conditions", "EL29", exits=1).stderr
    rig.store.storage.delete_folder(hour.folder)
    assert rig.publish(1).status == "published"
    assert len(rig.conditions(SEA)["hours"]) == 1


def test_a_store_of_another_format_is_left_alone(rig):
    rig.publish(1)
    path = rig.root / "manifest.json"
    path.write_text(path.read_text().replace('"formatVersion":1', '"formatVersion":2'))
    for work in (lambda: rig.publish(2), lambda: prune(rig.store, 0)):
        with pytest.raises(FormatError, match="upgrade"):
            work()
    assert len(rig.store.folders()) == 1


def test_old_hours_go_and_superseded_ones_wait_for_their_readers(store):
    add(store, RUN, 0, 1, 2, 3)
    store.clock.now = RUN + 3.5 * HOUR
    add(store, RUN + 2 * HOUR, 0)
    pruned = prune(store, keep_hours=2)
    assert (pruned.expired_hours, pruned.superseded_hours, pruned.freed_bytes) == (1, 0, 5)
    store.clock.now += 5 * MINUTE
    assert prune(store, keep_hours=2).superseded_hours == 1
    assert listed(store) == [(0, 1), (2, 0), (0, 3)]
    assert len(store.folders()) == len(store.storage.names("complete")) == 3
    assert not prune(store, keep_hours=2)


def test_an_outage_never_takes_the_last_hours(on_disk):
    add(on_disk, RUN - HOUR, 0, 1, 2, 3)
    add(on_disk, RUN, 0, 1)
    on_disk.clock.now += 1000 * HOUR
    prune(on_disk, keep_hours=0)
    assert listed(on_disk) == [(0, 0), (0, 1), (-1, 3)]


def test_a_write_under_way_is_spared_and_a_dead_one_is_removed(store):
    (slow, files), (dead, its_files) = (tiny_hour(store, RUN, step) for step in (1, 2))
    store.storage.write_all(files | its_files)
    store.clock.now += 29 * MINUTE
    assert not prune(store, keep_hours=0)
    assert store.add_hour(slow, {})
    store.clock.now += 32 * MINUTE
    assert prune(store, keep_hours=0).abandoned_writes == 1
    assert list(store.folders()) == [slow.folder]
    with pytest.raises(StoreError, match="took too long"):
        store.add_hour(dead, its_files)
    assert listed(store) == [(0, 1)]


def test_the_disk_stays_within_its_documented_bound(on_disk):
    last_hour, keep_hours, counts = 4, 2, []
    for cycle in range(12):
        on_disk.clock.now = RUN + (cycle + 1.5) * HOUR
        add(on_disk, RUN + cycle * HOUR, *range(last_hour + 1))
        counts.append(len(on_disk.folders()))
        prune(on_disk, keep_hours)
    assert counts[-4:] == [max(counts)] * 4
    assert max(counts) <= keep_hours + 3 * (last_hour + 1)


def test_a_six_hour_step_is_current_and_kept_until_it_ends(on_disk):
    hour, files = tiny_hour(on_disk, RUN, 0)
    on_disk.add_hour(replace(hour, step_hours=6), files)
    add(on_disk, RUN + 5 * HOUR, 1)
    late = RUN + 6 * HOUR - MINUTE
    assert not prune(on_disk, 0, late)
    assert on_disk.manifest().current(late).hours_from(late) == 0
    assert on_disk.manifest().current(late + MINUTE).valid_at == RUN + 6 * HOUR
