from tests.promises.surface import PROMISED, surface


def test_every_promised_function_flag_key_and_route_is_still_there():
    assert sorted({*PROMISED.read_text().splitlines()} - surface()) == []


def test_nothing_is_public_without_being_promised():
    unlisted = sorted(surface() - {*PROMISED.read_text().splitlines()})
    assert unlisted == [], "if these are meant to last, run python -m tests.promises.surface"
