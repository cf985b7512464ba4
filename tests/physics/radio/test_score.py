from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sondecast.physics.radio import BANDS, Air, band, reasons, score, summarise, terms, tier
from sondecast.physics.radio.explaining import Scored
from sondecast.physics.radio.scoring import duct_gains, free_space_gain_db, score_from_gain
from sondecast.radio.first_release import as_scored
from tests.physics.radio.support import (
    COLD,
    HUMID,
    STANDARD,
    air_with,
    column,
    points,
    summary_of,
)

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
surfaces = st.tuples(st.floats(15, 35), st.floats(1, 12))
layers = st.tuples(st.floats(0, 500), st.floats(510, 1500), st.floats(-200, 0))
beyond_horizon = st.sampled_from([each.name for each in BANDS[:13]])
# A duct of 250 m across the 1 km level has only a part of its fall in the gradient's term.
tops_m = st.floats(500, 1000) | st.floats(1250, 2500)
NO_LAYER = (600, 800, -40)


def _gain_db(name, surface=STANDARD, layer=NO_LAYER, on_hill=False):
    return terms(summary_of(air_with(surface, layer)), band(name), on_hill=on_hill)


@pytest.mark.parametrize(
    ("surface", "layer", "rain_mm_h", "expected"),
    [
        (STANDARD, NO_LAYER, 0, (40, 40, 40, 40, 40)),
        (COLD, NO_LAYER, 0, (36, 36, 38, 58, 51)),
        (HUMID, NO_LAYER, 0, (56, 56, 52, 10, 9)),
        (HUMID, NO_LAYER, 25, (56, 56, 36, 0, 0)),
        (HUMID, (0, 30, -400), 0, (59, 91, 100, 91, 9)),
        (HUMID, (600, 800, -130), 0, (61, 60, 56, 12, 9)),
        (HUMID, (600, 800, -300), 0, (69, 67, 62, 16, 9)),
        (HUMID, (0, 300, -300), 0, (99, 100, 100, 91, 9)),
    ],
)
def test_scores_match_cases_worked_out_separately(surface, layer, rain_mm_h, expected):
    found = [
        points(name, surface, layer, rain_mm_h) for name in ("144", "1.2G", "10G", "24G", "75G")
    ]
    assert found == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        ((0, 30, -400), (59, 91, 100, 91)),
        ((600, 800, -130), (96, 100, 98, 71)),
        ((600, 800, -300), (100, 100, 100, 91)),
    ],
)
def test_scores_on_a_hill_match_cases_worked_out_separately(layer, expected):
    summary = summary_of(air_with(HUMID, layer))
    found = [score(summary, band(name), on_hill=True)[0] for name in ("144", "1.2G", "10G", "24G")]
    assert found == pytest.approx(expected, abs=1)


@seeded
@given(
    surfaces,
    layers | st.tuples(st.just(0), st.floats(5, 400), st.floats(-600, 0)),
    st.sampled_from(BANDS),
)
def test_a_hill_never_scores_less_than_the_ground(surface, layer, each):
    ground, hill = (_gain_db(each.name, surface, layer, on_hill) for on_hill in (False, True))
    assert hill.duct >= ground.duct >= 0


def test_a_duct_overhead_is_named_as_needing_a_hill():
    summary, two_m = summary_of(air_with(HUMID, (600, 800, -300))), band("144")
    assert reasons(summary, two_m)[-1] == "the elevated duct at 356–800 m needs a hill"
    assert reasons(summary, two_m, on_hill=True)[0].startswith(
        "in the elevated duct at 356–800 m (+"
    )
    steep = summary_of(air_with(HUMID, (600, 800, -130)))
    assert "which may be a duct" in reasons(steep, two_m, on_hill=True)[0]
    assert not any("layer" in reason for reason in reasons(steep, two_m))


@pytest.mark.parametrize(
    ("layer", "expected", "first"),
    [
        ((600, 800, -130), (68, 71, 65, 23), "sharply bending layer below 800 m (+"),
        ((600, 800, -300), (99, 99, 89, 57), "elevated duct at 356–800 m (+"),
    ],
)
def test_a_layer_of_the_first_release_keeps_the_terms_and_reasons_of_its_scores(
    layer, expected, first
):
    summary = summary_of(air_with(HUMID, layer))
    by_layers = [as_scored(duct_gains(summary, it), summary, it, np.array([True])) for it in BANDS]
    scored = {it.band.name: it for it in Scored.on_every_band(summary, by_layers)}
    every = [scored[name] for name in ("144", "1.2G", "10G", "24G")]
    assert [score_from_gain(it.gains.total_db)[0] for it in every] == pytest.approx(expected, abs=1)
    assert any(str(reason).startswith(first) for reason in every[2].explain(0))


def test_a_hills_gain_has_no_step_where_a_ducts_base_leaves_the_ground():
    # M falls by 28.6 from 244.4 m up, which is what it has climbed by then.
    low, high = (_gain_db("70", HUMID, (m, m + 200, -300), on_hill=True) for m in (244, 245))
    assert 5 < low.duct < 40
    assert high.duct == pytest.approx(low.duct, abs=1)


def test_free_space_beats_troposcatter_by_61_db_on_2_m():
    # Over 300 km, P.452's troposcatter loses 186 dB, and free space 125.2.
    assert free_space_gain_db(band("144")) == pytest.approx(186 - 125.2, abs=0.5)


@seeded
@given(surfaces, st.floats(0.5, 8), st.sampled_from(BANDS))
def test_with_no_duct_humidity_helps_up_to_10_ghz_and_hurts_from_24(surface, more_gm3, each):
    moister = surface[0], surface[1] + more_gm3
    change_db = _gain_db(each.name, moister).total_db - _gain_db(each.name, surface).total_db
    assert change_db > 0 if each.frequency_ghz < 11 else change_db < 0


@seeded
@given(surfaces, layers, st.floats(0, 100), st.floats(0, 100), st.sampled_from(BANDS))
def test_rain_never_helps(surface, layer, rain_mm_h, more_mm_h, each):
    wetter = points(each.name, surface, layer, rain_mm_h + more_mm_h)
    assert 0 <= wetter <= points(each.name, surface, layer, rain_mm_h) <= 100


@seeded
@given(surfaces, st.floats(15, 40), st.floats(-500, -250))
def test_a_thin_duct_helps_microwaves_more_than_vhf(surface, depth_m, gradient):
    layer = (0, depth_m, gradient)
    assert _gain_db("10G", surface, layer).duct > _gain_db("144", surface, layer).duct


@seeded
@given(st.floats(1, 900), beyond_horizon)
def test_the_higher_a_ducts_base_the_less_it_gives_the_ground_and_from_200_m_nothing(base_m, name):
    # Under the layer M climbs 0.117 a metre, and across it M falls by 14.3.
    low, high = ((at_m + 122.2, at_m + 222.2, -300) for at_m in (0.5, base_m))
    low_db, high_db = (_gain_db(name, HUMID, layer).duct[0] for layer in (low, high))
    assert low_db >= high_db
    assert high_db == 0 or base_m < 200


@seeded
@given(tops_m, st.floats(2, 12), st.floats(1, 8), beyond_horizon)
def test_of_two_elevated_ducts_of_equal_depth_the_stronger_wins(top_m, strength, more, name):
    def total_db(m_units):
        # Under the layer M climbs 0.117 a metre, so this keeps the duct 250 m deep.
        thickness_m = 250 - m_units / 0.117
        layer = top_m - thickness_m, top_m, -157 - 1000 * m_units / thickness_m
        return _gain_db(name, HUMID, layer, on_hill=True).total_db

    assert total_db(strength + more) >= total_db(strength)
    assert total_db(strength + more) > total_db(strength) or name in ("50", "70")


def test_a_duct_over_3_km_up_does_not_count():
    assert _gain_db("10G", HUMID, (2950, 3050, -400)).duct == 0


@pytest.mark.parametrize("ground_m", [np.nan, 2500, 9000], ids=["no ground", "short", "buried"])
def test_a_missing_column_gives_no_score_and_no_terms(ground_m):
    summary = summary_of(air_with(), rain_mm_h=5, ground_m=ground_m)
    for each in BANDS:
        assert np.isnan([score(summary, each), *terms(summary, each)]).all()
        assert reasons(summary, each) == ["no score: the air here is not known"]


def test_unknown_rain_is_left_out_and_said_to_be():
    summary, three_cm = summarise(air_with(HUMID), np.zeros(1)), band("10G")
    assert np.isnan(terms(summary, three_cm).rain)
    assert score(summary, three_cm) == pytest.approx([52], abs=1)
    assert reasons(summary, three_cm)[-1] == "rain is unknown, so it is left out"


def test_radar_changes_the_rain_term_alone():
    dry = summary_of(air_with(HUMID, (0, 300, -300)))
    wet = replace(dry, rain_mm_h=np.array([25.0]))
    *before, _ = terms(dry, band("10G"))
    *after, rain_db = terms(wet, band("10G"))
    assert before == after
    assert rain_db == pytest.approx([-10 * 0.014122929 * 25**1.2396376])


def test_the_standard_atmosphere_is_normal_on_2_m_from_a_coast_or_a_plateau():
    height_m = column(*range(0, 4001, 250)).repeat(2, axis=1)
    temperature_c = 15 - 0.0065 * height_m
    pressure_hpa = 1013.25 * (1 - height_m / 44330.77) ** 5.25588
    air = Air.from_dew_point(height_m, pressure_hpa, temperature_c, temperature_c - 8)
    summary = summarise(air, np.array([0.0, 1500]))
    assert score(summary, band("144")) == pytest.approx([40, 40], abs=4)


@pytest.mark.parametrize(
    ("name", "surface", "layer", "rain_mm_h", "first"),
    [
        ("10G", STANDARD, NO_LAYER, 0, "close to standard air"),
        ("10G", HUMID, (0, 30, -400), 0, "duct from the ground to 30 m (+"),
        ("144", HUMID, (260, 460, -300), 0, "elevated duct at 16–460 m (+"),
        ("24G", HUMID, NO_LAYER, 0, "humid air absorbs more (−"),
        ("24G", COLD, NO_LAYER, 0, "dry air absorbs less (+"),
        ("24G", STANDARD, NO_LAYER, 25, "rain of 25.0 mm/h absorbs (−37 dB)"),
    ],
)
def test_the_first_reason_is_the_largest_cause(name, surface, layer, rain_mm_h, first):
    assert reasons(summary_of(air_with(surface, layer), rain_mm_h), band(name))[0].startswith(first)


def test_a_tier_goes_by_the_score_as_it_is_shown():
    assert [tier(each) for each in (0, 29.4, 29.6, 55, 70, 85, 100)] == [
        *("poor", "poor", "normal", "enhanced", "strong", "exceptional", "exceptional")
    ]


def test_6_m_needs_a_far_deeper_duct_than_2_m():
    def gains_db(layer):
        return [_gain_db(name, layer=layer, on_hill=True).duct[0] for name in ("2m", "6m")]

    # By the first mode, the thin duct traps from 127 MHz and the deep one from 23 MHz.
    two, six = gains_db((0, 150, -420))
    assert (two > 30, six) == (True, 0)
    assert min(gains_db((0, 600, -280))) > 30
