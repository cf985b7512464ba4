"""Work that variants share never changes an answer."""

from datetime import timedelta
from itertools import product

import pytest
from msgspec.json import encode
from msgspec.structs import replace

from sondecast.chart import ChartOptions, render
from sondecast.contract.profile import read_profile
from sondecast.day.launch import CRAFTS
from sondecast.sharing import once, sharing
from sondecast.soaring.findings import (
    BandShear,
    FindingOptions,
    WindDirection,
    covered_days,
    day_findings,
    launch_day,
)
from sondecast.soaring.findings.notes import second_opinions
from sondecast.soaring.scenarios import profile_bytes, registry

VARIANTS = [*product(("metric", "imperial"), (False, True), CRAFTS)]
USUAL = ("blue-day", "cold-front", "ensemble-disagrees")
DAYS = [pytest.param(id, marks=() if id in USUAL else pytest.mark.exhaustive) for id in registry()]


def teaching_day(id):
    return read_profile(profile_bytes(registry()[id]))


def answers(profile, units, in_utc, craft):
    zone, day = "UTC" if in_utc else None, covered_days(profile)[0]
    options = ChartOptions(units=units, time_zone=zone, craft=craft, now=profile.run.generated_at)
    wording = FindingOptions(units=units, in_utc=in_utc, craft=craft)
    # As text, since times on two clocks compare equal.
    return render(profile, options), repr(day_findings(profile, day, None, wording))


@pytest.mark.parametrize("id", DAYS)
def test_variants_made_together_equal_those_made_alone(id):
    profile = teaching_day(id)
    alone = [answers(profile, *variant) for variant in VARIANTS]
    with sharing():
        together = [answers(profile, *variant) for variant in VARIANTS]
    assert together == alone
    assert len({*alone}) == len(VARIANTS)


def test_a_brief_comparison_says_what_a_full_one_does():
    ids = ("good-day", "cold-front", "overdevelopment", "wind-aloft")
    profiles = [replace(teaching_day(id), model=id) for id in ids]
    day, now = covered_days(profiles[0])[0], profiles[0].run.reference_time + timedelta(hours=1)
    full, brief = (launch_day(profiles, day, now, brief=it) for it in (False, True))
    assert len(full.agreement.differ_on) > 2
    shown = [it for it in full.lead.findings if not isinstance(it, WindDirection | BandShear)]
    # As JSON, which takes none of NumPy's types.
    assert encode(brief.lead) == encode(replace(full.lead, findings=shown))
    assert brief.lead.hazards
    assert brief.agreement == full.agreement
    assert second_opinions(brief.lead, brief) == second_opinions(full.lead, full) != []


def test_work_is_shared_only_within_a_block_and_for_the_very_same_object():
    subject, twin = [], []
    with sharing():
        first = once(subject, "key", object)
        assert once(subject, "key", object) is first
        assert once(twin, "key", object) is not first
    assert once(subject, "key", object) is not first
