"""A run that stalls, or has a bad file, leaves the best forecast that can be had."""

from datetime import UTC, datetime, timedelta

import pytest

from sondecast.harvest import runs
from sondecast.standin import faults
from tests.builds.rig import HRDPS, HRRR, RUN

BEFORE = RUN - timedelta(hours=6)


@pytest.fixture
def set_clock(monkeypatch):
    def to(hours_after_run):
        class Clock(datetime):
            @classmethod
            def now(cls, zone=UTC):
                return RUN + timedelta(hours=hours_after_run)

        monkeypatch.setattr(runs, "datetime", Clock)

    return to


def published(rig, model=HRRR):
    manifest = rig.read(f"{model}/manifest.json")
    return datetime.fromisoformat(manifest["referenceTime"]), manifest["forecastHours"]


def test_a_stalled_run_is_waited_for_then_published_in_part_and_later_finished(rig, set_clock):
    rig.server.inject(faults.absent, "t12z.wrfprsf04", method=None)
    set_clock(4)
    rig.build(HRRR, run=None, steps=4)
    assert published(rig) == (BEFORE, 4)

    set_clock(5)
    warning = rig.build(HRRR, run=None, steps=4).stderr
    assert published(rig) == (RUN, 3)
    assert ("stops at hour 3 of 4" in warning, "moved" in warning) == (True, False)
    assert "already published" in rig.build(HRRR, run=None, steps=4).stdout

    rig.server.heal()
    rig.server.requests.clear()
    rig.build(HRRR, run=None, steps=4)
    assert published(rig) == (RUN, 4)
    assert {request.path.removesuffix(".idx")[-9:] for request in rig.gets()} == {"f04.grib2"}


def test_a_feed_whose_last_hours_never_come_is_published_without_them(rig, set_clock):
    rig.server.inject(faults.absent, "wrfprsf0[34]", method=None)
    set_clock(1)
    assert "moved" not in rig.build(HRRR, run=None, steps=4).stderr
    assert published(rig) == (BEFORE, 2)


def test_a_stub_does_not_replace_a_run_that_reaches_further(rig, set_clock):
    rig.server.inject(faults.absent, "t12z.wrfprsf0[2-8]", method=None)
    set_clock(5)
    rig.build(HRRR, run=None, steps=8)
    assert published(rig) == (BEFORE, 8)
    rig.server.inject(faults.absent, "wrfprsf08", method=None)
    assert "the published run stays" in rig.build(HRRR, run=None, steps=8).stdout
    assert published(rig) == (BEFORE, 8)


@pytest.mark.parametrize("fault", [faults.absent, faults.status(200), faults.status(403)])
def test_a_bad_file_brings_the_run_before_and_is_still_told_of(rig, set_clock, fault):
    rig.server.inject(fault, "T12Z.*DPT_AGL-2m.*PT001H")
    set_clock(5)
    assert "DPT_AGL-2m" in rig.build(HRDPS, run=None, steps=1).stderr
    assert published(rig, HRDPS) == (BEFORE, 1)
    assert "DPT_AGL-2m" in rig.build(HRDPS, run=None, steps=1, exits=1).stderr
    rig.server.heal()
    rig.build(HRDPS, run=None, steps=1)
    assert published(rig, HRDPS) == (RUN, 1)
